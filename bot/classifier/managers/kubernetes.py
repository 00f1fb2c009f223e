"""Kubernetes: kubectl's `get pods`, `describe pod`, `get pod -o yaml` and events."""

import re
from dataclasses import replace
from shlex import quote

from bot.classifier.events.configuration import Setting
from bot.classifier.events.manager import Commands, Manager, Target
from bot.classifier.events.processes import (
    BackingOff,
    Exited,
    MemoryKill,
    ProbeFailed,
    ProcessName,
    SpawnFailed,
    State,
    Status,
    StopAsked,
)
from bot.classifier.events.remarks import Remark, Sign
from bot.classifier.formats.pattern import Events, Format, Match, Prefix
from bot.classifier.formats.places import LISTING, WHOLE, reads_places
from bot.classifier.formats.replies import reads_empty_answers, reads_prompts
from bot.classifier.formats.table import Row, Table, reads_table
from bot.classifier.text.line import Line
from bot.classifier.text.stamps import find_stamp, parse_duration
from bot.lazy_regex import regex


def commands(target: Target | None) -> Commands:
    if not target:
        return Commands("kubectl get pods")
    name = quote(target.name)
    describe = f"kubectl describe pod {name} | sed '/Environment:/,/Mounts:/d'"
    is_scaled_to_zero = target.name == target.program and target.is_out
    return Commands(
        status="kubectl get pods",
        exits=describe,
        output=f"kubectl logs --timestamps --tail=100{' --previous' if target.is_out else ''} {name}",
        definition=describe,
        shell=None if target.is_out else f"kubectl exec -i {name} -- sh",
        # Kubernetes goes on restarting a pod by itself.
        start=f"kubectl scale deployment {name} --replicas=1" if is_scaled_to_zero else None,
    )


MANAGER = Manager(
    "Kubernetes",
    commands,
    runs_containers=True,
    how_to_wait_longer="set `terminationGracePeriodSeconds` above {seconds} for `{program}`, "
    "and check that a busy worker can pass its liveness probe",
)
FORMAT = Format(
    prefixes=[
        # `kubectl logs --prefix`. The same shape comes from concurrently, which `composer run dev` uses.
        Prefix(
            r"\[(?:pod/)?(?P<origin>(?!stacktrace|object)[a-z][a-z0-9.-]{0,120}+)(?:/[\w-]{1,63})?\](?: |$)",
            "[pod/queue-0/worker] ",
        ),
        # stern's: the pod and the container. Only a stamp behind them tells them from a name and a verb.
        Prefix(
            r"(?P<origin>[a-z][a-z0-9-]{0,120}-[a-z0-9]{8,10}-[a-z0-9]{5}) [a-z][\w-]{0,62}+ (?= *+\[?\d{4}-)",
            "q-7d9f8c6b5d-x2x4k php 2026-03-04 10:00:00 ",
        ),
    ]
)

Fields = dict[str, tuple[Line, str]]

_NAME = r"[a-z0-9][a-z0-9.-]{0,252}+"
_CANNOT_START = (
    "ImagePullBackOff",
    "ErrImagePull",
    "CreateContainerConfigError",
    "CreateContainerError",
    "RunContainerError",
)
_ENDED = ("OOMKilled", "Error", "Completed", "Evicted")
_STARTING = ("Pending", "ContainerCreating", "PodInitializing")
_PHASES = ("Running", "CrashLoopBackOff", *_STARTING, "Terminating", *_ENDED, *_CANNOT_START)
_FIELD = regex(
    r'[\s"]*+(reason|exit ?code|signal|started|finished|message|containerid)(?:at)?"?:[\s"]*+([^"]{0,200})', re.I
)
_SIDECARS = regex("nginx|proxy|fpm|redis|sidecar|agent|exporter|fluent|istio|linkerd|datadog")
_OPTIONS = (
    r"(?: (?:(?:-n|--namespace|--context|-o)[ =]?\S++|(?:-l|--selector)[ =]?app[\w./-]*=[\w.-]++"
    r"|-A|--all-namespaces))*+"
)
"""Those that leave out no pod of a Deployment that is listed."""
_WORKERS = r"[a-z-]*(?:queue|worker|horizon)[a-z-]*"
_RESTLESS_RESTARTS = 3
_RESTLESS_WITHIN = 120
"""A pod that restarted that often, and last within this many seconds, may be between two crashes."""


