"""Each pattern has a sample, and the shortcuts for large logs read what the long way reads."""

import re
from dataclasses import fields
from enum import Enum
from unittest import mock

import pytest

from bot import classify
from bot.classifier import holds_evidence
from bot.classifier.all_formats import FORMATS
from bot.classifier.events.application import JobRow, JobTimedOut, SlowJob
from bot.classifier.formats.worker_output import PLAIN_ROWS
from bot.classifier.scanner import Scanner
from bot.classifier.text.anchors import Anchors
from bot.classifier.text.line import Source
from bot.classifier.text.passage import clean, split
from bot.classifier.text.prefixes import Prefixes
from tests.classifier.cases import CASES

PATTERNS = [pattern for one in FORMATS for pattern in one.patterns]
PREFIXES = [prefix for one in FORMATS for prefix in one.prefixes]
TEXTS = [clean(text) + "\n" for case in CASES for text in case.sources.values()]
NOISE = "[2025-03-04 10:00:00] production.INFO: Signed in\n"
UNRELATED = "GET /shop 200\n"

every_pattern = pytest.mark.parametrize("pattern", PATTERNS, ids=lambda one: one.name)


def lines_of(text):
    return split(Source("", 0), [(1, text)], Prefixes(PREFIXES))


def read_in(stretches):
    found = []
    for stretch in stretches:
        found += [(row.number, row.job, row.step) for row in stretch.rows]
        for event in (event for reading in stretch.readings for event in reading.events):
            is_row = isinstance(event, JobRow)
            found.append((event.line.number, event.job, event.step) if is_row else (event.line.number, event))
    return found


def assert_both_ways_agree(text):
    long_way = read_in([Scanner(Source("", 0)).scan_without_shortcuts(text)])
    assert read_in(Scanner(Source("", 0)).scan(text)) == long_way, text


def given_by(pattern, sample):
    """The events that the scanner takes from this pattern. None if the pattern is not given a line, or loses it."""
    build, built = pattern.build, {}

    def noting(line, match):
        return built.setdefault(line, list(build(line, match)))

    with mock.patch.object(pattern, "build", noting):
        readings = Scanner(Source("", 0)).scan_without_shortcuts(sample).readings
    read = [reading.line for reading in readings if reading.line in built]
    return [event for line in read for event in built[line]] if read else None


def marks_of(event):
    """What a sample may name: the event's class, and the values of enums that it holds."""
    values = (getattr(event, field.name) for field in fields(event))
    return [type(event), *(value for value in values if isinstance(value, Enum))]


@every_pattern
def test_pattern_gives_what_its_samples_name(pattern):
    assert pattern.samples
    for sample, named in pattern.samples.items():
        events = given_by(pattern, sample)
        assert events is not None, sample
        assert named in ([mark for event in events for mark in marks_of(event)] or [None]), sample


@every_pattern
def test_shortcuts_read_a_sample_as_the_long_way_does(pattern):
    for sample in pattern.samples:
        assert_both_ways_agree(sample)
        assert_both_ways_agree(f"{NOISE}[2025-03-04 10:00:00] production.ERROR: {sample.strip()}\n{NOISE}")


@every_pattern
def test_a_sample_is_found_in_the_middle_of_unrelated_text(pattern):
    for sample in list(pattern.samples)[:1]:
        assert_both_ways_agree(f"{UNRELATED * 260}{sample}\n{UNRELATED * 260}")


def test_a_line_is_marked_with_the_pattern_that_read_it():
    text = "forge@web1:~$ pm2 list\nKilled\n  2025-03-04 10:00:00 Worker STOPPED Queue empty"
    readings = Scanner(Source("", 0)).scan_without_shortcuts(text).readings
    names = [reading.events[-1].line.read_by for reading in readings[1:]]
    assert names == ["shell.died", "worker_output.worker_stopped"]


def test_no_entry_is_found_only_by_an_anchor_that_looks_like_a_number():
    """Entries are skipped by their shapes, in which such an anchor cannot be seen."""
    pairs = [(anchor, 0) for pattern in PATTERNS if pattern.in_entries for anchor in pattern.anchors]
    assert Anchors(pairs).number_like == []


def test_a_managers_prefix_is_peeled_off():
    for prefix in PREFIXES:
        assert [line.message.strip() for line in lines_of(f"{prefix.sample}Killed")] == ["Killed"], prefix


@pytest.mark.parametrize("style", PLAIN_ROWS, ids=range(len(PLAIN_ROWS)))
def test_bulk_row_style_has_a_sample(style):
    assert any(re.search(f"(?m)^{style}", text) for text in TEXTS)


