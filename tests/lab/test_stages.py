"""With no worker log and no root, each fault gets its real cause, and only a healthy pool gets green."""

import re

import pytest

from tests.lab.lab import answer_to, wait_until, warnings_of
from tests.lab.stages import STAGES, app_name_changed, rows_locked, start


@pytest.mark.parametrize("stage", STAGES, ids=lambda stage: stage.name)
def test_the_collector_alone_gives_the_answer(new_lab, stage):
    lab = new_lab(stage.driver)
    stage.set_up(lab)

    output = lab.collect()

    answer = answer_to(output)
    assert (answer.all_clear and not answer.idle) == stage.is_healthy, output
    assert stage.verdicts is None or answer.verdict in stage.verdicts, output
    assert stage.warning in {None, *warnings_of(answer)}, output
    said = [answer.summary, answer.pool_summary, *(warning.message for warning in answer.warnings)]
    assert re.search(stage.says, " ".join(said)), output
    assert set(answer.missing) == {"owner"}, output


def test_a_scheduler_that_cron_runs_is_seen(lab):
    lab.change_settings(HAS_SCHEDULE="true")
    (lab.root / "crontab").write_text(f"* * * * * cd {lab.app} && php artisan schedule:run >> /dev/null 2>&1\n")
    start(lab)

    assert "scheduler tasks=1 seen=yes" in lab.collect(COUNT_GAP="1")


def test_the_look_at_locked_rows_writes_nothing(new_lab):
    lab = new_lab("mariadb")
    rows_locked(lab)
    wait_until(lambda: lab.read("supervisord.log").count("success:") == 4, "the workers")
    before = lab.state()

    assert "rows_locked=yes" in lab.collect(COUNT_GAP="2")
    assert lab.state() == before


def test_after_a_change_of_app_name_only_the_advised_restart_gets_jobs_done(new_lab):
    lab = new_lab("redis")
    app_name_changed(lab)

    assert answer_to(lab.collect()).manager == "Supervisor"
    assert "exited:" not in lab.read("supervisord.log")

    lab.supervisorctl("restart", "all")
    lab.wait_for_receipts(5)
