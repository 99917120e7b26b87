"""Loopback servers that behave as Bugzilla, Jira, GitHub and GitLab do, quirks and faults included.

with FakeBugzilla("redhat") as server:
    server.add(1, minute=5)
    ...  # sync server.url
"""

from tests.trackers.servers.base import HANG_UP, START, Request, Server, at, stamp
from tests.trackers.servers.bugzilla import FakeBugzilla
from tests.trackers.servers.github import FakeGitHub
from tests.trackers.servers.gitlab import FakeGitLab
from tests.trackers.servers.jira import FakeJira

__all__ = [
    "HANG_UP",
    "START",
    "FakeBugzilla",
    "FakeGitHub",
    "FakeGitLab",
    "FakeJira",
    "Request",
    "Server",
    "at",
    "stamp",
]
