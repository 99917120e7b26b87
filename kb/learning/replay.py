"""Stored bugs as the questions that they once were, each to be asked of what was filed before it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ingest.logs import find_signatures, split_prose
from ingest.model import Bug
from kb.index.view import Index, View
from kb.index.writer import Integers
from kb.search.answer import as_request
from kb.search.rank.features import Features
from kb.search.rank.ranking import compare_with_shortlist
from kb.search.read.noise import without_noise
from kb.search.read.query import Hints, Kind, Query
from kb.search.read.request import Request
from kb.store import reading, search_queries
from kb.store.corrections import Corrections
from kb.store.database import Connection

_HINTED_ONE_IN = 3

duplicates = search_queries.duplicates


@dataclass(frozen=True)
class Example:
    bug_id: int
    kind: Kind
    features: Features
    families: Integers
    right: np.ndarray
    """Which shortlisted bugs are of the asker's family."""


def fresh(connection: Connection, among: Sequence[int], most: int) -> list[int]:
    """Unlinked bugs, spread over the time of those in `among`, and all marked `not-duplicate`."""
    found = search_queries.unlinked_between(connection, among)
    apart = [key for pair in Corrections(connection).apart for key in pair]
    spread = [found[n * len(found) // most] for n in range(most)] if len(found) > most else found
    return list(dict.fromkeys([*spread, *search_queries.unlinked_of(connection, apart)]))


def replay(connection: Connection, index: Index, bug_ids: Sequence[int]) -> Iterator[tuple[int, Bug, View]]:
    for bug_id in bug_ids:
        bug = reading.load(connection, [bug_id], comments=False)[bug_id]
        yield bug_id, bug, index.view(connection, before=bug.created)


def examples(bug_id: int, bug: Bug, view: View, kinds: Sequence[Kind]) -> Iterator[Example]:
    for query in _queries(bug_id, without_noise(as_request(bug), Corrections(view.connection))):
        if query.kind in kinds and (comparison := compare_with_shortlist(query, view)):
            families = view.family[comparison.ids].astype(np.int64)
            features = {name: values.astype(np.float32) for name, values in comparison.features.items()}
            yield Example(bug_id, query.kind, features, families, families == view.family[bug_id])  # type: ignore[arg-type]


def _queries(bug_id: int, asked: Request) -> Iterator[Query]:
    """Each way in which its reporter might have asked."""
    hints = asked.hints if bug_id % _HINTED_ONE_IN == 0 else Hints()
    if asked.title:
        yield Query("title", asked.title, "", [], hints)
    if not asked.text.strip():
        return
    if asked.title:
        yield Query("report", asked.title, asked.text, asked.signatures, asked.hints)
    yield Query("text", "", asked.text, asked.signatures, hints)
    log = "\n".join(
        line for line in split_prose(asked.text)[1].split("\n") if not line.rstrip().endswith((";", "{", "}"))
    )
    for text in dict.fromkeys(
        (log if log.count("\n") > 1 else "", "\n".join(s.sample for s in asked.signatures[:2]))
    ):
        if text:
            yield Query("log", "", text, find_signatures(text), hints)
