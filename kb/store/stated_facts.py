"""What a bug's sources stated, in `kb_stated`: JSON that is much the same for every bug, deflated."""

import json
import zlib
from functools import lru_cache
from typing import Any

# Part of the format: with other bytes here, no stored value could be read.
_USUAL = (
    b'{"url": "https://github.com/", "role": "fix", "state": "merged", "release": null}'
    b'{"kind": "duplicate_of", "target": "local:", "evidence": null, "inferred": false, "comment": null}'
    b'"blocks", "cc", "clone_of", "depends_on", "fixed_in", "has_duplicate", "keywords", "priority", '
    b'"related", "reporter", "severity", "target_releases", "assignee", '
    b'{"complete": ["aliases", "closed", "comments", "components", "duplicate_of", "product", "resolution", '
    b'"status", "versions"], "links": [], "changes": []}'
)


def pack(facts: dict[str, Any]) -> bytes:
    return _deflated(json.dumps(facts))


def unpack(stored: bytes) -> Any:
    return json.loads(zlib.decompressobj(-15, _USUAL).decompress(stored))


@lru_cache(maxsize=64)
def _deflated(text: str) -> bytes:
    deflater = zlib.compressobj(wbits=-15, zdict=_USUAL)
    return deflater.compress(text.encode()) + deflater.flush()
