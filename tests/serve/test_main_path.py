"""From a report in Slack to one issue, through the real `serve`, on both transports."""

from functools import partial
from pathlib import Path

import httpx
import pytest

from tests import evidence
from tests.fakes.slack import DANA, SAM
from tests.world import EVERY_CASE, few_unless_every_case

EXAMPLES = Path(__file__).parents[2] / "examples"
TRANSPORTS = ["socket", "http"]


@pytest.fixture(params=TRANSPORTS if EVERY_CASE else [None])
def over_each_transport(request, start):
    return partial(start, transport=request.param) if request.param else start


@pytest.mark.parametrize("transport", few_unless_every_case(TRANSPORTS))
def test_screenshot_then_owner_gives_one_issue_and_its_link(serve, transport):
    world = serve(transport=transport)
    screenshot = world.slack.upload("image.png", (EXAMPLES / "timeout.png").read_bytes(), "image/png")
    report = world.people.mention("a worker vanished", files=[screenshot])

    card = world.card(report)
    assert "JOB_TIMEOUT_THEN_DEFAULT_KILL · pool up" in card.text
    assert "Who is the QUEUE_WORK_OWNER?" in card.text
    assert world.issues == []

    answer = world.people.reply(report, f"QUEUE_WORK_OWNER=<@{DANA}>")
    world.people.announce(answer)
    world.people.announce(report)

    [issue] = world.issues
    assert issue.title.startswith("Job timeout: App\\Jobs\\")
    assert "QUEUE_WORK_OWNER=dana" in issue.text
    assert f"/archives/C1/p{report.ts.replace('.', '')}" in issue.body
    assert issue.url in world.card(report).text
    [body] = [one for one in world.replies(report) if one.slot.startswith("ticket")]
    assert all(part in body.text for part in (issue.url, "Forbidden", "Allowed", "$killOnTimeout"))
    assert [one.pinged for one in world.replies(report) if one.pinged] == [{DANA}]


def test_dead_pool_is_refused_until_it_has_the_four_lines(over_each_transport):
    world = over_each_transport()
    report = world.people.mention("the pool is dead")
    text = world.card(report).text
    assert "I refuse to file" in text
    assert "QUEUE_WORK_OWNER=?\nJOB_TIMEOUT=?\nWORKER_TIMEOUT=?\nSUPERVISOR_LAST_EXIT=?\nretry_after=?" in text

    world.people.reply(report, "queue work owner: dana\njob timeout: 2m\nWORKER_TIMEOUT=unknown")
    assert "That WORKER_TIMEOUT does not count." in world.card(report).text
    assert "QUEUE_WORK_OWNER=dana\nJOB_TIMEOUT=120\nWORKER_TIMEOUT=?" in world.card(report).text
    assert world.issues == []

    world.people.reply(report, "```WORKER_TIMEOUT=60\nSUPERVISOR_LAST_EXIT=terminated by SIGKILL```")
    [issue] = world.issues
    assert issue.title == "Queue outage reported, unconfirmed"
    assert "JOB_TIMEOUT=120\nWORKER_TIMEOUT=60\nSUPERVISOR_LAST_EXIT=terminated by SIGKILL" in issue.text


def test_dead_pool_claimed_over_a_timeout_is_filed_as_a_timeout(over_each_transport):
    world = over_each_transport()
    world.people.command(f"workers are all down!\n{evidence.FOUR_LINES}\n{evidence.timeout()}")

    [issue] = world.issues
    assert issue.title == "Job timeout: App\\Jobs\\ExportLedger"
    assert "This is not a dead pool" in world.card(world.root()).text
    assert world.root().pinged == {SAM}


@pytest.mark.parametrize("transport", few_unless_every_case(TRANSPORTS))
def test_planted_secrets_are_found_nowhere(serve, transport):
    secrets = ["hunter2hunter2", "c2VjcmV0a2V5c2VjcmV0", "urlpass991", "bearer77abcdefabcdef", "jo.doe@example.com"]
    log = f"""{evidence.timeout()}
DB_PASSWORD={secrets[0]}
'key' => 'base64:{secrets[1]}',
[2026-03-02 09:15:00] production.ERROR: App\\Jobs\\ExportLedger has timed out. redis://app:{secrets[2]}@cache
Mail to {secrets[4]}
Authorization: Bearer {secrets[3]}"""
    world = serve(transport=transport, QUEUE_WORK_OWNER="dana")
    report = world.people.mention(log, files=[world.slack.upload(f"{secrets[4]}.log", log.encode())])
    world.people.command(log)
    world.people.reply(report, "lunch, anyone? chatter-4471")

    assert "has timed out. redis://" in world.issues[0].text
    everything = [world.stored(), *(str(one.body) for one in world.slack.requests + world.tracker.requests)]
    assert world.stop_bot() == 0
    everything += [path.read_text("latin-1") for path in world.folder.rglob("*") if path.is_file()]
    assert [word for word in [*secrets, "chatter-4471"] if word in "".join(everything)] == []


def test_markup_in_a_log_stays_text(over_each_transport):
    markup = "<!channel> @here #12 {{ 7*7 }} ```` *bold*"
    line = f"[2026-03-02 09:15:00] production.ERROR: App\\Jobs\\ExportLedger has timed out. {markup}"
    world = over_each_transport(QUEUE_WORK_OWNER="dana")
    report = world.people.mention(files=[world.slack.upload("@here #12.log", line.encode())])

    assert markup in world.card(report).text
    assert not any(one.pinged for one in world.replies(report))
    [issue] = world.issues
    assert f"`````log\n@here #12.log:1: {line}\n`````" in issue.body


def test_unreadable_file_is_named_and_the_rest_is_triaged(over_each_transport):
    world = over_each_transport()
    files = [world.slack.upload("report.pdf", b"%PDF-1.7\n\0\1\2", "application/pdf")]
    files.append(world.slack.upload("supervisord.log", evidence.timeout().encode("utf-16")))
    text = world.card(world.people.say(channel=f"D{SAM}", files=files)).text
    assert "report.pdf: " in text
    assert "PDF" in text
    assert "JOB_TIMEOUT_THEN_DEFAULT_KILL" in text


@pytest.mark.parametrize("transport", few_unless_every_case(reversed(TRANSPORTS)))
def test_only_signed_requests_get_in(serve, transport):
    world = serve(transport=transport)
    event = {"type": "app_mention", "user": SAM, "channel": "C1", "ts": "1.000001", "text": evidence.timeout()}
    payload = world.people.envelope(event)
    if transport == "http":
        assert world.transport.post("events_api", payload, secret="forged").status_code == 401
        assert world.transport.post("events_api", payload, age=600).status_code == 401
    unsigned = httpx.post(f"{world.bots[0].url}/slack/events", json=payload, trust_env=False)
    assert unsigned.status_code == {"http": 401, "socket": 404}[transport]
    assert "ExportLedger" not in world.stored()
