"""Healthy output from what may be another server ends no trouble, whatever its kind."""

import pytest

from bot import classify
from bot.classifier.condensing import condense
from bot.classifier.history.hosts import MOST_HOSTS

STATUS = "supervisorctl status\nqueue:queue_00   {}\n"
HEALTHY = STATUS.format("RUNNING   pid 5120, uptime 3:00:01")
EMPTY_QUEUE = "$ php artisan queue:monitor default\n  [redis] default ....... [0] OK\n"
LOG = "tail supervisord.log\n"


def life(second, pid):
    return [
        f"2026-03-02 09:15:{second:02},100 INFO spawned: 'queue_00' with pid {pid}\n",
        f"2026-03-02 09:15:{second + 1:02},100 INFO success: queue_00 entered RUNNING state, "
        "process has stayed up for > than 1 seconds (startsecs)\n",
        f"2026-03-02 09:15:{second + 2:02},100 INFO exited: queue_00 (exit status 1; not expected)\n",
    ]


LOOP = [line for n in range(5) for line in life(3 * n, 100 + n)]
OUTAGES = {
    "fatal": STATUS.format("FATAL   Exited too quickly (process log may have details)"),
    "backoff": STATUS.format("BACKOFF   Exited too quickly (process log may have details)"),
    "stopped": STATUS.format("STOPPED   Mar 02 09:15 AM"),
    "loop that ends at an exit": LOG + "".join(LOOP),
    "loop that ends at a success": LOG + "".join(LOOP[:-1]),
    "loop that ends at a start": LOG + "".join(LOOP[:-2]),
}
TROUBLES = OUTAGES | {"one exit": LOG + "".join(life(0, 100))}


def conversation(trouble, *later):
    return {"trouble": f"root@web1:~# {trouble}"} | {f"reply-{n}": text for n, text in enumerate(later)}


FROM_WEB2 = f"me@laptop:~$ ssh web2 {HEALTHY}{EMPTY_QUEUE}"


@pytest.mark.parametrize("kind", TROUBLES)
def test_the_ask_names_the_server_that_had_the_trouble(kind):
    answer = classify(conversation(TROUBLES[kind], FROM_WEB2))
    assert (answer.pool, answer.all_clear) == ("unknown", False)
    assert answer.next_step.ask.startswith("On web1: ")


@pytest.mark.parametrize("kind", OUTAGES)
def test_the_outage_is_not_told_as_over(kind):
    answer = classify(conversation(OUTAGES[kind], FROM_WEB2))
    assert not answer.findings[0].is_over
    assert not any(words in answer.summary for words in ("started again", "run again", "died"))


@pytest.mark.parametrize("kind", TROUBLES)
def test_a_status_from_that_server_settles_it(kind):
    answer = classify(conversation(TROUBLES[kind], FROM_WEB2, f"root@web1:~# {HEALTHY}{EMPTY_QUEUE}"))
    assert answer.pool == "up"
    assert answer.findings[0].is_over or kind not in OUTAGES


def test_the_pid_of_the_last_start_shows_that_it_is_the_same_server():
    log = LOG + "".join([*LOOP, *life(15, 5120)[:2]])
    answer = classify(conversation(log, FROM_WEB2))
    assert (answer.pool, answer.all_clear) == ("up", True)


def test_a_worker_that_came_back_in_the_log_needs_no_second_look():
    log = LOG + "".join([*life(0, 100), *life(3, 101)[:2]])
    assert classify(conversation(log, FROM_WEB2)).pool == "up"


def test_the_collector_of_another_environment_ends_no_outage():
    def collected(environment, status):
        return (
            f"=== queue-triage collector ===\nplace host=web1 env={environment} folder=/srv/shop\n"
            f"=== step: horizon\n$ php artisan horizon:status\n  {status}\n=== end of collector, 1 steps ===\n"
        )

    out, running = "ERROR  Horizon is inactive.", "INFO  Horizon is running."
    answer = classify({"first": collected("production", out), "second": collected("staging", running)})
    assert (answer.pool, answer.summary) == ("degraded", "In environment production: Horizon's workers are stopped.")


