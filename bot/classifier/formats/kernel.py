"""The kernel's log, from dmesg, syslog or the journal."""

from bot.classifier.events.processes import Exited, MemoryKill
from bot.classifier.events.remarks import Remark, Sign
from bot.classifier.formats.pattern import Events, Format, Match, number
from bot.classifier.text.line import Line

FORMAT = Format()


@FORMAT.reads(
    r"(?:Kill(?:ed)?|oom_reaper: reaped) process (\d{1,9})(?:, UID \d{1,9},)? \(([^)]{1,40})\)",
    *("Kill process", "Killed process", "oom_reaper"),
    samples={
        "Out of memory: Killed process 9001 (php) total-vm:2210444kB": MemoryKill,
        "oom_reaper: reaped process 7311 (php), now anon-rss:0kB": MemoryKill,
    },
)
def killed_for_memory(line: Line, match: Match) -> Events:
    yield MemoryKill(line, None, int(match[1]), match[2], in_container="cgroup" in match.string)


@FORMAT.reads(
    r"oom-kill:constraint=(\w{1,40}),.{0,1000}?task=([^,]{1,40}),pid=(\d{1,9})",
    "oom-kill:",
    samples={"oom-kill:constraint=CONSTRAINT_NONE,global_oom,task=php,pid=7311,uid=33": MemoryKill},
)
def memory_kill_summary(line: Line, match: Match) -> Events:
    yield MemoryKill(line, None, int(match[3]), match[2], in_container="MEMCG" in match[1] or "docker" in match[0])


@FORMAT.reads(
    r"invoked oom-killer",
    "invoked oom-killer",
    samples={"php invoked oom-killer: gfp_mask=0xcc0(GFP_KERNEL), order=0, oom_score_adj=0": Sign.UNSETTLING},
)
def out_of_memory(line: Line, match: Match) -> Events:
    """The process that invoked the killer need not be its victim."""
    yield Remark(line, Sign.UNSETTLING)


@FORMAT.reads(
    r"^(?:([\w.-]{1,40})\[(\d{1,9})\]: )?segfault at \w",
    "segfault at ",
    samples={"php[41]: segfault at 0 ip 00007f1c": Exited, "nginx[42]: segfault at 0": Sign.NOT_A_WORKER},
)
def segfault(line: Line, match: Match) -> Events:
    command = match[1] or line.origin
    if command.startswith("php") and "fpm" not in command:
        yield Exited(line, None, signal="SIGSEGV", pid=number(match[2]) or line.pid)
    else:
        yield Remark(line, Sign.NOT_A_WORKER)
