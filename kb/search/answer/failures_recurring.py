"""The failures of the recorded runs, each looked up again, so that it finds a bug that was filed since."""

from dataclasses import replace

from ingest.state import State, is_closed, state_of
from kb.index.view import View
from kb.results import Failure, FailureReport, Match, RecurringFailure
from kb.search.answer.failures import ask_alone, failure_of, lead_of
from kb.search.read.query import Hints
from kb.store import identity, reading, runs
from kb.store.corrections import Corrections


def recurring(view: View, corrections: Corrections, last: int, limit: int) -> FailureReport:
    recent = runs.latest(view.connection, last)
    age = {run_id: place for place, run_id in enumerate(recent)}
    hit = runs.runs_by_fingerprint(view.connection, list(recent))
    commonest = sorted(hit, key=lambda found: (-len(hit[found]), min(map(age.__getitem__, hit[found]))))
    groups: dict[str, tuple[Failure, bool, set[int]]] = {}
    for fingerprint in commonest[:limit]:
        latest = min(hit[fingerprint], key=age.__getitem__)
        incident = runs.incident(view.connection, fingerprint, latest)
        found = ask_alone(view, incident, Hints(version=recent[latest].version), corrections)
        failure, match = failure_of(incident, found), lead_of(found)
        if match and failure.known_bug:
            key, closed = match.master, _is_closed(view, match, corrections)
        else:
            key, closed = fingerprint, False
        first, _, run_ids = groups.get(key, (failure, closed, set()))
        # Of two spellings of one bug, the one that shows it to be back matters.
        shown = failure if failure.verdict == "regression" != first.verdict else first
        groups[key] = shown, closed, run_ids | hit[fingerprint]
    listed = []
    histories = runs.with_history(view.connection, [failure for failure, _, _ in groups.values()])
    for failure, (_, closed, run_ids) in zip(histories, groups.values(), strict=True):
        had = [run for run_id, run in recent.items() if run_id in run_ids]
        assert failure.history and failure.history.first
        history = replace(
            failure.history,
            runs=len(had),
            of=len(recent),
            first=min(failure.history.first, had[-1].recorded),
            last=had[0].recorded,
            last_version=had[0].version,
        )
        listed.append(RecurringFailure(replace(failure, history=history), closed, had))
    listed.sort(key=lambda found: (not found.needs_attention, -len(found.runs)))
    return FailureReport(list(recent.values()), listed, len(commonest[limit:]))


def _is_closed(view: View, match: Match, corrections: Corrections) -> bool:
    """A duplicate is as open as the bug that it duplicates."""
    held = identity.find(view.connection, match.master, corrections)
    bug = reading.load(view.connection, [held[0]], comments=False)[held[0]] if held else match.bug
    return (
        is_closed(bug.status, bug.resolution) and state_of(bug.status, bug.resolution) is not State.DUPLICATE
    )
