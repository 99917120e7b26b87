"""The list of bugs, and the charts that lead to it."""

import csv
import io
import sqlite3
from contextlib import closing

import pytest

from kb import KnowledgeBase, Link
from kb.web.server import make_datasette
from kb.web.views import bug_list
from tests.web.serving import (
    FIX,
    FORMULA,
    SYMPTOM,
    THEIR_LINE,
    TRACKER,
    Client,
    bug,
    closed,
    fill,
    numbers,
    texts,
)


def rows(response):
    return list(csv.DictReader(io.StringIO(response.text, newline="")))


def test_a_row_says_what_a_triager_needs(client):
    page = client.page("/-/bugs", sort="duplicates")
    assert texts(page, "//th") == [
        "Id",
        "Title",
        "State",
        "Component",
        "Version",
        "Fixed in",
        "Duplicates",
        "Filed",
    ]
    assert texts(page, "//tbody/tr[1]/td") == [
        *("#1", "Volumes cannot be attached after a power cut", "Fixed", "Storage", "1.2.0"),
        *("1.2.4, 1.1.9", "1", "2024-02-03"),
    ]
    assert numbers(client.page(page.xpath("//td[@data-label='duplicates']/a/@href")[0])) == ["#2"]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"state": "closed"}, "4 3 2 1"),
        ({"state": "closed", "sort": "oldest"}, "1 2 3 4"),
        ({"state": "open", "component": "Network"}, "5"),
        ({"product": "Other"}, "6"),
        ({"version": "1.1.9"}, ""),
        ({"q": "scheduler forgetting"}, "7 8"),
        ({"q": "scheduler forgetting", "sort": "newest"}, "8 7"),
        ({"q": 'NEAR( " *'}, ""),
        ({"since": "2024-03-01", "before": "2024-05-01"}, "3 2"),
        ({"family": f"{TRACKER}:1"}, "3 2 1"),
    ],
)
def test_the_page_and_its_csv_hold_the_same_bugs(client, filters, expected):
    page = client.page("/-/bugs", **filters)
    assert numbers(page) == [f"#{number}" for number in expected.split()]
    assert texts(page, "//h1")[0].split()[0] == str(len(expected.split()))
    assert [row["id"] for row in rows(client.get(page.xpath("//a[@download]/@href")[0]))] == expected.split()


def test_filters_and_facets_see_every_component_and_version(serve, copy):
    with KnowledgeBase(copy) as base:
        base.add(bug(20, "Both", components=["Storage", "Network"], versions=["0.9", "1.0"]))
    site = serve(copy)
    assert numbers(site.page("/-/bugs", component="Network", version="1.0")) == ["#20", "#5", "#4"]
    page = site.page("/-/bugs", version="1.0", state="open")
    assert texts(page, "//*[@id='by-state']//option") == ["Any", "closed (1)", "declined (1)", "open (2)"]
    assert texts(page, "//*[@id='by-component']//option") == ["Any", "Network (2)", "Storage (1)"]


def test_pages_and_csv_batches_lose_no_bug(client, monkeypatch):
    monkeypatch.setattr(bug_list, "PAGE_SIZE", 5)
    monkeypatch.setattr(bug_list, "_CSV_BATCH", 5)
    listed = [number for page in (1, 2, 3) for number in numbers(client.page("/-/bugs", page=page))]
    found = rows(client.get("/-/bugs.csv"))
    assert listed == [f"#{row['id']}" for row in found] and len(found) == 12
    assert f"'{FORMULA}" in [row["title"] for row in found]


def test_the_csv_link_of_a_raw_table_gives_over_a_thousand_rows(serve, copy):
    with closing(sqlite3.connect(copy)) as connection, connection:
        connection.executemany("INSERT INTO keywords VALUES (2, ?, 'many')", [(n,) for n in range(1200)])
    site = serve(copy)
    assert (
        len(rows(site.get(site.page("/acme/keywords", keyword="many").xpath("//a[.='CSV']/@href")[0])))
        == 1200
    )


