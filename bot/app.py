"""Builds the bot from its settings, and runs it until it is told to stop."""

import gc
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from slack_bolt import App
from slack_bolt.adapter.wsgi import SlackRequestHandler
from waitress.server import create_server

from bot import lazy_regex
from bot.cases import erasing, news
from bot.cases.assessing import Assessor
from bot.cases.duplicates import DuplicateCheck
from bot.cases.following import TrackerFollower
from bot.cases.planner import TicketPlanner
from bot.cases.record import Judge
from bot.cases.retention import Retention
from bot.cases.sender import TicketSender
from bot.intake import ScreenshotReader
from bot.logs import log
from bot.looks import commands as look_commands
from bot.looks.asking import AppChooser
from bot.looks.looker import Looker, start_schedule
from bot.retry import RetryLater
from bot.settings.config import Config
from bot.settings.environment import SettingsError
from bot.settings.variables import Settings
from bot.slack import private_messages
from bot.slack.api import Identity, SlackApi, SlackRefused
from bot.slack.channels import Channels
from bot.slack.digest import Digest
from bot.slack.escalating import escalation_lanes
from bot.slack.files import FileReader
from bot.slack.history import ThreadReader
from bot.slack.listeners import build_bolt_app
from bot.slack.looking import SlackOutlet
from bot.slack.overview import Overview
from bot.slack.people import People
from bot.slack.posted_files import FilePoster
from bot.slack.socket_mode import SocketConnection
from bot.slack.thread_writer import ThreadWriter
from bot.store import outbox
from bot.store.database import Database
from bot.store.outbox import Task, enqueue
from bot.store.runner import Handler, Lane, Runner
from bot.tickets.connect import Trackers, connect_trackers
from bot.tickets.render import Templates
from bot.web import build_web_app

# Platforms allow 30 s between SIGTERM and SIGKILL.
_DRAIN_SECONDS = 20
_SIGNAL_POLL_SECONDS = 0.1
_LARGEST_REQUEST = 4 * 2**20


def build_lanes(
    settings: Settings,
    config: Config,
    trackers: Trackers,
    slack: SlackApi,
    me: Identity,
    read_screenshot: Callable[[bytes], str],
) -> list[Lane]:
    templates = Templates(config.templates)
    channels = Channels(slack)
    planner = TicketPlanner(templates, trackers, config, partial(_keeps_its_tracker, config, channels))
    outlet = SlackOutlet(slack, me, channels)
    people = People(slack, me, settings.queue_triage_allow_external)
    judge = Judge(config, people)
    overview, files = Overview(slack, me, config), FileReader(slack, read_screenshot)
    tracker_work: dict[Task, Handler] = {
        Task.DELIVER_TICKET: TicketSender(planner),
        Task.LOOK_FOR_DUPLICATES: DuplicateCheck(trackers),
        Task.FOLLOW_TRACKER: TrackerFollower(planner, settings.queue_triage_sync_seconds),
    }
    small_work: dict[Task, Handler] = {
        Task.TELL: partial(private_messages.deliver, slack),
        Task.SHOW_STATUS: overview.show_status,
        Task.SHOW_REPORT: overview.show_report,
        Task.SHOW_HOME: overview.show_home,
        Task.REDRAW_HOMES: overview.redraw_homes,
        Task.TELL_OF_SERVER: outlet.post,
        Task.POST_DIGEST: Digest(slack, me, config),
        Task.REMIND: news.remind,
        Task.EXPIRE_EVIDENCE: Retention(settings.queue_triage_retention_days * 24 * 3600),
        Task.WIPE: erasing.wipe,
    }
    return [
        Lane(2, {Task.ASSESS: Assessor(judge, planner, settings.queue_triage_reminder_seconds)}),
        Lane(3, {Task.SHOW_CASE: ThreadWriter(slack, me, templates, config)}),
        Lane(2, {Task.READ_FILE: files, Task.READ_THREAD: ThreadReader(slack, me)}),
        # One at a time for each size, which bounds the memory.
        Lane(1, {Task.READ_MEDIUM_FILE: files}),
        Lane(1, {Task.READ_LARGE_FILE: files}),
        Lane(1, {Task.READ_SCREENSHOT: files}),
        Lane(1, {Task.POST_FILE: FilePoster(slack, me)}),
        # GitHub asks for writes one at a time.
        Lane(1, tracker_work),
        Lane(2, small_work),
        *escalation_lanes(settings, config, templates, slack, me, people),
        Lane(1, {Task.LOOK_FOR_CASE: AppChooser(judge, channels.is_shared)}),
        # A thread for each app, so that a slow server delays no other app.
        Lane(max(1, len(config.all_apps)), {Task.LOOK: Looker(config, outlet)}),
    ]


