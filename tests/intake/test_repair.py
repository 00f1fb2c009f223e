"""OCR's slips and wrapped rows, without OCR."""

import re

import numpy as np
import pytest

from bot.intake.screenshots.engine import Glyph
from bot.intake.screenshots.layout import Line
from bot.intake.screenshots.repair import repair
from bot.intake.screenshots.spelling import spelled
from bot.intake.screenshots.wrapped_rows import unwrapped

SLIPS = r"""
2026-11-06 11:39:29,120 INF0 spawned: 'mail_00' with pid 7 ⟶ 2026-11-06 11:39:29,120 INFO spawned: 'mail_00' with pid 7
2O26-11-O6 11:39:29.120WARN exited mail 00(exitstatus 1 not expected) ⟶ 2026-11-06 11:39:29,120 WARN exited: mail_00 (exit status 1; not expected)
2026-11-0611:39:29App\Jobs\Sync0rders....514.71msD0NE ⟶ 2026-11-06 11:39:29 App\Jobs\SyncOrders .... 514.71ms DONE
App\ Jobs\Send ... 6s FAlL ⟶ App\Jobs\Send ... 6s FAIL
php artisan queue:work--timeout=12O--tries=3 .-sleep=1 ⟶ php artisan queue:work --timeout=120 --tries=3 --sleep=1
php artisan queue:work --tirneout=90 --timeoul=90 ⟶ php artisan queue:work --timeout=90 --timeout=90
mail:mail 0l   RUNNINC   pid 41,uptime 0:00:O2 ⟶ mail:mail_01   RUNNING   pid 41, uptime 0:00:02
(terminatedby SIGKlLL; notexpected) ⟶ (terminated by SIGKILL; not expected)
mail:mail_01   FAIAL   Exited too quickly ⟶ mail:mail_01   FATAL   Exited too quickly
(terminated bv SIGKILL) php artisan queve:work ⟶ (terminated by SIGKILL) php artisan queue:work
php artisan queue:work --timeaut-z20 ⟶ php artisan queue:work --timeaut-z20 ...
'retry_after' = 180, ⟶ 'retry_after' => 180,
'retry after' ⇒ 180, ⟶ 'retry_after' => 180,
ЕRROR：Ａllowed mem0ry size of ⟶ ERROR:Allowed memory size of
App\Jobs\Resize ... 514.?msDONE ⟶ App\Jobs\Resize ... ? DONE
exdted  Apr 0902:15 PM  mail_00 ⟶ exited  Apr 09 02:15 PM  mail_00
running  pld40510,uptme 3days,1:21:06 ⟶ running  pid 40510, uptime 3 days, 1:21:06
php artisan queue:work -Limeout-3600 -triesn2 ⟶ php artisan queue:work --timeout=3600 --tries=2
php artisan queue:work -timeout-360e ⟶ php artisan queue:work --timeout=?
php artisan queue:work redis --sleep=3 -Linoaut2z0 ⟶ php artisan queue:work redis --sleep=3 -Linoaut2z0 ...
'retry_after' => 9e, ⟶ 'retry_after' => ?,
php artisan queue:work ->timeout=Bee ⟶ php artisan queue:work ->timeout=Bee ...
Reason: 00MKilled ⟶ Reason: OOMKilled
jobs_1   1 2026-11-06 11:39:29 Killed ⟶ jobs_1   | 2026-11-06 11:39:29 Killed
""".strip().splitlines()  # noqa: E501

