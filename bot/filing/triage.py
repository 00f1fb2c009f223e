"""The one way from evidence to an assessment, for Slack, `check` and `probe` alike."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from bot.classifier import classify
from bot.classifier.answer import FOUR_LINES, TYPED, Answer, Fact, NextStep
from bot.classifier.report.usual_causes import with_usual_causes
from bot.filing.assessment import SETTINGS, Assessment
from bot.filing.caveats import caveat_for
from bot.filing.evidence import Piece, named_apart, texts_of
from bot.filing.expiry import EarlierAnswer, carry_over
from bot.filing.rules import Circumstances, decide
from bot.filing.scope import defaults_of, scope_of
from bot.filing.statement import Statement, merge
from bot.settings.config import Config, Defaults
from bot.values import TIMEOUTS, Owner


@dataclass(frozen=True)
class Background:
    """What a stored case adds to its evidence. A run on the command line has none of it."""

    channel: str | None = None
    circumstances: Circumstances = field(default_factory=Circumstances)
    troubled_at: float | None = None
    earlier: EarlierAnswer | None = None
    default_owner: Callable[[Defaults], Owner | None] = lambda defaults: defaults.person


_NO_BACKGROUND = Background()


def triage(
    evidence: Iterable[Piece], statements: Iterable[Statement], config: Config, background: Background = _NO_BACKGROUND
) -> Assessment:
    """Both evidence and statements come in their order of arrival."""
    pieces, said = named_apart(evidence), merge(statements)
    answer = _answer(texts_of(pieces), said, config, background.channel)
    answer = with_usual_causes(answer, texts_of(pieces), config.own_symptoms)
    if earlier := background.earlier:
        newer = {piece.name for piece in pieces if piece.text and (piece.sent_at or 0) > earlier.as_of}
        answer = carry_over(earlier.answer, answer, newer)
    defaults = defaults_of(config, background.channel, said, answer)
    owner = said.owner or background.default_owner(defaults)
    answer = _with_owner(answer, Fact(owner.name, TYPED if said.owner else SETTINGS) if owner else None)
    if caveat := caveat_for(answer, pieces, background.troubled_at):
        answer = _without_all_clear(answer, pieces)
    decision = decide(answer, said, background.circumstances, is_in_doubt=bool(caveat))
    return Assessment(answer, said, decision, owner, caveat, scope_of(said, answer, defaults))


def _answer(sources: Mapping[str, str], said: Statement, config: Config, channel: str | None) -> Answer:
    assumed = defaults_of(config, channel, said)
    answer = _classify(sources, said, assumed)
    # Which program's settings apply is known only once the evidence has been read.
    for_program = defaults_of(config, channel, said, answer)
    if any(getattr(for_program, name) != getattr(assumed, name) for name in TIMEOUTS):
        answer = _classify(sources, said, for_program)
    return answer


def _classify(sources: Mapping[str, str], said: Statement, defaults: Defaults) -> Answer:
    """Timeouts come from the settings where nobody typed them."""
    untyped = [name for name in TIMEOUTS if getattr(said, name) is None]
    timeouts = {name: getattr(defaults if name in untyped else said, name) for name in TIMEOUTS}
    answer = classify(sources, last_exit=said.last_exit, program=said.program, **timeouts)
    from_settings = {
        name: replace(fact, source=SETTINGS)
        for name in untyped
        if (fact := getattr(answer.facts, name)) and fact.source == TYPED
    }
    return replace(answer, facts=replace(answer.facts, **from_settings))


def _with_owner(answer: Answer, owner: Fact | None) -> Answer:
    facts = replace(answer.facts, owner=owner)
    return replace(answer, facts=facts, missing=[name for name in FOUR_LINES if not getattr(facts, name)])


def _without_all_clear(answer: Answer, pieces: Sequence[Piece]) -> Answer:
    if not answer.all_clear:
        return answer
    unread = [piece.name for piece in pieces if piece.is_unread]
    if any(re.match(r"server-\d", name) for name in unread):
        step = NextStep("Press Look again once every server answers.", "")
    elif unread:
        step = NextStep("Send again, as text, what I could not read, and delete any file that failed.", "")
    else:
        step = NextStep("Run the collector now, and send its output.", "queue-triage collector", is_collector=True)
    return replace(answer, all_clear=False, idle=False, next_step=step)
