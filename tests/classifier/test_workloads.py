"""Whose line it is, and what a finding says of time and proportion."""

from datetime import datetime, timedelta

import pytest

from bot import classify
from bot.classifier import condense
from bot.classifier.pipeline import explain
from tests.classifier.cases import CASES

START = datetime(2026, 3, 2, 9)
RUNNING = "{0}:{0}_00   RUNNING   pid {1}, uptime 3:00:01\n".format
FATAL = "queue:queue_00   FATAL   Exited too quickly (process log may have details)\n"
EMPTY_QUEUE = "$ php artisan queue:monitor default\n  [redis] default ....... [0] OK\n"
KILL = "2026-03-02 09:01:00,400 INFO exited: queue_00 (terminated by SIGKILL; not expected)\n"
OUT_OF_MEMORY = "Mar  2 09:01:00 {} kernel: Out of memory: Killed process 4777 (php) total-vm:900000kB\n".format
BOOT_ERROR = (
    '[{:%d-%b-%Y %H:%M:%S} UTC] PHP Fatal error:  Uncaught Error: Class "App\\Ledger" not found in /srv/app/a.php:9\n'
)


def case(name):
    return next(one for one in CASES if one.name == name)


def rows(ending, count, start=START, prefix="", job="Charge"):
    stamps = (f"{prefix}  {start + timedelta(seconds=n)} App\\Jobs\\{job} ......" for n in range(count))
    return "".join(f"{row} RUNNING\n{row} 12.00ms {ending}\n" for row in stamps)


def journal(pid):
    return f"Mar 02 09:00:00 web1 php[{pid}]:"


def unit(name, pid):
    return (
        f"● {name}.service - {name} queue\n     Active: active (running) since Mon 2026-03-02 08:00:00 UTC; 1h ago\n"
        f"             └─{pid} /usr/bin/php artisan queue:work\n"
    )


LATER = START + timedelta(minutes=1)
BOTH_RUN = RUNNING("billing", 510) + RUNNING("mail", 511)
TWO_PROGRAMS = {
    "Compose's prefix": lambda n: rows("FAIL", 12, prefix="billing-1  | ") + rows("DONE", n, LATER, "mail-1  | "),
    "tail's headings": lambda n: f"==> billing.log <==\n{rows('FAIL', 12)}==> mail.log <==\n{rows('DONE', n, LATER)}",
    "typed headings": lambda n: f"== billing ==\n{rows('FAIL', 12)}== mail ==\n{rows('DONE', n, LATER)}",
    "docker logs": lambda n: f"$ docker logs billing\n{rows('FAIL', 12)}$ docker logs mail\n{rows('DONE', n, LATER)}",
}


@pytest.mark.parametrize("finished", [10, 6000], ids=["short", "thinned"])
@pytest.mark.parametrize("form", TWO_PROGRAMS)
def test_jobs_that_finish_in_one_program_end_no_failures_in_another(form, finished):
    log = condense([TWO_PROGRAMS[form](finished)])
    answer = classify({"log": log, "status": BOTH_RUN + EMPTY_QUEUE})
    assert (answer.verdict, answer.program, answer.pool) == ("ALL_JOBS_FAILING", "billing", "unknown")
    assert answer.summary.startswith("In billing: The last 12 attempts")


PODS = ("queue-7d9f8c6b5d-x2x4k", "queue-7d9f8c6b5d-m8q2z")
CONTAINER = 'shop-queue-{}   shop   "php artisan queue:work"   queue   3 hours ago   Up 3 hours\n'.format
POD = "{}   1/1   Running   0   3h\n".format


def behind(prefix):
    return lambda text: "".join(prefix + line for line in text.splitlines(keepends=True))


def under(heading):
    return lambda text: f"{heading}\n{text}"


