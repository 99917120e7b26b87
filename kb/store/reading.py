"""Rows back into bugs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from sqlite3 import Connection
from typing import Any, overload

from ingest.model import (
    Attachment,
    Bug,
    Cause,
    Change,
    Comment,
    Field,
    Inference,
    Link,
    LinkKind,
    Signature,
    Workaround,
)
from kb.store import copies
from kb.store.copies import with_kept_signatures
from kb.store.database import Database
from kb.store.sql import IN_LIST, as_list, column
from kb.store.writing import NAME_TABLES, PART_COLUMNS, VERSION_KINDS

INVERSE: dict[str, LinkKind] = {
    "duplicate_of": "has_duplicate",
    "has_duplicate": "duplicate_of",
    "clone_of": "has_clone",
    "has_clone": "clone_of",
}
"""The kinds of link that make a family, each with what it is from the other side."""

FAMILY_KINDS = f"({', '.join(map(repr, INVERSE))})"

_SCALARS = (
    *("tracker", "url", "title", "product", "status", "resolution", "severity", "priority"),
    *("created", "updated", "closed", "description", "internal_id"),
)
_PASSAGES = {"workarounds": Workaround, "causes": Cause}
_Fields = dict[int, dict[str, Any]]

_PAGE = 500


def row_ids(connection: Connection) -> list[int]:
    return column(connection, "SELECT id FROM bugs ORDER BY id")


def keys(connection: Connection) -> list[str]:
    return column(connection, "SELECT key FROM bugs ORDER BY id")


def load(
    connection: Connection, bug_ids: Iterable[int], *, comments: bool = True, noise: bool = False
) -> dict[int, Bug]:
    """The bugs as callers see them, by row id. With `noise`, signatures marked as noise are kept."""
    ids = as_list(bug_ids)
    bugs: _Fields = {}
    query = f"SELECT id, number, private, {', '.join(_SCALARS)} FROM bugs WHERE id {IN_LIST}"
    for bug_id, number, private, *values in connection.execute(query, (ids,)):
        bugs[bug_id] = defaultdict(list, zip(_SCALARS, values, strict=True), id=number, private=bool(private))

    def rows(table: str, columns: str | None = None) -> Iterable[tuple[Any, ...]]:
        query = f"SELECT bug_id, {columns or PART_COLUMNS[table]} FROM {table} WHERE bug_id {IN_LIST}"
        return connection.execute(f"{query} ORDER BY bug_id, position", (ids,))

    for table in NAME_TABLES:
        for bug_id, name in rows(table):
            bugs[bug_id][table].append(name)
    for bug_id, kind, version in rows("versions"):
        bugs[bug_id][VERSION_KINDS[kind]].append(version)
    for bug_id, role, name in rows("people"):
        if role == "cc":
            bugs[bug_id]["cc"].append(name)
        else:
            bugs[bug_id][role] = name
    for bug_id, text, author, created, number, private in rows("comments") if comments else ():
        bugs[bug_id]["comments"].append(Comment(text, author, created, number, bool(private)))
    attachments = rows("attachments", None if comments else "name, number, NULL, private, inferred")
    for bug_id, name, number, text, private, inferred in attachments:
        bugs[bug_id]["attachments"].append(Attachment(name, number, text, bool(private), bool(inferred)))
    for bug_id, url, role, evidence, inferred, comment, state, release, proposed, *in_git in rows("changes"):
        bugs[bug_id]["changes"].append(
            Change(url, role, evidence, bool(inferred), comment, state, release, bool(proposed), *in_git)
        )
    for table, record in _PASSAGES.items():
        for bug_id, text, comment, inferred, source in rows(table):
            bugs[bug_id][table].append(record(text, comment, bool(inferred), source))
    for bug_id, name, text in rows("fields"):
        bugs[bug_id]["fields"].append(Field(name, text))
    for bug_id, *values in rows("inferences"):
        bugs[bug_id]["inferred"].append(Inference(*values))
    _add_links(connection, ids, bugs)
    _add_signatures(connection, ids, bugs, noise)
    return {bug_id: Bug(**fields) for bug_id, fields in bugs.items()}


def comment_numbers(connection: Connection, bug_ids: Iterable[int]) -> dict[tuple[str, int], int]:
    """A tracker's count skips the comments that it hides, so it may differ from a comment's place."""
    rows = connection.execute(
        "SELECT key, position, comments.number FROM comments JOIN bugs ON bugs.id = bug_id"
        f" WHERE bug_id {IN_LIST} AND comments.number NOT IN (position, 0)",
        (as_list(bug_ids),),
    )
    return {(key, place): number for key, place, number in rows}


def load_stated(connection: Connection, bug_ids: Iterable[int]) -> dict[int, Bug]:
    """The bugs as their sources gave them: without extraction, corrections or other bugs' links."""
    from ingest.facts import strip_facts  # Not needed for a lookup.

    bugs = load(connection, bug_ids)
    query = f"SELECT bug_id, facts FROM kb_stated WHERE bug_id {IN_LIST}"
    for bug_id, stored in connection.execute(query, (as_list(bugs),)):
        facts = copies.unpack_facts(stored)
        # A withdrawn one is in no table.
        told: Any = {n: [record(**one) for one in facts[n]] for n, record in _PASSAGES.items() if n in facts}
        bugs[bug_id] = replace(
            with_kept_signatures(strip_facts(bugs[bug_id]), facts),
            signatures=(),
            complete=frozenset(facts["complete"]),
            links=[Link(**link) for link in facts["links"]],
            changes=[Change(**change) for change in facts["changes"]],
            **told,
        )
    return bugs


