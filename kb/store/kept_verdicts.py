"""The verdicts that recorded failures got when they were last looked up. They hold no text of any bug."""

import json
from collections.abc import Iterable, Mapping
from sqlite3 import Connection
from typing import Literal, NamedTuple

from kb.results import Verdict
from kb.store.sql import IN_LIST, as_list, column

_KNOWN_BUG = "iif(verdict IN ('known', 'regression'), json_extract(bugs, '$[0]'), NULL)"


class Kept(NamedTuple):
    basis: str
    """A hash of all that the verdict depends on."""
    verdict: Verdict | Literal["noise"]
    bugs: list[str]
    """The keys of the likely bugs, the best first."""


def revision(connection: Connection) -> str:
    """Changes whenever a bug, a correction or the ranker does."""
    settings = "SELECT value FROM kb_settings WHERE name IN ('generation', 'ranker') ORDER BY name"
    corrections = connection.execute("SELECT max(id), count(*), total(id) FROM corrections").fetchone()
    return repr((column(connection, settings), corrections))


def load(connection: Connection, failures: Iterable[str]) -> dict[str, Kept]:
    query = f"SELECT failure, basis, verdict, bugs FROM kb_verdicts WHERE failure {IN_LIST}"
    rows = connection.execute(query, (as_list(failures),))
    return {failure: Kept(basis, verdict, json.loads(bugs)) for failure, basis, verdict, bugs in rows}


def known_as(connection: Connection, keys: Iterable[str]) -> list[str]:
    """The ids of the failures that were last found to be one of these bugs."""
    return column(connection, f"SELECT failure FROM kb_verdicts WHERE {_KNOWN_BUG} {IN_LIST}", as_list(keys))


def known_bugs(connection: Connection) -> dict[str, str | None]:
    """By a failure's id, the bug that it was last found to be, if any."""
    return dict(connection.execute(f"SELECT failure, {_KNOWN_BUG} FROM kb_verdicts"))


def save(connection: Connection, verdicts: Mapping[str, Kept]) -> None:
    connection.executemany(
        "INSERT OR REPLACE INTO kb_verdicts VALUES (?, ?, ?, ?)",
        [(failure, kept.basis, kept.verdict, json.dumps(kept.bugs)) for failure, kept in verdicts.items()],
    )


def open_among(connection: Connection, keys: Iterable[str]) -> set[str]:
    """A duplicate is as open as its master."""
    query = (
        f"SELECT own.key FROM bugs own JOIN bugs master ON master.key = own.master WHERE own.key {IN_LIST}"
        " AND bug_state(master.status, master.resolution) IN ('open', 'unknown')"
        " AND NOT bug_closed(master.status, master.resolution)"
    )
    return set(column(connection, query, as_list(keys)))
