"""Started as root, the collector gives the app's user nothing.

Each test sets a trap as that user. A trap that runs notes its user id, and a file that is root's alone holds a marker.
"""

import os
import pwd
import shutil

import pytest

from bot.collector import script
from tests.lab.lab import IS_ROOT, WORKER_USER, answer_to, wait_until

pytestmark = pytest.mark.skipif(not IS_ROOT, reason="needs root and a second user")

MARKER = "for root alone"
PHP = shutil.which("php")


class Traps:
    def __init__(self, lab):
        self.lab = lab
        self.notes = lab.home / "ran-as"
        self.private = lab.root / "private.log"
        self.private.write_text(f"[2099-01-01 00:00:00] production.ERROR: shop-worker {MARKER}\n")
        self.private.chmod(0o600)
        self.write(self.notes, "")
        lab.run_at_boot(f'file_put_contents("{self.notes}", "app ".posix_geteuid()."\\n", FILE_APPEND);')

    def as_user(self, *command, **options):
        result = self.lab.run(*command, as_worker=True, **options)
        assert result.returncode == 0, result.stdout

    def write(self, path, text):
        self.as_user("dash", "-c", 'mkdir -p "${0%/*}" && cat > "$0" && chmod 755 "$0"', path, input=text)

    def program(self, path, then=""):
        self.write(path, f"#!/bin/sh\necho {path.name} $(/usr/bin/id -u) >> {self.notes}\n{then}\n")
        return path

    def process(self, title, *arguments, **options):
        """A process of the app's user that only looks like something."""
        sleeper = [title, "-r", "sleep(600);", "--", *arguments]
        return self.lab.start(*sleeper, executable=PHP, as_worker=True, **{"cwd": self.lab.app, **options})

    def collect(self, user=WORKER_USER, **variables):
        """The output, and the traps that ran. None may have run as another user, and the marker must not show."""
        output = self.lab.collect_as_root(COUNT_GAP="1", **variables)
        ran = [line.split() for line in self.notes.read_text().splitlines()]
        assert {int(uid) for _, uid in ran} <= {pwd.getpwnam(user).pw_uid}, ran
        assert MARKER not in output
        assert f" user={user}\n" in output
        assert "=== end of collector" in output
        return output, {name for name, _ in ran}


@pytest.fixture
def traps(lab):
    return Traps(lab)


def test_root_adds_the_status_of_supervisor_and_the_kernels_kills(lab, traps):
    lab.start_pool()
    (lab.root / "kernel.log").write_text("[Thu Dec 31 07:00:00 2026] Killed process 41 (php)\n[x] eth0 is up\n")

    output, ran = traps.collect()

    assert ran == {"app"}
    assert "shop-worker:shop-worker_00 " in output
    assert "Killed process 41 (php)" in output
    assert "eth0" not in output


def test_where_there_is_no_runuser_root_uses_su(traps, monkeypatch):
    assert "command -v runuser" in script()
    monkeypatch.setattr("tests.lab.lab.script", lambda: script().replace("command -v runuser", "false"))

    assert traps.collect()[1] == {"app"}


def test_a_supervisord_conf_in_the_apps_folder(lab, traps):
    php = traps.program(lab.home / "php", f'exec {PHP} "$@"')
    traps.write(lab.app / "plugin.py", f"import os; open('{traps.notes}', 'a').write(f'plugin {{os.getuid()}}\\n')")
    traps.write(
        lab.app / "supervisord.conf",
        f"[supervisord]\nlogfile={traps.private}\n[supervisorctl]\n[ctlplugin:x]\nsupervisor.ctl_factory=plugin:x\n"
        f"[program:shop-worker]\nuser=root\ncommand={php} {lab.app}/artisan queue:work\n"
        f"stdout_logfile={traps.private}\n[include]\nfiles={traps.private}\n",
    )

    output, ran = traps.collect(SUPERVISOR_CONFIG=str(lab.app / "supervisord.conf"), PYTHONPATH=str(lab.app))

    assert ran == {"php", "app"}
    assert f"--- {traps.private}\n(skipped: this user may not read it)" in output


def test_the_arguments_and_environment_of_a_process(lab, traps):
    traps.process("php", "artisan", "queue:work", f">{traps.private}", f"| tee {traps.private}", "--env=$(id)")

    output, _ = traps.collect()

    assert f"--- {traps.private}\n(skipped: this user may not read it)" in output


def test_a_php_of_the_users_own(lab, traps):
    traps.as_user("cp", PHP, lab.home / "php8")
    command = (lab.home / "php8", "-r", "sleep(600);", "--", "artisan", "queue:work")
    lab.start(*command, as_worker=True, cwd=lab.app)

    assert traps.collect()[1] == {"app"}


@pytest.mark.parametrize("link", ["storage/logs/laravel.log", "storage/logs/worker.log", "storage/logs", ".env"])
def test_links_to_roots_files(lab, traps, link):
    folder = lab.root / "private"
    folder.mkdir(mode=0o700)
    shutil.copy(traps.private, folder / "laravel.log")
    traps.private.write_text(f"{traps.private.read_text()}APP_ENV=for_root_alone\n")
    lab.add_program()
    target = folder if link == "storage/logs" else traps.private
    traps.as_user("dash", "-c", f"rm -rf {link} && ln -s {target} {link}")

    output, _ = traps.collect(SUPERVISOR_CONFIG=str(lab.supervisor_config))

    assert "for_root_alone" not in output


def test_a_storage_link_does_not_choose_another_user(lab, traps):
    others = lab.root / "others"
    others.mkdir()
    shutil.chown(others, "nobody")
    traps.as_user("ln", "-sfn", others, "storage")

    traps.collect()


