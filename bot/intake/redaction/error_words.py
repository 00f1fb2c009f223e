"""Free text that may be an error, such as a context's `message` or a response's body. It may also be about a person."""

import re
from collections.abc import Iterator

from bot.intake.redaction.spans import Span
from bot.lazy_regex import regex

_MACHINES_ERROR = regex(
    r"""(?:PHP[ ])?(?:Fatal|Parse)[ ]error | Uncaught[ ] | \[object\] | [\w\\]+(?:Exception|Error)\b
      | SQLSTATE\[ | cURL[ ]error[ ]\d | (?:Client|Server)[ ]error:[ ]` | HTTP[ ]request[ ]returned[ ]status
      | (?:MISCONF|READONLY|NOAUTH|WRONGPASS|OOM|LOADING|ERR)[ ] | Error[ ](?:while[ ]reading|executing)[ ]
      | (?:Target[ ])?(?:[Cc]lass|Interface|Trait)[ ]\\*["'\[] | Call[ ]to[ ](?:a[ ]member|undefined)[ ]
      | Undefined[ ](?:array|index|offset|property|variable) | Attempt[ ]to[ ]read[ ]property | \w+\([^()]*\):[ ]
      | Allowed[ ]memory[ ]size | Maximum[ ]execution[ ]time | The[ ](?:process|command|stream[ ]or[ ]file)[ ]\\*"
      | Connection[ ]could[ ]not[ ]be[ ]established | Expected[ ]response[ ]code | php_network_getaddresses
      | No[ ]query[ ]results[ ]for[ ]model | Job[ ]is[ ]incomplete[ ]class | [ ]?[\w.]+[ ]\((?:client|server)\):[ ]""",
    re.VERBOSE,
)
"""How PHP, Laravel and the usual libraries begin an error."""

_KNOWN_WORDS = regex(
    r"""\b(?i:
        (?:(?:connection|operation|read|request|job|has)[ ])?timed[ ]out | lock[ ]wait[ ]timeout[ ]exceeded
      | has[ ]been[ ]attempted[ ]too[ ]many[ ]times | too[ ]many[ ](?:open[ ]files|connections|requests)
      | connection[ ](?:refused|reset[ ]by[ ]peer|lost) | lost[ ]connection | read[ ]error[ ]on[ ]connection
      | (?:(?:redis|mysql)[ ]server[ ])?(?:has[ ]gone|went)[ ]away | deadlock[ ]found | database[ ]is[ ]locked
      | (?:permission|access)[ ]denied | no[ ]space[ ]left[ ]on[ ]device | out[ ]of[ ]memory
      | (?:rate[ ]limit|quota)[ ]exceeded | (?:[45]\d\d[ ])?(?:unauthori[sz]ed|unauthenticated|forbidden|not[ ]found
            |service[ ]unavailable|bad[ ]gateway|gateway[ ]time-?out|internal[ ]server[ ]error)
      | (?:invalid|expired)[ ](?:api[ ]key|token|credentials)
    )\b\.?
    | \[?(?:tcp|tls|unix):(?:\\*/){2}[\w.:/-]++\]? | \bApp(?:\\+[A-Z]\w*)+ | <Code>[\w.]{1,80}</Code>""",
    re.VERBOSE,
)
_CONTENT = regex(r"\S(?:.*\S)?", re.DOTALL)


def all_but_the_error(text: str, start: int, end: int) -> Iterator[Span]:
    """A machine's error stays whole. Of other text, only known words stay: "[redacted] timed out"."""
    if _MACHINES_ERROR.match(text, start, end):
        return
    kept = [words.span() for words in _KNOWN_WORDS.finditer(text, start, end)]
    for kept_from, kept_to in [*kept, (end, end)]:
        if hidden := _CONTENT.search(text, start, kept_from):
            yield hidden.span()
        start = kept_to
