"""However a sync ends early, running it again gives the base of one that did not."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from itertools import count

import httpx
import pytest

from kb import KnowledgeBase, SyncError
from tests.store.making import ERROR, contents
from tests.trackers.servers import HANG_UP, FakeGitHub, FakeGitLab, FakeJira, at
from tests.trackers.syncing import FLAVOURS, every_flavour, every_kind, numbers


def fill(server):
    for number, minute in enumerate((10, 20, 20, 20, 20, 300), 1):
        server.add(number, minute, comments=[f"note {n}" for n in range(4 if number == 2 else number % 2)])
    server.attach(1, "app.log", ERROR.encode())
    if isinstance(server, FakeJira):
        server.items[3]["extra"] = {"resolution": {"name": "Done"}}
        server.remote_links[3] = [
            {"object": {"url": "https://github.com/a/b/pull/9", "title": "a/b#9: WID-3: x"}}
        ]
    if isinstance(server, FakeGitHub):
        for number, text in ((7, "Fixes #6"), (8, "Fixes #1"), (9, "Tidy"), (10, "Reverts acme/widget#8")):
            server.add_pull(number, number * 10, text)
    if isinstance(server, FakeGitLab):
        server.items[3]["extra"] = {"state": "closed"}
        server.events[3] = ["marked this issue as a duplicate of #1"]


def sync(path, server, **options):
    with KnowledgeBase(path) as base:
        return base.sync(server.address, **options)


def kill_at_every_request(path, server, **options):
    """Copies what is committed as each request arrives, which is all that a killed process leaves."""
    copies, numbered = [], count()

    def copy(request):
        copies.append(target := path.with_name(f"killed-{next(numbered)}.db"))
        with closing(sqlite3.connect(path)) as base, closing(sqlite3.connect(target)) as left:
            base.backup(left)

    server.intercept = copy
    sync(path, server, **options)
    server.intercept = lambda request: None
    expected = contents(path)
    assert len(copies) > 2
    for killed in copies:
        report = sync(killed, server, **options)
        assert (contents(killed), report.problems, report.notes) == (expected, [], []), killed.name
    return expected


def change_after_a_sync(path, server):
    fill(server)
    sync(path, server)
    server.add(5, 400, comments=["note 0", "and more"])
    server.add(20, 410, comments=["new"])


@every_flavour
def test_a_first_sync_killed_at_any_request(tmp_path, make_server):
    with make_server(page_size=3) as server:
        fill(server)
        bugs = kill_at_every_request(tmp_path / "bugs.db", server, attachments=True)
    sizes = [(len(bug["comments"]), len(bug["signatures"])) for bug, _ in bugs.values()]
    assert sizes[:2] == [(1, 1), (4, 0)]


@every_kind
def test_a_pruning_sync_killed_at_any_request(tmp_path, make_server):
    with make_server(page_size=3) as server:
        change_after_a_sync(tmp_path / "bugs.db", server)
        del server.items[4]
        assert len(kill_at_every_request(tmp_path / "bugs.db", server, prune=True)) == 6


@every_kind
def test_a_later_sync_that_loses_its_connection_at_any_request(tmp_path, monkeypatch, make_server):
    start, send = tmp_path / "start.db", httpx.Client.send
    with make_server(page_size=3) as server:
        change_after_a_sync(start, server)
        server.requests.clear()
        sync(shutil.copy(start, tmp_path / "unbroken.db"), server)
        expected = contents(tmp_path / "unbroken.db")
        for allowed in range(len(server.requests)):
            path, sent = shutil.copy(start, tmp_path / f"{allowed}.db"), count()

            def failing(*arguments, allowed=allowed, sent=sent, **named):
                if next(sent) >= allowed:
                    raise httpx.ConnectError("down")
                return send(*arguments, **named)

            with monkeypatch.context() as patch, suppress(SyncError):
                patch.setattr(httpx.Client, "send", failing)
                sync(path, server)
            report = sync(path, server)
            assert (contents(path), report.problems, report.notes) == (expected, [], []), allowed
    assert len(expected) == 7


def test_a_process_that_is_killed(tmp_path):
    with FakeJira(page_size=3) as server:
        fill(server)
        sync(tmp_path / "unbroken.db", server)
        program = "import sys, kb; kb.KnowledgeBase(sys.argv[1]).sync(sys.argv[2])"
        server.intercept = lambda request: "remotelink" in request.path and (process.kill() or HANG_UP)
        process = subprocess.Popen([sys.executable, "-c", program, tmp_path / "killed.db", server.address])
        assert process.wait(60) != 0
        server.intercept = lambda request: None
        sync(tmp_path / "killed.db", server)
    assert contents(tmp_path / "killed.db") == contents(tmp_path / "unbroken.db")


@every_kind
@pytest.mark.parametrize(("spacing", "options"), [(0, {}), (0.05, {"since": at(-9)}), (0, {"full": True})])
def test_a_few_requests_a_run_get_through_a_bulk_edit(base, make_server, spacing, options):
    with make_server(
        page_size=3, **{"last_page": 99} if make_server is FLAVOURS["github-rest"] else {}
    ) as server:
        for number in range(1, 19):
            server.add(number, 10 + number * spacing, comments=["Seen here."])
        server.intercept = lambda request: len(server.requests) > 5 and (429, {}, {"Retry-After": 3000})
        for _ in range(30):
            server.requests.clear()
            with suppress(SyncError):
                base.sync(server.address, **options)
            if any(source.synced for source in base.check().sources):
                break
        else:
            pytest.fail("the sync does not get to its end")
    assert numbers(base) == list(range(1, 19))
    assert all(len(bug.comments) == 1 for bug in base.bugs())


def test_a_saved_page_that_has_expired_is_not_needed(base):
    with FakeJira("cloud", page_size=2) as server:
        for number in range(1, 8):
            server.add(number)
        server.intercept = lambda request: request.get("nextPageToken") == "t4" and (503, "")
        base.sync(server.address)
        replies = [(400, {"errorMessages": ["The token has expired"]})]
        server.intercept = lambda request: request.get("nextPageToken") and replies and replies.pop()
        assert base.sync().problems == []
    assert (replies, numbers(base)) == ([], list(range(1, 8)))


def test_a_few_requests_a_run_get_through_many_deleted_bugs(base):
    with FakeGitHub() as server:
        for number in range(1, 11):
            server.add(number, number * 100)
        base.sync(server.address)
        server.items = {10: server.items[10]}
        server.intercept = lambda request: len(server.requests) > 7 and (429, {}, {"Retry-After": 3000})
        for _ in range(3):
            server.requests.clear()
            with suppress(SyncError):
                base.sync(prune=True)
    assert numbers(base) == [10]
