"""Stored bugs as the requests that they once were, each to be asked of what was known before it."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ingest.logs import split_prose
from ingest.logs.vocabulary import NO_HEADER
from kb.index import vector_upkeep
from kb.index.vectors import Vectors
from kb.index.view import DAY, Index, View
from kb.results import Progress
from kb.search.rank.features import Features
from kb.search.rank.ranking import compare_with_shortlist
from kb.search.read.noise import without_noise
from kb.search.read.query import KINDS, Hints, Kind, whole_query
from kb.search.read.request import Request, as_request, read_request
from kb.search.retrieve.seen_errors import SeenErrors
from kb.store import reading, search_queries
from kb.store.corrections import Corrections
from kb.store.database import Connection

_HINTED_ONE_IN = 3
_LONGEST_LAG = 1000 * DAY

duplicates = search_queries.duplicates


@dataclass(frozen=True)
class Example:
    bug_id: int
    is_duplicate: bool
    kind: Kind
    features: Features
    leading_weight: float
    families: NDArray[np.int32]
    right: np.ndarray
    """Which shortlisted bugs are of the asker's family."""


def fresh(connection: Connection, among: Sequence[int], most: int) -> list[int]:
    """Unlinked bugs, spread over the time of those in `among`, and all marked `not-duplicate`."""
    found = search_queries.unlinked_between(connection, among)
    apart = [key for pair in Corrections(connection).apart for key in pair]
    return list(dict.fromkeys([*_spread(found, most), *search_queries.unlinked_of(connection, apart)]))


def fresh_with_errors(connection: Connection, among: Sequence[int], most: int) -> list[int]:
    found = search_queries.unlinked_between(connection, among)
    return _spread(search_queries.with_signatures(connection, found), most)


def _spread(bug_ids: list[int], most: int) -> list[int]:
    return [bug_ids[n * len(bug_ids) // most] for n in range(most)] if len(bug_ids) > most else bug_ids


class Replay:
    """Shows each bug the base as it stood: without later bugs, comments, closings and duplicate links.

    Ask oldest first: the word vectors are fitted again as the base grows, to the earlier bugs alone.
    """

    def __init__(self, connection: Connection, index: Index) -> None:
        self._connection, self._index = connection, index
        self._corrections = Corrections(connection)
        self.family = index.view(connection).family
        """By bug, with today's links."""
        self._vectors: Vectors | None = None
        self._tried_at = 0
        self._linked = np.full(len(self.family), -np.inf)
        for bug_id, moment in search_queries.linking_times(connection):
            self._linked[bug_id] = moment

    def oldest_first(self, bug_ids: Iterable[int]) -> list[int]:
        return sorted(bug_ids, key=self._index.view(self._connection).created.item)

    def asked(self, bug_id: int, lag: float = 0.0) -> tuple[Request, View]:
        """`lag` is for how many seconds the base has had new bugs, but no news of the others."""
        bug = reading.load(self._connection, [bug_id], comments=False)[bug_id]
        view = self._index.view(self._connection, before=bug.created)
        if vector_upkeep.is_due(self._tried_at, view.count):
            self._vectors, self._tried_at = vector_upkeep.fit(view), view.count
        view.vectors = self._vectors
        view.cutoff -= lag
        alone = len(self.family) + np.arange(len(self.family), dtype=self.family.dtype)
        view.family = np.where(self._linked < view.cutoff, self.family, alone)
        return as_request(bug), view

    def examples(self, bug_id: int, modes: Sequence[Kind], *, is_duplicate: bool) -> Iterator[Example]:
        """Every other bug asks a base that lags, so that the fit also serves exports without history."""
        request, view = self.asked(bug_id, bug_id % 2 * random.Random(bug_id).uniform(0, _LONGEST_LAG))
        request = without_noise(request, self._corrections)
        hints = request.hints if bug_id % _HINTED_ONE_IN == 0 else Hints()
        for mode, text, title in _ways_to_ask(request):
            if mode not in modes:
                continue
            asked = request if mode == "report" else read_request(text, title, hints)
            query = whole_query(asked.title, asked.text, asked.signatures, asked.hints)
            if comparison := compare_with_shortlist(query, view, SeenErrors(view, asked.signatures)):
                features: Features = {
                    name: values.astype(np.float16) for name, values in comparison.features.items()
                }
                families, right = (
                    view.family[comparison.ids],
                    self.family[comparison.ids] == self.family[bug_id],
                )
                yield Example(
                    bug_id, is_duplicate, query.kind, features, comparison.leading_weight, families, right
                )

    def lessons(
        self, most_duplicates: int, most_fresh: int, progress: Progress | None = None
    ) -> list[Example]:
        """The examples of the latest duplicates, and of fresh bugs from their time, oldest first."""
        linked = duplicates(self._connection, most_duplicates)
        modes: dict[int, tuple[Kind, ...]] = dict.fromkeys(linked, KINDS)
        modes |= dict.fromkeys(fresh(self._connection, linked, most_fresh), ("title", "report", "text"))
        # Few bugs hold an error, so those are drawn by themselves.
        for bug_id in fresh_with_errors(self._connection, linked, most_fresh):
            modes[bug_id] = (*modes.get(bug_id, ()), "log", "error")
        found: list[Example] = []
        for done, bug_id in enumerate(self.oldest_first(modes), 1):
            found += self.examples(bug_id, modes[bug_id], is_duplicate=modes[bug_id] is KINDS)
            if progress:
                progress(done, len(modes))
        return found


def _ways_to_ask(request: Request) -> Iterator[tuple[Kind, str, str]]:
    if request.title:
        yield "title", "", request.title
    if not request.text.strip():
        return
    if request.title:
        yield "report", request.text, request.title
    yield "text", request.text, ""
    output = [
        line
        for line in split_prose(request.text)[1].split("\n")
        if not line.rstrip().endswith((";", "{", "}"))
    ]
    samples = [signature.sample for signature in request.signatures[:2]]
    for log in dict.fromkeys(("\n".join(output), "\n".join(samples))):
        if log.count("\n") > 1:
            yield "log", log, ""
    for signature in request.signatures[:2]:
        if not signature.text.startswith(NO_HEADER):
            yield "error", signature.sample.partition("\n")[0], ""
