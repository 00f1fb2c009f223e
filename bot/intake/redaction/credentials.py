"""Credentials that show by their shape or their place, whatever they are called."""

import re
from collections.abc import Iterator

from bot.intake.redaction.spans import (
    EVIDENCE,
    NEXT_ARGUMENT,
    ROW_PREFIX,
    Span,
    holds_evidence,
    looks_random,
    row_before,
    with_wrapped_rest,
)
from bot.intake.redaction.views import Views, anchored
from bot.lazy_regex import regex


def _after(mark: str, prefixes: str, rest: str) -> re.Pattern[str]:
    """One scan for all the tokens whose prefix ends in `mark`."""
    behind = "|".join(rf"(?<=(?<![A-Za-z0-9]){prefix}{mark})" for prefix in prefixes.split())
    return regex(rf"{mark}(?<=[a-z\d]{mark})(?={rest})(?:{behind})[\w.-]++")


_PREFIXED_TOKENS = [
    _after("_", "gh[pousr] github_pat [sr]k_live [sr]k_test whsec npm dop_v\\d shpat hf re", r"[A-Za-z0-9]{14}"),
    _after("-", "xox[a-z] xapp glpat sk xkeysib key", r"(?=[\w-]{16})[\w-]{0,40}[A-Za-z0-9]{10}"),
]
_TOKENS = [
    anchored(pattern)
    for pattern in (
        r"base64: ?[\w+/]{16,}+=*",  # APP_KEY
        r"eyJ[\w+/=%-]{16,}+(?:\.[\w-]++)*+",  # JWTs, and whatever Laravel encrypts
        r"AKIA[A-Z0-9]{16}\b",  # AWS
        r"ASIA[A-Z0-9]{16}\b",
        r"AIza[\w-]{30,}+",  # Google
        r"ATATT[\w=-]{20,}+",  # Atlassian
        r"SG\.[\w-]{16,}+\.[\w-]{16,}+",
        r"\$(?:2[aby]\$\d\d|argon2\w{1,2})\$[\w./+$=,]{20,}+",  # password hashes
        r"\|(?<=\d\|)(?=[a-zA-Z]{0,39}\d)[A-Za-z0-9]{40,}+",  # Sanctum
    )
]
_PREFIX_BEFORE = regex(r"[a-z0-9_]*\Z")
_SECRET_URL = regex(
    r""":\\?/\\?/(?:
        (?:hooks\.slack\.com|discord(?:app)?\.com\\?/api\\?/webhooks|[\w-]{1,60}\.webhook\.office\.com)\\?/([\w/\\@-]++)
      | api\.telegram\.org\\?/bot([\w:-]++)
      | ([^\s/:"'<>]{0,128}+:(?!\d{1,5}[/\\"',)\s])[^\s"]{0,256})@  # up to the last @, which a password may hold too
      | ([^\s/:"'<>]{0,128}+:(?!\d{1,5}[/\\"',)\s])[^\n"/@]{1,100}+)@     # a password with spaces
      | ([^\s/:@"'<>]{1,256}+)@
    )""",
    re.VERBOSE,
)
_HEADER_VALUE = r"""(?:\\*["'])?\]?[ ]?(?::|=>?)[ ]?\[?(?:\\*["'])?"""
_HEADERS = [
    anchored(
        rf"""authorization{_HEADER_VALUE}(?:basic|bearer|token|digest|bot|aws4[\w-]*) (?!\[redacted)([^\r\n"'\\]++)"""
    ),
    anchored(rf"""cookies?{_HEADER_VALUE}(?=[\w.-]{{1,80}}=)((?:[^\r\n"'\\]|(?<==)"[^"\s]*+")++)"""),
]
_BARE_AUTHORIZATION = anchored(rf"""authorization(?>{_HEADER_VALUE})(?![ \[(]|null\b)([^\r\n"'\\]++)""")
_BEARER = anchored(r"bearer(?: |%20)([\w.~+/|=-]++)")
_ARGUMENT = r"""((?<=["'])[^"'\\\n]++(?=\\*+["'])|'[^'\n]*+'|"[^"\n]*+"|[^\s'"]++)"""
_OPTIONS = rf"(?:[^\n|;]|(?<=,)\n{ROW_PREFIX}|\n{ROW_PREFIX}(?=- )){{0,400}}?(?<=[ \"'])"
"""What stands before the option in question: on one row, or as a list in JSON or YAML."""

