"""The collector on servers that are set up in other ways."""

import re
import shutil
import socket

import pytest

from tests import postgres
from tests.lab import incidents
from tests.lab.lab import DONE, IS_ROOT, SECRETS, WORKER_USER, answer_to, wait_until, warnings_of
from tests.lab.requirements import need_namespaces, need_php, need_programs

as_root = pytest.mark.skipif(not IS_ROOT, reason="needs a second user")


def test_two_apps_under_one_supervisord_are_kept_apart(new_lab):
    shop, blog = new_lab(), new_lab()
    blog.add_program("blog-worker", "--queue=invoices")
    shutil.copy(blog.root / "etc/conf.d/blog-worker.conf", shop.root / "etc/conf.d")
    shop.start_pool()
    shop.wait_for_log("success: blog-worker")
    incidents.wrong_queue(shop)

    output = shop.collect()

    assert "blog-worker" not in output
    assert str(blog.root) not in output
    assert answer_to(output).verdict == "QUEUE_NOT_CONSUMED"


def test_a_healthy_staging_does_not_clear_an_outage_on_production(new_lab):
    production, staging = new_lab(), new_lab(APP_ENV="staging")
    production.start_pool()
    staging.start_pool()
    production.supervisorctl("stop", "all")

    outputs = production.collect(COUNT_GAP="2"), staging.collect()

    assert f"place host={socket.gethostname()} env=production folder={production.app}\n" in outputs[0]
    assert answer_to(outputs[1]).all_clear, outputs[1]
    answer = answer_to(*outputs)
    assert (answer.verdict, answer.pool) == ("WORKERS_STOPPED", "degraded"), outputs
    assert "in environment production" in answer.pool_summary


def test_a_group_a_wrapper_script_and_a_log_without_a_name(lab):
    wrapper = lab.root / "start.sh"
    wrapper.write_text(f"cd {lab.app}\nphp artisan queue:work --sleep=1\n")
    (lab.root / "etc/conf.d/group.conf").write_text("[group:shop]\nprograms=runner\n")
    lab.add_program("runner", command=f"sh {wrapper}", directory=None, stdout_logfile=None)
    lab.start_supervisor()
    lab.push("SendReceipt")
    lab.wait_for_log("success:")
    lab.wait_for_file(next(lab.root.glob("runner_00-stdout---*")), DONE)

    output = lab.collect()

    assert "[group:shop]" in output
    assert re.search(r"--- \S+/runner_00-stdout---", output)
    assert answer_to(output).all_clear, output


def test_logs_that_were_rotated_under_supervisord_are_still_read(lab):
    lab.start_pool()
    (lab.root / "supervisord.log").rename(lab.root / "supervisord.log-20270101")
    (lab.storage / "logs/worker.log").rename(lab.storage / "logs/worker.log.1")
    lab.push("BuildReport")
    lab.wait_for_file(lab.root / "supervisord.log-20270101", "success:", 2)

    assert answer_to(lab.collect()).verdict == "JOB_TIMEOUT_THEN_DEFAULT_KILL"


def test_a_timeout_with_tries_left_in_another_time_zone(new_lab):
    lab = new_lab(APP_TIMEZONE="Asia/Kolkata")
    lab.start_pool(arguments="--tries=3")
    incidents.timeout(lab)

    answer = answer_to(lab.collect(COUNT_GAP="2"))

    assert (answer.verdict, answer.facts.job_timeout.value) == ("JOB_TIMEOUT_THEN_DEFAULT_KILL", 2)


def test_a_cached_config_is_used_and_nothing_is_written_beside_it(lab):
    lab.artisan("config:cache")
    lab.run_at_boot('if (!isset($_SERVER["argv"][1])) { logger()->error("Booted"); echo "hi"; }')
    lab.start_pool()
    (lab.app / ".env").write_text("")
    for manifest in ("packages.php", "services.php"):
        (lab.app / "bootstrap/cache" / manifest).unlink()
    before = lab.state()

    output = lab.collect()

    assert lab.state() == before
    assert answer_to(output).all_clear, output


def test_settings_that_only_supervisor_gives_the_workers_are_used(new_lab):
    lab = new_lab("redis")
    lab.add_program(environment=f'REDIS_PASSWORD="{SECRETS["of Redis"]}"')
    env = lab.app / ".env"
    env.write_text(env.read_text().replace(SECRETS["of Redis"], "outdated"))
    lab.start_supervisor()
    lab.wait_for_log("success:")

    assert answer_to(lab.collect()).all_clear


