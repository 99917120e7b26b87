import time

import pytest

from kb import SyncError
from tests.store.making import family
from tests.trackers.servers import FakeGitHub
from tests.trackers.syncing import FLAVOURS, TOKEN, asked, fixes, numbers

with_token = FLAVOURS["github-graphql"]
both_apis = pytest.mark.parametrize("make_server", [FakeGitHub, with_token], ids=["rest", "graphql"])
CLOSED = {"state": "closed", "state_reason": "completed"}


def history(*events):
    return {"timelineItems": {"nodes": [{"__typename": kind, **details} for kind, details in events]}}


def test_graphql_takes_under_three_requests_for_a_hundred_issues(base):
    with with_token(page_size=100) as server:
        for number in range(1, 301):
            server.add(number, number, comments=[f"note {n}" for n in range(130 if number == 7 else 2)])
            server.add_pull(1000 + number, number, f"Fixes #{number}")
        assert base.sync(server.address).added == 300
    assert len(server.requests) == asked(server, "graphql") <= 9
    assert len(base.get(7).comments) == 130
    assert fixes(base.get(300)) == [f"{server.url}/acme/widget/pull/1300"]


def test_without_a_token_the_comments_come_in_one_list(base):
    with FakeGitHub(page_size=100) as server:
        for number in range(1, 151):
            server.add(number, number, comments=["first", "second"])
        server.add_pull(200, 50, "Tidy up")
        server.items[200]["comments"] = ["Looks good"]
        base.sync(server.address)
        assert len(server.requests) <= 8
        server.add(3, 900, comments=["first", "second", "third"])
        assert base.sync().updated == 1
    assert base.get(3).thread()[1:] == ["first", "second", "third"]
    assert base.get(150).thread()[1:] == ["first", "second"]


def test_an_issue_that_is_first_seen_late_has_its_old_comments(base):
    with FakeGitHub() as server:
        server.add(1, 10, comments=["old"])
        server.add(1, 900, comments=["old", "new"])
        base.sync(server.address, since="2024-03-01T10:00:00Z")
    assert base.get(1).thread()[1:] == ["old", "new"]


@pytest.mark.parametrize("lacks", [(), ("duplicateOf", "closedByPullRequestsReferences")])
def test_graphql_gives_the_master_and_the_closing_change(base, lacks):
    with with_token(lacks=lacks) as server:
        page = f"{server.url}/acme/widget"
        for number in range(1, 7):
            server.add(number, **CLOSED)
        marked = "MarkedAsDuplicateEvent", {"canonical": {"url": f"{page}/issues/1"}}
        by_pull = "ClosedEvent", {"closer": {"url": f"{page}/pull/9", "title": "Mend it"}}
        server.graph = {
            1: history(marked, by_pull),
            2: history(marked) | {"duplicateOf": {"url": f"{page}/issues/1"}},
            3: history(("ClosedEvent", {"closer": {"url": f"{page}/commit/{'ab12' * 10}"}})),
            4: history(marked, ("UnmarkedAsDuplicateEvent", marked[1]), ("ClosedEvent", {"closer": None})),
            5: history(by_pull, ("ReopenedEvent", {}), ("ClosedEvent", {"closer": None})),
            6: {"closedByPullRequestsReferences": {"nodes": [{"url": f"{page}/pull/8", "state": "CLOSED"}]}},
        }
        server.add_pull(9, 5, "Fixes #1, fixes #5")
        assert base.sync(server.address).problems == []
    assert (family(base, 1), base.get(2).resolution) == ({"1", "2"}, "DUPLICATE")
    found = [fixes(base.get(number)) for number in range(1, 7)]
    assert found == [[f"{page}/pull/9"], [], [f"{page}/commit/{'ab12' * 10}"], [], [], []]


@both_apis
def test_a_pull_request_is_proposed_until_it_is_closed_without_merging(base, make_server):
    with make_server() as server:
        server.add(1)
        server.add_pull(2, 10, "Fixes #1", merged=False, state="open")
        server.graph[1] = {"closedByPullRequestsReferences": {"nodes": [server.pull_node(server.items[2])]}}
        server.add(3, 100)
        base.sync(server.address)
        assert [(change.role, change.proposed) for change in base.get(1).changes] == [("mention", True)]
        server.add_pull(2, 200, "Fixes #1", merged=False)
        base.sync()
    assert [(change.role, change.proposed) for change in base.get(1).changes] == [("mention", False)]


