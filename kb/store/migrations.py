"""The schema, as a list of named steps. What a released step makes never changes.

To change the schema, write a function and list it last in `MIGRATIONS`. It need not convert what is worked
out from the bugs' text: after the migrations, every bug is redacted, read and indexed again.

sqlite-utils makes the tables, columns and indexes. SQL is written only for what it cannot express: checks,
collations, partial indexes, AUTOINCREMENT and WITHOUT ROWID.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any

from kb.store.copies import pack_facts
from kb.store.sql import column, tables_of

if TYPE_CHECKING:
    from sqlite_utils.db import Database, Table

APPLICATION_ID = int.from_bytes(b"bgkb", "big")
FORMAT_VERSION = 3

FULL_TEXT = {"bugs": ("title", "description"), "comments": ("text",)}
"""The columns of each table that have a full-text index."""

_BUG = "bug_id INTEGER NOT NULL REFERENCES bugs(id) ON DELETE CASCADE"
_LIST_ITEM = f"{_BUG}, position INTEGER NOT NULL"
_IN_ORDER = "PRIMARY KEY (bug_id, position)"


def pending(connection: Connection) -> frozenset[str]:
    applied = column(connection, "SELECT name FROM _sqlite_migrations WHERE migration_set = 'bugkb'")
    return frozenset(MIGRATIONS).difference(applied)


def migrate(connection: Connection) -> None:
    """Runs in the caller's transaction, so that an interruption leaves the file as it was."""
    from sqlite_utils import Migrations

    steps = Migrations("bugkb")
    for name, step in MIGRATIONS.items():
        steps(name=name)(step)
    steps.apply(tables_of(connection))
    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _create(
    db: Database,
    name: str,
    columns: dict[str, Any],
    pk: str | tuple[str, ...] | None = None,
    *,
    nullable: Collection[str] = (),
    references: Sequence[tuple[str, str, str]] = (),
) -> Table:
    """Each of `references` is a column, the table whose id it holds, and what a deletion there does."""
    from sqlite_utils.db import ForeignKey

    keys = [ForeignKey(name, own, other, "id", on_delete=action) for own, other, action in references]
    required = columns.keys() - {*nullable, pk}
    return db.table(name).create(columns, pk=pk, not_null=required, foreign_keys=keys)


def _create_list(
    db: Database,
    name: str,
    columns: dict[str, Any],
    *,
    nullable: Collection[str] = (),
    references: Sequence[tuple[str, str, str]] = (),
) -> Table:
    """A table for one of a bug's lists, whose rows go when the bug does."""
    columns = {"bug_id": int, "position": int, **columns}
    references = [("bug_id", "bugs", "CASCADE"), *references]
    return _create(db, name, columns, ("bug_id", "position"), nullable=nullable, references=references)


