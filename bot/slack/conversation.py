"""Takes a person's words to where they belong: their thread's case, the channel's open incident, or a new case."""

from dataclasses import asdict, dataclass, replace

from sqlmodel import Session, col, select

from bot.cases.incidents import open_incidents
from bot.cases.reports import Incoming, Order
from bot.cases.view import CaseView, load_view
from bot.escalation.orders import Wish, give
from bot.filing.clauses import clauses
from bot.filing.questions import WHOLE_MESSAGE, Question, is_small_talk
from bot.filing.repeats import may_be_apart
from bot.filing.rules import has_ongoing_outage
from bot.filing.scope import Scope, defaults_of
from bot.filing.scope_words import scope_named
from bot.filing.statement import Statement
from bot.settings.config import Config
from bot.slack.incoming import has_evidence, is_empty, without_chatter
from bot.slack.looking import Lookout
from bot.slack.private_messages import HELP, Reader, tell
from bot.slack.replies import as_answer, ask
from bot.slack.tables import Thread
from bot.slack.threads import thread_with_message
from bot.store.outbox import Task, enqueue

_WISHES = {Question.ON_IT: Wish.TAKE, Question.ESCALATE: Wish.ESCALATE, Question.SNOOZE: Wish.SNOOZE}
_LISTS = {"status": Task.SHOW_STATUS, "report": Task.SHOW_REPORT}
_FOLLOW_UP_SECONDS = 3600
_GREETINGS = frozenset({"help", "hello", "hi"})
_MOST_TO_SEARCH = 15
_HOW_TO_RESOLVE = 'If this incident is over, press Resolve on its card, or mention me with "resolved".'
_NO_INCIDENT = "No incident is open in this channel."
_NOT_MY_THREAD = "This thread has no incident of mine, so I resolved nothing. Say it in the incident's own thread."
_MOVED_ON = "The open incident's thread has moved on to other trouble. Use its ticket in the tracker."
_SEVERAL = "{} incidents are open here. Say it in the thread of one: /queue-triage status lists them."
_WITH_NO_INCIDENT = {
    Question.THANKS: "You are welcome.",
    Question.CATCH_UP: f'{_NO_INCIDENT} That is no all-clear: if something seems wrong, ask me "is it down?".',
    Question.YES: _NO_INCIDENT,
    Question.NO: _NO_INCIDENT,
    Question.BEFORE: f"{_NO_INCIDENT} /queue-triage report 30 lists the earlier ones.",
}


@dataclass(frozen=True)
class Heard:
    """A person's message or command, and how it came."""

    said: Incoming
    channel: str
    thread_ts: str | None = None
    """None unless it is a reply."""
    is_mention: bool = True
    is_second_copy: bool = False
    """A mention in a channel arrives as both `message` and `app_mention`. What stores nothing answers only one."""
    response_url: str = ""
    """Only a command has one."""

    @property
    def is_direct(self) -> bool:
        return self.channel.startswith("D")

    @property
    def word(self) -> str:
        return self.said.text.strip(" ?.!").lower()

    @property
    def is_small_talk(self) -> bool:
        return not (self.said.question or self.said.statement) and is_small_talk(self.said.text)

    @property
    def only_asks(self) -> bool:
        """Other words beside a question are a report. Beside "is it down?", they may be about the open outage."""
        said = self.said
        is_bare = said.question in {Question.STATUS, *WHOLE_MESSAGE} or len(list(clauses(said.text))) <= 1
        return bool(said.question and is_bare and not said.statement.claims_dead_pool)

    @property
    def is_order(self) -> bool:
        said, owner = self.said, self.said.statement.owner
        hands_over = owner and said.statement == Statement(owner=owner) and not said.text.strip()
        return bool(said.order is Order.RESOLVE or hands_over or (self.only_asks and said.question in _WISHES))

    def scope_named(self, config: Config) -> Scope:
        statement, apps = self.said.statement, {one.app for one in config.apps_in(self.channel) if one.app}
        typed = Scope(statement.app, statement.environment or statement.spoken_environment)
        return typed.filled_from(scope_named(self.said.words, apps))

    def as_first_report(self, config: Config, *, is_only_words: bool) -> Incoming:
        """Where several apps share a channel, "is billing down?" says which to look at."""
        said, statement = self.said, self.said.statement
        if is_only_words:
            named = self.scope_named(config)
            environment = named.environment if said.question else statement.spoken_environment
            statement = replace(statement, app=named.app, spoken_environment=environment)
        has_own_answer = said.question in {Question.STATUS, Question.FIX, Question.BEFORE}
        return replace(said, statement=statement, order=None, question=said.question if has_own_answer else None)


