"""The recorded runs in their order, and whether a failure has stopped among them."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import timedelta
from math import exp, lgamma

from kb.results import RecordedRun

UNLIKELY = 0.02
"""A failure has stopped when chance would give so long a pause at most this often."""

_PRIOR = 0.5
_RECENT_HITS = 20
"""A job's earlier rate is that since this many hits ago, so that it follows a failure that got worse."""
_RETIRED = timedelta(days=14)
"""A job that has not run for so long is not waited for."""


class Timeline:
    """A run's age is its place in `runs`: the latest has 0. Lists of ages are sorted."""

    def __init__(self, runs: Mapping[int, RecordedRun]) -> None:
        self.runs = list(runs.values())
        self.ids = list(runs)
        self._age = {run_id: age for age, run_id in enumerate(runs)}
        self._of_job = self._by_job(range(len(runs)))

    def ages(self, run_ids: Iterable[int]) -> list[int]:
        return sorted(map(self._age.__getitem__, run_ids))

    def of_jobs(self, jobs: Collection[str | None]) -> list[RecordedRun]:
        return [run for run in self.runs if run.job in jobs]

    def latest_of(self, job: str | None) -> RecordedRun:
        return self.runs[self._of_job[job][0]]

    def pause(self, hits: Sequence[int]) -> int:
        """How many runs of its jobs have come since the failure's last hit."""
        return sum(bisect_left(self._of_job[job], hits[0]) for job in {self.runs[age].job for age in hits})

    def has_stopped(self, hits: Sequence[int]) -> bool:
        """Each job has a rate of its own, and must have run since it had the failure."""
        chance = 1.0
        for job, own_hits in self._by_job(hits).items():
            ages = self._of_job[job]
            is_retired = self.runs[0].recorded - self.latest_of(job).recorded > _RETIRED
            if own_hits[0] == ages[0] and not is_retired:
                return False
            pause = bisect_left(ages, hits[0])
            recent = own_hits[:_RECENT_HITS]
            # One hit has no rate but that among all the runs before it.
            earlier = bisect_right(ages, recent[-1]) if len(recent) > 1 else len(ages)
            chance *= chance_of_pause(len(recent), earlier - pause, pause)
        return chance <= UNLIKELY

    def _by_job(self, ages: Iterable[int]) -> dict[str | None, list[int]]:
        by_job = defaultdict(list)
        for age in ages:
            by_job[self.runs[age].job].append(age)
        return by_job


def chance_of_pause(hits: int, runs: int, pause: int) -> float:
    """The chance of `pause` runs without a hit, after `hits` in `runs`, if nothing has changed.

    A few runs say little of a rate, so every rate counts by its likelihood. That is the beta-binomial
    distribution, here with Jeffreys' prior. The first hit only started the count, and is left out.
    """
    with_it = hits - 1 + _PRIOR
    without = runs - hits + _PRIOR
    total = with_it + without
    return exp(lgamma(without + pause) - lgamma(without) - lgamma(total + pause) + lgamma(total))
