"""A table gives the same answer in any case, order of columns and style of border."""

import csv
import io
import random

import pytest

from bot import classify

STYLES = {
    "gaps": "   ".join,
    "tabs": "\t".join,
    "mysql": lambda cells: f"| {' | '.join(cells)} |",
    "psql": lambda cells: f" {' | '.join(cells)}",
    "box": lambda cells: f"│ {' │ '.join(cells)} │",
    "quoted in a mail": lambda cells: f"> {'   '.join(cells)}",
    "commas": lambda cells: as_csv(cells, ","),
    "semicolons": lambda cells: as_csv(cells, ";"),
}
PODS = [
    ["name", "ready", "status", "restarts", "age"],
    ["queue-6c8d7f9b5-q4w2z", "0/1", "CrashLoopBackOff", "9 (41s ago)", "2d"],
    ["queue-6c8d7f9b5-b4w2k", "1/1", "Running", "0", "2d"],
]
FAILED = [
    ["id", "queue", "job", "exception", "failed_at"],
    ["4", "mail", "App\\Jobs\\Warm", "ErrorException: No tier", "2026-04-14 08:10:02"],
    ["9", "mail", "App\\Jobs\\Sum", "DomainException: No ledger, no sum", "2026-04-14 08:21:40"],
]
TABLES = {
    "pods": (PODS, "RESTART_LOOP", "1 of 2"),
    "failed_jobs": (FAILED, "JOB_FAILED", "No ledger, no sum"),
    "pm2": (
        [
            ["id", "name", "mode", "↺", "status"],
            ["0", "queue", "fork", "0", "online"],
            ["1", "queue", "fork", "15", "errored"],
        ],
        "SUPERVISOR_GAVE_UP",
        "1 of 2",
    ),
    "workload": (
        [["queue", "jobs", "processes", "wait"], ["mail", "4,210", "3", "12 minutes"]],
        "QUEUE_BACKLOG",
        "4,210 jobs wait on redis:mail",
    ),
    "jobs": (
        [
            ["id", "queue", "attempts", "reserved_at"],
            ["1", "mail", "0", "NULL"],
            ["2", "mail", "0", "NULL"],
            ["3", "mail", "1", "1776154900"],
        ],
        "INSUFFICIENT_LOG",
        "2 jobs wait on database:mail",
    ),
}


def as_csv(cells, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="").writerow(cells)
    return text.getvalue()


def answer_to(rows, style="gaps"):
    return classify({"paste": "\n".join(map(STYLES[style], rows))})


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("name", TABLES)
def test_a_table_in_any_case_order_and_style(name, style):
    (header, *rows), verdict, words = TABLES[name]
    rng = random.Random(name + style)
    for spelled in (str.lower, str.upper, str.title):
        order = rng.sample(range(len(header)), len(header))
        table = [[row[place] for place in order] for row in (list(map(spelled, header)), *rows)]
        answer = answer_to(table, style)
        assert answer.verdict == verdict, table
        assert words in f"{answer.summary} {answer.pool_summary}", table


def test_a_job_and_its_error_come_from_one_row():
    told = {finding.job: finding.summary for finding in answer_to(FAILED).findings}
    assert "No tier" in told["App\\Jobs\\Warm"]
    assert "No ledger" in told["App\\Jobs\\Sum"]


@pytest.mark.parametrize("style", STYLES)
def test_a_row_that_cannot_be_read_keeps_the_pool_from_up(style):
    assert answer_to([PODS[0], PODS[2]], style).pool == "up"
    assert answer_to([PODS[0], ["queue-6c8d7f9b5-q4w2z", "0/1", "Wedged", "9", "2d"], PODS[2]], style).pool == "unknown"


def test_a_web_pod_that_is_starting_leaves_the_workers_up():
    assert answer_to([PODS[0], PODS[2], ["web-6c8d7f9b5-q4w2z", "0/1", "Init:0/1", "0", "2s"]]).pool == "up"


def test_a_state_with_not_before_it_is_not_that_state():
    assert answer_to([["Name", "Status"], ["mail-queue", "Not running"]]).pool == "unknown"


def test_one_list_of_a_restless_pm2_app_is_no_loop_yet():
    table = [["id", "name", "mode", "uptime", "↺", "status"], ["0", "queue", "fork", "0s", "812", "online"]]
    answer = answer_to(table)
    assert (answer.verdict == "RESTART_LOOP", answer.pool) == (False, "unknown")


@pytest.mark.parametrize("gutter", ["{:6}\t{}", "{:<4} {}", "{} {}", "{:4}   │ {}"])
def test_an_editors_line_numbers_are_no_part_of_a_file(gutter):
    lines = ["[program:queue]", "; stopwaitsecs=900", "command=php artisan queue:work --timeout=120", "stopwaitsecs=30"]
    answer = classify({"paste": "\n".join(gutter.format(*pair) for pair in enumerate(lines, 8))})
    assert answer.facts.worker_timeout.value == 120
    assert "STOP_WAIT_BELOW_TIMEOUT" in [warning.id for warning in answer.warnings]
