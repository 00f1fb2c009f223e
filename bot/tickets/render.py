"""The Jinja templates. Every value is escaped for Markdown unless a filter has already made it safe."""

import logging
import re
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, TemplateError

from bot.classifier.text.line import shorten
from bot.filing import wording
from bot.filing.assessment import Assessment
from bot.filing.risks import HEADINGS
from bot.filing.rules import leading_risk
from bot.filing.triage import triage
from bot.lazy_regex import regex
from bot.logs import log
from bot.settings.config import Config
from bot.settings.environment import SettingsError
from bot.settings.symptoms import SHIPPED_TEMPLATES
from bot.tickets.escaping import Markdown, code, fence, link, prose
from bot.tickets.terms import Terms
from bot.tickets.tracker import EVIDENCE_FENCE

_TITLE = "title.txt.j2"
_LONGEST_TITLE = 200
_LONGEST_QUOTATION = 600
_LARAVEL_VERSION = regex(r"(?<=laravel)(?:[ /]framework)?[ :]*v?\d+(?:\.[\dx]+)*\b", re.IGNORECASE)


def _environments(overrides: Path | None) -> tuple[Environment, Environment]:
    """For Markdown and for plain text."""
    markdown = Environment(
        loader=FileSystemLoader([*filter(None, [overrides]), SHIPPED_TEMPLATES], encoding="utf-8-sig"),
        undefined=StrictUndefined,
        finalize=prose,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        # Folding constants costs `check` more time than it saves.
        optimized=False,
    )
    markdown.filters.update(
        code=code, with_code=_with_code, fence=fence, evidence=partial(fence, info=EVIDENCE_FENCE), link=link
    )
    return markdown, markdown.overlay(finalize=str)


@cache
def _shipped_environments() -> tuple[Environment, Environment]:
    """Shared, so that a process compiles each template once."""
    return _environments(None)


class Templates:
    def __init__(self, overrides: Path | None = None) -> None:
        self._markdown, self._plain = _environments(overrides) if overrides else _shipped_environments()
        self._shipped = Templates() if overrides else None
        if overrides:
            self._try_out(overrides)

    def title(self, assessment: Assessment) -> str:
        title = " ".join(self._render(_TITLE, **_context(assessment)).split())
        return shorten(_LARAVEL_VERSION.sub("", title), _LONGEST_TITLE)

    def ticket(self, assessment: Assessment, thread_url: str | None = None, follows_url: str | None = None) -> str:
        return self._render("ticket.md.j2", **_context(assessment), thread_url=thread_url, follows_url=follows_url)

    def advice(self, assessment: Assessment) -> str:
        """The ticket's list of what to do about the cause."""
        return self._render(f"advice/{assessment.cause}.md", **_context(assessment), thread_url=None, follows_url=None)

    def steps(self, assessment: Assessment) -> str:
        """All of the ticket's "What to do next": the advice, with what comes before it and its commands."""
        return self._render("steps.md.j2", **_context(assessment), thread_url=None, follows_url=None)

    def comment(self, name: str, assessment: Assessment | None = None, **values: object) -> str:
        return self._render(f"comments/{name}.md.j2", **(_context(assessment) if assessment else {}), **values)

    def _render(self, name: str, /, **values: object) -> str:
        try:
            return self._fill(name, values)
        except Exception as error:
            # An override may fail on one case only, and that case still needs its ticket.
            if not self._shipped:
                raise
            log("template_failed", logging.ERROR, error, template=name)
            return self._shipped._fill(name, values)

    def _fill(self, name: str, values: dict[str, object]) -> str:
        environment = self._plain if name == _TITLE else self._markdown
        return environment.get_template(name).render(values).strip() + "\n"

    def _try_out(self, overrides: Path) -> None:
        sample = _context(triage([], [], Config()))
        for name in FileSystemLoader(overrides).list_templates():
            try:
                if name in {_TITLE, "ticket.md.j2"}:
                    self._fill(name, sample | {"thread_url": None, "follows_url": None})
                elif name.endswith((".j2", ".md")):
                    self._markdown.get_template(name)
            except (TemplateError, UnicodeError) as error:
                raise SettingsError(f"{overrides / name}: {error}") from error


def _with_code(sentence: str) -> Markdown:
    """Plain text in which commands stand between backticks."""
    return Markdown(re.sub(r"`([^`]+)`|[^`\s]+", lambda part: code(part[1]) if part[1] else prose(part[0]), sentence))


def _context(assessment: Assessment) -> dict[str, object]:
    answer, lines = assessment.answer, wording.checklist(assessment)
    risk, is_own_cause = leading_risk(answer), assessment.cause is answer.verdict
    return {
        "answer": answer,
        "cause": assessment.cause,
        # The summary describes the classifier's cause, which the owner may have overruled.
        "case": Terms(answer if is_own_cause else replace(answer, summary="", findings=[], usual_causes=[])),
        "usual_causes": answer.usual_causes if is_own_cause else [],
        "unread": [wording.cited_line(one) for one in answer.unread],
        "scope": assessment.scope,
        "reporter": assessment.reporter,
        "words": shorten(assessment.words.strip(), _LONGEST_QUOTATION),
        "kind": assessment.decision.kind,
        "risk": risk,
        "risk_heading": risk and HEADINGS.get(risk.id, "Work at risk"),
        "overrule": assessment.decision.overrule,
        "headline": _LARAVEL_VERSION.sub("", wording.lead_sentences(assessment)),
        "answer_to_claim": wording.answer_to_claim(assessment),
        "lines": lines,
        "typed_lines": [
            *(line.typed_out() for line in lines.values()),
            f"VERDICT={answer.verdict}",
            f"POOL={answer.pool}",
        ],
        "cited": wording.cited_lines(answer),
    }