SPAWNED = "2026-03-02 06:00:00,100 INFO spawned: 'queue_00' with pid 7\n"
REPLICAS = {
    "Compose's prefix": (CONTAINER(1) + CONTAINER(2), [behind(f"queue-{n}  | ") for n in (1, 2)]),
    "docker logs": (CONTAINER(1) + CONTAINER(2), [under(f"$ docker logs shop-queue-{n}") for n in (1, 2)]),
    "kubectl's prefix": ("".join(map(POD, PODS)), [behind(f"[pod/{pod}/worker] ") for pod in PODS]),
    "kubectl logs": ("".join(map(POD, PODS)), [under(f"$ kubectl logs {pod}") for pod in PODS]),
    "dynos": (
        "".join(f"worker.{n}: up 2026/03/02 06:00:00 +0000 (~ 3h ago)\n" for n in (1, 2)),
        [behind(f"app[worker.{n}]: ") for n in (1, 2)],
    ),
    "Swarm's tasks": (
        "".join(CONTAINER(n).replace(f"-queue-{n}", f"_queue.{n}.u8w2k4x9d1c7m") for n in (1, 2)),
        [behind(f"shop_queue.{n}.u8w2k4x9d1c7m@node1    | ") for n in (1, 2)],
    ),
    "only ps": (
        "".join(f"www-data {n} 0.1 1.2 91000 42000 ? S 06:00 0:01 php artisan queue:work\n" for n in (41, 42)),
        [behind(f"queue-{n}  | ") for n in (1, 2)],
    ),
    "Supervisor in each container": (
        RUNNING("queue", 7),
        [lambda text, n=n: behind(f"app-{n}  | ")(SPAWNED + text) for n in (1, 2)],
    ),
    "a log for each process": (
        RUNNING("queue", 51) + RUNNING("queue", 52).replace("_00", "_01"),
        [under(f"==> queue_0{n}.log <==") for n in (0, 1)],
    ),
}
ONE_FAILURE = (("FAIL", START), ("DONE", LATER))
IN_A_REPLICA = {
    "ALL_JOBS_FAILING": rows("FAIL", 12),
    "BACKEND_UNREACHABLE": f"[{START}] production.ERROR: Redis server went away\n",
}


@pytest.mark.parametrize("finished", [10, 6000], ids=["short", "thinned"])
@pytest.mark.parametrize("verdict", IN_A_REPLICA)
@pytest.mark.parametrize("form", REPLICAS)
def test_a_healthy_replica_hides_no_trouble_in_another(form, verdict, finished):
    status, (sick, well) = REPLICAS[form]
    log = condense([sick(IN_A_REPLICA[verdict]) + well(rows("DONE", finished, LATER))])
    answer = classify({"log": log, "status": status + EMPTY_QUEUE})
    assert (answer.verdict, answer.pool, answer.all_clear) == (verdict, "unknown", False)
    assert (answer.findings[0].status, answer.findings[0].count) == ("ongoing", 1)


@pytest.mark.parametrize("form", REPLICAS)
def test_a_replicas_own_finished_jobs_end_its_trouble(form):
    status, (sick, well) = REPLICAS[form]
    log = sick(rows("FAIL", 12) + rows("DONE", 3, LATER)) + well(rows("DONE", 10, LATER, job="Greet"))
    assert classify({"log": log, "status": status + EMPTY_QUEUE}).all_clear


def test_the_failing_replica_is_named_though_it_takes_turns_with_a_healthy_one():
    turns = (
        rows("FAIL", 1, at, "queue-1  | ") + rows("DONE", 1, at, "queue-2  | ")
        for at in (START + timedelta(seconds=n) for n in range(12))
    )
    assert classify({"log": "".join(turns)}).summary.startswith("In queue-1: The last 12 attempts")


def test_a_healthy_replicas_jobs_do_not_pass_for_those_of_one_in_a_loop():
    event = "{}.1Z container {} 0123456789ab (exitCode=12, name=shop-queue-1)\n".format
    times = [(START + timedelta(seconds=n)).isoformat() for n in range(9)]
    events = "".join(event(at, "die" if n % 2 else "start") for n, at in enumerate(times))
    assert classify({"events": events, "log": rows("DONE", 20, prefix="queue-2  | ")}).verdict == "RESTART_LOOP"


