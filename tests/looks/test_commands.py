"""What a look's command may do, and what becomes of bad output."""

import shlex
import time

import psutil
import pytest

from bot import collector
from bot.looks import commands
from bot.looks.commands import run_all
from bot.looks.taking import take_look
from bot.settings.config import App
from tests.looks.servers import collected
from tests.world import wait_for


def look_with(*scripts):
    return take_look(App(look=tuple(shlex.join(["sh", "-c", script]) for script in scripts)))


def printing(text):
    return f"printf %s {shlex.quote(text)}"


def test_a_command_gets_the_collector_and_no_shell():
    given, echoed = run_all(["cat", "echo $HOME; true"], collector.script())
    assert given.output.decode() == collector.script()
    assert echoed.output == b"$HOME; true\n"


def test_a_command_gets_none_of_the_bots_secrets(monkeypatch):
    for name in ("SLACK_BOT_TOKEN", "DATABASE_URL", "PGPASSWORD", "SHOP_ROUTING_KEY"):
        monkeypatch.setenv(name, "planted")
    monkeypatch.setenv("KUBECONFIG", "/etc/kube")
    [ran] = run_all(["env"], "")
    assert b"planted" not in ran.output
    assert b"KUBECONFIG=/etc/kube" in ran.output


def test_a_hanging_command_is_ended_with_its_children_and_the_others_are_read(monkeypatch, tmp_path):
    monkeypatch.setattr(commands, "LONGEST_SECONDS", 2)
    hung, well = look_with(f"sleep 600 & echo $! > {tmp_path}/child; wait", printing(collected(time.time())))
    assert "did not finish" in hung.problem
    assert not well.problem

    def has_ended():
        try:
            return psutil.Process(int((tmp_path / "child").read_text())).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(has_ended, 30)


def test_a_child_that_keeps_the_pipe_open_does_not_fail_the_look():
    [server] = look_with(f"sleep 600 & {printing(collected(time.time()))}")
    assert not server.problem


@pytest.mark.parametrize(
    ("script", "why"),
    [
        ("true", "printed nothing"),
        ("echo 'Permission denied (publickey).' >&2; exit 255", "exited with 255. It said: Permission denied"),
        ("echo Welcome to Ubuntu", "something other than the collector's"),
        (printing(collected(0)[:600]), "cut short"),
        ("yes", "over 1 MB"),
        ("yes >&2", "over 1 MB"),
        ("read password < /dev/tty", "/dev/tty"),
        ("echo DB_PASSWORD=hunter2hunter2 >&2", "DB_PASSWORD=[redacted]"),
    ],
    ids=["empty", "refused", "other", "cut", "flood", "flood of errors", "prompt", "secret"],
)
def test_a_failed_look_says_why(script, why):
    [server] = look_with(script)
    assert (server.text, why in server.problem) == ("", True)


def test_a_missing_program_is_named():
    [server] = take_look(App(look=("no-such-client web1",)))
    assert "no-such-client cannot be started" in server.problem


def test_the_place_in_the_list_names_the_server_and_the_output_is_redacted():
    error = "[2026-03-02 09:00:00] production.ERROR: App\\Jobs\\Sync has timed out. password=hunter2hunter2"
    output = collected(time.time(), extra=f"=== queue-triage server: server-1 ===\n{error}")
    _, second = look_with("true", printing(f"Last login: today\n{output}"))
    assert second.name == "server-2"
    assert "has timed out" in second.text
    assert not any(word in second.text for word in ("server-1", "hunter2", "Last login"))
