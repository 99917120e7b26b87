import pytest

from kb import InputError, SyncError
from tests.store.making import ERROR, family
from tests.trackers.conftest import waits  # noqa: F401 (no pauses, and no real credentials)
from tests.trackers.servers import FakeBugzilla, FakeGitHub
from tests.trackers.syncing import every_flavour, is_search


@every_flavour
def test_sync_stores_then_refreshes(base, make_server):
    with make_server(page_size=4) as server:
        for number in range(1, 10):
            server.add(number, number * 100, comments=["Seen here."])
        assert base.sync(server.url + server.browser_path).added == 9
        server.add(2, 5000, title="Volumes stay detached", comments=["Seen here.", ERROR])
        server.add(10, 5001)
        report = base.sync()
    assert (report.added, report.updated, report.problems) == (1, 1, [])
    assert report.unchanged < 3
    assert base.lookup(ERROR).matches[0].bug.title == "Volumes stay detached"
    (source,) = base.check().sources
    assert server.host in source.label
    assert source.age_hours < 1


def test_a_sync_that_breaks_off_keeps_what_it_read_and_resumes(base):
    with FakeBugzilla("redhat", page_size=3) as server:
        for number in range(1, 13):
            server.add(number, number * 100)
        server.intercept = lambda request: sum(map(is_search, server.requests)) > 2 and (503, "Down")
        report = base.sync(server.url + server.browser_path)
        assert 0 < report.added < 12
        assert "503" in report.problems[0].cause
        assert base.check().sources[0].synced is None
        with pytest.raises(SyncError, match="503"):
            base.sync()
        server.intercept = lambda request: None
        assert base.sync().added == 12 - report.added


def test_one_tracker_that_is_down_does_not_stop_the_others(base):
    with FakeBugzilla() as down, FakeGitHub() as up:
        for server in (down, up):
            server.add(1)
            base.sync(server.url + server.browser_path)
        down.intercept = lambda request: (503, "Down")
        up.add(2, 100)
        up.add_pull(3, 101, "Fixes #1")
        report = base.sync()
    assert (report.added, len(report.problems)) == (1, 1)
    assert [change.role for change in base.get(f"{up.host}/acme/widget:1").changes] == ["fix"]


def test_corrections_and_forgetting_survive_a_sync(base):
    with FakeBugzilla() as server:
        for number in (1, 2, 3):
            server.add(number)
        base.sync(server.url + server.browser_path)
        base.mark("duplicate", 2, 1)
        base.forget(3)
        for number in (1, 2, 3):
            server.add(number, 500, title="Retitled")
        report = base.sync()
    assert (report.updated, report.skipped) == (2, {"forgotten bugs": 1})
    assert (family(base, 1), base.get(3)) == ({"1", "2"}, None)


def test_private_comments_come_only_when_asked_for_and_the_token_never(base, monkeypatch):
    token = "zq81-not-a-real-key"
    monkeypatch.setenv("BUGKB_TOKEN", token)
    with FakeBugzilla(token=token) as server:
        server.add(1, comments=["private remark", "Public remark"])
        assert base.sync(server.url + server.browser_path).skipped == {"private comments": 1}
        assert len(base.get(1).comments) == 1
        base.sync(server.url + server.browser_path, include_private=True)
    assert [comment.private for comment in base.get(1).comments] == [True, False]
    assert token.encode() not in base.path.read_bytes()


def test_a_refresh_needs_an_earlier_sync(base):
    with pytest.raises(InputError, match="no tracker has been synced"):
        base.sync()
    with pytest.raises(InputError, match="give its address"):
        base.sync(product="Widget")
