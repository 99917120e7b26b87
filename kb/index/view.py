"""Reading the index: the part held in memory, and one lookup's view of it."""

import threading
import time
from copy import copy
from datetime import datetime
from functools import cached_property
from sqlite3 import Connection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kb.index import documents, postings, vocabulary
from kb.index.arrays import CREATED, FAMILY, FREQUENCY
from kb.index.document import FULL_IMPACT
from kb.index.packing import Integers
from kb.index.terms import Hashes
from kb.index.vectors import Vectors
from kb.store import search_queries
from kb.store.sql import get_setting

Floats = NDArray[np.floating[Any]]

DAY = 86_400.0
EXACT_HISTORY_BUGS = 100_000
"""With more bugs than this hidden by `before`, word frequencies are those of the whole base."""

_BUGS_AT_ONCE = 4096
_UNDATED_AGE_DAYS = 90.0
_LATEST_BUGS = 20
_LONG_SILENCE_DAYS = 90
_MOST_OF_A_RELEASE = 0.75
_KEPT_VERSIONS = 1000


class Snapshot:
    """The arrays as of one generation. Shared between threads, so never changed."""

    generation: int

    def __init__(self, connection: Connection, generation: int, earlier: "Snapshot | None") -> None:
        if earlier and not get_setting(connection, "rebuilt", 0) <= earlier.generation < generation:
            earlier = None
        since = earlier.generation if earlier else -1
        self.generation = generation
        self.frequency: NDArray[np.int32] = FREQUENCY.read(
            connection, earlier.frequency if earlier else None, since
        )
        self.created: Floats = CREATED.read(connection, earlier.created if earlier else None, since)
        self.family: NDArray[np.int32] = FAMILY.read(connection, earlier.family if earlier else None, since)
        self.vectors = Vectors.read(connection)
        self.held = self.family > 0
        self.count = int(self.held.sum())
        self.timeline = np.sort(self.created[self.held & ~np.isnan(self.created)])
        self._by_version: dict[str, Integers] = {}
        self._lock = threading.Lock()
        self._newest_terms: list[NDArray[np.uint32]] = []
        self._last_history = 0, self.frequency
        self._last_recency = (np.nan, np.nan), np.zeros(0, np.float32)

    def recency(self, now: float, newest: float) -> NDArray[np.float32]:
        """Kept, since `now` changes only when a bug is added."""
        last, discount = self._last_recency
        if last != (now, newest):
            days = np.abs((now - np.minimum(self.created, newest)).astype(np.float32)) / np.float32(DAY)
            days[np.isnan(days)] = _UNDATED_AGE_DAYS
            discount = np.power(1 + days / 30, -0.375, dtype=np.float32)
            discount.flags.writeable = False
            self._last_recency = (now, newest), discount
        return discount

    def reported_in(self, connection: Connection, version: str) -> Integers:
        """The bugs that were reported in this version or, if none names it, in its release."""
        found = self._by_version.get(version)
        if found is None:
            found = np.array(search_queries.reported_in(connection, version), np.int64)
            if len(self._by_version) < _KEPT_VERSIONS:
                self._by_version[version] = found
        return found

    @cached_property
    def _newest_first(self) -> Integers:
        dated = np.flatnonzero(self.held & ~np.isnan(self.created))
        return dated[np.argsort(-self.created[dated])]

    def frequency_without_newest(self, connection: Connection, hidden: int) -> NDArray[np.int32]:
        """Term frequencies as they stood earlier, stepped from the last time that was asked for."""
        if not 0 < hidden <= EXACT_HISTORY_BUGS:
            return self.frequency
        with self._lock:
            unread = self._newest_first[len(self._newest_terms) : hidden].tolist()
            for start in range(0, len(unread), _BUGS_AT_ONCE):
                part = unread[start : start + _BUGS_AT_ONCE]
                owners, terms = documents.read(connection, part).counted()
                order = np.argsort(owners)
                owners, terms = owners[order], terms[order]
                edges = zip(owners.searchsorted(part), owners.searchsorted(part, "right"), strict=True)
                self._newest_terms += [terms[a:b] for a, b in edges]
            last, frequency = self._last_history
            if last != hidden:
                frequency = frequency.copy()
                between = np.concatenate(self._newest_terms[min(last, hidden) : max(last, hidden)])
                np.add.at(frequency, between, np.int32(1 if hidden < last else -1))
                self._last_history = hidden, frequency
            return frequency


class Index:
    """Keeps the snapshot between lookups, and notices writes by any process."""

    def __init__(self) -> None:
        self._snapshot: Snapshot | None = None
        self._lock = threading.Lock()

    def view(
        self,
        connection: Connection,
        *,
        before: datetime | None = None,
        exclude: int | None = None,
        now: datetime | None = None,
    ) -> "View":
        generation = get_setting(connection, "generation", 0)
        with self._lock:
            if self._snapshot is None or self._snapshot.generation != generation:
                self._snapshot = Snapshot(connection, generation, self._snapshot)
            snapshot = self._snapshot
        return View(connection, snapshot, before, exclude, now)


