"""Rows of failed_jobs from any SQL client or export, and `queue:failed`, where no known error stands in them."""

from bot.classifier.events.application import Error, Fault
from bot.classifier.formats.entries import dated, gist, job_behind, job_named
from bot.classifier.formats.pattern import Events, Format, Match
from bot.classifier.text.line import Line

FORMAT = Format()

_DRIVER = r"(?:database|redis|sqs|beanstalkd|rabbitmq)[\w-]{0,40}"
_THROWN = r"(?:[\w\\]{0,200}(?<!Exceeded)(?:Exception|Error)): "
_CELL = r'[ "]{0,200}+[|,\t][ "]{0,200}+'


@FORMAT.reads(
    rf'(?:^[ "]*+exception[ "]{{0,20}}[:|]|"exception":)[ "]{{0,4}}({_THROWN}.{{0,400}})',
    "exception",
    samples={"exception | RuntimeException: No such customer in /srv/app/app/Jobs/Export.php:31": Fault.JOB_EXCEPTION},
)
@FORMAT.reads(
    rf'^[ |"]*+\d{{1,20}}+{_CELL}(?:.{{0,20000}}?[|,\t][ "]{{0,4}})??({_THROWN}.{{0,400}})',
    "Exception: ",
    "Error: ",
    samples={
        "  7 | default | 2025-03-04 10:00:31 | TypeError: count(): Argument #1 must be Countable": Fault.JOB_EXCEPTION
    },
)
def exception_in_a_field_or_row(line: Line, match: Match) -> Events:
    yield Error(dated(line), job_behind(line), Fault.JOB_EXCEPTION, gist(match[1]), in_worker=True)


@FORMAT.reads(
    rf'^[ |"]*+[\w-]{{1,40}}+{_CELL}(?:[\w-]{{36}}{_CELL})?{_DRIVER}{_CELL}[\w.:/-]{{1,200}}+{_CELL}'
    rf"(?:\d{{4}}-\d\d-\d\d [\d:]{{8}}{_CELL}(?P<reason>[^|\\]{{1,200}}$))?"
    rf"|^ *+[\w-]{{1,40}}+[ .]++{_DRIVER}@\S|^ *+[\w\\]{{1,200}}+[ .]++(?:[\w-]{{1,40}}[ .]++)?{_DRIVER}@\S",
    "database",
    "redis",
    "sqs",
    "beanstalkd",
    "rabbitmq",
    samples={"2|database|default|2025-03-04 10:00:31|endpoint answered 502": Fault.JOB_EXCEPTION},
)
def listed_row(line: Line, match: Match) -> Events:
    if (row := dated(line)).at is None:
        return
    if "Exceeded" in line.message or (line.rejoined and "Exceeded" in line.rejoined[0]):
        return
    if match["reason"]:
        yield Error(row, None, Fault.JOB_EXCEPTION, gist(match["reason"]), in_worker=True)
    else:
        yield Error(row, job_named(line.message), Fault.FAILED_ROW, in_worker=True)
