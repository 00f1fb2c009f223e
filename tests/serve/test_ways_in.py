"""The form, direct messages, the shortcut, threads, edits and the overview."""

from tests import evidence
from tests.fakes.slack import BOT, DANA, GUEST, SAM


def test_bare_command_opens_a_form_that_starts_a_thread(start):
    world = start()
    world.people.command()
    form = world.form()
    assert list(world.people.submit(form)["errors"]) == ["text"]
    log = world.slack.upload("worker.log", evidence.timeout().encode())
    for _ in range(2):
        world.people.submit(form, files=[log], owner=DANA, job_timeout="1m")

    [issue] = world.issues
    assert "JOB_TIMEOUT=60" in issue.text
    root = world.root()
    assert root.ts.replace(".", "") in issue.body
    world.people.reply(root, "retry_after=90")
    assert "retry_after=90" in world.details(root)


def test_direct_message_files_only_on_a_press(start):
    world = start()
    report = world.people.say(evidence.timeout(), channel=f"D{SAM}")
    world.people.say(f"QUEUE_WORK_OWNER=<@{DANA}>", channel=f"D{SAM}")
    world.people.say("thanks!", channel=f"D{SAM}")
    card = world.card(report)
    assert world.issues == []
    assert [one for one in world.slack.messages if one.raw["user"] == BOT] == [card]

    world.people.press(card, "Open the ticket")
    assert len(world.issues) == 1
    [to_owner] = [one for one in world.slack.messages if one.channel == f"D{DANA}"]
    assert "You are the QUEUE_WORK_OWNER" in to_owner.text


def test_chatter_is_neither_answered_nor_stored(start):
    world = start()
    world.people.say(f"the pool is dead\n{evidence.outage('other-queue')}")
    report = world.people.mention(evidence.timeout())
    world.settle()
    stored, calls = world.stored(), len(world.slack.calls)
    for chatter in ("thanks", "is the pool dead?", "I killed it, timeout again"):
        world.people.reply(report, chatter)
    world.settle()
    assert (world.stored(), len(world.slack.calls)) == (stored, calls)
    assert "other-queue" not in stored


def test_shortcut_reads_an_alert_bots_blocks_and_attachments(start):
    world = start()
    alert = world.people.alert(
        blocks=[{"type": "section", "text": {"type": "mrkdwn", "text": f"```{evidence.timed_out_job()}```"}}],
        attachments=[{"title": "Supervisor", "fields": [{"title": "log", "value": evidence.kill()}]}],
    )
    assert world.replies(alert) == []
    world.people.shortcut(alert)
    assert "JOB_TIMEOUT_THEN_DEFAULT_KILL" in world.card(alert).text
    world.people.shortcut(alert)
    assert len(world.replies(alert)) == 1
    assert "already" in world.slack.ephemerals[0].text


def test_bare_mention_reads_the_thread_so_far(start):
    world = start()
    root = world.people.say(evidence.timed_out_job())
    for number in range(4):
        world.people.reply(root, f"small talk {number}")
    world.people.reply(root, files=[world.slack.upload("supervisord.log", evidence.kill().encode())])
    world.people.reply(root, "QUEUE_WORK_OWNER=me", user=DANA)
    world.people.reply(root, f"<@{BOT}>")

    assert "supervisord.log:1" in world.card(root).text
    assert "QUEUE_WORK_OWNER=dana" in world.issues[0].text
    assert "small talk" not in world.stored()


def test_an_edit_replaces_what_the_message_said(start):
    world = start()
    report = world.people.mention(evidence.kill())
    original = dict(report.raw)
    assert "SIGNAL_DEATH" in world.card(report).text
    world.people.edit(report, f"<@{BOT}> {evidence.kill().replace('SIGKILL', 'SIGSEGV')}")
    world.people.event({**original, "type": "app_mention", "channel": "C1"})
    assert "CRASH" in world.card(report).text
    assert "SIGKILL" not in world.stored()


