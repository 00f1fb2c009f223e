"""Secrets and personal data go in by every way and in every form. None may come out, or stay behind."""

import json
import subprocess
from urllib.parse import unquote_plus

import pytest
from ahocorasick_rs import AhoCorasick

from bot.intake import MAX_FILES
from tests import evidence
from tests.classifier.cases import sampled
from tests.fakes import slack_shapes
from tests.fakes.slack import DANA, SAM
from tests.intake.planting import FILES, PASTES, VERDICT, plant
from tests.world import COMMAND, TRACKERS, Inline

PNG = b"\x89PNG\r\n\x1a\n"
OWNER = f"QUEUE_WORK_OWNER=<@{DANA}>"
WATCHED = "[channels.C1]\nwatch = true\n"


def traces(world):
    """All that the bot sent to Slack and the tracker, and its files: the database, the WAL and the logs."""
    world.settle()
    requests = [*world.slack.requests, *world.tracker.requests]
    sent = "\n".join(f"{one.path} {one.query} {one.body.decode('latin-1')}" for one in requests)
    files = [path.read_text("latin-1") for path in world.folder.rglob("*") if path.is_file()]
    return "\n".join([sent, unquote_plus(sent), *files])


def leaks(plantings, text):
    """One pass for all secrets, since there are a thousand of them and megabytes of text."""
    secrets = AhoCorasick([secret for planted in plantings.values() for secret in planted.secrets])
    seen = "\n".join(set(secrets.find_matches_as_strings(text, overlapping=True)))
    return {name: found for name, planted in plantings.items() if (found := planted.found_in(seen))}


def test_a_leak_would_be_seen():
    plantings = {way: plant(way) for way in ("leaked", "kept")}
    assert leaks(plantings, f"é{plantings['leaked'].text}") == {"leaked": plantings["leaked"].secrets}


def test_files_in_every_form(tmp_path):
    plantings = {form: plant(f"file {form}") for form in FILES}
    with Inline(tmp_path) as world:
        files = [world.slack.upload(form, FILES[form](planted.text)) for form, planted in plantings.items()]
        for start in range(0, len(files), MAX_FILES):
            report = world.people.mention(OWNER, files=files[start : start + MAX_FILES])
            assert "App\\Jobs\\Export" in world.card(report).text
        assert "[redacted]" in world.issues[0].text
        assert all(form in world.stored() for form in FILES)
        assert leaks(plantings, traces(world)) == {}


def test_pastes_in_every_form(tmp_path):
    plantings = {form: plant(f"paste {form}") for form in sampled(PASTES, 10)}
    with Inline(tmp_path) as world:
        for form, planted in plantings.items():
            report = world.people.mention(f"{OWNER}\n```{PASTES[form](planted.text)}```")
            assert "App\\Jobs\\Export" in world.card(report).text, form
        assert "[redacted]" in world.issues[0].text
        assert leaks(plantings, traces(world)) == {}


@pytest.mark.parametrize("tracker", TRACKERS)
def test_a_screenshot_and_its_correction(tmp_path, tracker):
    plantings = {way: plant(way) for way in ("screenshot", "correction")}
    with Inline(tmp_path, read_screenshot=lambda _: plantings["screenshot"].text, tracker=tracker) as world:
        report = world.people.mention(OWNER, files=[world.slack.upload("image.png", PNG, "image/png")])
        world.people.press(world.card(report), "Show what I read")
        form = world.form()
        box = next(block["block_id"] for block in form["blocks"] if block["type"] == "input")
        world.people.submit(form, **{box: plantings["correction"].text.replace("Export", "Import")})

        assert "App\\Jobs\\Import" in world.card(report).text
        assert "[redacted]" in world.issues[0].text
        assert leaks(plantings, traces(world)) == {}


def test_every_way_into_the_real_bot(serve):
    plantings = {}

    def log(way):
        """Each has a job of its own, so that the ticket shows that this way was read."""
        plantings[way] = plant(way)
        return plantings[way].text.replace("Export", way)

    world = serve(QUEUE_WORK_OWNER=DANA, toml=WATCHED)
    people, upload = world.people, world.slack.upload
    people.command(log("Command"))
    people.command()
    people.submit(world.form(), text=log("Form"))
    people.shortcut(people.say(log("Shortcut"), channel="C2"))
    people.mention("look", thread_ts=people.say(log("Thread")).ts)
    people.edit(people.mention("look"), f"look\n{log('Edit')}")
    people.reply(people.mention("look"), log("Reply"))
    people.mention(attachments=[slack_shapes.forwarded(log("Forward"))])
    people.mention(attachments=[slack_shapes.pasted_table([[line] for line in log("Table").splitlines()])])
    people.alert(**slack_shapes.mirrored(f"```{log('Alert')}```"))
    people.mention(files=[upload("logs.zip", FILES["zip"](log("Archive")))])
    people.press(world.card(people.say(log("Direct"), channel=f"D{SAM}")), "Open the ticket")

    titles = " ".join(issue.title for issue in world.issues)
    assert [way for way in plantings if f"App\\Jobs\\{way}" not in titles] == []
    while_running = traces(world)
    assert world.stop_bot() == 0
    assert leaks(plantings, while_running + traces(world)) == {}


