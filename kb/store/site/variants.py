"""The errors that are nearly the same as another."""

import json
import re
from sqlite3 import Connection
from typing import NamedTuple

from ingest.logs import causes, compare
from ingest.logs.vocabulary import FRAME_SEPARATOR
from kb.store.sql import column
from kb.store.writing import signature_id

_COMPARED_CHARS = 250
_LEAST_RATIO = 75
_CLOSEST = 60
_MOST_VARIANTS = 12
_FEWEST_WORDS = 5
_MOST_SENTENCES = 4
# What parts the stretches of a message: a mask such as <n>, a colon or a full stop.
_BREAK = re.compile(r"<\w+>|[:.] ")


class Variant(NamedTuple):
    text: str
    bugs: int


def variants(sql: Connection, text: str) -> list[Variant]:
    """Those that differ in a few words, or share a sentence or the inner error. The closest come first."""
    from rapidfuzz import fuzz, process

    # The rows come as one value, since fetching each would wait for Python's interpreter lock.
    held: list[str] = json.loads(column(sql, "SELECT json_group_array(text) FROM signatures")[0])
    lowered = [other.lower() for other in held]
    starts = [other[:_COMPARED_CHARS] for other in lowered]
    start = text[:_COMPARED_CHARS].lower()
    alike = process.extract(start, starts, scorer=fuzz.ratio, score_cutoff=_LEAST_RATIO, limit=_CLOSEST)
    close = {held[place] for _, _, place in alike}
    message = text.partition(FRAME_SEPARATOR)[0].lower()
    sentences = [part for part in _BREAK.split(message) if len(part.split()) >= _FEWEST_WORDS]
    for part in {causes(text)[-1], *sentences[-_MOST_SENTENCES:]}:
        close.update([held[place] for place, other in enumerate(lowered) if part in other][:_CLOSEST])
    close.discard(text)
    closest = sorted(close, key=lambda other: (-compare(text, other).score, other))[:_MOST_VARIANTS]
    count = "SELECT count(DISTINCT bug_id) FROM bug_signatures WHERE signature_id = ?"
    return [Variant(other, column(sql, count, signature_id(other))[0]) for other in closest]
