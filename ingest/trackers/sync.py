"""Connects to a live tracker, and reads what changed in batches, after any of which it can stop."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import chain

from ingest.errors import InputError, SyncError
from ingest.keys import split_key
from ingest.model import Problem, Record, as_utc
from ingest.references import key_from_url
from ingest.trackers import tracker_of
from ingest.trackers.addresses import parse_source
from ingest.trackers.client import Client
from ingest.trackers.credentials import credentials_for
from ingest.trackers.cursor import Cursor
from ingest.trackers.feed import Feed, IssueThread
from ingest.trackers.paging import Walk
from ingest.trackers.tracker import SyncSource


@contextmanager
def connect(source: SyncSource) -> Iterator[Feed]:
    """The source's back end, signed in with the environment's credentials."""
    tracker = tracker_of(source.kind)
    with Client(source.url) as client:
        feed = tracker.feed()(source, client, credentials_for(source, tracker))
        feed.open()
        yield feed


@contextmanager
def open_thread(url: str) -> Iterator[IssueThread]:
    """The comments of the issue at this address."""
    if not (key := key_from_url(url)):
        raise InputError(f"{url} is not the address of an issue on a tracker")
    with connect(parse_source(url)) as feed:
        yield feed.thread(split_key(key)[1])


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
    is_first = not cursor.places
    signed_in = feed.credentials is not None
    having = {
        "token": signed_in,
        "private": include_private and signed_in,
        "attachments": feed.wants_files,
        "fields": True,
    }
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
