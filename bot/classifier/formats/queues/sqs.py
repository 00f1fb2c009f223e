"""`aws sqs get-queue-attributes`, as JSON, YAML or a table."""

import re
from itertools import takewhile

from bot.classifier.events.queues import QueueCount
from bot.classifier.formats.pattern import Events, Format, Match
from bot.classifier.text.line import Line
from bot.lazy_regex import regex

FORMAT = Format()

_ATTRIBUTES = 20
_VALUE = r"[\"':| ]{1,60}+(\d{1,12})\b"
_NAME = regex(r"(?:arn:aws[\w-]{0,12}:sqs:[\w-]{1,30}:|https://[\w.-]{1,80}/)\d{12}[:/]([\w.-]{1,80})")
_DEAD_LETTERS = regex(r"(?i)dlq|dead.?letter")


@FORMAT.reads(
    rf"ApproximateNumberOfMessages{_VALUE}",
    "ApproximateNumberOfMessages",
    samples={
        '"QueueArn": "arn:aws:sqs:eu-west-1:123456789012:mail",\n"ApproximateNumberOfMessages": "12",': QueueCount
    },
)
def attributes(line: Line, match: Match) -> Events:
    above = takewhile(lambda other: match.re.search(other.message) is None, line.preceding(_ATTRIBUTES))
    names = (found[1] for other in (line, *above) if (found := _NAME.search(other.message[:2000])))
    name, ready = next(names, None), int(match[1])
    beside = " ".join(other.message[:2000] for other in (line, *line.following(2)))
    held = re.search(f"MessagesNotVisible{_VALUE}", beside)
    # No worker is meant to empty a dead-letter queue, and an empty queue with no name covers nothing.
    if not _DEAD_LETTERS.search(name) if name else ready:
        yield QueueCount(line, name, driver="sqs", ready=ready, reserved=int(held[1]) if held else None)