def pod(name: str) -> ProcessName:
    """A Deployment adds a template hash and five letters to the name, and a StatefulSet a number."""
    suffix = (
        r"(?<=.)(?:-(?=[a-z]*\d|[b-df-hj-np-tv-z]{8})[a-z0-9]{6,10}-[a-z0-9]{5}|-[b-df-hj-np-tv-z0-9]{5}|-\d{1,3})$"
    )
    return ProcessName(MANAGER, name, re.sub(suffix, "", name))


def _described(line: Line) -> ProcessName:
    """The container under description: the pod itself, unless the container is a sidecar."""
    name, inner = line.notes.get("pod"), line.notes.get("inner", "")
    if name and not _SIDECARS.search(inner):
        return ProcessName(MANAGER, name, pod(name).program, inner)
    label = f"{inner} sidecar" if name else inner or "the container"
    return ProcessName(MANAGER, label, label, is_named=False)


def _has_restarted_often(restarts: str) -> bool:
    """A screenshot's transcript has a question mark for a number that could not be read."""
    return not restarts.isdecimal() or int(restarts[:9]) >= _RESTLESS_RESTARTS


def _waiting(line: Line, process: ProcessName, reason: str) -> Events:
    if reason in _CANNOT_START:
        yield SpawnFailed(line, process, reason)
        yield Status(line, process, State.FATAL)
    elif reason == "CrashLoopBackOff":
        yield BackingOff(line, process)
        yield Status(line, process, State.LOOPING)
    else:
        yield Status(line, process, State.STARTING)


@reads_table(
    FORMAT,
    *({"name", "status", "ready"}, {"name", "status", "restarts", "namespace"}),
    samples={"Name      Status             Ready\nqueue-0   CrashLoopBackOff   0/1": State.LOOPING},
)
def pod_table(table: Table) -> Events:
    return table.read(_pod_row, [r"Init:\d/\d", *(f"(?:Init:)?{phase}" for phase in _PHASES)])


@FORMAT.reads(
    rf"^ *+(?:(?P<namespace>{_NAME}) ++)?(?:pod/)?(?P<name>{_NAME})\s++(?P<ready>\d\d?/\d\d?)"
    rf"\s++(?P<status>(?:Init:)?(?:{'|'.join(_PHASES)}))\s++(?P<restarts>(?:\d{{1,6}}|\?)(?: \(\w{{1,12}} ago\))?)",
    *_PHASES,
    samples={"queue-7d9f8c6b5d-x2x4k   0/1   CrashLoopBackOff   7 (41s ago)   2d": State.LOOPING},
)
def row_without_header(line: Line, match: Match) -> Events:
    return _pod_row(Row(line, line.message, match.groupdict("")))


def _pod_row(row: Row) -> Events:
    notes = row.line.notes
    listed = notes.get(LISTING, WHOLE) == WHOLE
    scope = (
        f"{notes['listed context']}/{row('namespace') or notes['listed namespace']}"
        if "listed context" in notes
        else ""
    )
    return (replace(one, listed=listed, scope=scope) if isinstance(one, Status) else one for one in _pod_in(row))


