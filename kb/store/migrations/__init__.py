"""The schema, as named migrations. A released one is never edited.

To change the schema, add a module with a `MIGRATION`, and list it last here. It need not convert what is
worked out from the bugs' text: after the migrations, every bug is redacted, read and indexed again.
"""

import sqlite3
from typing import Any

from kb.store.format import Migration
from kb.store.migrations import facts, format_1, format_3, packed_index, privacy, runs, site, sync, vectors
from kb.store.sql import column

MIGRATIONS = [
    format_1.MIGRATION,
    runs.MIGRATION,
    packed_index.MIGRATION,
    sync.MIGRATION,
    facts.MIGRATION,
    site.MIGRATION,
    vectors.MIGRATION,
    format_3.MIGRATION,
    privacy.MIGRATION,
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
