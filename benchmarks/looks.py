"""Looks: at the lab's real workers through a real sshd, and at stand-ins for a long week and for many servers."""

import shutil
import tempfile
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import psutil

from benchmarks.figure import Figure
from benchmarks.service import p99_ms, send
from tests import evidence
from tests.lab.lab import Lab
from tests.lab.look_host import SSHD, LookHost
from tests.looks.servers import RUNNING, STOPPED, Server, deploy, section
from tests.world import Inline, Served, wait_for

DEPLOYS, WEEK_MINUTES = 50, 7 * 24 * 60
APPS, SERVERS_EACH, EVERY_SECONDS, COMMAND_SECONDS = 50, 4, 300, 25
_LATE_SECONDS = 5


def _when(condition) -> float:
    wait_for(lambda: time.sleep(0.1) or condition())
    return time.monotonic()


def _complaint(folder: Path) -> Figure:
    with Lab() as lab:
        lab.start_pool()
        lab.supervisorctl("stop", "all")
        lab.push("SendReceipt", 3)
        with Served(folder, toml=section(LookHost(lab, folder))) as world:
            asked = world.people.mention("emails aren't going out")
            first = _when(lambda: any(one.slot == "card" for one in world.slack.messages)) - asked.shown_at
            seconds = _when(lambda: any("WORKERS_STOPPED" in one.text for one in world.slack.messages)) - asked.shown_at
    measure, baseline = "A complaint to a card with the cause, with no paste", f'{first:.1f} s to "Looking at…"'
    return Figure(measure, f"{seconds:.0f} s", baseline, "under 35 s", seconds < 35)


def _silent_outage(folder: Path) -> Figure:
    with Lab() as lab:
        lab.start_pool()
        with Served(folder, toml=section(LookHost(lab, folder), look_every="1m")) as world:
            # The worst moment: a look has just seen the workers run.
            stopped_at = _when(lambda: any(entry["event"] == "looked" for entry in world.bots[0].entries()))
            lab.supervisorctl("stop", "all")
            seconds = _when(lambda: world.tracker.issues) - stopped_at
    measure = 'Workers stopped just after a look, to their ticket, at `look_every = "1m"`'
    return Figure(measure, f"{seconds:.0f} s", "never, with no look", "under 180 s", seconds < 180)


def _healthy_week(folder: Path) -> Figure:
    """Each deploy is caught with its workers stopped, and stays in the log."""
    web1, log, sizes = Server(folder), [], []
    with Inline(folder, toml=section(web1, look_every="5m")) as world:
        world.start_recurring_work()
        for minute in range(WEEK_MINUTES):
            is_deploying = minute % (WEEK_MINUTES // DEPLOYS) == 100
            looks, now = web1.looks, world.database.now()
            if is_deploying:
                log, deployed_at_look = log[-30:] + deploy(now), looks
            is_stopped = bool(log) and looks == deployed_at_look
            web1.shows(STOPPED if is_stopped else RUNNING, now=now + 60, log=log)
            world.wait(60)
            if minute in {2 * 24 * 60, WEEK_MINUTES - 1}:
                world.database.wipe_log()
                sizes.append((folder / "cases.sqlite3").stat().st_size // 1024)
        said = len(world.slack.messages) + len(world.issues)
    return Figure(
        f"A simulated healthy week with {DEPLOYS} deploys",
        f"{said} messages in {web1.looks} looks; {sizes[1]} KiB",
        f"{sizes[0]} KiB after two days",
        "no message, no growth",
        not said and sizes[1] <= sizes[0],
    )


def _megabytes(process: psutil.Process) -> float:
    total = 0
    for one in (process, *process.children(recursive=True)):
        with suppress(psutil.Error):
            total += one.memory_full_info().pss
    return total / 2**20


def _many_servers(folder: Path) -> Figure:
    apps = [[Server(folder, f"app{app}-{n}", COMMAND_SECONDS) for n in range(SERVERS_EACH)] for app in range(APPS)]
    toml = "".join(
        section(*servers, name=f"app{number}.production", channels=["C2"], look_every=EVERY_SECONDS)
        for number, servers in enumerate(apps)
    )
    servers, acks, peak = [server for app in apps for server in app], [], 0.0
    with Served(folder, toml=toml) as world:
        process, end = psutil.Process(world.bots[0].process.pid), time.monotonic() + 2 * EVERY_SECONDS + 10
        while time.monotonic() < end:
            acks.append(send(world, evidence.timeout(job=f"Job{len(acks)}"))[1])
            peak = max(peak, _megabytes(process))
            time.sleep(2)
    gaps = [after - before for server in servers for before, after in pairwise(server.looked_at)]
    missed, late = sum(server.looks < 2 for server in servers), max(gaps) - EVERY_SECONDS
    p99 = p99_ms(acks)
    return Figure(
        f"{len(servers)} servers of {APPS} apps every 5 minutes, as stand-ins that take {COMMAND_SECONDS} s",
        f"{missed} missed, at most {late:.1f} s late; {peak:.0f} MB with the commands; p99 {p99:.0f} ms",
        f"{len(acks)} reports acknowledged meanwhile",
        f"under {_LATE_SECONDS} s late, 512 MB and 250 ms",
        not missed and late < _LATE_SECONDS and peak < 512 and p99 < 250,
    )


def run() -> list[Figure]:
    figures, measures = [], [_healthy_week, _many_servers]
    if all(map(shutil.which, ("php", "supervisord", "ssh", SSHD))):
        measures = [_complaint, _silent_outage, *measures]
    else:
        figures.append(Figure("Looks at real workers", "not measured", "", "needs the lab's programs", False))
    for measure in measures:
        with tempfile.TemporaryDirectory() as folder:
            figures.append(measure(Path(folder)))
    return figures
