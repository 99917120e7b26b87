"""The schema, as named migrations. A released one is never edited: add a module, and list it here."""

import sqlite3
from contextlib import closing
from functools import cache
from typing import Any

from kb.store.format import Migration
from kb.store.migrations import facts, format_1, packed_index, runs, site, sync, vectors
from kb.store.sql import column

MIGRATIONS = [
    format_1.MIGRATION,
    runs.MIGRATION,
    packed_index.MIGRATION,
    sync.MIGRATION,
    facts.MIGRATION,
    site.MIGRATION,
    vectors.MIGRATION,
]
FORMAT_VERSION = max(migration.format for migration in MIGRATIONS)


def pending(connection: sqlite3.Connection) -> frozenset[str]:
    applied = column(connection, "SELECT name FROM _sqlite_migrations WHERE migration_set = 'bugkb'")
    return frozenset(migration.name for migration in MIGRATIONS).difference(applied)


def migrate(connection: sqlite3.Connection) -> None:
    """In the caller's transaction, so that an interruption leaves the file as it was."""
    import sqlite_utils  # Too slow an import for a lookup.

    steps = sqlite_utils.Migrations("bugkb")
    for migration in MIGRATIONS:

        @steps(name=migration.name)
        def apply(_: Any, migration: Migration = migration) -> None:
            # One statement at a time, since executescript would commit.
            for statement in migration.schema.split(";"):
                connection.execute(statement)
            if migration.fill:
                migration.fill(connection)

    steps.apply(sqlite_utils.Database(connection, execute_plugins=False))
    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def begin_reading(connection: sqlite3.Connection) -> None:
    """Start a transaction in which a file of any format reads as one of today's. End it with a rollback.

    Temporary views stand in for what the file lacks. They go with the transaction, so they never hide the
    tables that another process adds.
    """
    connection.execute("BEGIN")
    if lacking := pending(connection):
        for table, select in _stand_ins(lacking).items():
            connection.execute(f"CREATE TEMP VIEW {table} AS {select}")


@cache
def _stand_ins(lacking: frozenset[str]) -> dict[str, str]:
    before, views = _columns([m for m in MIGRATIONS if m.name not in lacking]), {}
    for table, columns in _columns(MIGRATIONS).items():
        held = before.get(table, {})
        if columns.keys() - held.keys():
            values = (f'"{name}"' if name in held else f'{columns[name]} AS "{name}"' for name in columns)
            views[table] = f"SELECT {', '.join(values)} {f'FROM main.{table}' if held else 'WHERE 0'}"
    for migration in MIGRATIONS:
        if migration.name in lacking:
            views |= migration.stand_ins
    return views


def _columns(migrations: list[Migration]) -> dict[str, dict[str, str]]:
    """By table, the default of each column in a file that has had these migrations."""
    tables: dict[str, dict[str, str]] = {}
    with closing(sqlite3.connect(":memory:")) as model:
        model.executescript(";".join(migration.schema for migration in migrations))
        for table, name, default in model.execute(
            "SELECT t.name, c.name, coalesce(dflt_value, 'NULL')"
            " FROM sqlite_master t, pragma_table_info(t.name) c"
        ):
            tables.setdefault(table, {})[name] = default
    return tables
