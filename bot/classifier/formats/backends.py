"""Errors of the store that holds the queue: it is gone, or it refuses what a worker asks of it.

Those that a few plain words give away are in templates/usual_causes.toml.
"""

import re

from bot.classifier.events.application import Error, Fault
from bot.classifier.formats.entries import HEAD, error, in_job, is_entry, reason
from bot.classifier.formats.pattern import NOT_IN_CODE, Events, Format, Match
from bot.classifier.text.line import Line

FORMAT = Format(in_entries=True)

_OF_REDIS = r"PhpRedis|Redis->|RedisException|:6379|(?:refused|timed out) \[(?:tcp|tls|unix):"
_LOCK_CONFLICT = r"(?i)(?:database|table) is locked|deadlock|lock wait|lock timeout|obtain lock|could not serialize"
_REFUSALS = (
    rf"{_LOCK_CONFLICT}|is locked|find driver|denied|read.?only"
    r"|disk|is full|crashed|unable to open|does not exist\. Ensure|column 'attempts'|reserved_at"
)
_POLL_FRAME = (
    r"Queue\\{1,4}(?:Worker(?:->|::)(?:getNextJob|getTimestampOfLastQueueRestart)"
    r"|\w{1,20}Queue(?:->|::)(?:pop|(?P<removal>deleteReserved)))\b"
)
_FETCH, _REMOVE = "fetch jobs", "remove a job from the queue, so it may run again"
_PUT = "put a job on the queue"
_SQS_ACTIONS = {"Receive": _FETCH, "Delete": _REMOVE, "Change": "release a job", "Send": _PUT}
_LINES_OF_A_POSTGRES_ERROR = 6


@FORMAT.reads(
    r"(?P<Beanstalkd>Pheanstalk\\{1,4}Exception\\{1,4}\w{0,8}(?:Connection|Socket))"
    rf"|(?P<Redis>Predis\\{{1,4}}Connection\\|Redis(?:Cluster)?Exception{NOT_IN_CODE})"
    rf"|(?P<RabbitMQ>\bAMQP\w{{0,40}}Exception{NOT_IN_CODE})",
    *("Pheanstalk", "Predis", "Redis", "AMQP"),
    is_code=True,
    samples={
        "RedisException: Connection lost": Fault.BACKEND,
        "PhpAmqpLib\\Exception\\AMQPRuntimeException: Broken pipe": Fault.BACKEND,
    },
)
def client_exception(line: Line, match: Match) -> Events:
    """By its class, in whatever words. The group that matches names the store."""
    if not re.search(r"^\s*use |WRONGTYPE|ERR (?:syntax|wrong|value|Error running)", match.string):
        yield _gone(line, match.lastgroup or "")


@FORMAT.reads(
    r"Connection (?:refused|timed out)|getaddrinfo",
    *("Connection refused", "timed out", "getaddrinfo"),
    is_code=True,
    samples={
        "Connection refused [tcp://cache:6379]": Fault.BACKEND,
        "getaddrinfo failed\n#0 /srv/PhpRedisConnector.php(9): Redis->connect()": Fault.BACKEND,
    },
)
def socket_error(line: Line, match: Match) -> Events:
    """Some clients give the bare socket error, so only the surroundings tell it from a refused HTTP call."""
    beside = [other.message[:200] for other in (*line.preceding(1), *line.following(1)) if other.at is None]
    if re.search(_OF_REDIS, " ".join([match.string, line.trace[:400], *beside])):
        yield _gone(line, "Redis")
    elif re.search(r":567[12]\b", line.message[:HEAD]):
        yield _gone(line, "RabbitMQ")


def _gone(line: Line, store: str) -> Error:
    """A heading that is only the exception's class has its words on the next line."""
    is_heading = re.fullmatch(r"\W*+[\w\\]+Exception\W*+", line.message[:400])
    words = next((below.message for below in line.following(1) if below.at is None), "") if is_heading else line.message
    return error(line, Fault.BACKEND, reason(words), store, store.lower())


