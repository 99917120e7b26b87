"""Counts the requests that a sync of 1,000 bugs sends to the test servers: python -m benchmarks.sync_requests

Each bug has three comments, and half of them are fixed. GitHub has one merged pull request for each issue.
"""

import os
import tempfile
from pathlib import Path

from kb import KnowledgeBase
from tests.trackers.servers import FakeBugzilla, FakeGitHub, FakeGitLab, FakeJira, Server

BUGS = 1000
CLOSED_AT = "2024-03-01T00:00:00Z"
CLOSED = {"state": "closed", "closed_at": CLOSED_AT}
SERVERS = {
    "Bugzilla": (FakeBugzilla("upstream", page_size=10_000), False),
    "Mozilla's Bugzilla": (FakeBugzilla("mozilla", page_size=10_000), False),
    "Red Hat's Bugzilla, with a token": (FakeBugzilla("redhat", page_size=1000), True),
    "Red Hat's Bugzilla, without": (FakeBugzilla("redhat", page_size=20), False),
    "Jira Cloud": (FakeJira("cloud", page_size=100), True),
    "Jira Data Center": (FakeJira(page_size=100), True),
    "GitHub, with a token": (FakeGitHub(page_size=100), True),
    "GitHub, without": (FakeGitHub(page_size=100), False),
    "GitLab, with a token": (FakeGitLab(page_size=100), True),
}


def fill(server: Server) -> None:
    for number in range(1, BUGS + 1):
        fixed = {"resolution": {"name": "Done"}} if isinstance(server, FakeJira) else CLOSED
        server.add(number, number * 10, comments=["one", "two", "three"], **fixed if number % 2 else {})
        if isinstance(server, FakeGitHub):
            server.add_pull(BUGS + number, number * 10 - 1, f"Fixes #{number}" * (number % 2))
        if isinstance(server, FakeGitLab) and number % 2:
            page = f"{server.url}/acme/tools/widget/-/merge_requests/{number}"
            server.closers[number] = [{"web_url": page, "state": "merged", "merged_at": CLOSED_AT}]


def main() -> None:
    print("| Tracker | First sync | Nothing changed |\n|---|---|---|")
    for name, (server, has_token) in SERVERS.items():
        os.environ["BUGKB_TOKEN"] = "a-made-up-token" * has_token
        with server, tempfile.TemporaryDirectory() as folder, KnowledgeBase(Path(folder) / "b.db") as base:
            fill(server)
            report = base.sync(server.address)
            assert (report.added, report.problems, report.notes) == (BUGS, [], [])
            first = len(server.requests)
            base.sync(server.address)
            print(f"| {name} | {first:,} | {len(server.requests) - first} |")


if __name__ == "__main__":
    main()
