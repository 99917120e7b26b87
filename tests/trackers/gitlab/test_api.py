import pytest

from kb import SyncError
from tests.trackers.servers import FakeGitLab, at, stamp
from tests.trackers.syncing import FLAVOURS, TOKEN, asked, fixes, numbers

with_token = FLAVOURS["gitlab"]
CLOSED, REOPENED = {"state": "closed"}, {"state": "reopened"}


def merge_request(server, number, state="merged", title="Mend it", project="widget"):
    url = f"{server.url}/acme/tools/{project}/-/merge_requests/{number}"
    return {
        "id": 5000 + number,
        "web_url": url,
        "state": state,
        "title": title,
        "merged_at": stamp(at(50)) if state == "merged" else None,
    }


def masters(bug):
    return [link.target.partition("/")[2] for link in bug.links if link.kind == "duplicate_of"]


def test_an_issue_with_its_notes_and_labels(base):
    with with_token(page_size=2) as server:
        server.add(1, comments=["one", "private aside", "two"], labels=["bug"], milestone={"title": "2.0"})
        server.events[1] = ["changed the description"]
        server.add(2, confidential=True)
        server.add(3)
        report = base.sync(server.address)
    bug = base.get(f"{server.address}/1")
    assert (bug.key, bug.url) == (f"{server.host}/acme/tools/widget:1", f"{server.address}/1")
    assert (bug.thread(), bug.status) == (["It fails.", "one", "two"], "OPEN")
    assert (bug.keywords, bug.target_releases, bug.reporter) == (("bug",), ("2.0",), "dev")
    assert report.skipped == {"restricted bugs": 1, "private comments": 1}
    assert (report.problems, report.notes, asked(server, "/3/")) == ([], [], 0)


@pytest.mark.parametrize(
    ("state", "events", "found"),
    [
        ("closed", ["marked this issue as a duplicate of #1"], ["acme/tools/widget:1"]),
        ("closed", ["marked this issue as a duplicate of gears#4"], ["acme/tools/gears:4"]),
        ("closed", ["marked this item as a duplicate of Other/app#4"], ["other/app:4"]),
        ("closed", ["moved to gears#4"], ["acme/tools/gears:4"]),
        ("closed", ["marked #1 as a duplicate of this issue"], []),
        ("closed", ["marked this issue as a duplicate of #1", "reopened", "closed"], []),
        ("closed", ["marked this issue as a duplicate of #1", CLOSED], ["acme/tools/widget:1"]),
        ("closed", ["marked this issue as a duplicate of #1", CLOSED, REOPENED, CLOSED], []),
        ("opened", ["marked this issue as a duplicate of #1"], []),
    ],
)
def test_duplicates(base, state, events, found):
    with with_token() as server:
        server.add(2, state=state)
        server.events[2] = events
        base.sync(server.address)
    assert masters(base.get(2)) == found
    assert (base.get(2).resolution == "DUPLICATE") == bool(found)


def test_only_a_merged_request_of_a_closed_issue_is_its_fix(base):
    with with_token(state_events=False) as server:
        for number, state in enumerate(("closed", "opened", "closed", "closed"), 1):
            server.add(number, state=state, labels=["closed::wontfix"] * (number == 4))
        server.events[1] = ["marked this issue as a duplicate of #3"]  # Before it was taken up again.
        server.closers[1] = [merge_request(server, 7), merge_request(server, 8, "closed")]
        server.closers[2] = [merge_request(server, 9)]
        server.events[3] = ["closed via commit gears@ab12ab12"]
        base.sync(server.address)
    assert [(base.get(number).resolution, fixes(base.get(number))) for number in range(1, 5)] == [
        ("FIXED", [merge_request(server, 7)["web_url"]]),
        (None, []),
        ("FIXED", [f"{server.url}/acme/tools/gears/-/commit/ab12ab12"]),
        ("WONTFIX", []),
    ]


def test_the_change_that_closed_an_issue_is_found_in_its_state_events(base):
    with with_token() as server:
        for number in (1, 2, 3):
            server.add(number, state="closed")
        server.add(4, state="closed", closed_at=stamp(at(50)))
        foreign, in_vain, own = (
            merge_request(server, 7, project="gears"),
            *(merge_request(server, n) for n in (8, 9)),
        )
        server.closers = {2: [foreign, merge_request(server, 6, project="gears")], 3: [in_vain], 4: [own]}
        server.events = {
            1: [CLOSED | {"source_commit": "ab12" * 10}],
            2: [CLOSED | {"source_merge_request_id": foreign["id"]}],
            3: [CLOSED | {"source_merge_request_id": in_vain["id"]}, REOPENED, CLOSED],
        }
        base.sync(server.address)
    commit = f"{server.url}/acme/tools/widget/-/commit/{'ab12' * 10}"
    found = [fixes(base.get(number)) for number in range(1, 5)]
    assert found == [[commit], [foreign["web_url"]], [], [own["web_url"]]]
    assert (base.get(3).resolution, asked(server, "/4/resource_state_events")) == (None, 0)


def test_an_open_request_is_proposed_and_a_closed_one_is_not(base):
    with with_token() as server:
        server.add(1)
        server.closers[1] = [merge_request(server, 7, "opened"), merge_request(server, 8, "closed")]
        base.sync(server.address)
    assert [(c.role, c.proposed) for c in base.get(1).changes] == [("mention", True), ("mention", False)]


def test_a_group_gives_each_project_its_own_numbers_and_is_counted_past_the_header_s_reach(base):
    with with_token(counts_up_to=1) as server:
        server.add(1)
        server.add(2, project="acme/tools/gears", iid=1)
        server.add(3)
        base.sync(f"{server.url}/groups/acme/-/issues")
        assert len(base.bugs()) == 3
        del server.items[3]
        assert "counts 2 bugs" in base.sync().notes[0]
    assert base.get(f"{server.host}/acme/tools/gears:1").title == "Failure 2"


def test_a_group_s_archived_projects_are_read_too(base):
    with with_token() as server:
        server.add(1)
        server.add(2, project="acme/tools/gears")
        server.archived.add("acme/tools/gears")
        base.sync(f"{server.url}/groups/acme/-/issues")
    assert numbers(base) == [1, 2]


def test_labels_in_the_address_narrow_the_sync(base):
    with with_token() as server:
        server.add(1, labels=["bug", "ui"])
        server.add(2, labels=["bug"])
        base.sync(f"{server.address}?label_name[]=bug&label_name[]=ui")
    assert numbers(base) == [1]


def test_without_a_token_the_notes_are_missed_aloud_and_come_once_there_is_one(base, monkeypatch):
    with FakeGitLab() as server:
        for number in (1, 2):
            server.add(number, number * 100, comments=["Seen here."])
        report = base.sync(server.address)
        (note,) = report.notes
        assert report.added == 2
        assert "only with a token" in note
        monkeypatch.setenv("BUGKB_TOKEN", TOKEN)
        assert base.sync(server.address).updated == 2


def test_a_private_project_says_which_variable_to_set(base):
    with FakeGitLab(token=TOKEN) as server, pytest.raises(SyncError, match=r"404.*set BUGKB_TOKEN_127"):
        base.sync(server.address)
