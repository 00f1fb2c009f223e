"""Settings, as `serve` and `doctor` report them."""

import re
from pathlib import Path

import pytest

from bot.settings.config import load_config
from bot.settings.environment import SettingsError
from bot.settings.variables import Settings, load_settings
from bot.tickets.connect import connect_trackers
from bot.values import Owner
from tests.fakes.slack import APP_TOKEN
from tests.world import TRACKERS, World

ROOT = Path(__file__).parents[2]
SLACK = {"SLACK_BOT_TOKEN": "xoxb-1", "SLACK_SIGNING_SECRET": "s", "SLACK_API_URL": "http://127.0.0.1:1/api/"}


def config_of(tmp_path, toml):
    (tmp_path / "c.toml").write_text(toml)
    return load_config({"QUEUE_TRIAGE_CONFIG": str(tmp_path / "c.toml")})


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({}, ["SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "SLACK_SIGNING_SECRET"]),
        (SLACK | {"DYNO": "web.1"}, ["DYNO", "thrown away", "DATABASE_URL"]),
        (SLACK | {"PORT": "hunter2", "QUEUE_WORK_OWNER": "TBD"}, ["PORT", "QUEUE_WORK_OWNER"]),
        (SLACK | {"GITHUB_REPOSITORY": "acme/shop"}, ["GITHUB_TOKEN"]),
        (SLACK | {"JIRA_PROJECT": "OPS"}, ["JIRA_URL and JIRA_API_TOKEN"]),
    ],
)
def test_serve_names_what_is_wrong_and_exits(run, settings, named):
    done = run("serve", **settings)
    assert done.returncode == 2
    assert all(name in done.stderr for name in named)
    assert "hunter2" not in done.stderr


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("colour = 1", "unknown key colour"),
        ('[programs.mail]\nonwer = "dana"', "unknown key programs.mail.onwer"),
        ('[channels.C1]\nowner = "the team"', "channels.C1: owner must be one person"),
        ('[channels.incidents]\nowner = "dana"', "channels.incidents must be a channel ID"),
        ('[defaults]\njob_timeout = "soon"', "job_timeout must be whole seconds"),
        ('templates = "nowhere"', "is not a folder"),
        ("owner dana", "line 1"),
        ('[apps.shop]\nowner = "dana"', r"as in \[apps.shop.production\]"),
        ('[apps.shop.production]\nlook = "ssh web1"', "apps.shop.production.look must be a list"),
        ('[apps.shop.production]\nlook = ["ssh \'web1"]', "command 1 cannot be split"),
        ('[apps.shop.production]\nchannels = ["#ops"]', "#ops must be a channel ID"),
        ('[apps.shop.production]\nlook_every = "5m"', "look_every needs look"),
        ("[apps.shop.production]\nescalate_after = 0", "escalate_after must be whole seconds above 0"),
        ('[apps.shop.production]\nbackup = "lee"', "backup must be a Slack member ID"),
        (f'[apps.shop.production]\npagerduty = "R{"0a" * 15}b"', "not the routing key itself"),
        ("[apps.shop.production]\n[apps.Shop.prod]", "two sections both mean shop production"),
    ],
)
def test_toml_faults_are_named(tmp_path, toml, message):
    with pytest.raises(SettingsError, match=message):
        config_of(tmp_path, toml)


def test_an_account_belongs_to_its_owner(tmp_path):
    config = config_of(tmp_path, '[defaults]\nowner = "U1A"\naccount = "dana"\n[accounts.jira]\nU2B = "sam"')
    defaults = config.defaults_for("C1", "mail")
    assert config.account_of(Owner("Dana", "U1A"), "github", defaults) == "dana"
    assert config.account_of(Owner("Sam", "U2B"), "jira", defaults) == "sam"
    assert config.account_of(Owner("Sam", "U2B"), "github", defaults) is None


APPS = """
[channels.CALERTS]
tracker = "github:acme/alerts"
owner = "U1A"
[apps.shop.prod]
channels = ["CSHOP", "CALERTS"]
owner = "S0123ABCD"
worker_timeout = 90
[apps.billing.production]
channels = ["CALERTS"]
tracker = "jira:BILL"
"""


