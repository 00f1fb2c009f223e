"""The bot between a fake Slack and a fake tracker: as real `serve` processes, or in this process on a test's clock."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from slack_bolt import BoltRequest
from sqlmodel import SQLModel, select

from bot.app import build_lanes, start_recurring_work
from bot.retry import RetryLater
from bot.settings.config import load_config
from bot.settings.variables import load_settings
from bot.slack.api import SlackApi
from bot.slack.listeners import build_bolt_app
from bot.store import outbox
from bot.store.database import Database
from bot.store.outbox import RECURRING, Job, Task
from bot.tickets.connect import connect_trackers
from tests.fakes import block_kit
from tests.fakes.github import FakeGitHub
from tests.fakes.jira import FakeJira
from tests.fakes.pagerduty import FakePagerDuty
from tests.fakes.slack import BOT, BOT_TOKEN, SAM, FakeSlack
from tests.fakes.slack_people import People
from tests.fakes.slack_transports import Http, Socket

EVERY_CASE = os.environ.get("TEST_EVERY_CASE") == "1"
COMMAND = str(Path(sys.executable).with_name("queue-triage"))
TRACKERS = {"github": FakeGitHub, "jira-cloud": FakeJira, "jira-data-center": lambda: FakeJira(cloud=False)}


def few_unless_every_case(values, count=1):
    return list(values)[: None if EVERY_CASE else count]


def bare_environment(home):
    """None of the developer's own settings, so that no test can reach a real service."""
    kept = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    return {**kept, "HOME": str(home), "XDG_DATA_HOME": str(home / "data"), "PYTHONUTF8": "1"}


def wait_for(condition, seconds=300):
    """The limit only ends a hang. OCR runs at a low priority, so on a busy machine it can take minutes."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def _waits_for_a_taker(job):
    return job.task == Task.ESCALATE and not job.holder and job.due_at > time.time()


class Serve:
    def __init__(self, folder, environment):
        self.log = folder / f"serve-{time.monotonic_ns()}.log"
        with self.log.open("w") as output:
            self.process = subprocess.Popen(
                [COMMAND, "serve"], env=environment, cwd=folder, stdout=output, stderr=output
            )
        self.url = f"http://127.0.0.1:{wait_for(self._port)}"

    def _port(self):
        assert self.process.poll() is None, self.log.read_text()
        return next((entry["port"] for entry in self.entries() if entry["event"] == "serving"), None)

    def entries(self):
        return [json.loads(line) for line in self.log.read_text().splitlines(keepends=True) if line.endswith("}\n")]

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(30)


class World(ExitStack):
    def __init__(self, folder, database_url=None, tracker="github", toml=None, **settings):
        super().__init__()
        self.folder = folder
        self.slack = self.enter_context(FakeSlack())
        self.tracker = self.enter_context(TRACKERS[tracker]()) if tracker else None
        self.pagerduty = self.enter_context(FakePagerDuty())
        self.environment = {
            **bare_environment(folder),
            "SLACK_BOT_TOKEN": BOT_TOKEN,
            "SLACK_API_URL": f"{self.slack.url}/api/",
            "PORT": "0",
            "DATABASE_URL": database_url or f"sqlite:///{folder}/cases.sqlite3",
            **self.pagerduty.env(),
            **(self.tracker.env() if tracker else {}),
            **{name: str(value) for name, value in settings.items()},
        }
        if toml:
            (folder / "triage.toml").write_text(toml)
            self.environment["QUEUE_TRIAGE_CONFIG"] = str(folder / "triage.toml")
        self.seconds_ahead = 0
        self.database = Database(self.environment["DATABASE_URL"], lambda: time.time() + self.seconds_ahead)
        self.slack.clock = self.database.now
        self.callback(self.database.close)

    @property
    def issues(self):
        self.settle()
        return self.tracker.issues

    def replies(self, message):
        self.settle()
        thread = self.slack.thread(message.channel, message.raw.get("thread_ts", message.ts))
        return [one for one in thread if one.raw.get("user") == BOT and "thread_ts" in one.raw]

    def card(self, message):
        [card] = [one for one in self.replies(message) if one.slot == "card"]
        return card

    def notices(self, message):
        return [
            one
            for one in self.replies(message)
            if one.slot and one.slot != "card" and not one.slot.startswith("ticket")
        ]

    def report(self, text="", **more):
        """A mention, once the bot has done all that it calls for."""
        message = self.people.mention(text, **more)
        self.settle()
        return message

    def follow_up(self, message, *texts, **more):
        """Returns the last reply."""
        for text in texts:
            reply = self.people.reply(message, text, **more)
            self.settle()
        return reply

    def press(self, message, label, user=SAM):
        self.people.press(self.card(message), label, user)
        self.settle()

    def details(self, message):
        self.press(message, "More")
        return block_kit.visible_text(self.form()["blocks"])

    def overview(self, text="status", user=SAM):
        self.people.command(text, user)
        self.settle()
        return self.slack.responses[-1].text

    def root(self, channel="C1"):
        """The bot's latest own top-level message."""
        self.settle()
        return [one for one in self.slack.messages if one.channel == channel and one.slot == "root"][-1]

    def form(self):
        return wait_for(lambda: self.slack.views).pop()

    def jobs(self):
        with self.database.reading() as session:
            return [
                job for job in session.exec(select(Job)) if job.task not in RECURRING and not _waits_for_a_taker(job)
            ]

    def stored(self):
        with self.database.reading() as session:
            tables = (
                session.connection().exec_driver_sql(f"SELECT * FROM {name}") for name in SQLModel.metadata.tables
            )
            return str([tuple(row) for table in tables for row in table])


