from tests.incidents.conftest import start  # noqa: F401
