"""How often the same trouble has come, in words."""

from collections.abc import Sequence
from datetime import datetime, timedelta

_HOUR, _DAY = 3600, 24 * 3600
LONGEST_SPAN = 30 * _DAY
_SPANS = {"an hour": _HOUR, "a day": _DAY, "a week": 7 * _DAY, "30 days": LONGEST_SPAN}
_FEWEST_DAYS_OF_A_PATTERN = 3
_SAME_TIME_OF_DAY = timedelta(minutes=45)
_DAYTIME = range(6, 22)


def recurrence(moments: Sequence[datetime]) -> str:
    """Such as "The 4th time in an hour." or "The 7th night, at about 02:00." The moments are in order."""
    if not moments:
        return ""
    ages = [moments[-1] - one for one in moments]
    days = 1
    while any(abs(age - timedelta(days=days)) <= _SAME_TIME_OF_DAY for age in ages):
        days += 1
    counts = {name: sum(age.total_seconds() <= span for age in ages) for name, span in _SPANS.items()}
    total = max(counts.values())
    # Trouble that comes all day long has no time of day.
    if days >= _FEWEST_DAYS_OF_A_PATTERN and 2 * days > sum(age < timedelta(days=days) for age in ages):
        about = moments[-1] + timedelta(minutes=7.5)
        unit = "day in a row" if about.hour in _DAYTIME else "night"
        clock = f"{about.replace(minute=about.minute // 15 * 15):%H:%M %Z}".strip()
        return f"The {_ordinal(days)} {unit}, at about {clock}."
    span = next((name for name, count in counts.items() if count > 1 and 2 * count >= total), None)
    return f"The {_ordinal(counts[span])} time in {span}." if span else ""


def _ordinal(number: int) -> str:
    ending = "th" if number % 100 in {11, 12, 13} else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"
