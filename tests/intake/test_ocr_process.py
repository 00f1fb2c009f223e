"""The OCR child process: its life, its caps and what it is kept from."""

import os
import struct
import subprocess
import sys
import time
import zlib
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from PIL import Image

from bot.intake import ReaderClosed, ScreenshotReader, UnreadableInput
from bot.intake.limits import MEGABYTE
from tests.classifier.cases import sampled
from tests.intake.pictures import draw, render, save

KILLED = render("Killed")
LONG_READ = render("2026-03-04 10:00:00,120 WARN exited: mail_00 (exit status 137; not expected)\n" * 60)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def child_of(reader):
    return psutil.Process(wait_for(lambda: reader._child).pid)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def png_claiming(width, height):
    header = b"IHDR" + struct.pack("!II", width, height) + KILLED[24:29]
    return KILLED[:12] + header + struct.pack("!I", zlib.crc32(header)) + KILLED[33:]


def test_threads_get_their_own_answers(reader):
    lines = [f"exit status {code}" for code in (12, 137, 255)]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(reader.read, map(render, lines))) == lines


def test_the_self_test_reads_an_image(reader):
    assert reader.diagnose().fix is None


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        pytest.param(KILLED[: len(KILLED) // 2], "damaged", id="cut short"),
        pytest.param(b"\xff\xd8\xff" + bytes(100), "damaged", id="not a JPEG"),
        pytest.param(b"\0\0\0\x18ftypheic" + bytes(100), "damaged", id="not a HEIC"),
        pytest.param(save(Image.new("RGB", (300, 200), "white")), "No readable text", id="blank"),
        pytest.param(save(Image.new("RGBA", (1, 1))), "No readable text", id="one pixel"),
        pytest.param(save(Image.new("1", (60_000, 2))), "No readable text", id="a thread"),
        pytest.param(save(Image.effect_noise((300, 200), 80)), "No readable text", id="noise"),
    ],
)
def test_a_useless_image_gets_its_cause_named(reader, data, cause):
    with pytest.raises(UnreadableInput, match=cause):
        reader.read(data)


def test_a_pixel_bomb_is_refused_under_a_memory_cap():
    bombs = [save(Image.new("1", (10_000, 5_001))), png_claiming(100_000, 100_000)]
    with ScreenshotReader(max_memory=200 * MEGABYTE) as reader:
        for bomb in bombs:
            with pytest.raises(UnreadableInput, match="more than 50 megapixels"):
                reader.read(bomb)


@pytest.mark.skipif(sys.platform == "win32", reason="memory is not capped on Windows")
def test_the_memory_cap_holds_and_fails_the_self_test():
    with ScreenshotReader(max_memory=50 * MEGABYTE) as reader:
        check = reader.diagnose()
    assert "more than 50 MB of memory" in check.found
    assert check.fix


def test_the_time_cap_holds():
    with ScreenshotReader(max_seconds=0.2) as reader, pytest.raises(UnreadableInput, match=r"more than 0\.2 s"):
        reader.read(LONG_READ)


def test_a_child_that_dies_costs_one_image():
    with ScreenshotReader() as reader, ThreadPoolExecutor(1) as pool:
        reading = pool.submit(reader.read, LONG_READ)
        child_of(reader).kill()
        with pytest.raises(UnreadableInput, match="crashed"):
            reading.result()
        assert reader.read(KILLED) == "Killed"


def test_closing_interrupts_a_read_and_refuses_the_next():
    with ScreenshotReader() as reader, ThreadPoolExecutor(1) as pool:
        reading = pool.submit(reader.read, LONG_READ)
        child = child_of(reader)
        reader.close()
        with pytest.raises(ReaderClosed):
            reading.result()
        with pytest.raises(ReaderClosed):
            reader.read(KILLED)
        assert not child.is_running()


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX priorities and signals")
def test_the_child_has_no_tokens_keeps_quiet_and_leaves_signals_to_its_parent(monkeypatch, capfd, tmp_path):
    monkeypatch.setenv("SLACK_BOT_TOKEN", "planted")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    with ScreenshotReader() as reader:
        reader.read(KILLED)
        child = child_of(reader)
        assert "planted" not in child.environ().values()
        assert child.nice() >= min(os.nice(0) + 1, 19)
        child.terminate()
        assert reader.read(KILLED) == "Killed"
        assert child_of(reader) == child
    assert capfd.readouterr() == ("", "")
    assert list(tmp_path.iterdir()) == []


def test_the_child_does_not_outlive_a_killed_parent():
    code = "import sys; from bot.intake import ScreenshotReader; ScreenshotReader().read(sys.stdin.buffer.read())"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE) as parent:
        parent.stdin.write(LONG_READ)
        parent.stdin.close()
        child = wait_for(psutil.Process(parent.pid).children)[0]
        wait_for(lambda: child.cpu_times().user > 1)
        parent.kill()
    wait_for(lambda: has_ended(child))


@pytest.mark.skipif(sys.platform != "linux", reason="the figure is Linux's")
@pytest.mark.parametrize(
    ("kind", "mode", "size", "options"),
    sampled(
        [
            ("JPEG", "RGB", (4032, 3024), {}),
            ("WEBP", "RGB", (4032, 3024), {"method": 0}),
            ("PNG", "RGBA", (8160, 6120), {"compress_level": 1}),
        ],
        1,
    ),
)
def test_a_large_image_is_read_in_330_megabytes_after_another(kind, mode, size, options):
    photo = Image.new(mode, size, "#1e1e1e")
    line = draw("exited: mail_00 (exit status 137; not expected)").resize((3600, 400))
    photo.paste(line.rotate(3, expand=True, fillcolor="#1e1e1e"), (200, 1200))
    with ScreenshotReader(max_memory=330 * MEGABYTE) as reader:
        reader.read(KILLED)
        assert "exit status 137" in reader.read(save(photo, kind, **options))
