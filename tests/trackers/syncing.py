"""A stand-in for the store, and one server of each flavour."""

import os
from dataclasses import replace
from functools import partial

import pytest

from ingest.model import Bug, Supplement
from ingest.trackers.addresses import parse_source
from ingest.trackers.credentials import token_variable
from ingest.trackers.cursor import Cursor
from ingest.trackers.sync import changes, connect
from tests.trackers.servers import FakeBugzilla, FakeGitHub, FakeGitLab, FakeJira

TOKEN = "open" + "Sesame"


def signed_in(kind, **options):
    """A server with BUGKB_TOKEN_<HOST> set for it while it runs."""

    class SignedIn(kind):
        def __enter__(self):
            self.variable = token_variable(super().__enter__().url)
            os.environ[self.variable] = TOKEN
            return self

        def __exit__(self, *details):
            os.environ.pop(self.variable, None)
            super().__exit__(*details)

    return SignedIn(**options)


FLAVOURS = {
    "upstream": partial(FakeBugzilla, "upstream"),
    "redhat": partial(FakeBugzilla, "redhat"),
    "mozilla": partial(FakeBugzilla, "mozilla"),
    "cloud": partial(FakeJira, "cloud"),
    "datacenter": partial(FakeJira, "datacenter"),
    "github-rest": FakeGitHub,
    "github-graphql": partial(signed_in, FakeGitHub),
    "gitlab": partial(signed_in, FakeGitLab),
}
every_flavour = pytest.mark.parametrize("make_server", FLAVOURS.values(), ids=FLAVOURS)
_KINDS = ("upstream", "datacenter", "github-rest", "github-graphql", "gitlab")
every_kind = pytest.mark.parametrize("make_server", [FLAVOURS[name] for name in _KINDS], ids=_KINDS)


def is_search(request):
    return request.path.endswith(("/rest/bug", "/search", "/search/jql", "/issues", "/graphql"))


def numbers(base):
    return sorted(int(bug.id.rpartition("-")[2]) for bug in base.bugs())


def fixes(bug):
    return [change.url for change in bug.changes if change.role == "fix"]


def asked(server, word):
    return sum(word in request.path for request in server.requests)


class Mirror:
    def __init__(self, server):
        self.source = parse_source(server.url + server.browser_path)
        self.cursor, self.bugs, self.changes, self.others = None, {}, {}, []

    def sync(self, stop_after=None, **options):
        """The numbers of the bugs received."""
        received, cursor = [], Cursor.load(self.cursor)
        with connect(self.source) as feed:
            feed.is_held = lambda key: any(bug.key == key for bug in self.bugs.values())
            for count, records in enumerate(changes(feed, cursor, **options), 1):
                received += filter(None, map(self._take, records))
                self.cursor = cursor.dump()
                if count == stop_after:
                    break
        return received

    def _take(self, record):
        if isinstance(record, Bug):
            number = int(record.id.removeprefix("WID-"))
            self.bugs[number] = record
            return number
        if not isinstance(record, Supplement):
            self.others.append(record)
        elif bug := self.bugs.get(number := int(record.bug.id)):
            self.bugs[number] = replace(bug, comments=list(dict.fromkeys(bug.comments + record.bug.comments)))
            for change in record.bug.changes:
                self.changes[number, int(change.url.rpartition("/")[2])] = change
        return None