@FORMAT.reads(
    r'Error executing \\?"(Receive|Delete|Change|Send)Message',
    "Error executing",
    samples={
        'Error executing "ReceiveMessage" on "https://sqs.example/1/a"; cURL error 6': Fault.BACKEND,
        'Error executing "DeleteMessage" on "https://sqs.example/1/a" resulted in a `400 Bad Request`': Fault.POLL,
    },
)
def sqs_error(line: Line, match: Match) -> Events:
    below = [other.message[:HEAD] for other in line.following(4) if other.at is None]
    text = "\n".join([match.string[:HEAD], *below])
    if match[1] == "Send" and (in_job(line) or "InvalidParameter" in text):
        # The fault is this one message's, or of a queue that only the job uses.
        return
    status = re.search(r"resulted in a `(4\d\d [\w ]{1,40})", text)
    code = re.search(r"([\w.]{1,80}+)\s\(client\)|(?:<Code>|amazonaws\.sqs#)([\w.]{1,80})", text)
    if not status and not code:
        failure = re.search(r"cURL error \d+: [^(:\n]{1,80}|(?<=resulted in a `)[\w ]{1,40}", text)
        yield error(line, Fault.BACKEND, failure[0].strip() if failure else "", "SQS", "sqs")
        return
    answer = ", ".join(filter(None, [status and status[1], code and (code[1] or code[2])]))
    unset = "; the queue's URL still has the placeholder your-account-id" if "your-account-id" in text else ""
    yield error(line, Fault.POLL, f"SQS answered {answer}{unset}", _SQS_ACTIONS[match[1]], "sqs")


@FORMAT.reads(
    r"""(?:Table '(?:[\w-]{1,64}\.)?|relation \\?")(?:jobs|cache)\\?['"] does ?n.t exist"""
    r"|(?:no such table: |Invalid object name ')(?:jobs|cache)\b",
    *("SQLSTATE[", "SQL: "),
    samples={"SQLSTATE[HY000]: General error: 1 no such table: jobs": Fault.POLL},
)
def queue_table_missing(line: Line, match: Match) -> Events:
    """Each poll reads the restart signal from the cache, then reserves a row of the jobs table."""
    if re.search(r"SQLSTATE|\((?:Connection|SQL): ", match.string):
        yield error(line, Fault.POLL, reason(match.string), _FETCH, "missing_table")


@FORMAT.reads(
    r"SQL: (?:(?:select (?:top 1 )?\* from|update) \W{0,2}(?:(?:queue_)?jobs|cache)"
    r"|(?P<change>delete from|insert into) \W{0,2}(?:queue_)?jobs)\b",
    "SQL: ",
    samples={"Deadlock found when trying to get lock (SQL: delete from `jobs` where `id` = 7)": Fault.POLL},
)
def queue_query_refused(line: Line, match: Match) -> Events:
    """An application may have a jobs table of its own, so the error must be one that any query would get."""
    first = _first_line_of_the_query_error(line)
    text = match.string if first is line else first.message
    if re.search(_REFUSALS, text[:HEAD].partition("SQL: ")[0]):
        action = {"delete from": _REMOVE, "insert into": _PUT}.get(match["change"], _FETCH)
        kind = "lock_conflict" if re.search(_LOCK_CONFLICT, text[:HEAD]) else "database"
        yield error(first, Fault.POLL, reason(text), action, kind)


def _first_line_of_the_query_error(line: Line) -> Line:
    """PostgreSQL puts its details and hints between the error and the query."""
    if not re.match(r"(?:DETAIL|HINT|CONTEXT): ", line.message):
        return line
    above = line.preceding(_LINES_OF_A_POSTGRES_ERROR)
    return next((other for other in above if "SQLSTATE[" in other.message[:HEAD]), line)


@FORMAT.reads(
    r"^",
    *("getNextJob", "LastQueueRestart", "Queue->pop", "Queue::pop", "deleteReserved"),
    samples={"local.ERROR: Oops\n#0 /a/Worker.php(9): Illuminate\\Queue\\Worker->getNextJob()": Fault.POLL},
)
def raised_while_polling(line: Line, match: Match) -> Events:
    """Any error at all, by its frames. A cut trace may have lost its message."""
    frame = re.search(_POLL_FRAME, line.message + line.trace)
    # A job's alarm can go off while the job is being removed.
    if frame and not (frame["removal"] and re.search("timed out|too many times", line.message[:HEAD])):
        has_words = line.taken or is_entry(line.message) or re.search(r"(?:Exception|Error): ", line.message[:400])
        words = reason(line.message) if has_words else ""
        kind = "lock_conflict" if re.search(_LOCK_CONFLICT, words) else ""
        yield error(line, Fault.POLL, words, _REMOVE if frame["removal"] else _FETCH, kind)
