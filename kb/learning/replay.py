"""Stored bugs as the requests that they once were, each to be asked of what was known before it."""

from collections.abc import Iterable, Sequence

import numpy as np

from kb.index import vector_upkeep
from kb.index.vectors import Vectors
from kb.index.view import Index, View
from kb.search.read.request import Request, as_request
from kb.store import reading, search_queries
from kb.store.corrections import Corrections
from kb.store.database import Connection

duplicates = search_queries.duplicates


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
        self.family = index.view(connection).family
        """By bug, with today's links."""
        self._vectors: Vectors | None = None
        self._tried_at = 0
        self._linked = np.full(len(self.family), -np.inf)
        for bug_id, moment in search_queries.linking_times(connection):
            self._linked[bug_id] = moment
        latest = duplicates(connection, 1)
        self.triaged_until = float(index.view(connection).created[latest[0]]) if latest else 0.0
        """When the last known duplicate was filed."""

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