class View:
    """The index as if the hidden bugs had never been stored."""

    def __init__(
        self,
        connection: Connection,
        snapshot: Snapshot,
        before: datetime | None,
        exclude: int | None,
        now: datetime | None,
    ) -> None:
        self.connection, self._snapshot = connection, snapshot
        self.created, self.family = snapshot.created, snapshot.family
        self.vectors = snapshot.vectors
        self.visible: NDArray[np.bool_]
        self.cutoff = before.timestamp() if before else np.inf
        self.timeline = snapshot.timeline[: np.searchsorted(snapshot.timeline, self.cutoff)]
        hidden = len(snapshot.timeline) - len(self.timeline)
        self.visible = snapshot.held & ~(self.created >= self.cutoff) if hidden else snapshot.held
        self.frequency = snapshot.frequency_without_newest(connection, hidden)
        self.count = snapshot.count - (hidden if hidden <= EXACT_HISTORY_BUGS else 0)
        if exclude is not None and self.visible[exclude]:
            self._leave_out(exclude)
        self.asked_at = now.timestamp() if now and not before else np.inf
        """For a stored bug's own report, when it was filed. Bugs that were closed later count as open."""
        self.now = self.asked_at if self.asked_at < np.inf else self._latest_filing()
        """The moment from which ages count."""

    def _latest_filing(self) -> float:
        """When bugs last came in steadily. Neither the calendar nor one stray bug then ages all others."""
        latest = self.timeline[: np.searchsorted(self.timeline, time.time() + DAY)][-_LATEST_BUGS:]
        steady = latest[1:][np.diff(latest) <= _LONG_SILENCE_DAYS * DAY]
        if len(steady):
            return float(steady[-1])
        return float(latest[0]) if len(latest) else 0.0

    def as_aged(self, moments: Floats) -> Floats:
        """These moments, as ages count from them. Past the base's clock, all are as new as can be."""
        return np.minimum(moments, self._newest_moment)

    @property
    def _newest_moment(self) -> float:
        return self.now if self.asked_at == np.inf else np.inf

    def release_time(self, version: str) -> float | None:
        """When a release was in use: the time by which most of its bugs had been filed."""
        reported = self._snapshot.reported_in(self.connection, version)
        times = self.created[reported[self.visible[reported]]]
        times = np.sort(times[~np.isnan(times)])
        return float(times[int(_MOST_OF_A_RELEASE * (len(times) - 1))]) if len(times) else None

    def among(self, bug_ids: list[int]) -> "View":
        """The view of a base that holds only these bugs, which are too few for word vectors."""
        small = copy(self)
        small.count, small.vectors = len(bug_ids), None
        small.visible = np.zeros_like(self.visible)
        small.visible[bug_ids] = True
        counted = self.documents(bug_ids).counted()[1]
        small.frequency = np.bincount(counted, minlength=len(self.frequency)).astype(np.int32)
        created = self.created[bug_ids]
        small.timeline = np.sort(created[~np.isnan(created)])
        small.now = small._latest_filing()
        return small

    def _leave_out(self, bug_id: int) -> None:
        self.visible, self.frequency = self.visible.copy(), self.frequency.copy()
        self.visible[bug_id] = False
        self.count -= 1
        self.frequency[self.documents([bug_id]).counted()[1]] -= 1
        if not np.isnan(self.created[bug_id]):
            self.timeline = np.delete(self.timeline, np.searchsorted(self.timeline, self.created[bug_id]))

    def terms(self, hashes: Hashes) -> Integers:
        return vocabulary.term_ids(self.connection, hashes)

    def documents(self, bug_ids: list[int]) -> documents.StoredDocuments:
        """In the order of their row ids."""
        return documents.read(self.connection, bug_ids)

    def idf(self, terms: NDArray[np.integer]) -> NDArray[np.float32]:
        return self.idf_of_count(self.frequency[terms])

    def idf_and_importance(
        self, terms: NDArray[np.integer]
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """A word matters more if those who use it put it in their titles. Boilerplate never gets there."""
        holders = self.frequency.take(terms).astype(np.float32)
        titled = self.frequency[1:].take(terms).astype(np.float32)
        idf = self.idf_of_count(holders)
        return idf, idf * np.sqrt((titled + 0.4) / (holders + 4))

    def idf_of_count(self, counts: NDArray[np.number]) -> NDArray[np.float32]:
        """Smoothed as scikit-learn does."""
        return np.float32(np.log(1 + self.count) + 1) - np.log1p(counts.astype(np.float32))

    @property
    def recency(self) -> NDArray[np.float32]:
        """By bug: the discount for age with which most of the shortlist is drawn. Never changed."""
        return self._snapshot.recency(self.now, self._newest_moment)

    def scores(self, terms: Integers, weights: Floats) -> Floats:
        """By bug: the weighted sum of its impacts for these terms; 0 for a hidden bug."""
        weight_of = dict(zip(terms.tolist(), weights.tolist(), strict=True))
        scores = np.zeros(len(self.visible), np.float32)
        for segment in postings.read(self.connection, [*weight_of], self.visible):
            factors = np.array([weight_of[term] / segment.full_weight for term in segment.terms], np.float32)
            values = segment.weights
            values *= factors.repeat(segment.sizes)
            np.add.at(scores[segment.first_bug :], segment.places, values)
        if self.visible is not self._snapshot.held:
            scores *= self.visible
        return scores

    def holders(self, terms: Integers) -> dict[int, Integers]:
        """The visible bugs that hold each term."""
        return {term: rows[:, 0] for term, rows in self.postings(terms).items()}

    def postings(self, terms: Integers) -> dict[int, Integers]:
        """For each term, rows of a visible bug and its impact."""
        parts: dict[int, list[Integers]] = {}
        for segment in postings.read(self.connection, [*{*terms.tolist()}], self.visible):
            impacts = segment.weights * (FULL_IMPACT / segment.full_weight)
            rows = np.array((segment.places, impacts), np.int64).T + np.array([segment.first_bug, 0])
            ends = segment.sizes.cumsum().tolist()
            for term, start, end in zip(segment.terms, [0, *ends], ends, strict=False):
                parts.setdefault(term, []).append(rows[start:end][self.visible[rows[start:end, 0]]])
        return {term: np.concatenate(rows) for term, rows in parts.items()}
