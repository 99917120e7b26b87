"""Bugs as the site lists them: by key, by the start of a word and by signature."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from sqlite3 import Connection, Row
from typing import NamedTuple

from ingest.model import Bug
from kb.store.family_facts import load_families
from kb.store.full_text import all_of
from kb.store.listing import row_ids
from kb.store.releases import by_release
from kb.store.sql import IN_LIST, as_list, column

OPENING_CHARS = 200
SUMMARY = (
    "SELECT id, key, title, status, resolution, created, product, component, family, master,"
    f" iif(title != '', NULL, substr(description, 1, {OPENING_CHARS})) AS opening FROM bugs"
)


_LATEST_FIXES = 30
_SAMPLED_BUGS = 200
_SAMPLED_CHARS = 4000
_SHORTEST_STEM = 2
_LONGEST_ENDING = 5

NOISE = "(SELECT signature FROM corrections WHERE kind = 'noise')"
_SHOWING = "(SELECT bug_id FROM bug_signatures WHERE signature_id = ?)"


class ListedBug(NamedTuple):
    bug: Bug
    fixed_in: list[str]
    duplicates: int


class ReleaseBar(NamedTuple):
    version: str
    bugs: int
    first: str
    last: str
    """When the first and the last of those bugs were filed; empty if none has a date."""


def listed(sql: Connection, keys: list[str]) -> list[ListedBug]:
    bug_ids = row_ids(sql, keys)
    families = load_families(sql, bug_ids)
    rows = []
    for bug_id in bug_ids:
        if family := families.get(bug_id):
            bug = family.members[bug_id]
            duplicates = sum(family.masters[other] == bug.key for other in family.members if other != bug_id)
            rows.append(ListedBug(bug, family.fixed_in, duplicates))
    return rows


def latest_fixes(sql: Connection) -> list[Row]:
    """The changes that fixed the bugs which were stored last, each with the key of its bug."""
    query = "SELECT key, changes.url FROM changes CROSS JOIN bugs ON id = bug_id WHERE role = 'fix'"
    return sql.execute(f"{query} ORDER BY bug_id DESC LIMIT {_LATEST_FIXES}").fetchall()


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


def releases_showing(sql: Connection, number: int) -> list[ReleaseBar]:
    """The release with the most such bugs comes first."""
    query = (
        "SELECT versions.version, bug_id, created FROM versions JOIN bugs ON id = bug_id"
        f" WHERE bug_id IN {_SHOWING} AND +kind = 'affected' ORDER BY 1"
    )
    named = defaultdict(set)
    for version, bug_id, created in sql.execute(query, [number]):
        named[version].add((bug_id, created))
    bars = []
    for version, bugs in by_release(named).items():
        dates = [created for _, created in bugs if created]
        bars.append(ReleaseBar(version, len(bugs), min(dates, default=""), max(dates, default="")))
    return sorted(bars, key=lambda bar: (bar.bugs, bar.last), reverse=True)
