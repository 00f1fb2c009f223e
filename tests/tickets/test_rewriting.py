"""The bot rewrites its own text, and never a person's."""

import json

import pytest

from bot.tickets.jira.body import START_MARK
from bot.tickets.tracker import NotDone, Refused
from tests.tickets.samples import now, only_on, ticket

OLD = "**A job ran past its timeout**, and the worker killed itself.\n\n```log\npassword hunter2\n```"
NEW = "**A job ran past its timeout**, and the worker killed itself.\n\nNothing is cited."


@pytest.fixture
def issue(service, adapter):
    adapter.comment(adapter.create("Title", OLD, "m1").key, OLD, "m2")
    return service.issues[0]


def lines(text):
    return [line.strip() for line in text.splitlines() if line.strip() and "queue-triage ref" not in line]


@pytest.mark.parametrize("new", [NEW, "## Heading\n\nWords.", "```\ncode\n```"])
def test_what_people_added_stays_through_any_number_of_rewrites(service, adapter, issue, new):
    service.person_adds_text(issue, before="Mine above.", after="Mine below.")
    service.person_adds_text(issue, before="Mine above.", after="Mine below.", comment=0)
    for body in (new, ticket(), "Last words.", "Last words."):
        adapter.rewrite(issue.key, "m1", body)
        assert adapter.rewrite_comment(issue.key, "m2", body)

    assert lines(issue.text) == lines(issue.comments[0]) == ["Mine above.", "Last words.", "Mine below."]
    assert [found.key for found in adapter.find("m1", now())] == [issue.key]
    assert adapter.has_comment(issue.key, "m2", now())


def test_words_typed_right_beside_the_marks_stay(adapter, issue):
    if isinstance(issue.body, str):
        issue.body = f"Above. {issue.body} Below.".replace("\n", "\r\n")
    else:
        first, *_, last = issue.body["content"]
        first["content"][0]["text"] = "Above. " + first["content"][0]["text"]
        last["content"][0]["text"] += " Below."
    adapter.rewrite(issue.key, "m1", "New.")
    assert lines(issue.text) == ["Above.", "New.", "Below."]


@only_on("cloud")
def test_a_persons_picture_is_written_back_as_it_came(adapter, issue):
    media = {"type": "media", "attrs": {"id": "1", "type": "file", "collection": ""}}
    added = [{"type": "mediaSingle", "attrs": {"layout": "center"}, "content": [media]}, {"type": "rule"}]
    issue.body["content"] += added
    adapter.rewrite(issue.key, "m1", NEW)
    assert issue.body["content"][-2:] == added


@pytest.mark.parametrize(("before", "new"), [("Mine above.", NEW), (None, "Another opening.")])
def test_a_ticket_without_a_start_mark_is_rewritten_too(service, adapter, issue, before, new):
    stored = json.dumps(issue.body, ensure_ascii=False).replace("{*}", "*")
    stored = stored.replace(f'{{"type": "text", "text": "{START_MARK}"}}, ', "").replace(START_MARK, "")
    issue.body = json.loads(stored.replace(r"<!-- queue-triage start -->\n", ""))
    service.person_adds_text(issue, before=before, after="Mine below.")
    adapter.rewrite(issue.key, "m1", new)
    assert lines(issue.text) == [*filter(None, [before]), *lines(new.replace("**", "")), "Mine below."]


def test_a_long_rewrite_leaves_room_for_what_people_added(service, adapter, issue):
    service.person_adds_text(issue, after="mine " * 2000)
    adapter.rewrite(issue.key, "m1", ticket("a line of evidence\n" * 8000))
    assert issue.text.count("mine") == 2000
    assert "evidence cut" in issue.text


def test_a_body_whose_marker_was_removed_is_left_alone(service, adapter, issue):
    issue.body = service.typed("All my own words.")
    with pytest.raises(Refused, match="by hand"):
        adapter.rewrite(issue.key, "m1", NEW)
    assert issue.text == "All my own words."


@pytest.mark.parametrize("was_rewritten", [False, True])
def test_a_deleted_comment_or_issue_is_gone(service, adapter, issue, was_rewritten):
    adapter.comment(issue.key, OLD, "m3")
    if was_rewritten:
        assert all(adapter.rewrite_comment(issue.key, marker, NEW) for marker in ("m2", "m3"))
    service.person_deletes_comment(issue, 0)
    assert not adapter.rewrite_comment(issue.key, "m2", NEW)
    service.person_deletes(issue)
    assert not adapter.rewrite_comment(issue.key, "m3", NEW)
    adapter.rewrite(issue.key, "m1", NEW)
    assert "hunter2" in issue.text


@pytest.mark.parametrize("fault", ["5xx-before", "5xx-after", "drop-after"])
def test_a_rewrite_in_doubt_is_simply_done_again(service, adapter, issue, fault):
    for rewrite, marker in ((adapter.rewrite, "m1"), (adapter.rewrite_comment, "m2")):
        service.fail("rewrite", fault)
        with pytest.raises(NotDone):
            rewrite(issue.key, marker, "New.")
        rewrite(issue.key, marker, "New.")
    assert lines(issue.text) == lines(issue.comments[0]) == ["New."]


@only_on("github")
def test_a_rewrite_sends_no_evidence_to_a_repository_that_turned_public(service, adapter, issue):
    service.repository["private"] = False
    with pytest.raises(Refused, match="GITHUB_ALLOW_PUBLIC"):
        adapter.rewrite(issue.key, "m1", NEW)