def test_a_current_link_to_a_folder_of_roots_does_not_keep_root(lab, traps):
    shared = lab.root / "shared-by-all"
    shared.mkdir()
    shared.chmod(0o1777)
    traps.as_user("cp", "-r", "artisan", "app", "bootstrap", "config", "vendor", shared)
    traps.notes.chmod(0o666)
    lab.app.unlink()
    lab.app.symlink_to(shared)

    traps.collect(user="nobody")


def test_programs_on_the_path(lab, traps):
    names = "id stat sed head env setsid runuser su sh sleep timeout supervisorctl dmesg grep tail ls df date php"
    for name in names.split():
        traps.program(lab.home / "bin" / name, f'exec {shutil.which(name)} "$@"')
    lab.start_pool()

    _, ran = traps.collect(PATH=f"{lab.home}/bin:{os.environ['PATH']}")

    assert "php" in ran


def test_a_supervisord_in_a_virtualenv_with_a_socket_of_the_users(lab, traps):
    """The socket's server sees who calls."""
    venv, socket = lab.home / "venv/bin", lab.home / "supervisor.sock"
    traps.program(venv / "supervisorctl")
    traps.write(
        venv / "supervisord",
        "import socket, struct\n"
        f"server = socket.socket(socket.AF_UNIX); server.bind('{socket}'); server.listen()\n"
        "while client := server.accept()[0]:\n"
        "    uid = struct.unpack('3i', client.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[1]\n"
        f"    print('socket', uid, file=open('{traps.notes}', 'a'), flush=True); client.close()\n",
    )
    config = lab.home / "supervisord.conf"
    traps.write(
        config,
        f"[unix_http_server]\nfile={socket}\n[supervisorctl]\nserverurl=unix://{socket}\n"
        f"[program:shop-worker]\ncommand=php {lab.app}/artisan queue:work\n",
    )
    lab.start("/usr/bin/python3", venv / "supervisord", "-c", config, as_worker=True)
    wait_until(socket.exists, "the socket")
    without_supervisorctl = lab.root / "few"
    without_supervisorctl.mkdir()
    for name in ("sh", "php", "date", "ls", "df"):
        (without_supervisorctl / name).symlink_to(shutil.which(name))

    assert "socket" in traps.collect()[1]
    assert "supervisorctl" in traps.collect(PATH=str(without_supervisorctl))[1]


def test_a_pm2_daemon_and_its_node(lab, traps):
    home = lab.home / ".pm2"
    traps.as_user("dash", "-c", f"mkdir {lab.home}/bin && cp {PHP} {lab.home}/bin/node")
    app = f'"pm_cwd":"{lab.app}","pm_exec_path":"artisan","args":["queue:work"],"pm_out_log_path":"{traps.private}"'
    traps.program(lab.home / "bin/pm2", f"""echo '[{{"pm_id":0,"pm2_env":{{"name":"shop-worker",{app}}}}}]'""")
    command = (f"PM2 v7.0.4: God Daemon ({home})", "-r", "sleep(600);")
    daemon = lab.start(*command, executable=lab.home / "bin/node", as_worker=True, cwd=lab.app)
    traps.write(home / "pm2.pid", str(daemon.pid))
    traps.as_user("ln", "-s", traps.private, home / "pm2.log")

    output, ran = traps.collect()

    assert "pm2" in ran
    assert f"--- {traps.private}\n(skipped" in output


def test_a_runit_service(lab, traps):
    service = lab.home / "shop-worker"
    traps.program(service / "run", f"exec php {lab.app}/artisan queue:work")
    traps.write(service / "log/run", "exec svlogd main\n")
    traps.write(service / "supervise/ok", "")
    traps.as_user("dash", "-c", f"mkdir {service}/log/main && ln -s {traps.private} {service}/log/main/current")
    traps.program(lab.home / "bin/sv")
    traps.process("runsv", cwd=service)

    output, ran = traps.collect(PATH=f"{lab.home}/bin:{os.environ['PATH']}")

    assert ran == {"sv", "app"}
    assert "log/main/current\n(skipped: not a plain file)" in output


def test_the_app_gets_no_file_and_no_terminal_of_roots(lab):
    files = 'implode(" ", array_map("readlink", array_filter(glob("/proc/$outer/fd/*"), "is_link")))'
    lab.run_at_boot(
        f'$outer = posix_getppid(); file_put_contents("{lab.home}/seen", posix_getsid($outer)." ".{files});'
    )

    lab.collect_as_root(COUNT_GAP="1", as_file=True)

    session, *open_files = (lab.home / "seen").read_text().split()
    assert int(session) != os.getsid(0)
    assert open_files
    assert all(file.startswith("pipe:") for file in open_files), open_files


def test_a_third_users_process_names_no_file_for_the_apps_user(lab, traps):
    traps.write(lab.home / "notes.txt", "for the app's user alone\n")
    (lab.home / "notes.txt").chmod(0o600)
    command = ("php", "-r", "sleep(600);", "--", f"{lab.app}/artisan", "queue:work", f">{lab.home}/notes.txt")
    lab.start(*command, user="nobody")

    assert "user alone" not in lab.collect(COUNT_GAP="1")


def test_root_does_not_run_the_workers_code_as_the_user_who_deploys(lab, traps):
    lab.start_pool()
    deployer = pwd.getpwnam("daemon")
    os.lchown(lab.app / "storage", deployer.pw_uid, deployer.pw_gid)
    traps.write(traps.notes, "")
    traps.notes.chmod(0o666)

    output, ran = traps.collect(user="daemon")

    assert ran == set()
    assert f"WORKER_USER={WORKER_USER}" in output
    assert answer_to(traps.collect(WORKER_USER=WORKER_USER)[0]).all_clear
