"""Stand-ins for servers: a command that prints a file, in the collector's shape, which the test rewrites."""

import json
import time
from datetime import UTC, datetime

from tests.fakes.slack import DANA

RUNNING = "RUNNING   pid 441{}, uptime 0:30:09"
STOPPED = "STOPPED   Mar 02 09:15 AM"
_SUCCESS = "entered RUNNING state, process has stayed up for > than 1 seconds (startsecs)"


def stamp(at):
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M:%S}"


def restart(at, how="WARN exited: mail-worker_00 (terminated by SIGKILL; not expected)"):
    """Supervisor's lines for one worker that ended and came back."""
    events = [how, "INFO spawned: 'mail-worker_00' with pid 4410", f"INFO success: mail-worker_00 {_SUCCESS}"]
    return [f"{stamp(at + second)},100 {event}" for second, event in enumerate(events)]


def deploy(at):
    return restart(at, "INFO stopped: mail-worker_00 (exit status 0)")


def collected(now, state=RUNNING, log=(), extra="", backlog=0):
    is_running = state == RUNNING
    ready = backlog if is_running else 14
    waited = 900 if backlog else 0 if is_running else 60
    queues = [
        f"app laravel=12.67.0 name=shop env=production timezone=UTC utc_offset=0 default=database now={int(at)}\n"
        "connection name=database driver=database queue=default retry_after=90 used=yes\n"
        f"queue database:default ready={ready} delayed=0 reserved=0 oldest_ready_s={age} max_attempts=0"
        for at, age in ((now - 20, max(waited - 20, 0)), (now, waited))
    ]
    done = [
        f"  {stamp(now - 9)} App\\Jobs\\SendReceipt ........ RUNNING",
        f"  {stamp(now - 8)} App\\Jobs\\SendReceipt ........ 412.07ms DONE",
    ]
    steps = {
        "worker configuration": [
            "[program:mail-worker]",
            "command=php /srv/shop/artisan queue:work --timeout=60",
            "numprocs=2\nstopwaitsecs=70\nautorestart=true",
        ],
        "queues": ["maintenance=no", *queues, "failed_jobs shown=0"],
        "clock": ["$ date '+%F %T %z'", f"{stamp(now)} +0000"],
        "status": ["$ supervisorctl status", *(f"mail-worker:mail-worker_0{n}   {state.format(n)}" for n in (0, 1))],
        "process manager log": ["--- /var/log/supervisor/supervisord.log", *log],
        "worker output": ["--- /srv/shop/storage/logs/worker.log", *(done if is_running else ["(none)"])],
        "application log": [extra or "(none)"],
    }
    body = "".join(f"\n=== step: {name}\n" + "\n".join(lines) + "\n" for name, lines in steps.items())
    head = "=== queue-triage collector ===\nplace host=web env=production folder=/srv/shop\n"
    return f"{head}{body}=== end of collector, {len(steps)} steps ===\n"


class Server:
    def __init__(self, folder, name="web1", seconds=0):
        self._output, self._runs = folder / f"{name}.out", folder / f"{name}.runs"
        self._runs.touch()
        self.command = f"sh -c 'date +%s.%N >> {self._runs}; sleep {seconds}; cat {self._output}'"
        self.shows()

    @property
    def looked_at(self):
        return [float(line) for line in self._runs.read_text().splitlines()]

    @property
    def looks(self):
        return len(self.looked_at)

    def shows(self, *arguments, now=None, **options):
        # In one step, since a look may be reading it.
        draft = self._output.with_suffix(".draft")
        draft.write_text(collected(now or time.time(), *arguments, **options))
        draft.replace(self._output)

    def goes_silent(self):
        self._output.unlink()


def section(*servers, name="shop.production", channels=("C1",), **more):
    keys = {"channels": channels, "owner": DANA, "look": [server.command for server in servers], **more}
    return f"[apps.{name}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
