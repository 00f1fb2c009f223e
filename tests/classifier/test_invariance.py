"""A healthy neighbour and a second copy improve no answer. New names and another UTC offset change none."""

import random
import re
from datetime import datetime, timedelta, timezone

from tests.classifier.cases import CASES, some_of

WITH_OFFSET = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(?:Z|[+-]\d\d:?\d\d)")
NAMES_A_HOST = re.compile(r"\w@[\w.-]+[:\]]|^== |rc=\d|ssh |^\w+:$|place host=|kubectl|heroku |docker exec", re.M)
JOB = re.compile(r"App(\\+)Jobs\\+(\w+)")
ON_ONE_HOST = [case for case in CASES if not case.name.startswith(("places/", "neighbours/"))]


def troubles(answer):
    """The findings of rank 1 to 3 that are not over. A neighbour does take jobs from a shared queue."""
    of_the_queues = ("QUEUE_NOT_CONSUMED", "QUEUE_BACKLOG", "MAINTENANCE_MODE")
    findings = (one for one in answer.findings if one.verdict.rank <= 3 and not one.is_over)
    return {one.verdict for one in findings if one.verdict not in of_the_queues}


def assert_no_better(after, before):
    assert before.all_clear or not after.all_clear, after.pool_summary
    assert before.pool == "up" or after.pool != "up", after.pool_summary
    assert troubles(before) <= troubles(after), after.summary


def finished_jobs(answer, prefix=""):
    end = datetime.fromisoformat(answer.ends_at or "2026-03-02 09:00:00")
    rows = (f"{end + timedelta(seconds=n)} App\\Jobs\\Greet ....." for n in range(2, 12))
    return "".join(f"{prefix}  {row} RUNNING\n{prefix}  {row} 12.00ms DONE\n" for row in rows)


@some_of([case for case in ON_ONE_HOST if not any(map(NAMES_A_HOST.search, case.sources.values()))], 40)
def test_a_healthy_server(case):
    placed = {name: f"=== queue-triage server: sick ===\n{text}" for name, text in case.sources.items()}
    before = case.answer(placed)
    status = f"{before.program or 'queue'}_00   RUNNING   pid 77001, uptime 3:00:01\n"
    after = case.answer({**placed, "neighbour": f"=== queue-triage server: well ===\n{status}{finished_jobs(before)}"})
    assert troubles(before) <= troubles(after), after.summary
    if before.verdict in troubles(before):
        assert_no_better(after, before)


@some_of(
    [
        case
        for case in ON_ONE_HOST
        if case.name.startswith(("captured/", "silent/", "systemd/", "collected/")) and "supervisord-" not in case.name
    ],
    25,
)
def test_a_healthy_program(case):
    """Not where Supervisor itself is gone, as its status would then be news."""
    before = case.answer()
    status = "greeter-queue:greeter-queue_00   RUNNING   pid 77001, uptime 3:00:01\n"
    after = case.answer({**case.sources, "neighbour": f"{status}==> greeter-queue.log <==\n{finished_jobs(before)}"})
    assert troubles(before) <= troubles(after), after.summary
    if before.verdict in troubles(before):
        assert_no_better(after, before)


@some_of(CASES, 40)
def test_a_second_copy(case):
    before = case.answer()
    after = case.answer({**case.sources, **{f"{name} again": text for name, text in case.sources.items()}})
    assert_no_better(after, before)


def advice(answer):
    findings = [(one.verdict, one.kind, one.status, one.count) for one in answer.findings]
    return findings, answer.pool, answer.all_clear, answer.under_horizon, answer.start_command, answer.usual_causes


@some_of([case for case in CASES if any(map(JOB.search, case.sources.values()))], 25)
def test_new_names_for_jobs_and_hosts(case):
    jobs = {job[2] for text in case.sources.values() for job in JOB.finditer(text)}
    word = random.Random(case.name).choice(["Horizon", "Lock", "Redis", "Memory"])

    def renamed(text):
        text = re.sub(rf"(?<=[\\/ ])({'|'.join(jobs)})(?=\b)", rf"Sync{word}\1", text)
        return re.sub(r"\bweb(\d)\b", r"zebra\1", text)

    assert advice(case.answer({name: renamed(text) for name, text in case.sources.items()})) == advice(case.answer())


@some_of([case for case in CASES if len(WITH_OFFSET.findall("".join(case.sources.values()))) > 1], 15)
def test_another_offset(case):
    """Every second stamp of the process manager's is written as in another zone."""
    zone = timezone(timedelta(hours=random.Random(case.name).choice([-8, 1, 5.5])))
    lines = "\n".join(case.sources.values()).split("\n")
    moved = [line for line in lines if WITH_OFFSET.match(line)][1::2]

    def rewritten(line):
        at = WITH_OFFSET.match(line) if line in moved else None
        return datetime.fromisoformat(at[0]).astimezone(zone).isoformat() + line[at.end() :] if at else line

    sources = {name: "\n".join(map(rewritten, text.split("\n"))) for name, text in case.sources.items()}
    assert advice(case.answer(sources)) == advice(case.answer())
