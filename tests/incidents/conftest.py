from contextlib import ExitStack

import pytest

from tests.fakes.slack import DANA
from tests.world import EVERY_CASE, Inline, few_unless_every_case


@pytest.fixture
def start(request, tmp_path):
    """The bot inside the test, which starts at once. With TEST_EVERY_CASE=1, as in CI, the real `serve`."""
    if EVERY_CASE:
        yield request.getfixturevalue("serve")
        return
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(Inline(tmp_path, **options))


@pytest.fixture
def world(start):
    return start(QUEUE_WORK_OWNER=DANA)


@pytest.fixture(params=few_unless_every_case(["jira-cloud", "github"]))
def with_each_tracker(request, start):
    return start(tracker=request.param, QUEUE_WORK_OWNER=DANA)


@pytest.fixture(params=few_unless_every_case(["github", "jira-cloud"]))
def on_each_tracker(request, serve):
    """The real `serve`, polling."""
    return serve(tracker=request.param, QUEUE_WORK_OWNER=DANA, QUEUE_TRIAGE_SYNC_SECONDS=0.3)
