"""Does a person say that the pool is dead?

A claim says that the workers are out, or that no job gets done. A question, a doubt, slowness and one worker among
several are not claims.
"""

import re

from bot.filing.claim_words import DEAD, FILLER, GAP, IDLE, JOBS, NONE, NOT, POOL, WAITING, WILL_NOT, WORK
from bot.filing.clauses import clauses
from bot.lazy_regex import regex

CLAIMS = {
    "the workers are dead": rf"{POOL}{GAP}(?:{DEAD}|{IDLE})",
    "horizon will not start": rf"{POOL}{GAP}{WILL_NOT}{GAP}{WORK}",
    "jobs are never executed": rf"{JOBS}{GAP}{WILL_NOT}{GAP}{WORK}",
    "jobs sit in the queue": rf"{JOBS}{GAP}(?:in )?(?:stuck|stalled|fr(?:eeze|ozen?)|hang(?:ing)?|stopped$|{WAITING})",
    "everything is stuck on pending": rf"everything{GAP}{WAITING}",
    "mails are stuck in the queue": r"(?<=s )(?:are )?(?:all )?stuck (?:in|on) (?:[\w-]+ ){0,2}queues?",
    "every job fails": rf"(?:all (?:\w+ ){{0,3}}jobs|(?:every|each) (?:single )?job|jobs (?:are )?all){GAP}fail\w*",
    "none of our jobs run": rf"{NONE} (?:[\w-]+ )?(?:{POOL}|{JOBS}|job){GAP}(?:{WORK}|left(?! in))",
    "there are no workers": rf"(?:^|there are |there is |we have ){NONE} (?:\w+ )?workers?(?:$| at all| on| for)",
    "nothing is processed": rf"(?:nothing|no ?body|no one){GAP}(?:(?:process|consum)(?:e[sd]|ing)|pick\w+ up)",
    "nothing gets run": rf"nothing (?:ever )?(?:gets?|is being|is getting) {WORK}",
    "nothing in the queue moves": rf"nothing (?:in|on|from) (?:[\w-]+ ){{1,2}}queues?{GAP}{WORK}",
    "nothing is running the jobs": rf"(?:nothing|no ?body|no one){GAP}{WORK} (?:up |any |the |our |new )*jobs",
    "we are not processing any jobs": rf"(?:we|it) (?:\w+ )?{WILL_NOT}{GAP}{WORK} (?:up |any |the |our |new )*jobs",
    "i can not get the workers to start": (
        rf"(?:can not|could not|unable to) (?:get|keep|(?:re)?start) (?:the |our |my |any )?(?:queue )?{POOL}"
        rf"(?:$|{GAP}{WORK})"
    ),
    "we lost all workers": (
        rf"(?:dead|crashed|lost|killed|broke|took (?:down|out)) (?:(?:all|the|our|whole|entire) ){{0,3}}"
        rf"(?:queue |worker )?(?!worker\b){POOL}"
    ),
    "an outage on the mail queue": rf"outage (?:of|on|in|with) (?:[\w-]+ ){{0,3}}{POOL}",
}
"""Each way to make a claim, under an example of it."""

_DENIAL = regex(
    rf"\b{POOL}{GAP}{NOT}(?: {FILLER}){{0,2}} {DEAD}\b"
    rf"|\b(?:not|no) (?:an? )?(?:dead {POOL}|(?:queue |pool |worker )?outage)\b"
)
RECOVERY = regex(
    r"(?<!not )(?<!never )\b(?:(?:is|are|all|came) back(?: up| now|$)|back (?:up|to normal)$|recovered|all good"
    r"|(?:fine|ok|okay|good) now|(?<!stopped )(?:running|working|processing|up) again)\b"
)

# Words before a claim that undo it
_SUPPOSED = (
    r"(?:if|whether|unless|in case|maybe|perhaps|not (?:think|believe|mean|look like|say\w*)|doubt|not sure(?! why)|"
    r"any chance|not that|"
    r"make sure|prevent|avoid)(?: [\w']+){0,4}"
)
_ONLY_SOME = (
    r"(?:(?:not all|one of|some|a few|several|a couple|half|certain|(?<!all )(?:\d+|two|three) (?:out )?of)"
    r"(?: [\w'-]+){0,4}|(?<!all )(?<!our )(?<!the )(?:[1-9]|two|three|no|zero)(?: queue)?)"
)
_NOT_OURS = r"(?:connection|db|database|thread|fpm|nginx|apache|octane|service|cloudflare|cron|ci|build|github|failed)"
_UNDONE = regex(rf"\b(?:{_SUPPOSED}|{_ONLY_SOME}|{_NOT_OURS}) $")
_ONE_AMONG_SEVERAL = regex(
    r"\b(?:an?|one|another|this|that|1|first|second|third|other)(?: (?!the |our |my )[\w-]+){0,2}[ -]$"
)
_ONE_PROCESS = regex(r"(?:queue )?(?:worker|consumer)\b(?! outage| pool)")
_LOOK_BEHIND = 60

_SUBJECT = regex(rf"\b(?:{POOL}|{JOBS})\b")
_SAME_SUBJECT = regex(
    r"^(?:(?:but|and|yet|then|now|so|just|still) )*"
    r"(?:it |they |(?=(?:is|are|do|does|did|will|can|has|have|not|never|keeps?) ))"
)
# "The worker died, is that bad?" asks for a diagnosis, and files nothing.
_ASKS_IF_IT_IS_BAD = regex(r"(?i)\bis (?:that|this|it) (?:bad|normal|expected|ok|okay|serious|a problem)\b")
_CLAIM = regex(rf"\b(?:{'|'.join(CLAIMS.values())})\b")


def claims_dead_pool(text: str) -> bool | None:
    """True for a claim, False for a denial, and None for a question or for silence. The last word stands."""
    claim = None
    if _ASKS_IF_IT_IS_BAD.search(text):
        return None
    for words in _statements(text):
        if any(_is_meant(found) for found in _CLAIM.finditer(words)):
            claim = not _DENIAL.search(words)
        elif _DENIAL.search(words):
            claim = False
        elif claim and RECOVERY.search(words):
            claim = None
    return claim


def _statements(text: str) -> list[str]:
    """Gives each its subject: "the worker is up but does not work" ends in "the worker does not work"."""
    statements, subject = [], ""
    for clause in clauses(text):
        for words in re.split(r" (?=and )", clause.words):
            if subject and (lead := _SAME_SUBJECT.match(words)) and (lead[0] or not clause.is_question):
                words = f"{subject} {words[lead.end() :]}"
            elif clause.is_question:
                break
            else:
                named = _SUBJECT.search(words)
                subject = words[max(0, named.start() - _LOOK_BEHIND) : named.end()] if named else ""
            if not clause.words.endswith("?"):
                statements.append(words)
    return statements


def _is_meant(claim: re.Match[str]) -> bool:
    before = claim.string[max(0, claim.start() - _LOOK_BEHIND) : claim.start()]
    if _ONE_PROCESS.match(claim[0]) and _ONE_AMONG_SEVERAL.search(before):
        return False
    return not _UNDONE.search(before)
