"""What people have told the knowledge base, which outranks what it extracts."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from sqlite3 import Connection
from typing import Literal, TypeVar

from ingest.keys import make_key, split_key
from ingest.model import Bug, Cause, Change, JsonRecord, Link, Role, Workaround, as_utc, iso_time
from ingest.references import change_id

CorrectionKind = Literal[
    "duplicate",
    "not-duplicate",
    "skip",
    "fix",
    "not-fix",
    "cause",
    "not-cause",
    "workaround",
    "not-workaround",
    "noise",
    "means",
    "same-tracker",
    "forget",
]
Passage = TypeVar("Passage", Cause, Workaround)

BY_CORRECTION = "marked with `bugkb mark`"
_OF_FACTS = ("fix", "not-fix", "cause", "not-cause", "workaround", "not-workaround")

MOVED_HOSTS = {"issues.redhat.com": "redhat.atlassian.net"}


@dataclass(frozen=True)
class Correction(JsonRecord):
    id: int
    kind: CorrectionKind
    subject: str | None
    """The bug's key; for `same-tracker` the name that is given up; None for `noise`."""
    value: str
    """The other bug's key, the change's address, the text, the log line, or the tracker's name that stays."""
    signature: str | None
    """The log line under today's rules."""
    created: datetime | None
    by: str | None = None
    """Who made it, where that was given."""


def insert(
    connection: Connection,
    kind: CorrectionKind,
    subject: str | None,
    value: str,
    signature: str | None = None,
    by: str | None = None,
) -> Correction:
    created = datetime.now(UTC).replace(microsecond=0)
    (correction_id,) = connection.execute(
        "INSERT INTO corrections (kind, subject, value, signature, created, author) VALUES (?, ?, ?, ?, ?, ?)"
        " RETURNING id",
        (kind, subject, value, signature, iso_time(created), by),
    ).fetchone()
    return Correction(correction_id, kind, subject, value, signature, created, by)


def delete(connection: Connection, dropped: list[Correction]) -> None:
    connection.executemany("DELETE FROM corrections WHERE id = ?", [(c.id,) for c in dropped])


def rekey(connection: Connection, old: str, new: str) -> None:
    for name in ("subject", "value"):
        connection.execute(f"UPDATE corrections SET {name} = ? WHERE {name} = ?", (new, old))


class Corrections:
    """Every correction in force, with keys under the trackers' present names."""

    def __init__(self, connection: Connection) -> None:
        query = "SELECT id, kind, subject, value, signature, created, author FROM corrections ORDER BY id"
        self.all = [
            Correction(id_, kind, subject, value, signature, as_utc(created), by)
            for id_, kind, subject, value, signature, created, by in connection.execute(query)
        ]
        self._aliases = MOVED_HOSTS | {c.subject or "": c.value for c in self.of_kind("same-tracker")}
        self._by_bug: dict[str, list[Correction]] = defaultdict(list)
        for correction in self.of_kind("duplicate", "means", *_OF_FACTS):
            self._by_bug[self.key(correction.subject or "")].append(correction)
        self.forgotten = {self.key(c.subject or "") for c in self.of_kind("forget")}
        self.noise = {c.signature for c in self.of_kind("noise")}
        self.meanings = {c.signature: self.key(c.subject or "") for c in self.of_kind("means")}
        self.apart, self.skipped = self._pairs("not-duplicate"), self._pairs("skip")

    def _pairs(self, kind: CorrectionKind) -> set[frozenset[str]]:
        return {frozenset((self.key(c.subject or ""), self.key(c.value))) for c in self.of_kind(kind)}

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


def is_change(value: str) -> bool:
    """Whether a cause is marked as a change, rather than in words."""
    return re.fullmatch(r"(?:https?://|commit:|revision:)\S+", value) is not None


def holds(text: str, part: str) -> bool:
    """However each is wrapped."""
    return "".join(part.split()).casefold() in "".join(text.split()).casefold()


def correct(bug: Bug, corrections: list[Correction]) -> Bug:
    """The bug as people have corrected it."""
    for correction in corrections:
        value, name = correction.value, correction.kind.removeprefix("not-")
        affirmed = name == correction.kind
        if name == "duplicate":
            links = [link for link in bug.links if link.kind != "duplicate_of" and link.target != value]
            bug = replace(bug, links=[Link("duplicate_of", value, BY_CORRECTION), *links])
        elif name == "fix" or (name == "cause" and is_change(value)):
            bug = _with_role(bug, value, "fix" if name == "fix" else "cause", affirmed)
        elif name == "cause":
            bug = replace(bug, causes=_marked(bug.causes, Cause(value, source=BY_CORRECTION), affirmed))
        elif name == "workaround":
            marked = Workaround(value, source=BY_CORRECTION)
            bug = replace(bug, workarounds=_marked(bug.workarounds, marked, affirmed))
    return bug


def _with_role(bug: Bug, url: str, role: Role, affirmed: bool) -> Bug:
    changes = list(bug.changes)
    if affirmed and not any(change_id(url) in change.ids for change in changes):
        changes.append(Change(url))
    for place, change in enumerate(changes):
        had_role = change.role == role or (change.proposed and role == "fix")
        if change_id(url) in change.ids and (affirmed or had_role):
            marked = replace(change, evidence=BY_CORRECTION, inferred=False, comment=None, proposed=False)
            changes[place] = replace(marked, role=role if affirmed else "mention")
    return replace(bug, changes=changes)


def _marked(passages: Sequence[Passage], marked: Passage, affirmed: bool) -> list[Passage]:
    """A withdrawal still applies when newer rules quote a little more or less."""
    if affirmed:
        return [marked] + [other for other in passages if not holds(marked.text, other.text)]
    return [
        other
        for other in passages
        if other.source == BY_CORRECTION
        or not (holds(other.text, marked.text) or holds(marked.text, other.text))
    ]
