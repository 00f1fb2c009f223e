import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from bot.tickets.markdown import fit, parse
from bot.tickets.tracker import Refused

LOG = "\n".join(f"line {number}" for number in range(1000))


def within(limit):
    return lambda text: len(text) <= limit


def fences(body):
    return [node.content for node in parse(body).walk() if node.type == "fence"]


def shape(body):
    return [node.type for node in parse(body).walk()]


@pytest.mark.parametrize(
    "body",
    [
        "<details><summary>A &amp; B</summary>\n\n12.4\n\n</details>",
        "<details open>\n<summary><b>A &amp; B</b></summary>\n12.4\n</details>",
        "<details><summary>A &amp; B</summary>\n\n12.4",
    ],
)
def test_a_collapsed_block_is_one_node(body):
    [details] = parse(body).children
    assert (details.type, details.meta["summary"]) == ("details", "A & B")
    assert [node.content for node in details.walk() if node.type == "text"] == ["12.4"]


def test_a_details_tag_in_users_text_is_text():
    assert "details" not in shape("```log\n<details>\n```\n\n`<details>`\n\n\\<details\\>\n\n</details>")


def test_a_body_that_fits_is_untouched():
    body = f"Intro\r\n\r\n```log\n{LOG}\n```\n"
    assert fit(body, within(len(body))) == body


def test_both_ends_stay_in_whole_lines_and_the_note_counts_the_rest():
    fitted = fit(f"```log\n{LOG}\n```", within(2000))
    head, cut, tail = re.fullmatch(r"(?s)(.*)\n\[… ([\d,]+) characters.*…\]\n(.*)\n", fences(fitted)[0]).groups()
    assert LOG.startswith(f"{head}\n")
    assert LOG.endswith(f"\n{tail}")
    assert len(head) + int(cut.replace(",", "")) + len(tail) == len(LOG)
    assert 1950 < len(fitted) <= 2000


def test_one_huge_line_keeps_its_ends():
    [evidence] = fences(fit(f"```log\nstart{'x' * 9000}end\n```", within(500)))
    assert re.fullmatch(r"startx+…\n\[….*…\]\n…x+end\n", evidence)


def test_short_evidence_and_other_code_stay_whole():
    body = f"```log\nshort\n```\n\n```log\n{LOG}\n```\n\n```php\n{LOG}\n```"
    short, long, code = fences(fit(body, within(len(LOG) + 500)))
    assert (short, code) == ("short\n", f"{LOG}\n")
    assert "evidence cut" in long


def test_only_evidence_may_be_cut():
    with pytest.raises(Refused):
        fit(f"````\n```log\n{LOG}\n```\n````", within(2000))


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    pieces=st.lists(st.sampled_from(["```", "```` x", "\n", "\n\n", " ", "word", "\x0c", "</details>"]), max_size=30),
    margins=st.sampled_from([("", ""), ("> ", "> "), ("1. ", "   "), ("- > ", "  > ")]),
    limit=st.integers(150, 900),
)
@example(pieces=["\n\n"], margins=("> ", "> "), limit=150)
def test_cutting_never_changes_the_structure(pieces, margins, limit):
    evidence = "".join(f"{piece}." if "`" in piece else piece for piece in pieces) * 20
    first, later = margins
    body = f"Before\n\n{first}" + f"````log\n{evidence}\n````".replace("\n", f"\n{later}") + "\n\nAfter"
    fitted = fit(body, within(limit))
    assert len(fitted) <= limit
    assert shape(fitted) == shape(body)
    assert fitted.endswith("\n\nAfter")
