"""Faults at each stage of a job's way, and healthy pools that look like them.

The workers are set up as Forge does it: `--quiet`, and with no `directory=`. So no worker log helps.
Each function takes a lab in which nothing runs yet, and returns once its story shows.
"""

import shutil
import time
from collections.abc import Callable
from typing import NamedTuple

from tests.lab.lab import wait_until


class Stage(NamedTuple):
    set_up: Callable
    driver: str
    verdicts: set[str] | None
    """None where a warning names the cause."""
    warning: str | None
    says: str
    is_healthy: bool

    @property
    def name(self):
        return f"{self.set_up.__name__}-{self.driver}".replace("_", "-")


STAGES = []
BOTH = ("mariadb", "redis")
NOT_CONSUMED = {"QUEUE_NOT_CONSUMED"}


def fault(*drivers, verdicts=None, warning=None, says="", is_healthy=False):
    def add(set_up):
        STAGES.extend(Stage(set_up, driver, verdicts, warning, says, is_healthy) for driver in drivers)
        return set_up

    return add


def healthy(*drivers, verdicts=("NO_WORKER_INCIDENT",), warning=None):
    return fault(*drivers, verdicts=set(verdicts), warning=warning, is_healthy=True)


def start(lab, arguments="", **options):
    lab.start_pool(arguments=f"--quiet {arguments}", **{"numprocs": 2, "directory": None, **options})


def wait_for_app_log(lab, text, times=1):
    lab.wait_for_file(lab.storage / "logs/laravel.log", text, times)


def php(lab, code):
    """Runs the code inside the app."""
    boot = 'require "vendor/autoload.php"; $app = require "bootstrap/app.php";'
    boot += r"$app->make(Illuminate\Contracts\Console\Kernel::class)->bootstrap();"
    result = lab.run("php", "-r", boot + code, as_worker=True)
    assert result.returncode == 0, result.stdout


def backdate(lab, queue, seconds):
    earlier = f"available_at = available_at - {seconds}, created_at = created_at - {seconds}"
    lab.sql(f"update jobs set {earlier} where queue = '{queue}'")


# ---- Dispatch


@fault("mariadb", warning="JOBS_BYPASS_THE_QUEUE", says="sync")
def connection_sync(lab):
    """QUEUE_CONNECTION=sync: jobs run inside the web requests, and the workers get nothing."""
    start(lab, "database")
    lab.change_settings(QUEUE_CONNECTION="sync")
    lab.keep_dispatching()


@fault("mariadb", warning="JOBS_BYPASS_THE_QUEUE", says="null")
def connection_null(lab):
    """QUEUE_CONNECTION=null, unquoted: every job is thrown away."""
    start(lab, "database")
    lab.change_settings(QUEUE_CONNECTION="null")
    lab.keep_dispatching()


@fault("redis", verdicts=NOT_CONSUMED, warning="STALE_CONFIG_CACHE")
def stale_config_cache(lab):
    """.env and the workers say redis. The cached configuration still sends jobs to the table."""
    lab.change_settings(QUEUE_CONNECTION="database")
    lab.artisan("config:cache")
    lab.change_settings(QUEUE_CONNECTION="redis")
    lab.add_program(arguments="redis --quiet", directory=None)
    lab.start_supervisor()
    lab.wait_for_log("success:")
    lab.keep_dispatching()


@fault("redis", verdicts=NOT_CONSUMED, says="prefix")
def app_name_changed(lab):
    """A new APP_NAME changed the Redis prefix. The workers read the old keys, and never saw queue:restart."""
    start(lab)
    lab.change_settings(APP_NAME="store")
    lab.artisan("config:cache")
    lab.artisan("queue:restart")
    lab.keep_dispatching()


@fault("redis", verdicts=NOT_CONSUMED, says="database|REDIS_DB")
def redis_database_changed(lab):
    """REDIS_DB changed with no restart: the same prefix, in another Redis database."""
    start(lab)
    lab.change_settings(REDIS_DB=3)
    lab.keep_dispatching()


@fault("redis", verdicts=NOT_CONSUMED, says="database|REDIS_DB")
def redis_database_overridden(lab):
    """Supervisor gives the workers another REDIS_DB than .env gives the web side."""
    lab.change_settings(REDIS_DB=0)
    lab.add_program(arguments="--quiet", directory=None, environment="REDIS_DB=2")
    lab.start_supervisor()
    lab.wait_for_log("success:")
    lab.keep_dispatching()