def _first_format(db: Database) -> None:
    db.executescript(f"""
        CREATE TABLE bugs (
            id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, title TEXT, status TEXT, resolution TEXT,
            product TEXT, component TEXT, version TEXT, severity TEXT, priority TEXT,
            created TEXT, updated TEXT, closed TEXT,
            tracker TEXT NOT NULL, number TEXT COLLATE NOCASE, url TEXT,
            family TEXT NOT NULL, master TEXT NOT NULL, private INTEGER NOT NULL, description TEXT
        );
        CREATE TABLE comments (
            id INTEGER PRIMARY KEY, {_LIST_ITEM},
            number INTEGER, author TEXT, created TEXT, private INTEGER NOT NULL, text TEXT NOT NULL,
            UNIQUE (bug_id, position)
        );
        CREATE TABLE aliases ({_LIST_ITEM}, alias TEXT NOT NULL COLLATE NOCASE, {_IN_ORDER});
        CREATE TABLE versions (
            {_LIST_ITEM}, kind TEXT NOT NULL CHECK (kind IN ('affected', 'target', 'fixed_in', 'last_good')),
            version TEXT NOT NULL, {_IN_ORDER}
        );
        CREATE TABLE people (
            {_LIST_ITEM}, role TEXT NOT NULL CHECK (role IN ('reporter', 'assignee', 'qa_contact', 'cc')),
            name TEXT NOT NULL, {_IN_ORDER}
        );
        CREATE TABLE links (
            {_LIST_ITEM}, kind TEXT NOT NULL,
            target TEXT NOT NULL, target_id INTEGER REFERENCES bugs(id) ON DELETE SET NULL,
            evidence TEXT, inferred INTEGER NOT NULL, comment INTEGER,
            read_kind TEXT NOT NULL, read_tracker TEXT NOT NULL, read_number TEXT NOT NULL COLLATE NOCASE,
            {_IN_ORDER}
        );
        CREATE TABLE changes (
            {_LIST_ITEM}, url TEXT NOT NULL, role TEXT NOT NULL CHECK (role IN ('fix', 'cause', 'mention')),
            evidence TEXT, inferred INTEGER NOT NULL, comment INTEGER, state TEXT, release TEXT, {_IN_ORDER}
        );
        CREATE TABLE corrections (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            kind TEXT NOT NULL, subject TEXT, value TEXT NOT NULL, signature TEXT, created TEXT NOT NULL
        );
        CREATE TABLE kb_copies (
            {_BUG}, digest INTEGER NOT NULL, tracker TEXT NOT NULL, PRIMARY KEY (bug_id, digest, tracker)
        ) WITHOUT ROWID;
        PRAGMA application_id = {APPLICATION_ID};
    """)
    for table, name in {"components": "component", "keywords": "keyword", "advisories": "advisory"}.items():
        _create_list(db, table, {name: str})
    _create_list(
        db,
        "attachments",
        {"name": str, "number": str, "private": int, "inferred": int, "text": str},
        nullable=["number", "text"],
    )
    _create_list(db, "workarounds", {"text": str, "comment": int, "inferred": int}, nullable=["comment"])
    _create_list(
        db, "inferences", {"field": str, "value": str, "evidence": str, "comment": int}, nullable=["comment"]
    )
    _create(db, "signatures", {"id": int, "text": str}, "id")
    _create_list(
        db,
        "bug_signatures",
        {
            "signature_id": int,
            "sample": str,
            "kind": str,
            "frames": str,
            "comment": int,
            "file": str,
            "line": int,
            "count": int,
        },
        nullable=["comment", "file", "line"],
        references=[("signature_id", "signatures", "NO ACTION")],
    ).create_index(["signature_id", "bug_id"], "bug_signatures_by_signature")
    _create(
        db,
        "sources",
        {"source": str, "label": str, "cursor": str, "synced": str},
        "source",
        nullable=["cursor", "synced"],
    )
    _create(
        db,
        "triage",
        {"bug_id": int, "other_id": int, "confidence": float, "why": str},
        ("bug_id", "other_id"),
        references=[("bug_id", "bugs", "CASCADE"), ("other_id", "bugs", "CASCADE")],
    ).create_index(["other_id"], "triage_by_other")
    _create(db, "kb_settings", {"name": str, "value": str}, "name")
    _create(
        db,
        "kb_stated",
        {"bug_id": int, "revision": int, "facts": str},
        "bug_id",
        references=[("bug_id", "bugs", "CASCADE")],
    )
    _create(
        db, "kb_arrays", {"name": str, "chunk": int, "generation": int, "data": bytes}, ("name", "chunk")
    ).create_index(["name", "generation"], "kb_arrays_by_generation")
    indexed = {
        "bugs": ("number", "family", "created", "tracker", "product", "component", "status", "resolution"),
        "aliases": ("alias",),
        "links": ("target", "target_id", "read_number"),
        "changes": ("url",),
        "corrections": ("kind",),
    }
    for table, names in indexed.items():
        for name in names:
            db.table(table).create_index([name], f"{table}_by_{name}")
    db.create_view(
        "stubs",
        "SELECT target AS key, count(DISTINCT bug_id) AS linked_from FROM links"
        " WHERE target_id IS NULL GROUP BY target",
    )
    for table, names in FULL_TEXT.items():
        # There are no triggers, which would flush the full-text index after every row.
        db.table(table).enable_fts(names, tokenize="porter unicode61 remove_diacritics 2")


def _recorded_runs(db: Database) -> None:
    db.execute("""
        CREATE TABLE runs (
            id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, url TEXT, recorded TEXT NOT NULL,
            product TEXT, version TEXT, platform TEXT
        )
    """)
    db.table("runs").create_index(["recorded"], "runs_recorded")
    _create(
        db,
        "run_failures",
        {
            "run_id": int,
            "position": int,
            "kind": str,
            "name": str,
            "error": str,
            "file": str,
            "line": int,
            "count": int,
            "flaky": int,
            "verdict": str,
            "bug": str,
            "fingerprint": str,
            "text": str,
            "signatures": str,
        },
        ("run_id", "position"),
        nullable=["file", "line", "bug"],
        references=[("run_id", "runs", "CASCADE")],
    ).create_index(["fingerprint", "run_id"], "run_failures_fingerprint")
    db.execute("CREATE INDEX run_failures_bug ON run_failures (bug, run_id) WHERE bug IS NOT NULL")


def _packed_index(db: Database) -> None:
    _create(db, "kb_vocabulary", {"bucket": int, "entries": bytes}, "bucket")
    _create(db, "kb_holders", {"segment_term": int, "postings": bytes}, "segment_term")
    arrays = (
        "words",
        "counts",
        "unusual_counts",
        "pairs",
        "traits",
        "trait_groups",
        "thread",
        "thread_groups",
    )
    _create(
        db,
        "kb_packed",
        {"bug_id": int, "closed": float, **dict.fromkeys(arrays, bytes)},
        "bug_id",
        nullable=["closed"],
        references=[("bug_id", "bugs", "NO ACTION")],
    )


