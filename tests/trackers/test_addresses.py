import pytest

from ingest.errors import InputError
from ingest.trackers.addresses import parse_source
from ingest.trackers.tracker import SyncSource
from tests.trackers.servers import FakeBugzilla, FakeGitHub, FakeGitLab, FakeJira, Server
from tests.trackers.syncing import Mirror

SITE = "https://t.example.com"


@pytest.mark.parametrize(
    ("path", "options", "kind", "base", "terms"),
    [
        (
            "/bz/buglist.cgi?product=A+B&order=x&component=C&list_id=1&Bugzilla_api_key=k",
            {},
            "bugzilla",
            "/bz",
            "component=C, product=A B",
        ),
        ("/buglist.cgi?product=A", {"product": "B"}, "bugzilla", "", "product=B"),
        ("/show_bug.cgi?id=12#c3", {}, "bugzilla", "", "id=12"),
        ("/12", {"kind": "bugzilla"}, "bugzilla", "", "id=12"),
        ("/jira/browse/wid", {}, "jira", "/jira", 'project = "WID"'),
        ("/browse/WID-12", {}, "jira", "", 'key = "WID-12"'),
        ("/browse/WID-12?jql=type+%3D+Bug", {}, "jira", "", "type = Bug"),
        ("/projects/WID/issues/WID-3?filter=allopenissues", {}, "jira", "", 'project = "WID"'),
        ("/jira/software/c/projects/WID/boards/4", {}, "jira", "", 'project = "WID"'),
        ("/jira/issues/?filter=123", {}, "jira", "/jira", "filter = 123"),
        ("/issues/?jql=text+~+'order+by'+ORDER+BY+created", {}, "jira", "", "text ~ 'order by'"),
        (
            "/",
            {"product": 'A"B', "jql": "a = 1 OR b = 2"},
            "jira",
            "",
            'project = "A\\"B" AND (a = 1 OR b = 2)',
        ),
    ],
)
def test_browser_addresses(path, options, kind, base, terms):
    source = parse_source(SITE + path, **options)
    assert (source.kind, source.url, source.label) == (kind, SITE + base, f"t.example.com ({terms})")
    assert SyncSource.from_json(source.to_json()) == source


@pytest.mark.parametrize(
    "url",
    [
        "github.com/Acme/Widget",
        "https://github.com/acme/widget.git",
        "https://www.github.com/acme/widget/issues?q=is:open",
        "https://api.github.com/repos/acme/widget/issues",
    ],
)
def test_one_repository_is_one_source(url):
    assert parse_source(url) == SyncSource(
        "github", "github.com/acme/widget", "https://api.github.com/repos/acme/widget"
    )


@pytest.mark.parametrize(
    ("url", "options", "cause"),
    [
        ("", {}, "not a tracker's web address"),
        ("ftp://t.example.com/", {}, "not a tracker's web address"),
        ("https://t.example.com:port/", {}, "not a tracker's web address"),
        ("https://me:" + "sesame@t.example.com/browse/A", {}, "set BUGKB_TOKEN_T_EXAMPLE_COM$"),
        ("https://github.com/acme", {}, "OWNER/REPO"),
        ("https://github.com/a/b", {"product": "A"}, "--product is for"),
        (f"{SITE}/buglist.cgi", {"jql": "a = 1"}, "--jql is for Jira"),
        (f"{SITE}/buglist.cgi?cmdtype=runnamed&namedcmd=Mine", {}, "saved search"),
        (f"{SITE}/issues/?filter=-1", {}, "does not say which issues"),
        ("https://gitlab.com/dashboard/issues", {}, "GROUP/PROJECT"),
        ("https://gitlab.com", {}, "GROUP/PROJECT"),
        (SITE, {"kind": "trac"}, "unknown tracker kind"),
    ],
)
def test_bad_addresses(url, options, cause):
    with pytest.raises(InputError, match=cause):
        parse_source(url, **options)


@pytest.mark.parametrize(
    ("server", "path", "kind"),
    [
        (FakeBugzilla(), "/", "bugzilla"),
        (FakeBugzilla("redhat", prefix="/tools/bugs"), "", "bugzilla"),
        (FakeBugzilla(rest="/rest.cgi", prefix="/bugzilla"), "/", "bugzilla"),
        (FakeGitLab(), "/acme/tools/widget", "gitlab"),
        (FakeGitLab(), "/acme/tools", "gitlab"),
        (FakeGitLab(), "/groups/acme/-/issues", "gitlab"),
        (FakeGitLab(prefix="/code"), "/acme/tools/widget/-/issues/1", "gitlab"),
        (FakeGitLab(prefix="/code"), "/groups/acme/tools/-/work_items", "gitlab"),
        (FakeJira("cloud"), "", "jira"),
        (FakeJira(prefix="/jira"), "/secure/Dashboard.jspa", "jira"),
        (FakeGitHub(), "/acme/widget", "github"),
        (FakeGitHub(api=""), "/acme/widget", "github"),
    ],
)
def test_the_host_is_asked_where_the_address_does_not_tell(server, path, kind):
    with server:
        server.browser_path = path
        server.add(1)
        mirror = Mirror(server)
        assert mirror.source.kind == kind
        assert mirror.sync() == [1]


@pytest.mark.parametrize(
    ("url", "api", "label", "unapplied"),
    [
        ("octo.ghe.com/A/b/issues", "api.octo.ghe.com/repos/a/b", "octo.ghe.com/a/b", ""),
        ("api.octo.ghe.com/repos/a/b", "api.octo.ghe.com/repos/a/b", "octo.ghe.com/a/b", ""),
        (
            "github.com/a/b/issues?q=is:issue+state:open+label:%22in+review%22+label:bug,crash+-label:x",
            "api.github.com/repos/a/b",
            "github.com/a/b (label=bug,crash, label=in review)",
            "state:open -label:x",
        ),
        (
            "github.com/a/b/issues?q=label:x+OR+y",
            "api.github.com/repos/a/b",
            "github.com/a/b",
            "label:x OR y",
        ),
        ("github.com/a/b/labels/a%20b", "api.github.com/repos/a/b", "github.com/a/b (label=a b)", ""),
        ("gitlab.com/A/b/c.git", "gitlab.com/api/v4/projects/a%2Fb%2Fc", "gitlab.com/a/b/c", ""),
        ("gitlab.com/a", "gitlab.com/api/v4/groups/a", "gitlab.com/a", ""),
        (
            "gitlab.com/groups/a/b/-/issues/?sort=title&state=opened&label_name[]=bug",
            "gitlab.com/api/v4/groups/a%2Fb",
            "gitlab.com/a/b (labels=bug)",
            "state=opened",
        ),
    ],
)
def test_addresses_of_repositories(url, api, label, unapplied):
    source = parse_source(url)
    assert (source.url, source.label, source.unapplied) == (f"https://{api}", label, unapplied)


def test_a_site_that_is_no_tracker():
    with Server() as server, pytest.raises(InputError, match="--kind"):
        parse_source(server.url)
