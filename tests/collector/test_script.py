"""The script as it is printed, and what it does with logs. `tests/lab` runs it beside real workers."""

import os
import subprocess
import sys
import tempfile
from datetime import datetime
from pathlib import Path

import pytest
from click.testing import CliRunner

from bot.cli.collector import collector
from bot.collector import is_whole, script, version, version_in
from tests.lab.requirements import need_programs

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="the collector reads /proc")
NOW = f"{datetime.now():%Y-%m-%d %H:%M:%S}"


def run_in(folder, text=None, arguments=()):
    """Never as root, whose fixed commands would look at this machine."""
    need_programs("php")
    for stand_in in ("dmesg", "journalctl", "crontab"):
        (folder / stand_in).symlink_to("/bin/true")
    environment = {"PATH": f"{folder}:/usr/bin:/bin", "COUNT_GAP": "0"}
    options = {"cwd": "/" if arguments else folder, "env": environment, "user": "nobody" if os.geteuid() == 0 else None}
    return subprocess.run(["sh", "-s", *arguments], input=text or script(), text=True, capture_output=True, **options)


@pytest.fixture
def folder():
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        yield Path(name)


@pytest.fixture
def app(folder):
    (folder / "storage/logs").mkdir(parents=True)
    (folder / "artisan").touch()
    (folder / ".env").write_text(
        'DB_PASSWORD=laravel\r\nSTRIPE_SECRET="Zx9 (a+b)*$1"\r\nMAIL_TOKEN=Tk55aa77 # new\r\n'
        "PARTNER_SK=p4rtn3r0a1b2c3d4e5f6\r\nREDIS_HOST=cache01.internal.test\r\n"
    )
    return folder


def test_the_command_prints_the_script():
    assert CliRunner().invoke(collector).stdout == script()


def test_shellcheck_finds_nothing():
    need_programs("shellcheck")
    result = subprocess.run(["shellcheck", "-"], input=script(), text=True, capture_output=True)
    assert (result.returncode, result.stdout) == (0, "")


@on_linux
def test_outside_an_app_it_says_where_to_run_it(folder):
    result = run_in(folder)
    assert (result.returncode, result.stdout) == (2, "")
    assert "Run the collector in the Laravel app's folder" in result.stderr


@on_linux
def test_an_app_that_cannot_boot_is_said_to_and_the_other_steps_still_run(app):
    output = run_in(app, arguments=[app]).stdout

    assert "(failed: the app cannot boot: " in output
    assert (version_in(output), is_whole(output), is_whole(output[:-40])) == (version(), True, False)


def test_the_part_of_root_fits_on_one_screen():
    assert script().partition("# ---- Root's part ends here")[0].count("\n") <= 50


@on_linux
def test_half_a_script_runs_nothing(app):
    assert run_in(app, script()[: len(script()) // 2]).stdout == ""


@on_linux
def test_secrets_and_data_are_left_out_of_errors(app):
    printed_as = {
        "Stripe refused Zx9 (a+b)*$1 twice": "Stripe refused [redacted] twice",
        "Tk55aa77 has expired": "[redacted] has expired",
        "laravel-worker is slow": "laravel-worker is slow",
        "Cannot reach redis://default:hunter2@cache:6379": "Cannot reach redis://[redacted]@cache:6379",
        "GET https://api.test/v1?key=abc123 failed": "GET https://api.test/v1?[redacted] failed",
        "Sent Authorization: Bearer abc.def": "Sent Authorization: Bearer [redacted]",
        "Ran mysql --password='a b' -h db": "Ran mysql --password=[redacted] -h db",
        "Deadlock (SQL: insert into `users` (`name`) values (Ada))": "Deadlock (SQL: insert into `users` [redacted]",
        "Gone (SQL: select count(*) as aggregate from `users` where `name` = Ada)": (
            "Gone (SQL: select count(*) as aggregate from `users` [redacted]"
        ),
        "Gone (SQL: select exists(select * from `users` where `name` = Ada) as `exists`)": (
            "Gone (SQL: select exists(select * from `users` [redacted]"
        ),
        "Gone (SQL: select if(`name` = Ada, 1, 0) from `users`)": "Gone (SQL: select [redacted]",
        "Bad syntax near 'Ada' at line 1": "Bad syntax near [redacted]",
        "Invalid API Key provided: sk_live_" + "a1B2" * 6: "Invalid API Key provided: [redacted]",
        "p4rtn3r0a1b2c3d4e5f6 was refused by cache01.internal.test": "[redacted] was refused by cache01.internal.test",
        'Bad job O:13:"App\\Jobs\\Mail":1:{s:2:"to";s:3:"Ada";}': "Bad job [redacted]",
        'Card declined {"name":"Ada"} []': "Card declined",
        'Job timed out {"job":"App\\\\Jobs\\\\Mail","to":"Ada","timeout":60}': (
            'Job timed out {"job":"App\\\\Jobs\\\\Mail","timeout":60}'
        ),
    }
    entries = [f"[{NOW}] production.ERROR: {message}" for message in printed_as]
    entries += [
        f"[{NOW}] production.INFO: Signed in Ada",
        f"[{NOW}] production.ERROR: No page for Ada\n#3 /srv/app/public/index.php(17): handle()",
        f"[{NOW}] production.ERROR: Refused\nAda\n#0 /srv/app/app/Jobs/Mail.php(9): send('Ada')",
        f'{{"message":"Refused","context":{{"to":"Ada"}},"level":400,"level_name":"ERROR","datetime":"{NOW}"}}',
    ]
    (app / "storage/logs/laravel.log").write_text("\n".join(entries) + "\n")

    printed = run_in(app).stdout.partition("/laravel.log\n")[2].partition("\n\n")[0].splitlines()

    assert printed == [
        *(f"[{NOW}] production.ERROR: {message}" for message in printed_as.values()),
        f"[{NOW}] production.ERROR: Refused",
        "#0 /srv/app/app/Jobs/Mail.php(9): send()",
        f'{{"message":"Refused","context":{{}},"level_name":"ERROR","datetime":"{NOW}"}}',
    ]


@on_linux
def test_a_log_that_is_a_link_is_not_followed(app):
    (app / "private").write_text(f"[{NOW}] production.ERROR: for root alone\n")
    (app / "storage/logs/laravel.log").symlink_to(app / "private")
    output = run_in(app).stdout
    assert "laravel.log\n(skipped: not a plain file)" in output
    assert "for root alone" not in output


@on_linux
@pytest.mark.parametrize("quote", ['"', '\\"'])
def test_json_in_an_exception_is_left_out(app, quote):
    printed_as = {
        'Job is incomplete class: {"__PHP_Incomplete_Class_Name":"Mail","to":{"name":"Ada"}}': (
            'Job is incomplete class: {"__PHP_Incomplete_Class_Name":"Mail"}'
        ),
        'The API answered {"to":"Ada"}': "The API answered [redacted]",
    }

    def entry(message):
        thrown = f"[object] (Exception(code: 0): {message.replace(chr(34), quote)} at /srv/Mail.php:9)"
        return f'[{NOW}] production.ERROR: Error: refused {{"exception":"{thrown}\n'

    (app / "storage/logs/laravel.log").write_text("".join(map(entry, printed_as)))

    assert "".join(map(entry, printed_as.values())) in run_in(app).stdout
