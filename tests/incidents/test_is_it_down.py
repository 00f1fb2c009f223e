"""What support asks and reports, in its own words, is answered from fresh evidence of the right app."""

import pytest

from bot.store.outbox import Task
from tests import evidence
from tests.fakes.slack import BOT, DANA, LEE
from tests.incidents.test_questions import answer_to
from tests.looks.servers import STOPPED, Server, section
from tests.world import Inline

NORMAL, HELD_UP = "being done normally", "were not being done"


@pytest.fixture
def world(tmp_path):
    with Inline(tmp_path, QUEUE_WORK_OWNER=DANA) as world:
        yield world


@pytest.fixture
def shop(tmp_path):
    return Server(tmp_path)


@pytest.fixture
def looking(tmp_path, shop):
    billing = section(Server(tmp_path, "billing"), name="billing.production", owner=LEE)
    with Inline(tmp_path, toml=section(shop) + billing) as world:
        yield world


def answers(world, message):
    return [one.text for one in world.notices(message) if one.slot.startswith("question")]


def test_the_answer_waits_for_the_fresh_look(looking, shop):
    asked = looking.report("is shop down?")
    looking.wait(200)
    shop.shows(STOPPED, now=looking.database.now())
    looking.people.reply(asked, f"<@{BOT}> is it down?")
    looking.settle([task for task in Task if task is not Task.LOOK])
    assert "I am looking" in looking.slack.messages[-1].text
    earlier, later = answers(looking, asked)
    assert NORMAL in earlier
    assert HELD_UP in later


def test_after_the_end_the_answer_says_what_a_fresh_look_shows(looking, shop):
    shop.shows(STOPPED)
    report = looking.report("shop sends no mail")
    looking.follow_up(report, f"<@{BOT}> fixed")
    looking.wait(200)
    shop.shows(now=looking.database.now())
    looking.follow_up(report, f"<@{BOT}> is it down?")
    assert all(words in answers(looking, report)[-1] for words in (NORMAL, "Resolved by sam"))


def test_one_apps_outage_does_not_answer_for_another(looking, shop):
    shop.shows(STOPPED)
    looking.report("shop emails aren't going out")
    assert NORMAL in answers(looking, looking.report("is billing down?"))[0]
    assert HELD_UP in answers(looking, looking.report("is shop down?"))[0]


def test_old_evidence_is_no_answer_however_new_the_talk_after_it(world):
    report = world.report(evidence.all_clear())
    assert NORMAL in answer_to(world, report, "is it down?").text
    world.wait(3600)
    world.follow_up(report, f"<@{BOT}> purple monkey dishwasher")
    assert "I cannot tell how it is now" in answer_to(world, report, "is it down?").text


def test_a_backlog_is_orange_and_is_said_to_hold_jobs_up(tmp_path, shop):
    shop.shows(backlog=59)
    with Inline(tmp_path, toml=section(shop)) as world:
        asked = world.report("is it down?")
        assert world.card(asked).text.startswith(":large_orange_circle:")
        assert "held up" in answers(world, asked)[0]


def test_a_complaint_puts_out_the_green_light(world):
    report = world.report(evidence.all_clear())
    world.follow_up(report, "customers are still not getting their invoices")
    assert "green" not in world.card(report).text


def test_stagings_outage_takes_neither_a_complaint_nor_an_order_about_production(world):
    staging = world.report(f"env: staging\n{evidence.ready_outage()}")
    world.report("resolved, prod was restarted")
    assert world.issues[0].is_open
    world.follow_up(staging, "production workers are dead too")
    assert "This thread is about staging" in world.slack.ephemerals[-1].text
    assert "staging" not in world.card(world.report("is it down? customers get no mails")).text


def test_a_complaint_gets_its_own_case_and_hears_of_the_open_outage(world):
    outage = world.report(evidence.ready_outage())
    assert world.card(world.report("emails aren't going out"))
    assert outage.ts.replace(".", "") in world.slack.ephemerals[-1].text


def test_good_news_in_one_thread_comes_with_word_of_another_outage(world):
    well = world.report(evidence.all_clear("pay-worker"))
    world.report(evidence.ready_outage())
    answer_to(world, well, "what can I tell customers")
    assert "another outage is open" in world.slack.ephemerals[-1].text


def test_small_talk_starts_no_case_and_any_other_words_do(world):
    for words in ("thanks a lot, that helped!", "good morning", "what can you do?", "yes"):
        assert not world.replies(world.report(words))
    assert len(world.slack.ephemerals) == 4
    assert world.card(world.people.say("invoices missing", user=LEE, channel=f"D{LEE}"))
