"""What a look by the collector proves, and what a later look takes back."""

import re
import textwrap
from datetime import datetime, timedelta

import pytest

from bot import classify
from bot.intake.redaction import redact
from tests.classifier.cases import FOLDERS, some_of

LOOKS = {case.name: case for case in FOLDERS if case.name.startswith(("collected/", "looks/"))}


def output_of(name):
    return "".join(LOOKS[name].sources.values())


@pytest.mark.parametrize(
    ("name", "is_idle"),
    [
        ("ok-idle", True),
        ("ok-busy", False),
        ("ok-few-failures", False),
        ("ok-horizon-burst", False),
        ("ok-rate-limited", False),
    ],
)
def test_an_all_clear_is_idle_unless_a_job_is_seen_to_finish(name, is_idle):
    answer = LOOKS[f"collected/{name}"].answer()
    assert (answer.all_clear, answer.idle) == (True, is_idle)


def test_a_job_that_left_the_queue_is_no_finish_if_one_failed_meanwhile():
    during_the_look = output_of("collected/ok-few-failures").replace(
        "2026-12-31 17:20:08 App", "2026-12-31 17:21:05 App"
    )
    assert not classify({"look": during_the_look}).all_clear


def test_a_status_that_only_root_may_ask_for_does_not_withhold_the_all_clear():
    refusal = "(failed: www-data may not use supervisorctl; run the collector with sudo)\n"
    text, count = re.subn(r"(?m)(?:^worker-\S+ +RUNNING .*\n)+", refusal, output_of("collected/ok-busy"))
    assert count == 1
    assert classify({"look": text}).all_clear
    assert not classify({"look": text.replace(refusal, "(failed: supervisorctl did not answer in time)\n")}).all_clear


RUNS = [case for case in LOOKS.values() if case.name.startswith("looks/")]
FAULTS = [case for case in RUNS if case.all_clear is False]


def on_another_host(text):
    return re.sub(r"(?m)^place host=\S+", "place host=web9", text)


def later(text, hours):
    """The same run, some hours on."""
    text = re.sub(r"\b17\d{8}\b", lambda found: str(int(found[0]) + hours * 3600), text)
    return re.sub(
        r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d",
        lambda found: str(datetime.fromisoformat(found[0]) + timedelta(hours=hours)),
        text,
    )


def healthy_twin(case):
    return output_of("looks/busy-redis" if "default=redis" in output_of(case.name) else "looks/busy-mariadb")


@some_of(RUNS, 25)
def test_after_a_look_only_the_owner_is_missing_and_every_line_is_read(case):
    answer = classify({"look": redact(output_of(case.name))})
    assert answer.verdict in case.verdict
    assert {warning.id for warning in answer.warnings} >= set(case.warnings)
    assert (answer.missing, answer.unread) == (["owner"], [])


@some_of(FAULTS, 20)
def test_a_healthy_server_does_not_clear_another(case):
    other = on_another_host(healthy_twin(case))
    assert not classify({"web1": output_of(case.name), "web9": other}).all_clear
    assert not classify({"both": other + output_of(case.name)}).all_clear


@pytest.mark.parametrize(
    "name",
    ["connection-sync-mariadb", "table-locked-mariadb", "stuck-unique-lock-redis", "deploy-without-restart-redis"],
)
def test_a_later_look_at_the_same_server_shows_the_fix(name):
    case = LOOKS[f"looks/{name}"]
    answer = classify({"before": output_of(case.name), "after": later(healthy_twin(case), 1)})
    assert (answer.all_clear, answer.idle, answer.warnings) == (True, False, [])


@pytest.mark.parametrize("width", [60, 100])
@pytest.mark.parametrize("name", ["job-runs-twice-redis", "unlisted-redis-full"])
def test_a_fault_is_not_lost_when_the_rows_are_wrapped(name, width):
    wrapped = "\n".join(textwrap.fill(line, width) for line in output_of(f"looks/{name}").splitlines())
    assert not classify({"look": wrapped}).all_clear


