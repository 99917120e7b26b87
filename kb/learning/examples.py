"""Puts the askers' requests to the base, and keeps what the fit needs of each shortlist."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from random import Random
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ingest.model import Bug
from kb.index.packing import Integers
from kb.index.view import DAY, Index, View
from kb.learning import askers, replay
from kb.results import Progress
from kb.search.judge.shared_failure import SharedFailure, shared_failures
from kb.search.judge.standing import Contest, contest_of
from kb.search.rank import compare_with_shortlist
from kb.search.read.noise import without_noise
from kb.search.read.query import KINDS, Hints, Kind, whole_query
from kb.search.read.request import Request, as_request
from kb.search.retrieve.seen_errors import SeenErrors
from kb.store import reading, search_queries
from kb.store.corrections import Corrections
from kb.store.database import Connection

Asker = Literal["filing", "late report", "met again", "typed", "pair"]

_HINTED_ONE_IN = 3
_LONGEST_LAG = 1000 * DAY
_SMALL_BASES = (5, 150)
_SHARE_OF_SMALL_BASES = 0.25


@dataclass(frozen=True)
class Example:
    asker: Asker
    bug_id: int
    has_twin: bool
    """Whether the base holds a bug of the asker's family."""
    in_small_base: bool
    kind: Kind
    ids: Integers
    contest: Contest
    shared: list[SharedFailure]
    right: NDArray[np.bool_]
    """Which shortlisted bugs are of the asker's family."""


class Examples:
    def __init__(self, connection: Connection, index: Index) -> None:
        self._connection = connection
        self._index = index
        self._corrections = Corrections(connection)
        self._past = replay.Replay(connection, index)

    def at_filing(
        self, most_duplicates: int, most_fresh: int, progress: Progress | None = None
    ) -> Iterator[Example]:
        """The latest duplicates, and fresh bugs from their time, each on its own day. Oldest first."""
        linked = replay.duplicates(self._connection, most_duplicates)
        kinds: dict[int, tuple[Kind, ...]] = dict.fromkeys(linked, KINDS)
        for bug_id in replay.fresh(self._connection, linked, most_fresh):
            kinds[bug_id] = ("title", "report", "text")
        # Few bugs hold an error, so those are drawn by themselves.
        for bug_id in replay.fresh_with_errors(self._connection, linked, most_fresh):
            kinds[bug_id] = (*kinds.get(bug_id, ()), "log", "error")
        for done, bug_id in enumerate(self._past.oldest_first(kinds), 1):
            yield from self._as_filed(bug_id, kinds[bug_id], has_twin=kinds[bug_id] is KINDS)
            if progress:
                progress(done, len(kinds))

    def _as_filed(self, bug_id: int, kinds: Sequence[Kind], *, has_twin: bool) -> Iterator[Example]:
        """Every other bug asks a base that lags, so that the fit also serves exports without history."""
        dice = Random(bug_id)
        report, view = self._past.asked(bug_id, lag=bug_id % 2 * dice.uniform(0, _LONGEST_LAG))
        report = without_noise(report, self._corrections)
        hints = report.hints if bug_id % _HINTED_ONE_IN == 0 else Hints()
        for kind, request in askers.ways_to_ask(report, hints):
            if kind in kinds:
                yield from self._here_and_in_small_base("filing", bug_id, request, view, has_twin, dice)

    def late(self, count: int) -> Iterator[Example]:
        """People who ask long after a bug was filed, `count` of each sort, with and without that bug."""
        held = np.flatnonzero(self._late_view().visible).tolist()
        dice = Random(0)
        dice.shuffle(held)
        routine_lines: list[str] = []
        for bug_id in search_queries.with_signatures(self._connection, held)[:count]:
            report = as_request(self._bug(bug_id))
            if report.signatures:
                request = askers.met_again(report, routine_lines, dice)
                yield from self._with_and_without("met again", bug_id, request, dice)
                routine_lines += askers.routine_lines_of(report)
        for bug_id in held[-(count // 2) :]:
            request = askers.typed_from_memory(self._bug(bug_id), dice)
            yield from self._with_and_without("typed", bug_id, request, dice)
        for bug_id in replay.duplicates(self._connection, count // 3):
            report = as_request(self._bug(bug_id))
            yield from self._asked("late report", bug_id, report, self._late_view(bug_id), has_twin=True)

    def of_pairs(self, bug_ids: Iterable[int]) -> Iterator[Example]:
        """Each bug's report, log and first error, asked without that bug. The caller has the labels."""
        for bug_id in bug_ids:
            first_of_kind = dict(reversed(list(askers.ways_to_ask(as_request(self._bug(bug_id)), Hints()))))
            for kind, request in first_of_kind.items():
                if request.signatures and kind in ("report", "log", "error"):
                    yield from self._asked("pair", bug_id, request, self._late_view(bug_id), has_twin=False)

    def _bug(self, bug_id: int) -> Bug:
        return reading.load(self._connection, [bug_id])[bug_id]

    def _late_view(self, without: int | None = None) -> View:
        """The base up to its last known duplicate, since nobody has triaged the later bugs."""
        end = datetime.fromtimestamp(self._past.triaged_until + 1, UTC)
        return self._index.view(self._connection, before=end, exclude=without)

    def _with_and_without(
        self, asker: Asker, bug_id: int, request: Request, dice: Random
    ) -> Iterator[Example]:
        for view, has_twin in ((self._late_view(), True), (self._late_view(bug_id), False)):
            yield from self._here_and_in_small_base(asker, bug_id, request, view, has_twin, dice)

    def _here_and_in_small_base(
        self, asker: Asker, bug_id: int, request: Request, view: View, has_twin: bool, dice: Random
    ) -> Iterator[Example]:
        for example in self._asked(asker, bug_id, request, view, has_twin):
            yield example
            if dice.random() < _SHARE_OF_SMALL_BASES:
                small = view.among(self._small_base(example, view, dice))
                yield from self._asked(
                    asker, bug_id, request, small, bool(example.right.any()), is_small=True
                )

    def _small_base(self, example: Example, view: View, dice: Random) -> list[int]:
        """A small base is about one subject, so half of its bugs are near the query."""
        half = int(math.exp(dice.uniform(*map(math.log, _SMALL_BASES)))) // 2
        by_likeness = np.argsort(-example.contest.features["whole"], kind="stable")
        twins = example.ids[by_likeness[example.right[by_likeness]]].tolist()
        near = example.ids[by_likeness[~example.right[by_likeness]]].tolist()
        others = np.flatnonzero(view.visible & (self._past.family != self._past.family[example.bug_id]))
        chosen = dice.sample(near, min(len(near), half)) + twins[:1]
        chosen += others[dice.sample(range(len(others)), min(len(others), half))].tolist()
        if example.shared:
            chosen += near[:1]
        return sorted(set(chosen))

    def _asked(
        self, asker: Asker, bug_id: int, request: Request, view: View, has_twin: bool, is_small: bool = False
    ) -> list[Example]:
        """One example, or none if no bug shares a word."""
        query = whole_query(request.title, request.text, request.signatures, request.hints)
        comparison = compare_with_shortlist(query, view, SeenErrors(view, request.signatures))
        if not comparison:
            return []
        compact = {name: values.astype(np.float16) for name, values in comparison.features.items()}
        contest = contest_of(comparison)._replace(features=compact)
        right = self._past.family[comparison.ids] == self._past.family[bug_id]
        shared = shared_failures(comparison)
        return [
            Example(asker, bug_id, has_twin, is_small, query.kind, comparison.ids, contest, shared, right)
        ]
