"""The sync loop, and the cursor that lets it stop anywhere."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from ingest.errors import InputError, SyncError
from ingest.model import Problem, Record, as_utc, iso_time
from ingest.trackers.bugzilla import BugzillaFeed
from ingest.trackers.client import Client
from ingest.trackers.credentials import credentials_for
from ingest.trackers.feed import Feed
from ingest.trackers.github import GitHubFeed
from ingest.trackers.jira import JiraFeed
from ingest.trackers.paging import OVERLAP, Row, walk
from ingest.trackers.source import Source

_FEEDS: dict[str, type[Feed]] = {"bugzilla": BugzillaFeed, "jira": JiraFeed, "github": GitHubFeed}
_BEGINNING = datetime(1980, 1, 1, tzinfo=UTC)


class Batch(NamedTuple):
    """Store the records, then the cursor."""

    records: list[Record]
    cursor: str


@dataclass
class _Cursor:
    reached: datetime | None = None
    with_private: bool = False
    notes: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def load(cls, text: str | None) -> "_Cursor":
        """A cursor that cannot be read costs a full sync and loses nothing."""
        with suppress(ValueError, KeyError, TypeError):
            saved = json.loads(text or "")
            return cls(as_utc(saved["reached"]), saved["with_private"], dict(saved["notes"]))
        return cls()

    def dump(self) -> str:
        return json.dumps({**vars(self), "reached": iso_time(self.reached)}, sort_keys=True)


def fetch(
    source: Source, cursor: str | None, *, since: datetime | None = None, include_private: bool = False
) -> Iterator[Batch]:
    """What changed since the cursor of the last stored batch, or since a time. There is at least one batch.

    Private bugs and comments come marked as such, for the store to leave out and count. Turning
    `include_private` on starts again from the beginning, so that those left out before come again.
    Raises SyncError, after a batch with what was read until then.
    """
    state, credentials = _Cursor.load(cursor), credentials_for(source)
    with_private = include_private and credentials is not None
    if with_private and not state.with_private:
        state.reached = None
    state.with_private = with_private
    since = as_utc(since)
    # To move on after a late `since` would leave a hole that no later sync fills.
    leaves_gap = bool(since and state.reached and since > state.reached)
    start = max(since or (state.reached - OVERLAP if state.reached else _BEGINNING), _BEGINNING)
    state.reached = state.reached or min(start, datetime.now(UTC))
    if since and not leaves_gap:
        state.reached = min(start, state.reached)

    with Client(source.url) as client:
        feed = _FEEDS[source.kind](source, client, state.notes)
        if credentials:
            feed.sign_in(credentials)
        for steps in walk(feed.page, start):
            feed.prepare([step.row for step in steps if step.row])
            records: list[Record] = []
            saved = state.dump()
            try:
                for row, reached in steps:
                    if row:
                        records += _records(feed, row)
                    else:
                        feed.finish()
                    if not leaves_gap:
                        state.reached = max(state.reached, min(reached, datetime.now(UTC)))
                    saved = state.dump()
            except SyncError:
                if records:
                    yield Batch(records, saved)
                raise
            yield Batch(records, saved)


def _records(feed: Feed, row: Row) -> list[Record]:
    try:
        return list(feed.read(row))
    except InputError as error:
        return [Problem(feed.source.tracker, f"bug {row.id}", str(error))]
