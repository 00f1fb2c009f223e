import json
import os
import pty
import sqlite3
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import pytest

from tests import evidence
from tests.fakes.github import FakeGitHub
from tests.intake.pictures import render
from tests.world import COMMAND, EVERY_CASE, bare_environment

SCREENSHOT = Path(__file__).parents[2] / "examples/timeout.png"
SHORT_TIMEOUT = "\n".join(evidence.timeout().splitlines()[:4])


@pytest.fixture
def github():
    with FakeGitHub() as fake:
        yield fake


def test_piped_output_is_plain_and_holds_the_answer_and_the_ticket(run_installed):
    done = run_installed("check", "-", stdin=evidence.timeout())
    assert (done.returncode, done.stderr) == (0, "")
    assert "The pool is up" in done.stdout.splitlines()[0]
    assert "## Forbidden" in done.stdout
    assert "\x1b" not in done.stdout


def test_terminal_gets_progress_and_colour(tmp_path):
    (tmp_path / "timeout.png").write_bytes(SCREENSHOT.read_bytes() if EVERY_CASE else render(SHORT_TIMEOUT))
    ours, theirs = pty.openpty()
    environment = bare_environment(tmp_path) | {"TERM": "xterm"}
    process = subprocess.Popen(
        [COMMAND, "check", "timeout.png"], stdout=theirs, stderr=theirs, env=environment, cwd=tmp_path
    )
    os.close(theirs)
    shown = b""
    with suppress(OSError):
        while chunk := os.read(ours, 4096):
            shown += chunk
    os.close(ours)
    assert process.wait() == 0
    assert all(part in shown for part in (b"Reading timeout.png", b"\x1b[32m", b"JOB_TIMEOUT_THEN_DEFAULT_KILL"))


def test_json_with_flags_and_a_message(run):
    done = run(
        "check", "--json", "--job-timeout=1m", "--message=retry after: 90\nowner: dana", "-", stdin=evidence.timeout()
    )
    result = json.loads(done.stdout)
    assert {name: fact["value"] for name, fact in result["facts"].items()} == {
        "owner": "dana",
        "job_timeout": 60,
        "worker_timeout": 60,
        "retry_after": 90,
        "last_exit": "terminated by SIGKILL",
    }
    assert result["ticket"]["title"] == "Job timeout: App\\Jobs\\ExportLedger"


def test_unreadable_file_is_named_beside_the_answer(run):
    done = run("check", "gone.log", "-", stdin=evidence.timeout())
    assert (done.returncode, done.stderr) == (0, "Cannot read gone.log: No such file or directory.\n")


@pytest.mark.parametrize("arguments", [[], ["gone.log"], ["."], ["--owner=TBD", "-"], ["--job-timeout=soon", "-"]])
def test_unusable_input(run, arguments):
    done = run("check", *arguments, stdin=evidence.timeout())
    assert (done.returncode, done.stdout) == (2, "")
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("command", [["check", "-"], ["probe"]])
def test_quick_commands_load_no_slack_ocr_or_database_code(run_installed, command):
    imports = run_installed(*command, stdin=evidence.timeout(), PYTHONPROFILEIMPORTTIME="1").stderr
    assert "bot.classifier" in imports
    assert not any(name in imports for name in ("slack_sdk", "sqlalchemy", "onnxruntime", "PIL", "httpx", "pydantic"))


def test_open_ticket_files_once_and_joins_repeats(run, github):
    github.fail("create", "drop-after")
    for text in (evidence.timeout(), evidence.timeout(), evidence.timeout(at="2026-03-02 10")):
        done = run("check", "--open-ticket", "-", stdin=text, QUEUE_WORK_OWNER="dana", **github.env())
        assert (done.returncode, done.stderr) == (0, "")
        assert github.issues[0].url in done.stdout
    assert [len(issue.comments) for issue in github.issues] == [1]


