"""`classify` on large logs, beside four regex searches; and `check` on floods, beside an earlier release."""

import os
import random
import re
import resource
import string
import subprocess
import sys
import sysconfig
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from heapq import heappop, heappush
from itertools import count
from pathlib import Path

from benchmarks.figure import Figure
from bot import classify
from bot.classifier.all_formats import FORMATS

Lines = Callable[[random.Random], Iterator[str]]

MB = 1_000_000
_FIRST_RELEASE, _SECOND_RELEASE = "5f78a1e", "5a17d9e"
_PROJECT = Path(__file__).parent.parent
_START = datetime(2026, 3, 4)
_SEARCHES = (
    re.compile(r"has timed out|JobTimedOut|TimeoutExceededException"),
    re.compile(r"SIGKILL|exit status 137"),
    re.compile(r"exit status 124"),
    re.compile(r"FATAL", re.IGNORECASE),
)
_NOUNS = ("Order", "Invoice", "User", "Shipment", "Coupon", "Review", "Refund", "Cart")
_JOBS = [f"App\\Jobs\\{verb}{noun}" for verb in ("Sync", "Export", "Notify") for noun in _NOUNS]
_VENDOR = "/srv/app/vendor/laravel/framework/src/Illuminate"


def _trace(rng: random.Random, last_frames: list[str]) -> str:
    places = ("Pipeline/Pipeline", "Routing/Router", "Container/BoundMethod", "Database/Connection", "Support/helpers")
    frames = [
        f"{_VENDOR}/{place}.php({rng.randrange(20, 900)}): Illuminate\\\\{place.replace('/', chr(92) * 2)}->handle()"
        for place in rng.choices(places, k=rng.randrange(15, 45))
    ]
    return "[stacktrace]\n" + "".join(f"#{n} {frame}\n" for n, frame in enumerate(frames + last_frames)) + '"}\n'


def _app_entry(rng: random.Random) -> str:
    noun, key, roll = rng.choice(_NOUNS), rng.randrange(10**6), rng.random()
    if roll < 0.011:
        in_job = roll < 0.001
        last = [f"{_VENDOR}/Queue/Jobs/Job.php(102): fire()"] if in_job else ["/srv/app/public/index.php(51): handle()"]
        error = f"No query results for model [App\\\\Models\\\\{noun}] {key}"
        return f'ERROR: {error} {{"exception":"[object] (RuntimeException(code: 0): {error})\n{_trace(rng, last)}'
    return rng.choice(
        (
            f'INFO: {noun} {key} updated {{"user_id":{rng.randrange(9999)},"request":"{rng.getrandbits(96):x}"}}\n',
            f"DEBUG: select * from `{noun.lower()}s` where `id` = ? limit 1 [{key}] ({rng.random() * 9:.2f} ms)\n",
            f'WARNING: Payment for {noun} {key} was declined {{"code":"card_declined","attempt":{key % 4}}}\n',
            f"INFO: GET /api/{noun.lower()}s/{key} 200 in {rng.randrange(900)}ms\n",
            f"INFO: Dispatched {rng.choice(_JOBS)} to the default queue\n",
            f"ERROR: Webhook for {noun} {key} has a wrong signature\n",
        )
    )


def app_lines(rng: random.Random) -> Iterator[str]:
    """Mostly one-line entries. One in a hundred is an error with its trace, and a tenth of those are in jobs."""
    for tick in count():
        yield f"[{_START + timedelta(seconds=tick // 3)}] production.{_app_entry(rng)}"


def worker_lines(rng: random.Random) -> Iterator[str]:
    """Eight busy workers on 24 job classes. A tenth of the jobs take seconds, and one in a hundred fails."""
    rows: list[tuple[float, str, float | None]] = [(float(n), rng.choice(_JOBS), None) for n in range(8)]
    while True:
        at, job, took = heappop(rows)
        if took is None:
            took = rng.uniform(1, 20) if rng.random() < 0.1 else rng.uniform(0.005, 0.9)
            heappush(rows, (at + took, job, took))
            ending = "RUNNING"
        else:
            heappush(rows, (at + rng.random(), rng.choice(_JOBS), None))
            duration = f"{took * 1000:.2f}ms" if took < 1 else f"{int(took)}s"
            ending = f"{duration} {'FAIL' if rng.random() < 0.01 else 'DONE'}"
        yield f"  {_START + timedelta(seconds=int(at))} {job} {'.' * (54 - len(job) - len(ending))} {ending}\n"


