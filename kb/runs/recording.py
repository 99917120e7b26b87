"""Stores a lookup's failures as a run."""

import logging
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from ingest.errors import InputError, LimitError
from ingest.model import as_utc
from ingest.redact import redact
from kb.errors import DatabaseError
from kb.results import Answer, Failure, RecordedRun
from kb.search.read.query import Hints
from kb.store import runs
from kb.store.database import Database

NAME_CHARS, URL_CHARS = 500, 2000

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recording:
    """What the caller says of the run."""

    name: str | None
    url: str | None
    job: str | None
    date: datetime | str | None
    platform: str | None

    def check(self, database: Database) -> None:
        """Before the logs are read, which can take minutes."""
        if self.name is None:
            for field, value in vars(self).items():
                if value is not None:
                    raise InputError(f"{field} describes a recorded run; give the run's name with record too")
            return
        if not isinstance(self.name, str) or not self.name.strip():
            raise InputError(f"record must be the run's name, not {self.name!r}")
        url = self.url
        if url and not (isinstance(url, str) and url.lower().startswith(("http://", "https://"))):
            raise InputError("url must be a web address, starting with http:// or https://")
        if not (isinstance(self.job, str | None) and isinstance(self.platform, str | None)):
            raise InputError("job and platform must be text")
        longest = max(len(name or "") for name in (self.name, self.job, self.platform))
        if longest > NAME_CHARS or len(url or "") > URL_CHARS:
            raise LimitError(
                f"a run's name, job and platform can have {NAME_CHARS} characters, and its url {URL_CHARS}"
            )
        as_utc(self.date)
        # An older file is migrated now, and not twice. One that cannot be written still gives its answer.
        with suppress(DatabaseError):
            database.require_writable()

    def store(self, database: Database, answer: Answer, hints: Hints) -> Answer:
        """The answer, with a history that counts this run."""
        found = answer.environment
        run = RecordedRun(
            name=_kept(self.name),
            url=_kept(self.url) or None,
            recorded=(as_utc(self.date) or datetime.now(UTC)).replace(microsecond=0),
            version=hints.version or found.version,
            platform=_kept(self.platform) or found.platform,
            job=_kept(self.job) or None,
            product=hints.product or found.product,
        )
        try:
            with database.writing() as connection:
                has_replaced = runs.record(connection, run, list(map(_redacted, answer.failures)))
                failures = runs.with_history(connection, answer.failures)
                public = answer.public
                if public:
                    public = replace(public, failures=runs.with_history(connection, public.failures))
        except DatabaseError as error:
            error.answer = answer
            raise
        if has_replaced:
            _log.warning("replaced the run that was recorded as %s", run.name)
        return replace(answer, failures=failures, public=public)


def _redacted(failure: Failure) -> Failure:
    """Its text was redacted when it was read. A file's name was not."""
    return replace(failure, name=_kept(failure.name), file=failure.file and _kept(failure.file))


def _kept(text: str | None) -> str:
    return redact((text or "").strip().encode(errors="replace").decode().replace("\0", ""))[0]
