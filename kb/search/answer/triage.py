"""Pairs of open bugs that are probably duplicates of each other."""

from collections.abc import Iterator

from kb.index.view import Index
from kb.results import Progress
from kb.search.answer import judged
from kb.search.judge.evidence import of_words
from kb.search.read.request import as_request
from kb.store import reading, search_queries
from kb.store.corrections import Corrections
from kb.store.database import Connection, Database

PROBABLE = 0.5

_BATCH_BUGS = 200


def triage(database: Database, index: Index, progress: Progress | None) -> int:
    database.require_writable()
    with database.reading() as connection:
        open_ids = search_queries.open_bugs(connection)
    pairs: dict[tuple[str, str], tuple[float, str]] = {}
    still_open = set(open_ids)
    # A transaction for each batch, so that a long run does not keep writers from their checkpoint.
    for start in range(0, len(open_ids), _BATCH_BUGS):
        with database.reading() as connection:
            batch = open_ids[start : start + _BATCH_BUGS]
            for keys, found in _pairs(connection, index, batch, still_open):
                pairs[keys] = max(found, pairs.get(keys, found))
        if progress:
            progress(start + len(batch), len(open_ids))
    with database.writing() as connection:
        stored = search_queries.replace_triage(connection, pairs)
    database.checkpoint()
    return stored


def _pairs(
    connection: Connection, index: Index, bug_ids: list[int], open_ids: set[int]
) -> Iterator[tuple[tuple[str, str], tuple[float, str]]]:
    """The keys of a bug and of its earlier twin, with the confidence and the reason."""
    marks = Corrections(connection)
    apart = marks.apart | marks.skipped
    for bug_id, bug in reading.load(connection, bug_ids, comments=False).items():
        view = index.view(connection, exclude=bug_id, now=bug.created)
        case = judged(view, as_request(bug), marks, 2)
        for candidate in case.candidates:
            linked = candidate.family == view.family[bug_id]
            if linked or candidate.confidence < PROBABLE or candidate.bug_id not in open_ids:
                continue
            other = case.bug(candidate)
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
