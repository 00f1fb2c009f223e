"""The shortcuts for huge logs must store what the long way stores."""

import io
import random

import pytest

from benchmarks.classify import MB, app_lines, log_of
from bot.classifier import condense
from bot.classifier.skimming import skim
from bot.intake import read_file, redact

ENTRY = '[2026-03-04 10:00:00] production.INFO: Order paid {"customer":"Ann Lee"}\n'


def stored(text, **more):
    [source] = read_file("laravel.log", io.BytesIO(text.encode()), read_screenshot=None, keep=condense, **more)
    return source.text


def test_skimming_changes_nothing_that_is_stored():
    slow = '[2026-03-04 10:00:00] production.INFO: Job timed out {"job":"App\\\\Jobs\\\\Export","who":"Ann Lee"}\n'
    log = log_of(app_lines, 2 * MB) + slow + ENTRY * 9
    assert "Job timed out" in stored(log, skim=skim)
    assert stored(log, skim=skim) == stored(log)


def test_only_whole_entries_that_nothing_reads_are_cut():
    two_lines = '[2026-03-04 10:00:00] production.INFO: Shipped {"address":"1 Main St\nLeeds"}\n'
    first, second = skim([ENTRY, ENTRY + two_lines + ENTRY])
    assert (first, second) == (ENTRY, f"[2026-03-04 10:00:00] production.INFO: \n{two_lines}{ENTRY}")


@pytest.mark.parametrize(
    "row", ["  2026-03-04 10:00:00 App\\Jobs\\Send {} .... 9.10ms DONE", "[2026-03-04 10:00:00][{}] Processed:  Send"]
)
def test_a_secret_among_job_rows_goes(row):
    rng = random.Random(1)
    rows = [row.format("".join(rng.choices("abcXYZ123", k=32))) for _ in range(20)]
    text = "\n".join([*rows[:10], "DB_PASSWORD=hunter22", rows[10] + " token=hunter22", *rows[11:], ""])
    assert redact(text) == text.replace("hunter22", "[redacted]")
