"""Reads the attachments that a sync has queued. One that fails is named, and tried again by a later sync."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ingest.errors import LimitError, SyncError
from ingest.keys import split_key
from ingest.limits import MB
from ingest.logs import RULES_VERSION
from ingest.model import Attachment, Bug, Skipped, Supplement
from ingest.trackers.attachments import scan
from ingest.trackers.client import RateLimited, Refused
from ingest.trackers.feed import Feed, RemoteFile
from kb.intake.loading import Loader
from kb.store import sources
from kb.store.database import Database

_MOST_REFUSALS = 3
_MOST_FAILURES_IN_A_ROW = 5


@dataclass
class Downloads:
    database: Database
    loader: Loader
    most_bytes: int
    include_private: bool
    read: int = 0
    secrets: int = 0

    def take(self, feed: Feed, source: str) -> Iterator[None]:
        """Yields after each file."""
        with self.database.reading() as connection:
            due = sources.due_downloads(connection, source, RULES_VERSION, self.most_bytes, _MOST_REFUSALS)
        failures = 0
        for file in map(RemoteFile._make, due):
            if file.private and not self.include_private:
                continue
            try:
                outcome = self._take(feed, file)
                failures = 0
            except (SyncError, OSError) as error:
                feed.remarks.append(f"{file.key}: attachment {file.name} was not read: {error}")
                is_refusal = isinstance(error, Refused)
                outcome = {"tries": is_refusal}
                failures = 0 if is_refusal else failures + 1
                if isinstance(error, RateLimited) or failures == _MOST_FAILURES_IN_A_ROW:
                    feed.remarks.append("the other attachments wait for the next `bugkb sync --attachments`")
                    return
            with self.database.writing() as connection:
                sources.settle_download(connection, file.key, file.id, **outcome)
            yield

    def _take(self, feed: Feed, file: RemoteFile) -> dict[str, Any]:
        try:
            found = scan(feed, file, self.most_bytes)
        except LimitError:
            self.loader.take([Skipped(f"attachments over {round(self.most_bytes / MB, 3):g} MB")])
            return {"over_bytes": self.most_bytes}
        feed.remarks += [f"{file.key}: attachment {trouble}" for trouble in found.troubles[:3]]
        tracker, number = split_key(file.key)
        attachment = Attachment(
            file.name, file.id, private=bool(file.private), signatures=tuple(found.signatures)
        )
        self.loader.take(
            [Supplement(Bug(tracker=tracker, id=number, attachments=[attachment]), file.key, optional=True)]
        )
        self.read = self.read + 1
        self.secrets = self.secrets + found.secrets
        return {"rules": RULES_VERSION}
