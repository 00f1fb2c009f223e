"""Sets OCR's usual slips right, so that the log parsers can stay strict.

A digit is never made up. The only change to a number is that O, l or I, read among digits, become the 0 or 1 that
they look like.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable

from bot.intake.screenshots.command_lines import with_sound_flags
from bot.intake.screenshots.near_misses import with_known_wording
from bot.intake.screenshots.process_names import with_consistent_names
from bot.intake.screenshots.vocabulary import AS_DIGITS, FLAGS
from bot.intake.text import make_plain

_SAME_SHAPE = str.maketrans("АВЕКМНОРСТХаеорсухΟοØøı、。·•一【】丨", "ABEKMHOPCTXaeopcyxOo00i,...-[]|")
_D = "[0-9OolI]"
_DATE = re.compile(rf"(?<!\d)(2[0O]{_D}{{2}}) ?[-.~ ] ?({_D}{{2}}) ?[-.~ ] ?({_D}{{2}})(T| *)(?={_D}{{2}} ?[:;.])")
_AFTER_A_DAY = r"(?:(?<=-\d\d[ T])|(?<=[A-Z][a-z]{2} [ \d]\d ))"
_TIME = re.compile(rf"{_AFTER_A_DAY}({_D}{{2}}) ?[:;.] ?({_D}{{2}}) ?[:;.] ?({_D}{{2}})(?!\d)")
_NUMBER = re.compile(
    rf"""(?:(?<=status[ =])|(?<=code\ )|(?<=Code:\ )|(?<=pid\ )|(?<=uptime\ )|(?<=[a-z]=)|(?<==>\ ))
         (?:{_D}*\d{_D}*|O)(?::{_D}{{2}})*(?!\w)
       | (?<=[a-z]_)(?:\d[OolI]|[OolI]\d|OO)\b
       | (?<=[ .]){_D}*\d{_D}*(?:[.,]{_D}+)*(?=m?s\ ?(?:DONE|FAIL))""",
    re.VERBOSE,
)
# In 36e or 3?0, a digit was read as something else, and a parser would take what stands before it for the number.
_PART_OF_A_NUMBER = re.compile(
    r"((?:--(?:timeout|tries|sleep|memory)|stopwaitsecs|numprocs)=|'(?:timeout|retry_after)' => )\d+[A-Za-z?@][\w?@]*"
)
_FLAG = "|".join(FLAGS)
_PUNCTUATION = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        # Stamps
        (r"(\d:\d\d:\d\d) ?[,.] ?(\d{3}) ?(INFO|WARN|CRIT|ERRO|DEBG)\b ?", r"\1,\2 \3 "),
        (r"(\d\d:\d\d:\d\d)(?=[A-Za-z]{3})", r"\1 "),
        (r"(?<=\d, \d{4}) ?[0O©?@] ?(?=[\d?]+:[\d?]+:)", " @ "),
        # A table's cell
        (r"(?<=  )[Oo](?=  |$)", "0"),
        # The bar after a Compose prefix
        (r"^( *[\w.-]+ +)[1Il!] ?(?= ?\[?\d{4}-\d\d-\d\d ) ?", r"\1| "),
        (r"(?<=\S )\|(?=\w)", "| "),
        # Worker output
        (r"\b(Processing|Processed|Failed):(?=[A-Z])", r"\1: "),
        (r"(?<=[A-Za-z]) ?\\ (?=[A-Z])|(?<=[a-z]) \\(?=[A-Z]\w+\\)", r"\\"),
        (r"(?<=\d)(m?s|m|MB)D[O0]NE\b", r"\1 DONE"),
        (r"(?<=\d)(m?s|m|MB)FA[Il1]L\b", r"\1 FAIL"),
        (r"(?<=\w)(\.{2,}) ?(?=RUNNING|[\d,.]+m?s)|(?<= )(\.{2,})(?=RUNNING|\d)", r" \1\2 "),
        (r"(?<= )(?:\d+m )?[\d.,]*\?[\d.,?]*(?:m \d+)?m?s ?(?=DONE|FAIL)", "? "),
        # Command lines
        (rf"(?:[.~=] ?-|- ?-|-[.~]|(?<= )-) ?({_FLAG}) ?= ?", r"--\1="),
        (rf"(?<=\w)(?=--(?:{_FLAG})\b)", " "),
        (rf" (?:[.~] ?-|-[.~]|- -)({_FLAG})\b", r" --\1"),
        (r"\b(queue|horizon) ?[:;.] ?(work|listen|restart)\b", r"\1:\2"),
        # Supervisor
        (r"(exit status|with pid|terminated by)_", r"\1 "),
        (r"(?<=seconds|quickly)\((?=startsecs|process)", " ("),
        (r"(?<=stayed up for )\S{0,2} ?than ?", "> than "),
        (r"(?<=INFO |WARN )(spawned|success|exited|stopped|gave up|spawnerr) ?[:;.]? ?", r"\1: "),
        (r"(spawned:|killing) ['\"`]*([\w.:-]+)['\"`]* ?(?=with pid|\(\d)", r"\1 '\2' "),
        (r"(?<=find command )['\"`]?([^\s'\"`]+)['\"`]?", r"'\1'"),
        (r"(?<=\w) ?[({\[] ?(?=exit status|terminated by)", " ("),
        (rf"(exit status {_D}+|by SIG[A-Z]+) ?[;:,.]? ?((?:not )?expected) ?[)}}\]]", r"\1; \2)"),
        (rf"\b\w[il]d ?({_D}+) ?[,.]? ?u\wt\w?me ?", r"pid \1, uptime "),
        (r"(?<=uptime )(\d+) ?(days?) ?[,.]? ?", r"\1 \2, "),
        (r"(?<=uptime )(\d+) ?[:;.] ?(\d\d) ?[:;.] ?(\d\d)", r"\1:\2:\3"),
        (rf"(?<!\S)([\w.-]{{3,}}) ?[:;. ] ?\1[_ ]{{0,2}}({_D}{_D})\b", r"\1:\1_\2"),
        (r"(?<=  )([A-Z][a-z]{2}) ?(\d\d) ?(\d\d:\d\d) ?([AP]M)\b", r"\1 \2 \3 \4"),
        (r"(?<=[A-Z]{5})_?(?=pid \d)", "   "),
        (rf"((?:exited|stopped|success|gave up): [\w.-]*[A-Za-z]) ({_D}{_D})(?= \(| entered)", r"\1_\2"),
        # PHP arrays, where a font may draw => as one arrow
        (r"^( *)['\"]?(\w+)['\"] *(?:=>|= >|[=→>]) *(?=[\w'\"\[(])", r"\1'\2' => "),
    )
]
_CLASS_NAME = re.compile(r"\b[A-Z]\w*(?:\\+\w+)+")
_NAME = re.compile(r"[A-Za-z][\w-]{4,}?(?=_\d\d\b|(?![\w-]))")
_LOOK_ALIKES = str.maketrans("O1I", "0ll")
_BLURRED_ALIKE = str.maketrans("aecvri", "ooounl")
_LOOK_ALIKES_IN_CLASSES = str.maketrans("O1IiFtrWCSUVXZP", "0lllfffNcsuvxzp")


def repair(text: str) -> str:
    text = "\n".join(_repair_line(line) for line in text.split("\n"))
    text = _spelled_alike(text, _NAME, _outline_of_name)
    text = _spelled_alike(text, _CLASS_NAME, lambda name: name.translate(_LOOK_ALIKES_IN_CLASSES))
    return "\n".join(with_consistent_names(text.split("\n")))


def _repair_line(line: str) -> str:
    line = _plain_letters(line)
    line = _DATE.sub(lambda date: "-".join(date.group(1, 2, 3)).translate(AS_DIGITS) + (date[4][:1] or " "), line)
    line = _TIME.sub(lambda time: ":".join(time.groups()).translate(AS_DIGITS), line)
    line = with_known_wording(line)
    for pattern, replacement in _PUNCTUATION:
        line = pattern.sub(replacement, line)
    line = _NUMBER.sub(lambda number: number[0].translate(AS_DIGITS), with_sound_flags(line))
    line = _PART_OF_A_NUMBER.sub(r"\1?", line)
    return _CLASS_NAME.sub(lambda name: re.sub(r"(?<!\d)0(?=[a-z]{2})", "O", name[0]), line)


def _plain_letters(line: str) -> str:
    decomposed = unicodedata.normalize("NFKD", make_plain(line.translate(_SAME_SHAPE).replace("⇒", "=>")))
    return unicodedata.normalize("NFC", re.sub(r"(?<=[A-Za-z])[\u0300-\u036f]", "", decomposed))


def _outline_of_name(name: str) -> str:
    """The same for mail-queue and mail-queve, which would pass for two programs. worker-a and worker-c are two."""
    if re.search("[-_]", name):
        name = re.sub("[a-z]{4,}", lambda word: word[0].translate(_BLURRED_ALIKE), name)
    return name.translate(_LOOK_ALIKES)


def _spelled_alike(text: str, names: re.Pattern[str], outline: Callable[[str], str]) -> str:
    """A job or process that was read once with l and once with 1 gets its commonest spelling everywhere."""
    spellings: dict[str, str] = {}
    for name, _ in Counter(names.findall(text)).most_common():
        spellings.setdefault(outline(name), name)
    return names.sub(lambda name: spellings[outline(name[0])], text)
