"""A real Laravel app with its own Supervisor, and SQLite, MariaDB or Redis, in a temporary folder.

Run as root, the workers are www-data, as on a server. Otherwise everything runs as the current user.
"""

import getpass
import hashlib
import os
import re
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from bot import classify
from bot.collector import script
from bot.intake import redact
from tests.lab.requirements import need_namespaces

IS_ROOT = os.geteuid() == 0
WORKER_USER = "www-data" if IS_ROOT else getpass.getuser()
MARIADBD = "/usr/sbin/mariadbd"
PATIENCE_SECONDS = 90
COUNT_GAP = 6
"""Shorter than the collector's own, and long enough for a worker that sleeps 1 s to show that it takes nothing."""

STARTED, DONE, FAILED = "Processing:|RUNNING", "Processed:|DONE", "Failed:|FAIL"
"""A worker's rows, in Laravel 8 and later."""

SECRETS = {
    "in .env": "bk-Zq81xxPlanted47",
    "of Redis": "Rp9-planted-0042",
    "in environment=": "Sv7plantedInSupervisor",
    "in a payload": "planted.customer@example.com",
    "of maintenance mode": "planted-bypass-3381",
}

_SUPERVISORD_CONF = """\
[unix_http_server]
file={root}/supervisor.sock

[supervisord]
logfile={root}/supervisord.log
pidfile={root}/supervisord.pid
childlogdir={root}

[rpcinterface:supervisor]
supervisor.rpcinterface_factory=supervisor.rpcinterface:make_main_rpcinterface

[supervisorctl]
serverurl=unix://{root}/supervisor.sock

[include]
files=conf.d/*.conf
"""


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(0.1)
    return result