def _synced_bugs_and_downloads(db: Database) -> None:
    db.executescript(f"""
        CREATE TABLE kb_source_bugs (
            source INTEGER NOT NULL, key TEXT NOT NULL, round INTEGER NOT NULL, private INTEGER NOT NULL,
            asked INTEGER NOT NULL DEFAULT 0, gone INTEGER NOT NULL DEFAULT 0, pruned TEXT,
            PRIMARY KEY (source, key)
        ) WITHOUT ROWID;
        CREATE TABLE kb_downloads (
            {_BUG}, number TEXT NOT NULL, source INTEGER NOT NULL, name TEXT NOT NULL, url TEXT NOT NULL,
            size INTEGER, media_type TEXT, private INTEGER NOT NULL, tries INTEGER NOT NULL DEFAULT 0,
            over_bytes INTEGER NOT NULL DEFAULT 0, rules INTEGER NOT NULL DEFAULT 0,
            PRIMARY KEY (bug_id, number)
        ) WITHOUT ROWID;
    """)


def _causes_and_fields(db: Database) -> None:
    _create_list(
        db,
        "causes",
        {"text": str, "comment": int, "inferred": int, "source": str},
        nullable=["comment", "source"],
    )
    _create_list(db, "fields", {"name": str, "text": str})
    details = ("evidence", "state", "release", "revision")
    _create(
        db,
        "stub_changes",
        dict.fromkeys(("key", "url", "role", *details), str),
        ("key", "url"),
        nullable=details,
    )
    db.table("workarounds").add_column("source", str)
    db.table("changes").add_column("proposed", int, not_null_default=0).add_column("revision", str)
    db.table("corrections").add_column("author", str)
    db.table("bugs").add_column("internal_id", str)
    db.execute("CREATE INDEX bugs_by_internal_id ON bugs(internal_id) WHERE internal_id IS NOT NULL")


def _indexes_for_listing(db: Database) -> None:
    """With these, bugs are filtered and counted without reading their rows, which hold long text."""
    db.table("bugs").drop_index("bugs_by_status")
    db.table("bugs").create_index(["status", "resolution", "product", "created"], "bugs_by_state")
    db.table("components").create_index(["component", "bug_id"], "components_by_name")
    db.table("versions").create_index(["kind", "version", "bug_id"], "versions_by_name")
    db.execute("CREATE INDEX duplicates_by_master ON bugs(master, key) WHERE master != key")


def _word_vectors(db: Database) -> None:
    _create(db, "kb_vectors", {"bugs": int, "terms": bytes, "scales": bytes, "vectors": bytes})


def _without_first_layout(db: Database) -> None:
    """Format 1 had another index, and kept the stated facts as plain text."""
    for name in ("kb_terms", "kb_postings", "kb_documents"):
        db.table(name).drop(ignore=True)
    stated = db.table("kb_stated")
    for row in list(stated.rows_where("typeof(facts) = 'text'")):
        stated.update(row["bug_id"], {"facts": pack_facts(json.loads(row["facts"]))})


def _withheld_text_and_past_marks(db: Database) -> None:
    db.executescript("""
        CREATE TABLE kb_withheld (
            key TEXT NOT NULL, part TEXT NOT NULL, since TEXT NOT NULL, PRIMARY KEY (key, part)
        ) WITHOUT ROWID;
        CREATE TABLE kb_past_corrections (
            id INTEGER PRIMARY KEY, kind TEXT NOT NULL, subject TEXT, value TEXT NOT NULL, signature TEXT,
            created TEXT NOT NULL, author TEXT,
            state TEXT NOT NULL CHECK (state IN ('superseded', 'undone', 'hidden')), superseded_by INTEGER
        );
        CREATE INDEX private_comments ON comments(bug_id, position) WHERE private;
    """)


def _releases_with_a_fix(db: Database) -> None:
    _create_list(db, "kb_fixed_in", {"release": str, "source": str}).create_index(["release", "bug_id"])


def _ancestry(db: Database) -> None:
    for name in ("changes", "stub_changes"):
        db.table(name).add_column("clone", str).add_column("spans", str)
    _create(db, "kb_tags", {"clone": str, "position": int, "tag": str, "release": str}, ("clone", "position"))


def _triaged_revisions(db: Database) -> None:
    _create(
        db,
        "kb_triaged",
        {"bug_id": int, "revision": int},
        "bug_id",
        references=[("bug_id", "bugs", "CASCADE")],
    )


def _tracked_failures(db: Database) -> None:
    db.table("runs").add_column("job", str).create_index(["job", "recorded"], "runs_by_job")
    db.table("run_failures").add_column("other_names", str)
    _create(db, "kb_former_ids", {"failure": str, "former": str}, ("failure", "former"))
    _create(db, "kb_verdicts", {"failure": str, "basis": str, "verdict": str, "bugs": str}, "failure")


# Files record each step by its name here.
MIGRATIONS = {
    "format_1": _first_format,
    # These came with format 2.
    "runs": _recorded_runs,
    "packed_index": _packed_index,
    "sync": _synced_bugs_and_downloads,
    "facts": _causes_and_fields,
    "site": _indexes_for_listing,
    "vectors": _word_vectors,
    # These came with format 3.
    "format_3": _without_first_layout,
    "privacy": _withheld_text_and_past_marks,
    "fixed_in": _releases_with_a_fix,
    "ancestry": _ancestry,
    "triaged": _triaged_revisions,
    "tracked_failures": _tracked_failures,
}
