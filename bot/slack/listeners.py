"""Which listener takes which payload."""

from slack_bolt import App
from slack_bolt.authorization import AuthorizeResult
from slack_sdk import WebClient

from bot.settings.config import Config
from bot.slack.api import Identity, SlackApi
from bot.slack.buttons import ButtonListeners
from bot.slack.card import Button
from bot.slack.commands import COMMAND, SHORTCUT, CommandListeners
from bot.slack.form_opener import FormOpener
from bot.slack.forms import Form
from bot.slack.looking import Lookout
from bot.slack.messages import MessageListeners
from bot.slack.watching import Watcher
from bot.store.database import Database
from bot.tickets.render import Templates


def build_bolt_app(
    slack: SlackApi, me: Identity, database: Database, config: Config, signing_secret: str | None
) -> App:
    def authorize() -> AuthorizeResult:
        return AuthorizeResult(enterprise_id=me.enterprise, team_id=me.team, bot_user_id=me.user, bot_id=me.bot)

    app = App(
        name="queue-triage",
        client=WebClient(base_url=slack.client.base_url),
        authorize=authorize,
        signing_secret=signing_secret,
        request_verification_enabled=bool(signing_secret),
        # The acknowledgement then follows the commit, and Slack sends again whatever was not saved.
        process_before_response=True,
    )
    forms = FormOpener(slack, database)
    lookout = Lookout(database, me, config)
    messages = MessageListeners(database, me, Watcher(database, me, config, slack), lookout)
    commands = CommandListeners(database, me, forms, lookout)
    buttons = ButtonListeners(database, forms, Templates(config.templates), lookout)
    app.event("message")(messages.on_message)
    app.event("app_mention")(messages.on_message)
    app.event("file_deleted")(messages.on_file_deleted)
    app.event("member_joined_channel")(messages.on_member_joined)
    app.event("app_home_opened")(messages.on_home_opened)
    app.command(COMMAND)(commands.on_command)
    app.shortcut(SHORTCUT)(commands.on_shortcut)
    app.view(Form.REPORT.value)(commands.on_report_form)
    app.view(Form.OVERRULE.value)(buttons.on_overrule_form)
    app.view(Form.TRANSCRIPT.value)(buttons.on_transcript_form)
    for button in Button:
        app.action(button.name)(buttons.on_button)
    lookout.listen(app)
    return app
