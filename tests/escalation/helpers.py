from tests.fakes.slack import BOT


def direct_messages(world, member):
    world.settle()
    return [one for one in world.slack.messages if one.channel == f"D{member}"]


def mentions(world, report, member):
    return [one for one in world.notices(report) if member in one.pinged]


def ask(world, report, words, **more):
    """Returns what the bot then says in the thread."""
    seen = len(world.notices(report))
    world.follow_up(report, f"<@{BOT}> {words}", **more)
    return " ".join(one.text for one in world.notices(report)[seen:])
