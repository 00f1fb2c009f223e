"""`look`, `authorized-key`, and doctor's checks of channels."""

import json
import re
from pathlib import Path

import pytest

from bot.settings.config import load_config
from tests.fakes.slack import APP_TOKEN, BOT
from tests.looks.servers import STOPPED, Server, section
from tests.world import World

KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGV4YW1wbGU="


@pytest.fixture
def look(run, tmp_path):
    def look(toml, *arguments):
        (tmp_path / "triage.toml").write_text(toml)
        return run("look", *arguments, QUEUE_TRIAGE_CONFIG="triage.toml")

    return look


def test_look_answers_as_check_does_with_the_apps_settings(look, tmp_path):
    web1, web2 = Server(tmp_path), Server(tmp_path, "web2")
    web1.shows(STOPPED)
    web2.goes_silent()
    done = look(section(web1, web2, name="shop.staging", owner="dana"), "shop", "--json", "--job-timeout", "30")
    answer = json.loads(done.stdout)
    assert (done.returncode, answer["verdict"], answer["environment"]) == (0, "WORKERS_STOPPED", "staging")
    assert [answer["facts"][name]["value"] for name in ("owner", "job_timeout")] == ["dana", 30]
    assert "server-2" in done.stderr


def test_look_exits_2_for_an_unclear_app_or_when_no_server_answers(look, tmp_path):
    web1 = Server(tmp_path)
    web1.goes_silent()
    toml = section(web1) + section(web1, name="shop.staging")
    for arguments in (["shop"], ["?"]):
        done = look(toml, *arguments)
        assert (done.returncode, "shop production, shop staging" in done.stderr) == (2, True)
    done = look(toml, "shop", "prod")
    assert (done.returncode, "printed nothing" in done.stderr, web1.looks) == (2, True, 1)


def test_the_keys_line_allows_only_the_collector(run):
    done = run("authorized-key", "-", "/srv/my shop", stdin=f"\ufeff{KEY} bot@host\r\n")
    command = "cd '/srv/my shop' && sh /usr/local/lib/queue-triage-collector.sh"
    assert done.stdout == f'restrict,command="{command}" {KEY} queue-triage\n'


@pytest.mark.parametrize(
    ("key", "folder"),
    [
        ("-----BEGIN OPENSSH PRIVATE KEY-----\nplanted", "/srv"),
        (f"{KEY}\n{KEY}", "/srv"),
        (KEY, '/srv" x'),
        (KEY, "app"),
    ],
)
def test_a_private_key_or_an_odd_folder_is_refused(run_installed, key, folder):
    done = run_installed("authorized-key", "-", folder, stdin=key)
    assert (done.returncode, done.stdout, "planted" in done.stderr) == (2, "", False)


def test_doctor_names_a_channel_that_cannot_be_used(run, tmp_path):
    toml = section(channels=["C1", "C2", "C3", "CTYPO"])
    with World(tmp_path, toml=toml, SLACK_APP_TOKEN=APP_TOKEN) as world:
        world.slack.members["C2"].discard(BOT)
        world.slack.members["C3"] = {BOT}
        world.slack.shared.add("C3")
        failures = dict(re.findall(r"FAIL Channel (\w+): (.*)", run("doctor", **world.environment).stdout))
    assert failures.keys() == {"C2", "C3", "CTYPO"}
    assert all(words in failures[one] for one, words in (("C2", "not in"), ("C3", "shared"), ("CTYPO", "mistyped")))


def test_documented_apps_load(tmp_path):
    for example in re.findall(r"```toml\n(.*?)```", (Path(__file__).parents[2] / "docs/looking.md").read_text(), re.S):
        (tmp_path / "c.toml").write_text(example)
        assert load_config({"QUEUE_TRIAGE_CONFIG": str(tmp_path / "c.toml")}).all_apps[0].look
