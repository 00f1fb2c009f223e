from datetime import datetime, timedelta

import pytest

from bot.filing.orders import fix_in, reports_trouble
from bot.filing.questions import question_in
from bot.filing.recurrence import recurrence
from bot.filing.typed_lines import read_message

ASKED = {
    "status": ["is it down?", "is something down?", "Is it fixed", "fixed yet?", "what can I tell customers", "status?",
               "emails aren't going out, is the queue ok?", "are the workers back?", "any outage right now?"],
    "fix": ["how do I fix it", "what should we do?", "what now?", "How can we stop this happening?", "what's the fix"],
    "catch_up": ["catch me up", "just woke up, what happened?", "any update?", "tl;dr please", "summary"],
    "before": ["has this happened before?", "have we seen this before", "what fixed it last time?"],
    "cannot_run": ["I can't run this", "sorry, I don't have server access", "no ssh access"],
    "escalate": ["escalate", "please escalate this", "can you page someone?"],
    "snooze": ["snooze for a week", "known issue, mute for 2 days"],
    "hand_over": ["hand over", "please hand this off"],
    "on_it": ["on it", "I'm on it", "looking"],
    "yes": ["yes", "Yep, it is", "yes thanks"],
    "no": ["no", "nope, it isn't"],
    "thanks": ["thanks", "great, thank you!", "ok"],
    None: ["don't escalate", "no need to snooze", "no mail goes out", "yes, but the disk is full", "mail is broken",
           "thanks, the workers died again", "we changed the timeout before the deploy"],
}  # fmt: skip


@pytest.mark.parametrize(("question", "text"), [(one, text) for one, texts in ASKED.items() for text in texts])
def test_questions(question, text):
    assert question_in(text) == question


@pytest.mark.parametrize(
    ("text", "owner", "job_timeout"),
    [
        ("I checked and the owner is dana and job timeout is 2 mins so it should be fine", "dana", 120),
        ("fyi the owner is dana for this one", "dana", None),
        ("since the job timeout is 2 mins it cannot be that", None, 120),
        ("going to bed, hand over to @lee please", "lee", None),
        ("handing this over to lee", "lee", None),
        ("I wonder if the owner is dana", None, None),
        ("so the owner is dana?", None, None),
        ("the owner is asleep", None, None),
        ("the owner is dana or sam", None, None),
        ("the file's owner is root", None, None),
    ],
)
def test_typed_lines_anywhere_in_a_sentence(text, owner, job_timeout):
    said = read_message(text)[0]
    assert (said.owner and said.owner.name, said.job_timeout) == (owner, job_timeout)


def test_only_words_beyond_the_order_are_a_fix():
    assert [fix_in(text) for text in ("resolved", "it's fixed now, thanks!")] == ["", ""]
    assert fix_in("fixed, set retry_after=120") == "fixed, set retry_after=120"


@pytest.mark.parametrize(
    ("hours", "expected"),
    [
        ([0], ""),
        ([0, 0.2, 0.4, 0.6], "The 4th time in an hour."),
        ([0.1, 24, 47.9], "The 3rd night, at about 02:00."),
        ([0, 0.05, 0.1, 24, 24.05, 24.1, 47.9, 48, 48.1], "The 3rd night, at about 02:00."),
        ([12, 36, 60], "The 3rd day in a row, at about 14:00."),
        ([0, 30, 100], "The 3rd time in a week."),
        (range(0, 66, 6), "The 11th time in a week."),
    ],
)
def test_recurrence(hours, expected):
    assert recurrence([datetime(2026, 3, 2, 2) + timedelta(hours=one) for one in hours]) == expected


COMPLAINTS = {
    True: ["emails aren't going out", "resets still don't arrive", "no mails are going out", "exports are stuck",
           "customers get no invoices", "users aren't receiving their codes", "webhooks have stopped coming through",
           "nothing is being sent", "the receipts are not being sent to customers", "invoices not sending again"],
    False: ["I have not sent the logs", "dana has not sent it yet", "emails are going out", "are emails not going out?",
            "emails were not going out", "tell me if mails don't arrive", "no jobs are stuck", "we are not going out",
            "fixed, mails did not go out because of the key", "these alerts are late every time"],
}  # fmt: skip


@pytest.mark.parametrize(("is_trouble", "text"), [(one, text) for one, texts in COMPLAINTS.items() for text in texts])
def test_what_support_sees_is_a_report_of_trouble(is_trouble, text):
    assert reports_trouble(text) == is_trouble
