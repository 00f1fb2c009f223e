"""Looks that nobody asked for."""

from itertools import pairwise

import pytest

from tests.fakes.slack import DANA, LEE, SAM
from tests.looks.servers import RUNNING, STOPPED, Server, collected, deploy, restart, section
from tests.world import wait_for


@pytest.fixture
def web1(tmp_path):
    return Server(tmp_path)


@pytest.fixture
def world(inline, web1):
    world = inline(toml=section(web1, look_every="5m", escalate_after="9h"))
    world.start_recurring_work()
    world.settle()
    return world


def later(world, server, minutes, state=RUNNING, **more):
    """The server shows this from the next look on, for so many minutes."""
    for _ in range(minutes):
        server.shows(state, now=world.database.now() + 60, **more)
        world.wait(60)


def roots(world):
    return [one for one in world.slack.messages if one.slot == "root"]


def test_an_outage_needs_a_second_look_and_its_recovery_is_reported(world, web1):
    later(world, web1, 5, STOPPED)
    assert (web1.looks, world.slack.messages) == (2, [])
    world.restart()
    world.start_recurring_work()
    later(world, web1, 1, STOPPED)
    [root], [issue] = roots(world), world.issues
    assert "[shop, production]" in root.text
    assert "Workers stopped" in issue.title
    assert [notice.pinged for notice in world.notices(root)] == [{DANA}]

    said = len(world.slack.messages)
    later(world, web1, 15, STOPPED)
    assert (len(world.slack.messages), issue.comments) == (said, [])
    later(world, web1, 15)
    assert ["Recovered" in notice.text for notice in world.notices(root)] == [False, True]


def test_an_outage_that_comes_and_goes_stays_in_one_thread_and_is_counted(world, web1):
    for _ in range(3):
        later(world, web1, 6, STOPPED)
        later(world, web1, 5)
    [root], [_] = roots(world), world.issues
    assert any("3rd time" in notice.text for notice in world.notices(root))


def test_a_deploy_wakes_nobody(world, web1):
    later(world, web1, 4)
    later(world, web1, 1, STOPPED)
    later(world, web1, 10, log=deploy(world.database.now() + 5))
    assert (world.slack.messages, world.issues) == ([], [])


def test_a_kill_is_counted_once(world, web1):
    log = restart(world.database.now() + 5)
    later(world, web1, 15, log=log)
    [root] = roots(world)
    assert "SIGNAL_DEATH" in world.card(root).text
    assert "Seen once" in world.overview("report")

    later(world, web1, 15, log=log + restart(world.database.now() + 5))
    assert len(roots(world)) == 1
    assert "Seen 2 times" in world.overview("report")


def test_a_kill_that_is_still_in_the_log_hides_no_new_backlog(world, web1):
    log = restart(world.database.now() + 5)
    later(world, web1, 10, log=log)
    later(world, web1, 15, log=log, backlog=500)
    kill, backlog = roots(world)
    assert "QUEUE_BACKLOG" in world.card(backlog).text
    assert "SIGNAL_DEATH" in world.card(kill).text


def test_an_old_kill_is_no_news(inline, web1):
    world = inline(toml=section(web1, look_every="5m"))
    world.start_recurring_work()
    later(world, web1, 6, log=restart(world.database.now() - 3 * 3600))
    assert (web1.looks, world.slack.messages) == (2, [])


def test_an_outage_that_a_person_reported_gets_no_second_case_and_its_recovery_is_seen(world, web1):
    later(world, web1, 2, STOPPED)
    complaint = world.report("emails aren't going out")
    later(world, web1, 10, STOPPED)
    later(world, web1, 5)
    assert roots(world) == []
    assert "Recovered" in world.notices(complaint)[-1].text


def test_resolving_does_not_hide_an_outage_that_goes_on(world, web1):
    later(world, web1, 6, STOPPED)
    world.press(world.root(), "Resolve", DANA)
    later(world, web1, 7, STOPPED)
    assert len(roots(world)) == 2


def test_a_pasted_recovery_does_not_hide_an_outage_that_goes_on(world, web1):
    later(world, web1, 6, STOPPED)
    root = world.root()
    world.slack.clock = world.database.now
    world.follow_up(root, "=== queue-triage server: server-1 ===\n" + collected(world.database.now()))
    assert "Recovered" in world.notices(root)[-1].text
    later(world, web1, 7, STOPPED)
    assert "pool down" in world.card(root).text


def test_work_at_risk_opens_one_case(world, web1):
    full = "$ df -Pk storage\nFilesystem 1024-blocks Used Available Capacity Mounted on\n/dev/vda 2642 2642 0 100% /"
    later(world, web1, 20, extra=full)
    [_], [issue] = roots(world), world.issues
    assert "Disk full" in issue.title


def test_a_silent_server_is_told_of_once_and_again_when_it_answers(world, web1):
    web1.goes_silent()
    world.wait(300)
    assert world.slack.messages == []
    world.wait(900, step=300)
    assert "grey_question" in world.overview()
    later(world, web1, 10)
    silent, back = world.slack.messages
    assert "cannot look at server-1 of shop production" in silent.text
    assert "again" in back.text
    assert world.issues == []


def test_nothing_is_shown_in_a_channel_that_is_shared_outside(inline, web1):
    world = inline(toml=section(web1, look_every="1m"))
    world.slack.shared.add("C1")
    world.start_recurring_work()
    later(world, web1, 3, STOPPED)
    assert world.slack.messages == []


def test_status_and_home_begin_with_the_light_for_those_in_the_apps_channels(world, web1):
    world.wait(120)
    assert world.overview().startswith(":large_green_circle: shop production: all clear, as of 2 min ago.")
    world.slack.members["C1"].discard(LEE)
    assert "shop" not in world.overview(user=LEE)
    later(world, web1, 3, STOPPED)
    world.people.open_home(SAM)
    world.settle()
    assert "shop production: down" in str(world.slack.homes[SAM])


def test_two_processes_take_each_look_once(serve, tmp_path):
    web1 = Server(tmp_path, seconds=0.5)
    web1.shows(STOPPED)
    world = serve(processes=2, toml=section(web1, look_every=1))
    wait_for(lambda: world.tracker.issues and web1.looks >= 5)
    assert len(world.tracker.issues) == len(roots(world)) == 1
    assert min(after - before for before, after in pairwise(web1.looked_at)) > 0.5