def _pod_in(row: Row) -> Events:
    name = re.search(rf"(?<![^\s/]){_NAME}$", row("name"))
    status = re.sub(r"^\d/\d$", "pending", row("status").lower().removeprefix("init:"))
    phase = next((one for one in _PHASES if one.lower() == status), None)
    if not (name and phase):
        return
    line, process = row.line, pod(name[0])
    if row("namespace"):
        yield Setting(line, "namespace", row("namespace"))
    if phase == "Completed" and re.search(r"-\d{8,10}-\w{5}$", process.name):
        # A CronJob's pod carries its minute in its name, and is meant to end.
        yield Remark(line, Sign.NOT_A_WORKER)
    elif phase == "Running":
        restarts, _, ago = row("restarts").partition(" ")
        uptime = parse_duration(ago) if ago else None
        # Between two crashes, a looping pod is listed as Running.
        restless = uptime is not None and uptime < _RESTLESS_WITHIN and _has_restarted_often(restarts)
        ready, _, containers = row("ready").partition("/")
        state = State.RUNNING if ready and ready == containers and not restless else State.UNSURE
        yield Status(line, process, state, uptime=uptime)
    elif phase in ("Terminating", "Evicted"):
        yield Status(line, process, State.STARTING, workers=0)
    elif phase in _ENDED:
        if phase == "OOMKilled":
            yield MemoryKill(line, process)
        yield Exited(line, process, 0 if phase == "Completed" else None, failed=phase == "Error", recap=True)
        yield Status(line, process, State.UNSURE)
    else:
        yield from _waiting(line, process, phase)


@FORMAT.reads(
    rf"^Name:\s++({_NAME})$|kubectl .{{0,80}}?(?:describe|get) (?:pods?|po)[ /]({_NAME})",
    "Name:",
    "kubectl ",
    samples={"Name:         queue-7d9f8c6b5d-x2x4k": None},
)
def pod_heading(line: Line, match: Match) -> Events:
    line.notes.update(pod=match[1] or match[2], inner="")
    line.notes["container"] = _described(line).program
    return ()


@FORMAT.reads(r"^ *+(Init )?Containers:$", "Containers:", samples={"Init Containers:": None})
def containers_heading(line: Line, match: Match) -> Events:
    line.notes["init"] = match[1] or ""
    return ()


@FORMAT.reads(
    r"^\s++(?:Container ID|Image|Command|Args):",
    "Container ID:",
    "Image:",
    "Command:",
    "Args:",
    samples={"  worker:\n    Image: shop:41": None},
)
def container_heading(line: Line, match: Match) -> Events:
    _note_container(line)
    return ()


def _note_container(line: Line) -> None:
    for above in line.preceding(1):
        if named := re.fullmatch(rf"\s*({_NAME}):", above.message[:300]):
            line.notes["inner"] = named[1]
            line.notes["container"] = _described(line).program


@FORMAT.reads(
    r'^[\s"-]*+(?:(Last )?State:\s++(Running|Waiting|Terminated)$|(running|waiting|terminated)"?:(?: \{)?$)',
    "State:",
    "ing:",
    'ing":',
    "terminated",
    samples={"    Last State:  Terminated\n      Reason:    OOMKilled\n      Exit Code: 137": MemoryKill},
)
def container_state(line: Line, match: Match) -> Events:
    """A state of `describe`, or the same in YAML or JSON."""
    fields = _fields_under(line)
    if line.notes.get("init") or (match[3] and not fields):
        return
    if match[2]:
        _note_container(line)
    process, state = _described(line), (match[2] or match[3]).lower()
    if state == "running":
        unready = any(re.match(r"\s*Ready:\s+False", below.message) for below in line.following(10))
        yield Status(line.stamped(_utc(fields, "started")), process, State.UNSURE if unready else State.RUNNING)
    elif state == "waiting":
        reason_line, reason = fields.get("reason", (line, ""))
        yield from _waiting(reason_line, process, reason)
    else:
        yield from _terminated(line, process, fields)
        if not match[1] and not any("lastState" in above.message for above in line.preceding(1)):
            yield Status(line, process, State.UNSURE)


def _fields_under(line: Line) -> Fields:
    fields: Fields = {}
    for below in line.following(8):
        if not (found := _FIELD.match(below.message)):
            break
        below.taken = True
        fields[found[1].lower().replace(" ", "")] = below, found[2].strip(" ,")
    return fields


def _utc(fields: Fields, name: str) -> float | None:
    """`describe` prints the zone of the person who ran it, while the pod's logs are in UTC."""
    text = fields[name][1] if name in fields else ""
    at, zone = find_stamp(text), re.search(r" ([+-])(\d\d)(\d\d)$", text)
    return at - int(zone[1] + "1") * (int(zone[2]) * 3600 + int(zone[3]) * 60) if at and zone else at


