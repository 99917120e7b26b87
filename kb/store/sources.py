"""The trackers that have been synced, and how far."""

from datetime import UTC, datetime
from sqlite3 import Connection

from ingest.model import as_utc, iso_time
from kb.results import SourceStatus
from kb.store.sql import column


def known(connection: Connection) -> list[str]:
    return column(connection, "SELECT source FROM sources ORDER BY label")


def cursor(connection: Connection, source: str) -> str | None:
    return next(iter(column(connection, "SELECT cursor FROM sources WHERE source = ?", source)), None)


def advance(connection: Connection, source: str, label: str, position: str) -> None:
    connection.execute(
        "INSERT INTO sources (source, label, cursor) VALUES (?, ?, ?)"
        " ON CONFLICT DO UPDATE SET cursor = excluded.cursor",
        (source, label, position),
    )


def finish(connection: Connection, source: str) -> None:
    connection.execute(
        "UPDATE sources SET synced = ? WHERE source = ?", (iso_time(datetime.now(UTC)), source)
    )


def statuses(connection: Connection) -> list[SourceStatus]:
    found = []
    for label, text in connection.execute("SELECT label, synced FROM sources ORDER BY label"):
        synced = as_utc(text)
        hours = round((datetime.now(UTC) - synced).total_seconds() / 3600, 1) if synced else None
        found.append(SourceStatus(label, synced, hours))
    return found
