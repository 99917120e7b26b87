"""Stores a looked-up run in the history."""

from dataclasses import replace
from datetime import UTC, datetime

from ingest.errors import InputError, LimitError
from ingest.redact import redact
from kb.results import Answer, Failure, RecordedRun
from kb.search.read.query import Hints
from kb.store import runs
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
