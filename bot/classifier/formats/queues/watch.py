"""The rows in which the collector tells what it saw of dispatch, the store, the held jobs and the workers."""

from collections.abc import Callable
from functools import partial, wraps

from bot.classifier.events.collector import CollectorStepFailed
from bot.classifier.events.configuration import Setting
from bot.classifier.events.queues import Danger, Hazard, LookFailed
from bot.classifier.events.watch import Barrier, Blocked, HeldJob, NoScheduler, Traffic, Turnover, WatchedWorker
from bot.classifier.formats.pattern import Builder, Events, Format, Match, Samples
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

_hazard = partial(Hazard, is_state=True)

Fields = dict[str, str]
RowReader = Callable[[Line, Fields], Events]


def _reads_row(start: str, samples: Samples) -> Callable[[RowReader], Builder]:
    """Offers the decorated function the fields of each row that starts so."""

    def register(read: RowReader) -> Builder:
        build = wraps(read)(lambda line, match: read(line, fields_of(line)))
        return FORMAT.reads(f"^ *+{start}", start, samples=samples)(build)

    return register


def _numbers(fields: Fields, *names: str) -> list[int]:
    return [count(fields.get(name)) or 0 for name in names]


def _wrapped(line: Line, last_key: str) -> Events:
    """A terminal or a chat has broken the row, and what it says of trouble may be lost."""
    if f" {last_key}=" not in line.message:
        yield CollectorStepFailed(line, "queues", "its lines were wrapped. Send the output as a file")


@_reads_row("dispatch default=", {"dispatch default=redis driver=redis config_cached=yes": Setting})
def dispatch(line: Line, fields: Fields) -> Events:
    yield Setting(line, "config_cached", fields.get("config_cached", "no"))


@_reads_row("override name=", {"override name=REDIS_DB workers=2 app=0": Blocked})
def override(line: Line, fields: Fields) -> Events:
    name, theirs, ours = (fields.get(key, "nothing") for key in ("name", "workers", "app"))
    yield Blocked(line, Barrier.ELSEWHERE, f"{name} is {theirs} for the workers, and {ours} for the app")


@FORMAT.reads(
    rf"^ *+flow {_QUEUE} seconds=",
    " arrived=",
    samples={"flow redis:mail seconds=20 arrived=19 left=21 finished=20 failed=1 released=0 retaken=0": Traffic},
)
def flow(line: Line, match: Match) -> Events:
    fields = fields_of(line)
    seconds, arrived, left = _numbers(fields, "seconds", "arrived", "left")
    failed, released, retaken = _numbers(fields, "failed", "released", "retaken")
    finished, last = count(fields.get("finished")), count(fields.get("last_finished_s"))
    yield Traffic(line, match[1], match[2], seconds, arrived, left, finished, failed, released, retaken, last)
    yield from _wrapped(line, "retaken")


@FORMAT.reads(
    rf"^ *+held {_QUEUE} class=",
    " age_s=",
    samples={r"held redis:mail class=App\Jobs\Call age_s=47 since=1798738158 attempts=1 timeout=none": HeldJob},
)
def held(line: Line, match: Match) -> Events:
    fields = fields_of(line)
    age, since, attempts = _numbers(fields, "age_s", "since", "attempts")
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
    if "db" in fields:
        yield from _wrapped(line, "polled_dbs")
    if fields.get("problem") in ("locked", "slow"):
        yield LookFailed(line, name, "the count did not finish", is_locked=fields["problem"] == "locked")
    if fields.get("writable") == "no":
        yield LookFailed(line, name, "Redis refuses writes", allows_counts=True)
    if fields.get("rows_locked") == "yes":
        known = (("session {}", "transaction_thread"), ("open for {} s", "open_transaction_s"))
        which = ", ".join(words.format(fields[key]) for words, key in known if key in fields)
        yield Blocked(line, Barrier.LOCKED, f"a transaction{which and f' ({which})'} has locked their rows", name)
    polled = [entry.partition(":")[0] for entry in fields.get("polled_dbs", "none").split(",")]
    if "db" in fields and not {"none", fields["db"]} & set(polled):
        reason = f"they are in Redis database {fields['db']}, while workers poll only database {' and '.join(polled)}"
        yield Blocked(line, Barrier.ELSEWHERE, reason, name)
    if fields.get("policy", "").startswith("allkeys") and (evicted := count(fields.get("evicted"))):
        yield _hazard(line, Danger.REDIS_EVICTS_KEYS, f"{fields['policy']}, {evicted:,} evicted so far")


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
    yield _hazard(line, Danger.STALE_JOB_LOCK, f"No job owns the {name} lock of {match[2]}, so {effect} {until}")


@_reads_row("shared connection=", {"shared connection=redis folder=/srv/b": Danger.QUEUE_SHARED_WITH_ANOTHER_APP})
def shared(line: Line, fields: Fields) -> Events:
    whose = ", ".join(fields[key] for key in ("env", "folder") if key in fields)
    yield _hazard(line, Danger.QUEUE_SHARED_WITH_ANOTHER_APP, whose)


@_reads_row("scheduler tasks=", {"scheduler tasks=3 seen=no cron=yes": NoScheduler})
def scheduler(line: Line, fields: Fields) -> Events:
    if fields.get("seen") == "no" and (tasks := count(fields.get("tasks"))):
        yield NoScheduler(line, tasks)


@_reads_row("horizon_supervisor name=", {"horizon_supervisor name=supervisor-1 timeout=60 tries=1": Setting})
def horizon_supervisor(line: Line, fields: Fields) -> Events:
    yield Setting(line, "horizon_timeout", fields.get("timeout", ""), fields.get("name"))


@_reads_row("release linked=", {"release linked=1798738000 code_changed=1798737990 config_cached=-": None})
def release(line: Line, fields: Fields) -> Events:
    line.notes.update({f"release {key}": value for key, value in fields.items()})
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
        yield _hazard(line, Danger.WORKER_RUNS_OLD_CODE, f"pid {match[1]} started before {change}")
    if "config_cached" in later or ("env_changed" in later and not times["config_cached"]):
        reason = "the workers started before the settings changed, so they may read an old Redis prefix or database"
        yield Blocked(line, Barrier.OLD_SETTINGS, reason)


@_reads_row("turnover seconds=", {"turnover seconds=20 started=14 ended=14 short_lived=14": Turnover})
def turnover(line: Line, fields: Fields) -> Events:
    yield Turnover(line, *_numbers(fields, "seconds", "started", "ended", "short_lived"))
