"""The parts of an answer beyond its verdict: facts, counts, sentences and the next step."""

import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from bot import classifier, classify
from bot.classifier.answer import TYPED, Fact
from bot.classifier.report.warnings import CHECKS
from bot.classifier.verdicts import Verdict
from tests.classifier.cases import CASES

ROOT = Path(__file__).parents[2]
KILL = "2025-03-04 10:01:05,700 INFO exited: queue_00 (terminated by SIGKILL; not expected)"


def answer_to(name):
    return next(case for case in CASES if case.name == name).answer()


def test_no_sources_ask_for_the_collector():
    answer = classify({}, last_exit="SIGKILL")
    assert (answer.verdict, answer.pool) == ("INSUFFICIENT_LOG", "unknown")
    assert answer.next_step.is_collector
    assert answer.missing == ["owner", "job_timeout", "worker_timeout"]


def test_typed_values_count_and_placeholders_do_not():
    facts = classify({}, owner="@dana", job_timeout="2m", worker_timeout="?", last_exit="none").facts
    assert (facts.owner, facts.job_timeout) == (Fact("dana", TYPED), Fact(120, TYPED))
    assert (facts.worker_timeout, facts.last_exit) == (None, Fact("none", TYPED))


def test_evidence_stands_against_a_typed_value_and_both_are_kept():
    log = f"  2025-03-04 10:00:35 App\\Jobs\\Export .. RUNNING\n{KILL}"
    answer = classify({"conf": "php artisan queue:work", "log": log}, worker_timeout=30, last_exit="exit status 1")
    assert answer.verdict == "SIGNAL_DEATH_NOT_YET_A_TIMEOUT"
    assert answer.facts.worker_timeout == Fact(60, "conf", typed=30)
    assert answer.facts.last_exit == Fact("terminated by SIGKILL", "log", typed="exit status 1")


def test_137_and_sigkill_do_not_disagree():
    assert classify({"log": KILL}, last_exit=137).facts.last_exit == Fact("terminated by SIGKILL", "log")


def test_a_fallback_is_marked_until_its_variable_is_shown():
    config = {"queue.php": "'retry_after' => env('DB_QUEUE_RETRY_AFTER', 90),"}
    assert classify(config).facts.retry_after == Fact(90, "queue.php", fallback=True)
    assert classify({**config, ".env": "DB_QUEUE_RETRY_AFTER=400"}).facts.retry_after == Fact(400, ".env")


def test_an_assumed_default_is_not_printed_as_a_timeout():
    answer = answer_to("timeouts/default-fits")
    assert answer.confidence == "likely"
    assert "worker_timeout" in answer.missing
    assert "60 s timeout" not in answer.summary


def test_the_pool_is_counted_and_dated():
    answer = answer_to("captured/timeout-tries1-laravel13")
    assert answer.pool_summary == "The pool is up as of 2026-12-31 03:40:13: 1 of 3 exited, back in 1 s."
    assert (answer.program, answer.job) == ("emails", r"App\Jobs\RebuildSearchIndex")
    assert (answer.confidence, answer.all_clear, answer.next_step.is_collector) == ("confirmed", False, True)


@pytest.mark.parametrize(
    ("states", "sentence"),
    [
        (["FATAL", "FATAL"], "down: both workers have failed to start"),
        (["STOPPED"], "down: the worker is stopped"),
        (["EXITED"] * 3, "down: all 3 workers have exited"),
        (["EXITED", "FATAL"], "down: both workers are out"),
        (
            ["BACKOFF", "RUNNING pid 7, uptime 1:00:00"],
            "degraded: 1 of 2 workers is dying in a loop, with 1 still running",
        ),
    ],
)
def test_an_outage_is_told_in_a_sentence(states, sentence):
    rows = "\n".join(f"queue:queue_0{n}   {state}" for n, state in enumerate(states))
    assert classify({"status": rows}).pool_summary == f"The pool is {sentence}."


def test_a_failed_poll_gives_its_reason():
    assert "Table 'crm.jobs' doesn't exist" in answer_to("polls/jobs-table").summary


def test_without_a_finished_job_only_the_processes_are_said_to_run():
    answer = answer_to("constructed/timeout-exit-124")
    assert answer.pool_summary.startswith("The workers are running as of 2026-11-09 14:20:53")
    assert answer.next_step.is_collector


