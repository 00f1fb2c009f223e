"""Following the asks: each fits the process manager, none comes twice, and the last settles the case."""

import re

import pytest

from benchmarks import conversations
from bot import classify
from tests.classifier.cases import sampled

FATAL = "queue:queue_00   FATAL     Exited too quickly (process log may have details)"
KILL = "2026-03-02 09:15:01,118 WARN exited: queue_00 (terminated by SIGKILL; not expected)"
UNREACHABLE = "unix:///var/run/supervisor.sock refused connection"
PS_HEADER = "  PID  PPID USER     STAT     ELAPSED COMMAND"
BOOT_ERROR = 'PHP Fatal error:  Uncaught Error: Class "App\\Ledger" not found in /srv/app/routes/console.php:9'

FIRST_PASTES = {
    "Supervisor": [FATAL, KILL, UNREACHABLE, KILL.replace("terminated by SIGKILL", "exit status 12")],
    "systemd": [
        "Mar 04 10:01:00 web1 systemd[1]: shop-worker.service: Main process exited, code=exited, status=12/n/a",
        "shop-worker.service: Start request repeated too quickly.",
    ],
    "Docker": ["shop-queue-1 exited with code 137", "shop-queue-1 exited with code 255"],
    "Kubernetes": ["queue-worker-6d4f9c7b8-x2x9k   0/1   CrashLoopBackOff   7 (40s ago)   12m"],
    "Heroku": ["2026-03-04T10:00:00.000000+00:00 heroku[worker.1]: Process exited with status 137"],
    "PM2": [
        "2026-03-04T10:00:00: PM2 log: App [queue:0] exited with code [0] via signal [SIGKILL]",
        "2026-03-04T10:00:00: PM2 log: App [queue:0] exited with code [12] via signal [SIGINT]",
        "│ 0 │ queue │ default │ N/A │ fork │ 0 │ 0 │ 15 │ errored │",
    ],
    "runit": ["run: /etc/service/queue: (pid 41) 1s", "down: /etc/service/runner: 90s, normally up"],
    "cron": ["* * * * * cd /srv/app && php artisan queue:work --stop-when-empty"],
}
TOOLS = {
    "Supervisor": "supervisor",
    "systemd": "systemctl",
    "Docker": "docker",
    "Kubernetes": "kubectl",
    "Heroku": "heroku",
    "PM2": "pm2",
    "runit": r"\bsv ",
    "cron": "crontab",
}
EMPTY_REPLIES = [
    "no output",
    "It printed nothing.",
    "-- No entries --",
    "deploy@web1:~$",
    "bash: line 1: sudo: command not found",
    "I don't have ssh access",
    "Ran it, nothing is printed. What next?",
    "it says permission denied :(",
]


def answer_to(*messages):
    return classify({f"message {number}": text for number, text in enumerate(messages)})


def commands_asked(first, reply):
    messages, asked = [first], []
    while len(asked) < 8 and (step := answer_to(*messages).next_step) and step.command:
        asked.append(step.command)
        messages.append(reply)
    return asked


def test_the_asks_lead_from_any_one_file_of_a_real_run_to_its_verdict():
    assert [
        (figure.measure, figure.result)
        for figure in conversations.run(sampled(conversations.RUNS, 20))
        if not figure.met
    ] == []


@pytest.mark.parametrize("reply", EMPTY_REPLIES)
@pytest.mark.parametrize("manager", FIRST_PASTES)
def test_an_empty_reply_is_an_answer(manager, reply):
    for first in FIRST_PASTES[manager]:
        asked = commands_asked(first, reply)
        assert 1 <= len(asked) == len(set(asked)) <= 4, asked
        assert answer_to(first, reply).verdict == answer_to(first).verdict


@pytest.mark.parametrize("manager", FIRST_PASTES)
def test_no_ask_names_the_tool_of_another_manager(manager):
    for first in FIRST_PASTES[manager]:
        asked = "\n".join(commands_asked(first, "no output"))
        assert answer_to(first).manager == manager
        assert {name for name, tool in TOOLS.items() if re.search(tool, asked)} <= {manager}


@pytest.mark.parametrize("manager", ["Docker", "Kubernetes", "Heroku", "cron"])
def test_no_sudo_is_asked_of_people_who_have_no_server(manager):
    for first in FIRST_PASTES[manager]:
        steps = [answer_to(first, *["no output"] * replies).next_step for replies in range(5)]
        assert not [step for step in steps if step and "sudo" in step.ask + step.command]


