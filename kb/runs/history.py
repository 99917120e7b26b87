"""The recorded failures, each with today's verdict and its state. The failures of one bug count as one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import islice
from typing import get_args

from ingest.errors import InputError
from ingest.logs import causes
from ingest.runs.identity import ids_in
from kb.results import (
    Failure,
    FailureDetail,
    FailureReport,
    FailureState,
    History,
    Rate,
    RecordedRun,
    RecurringFailure,
)
from kb.runs.judging import FEW_LOOKUPS, Judge, Judged, commonest, recently_common
from kb.runs.states import TrackedBug, state_and_note
from kb.runs.timeline import Timeline
from kb.store import failure_lines, kept_verdicts, runs, sources
from kb.store.family_facts import Family, load_families

STATES: tuple[FailureState, ...] = get_args(FailureState)

_MOST_SIFTED = 1000
"""So many failures are looked at for those in one state, which may all be rare ones."""


@dataclass(frozen=True)
class RunFilter:
    job: str | None
    version: str | None
    platform: str | None

    def admits(self, run: RecordedRun) -> bool:
        """Names match in any letter case, and the version 2.4 includes 2.4.1."""
        if self.version and not f"{run.version}.".startswith((f"{self.version}.", f"{self.version}-")):
            return False
        names = (self.job, run.job), (self.platform, run.platform)
        return all(asked.lower() == (own or "").lower() for asked, own in names if asked)


class Recorded:
    """The recorded failures as one transaction sees them."""

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._connection = judge.connection
        self._families: dict[str, tuple[int, Family]] = {}
        self._runs_with = cache(partial(runs.runs_with, judge.connection))

    @cached_property
    def _timeline(self) -> Timeline:
        return Timeline(runs.latest(self._connection))

    def report(
        self, only: RunFilter, state: str | None, last: int, limit: int, at_once: bool
    ) -> FailureReport:
        """The filter chooses the runs that are counted. A failure's state rests on all its runs."""
        if state is not None and state not in STATES:
            raise InputError(f"state must be one of {', '.join(STATES)}, not {state!r}")
        timeline = self._timeline
        admitted = (pair for pair in zip(timeline.ids, timeline.runs, strict=True) if only.admits(pair[1]))
        counted = dict(islice(admitted, min(last, len(timeline.runs))))
        ranked = list(commonest(self._connection, counted))
        judged = self._judged(ranked[: max(limit, _MOST_SIFTED) if state else limit], at_once)
        ages = timeline.ages(counted)
        listed = [self._followed(group, ages) for group in self._by_bug(judged)]
        listed = [found for found in listed if state in (None, found.state)]
        listed.sort(key=lambda found: (STATES.index(found.state), -len(found.runs)))
        return FailureReport(
            runs=list(counted.values()),
            failures=listed[:limit],
            left_out=len(ranked) - len(judged) + len(listed[limit:]),
            outdated=sum(not one.is_current for one in judged),
        )

    def failure(self, failure_id: str) -> FailureDetail | None:
        """It takes the id, or the line that holds it."""
        wanted = ids_in(failure_id) or [failure_id.strip().lower()]
        judged = self._judged(runs.fingerprints_of(self._connection, set(wanted)))
        if not judged:
            return None
        # An id of earlier rules may have become several.
        own = next((one for one in judged if one.id in wanted), judged[0])
        others = self._known_as(self._families[own.known_bug][1]) if own.known_bug else []
        return self._detailed([own, *(one for one in others if one.id != own.id)])

    def required(self, failure_id: str) -> FailureDetail:
        if found := self.failure(failure_id):
            return found
        raise InputError(f"no recorded run had the failure {failure_id!r}; `bugkb failures` gives the ids")

    def of_bug(self, bug_id: int) -> FailureDetail | None:
        if not runs.latest(self._connection, 1):
            return None
        known = self._known_as(load_families(self._connection, [bug_id])[bug_id])
        return self._detailed(self._by_bug(known)[0]) if known else None

    def _known_as(self, family: Family) -> list[Judged]:
        """Looking every failure up would take too long, so this asks those that anything ties to the bug."""
        connection = self._connection
        keys = set(family.keys)
        listed = self._judge.judge(recently_common(connection), at_once=True)
        errors = [causes(error.text)[0] for bug in family.members.values() for error in bug.signatures]
        suspects = {one.fingerprint for one in listed if one.known_bug in keys}
        suspects.update(runs.fingerprints_among(connection, errors, keys))
        ids = {*kept_verdicts.known_as(connection, keys), *failure_lines.held_by(connection, family.members)}
        suspects.update(runs.fingerprints_of(connection, ids - {one.id for one in listed if one.is_current}))
        ranked = sorted(suspects, key=lambda fingerprint: (-len(self._runs_with(fingerprint)), fingerprint))
        return [one for one in self._judged(ranked[:FEW_LOOKUPS]) if one.known_bug in keys]

    def _judged(self, fingerprints: Iterable[str], at_once: bool = False) -> list[Judged]:
        """Each is asked as its latest run had it, whichever runs are counted."""
        ages = {fingerprint: self._hits([fingerprint])[0] for fingerprint in fingerprints}
        latest = {name: (self._timeline.ids[age], self._timeline.runs[age]) for name, age in ages.items()}
        judged = self._judge.judge(latest, at_once=at_once)
        held = sources.held(self._connection, filter(None, (one.bug for one in judged)))
        families = load_families(self._connection, [bug_id for bug_id, _ in held.values()])
        self._families |= {key: (bug_id, families[bug_id]) for key, (bug_id, _) in held.items()}
        return judged

    def _hits(self, fingerprints: Iterable[str]) -> list[int]:
        return self._timeline.ages(set().union(*map(self._runs_with, fingerprints)))

    def _by_bug(self, judged: Iterable[Judged]) -> list[list[Judged]]:
        """The first of a group speaks for it: of two spellings of a bug, the one that shows it to be back."""
        groups = defaultdict(list)
        for one in judged:
            if not one.is_noise:
                groups[self._families[one.known_bug][1].keys[0] if one.known_bug else one.id].append(one)
        return [sorted(group, key=lambda one: one.verdict != "regression") for group in groups.values()]

    def _followed(self, group: Sequence[Judged], counted: Sequence[int]) -> RecurringFailure:
        """`counted` are the ages of the runs over which the rate is given."""
        first, every_run = group[0], self._timeline.runs
        hits = self._hits(one.fingerprint for one in group)
        jobs = dict.fromkeys(every_run[age].job for age in hits)
        had = [every_run[age] for age in sorted(set(hits).intersection(counted))]
        oldest, newest = every_run[hits[-1]], every_run[hits[0]]
        of = sum(every_run[age].job in jobs for age in counted)
        history = History(len(had), of, oldest.recorded, newest.recorded, newest.version)

        bug_id, family = self._families.get(first.bug or "", (0, None))
        fate = TrackedBug(family, bug_id) if family and first.known_bug else None
        still_open = kept_verdicts.open_among(
            self._connection, first.kept.bugs if family and not fate else []
        )
        related = [key for key in first.kept.bugs if key in still_open]
        state, note = state_and_note(self._timeline, hits, fate, bool(related))
        failure = Failure.of(
            first.incident,
            verdict=first.verdict,
            bug=first.bug,
            outcome=family.outcome(bug_id) if family else None,
            url=family.members[bug_id].url if family else None,
            history=history,
        )
        return RecurringFailure(
            id=first.id,
            state=state,
            note=note,
            failure=failure,
            closed=bool(fate and fate.is_closed),
            related=related,
            jobs=list(jobs),
            runs=had,
            is_private=bool(family and family.members[bug_id].private),
        )

    def _detailed(self, group: Sequence[Judged]) -> FailureDetail:
        from kb.runs.marks import bearing_on

        first = group[0]
        found = self._followed(group, range(len(self._timeline.runs)))
        of_jobs = self._timeline.of_jobs(set(found.jobs))
        return FailureDetail(
            **vars(found),
            id_line=first.incident.id_line,
            tests=runs.names(self._connection, (one.fingerprint for one in group)),
            trace=first.incident.text,
            rates=[rate for by in ("job", "version", "platform") for rate in _rates(by, found.runs, of_jobs)],
            likely=first.kept.bugs,
            noise=first.is_noise,
            marks=[mark.id for mark in bearing_on(first.incident, self._judge.corrections)],
            runs_of_jobs=of_jobs,
        )


def _rates(by: str, had: Iterable[RecordedRun], of_jobs: Iterable[RecordedRun]) -> list[Rate]:
    """The value that was seen last comes first. None are given where no run names one."""
    hits = Counter(getattr(run, by) for run in had)
    totals = Counter(getattr(run, by) for run in of_jobs)
    return [Rate(by, name, hits[name], total) for name, total in totals.items()] if any(totals) else []
