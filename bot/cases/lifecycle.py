"""The life of a case and of a ticket, as two tables. docs/incidents.md draws them.

An event that a table does not list for a state changes nothing.
"""

from enum import Enum, auto

from bot.store.tables import CaseState, TicketState


class CaseEvent(Enum):
    # What a new assessment has changed.
    DETAILS = auto()
    STILL_OUT = auto()
    """Fresh evidence shows the outage that the case showed before."""
    AGAIN = auto()
    WORSE = auto()
    SAID_TO_BE_BACK = auto()
    """After a recovery or an end, someone reports trouble, and no evidence answers them."""
    RECOVERY = auto()
    ELSEWHERE = auto()
    """The trouble is now in another program or scope than its ticket's, or belongs in another tracker."""
    SEPARATE = auto()
    # What the filing rules have decided.
    NOTHING_TO_FILE = auto()
    HELD_BACK = auto()
    READY = auto()
    WITHDRAW = auto()
    # What a person has ordered.
    RESOLVE = auto()
    REOPEN = auto()
    # What has happened to its ticket.
    TICKET_ENDED = auto()
    TICKET_REOPENED = auto()
    TICKET_MISSED_IT = auto()
    """The ticket turned out to be closed before this case's news reached it."""


class TicketEvent(Enum):
    DETAILS = auto()
    STILL_OUT = auto()
    REPEAT = auto()
    WORSE = auto()
    RECOVERY = auto()
    RESOLVE = auto()
    WITHDRAW = auto()
    REOPEN = auto()
    CLOSED_IN_TRACKER = auto()
    REOPENED_IN_TRACKER = auto()


class CaseEffect(Enum):
    FILE = auto()
    """Join the ticket of the same incident, or open one."""
    OPEN_OWN_TICKET = auto()
    REPORT_AGAIN = auto()
    LEAVE_TICKET = auto()
    NOTE_MOVED_ON = auto()
    NOTE_SEPARATED = auto()
    NOTE_FIX = auto()
    """What fixed it was said only after the end."""
    WITHDRAW_REPORT = auto()
    REOPEN_TICKET = auto()
    ANNOUNCE_RECOVERY = auto()
    ANNOUNCE_END = auto()
    ANNOUNCE_REOPENING = auto()
    ASSESS_AGAIN = auto()


class TicketEffect(Enum):
    COMMENT_ON_DETAILS = auto()
    COMMENT_ON_TROUBLE = auto()
    COMMENT_ON_RECOVERY = auto()
    CHECK_IT_IS_OPEN = auto()
    COUNT_REPEAT = auto()
    RETITLE = auto()
    REDRAW_CASES = auto()
    TELL_OWNER = auto()
    CLOSE_AS_DONE = auto()
    CLOSE_AS_WRONG = auto()
    REOPEN = auto()
    END_CASES = auto()
    RESUME_CASES = auto()
    REFILE_MISSED_CASES = auto()


# A case's effect may be an event for its ticket.
CaseMove = tuple[CaseState, tuple[CaseEffect | TicketEvent, ...]]
TicketMove = tuple[TicketState, tuple[TicketEffect, ...]]

_WITHOUT_A_TICKET: dict[CaseEvent, CaseMove] = {
    CaseEvent.NOTHING_TO_FILE: (CaseState.QUIET, ()),
    CaseEvent.HELD_BACK: (CaseState.WAITING, ()),
    CaseEvent.READY: (CaseState.ON_TICKET, (CaseEffect.FILE,)),
    CaseEvent.WITHDRAW: (CaseState.WITHDRAWN, ()),
    CaseEvent.RECOVERY: (CaseState.NEW, (CaseEffect.ANNOUNCE_RECOVERY,)),
    CaseEvent.RESOLVE: (CaseState.RESOLVED, (CaseEffect.ANNOUNCE_END,)),
}

