"""Drops what was left of format 1's layout: its index, and stated facts that were kept as plain text."""

import json
from sqlite3 import Connection

from kb.store import copies
from kb.store.format import Migration

_SCHEMA = """
DROP TABLE IF EXISTS kb_terms;
DROP TABLE IF EXISTS kb_postings;
DROP TABLE IF EXISTS kb_documents
"""


def _pack_stated_facts(connection: Connection) -> None:
    plain = connection.execute("SELECT bug_id, facts FROM kb_stated WHERE typeof(facts) = 'text'")
    packed = [(copies.pack_facts(json.loads(facts)), bug_id) for bug_id, facts in plain]
    connection.executemany("UPDATE kb_stated SET facts = ? WHERE bug_id = ?", packed)


MIGRATION = Migration("format_3", _SCHEMA, _pack_stated_facts)
