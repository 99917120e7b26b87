"""The marks that are not in force, and how marks bear on each other.

A mark is superseded by a later one that answers the same question, undone, or hidden along with its bug.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from sqlite3 import Connection

from ingest.references import change_id
from ingest.runs.naming import parts_of
from kb.store import corrections, privacy
from kb.store.corrections import (
    BY_CORRECTION,
    COLUMNS,
    OF_PAIRS,
    Correction,
    Corrections,
    CorrectionState,
    is_change,
    quotes,
)
from kb.store.sql import IN_LIST, as_list, column, tables_of


def past(connection: Connection) -> list[Correction]:
    query = f"SELECT state, superseded_by, {COLUMNS} FROM kb_past_corrections ORDER BY id"
    return [
        replace(corrections.from_row(row), state=state, superseded_by=superseded_by)
        for state, superseded_by, *row in connection.execute(query)
    ]


def has_hidden(connection: Connection) -> bool:
    return bool(column(connection, "SELECT 1 FROM kb_past_corrections WHERE state = 'hidden' LIMIT 1"))


def retire(
    connection: Connection,
    marks: Iterable[Correction],
    state: CorrectionState,
    superseded_by: int | None = None,
) -> None:
    ids = as_list(mark.id for mark in marks)
    connection.execute(
        f"INSERT INTO kb_past_corrections (state, superseded_by, {COLUMNS})"
        f" SELECT ?, ?, {COLUMNS} FROM corrections WHERE id {IN_LIST}",
        (state, superseded_by, ids),
    )
    tables_of(connection).table("corrections").delete_where(f"id {IN_LIST}", [ids])


def restore(connection: Connection, mark: Correction) -> None:
    """It keeps its number, its author and its time."""
    query = f"INSERT INTO corrections ({COLUMNS}) SELECT {COLUMNS} FROM kb_past_corrections WHERE id = ?"
    connection.execute(query, (mark.id,))
    tables_of(connection).table("kb_past_corrections").delete(mark.id)


def are_rivals(one: Correction, other: Correction, current: Corrections) -> bool:
    """Whether the two answer one question, so that only the later can be in force."""
    if one.signature or other.signature:
        return one.signature == other.signature
    if "test" in (one.kind, other.kind):
        return one.kind == other.kind and parts_of(one.value) == parts_of(other.value)
    if not (one.subject and other.subject):
        return False
    same_subject = current.key(one.subject) == current.key(other.subject)
    if one.kind in OF_PAIRS and other.kind in OF_PAIRS:
        is_other_master = same_subject and one.kind == other.kind == "duplicate"
        return is_other_master or current.bugs_of(one) == current.bugs_of(other)
    if not _name_the_same(one.value, other.value):
        return False
    if {one.kind, other.kind} == {"fix", "cause"}:  # A change has one role for a bug.
        return same_subject
    are_opposed = one.kind == f"not-{other.kind}" or other.kind == f"not-{one.kind}"
    return are_opposed and bool(current.reach(one) & current.reach(other))


def _name_the_same(one: str, other: str) -> bool:
    if is_change(one) and is_change(other):
        return change_id(one) == change_id(other)
    return quotes(one, other) or quotes(other, one)


def contradictions(connection: Connection, current: Corrections) -> list[tuple[Correction, Correction]]:
    """Each `duplicate` mark that has no effect, with a mark that keeps it from having one.

    That is a `not-duplicate` between the two families, or a `duplicate` with which it would close a circle.
    """
    query = (
        "SELECT key FROM links JOIN bugs ON bugs.id = bug_id"
        f" WHERE key {IN_LIST} AND evidence = ? AND kind != read_kind"
    )
    duplicates = {current.key(mark.subject or ""): mark for mark in current.of_kind("duplicate")}
    overruled = [
        duplicates[key] for (key,) in connection.execute(query, (as_list(duplicates), BY_CORRECTION))
    ]
    if not overruled:
        return []
    marks = current.of_kind("duplicate", "not-duplicate")
    keys = {key for mark in marks for key in current.bugs_of(mark)}
    family = dict(connection.execute(f"SELECT key, family FROM bugs WHERE key {IN_LIST}", (as_list(keys),)))
    families = {mark.id: {family.get(key, key) for key in current.bugs_of(mark)} for mark in marks}
    return [
        (mark, other)
        for mark in overruled
        for other in marks
        if other not in overruled and families[other.id] == families[mark.id]
    ]


def with_notes(connection: Connection, *, history: bool = False) -> list[Correction]:
    """The marks in force and, with `history`, the earlier ones. Never those of a bug that is withheld."""
    current = Corrections(connection)
    earlier = past(connection)
    absent = privacy.absent_bugs(connection, {key for mark in earlier for key in current.bugs_of(mark)})
    earlier = [mark for mark in earlier if not current.bugs_of(mark) & absent]
    notes: dict[int | None, list[str]] = defaultdict(list)
    for mark in earlier:
        notes[mark.superseded_by].append(f"It supersedes {mark.citation}")
    for overruled, other in contradictions(connection, current):
        notes[overruled.id].append(f"It has no effect, since it contradicts {other.citation}")
        notes[other.id].append(f"It contradicts and overrules {overruled.citation}")
    marks = sorted([*current.all, *earlier], key=lambda mark: mark.id) if history else current.all
    return [replace(mark, notes=notes[mark.id]) for mark in marks]
