"""The wordings in the table of usual causes: errors, and the lines of configuration that tell their causes apart."""

import re
from dataclasses import replace

from bot.classifier.events.application import Fault, StrayError
from bot.classifier.events.configuration import Setting
from bot.classifier.formats.entries import dated, error, gist, in_job, in_worker, is_source_code, reason
from bot.classifier.formats.pattern import Events, Format, Match
from bot.classifier.text.line import Line
from bot.settings.symptoms import SHIPPED, Symptom, anchors, expression

ERRORS = Format(in_entries=True)
"""Goes before the other error formats."""
LAST = Format()
"""Goes after every format that reads errors."""

_FAULTS = {
    "job": (Fault.JOB_EXCEPTION, "", ""),
    "fatal": (Fault.FATAL_ERROR, "", ""),
    "redis": (Fault.POLL, "fetch jobs", "redis"),
    "redis_gone": (Fault.BACKEND, "Redis", "redis"),
    "database": (Fault.BACKEND, "the database", "database"),
    "rabbitmq": (Fault.BACKEND, "RabbitMQ", "rabbitmq"),
}
_OTHER_WORDS = tuple(phrase for symptom in SHIPPED if not symptom.error for phrase in symptom.words)
_CLUES = tuple(dict.fromkeys(clue for symptom in SHIPPED for cause in symptom.causes for clue in cause.clues))


def _reads_error(symptom: Symptom) -> None:
    fault, about, kind = _FAULTS[symptom.error]

    @ERRORS.reads(expression(symptom.words), *anchors(symptom.words), samples={symptom.sample: fault})
    def known_error(line: Line, match: Match) -> Events:
        # What ends a command only fails a job, as when the job runs that command.
        if is_source_code(line) or (fault is Fault.FATAL_ERROR and in_job(line)):
            return
        text = line.message if kind == "database" else match.string[match.start() :]
        # Redis adds long advice, or the id of a script.
        text = text.partition(". ")[0] if fault is Fault.POLL else text
        found = replace(error(line, fault, symptom.means or reason(text), about, kind), is_systems=True)
        yield replace(found, in_worker=True) if fault is Fault.JOB_EXCEPTION else found


@LAST.reads(
    expression(_OTHER_WORDS),
    *anchors(_OTHER_WORDS),
    is_code=True,
    samples={'Expected response code "250" but got code "421", with message "421 Timeout".': StrayError},
)
def bare_message(line: Line, match: Match) -> Events:
    """With no exception or log entry around it. The setting makes it count as evidence, and not as talk."""
    if not is_source_code(line):
        means = next(one.means for one in SHIPPED if re.search(expression(one.words), match[0]))
        yield Setting(line, "symptom", match[0])
        yield StrayError(dated(line), means or gist(line.message), in_worker(line) is False)


@LAST.reads(
    expression(_CLUES),
    *anchors(_CLUES),
    is_code=True,
    in_entries=True,
    shares_line=True,
    samples={"return [new RateLimited('stock')];": Setting},
)
def clue(line: Line, match: Match) -> Events:
    """Only keeps the line among those that are stored. The report looks for the clues itself."""
    yield Setting(line, "clue", match[0])


for _symptom in SHIPPED:
    if _symptom.error:
        _reads_error(_symptom)