@pytest.mark.parametrize(
    ("arguments", "text", "reason"),
    [
        ([], evidence.timeout(), "Who is the QUEUE_WORK_OWNER?"),
        (["--owner=dana", "--message=the pool is dead"], evidence.timeout(), "Missing: JOB_TIMEOUT."),
        (["--owner=dana"], evidence.healthy(), "nothing here calls for one"),
    ],
)
def test_refused_filing(run, github, arguments, text, reason):
    done = run("check", "--open-ticket", *arguments, "-", stdin=text, **github.env())
    assert (done.returncode, github.issues) == (3, [])
    assert reason in done.stdout


def test_failed_filing_gives_the_reason_and_a_second_run_files_it(run, github):
    for is_expired, code, words in ((True, 3, "Bad credentials"), (False, 0, "Ticket filed")):
        github.token_expired = is_expired
        done = run(
            "check", "--open-ticket", "--file-anyway", "--owner=dana", "-", stdin=evidence.healthy(), **github.env()
        )
        assert done.returncode == code
        assert words in done.stdout
    assert len(github.issues) == 1


def test_the_same_rows_long_after_are_news(run, github, tmp_path):
    rows = f"{evidence.FOUR_LINES}\n{evidence.status(state='FATAL Exited too quickly')}"
    for _ in range(2):
        run("check", "--open-ticket", "-", stdin=rows, DATABASE_URL="sqlite:///cases.db", **github.env())
        with closing(sqlite3.connect(tmp_path / "cases.db")) as database:
            database.executescript("UPDATE cases SET updated_at = 0; UPDATE tickets SET reported_at = 0")
    [issue] = github.issues
    assert [comment.startswith("Update. The pool is down") for comment in issue.comments] == [True]


def test_scopes_keep_tickets_apart(run, github):
    for environment in ("staging", "production", "prod"):
        flags = ("--open-ticket", "--owner=dana", "--app=shop", f"--environment={environment}")
        run("check", *flags, "-", stdin=evidence.UNDATED_OUTAGE, **github.env())
    staging, production = github.issues
    assert "staging" in staging.title
    assert "production" in production.title


def test_report_lists_what_check_filed(run, github):
    for hour in ("09", "10"):
        run(
            "check",
            "--open-ticket",
            "--owner=dana",
            "-",
            stdin=evidence.timeout(at=f"2026-03-02 {hour}"),
            **github.env(),
        )
    [incident] = json.loads(run("report", "--json").stdout)["incidents"]
    assert (incident["count"], incident["owner"], incident["ticket_url"]) == (2, "dana", github.issues[0].url)
    assert "Seen 2 times" in run("report").stdout


def test_timeline_is_written_only_as_a_png(run, tmp_path):
    assert run("check", "--timeline=t.png", "-", stdin=evidence.timeout()).returncode == 0
    assert (tmp_path / "t.png").read_bytes().startswith(b"\x89PNG")
    (tmp_path / "worker.log").write_text("kept")
    assert run("check", "--timeline", "worker.log", "-", stdin=evidence.timeout()).returncode == 2
    assert (tmp_path / "worker.log").read_text() == "kept"


def test_a_laravel_apps_database_is_left_alone(run, tmp_path):
    with closing(sqlite3.connect(tmp_path / "app.db")) as database:
        database.execute("CREATE TABLE migrations (id)")
        (tmp_path / ".env").write_text("APP_KEY=base64:x\nDATABASE_URL=sqlite:///app.db\n")
        command = ("check", "--open-ticket", "--owner=dana", "-")
        assert run(*command, stdin=evidence.timeout()).returncode == 0
        assert "another application" in run(*command, stdin=evidence.timeout(), DATABASE_URL="sqlite:///app.db").stderr
        assert database.execute("SELECT name FROM sqlite_master").fetchall() == [("migrations",)]


def test_explain_adds_how_each_finding_came_about(run):
    assert "rule timeouts." not in run("check", "-", stdin=evidence.timeout()).stdout
    assert "read by supervisor.exited" in run("check", "--explain", "-", stdin=evidence.timeout()).stdout
    as_json = json.loads(run("check", "--explain", "--json", "-", stdin=evidence.timeout()).stdout)
    assert "rule timeouts." in as_json["explanation"]
