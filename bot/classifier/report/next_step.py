"""The one thing to send next. Any answer, even an empty one, moves on to the next of these:

1. a short command, where one would settle the matter;
2. the collector;
3. the process list, for someone who cannot run the collector;
4. a last word, with nothing to run.
"""

from dataclasses import replace

from bot.classifier.answer import Confidence, NextStep, Pool
from bot.classifier.events.replies import CommandRun, NoOutput
from bot.classifier.report.asks import Ask, is_explained, is_open, open_asks, process_list, program_in_question
from bot.classifier.report.commands import commands_for, manager_of
from bot.classifier.report.pool import Standing
from bot.classifier.rules.cause import Cause
from bot.classifier.rules.incident import Incident
from bot.classifier.text.line import Source, shorten, told_at
from bot.classifier.verdicts import Severity, Verdict

COLLECTOR = "queue-triage collector"
_LONGEST_GAP = 160


def next_step(incident: Incident, lead: Cause, standing: Standing, *, all_clear: bool = False) -> NextStep | None:
    pool_is_settled = all_clear or standing.pool in (Pool.DOWN, Pool.DEGRADED)
    is_harmless = (
        all_clear and lead.verdict.severity > Severity.WORK_AT_RISK and lead.confidence is not Confidence.UNKNOWN
    )
    if is_harmless or (pool_is_settled and is_explained(incident, lead)):
        return None
    manager = manager_of(incident, program_in_question(incident, lead, standing))
    in_containers = manager is not None and manager.runs_containers
    # The collector runs every short command itself, except those of a platform, which it cannot reach from inside.
    needs_asks = in_containers or not incident.is_collected
    asks = open_asks(incident, lead, standing, all_clear=all_clear) if needs_asks else []
    empty_replies = _empty_replies(incident)
    # Replies do not say which ask they answer, so they are matched with the asks in order.
    replies = sorted({*empty_replies, *incident.unrecognised_replies}, key=lambda source: source.arrival)
    if len(replies) < len(asks):
        return _placed(_short_command(asks[len(replies)]), standing)
    if not incident.is_collected:
        later = [reply for reply in replies[len(asks) :] if reply.arrival > incident.last_telling_source]
        refusals = empty_replies.intersection(later)
        if not refusals:
            return _placed(_collector(incident, lead, standing), standing)
        fallback = process_list(incident)
        would_help = standing.pool is Pool.UNKNOWN and not in_containers and fallback not in asks
        if len(refusals) == 1 and would_help and is_open(incident, fallback):
            return _placed(_short_command(fallback), standing)
    return _last_word(incident, lead, standing, pool_is_settled=pool_is_settled)


def _placed(step: NextStep, standing: Standing) -> NextStep:
    """Without the place, the person would run it where they ran the last command."""
    return replace(step, ask=told_at(standing.look_again, step.ask)) if standing.look_again else step


def _short_command(ask: Ask) -> NextStep:
    return NextStep(ask.text, ask.command or "")


def _empty_replies(incident: Incident) -> set[Source]:
    """The messages that answer an ask with nothing, and do not show which command they answer."""
    with_a_command = {run.line.source for run in incident.events(CommandRun)}
    return {reply.line.source for reply in incident.events(NoOutput)} - with_a_command


def _collector(incident: Incident, lead: Cause, standing: Standing) -> NextStep:
    program = program_in_question(incident, lead, standing)
    purpose = f"To show {_open_question(lead, standing)}"
    if shell := commands_for(incident, program).shell:
        ask = f"{purpose}, run the collector in the container and send its output."
        return NextStep(ask, f"{COLLECTOR} | {shell}", is_collector=True)
    manager = manager_of(incident, program)
    in_containers = manager is not None and manager.runs_containers
    place = "a running container of the app" if in_containers else "the app's folder"
    ask = f"{purpose}, run the collector (sh collector.sh) in {place} and send its output."
    return NextStep(ask, f"{COLLECTOR} > collector.sh", is_collector=True)


def _open_question(lead: Cause, standing: Standing) -> str:
    if lead.verdict is Verdict.SIGNAL_DEATH_NOT_YET_A_TIMEOUT:
        return "what killed it"
    if lead.verdict is Verdict.QUEUE_BACKLOG:
        return "whether the queue shrinks"
    if standing.pool is Pool.UP:
        return "whether jobs wait"
    return "whether workers take jobs" if standing.pool is Pool.UNKNOWN else "the cause"


def _last_word(incident: Incident, lead: Cause, standing: Standing, *, pool_is_settled: bool) -> NextStep | None:
    if pool_is_settled and lead.confidence is not Confidence.UNKNOWN:
        return None
    if standing.look_again:
        return NextStep(f"To show that it is over, send fresh output taken {standing.look_again}.", "")
    if incident.collector_gaps:
        return NextStep(shorten(incident.collector_gaps[-1], _LONGEST_GAP), "")
    if lead.verdict is Verdict.SIGNAL_DEATH_NOT_YET_A_TIMEOUT:
        return NextStep("No log names the sender. Ask who deployed or killed processes at that time.", "")
    if not incident.is_collected:
        return NextStep("I have no other command to suggest. Send any log that the workers write.", "")
    if lead.verdict.severity is Severity.NOTHING_FOUND and standing.pool is Pool.UNKNOWN:
        return NextStep("The collector could not settle it. Say where and how the workers are started.", "")
    if standing.pool is Pool.UP and lead.verdict.severity is Severity.NOTHING_FOUND:
        return NextStep("Run the collector again in a few minutes, to show whether jobs get done.", "")
    if not incident.jobs.is_shown:
        return NextStep("The collector found no output of jobs. If the workers log elsewhere, send that log.", "")
    return NextStep("There is nothing more to collect now. Send fresh output after a fix, or in 15 minutes.", "")
