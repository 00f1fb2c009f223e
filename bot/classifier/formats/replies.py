"""Answers that hold no evidence: a bare prompt, an error of the command itself, or "it printed nothing"."""

import re

from bot.classifier.events.configuration import Setting
from bot.classifier.events.manager import Manager
from bot.classifier.events.replies import CommandRun, NeedsRoot, NoOutput
from bot.classifier.formats.pattern import Events, Format, Match
from bot.classifier.formats.shell import BARE_PROMPT
from bot.classifier.text.line import Line

FORMAT = Format()

_VERBS = (
    r"(?:print|show|return|output|give|say|find|get|see)(?:s|ed|ted)?"
    r"|gave|said|found|got|saw|there(?: is|'s| was| were)"
)
_NOTHING = (
    r"(?:nothing|nada|empty|blank|none|no (?:output|results?|match(?:es)?|entries|lines|rows|logs?)"
    r"|(?:an? )?(?:empty|blank) (?:output|result|file|line|log))"
)
_SAYS_NOTHING = (
    r"(?:(?:ok(?:ay)?|hm+|nope|no|sorry|done|(?:i )?(?:ran|tried) (?:it|that))[,.:;]? (?:and |but )?){0,2}"
    r"(?:(?:it|that|this|i|we|(?:the |that )?(?:command|grep|output|log|file|result|script|collector))"
    r"(?:'s| is| was)? )?"
    rf"(?:just )?(?:(?:(?:{_VERBS}|comes? back|came back)(?: me| with)? )?{_NOTHING}"
    r"|(?:did|does|do)(?: not|n'?t) (?:print|show|return|output|give|find|get|see) (?:anything|any output)"
    r"|(?:return(?:s|ed)|goes back|went back) to the prompt"
    rf"|(?:(?:{_VERBS}) )?(?:command not found|permission denied))"
    r"(?: (?:at all|there|back|found|printed|shown|returned|came (?:out|back|up)"
    r"|happen(?:s|ed)|(?:is|was|gets) (?:printed|shown|returned)|(?:shows?|showed|comes) up"
    r"|(?:from|for|in) (?:that|it|there|the \w+)"
    r"(?: command| one)?|either|again))*"
)
_AFTERTHOUGHT = r"(?:sorry\.?|:-?[(/|]|:\w{1,30}:|(?:what|any|now)[a-z ]{1,30}\?)?"


@FORMAT.reads(
    rf"(?i)^[ (_*]*+{_SAYS_NOTHING}[)_*.,! ]*+{_AFTERTHOUGHT}$",
    *("othing", "nada", "mpty", "lank", "\nnone", "\nNone", "no ", "No ", "NO ", "anything", "any output"),
    *("the prompt", "ommand not found", "ermission denied"),
    samples={"no output": NoOutput, "It printed nothing.": NoOutput, "ran it, didn't print anything": NoOutput},
)
@FORMAT.reads(
    r"(?i)^ *+(?:sorry,? )?(?:(?:i|we) )?(?:can(?:no|'?)t (?:run (?:it|that|this|the \w{1,12})|ssh(?: in)?)"
    r"|(?:do(?: not|n'?t) have|have no|no) (?:(?:ssh|shell|server|root|sudo)(?: access)?|access))"
    r"(?: (?:t?here|(?:in)?to|on)(?: [a-z]{1,12}){0,2})?(?:,? sorry)?[.! ]*+$",
    *("t run", "ssh", "SSH", "access", "sudo", "root", "shell"),
    samples={
        "I can't run that here": NoOutput,
        "no ssh access, sorry": NoOutput,
        "I don't have access to the server": NoOutput,
    },
)
def said_nothing(line: Line, match: Match) -> Events:
    """Only as a whole message or its end: in the middle of a paste, "none" is some program's word."""
    if line.at is None and not any(line.following(1)):
        yield NoOutput(line)


@FORMAT.reads(
    r"^(?:(?:-?(?:ba|z|da)?sh|sudo): .{0,200}(?:not found|[Pp]ermission denied|No such file|[Cc]an(?:no|')t open"
    r"|password is required).{0,80}"
    r"|(?:grep|tail|cat): .{0,300}(?:No such file or directory|Permission denied)"
    r"|Command '\S{1,40}' not found.{0,80}|\S{1,40} is not in the sudoers file.{0,80})$",
    *("sh: ", "sudo: ", "grep: ", "tail: ", "cat: ", "' not found", "sudoers"),
    samples={"sudo: supervisorctl: command not found": NoOutput},
)
def tool_error(line: Line, match: Match) -> Events:
    if line.at is None:
        yield NoOutput(line)


@FORMAT.reads(
    rf"^{BARE_PROMPT}$", "$", "#", "%", "❯", samples={"$ sudo dmesg | grep -i killed\ndeploy@web1:~$": NoOutput}
)
def bare_prompt(line: Line, match: Match) -> Events:
    above = next(line.preceding(1), None)
    if re.match(rf"{BARE_PROMPT} +[a-z]", above.message) if above else not any(line.following(1)):
        yield NoOutput(line)


@FORMAT.reads(
    r"^([\w.@:-]{1,120}+) is not a queue worker\.?$",
    " is not a queue",
    samples={"daemon-482913 is not a queue worker": Setting},
)
def not_a_worker(line: Line, match: Match) -> Events:
    yield Setting(line, "role", "other", match[1])


@FORMAT.reads(
    r"^\(skipped: .{0,40}this user ", "(skipped: ", samples={"(skipped: this user may not read it)": NeedsRoot}
)
def skipped_by_the_collector(line: Line, match: Match) -> Events:
    yield NeedsRoot(line)


def reads_empty_answers(format_: Format, *openings: str) -> None:
    """Reads the lines with which a manager's tool says that it has nothing to show, or cannot be used."""

    @format_.reads(
        rf"^[ ›]*+(?:{'|'.join(map(re.escape, openings))})", *openings, samples=dict.fromkeys(openings, NoOutput)
    )
    def empty_answer(line: Line, match: Match) -> Events:
        yield from tool_error(line, match)


def reads_prompts(format_: Format, manager: Manager | None, *tools: str) -> None:
    """Reads these tools at a prompt. Call it last in the module, so that other patterns see the line first."""

    @format_.reads(
        rf"^{BARE_PROMPT} {{1,2}}((?:sudo )?(?:{'|'.join(tools)}) .{{1,400}})",
        *(f"{tool} " for tool in tools),
        samples={f"$ {tool} logs": CommandRun for tool in tools},
    )
    def prompt(line: Line, match: Match) -> Events:
        # A worker's command and `echo $?` are for the formats that come later.
        if not re.search(r"artisan (?:queue|horizon)|\$\?", line.message):
            yield CommandRun(line, match[1], manager)


reads_prompts(FORMAT, None, "grep", "journalctl", "dmesg", "tail", "ps")