def test_an_invalid_env_line_is_not_quoted(lab):
    lab.start_pool()
    with (lab.app / ".env").open("a") as env:
        env.write("SMTP_LOGIN=correct horse\n")
    lab.workers()[0].terminate()
    lab.wait_for_log("exited:", 4)

    output = lab.collect()

    assert "horse" in (lab.storage / "logs/worker.log").read_text()
    assert "horse" not in output
    assert answer_to(output).pool == "down", output


def test_predis_and_two_connections_that_share_one_redis(new_lab):
    lab = new_lab("redis", REDIS_CLIENT="predis")
    need_php('stream_resolve_include_path("Predis/autoload.php")')
    lab.add_program("long-worker", "redis-long")
    lab.start_pool()
    lab.push("SendReceipt", 2, "long", "--delay=3600")
    lab.push("SendReceipt", 3, "invoices")
    lab.redis_cli("rpush", "blog_database_queues:newsletters", "{}")

    rows = {line.partition(" reserved")[0] for line in lab.collect(COUNT_GAP="2").splitlines() if line[:6] == "queue "}

    assert rows == {
        "queue redis:default ready=0 delayed=0",
        "queue redis:invoices ready=3 delayed=0",
        "queue redis-long:long ready=0 delayed=2",
        "queue database:default ready=0 delayed=0",
    }


@pytest.mark.skipif(not postgres.SERVER, reason="TEST_POSTGRES_URL is not set")
def test_postgresql(new_lab):
    need_php('extension_loaded("pdo_pgsql")')
    with postgres.fresh_database() as url:
        lab = new_lab(DATABASE_URL=url)
        lab.start_pool()
        incidents.timeout(lab)
        incidents.wrong_queue(lab)
        output = lab.collect()

    assert "failed_jobs shown=1" in output
    assert answer_to(output).verdict == "QUEUE_NOT_CONSUMED"


def test_redis_is_gone(new_lab):
    lab = new_lab("redis")
    lab.start_pool()
    lab.redis.kill()
    lab.wait_for_file(lab.storage / "logs/laravel.log", "RedisException", 2)

    answer = answer_to(lab.collect())

    # The workers also read the cache in Redis, so they may be dying in a loop.
    assert answer.verdict in ("BACKEND_UNREACHABLE", "RESTART_LOOP", "SUPERVISOR_GAVE_UP")
    assert "redis" in f"{answer.summary} {answer.pool_summary}".lower()
    assert not answer.all_clear


def test_an_unused_connection_that_never_answers_is_no_incident(lab):
    with socket.socket(socket.AF_UNIX) as silent:
        silent.bind(str(lab.root / "redis.sock"))
        (lab.root / "redis.sock").chmod(0o777)
        silent.listen()
        lab.start_pool()
        output = lab.collect()

    assert "connection name=redis error=RedisException used=no" in output
    assert answer_to(output).all_clear, output


def test_an_app_that_is_killed_as_it_boots_leaves_no_file_and_no_all_clear(lab):
    lab.run_at_boot('isset($_SERVER["argv"][1]) || posix_kill(getmypid(), SIGKILL);')
    lab.start_pool()
    before = lab.state()

    answer = answer_to(lab.collect())

    assert lab.state() == before
    assert (answer.pool, answer.all_clear) == ("up", False)
    assert "did not finish" in answer.next_step.ask


def test_a_container_with_only_busybox_and_no_process_manager(lab):
    need_programs("busybox")
    tools = lab.root / "bin"
    lab.run("busybox", "--install", "-s", tools)
    lab.start("php", "artisan", "queue:work", "--sleep=1", cwd=lab.app, as_worker=True)
    wait_until(lab.workers, "the worker")
    incidents.wrong_queue(lab)

    output = lab.collect(shell=(tools / "sh",), as_worker=True, PATH=str(tools))

    assert "(failed" not in output
    assert answer_to(output).verdict == "QUEUE_NOT_CONSUMED"


