"""`doctor`'s checks of Slack."""

from collections.abc import Iterator

from bot.checkup import Check
from bot.retry import RetryLater
from bot.settings.config import Config
from bot.settings.variables import Settings
from bot.slack.api import BOT_SCOPES, UNREACHABLE, UNTRUSTED_CERTIFICATE, SlackApi, SlackRefused
from bot.slack.channels import is_shared_outside
from bot.slack.escalating import diagnose_groups_and_backups
from bot.slack.people import People

_REINSTALL = "Paste manifest.yml under App Manifest and save it, then reinstall the app under Install App."


def diagnose_slack(settings: Settings, config: Config) -> Iterator[Check]:
    if settings.slack_bot_token:
        slack = SlackApi(settings.slack_bot_token.get_secret_value(), settings.slack_api_url)
        try:
            yield from _bot(slack, config)
        except (SlackRefused, RetryLater) as error:
            yield _failure("Slack bot token", error, "Copy the xoxb- token from Install App into SLACK_BOT_TOKEN.")
    if settings.slack_app_token:
        try:
            # This only asks for an address. Opening it would take events from a running bot.
            SlackApi(settings.slack_app_token.get_secret_value(), settings.slack_api_url).call("apps.connections.open")
            yield Check("Slack app token", "Socket Mode is available")
        except (SlackRefused, RetryLater) as error:
            fix = "Under Basic Information, make an app-level token with connections:write, and set SLACK_APP_TOKEN."
            yield _failure("Slack app token", error, fix)


def _bot(slack: SlackApi, config: Config) -> Iterator[Check]:
    me = slack.call("auth.test")
    yield Check("Slack bot token", f"signed in to {me.get('team') or me['team_id']}")
    granted = {scope.strip() for scope in me["headers"].get("X-OAuth-Scopes", "").split(",")}
    if missing := ", ".join(sorted(BOT_SCOPES - granted)):
        yield Check("Slack scopes", f"missing {missing}", _REINSTALL)
    else:
        yield Check("Slack scopes", "all granted")
    people = People(slack, slack.identify(), allow_external=True)
    for owner in {section.person for section in config.sections}:
        if owner and not people.look_up(owner):
            yield Check("Owner", f"{owner.name} is no active person in Slack", "Use Copy member ID on their profile.")
    yield from diagnose_groups_and_backups(people, config)
    listed = {channel for app in config.all_apps for channel in app.channels}
    yield from (_channel(slack, one, is_an_apps=one in listed) for one in sorted(listed | config.channels.keys()))


def _channel(slack: SlackApi, channel: str, *, is_an_apps: bool) -> Check:
    subject, invite = f"Channel {channel}", "Invite the bot there: /invite @queue-triage"
    try:
        info = slack.call("conversations.info", channel=channel)["channel"]
    except SlackRefused as refusal:
        found = f"mistyped, or private and without the bot (Slack: {refusal.code})"
        return Check(subject, found, f"Copy the ID from the channel's details in Slack. {invite}")
    if info.get("is_archived"):
        return Check(subject, "it is archived", "Unarchive it, or name another.")
    if not (info.get("is_member") or info.get("is_im")):
        return Check(subject, "the bot is not in it", invite)
    if is_an_apps and is_shared_outside(info):
        found = "it is shared with another organisation, so no look is shown there"
        return Check(subject, found, "Take it out of the app's channels.")
    return Check(subject, "the bot is in it")


def _failure(subject: str, error: Exception, fix: str) -> Check:
    code = getattr(error, "code", "ratelimited")
    if code == UNTRUSTED_CERTIFICATE:
        fix = "If a proxy inspects your TLS traffic, set SSL_CERT_FILE to its CA certificate. Also check the clock."
    elif code in {UNREACHABLE, "ratelimited"} or code.startswith("HTTP"):
        fix = "Check the network, any proxy and SLACK_API_URL, and try again."
    return Check(subject, f"Slack: {code}", fix)
