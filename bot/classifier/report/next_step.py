"""The one thing to send next. Any answer, even an empty one, moves on to the next of these:

1. a short command, where one would settle the matter;
2. the collector;
3. the process list, for someone who cannot run the collector;
4. a last word, with nothing to run.
"""

from dataclasses import replace

from bot.classifier.answer import Confidence, NextStep, Pool
from bot.classifier.events.replies import CommandRun, NoOutput
from bot.classifier.formats.platforms import LAMBDA, SHARED_HOST, WINDOWS
from bot.classifier.report.asks import (
    Ask,
    is_explained,
    is_open,
    is_quiet,
    open_asks,
    platform_of,
    process_list,
    program_in_question,
)
from bot.classifier.report.commands import commands_for, manager_of
from bot.classifier.report.pool import PoolState
from bot.classifier.rules.cause import Cause
from bot.classifier.rules.evidence import Evidence
from bot.classifier.text.line import Source, shorten, told_at
from bot.classifier.verdicts import Severity, Verdict

COLLECTOR = "queue-triage collector"
_LONGEST_GAP = 160
_NO_SHELL: dict[str | None, str] = {
    LAMBDA: "Lambda has no workers to list. Send the queue function's errors from CloudWatch, if you have not yet.",
    WINDOWS: "On Windows I have no other command. Send the worker's output and laravel.log, if you have not yet.",
}
_WHEN_IDLE = NextStep(
    "If jobs should be arriving, check QUEUE_CONNECTION on the web servers, unique locks and the scheduler.", ""
)


def next_step(
    evidence: Evidence, lead: Cause, state: PoolState, *, all_clear: bool = False, idle: bool = False
) -> NextStep | None:
    pool_is_settled = all_clear or state.pool in (Pool.DOWN, Pool.DEGRADED)
    is_harmless = (
        all_clear and lead.verdict.severity > Severity.WORK_AT_RISK and lead.confidence is not Confidence.UNKNOWN
    )
    manager = manager_of(evidence, program_in_question(evidence, lead, state))
    platform = platform_of(evidence, manager)
    if is_harmless and idle:
        can_collect = not (evidence.is_collected or platform in _NO_SHELL or _empty_replies(evidence))
        return _collector(evidence, lead, state, "whether jobs reach the queue") if can_collect else _WHEN_IDLE
    if is_harmless or (pool_is_settled and is_explained(evidence, lead)):
        return None
    in_containers = manager is not None and manager.runs_containers
    # The collector runs every short command itself, except those of a platform, which it cannot reach from inside.
    needs_asks = in_containers or not evidence.is_collected
    asks = open_asks(evidence, lead, state, all_clear=all_clear) if needs_asks else []
    empty_replies = _empty_replies(evidence)
    # Replies do not say which ask they answer, so they are matched with the asks in order.
    replies = sorted({*empty_replies, *evidence.unrecognised_replies}, key=lambda source: source.arrival)
    if len(replies) < len(asks):
        return _placed(_short_command(asks[len(replies)]), state)
    if platform in _NO_SHELL:
        return NextStep(_NO_SHELL[platform], "")
    if not evidence.is_collected:
        later = [reply for reply in replies[len(asks) :] if reply.arrival > evidence.last_telling_source]
        refusals = empty_replies.intersection(later)
        if not refusals:
            return _placed(_collector(evidence, lead, state, _open_question(lead, state)), state)
        fallback = process_list(evidence)
        would_help = state.pool is Pool.UNKNOWN and not in_containers and fallback not in asks
        if len(refusals) == 1 and would_help and is_open(evidence, fallback):
            return _placed(_short_command(fallback), state)
    return _last_word(evidence, lead, state, pool_is_settled=pool_is_settled)


def _placed(step: NextStep, state: PoolState) -> NextStep:
    """Without the place, the person would run it where they ran the last command."""
    return replace(step, ask=told_at(state.look_again, step.ask)) if state.look_again else step


def _short_command(ask: Ask) -> NextStep:
    return NextStep(ask.text, ask.command or "")


def _empty_replies(evidence: Evidence) -> set[Source]:
    """The messages that answer an ask with nothing, and do not show which command they answer."""
    with_a_command = {run.line.source for run in evidence.events(CommandRun)}
    return {reply.line.source for reply in evidence.events(NoOutput)} - with_a_command


def _collector(evidence: Evidence, lead: Cause, state: PoolState, question: str) -> NextStep:
    program = program_in_question(evidence, lead, state)
    purpose = f"To show {question}"
    if shell := commands_for(evidence, program).shell:
        ask = f"{purpose}, run the collector in the container and send its output."
        return NextStep(ask, f"{COLLECTOR} | {shell}", is_collector=True)
    manager = manager_of(evidence, program)
    in_containers = manager is not None and manager.runs_containers
    place = "a running container of the app" if in_containers else "the app's folder"
    if platform_of(evidence, manager) == SHARED_HOST:
        place += ", in the hosting panel's terminal,"
    ask = f"{purpose}, run the collector (sh collector.sh) in {place} and send its output."
    return NextStep(ask, f"{COLLECTOR} > collector.sh", is_collector=True)


def _open_question(lead: Cause, state: PoolState) -> str:
    if lead.verdict is Verdict.SIGNAL_DEATH_NOT_YET_A_TIMEOUT:
        return "what killed it"
    if lead.verdict is Verdict.QUEUE_BACKLOG:
        return "whether the queue shrinks"
    if state.pool is Pool.UP:
        return "whether jobs wait"
    return "whether workers take jobs" if state.pool is Pool.UNKNOWN else "the cause"


def _last_word(evidence: Evidence, lead: Cause, state: PoolState, *, pool_is_settled: bool) -> NextStep | None:
    if pool_is_settled and lead.confidence is not Confidence.UNKNOWN:
        return None
    if state.look_again:
        return NextStep(f"To show that it is over, send fresh output taken {state.look_again}.", "")
    if evidence.collector_gaps:
        return NextStep(shorten(evidence.collector_gaps[-1], _LONGEST_GAP), "")
    if lead.deaths and not evidence.jobs.is_shown and is_quiet(evidence, lead.program):
        return NextStep("The workers run with --quiet, so no log names the job. Remove it, and send the next exit.", "")
    if lead.verdict is Verdict.SIGNAL_DEATH_NOT_YET_A_TIMEOUT:
        return NextStep("No log names the sender. Ask who deployed or killed processes at that time.", "")
    if not evidence.is_collected:
        return NextStep("I have no other command to suggest. Send any log that the workers write.", "")
    if lead.verdict.severity is Severity.NOTHING_FOUND and state.pool is Pool.UNKNOWN:
        return NextStep("The collector could not settle it. Say where and how the workers are started.", "")
    if state.pool is Pool.UP and lead.verdict.severity is Severity.NOTHING_FOUND:
        return NextStep("Run the collector again in a minute, to show whether jobs get done.", "")
    if not evidence.jobs.is_shown and not is_quiet(evidence, lead.program):
        return NextStep("The collector found no output of jobs. If the workers log elsewhere, send that log.", "")
    return NextStep("There is nothing more to collect now. Send fresh output after a fix, or in 15 minutes.", "")
