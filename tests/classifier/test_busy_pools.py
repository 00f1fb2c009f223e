"""Simulated pools, in which the cause is known and other jobs start, finish and fail around it."""

import random
from datetime import datetime, timedelta

import pytest

from bot import classify
from tests.classifier.cases import sampled

JOBS = [r"App\Jobs\Ping", r"App\Jobs\Webhook", r"App\Jobs\Export"]
TIMEOUT = 45


def stamp(seconds):
    return datetime(2025, 3, 4, 23, 58) + timedelta(seconds=seconds)


def simulate(seed, killed_after):
    """Six workers for five minutes. One job loses its worker after that many seconds, if any are given."""
    rng = random.Random(seed)
    zone, old_format = rng.choice([0, 0, 3600, -18000, 19800]), rng.random() < 0.3
    rows, manager = [], []

    def row(at, job, key, step, took=None):
        shown = f"{stamp(at + zone):%Y-%m-%d %H:%M:%S}"
        if old_format:
            word = {"RUNNING": "Processing:", "DONE": "Processed: ", "FAIL": "Failed:    "}[step]
            rows.append((at, f"[{shown}][{key}] {word} {job}"))
        else:
            duration = "" if took is None else f"{took * 1000:.2f}ms " if took < 1 else f"{int(took)}s "
            rows.append((at, f"  {shown} {job} ...... {duration}{step}"))

    def log(at, message):
        manager.append((at, f"{stamp(at):%Y-%m-%d %H:%M:%S},{int(at % 1 * 1000):03} INFO {message}"))

    def spawn(at, worker):
        log(at, f"spawned: 'queue_0{worker}' with pid {2000 + len(manager)}")
        log(at + 1, f"success: queue_0{worker} entered RUNNING state")

    doomed_at = rng.uniform(20, 200) if killed_after else None
    for worker in range(6):
        spawn(0, worker)
        at = 1.5
        while at < 300:
            job, key = rng.choice(JOBS), len(rows)
            row(at, job, key, "RUNNING")
            if doomed_at and at > doomed_at:
                doomed_at, at = None, at + killed_after + rng.uniform(0.05, 1)
                log(at, f"exited: queue_0{worker} (terminated by SIGKILL; not expected)")
                spawn(at + 1, worker)
                at += 2.5
                continue
            took = rng.choice([rng.random(), rng.uniform(1, 5), rng.uniform(1, 9)])
            row(at + took, job, key, "FAIL" if rng.random() < 0.08 else "DONE", took)
            at += took + rng.random()
    texts = ["\n".join(line for _, line in sorted(lines)) for lines in (rows, manager)]
    return classify({"worker": texts[0], "manager": texts[1], "conf": f"php artisan queue:work --timeout={TIMEOUT}"})


@pytest.mark.parametrize("seed", sampled(range(60), 6))
def test_a_timeout_with_tries_left_is_found(seed):
    answer = simulate(seed, TIMEOUT)
    assert ([found.verdict for found in answer.findings if found.verdict.rank < 4], answer.pool) == (
        ["JOB_TIMEOUT_THEN_DEFAULT_KILL"],
        "up",
    )


@pytest.mark.parametrize("seed", sampled(range(60), 6))
def test_an_outside_kill_is_not_blamed_on_a_timeout(seed):
    answer = simulate(seed, 5 + seed % 35)
    assert (answer.verdict, answer.pool) == ("SIGNAL_DEATH_NOT_YET_A_TIMEOUT", "up")


@pytest.mark.parametrize("seed", sampled(range(30), 6))
def test_ordinary_failures_are_nothing_more(seed):
    answer = simulate(seed, None)
    assert (answer.verdict, answer.pool) == ("JOB_FAILED", "up")


@pytest.mark.parametrize("workers", [1, 40, 41, 300])
@pytest.mark.parametrize("has_fail_rows", [False, True])
def test_any_number_of_simultaneous_timeouts_are_timeouts(workers, has_fail_rows):
    start, end = (f"{stamp(at):%Y-%m-%d %H:%M:%S}" for at in (0, TIMEOUT))
    rows = [f"  {start} App\\Jobs\\Export ...... RUNNING"] * workers
    rows += [f"  {end} App\\Jobs\\Export ...... {TIMEOUT}s FAIL"] * (workers if has_fail_rows else 0)
    exits = [f"{end},400 WARN exited: queue_{n:02} (terminated by SIGKILL; not expected)" for n in range(workers)]
    texts = {"worker": "\n".join(rows), "manager": "\n".join(exits)}
    answer = classify({**texts, "conf": f"php artisan queue:work --timeout={TIMEOUT}"})
    assert [(found.verdict, found.count) for found in answer.findings] == [("JOB_TIMEOUT_THEN_DEFAULT_KILL", workers)]
