"""What people have told the knowledge base, which outranks what it extracts."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from sqlite3 import Connection
from typing import Literal

from ingest.keys import make_key, split_key
from ingest.model import Bug, Change, JsonRecord, Link, as_utc, iso_time

CorrectionKind = Literal[
    "duplicate", "not-duplicate", "fix", "not-fix", "noise", "means", "same-tracker", "forget"
]

BY_CORRECTION = "marked with `bugkb mark`"

MOVED_HOSTS = {"issues.redhat.com": "redhat.atlassian.net"}


@dataclass(frozen=True)
class Correction(JsonRecord):
    id: int
    kind: CorrectionKind
    subject: str | None
    """The bug's key; for `same-tracker` the name that is given up; None for `noise`."""
    value: str
    """The other bug's key, the change's address, the log line, or the tracker's name that stays."""
    signature: str | None
    """The log line under today's rules."""
    created: datetime | None


def insert(
    connection: Connection,
    kind: CorrectionKind,
    subject: str | None,
    value: str,
    signature: str | None = None,
) -> Correction:
    created = datetime.now(UTC).replace(microsecond=0)
    (correction_id,) = connection.execute(
        "INSERT INTO corrections (kind, subject, value, signature, created) VALUES (?, ?, ?, ?, ?)"
        " RETURNING id",
        (kind, subject, value, signature, iso_time(created)),
    ).fetchone()
    return Correction(correction_id, kind, subject, value, signature, created)


def delete(connection: Connection, dropped: list[Correction]) -> None:
    connection.executemany("DELETE FROM corrections WHERE id = ?", [(c.id,) for c in dropped])


def rekey(connection: Connection, old: str, new: str) -> None:
    for name in ("subject", "value"):
        connection.execute(f"UPDATE corrections SET {name} = ? WHERE {name} = ?", (new, old))


class Corrections:
    """Every correction in force, with keys under the trackers' present names."""

    def __init__(self, connection: Connection) -> None:
        query = "SELECT id, kind, subject, value, signature, created FROM corrections ORDER BY id"
        self.all = [
            Correction(id_, kind, subject, value, signature, as_utc(created))
            for id_, kind, subject, value, signature, created in connection.execute(query)
        ]
        self._aliases = MOVED_HOSTS | {c.subject or "": c.value for c in self.of_kind("same-tracker")}
        self._by_bug: dict[str, list[Correction]] = defaultdict(list)
        for correction in self.of_kind("duplicate", "fix", "not-fix", "means"):
            self._by_bug[self.key(correction.subject or "")].append(correction)
        self.forgotten = {self.key(c.subject or "") for c in self.of_kind("forget")}
        self.noise = {c.signature for c in self.of_kind("noise")}
        self.meanings = {c.signature: self.key(c.subject or "") for c in self.of_kind("means")}
        self.apart = {
            frozenset((self.key(c.subject or ""), self.key(c.value))) for c in self.of_kind("not-duplicate")
        }

    def of_kind(self, *kinds: str) -> list[Correction]:
        return [correction for correction in self.all if correction.kind in kinds]

    def of_bug(self, key: str) -> list[Correction]:
        """Those that change the bug's own facts."""
        return self._by_bug.get(key, [])

    def tracker(self, name: str) -> str:
        """The present name of a tracker."""
        for _ in self._aliases:  # A chain is no longer than the list.
            name = self._aliases.get(name, name)
        return name

    def key(self, key: str) -> str:
        tracker, number = split_key(key)
        return make_key(self.tracker(tracker), number)


def correct(bug: Bug, corrections: list[Correction]) -> Bug:
    """The bug with its links and changes as people have corrected them."""
    if not corrections:
        return bug
    links, changes = list(bug.links), {change.url: change for change in bug.changes}
    for correction in corrections:
        value = correction.value
        if correction.kind == "duplicate":
            links = [link for link in links if link.kind != "duplicate_of" and link.target != value]
            links.insert(0, Link("duplicate_of", value, BY_CORRECTION))
        elif correction.kind == "fix":
            change = changes.get(value, Change(value))
            changes[value] = replace(change, role="fix", evidence=BY_CORRECTION, inferred=False, comment=None)
        elif correction.kind == "not-fix" and value in changes and changes[value].role == "fix":
            changes[value] = replace(
                changes[value], role="mention", evidence=BY_CORRECTION, inferred=False, comment=None
            )
    return replace(bug, links=links, changes=list(changes.values()))
