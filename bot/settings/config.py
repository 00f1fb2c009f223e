"""The TOML file of QUEUE_TRIAGE_CONFIG: what holds for an app, a channel or a program."""

import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from bot.settings.environment import SettingsError
from bot.settings.symptoms import FILE_NAME, Symptom, read_symptoms
from bot.values import TIMEOUTS, Owner, is_user_group, parse_scope_name, parse_seconds

_ESCALATE_AFTER_SECONDS = 300


@dataclass(frozen=True)
class Defaults:
    __pydantic_config__: ClassVar[dict[str, str]] = {"extra": "forbid"}

    owner: str | None = None
    account: str | None = None
    """This owner's account in the tracker."""
    tracker: str | None = None
    job_timeout: int | str | None = None
    worker_timeout: int | str | None = None
    retry_after: int | str | None = None
    app: str | None = None
    environment: str | None = None
    backup: str | None = None
    escalate_after: int | str | None = None
    pagerduty: str | None = None
    """The name of the environment variable that holds the routing key."""

    def __post_init__(self) -> None:
        if self.owner is not None and not (self.person or self.group):
            raise ValueError("owner must be one person (a Slack member ID or a name), or a Slack user group's ID")
        if self.backup is not None and not (self.backup_member or _group_id(self.backup)):
            raise ValueError("backup must be a Slack member ID or a user group's ID, since a name cannot be notified")
        if self.pagerduty is not None and not re.fullmatch(r"(?![0-9A-Za-z]{32}$)[A-Za-z_]\w*", self.pagerduty):
            raise ValueError("pagerduty must be the name of an environment variable, not the routing key itself")
        _interval("escalate_after", self.escalate_after)
        if self.account and not self.owner:
            raise ValueError("account needs an owner beside it")
        for name in TIMEOUTS:
            if (value := getattr(self, name)) is not None and parse_seconds(value) is None:
                raise ValueError(f'{name} must be whole seconds, a time such as "2m", or "none"')
        for name in ("app", "environment"):
            if (value := getattr(self, name)) is not None and parse_scope_name(value) is None:
                raise ValueError(f"{name} must be a short name, such as shop or production")

    @property
    def group(self) -> str | None:
        """The owner's ID, if that is a Slack user group."""
        return _group_id(self.owner)

    @property
    def person(self) -> Owner | None:
        """The owner, unless that is a group."""
        return None if self.group else Owner.parse(self.owner)

    @property
    def backup_member(self) -> str | None:
        return backup.slack_id if (backup := Owner.parse(self.backup)) else None

    @property
    def backup_group(self) -> str | None:
        return _group_id(self.backup)

    @property
    def escalate_seconds(self) -> int:
        return _interval("escalate_after", self.escalate_after) or _ESCALATE_AFTER_SECONDS


@dataclass(frozen=True)
class Channel(Defaults):
    watch: bool = False
    """Other bots' alerts are triaged with no mention."""
    digest: bool = False


@dataclass(frozen=True)
class App(Defaults):
    """One [apps.NAME.ENVIRONMENT] section."""

    channels: tuple[str, ...] = ()
    """Where its evidence may be shown. What the bot finds by itself goes to the first."""
    look: tuple[str, ...] = ()
    """One command for each server."""
    look_every: int | str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_channel_ids("channels: ", self.channels)
        for number, command in enumerate(self.look, start=1):
            try:
                if not shlex.split(command):
                    raise ValueError("it is empty")
            except ValueError as error:
                raise ValueError(f"look: command {number} cannot be split into words: {error}") from None
        if self.look_seconds and not (self.look and self.channels):
            raise ValueError("look_every needs look, and channels for what it finds")

    @property
    def name(self) -> str:
        return f"{self.app} {self.environment}"

    @property
    def look_seconds(self) -> int | None:
        return _interval("look_every", self.look_every)