_COMMANDS = [
    anchored(rf"{command}{_ARGUMENT}")
    for command in (
        rf"mysql[a-z]*+(?=[ \"'\\\n]){_OPTIONS}-p",
        rf"mariadb[a-z-]*+(?=[ \"'\\\n]){_OPTIONS}-p",
        rf"redis-cli{_OPTIONS}-a{NEXT_ARGUMENT}",
        rf"valkey-cli{_OPTIONS}-a{NEXT_ARGUMENT}",
        rf"curl(?=[ \"'\\]){_OPTIONS}(?:(?:-u|--user){NEXT_ARGUMENT}|-u|--user=)",
        rf"sshpass{_OPTIONS}-p{NEXT_ARGUMENT}?",
        rf"login(?=[ \"'\\]){_OPTIONS}-p{NEXT_ARGUMENT}",
        rf"requirepass{NEXT_ARGUMENT}(?!requirepass)",
        rf"masterauth{NEXT_ARGUMENT}(?!masterauth)",
    )
]
_REDIS_LOGINS = [
    anchored(rf"{command}{arguments}")
    for command, arguments in (
        # Typed at a prompt, on a row of its own, or as redis-cli's last words
        (r"auth(?<![^\s>]auth)", r" ++((?:\"[^\"\n]*+\"|[^\s-]\S*+)(?: (?!-)\S++)?)[ ]*+(?=\n|\Z)"),
        # As MONITOR and Redis's own errors quote it
        (r"auth(?<=[\"'`]auth)", r"\\*+[\"'`](?:, with args beginning with:)?((?: \\*+[\"'`][^\n]*?[\"'`],?){1,2})"),
    )
]
_ACL_PASSWORDS = anchored(r"setuser[^\n>]{1,200}+>([^\s\"']++(?: >[^\s\"']++)*+)")
_BEFORE_AUTH = regex(rf"{ROW_PREFIX}|.*(?:\d\]?> ?|(?:redis|valkey)-cli .*|(?i:hello) \d |[\"'`])")
_NO_PASSWORD = regex(r"fail|error|called|command|required|<password>|\W*redacted")
_MAIL_LOGIN = anchored(r"auth (?:plain|login|xoauth2|oauthbearer|cram-md5|ntlm) ([\w+/]{4,}+=*)")
_KEY_HEADER = regex(r"private ?key(?: block)?-{2,5}+")
_KEY_ON_ONE_ROW = regex(r"(?:\\+[nr/]|[\w+/= ])++")
_KEY_ROW = regex(
    rf"""\r?\n(?:[^\n]{{0,120}}?\]:[ ]|{ROW_PREFIX})  # a syslog prefix, or another
         (?:Proc-Type:.*|DEK-Info:.*|((?:[\w+/=]{{16,}}+[ ])*+[\w+/=]*+))[ \t"',]*+(?=\r?\n|\Z)""",
    re.VERBOSE,
)
_KEY_TO_FOOTER = regex(r"((?:[^-]|-(?!-)){1,12000}+)-{2,5}+ ?end")


def known_tokens(views: Views) -> Iterator[Span]:
    text = views.text
    for pattern in (one for one in _PREFIXED_TOKENS if one.search(views.shapes)):
        for found in pattern.finditer(text):
            prefix = _PREFIX_BEFORE.search(text, max(found.start() - 10, 0), found.start())
            if looks_random(found[0][1:]) and not EVIDENCE.search(found[0]):
                yield from with_wrapped_rest(text, (prefix.start() if prefix else found.start(), found.end()))
    for found in views.matches(text, *_TOKENS):
        yield from with_wrapped_rest(text, found.span())


def url_logins(views: Views) -> Iterator[Span]:
    for found in _SECRET_URL.finditer(views.lowered):
        yield from with_wrapped_rest(views.text, found.span(found.lastindex or 0))


def headers(views: Views) -> Iterator[Span]:
    text = views.text
    for found in views.matches(views.lowered, *_HEADERS):
        yield from with_wrapped_rest(text, found.span(1))
    for found in views.matches(views.lowered, _BARE_AUTHORIZATION):
        if not EVIDENCE.search(text, *found.span(1)) and not re.match(r"(?:\w+ \[)?redacted\]", found[1]):
            yield from with_wrapped_rest(text, found.span(1))
    for found in views.matches(views.lowered, _BEARER):
        if looks_random(found[1]):
            yield from with_wrapped_rest(text, found.span(1))


def command_arguments(views: Views) -> Iterator[Span]:
    yield from (found.span(1) for found in views.matches(views.text, *_COMMANDS))


def redis_logins(views: Views) -> Iterator[Span]:
    yield from (found.span(1) for found in views.matches(views.lowered, _ACL_PASSWORDS))
    for found in views.matches(views.lowered, *_REDIS_LOGINS):
        start, end = found.span(1)
        is_command = views.text.startswith("AUTH", found.start())
        is_command = is_command or bool(_BEFORE_AUTH.fullmatch(row_before(views.text, found.start())))
        if is_command and not _NO_PASSWORD.match(found[1]) and not EVIDENCE.search(found[1]):
            yield start, end


def mail_logins(views: Views) -> Iterator[Span]:
    """Base64 has both kinds of letter, unlike "failed" or the next mechanism in a server's list."""
    for found in views.matches(views.lowered, _MAIL_LOGIN):
        word = views.text[slice(*found.span(1))]
        if not (word.islower() or word.isupper()):
            yield from with_wrapped_rest(views.text, found.span(1))


def private_keys(views: Views) -> Iterator[Span]:
    text = views.text
    position = 0
    while header := _KEY_HEADER.search(views.lowered, position):
        position = header.end()
        if "begin" not in views.lowered[max(header.start() - 20, 0) : header.start()]:
            continue
        whole = _KEY_TO_FOOTER.match(views.lowered, position)
        if whole and not holds_evidence(whole[1]):
            yield whole.span(1)
            continue
        # The footer was cut off, or each row has a log prefix.
        if rest := _KEY_ON_ONE_ROW.match(text, position):
            yield rest.span()
            position = rest.end()
        while row := _KEY_ROW.match(text, position):
            if row[1] and not EVIDENCE.fullmatch(row[1]):
                yield row.span(1)
            position = row.end()