@pytest.mark.parametrize(
    "filters",
    [
        {"state": "x"},
        {"sort": "x"},
        {"since": "May"},
        {"signature": "x"},
        {"colour": "red"},
        {"since": "2024-13-45"},
        {"component": "x"},
    ],
)
def test_a_bad_filter_is_named(client, filters):
    assert (
        next(iter(filters)) in texts(client.page("/-/bugs", 400, **filters), "//*[@role='alert']")[0].lower()
    )


def test_home_says_what_hurts_now(serve, tmp_path):
    def copies(numbers, of):
        return [
            bug(n, "Again", links=[Link("duplicate_of", f"{TRACKER}:{of}")], **closed("DUPLICATE"))
            for n in numbers
        ]

    bugs = [bug(1, "Mild"), bug(2, "Sore"), bug(3, "Healed", **closed("FIXED"))]
    bugs += [*copies([10], 1), *copies([11, 12], 2), *copies([13, 14, 15], 3)]
    days = {THEIR_LINE: ("02-01", "03-10", "03-15", "03-20"), SYMPTOM: ("02-10", "02-11", "03-10", "03-11")}
    days["collect2: error: ld returned 1 exit status"] = ("03-12", "03-13")
    days[f"{THEIR_LINE}\nERROR: sprocket unavailable"] = days.pop(THEIR_LINE)
    dated = [(text, day) for text in reversed(days) for day in days[text]]
    bugs += [bug(100 + n, "Seen", text, created=f"2025-{day}") for n, (text, day) in enumerate(dated)]
    site = serve(fill(tmp_path / "hurts.db", bugs))
    page = site.page("/")
    assert texts(page, "//*[@id='duplicated']//li") == ["#2 Sore 2", "#1 Mild 1"]
    (rising,) = page.xpath("//*[@id='rising']//li/a")
    assert "ledger checksum" in rising.text_content() and texts(rising, "span[2]") == ["3, was 1"]
    assert numbers(site.page(rising.get("href"))) == ["#103", "#102", "#101"]


def test_each_bar_leads_to_as_many_bugs_as_it_shows(client):
    signature = client.page(client.page("/-/bug/4").xpath("//a[mark]/@href")[0])
    bars = [
        (link.get("href"), (link.get("aria-label") or "").split()[1:2] or texts(link, "span[2]"))
        for page in (client.page("/"), signature)
        for link in page.xpath(
            "//div[@class='timeline']//a | //ol[@class='bars']//a[contains(@href, '/-/bugs')]"
        )
    ]
    assert len(bars) > 15
    for address, (count,) in bars:
        assert len(numbers(client.page(address))) == int(count.partition(",")[0]), address


def test_the_signature_page_shows_every_release(serve, tmp_path):
    site = serve(fill(tmp_path / "many.db", [bug(1, "Old", SYMPTOM, versions=[f"1.{n}" for n in range(30)])]))
    page = site.page(site.page("/-/bug/1").xpath("//a[mark]/@href")[0])
    assert len(page.get_element_by_id("releases").xpath(".//li")) == 30


def test_the_csv_of_a_canned_query_gives_over_a_thousand_rows(copy):
    with closing(sqlite3.connect(copy)) as connection, connection:
        connection.executemany(
            "INSERT INTO changes (bug_id, position, url, role, inferred) VALUES (2, ?, ?, 'fix', 0)",
            [(n, FIX) for n in range(1200)],
        )
    with closing(Client(make_datasette(copy))) as site:
        assert len(rows(site.get("/acme/pull_request.csv", change=FIX))) == 1201
        assert site.get("/acme/pull_request.json", change=FIX).json()["truncated"]


def test_a_bug_without_a_title_goes_by_its_description(serve, copy):
    with KnowledgeBase(copy) as base:
        base.add(bug(20, None, f"The disk   is gone.\n{THEIR_LINE}"))
    site = serve(copy)
    signature = site.page("/-/bug/20").xpath("//*[@class='as-written error-line']/a/@href")[0]
    for path in ("/-/bugs", signature):
        assert "The disk is gone. Jan 03" in texts(site.page(path), "//a[contains(@href, ':20')]")[0]
