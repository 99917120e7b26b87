"""Reads again, from their trackers, the bugs that the bot is about to quote. The base may be hours old."""

import re
from contextlib import ExitStack
from dataclasses import replace

from ingest.errors import InputError
from ingest.redact import redact_bug
from ingest.trackers.addresses import parse_source
from ingest.trackers.feed import Feed
from ingest.trackers.paging import BEGINNING, Place
from ingest.trackers.sync import connect
from ingest.trackers.tracker import SyncSource
from kb import Bug, Private


class Rereader(ExitStack):
    """`url` is the address of the issue that the bot comments on."""

    def __init__(self, url: str) -> None:
        super().__init__()
        self._own_source = parse_source(url)
        self._feeds: dict[str, Feed] = {}

    def private_now(self, held: Bug) -> Private:
        """What the tracker no longer shows to everyone, of a bug with its comments."""
        source = self._source_of(held)
        if source is None:
            return Private()
        feed = self._feed(source)
        records = [record for records in feed.read_all(feed.one(held.key) or []) for record in records]
        shown = next((record for record in records if isinstance(record, Bug)), None)
        if shown is None or shown.private or shown.id != held.id:  # Another id is another project's.
            return Private(bugs=frozenset([held.key]))
        return _missing(held, redact_bug(shown)[0])

    def _source_of(self, bug: Bug) -> SyncSource | None:
        """None for a report that stands on no tracker."""
        if bug.tracker == self._own_source.tracker:
            return self._own_source
        try:
            # BUGKB_TOKEN names no host, and was given for the issue's.
            return replace(parse_source(bug.url), use_default_token=False) if bug.url else None
        except InputError:
            return None

    def _feed(self, source: SyncSource) -> Feed:
        if source.tracker not in self._feeds:
            feed = self._feeds[source.tracker] = self.enter_context(connect(source))
            feed.holds_files = True
            feed.begin({"bugs": Place(BEGINNING)}, BEGINNING)
        return self._feeds[source.tracker]


def _missing(held: Bug, shown: Bug) -> Private:
    """A held post may be in another markup, so it counts as shown if a public post has all its words."""
    posts = [shown.description or "", *(comment.text for comment in shown.comments if not comment.private)]
    public_words = [_words(text) for text in posts]
    places = [
        place for place, text in enumerate(held.thread()) if not any(map(_words(text).issubset, public_words))
    ]
    listed = {file.id or file.name for file in shown.attachments if not file.private}
    text = "\n".join(posts)  # GitHub and GitLab list no attachments: the text links to them.
    files = [
        file
        for file in held.attachments
        if (file.id or file.name) not in listed and f"/{file.id}/" not in text
    ]
    return Private(
        posts=frozenset((held.key, place) for place in places),
        files=frozenset((held.key, file.name) for file in files),
    )


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text))
