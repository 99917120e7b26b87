import random
from datetime import UTC, datetime

import pytest

from ingest.errors import SyncError
from ingest.model import Problem
from tests.trackers.servers import START, FakeBugzilla, FakeGitHub, FakeJira, at
from tests.trackers.syncing import FLAVOURS, Mirror, every_flavour, is_search


@every_flavour
def test_everything_comes_once_then_only_what_changed(make_server):
    with make_server(page_size=4) as server:
        for number in range(1, 15):
            server.add(number, minute=1000 - 60 * number)
        server.add(20, minute=1, comments=[f"note {n}" for n in range(9)])
        mirror = Mirror(server)
        assert sorted(mirror.sync()) == sorted(server.items)
        assert [text.strip() for text in mirror.bugs[20].thread()] == [
            "It fails.",
            *(f"note {n}" for n in range(9)),
        ]
        assert mirror.bugs[20].tracker == mirror.source.tracker

        server.add(7, minute=2000, title="Edited")
        server.add(30, minute=938)  # Indexed late: older than the newest bug seen.
        assert mirror.sync() == [30, 1, 7]
        assert mirror.bugs[7].title == "Edited"
        assert mirror.sync() == [7]


@every_flavour
def test_the_cursor_passes_many_bugs_with_one_timestamp(make_server):
    with make_server(page_size=3) as server:
        for number in range(1, 12):
            server.add(number, minute=10)
        server.add(12, minute=100)
        mirror = Mirror(server)
        assert mirror.sync() == list(range(1, 13))
        assert mirror.sync() == [12]


@every_flavour
@pytest.mark.parametrize("spacing", [0, 10])
def test_edits_during_paging_skip_nothing(make_server, spacing):
    chance = random.Random(spacing)
    with make_server(page_size=3) as server:
        for number in range(1, 13):
            server.add(number, minute=number * spacing)
        mirror = Mirror(server)
        edits = [500, 510, 520]

        def edit(request):
            if is_search(request) and mirror.bugs and edits:
                server.add(chance.choice(list(mirror.bugs)), minute=edits.pop(0), title="Edited")

        server.intercept = edit
        mirror.sync()
        assert not edits
        assert {n: bug.title for n, bug in mirror.bugs.items()} == {
            n: item["title"] for n, item in server.items.items()
        }


