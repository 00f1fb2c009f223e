"""How often the same trouble has come, in words."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import count

_HOUR, _DAY = 3600, 24 * 3600
LONGEST_SPAN = 30 * _DAY
_SPANS = {"an hour": _HOUR, "24 hours": _DAY, "a week": 7 * _DAY, "30 days": LONGEST_SPAN}
_FEWEST_DAYS_OF_A_PATTERN = 3
_SAME_TIME_OF_DAY = timedelta(minutes=45)
_DAYTIME = range(6, 22)


def recurrence(moments: Sequence[datetime], *, are_all: bool = True) -> str:
    """Such as "The 4th time in an hour." or "The 7th night, at about 02:00." The moments are in order."""
    if not moments:
        return ""
    ages = [moments[-1] - one for one in moments]
    same_time = [age for age in ages if abs(age - timedelta(days=round(age / timedelta(days=1)))) <= _SAME_TIME_OF_DAY]
    days_ago = {round(age / timedelta(days=1)) for age in same_time}
    days = next(number for number in count() if number not in days_ago)
    # Trouble that comes all day long has no time of day.
    if days >= _FEWEST_DAYS_OF_A_PATTERN and 2 * len(same_time) > len(ages):
        about = moments[-1] + timedelta(minutes=7.5)
        unit = "day in a row" if about.hour in _DAYTIME else "night"
        clock = f"{about.replace(minute=about.minute // 15 * 15):%H:%M %Z}".strip()
        return f"The {_ordinal(days)} {unit}, at about {clock}."
    counts = {name: sum(age.total_seconds() <= span for age in ages) for name, span in _SPANS.items()}
    span = next((name for name, times in counts.items() if times > 1 and 2 * times >= max(counts.values())), None)
    return f"The {_ordinal(counts[span])} time in {span}." if span and are_all else ""


def _ordinal(number: int) -> str:
    ending = "th" if number % 100 in {11, 12, 13} else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"
