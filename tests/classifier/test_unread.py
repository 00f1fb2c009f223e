"""Nothing vanishes: a line that looks like trouble is quoted and stops any reassurance. Talk and health do not."""

import pytest

from bot import classify
from bot.classifier import condense, holds_evidence
from tests.classifier.cases import CASES

HEALTHY = """$ sudo supervisorctl status
queue:queue_00   RUNNING   pid 4410, uptime 5:12:09
$ php artisan queue:monitor redis:default
  [redis] default ........ [0] OK
$ tail worker.log
  2025-03-04 10:00:00 App\\Jobs\\Mail ...... RUNNING
  2025-03-04 10:00:01 App\\Jobs\\Mail ...... 1s DONE
"""
TILES = """Jobs Past Hour   Failed Jobs Past 7 Days   Status
13   {failed}   Active
Total Processes   Max Wait Time
3
Queue   Jobs   Processes   Wait
default   0   3   A few seconds
"""
ODD_LINES = [
    "  2025-03-04 10:00:09 App\\Jobs\\Mail ...... 12ms ABORTED",
    "2025-03-04 10:00:09 consumer 3 could not renew its lease",
    "ERROR: the lease on shard 4 was lost",
    'level=error msg="consumer is gone"',
]


@pytest.mark.parametrize("odd", ODD_LINES)
def test_an_unread_line_is_quoted_and_withholds_the_all_clear(odd):
    assert classify({"log": HEALTHY}).all_clear
    for text in (HEALTHY + odd, condense([HEALTHY + odd])):
        answer = classify({"log": text})
        assert not answer.all_clear
        assert "Nothing here shows" not in answer.summary
        assert " ".join(odd.split()) in answer.summary


@pytest.mark.parametrize("odd", ODD_LINES)
def test_an_unread_line_survives_in_a_huge_log(odd):
    noise = "GET /shop 200\n" * 20_000
    answer = classify({"log": condense([noise, odd, "\n", noise])})
    assert [(one.line, one.text) for one in answer.unread] == [(20_001, odd.strip())]
    assert answer.summary.startswith("I don't recognise this line")


def test_a_row_with_an_unknown_end_leaves_no_job_open():
    text = (
        "$ php artisan queue:work --timeout=60\n"
        "  2025-03-04 10:00:00 App\\Jobs\\Mail ...... RUNNING\n"
        "{}"
        "2025-03-04 10:01:00,400 INFO exited: queue_00 (terminated by SIGKILL; not expected)"
    )
    assert classify({"log": text.format("")}).verdict == "JOB_TIMEOUT_THEN_DEFAULT_KILL"
    odd = "  2025-03-04 10:00:45 App\\Jobs\\Mail ...... 45s FERTIG\n"
    assert classify({"log": text.format(odd)}).verdict == "SIGNAL_DEATH_NOT_YET_A_TIMEOUT"


def test_an_odd_line_is_outlived_once_jobs_finish_an_hour_later():
    assert classify({"old": "2025-03-04 08:00:00 consumer 3 could not renew its lease", "log": HEALTHY}).all_clear


def test_a_database_containers_error_is_not_the_workers():
    assert classify({"db": "db-1  | ERROR:  duplicate key value", "log": HEALTHY}).all_clear
    assert not classify({"db": "queue-1  | ERROR:  duplicate key value", "log": HEALTHY}).all_clear


def test_an_unknown_page_is_told_by_its_worst_row():
    page = "Fleet\nmailer   web-1   Healthy   3 days\nmailer   web-2   Crashed   2 min"
    assert classify({"page": page}).summary == 'I don\'t know this page, but it shows "mailer web-2 Crashed 2 min".'


@pytest.mark.parametrize(
    "talk",
    [
        "it failed again, error everywhere",
        "Error, I think, but not sure",
        "we cannot deploy until 10:00:00",
        "workers:  dead",
        "the fatal one is web-2",
        "App\\Jobs\\Mail is the slow one",
        "critical: please look at this",
    ],
)
def test_talk_is_never_unread(talk):
    answer = classify({"log": HEALTHY, "message": talk})
    assert (answer.unread, answer.all_clear, holds_evidence(talk)) == ([], True, False)


def test_no_healthy_run_has_an_unread_line():
    healthy = [case for case in CASES if "/ok-" in case.name or "/healthy" in case.name]
    assert healthy
    assert [(case.name, answer.unread) for case in healthy if (answer := case.answer()).unread] == []


def test_many_failed_jobs_on_a_dashboard_are_mentioned():
    assert classify({"page": TILES.format(failed="1,204")}).summary == (
        "Nothing here shows a worker dying. The dashboard counts 1,204 failed jobs in the past 7 days."
    )
    assert "counts" not in classify({"page": TILES.format(failed=2)}).summary


@pytest.mark.parametrize(
    ("page", "is_clear"),
    [
        ("(illegible)\nLaravel Horizon\nDashboard\nOverview\n" + TILES, True),
        ("(illegible)\n(illegible)\nDashboard\nOverview\n" + TILES, False),
        (TILES + "(illegible)", False),
    ],
)
def test_only_a_lone_spot_outside_the_content_blocks_nothing(page, is_clear):
    assert classify({"page": page.format(failed=0)}).all_clear is is_clear
