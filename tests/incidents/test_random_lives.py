"""Random weeks on call. Whatever happens, no outage is without a ticket or a refusal, and none has two tickets."""

import random
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal

import pytest

from bot.cases.lifecycle import CASE_MOVES, TICKET_MOVES
from bot.store.tables import CaseState, TicketState
from tests import evidence
from tests.fakes.slack import BOT, DANA
from tests.world import Inline, few_unless_every_case

STEPS = 30


class Crash(BaseException):
    pass


@dataclass
class Pool:
    program: str
    environment: str
    threads: list = field(default_factory=list)
    outage_thread: object = None
    """Where its outage was last reported, until someone shows or says that it is over."""

    def issues(self, world):
        return [one for one in world.tracker.issues if self.program in one.title and self.environment in one.title]


class Week:
    def __init__(self, world, seed):
        self.world, self.dice = world, random.Random(seed)
        self.pools = [Pool("mail-worker", "production"), Pool("mail-worker", "staging"), Pool("sms-worker", "staging")]
        self.log_time = datetime(2026, 3, 2)
        # After a crash the bot looks for its reply by time, so Slack's clock must move with its own.
        new_ts = world.slack.new_ts
        world.slack.new_ts = lambda: f"{Decimal(new_ts()) + world.seconds_ahead:.6f}"

    def next_hour(self):
        self.log_time += timedelta(hours=1)
        return f"{self.log_time:%Y-%m-%d %H}"

    def post(self, pool, text):
        if pool.threads and self.dice.random() < 0.5:
            thread = self.dice.choice(pool.threads)
            self.world.people.reply(thread, text)
        else:
            thread = self.world.people.mention(f"app: shop\nenv: {pool.environment}\n{text}")
            pool.threads.append(thread)
        return thread

    def outage(self, pool):
        rows = evidence.status(pool.program, "FATAL     Exited too quickly (process log may have details)")
        lines = "JOB_TIMEOUT=none WORKER_TIMEOUT=60 SUPERVISOR_LAST_EXIT=none\n" * (self.dice.random() < 0.8)
        pool.outage_thread = self.post(
            pool, lines + self.dice.choice([rows, evidence.outage(pool.program, self.next_hour())])
        )

    def recovery(self, pool):
        self.post(pool, evidence.recovery(pool.program, self.next_hour()))
        pool.outage_thread = None

    def resolve(self, pool):
        if pool.threads:
            self.world.people.reply(self.dice.choice(pool.threads), f"<@{BOT}> resolved")
            pool.outage_thread = None

    def reopen(self, pool):
        if pool.threads:
            self.world.people.reply(self.dice.choice(pool.threads), f"<@{BOT}> reopen")

    def close_in_tracker(self, pool):
        for issue in pool.issues(self.world):
            self.world.tracker.person_closes(issue)
            pool.outage_thread = None

    def reopen_in_tracker(self, pool):
        """Only while no other ticket is open or on its way: a person can always make a second."""
        self.calm_down()
        issues = pool.issues(self.world)
        if issues and not any(issue.is_open for issue in issues):
            self.world.tracker.person_reopens(issues[-1])

    def work_until_a_crash(self):
        """The process dies just before one of its next commits."""
        database, commits_left = self.world.database, self.dice.randrange(12)
        writing = database.writing

        def crashing():
            nonlocal commits_left
            if (commits_left := commits_left - 1) < 0:
                raise Crash
            return writing()

        database.writing = crashing
        with suppress(Crash):
            self.world.settle()
        del database.writing

    def calm_down(self):
        for _ in range(2):
            self.world.wait(70)
        while any(job.task == "deliver_ticket" for job in self.world.jobs()):
            self.world.wait(70)

    def play(self):
        moves = [self.outage] * 4 + [self.recovery, self.resolve] * 2
        moves += [self.reopen, self.close_in_tracker, self.reopen_in_tracker]
        for _ in range(STEPS):
            move, pool = self.dice.choice(moves), self.dice.choice(self.pools)
            move(pool)
            if self.dice.random() < 0.4:
                self.work_until_a_crash()
            if self.dice.random() < 0.6:
                self.calm_down()
                self.check()
        self.calm_down()
        self.check()

    def check(self):
        for pool in self.pools:
            open_issues = [issue for issue in pool.issues(self.world) if issue.is_open]
            assert len(open_issues) <= 1
            if pool.outage_thread and not open_issues:
                assert "I refuse to file" in self.world.card(pool.outage_thread).text


@pytest.mark.parametrize("seed", few_unless_every_case([14, 0, 1, 2, 23, 40]))
def test_no_outage_is_lost_or_filed_twice(tmp_path, seed):
    with Inline(tmp_path, QUEUE_WORK_OWNER=DANA) as world:
        world.start_recurring_work()
        Week(world, seed).play()
        assert world.issues


@pytest.mark.parametrize(("moves", "states"), [(CASE_MOVES, CaseState), (TICKET_MOVES, TicketState)])
def test_every_state_has_a_way_in_and_a_way_out(moves, states):
    changes = [(state, after) for state in states for after, _ in moves[state].values() if after is not state]
    assert {before for before, _ in changes} == {after for _, after in changes} == set(states)
