"""Pairs of open bugs that are probably duplicates of each other."""

from collections.abc import Iterator
from sqlite3 import Connection

from kb.index.view import Index
from kb.results import Progress
from kb.search.answer import as_request
from kb.search.judge.evidence import of_words
from kb.search.rank.model import Models, models
from kb.search.rank.ranking import compare_with_shortlist, rank
from kb.search.read.query import whole_query
from kb.store import reading
from kb.store.corrections import Corrections
from kb.store.database import Database
from kb.store.sql import column

PROBABLE = 0.5

_OPEN = "resolution IS NULL AND upper(coalesce(status, '')) NOT IN ('CLOSED', 'RESOLVED', 'DONE', 'VERIFIED')"
_BATCH_BUGS = 200


def triage(database: Database, index: Index, progress: Progress | None) -> int:
    database.require_writable()
    with database.reading() as connection:
        open_ids: list[int] = column(connection, f"SELECT id FROM bugs WHERE {_OPEN} ORDER BY id")
    pairs: dict[tuple[str, str], tuple[float, str]] = {}
    still_open = set(open_ids)
    # A transaction for each batch, so that a long run does not keep writers from their checkpoint.
    for start in range(0, len(open_ids), _BATCH_BUGS):
        with database.reading() as connection:
            batch = open_ids[start : start + _BATCH_BUGS]
            for keys, found in _pairs(connection, index, models(connection), batch, still_open):
                pairs[keys] = max(found, pairs.get(keys, found))
        if progress:
            progress(start + len(batch), len(open_ids))
    with database.writing() as connection:
        connection.execute("DELETE FROM triage")
        stored = connection.executemany(
            "INSERT INTO triage SELECT later.id, earlier.id, ?, ? FROM bugs later, bugs earlier"
            " WHERE later.key = ? AND earlier.key = ?",
            [(*found, *keys) for keys, found in pairs.items()],
        ).rowcount
    database.checkpoint()
    return max(stored, 0)


def _pairs(
    connection: Connection, index: Index, fitted: Models, bug_ids: list[int], open_ids: set[int]
) -> Iterator[tuple[tuple[str, str], tuple[float, str]]]:
    """The keys of a bug and of its earlier twin, with the confidence and the reason."""
    apart = Corrections(connection).apart
    for bug_id, bug in reading.load(connection, bug_ids, comments=False).items():
        asked = as_request(bug)
        view = index.view(connection, exclude=bug_id, now=bug.created)
        comparison = compare_with_shortlist(
            whole_query(asked.title, asked.text, asked.signatures, asked.hints), view
        )
        for candidate in rank(comparison, fitted[comparison.terms.query.kind], 2) if comparison else ():
            linked = candidate.family == view.family[bug_id]
            if linked or candidate.confidence < PROBABLE or candidate.bug_id not in open_ids:
                continue
            other = reading.load(connection, [candidate.bug_id], comments=False)[candidate.bug_id]
            if frozenset((bug.key, other.key)) not in apart:
                why = "; ".join(
                    "alike titles" if evidence.kind == "title" else f"shared terms: {evidence.query}"
                    for evidence in of_words(candidate, other)
                )
                is_later = (str(bug.created), bug.key) > (str(other.created), other.key)
                yield (
                    (bug.key, other.key) if is_later else (other.key, bug.key),
                    (round(candidate.confidence, 4), why),
                )