def test_a_timeout_stays_explained_once_its_job_is_no_longer_held():
    answer = classify(
        {"before": output_of("looks/plain-timeout-redis"), "after": later(output_of("looks/busy-redis"), 1)}
    )
    assert (answer.verdict, answer.job, answer.all_clear) == (
        "JOB_TIMEOUT_THEN_DEFAULT_KILL",
        r"App\Jobs\ImportOrders",
        True,
    )


def test_a_held_job_explains_a_kill_on_a_server_that_is_not_in_utc():
    def in_berlin(found):
        return str(datetime.fromisoformat(found[0]) + timedelta(hours=1))

    text = re.sub(
        r"(?m)^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?=,| \+0000)", in_berlin, output_of("looks/plain-timeout-redis")
    )
    assert classify({"look": text.replace(" +0000", " +0100")}).verdict == "JOB_TIMEOUT_THEN_DEFAULT_KILL"


@pytest.mark.parametrize("part", [slice(30), slice(-12, None)], ids=["head", "tail"])
def test_part_of_one_servers_output_is_not_made_up_for_by_another_server(part):
    cut = "\n".join(output_of("looks/every-job-fails-redis").splitlines()[part])
    other = on_another_host(output_of("looks/busy-redis"))
    assert not classify({"web9": other, "web1": cut}).all_clear
    assert part.start or not classify({"web1": cut, "web9": other}).all_clear


def test_a_whole_run_makes_up_for_one_that_was_cut_short_on_the_same_server():
    whole = output_of("looks/busy-redis")
    assert classify({"first": whole[:600], "second": whole}).all_clear


def test_an_old_healthy_run_sent_for_comparison_clears_nothing():
    sources = {
        "now": output_of("collected/stopped-seen-without-root"),
        "this morning": later(output_of("looks/busy-mariadb"), -5),
    }
    assert not classify(sources).all_clear
    assert classify({**sources, "after the fix": later(output_of("looks/busy-mariadb"), 1)}).all_clear


def test_a_count_does_not_show_that_redis_takes_writes_again():
    full = output_of("looks/unlisted-redis-full")
    assert not classify({"look": full, "count": "  [redis] default ........ [0] OK"}).all_clear
    assert classify({"look": full, "again": later(output_of("looks/busy-redis"), 2)}).all_clear


def test_a_pod_replaces_only_the_pods_of_its_own_deployment():
    broken = output_of("looks/blocked-on-a-socket-redis").replace("host=web1", "host=mailer-6c8d7f9b5-q4w2z")
    healthy = later(output_of("looks/busy-redis"), 2)
    assert classify({"a": broken, "b": healthy.replace("host=web1", "host=mailer-7d8d7f9b5-b4w2k")}).all_clear
    assert not classify({"a": broken, "b": healthy.replace("host=web1", "host=worker-7d8d7f9b5-b4w2k")}).all_clear


def rows_at(stamp):
    return f"  {stamp} App\\Jobs\\Sync ... RUNNING\n  {stamp} App\\Jobs\\Sync ... 9.00ms DONE\n"


def test_a_run_from_days_before_the_log_is_no_all_clear():
    run = output_of("looks/busy-redis")
    assert classify({"log": rows_at("2026-12-31 19:03:40"), "run": run}).all_clear
    assert not classify({"log": rows_at("2027-01-09 10:00:00"), "run": run}).all_clear


def test_the_done_rows_of_released_jobs_are_no_finish():
    run = output_of("looks/busy-redis").replace("worker.log\n(none)\n", "worker.log\n" + rows_at("2026-12-31 19:03:42"))
    run = run.replace("left=12 finished=12", "left=0 finished=0")
    assert not classify({"run": run}).idle
    assert classify({"run": run.replace("released=0", "released=3")}).idle


@pytest.mark.parametrize("name", ["deploy-without-restart-redis", "staging-takes-jobs-redis"])
def test_old_done_rows_below_a_danger_that_the_collector_sees_do_not_end_it(name):
    rows = rows_at("2026-12-30 09:00:00") + rows_at("2026-12-30 09:30:00")
    run, count = re.subn(r"(?<=worker\.log\n)\(none\)\n", lambda _: rows, output_of(f"looks/{name}"))
    answer = classify({"run": run})
    assert count == 1
    assert {warning.id for warning in answer.warnings} >= set(LOOKS[f"looks/{name}"].warnings)
    assert not answer.all_clear