def compose_lines(rng: random.Random) -> Iterator[str]:
    return (f"shop-queue-1  | {line}" for line in worker_lines(rng))


def supervisor_lines(rng: random.Random) -> Iterator[str]:
    """Eight workers that recycle. A fifth of their exits are kills or memory stops."""
    endings = ("exit status 0; expected", "exit status 12; not expected", "terminated by SIGKILL; not expected")
    for tick in count():
        name, at = f"queue_{tick % 8:02}", _START + timedelta(seconds=tick * 15)
        yield (
            f"{at},104 INFO exited: {name} ({rng.choices(endings, (8, 1, 1))[0]})\n"
            f"{at},109 INFO spawned: '{name}' with pid {tick + 100}\n"
            f"{at + timedelta(seconds=1)},113 INFO success: {name} entered RUNNING state, "
            "process has stayed up for > than 1 seconds (startsecs)\n"
        )


def error_lines(rng: random.Random) -> Iterator[str]:
    for tick in count():
        at, job = _START + timedelta(seconds=tick), f"Sync{rng.choice(_NOUNS)}"
        messages = [
            f"App\\Jobs\\{job} has been attempted too many times.",
            f"cURL error 28: Operation timed out after {rng.randrange(9000)} milliseconds",
            f'No address {{"exception":"[object] (RuntimeException(code: 0): No address at /srv/app/Jobs/{job}.php:14)',
        ]
        yield f"[{at}] production.ERROR: {rng.choice(messages)}\n"


def varied_error_lines(rng: random.Random) -> Iterator[str]:
    """No two messages are alike, as when each names a customer or a product."""
    for tick in count():
        at, name = _START + timedelta(seconds=tick), "".join(rng.choices("ghijklmnopqrstuvwxyz", k=8))
        yield f"[{at}] production.ERROR: No address for {name} at /srv/app/app/Jobs/Sync{rng.choice(_NOUNS)}.php:14\n"


def chatter_lines(rng: random.Random) -> Iterator[str]:
    for tick in count():
        context = f'{{"id":{rng.randrange(10**6)},"user":{rng.randrange(9999)},"state":"{rng.choice(_NOUNS)}"}}'
        yield f"[{_START + timedelta(seconds=tick // 3)}] production.INFO: {rng.choice(_NOUNS)} updated {context}\n"


def redis_job_lines(rng: random.Random) -> Iterator[str]:
    """Nine job classes. Each row has its job's random id, so no two have the same shape."""
    for tick in count():
        job, key = rng.choice(_JOBS[:9]), "".join(rng.choices(string.ascii_letters + string.digits, k=32))
        for ending in ("RUNNING", f"{rng.expovariate(1 / 80):.2f}ms DONE"):
            yield f"  {_START + timedelta(seconds=tick // 3)} {job} {key} ........ {ending}\n"


def prose_lines(rng: random.Random) -> Iterator[str]:
    """Random words of Python's own licence."""
    words = Path(sysconfig.get_path("stdlib"), "LICENSE.txt").read_text().split()
    while True:
        yield " ".join(rng.choices(words, k=12)) + "\n"


def made_up_lines(rng: random.Random) -> Iterator[str]:
    """Words that seldom repeat."""
    while True:
        yield " ".join("".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 9))) for _ in range(10)) + "\n"


def access_lines(rng: random.Random) -> Iterator[str]:
    for tick in count():
        at, path = _START + timedelta(seconds=tick), f"/api/{rng.choice(_NOUNS).lower()}s/{rng.randrange(10**6)}"
        yield f'192.0.2.{tick % 250} - - [{at:%d/%b/%Y:%T} +0000] "GET {path} HTTP/1.1" 200 {rng.randrange(9000)}\n'


def log_of(lines: Lines, size: int) -> str:
    """The incident comes last, so that the baseline's searches have to read everything too."""
    parts, length = [], 0
    for line in lines(random.Random(7)):
        parts.append(line)
        if (length := length + len(line)) >= size:
            break
    return "".join(parts) + "[2027-01-01 00:00:00] production.ERROR: App\\Jobs\\Export has timed out.\n"


