"""What people have told the knowledge base, which outranks what it extracts."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from sqlite3 import Connection
from typing import Any, Literal, TypeVar, cast

from ingest.keys import make_key, split_key
from ingest.model import Bug, Cause, Change, JsonRecord, Link, Role, Workaround, as_utc, iso_time
from ingest.references import change_id
from ingest.tags import is_or_was_fix
from kb.store.sql import IN_LIST, as_list, column, tables_of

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
    "test",
    "same-tracker",
    "forget",
]
CorrectionState = Literal["in force", "superseded", "undone", "hidden"]
Told = TypeVar("Told", Cause, Workaround)

BY_CORRECTION = "marked with `bugkb mark`"
COLUMNS = "id, kind, subject, value, signature, created, author"
OF_PAIRS = ("duplicate", "not-duplicate", "skip")
_WITHDRAWALS = ("not-fix", "not-cause", "not-workaround")
_TABLES = ("corrections", "kb_past_corrections")
_SEALED = "[withheld text "
_SENTENCES = {
    "duplicate": "{subject} is a duplicate of {value}",
    "not-duplicate": "{subject} and {value} are not duplicates",
    "fix": "{subject} is fixed by {value}",
    "not-fix": "{subject} is not fixed by {value}",
    "skip": "{subject} and {value} are left out of triage",
    "cause": "{subject} is caused by: {value}",
    "not-cause": "{subject} is not caused by: {value}",
    "workaround": "{subject} has the workaround: {value}",
    "not-workaround": "{subject} does not have the workaround: {value}",
    "noise": "noise: {value}",
    "means": "{subject} is meant by: {value}",
    "test": "{subject} is why this test fails: {value}",
    "same-tracker": "{subject} is the same tracker as {value}",
    "forget": "{subject} is forgotten, and kept out of later ingests and syncs",
}
# The members of each bug's family, and the stubs that they link. A stub belongs to those who link it.
_RELATIVES = f"""
WITH asked AS (
    SELECT key, family FROM bugs WHERE key {IN_LIST}
    UNION SELECT target, family FROM links JOIN bugs ON bugs.id = bug_id
    WHERE target {IN_LIST} AND +target_id IS NULL AND (kind GLOB '*duplicate*' OR kind GLOB '*clone*')
)
SELECT asked.key, bugs.key FROM asked JOIN bugs USING (family)
UNION SELECT asked.key, target FROM asked CROSS JOIN bugs USING (family) CROSS JOIN links ON bug_id = bugs.id
WHERE +target_id IS NULL AND (kind GLOB '*duplicate*' OR kind GLOB '*clone*')
"""

MOVED_HOSTS = {"issues.redhat.com": "redhat.atlassian.net"}


@dataclass(frozen=True)
class Correction(JsonRecord):
    id: int
    kind: CorrectionKind
    subject: str | None
    """The bug's key; for `same-tracker` the name that is given up; None for `noise`."""
    value: str
    """The other bug's key, the change's address, the text, the log line, a test, or a tracker's name."""
    signature: str | None
    """The log line under today's rules."""
    created: datetime | None
    by: str | None = None
    """Who made it, where that was given."""
    state: CorrectionState = "in force"
    superseded_by: int | None = None
    notes: Sequence[str] = field(default=(), compare=False)
    """Sentences on the marks that it supersedes or contradicts, or that its undoing restored."""
    is_exact: bool = field(default=False, repr=False, metadata={"internal": True})
    """A withdrawal that takes only the very passage that it quotes."""

    @property
    def is_of_passage(self) -> bool:
        """Whether it gives or withdraws a workaround, or a cause in words."""
        return self.kind.endswith(("cause", "workaround")) and not is_change(self.value)

    @property
    def sentence(self) -> str:
        return _SENTENCES[self.kind].format(subject=self.subject, value=self.value)

    @property
    def citation(self) -> str:
        """Who decided what, and when."""
        author = f" by {self.by}" if self.by else ""
        return f"correction {self.id}{author}, of {self.created:%Y-%m-%d %H:%M} UTC: {self.sentence}"


def from_row(row: Sequence[Any]) -> Correction:
    """The row has `COLUMNS`."""
    mark_id, kind, subject, value, signature, created, by = row
    return Correction(mark_id, kind, subject, value, signature, as_utc(created), by)


def insert(
    connection: Connection,
    kind: CorrectionKind,
    subject: str | None,
    value: str,
    signature: str | None = None,
    by: str | None = None,
) -> Correction:
    created = datetime.now(UTC).replace(microsecond=0)
    row = {"kind": kind, "subject": subject, "value": value, "signature": signature, "author": by}
    table = tables_of(connection).table("corrections").insert({**row, "created": iso_time(created)})
    return Correction(cast(int, table.last_pk), kind, subject, value, signature, created, by)


def delete(connection: Connection, dropped: list[Correction]) -> None:
    """Deletes them for good, whether they are in force or not."""
    for table in _TABLES:
        tables_of(connection).table(table).delete_where(f"id {IN_LIST}", [as_list(c.id for c in dropped)])


def rekey(connection: Connection, old: str, new: str) -> None:
    for table in _TABLES:
        for name in ("subject", "value"):
            connection.execute(f"UPDATE {table} SET {name} = ? WHERE {name} = ?", (new, old))


def quotations(connection: Connection) -> list[tuple[int, str, str]]:
    """Number, bug and text of each mark, in force or not, that quotes a passage in order to withdraw it."""
    query = "SELECT id, subject, value FROM {} WHERE kind IN ('not-cause', 'not-workaround')"
    rows = [row for table in _TABLES for row in connection.execute(query.format(table))]
    return [row for row in rows if not (is_change(row[2]) or row[2].startswith(_SEALED))]