@pytest.mark.parametrize(
    ("channel", "known", "expected"),
    [
        ("CSHOP", (None, None), ("shop", "production", 90)),
        ("CSHOP", (None, "staging"), ("shop", "staging", None)),
        ("CSHOP", ("blog", None), ("blog", None, None)),
        ("CALERTS", (None, None), (None, "production", None)),
        ("CALERTS", ("shop", None), ("shop", "production", 90)),
        ("COTHER", ("shop", "production"), ("shop", "production", 90)),
        ("COTHER", (None, None), (None, None, None)),
    ],
)
def test_an_apps_section_holds_for_its_own_cases_only(tmp_path, channel, known, expected):
    defaults = config_of(tmp_path, APPS).defaults_for(channel, None, *known)
    assert (defaults.app, defaults.environment, defaults.worker_timeout) == expected


def test_an_apps_tracker_wins_except_over_a_private_channels(tmp_path):
    config = config_of(tmp_path, APPS)
    assert config.defaults_for("CALERTS", None, "billing", is_private=False).tracker == "jira:BILL"
    assert config.defaults_for("CALERTS", None, "billing", is_private=True).tracker == "github:acme/alerts"


def test_a_group_is_not_taken_for_a_persons_name(tmp_path):
    defaults = config_of(tmp_path, APPS).defaults_for("CSHOP", None)
    assert (defaults.group, defaults.person, defaults.escalate_seconds) == ("S0123ABCD", None, 300)


def test_two_trackers_need_a_choice(tmp_path):
    github = {"GITHUB_TOKEN": "t", "GITHUB_REPOSITORY": "acme/shop"}
    settings = load_settings(github | {"JIRA_URL": "https://jira.test", "JIRA_PROJECT": "OPS", "JIRA_API_TOKEN": "t"})
    with pytest.raises(SettingsError, match="Both"):
        connect_trackers(settings, load_config({}))
    config = config_of(tmp_path, '[defaults]\ntracker = "jira"\n[channels.C1]\ntracker = "github:acme/billing"')
    trackers = connect_trackers(settings, config)
    assert trackers.target_for(config.defaults_for("C1", None).tracker).endswith("acme/billing")
    assert trackers.target_for(config.defaults_for("C2", None).tracker).endswith("OPS")


def test_every_setting_is_in_the_example_and_the_docs():
    names = {name.upper() for name in Settings.model_fields} - {"DYNO"} | {"QUEUE_TRIAGE_CONFIG"}
    assert names <= set(re.findall(r"(\w+)=", (ROOT / ".env.example").read_text()))
    docs = (ROOT / "docs/settings.md").read_text() + (ROOT / "docs/trackers.md").read_text()
    assert {name for name in names if f"`{name}" not in docs} == set()


def test_documented_toml_loads(tmp_path):
    (tmp_path / "templates").mkdir()
    [example] = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/settings.md").read_text(), re.DOTALL)
    assert config_of(tmp_path, example).programs


@pytest.mark.parametrize("tracker", TRACKERS)
def test_doctor_passes_and_creates_nothing(run, tmp_path, tracker):
    with World(tmp_path, tracker=tracker, SLACK_APP_TOKEN=APP_TOKEN) as world:
        done = run("doctor", **world.environment)
    assert (done.returncode, "FAIL" in done.stdout) == (0, False)
    assert all(subject in done.stdout for subject in ("Slack scopes", "Slack app token", "Database", "OCR"))
    assert (world.tracker.issues, world.slack.messages, list(tmp_path.glob("*.sqlite3"))) == ([], [], [])


def test_doctor_gives_each_failure_its_fix(run, tmp_path):
    (tmp_path / "cases.sqlite3").write_text("this is no database " * 100)
    with World(tmp_path, SLACK_APP_TOKEN="xapp-wrong", QUEUE_WORK_OWNER="UALERTS1") as world:
        world.slack.scopes.remove("files:read")
        world.tracker.token_expired = True
        done = run("doctor", **world.environment)
    failures = re.findall(r"FAIL (.*)\n +Fix: ", done.stdout)
    assert (done.returncode, len(failures)) == (1, done.stdout.count("FAIL"))
    for found in ("files:read", "invalid_auth", "UALERTS1", "Bad credentials", "not a database"):
        assert any(found in failure for failure in failures)


def test_doctor_reads_a_migrated_database(run, tmp_path, database_url):
    with World(tmp_path, database_url) as world:
        world.database.migrate()
    assert "Database: reachable and up to date" in run("doctor", DATABASE_URL=database_url).stdout
