"""What a ticket tells its reader to do."""

from dataclasses import replace
from pathlib import Path

import pytest

from bot.classifier.answer import ConfigWarning, Pool, QueueState
from bot.classifier.managers import MANAGERS
from bot.classifier.report.warnings import CHECKS
from bot.classifier.report.warnings_now import WORK_AT_RISK
from bot.classifier.verdicts import Verdict
from bot.filing.evidence import Piece
from bot.filing.statement import Overrule, Statement
from bot.filing.triage import triage
from bot.settings.config import Config
from bot.tickets.markdown import parse
from bot.tickets.render import Templates
from bot.values import Owner
from tests import evidence

TEMPLATES = Templates()


def assessed(text, **said):
    return triage([Piece("log", text)], [Statement(**said)], Config())


def stored(name):
    files = sorted((Path(__file__).parents[1] / "cases" / name).iterdir())
    return triage([Piece(file.name, file.read_text()) for file in files if file.suffix != ".json"], [], Config())


def answering(text="", **fields):
    assessment = assessed(text)
    return replace(assessment, answer=replace(assessment.answer, **fields))


def advice(assessment):
    return TEMPLATES.ticket(assessment).partition("## What to do next")[2].partition("## Forbidden")[0]


@pytest.mark.parametrize(
    ("cause", "title", "told"),
    [(Verdict.OOM_KILL, "Worker killed for memory: ", "in chunks"), (None, "A bug in Laravel: ", "the owner named")],
)
def test_the_owners_cause_leads_the_title_and_the_advice(cause, title, told):
    overrule = Overrule("cause", "A bug in Laravel 11.3.", "dana", Verdict.CRASH, Pool.UP, cause=cause)
    assessment = assessed(evidence.timeout(), owner=Owner("dana"), overrule=overrule)
    assert TEMPLATES.title(assessment).startswith(title)
    assert "11.3" not in TEMPLATES.ticket(assessment).splitlines()[0]
    assert told in advice(assessment)
    assert "socket call" not in advice(assessment)


def test_advice_is_in_the_cases_own_terms():
    assert "set `stopwaitsecs` above 60 s in `[program:media-jobs]`" in advice(stored("captured/deploy-kill-laravel12"))
    assert "supervisorctl start 'emails:*'" in advice(stored("captured/boot-fatal-all-laravel12"))
    assert "supervisorctl start" not in advice(stored("captured/fatal-recovered-laravel12"))


@pytest.mark.parametrize("verdict", Verdict)
def test_advice_names_no_other_manager_and_seeks_no_known_job(verdict):
    for manager in [None, *(manager.name for manager in MANAGERS)]:
        text = advice(answering(verdict=verdict, manager=manager, job="App\\Export", program="mail", next_step=None))
        assert text.strip().startswith("- ")
        assert "None" not in text
        assert "find the job" not in text.lower()
        assert [other.name for other in MANAGERS if other.name != manager and f" {other.name} " in text] == []
        assert manager == "Supervisor" or not any(word in text for word in ("stopwaitsecs", "[program:"))
        assert manager == "Kubernetes" or not any(word in text for word in ("terminationGrace", "liveness"))
    assert "None" not in advice(answering(verdict=verdict))


def test_a_waiting_queue_is_named_in_commands_only_if_it_is_a_plain_word():
    queues = [QueueState(name, "redis", 11, "not_consumed") for name in ("a; reboot", "invoices")]
    text = advice(answering(verdict=Verdict.QUEUE_NOT_CONSUMED, queues=queues))
    assert "`queue:work redis --queue=invoices`" in text
    assert "`php artisan queue:continue redis:invoices`" in text
    assert "reboot" not in text


@pytest.mark.parametrize("warning", CHECKS)
def test_each_warning_says_what_to_do(warning):
    assessment = answering(warnings=[ConfigWarning(warning, "Wrong.")] * 2)
    [items] = [node for node in parse(TEMPLATES.ticket(assessment)).children if node.type == "bullet_list"][:1]
    texts = [item.children[0].children[0].content.splitlines() for item in items.children]
    if warning in WORK_AT_RISK:
        # Its fix is the first thing to do.
        assert advice(assessment).splitlines()[2] != advice(answering()).splitlines()[2]
    else:
        assert [len(lines) for lines in texts] == [2, 2]