class Lab:
    """The driver is `database` (on SQLite), `mariadb` or `redis`. The settings go into .env."""

    source = Path(__file__).with_name("app")

    def __init__(self, driver="database", **settings):
        # Not pytest's folder: that one is closed to the workers' user, and too long for the path of a socket.
        self.root = Path(tempfile.mkdtemp(prefix="lab-", dir="/tmp"))
        self.root.chmod(0o755)
        self.app = self.root / "current"
        self.storage = self.root / "shared/storage"
        self.home = self.root / "shared/home"
        self.supervisor_config = self.root / "etc/supervisord.conf"
        self.environment = {
            "PATH": f"{self.root}/bin:{os.environ['PATH']}",
            "HOME": str(self.home),
            "TMPDIR": str(self.home),
            "LANG": "C.UTF-8",
            # PHP's own variables can point the lab at another copy of Laravel.
            **{name: value for name, value in os.environ.items() if name.startswith("PHP_")},
        }
        self.supervisord = None
        self._daemons = []
        self._driver = driver
        self._settings = {
            "APP_NAME": "shop",
            "APP_ENV": "production",
            "QUEUE_CONNECTION": "redis" if driver == "redis" else "database",
            "CACHE_DRIVER": {"redis": "redis", "mariadb": "database"}.get(driver, "file"),
            "DATABASE_URL": (
                f"mysql://shop@localhost/shop?unix_socket={self.root}/mariadb/socket"
                if driver == "mariadb"
                else f"sqlite:///{self.root}/shared/database.sqlite"
            ),
            "REDIS_SOCKET": self.root / "redis.sock",
            "REDIS_PASSWORD": SECRETS["of Redis"],
            "BILLING_KEY": SECRETS["in .env"],
            **settings,
        }

    def __enter__(self):
        try:
            self._build()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        # The daemons go first, or they would replace the workers.
        for daemon in self._daemons:
            daemon.kill()
            daemon.wait()
            if daemon.stdin:
                daemon.stdin.close()
        for process in self._processes():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        shutil.rmtree(self.root, ignore_errors=True)

    def _build(self):
        for folder in (self.storage / "logs", self.storage / "framework/cache", self.home, self.root / "etc/conf.d"):
            folder.mkdir(parents=True)
        (self.root / "shared/database.sqlite").touch()
        # This machine's own memory kills are no part of a test.
        (self.root / "kernel.log").touch()
        for tool in ("dmesg", "journalctl"):
            self.stand_in(tool, f"cat {self.root}/kernel.log")
        self.stand_in("crontab", f"cat {self.root}/crontab")
        self.change_settings()
        self.supervisor_config.write_text(_SUPERVISORD_CONF.format(root=self.root))
        self.give_to_workers(self.root / "shared")
        self.deploy(1)
        if self._driver == "redis":
            self.start_redis()
        if self._driver == "mariadb":
            self.start_mariadb()
        self.artisan("lab:tables")

    def change_settings(self, **settings):
        self._settings |= settings
        (self.root / "shared/.env").write_text("".join(f"{name}={value}\n" for name, value in self._settings.items()))

    def deploy(self, number):
        release = self.root / "releases" / str(number)
        shutil.copytree(self.source, release, symlinks=True)
        (release / "bootstrap/cache").mkdir()
        self.give_to_workers(release)
        for name in ("storage", ".env"):
            (release / name).symlink_to(self.root / "shared" / name)
        self.app.unlink(missing_ok=True)
        self.app.symlink_to(release)

    def read(self, name):
        return (self.root / name).read_text()

    def insert(self, name, php):
        file = self.app / name
        before, marker, after = file.read_text().partition("// Snippets go here.")
        assert marker
        file.write_text(before + php + after)

    def run_at_boot(self, php):
        self.insert("app/Providers/AppServiceProvider.php", php)

    def stand_in(self, program, shell_code):
        path = self.root / "bin" / program
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{shell_code}\n")
        path.chmod(0o755)

    def give_to_workers(self, folder):
        if IS_ROOT:
            subprocess.run(["chown", "-R", f"{WORKER_USER}:", folder], check=True)

    def start(self, *command, as_worker=False, **options):
        """Starts a daemon in a session of its own, by which everything that descends from it is found again."""
        options = {"cwd": self.root, "stdout": subprocess.DEVNULL, "stderr": subprocess.STDOUT, **options}
        user = _as_worker() if as_worker else {}
        daemon = subprocess.Popen(command, env=self.environment, start_new_session=True, **user, **options)
        self._daemons.append(daemon)
        return daemon

    def start_redis(self):
        socket = self.root / "redis.sock"
        options = ["--port", "0", "--unixsocket", socket, "--unixsocketperm", "777", "--save", ""]
        self.redis = self.start("redis-server", *options, "--requirepass", SECRETS["of Redis"])
        wait_until(socket.exists, "Redis")

    def start_mariadb(self):
        """With no grant tables it needs no installation, and it listens only on its socket."""
        folder = self.root / "mariadb"
        (folder / "shop").mkdir(parents=True)
        self.give_to_workers(folder)
        options = [f"--datadir={folder}", f"--socket={folder}/socket", "--skip-networking", "--skip-grant-tables"]
        small = ["--innodb-log-file-size=16M", "--innodb-flush-log-at-trx-commit=0", "--innodb-use-native-aio=0"]
        self.mariadb = self.start(MARIADBD, "--no-defaults", *options, *small, as_worker=True)
        wait_until((folder / "socket").exists, "MariaDB")

    def sql(self, statements):
        result = self.run(*self._sql_client(), "--batch", "--skip-column-names", "-e", statements)
        assert result.returncode == 0, result.stdout
        return result.stdout.strip()

    def copy_job(self, times, queue="queue"):
        """Fills MariaDB's table faster than Laravel can. The queue is SQL, in which `seq` counts the copies."""
        self.sql(
            "insert into jobs (queue, payload, attempts, available_at, created_at) "
            f"select {queue}, replace(payload, substr(payload, 10, 36), uuid()), 0, available_at, created_at "
            f"from jobs, seq_1_to_{times}"
        )

    def keep_session_open(self, statements):
        """Runs the statements, and leaves their session idle."""
        output = self.root / "session.txt"
        with output.open("w") as file:
            session = self.start(*self._sql_client(), "--unbuffered", stdin=subprocess.PIPE, stdout=file, text=True)
        print(f"{statements}; select 'all done';", file=session.stdin, flush=True)
        self.wait_for_file(output, "all done")

    def _sql_client(self):
        return "mariadb", "--no-defaults", f"--socket={self.root}/mariadb/socket", "shop"

    def add_program(self, name="shop-worker", arguments="", **options):
        options = {
            "command": f"php {self.app}/artisan queue:work --sleep=1 --timeout=30 {arguments}",
            "process_name": "%(program_name)s_%(process_num)02d",
            "numprocs": 1,
            "directory": self.app,
            "user": WORKER_USER,
            "autorestart": "true",
            "stopwaitsecs": 60,
            "redirect_stderr": "true",
            "stdout_logfile": f"{self.app}/storage/logs/worker.log",
            "environment": f'MAIL_PASSWORD="{SECRETS["in environment="]}"',
            **options,
        }
        lines = [f"[program:{name}]", *(f"{key}={value}" for key, value in options.items() if value is not None)]
        (self.root / f"etc/conf.d/{name}.conf").write_text("\n".join(lines) + "\n")

    def start_supervisor(self):
        self.supervisord = self.start("supervisord", "--nodaemon", "-c", self.supervisor_config)
        self.wait_for_log("supervisord started")

    def start_pool(self, **options):
        """One worker under Supervisor, which has finished one job."""
        self.add_program(**options)
        self.start_supervisor()
        self.push("SendReceipt")
        self.wait_for_receipts(1)
        if "--quiet" not in options.get("arguments", ""):
            self.wait_for_output(DONE)
        self.wait_for_log("success:")
        # A worker of under two seconds may still be booting, and does not count as running.
        wait_until(lambda: not re.search(r"uptime 0:00:0[0-3]", self.supervisorctl("status")), "the worker to age")

    def run(self, *command, as_worker=False, variables=None, **options):
        user = _as_worker() if as_worker else {}
        environment = self.environment | (variables or {})
        options = {"cwd": self.app, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, **user, **options}
        return subprocess.run(command, env=environment, text=True, timeout=PATIENCE_SECONDS, **options)

    def artisan(self, *arguments):
        result = self.run("php", "artisan", *arguments, as_worker=True, variables={"CUSTOMER": SECRETS["in a payload"]})
        assert result.returncode == 0, result.stdout
        return result.stdout

    def type(self, command):
        """What a suggested command prints on a server that holds only this lab. It must print no secret."""
        functions = f"""
            sudo() {{ "$@"; }}
            supervisorctl() {{ command supervisorctl -c {self.supervisor_config} "$@"; }}
            ps() {{ command ps "$@" | sed -n '1p; /{self.root.name}/p'; }}
        """
        command = command.replace("/etc/supervisor", f"{self.root}/etc/").replace("/var/log/supervisor", str(self.root))
        return _without_secrets(self.run("dash", input=functions + command).stdout)

    def supervisorctl(self, *arguments):
        return self.run("supervisorctl", "-c", self.supervisor_config, *arguments).stdout

    def push(self, job, count=1, queue="default", *options):
        self.artisan("lab:push", job, str(count), queue, *options)

    def keep_dispatching(self, job="SendReceipt", queue="default", every=0.5):
        """Dispatches as the web side does, with the settings of this moment, until the lab ends."""
        started = self.home / f"dispatching-{len(self._daemons)}"
        with started.open("w") as file:
            command = ("php", "artisan", "lab:traffic", job, queue, str(every))
            self.start(*command, cwd=self.app, as_worker=True, stdout=file)
        self.wait_for_file(started, "Dispatched")

    def wait_for_receipts(self, count):
        """The sign of finished jobs where the workers print nothing."""
        self.wait_for_file(self.storage / "logs/laravel.log", "Sent a receipt", count)

    def wait_for_output(self, pattern, times=1):
        self.wait_for_file(self.storage / "logs/worker.log", pattern, times)

    def wait_for_log(self, pattern, times=1):
        self.wait_for_file(self.root / "supervisord.log", pattern, times)

    def wait_for_file(self, path, pattern, times=1):
        def has_it():
            return path.exists() and len(re.findall(pattern, path.read_text())) >= times

        wait_until(has_it, f"{times} of {pattern!r} in {path}")

    def workers(self):
        found = []
        for process in self._processes():
            with suppress(psutil.NoSuchProcess):
                found += [process] if process.name().startswith("php") and "queue:work" in process.cmdline() else []
        return found

    def _processes(self):
        sessions = {daemon.pid for daemon in self._daemons}
        for process in psutil.process_iter():
            with suppress(ProcessLookupError):
                if os.getsid(process.pid) in sessions:
                    yield process

    def collect(self, shell=("dash",), as_worker=True, as_file=False, **variables):
        """The collector's output. It must hold no secret."""
        variables = {"COUNT_GAP": str(COUNT_GAP), **variables}
        if self.supervisord and self.supervisord.poll() is not None:
            variables["SUPERVISOR_CONFIG"] = str(self.supervisor_config)
        options = {"as_worker": as_worker, "variables": variables, "stderr": subprocess.PIPE}
        if as_file:
            with tempfile.NamedTemporaryFile("w") as file:
                os.chmod(file.name, 0o644)
                print(script(), file=file, flush=True)
                result = self.run(*shell, file.name, **options)
        else:
            result = self.run(*shell, input=script(), **options)
        assert (result.returncode, result.stderr) == (0, "")
        return _without_secrets(result.stdout)

    def collect_as_root(self, inside=(), **options):
        """Root uses fixed paths. In a mount namespace, those lead to this lab's socket, stand-ins and crontabs."""
        need_namespaces()
        stand_ins = self.root / "root-bin"
        stand_ins.mkdir(exist_ok=True)
        shutil.copy(self.root / "bin/dmesg", stand_ins)
        set_up = f"""
            (PATH=/usr/bin:/bin && mount -t tmpfs -o mode=755 none /run && mount -t tmpfs none /var/spool &&
                ln -s {self.root}/supervisor.sock /run && mount --bind {stand_ins} /usr/local/sbin) &&
            exec /bin/dash "$@"
        """
        shell = (*inside, shutil.which("unshare"), "--mount", "/bin/dash", "-c", set_up, "dash")
        return self.collect(shell=shell, as_worker=False, **options)

    def state(self):
        """The owner and content of every file, and how often Redis or MariaDB has been written to."""
        state = {
            str(path.relative_to(self.root)): (path.stat().st_uid, hashlib.sha256(path.read_bytes()).hexdigest())
            for path in self.root.rglob("*")
            if path.is_file() and not path.is_relative_to(self.root / "mariadb")
        }
        if self._driver == "mariadb":
            state["mariadb"] = self.sql("show global status where variable_name rlike '^Com_(insert|update|delete)$'")
        if self._driver == "redis":
            state["redis"] = re.search(r"rdb_changes_since_last_save:(\d+)", self.redis_cli("info"))[1]
        return state

    def redis_cli(self, *arguments):
        variables = {"REDISCLI_AUTH": SECRETS["of Redis"]}
        return self.run("redis-cli", "-s", self.root / "redis.sock", *arguments, variables=variables).stdout


def answer_to(*texts):
    """The answer to pasted texts, which are redacted first, as in Slack and on the command line."""
    return classify({f"paste {number}": redact(text) for number, text in enumerate(texts, 1)})


def warnings_of(answer):
    return {warning["id"] for warning in answer.to_dict()["warnings"]}


def _without_secrets(output):
    assert [place for place, secret in SECRETS.items() if secret in output] == []
    return output


def _as_worker():
    return {"user": WORKER_USER, "group": WORKER_USER, "extra_groups": []} if IS_ROOT else {}
