"""The app and the environment that the evidence is from. They decide which ticket a report joins, so doubt is None."""

from bot.classifier.rules.evidence import Evidence
from bot.lazy_regex import regex
from bot.values import parse_scope_name

_STOCK_NAME = "laravel"
"""What a new application calls itself, which tells no two apart."""
_LOG_CHANNEL = regex(
    r'(?:(?:^|\] )(?=[\w-]{1,40}\.[A-Z]{4,9}: )|"channel": ?")'
    r"((?:prod|stag|local|dev|test|qa|uat|preview|preprod|sandbox|demo|accept)[\w-]{0,30})"
)
"""A log entry starts with the environment unless its channel has a name, so only the usual environments count."""
_HEAD = 300


def app(evidence: Evidence) -> str | None:
    name = _agreed(shown(evidence, "app", "APP_NAME"))
    return None if name == _STOCK_NAME else name


def environment(evidence: Evidence) -> str | None:
    texts = (line.text for cause in evidence.causes for line in cause.lines)
    channels = {found[1] for text in texts if (found := _LOG_CHANNEL.search(text[:_HEAD]))}
    return _agreed([*shown(evidence, "environment", "APP_ENV"), *channels])


def shown(evidence: Evidence, name: str, variable: str) -> list[str]:
    """What the running application says of itself, or else what .env says. A cached configuration ignores .env."""
    config = evidence.config
    settings = config.settings(name) or [one for one in config.settings("env") if one.scope == variable]
    return [setting.value for setting in settings]


def _agreed(values: list[str]) -> str | None:
    names = {parse_scope_name(value) for value in values} - {None}
    return names.pop() if len(names) == 1 else None
