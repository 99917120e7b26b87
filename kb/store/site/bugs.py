"""Bugs by key, by the start of a word and by signature; and the SQL that the other queries share."""

import re
from collections import Counter
from collections.abc import Iterable
from sqlite3 import Connection, Row

from ingest.state import is_closed
from kb.store.sql import IN_LIST, as_list, column

OPENING_CHARS = 200
SUMMARY = (
    "SELECT id, key, title, status, resolution, created, product, component, family, master,"
    f" iif(title != '', NULL, substr(description, 1, {OPENING_CHARS})) AS opening FROM bugs"
)
DUPLICATES = "SELECT master, count(*) AS duplicates FROM bugs WHERE master != key GROUP BY master"

_SAMPLED_BUGS, _SAMPLED_CHARS = 200, 4000
_SHORTEST_STEM, _LONGEST_ENDING = 2, 5

NOISE = "(SELECT signature FROM corrections WHERE kind = 'noise')"
_SHOWING = "(SELECT bug_id FROM bug_signatures WHERE signature_id = ?)"


def state_key(table: str) -> str:
    """A bug's status and resolution as one value, to compare with `states`."""
    return f"ifnull({table}.status, '') || '/' || ifnull({table}.resolution, '')"


def states(sql: Connection, *, closed: bool) -> str:
    """The `state_key`s of closed or of open bugs, as a parameter for IN_LIST."""
    rows = sql.execute(f"SELECT status, resolution, {state_key('bugs')} FROM bugs GROUP BY 1, 2")
    return as_list(key for status, resolution, key in rows if is_closed(status, resolution) == closed)


def all_of(words: Iterable[str]) -> str:
    """A full-text query in which no word is an operator."""
    return " ".join('"{}"'.format(word.replace('"', '""').replace("\0", " ")) for word in words)


def summaries(sql: Connection, keys: Iterable[str]) -> dict[str, Row]:
    return {row["key"]: row for row in sql.execute(f"{SUMMARY} WHERE key {IN_LIST}", [as_list(keys)])}


def linking_to(sql: Connection, key: str) -> list[Row]:
    query = f"{SUMMARY} WHERE id IN (SELECT bug_id FROM links WHERE target = ?) ORDER BY created LIMIT 50"
    return sql.execute(query, [key]).fetchall()


def completions(sql: Connection, before: list[str], start: str) -> list[str]:
    """The words that begin with `start`, commonest first. Titles with the words `before` are preferred."""
    shape = re.compile(rf"(?<![^\W_]){re.escape(start)}[^\W_]*", re.IGNORECASE)
    # The index holds stems, and "runnin" is no prefix of "run".
    stems = [start[:n] for n in range(len(start), max(len(start) - _LONGEST_ENDING, _SHORTEST_STEM) - 1, -1)]
    for field, words in (("title", before), ("title", []), ("description", [])):
        for stem in stems:
            texts = column(
                sql,
                f"SELECT substr({field}, 1, {_SAMPLED_CHARS}) FROM bugs WHERE id IN (SELECT rowid"
                f" FROM bugs_fts WHERE bugs_fts MATCH ? ORDER BY rowid DESC LIMIT {_SAMPLED_BUGS})",
                " ".join(f"{field}: {all_of([word])}" for word in [*words, stem]) + "*",
            )
            if found := Counter(word.lower() for text in texts for word in shape.findall(text)):
                return [word for word, _ in found.most_common()]
    return []


def signature(sql: Connection, number: int) -> Row | None:
    query = f"SELECT text, sample, text IN {NOISE} AS noise FROM signatures JOIN bug_signatures"
    found: Row | None = sql.execute(f"{query} ON signature_id = id WHERE id = ? LIMIT 1", [number]).fetchone()
    return found


def bugs_showing(sql: Connection, number: int) -> list[Row]:
    return sql.execute(f"{SUMMARY} WHERE id IN {_SHOWING} ORDER BY created DESC, key", [number]).fetchall()


def releases_showing(sql: Connection, number: int) -> list[Row]:
    return sql.execute(
        "SELECT versions.version, count(DISTINCT bug_id) AS bugs, min(created) AS first, max(created) AS last"
        f" FROM versions JOIN bugs ON id = bug_id WHERE bug_id IN {_SHOWING} AND +kind = 'affected'"
        " GROUP BY 1 ORDER BY bugs DESC, last DESC",
        [number],
    ).fetchall()