def test_outside_the_channel_the_person_is_told_and_nothing_is_lost(start):
    world = start()
    world.people.command(evidence.timeout(), channel="COUT")
    log = world.slack.upload("supervisord.log", evidence.outage().encode(), channel="COUT")
    message = world.people.say(channel="COUT", files=[log])
    world.people.shortcut(message)
    world.settle()
    told = [response.text for response in world.slack.responses]
    assert sum("/invite @queue-triage" in words for words in told) == 2
    assert any("The pool is up" in words for words in told)

    world.people.invite_bot("COUT")
    assert "JOB_TIMEOUT_THEN_DEFAULT_KILL" in world.card(world.root("COUT")).text
    assert "SUPERVISOR_GAVE_UP" in world.card(message).text


def test_where_no_bot_can_be_invited_the_case_moves_to_a_direct_message(start):
    world = start()
    world.people.command(evidence.timeout(), channel="DTWOPEOPLE")
    assert "JOB_TIMEOUT_THEN_DEFAULT_KILL" in world.card(world.root(f"D{SAM}")).text
    assert "direct messages" in world.slack.responses[0].text


def test_help(start):
    world = start()
    assert "/queue-triage status" in world.people.command("help")["text"]
    world.people.say("hi", channel=f"D{SAM}")
    world.settle()
    assert "/queue-triage status" in world.slack.messages[-1].text


def test_status_and_home_show_only_the_cases_of_ones_own_channels(start):
    world = start()
    shared = world.people.mention("the pool is dead\nQUEUE_WORK_OWNER=dana JOB_TIMEOUT=none WORKER_TIMEOUT=60")
    private = world.people.mention(evidence.timeout(), channel="C2", user=DANA)
    direct = world.people.say(evidence.kill(), channel=f"D{DANA}", user=DANA)
    world.people.mention(evidence.healthy())
    world.settle()
    for user in (SAM, DANA):
        world.people.command("status", user)
        world.people.open_home(user)
        world.settle()

    for user, response, visible in zip(
        (SAM, DANA), world.slack.responses, ([shared], [shared, private, direct]), strict=True
    ):
        for shown in (response.text, world.slack.homes[user]):
            assert f"channels: {len(visible)}." in shown
            assert [one for one in (shared, private, direct) if one.ts.replace(".", "") in shown] == visible
    assert "Waits for SUPERVISOR_LAST_EXIT." in world.slack.homes[SAM]
    assert "Waits for QUEUE_WORK_OWNER." in world.slack.homes[DANA]

    world.slack.scopes.remove("groups:read")
    world.people.open_home(DANA)
    world.settle()
    assert "archives" not in world.slack.homes[DANA]


def test_outsiders_get_a_diagnosis_but_open_no_ticket(start):
    world = start()
    report = world.people.mention(evidence.timeout())
    world.people.reply(report, "QUEUE_WORK_OWNER=dana", user=GUEST)
    card = world.card(report)
    assert "another organisation" in card.text
    world.people.press(card, "Open the ticket", GUEST)
    assert world.issues == []
    world.people.press(card, "Open the ticket", SAM)
    assert len(world.issues) == 1


def test_settings_can_let_outsiders_open_tickets(start):
    world = start(QUEUE_TRIAGE_ALLOW_EXTERNAL="true", QUEUE_WORK_OWNER="dana")
    world.people.mention(evidence.timeout(), user=GUEST)
    assert len(world.issues) == 1


def test_toml_sets_owner_tracker_account_timeouts_and_templates(start, tmp_path):
    (tmp_path / "ours").mkdir()
    (tmp_path / "ours/allowed.md").write_text("## Allowed\n\n- Page the duty phone.\n")
    toml = f"""
        templates = "ours"
        [channels.C1]
        owner = "{SAM}"
        retry_after = "3m"
        [programs.mail-worker]
        owner = "{DANA}"
        account = "dana"
        tracker = "jira"
        job_timeout = 60
    """
    world = start(tracker="jira-cloud", toml=toml)
    report = world.people.mention(evidence.timeout())
    [issue] = world.issues
    assert issue.assignee == "dana"
    assert all(part in issue.text for part in ("OWNER=dana", "retry_after=180", "Page the duty phone", "Forbidden"))
    assert "JOB_TIMEOUT=60 — from the settings" in world.details(report)


def test_without_a_tracker_the_ticket_is_posted_in_the_thread(start):
    world = start(tracker=None, QUEUE_WORK_OWNER="dana")
    card, body = world.replies(world.people.mention(evidence.timeout()))
    assert "no tracker is connected" in card.text
    assert "Forbidden" in body.text
