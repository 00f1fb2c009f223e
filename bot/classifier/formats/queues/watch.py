"""The rows in which the collector tells what it saw of dispatch, the store, the held jobs and the workers."""

from bot.classifier.events.configuration import Setting
from bot.classifier.events.queues import Danger, Hazard, LookFailed
from bot.classifier.events.watch import Barrier, Blocked, HeldJob, NoScheduler, Traffic, Turnover, WatchedWorker
from bot.classifier.formats.pattern import Events, Format, Match
from bot.classifier.formats.queues.terminal import count, fields_of
from bot.classifier.text.line import Line

FORMAT = Format()

_QUEUE = r"([\w.-]{1,80}):(\S{1,200})"
_TAKE_JOBS = ("queue:work", "queue:listen", "horizon:work")
_CHANGES = {
    "linked": "the current release",
    "code_changed": "the last change of code",
    "config_cached": "the config cache",
}
_START_SLACK = 2
"""A process's start is known only to the second."""


def _numbers(line: Line, *names: str) -> list[int]:
    fields = fields_of(line)
    return [count(fields.get(name)) or 0 for name in names]


@FORMAT.reads(
    r"^ *+dispatch default=",
    "dispatch default=",
    samples={"dispatch default=redis driver=redis env_file=database config_cached=yes": Setting},
)
def dispatch(line: Line, match: Match) -> Events:
    yield Setting(line, "config_cached", fields_of(line).get("config_cached", "no"))


@FORMAT.reads(
    r"^ *+override name=(\w{1,40}) ", "override name=", samples={"override name=REDIS_DB workers=2 app=0": Blocked}
)
def override(line: Line, match: Match) -> Events:
    theirs, ours = (fields_of(line).get(side, "nothing") for side in ("workers", "app"))
    yield Blocked(line, Barrier.ELSEWHERE, f"{match[1]} is {theirs} for the workers, and {ours} for the app")


@FORMAT.reads(
    rf"^ *+flow {_QUEUE} seconds=",
    " arrived=",
    samples={"flow redis:mail seconds=20 arrived=19 left=21 finished=20 failed=1 released=0 retaken=0": Traffic},
)
def flow(line: Line, match: Match) -> Events:
    fields = fields_of(line)
    seconds, arrived, left = _numbers(line, "seconds", "arrived", "left")
    failed, released, retaken = _numbers(line, "failed", "released", "retaken")
    finished, last = count(fields.get("finished")), count(fields.get("last_finished_s"))
    yield Traffic(line, match[1], match[2], seconds, arrived, left, finished, failed, released, retaken, last)


@FORMAT.reads(
    rf"^ *+held {_QUEUE} class=",
    " age_s=",
    samples={r"held redis:mail class=App\Jobs\Call age_s=47 since=1798738158 attempts=1 timeout=none": HeldJob},
)
def held(line: Line, match: Match) -> Events:
    fields = fields_of(line)
    age, since, attempts = _numbers(line, "age_s", "since", "attempts")
    yield HeldJob(line, match[1], match[2], fields.get("class"), age, since, attempts, count(fields.get("timeout")))


@FORMAT.reads(
    r"^ *+store connection=([\w.-]{1,80}) driver=",
    "store connection=",
    samples={
        "store connection=database driver=mysql answers=no problem=locked": LookFailed,
        "store connection=database driver=mysql answers=yes rows_locked=yes open_transaction_s=95": Barrier.LOCKED,
        "store connection=redis driver=redis answers=yes db=1 polled_dbs=0:2": Barrier.ELSEWHERE,
        "store connection=redis driver=redis answers=yes policy=allkeys-lru evicted=9": Danger.REDIS_EVICTS_KEYS,
    },
)
def store(line: Line, match: Match) -> Events:
    name, fields = match[1], fields_of(line)
    if fields.get("problem") in ("locked", "slow"):
        yield LookFailed(line, name, "the count did not finish", is_locked=fields["problem"] == "locked")
    if fields.get("writable") == "no":
        yield LookFailed(line, name, "Redis refuses writes")
    if fields.get("rows_locked") == "yes":
        known = (("session {}", "transaction_thread"), ("open for {} s", "open_transaction_s"))
        which = ", ".join(words.format(fields[key]) for words, key in known if key in fields)
        yield Blocked(line, Barrier.LOCKED, f"a transaction{which and f' ({which})'} has locked their rows", name)
    polled = [entry.partition(":")[0] for entry in fields.get("polled_dbs", "none").split(",")]
    if "db" in fields and not {"none", fields["db"]} & set(polled):
        reason = f"they are in Redis database {fields['db']}, while workers poll only database {' and '.join(polled)}"
        yield Blocked(line, Barrier.ELSEWHERE, reason, name)
    if fields.get("policy", "").startswith("allkeys") and (evicted := count(fields.get("evicted"))):
        yield Hazard(line, Danger.REDIS_EVICTS_KEYS, f"{fields['policy']}, {evicted:,} evicted so far")


