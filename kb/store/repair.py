"""Finding and clearing what is wrong with the tables."""

from collections import Counter
from collections.abc import Callable, Iterator
from sqlite3 import Connection

from kb.store.migrations import FULL_TEXT
from kb.store.sql import IN_LIST, as_list, column, tables_of

_OTHER_TEXT = {
    "corrections": ("value", "signature", "author"),
    "kb_past_corrections": ("value", "signature", "author"),
    "runs": ("url", "job", "product", "version", "platform"),
    "run_failures": ("name", "other_names", "error", "file"),
    "stub_changes": ("evidence",),
    "kb_downloads": ("name", "url"),
}


def damage(connection: Connection) -> list[str]:
    return [f"SQLite: {line}" for line in column(connection, "PRAGMA integrity_check(10)") if line != "ok"]


def table_faults(connection: Connection) -> Iterator[str]:
    for table, count in Counter(column(connection, "PRAGMA foreign_key_check")).items():
        yield f"{count} rows of {table} refer to rows that are gone"
    for table in FULL_TEXT:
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
    for table in FULL_TEXT:
        tables_of(connection).table(table).rebuild_fts()


def drop_deleted_words(connection: Connection) -> None:
    """The words of deleted text stay in the full-text index until it is optimised."""
    for table in FULL_TEXT:
        tables_of(connection).table(table).optimize()


def restate(connection: Connection, line: str, signature: str) -> None:
    """Give the marks of a log line its signature under today's rules."""
    for table in ("corrections", "kb_past_corrections"):
        query = f"UPDATE {table} SET signature = ? WHERE value = ? AND signature NOT NULL"
        connection.execute(query, (signature, line))


def marked_lines(connection: Connection) -> list[str]:
    lines = "SELECT value FROM {} WHERE signature NOT NULL".format
    return column(connection, f"{lines('corrections')} UNION {lines('kb_past_corrections')}")


def drop_pairs(connection: Connection, bug_ids: list[int]) -> None:
    """The pairs of triage quote the text that their bugs had. The next search looks at both ends again."""
    ids = as_list(bug_ids)
    pairs = f"FROM triage WHERE bug_id {IN_LIST} OR other_id {IN_LIST}"
    for end in ("bug_id", "other_id"):
        connection.execute(f"DELETE FROM kb_triaged WHERE bug_id IN (SELECT {end} {pairs})", (ids, ids))
    connection.execute(f"DELETE {pairs}", (ids, ids))


def clean_other_text(connection: Connection, clean: Callable[[str], str]) -> None:
    """Pass the text that is no part of a bug through `clean`."""
    for table, names in _OTHER_TEXT.items():
        for name in names:
            texts = column(connection, f"SELECT DISTINCT {name} FROM {table} WHERE {name} NOT NULL")
            changed = [(cleaned, text) for text in texts if (cleaned := clean(text)) != text]
            connection.executemany(f"UPDATE {table} SET {name} = ? WHERE {name} = ?", changed)
