"""Live sync with Bugzilla, Jira, GitHub and GitLab."""

from ingest.trackers.addresses import parse_source
from ingest.trackers.cursor import Cursor, saved_notes
from ingest.trackers.source import KINDS, Source
from ingest.trackers.sync import Batch, changes, connect, fetch

__all__ = ["KINDS", "Batch", "Cursor", "Source", "changes", "connect", "fetch", "parse_source", "saved_notes"]