@fault(*BOTH, "database", warning="STALE_JOB_LOCK", says="SyncStock")
def stuck_unique_lock(lab):
    """queue:clear removed a ShouldBeUnique job and left its lock, so every dispatch is dropped."""
    lab.keep_dispatching("SyncStock")
    lab.artisan("queue:clear", "--force")
    start(lab)


@fault("mariadb", warning="SCHEDULER_NOT_SEEN")
def no_cron_entry(lab):
    """The jobs come from the scheduler, and its line in the crontab is commented out."""
    lab.change_settings(HAS_SCHEDULE="true")
    (lab.root / "crontab").write_text(f"# * * * * * php {lab.app}/artisan schedule:run\n")
    start(lab)


# ---- Store


@fault("mariadb", verdicts={"BACKEND_UNREACHABLE", *NOT_CONSUMED}, says="lock")
def table_locked(lab):
    """A session holds LOCK TABLES jobs, and the workers hang in their poll."""
    start(lab)
    lab.keep_session_open("lock tables jobs write")


@fault("mariadb", verdicts=NOT_CONSUMED, says="transaction")
def rows_locked(lab):
    """A transaction that was left open has locked the waiting rows, and the workers skip them."""
    start(lab)
    lab.supervisorctl("stop", "all")
    lab.push("SendReceipt", 8)
    lab.keep_session_open("begin; select count(*) from jobs for update")
    lab.supervisorctl("start", "all")


@fault("redis", warning="REDIS_EVICTS_KEYS")
def redis_evicts(lab):
    """The cache fills a Redis with allkeys-lru, which throws out a queue of delayed jobs."""
    start(lab)
    lab.push("SendReceipt", 200, "default", "--delay=3600")
    lab.redis_cli("config", "set", "maxmemory", "6mb", "maxmemory-policy", "allkeys-lru")
    php(lab, 'foreach (range(1, 3000) as $page) { cache()->put("page:$page", str_repeat("x", 10000)); }')
    lab.keep_dispatching()


@fault(*BOTH, warning="QUEUE_SHARED_WITH_ANOTHER_APP", says="staging")
def staging_takes_jobs(lab):
    """Staging has a copy of production's .env, so its worker runs production's jobs."""
    start(lab)
    staging = lab.root / "staging"
    shutil.copytree(lab.app, staging, ignore=shutil.ignore_patterns("*.log"))
    (staging / ".env").write_text(lab.read("shared/.env").replace("APP_ENV=production", "APP_ENV=staging"))
    lab.give_to_workers(staging)
    lab.start("php", f"{staging}/artisan", "queue:work", "--sleep=1", "--quiet", as_worker=True)
    lab.keep_dispatching(every=0.1)
    lab.wait_for_file(staging / "storage/logs/laravel.log", "Sent a receipt")


# ---- Held


@fault(*BOTH, verdicts={"JOB_STUCK"}, says="CallPartner")
def blocked_on_a_socket(lab):
    """Both workers wait on a socket inside CallPartner, far past its timeout."""
    start(lab)
    lab.push("CallPartner", 2)
    wait_for_app_log(lab, "Calling the partner", 2)
    lab.keep_dispatching()
    time.sleep(3)


@fault(*BOTH, verdicts={"JOB_TIMEOUT_THEN_DEFAULT_KILL"}, says="ImportOrders")
def plain_timeout(lab):
    """ImportOrders ran past --timeout with tries left. Only Supervisor's SIGKILL was logged."""
    start(lab, "--timeout=4 --tries=3")
    lab.push("ImportOrders")
    lab.wait_for_log("success:", 3)


@fault(*BOTH, warning="STALE_JOB_LOCK", says="UpdateLedger")
def stuck_overlap_lock(lab):
    """A killed worker left a WithoutOverlapping lock, so those jobs are released without end."""
    start(lab)
    php(lab, r"$job = new App\Jobs\UpdateLedger(''); cache()->lock($job->middleware()[0]->getLockKey($job))->get();")
    lab.push("UpdateLedger", 3)


@fault(*BOTH, verdicts={"RETRY_AFTER_OVERLAP"})
def job_runs_twice(lab):
    """ExportOrders takes longer than retry_after, so other workers start it again while it runs."""
    config = lab.app / "config/queue.php"
    config.write_text(config.read_text().replace("'retry_after' => 90,", "'retry_after' => 4,"))
    start(lab, "--tries=0", numprocs=6)
    lab.push("ExportOrders")
    wait_for_app_log(lab, "Exporting")


# ---- Finished


@fault(*BOTH, verdicts={"ALL_JOBS_FAILING"}, says="ChargeCard")
def every_job_fails(lab):
    """The billing API refuses the key, and every job fails."""
    start(lab)
    lab.keep_dispatching("ChargeCard")
    wait_for_app_log(lab, '"exception":', 10)