@every_flavour
def test_an_interrupted_sync_goes_on_with_nothing_lost(make_server):
    with make_server(page_size=4) as server:
        for number in range(1, 16):
            server.add(number, minute=number // 2 * 60)
        mirror = Mirror(server)
        first = mirror.sync(stop_after=2)
        second = mirror.sync()
        assert 1 in first and 15 not in first and 1 not in second
        assert mirror.bugs.keys() == server.items.keys()


def test_a_failure_within_a_page_keeps_what_was_read():
    with FLAVOURS["gitlab"]() as server:
        for number in range(1, 7):
            server.add(number, minute=number * 60, comments=["me too"])
        server.intercept = lambda request: "/issues/4/" in request.path and (429, {}, {"Retry-After": 3000})
        mirror = Mirror(server)
        with pytest.raises(SyncError, match=r"rate limit.*again in 50 minutes"):
            mirror.sync()
        assert list(mirror.bugs) == [1, 2, 3]
        server.intercept = lambda request: None
        assert mirror.sync() == [4, 5, 6]


@pytest.mark.parametrize("flavour", ["upstream", "cloud", "datacenter", "github-graphql", "gitlab"])
def test_one_forbidden_bug_does_not_sink_its_batch(flavour):
    with FLAVOURS[flavour](page_size=3) as server:
        for number in (1, 2, 3):
            server.add(number, minute=number, comments="abcd")
        server.forbidden = {2}
        mirror = Mirror(server)
        assert mirror.sync() == [1, 3]
        [problem] = mirror.others
        assert isinstance(problem, Problem)
        assert problem.position.endswith("2")
        assert len(mirror.bugs[3].comments) == 4


def test_a_bad_record_is_a_problem_and_the_rest_goes_on():
    with FakeBugzilla("mozilla") as server:
        server.add(1, id=None, summary=None, last_change_time="soon")
        server.add(2, minute=1)
        mirror = Mirror(server)
        assert mirror.sync() == [2]
        assert [type(record) for record in mirror.others] == [Problem]


@pytest.mark.parametrize(
    "make_server", [lambda: FakeJira(window=6, page_size=3), lambda: FakeGitHub(last_page=2, page_size=3)]
)
def test_deep_pages_are_never_needed(make_server):
    with make_server() as server:
        for number in range(1, 21):
            server.add(number, minute=number)
        assert Mirror(server).sync() == list(range(1, 21))


def test_a_result_window_that_hides_issues_is_an_error():
    with FakeJira(window=3, page_size=3) as server:
        for number in range(1, 8):
            server.add(number)
        with pytest.raises(SyncError, match="3 of 7"):
            Mirror(server).sync()


def test_a_server_that_ignores_the_order_loses_nothing():
    with FakeBugzilla("mozilla", page_size=4) as server:
        for number in range(1, 12):
            server.add(number, minute=number * 7 % 11 * 60)
        server.intercept = lambda request: setattr(request, "target", request.target.replace("order=", "x="))
        assert Mirror(server).sync() == list(range(1, 12))


def test_a_server_that_ignores_the_offset_is_an_error():
    with FakeBugzilla() as server:
        server.add(1)
        server.intercept = lambda request: setattr(request, "target", request.target.replace("offset=", "x="))
        with pytest.raises(SyncError, match="same page"):
            Mirror(server).sync()


def test_a_bug_dated_in_the_future_does_not_carry_the_cursor_along():
    now = (datetime.now(UTC) - START).total_seconds() // 60
    with FakeBugzilla() as server:
        server.add(1, minute=now + 100_000)
        mirror = Mirror(server)
        mirror.sync()
        server.add(2, minute=now)
        assert 2 in mirror.sync()


def test_since_overrides_the_cursor_and_leaves_no_hole():
    with FakeBugzilla() as server:
        for number in (1, 2):
            server.add(number, minute=number * 100)
        mirror = Mirror(server)
        assert mirror.sync(since=at(150)) == [2]
        assert mirror.sync(since=at(0)) == [1, 2]
        for number in (3, 4):
            server.add(number, minute=number * 100)
        assert mirror.sync(since=at(350)) == [4]
        assert mirror.sync() == [2, 3, 4]


def test_an_empty_tracker_gives_a_cursor_and_a_damaged_cursor_a_full_sync():
    with FakeBugzilla() as server:
        mirror = Mirror(server)
        assert mirror.sync() == []
        assert mirror.cursor
        server.add(1)
        mirror.cursor = '{"reached": 5'
        assert mirror.sync() == [1]


def test_private_text_is_marked_and_comes_again_once_it_is_wanted(monkeypatch):
    monkeypatch.setenv("BUGKB_TOKEN", "insider-key")
    with FakeBugzilla("redhat", token="insider-key") as server:
        server.add(1, groups=["security"])
        server.add(2, minute=100, comments=["private remark", "public remark"])
        mirror = Mirror(server)
        assert mirror.sync() == [1, 2]
        assert [bug.private for bug in mirror.bugs.values()] == [True, False]
        assert [comment.private for comment in mirror.bugs[2].comments] == [True, False]
        assert mirror.sync() == [2]
        assert mirror.sync(include_private=True) == [1, 2]
        assert mirror.sync(include_private=True) == [2]


def test_fixes_come_from_external_bugs_and_remote_links():
    pull = "https://github.com/acme/widget/pull/9"
    with FakeBugzilla("redhat") as bugzilla, FakeJira("cloud") as jira:
        kind = {"type": "GitHub", "url": "https://github.com/", "full_url": "https://github.com/%id%"}
        bugzilla.add(
            1, external_bugs=[{"ext_bz_bug_id": "acme/widget/pull/9", "ext_status": "Merged", "type": kind}]
        )
        jira.add(1, status={"name": "Code Review"})
        jira.remote_links[1] = [{"object": {"url": pull, "title": "acme/widget#9: WID-1: mend it"}}]
        for server in (bugzilla, jira):
            mirror = Mirror(server)
            mirror.sync()
            assert [change.url for change in mirror.bugs[1].changes] == [pull]


@pytest.mark.parametrize("flavour", ["github-rest", "github-graphql"])
@pytest.mark.parametrize("stop_after", [None, 1])
def test_a_pull_request_that_precedes_its_issue_still_fixes_it(flavour, stop_after):
    with FLAVOURS[flavour](page_size=3) as server:
        server.add_pull(5, 10, "Fixes #1")
        server.add_pull(6, 20, "Fixes #1", merged=False)
        server.add(2, minute=100)
        server.add(1, minute=200)
        mirror = Mirror(server)
        mirror.sync(stop_after)
        mirror.sync()
        assert mirror.bugs.keys() == {1, 2}
        assert [key for key, change in mirror.changes.items() if change.role == "fix"] == [(1, 5)]


@pytest.mark.parametrize("flavour", ["github-rest", "github-graphql"])
def test_a_reverted_pull_request_is_no_fix_until_it_is_restored(flavour):
    with FLAVOURS[flavour]() as server:
        server.add(1)
        server.add_pull(5, 10, "Fixes #1")
        server.add(2, minute=50)
        mirror = Mirror(server)
        mirror.sync()
        server.add_pull(6, 100, "Reverts acme/widget#5", title='Revert "Mend it"')
        mirror.sync()
        assert (mirror.changes[1, 5].role, mirror.changes[1, 5].state) == ("mention", "reverted")
        server.add(3, minute=150)
        mirror.sync()
        server.add_pull(5, 200, "Fixes #1")  # Someone comments on it.
        mirror.sync()
        assert mirror.changes[1, 5].state == "reverted"
        server.add_pull(7, 300, "Reverts acme/widget#6", title='Revert "Revert "Mend it""')
        mirror.sync()
        assert mirror.changes[1, 5].role == "fix"


def test_addresses_in_a_bug_are_not_fetched():
    with FakeGitHub() as server, FakeGitHub() as other:
        server.add(1, text=other.url, comments=[other.url], comments_url=other.url, url=other.url)
        assert Mirror(server).sync() == [1]
        assert other.requests == []
