"""Time stamps, as seconds on the clock of the log that wrote them. Zones are settled later, by the evidence."""

from datetime import date, datetime, timedelta
from functools import lru_cache

from bot.lazy_regex import regex

DAY = 86400
NO_TIME = -1e12
"""Sorts before every stamp. It stands in where a line has none and none is near."""

_MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
_MONTH = "|".join(_MONTHS)
_CLOCK = r"(?P<hour>\d\d):(?P<minute>\d\d):(?P<second>\d\d(?:[.,]\d{1,9})?)"
_SHAPES = (
    regex(rf"(?P<year>\d{{4}})[-/](?P<month>\d\d)[-/](?P<day>\d\d)(?:T| {{1,4}}){_CLOCK}"),
    regex(rf"(?P<day>\d\d?)[ -](?P<month>{_MONTH})[ -](?P<year>\d{{4}}) {_CLOCK}"),
    regex(rf"(?P<month>{_MONTH}) {{1,2}}(?P<day>\d\d?) {_CLOCK}(?: (?:[A-Z]{{3,5}} )?(?P<year>\d{{4}})\b)?"),
)
# Syslog prints no year. Its stamps wait in this one, a leap year, until another line supplies the real one.
_PLACEHOLDER_YEAR = 4
_YEARLESS_BELOW = date(100, 1, 1).toordinal() * DAY
_YEARS = range(1970, 3000)


def find_stamp(text: str) -> float | None:
    """The first stamp in the text."""
    for shape in _SHAPES:
        if match := shape.search(text):
            day = _midnight(match["year"], match["month"], match["day"])
            clock = int(match["hour"]) * 3600 + int(match["minute"]) * 60 + float(match["second"].replace(",", "."))
            return None if day is None else day + clock
    return None


@lru_cache(maxsize=64)
def _midnight(year: str | None, month: str, day: str) -> int | None:
    if year and int(year) not in _YEARS:
        return None
    number = int(month) if month.isdigit() else _MONTHS.index(month) + 1
    try:
        return date(int(year or _PLACEHOLDER_YEAR), number, int(day)).toordinal() * DAY
    except ValueError:
        return None


def from_unix(seconds: float) -> float:
    return date(1970, 1, 1).toordinal() * DAY + seconds


def is_a_time(at: float) -> bool:
    return date(_YEARS[0], 1, 1).toordinal() * DAY <= at < date(_YEARS[-1], 1, 1).toordinal() * DAY


def lacks_year(at: float) -> bool:
    return at < _YEARLESS_BELOW


def in_year_of(at: float, reference: float) -> float:
    """Moves a yearless stamp to the year that brings it nearest to the reference."""
    moment, year = _moment(at), _moment(reference).year
    days = [date(near, moment.month, 1).toordinal() + moment.day - 1 for near in (year - 1, year, year + 1)]
    return min((day * DAY + at % DAY for day in days), key=lambda moved: abs(moved - reference))


def iso(at: float | None) -> str | None:
    """`YYYY-MM-DD HH:MM:SS`, if the whole date is known."""
    return None if at is None or lacks_year(at) else _moment(at).isoformat(" ", "seconds")


def spoken(at: float) -> str:
    moment = _moment(at)
    return iso(at) or f"{_MONTHS[moment.month - 1]} {moment.day} {moment:%H:%M:%S}"


def _moment(at: float) -> datetime:
    return datetime.min + timedelta(seconds=at - DAY)


_UNITS = {"ms": 0.001, "mo": 30 * DAY, "s": 1, "m": 60, "h": 3600, "d": DAY, "w": 7 * DAY, "y": 365 * DAY}
_AMOUNT = regex(r"(\d[\d,]{0,11}(?:\.\d{1,9})?) ?(ms|milli|mo|[smhdwy])")


@lru_cache(maxsize=256)
def parse_duration(text: str) -> float:
    """Seconds, from "60,003.12ms", "1m 30s" or "3 hours"."""
    return sum(float(amount.replace(",", "")) * _UNITS.get(unit, 0.001) for amount, unit in _AMOUNT.findall(text))