@pytest.mark.parametrize(
    ("case", "told", "foreign"),
    [
        ("captured/boot-fatal-all-laravel12", "Fix the error that the first line quotes", "--once"),
        ("captured/spawn-error-laravel12", "PHP never ran", "own output"),
        ("captured/stop-when-empty-fatal-laravel12", "--stop-when-empty", "the error"),
        ("captured/timeout-inside-startsecs-laravel12", "Fix the job that times out", "the error"),
        ("captured/timeout-a-fatal-b-laravel12", "Find the error", "quotes"),
        ("captured/fast-crash-loop-laravel12", "the first line quotes", "Find the error"),
        ("captured/exit0-not-restarted-laravel12", "`autorestart=true` in `[program:shop_worker]`", "on purpose"),
        ("captured/horizon-paused-laravel10", "someone paused `horizon`", "autorestart"),
        ("captured/redis-lost-laravel12", "Check that Redis answers", "database"),
        ("captured/db-lost-laravel12", "reach the database again", "Redis"),
        ("captured/segfault-laravel12", "PHP extensions", "laravel.log"),
        ("reported/exit-255-respawn", "Find the error", "PHP extensions"),
        ("reported/max-execution-time-idle", "Set `max_execution_time` to 0", "queue:listen"),
        ("reported/horizon-master-memory", "`memory_limit` in `config/horizon.php`", "between two jobs"),
        ("reported/maxattempts-new-wording", "is a consequence", "Horizon"),
        ("silent/horizon-no-supervisors", "`environments` in `config/horizon.php`", "autorestart"),
        ("silent/supervisord-shut-down", "what ended Supervisor", "autorestart"),
        ("silent/numprocs-zero", "`numprocs` to 0", "deploy script"),
        ("silent/sigstop", "someone paused", "autorestart"),
        ("silent/wrong-queue", "Run a worker for `database:invoices`", "pause"),
        ("silent/horizon-wrong-queue", "`config/horizon.php` serve `redis:invoices`", "queue:work"),
        ("silent/release-removed-jobs-fail", "Restart the workers through Supervisor", "artisan queue:restart"),
        ("constructed/job-clock-above-retry-after", "already run twice", "failed_jobs"),
    ],
)
def test_advice_follows_the_kind_of_the_finding(case, told, foreign):
    text = advice(stored(case)).partition("**Evidence still wanted")[0]
    assert told in text
    assert foreign not in text


def test_a_locked_account_gets_no_advice_on_table_locks():
    error = "SQLSTATE[HY000] [3118] Access denied for user 'shop'@'%'. Account is locked. (SQL: select * from `jobs`)"
    text = advice(assessed(f"[2025-03-04 10:00:00] production.ERROR: {error}"))
    assert "credentials" in text
    assert "locks" not in text


def test_a_job_named_after_horizon_gets_the_advice_of_any_other():
    steps = ("RUNNING", "3ms FAIL")
    log = "".join(f"  2025-03-04 10:00:{n:02} App\\Jobs\\JOB ...... {step}\n" for n in range(12) for step in steps)
    text = advice(assessed(log.replace("JOB", "SyncHorizonBank")))
    assert "queue:restart" in text
    assert text.replace("SyncHorizonBank", "SyncBank") == advice(assessed(log.replace("JOB", "SyncBank")))


def test_a_fix_is_given_once_unless_the_warning_is_about_another_program():
    assessment = stored("captured/deploy-kill-laravel12")
    assert TEMPLATES.ticket(assessment).count("set `stopwaitsecs`") == 1
    assert TEMPLATES.ticket(stored("captured/exit0-not-restarted-laravel12")).count("`autorestart=true`") == 1
    other = replace(assessment.answer, warnings=[ConfigWarning("STOP_WAIT_BELOW_TIMEOUT", "Too short.", "mail")])
    assert "the longest job's timeout in `[program:mail]`" in TEMPLATES.ticket(replace(assessment, answer=other))


def test_a_mismatch_ticket_opens_with_the_mismatch():
    assert TEMPLATES.ticket(stored("constructed/job-clock-above-retry-after")).startswith("The timeout (120 s) is not")
