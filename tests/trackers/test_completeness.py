"""Counts, `--full` and `--prune`."""

import json
import os
import sqlite3
from contextlib import closing

import pytest

from kb import Bug, InputError, SyncError
from kb.cli import main
from tests.trackers.servers import FakeBugzilla, FakeJira, at, stamp
from tests.trackers.syncing import FLAVOURS, every_flavour, every_kind, numbers

counting = pytest.mark.parametrize("flavour", [name for name in FLAVOURS if name != "upstream"])


def fill(server, count=4):
    for number in range(1, count + 1):
        server.add(number, number * 100, text=f"The gizmo{number}x is stuck.")


@counting
def test_a_count_that_differs_is_told_and_a_full_sync_mends_it(base, flavour):
    with FLAVOURS[flavour]() as server:
        fill(server)
        hidden = server.items.pop(2)
        report = base.sync(server.address)
        assert (report.problems, report.notes) == ([], [])
        server.items[2] = hidden  # Made visible, with its old time.
        assert "counts 4 bugs, and the sync has seen 3" in base.sync().problems[0].cause
        report = base.sync(full=True)
        assert (report.added, report.problems, report.notes) == (1, [], [])
        del server.items[1]
        assert "counts 3 bugs, and the sync has seen 4" in base.sync().notes[0]


def test_a_bug_filed_just_before_the_count_is_no_shortfall(base):
    with FakeJira() as server:
        fill(server)
        server.intercept = lambda request: request.get("maxResults") == "0" and server.add(9, 900)
        report = base.sync(server.address)
    assert (report.added, report.problems) == (5, [])


@counting
def test_a_sync_from_a_date_is_counted_and_read_again_from_that_date(base, flavour):
    with FLAVOURS[flavour]() as server:
        fill(server)
        for report in (base.sync(server.address, since=at(250)), base.sync(full=True)):
            assert (report.problems, report.notes, numbers(base)) == ([], [], [3, 4])


@every_flavour
def test_full_names_a_deleted_bug_and_prune_removes_it_until_it_is_back(base, make_server):
    with make_server(page_size=3) as server:
        fill(server)
        base.sync(server.address)
        key, hidden = base.get("WID-2" if isinstance(server, FakeJira) else 2).key, server.items.pop(2)
        report = base.sync(full=True)
        assert (report.gone, report.pruned, numbers(base)) == ([key], 0, [1, 2, 3, 4])
        report = base.sync(prune=True)
        assert (report.gone, report.pruned, numbers(base)) == ([key], 1, [1, 3, 4])
        assert b"gizmo2x" not in base.path.read_bytes()
        assert (base.sync().notes, base.sync(full=True).gone) == ([], [])
        server.items[2] = hidden
        report = base.sync()
    assert (report.added, report.problems, report.notes) == (1, [], [])


def test_a_bug_made_private_is_pruned_and_so_is_one_held_as_private(base, monkeypatch):
    monkeypatch.setenv("BUGKB_TOKEN", "insider-key")
    with FakeBugzilla("redhat") as server:
        fill(server)
        server.add(1, groups=["security"])
        base.sync(server.address, include_private=True)
        server.add(2, 900, groups=["security"])
        assert base.sync(server.address, prune=True).gone == [f"{server.host}:1", f"{server.host}:2"]
        assert numbers(base) == [3, 4]
        server.add(2, 950)
        assert base.sync(server.address).added == 1


def test_a_bug_that_only_left_the_search_is_kept_and_brought_up_to_date(base):
    with FakeBugzilla() as server:
        fill(server)
        base.sync(f"{server.address}&bug_status=NEW")
        server.add(2, 900, status="CLOSED", resolution="FIXED")
        assert base.sync(prune=True).gone == []
    assert base.get(2).resolution == "FIXED"


def test_prune_leaves_what_came_from_elsewhere(base):
    with FakeBugzilla() as server:
        fill(server)
        base.add(Bug(tracker=server.host, id="77", title="From an export", product="Widget"))
        base.sync(server.address)
        assert base.sync(prune=True).gone == []


@every_kind
def test_prune_refuses_without_the_credentials_of_before(base, make_server, monkeypatch):
    monkeypatch.setenv("BUGKB_TOKEN", "first-token")
    with make_server() as server:
        fill(server)
        os.environ.pop(getattr(server, "variable", ""), None)
        base.sync(server.address)
        del server.items[2]
        monkeypatch.delenv("BUGKB_TOKEN")
        base.sync(full=True)
        server.requests.clear()
        with pytest.raises(SyncError, match=r"will not prune.*Set BUGKB_TOKEN_127"):
            base.sync(prune=True)
        assert server.requests == []
        monkeypatch.setenv("BUGKB_TOKEN", "second-token")
        base.sync(server.address)
        with pytest.raises(SyncError, match=r"will not prune.*--full"):
            base.sync(server.address, prune=True)
        assert numbers(base) == [1, 2, 3, 4]
        base.sync(server.address, full=True)
        assert base.sync(server.address, prune=True).pruned == 1


def test_prune_refuses_where_the_tracker_shows_nothing_or_fails(base):
    with FakeJira() as server:
        fill(server)
        base.sync(server.address)
        items, server.items = server.items, {}
        with pytest.raises(SyncError, match="shows no bug at all"):
            base.sync(prune=True)
        server.items = {number: items[number] for number in (1, 3, 4)}
        assert base.sync().problems == []
        server.intercept = lambda request: request.path.endswith("WID-2") and (500, "")
        assert "500" in base.sync(prune=True).problems[0].cause
    assert numbers(base) == [1, 2, 3, 4]


def test_a_source_of_the_first_release_goes_on_and_can_be_pruned(base):
    with FakeJira() as server:
        fill(server)
        base.sync(server.address)
        with closing(sqlite3.connect(base.path)) as file, file:
            cursor = {"notes": {}, "reached": stamp(at(400)), "with_private": False}
            file.execute("UPDATE sources SET cursor = ?", (json.dumps(cursor),))
            file.execute("DELETE FROM kb_source_bugs")
        del server.items[2]
        server.items[1]["extra"] = {"environment": "Widget version 2.4.1"}  # It was there, but not read.
        report = base.sync()
        assert (report.updated, report.problems, report.notes) == (1, [], [])
        assert [field.name for field in base.get("WID-1").fields] == ["Environment"]
        with pytest.raises(SyncError, match="earlier release may have read it with a token"):
            base.sync(prune=True)
        assert base.sync(full=True).gone == [f"{server.host}:WID-2"]
        assert base.sync(prune=True).pruned == 1
        assert base.sync().notes == []


@pytest.mark.parametrize("options", [{"full": True, "since": "2024-01-01"}, {"attachment_limit": 0}])
def test_options_that_make_no_sense(base, options):
    with pytest.raises(InputError, match=r"full sync|above 0"):
        base.sync("https://bugzilla.example.com", **options)


def test_the_command_line_names_what_is_gone(tmp_path, capsys):
    with FakeJira() as server:
        fill(server)
        command = ["sync", server.address, "--db", str(tmp_path / "bugs.db")]
        assert main(command) == 0
        del server.items[2]
        assert main(command) == 0
        assert "counts 3 bugs" in capsys.readouterr().err
        assert main([*command, "--full"]) == 0
        assert f"still held (--prune removes them):\n  {server.host}:WID-2" in capsys.readouterr().out
        assert main([*command, "--prune", "--json"]) == 0
        assert json.loads(capsys.readouterr().out)["pruned"] == 1
