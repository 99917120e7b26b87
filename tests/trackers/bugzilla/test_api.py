import pytest

from kb import SyncError
from tests.trackers.servers import FakeBugzilla
from tests.trackers.syncing import numbers


@pytest.mark.parametrize("words", ["crash", "ALL+crash", "ALL%2B+crash"])
def test_a_quicksearch_gives_all_its_bugs_and_then_only_what_changed(base, words):
    with FakeBugzilla(page_size=4) as server:
        for number in range(1, 16):
            server.add(number, 500 - number * 20, title="A crash" if number < 14 else "A typo")
        assert base.sync(f"{server.url}/buglist.cgi?quicksearch={words}").problems == []
        assert numbers(base) == list(range(1, 14))
        server.add(5, 600, title="A worse crash")
        report = base.sync()
    assert (report.updated, report.unchanged, report.notes) == (1, 1, [])


@pytest.mark.parametrize(
    ("conditions", "found"),
    [
        ("f1=short_desc&o1=substring&v1=red&f3=short_desc&o3=substring&v3=big", [1]),
        ("j_top=OR&f1=short_desc&o1=substring&v1=red&f2=short_desc&o2=substring&v2=big", [1, 2, 3]),
        ("j_top=OR&f10=short_desc&o10=substring&v10=red&n10=1&f2=bug_id&o2=equals&v2=1", [1, 3, 4]),
        ("f1=OP&j1=OR&f2=bug_id&o2=equals&v2=2&f5=bug_id&o5=equals&v5=3", [2, 3]),
        ("f1=short_desc&o1=substring&v1=red&n2=1", [1, 2]),
    ],
)
def test_an_advanced_search_gives_its_own_bugs(base, conditions, found):
    with FakeBugzilla() as server:
        for number, title in enumerate(("big red", "small red", "big blue", "small blue"), 1):
            server.add(number, number * 100, title=title)
        base.sync(f"{server.url}/buglist.cgi?{conditions}")
        assert numbers(base) == found
        assert base.sync().unchanged == 1


@pytest.mark.parametrize(
    ("typed", "hint"), [("Widgit", "mean 'Widget'"), ("widget", "mean 'Widget'"), ("Qq", "Gearbox")]
)
def test_a_mistyped_product_is_an_error_and_is_not_remembered(base, typed, hint):
    with FakeBugzilla() as server:
        server.add(1)
        with pytest.raises(SyncError, match=f"nothing matched '{typed}'.*{hint}"):
            base.sync(server.address, product=typed)
    assert base.check().sources == []


def test_one_mistyped_product_of_two_is_a_problem(base):
    with FakeBugzilla() as server:
        server.add(1)
        report = base.sync(f"{server.address}&product=Gearbx")
    assert report.added == 1
    assert "Did you mean 'Gearbox'?" in report.problems[0].cause


def test_a_product_without_bugs_says_that_nothing_matched(base):
    with FakeBugzilla() as server:
        report = base.sync(server.address, product="Gearbox")
    assert report.problems == []
    assert "nothing matched" in report.notes[0]


@pytest.mark.parametrize("path", ["/buglist.cgi?product=Widget", "/rest.cgi/bug?product=Widget"])
def test_a_server_without_url_rewriting(base, monkeypatch, path):
    monkeypatch.setenv("BUGKB_TOKEN", "a-made-up-key")
    with FakeBugzilla(rest="/rest.cgi", token="a-made-up-key") as server:
        server.add(1, comments=["Seen here."])
        base.sync(server.url + path)
    assert base.get(1).thread() == ["It fails.", "Seen here."]
    assert base.get(1).url == f"{server.url}/show_bug.cgi?id=1"


@pytest.mark.parametrize(
    ("search", "found"),
    [
        ("longdesc=red+big&longdesc_type=allwordssubstr", [1]),
        ("longdesc=red+big&longdesc_type=anywordssubstr", [1, 2, 3]),
        ("longdesc=l+red&longdesc_type=substring", [2]),
        ("longdesc=red&j_top=OR&f1=bug_id&o1=equals&v1=2&f2=bug_id&o2=equals&v2=3", [2]),
    ],
)
def test_a_search_of_the_comments_keeps_its_type(base, search, found):
    with FakeBugzilla() as server:
        for number, text in enumerate(("big red", "small red", "big blue", "small blue"), 1):
            server.add(number, number * 100, text=text)
        base.sync(f"{server.url}/buglist.cgi?{search}")
    assert numbers(base) == found


def test_a_bug_is_synced_by_its_alias(base):
    with FakeBugzilla() as server:
        server.add(1)
        server.add(2, alias=["slow-start"])
        base.sync(f"{server.url}/show_bug.cgi?id=slow-start")
        assert numbers(base) == [2]
        with pytest.raises(SyncError, match="'slow-stop' is not a valid bug number"):
            base.sync(f"{server.url}/show_bug.cgi?id=slow-stop")
