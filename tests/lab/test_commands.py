"""The commands that answers suggest, typed into a shell beside real workers."""

import re
import signal

import pytest

from bot.classifier.events.manager import Target
from bot.classifier.managers import supervisor
from bot.classifier.report.asks import MEMORY_KILLS, RETRY_AFTER
from tests.lab import incidents
from tests.lab.lab import DONE, FAILED, STARTED, answer_to, wait_until, warnings_of

WORKER_LOG, APP_LOG = "shared/storage/logs/worker.log", "shared/storage/logs/laravel.log"


def follow(lab, *pastes, asks_for):
    """Runs the command that the pastes call for, and pastes its output. It must not be asked for again."""
    step = answer_to(*pastes).next_step
    assert step, pastes
    assert asks_for in step.command, (step, pastes)
    output = lab.type(step.command)
    answer = answer_to(*pastes, output)
    assert answer.next_step != step, output
    return answer


def start_again(lab, *pastes):
    """Runs the answer's start command, and waits for a job to get done."""
    command = answer_to(*pastes).start_command
    assert command, pastes
    done = len(re.findall(DONE, lab.read(WORKER_LOG)))
    lab.push("SendReceipt")
    lab.type(command)
    lab.wait_for_output(DONE, done + 1)


def test_supervisors_status_exits_and_start_after_a_timeout(lab):
    lab.run_at_boot(r"app('queue')->failing(fn () => logger()->error('Job timed out: App\Jobs\BuildReport'));")
    lab.start_pool()
    incidents.timeout(lab)
    up_to_the_exit = lab.read("supervisord.log").partition("not expected)")
    pastes = [lab.read(APP_LOG), "".join(up_to_the_exit[:2])]

    assert follow(lab, *pastes, asks_for="supervisorctl status").pool == "up"

    exits = lab.type(supervisor.commands(Target("shop-worker_00", "shop-worker")).exits)
    assert answer_to(exits).facts.last_exit.value == "terminated by SIGKILL"

    lab.supervisorctl("stop", "all")
    pastes.append(lab.supervisorctl("status"))
    start_again(lab, *pastes)


@pytest.mark.parametrize("group", [None, "shop"])
def test_the_output_of_workers_that_die_at_boot(lab, group):
    if group:
        (lab.root / "etc/conf.d/group.conf").write_text(f"[group:{group}]\nprograms=shop-worker\n")
    (lab.app / "config/services.php").write_text("<?php return [Missing::KEY];")
    lab.add_program(startsecs=3, startretries=0)
    lab.start_supervisor()
    lab.wait_for_log("gave up")
    status = lab.supervisorctl("status")

    assert 'Class "Missing" not found' in follow(lab, status, asks_for="supervisorctl tail").summary

    (lab.app / "config/services.php").unlink()
    lab.type(answer_to(status).start_command)
    lab.push("SendReceipt")
    lab.wait_for_output(DONE)


def test_the_command_of_a_program_whose_name_says_nothing(lab):
    lab.add_program("runner", autostart="false")
    lab.start_supervisor()

    assert follow(lab, lab.supervisorctl("status"), asks_for="/etc/supervisor").pool == "down"


def test_the_process_list_when_supervisord_does_not_answer(lab):
    lab.start_pool()
    incidents.supervisord_killed(lab)
    refusal = lab.supervisorctl("status")

    assert "ORPHANED_WORKERS" in warnings_of(follow(lab, refusal, asks_for="ps "))

    lab.workers()[0].terminate()
    wait_until(lambda: not lab.workers(), "the orphan to end")
    answer = follow(lab, refusal, asks_for="ps ")
    assert (answer.verdict, answer.pool) == ("WORKERS_STOPPED", "down")


def test_frozen_workers_are_thawed(lab):
    lab.start_pool()
    lab.workers()[0].send_signal(signal.SIGSTOP)
    output = lab.collect()

    assert (answer_to(output).verdict, answer_to(output).pool) == ("WORKERS_STOPPED", "down")
    start_again(lab, output)


def test_retry_after_when_a_job_is_handed_out_twice(lab):
    config = lab.app / "config/queue.php"
    config.write_text(config.read_text().replace("'retry_after' => 90,", "'retry_after' => 3,", 1))
    lab.add_program(arguments="--tries=2", numprocs=2)
    lab.start_supervisor()
    lab.push("ResizeImage")
    lab.wait_for_output(DONE, 2)
    overlap = lab.read(WORKER_LOG)

    assert answer_to(overlap).verdict == "RETRY_AFTER_OVERLAP"
    assert answer_to(overlap, lab.type(RETRY_AFTER)).facts.retry_after.value == 3


def test_the_kernels_memory_kills_from_a_stand_in_for_its_log(lab):
    lab.start_pool()
    [worker] = lab.workers()
    worker.kill()
    now = lab.run("date", "+%FT%T%z").stdout.strip()
    killed = f"Out of memory: Killed process {worker.pid} (php) total-vm:2097152kB, anon-rss:1048576kB, file-rss:0kB"
    (lab.root / "kernel.log").write_text(f"{now} web1 kernel: eth0: link is up\n{now} web1 kernel: {killed}\n")
    lab.wait_for_log("success:", 2)
    log = lab.read("supervisord.log")

    assert answer_to(log).verdict == "SIGNAL_DEATH_NOT_YET_A_TIMEOUT"
    assert answer_to(log, lab.type(MEMORY_KILLS)).verdict == "OOM_KILL"
    assert answer_to(lab.collect()).verdict == "OOM_KILL"


def test_the_advice_for_maintenance_mode_and_failed_jobs(lab):
    lab.start_pool()
    incidents.maintenance_mode(lab)
    lab.artisan("up")
    lab.wait_for_output(DONE, 6)

    lab.push("ChargeCard")
    lab.wait_for_output(FAILED)
    listing = wait_until(lambda: re.search(r"\w{8}-[\w-]{27}", lab.artisan("queue:failed")), "the failed job")
    assert answer_to(listing.string).job == "App\\Jobs\\ChargeCard"
    lab.artisan("queue:retry", listing[0])
    lab.wait_for_output(FAILED, 2)


def test_the_latest_errors_of_quiet_workers_that_die_at_boot(lab):
    (lab.app / "config/services.php").write_text("<?php return [Missing::KEY];")
    lab.add_program(arguments="--quiet", startsecs=3, startretries=0)
    lab.start_supervisor()
    lab.wait_for_log("gave up")
    pastes = lab.supervisorctl("status"), lab.read("etc/conf.d/shop-worker.conf")

    assert 'Class "Missing" not found' in follow(lab, *pastes, asks_for="storage/logs/laravel").summary


def test_a_release_uses_up_the_only_try_and_the_usual_fix_ends_that(lab):
    job = lab.app / "app/Jobs/WaitForStock.php"
    job.write_text(job.read_text().replace("$tries = 0;", "$tries = 1;"))
    lab.start_pool()
    lab.push("WaitForStock")
    lab.wait_for_file(lab.root / APP_LOG, "too many times")

    answer = answer_to(lab.read(APP_LOG), job.read_text())
    assert "each release uses up a try" in answer.summary
    assert "retryUntil()" in answer.usual_causes[0].fix

    job.write_text(job.read_text().replace("$tries = 1;", "$tries = 1; function retryUntil() { return time() + 60; }"))
    started = len(re.findall(STARTED, lab.read(WORKER_LOG)))
    lab.supervisorctl("restart", "all")
    lab.push("WaitForStock")
    lab.wait_for_output(STARTED, started + 3)
    assert len(re.findall(FAILED, lab.read(WORKER_LOG))) == 1