def test_a_container_whose_worker_is_pid_1_and_fails_every_job_unseen(lab):
    need_namespaces()
    as_worker = ["setpriv", "--reuid", WORKER_USER, "--regid", WORKER_USER, "--clear-groups"]
    worker = ["php", "artisan", "queue:work", "--sleep=1"]
    lab.start("unshare", "--pid", "--fork", "--mount-proc", *as_worker, *worker, cwd=lab.app)
    inside = ("nsenter", f"--target={wait_until(lab.workers, 'the worker')[0].pid}", "--pid", "--mount", "--wd")
    inside += (*as_worker, "dash")
    assert answer_to(lab.collect(shell=inside, as_worker=False)).all_clear

    lab.push("ChargeCard", 12)
    lab.wait_for_file(lab.storage / "logs/laravel.log", "ERROR: The billing API", 12)

    # Without the worker's output, nothing shows whether other jobs finished between the failures.
    answer = answer_to(lab.collect(shell=inside, as_worker=False))
    assert (answer.job, answer.all_clear) == ("App\\Jobs\\ChargeCard", False)


def test_a_web_server_whose_workers_run_elsewhere(lab):
    answer = answer_to(lab.collect())

    assert (answer.pool, answer.all_clear) == ("unknown", False)
    assert "where its workers run" in answer.next_step.ask


@as_root
@pytest.mark.alone
def test_a_worker_whose_folder_is_hidden_is_not_taken_for_this_apps_even_in_a_container(lab):
    lab.start("php", "-r", "sleep(600);", "--", "artisan", "queue:work", cwd="/")

    answer = answer_to(lab.collect(KUBERNETES_SERVICE_HOST="127.0.0.1"))
    assert (answer.pool, answer.all_clear) == ("unknown", False)


def test_a_one_off_dyno_counts_the_queues_and_does_not_call_the_workers_stopped(lab):
    output = lab.collect(DYNO="run.4711", COUNT_GAP="1")

    assert "queue database:default ready=0" in output
    assert "(failed" not in output
    assert answer_to(output).pool == "unknown"


@as_root
@pytest.mark.alone
def test_a_container_whose_worker_is_root(lab):
    need_namespaces()
    start_script = ("sh", "-c", "php artisan queue:work --sleep=1; exit")
    lab.start("unshare", "--pid", "--fork", "--mount-proc", *start_script, cwd=lab.app)
    lab.push("SendReceipt")
    lab.wait_for_receipts(1)
    lab.give_to_workers(lab.root / "shared")
    lab.keep_dispatching()

    output = lab.collect_as_root(inside=("nsenter", f"--target={lab.workers()[0].pid}", "--pid", "--mount", "--wd"))

    assert f" user={WORKER_USER}\n" in output
    assert answer_to(output).all_clear, output


@as_root
def test_a_log_that_root_has_taken(lab):
    (lab.storage / "logs/laravel.log").touch()
    lab.add_program()
    lab.start_supervisor()
    lab.wait_for_log("success:")

    answer = answer_to(lab.collect())

    assert "LOG_NOT_WRITABLE" in warnings_of(answer)
    assert not answer.all_clear


def test_huge_logs_of_many_workers_fit_and_keep_the_job_that_never_ended(lab):
    lab.start_pool()
    lab.add_program("other-worker", stdout_logfile=f"{lab.storage}/logs/other-%(process_num)02d.log")
    now = lab.run("date", "+%F %T").stdout.strip()
    finished = f"  {now} App\\Jobs\\SendReceipt ..... RUNNING\n  {now} App\\Jobs\\SendReceipt ..... 10.00ms DONE\n"
    for number in range(12):
        text = finished * 20_000 + f"  {now} App\\Jobs\\BuildReport ..... RUNNING\n" + finished * 5_000
        (lab.storage / f"logs/other-{number:02}.log").write_text(text)
    with (lab.storage / "logs/laravel.log").open("a") as log:
        log.write(f"[{now}] production.ERROR: {'x' * 100_000}\n" * 30)

    output = lab.collect()

    assert len(output.encode()) < 200_000
    assert output.count("BuildReport ..... RUNNING") == 12
    assert "(failed" not in output
    assert "=== end of collector" in output


@as_root
def test_another_apps_workers_exit_during_the_scan(lab):
    lab.start_pool()
    short_lives = "while :; do php -r 'usleep(20000);' -- artisan queue:work; done"
    lab.start("dash", "-c", short_lives, cwd=lab.home, as_worker=True)

    output = lab.collect_as_root()

    assert "sudo" not in output
    assert "(failed" not in output
    assert answer_to(output).pool == "up"
