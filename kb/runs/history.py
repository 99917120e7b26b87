"""Records runs, and looks their failures up again, so that each finds a bug that was filed since."""

from dataclasses import replace
from datetime import UTC, datetime

from ingest.errors import InputError, LimitError
from ingest.redact import redact
from ingest.state import State, is_closed, state_of
from kb.index.view import View
from kb.results import Answer, Failure, FailureReport, Match, RecordedRun, RecurringFailure
from kb.runs.verdicts import ask_alone, failure_of, lead_of
from kb.search.read.query import Hints
from kb.store import identity, reading, runs
from kb.store.corrections import Corrections
from kb.store.database import Database

NAME_CHARS, URL_CHARS = 500, 2000


def check(database: Database, name: str | None, url: str | None) -> None:
    """Before the logs are read, which can take minutes."""
    if name is None:
        if url is not None:
            raise InputError("url is the page of a recorded run; give the run's name with record too")
        return
    if not isinstance(name, str) or not name.strip():
        raise InputError(f"record must be the run's name, not {name!r}")
    if url and not (isinstance(url, str) and url.lower().startswith(("http://", "https://"))):
        raise InputError("url must be a web address, starting with http:// or https://")
    if len(name) > NAME_CHARS or len(url or "") > URL_CHARS:
        raise LimitError(f"a run's name can have {NAME_CHARS} characters, and its url {URL_CHARS}")
    database.require_writable()


def record(database: Database, answer: Answer, name: str, url: str | None, hints: Hints) -> Answer:
    """The answer, with a history that counts this run."""
    found = answer.environment
    now = datetime.now(UTC).replace(microsecond=0)
    run = RecordedRun(
        _kept(name.strip()), _kept(url or "") or None, now, hints.version or found.version, found.platform
    )
    with database.writing() as connection:
        runs.record(
            connection,
            run,
            hints.product or found.product,
            [_redacted(failure) for failure in answer.failures],
        )
        failures = runs.with_history(connection, answer.failures)
        public = answer.public
        if public:
            public = replace(public, failures=runs.with_history(connection, public.failures))
    database.checkpoint()
    return replace(answer, failures=failures, public=public)


def _redacted(failure: Failure) -> Failure:
    """Its text was redacted when it was read. A file's name was not."""
    return replace(failure, name=_kept(failure.name), file=failure.file and _kept(failure.file))


def _kept(text: str) -> str:
    return redact(text.encode(errors="replace").decode().replace("\0", ""))[0]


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
