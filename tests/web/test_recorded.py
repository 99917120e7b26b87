"""Runs: their failures in an answer, in its link, and on the Failures page."""

import pytest

from kb import Bug
from kb.web.server import make_datasette
from tests.runs import conftest
from tests.runs.clusters.gathering import members
from tests.runs.making import CHUNK, LEASE, LEDGER, archive, junit, named
from tests.runs.test_bundles import MUST_GATHER
from tests.web.serving import ATTACK, Client, Person, document, texts

PANIC = f"panic: {LEDGER}"

base = conftest.base


@pytest.fixture
def client(base):
    opened = Client(make_datasette(base.path, edit=True))
    yield opened
    opened.close()


def sections(client):
    page = client.page("/-/failures")
    return {texts(card, "h2")[0]: texts(card, ".//code") for card in page.xpath("//section[table]")}


def test_failures_without_a_bug_come_first_and_move_when_one_is_filed(base, client):
    assert texts(client.page("/-/failures"), "//h2") == ["No run is recorded yet"]
    for number in range(3):
        base.lookup(
            files=junit(a=f"Error: {LEASE}", b=PANIC if number else f"Error: {CHUNK}"), record=f"run {number}"
        )
    assert sections(client) == {
        "Untracked": [PANIC],
        "Tracked": [f"Error: {LEASE}", f"Error: {CHUNK}"],
    }
    base.add(
        Bug(tracker="bugs.example.com", id="3", title="Compaction panics", description=PANIC, status="NEW")
    )
    assert sections(client) == {"Tracked": [f"Error: {LEASE}", PANIC, f"Error: {CHUNK}"]}


def test_a_crowd_of_errors_from_the_same_runs_takes_one_row(base, client):
    errors = (
        "ERROR the boiler overheats while its valve is shut",
        "ERROR turbine blades failed their balance check",
        "ERROR cannot shift a gearbox that has no oil",
        "ERROR flywheel speed exceeds what bearings allow",
        "ERROR piston rings were refused by the supplier",
    )
    for number in range(2):
        base.lookup("\n\n".join(errors), record=f"https://ci.example.com/{number}", version="3.4.6")
    base.lookup(files=junit(a=PANIC, b=f"Error: {LEASE}"), record="other")
    crowd, alone, tracked = client.page("/-/failures").xpath("//tbody/tr")
    assert texts(crowd, ".//summary") == ["4 more errors, in just the same runs"]
    assert len(set(crowd.xpath(".//a[starts-with(@href, '/-/failure/')]/@href"))) == 5
    assert {"https://ci.example.com/1", "/-/release/3.4.6"} <= set(crowd.xpath(".//a/@href"))
    assert (texts(alone, ".//code"), texts(alone, ".//summary")) == ([PANIC], [])
    assert texts(tracked, ".//*[contains(@class, 'state')]") == ["Open"]


def test_many_outdated_verdicts_are_shown_as_old_while_they_are_renewed(base, client, monkeypatch):
    def shown():
        page = client.page("/-/failures")
        return *texts(page, "//section/h2"), bool(page.xpath("//*[@role='status']"))

    monkeypatch.setattr("kb.runs.judging.FEW_LOOKUPS", 0)
    base.lookup(PANIC, record="run 1")
    assert shown() == ("Untracked", False)
    base.add(Bug(tracker="bugs.example.com", id="3", title="It panics", description=PANIC, status="NEW"))
    assert shown() == ("Untracked", True)
    assert ("Tracked", False) in (shown() for _ in range(5000))


@pytest.mark.parametrize(
    ("last", "columns"),
    [
        ("2025-03-04T10:00", ["2025-03-01: 1 of 2 runs", "2025-03-04: 1 of 1 run"]),
        ("2025-03-01T10:30", ["2025-03-01 09:00: 1 of 1 run", "2025-03-01 10:30: 1 of 1 run"]),
    ],
)
def test_the_plot_counts_by_day_or_within_a_day_by_run(base, client, last, columns):
    for date, text in (("2025-03-01T09:00", PANIC), ("2025-03-01T09:10", "all is well"), (last, PANIC)):
        base.lookup(text, record=date, date=date, url="https://ci.example.com/1")
    for path in ("/-/failures", address_of(base)):
        page = client.page(path)
        assert texts(page, "//svg//title") == columns
        assert texts(page, "//a[@href='https://ci.example.com/1']") == [last, "2025-03-01T09:00"]


def address_of(base):
    return f"/-/failure/{base.failures().failures[0].id}"