@FORMAT.reads(
    r"^ *+lock kind=(unique|overlap) class=(\S{1,200}) .*job=no\b",
    "lock kind=",
    samples={r"lock kind=unique class=App\Jobs\SyncStock count=1 ttl_s=none job=no": Danger.STALE_JOB_LOCK},
)
def stale_lock(line: Line, match: Match) -> Events:
    name = "ShouldBeUnique" if match[1] == "unique" else "WithoutOverlapping"
    ttl = count(fields_of(line).get("ttl_s"))
    effect = "new ones are dropped" if match[1] == "unique" else "its jobs are put back"
    until = "until it is freed" if ttl is None else f"for another {ttl:,} s"
    yield Hazard(line, Danger.STALE_JOB_LOCK, f"No job owns the {name} lock of {match[2]}, so {effect} {until}")


@FORMAT.reads(
    r"^ *+shared connection=",
    "shared connection=",
    samples={"shared connection=redis queues=a folder=/srv/b env=staging": Danger.QUEUE_SHARED_WITH_ANOTHER_APP},
)
def shared(line: Line, match: Match) -> Events:
    fields = fields_of(line)
    whose = ", ".join(fields[key] for key in ("env", "folder") if key in fields)
    yield Hazard(line, Danger.QUEUE_SHARED_WITH_ANOTHER_APP, whose)


@FORMAT.reads(
    r"^ *+scheduler tasks=([1-9]\d{0,5}) seen=no\b",
    "scheduler tasks=",
    samples={"scheduler tasks=3 seen=no cron=yes": NoScheduler},
)
def scheduler(line: Line, match: Match) -> Events:
    yield NoScheduler(line, int(match[1]))


@FORMAT.reads(
    r"^ *+horizon_supervisor name=(\S{1,120}) .*timeout=(\d{1,9})",
    "horizon_supervisor name=",
    samples={"horizon_supervisor name=supervisor-1 connection=redis queues=default timeout=60 tries=1": Setting},
)
def horizon_supervisor(line: Line, match: Match) -> Events:
    yield Setting(line, "horizon_timeout", match[2], match[1])


@FORMAT.reads(
    r"^ *+release linked=",
    "release linked=",
    samples={"release linked=1798738000 code_changed=1798737990 config_cached=- env_changed=1798730000": None},
)
def release(line: Line, match: Match) -> Events:
    line.notes.update({f"release {key}": value for key, value in fields_of(line).items()})
    return ()


@FORMAT.reads(
    r"^ *+worker pid=(\d{1,9}) kind=(\S{1,40}) started=(\d{10})",
    "worker pid=",
    samples={
        "worker pid=7 kind=queue:work started=1798738137 connection=redis timeout=10 woke=7": WatchedWorker,
        "release linked=1798738000\nworker pid=7 kind=horizon started=1798730000": Danger.WORKER_RUNS_OLD_CODE,
    },
)
def worker(line: Line, match: Match) -> Events:
    started = int(match[3])
    if match[2] in _TAKE_JOBS:
        yield WatchedWorker(line, started, count(fields_of(line).get("woke")))
    # queue:listen boots the app anew for each job.
    if match[2] == "queue:listen":
        return
    times = {key: count(line.notes.get(f"release {key}")) or 0 for key in (*_CHANGES, "env_changed")}
    later = [key for key, at in times.items() if at > started + _START_SLACK]
    if change := next((_CHANGES[key] for key in later if key in _CHANGES), None):
        yield Hazard(line, Danger.WORKER_RUNS_OLD_CODE, f"pid {match[1]} started before {change}")
    if "config_cached" in later or ("env_changed" in later and not times["config_cached"]):
        reason = "the workers started before the settings changed, so they may read an old Redis prefix or database"
        yield Blocked(line, Barrier.OLD_SETTINGS, reason)


@FORMAT.reads(
    r"^ *+turnover seconds=",
    "turnover seconds=",
    samples={"turnover seconds=20 started=14 ended=14 short_lived=14": Turnover},
)
def turnover(line: Line, match: Match) -> Events:
    yield Turnover(line, *_numbers(line, "seconds", "short_lived"))
