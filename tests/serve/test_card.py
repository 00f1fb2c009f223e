"""The card and its buttons."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from bot import collector
from bot.classifier.verdicts import Verdict
from tests import evidence
from tests.fakes.slack import ALERTS, BOT, DANA, SAM
from tests.intake.pictures import render
from tests.world import EVERY_CASE


def test_card_leads_with_the_answer_and_offers_only_what_applies(start):
    world = start()
    card = world.card(world.people.mention(evidence.timeout()))
    order = ["60 s", "The pool is up", "Who is the QUEUE_WORK_OWNER", "WARN exited"]
    assert sorted(order, key=card.text.index) == order
    assert list(card.buttons) == [
        "I own this",
        "Pick the owner",
        "Get the collector",
        "Resolve",
        "More",
        "Timeline",
        "Add details",
    ]


def test_double_clicks_and_stale_cards_do_no_harm(start):
    world = start()
    report = world.people.mention(evidence.timeout())
    card = world.card(report)
    stale = card.buttons
    with ThreadPoolExecutor() as clicks:
        list(clicks.map(lambda _: world.people.press(card, "I own this", DANA, stale), range(3)))
    world.people.press(card, "I own this", SAM, stale)
    world.people.press(card, "Pick the owner", SAM, stale, selected_user=SAM)

    [issue] = world.issues
    assert issue.comments == []
    assert "QUEUE_WORK_OWNER=dana" in issue.text
    assert "I own this" not in card.buttons
    assert [notice.pinged for notice in world.notices(report)] == [{DANA}]


def test_owner_is_one_person_and_changes_are_recorded(start):
    world = start()
    report = world.people.mention(evidence.timeout())
    for no_owner in ("TBD", "@here", "the platform team", "<!subteam^S1>", f"<@{ALERTS}>", f"<@{DANA}> <@{SAM}>"):
        world.people.reply(report, f"QUEUE_WORK_OWNER={no_owner}")
        assert "That QUEUE_WORK_OWNER does not count" in world.card(report).text
    assert world.issues == []

    world.people.reply(report, "QUEUE_WORK_OWNER=sam")
    world.people.press(world.card(report), "Pick the owner", selected_user=DANA)
    [issue] = world.issues
    assert "QUEUE_WORK_OWNER is now dana; it was sam." in issue.comments[0]


def test_a_lone_mention_answers_the_question(start):
    world = start()
    report = world.people.mention(evidence.timeout())
    world.settle()
    world.people.reply(report, f"cc <@{SAM}>")
    world.people.reply(report, f"<@{DANA}>")
    assert "QUEUE_WORK_OWNER=dana" in world.issues[0].text


@pytest.mark.parametrize(("owner", "told"), [(DANA, DANA), ("dana", SAM)])
def test_refused_outage_is_said_once_to_its_owner_or_else_its_reporter(inline, owner, told):
    world = inline(QUEUE_WORK_OWNER=owner)
    report = world.people.mention(evidence.status(state="FATAL     Exited too quickly (process log may have details)"))
    assert world.card(report).text.startswith(":red_circle: The pool is down")
    world.wait(700)
    world.people.reply(report, "WORKER_TIMEOUT=60")
    world.wait(700)
    [notice] = [one for one in world.notices(report) if one.pinged]
    assert notice.pinged == {told}
    assert "I refuse" in notice.text
    assert world.issues == []

    for label in ("No job involved", "No exit to show"):
        if label in world.card(report).buttons:
            world.people.press(world.card(report), label)
    assert "JOB_TIMEOUT=none\nWORKER_TIMEOUT=60\nSUPERVISOR_LAST_EXIT=none" in world.issues[0].text


def test_no_job_involved_is_one_tap(start):
    world = start(QUEUE_WORK_OWNER="dana")
    report = world.people.mention("queue outage\nWORKER_TIMEOUT=60\nSUPERVISOR_LAST_EXIT=exit 1")
    world.people.press(world.card(report), "No job involved")
    assert "JOB_TIMEOUT=none" in world.issues[0].text


def test_a_turn_for_the_worse_is_a_new_reply_and_reaches_the_ticket(start):
    world = start(QUEUE_WORK_OWNER=DANA)
    report = world.people.mention(evidence.timeout())
    [issue] = world.issues
    world.people.reply(report, evidence.outage())

    worse = world.notices(report)[-1]
    assert worse.pinged == {DANA}
    assert "This has got worse. The pool is down" in worse.text
    assert world.issues == [issue]
    assert "The pool was up, and is now down." in issue.comments[0]
    assert issue.title.startswith("Queue outage, pool down: mail-worker")
    [body] = [one for one in world.replies(report) if one.slot.startswith("ticket")]
    assert "POOL=down" in body.text


def test_file_anyway(start):
    world = start(QUEUE_WORK_OWNER="dana")
    report = world.people.mention(evidence.kill())
    card = world.card(report)
    assert "does not settle it" in card.text
    assert world.issues == []
    world.people.press(card, "File anyway")
    assert [issue.title for issue in world.issues] == ["Worker killed, cause unknown: mail-worker"]
    assert "File anyway" not in card.buttons


def test_add_details_is_filled_in_and_checks_its_values(start):
    world = start()
    report = world.people.mention(evidence.timeout())
    world.people.press(world.card(report), "Add details")
    form = world.form()
    shown = {block["block_id"]: block["element"].get("initial_value") for block in form["blocks"]}
    assert (shown["worker_timeout"], shown["last_exit"], shown["retry_after"]) == ("60", "terminated by SIGKILL", None)

    assert list(world.people.submit(form, retry_after="soon")["errors"]) == ["retry_after"]
    assert world.people.submit(form, retry_after="1m 30s", owner=DANA) is None
    assert "retry_after=90" in world.issues[0].text
    assert "WORKER_TIMEOUT=60 — read from the pasted lines" in world.details(report)


def test_owner_overrules_to_an_outage_but_not_past_the_four_lines(start):
    world = start(QUEUE_WORK_OWNER=DANA)
    report = world.people.mention(evidence.healthy())
    card = world.card(report)
    world.people.press(card, "Overrule", SAM)
    world.settle()
    assert "Only the QUEUE_WORK_OWNER" in world.slack.ephemerals[0].text
    assert world.slack.ephemerals[0].raw["thread_ts"] == report.ts
    assert world.slack.views == []

    world.people.press(card, "Overrule", DANA)
    form = world.form()
    assert world.people.submit(form, SAM, action="outage", reason="x")["response_action"] == "errors"
    world.people.submit(form, DANA, action="outage", reason="No mail has left for an hour")
    assert "I refuse" in world.card(report).text
    world.people.reply(report, "JOB_TIMEOUT=none WORKER_TIMEOUT=60 SUPERVISOR_LAST_EXIT=none")
    [issue] = world.issues
    assert issue.title.startswith("Queue outage, declared by its owner")
    assert "No mail has left for an hour" in issue.text
    assert "NO_WORKER_INCIDENT, pool up" in issue.text


def test_owner_withdraws_a_wrong_ticket(start):
    world = start(QUEUE_WORK_OWNER=DANA)
    report = world.people.mention(evidence.timeout())
    world.people.press(world.card(report), "Overrule", DANA)
    world.people.submit(world.form(), DANA, action="withdraw", reason="That was staging")
    [issue] = world.issues
    assert not issue.is_open
    [comment] = issue.comments
    assert "That was staging" in comment
    assert "JOB_TIMEOUT_THEN_DEFAULT_KILL" in comment
    assert "The owner withdrew the ticket." in world.card(report).text


@pytest.mark.skipif(not EVERY_CASE, reason="it starts serve and its OCR process")
def test_screenshot_shows_reading_at_once_and_its_transcript_can_be_corrected(serve):
    world = serve()
    picture = render(f"{evidence.kill()}\nDB_PASSWORD=hunter2hunter2")
    report = world.people.mention(files=[world.slack.upload("image.png", picture, "image/png")])
    card = world.card(report)
    first_post = next(arguments for method, arguments in world.slack.calls if method == "chat.postMessage")
    assert first_post["text"] == "Reading image.png…"
    assert "SIGNAL_DEATH_NOT_YET_A_TIMEOUT" in card.text

    world.people.press(card, "Show what I read")
    form = world.form()
    [box] = [block for block in form["blocks"] if block["type"] == "input"]
    transcript = box["element"]["initial_value"]
    assert "terminated by SIGKILL" in transcript
    assert "hunter2" not in transcript
    world.people.submit(form, **{box["block_id"]: transcript.replace("SIGKILL", "SIGSEGV") + "\nAPP_KEY=base64:abc987"})
    assert "CRASH" in world.card(report).text
    assert "abc987" not in world.stored()


def test_forbidden_fixes_are_answered_once_each(start):
    world = start()
    report = world.people.mention(f"{evidence.timeout()}\n'retry_after' => 90,")
    world.people.reply(report, "```// Worker::$killOnTimeout = false;```")
    assert world.notices(report) == []
    for code in ["Worker::$killOnTimeout = false;"] * 2 + [
        "Worker::$timedOutExitCode = 124;",
        "public $timeout = 600;",
    ]:
        world.people.reply(report, f"how about\n```{code}```")
        world.settle()
    objections = [one for one in world.notices(report) if one.slot.startswith("objection")]
    assert [one.slot.split()[1] for one in objections] == ["kill_on_timeout", "exit_124", "above_retry_after"]
    assert all("Instead" in one.text for one in objections)


def test_failed_ticket_shows_the_reason_and_retry_files_it(start):
    world = start(QUEUE_WORK_OWNER="dana")
    world.tracker.token_expired = True
    report = world.people.mention(evidence.timeout())
    card = world.card(report)
    assert "Ticket failed." in card.text
    assert "Bad credentials" in card.text
    assert [notice.pinged for notice in world.notices(report)] == [{SAM}]

    world.tracker.token_expired = False
    buttons = card.buttons
    for _ in range(2):
        world.people.press(card, "Retry", buttons=buttons)
    [issue] = world.issues
    assert issue.url in card.text
    assert "Retry" not in card.buttons


def test_repeat_says_why_it_joined_and_can_be_filed_separately(start):
    world = start(QUEUE_WORK_OWNER="dana")
    scope = "app: shop\nenv: production\n"
    first = world.report(scope + evidence.timeout(), channel="C2", user=DANA)
    second = world.people.mention(scope + evidence.timeout(at="2026-03-02 10"))
    card = world.card(second)
    assert "Joined ticket #1." in card.text
    assert "because this is the same cause in the same job" in world.details(second)
    seen_in_second = " ".join(one.text for one in world.replies(second))
    assert not any(private in seen_in_second for private in ("C2", first.ts.replace(".", ""), "09:15"))

    buttons = card.buttons
    for _ in range(2):
        world.people.press(card, "File separately", buttons=buttons)
    one, other = world.issues
    assert "a ticket of its own" in one.comments[-1]
    assert other.url in card.text


def test_owner_names_the_real_cause(start):
    world = start(QUEUE_WORK_OWNER=DANA)
    report = world.report(evidence.timeout())
    world.press(report, "Overrule", DANA)
    world.people.submit(world.form(), DANA, action="cause", cause="OOM_KILL", reason="dmesg names the pid")
    [issue] = world.issues
    assert f"The cause, says dana: {Verdict.OOM_KILL.heading}." in world.card(report).text.splitlines()[0]
    assert issue.title.startswith(Verdict.OOM_KILL.heading)
    assert issue.text.startswith("The cause, says dana")
    assert all(part in issue.text for part in ("dmesg names the pid", "JOB_TIMEOUT_THEN_DEFAULT_KILL"))


def test_collector_and_timeline_are_posted_in_the_thread_once(start):
    world = start()
    report = world.report(evidence.timeout())
    for label in ("Get the collector", "Timeline") * 2:
        world.press(report, label)
    files = [file for one in world.replies(report) for file in one.files]
    script, picture = (world.slack.files[file["id"]].data for file in files)
    assert script.decode() == collector.script()
    assert picture.startswith(b"\x89PNG")


def test_without_the_scope_the_bot_gives_the_command_that_prints_the_collector(start):
    world = start()
    world.slack.scopes.remove("files:write")
    report = world.report(evidence.timeout())
    world.press(report, "Get the collector")
    assert all(part in world.replies(report)[-1].text for part in ("queue-triage collector", "files:write"))


def test_a_mention_never_gets_silence(start):
    world = start()
    report = world.report(evidence.timeout())
    for words, understood in (("what now?", "What to do"), ("job timeout is 2 mins", "=120")):
        before = len(world.replies(report))
        world.follow_up(report, f"<@{BOT}> {words}")
        [answer] = world.replies(report)[before:]
        assert understood in answer.text


@pytest.mark.parametrize("answer", ["me", "the owner is dana", f"assign to <@{DANA}>"])
def test_plain_answers_to_the_owner_question(start, answer):
    world = start()
    world.follow_up(world.report(evidence.timeout()), answer, user=DANA)
    assert "QUEUE_WORK_OWNER=dana" in world.issues[0].text
