"""The settings of `serve`, `doctor` and `check --open-ticket`. Each field is the variable of that name."""

from collections.abc import Mapping
from typing import Annotated, Self, TypeVar

from platformdirs import user_data_path
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, SecretStr, ValidationError

from bot.settings.environment import SettingsError
from bot.values import Owner


def _web_address(url: str) -> str:
    if not url.startswith(("https://", "http://")):
        raise ValueError("must start with https://")
    return url


def _one_person(owner: str) -> str:
    if not Owner.parse(owner):
        raise ValueError("must be one person: a Slack member ID or a name")
    return owner


Url = Annotated[str, AfterValidator(_web_address)]
Labels = Annotated[tuple[str, ...], BeforeValidator(lambda text: [*filter(None, map(str.strip, text.split(",")))])]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Variables(BaseModel):
    model_config = ConfigDict(frozen=True, alias_generator=str.upper)

    @classmethod
    def read(cls, environment: Mapping[str, str]) -> Self:
        try:
            return cls.model_validate(environment)
        except ValidationError as error:
            faults = (f"{fault['loc'][0]}: {fault['msg'].removeprefix('Value error, ')}" for fault in error.errors())
            # pydantic's own text quotes the value, which may be a secret.
            raise SettingsError("\n".join(faults)) from None


Group = TypeVar("Group", bound=Variables)


class Settings(Variables):
    _environment: Mapping[str, str] = {}

    slack_bot_token: SecretStr | None = None
    slack_app_token: SecretStr | None = None
    slack_signing_secret: SecretStr | None = None
    slack_api_url: Url = "https://slack.com/api/"
    host: str = "127.0.0.1"
    port: int = Field(default=3000, ge=0, le=65535)
    database_url: SecretStr | None = None
    dyno: str | None = None
    pagerduty_events_url: Url = "https://events.pagerduty.com/v2/enqueue"

    queue_work_owner: Annotated[str, AfterValidator(_one_person)] | None = None
    queue_triage_allow_external: bool = False
    queue_triage_retention_days: Positive = 30
    queue_triage_reminder_seconds: Positive = 600
    queue_triage_lease_seconds: Positive = 30
    queue_triage_sync_seconds: Positive = 60

    @property
    def database(self) -> str:
        if self.database_url:
            return self.database_url.get_secret_value()
        return f"sqlite:///{user_data_path('queue-triage', appauthor=False) / 'queue-triage.sqlite3'}"

    def group(self, variables: type[Group]) -> Group:
        """Variables that are declared beside their code, as each tracker's are."""
        return variables.read(self._environment)

    def secret(self, name: str) -> str | None:
        """A variable that the TOML file names, such as PagerDuty's routing key."""
        return self._environment.get(name)

    def faults_for_serving(self) -> list[str]:
        faults = []
        if not self.slack_bot_token:
            faults.append("SLACK_BOT_TOKEN is not set. It is the xoxb- token on the app's Install App page.")
        if not (self.slack_app_token or self.slack_signing_secret):
            faults.append("Set SLACK_APP_TOKEN (xapp-, for Socket Mode) or SLACK_SIGNING_SECRET (for HTTP).")
        if self.dyno and self.database.startswith("sqlite"):
            faults.append(
                "DYNO is set, so this disk is thrown away at each restart, and SQLite would lose every case and "
                "unsent ticket with it. Set DATABASE_URL to a PostgreSQL database."
            )
        return faults


def load_settings(environment: Mapping[str, str]) -> Settings:
    settings = Settings.read(environment)
    settings._environment = environment
    return settings
