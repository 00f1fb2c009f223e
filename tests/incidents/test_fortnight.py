"""Two weeks on call, on the test's clock: a support question, a sleeping owner, a hand-over and a nightly timeout."""

from tests import evidence
from tests.fakes.slack import BOT, DANA, LEE, SAM

DAY = 24 * 3600
SHOP = f'[channels.C1]\napp = "shop"\nenvironment = "production"\nowner = "{DANA}"\nbackup = "{LEE}"'


def said(world, since=0):
    world.settle()
    return [one for one in world.slack.messages[since:] if one.raw.get("user") == BOT]


def test_a_fortnight(inline):
    world = inline(toml=SHOP)

    # An outage at night. Its owner sleeps through the ping and the direct message.
    outage = world.report(f"no mail goes out\n{evidence.ready_outage()}")
    world.wait(11 * 60, step=60)
    calls = [one for one in said(world) if one.pinged or one.channel.startswith("D")]
    assert [(one.channel, one.pinged) for one in calls] == [("C1", {DANA}), (f"D{DANA}", set()), ("C1", {LEE})]
    assert all("[shop, production]" in one.text for one in calls)

    # Support asks in the channel, and gets a plain sentence there and no second incident.
    [answer] = world.replies(world.report("is something down?"))
    assert "background jobs were not being done" in answer.text
    assert "channels: 1." in world.overview()

    # The backup takes it over, catches up and fixes it.
    world.press(outage, "On it", LEE)
    world.follow_up(outage, f"<@{BOT}> hand over to <@{LEE}>")
    assert world.notices(outage)[-1].pinged == {LEE}
    world.follow_up(outage, f"<@{BOT}> catch me up", user=LEE)
    assert all(part in world.notices(outage)[-1].text for part in ("UTC: an outage", "lee owns it", "lee is on it"))
    world.follow_up(outage, evidence.recovery(), f"<@{BOT}> fixed, added invoices to the --queue list", user=LEE)
    assert "added invoices to the --queue list" in world.issues[0].comments[-1]
    assert "Down for 3 h 35 min." in world.overview("report")

    # A week of one timeout each night.
    before = len(world.slack.messages)
    for day in range(3, 10):
        world.wait(DAY)
        night = world.report(evidence.timeout(at=f"2026-03-{day:02} 02"))
    week = said(world, before)
    words = sum(len(one.text.split()) for one in week)
    print(f"the week of timeouts: {words} words")
    assert words < 1000
    assert [one.pinged for one in week if one.pinged] == [{DANA}]
    assert sum("Forbidden" in one.text for one in week) == 1
    assert "The 7th night, at about 02:15." in world.card(night).text
    assert "Forbidden" in world.details(night)

    # The outage comes back, and the new card quotes what fixed it.
    world.wait(6 * DAY, step=DAY)
    again = world.report(evidence.ready_outage(at="2026-03-15 11"), user=SAM)
    assert "lee wrote: “fixed, added invoices to the --queue list”" in world.card(again).text
    assert len(world.issues) == 3
