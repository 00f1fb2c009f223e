import logging
import os
import subprocess
from contextlib import chdir, contextmanager
from unittest import mock

import pytest
from click.testing import CliRunner

from bot.cli import main
from tests.world import COMMAND, EVERY_CASE, bare_environment


@pytest.fixture
def run_installed(tmp_path):
    """Runs the installed command in an empty folder, with only the given settings."""

    def run(*arguments, stdin="", **settings):
        environment = bare_environment(tmp_path) | settings
        return subprocess.run(
            [COMMAND, *arguments],
            input=stdin,
            capture_output=True,
            text=True,
            env=environment,
            cwd=tmp_path,
            timeout=120,
        )

    return run


@pytest.fixture
def run(tmp_path, run_installed):
    """The same inside the test, with nothing to import. With TEST_EVERY_CASE=1, as in CI, the installed command."""

    def run(*arguments, stdin="", **settings):
        environment = bare_environment(tmp_path) | settings
        with mock.patch.dict(os.environ, environment, clear=True), chdir(tmp_path), _new_logging():
            result = CliRunner().invoke(main, arguments, input=stdin, catch_exceptions=False)
        return subprocess.CompletedProcess(arguments, result.exit_code, result.stdout, result.stderr)

    return run_installed if EVERY_CASE else run


@contextmanager
def _new_logging():
    """As in a new process, a stray warning reaches stderr. What the command sets up is undone."""
    loggers = [logging.getLogger(name) for name in (None, "bot", "waitress.queue")]
    before = [(logger, logger.handlers, logger.level) for logger in loggers]
    for logger in loggers:
        logger.handlers = []
    try:
        yield
    finally:
        for logger, handlers, level in before:
            logger.handlers = handlers
            logger.setLevel(level)
