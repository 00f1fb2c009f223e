import json
import re
from pathlib import Path
from urllib.parse import quote

import jsonschema

from bot.slack.api import BOT_SCOPES, USER_GROUP_SCOPE
from bot.slack.commands import COMMAND, SHORTCUT
from tests import evidence
from tests.fakes.slack import MANIFEST, SCOPES_OF_METHODS
from tests.specs import load_spec
from tests.world import Inline

SOURCE = "".join(path.read_text() for path in (Path(__file__).parents[2] / "bot/slack").glob("*.py"))
METHODS = set(re.findall(r'"((?:apps|auth|chat|conversations|files|usergroups|users|views)\.[a-zA-Z.]+)"', SOURCE))
EVENTS = MANIFEST["settings"]["event_subscriptions"]["bot_events"]
SCOPES_OF_EVENTS = {
    "app_home_opened": [],
    "app_mention": ["app_mentions:read"],
    "file_deleted": ["files:read"],
    "member_joined_channel": ["channels:read", "groups:read"],
    "message.channels": ["channels:history"],
    "message.groups": ["groups:history"],
    "message.im": ["im:history"],
    "message.mpim": ["mpim:history"],
}


def test_manifest_passes_slacks_schema():
    jsonschema.validate(MANIFEST, load_spec("slack-manifest.v1.schema.json"))


def test_the_set_up_pages_link_creates_the_app_of_the_manifest():
    manifest = quote(json.dumps(MANIFEST, separators=(",", ":")), safe="")
    line = f"[create-app]: https://api.slack.com/apps?new_app=1&manifest_json={manifest}"
    page = (Path(__file__).parents[2] / "docs/setup.md").read_text()
    assert line in page.splitlines(), f"The last line of docs/setup.md must be:\n{line}"
    assert "][create-app]" in page


def test_scopes_are_exactly_those_that_the_code_needs():
    needed = {scope for method in METHODS for scope in SCOPES_OF_METHODS[method]}
    needed |= {scope for event in EVENTS for scope in SCOPES_OF_EVENTS[event]} | {"commands"}
    assert set(MANIFEST["oauth_config"]["scopes"]["bot"]) == needed == BOT_SCOPES | {USER_GROUP_SCOPE}


def test_events_command_and_shortcut_are_those_that_have_listeners():
    assert {event.partition(".")[0] for event in EVENTS} == set(re.findall(r'app\.event\("(\w+)"\)', SOURCE))
    assert [one["command"] for one in MANIFEST["features"]["slash_commands"]] == [COMMAND]
    assert [one["callback_id"] for one in MANIFEST["features"]["shortcuts"]] == [SHORTCUT]


def test_calls_and_their_scopes_agree_with_slacks_reference(tmp_path):
    reference = load_spec("slack-methods.json")
    reference = reference.get("methods", reference)
    for method in METHODS & reference.keys():
        assert set(SCOPES_OF_METHODS[method]) <= set(reference[method]["bot_scopes"])
    with Inline(tmp_path, QUEUE_WORK_OWNER="UDANA1") as world:
        world.slack.fail("chat.postMessage", "drop-after", times=2)
        world.people.command(evidence.timeout())
        world.people.mention(files=[world.slack.upload("a.log", b"x")])
        world.people.open_home("USAM1")
        world.wait(60, step=10)
    for method, arguments in world.slack.calls:
        assert method not in reference or arguments.keys() <= reference[method]["args"].keys()


def test_slacks_own_sample_payloads_are_acknowledged(tmp_path):
    samples = [one for one in load_spec("slack-payloads.json").values() if isinstance(one, dict) and "event" in one]
    assert samples
    with Inline(tmp_path) as world:
        for payload in samples:
            assert world.send("events_api", payload) is None
