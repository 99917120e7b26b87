import threading

import pytest

from ingest.state import is_fixed
from ingest.trackers.cursor import Cursor
from ingest.trackers.jira.rest import read_issue
from kb import SyncError
from tests.trackers.servers import FakeJira
from tests.trackers.syncing import TOKEN, Mirror, asked, fixes, numbers

DONE = {
    "status": {"name": "Closed", "statusCategory": {"key": "done"}},
    "resolution": {"name": "Done-Errata"},
}
PULL = "https://github.com/acme/widget/pull/"


def bot_link(number, title):
    """As OpenShift's lifecycle bot writes one: no status, and the pull request's own title."""
    icon = {"url16x16": "https://github.com/favicon.ico", "title": "GitHub"}
    return {"object": {"url": f"{PULL}{number}", "title": f"acme/widget#{number}: {title}", "icon": icon}}


def test_the_pull_requests_that_openshift_s_bot_links_are_fixes(base):
    with FakeJira("cloud") as server:
        server.add(1, **DONE)
        server.add(2, status={"name": "POST"})
        server.remote_links[1] = [
            bot_link(10, "[release-4.15] WID-1: Keep the lease"),
            bot_link(11, "WID-7: Mend something else"),
            bot_link(12, 'Revert "WID-1: Drop the lease"'),
        ]
        server.remote_links[2] = [bot_link(13, "WID-2: Try this")]
        base.sync(server.address)
    assert fixes(base.get("WID-1")) == [f"{PULL}10"]
    assert [(change.url, change.role) for change in base.get("WID-2").changes] == [(f"{PULL}13", "mention")]


@pytest.mark.parametrize(
    ("fields", "requests"),
    [
        (DONE, 1),
        ({"status": {"name": "ON_QA"}}, 1),
        ({"status": {"name": "Code Review"}}, 1),
        (
            {
                "status": {"name": "Erledigt", "statusCategory": {"key": "done"}},
                "resolution": {"name": "Behoben"},
            },
            1,
        ),
        ({}, 0),
        ({"status": {"name": "ASSIGNED"}}, 0),
        (DONE | {"resolution": {"name": "Duplicate"}}, 0),
        (DONE | {"resolution": {"name": "Won't Do"}}, 0),
    ],
)
def test_remote_links_are_asked_for_only_where_a_fix_is_possible(fields, requests):
    with FakeJira() as server:
        server.add(1, **fields)
        assert Mirror(server).sync() == [1]
    assert asked(server, "remotelink") == requests


def test_remote_links_come_four_at_a_time():
    together, lock, open_now, peaks = threading.Barrier(4, timeout=20), threading.Lock(), [], []

    def hold(request):
        if "remotelink" in request.path:
            with lock:
                open_now.append(request)
                peaks.append(len(open_now))
            together.wait()
            open_now.remove(request)

    with FakeJira() as server:
        for number in range(1, 13):
            server.add(number, **DONE)
        server.intercept = hold
        assert Mirror(server).sync() == list(range(1, 13))
    assert max(peaks) == 4


def test_a_rate_limit_holds_back_every_thread(monkeypatch):
    with FakeJira() as server:
        for number in range(1, 17):
            server.add(number, **DONE)
        first_four, pausing, during = threading.Barrier(4, timeout=20), threading.Event(), []

        def limit(request):
            if "remotelink" in request.path and not pausing.is_set():
                return (429, {}, {"Retry-After": 7}) if first_four.wait() == 0 else pausing.wait(20) and None
            return None

        def sleep(seconds):
            pausing.set()
            threading.Event().wait(0.3)
            during.append((seconds, asked(server, "remotelink")))

        server.intercept = limit
        monkeypatch.setattr("ingest.trackers.client.sleep", sleep)
        assert Mirror(server).sync() == list(range(1, 17))
    assert during == [(7, 4)]


@pytest.mark.parametrize("paste_gateway", [False, True])
def test_a_scoped_token_goes_through_the_gateway(base, monkeypatch, paste_gateway):
    monkeypatch.setenv("BUGKB_TOKEN", TOKEN)
    monkeypatch.setenv("BUGKB_USER", "dev@example.com")
    with FakeJira("cloud", scoped=True) as site, FakeJira("gateway", site=site, token=TOKEN) as gateway:
        monkeypatch.setattr("ingest.trackers.jira.api.GATEWAY", f"http://{gateway.host}")
        gateway.add(1)
        gateway.attach(1, "app.log", b"error: cannot open the ledger of leases\n")
        report = base.sync(gateway.url if paste_gateway else site.address, product="WID", attachments=True)
    assert (report.added, report.attachments, report.problems, report.notes) == (1, 1, [], [])
    assert base.get(f"{site.host}:WID-1").url == f"{site.url}/browse/WID-1"


