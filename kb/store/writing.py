"""Bugs into rows, and rows into the tables."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from operator import attrgetter
from sqlite3 import Connection
from typing import Any

from ingest.keys import split_key
from ingest.model import Bug, iso_time, to_json
from kb.store import copies
from kb.store.copies import kept_signatures
from kb.store.releases import fixed_in
from kb.store.sql import IN_LIST, as_list, column

RowValues = tuple[Any, ...]

VERSION_KINDS = {
    "affected": "versions",
    "target": "target_releases",
    "fixed_in": "fixed_in",
    "last_good": "last_good",
}
SINGLE_ROLES = ("reporter", "assignee", "qa_contact")
NAME_TABLES = {"aliases": "alias", "components": "component", "keywords": "keyword", "advisories": "advisory"}

PART_COLUMNS = {
    **NAME_TABLES,
    "versions": "kind, version",
    "people": "role, name",
    "comments": "text, author, created, number, private",
    "attachments": "name, number, text, private, inferred",
    "links": "kind, target, evidence, inferred, comment, read_kind, read_tracker, read_number",
    "changes": "url, role, evidence, inferred, comment, state, release, proposed, revision, clone, spans",
    **dict.fromkeys(("workarounds", "causes"), "text, comment, inferred, source"),
    "fields": "name, text",
    "kb_fixed_in": "release, source",
    "inferences": "field, value, evidence, comment",
    "bug_signatures": "signature_id, sample, kind, frames, comment, file, line, count",
}
"""The tables that hold a bug's lists, with their columns after `bug_id` and `position`."""

_CHANGE_ROW = attrgetter(*PART_COLUMNS["changes"].split(", "))

BUG_TABLES = (
    "bugs",
    *(name for name in PART_COLUMNS if not name.startswith("kb_")),
    "signatures",
    "stub_changes",
)
"""A bug is put together from all of these, so whoever sees one must be allowed to see each."""

_BUG_COLUMNS = (
    *("key", "title", "status", "resolution", "product", "component", "version", "severity", "priority"),
    *("created", "updated", "closed", "tracker", "number", "url", "private", "description", "internal_id"),
)
# A bug starts as a family of its own; an update leaves family and master to `families.refresh`.
_UPSERT_BUG = (
    f"INSERT INTO bugs (id, {', '.join(_BUG_COLUMNS)}, family, master)"
    f" VALUES (?1, {', '.join(f'?{n + 2}' for n in range(len(_BUG_COLUMNS)))}, ?2, ?2)"
    f" ON CONFLICT (id) DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in _BUG_COLUMNS)}"
)


@dataclass
class BugRows:
    """Plain tuples, which cross from a worker process far faster than records do."""

    bug: RowValues
    parts: dict[str, list[RowValues]]
    signatures: list[RowValues]
    stated: bytes


