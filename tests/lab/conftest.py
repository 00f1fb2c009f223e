import fcntl
from contextlib import ExitStack

import pytest

from tests.lab.lab import MARIADBD, Lab
from tests.lab.requirements import need_php, need_programs


@pytest.fixture(scope="session")
def _programs():
    need_programs("php", "supervisord", "redis-server", "dash", "ps", "mariadb", MARIADBD)
    need_php('stream_resolve_include_path("Illuminate/autoload.php")')
    need_php('extension_loaded("redis") && extension_loaded("pdo_sqlite") && extension_loaded("pdo_mysql")')


@pytest.fixture
def new_lab(_programs, request):
    with ExitStack() as stack:
        turn = stack.enter_context(open(__file__))
        fcntl.flock(turn, fcntl.LOCK_EX if request.node.get_closest_marker("alone") else fcntl.LOCK_SH)
        yield lambda *arguments, **settings: stack.enter_context(Lab(*arguments, **settings))


@pytest.fixture
def lab(new_lab):
    return new_lab()
