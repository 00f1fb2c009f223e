"""Incidents through two `serve` processes, while Slack and the tracker misbehave and the processes are killed."""

import random
import re
import signal
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from benchmarks.figure import Figure
from benchmarks.sequels import SEQUELS, Incident, Repeats
from bot.store.outbox import Task
from tests import postgres
from tests.world import Served, wait_for

FAULT_RATE = 0.1
STEPS_BETWEEN_KILLS = 25
_TRACKER_FAULTS = ("429", "rate-403", "5xx-before", "5xx-after", "drop-before", "drop-after")
_SLACK_FAULTS = ("429", "500", "drop-before", "drop-after")
_SHORT_CLOCKS = {"GITHUB_SETTLE_SECONDS": 3, "QUEUE_TRIAGE_LEASE_SECONDS": 3, "QUEUE_TRIAGE_SYNC_SECONDS": 1}
_PATIENCE_SECONDS = 1800


@dataclass(frozen=True)
class Result:
    lost: int
    doubled: int
    threads_wrong: int
    """Threads without exactly one card and one ticket reply, both with the ticket's link."""
    sequels_wrong: list[str]
    """What followed a filing, where its effect is missing or came twice."""
    kills: int
    faults: int
    unknown_creates: Counter[str]


def fault_run(folder: Path, database_url: str, filings: int, seed: int, *, with_repeats: bool = True) -> Result:
    """Repeats can add a real minute to the run, since their count is written only once a minute."""
    dice, faults = random.Random(seed), Counter[tuple[str, str]]()

    def misbehave(choices: tuple[str, ...], operation: str) -> str | None:
        if operation == "auth.test" or dice.random() >= FAULT_RATE:
            return None
        fault = dice.choice(choices)
        faults[operation, fault] += 1
        return fault

    settings = {"database_url": database_url, "QUEUE_WORK_OWNER": "dana", **_SHORT_CLOCKS}
    with Served(folder, transport="http", processes=2, **settings) as world:
        world.tracker.search_lag = 1
        world.tracker.chaos = lambda operation: misbehave(_TRACKER_FAULTS, operation)
        world.slack.chaos = lambda method: misbehave(_SLACK_FAULTS, method)
        incidents = [Incident(world, number) for number in range(filings)]
        _play(world, dice, incidents, Incident.report)
        for issue in world.tracker.issues:
            incidents[int(re.findall(r"Job(\d+)", issue.title)[0])].issues.append(issue)
        filed = [one for one in incidents if one.issues]
        followed = [one for one in filed if with_repeats or not isinstance(one.sequel, Repeats)]
        _play(world, dice, followed, lambda one: one.sequel.play(one))
        deadline = time.monotonic() + 60
        # A change in the tracker is found by a poll, which leaves no work in the outbox until then.
        while not all(one.sequel.is_right(one) for one in followed) and time.monotonic() < deadline:
            time.sleep(1)
        _wait_until_done(world)
        return Result(
            lost=filings - len(filed),
            doubled=len(world.tracker.issues) - len(filed),
            threads_wrong=sum(not one.has_one_card_and_ticket() for one in filed),
            sequels_wrong=[
                f"{type(one.sequel).__name__} {one.number}" for one in followed if not one.sequel.is_right(one)
            ],
            kills=len(world.ended),
            faults=faults.total(),
            unknown_creates=Counter({fault: n for (operation, fault), n in faults.items() if operation == "create"}),
        )


def _play(world: Served, dice: random.Random, incidents: list[Incident], step: Callable[[Incident], None]) -> None:
    with ThreadPoolExecutor(4) as people:
        for first in range(0, len(incidents), STEPS_BETWEEN_KILLS):
            batch = [people.submit(step, one) for one in incidents[first : first + STEPS_BETWEEN_KILLS]]
            # The kill lands while this batch is being worked on.
            moment = world.tracker.request_count() + dice.randrange(1, len(batch) + 1)
            wait_for(lambda moment=moment: world.tracker.request_count() >= moment, _PATIENCE_SECONDS)
            world.stop_bot(signal.SIGKILL, index=dice.randrange(2))
            world.start_bot()
            for one in batch:
                one.result()
    _wait_until_done(world)


def _wait_until_done(world: Served) -> None:
    def is_done() -> bool:
        time.sleep(0.2)
        return all(job.task == Task.LOOK_FOR_DUPLICATES for job in world.jobs())

    wait_for(is_done, _PATIENCE_SECONDS)


def run() -> list[Figure]:
    if not postgres.SERVER:
        raise SystemExit("The fault run needs TEST_POSTGRES_URL: see docs/development.md.")
    with tempfile.TemporaryDirectory() as folder, postgres.fresh_database() as url:
        result = fault_run(Path(folder), url, filings=1000, seed=1)
    made = result.unknown_creates["5xx-after"] + result.unknown_creates["drop-after"]
    not_made = result.unknown_creates["5xx-before"] + result.unknown_creates["drop-before"]
    sequels = ", ".join([f"{len(result.sequels_wrong)} sequels wrong", *result.sequels_wrong[:20]])
    return [
        Figure(
            f"1,000 filings, each with one of {len(SEQUELS)} sequels, two processes on PostgreSQL, "
            f"{result.faults} faults, {result.kills} kill -9",
            f"{result.lost} lost, {result.doubled} doubled, {result.threads_wrong} threads wrong, {sequels}",
            f"Of these creates, always retrying would double {made}, and never retrying would lose {not_made}",
            "none lost, none doubled",
            not (result.lost or result.doubled or result.threads_wrong or result.sequels_wrong),
        )
    ]