def test_failures_that_are_spread_over_replicas_add_up():
    log = rows("FAIL", 6, prefix="queue-1  | ") + rows("FAIL", 6, LATER, "queue-2  | ")
    assert classify({"log": log}).verdict == "ALL_JOBS_FAILING"


def test_a_replica_that_a_later_listing_lacks_is_gone():
    old, new = REPLICAS["kubectl logs"][1]
    log = old(rows("FAIL", 12)) + new(rows("DONE", 10, LATER))
    assert classify({"log": log, "status": f"$ kubectl get pods\n{POD(PODS[1])}{EMPTY_QUEUE}"}).all_clear


def test_yesterdays_log_is_no_replica():
    log = f"==> queue-2026-03-01.log <==\n{rows('FAIL', 12)}==> queue-2026-03-02.log <==\n{rows('DONE', 3, LATER)}"
    rotated = log.replace("-2026-03-01.log", ".log.2").replace("-2026-03-02.log", ".log.1")
    assert [classify({"log": one}).verdict for one in (log, rotated)] == ["JOB_FAILED"] * 2


@pytest.mark.parametrize("replicas", [50, 51])
def test_more_replicas_in_trouble_than_are_judged_get_no_all_clear(replicas):
    log = "".join(rows(end, 1, at, f"queue-{n}  | ") for n in range(replicas) for end, at in ONE_FAILURE)
    status = "".join(map(CONTAINER, range(replicas)))
    assert classify({"log": log, "status": status + EMPTY_QUEUE}).all_clear is (replicas == 50)


def test_a_pid_in_the_journal_shows_whose_row_it_is():
    log = rows("FAIL", 12, prefix=journal(510)) + rows("DONE", 10, LATER, journal(511))
    answer = classify({"status": unit("billing", 510) + unit("mail", 511), "journal": log})
    assert (answer.verdict, answer.program) == ("ALL_JOBS_FAILING", "billing")


def test_an_excerpt_with_no_heading_belongs_to_the_log_that_it_repeats():
    recovered = f"==> billing.log <==\n{rows('FAIL', 12)}{rows('DONE', 3, LATER)}==> mail.log <==\n{rows('DONE', 1)}"
    answer = classify({"first": rows("FAIL", 12), "logs": recovered, "status": BOTH_RUN + EMPTY_QUEUE})
    assert [(one.verdict, one.program, one.count, one.status) for one in answer.findings] == [
        ("JOB_FAILED", "billing", 12, "over")
    ]


def test_a_container_that_runs_supervisor_holds_all_its_programs():
    log = f"  {START} App\\Jobs\\Charge ...... RUNNING\n{KILL}"
    prefixed = "".join(f"app-1  | {line}\n" for line in log.splitlines())
    listing = 'shop-app-1   shop   "/start.sh"   app   3 hours ago   Up 3 hours'
    assert classify({"log": prefixed, "ps": listing}).verdict == "JOB_TIMEOUT_THEN_DEFAULT_KILL"


@pytest.mark.parametrize("names", [("queue1", "queue2"), ("ip-10-0-1-5", "ip-10-0-1-6"), ("tokyo", "osaka")])
def test_any_word_above_a_status_may_name_a_server(names):
    sources = {"a": f"== {names[0]} ==\n{FATAL}", "b": f"== {names[1]} ==\n{RUNNING('queue', 51)}{EMPTY_QUEUE}"}
    answer = classify(sources)
    assert (answer.pool, answer.findings[0].host, answer.findings[0].status) == ("degraded", names[0], "ongoing")


@pytest.mark.parametrize(("host", "verdict"), [("web1", "OOM_KILL"), ("web2", "SIGNAL_DEATH_NOT_YET_A_TIMEOUT")])
def test_a_kernel_line_explains_a_kill_only_on_its_own_host(host, verdict):
    answer = classify({"log": f"root@web1:~# tail supervisord.log\n{KILL}", "kernel": OUT_OF_MEMORY(host)})
    assert [one.verdict for one in answer.findings if one.host == "web1"] == [verdict]


