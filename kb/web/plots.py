"""A failure's runs over time: by day or, where all ran within two days, run by run."""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import timedelta
from typing import NamedTuple

from kb import RecordedRun

_MOST_COLUMNS = 60
_FEWEST_COLUMNS = 14
_FEWEST_DAYS = 2
_LEAST_HEIGHT = 5


class Hit(NamedTuple):
    column: int
    height: int
    """In hundredths of the highest column."""
    label: str
    runs: int
    of: int


class Bars(NamedTuple):
    track: str
    """An SVG path for all runs of the failure's jobs. A column is 10 wide and at most 100 high."""
    hits: list[Hit]


class Plot:
    """The same columns for every failure of a page, so that their plots can be compared."""

    def __init__(self, runs: Sequence[RecordedRun]) -> None:
        """The latest run comes first."""
        self._runs = runs
        last = runs[0].recorded
        span = (last.date() - runs[-1].recorded.date()).days
        if span >= _FEWEST_DAYS:
            days = span // _MOST_COLUMNS + 1
            ages = [(last.date() - run.recorded.date()).days // days for run in runs]
            self.width = max(ages[-1] + 1, _FEWEST_COLUMNS)
            before = (timedelta((age + 1) * days - 1) for age in reversed(range(self.width)))
            starts = [str(last.date() - min(gap, last.date() - last.date().min)) for gap in before]
            self._labels = {n: f"From {start}" if days > 1 else start for n, start in enumerate(starts)}
            self._column = {run.name: self.width - 1 - age for run, age in zip(runs, ages, strict=True)}
            self.ends = starts[0], str(last.date())
        else:
            together = (len(runs) - 1) // _MOST_COLUMNS + 1
            self._column = {run.name: place // together for place, run in enumerate(reversed(runs))}
            self.width = self._column[runs[0].name] + 1
            prefix = "From " if together > 1 else ""
            self._labels = {self._column[run.name]: f"{prefix}{run.recorded:%Y-%m-%d %H:%M}" for run in runs}
            self.ends = f"{runs[-1].recorded:%Y-%m-%d %H:%M}", f"{last:%H:%M}"

    def bars(self, hit: Sequence[RecordedRun], jobs: Collection[str | None]) -> Bars:
        totals = Counter(self._column[run.name] for run in self._runs if run.job in jobs)
        hits = Counter(self._column[run.name] for run in hit)
        top = max(totals.values())

        def height(count: int) -> int:
            return max(100 * count // top, _LEAST_HEIGHT)

        track = "".join(f"M{10 * column + 1} 100v-{height(n)}h8V100z" for column, n in totals.items())
        return Bars(
            track, [Hit(c, height(n), self._labels[c], n, totals[c]) for c, n in sorted(hits.items())]
        )
