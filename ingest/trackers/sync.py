"""The sync loop: what changed since a cursor, in batches after any of which it can stop."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import chain
from typing import NamedTuple

from ingest.errors import SyncError
from ingest.model import Problem, Record, as_utc
from ingest.trackers.bugzilla import BugzillaFeed
from ingest.trackers.client import Client
from ingest.trackers.credentials import credentials_for
from ingest.trackers.cursor import Cursor
from ingest.trackers.feed import Feed
from ingest.trackers.github_graphql import GitHubFeed
from ingest.trackers.gitlab import GitLabFeed
from ingest.trackers.jira import JiraFeed
from ingest.trackers.paging import Walk
from ingest.trackers.source import Source

_FEEDS: dict[str, type[Feed]] = {
    "bugzilla": BugzillaFeed,
    "jira": JiraFeed,
    "github": GitHubFeed,
    "gitlab": GitLabFeed,
}


class Batch(NamedTuple):
    """Store the records, then the cursor."""

    records: list[Record]
    cursor: str


@contextmanager
def connect(source: Source) -> Iterator[Feed]:
    """The source's back end, signed in with the environment's credentials."""
    with Client(source.url) as client:
        feed = _FEEDS[source.kind](source, client, credentials_for(source))
        feed.open()
        yield feed


def fetch(
    source: Source, cursor: str | None, *, since: datetime | None = None, include_private: bool = False
) -> Iterator[Batch]:
    """As `changes`, for a caller that keeps nothing but the records and the cursor's text."""
    state = Cursor.load(cursor)
    with connect(source) as feed:
        for records in changes(feed, state, since=since, include_private=include_private):
            yield Batch(records, state.dump())


def changes(
    feed: Feed,
    cursor: Cursor,
    *,
    since: datetime | None = None,
    include_private: bool = False,
    full: bool = False,
) -> Iterator[list[Record]]:
    """What changed since the cursor, or since a time. Store each batch, then the cursor as it then stands.

    Private bugs and comments come marked as such, for the store to leave out and count.
    Raises SyncError, after a batch with what was read until then.
    """
    is_first, signed_in = not cursor.places, feed.credentials is not None
    having = {"token": signed_in, "private": include_private and signed_in, "attachments": feed.wants_files}
    having["fields"] = True
    reader = feed.credentials.fingerprint(feed.source.to_json()) if feed.credentials else "nobody"
    feed.resumed = bool(cursor.unfinished)
    places = cursor.begin(as_utc(since), reader if full else None, having)
    feed.notes = cursor.notes
    feed.begin(places, cursor.origin)
    found_any = False
    walk = Walk(feed.page_that_fits, places["bugs"], resumed=feed.resumed)
    for records in chain(feed.batches(walk), feed.finish()):
        found_any |= bool(records)
        if found_any or not is_first:  # A source that proves to be mistyped is not remembered.
            yield records
    mistake = feed.misnamed(found_any=found_any) if is_first or full else None
    if mistake and not found_any:
        raise SyncError(f"{feed.tracker}: {mistake}")
    if not cursor.unfinished.startswith("full"):  # A full run also asks after the bugs that it missed.
        cursor.unfinished = ""
    yield [Problem(feed.tracker, None, mistake)] if mistake else []
