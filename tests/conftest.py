import gc
from contextlib import ExitStack

import pytest

from tests import postgres, quick_databases
from tests.world import Inline, Served


def pytest_sessionstart():
    # Python's default, a collection for every 700 new objects, takes a tenth of the tests' time.
    gc.set_threshold(50_000)


def pytest_collection_finish():
    # Modules and collected tests live to the end, so no collection needs to go through them.
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def _quick_databases():
    with pytest.MonkeyPatch.context() as patch:
        quick_databases.install(patch)
        yield


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    if request.param == "sqlite":
        yield f"sqlite:///{tmp_path}/cases.sqlite3"
    elif not postgres.SERVER:
        pytest.skip("TEST_POSTGRES_URL is not set")
    else:
        with postgres.fresh_database() as url:
            yield url


@pytest.fixture
def serve(tmp_path):
    """Starts the real `queue-triage serve` between fakes."""
    worlds = []
    with ExitStack() as stack:

        def start(**options):
            worlds.append(stack.enter_context(Served(tmp_path, **options)))
            return worlds[-1]

        yield start
    assert [entry for world in worlds for entry in world.errors()] == []


@pytest.fixture
def inline(tmp_path, database_url):
    """The same bot inside the test, on each database."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(Inline(tmp_path, database_url=database_url, **options))
