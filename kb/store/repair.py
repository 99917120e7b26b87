"""Finding and clearing what is wrong with the tables."""

from collections import Counter
from collections.abc import Iterator
from sqlite3 import Connection

from kb.store.sql import IN_LIST, as_list, column


def format_of(connection: Connection) -> int:
    return int(column(connection, "PRAGMA user_version")[0])


def damage(connection: Connection) -> list[str]:
    return [f"SQLite: {line}" for line in column(connection, "PRAGMA integrity_check(10)") if line != "ok"]


def table_faults(connection: Connection) -> Iterator[str]:
    for table, count in Counter(column(connection, "PRAGMA foreign_key_check")).items():
        yield f"{count} rows of {table} refer to rows that are gone"
    for table in ("bugs", "comments"):
        rows, indexed = (
            column(connection, f"SELECT id FROM {name} ORDER BY id")
            for name in (table, f"{table}_fts_docsize")
        )
        if rows != indexed:
            yield f"the full-text index of {table} does not hold the same rows as the table"


def reset(connection: Connection) -> None:
    """Undo the families, and drop what is left of bugs that another program deleted."""
    gone = "NOT IN (SELECT id FROM bugs)"
    for table, name, action in connection.execute(
        'SELECT t.name, "from", on_delete FROM sqlite_master t, pragma_foreign_key_list(t.name)'
        " WHERE \"table\" = 'bugs'"
    ).fetchall():
        mend = f"UPDATE {table} SET {name} = NULL" if action == "SET NULL" else f"DELETE FROM {table}"
        connection.execute(f"{mend} WHERE {name} {gone} AND {name} NOT NULL")
    connection.execute("DELETE FROM signatures WHERE id NOT IN (SELECT signature_id FROM bug_signatures)")
    connection.execute("UPDATE bugs SET family = key, master = key WHERE family != key OR master != key")
    full_text(connection, "rebuild")


def full_text(connection: Connection, command: str) -> None:
    """Run an FTS5 command. Deleted words stay in the full-text index until `optimize` or `rebuild`."""
    for table in ("bugs_fts", "comments_fts"):
        connection.execute(f"INSERT INTO {table} ({table}) VALUES (?)", (command,))


def restate(connection: Connection, correction_id: int, value: str, signature: str | None) -> None:
    query = "UPDATE corrections SET value = ?, signature = ? WHERE id = ?"
    connection.execute(query, (value, signature, correction_id))


def drop_traces(connection: Connection, bug_ids: list[int]) -> None:
    """Of the former text of these bugs: the pairs of triage, which quote it, and its full-text entries."""
    query = f"DELETE FROM triage WHERE bug_id {IN_LIST} OR other_id {IN_LIST}"
    connection.execute(query, (as_list(bug_ids),) * 2)
    full_text(connection, "optimize")
