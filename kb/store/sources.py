"""The trackers that have been synced: how far, which bugs each lists, and their attachments."""

from collections.abc import Iterable
from datetime import UTC, datetime
from sqlite3 import Connection
from typing import Any
from zlib import crc32

from ingest.model import as_utc, iso_time
from kb.results import SourceStatus
from kb.store.sql import IN_LIST, as_list, column, tables_of


def _number(source: str) -> int:
    """Stands for a source in the tables with a row for each bug."""
    return crc32(source.encode())


def known(connection: Connection) -> list[str]:
    return column(connection, "SELECT source FROM sources ORDER BY label")


def cursor(connection: Connection, source: str) -> str | None:
    return next(iter(column(connection, "SELECT cursor FROM sources WHERE source = ?", source)), None)


def advance(connection: Connection, source: str, label: str, position: str) -> None:
    row = {"source": source, "label": label, "cursor": position}
    tables_of(connection).table("sources").upsert(row, pk="source")


def finish(connection: Connection, source: str) -> None:
    tables_of(connection).table("sources").update(source, {"synced": iso_time(datetime.now(UTC))})


def statuses(connection: Connection) -> list[SourceStatus]:
    found = []
    for label, text in connection.execute("SELECT label, synced FROM sources ORDER BY label"):
        synced = as_utc(text)
        hours = round((datetime.now(UTC) - synced).total_seconds() / 3600, 1) if synced else None
        found.append(SourceStatus(label, synced, hours))
    return found


def oldest_change(connection: Connection, tracker: str) -> datetime | None:
    return as_utc(column(connection, "SELECT min(updated) FROM bugs WHERE tracker = ?", tracker)[0])


def record(connection: Connection, source: str, round_: int, bugs: Iterable[tuple[str, bool]]) -> None:
    """Note keys as the tracker gives them, each with whether the bug is private. Round 0 is none at all."""
    rows = [
        {"source": _number(source), "key": key, "round": round_, "private": private} for key, private in bugs
    ]
    tables_of(connection).table("kb_source_bugs").insert_all(rows, replace=True)


def drop(connection: Connection, source: str, keys: Iterable[str]) -> None:
    listed = tables_of(connection).table("kb_source_bugs")
    listed.delete_where(f"source = ? AND key {IN_LIST}", [_number(source), as_list(keys)])


def count(connection: Connection, source: str, round_: int) -> int:
    query = "SELECT count(*) FROM kb_source_bugs WHERE source = ? AND round = ?"
    return int(column(connection, query, _number(source), round_)[0])


def unlisted(connection: Connection, source: str, round_: int) -> list[str]:
    """The bugs that this round has neither listed nor asked for."""
    query = "SELECT key FROM kb_source_bugs WHERE source = ? AND max(round, asked) < ? AND pruned IS NULL"
    return column(connection, query, _number(source), round_)


def mark_asked(connection: Connection, source: str, round_: int, key: str, *, is_gone: bool) -> None:
    query = "UPDATE kb_source_bugs SET asked = ?, gone = ? WHERE source = ? AND key = ?"
    connection.execute(query, (round_, is_gone, _number(source), key))


def gone(connection: Connection, source: str, round_: int) -> list[str]:
    query = "SELECT key FROM kb_source_bugs WHERE source = ? AND asked = ? AND gone"
    return column(connection, query, _number(source), round_)


def adopt(connection: Connection, source: str, tracker: str) -> None:
    """Claim the tracker's bugs that no source lists, in the products of those that this one lists."""
    connection.execute(
        "INSERT INTO kb_source_bugs (source, key, round, private) SELECT :source, key, 0, 0 FROM bugs"
        " WHERE tracker = :tracker AND key NOT IN (SELECT key FROM kb_source_bugs) AND product IN"
        " (SELECT product FROM bugs JOIN kb_source_bugs USING (key) WHERE source = :source)",
        {"source": _number(source), "tracker": tracker},
    )


def mark_pruned(connection: Connection, source: str, keys: Iterable[str]) -> None:
    """`pruned` is when the bug was last found to be gone."""
    connection.execute(
        f"UPDATE kb_source_bugs SET pruned = ? WHERE source = ? AND key {IN_LIST} AND NOT private",
        (datetime.now(UTC).isoformat(), _number(source), as_list(keys)),
    )


def longest_pruned(connection: Connection, source: str, most: int) -> list[str]:
    query = "SELECT key FROM kb_source_bugs WHERE source = ? AND pruned NOT NULL ORDER BY pruned, key LIMIT ?"
    return column(connection, query, _number(source), most)


def held(connection: Connection, keys: Iterable[str]) -> dict[str, tuple[int, bool]]:
    """Row id and privacy, for those of the keys that are held."""
    found = connection.execute(f"SELECT key, id, private FROM bugs WHERE key {IN_LIST}", (as_list(keys),))
    return {key: (bug_id, bool(is_private)) for key, bug_id, is_private in found}


def queue_downloads(connection: Connection, source: str, files: Iterable[tuple[Any, ...]]) -> None:
    """Each is a bug's key, then number, name, address, size, media type and privacy. Its bug must be held."""
    connection.executemany(
        "INSERT INTO kb_downloads (bug_id, source, number, name, url, size, media_type, private)"
        " SELECT id, ?1, ?3, ?4, ?5, ?6, ?7, ?8 FROM bugs WHERE key = ?2"
        " ON CONFLICT DO UPDATE SET source = ?1, url = ?5, private = ?8, tries = 0",
        [(_number(source), *file) for file in files],
    )


def has_downloads(connection: Connection, source: str) -> bool:
    return bool(column(connection, "SELECT 1 FROM kb_downloads WHERE source = ? LIMIT 1", _number(source)))


def keep_downloads(connection: Connection, bug_id: int, numbers: list[str | None], text: str) -> None:
    """Of a bug's attachments, only those with these numbers and the uploads that its text links to."""
    tables_of(connection).table("kb_downloads").delete_where(
        f"bug_id = ? AND number NOT {IN_LIST} AND NOT instr(?, '/' || number || '/')",
        [bug_id, as_list(filter(None, numbers)), text],
    )


def due_downloads(
    connection: Connection, source: str, rules: int, most_bytes: int, most_tries: int
) -> list[tuple[Any, ...]]:
    """Those not yet read under these signature rules, as `queue_downloads` takes them, least tried first."""
    return connection.execute(
        "SELECT key, d.number, name, d.url, size, media_type, d.private"
        " FROM kb_downloads d JOIN bugs ON id = bug_id"
        " WHERE source = ? AND rules < ? AND over_bytes < ? AND tries < ? ORDER BY tries, key, d.number",
        (_number(source), rules, most_bytes, most_tries),
    ).fetchall()


def settle_download(
    connection: Connection, key: str, number: str, *, rules: int = 0, tries: int = 0, over_bytes: int = 0
) -> None:
    """`tries` are added to those so far. `over_bytes` is a limit that the file is known to be over."""
    connection.execute(
        "UPDATE kb_downloads SET rules = max(rules, ?), tries = tries + ?, over_bytes = ?"
        " WHERE number = ? AND bug_id = (SELECT id FROM bugs WHERE key = ?)",
        (rules, tries, over_bytes, number, key),
    )