def test_a_report_with_no_prompt_is_ended_by_a_look_at_every_server():
    looks = {name: f"=== queue-triage server: {name} ===\n{RUNNING('queue', 51)}{EMPTY_QUEUE}" for name in "ab"}
    answer = classify({"report": FATAL, **looks})
    assert (answer.all_clear, [one.status for one in answer.findings]) == (True, ["over"])


def test_the_name_of_a_look_wins_over_the_name_of_the_machine():
    def look(name, status):
        return f"=== queue-triage server: {name} ===\nplace host=app env=production folder=/srv/shop\n{status}"

    assert classify({"a": look("a", FATAL), "b": look("b", RUNNING("queue", 51))}).pool == "degraded"


@pytest.mark.parametrize(("command", "pool"), [("docker ps -a", "up"), ("docker ps", "degraded")])
def test_a_container_is_gone_only_if_a_whole_listing_lacks_it(command, pool):
    row = 'shop-queue-{}   shop   "php artisan queue:work"   queue   3 hours ago   {}\n'.format
    first = row(1, "Up 3 hours") + row(2, "Exited (1) 5 minutes ago")
    assert classify({"first": first, "later": f"$ {command}\n{row(1, 'Up 3 hours')}"}).pool == pool


def test_workers_that_have_run_since_a_revert_do_not_keep_failing():
    errors = "".join(BOOT_ERROR.format(START + timedelta(seconds=2 * n)) for n in range(5))
    answer = classify({"log": errors, "status": "queue:queue_00   RUNNING   pid 51, uptime 0:09:00"})
    assert (answer.verdict, answer.pool, answer.findings[0].status) == ("CRASH", "up", "unproved")


@pytest.mark.parametrize("one_paste", [False, True])
@pytest.mark.parametrize("name", ["boot-crash-start-limit", "job-timeout-template", "oom-kill", "stop-timeout"])
def test_systemds_status_beside_its_journal_adds_no_second_death(name, one_paste):
    files = case(f"systemd/{name}").sources
    sources = {name: files[name] for name in ("status.txt", "journal.txt")}
    both = classify({"paste": "\n".join(sources.values())} if one_paste else sources)
    alone = classify({"journal.txt": files["journal.txt"]})
    assert [(one.verdict, one.count) for one in both.findings] == [(one.verdict, one.count) for one in alone.findings]


def test_a_template_unit_is_no_worker():
    answer = case("systemd/boot-crash-start-limit").answer()
    assert "both workers" in answer.pool_summary
    assert answer.start_command.endswith("sudo systemctl start worker@1 worker@2")


def test_a_failure_is_told_in_proportion():
    january = datetime(2026, 1, 6, 9)
    log = rows("DONE", 43, january - timedelta(hours=1)) + rows("FAIL", 2, january) + rows("DONE", 80)
    answer = classify({"log": log})
    lead = answer.findings[0]
    assert answer.summary.endswith("2 of 125 jobs failed, the last on 6 January; 80 jobs have finished since.")
    assert (lead.status, lead.first_at, lead.last_at) == ("over", "2026-01-06 09:00:00", "2026-01-06 09:00:01")


def test_a_log_error_from_thousands_of_jobs_ago_puts_no_work_at_risk():
    error = 'The stream or file "/srv/app/storage/logs/laravel.log" could not be opened: Permission denied\n'
    assert classify({"log": rows("DONE", 1) + error}).warnings
    assert classify({"log": rows("DONE", 1) + error + rows("DONE", 7860, LATER)}).warnings == []


def test_failed_starts_are_counted():
    errors = "".join(BOOT_ERROR.format(START + timedelta(seconds=2 * n)) for n in range(3324))
    answer = classify({"log": errors, "command": "command=php artisan queue:work"})
    assert answer.summary.startswith("3,324 starts have failed")


