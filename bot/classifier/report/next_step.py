"""The one thing to send next. Any answer, even an empty one, moves on to the next of these:

1. a short command, where one would settle the matter;
2. the collector;
3. the process list, for someone who cannot run the collector;
4. a last word, with nothing to run.
"""

from dataclasses import replace

from bot.classifier.answer import Confidence, NextStep, Pool
from bot.classifier.events.replies import CommandRun, NoOutput
from bot.classifier.events.watch import Traffic
from bot.classifier.formats.platforms import LAMBDA, SHARED_HOST, WINDOWS
from bot.classifier.report.asks import Asks
from bot.classifier.report.pool import PoolState
from bot.classifier.rules.cause import Cause
from bot.classifier.rules.evidence import Evidence
from bot.classifier.text.line import shorten, told_at
from bot.classifier.verdicts import Severity, Verdict

COLLECTOR = "queue-triage collector"
_LONGEST_GAP = 160
_NO_SHELL: dict[str | None, str] = {
    LAMBDA: "Lambda has no workers to list. Send the queue function's errors from CloudWatch, if you have not yet.",
    WINDOWS: "On Windows I have no other command. Send the worker's output and laravel.log, if you have not yet.",
}
_WHEN_IDLE = "If jobs should be arriving, check QUEUE_CONNECTION on the web servers, unique locks and the scheduler."


def next_step(
    evidence: Evidence, lead: Cause, state: PoolState, *, all_clear: bool, idle: bool, at_risk: bool = False
) -> NextStep | None:
    asks = Asks(evidence, lead, state)
    pool_is_settled = all_clear or state.pool in (Pool.DOWN, Pool.DEGRADED)
    has_a_cause = lead.confidence is not Confidence.UNKNOWN
    is_harmless = all_clear and has_a_cause and lead.verdict.severity > Severity.WORK_AT_RISK
    can_collect = (not evidence.is_collected or asks.needs_a_newer_collector) and asks.platform not in _NO_SHELL
    with_a_command = {run.line.source for run in evidence.events(CommandRun)}
    empty_replies = {reply.line.source for reply in evidence.events(NoOutput)} - with_a_command
    if is_harmless and idle:
        if any(traffic.arrived for traffic in evidence.events(Traffic)):
            return NextStep("If those jobs should have run by now, check their delay: it is in seconds.", "")
        question = "whether jobs reach the queue"
        return _collector(asks, question) if can_collect and not empty_replies else NextStep(_WHEN_IDLE, "")
    if is_harmless or (pool_is_settled and asks.is_explained):
        return None

    open_asks = asks.open(all_clear=all_clear)
    # Replies do not say which ask they answer, so they are matched with the asks in order.
    replies = sorted({*empty_replies, *evidence.unrecognised_replies}, key=lambda source: source.arrival)
    steps = [NextStep(ask.text, ask.command or "") for ask in open_asks[len(replies) :]]
    if can_collect:
        later = [reply for reply in replies[len(open_asks) :] if reply.arrival > evidence.last_telling_source]
        instead = [_collector(asks, _open_question(asks))]
        listing = asks.process_list()
        if state.pool is Pool.UNKNOWN and not asks.in_containers and listing not in open_asks and asks.is_open(listing):
            instead.append(NextStep(listing.text, listing.command or ""))
        steps += instead[len(empty_replies.intersection(later)) :]
    if steps:
        # Without the place, the person would run it where they ran the last command.
        return replace(steps[0], ask=told_at(state.look_again, steps[0].ask)) if state.look_again else steps[0]
    if at_risk and lead.verdict.severity is Severity.NOTHING_FOUND:
        return NextStep("Fix that, then look again.", "")
    return None if pool_is_settled and has_a_cause else NextStep(_last_word(asks), "")


def _collector(asks: Asks, question: str) -> NextStep:
    run = "replace your saved collector, which is an old one. Run" if asks.needs_a_newer_collector else "run"
    if shell := asks.commands.shell:
        ask = f"To show {question}, {run} the collector in the container and send its output."
        return NextStep(ask, f"{COLLECTOR} | {shell}", is_collector=True)
    place = "a running container of the app" if asks.in_containers else "the app's folder"
    if asks.platform == SHARED_HOST:
        place += ", in the hosting panel's terminal,"
    ask = f"To show {question}, {run} the collector (sh collector.sh) in {place} and send its output."
    return NextStep(ask, f"{COLLECTOR} > collector.sh", is_collector=True)


def _open_question(asks: Asks) -> str:
    lead, state = asks.lead, asks.state
    if asks.lacks_its_error:
        return "the error"
    if lead.verdict is Verdict.SIGNAL_DEATH_NOT_YET_A_TIMEOUT:
        return "what killed it"
    if lead.verdict is Verdict.QUEUE_BACKLOG:
        return "whether the queue shrinks"
    if state.pool is Pool.UP:
        return "whether jobs wait"
    return "whether workers take jobs" if state.pool is Pool.UNKNOWN else "the cause"


def _last_word(asks: Asks) -> str:
    evidence, lead, state = asks.evidence, asks.lead, asks.state
    if asks.platform in _NO_SHELL:
        return _NO_SHELL[asks.platform]
    if state.look_again:
        return f"To show that it is over, send fresh output taken {state.look_again}, with its prompt."
    if evidence.lacking:
        return "Start the missing workers, or take them out of the configuration. Then look again."
    if evidence.collector_gaps:
        return shorten(evidence.collector_gaps[-1], _LONGEST_GAP)
    if asks.hides_its_job:
        return "The workers run with --quiet, so no log names the job. Remove it, and send the next exit."
    if lead.verdict is Verdict.SIGNAL_DEATH_NOT_YET_A_TIMEOUT:
        return "No log names the sender. Ask who deployed or killed processes at that time."
    if not evidence.is_collected:
        return "I have no other command to suggest. Send any log that the workers write."
    if lead.verdict.severity is Severity.NOTHING_FOUND and not evidence.listing.workers and state.pool is Pool.UNKNOWN:
        return "The collector could not settle it. Say where and how the workers are started."
    if lead.verdict.severity is Severity.NOTHING_FOUND:
        return "Run the collector again in a minute, to show whether jobs get done."
    if not evidence.jobs.is_shown and not asks.is_quiet:
        return "The collector found no output of jobs. If the workers log elsewhere, send that log."
    return "There is nothing more to collect now. Send fresh output after a fix, or in 15 minutes."
