"""The all-clear is never given over trouble, and a healthy pool never raises an alarm."""

import random
import re

import pytest

from bot import classify
from tests.classifier.cases import CASES
from tests.classifier.simulated_pool import WATCHED, SimulatedPool

MEANS = ["monitor", "bare_monitor", "jobs_table", "app_report"]
every_means = pytest.mark.parametrize("means", MEANS)
SEEDS = range(25)

CLEARED = [case for case in CASES if case.all_clear]
BAD_NEWS = [
    "other-worker:other-worker_00   FATAL     Exited too quickly (process log may have details)",
    "other-worker:other-worker_00   STOPPED   Mar 04 10:00 AM",
    "  [database] invoices .... [75] OK",
    "[redis] invoices ... [2] OK\nPending jobs ... 2\nReserved jobs ... 0\nOldest pending job ... 9 minutes ago",
    "| redis | invoices | 1800 | ALERT |",
    "sqlite> select queue, count(*) from jobs group by queue;\ninvoices|75",
    "$ redis-cli llen queues:invoices\n900",
    "$ php artisan queue:monitor redis:invoices\nSegmentation fault",
    '[Shop] The "invoices" queue on the "redis" connection has a wait time of 420 seconds.',
    "INFO  Job processing on queue [database:default] has been paused.",
    "INFO  Horizon is paused.",
    "boot error=ParseError at=services.php:38",
    "/dev/sdb1        78G   78G     0 100% /var",
    'The stream or file "/srv/storage/logs/laravel.log" could not be opened in append mode: Permission denied',
    'PHP Fatal error:  Uncaught Error: Class "App\\Billing" not found in /srv/artisan:3',
    "=== step: queues\n(failed: timed out)",
    "".join(
        f"  2031-01-01 10:00:0{n} App\\Jobs\\A ... RUNNING\n  2031-01-01 10:00:0{n} App\\Jobs\\A ... 9ms FAIL\n"
        for n in range(10)
    ),
]


@pytest.mark.parametrize("news", BAD_NEWS, ids=lambda news: news[:40])
def test_bad_news_takes_away_any_all_clear(news):
    rng = random.Random(news)
    for case in rng.sample(CLEARED, 12):
        texts = list(case.sources.values())
        if rng.random() < 0.5:
            texts.append(news)
        else:
            texts[-1] += "\n" + news
        assert not case.answer(dict(enumerate(texts))).all_clear, case.name


@pytest.mark.parametrize("seed", range(5))
def test_bad_news_never_brings_an_all_clear(seed):
    rng = random.Random(seed)
    for case in rng.sample(CASES, 20):
        added = dict(enumerate(rng.sample(BAD_NEWS, rng.randint(1, 3))))
        assert not case.answer({**case.sources, **added}).all_clear, case.name


@pytest.mark.parametrize("case", [case for case in CASES if case.name.startswith("silent/")], ids=lambda one: one.name)
def test_part_of_an_outage_with_its_look_is_no_all_clear(case):
    rng = random.Random(case.name)
    if case.all_clear is False and not case.warnings:
        for _ in range(4):
            names = [name for name in case.sources if name == "x-queue-monitor.txt" or rng.random() < 0.7]
            rng.shuffle(names)
            assert not case.answer({name: case.sources[name] for name in names}).all_clear, names


@every_means
def test_a_healthy_pool_raises_no_outage(means):
    cleared = 0
    for seed in SEEDS:
        rng = random.Random(seed)
        pool = SimulatedPool(rng, load=rng.choice([0, 0.01, 0.1, 0.5]))
        answer = classify(pool.pastes(rng, means))
        assert answer.verdict in ("NO_WORKER_INCIDENT", "INSUFFICIENT_LOG"), (seed, answer.summary)
        cleared += answer.all_clear
    assert cleared >= len(SEEDS) / 2


@every_means
@pytest.mark.parametrize("queue", ["default", "invoices"])
def test_workers_that_stopped_taking_jobs_get_no_all_clear(means, queue):
    for seed in SEEDS:
        rng = random.Random(seed)
        stops_at = rng.choice([100, 500, WATCHED - 5])
        pool = SimulatedPool(rng, load=rng.choice([0.01, 0.1, 0.5]), stops_at=stops_at, queue=queue)
        answer = classify(pool.pastes(rng, means))
        *_, age, _ = pool.state(pool.looked_at)
        if (age or 0) > 30:
            assert not answer.all_clear, (seed, answer.pool_summary)
            assert means != "app_report" or answer.verdict == "QUEUE_NOT_CONSUMED", (seed, answer.summary)


@every_means
def test_an_overloaded_pool_is_neither_clear_nor_down(means):
    for seed in SEEDS:
        rng = random.Random(seed)
        answer = classify(SimulatedPool(rng, load=3).pastes(rng, means))
        assert not answer.all_clear, seed
        assert answer.verdict != "QUEUE_NOT_CONSUMED", (seed, answer.summary)
        assert means != "app_report" or answer.verdict == "QUEUE_BACKLOG", (seed, answer.summary)


def as_a_bare_total(text):
    return re.sub(r"(?m)^  (?:Pending jobs|Delayed jobs|Reserved jobs|Oldest pending job) .*\n", "", text)


def as_a_table(text):
    return re.sub(r"(?m)^  \[(\w+)\] (\S+) \.+ \[(\d+)\] OK.*", r"| \1 | \2 | \3 | OK |", as_a_bare_total(text))


def without_ages(text):
    return re.sub(r"(Oldest pending job \.+) .*", r"\1 N/A", text)


@pytest.mark.parametrize(
    ("driver", "printed"), [("redis", as_a_bare_total), ("redis", as_a_table), ("sqs", without_ages)]
)
def test_the_silent_runs_get_their_answers_or_an_ask_on_other_drivers_and_versions(driver, printed):
    for case in CASES:
        if case.name.startswith("silent/") and not re.search("horizon|wrong-connection", case.name):
            sources = {
                name: re.sub(r"(queue:work |\[|monitor |,)database\b", rf"\1{driver}", text)
                for name, text in case.sources.items()
                if name != "x-jobs-table.txt"
            }
            answer = case.answer({name: printed(text) for name, text in sources.items()})
            asks = printed is not without_ages and answer.pool == "unknown" and answer.next_step
            assert asks or (answer.verdict in case.verdict and answer.pool in case.pool), (case.name, answer.summary)
            assert case.all_clear in (None, answer.all_clear), (case.name, answer.pool_summary)


def test_a_warning_names_the_program_whose_setting_it_is():
    config = "[program:mail]\ncommand=php artisan queue:work\nautostart=false\n"
    assert {warning.id: warning.program for warning in classify({"config": config}).warnings} == {
        "STOP_WAIT_BELOW_TIMEOUT": "mail",
        "CLEAN_EXIT_NOT_RESTARTED": "mail",
        "NOT_STARTED_AT_BOOT": "mail",
    }