@dataclass(frozen=True)
class Config:
    __pydantic_config__: ClassVar[dict[str, str]] = {"extra": "forbid"}

    templates: Path | None = None
    defaults: Defaults = field(default_factory=Defaults)
    channels: dict[str, Channel] = field(default_factory=dict)
    programs: dict[str, Defaults] = field(default_factory=dict)
    apps: dict[str, dict[str, App]] = field(default_factory=dict)
    accounts: dict[str, dict[str, str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        _check_channel_ids("channels.", self.channels)
        names = [app.name for app in self.all_apps]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"apps: two sections both mean {twice}")

    @cached_property
    def all_apps(self) -> list[App]:
        """Each with its `app` and `environment` filled in from its heading."""
        return [_named(one, app, environment) for app, each in self.apps.items() for environment, one in each.items()]

    @cached_property
    def own_symptoms(self) -> tuple[Symptom, ...]:
        """The table of usual causes in the templates' folder."""
        path = self.templates / FILE_NAME if self.templates else None
        try:
            return read_symptoms(path) if path and path.is_file() else ()
        except (OSError, ValueError) as error:
            raise SettingsError(f"{path}: {error}") from None

    @property
    def sections(self) -> list[Defaults]:
        return [self.defaults, *self.channels.values(), *self.all_apps, *self.programs.values()]

    def apps_matching(self, app: str | None, environment: str | None) -> list[App]:
        """None matches any."""
        app, environment = parse_scope_name(app), parse_scope_name(environment)
        return [one for one in self.all_apps if app in {None, one.app} and environment in {None, one.environment}]

    def apps_in(self, channel: str | None, app: str | None = None, environment: str | None = None) -> list[App]:
        return [one for one in self.apps_matching(app, environment) if channel in one.channels]

    def defaults_for(
        self,
        channel: str | None,
        program: str | None,
        app: str | None = None,
        environment: str | None = None,
        *,
        is_private: bool = True,
    ) -> Defaults:
        """A program's value wins over an app's, that over a channel's, and that over the general one.

        `app` and `environment` are what is known of the case. The result has them, filled in from the settings.
        """
        of_channel = self.channels.get(channel or "", Channel())
        of_program = self.programs.get(program or "", Defaults())
        general = _merge(self.defaults, of_channel)
        app = parse_scope_name(app) or of_program.app
        environment = parse_scope_name(environment) or of_program.environment
        # "On staging", in the channel of shop's production, still means shop.
        listed = self.apps_in(channel, app, environment)
        app = app or _only(one.app for one in listed or self.apps_in(channel)) or general.app
        environment = environment or _only(one.environment for one in self.apps_in(channel, app)) or general.environment
        of_app = self.apps_matching(app, environment) if app and environment else []
        if is_private and of_channel.tracker:
            # What is said in a private channel must not reach a tracker that more people read.
            of_app = [replace(one, tracker=None, account=None) for one in of_app]
        return replace(_merge(general, *of_app, of_program), app=app, environment=environment)

    def account_of(self, owner: Owner, service: str, defaults: Defaults) -> str | None:
        """Never guessed from a name, which could be a stranger's login."""
        written = owner.slack_id or owner.name
        if defaults.account and (default := defaults.person) and default.name == written:
            return defaults.account
        return self.accounts.get(service, {}).get(written)


def _merge(merged: Defaults, *sections: Defaults) -> Defaults:
    for section in sections:
        values = {one.name: value for one in fields(Defaults) if (value := getattr(section, one.name)) is not None}
        # An account belongs to the owner and the tracker that it was written beside.
        if section.owner or section.tracker:
            values["account"] = section.account
        merged = replace(merged, **values)
    return merged


def _only(names: Iterable[str | None]) -> str | None:
    different = set(names)
    return different.pop() if len(different) == 1 else None


def _named(section: App, app: str, environment: str) -> App:
    if section.app or section.environment:
        raise ValueError(f"apps.{app}.{environment}: its heading gives app and environment, so leave those keys out")
    if not (parse_scope_name(app) and parse_scope_name(environment)):
        raise ValueError(f"apps.{app}.{environment} must have short names, as in apps.shop.production")
    return replace(section, app=parse_scope_name(app), environment=parse_scope_name(environment))


def _group_id(written: str | None) -> str | None:
    return written if is_user_group(written) else None


def _interval(key: str, written: int | str | None) -> int | None:
    if written is None:
        return None
    if not (isinstance(seconds := parse_seconds(written), int) and seconds):
        raise ValueError(f'{key} must be whole seconds above 0, or a time such as "5m"')
    return seconds


def _check_channel_ids(key: str, channels: Iterable[str]) -> None:
    for channel in channels:
        if not re.fullmatch(r"[CDG][A-Z0-9_]+", channel):
            raise ValueError(f"{key}{channel} must be a channel ID such as C0123ABCD, not a name")


def load_config(environment: Mapping[str, str]) -> Config:
    path = environment.get("QUEUE_TRIAGE_CONFIG")
    config = _read(Path(path).expanduser()) if path else Config()
    owner = environment.get("QUEUE_WORK_OWNER")
    if not config.defaults.owner and Owner.parse(owner):
        config = replace(config, defaults=replace(config.defaults, owner=owner))
    # Read now, so that a fault in it stops the start and not a case.
    _ = config.own_symptoms
    return config


def _read(path: Path) -> Config:
    # These are slow to import, and most runs of `check` have no file.
    import tomllib

    from pydantic import TypeAdapter, ValidationError

    try:
        config = TypeAdapter(Config).validate_python(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        raise SettingsError("\n".join(f"{path}: {_describe(fault)}" for fault in error.errors())) from error
    except (OSError, ValueError) as error:
        raise SettingsError(f"QUEUE_TRIAGE_CONFIG: cannot read {path} as TOML: {error}") from error
    if config.templates is None:
        return config
    templates = path.parent / config.templates.expanduser()
    if not templates.is_dir():
        raise SettingsError(f"{path}: templates: {templates} is not a folder")
    return replace(config, templates=templates)


def _describe(fault: Mapping[str, Any]) -> str:
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] == "unexpected_keyword_argument":
        return f"unknown key {key}"
    if fault["type"] == "tuple_type":
        return f'{key} must be a list, as in ["..."]'
    if fault["type"] == "dataclass_type" and key.startswith("apps."):
        return f"{key}: an app's heading needs its environment too, as in [apps.{fault['loc'][1]}.production]"
    return f"{key}: {fault['msg'].removeprefix('Value error, ')}".removeprefix(": ")
