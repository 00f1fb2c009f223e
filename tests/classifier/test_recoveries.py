"""Trouble ends when its own workload is shown to work again, and only then."""

import re
from datetime import timedelta

import pytest

from bot import classify
from bot.classifier import condense
from tests.classifier.cases import FOLDERS, some_of
from tests.classifier.test_invariance import troubles
from tests.classifier.test_looks import later, on_another_host, output_of
from tests.classifier.test_workloads import BOTH_RUN, EMPTY_QUEUE, KILL, LATER, POD, PODS, RUNNING, behind, rows

HEALTHY = output_of("looks/busy-redis")
"""Taken without root, so it has no status."""
FATAL = "shop-worker:shop-worker_0{}   FATAL   Exited too quickly (process log may have details)\n".format
CRASHING = f"{PODS[0]}   0/1   CrashLoopBackOff   6 (40s ago)   22m\n"
BEFORE_THE_FIX = {
    "FATAL": FATAL(0) + FATAL(1),
    "FATAL, with more processes than are left": "".join(map(FATAL, range(4))),
    "no socket": "unix:///var/run/supervisor.sock no such file\n",
    "every job fails": rows("FAIL", 14),
}


@pytest.mark.parametrize("stored", [str, lambda text: condense([text])], ids=["whole", "condensed"])
@pytest.mark.parametrize("trouble", BEFORE_THE_FIX)
def test_a_look_without_root_ends_the_trouble(trouble, stored):
    answer = classify({"report": stored(BEFORE_THE_FIX[trouble]), "look": stored(HEALTHY)})
    assert (answer.all_clear, troubles(answer)) == (True, set())
    assert "2 of 2 running" in answer.pool_summary


def test_but_not_if_its_workers_are_another_programs():
    look = HEALTHY.replace("command=php /srv/shop/current/artisan queue:work", "command=php artisan queue:work mail")
    answer = classify({"report": BEFORE_THE_FIX["FATAL"], "look": look})
    assert (answer.all_clear, troubles(answer)) == (False, {"SUPERVISOR_GAVE_UP"})


def test_nor_if_it_came_before_the_status():
    assert classify({"look": HEALTHY, "report": BEFORE_THE_FIX["FATAL"]}).pool == "down"


def test_a_later_process_list_alone_raises_a_doubt_and_asks():
    listing = "www-data 41 0.1 1.2 91000 42000 ? S 06:00 0:01 php artisan queue:work\n"
    answer = classify({"report": FATAL(0), "ps": listing})
    assert (answer.pool, answer.next_step.is_collector) == ("unknown", True)


FAULTS = [case for case in FOLDERS if case.name.startswith("looks/") and case.all_clear is False]
UNDER_SUPERVISOR = [case for case in FAULTS if "[program:shop-worker]" in output_of(case.name)]


@some_of(UNDER_SUPERVISOR, 15)
def test_a_healthy_look_a_day_later_ends_any_fault_and_its_warnings(case):
    twin = "looks/busy-redis" if "QUEUE_CONNECTION=redis" in output_of(case.name) else "looks/busy-mariadb"
    healthy = later(output_of(twin), 24)
    answer = classify({"first": output_of(case.name), "second": healthy})
    assert (answer.all_clear, troubles(answer)) == (True, set()), answer.pool_summary
    assert answer.warnings == classify({"second": healthy}).warnings


@some_of([case for case in FOLDERS if case.name.startswith("captured/")], 25)
def test_another_servers_look_at_the_queues_ends_nothing(case):
    placed = {name: f"=== queue-triage server: sick ===\n{text}" for name, text in case.sources.items()}
    neighbour = f"=== queue-triage server: well ===\n{RUNNING('queue', 77001)}{EMPTY_QUEUE}"
    assert troubles(case.answer(placed)) <= troubles(case.answer({**placed, "neighbour": neighbour}))


def test_its_own_look_shows_that_the_output_was_only_cut_at_an_open_job():
    log = "  2026-03-02 09:00:00 App\\Jobs\\Mail ...... RUNNING\n$ date\nMon Mar  2 09:15:00 UTC 2026\n"
    sources = {"log": log, "status": RUNNING("queue", 51)}
    assert classify(sources, worker_timeout=60).verdict == "JOB_STUCK"
    assert classify({**sources, "look": EMPTY_QUEUE}, worker_timeout=60).verdict != "JOB_STUCK"


