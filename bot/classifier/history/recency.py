"""Whether a line is about now, or about something long past."""

from bot.classifier.history.merged import History
from bot.classifier.text.line import Line
from bot.classifier.text.stamps import NO_TIME

RECENT = 15 * 60
WIDEST_ZONE_GAP = 14 * 3600


def is_recent(history: History, line: Line) -> bool:
    """Whether the line is from the last minutes of the evidence. In doubt, it is."""
    at = line.at or history.jobs.next_finish(line)
    if at is None or history.ends_at is None:
        return True
    if (line.app_clock or not line.at) and not history.clocks_agree:
        last_row = history.jobs.span[1] if history.jobs.span else NO_TIME
        return max(last_row, history.ends_at - WIDEST_ZONE_GAP) - at <= RECENT
    return history.ends_at - at <= RECENT
