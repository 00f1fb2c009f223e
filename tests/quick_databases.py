"""Makes the SQLite databases that tests open in their own process cheap. Child processes are left as they are."""

import sqlalchemy
from sqlalchemy.dialects.sqlite.pysqlite import SQLiteDialect_pysqlite

_COMPILED_STATEMENTS = {}


def install(monkeypatch):
    # Compiled SQL is cached by dialect, and each engine has its own. As equals they share it.
    monkeypatch.setattr(SQLiteDialect_pysqlite, "__eq__", lambda one, other: type(one) is type(other))
    monkeypatch.setattr(SQLiteDialect_pysqlite, "__hash__", lambda one: 0)
    monkeypatch.setattr("bot.store.database.create_engine", _create_engine)


def _create_engine(url, **options):
    engine = sqlalchemy.create_engine(url, **options)
    if engine.dialect.name == "sqlite":
        engine.update_execution_options(compiled_cache=_COMPILED_STATEMENTS)
        sqlalchemy.event.listen(engine, "checkout", _never_wait_for_the_disk)
    return engine


def _never_wait_for_the_disk(connection, record, _proxy):
    """Waiting guards only against a power cut. A checkout comes after the bot's own pragmas."""
    if not record.info.get("is_quick"):
        connection.execute("PRAGMA synchronous=OFF")
        record.info["is_quick"] = True
