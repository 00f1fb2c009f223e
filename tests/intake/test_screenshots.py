"""Real OCR, on the model-labelled screenshots and on pictures drawn here."""

import json
import os
import re
from pathlib import Path

import pytest
from PIL import Image, ImageDraw, ImageFilter

from bot import classify
from bot.intake import UnreadableInput
from tests.classifier.cases import sampled
from tests.intake.pictures import CELL_WIDTH, MARGIN, draw, render, save

HERE = Path(__file__).parent
EXIT = "exited: mail_00 (exit status 137; not expected)"
ROWS = f"{EXIT}\nmail:mail_01   FATAL   Exited too quickly\n$ sudo supervisorctl status"


def words(text):
    return [line.split() for line in text.splitlines()]


def beside(left, right):
    both = Image.new("RGB", (left.width + right.width, max(left.height, right.height)), "#1e1e1e")
    both.paste(left)
    both.paste(right, (left.width, 0))
    return both


@pytest.mark.parametrize("case", sampled(sorted((HERE / "screenshots").iterdir()), 1), ids=lambda case: case.name)
def test_a_labelled_screenshot_gets_its_answer(reader, case):
    expected = json.loads((case / "expected.json").read_text())
    [image] = case.glob("screenshot.*")
    answer = classify({image.name: reader.read(image.read_bytes())}).to_dict()
    assert answer["verdict"] in expected["verdict"]
    assert answer["pool"] in expected["pool"]
    for name, accepted in expected.get("facts", {}).items():
        assert (answer["facts"][name] or {}).get("value") in (accepted if isinstance(accepted, list) else [accepted])


def test_the_example_is_a_timeout_with_the_pool_up(reader):
    answer = classify({"timeout.png": reader.read((HERE.parents[1] / "examples/timeout.png").read_bytes())}).to_dict()
    assert (answer["verdict"], answer["pool"]) == ("JOB_TIMEOUT_THEN_DEFAULT_KILL", "up")


@pytest.mark.parametrize("degrees", sampled([-7, 90, 183, 266], 1))
def test_a_photo_is_read_at_any_turn(reader, degrees):
    photo = draw(ROWS).rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="#1e1e1e")
    assert words(reader.read(save(photo.filter(ImageFilter.GaussianBlur(0.6)), "JPEG"))) == words(ROWS)


def test_a_mirrored_photo_follows_its_exif(reader):
    exif = Image.Exif()
    exif[0x0112] = 2
    assert reader.read(save(draw(EXIT).transpose(Image.Transpose.FLIP_LEFT_RIGHT), "JPEG", exif=exif)) == EXIT


def test_heic_and_webp(reader):
    assert reader.read((HERE / "photo.heic").read_bytes()) == EXIT
    assert reader.read(save(draw(EXIT), "WEBP")) == EXIT


@pytest.mark.parametrize("colour", sampled(["white", "black"], 1))
def test_text_on_a_transparent_background(reader, colour):
    mask = draw(EXIT, ink="white", paper="black").convert("L")
    image = Image.new("RGBA", mask.size, colour)
    image.putalpha(mask)
    assert reader.read(save(image)) == EXIT


def test_panes_are_read_one_after_the_other(reader):
    left, right = (
        f"{EXIT}\nspawned: 'mail_00' with pid 4121 just now",
        "Horizon is paused and has been for a while\n" * 2,
    )
    image = beside(draw(left), draw(right))
    ImageDraw.Draw(image).line([(draw(left).width, 0), (draw(left).width, image.height)], "grey")
    assert words(reader.read(save(image))) == words(f"{left}\n{right}")


def test_a_sidebar_and_line_numbers_stay_out_of_the_lines(reader):
    code = "'redis' => [\n    'retry_after' => 90,\n    'timeout' => 60,"
    numbered = "\n".join(f"{number}    {line}" for number, line in enumerate(code.splitlines(), 41))
    image = beside(draw("app\nconfig\nroutes\nstorage\nvendor", paper="#383838"), draw(numbered))
    assert words(reader.read(save(image)))[5:] == words(code)


def test_a_tables_ids_are_not_taken_for_line_numbers(reader):
    table = "id    name     mode    status\n0     queue    fork    online\n1     queue    fork    online\n"
    table += "2     queue    fork    errored"
    assert classify({"pm2.png": reader.read(render(table))}).pool == "degraded"


def test_a_number_that_the_edge_cuts_is_not_taken_for_the_whole(reader):
    line = "php artisan queue:work --timeout=600"
    image = draw(line)
    text = reader.read(save(image.crop((0, 0, MARGIN + CELL_WIDTH * (len(line) - 1) - 1, image.height))))
    assert classify({"cut.png": text}).to_dict()["facts"]["worker_timeout"] is None


@pytest.mark.skipif(os.environ.get("TEST_EVERY_CASE") != "1", reason="it takes 14 s")
def test_an_image_of_too_much_text_is_refused_and_not_cut(reader):
    row = draw("exited: mail_00 (exit status 137; not expected) " * 4).crop((0, MARGIN, 2540, MARGIN + 30))
    page = Image.new("RGB", (row.width, 30 * 150))
    for top in range(0, page.height, 30):
        page.paste(row, (0, top))
    with pytest.raises(UnreadableInput, match="too much text"):
        reader.read(save(page.reduce(2)))


def test_a_wrapped_secret_is_redacted(reader):
    line = "AWS_SECRET_ACCESS_KEY=wJaRrXUtnFEMK7MDENGbPxRfiCYZq7vTn4xKpZq7"
    text = reader.read(render(re.sub("(.{44})", "\\1\n", line) + "\nJOB_TIMEOUT=120"))
    assert text == "AWS_SECRET_ACCESS_KEY=[redacted]\nJOB_TIMEOUT=120"