def signature_id(text: str) -> int:
    """The same in every database, and small enough to survive JavaScript."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=7).digest(), "big") >> 4


def to_rows(bug: Bug, stated: Bug) -> BugRows:
    """`stated` is the bug as its sources gave it, before extraction and corrections."""
    signatures = [(signature_id(s.text), s.text) for s in bug.signatures]
    parts: dict[str, list[RowValues]] = {
        **{table: [(name,) for name in getattr(bug, table)] for table in NAME_TABLES},
        "versions": [(kind, v) for kind, name in VERSION_KINDS.items() for v in getattr(bug, name)],
        "people": [(role, name) for role in SINGLE_ROLES if (name := getattr(bug, role)) is not None]
        + [("cc", name) for name in bug.cc],
        "comments": [(c.text, c.author, iso_time(c.created), c.number, c.private) for c in bug.comments],
        "attachments": [(a.name, a.id, a.text, a.private, a.inferred) for a in bug.attachments],
        "links": [
            (k.kind, k.target, k.evidence, k.inferred, k.comment, k.kind, *split_key(k.target))
            for k in bug.links
        ],
        "changes": list(map(_CHANGE_ROW, bug.changes)),
        "workarounds": [(w.text, w.comment, w.inferred, w.source) for w in bug.workarounds],
        "causes": [(c.text, c.comment, c.inferred, c.source) for c in bug.causes],
        "fields": [(f.name, f.text) for f in bug.fields],
        "kb_fixed_in": list(fixed_in(bug).items()),
        "inferences": [(i.field, i.value, i.evidence, i.comment) for i in bug.inferred],
        "bug_signatures": [
            (row[0], s.sample, s.kind, "\n".join(s.frames), s.comment, s.file, s.line, s.count)
            for row, s in zip(signatures, bug.signatures, strict=True)
        ],
    }
    row = (
        *(bug.key, bug.title, bug.status, bug.resolution, bug.product),
        *(next(iter(bug.components), None), next(iter(bug.versions), None), bug.severity, bug.priority),
        *(iso_time(bug.created), iso_time(bug.updated), iso_time(bug.closed)),
        *(bug.tracker, bug.id, bug.url, bug.private, bug.description, bug.internal_id),
    )
    facts = {
        **kept_signatures(stated.attachments),
        "complete": sorted(stated.complete),
        "links": to_json(stated.links),
        "changes": to_json(stated.changes),
        **{name: to_json(told) for name in ("workarounds", "causes") if (told := getattr(stated, name))},
    }
    return BugRows(
        row, {table: rows for table, rows in parts.items() if rows}, signatures, copies.pack_facts(facts)
    )


def next_id(connection: Connection) -> int:
    return int(column(connection, "SELECT coalesce(max(id), 0) + 1 FROM bugs")[0])


def write(connection: Connection, bugs: Mapping[int, BugRows]) -> None:
    """Insert or replace bugs, by row id."""
    ids = as_list(bugs)
    old_signatures = _clear_parts(connection, ids)
    connection.executemany(_UPSERT_BUG, [(bug_id, *rows.bug) for bug_id, rows in bugs.items()])
    connection.executemany(
        "INSERT INTO kb_stated VALUES (?, 1, ?)"
        " ON CONFLICT (bug_id) DO UPDATE SET revision = revision + 1, facts = excluded.facts",
        [(bug_id, rows.stated) for bug_id, rows in bugs.items()],
    )
    connection.executemany(
        "INSERT OR IGNORE INTO signatures VALUES (?, ?)",
        sorted({row for rows in bugs.values() for row in rows.signatures}),
    )
    for table, columns in PART_COLUMNS.items():
        connection.executemany(
            f"INSERT INTO {table} (bug_id, position, {columns}) VALUES (?, ?, ?{', ?' * columns.count(',')})",
            [
                (bug_id, position, *row)
                for bug_id, rows in bugs.items()
                for position, row in enumerate(rows.parts.get(table, ()), 1)
            ],
        )
    connection.execute(
        "INSERT INTO bugs_fts (rowid, title, description)"
        f" SELECT id, title, description FROM bugs WHERE id {IN_LIST} ORDER BY id",
        (ids,),
    )
    connection.execute(
        f"INSERT INTO comments_fts (rowid, text) SELECT id, text FROM comments WHERE bug_id {IN_LIST}", (ids,)
    )
    _drop_unused_signatures(connection, old_signatures)


def delete(connection: Connection, bug_ids: list[int]) -> list[int]:
    """Gives the bugs that linked to them."""
    ids = as_list(bug_ids)
    linking = column(connection, f"SELECT bug_id FROM links WHERE target_id {IN_LIST}", ids)
    old_signatures = _clear_parts(connection, ids)
    connection.execute(f"DELETE FROM bugs WHERE id {IN_LIST}", (ids,))
    _drop_unused_signatures(connection, old_signatures)
    return linking


def _clear_parts(connection: Connection, ids: str) -> list[int]:
    """Remove the bugs' lists and full-text entries; give the signatures that they showed."""
    signatures = column(connection, f"SELECT signature_id FROM bug_signatures WHERE bug_id {IN_LIST}", ids)
    connection.execute(
        "INSERT INTO bugs_fts (bugs_fts, rowid, title, description)"
        f" SELECT 'delete', id, title, description FROM bugs WHERE id {IN_LIST}",
        (ids,),
    )
    connection.execute(
        "INSERT INTO comments_fts (comments_fts, rowid, text)"
        f" SELECT 'delete', id, text FROM comments WHERE bug_id {IN_LIST}",
        (ids,),
    )
    for table in PART_COLUMNS:
        connection.execute(f"DELETE FROM {table} WHERE bug_id {IN_LIST}", (ids,))
    return signatures


def _drop_unused_signatures(connection: Connection, candidates: list[int]) -> None:
    connection.execute(
        f"DELETE FROM signatures WHERE id {IN_LIST}"
        " AND NOT EXISTS (SELECT 1 FROM bug_signatures WHERE signature_id = signatures.id)",
        (as_list(candidates),),
    )
