"""Where a job was when its time ran out: the frames under the handler of the alarm are those of the job."""

import re

from bot.lazy_regex import regex

ALARM_HANDLER = regex(r"Worker->(?:Illuminate\\{1,2}Queue\\{1,2}\{closure\}|\{closure:\S{0,80}registerTimeoutHandler)")
"""PHP 8.4 names a closure after the method that holds it."""

_FILE = regex(r"#\d{1,4} (\S{1,300}\.php)\((\d{1,6})\)")
_CALLS = {
    "an SMTP call": "mailer/",
    "an HTTP call": "guzzlehttp/|symfony/http-client/",
    "a database query": r"Illuminate/Database/(?:\w*Connection\.php|Connectors/)",
    "a Redis call": "Illuminate/Redis/|predis/",
    "a child process": "symfony/process/",
    "a file transfer": "league/flysystem|phpseclib/",
}


def waited_in(trace: str) -> str:
    """As in "an SMTP call at app/Jobs/Remind.php:31". Empty if the trace does not show the handler."""
    handler = ALARM_HANDLER.search(trace)
    if not handler:
        return ""
    frames = _FILE.findall(trace, trace.rfind("#", 0, handler.start()))
    places = [re.sub(r"\\*/|\\+", "/", f"{path}:{number}") for path, number in frames]
    if not places:
        return ""
    own = next((place for place in places if "/app/" in place and "/vendor/" not in place), "")
    own = own[own.rfind("/app/") + 1 :]
    if "/vendor/" not in places[0]:
        return own or places[0].rpartition("/")[2]
    package = "/".join(places[0].rpartition("/vendor/")[2].split("/")[:2])
    call = next((words for words, paths in _CALLS.items() if re.search(paths, places[0])), package)
    return f"{call} at {own}" if own else call
