"""A failed run may pass only if every failure is accounted for. A doubt counts against it."""

from collections.abc import Iterator, Sequence

from ingest.logs import compare, find_signatures, mask
from ingest.model import Bug, Problem
from ingest.runs import Incident, without_middle
from ingest.runs.endings import is_death, is_failed_check, is_thrown, last_kills
from ingest.runs.incidents import headline
from ingest.runs.naming import is_called
from ingest.state import State, is_closed, state_of
from kb.index.view import View
from kb.results import Answer, Failure, Match
from kb.results.runs import NOT_KNOWN, Gate
from kb.store import identity, reading
from kb.store.corrections import Corrections

_QUOTED_CHARS = 160
_START_CHARS = 60


def gate_of(failures: Sequence[Failure], left_out: int, problems: Sequence[Problem]) -> Gate:
    real = [failure for failure in failures if not failure.flaky]
    stopping = sum(failure.objection is not None for failure in real)
    objections = []
    if not real:
        objections.append("Only flakes were recognised." if failures else "No failure was recognised.")
    if stopping:
        objections.append(
            f"{stopping:,} {'failure is' if stopping == 1 else 'failures are'} not accounted for."
        )
    if left_out:
        objections.append(f"Up to {left_out:,} more got no verdict.")
    if problems:
        objections.append(f"{len(problems):,} of the files could not be read whole.")
    return Gate(passes=not objections, objections=objections)


def objections_to(
    view: View,
    corrections: Corrections,
    judged: Sequence[tuple[Incident, Answer]],
    logs: Sequence[str],
    version: str | None,
) -> Iterator[str | None]:
    """One for each failure. A kill at a log's end has no error word, so the first failure answers for it."""
    kills = [line for log in logs for line in last_kills(log)]
    kills = [line for line in kills if not any(line in incident.text for incident, _ in judged)]
    for place, (incident, found) in enumerate(judged):
        yield _objection(view, corrections, incident, found, version, [] if place else kills)


def _objection(
    view: View,
    corrections: Corrections,
    incident: Incident,
    found: Answer,
    version: str | None,
    kills: Sequence[str],
) -> str | None:
    """Why the failure is not accounted for. It never names the bug, which may be private."""
    if incident.flaky:
        return None
    if found.verdict == "regression":
        return "Its bug has come back: this version should have the fix."
    if found.verdict != "known":
        return NOT_KNOWN
    match = found.matches[0]
    if match.has_fix is not False and (fate := _closed_as(view, corrections, match)):
        doubt = "this version is not known to lack the fix" if version else "the run names no version"
        return f"Its bug is {fate}, and {doubt}."
    is_marked = incident.kind == "test" and any(is_called(incident.name, name) for name in corrections.tests)
    endings = [] if is_marked else list(_endings(incident, found))
    for line in (*endings, *kills):
        if not _has_line(match.bug, line):
            return f"Its bug does not show what followed: {without_middle(headline(line), _QUOTED_CHARS)}"
    return None


def _closed_as(view: View, corrections: Corrections, match: Match) -> str | None:
    """None for a bug that is open or declined. A duplicate has the fate of the bug that it duplicates."""
    held = identity.find(view.connection, match.master, corrections)
    master = reading.load(view.connection, [held[0]], comments=False)[held[0]] if held else None
    state = state_of(master.status, master.resolution) if master else State.DUPLICATE
    if master is None or state is State.DUPLICATE:
        return "a duplicate of one that is not held"
    if state is State.FIXED or (state is not State.OPEN and match.fixed_in):
        return "fixed"
    return "closed" if state is State.UNKNOWN and is_closed(master.status, master.resolution) else None


def shown_errors(incident: Incident, found: Answer) -> set[str]:
    """Those of the failure's errors, as they were written, that the answer's first bug has or nearly has."""
    match = found.matches[0]
    texts = {error.text for error in found.errors if error.bug == match.bug.key}
    samples = {item.query for item in match.evidence if item.kind == "signature"}
    own = (*incident.signatures, *incident.follow_ons)
    return {error.sample for error in own if error.text in texts or error.sample in samples}


def _endings(incident: Incident, found: Answer) -> Iterator[str]:
    """The crashes, kills, checks and exceptions that came after the error by which the bug is known."""
    shown = {sample.partition("\n")[0].strip() for sample in shown_errors(incident, found)}
    lines = incident.text.split("\n")
    if incident.kind == "error":
        lines += incident.also
    # An error that seemed to be wrapped holds the next line too.
    starts = (at for at, line in enumerate(lines) if any(sample[:_START_CHARS] in line for sample in shown))
    first = next(starts, None)
    is_below_a_check = first is not None and is_failed_check(lines[first])
    for at in range(0 if first is None else first + 1, len(lines)):
        line = lines[at]
        is_other_error = is_failed_check(line, is_below_one=is_below_a_check) or is_thrown(lines, at)
        # Where the bug is known by the test's name, the test's error is what it is about.
        if is_death(line) or (is_other_error and first is not None):
            is_repeat = any(sample in line for sample in shown)
            yield from () if is_repeat else [line]
    if incident.kind == "test":
        # The job's log repeats the tests' checks, but only it shows that the runner died.
        yield from (line for line in incident.also if line not in incident.other_names and is_death(line))


def _has_line(bug: Bug, line: str) -> bool:
    errors = [error.text for error in find_signatures(line)]
    told = [bug.title or "", bug.description or "", *(error.sample for error in bug.signatures)]
    is_same = any(compare(error, theirs.text).same for error in errors for theirs in bug.signatures)
    return is_same or mask(headline(line)) in "\n".join(map(mask, "\n".join(told).split("\n")))
