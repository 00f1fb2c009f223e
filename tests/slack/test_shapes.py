"""What `from_message` makes of Slack's shapes and of other tools' alerts."""

import pytest

from bot import classify
from bot.slack.alerts import is_queue_alert, read_alert
from bot.slack.api import Identity
from bot.slack.incoming import from_message, has_evidence
from tests import evidence
from tests.fakes import slack_shapes as shapes
from tests.fakes.slack import BOT, SAM, TEAM
from tests.fakes.slack_people import as_typed

ME = Identity(BOT, "B1", TEAM, None, "https://acme.slack.com/")
FATAL_ROW = "mail-worker:mail-worker_00   FATAL   Exited too quickly (process log may have details)"
CURL = "cURL error 28: Operation timed out after 30001 milliseconds with 0 bytes received for https://api.test/jobs"
IN_GUZZLE = "/var/www/shop/vendor/guzzlehttp/guzzle/src/Handler/CurlFactory.php:211"
IN_JOB = "/var/www/shop/app/Jobs/SyncStock.php:31"


def from_person(text="", **more):
    return from_message({"ts": "1772442000.000100", "user": SAM, "text": as_typed(text), **more}, ME)


def from_bot(content):
    return from_message({"ts": "1772442000.000100", "bot_id": "B3", **content}, ME)


def answer_to(incoming):
    return classify({"message": incoming.text})


@pytest.mark.parametrize(
    "preview",
    [shapes.link_preview("https://a.test/1", "Help", FATAL_ROW), {"is_app_unfurl": True, "text": FATAL_ROW}],
)
def test_a_link_preview_is_not_evidence(preview):
    incoming = from_person("like this?", attachments=[preview])
    assert incoming.text == "like this?"


def test_a_forwarded_message_is_read_with_its_files():
    file = {"id": "F1", "name": "worker.log", "mimetype": "text/plain"}
    incoming = from_person("fyi", files=[file], attachments=[shapes.forwarded(FATAL_ROW, [file, {"id": "F2"}])])
    assert incoming.text == f"fyi\n{FATAL_ROW}"
    assert [file.id for file in incoming.files] == ["F1", "F2"]


def test_a_forwarded_card_of_the_bot_is_not_evidence():
    assert not has_evidence(from_person("as here?", attachments=[shapes.forwarded(FATAL_ROW, author_id=BOT)]))


def test_a_deleted_file_is_not_listed():
    assert [file.id for file in from_person(files=[{"id": "F1", "mode": "tombstone"}, {"id": "F2"}]).files] == ["F2"]


def test_a_pasted_table_is_read_row_by_row():
    rows = [
        ["mail-worker:mail-worker_00", "RUNNING", "pid 4410, uptime 0:10:09"],
        ["mail-worker:mail-worker_01", "FATAL", "Exited too quickly (process log may have details)"],
    ]
    assert answer_to(from_person(attachments=[shapes.pasted_table(rows)])).pool == "degraded"


@pytest.mark.parametrize("styled", [f"> {FATAL_ROW}", f"`{FATAL_ROW}`", f"```{FATAL_ROW}```"])
def test_a_row_reads_the_same_however_it_is_set_off(styled):
    assert from_person(styled).text == FATAL_ROW


def test_a_bots_mirrored_text_counts_once():
    incoming = from_bot(shapes.mirrored(f"Exits -> :fire:\n```{evidence.kill()}```"))
    assert incoming.text.count("SIGKILL") == evidence.kill().count("SIGKILL") == 1


def test_a_bots_words_are_no_claim_and_no_order():
    incoming = from_bot(shapes.mirrored(f"<@{BOT}> the workers are dead\nQUEUE_WORK_OWNER=dana\nJOB_TIMEOUT=5"))
    assert not incoming.statement


@pytest.mark.parametrize("short", [False, True])
def test_laravels_alert_becomes_a_log_entry_though_its_json_is_cut(short):
    alert = shapes.laravel_log('No "sku" in <cart>\nfor now', "App\\Oops", IN_JOB, at=1772441000, short=short)
    assert not alert["attachments"][0]["fields"][-1]["value"].endswith("}```")
    incoming = from_bot(alert)
    assert incoming.text.startswith(
        '[2026-03-02T08:43:20+00:00] laravel.ERROR: No "sku" in <cart> for now {"exception"'
    )
    assert "Illuminate/Queue/Worker.php(441)" in incoming.text
    assert (answer_to(incoming).verdict, answer_to(incoming).job) == ("JOB_FAILED", "App\\Jobs\\SyncStock")