def test_repeated_timeouts_are_one_finding_with_a_count():
    findings = answer_to("captured/timeout-retries-exhausted-laravel12").findings
    assert [(one.verdict, one.count) for one in findings] == [("JOB_TIMEOUT_THEN_DEFAULT_KILL", 2)]


def test_used_up_attempts_are_traced_to_the_death_before_them():
    answer = answer_to("captured/kill9-then-max-attempts-laravel12")
    assert [one.verdict for one in answer.findings] == ["SIGNAL_DEATH_NOT_YET_A_TIMEOUT"]
    assert any("attempted too many times" in cited.text for cited in answer.evidence)


def test_an_outage_that_is_over_is_marked():
    assert answer_to("captured/fatal-recovered-laravel12").findings[0].is_over


def test_another_programs_outage_is_listed_and_does_not_lead():
    answer = answer_to("reported/trap-fpm-fatal-worker-up")
    assert [(one.verdict, one.program) for one in answer.findings[1:]] == [("SUPERVISOR_GAVE_UP", "php-fpm")]
    assert [(one.name, one.role, one.pool) for one in answer.programs] == [
        ("app-queue", "queue", "up"),
        ("php-fpm", "other", "down"),
        ("nginx", "other", "up"),
    ]


def test_an_unclear_role_is_asked_about():
    assert "Is reports a queue worker?" in answer_to("supervisor/status-unclear-role").next_step.ask


def test_a_stand_in_name_is_no_program():
    assert answer_to("platforms/inspect-not-oom").program is None


def test_the_version_is_read_and_kept_out_of_the_summary():
    answer = classify({"log": f"Laravel Framework 13.33.0\n{KILL}"})
    assert answer.laravel_version == "13.33.0"
    assert "13.33" not in answer.summary + answer.pool_summary


def test_only_a_line_feed_counts_as_a_line():
    assert classify({"log": f"a\x0cb\u2028c\r\n\r\n{KILL}"}).evidence[0].line == 3


def test_a_lone_carriage_return_parts_records_within_one_line():
    answer = classify({"log": f"success: queue_00 entered RUNNING state\r{KILL}\r"})
    assert (answer.verdict, answer.pool, answer.evidence[0].line) == ("SIGNAL_DEATH_NOT_YET_A_TIMEOUT", "unknown", 1)


def test_a_flood_of_findings_is_bounded():
    lines = (f"[2025-03-04 10:00:00] production.ERROR: App\\Jobs\\J{n} has timed out. {'x' * 900}" for n in range(300))
    answer = classify({"log": "\n".join(lines)})
    assert len(answer.findings) == 50
    assert answer.evidence[0].text.endswith("x…")


@pytest.mark.parametrize("name", ["--help-worker", "a\\x2d;reboot-worker", "$(reboot)-worker", "it's-worker"])
@pytest.mark.parametrize(
    "line",
    [
        "exited: {} (exit status 1; not expected)",
        "{}.service: Main process exited, code=killed, status=9/KILL",
        "Mar 04 10:00:00 web1 systemd[1]: Started {}.",
        "{} exited with code 137",
    ],
)
def test_a_pasted_name_cannot_change_a_command(line, name):
    words = shlex.split(classify({"log": line.format(name)}).next_step.command)
    assert not [word for word in words if "reboot" in word or word.startswith("--help")]


def test_every_verdict_and_warning_is_reached_and_documented():
    """test_cases.py holds each case to its label."""
    page = (ROOT / "docs" / "verdicts.md").read_text(encoding="utf-8")
    assert {case.verdict[0] for case in CASES if len(case.verdict) == 1} == set(Verdict)
    unraised = set(CHECKS) - {name for case in CASES for name in case.warnings}
    tests = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "tests").rglob("*.py"))
    assert [name for name in unraised if name not in tests] == []
    assert [name for name in (*Verdict, *CHECKS) if f"`{name}`" not in page] == []


def test_importing_the_library_loads_no_slack_ocr_or_database_code():
    script = "import sys; before = set(sys.modules); import bot; print(*set(sys.modules) - before)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True, cwd=ROOT)
    assert {name.partition(".")[0] for name in loaded.stdout.split()} - sys.stdlib_module_names <= {
        "ahocorasick_rs",
        "bot",
        "webencodings",
    }


def test_a_misspelt_typed_value_is_refused_and_not_dropped():
    with pytest.raises(TypeError, match="job_timout"):
        classifier.classify({}, job_timout=60)