def _terminated(line: Line, process: ProcessName, fields: Fields) -> Events:
    started, finished = _utc(fields, "started"), _utc(fields, "finished")
    reason_line, reason = fields.get("reason", (line, ""))
    code_line, code = fields.get("exitcode", (line, ""))
    if reason == "OOMKilled":
        yield MemoryKill(reason_line.stamped(finished), process)
    status = int(code) if re.fullmatch(r"\d{1,3}", code) else None
    lived = finished - started if started and finished else None
    yield Exited(code_line.stamped(finished), process, status, failed=reason == "Error", recap=True, lived=lived)


@FORMAT.reads(
    r"^\s*+Reason:\s++(OOMKilled|CrashLoopBackOff)$", "Reason:", samples={"Reason: CrashLoopBackOff": BackingOff}
)
def bare_reason(line: Line, match: Match) -> Events:
    """An excerpt that has lost its `State:` line."""
    if match[1] == "OOMKilled":
        yield from _terminated(line, _described(line), {**_fields_under(line), "reason": (line, match[1])})
    else:
        yield BackingOff(line, _described(line))


@FORMAT.reads(
    rf"Back-off restarting failed container(?: {_NAME} in pod (?P<pod>{_NAME}))?"
    rf"|Container {_NAME} failed (?:liveness|startup) probe|Killing\s.{{0,300}}?Stopping container \w",
    "Back-off restarting",
    " probe",
    "Stopping container",
    samples={"Warning  BackOff  2m  kubelet  Back-off restarting failed container": BackingOff},
)
def event(line: Line, match: Match) -> Events:
    named = re.search(rf"\b[Pp]od/({_NAME})", match.string[:600])
    process = pod(name) if (name := match["pod"] or (named and named[1])) else _described(line)
    kind = {"Back-off": BackingOff, "Container": ProbeFailed, "Killing": StopAsked}[match[0].split()[0]]
    yield kind(line, process)


@FORMAT.reads(
    rf"^(?:deployment\.apps/)?({_NAME})\s++(\d{{1,4}})/(\d{{1,4}})\s++\d++\s++\d++\s++\d\w{{1,10}}",
    *(f" {digit}/" for digit in range(10)),
    samples={"deployment.apps/queue   0/0   0   0   41d": State.STOPPED, "queue   0/2   2   0   41d": State.UNSURE},
)
def deployment(line: Line, match: Match) -> Events:
    """Only its pods can show that it is up."""
    process, ready, wanted = ProcessName(MANAGER, match[1], match[1]), int(match[2]), int(match[3])
    if not wanted:
        yield Status(line, process, State.STOPPED, workers=0)
    elif ready < wanted:
        yield Status(line, process, State.UNSURE, workers=0, reason=f"{ready} of {wanted} pods are ready")


@FORMAT.reads(
    r"The node was low on resource: memory",
    "low on resource",
    samples={"The node was low on resource: memory.": MemoryKill},
)
def evicted_for_memory(line: Line, match: Match) -> Events:
    named = re.search(rf"\b[Pp]od/({_NAME})", match.string[:600])
    yield MemoryKill(line, pod(named[1]) if named else _described(line))


@FORMAT.reads(
    r"^\s*+terminationGracePeriodSeconds: (\d{1,9})",
    "terminationGracePeriodSeconds",
    samples={"  terminationGracePeriodSeconds: 30": Setting},
)
def stop_wait(line: Line, match: Match) -> Events:
    yield Setting(line, "terminationGracePeriodSeconds", match[1])


reads_empty_answers(
    FORMAT,
    "No resources found",
    "Error from server",
    "The connection to the server",
    "Unable to connect to the server",
    "error: You must be logged in",
)
reads_places(
    FORMAT,
    "kubectl",
    targets={"namespace": rf" (?:-n|--namespace)[ =]({_NAME})", "context": r" --context[ =](\S{1,200}+)"},
    is_remote=True,
    lists_all=rf"kubectl{_OPTIONS} get (?:pods?|po|all){_OPTIONS}(?: \| grep {_WORKERS})?",
)
reads_prompts(FORMAT, MANAGER, "kubectl")
