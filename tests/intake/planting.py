"""Plants seeded secrets and personal data in a log of a timeout, and packs it in every form that the bot reads."""

import gzip
import io
import random
import string
import tarfile
import zipfile
from dataclasses import dataclass

from tests.intake.export_forms import FORMS, events_of, first_stamp

INCIDENT = r"""2026-03-14 10:00:00,120 INFO spawned: 'worker_00' with pid 7
2026-03-14 10:00:01,130 INFO success: worker_00 entered RUNNING state, process has stayed up for > than 1 seconds
  2026-03-14 10:00:02 App\Jobs\Export ....................... RUNNING
PLANTED
2026-03-14 10:01:02,500 WARN exited: worker_00 (terminated by SIGKILL; not expected)
"""
VERDICT = "JOB_TIMEOUT_THEN_DEFAULT_KILL"
_TIMED_OUT = r"[2026-03-14 10:01:02] production.ERROR: App\Jobs\Export has timed out."

# Most stand on a line that the answer cites, or under one, since those are the lines that travel furthest.
_PLACES = [
    _TIMED_OUT + ' {{"ship_to":"{word} Street 12","customer":{{"name":"{word}","born":{number}}}}}',
    _TIMED_OUT + " Card {card}, account {iban}, phone {phone}, mail {word}@example.com",
    _TIMED_OUT + " POST https://deploy.example.com/run/{token}?a=1&token={word} gave {token}",
    _TIMED_OUT + ' Sent {{"api_key":"{word}"}} with authorization: {word}',
    _TIMED_OUT + " Login with password={word} {word} at redis://:{word}@cache:6379",
    _TIMED_OUT + " (SQL: insert into `users` (`name`) values ({word}))",
    _TIMED_OUT + " token={word}\n#0 /srv/Connector.php(70): PDO->__construct('mysql:host=db', 'forge', '{word}')",
    "command=env DB_PASSWORD={word} php artisan queue:work --timeout=60 --api-token {word}",
    "  connections ⇁ sqs ⇁ secret ................ {word}",
    '"redis-server",\n  "--requirepass",\n  "{word}",',
    '"Test": ["CMD","redis-cli","-a","{word}","ping"]',
    "127.0.0.1:6379> AUTH {word}",
    "> config('services.ses.secret')\n= \"{word}\"",
    "-----BEGIN PRIVATE KEY-----\n{token}\n{word}==\n-----END PRIVATE KEY-----",
]


@dataclass(frozen=True)
class Planted:
    text: str
    secrets: list

    def found_in(self, data):
        """The secrets that are in some text or bytes."""
        data = data.encode(errors="replace") if isinstance(data, str) else data
        return [secret for secret in self.secrets if secret.encode() in data]


class _Values(dict):
    """Gives a new value each time that one is asked for."""

    def __init__(self, rng):
        self.rng, self.given = rng, []

    def __missing__(self, kind):
        self.given.append(getattr(self, f"_{kind}")())
        return self.given[-1]

    def _of(self, characters, length):
        return "".join(self.rng.choices(characters, k=length))

    def _word(self):
        """Too short to be taken for a token, so that only its place gives it away."""
        return "Zq" + self._of(string.ascii_lowercase, 7) + self._of(string.digits, 2)

    def _token(self):
        return self._of(string.ascii_letters + string.digits, 40)

    def _number(self):
        return "7" + self._of(string.digits, 8)

    def _phone(self):
        return f"+44 7700 900{self._of(string.digits, 3)}"

    def _card(self):
        body = "4" + self._of(string.digits, 14)
        total = sum(sum(divmod(int(digit) * (2 - place % 2), 10)) for place, digit in enumerate(body))
        number = body + str(-total % 10)
        return self.rng.choice(["", " ", "-"]).join(number[at : at + 4] for at in range(0, 16, 4))

    def _iban(self):
        account = self._of(string.digits, 18)
        return f"DE{98 - int(account + '131400') % 97:02}{account}"


def plant(seed):
    rng = random.Random(seed)
    values = _Values(rng)
    lines = [place.format_map(values) for place in rng.sample(_PLACES, len(_PLACES))]
    return Planted(INCIDENT.replace("PLANTED", "\n".join(lines)), values.given)


def _zip(text):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("logs/worker.log", text)
    return file.getvalue()


def _tar_gz(text):
    file, entry = io.BytesIO(), tarfile.TarInfo("logs/worker.log")
    entry.size = len(text.encode())
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        archive.addfile(entry, io.BytesIO(text.encode()))
    return file.getvalue()


def _export(write, step):
    return lambda text: write(events_of(text, first_stamp(text))[::step])


PASTES = {
    "plain": str,
    "quoted": lambda text: "".join(f"> {line}" for line in text.splitlines(keepends=True)),
    "Compose": lambda text: "".join(f"queue-1  | {line}" for line in text.splitlines(keepends=True)),
    **{name: _export(write, 1) for name, write in FORMS.items()},
    **{f"{name}, newest first": _export(write, -1) for name, write in FORMS.items()},
}
"""From the planted text to what a person would paste."""

FILES = {
    **{name: lambda text, paste=paste: paste(text).encode() for name, paste in PASTES.items()},
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "gz": lambda text: gzip.compress(text.encode()),
    "zip": _zip,
    "tar.gz": _tar_gz,
}
"""From the planted text to a file's bytes."""