@pytest.mark.parametrize(
    ("command", "is_whole"),
    [
        ("kubectl get pods -n shop", True),
        ("kubectl -n shop get po -l app=queue -o wide", True),
        ("kubectl get pods | grep queue", True),
        (f"kubectl get pod -n shop {PODS[1]}", False),
        ("kubectl get pods --field-selector spec.nodeName=node-2", False),
        ("kubectl get pods | grep -v Crash", False),
        ("kubectl get pods | grep Running", False),
        ("kubectl get pods -l track=stable", False),
    ],
)
def test_a_pod_is_gone_only_if_a_whole_listing_lacks_it(command, is_whole):
    answer = classify({"first": CRASHING + POD(PODS[1]), "later": f"$ {command}\n{POD(PODS[1])}"})
    assert answer.pool == ("up" if is_whole else "degraded")


def test_supervisors_status_may_be_cut_short_so_it_takes_no_process_for_gone():
    cut = f"$ sudo supervisorctl status\n{RUNNING('shop-worker', 51)}"
    assert classify({"first": FATAL(0) + FATAL(1), "later": cut}).pool == "degraded"


def test_a_deployment_whose_pods_are_not_ready_is_not_up_until_they_are():
    sources = {"pods": POD(PODS[0]), "deployment": "queue   0/2   2   0   40d\n"}
    assert classify(sources).pool == "unknown"
    assert classify({**sources, "later": POD(PODS[1])}).pool == "up"


def test_a_server_that_was_reached_by_ssh_is_not_one_whose_workers_have_just_started():
    answer = classify({"report": f"$ ssh web1 sudo supervisorctl status\n{FATAL(0)}", "look": on_another_host(HEALTHY)})
    assert (answer.pool, answer.findings[0].status) == ("unknown", "ongoing")


@pytest.mark.parametrize("second", ["kubectl exec web-b -- supervisorctl status", "ssh web2\n$ supervisorctl status"])
def test_a_worker_that_has_run_for_hours_is_not_the_one_that_was_fatal_in_the_same_paste(second):
    answer = classify({"paste": f"$ supervisorctl status\n{FATAL(0)}$ {second}\n{RUNNING('shop-worker', 51)}"})
    assert (answer.pool, answer.findings[0].status) == ("unknown", "unproved")


WHOSE_LOG = {
    "grep": (BOTH_RUN, lambda name: behind(f"storage/logs/{name}.log:")),
    "Supervisor's own prompt": (BOTH_RUN, lambda name: lambda text: f"supervisor> tail {name}:{name}_00\n{text}"),
    "stern": ("", lambda name: behind(f"{name}-7d9f8c6b5d-x2x4k php ")),
    "a selector": ("", lambda name: lambda text: f"$ kubectl logs -l app={name} --tail=30\n{text}"),
}


@pytest.mark.parametrize("form", WHOSE_LOG)
def test_jobs_of_the_same_class_that_finish_in_another_log_end_nothing(form):
    status, of = WHOSE_LOG[form]
    answer = classify({"status": status, "log": of("billing")(rows("FAIL", 12)) + of("mail")(rows("DONE", 9, LATER))})
    assert answer.verdict == "ALL_JOBS_FAILING"


@pytest.mark.parametrize(("name", "verdict"), [("mail.log", "ALL_JOBS_FAILING"), ("billing.log.1", "JOB_FAILED")])
def test_an_uploaded_log_is_that_of_the_program_that_it_is_named_after(name, verdict):
    sources = {"status": BOTH_RUN, "billing.log": rows("FAIL", 12), name: rows("DONE", 9, LATER)}
    assert classify(sources).verdict == verdict


def test_failures_count_once_beside_a_grep_for_them():
    log = rows("FAIL", 6)
    answer = classify({"log": log, "grep": "".join(re.findall(".*FAIL\n", log))})
    assert [(one.verdict, one.count) for one in answer.findings] == [("JOB_FAILED", 6)]


@pytest.mark.parametrize(
    "trouble",
    [
        f"supervisorctl status\n{BEFORE_THE_FIX['no socket']}root@web1:~# ps aux | grep [a]rtisan\nroot@web1:~#",
        "ls -l storage/framework/down\n-rw-r--r-- 1 www-data www-data 176 Mar  2 08:59 storage/framework/down",
    ],
    ids=["Supervisor is gone", "maintenance"],
)
def test_an_outage_of_one_server_degrades_the_pool(trouble):
    web2 = f"root@web2:~# supervisorctl status\n{RUNNING('queue', 51)}root@web2:~# tail worker.log\n{rows('DONE', 3)}"
    assert classify({"web1": f"root@web1:~# {trouble}"}).pool == "down"
    assert classify({"web1": f"root@web1:~# {trouble}", "web2": web2}).pool == "degraded"


