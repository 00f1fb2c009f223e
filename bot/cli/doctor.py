"""`queue-triage doctor`: every check, each failure with its fix."""

from collections.abc import Iterator

from bot.checkup import Check
from bot.escalation.pagerduty import diagnose_pagerduty
from bot.intake import ScreenshotReader
from bot.looks.checks import diagnose_looks
from bot.settings.config import Config, load_config
from bot.settings.environment import SettingsError, read_environment
from bot.settings.variables import Settings, load_settings
from bot.slack.setup_checks import diagnose_slack
from bot.store.database_check import diagnose_database
from bot.tickets.connect import connect_trackers
from bot.tickets.render import Templates

_CORRECT_IT = "Correct it in the environment, in .env or in the file of QUEUE_TRIAGE_CONFIG."


def examine() -> Iterator[Check]:
    try:
        environment = read_environment()
        settings, config = load_settings(environment), load_config(environment)
        Templates(config.templates)
    except SettingsError as error:
        yield from (Check("Settings", fault, _CORRECT_IT) for fault in str(error).splitlines())
        return
    faults = settings.faults_for_serving()
    yield from [Check("Settings", "serve cannot start", fault) for fault in faults] or [Check("Settings", "complete")]
    yield from diagnose_slack(settings, config)
    yield from _diagnose_trackers(settings, config)
    yield from diagnose_pagerduty(settings, config)
    yield diagnose_database(settings.database)
    with ScreenshotReader() as reader:
        yield reader.diagnose()
    yield from diagnose_looks(config)


def _diagnose_trackers(settings: Settings, config: Config) -> Iterator[Check]:
    try:
        trackers = connect_trackers(settings, config).by_target.values()
    except SettingsError as error:
        yield Check("Tracker", str(error), _CORRECT_IT)
        return
    if not trackers:
        yield Check("Tracker", "none is set, so tickets are only stored and posted in their threads")
    for tracker in trackers:
        yield from tracker.diagnose()
