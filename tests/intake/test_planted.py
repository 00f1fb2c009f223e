import io

import pytest

from bot.classifier import classify
from bot.intake import clean_text, read_file, redact
from bot.intake.pieces import PIECE_SIZE
from bot.intake.redaction import redact_pieces
from tests.classifier.cases import CASES
from tests.intake.export_forms import FORMS, Event, docker_line, events_of, first_stamp
from tests.intake.planting import FILES, PASTES, VERDICT, plant


def read(data, **options):
    [source] = read_file("upload", io.BytesIO(data), **{"read_screenshot": str, **options})
    return source.text


@pytest.mark.parametrize("form", FILES)
def test_nothing_planted_in_a_file_is_returned(form):
    for seed in range(3):
        planted = plant(f"{form} {seed}")
        assert planted.found_in(planted.text) == planted.secrets
        text = read(FILES[form](planted.text))
        assert planted.found_in(text) == []
    assert classify({"upload": text}).verdict == VERDICT


@pytest.mark.parametrize("form", PASTES)
def test_nothing_planted_in_a_paste_or_a_screenshot_is_returned(form):
    planted = plant(form)
    paste = PASTES[form](planted.text)
    assert planted.found_in(clean_text(f"Any idea?\n{paste}")) == []
    assert planted.found_in(read(b"\x89PNG\r\n\x1a\n", read_screenshot=lambda _: paste)) == []


def test_nothing_planted_is_returned_from_the_tail_of_a_csv_or_from_dockers_json_in_an_export():
    planted = plant(1)
    events = events_of(planted.text, first_stamp(planted.text))
    tail = FORMS["CloudWatch CSV"](events).partition("\n")[2]
    shipped = FORMS["CloudWatch JSON"]([Event(event.at, docker_line(event)) for event in events])
    assert planted.found_in(read(tail.encode())) == planted.found_in(read(shipped.encode())) == []


def test_redaction_changes_no_verdict_fact_or_summary():
    def points(answer):
        facts = {name: fact and fact["value"] for name, fact in answer.to_dict()["facts"].items()}
        return answer.verdict, answer.pool, answer.all_clear, facts, answer.job, [one.id for one in answer.warnings]

    for case in CASES:
        redacted = {name: redact(text) for name, text in case.sources.items()}
        if redacted != case.sources:
            before, after = case.answer(), case.answer(redacted)
            assert points(after) == points(before), case.name
            assert after.summary in (before.summary, redact(before.summary)), case.name


def test_it_does_not_matter_on_which_line_a_piece_ends(monkeypatch):
    monkeypatch.setattr("bot.intake.redaction.PIECE_SIZE", 0)
    lines = plant(1).text.splitlines(keepends=True)
    filler = ("  2026-03-14 09:00:00 App\\Jobs\\Send " + "." * 120 + " RUNNING\n") * 220
    for cut in range(len(lines)):
        # The finders look 16,000 characters past the end of what they hand on.
        pieces = [filler + "".join(lines[:cut]), "".join(lines[cut:]) + filler, filler]
        redacted = list(redact_pieces(pieces))
        assert len(redacted) == 3
        assert "".join(redacted) == redact("".join(pieces))


def test_keep_gets_pieces_that_end_at_line_ends():
    line = "Killed 🔥 " + "x " * 500 + "\r\n"
    pieces = []
    assert read(line.encode() * 3500, keep=lambda given: pieces.extend(given) or "kept") == "kept"
    assert "".join(pieces) == line.replace("\r", "") * 3500
    assert all(piece.endswith("\n") and len(piece) < 2.5 * PIECE_SIZE for piece in pieces)
    assert len(pieces) > 1


@pytest.mark.parametrize(
    ("opening", "unit"),
    [
        ("", "x password=Zq7vTn4xKp, "),
        ('DB_PASSWORD="', "Zq7 "),
        ("(SQL: insert into `a` values (", "Zq7, "),
        ('[2026-03-14 10:00:00] local.INFO: x {"a":[', '"Zq7",'),
    ],
)
def test_a_secret_in_an_endless_line_does_not_escape_where_the_line_is_cut(opening, unit, monkeypatch):
    for module in ("pieces", "redaction", "archives"):
        monkeypatch.setattr(f"bot.intake.{module}.{'MEGABYTE' if module == 'archives' else 'PIECE_SIZE'}", 50_000)
    text = read((opening + unit * (300_000 // len(unit)) + "\n\nKilled").encode())
    assert "Zq7" not in text
    assert text.endswith("\n\nKilled")