def _keeps_its_tracker(config: Config, channels: Channels, channel: str) -> bool:
    """Slack is asked whether a channel is private only where that decides the tracker."""
    own = config.channels.get(channel)
    return bool(own and own.tracker and any(app.tracker for app in config.all_apps)) and channels.is_private(channel)


def start_recurring_work(database: Database, config: Config, trackers: Trackers) -> None:
    with database.writing() as session:
        now = database.now()
        enqueue(session, Task.EXPIRE_EVIDENCE, "all", now)
        for target in trackers.by_target:
            enqueue(session, Task.FOLLOW_TRACKER, target, now)
        for channel, section in config.channels.items():
            if section.digest:
                enqueue(session, Task.POST_DIGEST, channel, now)
        start_schedule(session, config, now)


def serve(settings: Settings, config: Config) -> None:
    if (faults := settings.faults_for_serving()) or not settings.slack_bot_token:
        raise SettingsError("\n".join(faults))
    # Polled, since a signal's handler can deadlock on a lock, and may not wake a thread that waits on one.
    signals: list[int] = []
    for name in (signal.SIGTERM, signal.SIGINT):
        signal.signal(name, lambda number, _: signals.append(number))
    # Bolt reads these by itself, and with a client id it would switch to OAuth.
    for variable in ("SLACK_CLIENT_ID", "SLACK_BOT_TOKEN"):
        os.environ.pop(variable, None)

    trackers = connect_trackers(settings, config)
    database = Database(settings.database)
    database.migrate()
    slack = SlackApi(settings.slack_bot_token.get_secret_value(), settings.slack_api_url)
    me = _sign_in(slack)
    reader = ScreenshotReader()
    lanes = build_lanes(settings, config, trackers, slack, me, reader.read)
    runner = Runner(database, lanes, settings.queue_triage_lease_seconds)
    start_recurring_work(database, config, trackers)
    secret = settings.slack_signing_secret
    bolt = build_bolt_app(slack, me, database, config, secret.get_secret_value() if secret else None)

    _warm_up()

    with ExitStack() as in_reverse:
        in_reverse.callback(database.close)
        in_reverse.callback(runner.drain, _DRAIN_SECONDS)
        in_reverse.callback(reader.close)
        in_reverse.callback(look_commands.stopping.set)
        in_reverse.callback(runner.stop_claiming)
        runner.start()
        checks = {"database": database.is_writable, "background": runner.is_healthy}
        _listen(settings, bolt, database, checks, in_reverse)
        while not signals:
            time.sleep(_SIGNAL_POLL_SECONDS)
        log("stopping")


def _warm_up() -> None:
    """Work that would otherwise fall between a message and its acknowledgement."""
    lazy_regex.compile_all()
    # The libraries' objects live for ever. Each full collection would spend 0.1 s on them, with every thread stopped.
    gc.collect()
    gc.freeze()


def _listen(
    settings: Settings, bolt: App, database: Database, checks: dict[str, Callable[[], bool]], cleanup: ExitStack
) -> None:
    slack_events = None
    if settings.slack_app_token:
        socket = SocketConnection(bolt, settings.slack_app_token.get_secret_value(), settings.slack_api_url)
        cleanup.callback(socket.close)
        socket.open()
        checks["socket"] = socket.is_alive
    else:
        slack_events = SlackRequestHandler(bolt)
    try:
        server = create_server(
            build_web_app(checks, slack_events, partial(outbox.figures, database)),
            host=settings.host,
            port=settings.port,
            threads=8,
            max_request_body_size=_LARGEST_REQUEST,
            # Larger bodies would spill to a temporary file before they are redacted.
            inbuf_overflow=_LARGEST_REQUEST,
        )
    except (OSError, ValueError) as error:
        raise SettingsError(f"HOST and PORT: cannot listen on {settings.host}:{settings.port}: {error}") from error
    threading.Thread(target=server.run, daemon=True).start()
    log("serving", mode="http" if slack_events else "socket", port=getattr(server, "effective_port", settings.port))


def _sign_in(slack: SlackApi) -> Identity:
    try:
        return slack.identify()
    except (SlackRefused, RetryLater) as error:
        code = getattr(error, "code", "ratelimited")
        raise SettingsError(f"SLACK_BOT_TOKEN: cannot sign in to Slack ({code}). Run queue-triage doctor.") from error
