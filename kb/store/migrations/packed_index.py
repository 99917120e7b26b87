"""The index in half the room."""

from kb.store.format import Migration

_SCHEMA = """
CREATE TABLE kb_vocabulary (bucket INTEGER PRIMARY KEY, entries BLOB NOT NULL);
CREATE TABLE kb_holders (segment_term INTEGER PRIMARY KEY, postings BLOB NOT NULL);
CREATE TABLE kb_packed (
    bug_id INTEGER PRIMARY KEY REFERENCES bugs(id), closed REAL,
    words BLOB NOT NULL, counts BLOB NOT NULL, unusual_counts BLOB NOT NULL, pairs BLOB NOT NULL,
    traits BLOB NOT NULL, trait_groups BLOB NOT NULL, thread BLOB NOT NULL, thread_groups BLOB NOT NULL
)
"""

MIGRATION = Migration("packed_index", _SCHEMA, format=2)
