"""Word vectors, which the first ingest into a large enough base fits."""

from kb.store.format import Migration

_SCHEMA = """
CREATE TABLE kb_vectors (
    bugs INTEGER NOT NULL, terms BLOB NOT NULL, scales BLOB NOT NULL, vectors BLOB NOT NULL
)
"""

MIGRATION = Migration("vectors", _SCHEMA, format=2)
