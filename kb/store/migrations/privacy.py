"""What is known to be private, and the marks that are not in force."""

from kb.store.format import Migration

_SCHEMA = """
CREATE TABLE kb_withheld (
    key TEXT NOT NULL, part TEXT NOT NULL, since TEXT NOT NULL, PRIMARY KEY (key, part)
) WITHOUT ROWID;
CREATE TABLE kb_past_corrections (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL, subject TEXT, value TEXT NOT NULL, signature TEXT, created TEXT NOT NULL, author TEXT,
    state TEXT NOT NULL CHECK (state IN ('superseded', 'undone', 'hidden')),
    superseded_by INTEGER
);
CREATE INDEX private_comments ON comments(bug_id, position) WHERE private
"""

MIGRATION = Migration("privacy", _SCHEMA)
