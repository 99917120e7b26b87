"""The errors at the end of a log, and whether they had stopped when the bundle was taken."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from ingest.logs import find_signatures
from ingest.logs.model import Level
from ingest.logs.tools import unwrap
from ingest.logs.vocabulary import Lazy
from ingest.runs.clusters.held import Tail
from ingest.runs.incidents import Incident, declared, level_of, logged_incidents

RECENT_SECONDS = 600
"""An error that has not been seen for so long has stopped."""

_POD_TIME = Lazy(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d++)?(?:Z|[+-]\d\d:\d\d)")  # 2025-01-02T10:00:00.1Z
_JOURNAL_TIME = Lazy(r"[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d")  # Jan 02 10:00:00
_FATAL = Lazy(r'\bF\d{4} \d\d:|\bFATAL\b|level"?[=:] ?"?(?:fatal|panic)')  # F0102 10:00:00.1, level=fatal
_OF_THE_GATHERING = "openshift-must-gather-"
"""Controllers stumble over the namespace that the gathering makes for itself."""
_DAY = 86_400


@dataclass(frozen=True)
class LoggedError:
    incident: Incident
    first_time: float | None
    silence: float
    """The seconds since it was last seen; infinite if its lines have no time."""
    lines_after: int
    """How many lines follow the last of its repeats."""

    @property
    def is_recent(self) -> bool:
        return self.silence <= RECENT_SECONDS

    @property
    def is_fatal(self) -> bool:
        return self.incident.is_crash or _FATAL.re.search(self.incident.root.sample[:200]) is not None

    @property
    def is_telling(self) -> bool:
        return self.incident.is_crash or self.incident.is_telling

    @property
    def is_warning(self) -> bool:
        return level_of(self.incident.root) in (Level.INFO, Level.WARNING) and not self.is_fatal

    def as_failure(self, failure: Incident) -> Incident:
        """That failure, with this as its error."""
        logged = self.incident
        explained = declared(failure.kind, failure.name, logged.text, logged.file, logged.line)
        return replace(explained, count=failure.count, also=failure.also)


def _errors_in(tail: Tail, taken: float, now: float) -> list[LoggedError]:
    """The errors that say something, each with how long before `now` it was last seen."""
    signatures = find_signatures(tail.text)
    if not signatures:
        return []
    # A signature tells only where it first stands, so the lines are read backwards to find its last place.
    backwards = find_signatures("\n".join(reversed(tail.lines)))
    last_lines = {found.text: len(tail.lines) + 1 - (found.line or 1) for found in backwards}
    errors = []
    for incident in logged_incidents(signatures, {None: tail.text}, ()):
        if not incident.is_symptom(()):
            first = incident.root.line or 1
            last = max(incident.last_line, last_lines.get(incident.root.text, 0))
            placed = replace(
                incident, file=tail.file, line=tail.numbers[first - 1], count=incident.root.count
            )
            first_time = _time_at(tail.lines[:first], taken)
            last_time = _time_at(tail.lines[:last], taken)
            silence = math.inf if last_time is None else now - last_time
            errors.append(LoggedError(placed, first_time, silence, len(tail.lines) - last))
    return errors


def cause_of_ending(tail: Tail, taken: float, *, was_killed: bool) -> LoggedError | None:
    """What ended a process: its last fatal error, else its last error, unless that had long stopped."""
    end = _time_at(tail.lines, taken)
    errors = [error for error in _errors_in(tail, taken, end or 0) if end is None or error.is_recent]
    fatal = [error for error in errors if error.is_fatal]

    def order(error: LoggedError) -> tuple[bool, bool, bool, int]:
        return error.is_warning, not error.is_telling, not error.is_fatal, error.lines_after

    return min(fatal if was_killed else errors, key=order, default=None)


def with_last_line(failure: Incident, tail: Tail) -> Incident:
    """A program that gives up says why last, and often with no word of failure."""
    message, level = unwrap(tail.lines[-1])
    if level > Level.LOGGED or not message.strip():
        return failure
    explained = declared(failure.kind, failure.name, f"error: {message}", tail.file, tail.numbers[-1])
    return replace(explained, count=failure.count, also=[failure.error, *failure.also])


def ongoing_errors(tail: Tail, taken: float) -> Iterator[LoggedError]:
    """The recent errors, and the log's last words, since nothing shows that the process got over them."""
    now = max(taken, _time_at(tail.lines, taken) or 0)
    for error in _errors_in(tail, taken, now):
        is_side_effect = _OF_THE_GATHERING in error.incident.text
        matters = error.is_telling and not (error.is_warning or is_side_effect)
        if matters and (error.is_recent or error.lines_after <= 0):
            yield error


def _time_at(lines: Sequence[str], taken: float) -> float | None:
    """The time of the last line that has one."""
    for line in reversed(lines):
        with suppress(ValueError, OverflowError):
            if stamp := _POD_TIME.re.match(line):
                return datetime.fromisoformat(stamp[0]).timestamp()
            if stamp := _JOURNAL_TIME.re.match(line):
                return _journal_time(stamp[0], taken)
    return None


def _journal_time(stamp: str, taken: float) -> float:
    """The journal leaves the year out. It is that of the bundle, or else the one before."""
    year = datetime.fromtimestamp(taken + _DAY, UTC).year
    moment = datetime.strptime(f"{year} {stamp} +0000", "%Y %b %d %H:%M:%S %z")
    return (moment if moment.timestamp() <= taken + _DAY else moment.replace(year=year - 1)).timestamp()
