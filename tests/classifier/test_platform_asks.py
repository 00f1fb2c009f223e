"""An ask fits the platform: its tools, its namespace or app, and what the workers print."""

from pathlib import Path

import pytest

from bot import classify
from bot.classifier import condense

QUIET_KILL = (Path(__file__).parents[1] / "cases/collected/timeout-quiet/collected.txt").read_text()
LOOPING_POD = "queue-6d4f9c7b8-x2x9k   0/1   CrashLoopBackOff   7 (40s ago)   12m"
FATAL = "queue:queue_00   FATAL     Exited too quickly (process log may have details)"
DESCRIBED = """\
Name:         queue-6d4f9c7b8-x2x9k
Namespace:    shop
Containers:
  proxy:
    Image:    nginx
    Limits:
      memory:  64Mi
  worker:
    Image:    shop:41
    Command:
      php
      artisan
      queue:work
      --memory=512
    State:          Waiting
      Reason:       CrashLoopBackOff
    Limits:
      cpu:     1
      memory:  {limit}
    Requests:
      memory:  100Mi
"""
STATUS = """\
● shop-worker.service - Shop queue worker
     Loaded: loaded (/etc/systemd/system/shop-worker.service; enabled; preset: enabled)
     Active: active (running) since Tue 2025-03-04 10:00:00 UTC; {age} ago
   Main PID: 4100 (php)
     CGroup: /system.slice/shop-worker.service
             └─4100 /usr/bin/php /srv/shop/artisan queue:work
"""


def steps(*messages):
    """Every step that follows, if each is answered with nothing."""
    sources, found = {f"paste {number}": condense([text]) for number, text in enumerate(messages)}, []
    while (step := classify(sources).next_step) and len(found) < 8:
        found.append(step)
        if not step.command:
            break
        sources[f"reply {len(found)}"] = "no output"
    return found


def error_at(path):
    return f"[2025-03-04 10:00:00] production.ERROR: No address at {path}:14"


@pytest.mark.parametrize(
    ("paste", "tools"),
    [
        (error_at("/var/task/app/Jobs/Ship.php"), ["aws", ""]),
        ("2025-03-04T10:01:00.104Z 7c1d02aa Task timed out after 60.06 seconds", ["aws", ""]),
        (error_at("C:\\\\laragon\\\\www\\\\shop\\\\app\\\\Jobs\\\\Ship.php"), ["(Get-CimInstance", "php", ""]),
        (error_at("/home/shopco/public_html/app/Jobs/Ship.php"), ["crontab", "queue-triage", "ps", ""]),
    ],
)
def test_each_platform_gets_its_own_tools(paste, tools):
    asked = steps(paste)
    assert [step.command.partition(" ")[0] for step in asked] == tools
    assert not [step for step in asked if "sudo" in step.ask + step.command]


def test_a_windows_prompt_over_a_servers_output_is_someones_laptop():
    assert "supervisorctl" in steps(f"PS C:\\Users\\dana> ssh web1 supervisorctl status\n{FATAL}")[0].command


def test_the_collector_is_never_run_with_sudo():
    [collector] = [step for step in steps(FATAL) if step.is_collector]
    assert "sudo" not in collector.ask + collector.command


def test_any_dyno_shows_heroku_and_the_app_is_kept():
    log = "2025-03-04T10:00:05.402117+00:00 heroku[scheduler.5120]: State changed from starting to up"
    assert [step.command for step in steps(f"$ heroku logs -a shop\n{log}")] == [
        "heroku ps --app=shop",
        "queue-triage collector | heroku run --app=shop --no-tty -- sh",
        "",
    ]


@pytest.mark.parametrize(
    "paste",
    [
        f"$ kubectl get pods -n shop\n{LOOPING_POD}",
        f"$ kubectl --namespace=shop get pods\n{LOOPING_POD}\n$ kubectl get pods -n mail\nNo resources found",
        DESCRIBED.format(limit="1Gi"),
    ],
)
def test_kubectl_keeps_the_namespace(paste):
    assert steps(paste)[0].command.startswith("kubectl logs --namespace=shop ")


def test_a_context_that_a_shell_would_run_is_left_out():
    assert "reboot" not in steps(f"$ kubectl get pods --context=$(reboot)\n{LOOPING_POD}")[0].command


def test_a_command_that_was_run_with_its_namespace_first_is_not_asked_again():
    asked = steps(LOOPING_POD, "$ kubectl -n shop logs queue-6d4f9c7b8-x2x9k --previous\nwarming up")
    assert not [step for step in asked if "kubectl logs" in step.command]


@pytest.mark.parametrize(("limit", "told"), [("512Mi", "(512 MB)"), ("0.5G", "(476 MB)"), ("1Gi", None)])
def test_the_memory_flag_is_held_against_the_workers_own_container(limit, told):
    warnings = classify({"pod": DESCRIBED.format(limit=limit)}).warnings
    messages = [one.message for one in warnings if one.id == "MEMORY_FLAG_NOT_BELOW_CONTAINER_LIMIT"]
    assert [f"limit {told}" in message for message in messages] == ([True] if told else [])


def test_a_short_uptime_leads_to_the_journal_once():
    young, old = STATUS.format(age="4s"), STATUS.format(age="2 days")
    assert ["journalctl -u shop-worker" in step.command for step in steps(young)][:2] == [True, False]
    assert steps(old)[0].is_collector
    started = "Mar 04 10:00:00 web1 systemd[1]: Started shop-worker.service - Shop queue worker."
    assert steps(young, started)[0].is_collector


def test_the_kernels_log_is_asked_for_once_if_the_collector_could_not_read_it():
    def collected(kernel):
        kill = "2026-03-02 09:15:01,118 WARN exited: queue_00 (terminated by SIGKILL; not expected)"
        body = f"=== step: exits\n{kill}\n=== step: kernel\n{kernel}"
        return f"=== queue-triage collector ===\n{body}\n=== end of collector, 2 steps ==="

    denied = steps(collected("(skipped: this user may not read the kernel log)"))
    assert ["journalctl -k" in step.command for step in denied] == [True, False]
    assert [step.command for step in steps(collected(""))] == [""]


def test_no_log_is_asked_of_a_quiet_worker():
    asked = steps(FATAL, "[program:queue]\ncommand=php /srv/shop/artisan queue:work --quiet\nautorestart=true")
    assert "storage/logs/laravel" in asked[0].command
    assert not [step for step in asked if "supervisorctl tail" in step.command]


def test_an_old_collector_that_names_no_job_is_replaced_once():
    ask, last_word = steps(QUIET_KILL)
    assert ask.is_collector
    assert "replace your saved collector" in ask.ask
    assert "--quiet" in last_word.ask
    assert steps(QUIET_KILL.replace("\n", "\ncollector version=4a41a39c user=forge\n", 1)) == [last_word]


def test_a_kill_of_an_unknown_job_leaves_its_timeout_missing():
    assert classify({"output": QUIET_KILL}).missing == ["owner", "job_timeout"]
    assert classify({"output": QUIET_KILL}, job_timeout=10).facts.job_timeout.value == 10
