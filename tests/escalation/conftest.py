import pytest

from tests.fakes.pagerduty import ROUTING_KEY
from tests.fakes.slack import DANA, LEE


@pytest.fixture
def team(inline):
    """A bot whose channel has an owner, a backup and a routing key, unless the test says otherwise."""

    def start(key=ROUTING_KEY, **changes):
        section = {"app": "shop", "owner": DANA, "backup": LEE, "pagerduty": "SHOP_KEY", **changes}
        lines = [f'{name} = "{value}"' for name, value in section.items() if value]
        world = inline(toml="\n".join(["[channels.C1]", *lines]), **({"SHOP_KEY": key} if key else {}))
        assert world.environment["PAGERDUTY_EVENTS_URL"].startswith(world.pagerduty.url)
        return world

    return start


@pytest.fixture
def world(team):
    return team()
