"""What a released version stored must open, whole, in this one."""

import hashlib
import re
import sqlite3
from contextlib import closing, contextmanager
from dataclasses import fields, make_dataclass
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from pydantic import TypeAdapter, ValidationError
from sqlmodel import SQLModel, select

from bot.filing.statement import Statement
from bot.slack.tables import Post, Thread
from bot.store.database import migrations, parse_url
from bot.store.documents import Document
from bot.store.tables import Case, Evidence, Report
from tests import evidence
from tests.fakes.slack import BOT, DANA
from tests.world import Inline


def load_dump(name, url, tracker, edit=str):
    """The dump is SQLite's. Its rows go into the tables that its release made on this database."""
    dump = (Path(__file__).parent / name).read_text().replace("TRACKER_ADDRESS", tracker.url.removeprefix("http://"))
    dump = re.sub(r"SHA256\(([^).][^)]*)\)", lambda match: hashlib.sha256(match[1].encode()).hexdigest(), dump)
    engine, old = sa.create_engine(parse_url(url)), sa.MetaData()
    with closing(sqlite3.connect(":memory:")) as source, engine.begin() as connection:
        source.executescript(edit(dump))
        config = migrations()
        config.attributes["connection"] = connection
        command.upgrade(config, source.execute("SELECT * FROM alembic_version").fetchone()[0])
        old.reflect(connection)
        with sa.create_engine("sqlite://", creator=lambda: source).connect() as reader:
            for table in old.sorted_tables:
                if table.name != "alembic_version" and (rows := reader.execute(table.select()).mappings().all()):
                    connection.execute(table.insert(), rows)
        if engine.dialect.name == "postgresql" and "news" in old.tables:
            for table in ("ticket_steps", "news", "slack_posts"):
                connection.exec_driver_sql(
                    f"SELECT setval(pg_get_serial_sequence('{table}', 'id'), MAX(id)) FROM {table}"
                )
    engine.dispose()


@contextmanager
def upgraded(name, folder, url, edit=str):
    """The bot on that dump, with the messages that it knows of put back in Slack."""
    with Inline(
        folder, database_url=url, before_start=lambda world: load_dump(name, url, world.tracker, edit)
    ) as world:
        with world.database.reading() as session:
            threads = session.exec(select(Thread).order_by(Thread.started_at)).all()
            posts = session.exec(select(Post, Thread).join(Thread, Thread.case_id == Post.case_id)).all()
        reports = [world.slack.store(one.channel, {"ts": one.ts, "user": one.started_by}) for one in threads]
        for post, thread in posts:
            raw = {"ts": post.ts, "thread_ts": thread.ts, "user": BOT, "text": "From before the upgrade"}
            world.slack.store(thread.channel, raw | {"metadata": {"event_payload": {"slot": post.slot}}})
        yield world, reports


def test_failed_ticket_and_unread_report_go_on(tmp_path, database_url):
    with upgraded("format-0001.sql", tmp_path, database_url) as (world, (failed, unread)):
        assert "SIGNAL_DEATH_NOT_YET_A_TIMEOUT" in world.card(unread).text
        world.people.reply(failed, "retry_after=120")
        [issue] = world.issues
        assert issue.title.startswith("Queue outage, declared by its owner")
        assert "QUEUE_WORK_OWNER=dana\nJOB_TIMEOUT=60" in issue.text
        assert all(part in world.details(failed) for part in ("09:15:01,118 WARN exited", "No mail is leaving"))