def _add_links(connection: Connection, ids: str, bugs: _Fields) -> None:
    links: dict[int, dict[tuple[str, str], Link]] = defaultdict(dict)
    for bug_id, kind, target, evidence, inferred, comment in connection.execute(
        "SELECT bug_id, kind, target, evidence, inferred, comment FROM links"
        f" WHERE bug_id {IN_LIST} AND target_id IS NOT bug_id ORDER BY bug_id, position",
        (ids,),
    ):
        links[bug_id].setdefault((kind, target), Link(kind, target, evidence, bool(inferred), comment))
    # Often only one side of a duplicate or clone says so.
    for bug_id, kind, source, evidence in connection.execute(
        "SELECT target_id, kind, key, evidence FROM links JOIN bugs ON bugs.id = bug_id"
        f" WHERE target_id {IN_LIST} AND kind IN {FAMILY_KINDS} AND target_id != bug_id"
        " ORDER BY key, position",
        (ids,),
    ):
        said = f"{source}: {evidence}" if evidence else f"stated by {source}"
        links[bug_id].setdefault((INVERSE[kind], source), Link(INVERSE[kind], source, said, inferred=True))
    for bug_id, found in links.items():
        linked = {target for kind, target in found if kind != "mentions"}
        bugs[bug_id]["links"] = [k for k in found.values() if k.kind != "mentions" or k.target not in linked]


def _add_signatures(connection: Connection, ids: str, bugs: _Fields, noise: bool) -> None:
    for bug_id, text, sample, kind, frames, *place in connection.execute(
        "SELECT bug_id, text, sample, kind, frames, comment, file, line, count"
        f" FROM bug_signatures JOIN signatures ON signatures.id = signature_id WHERE bug_id {IN_LIST}"
        " AND (? OR text NOT IN (SELECT signature FROM corrections WHERE kind = 'noise'))"
        " ORDER BY bug_id, position",
        (ids, noise),
    ):
        signature = Signature(text, sample, kind, tuple(frames.split("\n")) if frames else (), *place)
        bugs[bug_id]["signatures"].append(signature)


class BugList(Sequence[Bug]):
    """The bugs held when it was made, in the order of their arrival, each read when it is reached."""

    def __init__(self, database: Database) -> None:
        self._database = database
        with database.reading() as connection:
            self._ids = row_ids(connection)
        # A short list is read at once, and so outlives the `with` block that it was asked for in.
        self._first_page = self._load(self._ids[:_PAGE])

    def __len__(self) -> int:
        return len(self._ids)

    def __iter__(self) -> Iterator[Bug]:
        yield from self._first_page
        for start in range(_PAGE, len(self._ids), _PAGE):
            yield from self._load(self._ids[start : start + _PAGE])

    @overload
    def __getitem__(self, place: int) -> Bug: ...
    @overload
    def __getitem__(self, place: slice) -> list[Bug]: ...
    def __getitem__(self, place: int | slice) -> Bug | list[Bug]:
        if len(self._first_page) == len(self._ids):
            return self._first_page[place]
        return self._load(self._ids[place]) if isinstance(place, slice) else self._load([self._ids[place]])[0]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<{len(self)} bugs>"

    def _load(self, ids: list[int]) -> list[Bug]:
        with self._database.reading() as connection:
            bugs = load(connection, ids)
        return [bugs[bug_id] for bug_id in ids if bug_id in bugs]
