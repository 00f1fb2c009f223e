"""What these formats share: prompts, listings, fields and counts."""

import re

from bot.classifier.text.line import Line
from bot.lazy_regex import regex

LS_ROW = r"^ *+(?P<mode>-[rwxsSt-]{9})(?P<acl>\+?)[.@]? ++\d{1,4} ++(?P<owner>\S{1,40}) ++(?P<group>\S{1,40}) .{10,60} "
"""A file in `ls -l`, up to its name."""
_PROMPT = regex(r"\s*+(?:\(\S{1,40}\) )?(?:\[[^\]]{1,120}\]|\S{0,120}?|MariaDB \S{1,80}?|/\S{0,120} )[$#%>❯➜](?: |$)")
_JSON_FIELD = regex(r'"([^"]{1,300}+)": ?(?:"([^"]{0,200}+)|([\w.-]{0,200}+))')
_COUNT = regex(r"\d{1,3}(?:,\d{3}){1,4}|\d{1,15}")


def is_prompt(line: Line) -> bool:
    """Whether the line starts with the prompt of a shell or a database client."""
    return bool(_PROMPT.match(line.message))


def fields_of(line: Line) -> dict[str, str]:
    """The `key=value` pairs of one of the collector's rows, without those whose value is not known."""
    pairs = re.findall(r'(?<!\S)(\w{1,40})=("[^"]*"|\S*)', line.message[:2000])
    return {key: value.strip('"') for key, value in pairs if value not in ("", "-")}


def json_fields(text: str) -> list[tuple[str, str]]:
    """The names and plain values in JSON that may be cut anywhere."""
    fields = _JSON_FIELD.findall(text[:100_000])
    return [(name, (quoted or bare).replace("\\/", "/")) for name, quoted, bare in fields]


def count(text: str | None) -> int | None:
    """A whole number, perhaps with commas for its thousands. None for anything else, such as `N/A` or `-`."""
    return int(text.replace(",", "")) if text and text.isascii() and _COUNT.fullmatch(text) else None