def test_laravels_json_may_be_cut_at_any_byte():
    for length in range(1850, 1990):
        alert = shapes.laravel_log("é\\" * 3 + "x" * length, "App\\Oops", IN_JOB)
        assert "App\\\\Oops" in from_bot(alert).text


def test_laravels_context_gives_the_job_its_clock_and_the_scope():
    context = {"job": "App\\Jobs\\Export", "timeout": 45, "environment": "stg", "app": "Shop"}
    incoming = from_bot(shapes.laravel_log("Job timed out", level="CRITICAL", **context))
    answer = answer_to(incoming)
    assert (answer.verdict, answer.job, incoming.statement.app) == ("JOB_TIMEOUT_SEEN", "App\\Jobs\\Export", "shop")
    assert "45 s" in answer.summary
    assert "staging.CRITICAL: " in incoming.text


def test_an_alert_is_redacted():
    assert "hunter2" not in from_bot(shapes.laravel_log("Failed", password="hunter2hunter2")).text


@pytest.mark.parametrize("guess", [None, "App\\Jobs\\Sync has timed out. It probably waits on a lock."])
def test_sentrys_error_is_read_and_not_its_ais_guess(guess):
    alert = shapes.sentry_issue("ConnectException", CURL, "App\\Jobs\\Sync", environment="prod", ai_guess=guess)
    incoming = from_bot(alert)
    assert incoming.text == f"[2026-03-02T09:00:00+00:00] production.ERROR: ConnectException: {CURL} in App\\Jobs\\Sync"
    assert (answer_to(incoming).verdict, incoming.statement.app) == ("CLIENT_TIMEOUT", "shop")


QUEUE_ALERTS = {
    "a timeout": shapes.laravel_timeout(),
    "out of attempts": shapes.laravel_log("App\\Jobs\\Sync has been attempted too many times."),
    "a job's call": shapes.laravel_log(CURL, "ConnectException", IN_GUZZLE),
    "a worker's Redis": shapes.laravel_log("Connection refused", "RedisException", IN_GUZZLE),
    "Sentry's timeout": shapes.sentry_issue("TimeoutExceededException", "App\\Jobs\\Sync has timed out.", "?"),
    "Supervisor": shapes.mirrored(f"```{evidence.outage()}```"),
    "Horizon's status": shapes.mirrored("Horizon is inactive."),
}
OTHER_ALERTS = {
    "a page's error": shapes.laravel_log("Undefined key", "ErrorException", trace=shapes.WEB_FRAMES),
    "a page's call": shapes.laravel_log(CURL, "ConnectException", IN_GUZZLE, shapes.WEB_FRAMES),
    "a page's Redis": shapes.laravel_log("Connection refused", "RedisException", IN_GUZZLE, shapes.WEB_FRAMES),
    "a job run in a request": shapes.laravel_log("Undefined key", "ErrorException", IN_JOB, shapes.WEB_FRAMES),
    "Sentry's page": shapes.sentry_issue("ConnectException", CURL, "/jobs/{id}"),
    "Sentry's guess": shapes.sentry_issue("Error", "Oops", "/cart", ai_guess="App\\Jobs\\Sync has timed out."),
    "a deploy": shapes.mirrored(
        "Deployed shop; the workers are stopped\n```INFO Broadcasting queue restart signal.```"
    ),
    "php-fpm": shapes.mirrored("gave up: php-fpm entered FATAL state, too many start retries too quickly"),
    "all is well": shapes.mirrored(evidence.healthy()),
    "nothing": {},
}


@pytest.mark.parametrize("name", [*QUEUE_ALERTS, *OTHER_ALERTS])
def test_only_trouble_in_a_queue_is_a_queue_alert(name):
    message = {"ts": "1772442000.000100", **(QUEUE_ALERTS | OTHER_ALERTS)[name]}
    assert is_queue_alert(read_alert(message), answer_to(from_bot(message))) == (name in QUEUE_ALERTS)