@dataclass(frozen=True)
class Conversation:
    session: Session
    lookout: Lookout
    heard: Heard
    now: float

    def in_case(self, case_id: str, *, is_known: bool = False, reply_to: str | None = None) -> None:
        """People also talk to each other in a thread, so most words count only when they are said to the bot."""
        heard, thread, view = self.heard, self.session.get_one(Thread, case_id), load_view(self.session, case_id)
        said, is_addressed = heard.said, heard.is_mention or heard.is_direct
        question = said.question if is_addressed or said.question in {Question.ON_IT, Question.CANNOT_RUN} else None
        wish = _WISHES.get(question) if question else None
        incoming = replace(said, question=None if wish else question, order=said.order if is_addressed else None)
        if answer := as_answer(said, view):
            incoming = answer
        elif heard.is_mention and said.key != thread.anchor and not wish:
            incoming = _as_mention(incoming)
        elif said.key != thread.anchor:
            incoming = without_chatter(incoming)
        if is_known or incoming.wants_reply or incoming.order or incoming.question or not is_empty(incoming):
            ask(self.session, self.lookout, thread, replace(incoming, reply_to=reply_to), self.now)
        # An owner who hands it on has not taken it up.
        is_reply = heard.thread_ts and not (reply_to or said.edited_at or said.statement.owner)
        if wish or is_reply:
            give(self.session, case_id, wish or Wish.REPLY, said.author, said.team, said.key, self.now, said.text)
        if said.order is Order.RESOLVE and not (is_addressed or view.has_ended):
            self._tell(_HOW_TO_RESOLVE)
        if question is Question.STATUS or said.statement.reports_trouble:
            self._say_if_about_elsewhere(view)
        if question is Question.STATUS and not _is_out(view) and (other := self._open_incident()) and _is_out(other):
            self._tell(f"Before you pass on any good news: another outage is open here. {other.link}")

    def outside_a_case(self) -> bool:
        """For words with no evidence. False if they are a report, and so start a case."""
        heard, said = self.heard, self.heard.said
        if heard.word in _LISTS:
            if not heard.is_second_copy:
                enqueue(self.session, _LISTS[heard.word], self._key, self.now, **asdict(self._reader))
            return True
        if heard.word == "reopen":
            return self._tell("Press Reopen on the incident's card.")
        if heard.is_direct and not (heard.thread_ts or heard.response_url) and self._follows_up():
            return True
        if heard.is_small_talk and (not heard.thread_ts or heard.word in _GREETINGS):
            return self._tell(HELP)
        if said.order is Order.RESOLVE and heard.thread_ts:
            return self._tell(_NOT_MY_THREAD)
        if heard.is_order and not heard.thread_ts:
            return heard.is_second_copy or self._pass_on_order()
        is_thanks = said.question is Question.THANKS
        if heard.only_asks and not is_thanks and (view := self._incident_asked_about()):
            return self._pass_on_question(view)
        if heard.only_asks and said.question in _WITH_NO_INCIDENT and (is_thanks or not heard.thread_ts):
            return self._tell(_WITH_NO_INCIDENT[said.question])
        if said.statement.reports_trouble and not heard.thread_ts and (view := self._open_incident()):
            # It may be other trouble, so it gets a case of its own all the same.
            words = f"An outage is open here already, and may be what you see: {view.link}"
            tell(self.session, self._key, self._reader, words, self.now)
        return False

    def _follows_up(self) -> bool:
        """In direct messages people answer the bot outside the thread."""
        heard, said = self.heard, self.heard.said
        latest = select(Thread).where(Thread.channel == heard.channel).order_by(col(Thread.started_at).desc())
        view = load_view(self.session, thread.case_id) if (thread := self.session.exec(latest).first()) else None
        if not view or view.updated_at <= self.now - _FOLLOW_UP_SECONDS or heard.word in _GREETINGS:
            return False
        has_lines = replace(said.statement, claims_dead_pool=None, reports_trouble=None, spoken_environment=None)
        if has_lines or heard.only_asks or as_answer(said, view):
            self.in_case(view.id, reply_to=said.key)
            return True
        return heard.is_small_talk and not heard.is_mention and "help" not in heard.word

    def _pass_on_order(self) -> bool:
        """It counts only where it can mean one incident alone."""
        named = self.heard.scope_named(self.lookout.config)
        rows = open_incidents(self.session, [self.heard.channel], 0, _MOST_TO_SEARCH).rows
        meant = [row.latest for row in rows if not named.differs_from(_scope_of(row.latest))]
        if len(meant) == 1 and (view := meant[0]):
            self.in_case(view.id)
            return self._tell(f"I passed that on to the one open incident here, and answer in its thread: {view.link}")
        if rows and not meant:
            return self._tell(f"No incident of {_name_of(named)} is open in this channel, so I did nothing.")
        return self._tell({0: _NO_INCIDENT, 1: _MOVED_ON}.get(len(meant), _SEVERAL.format(len(meant))))

    def _pass_on_question(self, view: CaseView) -> bool:
        heard, said = self.heard, self.heard.said
        # Where the asker says it is must not move the incident.
        asked = replace(said, statement=Statement(reports_trouble=said.statement.reports_trouble))
        reply_to = None if heard.response_url else heard.thread_ts or said.key
        replace(self, heard=replace(heard, said=asked)).in_case(view.id, reply_to=reply_to)
        return bool(reply_to) or self._tell(f"I answer in the open incident's thread: {view.link}")

    def _incident_asked_about(self) -> CaseView | None:
        heard = self.heard
        if heard.thread_ts:
            # Below an earlier question, it is the same incident. In any other thread, "it" is what that one is about.
            thread = thread_with_message(self.session, heard.channel, heard.thread_ts)
            return load_view(self.session, thread.case_id) if thread else None
        return self._open_incident()

    def _open_incident(self) -> CaseView | None:
        heard, said = self.heard, self.heard.said
        defaults = defaults_of(self.lookout.config, heard.channel, said.statement)
        scope = self.heard.scope_named(self.lookout.config).filled_from(Scope(defaults.app, defaults.environment))
        rows = open_incidents(self.session, [heard.channel], 0, _MOST_TO_SEARCH).rows
        views = [row.latest for row in rows if row.latest and row.latest.assessment]
        if said.question is Question.STATUS or said.statement.reports_trouble:
            # Last night's timeout must not stand in for what is wrong now.
            views = [view for view in views if _is_out(view) or view.has_recovered]
        likely = [view for view in views if not may_be_apart(scope, _scope_of(view))]
        # Staging's outage must not stand in for a fresh look at production, nor for a report of trouble.
        if likely or self.lookout.can_look(heard.channel) or said.statement.reports_trouble:
            return next(iter(likely), None)
        return next((view for view in views if not scope.differs_from(_scope_of(view))), None)

    def _say_if_about_elsewhere(self, view: CaseView) -> None:
        """In staging's thread, "production is down too" must not pass for heard."""
        said, named, scope = self.heard.said, self.heard.scope_named(self.lookout.config), _scope_of(view)
        if not (view.assessment and named.differs_from(scope)) or has_evidence(said):
            return
        known = view.assessment.said
        moves_it = said.statement.spoken_environment and not (known.environment or known.spoken_environment)
        if not (moves_it or said.statement.app or said.statement.environment):
            self._tell(f"This thread is about {_name_of(scope)}. For {_name_of(named)}, mention me in the channel.")

    def _tell(self, words: str) -> bool:
        if not self.heard.is_second_copy:
            tell(self.session, self._key, self._reader, words, self.now)
        return True

    @property
    def _key(self) -> str:
        return f"{self.heard.channel} {self.heard.said.key}"

    @property
    def _reader(self) -> Reader:
        heard = self.heard
        channel = "" if heard.is_direct or heard.response_url else heard.channel
        return Reader(heard.said.author, heard.response_url, channel, heard.thread_ts or "")


def _as_mention(incoming: Incoming) -> Incoming:
    """A mention never gets silence. A bare one reads the thread."""
    if incoming.question:
        return replace(incoming, wants_reply=bool(incoming.statement))
    if incoming.statement or incoming.order or is_empty(incoming) or has_evidence(incoming):
        return replace(incoming, wants_reply=True, reads_thread=is_empty(incoming))
    return replace(incoming, question=Question.UNCLEAR)


def _is_out(view: CaseView) -> bool:
    if view.ticket:
        return view.ticket.is_out
    return bool(view.assessment and has_ongoing_outage(view.assessment.answer))


def _scope_of(view: CaseView | None) -> Scope:
    return view.assessment.scope if view and view.assessment else Scope()


def _name_of(scope: Scope) -> str:
    return " ".join(filter(None, [scope.app, scope.environment]))