def test_cases_at_every_stage_go_on(tmp_path, database_url):
    with upgraded("format-0001-every-stage.sql", tmp_path, database_url) as (world, reports):
        waiting, refused, filed, _, outage, _, _, pending = reports
        timeout, out, closed = (world.tracker.add_issue(title, "") for title in ("Open", "Out", "Closed"))
        closed.is_open = False
        with world.database.reading() as session:
            assert [len(session.exec(select(table)).all()) for table in (Case, Report, Evidence)] == [8, 8, 8]

        world.wait(600, step=60)
        assert "Pending" in world.issues[3].title
        assert world.issues[3].url in world.card(pending).text
        assert len(world.notices(filed)) == 1

        world.follow_up(waiting, f"QUEUE_WORK_OWNER=<@{DANA}>")
        world.follow_up(refused, "QUEUE_WORK_OWNER=dana")
        assert "I refuse" in world.card(refused).text
        world.follow_up(refused, "JOB_TIMEOUT=none WORKER_TIMEOUT=60")
        assert ("Waiting" in world.issues[4].title, "refused-worker" in world.issues[5].title) == (True, True)

        world.report(f"QUEUE_WORK_OWNER=dana\n{evidence.timeout(job='Open', at='2026-03-02 11')}")
        assert "3 reports" in timeout.comments[-1]
        world.follow_up(outage, evidence.recovery("out-worker"))
        assert out.comments[-1].startswith("Recovered.")
        world.press(outage, "Resolve")
        assert not out.is_open
        assert len(world.issues) == 6


def test_cases_of_format_2_go_on(tmp_path, database_url):
    with upgraded("format-0002.sql", tmp_path, database_url) as (world, reports):
        waiting, _, outage, recovered, resolved, _, unread = reports
        timeout, out, back, done = (world.tracker.add_issue(title, "") for title in ("Open", "Out", "Back", "Done"))
        done.is_open = False
        assert "Unread" in world.issues[4].title
        assert world.issues[4].url in world.card(unread).text
        with world.database.reading() as session:
            findings = [case.assessment.answer.findings[0] for case in session.exec(select(Case))]
        [ended] = [one for one in findings if one.program == "back-worker"]
        assert (ended.status, ended.last_at) == ("over", "2026-03-02 11:40:03")

        world.follow_up(waiting, "QUEUE_WORK_OWNER=dana")
        assert "Waiting has timed out" in world.issues[5].text
        assert "Leeming" not in world.issues[5].text + world.stored()

        world.report(f"QUEUE_WORK_OWNER=dana\n{evidence.timeout('Open', 'open-worker', at='2026-03-02 11')}")
        world.wait(120, step=60)
        assert "2 reports" in timeout.comments[-1]
        world.follow_up(outage, evidence.recovery("out-worker"))
        assert out.comments[-1].startswith("Recovered.")
        world.follow_up(recovered, f"<@{BOT}> resolved")
        world.follow_up(resolved, f"<@{BOT}> reopen")
        assert (back.is_open, done.is_open, len(world.issues)) == (False, True, 6)


def test_case_of_the_first_release_is_filed_with_todays_redaction(tmp_path, database_url):
    def with_a_name(dump):
        return re.sub(r"(Waiting \.+ 1m FAIL)", r"\1 to Ann Leeming, 4111 1111 1111 1111", dump)

    with upgraded("format-0001-every-stage.sql", tmp_path, database_url, with_a_name) as (world, (waiting, *_)):
        world.follow_up(waiting, "QUEUE_WORK_OWNER=dana")
        assert "Leeming, [redacted]" in world.stored()
        assert "4111 1111" not in world.stored() + "".join(issue.text for issue in world.issues)


def test_migrations_make_the_tables_that_the_code_declares(inline):
    with inline().database.reading() as session:
        assert compare_metadata(MigrationContext.configure(session.connection()), SQLModel.metadata) == []


def test_renamed_field_fails_in_place_of_loading_as_its_default():
    column = Document(Statement)
    stored = column.process_bind_param(Statement(retry_after=90), None)
    assert column.process_result_value(stored, None) == Statement(retry_after=90)

    renamed = [(one.name.replace("retry_after", "retry"), object, None) for one in fields(Statement)]
    column._adapter = TypeAdapter(make_dataclass("Statement", renamed))
    with pytest.raises(ValidationError, match="retry_after"):
        column.process_result_value(stored, None)


@pytest.mark.parametrize("damage", [lambda one: one["content"].pop("retry_after"), lambda one: one.update(version=2)])
def test_document_of_another_shape_is_an_error(damage):
    stored = Document(Statement).process_bind_param(Statement(), None)
    damage(stored)
    with pytest.raises(ValidationError):
        Document(Statement).process_result_value(stored, None)
