"""The table of trackers. Each has a package here, and `tracker.py` says what such a package holds."""

from ingest.errors import InputError
from ingest.trackers.bugzilla import Bugzilla
from ingest.trackers.github import GitHub
from ingest.trackers.gitlab import GitLab
from ingest.trackers.jira import Jira
from ingest.trackers.tracker import Tracker

TRACKERS: tuple[Tracker, ...] = (
    GitHub(),
    GitLab(),
    Bugzilla(),
    Jira(),
)
"""Where several could claim an address or a record, the first does."""

KINDS = sorted(tracker.kind for tracker in TRACKERS)


def tracker_of(kind: str) -> Tracker:
    for tracker in TRACKERS:
        if tracker.kind == kind:
            return tracker
    raise InputError(f"unknown tracker kind {kind!r}; use one of {', '.join(KINDS)}")
