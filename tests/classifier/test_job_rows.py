"""A job's row is read by its stamp, its name and its last word. The durations are as Carbon prints them."""

import pytest

from bot import classify
from bot.classifier.scanner import Scanner
from bot.classifier.text.line import Source


def row_with(middle):
    text = f"  2025-03-04 10:00:04 App\\Jobs\\Mail {middle} DONE"
    [reading] = Scanner(Source("", 0)).scan_without_shortcuts(text).readings
    [row] = reading.events
    return row.job, row.step, row.id, row.took


@pytest.mark.parametrize(
    ("printed", "took"),
    [
        ("1 Min. 35 Sek.", "1m 35s"),
        ("5 сек.", "5s"),
        ("1分钟35秒", "1m 35s"),
        ("3dk", "3m"),
        ("5 másodperc", "5s"),
        ("2 Std. 5 Min.", ""),
        ("دقيقة 35 ثانية", ""),
    ],
)
def test_a_duration_in_any_language_is_right_or_left_to_the_stamps(printed, took):
    assert row_with(f"...... {printed}") == ("App\\Jobs\\Mail", "done", "", took)
    assert row_with(f"7 redis default  {printed} 24MB") == ("App\\Jobs\\Mail", "done", "7", took)


def test_a_kill_after_a_job_that_finished_in_russian_is_no_timeout():
    text = (
        "$ php artisan queue:work --timeout=60\n"
        "  2025-03-04 10:00:00 App\\Jobs\\Mail ...... RUNNING\n"
        "  2025-03-04 10:00:05 App\\Jobs\\Mail ...... 5 сек. DONE\n"
        "2025-03-04 10:01:00,400 INFO exited: queue_00 (terminated by SIGKILL; not expected)"
    )
    assert classify({"paste": text}).verdict == "SIGNAL_DEATH_NOT_YET_A_TIMEOUT"


def test_a_migration_is_no_job():
    assert classify({"paste": "  2014_10_12_000000_create_users_table ...... 12ms DONE"}).verdict == "INSUFFICIENT_LOG"