def disk(used):
    row = f"/dev/sda1    40G   {used}G   {40 - used}G {used * 100 // 40}% /\n"
    return f"df -h\nFilesystem  Size  Used Avail Use% Mounted on\n{row}"


def log_file(owner):
    return (
        f"ls -l storage/logs\n-rw-r--r-- 1 {owner} {owner} 52311 Mar  2 09:15 laravel.log\n"
        "$ ps aux | grep queue:work\n"
        "www-data  5120  0.1  1.2 123456 45678 ?  S  06:15   0:03 php /srv/app/artisan queue:work\n"
    )


def rows(ending, minute):
    start = f"  2026-03-02 09:{minute}:{{:02}} App\\Jobs\\Mail ........"
    return "cat worker.log\n" + "".join(
        f"{start.format(n)} RUNNING\n{start.format(n)} 12.00ms {ending}\n" for n in range(14)
    )


HIDDEN = {
    "DISK_FULL": (disk(40), disk(10)),
    "LOG_NOT_WRITABLE": (log_file("root"), log_file("www-data")),
    "ALL_JOBS_FAILING": (rows("FAIL", 15), rows("DONE", 16)),
}


def healthy_on(host, output):
    return f"root@{host}:~# {output}root@{host}:~# {HEALTHY}{EMPTY_QUEUE}"


def told(answer):
    return {warning.id: warning.message for warning in answer.warnings} | {answer.verdict: answer.summary}


@pytest.mark.parametrize("stored", [str, lambda text: condense([text])], ids=["whole", "condensed"])
@pytest.mark.parametrize("name", HIDDEN)
def test_trouble_on_one_server_is_told_though_the_next_is_healthy(name, stored):
    bad, good = HIDDEN[name]
    sources = conversation(bad, healthy_on("web2", good))
    answer = classify({source: stored(text) for source, text in sources.items()})
    assert not answer.all_clear
    assert told(answer)[name].startswith("On web1: ")


@pytest.mark.parametrize("name", HIDDEN)
def test_two_servers_in_one_paste_are_judged_apart(name):
    bad, good = HIDDEN[name]
    answer = classify(conversation(bad + healthy_on("web2", good)))
    assert not answer.all_clear
    assert told(answer)[name].startswith("On web1: ")


@pytest.mark.parametrize("name", HIDDEN)
def test_healthy_output_from_that_server_gives_the_all_clear(name):
    bad, good = HIDDEN[name]
    later = good.replace("09:16", "09:17")
    assert classify(conversation(bad, healthy_on("web2", good), healthy_on("web1", later))).all_clear


def test_jobs_that_finish_elsewhere_do_not_free_a_stuck_worker():
    row = "  2026-03-02 06:15:00 App\\Jobs\\Mail ........ RUNNING\n"
    stuck = f"tail worker.log\n{row}$ date\nMon Mar  2 09:15:00 UTC 2026\n"
    answer = classify(conversation(stuck, f"root@web2:~# {rows('DONE', 16)}root@web2:~# {HEALTHY}"), worker_timeout=60)
    assert told(answer)["JOB_STUCK"].startswith("On web1: ")
    assert ("trouble", 2) in [(line.source, line.line) for line in answer.evidence]


@pytest.mark.parametrize(("servers", "all_clear"), [(MOST_HOSTS, True), (MOST_HOSTS + 1, False)])
def test_more_servers_than_are_judged_get_no_all_clear(servers, all_clear):
    answer = classify({"paste": "".join(healthy_on(f"web{n}", disk(10)) for n in range(servers))})
    assert answer.all_clear is all_clear
    assert (f"{MOST_HOSTS} servers at a time" in answer.summary) is not all_clear
