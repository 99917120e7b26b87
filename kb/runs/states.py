"""Where a recorded failure stands, from its runs and from what has become of its bug."""

from collections.abc import Sequence
from functools import cache

from ingest.state import State, is_closed, state_of
from kb.results import FailureState, RecordedRun
from kb.runs.timeline import Timeline
from kb.store.family_facts import Family


class TrackedBug:
    """What has become of a bug, and which runs should hold its fix. A duplicate fares as its master."""

    def __init__(self, family: Family, bug_id: int) -> None:
        members = family.members.values()
        master = next((bug for bug in members if bug.key == family.masters[bug_id]), family.members[bug_id])
        state = state_of(master.status, master.resolution)
        self.is_closed = is_closed(master.status, master.resolution) and state is not State.DUPLICATE
        self.is_declined = state is State.DECLINED
        self.is_fixed = state is State.FIXED or (self.is_closed and not self.is_declined)
        """A bug that is closed for no stated reason was thought to be gone, too."""
        self._fixed_at = (master.closed or master.updated) if self.is_fixed else None
        releases = cache(family.releases)
        self._has_fix = cache(lambda version, product: releases(product).has_fix(version))

    def by_version(self, run: RecordedRun) -> bool | None:
        return self._has_fix(run.version, run.product) if run.version else None

    def is_fixed_in(self, run: RecordedRun) -> bool | None:
        """By its version, or else by its date."""
        by_version = self.by_version(run)
        return run.recorded > self._fixed_at if by_version is None and self._fixed_at else by_version


def state_and_note(
    timeline: Timeline, hits: Sequence[int], fate: TrackedBug | None, has_related: bool
) -> tuple[FailureState, str]:
    """`hits` are the ages of the failure's runs, and `fate` is None where it has no bug."""
    despite_fix = [age for age in hits if fate and fate.is_fixed_in(timeline.runs[age])]
    has_stopped = timeline.has_stopped(hits) and (not despite_fix or timeline.has_stopped(despite_fix))
    if has_stopped:
        pause = f"It has stopped: {timeline.pause(hits):,} runs of its jobs have gone by without it."
        return "quiet", f"{pause} {_after_the_pause(timeline, hits, fate, bool(despite_fix))}"
    if fate is None:
        advice = "Read the related open bugs before you file one." if has_related else "File one, or link it."
        return "untracked", f"It has no bug. {advice}"
    if despite_fix:
        run = timeline.runs[despite_fix[0]]
        why = f"in {run.version}, which should hold the fix" if fate.by_version(run) else "after the fix"
        return "came_back", f"It was seen {why}. Reopen the bug, or file a new one."
    return "tracked", _while_tracked(fate, timeline.runs[hits[0]])


def _after_the_pause(
    timeline: Timeline, hits: Sequence[int], fate: TrackedBug | None, came_back: bool
) -> str:
    if fate is None:
        return "There is nothing to file."
    if came_back:
        return "It had come back after the fix."
    if not fate.is_fixed:
        return "Its bug was declined." if fate.is_declined else "Consider closing its bug."
    jobs = {timeline.runs[age].job for age in hits}
    if any(fate.is_fixed_in(timeline.latest_of(job)) is not False for job in jobs):
        return "The fix held."
    return "Those runs lack the fix, so it has not been tried yet."


def _while_tracked(fate: TrackedBug, last: RecordedRun) -> str:
    if not fate.is_fixed:
        return "Its bug was declined." if fate.is_declined else "Its bug is open."
    if fate.by_version(last) is False:
        return f"Its bug is fixed, but {last.version} lacks the fix."
    if fate.is_fixed_in(last) is False:
        return "Its bug is fixed, and no run has had it since. It is too early to say that the fix held."
    return "Its bug is fixed, but neither a version nor a date tells whether the runs hold the fix."