@pytest.mark.parametrize("short", [False, True], ids=["fields", "short form"])
def test_the_context_of_an_alert(tmp_path, short):
    context = {"ship_to": "Zqaaa Street 12", "customer": {"name": "Zqbbb", "born": 719800214}, "note": "Zqccc\nZqddd"}
    with Inline(tmp_path, QUEUE_WORK_OWNER="dana", toml=WATCHED) as world:
        world.people.webhook(**slack_shapes.laravel_timeout(short=short, **context))
        assert "App\\Jobs\\ExportOrders has timed out" in world.issues[0].text
        assert [word for word in ("Zqaaa", "Zqbbb", "719800214", "Zqccc", "Zqddd") if word in traces(world)] == []


def test_names_own_words_and_reasons(tmp_path):
    with Inline(tmp_path) as world:
        files = [
            world.slack.upload("for zqaaa@example.com.log", evidence.timeout().encode()),
            world.slack.upload("token=Zqbbb71.pdf", b"%PDF-1.7"),
        ]
        report = world.people.mention(f"Exports fail for card 4111 1111 1111 1111\n{OWNER}", files=files)
        world.people.press(world.card(report), "Overrule", user=DANA)
        world.people.submit(world.form(), user=DANA, action="outage", reason="It is down, call +44 7700 900123")

        everything = traces(world)
        assert all(f"{words} [redacted]" in everything for words in ("Exports fail for card", "It is down, call"))
        assert [word for word in ("zqaaa", "Zqbbb71", "4111 1111", "7700 900123") if word in everything] == []


def test_lines_that_no_format_reads_are_not_stored(tmp_path):
    other = "[2026-03-02 09:13:00] production.INFO: Zqaaa Smith ordered a lamp\nGET /patients/Zqbbb 200"
    log = f"{other}\n{evidence.timeout()}\n{other}"
    with Inline(tmp_path) as world:
        report = world.people.mention(f"{OWNER}\n```{log}```", files=[world.slack.upload("app.log", log.encode())])
        assert VERDICT in world.card(report).text
        assert [word for word in ("Zqaaa", "Zqbbb") if word in traces(world)] == []


def test_check_prints_and_files_none(tmp_path, tmp_path_factory):
    plantings = {form: plant(f"check {form}") for form in [*FILES, "stdin", "message"]}
    folder = tmp_path_factory.mktemp("logs")
    for form, write in FILES.items():
        (folder / form).write_bytes(write(plantings[form].text))
    options = ["--owner=dana", "--open-ticket", "--json", f"--message={plantings['message'].text}"]
    with Inline(tmp_path) as world:
        done = subprocess.run(
            [COMMAND, "check", folder, "-", *options],
            input=plantings["stdin"].text,
            env=world.environment,
            cwd=tmp_path,
            capture_output=True,
            text=True,
            check=True,
        )
        assert "[redacted]" in world.tracker.issues[0].text
        assert leaks(plantings, done.stdout + done.stderr + traces(world)) == {}


@pytest.mark.parametrize("odd", ["\0", "\ud83d"], ids=["NUL", "lone surrogate"])
def test_a_character_that_a_database_refuses_stops_no_case(inline, odd):
    line = f"[2026-03-02 09:15:00] production.ERROR: App\\Jobs\\ExportLedger has timed out. a{odd}b"
    docker = json.dumps({"log": line, "stream": "stdout", "time": "2026-03-02T09:15:00Z"})
    monolog = json.dumps({"message": line.partition("ERROR: ")[2], "level_name": "ERROR", "channel": "production"})
    world = inline()
    for text in (docker, monolog):
        as_file = world.people.mention(OWNER, files=[world.slack.upload(f"a{odd}b.log", text.encode())])
        as_paste = world.people.mention(f"Look a{odd}b\n{OWNER}\n{text}")
        assert all("JOB_TIMEOUT_SEEN" in world.card(report).text for report in (as_file, as_paste))
    assert "App\\Jobs\\ExportLedger" in world.issues[0].title
    world.wait(60)  # for the count of repeats
    assert world.jobs() == []