CASE_MOVES: dict[CaseState, dict[CaseEvent, CaseMove]] = {
    CaseState.NEW: _WITHOUT_A_TICKET,
    CaseState.WAITING: _WITHOUT_A_TICKET,
    CaseState.QUIET: _WITHOUT_A_TICKET,
    CaseState.ON_TICKET: {
        CaseEvent.DETAILS: (CaseState.ON_TICKET, (TicketEvent.DETAILS,)),
        CaseEvent.STILL_OUT: (CaseState.ON_TICKET, (TicketEvent.STILL_OUT,)),
        CaseEvent.AGAIN: (CaseState.ON_TICKET, (CaseEffect.REPORT_AGAIN,)),
        CaseEvent.WORSE: (CaseState.ON_TICKET, (TicketEvent.WORSE,)),
        CaseEvent.SAID_TO_BE_BACK: (CaseState.ON_TICKET, (TicketEvent.WORSE,)),
        CaseEvent.RECOVERY: (CaseState.ON_TICKET, (CaseEffect.ANNOUNCE_RECOVERY, TicketEvent.RECOVERY)),
        CaseEvent.ELSEWHERE: (CaseState.NEW, (CaseEffect.NOTE_MOVED_ON, CaseEffect.LEAVE_TICKET)),
        CaseEvent.SEPARATE: (
            CaseState.ON_TICKET,
            (CaseEffect.NOTE_SEPARATED, CaseEffect.LEAVE_TICKET, CaseEffect.OPEN_OWN_TICKET),
        ),
        CaseEvent.WITHDRAW: (CaseState.WITHDRAWN, (CaseEffect.WITHDRAW_REPORT,)),
        CaseEvent.RESOLVE: (CaseState.ON_TICKET, (TicketEvent.RESOLVE,)),
        CaseEvent.TICKET_ENDED: (CaseState.ENDED, (CaseEffect.ANNOUNCE_END,)),
    },
    CaseState.ENDED: {
        CaseEvent.AGAIN: (CaseState.NEW, (CaseEffect.LEAVE_TICKET,)),
        CaseEvent.WORSE: (CaseState.NEW, (CaseEffect.LEAVE_TICKET,)),
        CaseEvent.ELSEWHERE: (CaseState.NEW, (CaseEffect.LEAVE_TICKET,)),
        CaseEvent.TICKET_MISSED_IT: (CaseState.NEW, (CaseEffect.LEAVE_TICKET,)),
        CaseEvent.SEPARATE: (CaseState.ON_TICKET, (CaseEffect.LEAVE_TICKET, CaseEffect.OPEN_OWN_TICKET)),
        CaseEvent.SAID_TO_BE_BACK: (CaseState.ENDED, (CaseEffect.REOPEN_TICKET, TicketEvent.WORSE)),
        CaseEvent.RECOVERY: (CaseState.ENDED, (CaseEffect.ANNOUNCE_RECOVERY,)),
        CaseEvent.RESOLVE: (CaseState.ENDED, (CaseEffect.NOTE_FIX,)),
        CaseEvent.REOPEN: (CaseState.ENDED, (CaseEffect.REOPEN_TICKET,)),
        CaseEvent.TICKET_REOPENED: (CaseState.ON_TICKET, (CaseEffect.ANNOUNCE_REOPENING,)),
    },
    CaseState.RESOLVED: {
        CaseEvent.AGAIN: (CaseState.NEW, ()),
        CaseEvent.WORSE: (CaseState.NEW, ()),
        CaseEvent.SAID_TO_BE_BACK: (CaseState.NEW, ()),
        CaseEvent.REOPEN: (CaseState.NEW, (CaseEffect.ANNOUNCE_REOPENING, CaseEffect.ASSESS_AGAIN)),
    },
    # Any other decision means that the withdrawal has lapsed.
    CaseState.WITHDRAWN: {
        CaseEvent.NOTHING_TO_FILE: (CaseState.QUIET, (CaseEffect.LEAVE_TICKET,)),
        CaseEvent.HELD_BACK: (CaseState.WAITING, (CaseEffect.LEAVE_TICKET,)),
        CaseEvent.READY: (CaseState.ON_TICKET, (CaseEffect.LEAVE_TICKET, CaseEffect.FILE)),
    },
}

_LIVE: dict[TicketEvent, TicketMove] = {
    TicketEvent.WORSE: (
        TicketState.OPEN,
        (TicketEffect.COMMENT_ON_TROUBLE, TicketEffect.RETITLE, TicketEffect.TELL_OWNER, TicketEffect.REDRAW_CASES),
    ),
    TicketEvent.RESOLVE: (TicketState.RESOLVED, (TicketEffect.CLOSE_AS_DONE, TicketEffect.END_CASES)),
    TicketEvent.WITHDRAW: (TicketState.WITHDRAWN, (TicketEffect.CLOSE_AS_WRONG,)),
    TicketEvent.CLOSED_IN_TRACKER: (TicketState.CLOSED, (TicketEffect.END_CASES, TicketEffect.REFILE_MISSED_CASES)),
}
_ENDED: dict[TicketEvent, TicketMove] = {
    TicketEvent.REOPEN: (TicketState.OPEN, (TicketEffect.REOPEN, TicketEffect.RESUME_CASES)),
    TicketEvent.REOPENED_IN_TRACKER: (TicketState.OPEN, (TicketEffect.RESUME_CASES,)),
}

TICKET_MOVES: dict[TicketState, dict[TicketEvent, TicketMove]] = {
    TicketState.OPEN: {
        **_LIVE,
        TicketEvent.DETAILS: (TicketState.OPEN, (TicketEffect.COMMENT_ON_DETAILS, TicketEffect.RETITLE)),
        # Someone may have closed it since the last poll.
        TicketEvent.STILL_OUT: (TicketState.OPEN, (TicketEffect.CHECK_IT_IS_OPEN,)),
        TicketEvent.REPEAT: (TicketState.OPEN, (TicketEffect.COUNT_REPEAT,)),
        TicketEvent.RECOVERY: (TicketState.RECOVERED, (TicketEffect.COMMENT_ON_RECOVERY,)),
    },
    TicketState.RECOVERED: {
        **_LIVE,
        TicketEvent.DETAILS: (TicketState.RECOVERED, (TicketEffect.COMMENT_ON_DETAILS, TicketEffect.RETITLE)),
        TicketEvent.REPEAT: (TicketState.RECOVERED, (TicketEffect.COUNT_REPEAT,)),
    },
    TicketState.RESOLVED: _ENDED,
    TicketState.WITHDRAWN: _ENDED,
    TicketState.CLOSED: _ENDED,
}


def move_case(state: CaseState, event: CaseEvent) -> CaseMove:
    return CASE_MOVES[state].get(event, (state, ()))


def move_ticket(state: TicketState, event: TicketEvent) -> TicketMove:
    return TICKET_MOVES[state].get(event, (state, ()))