@pytest.mark.parametrize(
    "output",
    [
        "",
        "queue:queue_00: ERROR (no log file)",
        "   INFO  Processing jobs from the [default] queue.",
        "[bootstrap] loading /srv/app/modules/ledger\n[bootstrap] 14 modules",
        "$ sudo supervisorctl tail queue:queue_00\nwarming up",
    ],
)
def test_output_that_explains_nothing_is_an_answer_too(output):
    assert "supervisorctl tail" in answer_to(FATAL).next_step.command
    assert answer_to(FATAL, output).next_step.is_collector


@pytest.mark.parametrize(
    ("first", "output"),
    [
        (FIRST_PASTES["Docker"][1], "Cannot connect to the Docker daemon at unix:///run/docker.sock. Is it running?"),
        (FIRST_PASTES["Kubernetes"][0], "error: You must be logged in to the server (Unauthorized)"),
        (FIRST_PASTES["Heroku"][0], " ›   Error: Missing required flag app"),
        (FIRST_PASTES["systemd"][0], "Unit shop-worker.service could not be found."),
        (FIRST_PASTES["PM2"][1], "┌────┬──────┐\n│ id │ name │ mode │ ↺ │ status │\n└────┴──────┘"),
        (FIRST_PASTES["PM2"][2], "[PM2][ERROR] Process or Namespace queue not found"),
        ("runner   STOPPED   Mar 04 10:00 AM", "[program:nginx]\ncommand=nginx"),
        (
            "app-6d4f9c7b8-x2x9k   0/1   CrashLoopBackOff   7 (40s ago)   12m",
            "Name: app-6d4f9c7b8-x2x9k\nContainers:\n  app:\n    State: Waiting\n      Reason: CrashLoopBackOff",
        ),
    ],
)
def test_a_tool_that_has_nothing_to_show_is_not_asked_again(first, output):
    assert answer_to(first, output).next_step.command != answer_to(first).next_step.command


def test_nothing_is_run_inside_a_container_that_has_exited():
    row = 'shop-app-1   shop   "/start.sh"   app   2 days ago   Exited (1) 5 minutes ago'
    step = answer_to(row).next_step
    assert step.is_collector
    assert "exec" not in step.command


@pytest.mark.parametrize("talk", ["any idea?", "on it\nback in 5, see https://wiki.example/ops/queues", "no way"])
def test_talk_answers_no_ask(talk):
    assert answer_to(FATAL, talk) == answer_to(FATAL)


def test_an_unknown_file_does_not_stand_for_the_collector():
    unknown = '{\n    "name": "acme/shop",\n    "require": {}\n}'
    assert answer_to(KILL, unknown, unknown).next_step.is_collector


def test_an_error_in_the_workers_output_reaches_the_summary_and_ends_the_asks():
    answer = answer_to(FATAL, BOOT_ERROR)
    assert 'Class "App\\Ledger" not found' in answer.summary
    assert answer.next_step is None


@pytest.mark.parametrize("output", [PS_HEADER, f"{PS_HEADER}\nroot@web1:~#", f"{PS_HEADER}\nany idea?"])
def test_the_asked_process_list_with_no_row_shows_that_no_worker_is_left(output):
    answer = answer_to(UNREACHABLE, output)
    assert (answer.verdict, answer.pool, answer.next_step) == ("WORKERS_STOPPED", "down", None)


@pytest.mark.parametrize("rest", ["(illegible)", "    1     0 root     Ss      10:00:00 /sbin/init"])
def test_the_top_of_another_process_list_shows_no_outage(rest):
    assert answer_to(UNREACHABLE, f"{PS_HEADER}\n{rest}").pool == "unknown"


def test_the_asked_lines_of_a_sound_section_raise_no_warning():
    section = [
        "[program:runner]",
        "command=php /srv/app/artisan queue:work --timeout=90",
        "environment=DB_PASSWORD=hunter2",
        "autorestart=true",
        "stopwaitsecs=120",
    ]
    status = "runner   STOPPED   Mar 04 10:00 AM"
    wanted = answer_to(status).next_step.command.split("'")[1]
    printed = "\n".join(line for line in section if re.search(wanted, line))
    answer = answer_to(status, printed)
    assert "hunter2" not in printed
    assert (answer.pool, answer.warnings) == ("down", [])


def test_the_prompt_above_a_shells_error_is_no_part_of_it():
    error = "/bin/sh: 1: php8.1: not found"
    assert f"({error})" in answer_to(f"$ tail -n 2 /var/log/shop-worker.log\n{error}\n{error}").summary
