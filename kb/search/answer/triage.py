"""Pairs of open bugs that are probably duplicates of each other."""

from collections.abc import Collection

from ingest.model import Bug
from kb.index.view import Index
from kb.results import Progress
from kb.results.brief import BugName
from kb.results.reports import DuplicatePair
from kb.search.answer import judged
from kb.search.judge.evidence import of_words
from kb.search.read.request import as_request
from kb.store import copies, reading
from kb.store import triage as stored
from kb.store.corrections import Corrections
from kb.store.database import Connection, Database
from kb.store.triage import FoundPairs

PROBABLE = 0.5

_BATCH_BUGS = 25


def triage(database: Database, index: Index, full: bool, progress: Progress | None) -> int:
    """Compare the open bugs that are new or changed with all others. Gives how many pairs then wait."""
    database.require_writable()
    with database.reading() as connection:
        revisions = stored.open_bugs(connection)
        compared = {} if full else stored.compared(connection)
    changed = [bug_id for bug_id, revision in revisions.items() if compared.get(bug_id) != revision]
    found_from: dict[int, FoundPairs] = {}
    # Each batch is stored by itself, so that writers need not wait and an interrupted search resumes.
    for start in range(0, len(changed), _BATCH_BUGS):
        if progress:
            progress(start, len(changed))
        batch = changed[start : start + _BATCH_BUGS]
        with database.reading() as connection:
            # A pair may be found from only one of its ends, so it is dropped only if neither finds it.
            asked = (stored.partners(connection, batch) & revisions.keys()).union(batch)
            marks = Corrections(connection)
            for bug_id, bug in reading.load(connection, asked - found_from.keys(), comments=False).items():
                found_from[bug_id] = _pairs(connection, index, marks, bug_id, bug, revisions)
        pairs = _surest([found_from.get(bug_id, {}) for bug_id in asked])
        with database.writing() as connection:
            stored.renew(connection, {bug_id: revisions[bug_id] for bug_id in batch}, pairs)
    with database.writing() as connection:
        stored.finish(connection)
        waiting = sum(not pair.skipped for pair in stored.queue(connection))
    if progress:
        progress(len(changed), len(changed))
    database.checkpoint()
    return waiting


def best_pairs(connection: Connection, limit: int) -> list[DuplicatePair]:
    pairs = [pair for pair in stored.queue(connection) if not pair.skipped][:limit]
    held = copies.revisions(connection, {key for pair in pairs for key in (pair.later, pair.earlier)})
    bugs = reading.load(connection, [bug_id for bug_id, _ in held.values()], comments=False).values()
    names = {bug.key: BugName(bug.key, bug.id, bug.title, bug.url, private=bug.private) for bug in bugs}
    return [
        DuplicatePair(names[pair.later], names[pair.earlier], pair.confidence, pair.why) for pair in pairs
    ]


def _surest(findings: list[FoundPairs]) -> FoundPairs:
    pairs: FoundPairs = {}
    for finding in findings:
        for keys, found in finding.items():
            pairs[keys] = max(found, pairs.get(keys, found))
    return pairs


def _pairs(
    connection: Connection, index: Index, marks: Corrections, bug_id: int, bug: Bug, open_ids: Collection[int]
) -> FoundPairs:
    view = index.view(connection, exclude=bug_id, now=bug.created)
    case = judged(view, as_request(bug), marks, 2)
    pairs: FoundPairs = {}
    for candidate in case.candidates:
        linked = candidate.family == view.family[bug_id]
        if linked or candidate.confidence < PROBABLE or candidate.bug_id not in open_ids:
            continue
        other = case.bug(candidate)
        why = "; ".join(
            "alike titles" if evidence.kind == "title" else f"shared terms: {evidence.query}"
            for evidence in of_words(candidate, other)
        )
        is_later = (str(bug.created), bug.key) > (str(other.created), other.key)
        keys = (bug.key, other.key) if is_later else (other.key, bug.key)
        pairs[keys] = round(float(candidate.confidence), 4), why
    return pairs
