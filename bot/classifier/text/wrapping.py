"""Rejoins lines that a terminal, a mail program or Symfony's error box has wrapped.

Nothing marks a wrap, so a guess never replaces a line: it is a second reading, for patterns that the first fails.
"""

from math import inf

from bot.classifier.text.line import Line
from bot.lazy_regex import regex

_NARROWEST = 30
MOST_PIECES = 24
_LONGEST_PASTE = 2000
_DOUBLED_GAP = 4
_BOX_HEADING = regex(r" *In \S{1,200} line \d+:$")
_STANDS_ALONE = regex(
    r"\[(?:program|group|Unit|Service)|[$#●○×] |\+-|\||\*\*\*|Killed$|In \S+ line |PHP [A-Z]| {2,}\S"
    r"|(?:auto|std|stop|start|kill)[a-z_]+ ?=|(?:command|numprocs|user|directory|process_name|environment) ?="
    r"|(?:redirect_stderr|priority|[A-Z]\w+)=|\w[\w.:-]*+ ++(?:RUNNING|STARTING|FATAL|BACKOFF|STOPPED|EXITED)\b"
    r"|[\w.-]+@[\w.-]+:|(?:INFO|WARN|CRIT) [a-z]"
)


def rejoin(lines: list[Line]) -> None:
    # In a long file of lines without stamps, equal lengths are its format and not a terminal's width.
    is_short = lines[-1].number - lines[0].number <= _LONGEST_PASTE
    widest = max(len(line.text) for line in lines) if is_short else inf
    for line in lines:
        if line.continues:
            continue
        if _BOX_HEADING.match(line.message):
            _rejoin_box(line)
        elif pieces := _rest_of(line, widest):
            line.rejoined = _readings([line, *pieces])
            for index, piece in enumerate(pieces):
                piece.continues, piece.rejoined = line, _readings(pieces[index : index + 2])


def _readings(pieces: list[Line]) -> tuple[str, ...]:
    """As a terminal wraps, anywhere; and as an editor does, at a space."""
    if len(pieces) < 2:
        return ()
    glued = "".join(piece.message + piece.text[len(piece.text.rstrip()) :] for piece in pieces)
    return glued.rstrip(), " ".join(piece.message.strip() for piece in pieces)


def _rest_of(head: Line, widest: float) -> list[Line]:
    width = len(head.text.rstrip())
    if width < _NARROWEST or not (head.at is not None or width >= widest * 0.8):
        return []
    pieces: list[Line] = []
    last = head
    for line in head.following(MOST_PIECES):
        is_full = len(last.text) >= width * 0.6
        if not is_full or line.number > last.number + 2 or line.at is not None or _STANDS_ALONE.match(line.message):
            break
        pieces.append(line)
        last = line
    return pieces


def _rejoin_box(heading: Line) -> None:
    """The box breaks its message at a fixed width, also inside a word, and indents each piece by two."""
    pieces: list[Line] = []
    for line in heading.following(MOST_PIECES):
        # One blank line stands under the heading. Where there are three, the paste has doubled every line break.
        step = 2 if pieces and pieces[0].number - heading.number == _DOUBLED_GAP else 1
        if pieces and (line.number != pieces[-1].number + step or not line.message.startswith("  ")):
            break
        pieces.append(line)
    if len(pieces) < 2:
        return
    texts = [piece.message.removeprefix("  ") for piece in pieces]
    width = max(map(len, texts))
    pieces[0].message = pieces[0].text = "".join(text if len(text) == width else text + " " for text in texts).strip()
    for piece in pieces[1:]:
        piece.message, piece.continues = "", pieces[0]
