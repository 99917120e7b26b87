"""What is remembered of the copies that each bug was merged from: their digests, and what they stated.

The stated facts are JSON that is much the same for every bug, so they are stored deflated.
"""

import json
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from sqlite3 import Connection
from typing import Any

from ingest.model import Attachment, Bug, Signature, to_json
from kb.store.sql import IN_LIST, as_list

# Part of the format: with other bytes here, no stored value could be read.
_USUAL = (
    b'{"url": "https://github.com/", "role": "fix", "state": "merged", "release": null}'
    b'{"kind": "duplicate_of", "target": "local:", "evidence": null, "inferred": false, "comment": null}'
    b'"blocks", "cc", "clone_of", "depends_on", "fixed_in", "has_duplicate", "keywords", "priority", '
    b'"related", "reporter", "severity", "target_releases", "assignee", '
    b'{"complete": ["aliases", "closed", "comments", "components", "duplicate_of", "product", "resolution", '
    b'"status", "versions"], "links": [], "changes": []}'
)


def revisions(connection: Connection, keys: Iterable[str]) -> dict[str, tuple[int, int]]:
    """Row id and revision, for those of the keys that are held."""
    query = f"SELECT key, id, revision FROM bugs JOIN kb_stated ON bug_id = id WHERE key {IN_LIST}"
    return {key: (bug_id, revision) for key, bug_id, revision in connection.execute(query, (as_list(keys),))}


def merged(connection: Connection, bug_ids: Iterable[int]) -> list[tuple[int, int, str]]:
    """Row id, digest, and the tracker that the copy was read from."""
    query = f"SELECT bug_id, digest, tracker FROM kb_copies WHERE bug_id {IN_LIST}"
    return connection.execute(query, (as_list(bug_ids),)).fetchall()


def add(connection: Connection, copies: Iterable[tuple[int, int, str]]) -> None:
    connection.executemany("INSERT OR IGNORE INTO kb_copies VALUES (?, ?, ?)", copies)


def pack_facts(facts: dict[str, Any]) -> bytes:
    return _deflated(json.dumps(facts))


def unpack_facts(stored: bytes) -> Any:
    return json.loads(zlib.decompressobj(-15, _USUAL).decompress(stored))


@lru_cache(maxsize=64)
def _deflated(text: str) -> bytes:
    deflater = zlib.compressobj(wbits=-15, zdict=_USUAL)
    return deflater.compress(text.encode()) + deflater.flush()


def kept_signatures(attachments: Sequence[Attachment]) -> dict[str, Any]:
    """No stored text gives a downloaded attachment's signatures again, so they count as stated facts."""
    kept = {file.id: to_json(file.signatures) for file in attachments if file.signatures}
    return {"attached": kept} if kept else {}


def with_kept_signatures(bug: Bug, facts: dict[str, Any]) -> Bug:
    if not (kept := facts.get("attached")):
        return bug
    attachments = [
        replace(file, signatures=tuple(map(_signature, kept.get(file.id, ())))) for file in bug.attachments
    ]
    return replace(bug, attachments=attachments)


def _signature(saved: dict[str, Any]) -> Signature:
    return replace(Signature(**saved), frames=tuple(saved["frames"]))
