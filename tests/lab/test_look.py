"""Looks through a real sshd with the forced command, at real workers. Slack and the tracker are the fakes."""

import re
import shlex
import subprocess

import pytest

from bot.collector import version
from tests.fakes.slack import DANA
from tests.lab.lab import DONE, IS_ROOT, SECRETS, wait_until
from tests.lab.look_host import SSHD, LookHost
from tests.lab.requirements import need_namespaces, need_programs
from tests.looks.servers import section
from tests.world import COMMAND, Inline, bare_environment


@pytest.fixture
def host(lab, tmp_path):
    need_programs("ssh", "ssh-keygen", SSHD)
    if IS_ROOT:
        need_namespaces()
    lab.start_pool()
    return LookHost(lab, tmp_path, COUNT_GAP=3)


def start_workers(lab):
    lab.supervisorctl("start", "all")
    wait_until(lambda: re.search(r"uptime 0:00:(?!0[0-3])", lab.supervisorctl("status")), "the worker to age")


def test_a_question_from_support_reaches_the_cause_with_no_paste(lab, host, tmp_path):
    lab.artisan("down")
    lab.push("SendReceipt", 3)
    with Inline(tmp_path, toml=section(host)) as world:
        question = world.report("emails aren't going out")
        assert "MAINTENANCE_MODE" in world.card(question).text
        assert world.notices(question)[0].pinged == {DANA}
        assert len(world.issues) == 1

        lab.artisan("up")
        lab.wait_for_output(DONE, 4)
        world.wait(61)
        world.press(question, "Look again")
        assert any("Recovered" in notice.text for notice in world.notices(question))
        assert "large_green_circle" in world.card(question).text
        assert not any(secret in world.stored() for secret in SECRETS.values())


def test_the_schedule_sleeps_through_a_deploy_and_finds_a_stop_and_its_recovery(lab, host, tmp_path):
    with Inline(tmp_path, toml=section(host, look_every="1m")) as world:
        world.start_recurring_work()
        world.settle()
        lab.supervisorctl("stop", "all")
        lab.deploy(2)
        world.wait(60)
        assert "red_circle" in world.overview()
        start_workers(lab)
        world.wait(120, step=60)
        assert (world.slack.messages, world.issues) == ([], [])

        lab.supervisorctl("stop", "all")
        lab.push("SendReceipt", 2)
        world.wait(120, step=60)
        [issue], root = world.issues, world.root()
        assert "Workers stopped" in issue.title

        start_workers(lab)
        world.wait(120, step=60)
        assert ["Recovered" in notice.text for notice in world.notices(root)] == [False, True]
        assert len(world.issues) == 1


def test_the_schedule_files_a_timeout_once_and_nothing_for_a_restart(lab, host, tmp_path):
    with Inline(tmp_path, toml=section(host, look_every="1m")) as world:
        world.start_recurring_work()
        lab.artisan("queue:restart")
        lab.wait_for_log("success:", 2)
        world.wait(120, step=60)
        assert world.slack.messages == []

        lab.push("BuildReport")
        lab.wait_for_log("success:", 3)
        world.wait(240, step=60)
        [issue] = world.issues
        assert ("Job timeout" in issue.title, issue.comments) == (True, [])


def test_the_key_can_run_nothing_else(lab, host):
    def ssh(*arguments, given=""):
        *client, server = shlex.split(host.command)
        command = [*client, *arguments[:-1], server, *arguments[-1:]]
        return subprocess.run(command, input=given, capture_output=True, text=True, timeout=90)

    mark = lab.home / "mark"
    for done in (ssh(f"touch {mark}"), ssh(given=f"touch {mark}\n"), ssh("-s", "sftp")):
        assert "=== queue-triage collector ===" in done.stdout
    assert not mark.exists()
    assert "PTY allocation request failed" in ssh("-tt", "true").stderr
    forwarding = ssh("-o", "ExitOnForwardFailure=yes", "-R", f"127.0.0.1:0:{lab.root}/supervisor.sock", "true")
    assert "forwarding failed" in forwarding.stderr


def test_doctor_names_each_fault_of_the_set_up(lab, host, tmp_path):
    (tmp_path / "triage.toml").write_text(section(host))
    environment = bare_environment(tmp_path) | {"QUEUE_TRIAGE_CONFIG": str(tmp_path / "triage.toml")}

    def doctor():
        done = subprocess.run([COMMAND, "doctor"], env=environment, cwd=tmp_path, capture_output=True, text=True)
        return done.stdout[done.stdout.index("Look at") - 5 :]

    assert doctor().startswith("ok")
    host.collector.write_text(host.collector.read_text().replace(version(), "0000"))
    assert "outdated" in doctor()
    for folder in (lab.home, lab.root / "nowhere"):
        host.authorize(folder)
        assert "wrong folder" in doctor()
    host.new_key(host.key)
    assert "refused the key" in doctor()
    host.known_hosts.write_text("")
    assert "host key is unknown" in doctor()


def test_a_local_sh_is_a_look_too(lab, tmp_path):
    lab.start_pool()
    lab.supervisorctl("stop", "all")
    variables = " ".join(f"{name}={value}" for name, value in lab.environment.items())
    (tmp_path / "triage.toml").write_text(
        f'[apps.shop.production]\nlook = ["env {variables} COUNT_GAP=1 sh -s {lab.app}"]'
    )
    environment = bare_environment(tmp_path) | {"QUEUE_TRIAGE_CONFIG": str(tmp_path / "triage.toml")}
    done = subprocess.run([COMMAND, "look", "shop"], env=environment, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "WORKERS_STOPPED" in done.stdout) == (0, True)