@pytest.mark.parametrize(("clock", "all_clear"), [("11:00:30 +0200", True), ("09:00:30 +0200", False)])
def test_the_offset_that_date_prints_is_honoured(clock, all_clear):
    log = "".join(f"{row[2:21].replace(' ', 'T')}.1Z {row}\n" for row in rows("DONE", 3).splitlines())
    look = f"$ date '+%F %T %z'\n2026-03-02 {clock}\n{EMPTY_QUEUE}"
    assert classify({"paste": f"{RUNNING('queue', 51)}{log}{look}"}).all_clear is all_clear


@pytest.mark.parametrize("row", ["STOPPED   Mar 02 09:00 AM", "FATAL   Exited too quickly"])
def test_horizons_word_on_all_servers_ends_no_outage_of_its_program_on_one(row):
    paste = f"horizon:horizon_00   {row}\n$ php artisan horizon:status\n   INFO  Horizon is running.\n{EMPTY_QUEUE}"
    answer = classify({"paste": paste})
    assert (answer.verdict.rank, answer.findings[0].status, answer.all_clear) == (1, "ongoing", False)


def test_a_partial_fix_degrades_the_pool():
    one_left = re.sub(r"(?m)^(?: +27412 .*|.*'?shop-worker_0\d.*)\n", "", HEALTHY)
    assert classify({"report": BEFORE_THE_FIX["FATAL"], "look": one_left}).pool == "degraded"


SECOND_PROGRAM = "[program:billing-worker]\ncommand=php artisan queue:work --queue=billing\n{}\n[program:shop-worker]"


def test_a_program_that_is_configured_and_has_no_process_rules_out_the_all_clear():
    look = HEALTHY.replace("[program:shop-worker]", SECOND_PROGRAM.format("numprocs=3"))
    answer = classify({"look": look})
    assert (answer.verdict, answer.next_step.command) == ("INSUFFICIENT_LOG", "sudo supervisorctl status")
    assert "5 workers are configured, and the process list has 2" in answer.pool_summary
    status = "billing-worker:billing-worker_00   STOPPED   Not started\n"
    assert classify({"look": look, "status": status}).verdict == "WORKERS_STOPPED"
    numbers = {"billing-worker": range(3), "shop-worker": range(2)}
    started = "".join(RUNNING(name, 27411 + n).replace("_00", f"_0{n}") for name in numbers for n in numbers[name])
    assert classify({"look": look, "status": started.replace("3:00:01", "0:00:40")}).pool == "up"


def test_unless_it_is_not_meant_to_start_by_itself():
    look = HEALTHY.replace("[program:shop-worker]", SECOND_PROGRAM.format("autostart=false"))
    assert classify({"look": look}).all_clear


def test_runits_parent_process_shows_whose_worker_it_is():
    look = re.sub(r"/usr/bin/python3 /usr/bin/supervisord .*", "runsv shop-worker", HEALTHY)
    look = re.sub(r"(?m)^(?:\[program:.*|numprocs.*|.* INFO s.*)\n", "", look)
    status = "down: /etc/service/{}: 120s, normally up\n".format
    assert classify({"status": status("shop-worker"), "look": look}).all_clear
    assert not classify({"status": status("billing-worker"), "look": look}).all_clear


PM2_ROW = "│ 0 │ {} │ default │ N/A │ fork │ 41 │ 2D │ 1 │ online │\n".format
LISTINGS = {
    "heroku ps -a shop": "{}.1: up 2026/03/02 06:00:00 +0000 (~ 3h ago)\n".format,
    "docker compose ps -a": 'shop-{0}-1   shop   "start"   {0}   3 hours ago   Up 3 hours\n'.format,
    "pm2 list": PM2_ROW,
    "kubectl get pods": lambda name: POD(f"{name}-0"),
    "supervisorctl status": lambda name: RUNNING(name, 51),
}


@pytest.mark.parametrize("command", LISTINGS)
def test_workers_that_a_later_listing_lacks_no_longer_count_as_running(command):
    row = LISTINGS[command]
    first = f"$ {command}\n{row('worker')}{row('web')}"
    assert classify({"first": first, "later": first + EMPTY_QUEUE}).all_clear
    assert classify({"first": first, "later": f"$ {command}\n{row('web')}{EMPTY_QUEUE}"}).pool == "unknown"