SOUND = r"""
exited: mail_00 (exit status not expected)
exited: mail_00 (exit status ?; not expected)
App\Jobs\Auth0Sync App\Jobs\ExportS3 App\Jobs\Base64Import
Illuminate\Queue\Events\JobTimedOut #[FailOnTimeout]
"ExitCode": 137, "Running": false, "reason":"timed_out"
2026-03-04T12:01:17.101200+00:00 heroku[worker.1]: Process running mem=1190M(232.4%)
Active: failed (Result: start-limit-hit) since Tue 2026-03-04 08:10:40 UTC; 4min 2s ago
queue-worker-7d9f8b6c5-x2lqp    0/1     CrashLoopBackOff   11 (41s ago)
["artisan", "horizon:work", "--timeout=60"]
php artisan queue:work sqs --queue high,low --force -v --max-time=3600 >> worker.log 2>&1
bash -c "php artisan queue:work --once"
port 80 10.10.10.15
worker_10 worker_01 worker_00 worker_11
retry-worker STOPPED, Exit status 1, Container STARTED, tests PASSED, file EDITED
""".strip().splitlines()


@pytest.mark.parametrize(
    ("read", "meant"),
    [
        ("hortzon.horizon 01  horizon:horizon_02", "horizon:horizon_01  horizon:horizon_02"),
        ("queue-high_00  queue-hiqh01  queue-high_02", "queue-high_00  queue-high_01  queue-high_02"),
        ("mail:mail_08  mail:mail_07  mail:mail_08", "mail:mail_08  mail:mail_07  mail:mail_?"),
        ("mail-worker_00  main-worker_00  main-worker_01",) * 2,
        ("mail-worker-a_01  mail-worker-b_00",) * 2,
        ("mail-worker1_01  mail-worker2_00",) * 2,
    ],
)
def test_the_names_in_a_table_set_one_another_right(read, meant):
    def table(names):
        return "\n".join(f"{name}   RUNNING" for name in names.split("  "))

    assert repair(table(read)) == table(meant)


@pytest.mark.parametrize(
    ("read", "shown"), [("--timeout=368", "--timeout=?"), ("-timeout-368", "-timeout-?"), ("worker_08", "worker_08")]
)
def test_a_doubtful_digit_takes_its_number_with_it_except_in_a_name(read, shown):
    glyphs = [Glyph(one, 18 * place, 1, False, is_doubtful=one == "8") for place, one in enumerate(read)]
    assert spelled(glyphs, np.full((48, 18 * len(read)), 255, np.uint8)) == shown


@pytest.mark.parametrize("slip", SLIPS)
def test_a_slip_is_repaired(slip):
    read, meant = slip.split(" ⟶ ")
    assert repair(read) == meant
    assert repair(meant) == meant


@pytest.mark.parametrize("line", SOUND)
def test_a_sound_line_is_left_alone(line):
    assert repair(line) == line


def test_a_name_gets_its_commonest_spelling():
    assert repair(r"App\SendMail App\SendMai1 App\SendMail").split() == [r"App\SendMail"] * 3


def in_a_terminal(lines, width):
    rows = [row for line in lines for row in re.findall(f".{{1,{width}}}", line)]
    return [
        Line(row.rstrip(), len(row) - len(row.lstrip()), len(row.rstrip()), baseline=2 * number)
        for number, row in enumerate(rows)
    ]


LINES = [
    "command=php /srv/app/artisan queue:work redis --sleep=3 --tries=1 --timeout=120",
    "autorestart=true",
    "2026-11-06 11:39:29,120 WARN exited: mail_00 (exit status 137; not expected)",
    "2026-11-06 11:39:31,120 INFO success: mail_00 entered RUNNING state, process has stayed up",
    "mail:mail_00   RUNNING   pid 4121, uptime 0:00:02",
    "Killed",
]


@pytest.mark.parametrize("width", range(50, 95))
def test_lines_come_back_whole_from_a_terminal_of_any_width(width):
    assert unwrapped(in_a_terminal(LINES, width)) == LINES


@pytest.mark.parametrize("following", ["Killed", "numprocs=8", "$ echo $?", "Horizon is paused.", "JOB_TIMEOUT=120"])
def test_the_longest_line_does_not_swallow_the_next(following):
    assert unwrapped(in_a_terminal([LINES[0], following], 200)) == [LINES[0], following]