def test_a_token_that_data_center_refuses_never_goes_to_the_gateway(base, monkeypatch):
    monkeypatch.setenv("BUGKB_TOKEN", TOKEN)
    with FakeJira(token="another") as site, FakeJira("gateway") as gateway:
        monkeypatch.setattr("ingest.trackers.jira.api.GATEWAY", f"http://{gateway.host}")
        with pytest.raises(SyncError, match="401"):
            base.sync(site.address)
    assert gateway.requests == []


@pytest.mark.parametrize("whole_site", [True, False])
def test_a_moved_issue_is_one_bug_with_its_old_key_as_an_alias(base, whole_site):
    with FakeJira() as server:
        for number in (1, 2):
            server.add(number, comments=["Seen here."])
        base.sync(server.url if whole_site else server.address)
        server.move(1, "GEAR-5", minute=100)
        report = base.sync(prune=not whole_site)
    assert (report.problems, report.notes, report.gone) == ([], [], [])
    assert numbers(base) == [2, 5]
    assert (base.get("WID-1").id, base.get("GEAR-5").aliases) == ("GEAR-5", ("WID-1",))


@pytest.mark.parametrize("flavour", ["cloud", "datacenter"])
def test_a_mistyped_project_is_an_error(base, flavour):
    with FakeJira(flavour) as server, pytest.raises(SyncError, match=r"nothing matched 'GAER'.*GEAR"):
        base.sync(server.address, product="GAER")


def test_fields_are_named_from_the_site_s_list_where_a_search_does_not_name_them():
    with FakeJira("cloud") as server:
        for number in (1, 2):
            server.add(number, customfield_7={"value": "Critical"})
        server.intercept = lambda r: (
            r.path.endswith("/field") and (200, [{"id": "customfield_7", "name": "Severity"}])
        )
        mirror = Mirror(server)
        mirror.sync()
    assert (mirror.bugs[2].severity, asked(server, "/field")) == ("Critical", 1)
    assert Cursor.load(mirror.cursor).notes["forms"] == {"WID": {"pid": "100", "issuetype": "1"}}


@pytest.mark.parametrize("flavour", ["cloud", "datacenter"])
def test_service_management_s_internal_comments_are_private(base, flavour):
    with FakeJira(flavour) as server:
        server.internal = {"The customer is in arrears."}
        server.add(1, comments=["The customer is in arrears.", "We are looking into it."])
        report = base.sync(server.address)
    assert [comment.text for comment in base.get("WID-1").comments] == ["We are looking into it."]
    assert report.skipped["private comments"] == 1


def test_an_exported_request_s_comment_is_private_unless_it_says_otherwise():
    shared = [{"key": "sd.public.comment", "value": {"internal": False}}]
    comments = [{"body": "Unknown"}, {"body": "Shared", "properties": shared}]
    fields = {"summary": "Help", "project": {"projectTypeKey": "service_desk"}, "comment": comments}
    assert [c.private for c in read_issue({"key": "HELP-1", "fields": fields}).comments] == [True, False]


def test_an_issue_whose_release_is_pending_is_fixed(base):
    pull = "https://github.com/acme/widget/pull/7"
    with FakeJira("cloud") as server:
        server.add(1, status={"name": "Release Pending", "statusCategory": {"key": "done"}}, resolution=None)
        server.remote_links[1] = [{"object": {"url": pull, "title": "WID-1: Oil the gears"}}]
        base.sync(server.address)
    bug = base.get("WID-1")
    assert (bug.status, is_fixed(bug.status, bug.resolution), fixes(bug)) == ("Release Pending", True, [pull])


_TABLE = "Summary,Issue key,Project type,Comment\nHelp,HELP-1,{},The customer is in arrears.\n"
_FEED = """<rss><channel><item><key>HELP-1</key><summary>Help</summary>
<comments><comment>The customer is in arrears.</comment></comments>
<customfields><customfield key="com.atlassian.servicedesk:vp-origin">
<customfieldname>Request Type</customfieldname>
<customfieldvalues><customfieldvalue>{}</customfieldvalue></customfieldvalues>
</customfield></customfields></item></channel></rss>"""


@pytest.mark.parametrize(
    ("export", "kept"),
    [
        (_TABLE.format("service_desk"), 0),
        (_TABLE.format("software"), 1),
        (_FEED.format("Get help"), 0),
        (_FEED.format(""), 1),
    ],
)
def test_tables_and_xml_do_not_tell_which_comments_of_a_request_are_internal(base, tmp_path, export, kept):
    (tmp_path / "export").write_text(export)
    base.ingest(tmp_path / "export")
    assert len(base.get("HELP-1").comments) == kept
