"""The collector and the suggested commands under runit, PM2 and systemd."""

import pytest

from bot.classifier.events.manager import Target
from bot.classifier.managers import cron, runit
from bot.classifier.managers import pm2 as pm2_manager
from tests.lab.lab import DONE, IS_ROOT, SECRETS, WORKER_USER, answer_to
from tests.lab.requirements import need_namespaces, need_programs


@pytest.fixture
def runit_service(lab):
    need_programs("runsv")
    service = lab.root / "shop-worker"
    (service / "log/main").mkdir(parents=True)
    as_worker = f"chpst -u {WORKER_USER} " if IS_ROOT else ""
    worker = f"php {lab.app}/artisan queue:work --sleep=1"
    (service / "run").write_text(f"#!/bin/sh\nexport KEY={SECRETS['in environment=']}\nexec {as_worker}{worker} 2>&1\n")
    (service / "log/run").write_text("#!/bin/sh\nexec svlogd ./main\n")
    for run in service.rglob("run"):
        run.chmod(0o755)
    return service


def test_runit_restarting_a_worker_that_dies_at_boot(lab, runit_service):
    (lab.app / "config/services.php").write_text("<?php return [;")
    lab.start("runsv", runit_service)
    lab.wait_for_file(runit_service / "log/main/current", "services.php", 3)

    output = lab.collect()

    assert "In services.php line 1" in output
    answer = answer_to(output)
    assert answer.verdict in ("RESTART_LOOP", "CRASH"), output
    assert answer.pool != "up"


def test_runit_with_its_service_down_and_started_again(lab, runit_service):
    (runit_service / "down").touch()
    lab.start("runsv", runit_service)
    lab.push("SendReceipt")

    output = lab.collect(COUNT_GAP="2")

    answer = answer_to(output)
    assert (answer.verdict, answer.pool) == ("WORKERS_STOPPED", "down"), output
    commands = runit.commands(Target(str(runit_service), "shop-worker"))
    assert answer_to(lab.type(commands.status)).pool == "down"
    assert answer_to(lab.type(commands.definition)).facts.worker_timeout.value == 60
    lab.type(answer.start_command)
    lab.wait_for_file(runit_service / "log/main/current", DONE)


# Too long for the daemon's title, which is then cut short.
_PM2_FOLDER = ".pm2-" + "x" * 50


@pytest.fixture
def pm2(lab):
    need_programs("pm2")
    # Without these two, PM2 asks its makers' server for a newer version.
    lab.environment |= {"PM2_HOME": str(lab.home / _PM2_FOLDER), "PM2_DISABLE_VERSION_CHECK": "1"}
    lab.run("dash", "-c", f"mkdir {_PM2_FOLDER} && touch {_PM2_FOLDER}/touch", cwd=lab.home, as_worker=True)

    def run(command):
        return lab.run("dash", "-c", command, as_worker=True, variables={"KEY": SECRETS["in environment="]}).stdout

    try:
        run("pm2 start artisan --name shop-worker --interpreter php -- queue:work --sleep=1")
        yield run
    finally:
        run("pm2 kill")


def test_pm2_after_a_timeout(lab, pm2):
    lab.push("BuildReport")
    lab.wait_for_file(lab.home / _PM2_FOLDER / "pm2.log", " online", 2)

    output = lab.collect()

    answer = answer_to(output)
    assert (answer.verdict, answer.pool, answer.missing) == ("JOB_TIMEOUT_THEN_DEFAULT_KILL", "up", ["owner"]), output

    commands = pm2_manager.commands(Target("shop-worker", "shop-worker"))
    assert answer_to(pm2(commands.exits)).facts.last_exit.value == "terminated by SIGKILL"
    assert answer_to(pm2(commands.output)).job == "App\\Jobs\\BuildReport"
    assert answer_to(pm2(commands.definition)).facts.worker_timeout.value == 60
    assert [program.name for program in answer_to(pm2(commands.status)).programs] == ["shop-worker"]


def test_pm2_with_its_app_stopped_and_started_again(lab, pm2):
    pm2("pm2 stop shop-worker")

    output = lab.collect()

    answer = answer_to(output)
    assert (answer.verdict, answer.pool) == ("WORKERS_STOPPED", "down"), output
    pm2(answer.start_command)
    lab.push("SendReceipt")
    lab.wait_for_file(lab.home / _PM2_FOLDER / "logs/shop-worker-out.log", DONE)


_SYSTEMCTL = """\
case $1 in
    cat) echo "# /etc/systemd/system/$2"; cat "/etc/systemd/system/$2" ;;
    show) echo MainPID=0 ;;
    status) cat <<END; exit 3
× $2 - Shop's worker
     Loaded: loaded (/etc/systemd/system/$2; enabled; preset: enabled)
     Active: failed (Result: exit-code) since $(date '+%a %F %T %Z'); 1s ago
   Main PID: 4242 (code=exited, status=255/EXCEPTION)
END
esac"""


def test_a_failed_systemd_unit_as_a_stand_in_for_systemctl_shows_it(lab):
    need_namespaces()
    units = lab.root / "etc/systemd/system"
    units.mkdir(parents=True)
    (units / "shop-worker.service").write_text(
        f"[Service]\nUser={WORKER_USER}\nEnvironment=KEY={SECRETS['in environment=']}\nRestart=always\n"
        f"ExecStart=/usr/bin/php {lab.app}/artisan queue:work --timeout=45\n"
    )
    (units / "blog-worker.service").write_text("[Service]\nExecStart=/usr/bin/php /srv/blog/artisan queue:work\n")
    lab.stand_in("systemctl", _SYSTEMCTL)
    start = f"mount --bind {units.parent} /etc/systemd && exec setpriv --reuid {WORKER_USER} dash"

    output = lab.collect(shell=("unshare", "--mount", "dash", "-c", start), as_worker=False)

    assert "blog" not in output
    answer = answer_to(output)
    assert (answer.pool, answer.program, answer.missing) == ("down", "shop-worker", ["owner"]), output
    assert answer.facts.worker_timeout.value == 45


def test_the_crontab_of_a_worker_that_cron_starts(lab):
    need_programs("crontab")
    need_namespaces()
    (lab.root / "bin/crontab").unlink()
    entry = f"* * * * * cd {lab.app} && php artisan queue:work --stop-when-empty --timeout=45"
    # An empty spool of its own keeps the machine's crontabs out of it.
    script = f"mount -t tmpfs none /var/spool/cron/crontabs && crontab - && {cron.commands(None).definition}"

    table = f"KEY={SECRETS['in environment=']}\n{entry}\n"
    output = lab.run("unshare", "--mount", "dash", "-c", script, input=table).stdout

    assert output == f"{entry}\n"
    assert answer_to(output).facts.worker_timeout.value == 45