def seal(connection: Connection, mark_id: int, quotation: str) -> None:
    """Put a hash in place of a quotation that has become private. The mark still applies, if that returns."""
    for table in _TABLES:
        connection.execute(f"UPDATE {table} SET value = ? WHERE id = ?", (_sealed(quotation), mark_id))


class Corrections:
    """Every correction in force, with keys under the trackers' present names."""

    def __init__(self, connection: Connection) -> None:
        self.all = [
            from_row(row) for row in connection.execute(f"SELECT {COLUMNS} FROM corrections ORDER BY id")
        ]
        self._aliases = MOVED_HOSTS | {c.subject or "": c.value for c in self.of_kind("same-tracker")}
        self.forgotten = {self.key(c.subject or "") for c in self.of_kind("forget")}
        self.noise = {c.signature for c in self.of_kind("noise")}
        self.meanings = {c.signature: self.key(c.subject or "") for c in self.of_kind("means")}
        self.tests = {c.value: self.key(c.subject or "") for c in self.of_kind("test")}
        self.apart = self._pairs("not-duplicate")
        self.skipped = self._pairs("skip")
        self.withdrawals = self.of_kind(*_WITHDRAWALS)
        self._relatives: dict[str, set[str]] = defaultdict(set)
        # One that withdraws a person's own words is not meant for an extracted passage that resembles them.
        of_marks: set[int] = set()
        if self.withdrawals:
            subjects = as_list(self.key(c.subject or "") for c in self.withdrawals)
            for key, relative in connection.execute(_RELATIVES, (subjects, subjects)):
                self._relatives[key].add(relative)
            of_marks = set(column(connection, "SELECT superseded_by FROM kb_past_corrections"))
        self._by_bug: dict[str, list[Correction]] = defaultdict(list)
        for correction in self.of_kind("duplicate", "means", "fix", "cause", "workaround", *_WITHDRAWALS):
            for key in self.reach(correction):
                is_exact = correction.id in of_marks or key not in self.bugs_of(correction)
                self._by_bug[key].append(replace(correction, is_exact=True) if is_exact else correction)

    def bugs_of(self, correction: Correction) -> set[str]:
        """The keys of the bugs that it names."""
        if correction.subject is None or correction.kind == "same-tracker":
            return set()
        if correction.kind in OF_PAIRS:
            return {self.key(correction.subject), self.key(correction.value)}
        return {self.key(correction.subject)}

    def reach(self, correction: Correction) -> set[str]:
        """The bugs whose facts it changes. An answer speaks for a whole family, and so does a withdrawal."""
        subject = self.key(correction.subject or "")
        return {subject, *self._relatives.get(subject, ())} if correction.kind in _WITHDRAWALS else {subject}

    def differ_for(self, other: "Corrections") -> set[str]:
        """The bugs that the two correct differently."""
        return {key for key in {*self._by_bug, *other._by_bug} if self.of_bug(key) != other.of_bug(key)}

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
    """Whether the part stands in the text, however each is wrapped."""
    return "".join(part.split()).casefold() in "".join(text.split()).casefold()


def quotes(quotation: str, text: str) -> bool:
    """Whether a mark's words are this very text, however it is wrapped, and even once they are sealed."""
    return _sealed(text) in (quotation, _sealed(quotation))


def _sealed(text: str) -> str:
    squeezed = "".join(text.split()).casefold()
    return f"{_SEALED}{hashlib.blake2b(squeezed.encode(), digest_size=4).hexdigest()}]"


def correct(bug: Bug, corrections: list[Correction]) -> Bug:
    """The bug as people have corrected it."""
    for correction in corrections:
        value = correction.value
        name = correction.kind.removeprefix("not-")
        affirmed = name == correction.kind
        if name == "duplicate":
            links = [link for link in bug.links if link.kind != "duplicate_of" and link.target != value]
            bug = replace(bug, links=[Link("duplicate_of", value, BY_CORRECTION), *links])
        elif name == "fix" or (name == "cause" and is_change(value)):
            bug = _with_role(bug, value, "fix" if name == "fix" else "cause", affirmed)
        elif name == "cause":
            bug = replace(bug, causes=_marked(bug.causes, Cause(value, source=BY_CORRECTION), correction))
        elif name == "workaround":
            marked = Workaround(value, source=BY_CORRECTION)
            bug = replace(bug, workarounds=_marked(bug.workarounds, marked, correction))
    return bug


def _with_role(bug: Bug, url: str, role: Role, affirmed: bool) -> Bug:
    changes = list(bug.changes)
    if affirmed and not any(change_id(url) in change.ids for change in changes):
        changes.append(Change(url))
    for place, change in enumerate(changes):
        had_role = change.role == role or (role == "fix" and (change.proposed or is_or_was_fix(change)))
        if change_id(url) in change.ids and (affirmed or had_role):
            marked = replace(change, evidence=BY_CORRECTION, inferred=False, comment=None, proposed=False)
            changes[place] = (
                replace(marked, role=role) if affirmed else replace(marked, role="mention", spans=None)
            )
    return replace(bug, changes=changes)


def _marked(passages: Sequence[Told], marked: Told, correction: Correction) -> list[Told]:
    if correction.kind not in _WITHDRAWALS:
        return [marked] + [other for other in passages if not holds(marked.text, other.text)]
    withdrawn = [other for other in passages if quotes(marked.text, other.text)]
    if not (withdrawn or correction.is_exact):
        # Newer rules may quote a little more or less of the passage. The nearest in length is that one.
        alike = [
            other
            for other in passages
            if other.source != BY_CORRECTION
            and (holds(other.text, marked.text) or holds(marked.text, other.text))
        ]
        withdrawn = sorted(alike, key=lambda other: abs(len(other.text) - len(marked.text)))[:1]
    return [other for other in passages if other not in withdrawn]