@both_apis
@pytest.mark.parametrize(
    ("login", "kind", "label", "resolution"),
    [
        ("github-actions", "Bot", "Stale", "STALE"),
        ("stale", "Bot", "bug", "STALE"),
        ("ci-robot", "User", "lifecycle/rotten", "STALE"),
        ("dev", "User", "stale", "FIXED"),
        ("github-actions", "Bot", "released", "FIXED"),
    ],
)
def test_what_a_stale_bot_closes_is_not_fixed(base, make_server, login, kind, label, resolution):
    with make_server() as server:
        server.add(1, labels=[{"name": label}], closed_by={"login": login, "type": kind}, **CLOSED)
        server.graph[1] = history(("ClosedEvent", {"actor": {"login": login, "__typename": kind}}))
        base.sync(server.address)
    assert base.get(1).resolution == resolution


def test_a_token_brings_what_an_earlier_sync_without_one_could_not(base, monkeypatch):
    with FakeGitHub() as server:
        for number in (1, 2, 3):
            server.add(number, number * 100, **CLOSED)
        server.graph[2] = {"duplicateOf": {"url": f"{server.url}/acme/widget/issues/1"}}
        base.sync(server.address)
        monkeypatch.setenv("BUGKB_TOKEN", TOKEN)
        base.sync(server.address)
        assert family(base, 1) == {"1", "2"}
        assert base.sync(server.address).unchanged == 1


@pytest.mark.parametrize(
    "refusal",
    [(502, ""), (200, {"data": None, "errors": [{"message": "This may be the result of a timeout"}]})],
)
def test_a_query_that_is_too_heavy_is_asked_in_smaller_pages(base, refusal):
    with with_token() as server:
        server.add(1)
        server.intercept = lambda request: request.json["variables"]["size"] > 20 and refusal
        assert base.sync(server.address).added == 1


def test_pages_grow_again_after_a_heavy_stretch(base):
    with with_token(page_size=1) as server:
        for number in range(1, 31):
            server.add(number)
        replies = [(200, {"errors": [{"message": "Something went wrong, perhaps a timeout"}]})]
        server.intercept = lambda request: replies and replies.pop()
        base.sync(server.address)
    sizes = [request.json["variables"]["size"] for request in server.requests]
    assert (sizes[:2], sizes[-1]) == ([100, 20], 100)


def test_graphql_s_rate_limit_comes_with_status_200(base, waits):
    with with_token() as server:
        server.add(1)
        headers = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 40}
        replies = [(200, {"errors": [{"type": "RATE_LIMITED", "message": "Too many points"}]}, headers)]
        server.intercept = lambda request: replies and replies.pop()
        assert base.sync(server.address).added == 1
    assert waits == [pytest.approx(40, abs=5)]


def test_a_repository_that_graphql_does_not_find_is_an_error(base):
    with with_token() as server, pytest.raises(SyncError, match="Could not resolve to a Repository"):
        base.sync(f"{server.url}/acme/gadget/issues")


def test_a_server_without_graphql_is_read_through_rest(base):
    with with_token() as server:
        server.add(1, comments=["Seen here."])
        server.intercept = lambda request: request.method == "POST" and (404, {"message": "Not Found"})
        base.sync(server.address)
    assert len(base.get(1).comments) == 1


@both_apis
@pytest.mark.parametrize(("search", "found"), [("label:bug", [1, 2]), ("label:bug+label:ui,cli", [2])])
def test_a_pasted_search_narrows_by_label_and_says_what_it_does_not_apply(base, make_server, search, found):
    with make_server() as server:
        for number, labels in enumerate((["bug"], ["bug", "ui"], ["ui"], []), 1):
            server.add(number, labels=[{"name": name} for name in labels], comments=["Seen here."])
        report = base.sync(f"{server.address}?q=is:issue+is:open+{search}")
    assert (numbers(base), report.problems, report.skipped) == (found, [], {})
    (note,) = report.notes
    assert "`is:open` in the address is not applied" in note