@pytest.mark.parametrize(
    ("message", "verdict"),
    [
        (r"App\Jobs\Export has timed out.", "JOB_TIMEOUT_SEEN"),
        (r"JobTimedOut: App\Jobs\Export", "JOB_TIMEOUT_SEEN"),
        (r"Job Timed Out: App\Jobs\Export", "JOB_TIMEOUT_SEEN"),
        (r'job.timed_out {"job":"App\\Jobs\\Export"}', "JOB_TIMEOUT_SEEN"),
        (r"Illuminate\Queue\TimeoutExceededException", "JOB_TIMEOUT_SEEN"),
        (r"Slow job: App\Jobs\Export took 3009.45ms", "NO_WORKER_INCIDENT"),
        ("Allowed memory size of 134217728 bytes exhausted", "PHP_MEMORY_FATAL"),
        ('The process "ffmpeg" exceeded the timeout of 60 seconds.', "PROCESS_TIMEOUT"),
        ('The process has been signaled with signal "9".', "SIGNAL_DEATH_NOT_YET_A_TIMEOUT"),
        (r'Slow job {"job":"App\\Jobs\\Export","duration_ms":3009}', "NO_WORKER_INCIDENT"),
        ("Maximum execution time of 9 seconds exceeded in Illuminate/Queue/Worker.php", "PROCESS_TIMEOUT"),
        ("Redis server went away", "BACKEND_UNREACHABLE"),
        ("read error on connection to cache:6379", "BACKEND_UNREACHABLE"),
        ("Error while reading line from the server. [tcp://cache:6379]", "BACKEND_UNREACHABLE"),
        ("Connection refused [tcp://cache:6379]", "BACKEND_UNREACHABLE"),
        ("SQLSTATE[08006] [7] could not connect to server", "BACKEND_UNREACHABLE"),
        ("SQLSTATE[42S02]: Not found: 1146 Table 'shop.jobs' doesn't exist", "BACKEND_UNREACHABLE"),
        ("could not find driver (SQL: select * from `jobs` where `queue` = default)", "BACKEND_UNREACHABLE"),
        ("READONLY You can't write against a read only replica.", "BACKEND_UNREACHABLE"),
        ("Oops\n#0 /a/Worker.php(9): Illuminate\\Queue\\Worker->getNextJob()", "BACKEND_UNREACHABLE"),
        ("cURL error 28: Resolving timed out after 10000 milliseconds", "CLIENT_TIMEOUT"),
        (r"Call to undefined function Illuminate\Queue\pcntl_async_signals()", "CRASH"),
        ("No such customer at /srv/app/app/Jobs/Export.php:31", "JOB_FAILED"),
    ],
)
def test_entry_is_found_in_the_middle_of_a_long_log(message, verdict):
    answer = classify({"log": f"{NOISE * 2500}[2025-03-04 10:00:00] production.ERROR: {message}\n{NOISE * 9}"})
    assert (answer.verdict, answer.evidence[0].line) == (verdict, 2501)


@pytest.mark.parametrize(
    "text",
    [
        "Killed",
        "queue:queue_00 RUNNING pid 4, uptime 0:00:09",
        r"2025-03-04 10:00:00 App\Jobs\Export ... RUNNING",
        "'retry_after' => 90,",
        "`php artisan queue:work --timeout=120`",
        "```\nexited: queue_00 (exit status 1; not expected)\n```",
    ],
)
def test_evidence_is_recognised(text):
    assert holds_evidence(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "thanks",
        "I killed it",
        "killed it",
        "timeout again?",
        "the job timed out",
        "SendMail has timed out again I think",
        "is queue:work still running?",
        "should we bump retry_after?",
        "horizon is running I think",
        "everything STOPPED",
        "Started looking into it.",
        "Stopping now, lunch",
        "waiting for dana to stop",
        "Processing: later",
        "it was 137",
        "137",
        "Connection refused again",
        "Up 2 days in a row with this",
        "dana Up 3 hours already",
        "that job took 50s yesterday",
        "JOB_TIMEOUT=120\nWORKER_TIMEOUT=60",
        "worker: started",
    ],
)
def test_chatter_is_not_evidence(text):
    assert not holds_evidence(text)


def test_events_are_equal_by_their_kind_and_what_they_say():
    first, second = lines_of("one\ntwo")
    same = {JobTimedOut(first, "Export", 60), JobTimedOut(second, "Export", 60)}
    others = {JobTimedOut(first, "Export", 90), SlowJob(first, "Export", 60)}
    assert (len(same), len(same | others)) == (1, 3)