def _cpu(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def _classify_cpu(text: str, repeats: int = 3) -> float:
    return _cpu(lambda: classify({"log": text}, worker_timeout=60), repeats)


def _peak_bytes(text: str) -> int:
    tracemalloc.start()
    classify({"log": text}, worker_timeout=60)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak + len(text)


def _speed(name: str, lines: Lines, allowed: int) -> Figure:
    text = log_of(lines, 20 * MB)
    seconds, baseline = _classify_cpu(text), _cpu(lambda: [search.search(text) for search in _SEARCHES])
    return Figure(
        f"classify, 20 MB of {name}",
        f"{seconds:.2f} s CPU ({seconds / baseline:.2f}x)",
        f"{baseline:.2f} s for four regex searches",
        f"at most {allowed}x",
        seconds <= allowed * baseline,
    )


def _growth(name: str, lines: Lines) -> Figure:
    small, large = log_of(lines, 10 * MB), log_of(lines, 100 * MB)
    if classify({"log": small}).verdict != "JOB_TIMEOUT_SEEN":
        raise AssertionError(f"classify missed the timeout at the end of the {name}")
    small_seconds, large_seconds, peak = _classify_cpu(small), _classify_cpu(large, 2), _peak_bytes(large)
    return Figure(
        f"classify, ten times the {name} (100 MB)",
        f"{large_seconds:.2f} s CPU ({large_seconds / small_seconds:.1f}x), {peak / MB:.0f} MB with the input",
        f"{small_seconds:.2f} s for 10 MB",
        "at most 12x, and 500 MB",
        large_seconds <= 12 * small_seconds and peak <= 4 * len(large) + 100 * MB,
    )


def _one_long_line() -> Figure:
    """Every pattern's anchor, over and over on one line, so that every pattern has to search all of it."""
    anchors = " ".join(anchor.strip() for one in FORMATS for pattern in one.patterns for anchor in pattern.anchors)
    small, large = (_classify_cpu(f"{anchors} " * (size // len(anchors)), 1) for size in (MB, 10 * MB))
    return Figure(
        "classify, one 10 MB line of every pattern's anchor",
        f"{large:.2f} s CPU ({large / small:.1f}x)",
        f"{small:.2f} s for 1 MB",
        "at most 12x",
        large <= 12 * small,
    )


def _check_cpu(code: Path, log: Path) -> float:
    command = [str(Path(sys.executable).with_name("queue-triage")), "check", "--json", log.name]
    environment = {"PATH": os.environ["PATH"], "HOME": str(log.parent), "PYTHONPATH": str(code)}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    printed = subprocess.run(command, cwd=log.parent, env=environment, capture_output=True, check=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if b'"verdict": "JOB_TIMEOUT_SEEN"' not in printed[:100]:
        raise AssertionError(f"the check in {code} missed the timeout at the end of the flood")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def whole_check(name: str, lines: Lines, share: float, release: str = _FIRST_RELEASE) -> Figure:
    """From start to exit, with decoding and redaction."""
    with tempfile.TemporaryDirectory() as folder:
        earlier, log = Path(folder, "earlier"), Path(folder, "laravel.log")
        earlier.mkdir()
        archive = subprocess.run(["git", "archive", release], cwd=_PROJECT, capture_output=True, check=True)
        subprocess.run(["tar", "-x"], cwd=earlier, input=archive.stdout, check=True)
        log.write_text(log_of(lines, 50 * MB))
        seconds, baseline = _check_cpu(_PROJECT, log), _check_cpu(earlier, log)
    return Figure(
        f"`check` on 50 MB of {name}",
        f"{seconds:.1f} s CPU ({seconds / baseline:.0%})",
        f"{baseline:.1f} s at {release}",
        f"at most {share:.0%}",
        seconds <= baseline * share,
    )


def run() -> list[Figure]:
    logs = {
        "laravel.log": app_lines,
        "worker output": worker_lines,
        "worker output behind Compose": compose_lines,
        "supervisord.log": supervisor_lines,
        "flood of job errors": error_lines,
        "unrelated text": access_lines,
    }
    return [
        _speed("laravel.log", app_lines, 1),
        _speed("worker output", worker_lines, 3),
        _speed("worker output behind Compose", compose_lines, 3),
        *(_growth(name, lines) for name, lines in logs.items()),
        _one_long_line(),
        whole_check("job errors", error_lines, 0.5),
        whole_check("job errors, no two alike", varied_error_lines, 0.5),
        whole_check("INFO entries with a small context", chatter_lines, 1),
        whole_check("worker rows of nine job classes", redis_job_lines, 1),
        whole_check("made-up words", made_up_lines, 0.5, _SECOND_RELEASE),
        whole_check("English words", prose_lines, 0.5, _SECOND_RELEASE),
    ]