def test_a_warning_about_work_at_risk_leads_where_nothing_is_graver():
    disk = "Filesystem  Size  Used Avail Use% Mounted on\n/dev/sda1    40G   40G   0 100% /\n"
    assert classify({"df": disk, "status": RUNNING("queue", 51)}).summary.startswith("The disk at / is full")
    assert classify({"df": disk, "status": FATAL}).summary.startswith("Supervisor gave up")


@pytest.mark.parametrize(
    ("program", "command", "expected"), [("daemon-654321", "horizon", True), ("horizon-mail", "queue:work", False)]
)
def test_horizon_is_known_by_its_command(program, command, expected):
    section = f"[program:{program}]\ncommand=php /srv/app/artisan {command}"
    assert classify({"conf": section, "status": RUNNING(program, 51)}).under_horizon is expected


def test_the_job_that_is_open_at_each_death_is_named():
    def life(minute, other):
        starts = "".join(f"  2026-03-02 09:{minute}:00 App\\Jobs\\{job} ...... RUNNING\n" for job in ("Resize", other))
        return starts, f"2026-03-02 09:{minute}:20,400 INFO exited: queue_00 (terminated by SIGSEGV; not expected)\n"

    output, log = map("".join, zip(life(10, "Mail"), life(12, "Ping"), strict=True))
    answer = classify({"output": output, "log": log})
    assert (answer.verdict, answer.job, answer.findings[0].count) == ("CRASH", "App\\Jobs\\Resize", 2)


def test_a_clean_exit_right_after_a_workers_error_is_no_planned_restart():
    error = (
        '[2026-03-02 09:01:00] production.ERROR: No tenant set {"exception":"[object] (LogicException(code: 0): No '
        "tenant set at /srv/app/app/Tenant.php:9)\n[stacktrace]\n"
        "#0 /srv/app/vendor/laravel/framework/src/Illuminate/Queue/Console/WorkCommand.php(117): boot()\n"
    )
    clean = KILL.replace("terminated by SIGKILL; not", "exit status 0;")
    assert classify({"log": clean}).verdict == "PLANNED_RESTART"
    assert classify({"app": error, "log": clean}).verdict == "CRASH"


def test_explain_names_the_rule_the_pattern_and_the_workload():
    told = explain(case("neighbours/two-programs-collected").sources)
    assert "ALL_JOBS_FAILING (error), ongoing\n  rule queue_failures.failing_jobs, on billing on web1" in told
    assert "read by worker_output.row, from billing" in told


def test_explain_puts_a_cause_in_the_queues_on_all_the_evidence():
    told = explain({"look": RUNNING("queue", 51) + EMPTY_QUEUE.replace("[0] OK", "[5200] ALERT")})
    assert "rule queues.waiting_jobs, on all the evidence" in told


def test_a_process_that_is_no_longer_configured_is_not_missed_in_the_process_list():
    collected = case("collected/stopped-seen-without-root").sources["collected.txt"]
    assert "supervisorctl start" in classify({"look": collected}).start_command
    assert classify({"look": collected.replace("shop-worker_00", "old-worker_00")}).pool == "unknown"


def test_a_web_server_that_runs_no_workers_is_no_outage():
    workers = case("neighbours/two-servers-collected").sources["queue2.txt"]
    of_the_workers = ("worker_00", "queue:work", "/proc/", "Jobs", "[program:", "supervisord.conf", "supervisord.log")
    kept = (line for line in workers.split("\n") if not any(word in line for word in of_the_workers))
    web = "\n".join(kept).replace("queue2", "web1")
    assert classify({"web": web}).verdict == "WORKERS_STOPPED"
    answer = classify({"workers": workers, "web": web})
    assert (answer.verdict, answer.pool) == ("NO_WORKER_INCIDENT", "up")


def test_a_stop_with_no_year_is_not_after_the_servers_clock():
    answer = classify(
        {"look": "$ date '+%F %T %z'\n2026-12-31 19:00:00 +0000\nqueue:queue_00  STOPPED  Mar 02 09:15 AM"}
    )
    assert (answer.ends_at, answer.findings[0].last_at) == ("2026-12-31 19:00:00", "2026-03-02 09:15:00")
