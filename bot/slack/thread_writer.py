"""Brings a case's thread up to date: the card, the notices and the ticket's body, each posted once."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from sqlmodel import col, select

from bot.cases.reports import relocate
from bot.cases.view import CaseView, NewsView, news_after
from bot.filing import wording
from bot.logs import log
from bot.settings.config import Config
from bot.slack import blocks, locked_out
from bot.slack.answers import is_provisional
from bot.slack.api import Identity, SlackApi, SlackRefused
from bot.slack.blocks import Message, emoji, member, paragraph, rich, text
from bot.slack.card import Shown, draw_card, light, load_shown, ticket_link
from bot.slack.card_text import place_label
from bot.slack.digest import redraw_digests
from bot.slack.notices import draw_notice
from bot.slack.posted_files import delete_timelines
from bot.slack.posting import Place, Poster
from bot.slack.private_messages import direct_channel
from bot.slack.tables import Post, Thread
from bot.slack.threads import origin_of
from bot.slack.ticket_reply import draw_ticket
from bot.store.outbox import Work
from bot.tickets.render import Templates

_TICKET = "ticket "


@dataclass(frozen=True)
class ThreadWriter:
    slack: SlackApi
    me: Identity
    templates: Templates
    config: Config

    def __call__(self, work: Work) -> None:
        with work.database.reading() as session:
            thread = session.get_one(Thread, work.job.subject)
            shown = load_shown(session, self.config, thread, work.database.now())
            view = shown.view
            # Text has been taken back since the older notices were posted, so all are drawn again.
            has_erased = view.erasures != thread.erasures_seen
            news = news_after(session, view.id, 0 if has_erased else thread.news_seen)
            of_ticket = select(Post.slot).where(Post.case_id == view.id, col(Post.slot).startswith(_TICKET))
            ticket_slots = session.exec(of_ticket).all()
        # Such a case is about to be assessed, and is shown again after that.
        news = [] if any(one.is_stale for one in news) else news
        poster = Poster(self.slack, self.me, work)
        self._pass_on_mentions(poster, thread, shown, news)
        try:
            self._write(poster, thread, shown, news, ticket_slots)
        except SlackRefused as refusal:
            log("slack_refused", logging.WARNING, case=view.id, code=refusal.code)
            return locked_out.handle(work, self.slack, self.me, thread, view, refusal)
        if has_erased:
            delete_timelines(self.slack, work, view.id)
            locked_out.delete_left_behind(self.slack, work, view.id)
            redraw_digests(poster, thread.channel, view.reported_at)
        if news or has_erased or thread.is_locked_out or thread.response_url:
            with work.writing() as session:
                current = session.get_one(Thread, view.id)
                seen = max([current.news_seen, *(one.id for one in news)])
                current.news_seen = next((one.id - 1 for one in news if is_provisional(one, shown)), seen)
                current.erasures_seen = view.erasures
                locked_out.let_in(session, current, work.database.now())
        return None

    def _write(
        self, poster: Poster, thread: Thread, shown: Shown, news: Sequence[NewsView], ticket_slots: Sequence[str]
    ) -> None:
        view = shown.view
        if thread.ts != thread.anchor:
            self._write_root(poster, thread, view)
        place = Place(thread.channel, thread.ts)
        poster.show(view.id, "card", place, draw_card(shown, self.templates), replaces_deleted=True)
        for one in news:
            notice = draw_notice(one, shown, self.templates)
            if notice and one.reply_to:
                # The question may have been deleted, which says nothing of the case's own thread.
                with suppress(SlackRefused):
                    poster.show(view.id, one.slot, Place(thread.channel, one.reply_to), notice)
            elif notice:
                poster.show(view.id, one.slot, place, notice)
        for slot, page in self._ticket_pages(view, ticket_slots).items():
            poster.show(view.id, slot, place, page, replaces_deleted=True)

    def _write_root(self, poster: Poster, thread: Thread, view: CaseView) -> None:
        """A command or form has no message to answer, so the bot starts the thread."""
        lead = wording.lead_sentences(view.assessment) if view.assessment else "Reading…"
        headline = " ".join(filter(None, [view.ending, place_label(view.assessment), lead]))
        who = [member(view.reporter)] if view.reporter else []
        why = " asked for a queue triage. " if who else "I looked, and found this. "
        drawn = [rich(paragraph(*who, text(why), emoji(light(view)), text(f" {headline[: blocks.LONGEST_TEXT - 1]}")))]
        ts = poster.show(view.id, "root", Place(thread.channel), Message(why.lstrip() + headline, drawn, view.reporter))
        if not thread.ts:
            with poster.work.writing() as session:
                session.get_one(Thread, view.id).ts = thread.ts = ts
                relocate(session, view.id, origin_of(thread, self.me), poster.work.database.now())

    def _ticket_pages(self, view: CaseView, posted: Sequence[str]) -> dict[str, Message]:
        assessment, ticket = view.assessment, view.ticket
        if not assessment:
            return {}
        if not ticket:
            return dict.fromkeys(posted, blocks.simple("This thread has moved on from its earlier ticket."))
        # A pending ticket's link is still to come; posting after it makes the reply announce it.
        # A repeat has the ticket behind More.
        if not posted and (view.joined_because or not ticket.is_settled):
            return {}
        title = ticket.own_title or self.templates.title(assessment)
        pages = draw_ticket(
            title, ticket_link(ticket), self.templates.ticket(assessment, view.link, ticket.follows_url)
        )
        spare = dict.fromkeys(posted, blocks.simple("The ticket is above."))
        return spare | {f"{_TICKET}{number}": page for number, page in enumerate(pages, start=1)}

    def _pass_on_mentions(self, poster: Poster, thread: Thread, shown: Shown, news: Sequence[NewsView]) -> None:
        """A mention reaches nobody in someone else's direct message, or where the bot cannot post."""
        for one in news if thread.is_direct or thread.is_locked_out else ():
            if one.member and one.member != shown.view.reporter and (notice := draw_notice(one, shown, self.templates)):
                with suppress(SlackRefused):
                    place = Place(direct_channel(self.slack, one.member))
                    poster.show(shown.view.id, f"direct {one.slot}", place, blocks.simple(notice.summary))
