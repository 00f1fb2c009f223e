"""How each app stood at its latest look."""

from collections.abc import Sequence

from sqlmodel import Session, select

from bot.filing.caveats import OLDEST_LOOK_SECONDS
from bot.filing.times import duration
from bot.filing.wording import Light
from bot.looks.tables import Look
from bot.settings.config import App

_MEANINGS = {
    Light.ALL_CLEAR: "all clear",
    Light.RUNNING: "the workers run",
    Light.UNKNOWN: "I cannot tell",
    Light.TROUBLE: "in trouble",
    Light.DOWN: "down",
}


def lights_of(session: Session, apps: Sequence[App], now: float) -> list[tuple[Light, str]]:
    """A light and a line for each app, the worst first. The lines quote no evidence."""
    rows = session.exec(select(Look.app, Look.light, Look.ended_at))
    latest = {app: (Light[light], now - ended_at) for app, light, ended_at in rows if light}
    lights = []
    for app in apps:
        if app.name not in latest:
            lights.append((Light.UNKNOWN, f"{app.name}: not looked at yet."))
            continue
        light, age = latest[app.name]
        line = f"{app.name}: {_MEANINGS[light]}, as of {duration(age)} ago."
        is_outdated = age > OLDEST_LOOK_SECONDS and light in {Light.ALL_CLEAR, Light.RUNNING}
        lights.append((Light.UNKNOWN if is_outdated else light, line))
    return sorted(lights, key=lambda one: -one[0].value)


def still_seen_at(session: Session, app: str, trouble: str) -> float:
    """The time of the app's latest look if that showed this trouble, and else 0."""
    look = session.get(Look, app)
    return look.ended_at if look and look.light and trouble and look.memory.get("seen") == trouble else 0
