"""The collector's own lines. What the tools print between them is read by those tools' formats."""

import re

from bot.classifier.events.collector import CollectorEnded, CollectorStarted, CollectorStep, CollectorStepFailed
from bot.classifier.events.configuration import Setting
from bot.classifier.events.queues import LookFailed
from bot.classifier.formats.pattern import Events, Format, Match
from bot.classifier.text.line import Line

FORMAT = Format()


@FORMAT.reads(
    r"^ *+=== queue-triage collector ===$",
    "=== queue-triage",
    samples={"=== queue-triage collector ===": CollectorStarted},
)
def start(line: Line, match: Match) -> Events:
    yield CollectorStarted(line)


@FORMAT.reads(
    r"^ *+=== end of collector, (\d{1,3}) steps ===$",
    "=== end of collector",
    samples={"=== end of collector, 13 steps ===": CollectorEnded},
)
def end(line: Line, match: Match) -> Events:
    yield CollectorEnded(line, int(match[1]))


@FORMAT.reads(r"^ *+=== step: ([a-z ]{1,40})$", "=== step: ", samples={"=== step: worker output": CollectorStep})
def heading(line: Line, match: Match) -> Events:
    # What one step has opened, such as a `[program:x]` section, says nothing about the next.
    line.notes.clear()
    line.notes["collector step"] = match[1]
    yield CollectorStep(line, match[1])


@FORMAT.reads(
    r"^ *+\(failed: (.{1,700}?)\)?$",
    "(failed: ",
    samples={"=== step: status\n(failed: sv did not answer in time)": CollectorStepFailed},
)
def failed_step(line: Line, match: Match) -> Events:
    # The 0.2.0 collector calls it a failure when only root may ask the manager. The process list stands in.
    if (step := line.notes.get("collector step")) and not (step == "status" and " may not use " in match[1]):
        yield CollectorStepFailed(line, step, match[1])
        if error := re.match(r"connection ([\w.-]+): [\w\\]+: (.{1,100}?)(?: \((?:SQL|Connection):|$)", match[1]):
            yield LookFailed(line, error[1], error[2])


@FORMAT.reads(
    r"^ *+job class=([\w\\]{1,200}) timeout=(\d{1,9}|none)$",
    "job class=",
    samples={r"job class=App\Jobs\Export timeout=120": Setting},
)
def job_timeout(line: Line, match: Match) -> Events:
    yield Setting(line, "job_timeout", match[2], match[1])


@FORMAT.reads(
    r"^ *+php version=\S{1,60} pcntl=no\b", "pcntl=no", samples={"php version=8.3.6 pcntl=no posix=yes": Setting}
)
def pcntl_missing(line: Line, match: Match) -> Events:
    yield Setting(line, "pcntl", "missing")
