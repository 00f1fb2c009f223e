"""The Jira part of `queue-triage doctor`. It only reads."""

import json
from collections.abc import Iterator

from bot.checkup import Check
from bot.tickets.jira import api
from bot.tickets.jira.transitions import Workflow
from bot.tickets.session import Rejected, Session
from bot.tickets.tracker import Refused

PERMISSIONS = {
    "BROWSE_PROJECTS": "Browse Projects",
    "CREATE_ISSUES": "Create Issues",
    "ADD_COMMENTS": "Add Comments",
    "EDIT_OWN_COMMENTS": "Edit Own Comments",
    "EDIT_ISSUES": "Edit Issues",
    "ASSIGN_ISSUES": "Assign Issues",
    "TRANSITION_ISSUES": "Transition Issues",
}
_FILLED_IN = {"project", "issuetype", "summary", "description", "reporter"}
_EXAMPLE_VALUES = {"number": 1, "date": "YYYY-MM-DD", "user": {"id": "..."}, "array": ["..."]}
_MOST_OPTIONS_SHOWN = 8


def project_checks(session: Session, root: str, project: str, issue_type: str, given: set[str]) -> Iterator[Check]:
    user = session.read(f"{root}/myself", api.User)
    yield Check("Jira token", f"Signed in as {user.display_name or user.name}.")
    try:
        held = api.permissions(session, root, project, list(PERMISSIONS))
        yield _permissions(project, held)
        if "CREATE_ISSUES" in held:
            url = f"{root}/issue/createmeta/{api.segment(project)}/issuetypes"
            yield from _create_screen_checks(session, url, issue_type, given)
    except Rejected as rejection:
        fix = "Set JIRA_PROJECT to the project's key, such as OPS, and give the token's account access to it."
        yield Check("Jira project", str(rejection), fix)


def closing_checks(session: Session, root: str, sample: str | None, workflow: Workflow) -> Iterator[Check]:
    """What Resolve would do to this open issue."""
    if not sample:
        yield Check("Jira closing", "Not checked: there is no new issue of this type. Run doctor again when there is.")
        return
    offered = api.transitions(session, f"{root}/issue/{api.segment(sample)}")
    try:
        move = workflow.resolve(sample, offered)
    except Refused as refusal:
        yield Check("Jira closing", "Resolve could not close a ticket.", str(refusal))
        return
    name, given = move.transition.name, _FILLED_IN | set(move.fields)
    screen = [field.model_copy(update={"id": key}) for key, field in move.transition.screen.items()]
    problems = [
        Check("Jira closing", f'"{name}" requires {field.name} ({field.id}).', _how_to_fill(field, "JIRA_CLOSE_FIELDS"))
        for field in _unfilled(screen, given)
    ]
    yield from problems or [Check("Jira closing", f'Resolve takes the transition "{name}", as offered on {sample}.')]


def _permissions(project: str, held: set[str]) -> Check:
    if lacking := ", ".join(name for key, name in PERMISSIONS.items() if key not in held):
        fix = f"Grant the token's account {lacking} in the permissions of {project}."
        return Check("Jira permissions", f"The account lacks {lacking}.", fix)
    return Check("Jira permissions", f"The account can create and update issues in {project}.")


def _create_screen_checks(session: Session, url: str, issue_type: str, given: set[str]) -> Iterator[Check]:
    kinds = list(api.by_offset(session, url, api.Page[api.IssueType]))
    kind = next((kind for kind in kinds if issue_type in (kind.id, kind.name)), None)
    if kind is None:
        fix = f"Set JIRA_ISSUE_TYPE to one of: {', '.join(kind.name for kind in kinds if not kind.subtask)}."
        yield Check("Jira issue type", f"The project has no issue type {issue_type}.", fix)
        return
    yield Check("Jira issue type", f"The project has the issue type {kind.name}.")
    screen = list(api.by_offset(session, f"{url}/{api.segment(kind.id)}", api.Page[api.ScreenField]))
    yield from list(_field_problems(screen, given)) or [Check("Jira fields", "Every required field has a value.")]


def _field_problems(screen: list[api.ScreenField], given: set[str]) -> Iterator[Check]:
    for field in _unfilled(screen, _FILLED_IN | given):
        yield Check("Jira fields", f"{field.name} ({field.id}) is required.", _how_to_fill(field, "JIRA_FIELDS"))
    for absent in sorted(({"description"} | given) - {field.id for field in screen}):
        setting = {"description": None, "labels": "JIRA_LABELS"}.get(absent, "JIRA_FIELDS")
        fix = f"Add it to the screen, or take it out of {setting}." if setting else "Add it to the screen."
        yield Check("Jira fields", f"{absent} is not on this issue type's create screen.", fix)


def _unfilled(screen: list[api.ScreenField], given: set[str]) -> list[api.ScreenField]:
    return [field for field in screen if field.required and not field.has_default and field.id not in given]


def _how_to_fill(field: api.ScreenField, setting: str) -> str:
    options = [option for option in field.options if isinstance(option, dict) and "id" in option]
    if not options:
        return f"Add it to {setting}, such as {json.dumps({field.id: _EXAMPLE_VALUES.get(field.kind, '...')})}."
    first = {"id": options[0]["id"]}
    example = json.dumps({field.id: [first] if field.kind == "array" else first})
    names = [f"{option['id']} ({option.get('name') or option.get('value')})" for option in options]
    return f"Add it to {setting}, such as {example}. Its ids include {', '.join(names[:_MOST_OPTIONS_SHOWN])}."