@fault(*BOTH, verdicts={"ALL_JOBS_FAILING", "INSUFFICIENT_LOG"}, says="put back")
def long_queue_goes_round(lab):
    """Each of 1,500 jobs is released to the back of the queue, where it soon is out of sight. None finishes."""
    job = lab.app / "app/Jobs/WaitForStock.php"
    job.write_text(job.read_text().replace("release(1)", "release()"))
    start(lab)
    lab.push("WaitForStock", 1500)


@fault("mariadb", verdicts={"QUEUE_BACKLOG", *NOT_CONSUMED}, says="high")
def high_starves_default(lab):
    """--queue=high,default, and high never empties. The rows of default are backdated by ten minutes."""
    start(lab, "--queue=high,default")
    lab.push("PackOrder", 600, "high")
    lab.push("SendReceipt", 12)
    backdate(lab, "default", 600)


# ---- Workers


@fault("redis", warning="WORKER_RUNS_OLD_CODE")
def deploy_without_restart(lab):
    """A deploy moved `current`, and nobody restarted the workers."""
    start(lab)
    lab.deploy(2)
    lab.keep_dispatching()


# ---- Healthy pools


@healthy(*BOTH)
def busy(lab):
    """Two jobs a second, and the workers keep up."""
    start(lab)
    lab.keep_dispatching()


@healthy(*BOTH, verdicts={"NO_WORKER_INCIDENT", "JOB_FAILED"})
def a_few_failures(lab):
    """Two cards were declined among steady successes."""
    start(lab)
    lab.keep_dispatching()
    lab.push("ChargeCard", 2)
    wait_for_app_log(lab, '"exception":', 2)


@healthy(*BOTH)
def long_job_within_its_timeout(lab):
    """One worker has an export that may take ten minutes, and the other serves the queue."""
    config = lab.app / "config/queue.php"
    config.write_text(config.read_text().replace("'retry_after' => 90,", "'retry_after' => 700,"))
    start(lab, "--timeout=3", stopwaitsecs=700)
    lab.push("ExportOrders")
    wait_for_app_log(lab, "Exporting")
    lab.keep_dispatching()


@healthy(*BOTH)
def rate_limited(lab):
    """Forty rate-limited jobs are released again and again, and drain as designed."""
    start(lab)
    lab.push("SendNewsletter", 40)
    lab.wait_for_receipts(4)


@healthy(*BOTH)
def burst(lab):
    """Three hundred orders came at once, and will be packed within a minute."""
    start(lab)
    lab.push("PackOrder", 300)


@healthy("redis", verdicts={"NO_WORKER_INCIDENT", "PLANNED_RESTART"})
def clean_deploy(lab):
    """A deploy with config:cache and queue:restart."""
    start(lab)
    lab.deploy(2)
    lab.artisan("config:cache")
    lab.artisan("queue:restart")
    lab.wait_for_log("success:", 4)
    lab.keep_dispatching()


@healthy("redis")
def another_app_is_broken(lab):
    """Under the same supervisord, the blog's workers die at boot. Its jobs pile up in the same Redis."""
    blog = lab.root / "blog"
    blog.mkdir()
    (blog / "artisan").write_text("<?php exit(1);")
    lab.add_program("blog-worker", command=f"php {blog}/artisan queue:work", directory=blog, stdout_logfile="NONE")
    lab.redis_cli("rpush", "blog_database_queues:default", *["{}"] * 30)
    start(lab)
    wait_until(lambda: "FATAL" in lab.supervisorctl("status"), "the blog's end")
    lab.keep_dispatching()


@healthy("redis")
def jobs_are_taken_at_once(lab):
    """With block_for, a job is in Redis for only a few milliseconds."""
    config = lab.app / "config/queue.php"
    config.write_text(config.read_text().replace("'driver' => 'redis',", "'driver' => 'redis', 'block_for' => 5,"))
    start(lab)
    lab.keep_dispatching()


@healthy("mariadb")
def many_reminders(lab):
    """More jobs than the collector counts are delayed by a week, ahead of steady traffic."""
    start(lab)
    lab.push("SendReceipt", 1, "default", "--delay=604800")
    lab.copy_job(12_000)
    lab.keep_dispatching(every=0.1)


@healthy("mariadb", warning="ABANDONED_QUEUE")
def junk_queue(lab):
    """Seven rows, backdated by 400 days, lie on a queue that nothing uses any more."""
    start(lab)
    lab.push("SendReceipt", 7, "legacy")
    backdate(lab, "legacy", 400 * 86400)
    lab.keep_dispatching()