class Served(World):
    def __init__(self, folder, transport="socket", processes=1, **more):
        super().__init__(folder, **more)
        self.transport = Socket(self.slack) if transport == "socket" else Http()
        self.callback(self.transport.close)
        self.environment |= self.transport.env()
        self.people = People(self.slack, self.transport)
        self.bots = self.transport.bots
        self.ended = []
        self.callback(self._kill_all)
        for _ in range(processes):
            self.start_bot()

    def start_bot(self):
        self.bots.append(Serve(self.folder, self.environment))
        if isinstance(self.transport, Socket):
            # The fake lists a connection a moment after its handshake.
            wait_for(lambda: len(self.transport.connections) >= len(self.bots))

    def stop_bot(self, how=signal.SIGTERM, index=0):
        self.ended.append(self.bots.pop(index))
        return self.ended[-1].stop(how)

    def settle(self):
        """Waits until nothing is running or due. An acknowledgement follows its commit, so nothing is missed."""
        wait_for(lambda: not any(job.holder or max(job.due_at, job.not_before) <= time.time() for job in self.jobs()))

    def errors(self):
        return [entry for bot in self.bots + self.ended for entry in bot.entries() if entry["level"] == "error"]

    def _kill_all(self):
        while self.bots:
            self.stop_bot(signal.SIGKILL)


@cache
def _empty_database():
    """Migrated once, since that takes as long as a short test."""
    with tempfile.TemporaryDirectory() as folder:
        database = Database(f"sqlite:///{folder}/empty.sqlite3")
        database.migrate()
        database.close()
        return Path(folder, "empty.sqlite3").read_bytes()


class Inline(World):
    """Work runs only in `settle`, and time passes only in `wait`. Polling and the like start when a test asks."""

    def __init__(self, folder, read_screenshot=None, before_start=None, **more):
        super().__init__(folder, **more)
        if before_start:
            before_start(self)
        file = self.folder / "cases.sqlite3"
        if self.database.url.database == str(file) and not file.exists():
            file.write_bytes(_empty_database())
        else:
            self.database.migrate()
        self.people = People(self.slack, self)
        self._read_screenshot = read_screenshot
        self.restart()

    def restart(self):
        settings, config = load_settings(self.environment), load_config(self.environment)
        slack = SlackApi(BOT_TOKEN, settings.slack_api_url)
        me = slack.identify()
        trackers = connect_trackers(settings, config)
        self.start_recurring_work = lambda: start_recurring_work(self.database, config, trackers)
        lanes = build_lanes(settings, config, trackers, slack, me, self._read_screenshot)
        self._handlers = {task: handler for lane in lanes for task, handler in lane.handlers.items()}
        self._bolt = build_bolt_app(slack, me, self.database, config, None)

    def send(self, kind, payload):
        response = self._bolt.dispatch(BoltRequest(body=payload, mode="socket_mode"))
        assert response.status == 200
        return json.loads(response.body) if response.body else None

    def settle(self, tasks=tuple(Task)):
        while work := outbox.claim(self.database, tasks, lease_seconds=30):
            try:
                self._handlers[Task(work.job.task)](work)
            except RetryLater as later:
                work.postpone(later)
            else:
                work.finish()

    def wait(self, seconds, step=None):
        end = self.seconds_ahead + seconds
        self.settle()
        while self.seconds_ahead < end:
            self.seconds_ahead = min(end, self.seconds_ahead + (step or seconds))
            self.settle()
