"""Runs: their failures in an answer, in its link, and on the Failures page."""

import math
import sqlite3
from contextlib import closing

import pytest

from kb import Bug
from kb.web.server import make_datasette
from tests.runs import conftest
from tests.runs.clusters.gathering import members
from tests.runs.making import CHUNK, LEASE, LEDGER, archive, junit, named
from tests.runs.test_bundles import MUST_GATHER
from tests.web.serving import ATTACK, Client, document, texts

PANIC = f"panic: {LEDGER}"

base = conftest.base


@pytest.fixture
def client(base, monkeypatch):
    monkeypatch.setattr("kb.web.site.PATIENCE_SECONDS", math.inf)
    opened = Client(make_datasette(base.path))
    yield opened
    opened.close()


def sections(client):
    page = client.page("/-/failures")
    return {texts(card, "h2")[0]: texts(card, ".//code") for card in page.xpath("//section[table]")}


def test_failures_without_an_open_bug_come_first_and_move_when_one_is_filed(base, client):
    assert texts(client.page("/-/failures"), "//h2") == ["No run is recorded yet"]
    for number in range(3):
        base.lookup(
            files=junit(a=f"Error: {LEASE}", b=PANIC if number else f"Error: {CHUNK}"), record=f"run {number}"
        )
    assert sections(client) == {
        "No bug, or a closed one": [PANIC, f"Error: {CHUNK}"],
        "An open bug": [f"Error: {LEASE}"],
    }
    base.add(
        Bug(tracker="bugs.example.com", id="3", title="Compaction panics", description=PANIC, status="NEW")
    )
    assert sections(client)["An open bug"] == [f"Error: {LEASE}", PANIC]


def test_a_slow_report_is_shown_as_old_while_the_next_is_made(base, client, monkeypatch):
    def shown():
        page = client.page("/-/failures")
        return len(page.xpath("//tbody/tr")), bool(page.xpath("//*[@role='status']"))

    monkeypatch.setattr("kb.web.site.PATIENCE_SECONDS", 0)
    base.lookup(PANIC, record="run 1")
    assert shown() == (1, False)
    base.lookup(f"Error: {LEASE}", record="run 2")
    assert shown() == (1, True)
    assert (2, False) in (shown() for _ in range(5000))


def test_the_plot_counts_the_runs_of_each_day(base, client):
    for name, text in (("2025-03-01 a", PANIC), ("2025-03-01 b", "all is well"), ("2025-03-04 a", PANIC)):
        base.lookup(text, record=name, url="https://ci.example.com/1")
    with closing(sqlite3.connect(base.path)) as connection, connection:
        connection.execute("UPDATE runs SET recorded = substr(name, 1, 10) || 'T10:00:00Z'")
    page = client.page("/-/failures")
    assert texts(page, "//svg//title") == ["2025-03-01: 1 of 2 runs", "2025-03-04: 1 of 1 run"]
    assert texts(page, "//a[@href='https://ci.example.com/1']") == ["2025-03-04 a", "2025-03-01 a"]


def test_a_runs_text_stays_text(base, client):
    report = junit(a=f"{PANIC} {ATTACK}", b=f"Error: {LEASE}").read().decode()
    base.lookup(report, record=ATTACK, url=f"https://ci.example.com/{ATTACK}", version=ATTACK)
    for page in (client.page("/-/failures"), client.page("/-/lookup", text=report)):
        assert len(page.xpath("//table[@class='failures']/tbody/tr")) == 2
        assert not page.xpath("//main//script | //main//img")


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