@pytest.mark.parametrize("command", LISTINGS)
def test_but_they_do_if_it_was_taken_in_another_folder(command):
    row = LISTINGS[command]
    sources = {"first": f"~/shop$ {command}\n{row('worker')}", "later": f"~/blog$ {command}\n{row('web')}{EMPTY_QUEUE}"}
    assert classify(sources).all_clear


@pytest.mark.parametrize("name", ["worker-1.log", "old-worker.log"], ids=["a replica's", "a program's"])
@pytest.mark.parametrize(("days", "verdict"), [(0, "ALL_JOBS_FAILING"), (20, "JOB_FAILED")])
def test_a_log_that_was_left_behind_holds_nothing_back(name, days, verdict):
    old = rows("FAIL", 12, LATER - timedelta(days=days, minutes=1))
    log = behind(f"{name}:")(old) + behind("worker-2.log:")(rows("DONE", 9, LATER))
    assert classify({"log": log}).verdict == verdict


def test_an_error_without_a_stamp_is_not_dated_by_the_log_above_its_own():
    failed = "2026-12-31 18:00:0{},100 INFO ".format
    log = f"{failed(0)}spawned: 'shop-worker_00' with pid 9\n"
    log += f"{failed(1)}exited: shop-worker_00 (exit status 1; not expected)\n"
    log += f"{failed(2)}gave up: shop-worker_00 entered FATAL state, too many start retries too quickly\n"
    error = 'In AppServiceProvider.php line 9:\n\n  Class "App\\Ledger" not found\n\n'
    look = HEALTHY.replace("--- /srv/shop/supervisord.log\n", f"--- /srv/shop/supervisord.log\n{log}")
    answer = classify({"look": look.replace("logs/worker.log\n(none)\n", f"logs/worker.log\n{error * 3}")})
    assert [(one.verdict, one.status) for one in answer.findings] == [("SUPERVISOR_GAVE_UP", "over")]
    assert (answer.all_clear, "Ledger" in answer.summary) == (True, True)


@pytest.mark.parametrize("prefix", ["supervisord.log:", "supervisord.log:1204:", "supervisord.log-1204-"])
def test_greps_prefix_takes_no_year_for_a_line_number(prefix):
    assert classify({"grep": prefix + KILL}).ends_at == "2026-03-02 09:01:00"


@pytest.mark.parametrize(
    ("options", "pool"), [("--namespace=shop", "up"), ("", "degraded"), ("-n shop --context eu", "degraded")]
)
def test_a_listing_of_another_namespace_or_cluster_ends_no_crash_loop(options, pool):
    first, second = f"$ kubectl get pods -n shop\n{CRASHING}", f"$ kubectl get pods {options}\n{POD(PODS[1])}"
    assert classify({"first": first, "second": second}).pool == pool


def test_a_server_that_does_not_answer_is_not_cleared_by_the_next():
    web1 = "$ ssh web1 supervisorctl status\nssh: connect to host web1 port 22: Connection timed out\n"
    well = f"$ ssh {{}} supervisorctl status\n{RUNNING('queue', 51)}{EMPTY_QUEUE}".format
    assert classify({"paste": web1 + well("web2")}).next_step.ask.startswith("On web1: ")
    assert classify({"paste": web1 + well("web2"), "again": well("web1")}).all_clear


@pytest.mark.parametrize("clock", ["date\nMon Mar  2 09:15:00 CET 2026", "date '+%F %T'\n2026-03-02 09:15:00"])
def test_date_ends_the_evidence_in_any_form(clock):
    assert classify({"paste": f"{RUNNING('queue', 51)}$ {clock}"}).ends_at == "2026-03-02 09:15:00"


def test_a_zone_that_is_only_named_does_not_make_the_look_old():
    look = f"$ date\nMon Mar  2 04:00:30 EST 2026\n{EMPTY_QUEUE}"
    assert classify({"paste": f"{RUNNING('queue', 51)}{rows('DONE', 3)}{look}"}).all_clear


def test_a_container_whose_name_looks_like_a_pods_keeps_its_exit():
    assert classify({"log": "shop-production-queue exited with code 137"}).verdict == "SIGNAL_DEATH_NOT_YET_A_TIMEOUT"


def test_an_error_counts_in_a_file_that_is_named_like_another_service():
    error = "[2026-03-02 09:00:00] production.ERROR: No address at /srv/app/app/Jobs/Ship.php:14\n"
    assert classify({"grep": f"storage/logs/cron.log:{error}"}).verdict == "JOB_FAILED"