def test_a_failures_page_has_the_verdict_of_its_row_and_its_rates(base, client):
    base.lookup(files=junit(a=f"Error: {CHUNK}"), record="1", job="e2e", version="4.14.31", platform="aws")
    base.lookup(files=junit(), record="2", job="e2e", version="4.14.31", platform="gcp")
    base.lookup(files=junit(b=PANIC), record="3", job="unit")
    listing = client.page("/-/failures", job="e2e", state="came_back")
    page = client.page(*listing.xpath("//a[@class='failure-link']/@href"))
    for shown in (listing, page):
        assert texts(shown, "//*[contains(@class, 'badge')]") == ["regression"]
    assert texts(page, "//*[@class='bars']/li") == [
        "e2e 1 of 2",
        "4.14.31 1 of 2",
        "gcp 0 of 1",
        "aws 1 of 1",
    ]
    assert texts(client.page("/-/failures", platform="gcp"), "//h2") == ["No failure fits these filters"]
    assert client.get("/-/failure/abc").status_code == 404
    assert client.get("/-/failures", state="open").status_code == 400


@pytest.mark.parametrize(("asked", "state"), [("bug=2", "Tracked"), ("noise=1", "Noise")])
def test_an_editor_sees_what_a_mark_catches_and_then_saves_it(base, client, asked, state):
    base.lookup(files=junit(a=PANIC), record="1")
    base.lookup(files=junit(b=PANIC), record="2")
    address = address_of(base)
    assert not client.page(f"{address}?{asked}").xpath("//*[@id='preview']")
    editor = Person(client, "root")
    page = editor.open(f"{address}?{asked}")
    assert (texts(page, "//*[@id='preview']//li//b"), base.corrections()) == (["a", "b"], [])
    page = editor.press(page, "Save the mark")
    assert texts(page, "//*[@id='state']/h2") == [state]
    assert texts(editor.press(page, "Undo"), "//*[@id='state']/h2") == ["Untracked"]
    assert client.request("GET", f"{address}?bug=99", headers=editor.headers).status_code == 404


def test_a_runs_text_stays_text(base, client):
    report = junit(a=f"{PANIC} {ATTACK}", b=f"Error: {LEASE}").read().decode()
    base.lookup(report, record=ATTACK, url=f"https://ci.example.com/{ATTACK}", version=ATTACK, job=ATTACK)
    for page in (client.page("/-/failures"), client.page("/-/lookup", text=report)):
        assert len(page.xpath("//table[@class='failures']/tbody/tr")) == 2
        assert not page.xpath("//main//script | //main//img")
    for path in (f"{address_of(base)}?draft=1", "/-/bug/2"):
        assert not client.page(path).xpath("//main//script | //main//img")


FLAKE = f'<testcase name="c"><flakyFailure>Error: {LEASE}</flakyFailure></testcase></testsuite>'
REPORT = junit(a=f"Error: {CHUNK}\n", b=PANIC).read().decode().replace("</testsuite>", FLAKE)
QUIET = "INFO all is well\n" * 400


@pytest.mark.parametrize(
    "upload",
    [
        named("junit.xml", REPORT),
        archive(MUST_GATHER),
        named("job.log", f"Error: {CHUNK}\n{QUIET}Error: {LEASE}\n{QUIET * 200}{PANIC}\n"),
    ],
    ids=lambda upload: upload.name,
)
def test_a_link_gives_the_same_table_of_failures(client, upload):
    page = document(client.post("/-/lookup", files={"files": (upload.name, upload)}))
    again = client.page(page.get_element_by_id("result").get("data-address"))
    shown = "//h1 | //section[table]/h2 | //table//td/*[not(self::details)]"
    assert len(page.xpath("//table//tr")) > 2 and texts(again, shown) == texts(page, shown)
    assert "another result (" not in again.text_content()


def test_a_healthy_cluster_is_told_so_in_its_link_too_and_all_its_logs_can_be_scanned(client):
    page = document(client.post("/-/lookup", files={"files": archive(members())}))
    again = client.page(page.get_element_by_id("result").get("data-address"))
    assert texts(page, "//h1") == texts(again, "//h1") == ["The cluster is healthy"]
    assert "Draft a report" not in page.text_content()
    page = document(client.post("/-/lookup", files={"files": archive(members())}, data={"all_logs": "1"}))
    assert LEASE in texts(page, "//table//code")
    assert page.xpath("//input[@name='all_logs'][@checked]")


def test_a_long_pasted_report_is_shared_as_its_failures(client):
    passed = '<testcase name="fine"/>' * 400
    response = client.post("/-/lookup", data={"text": REPORT.replace("\n", passed, 1), "share": "1"})
    address = document(response).get_element_by_id("result").get("data-address")
    assert texts(client.page(address), "//table//b") == ["a", "b", "c"]


def test_a_link_without_room_for_every_failure_says_so(client, monkeypatch):
    monkeypatch.setattr("kb.web.sharing.LONGEST_QUERY", 260)
    page = document(client.post("/-/lookup", data={"share": "1"}, files={"files": ("junit.xml", REPORT)}))
    assert len(page.xpath("//tbody/tr")) == 3 and "no room for all" in page.text_content()
