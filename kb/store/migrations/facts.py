"""Causes, free-text fields, proposed changes, the fixes of stubs, and who made a correction."""

from kb.store.format import Migration

_PART = "bug_id INTEGER NOT NULL REFERENCES bugs(id) ON DELETE CASCADE, position INTEGER NOT NULL"

MIGRATION = Migration(
    "facts",
    f"""
CREATE TABLE causes (
    {_PART}, text TEXT NOT NULL, comment INTEGER, inferred INTEGER NOT NULL, source TEXT,
    PRIMARY KEY (bug_id, position)
);
CREATE TABLE fields ({_PART}, name TEXT NOT NULL, text TEXT NOT NULL, PRIMARY KEY (bug_id, position));
CREATE TABLE stub_changes (
    key TEXT NOT NULL, url TEXT NOT NULL, role TEXT NOT NULL, evidence TEXT, state TEXT, release TEXT,
    revision TEXT, PRIMARY KEY (key, url)
);
ALTER TABLE workarounds ADD COLUMN source TEXT;
ALTER TABLE changes ADD COLUMN proposed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE changes ADD COLUMN revision TEXT;
ALTER TABLE corrections ADD COLUMN author TEXT;
ALTER TABLE bugs ADD COLUMN internal_id TEXT;
CREATE INDEX bugs_by_internal_id ON bugs(internal_id) WHERE internal_id IS NOT NULL
""",
    format=2,
)
