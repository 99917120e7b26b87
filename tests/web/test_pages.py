import gzip
import sqlite3
from contextlib import closing

import pytest

from kb import Comment, KnowledgeBase, Link
from kb.web.views import overview, triage
from tests.web.serving import (
    CAUSE,
    FIX,
    OUR_LINE,
    SYMPTOM,
    THEIR_LINE,
    TRACKER,
    TWIN,
    bug,
    closed,
    document,
    facts,
    fill,
    texts,
)


def test_home_counts_and_charts_what_is_held(client):
    page = client.page("/")
    assert texts(page, "//ul[@class='totals']/li")[:3] == [
        "12 bugs, in 10 families",
        "2 with a linked fix",
        "2 with a workaround",
    ]
    assert "The newest bug was filed on 2024-12-03" in texts(page, "//p[contains(@class, 'freshness')]")[0]
    assert "2024-12: 2 bugs" in texts(page, "//div[@class='timeline']//title")
    components, signatures = (texts(chart, "li") for chart in page.xpath("//ol[@class='bars']")[2:])
    assert components[:2] == ["Storage 8", "Network 2"]
    assert signatures[0] == "rollout did not complete: timed out waiting for the condition 3"


def test_an_empty_base_says_how_to_fill_it(serve, tmp_path):
    empty = serve(fill(tmp_path / "empty.db", []))
    assert "bugkb ingest" in texts(empty.page("/"), "//section[@class='empty']")[0]
    assert "All done" in texts(empty.page("/-/triage"), "//section[@class='empty']")[0]
    assert texts(empty.page("/-/lookup", text=OUR_LINE), "//h1") == ["Nothing known matches"]


def test_a_running_server_sees_new_bugs_and_corrections(serve, copy):
    site = serve(copy)
    assert "rollout did not" in site.get("/").text
    assert site.post("/-/lookup.json", json={"title": "zeppelin mooring"}).json()["matches"] == []
    with KnowledgeBase(copy) as base:
        base.add(bug(20, "Zeppelin mooring fails"))
        assert texts(site.page("/"), "//ul[@class='totals']//b")[0] == "13"
        base.mark("noise", SYMPTOM)
    assert "rollout did not" not in site.get("/").text
    assert (
        site.post("/-/lookup.json", json={"title": "zeppelin mooring"}).json()["matches"][0]["bug"]["id"]
        == "20"
    )


def test_home_shows_how_fresh_each_source_is(serve, copy):
    with closing(sqlite3.connect(copy)) as connection, connection:
        connection.execute(
            "INSERT INTO sources VALUES ('a', 'Alpha', NULL, strftime('%Y-%m-%dT%H:%M:%SZ', 'now', '-50 hours')), ('b', 'Beta', NULL, NULL)"
        )
    assert (
        "Alpha was synced 2 days ago. Beta has not finished a sync."
        in texts(serve(copy).page("/"), "//main")[0]
    )


def test_lookup_gives_the_verdict_then_the_family(client):
    page = client.page("/-/lookup", text=OUR_LINE, version="1.2.1")
    assert texts(page, "(//main//h1 | //main//h2)")[:2] == [
        "This is a known bug",
        "#1 Volumes cannot be attached after a power cut",
    ]
    card = page.xpath("//article")[0]
    found = facts(card)
    assert (found["Fix"], found["Your version"]) == ("acme/store#12", "1.2.1 does not have the fix")
    assert "storectl rebuild-ledger" in found["Workaround"]
    assert card.xpath(".//dt[.='Caused by' or .='Fix']/following-sibling::dd[1]//a/@href") == [CAUSE, FIX]
    assert texts(card, ".//pre")[:2] == [OUR_LINE, THEIR_LINE]
    marked = " ".join(texts(card, "(.//pre)[1]/mark"))
    assert "907" in marked and "ledger" not in marked


@pytest.mark.parametrize(
    ("query", "headline"),
    [
        ({"text": OUR_LINE, "version": "1.2.7"}, "A fixed bug may be back"),
        ({"text": SYMPTOM}, "This symptom is too common to name a bug"),
        ({"title": "zeppelin mooring"}, "Nothing known matches"),
        ({"text": " \n"}, "Look up a failure"),
    ],
)
def test_each_verdict_is_in_plain_words(client, query, headline):
    assert texts(client.page("/-/lookup", **query), "//h1") == [headline]


def test_a_form_is_read_in_either_encoding_and_with_cookies(client):
    cookie = {"cookie": "session=1"}
    for options in ({"data": {"text": OUR_LINE}}, {"files": {"text": (None, OUR_LINE), "files": ("", b"")}}):
        page = document(client.post("/-/lookup", headers=cookie, **options))
        assert texts(page, "//h1") == ["This is a known bug"]
        assert texts(page, "//textarea[@name='text']") == [OUR_LINE]


def test_uploads_are_named_and_a_damaged_one_is_reported(client):
    log = ("all is well\n" * 20_000 + OUR_LINE + "\n").encode()
    files = [("files", ("/etc/nöde.log", log)), ("files", ("cut.gz", gzip.compress(log)[:30]))]
    page = document(client.post("/-/lookup", files=files))
    assert texts(page, "//h1") == ["This is a known bug"]
    assert texts(page, "//figcaption")[0] == "Your line /etc/nöde.log:20001"
    assert "cut.gz" in texts(page, "//*[@role='alert']")[0]


def test_an_empty_form_says_what_to_give(client):
    page = document(client.post("/-/lookup", data={"version": "1.2"}), 400)
    assert "give a title, some text or a file" in texts(page, "//*[@role='alert']")[0]
    assert page.xpath("//input[@name='version']/@value") == ["1.2"]


def test_bug_page_shows_outcome_thread_and_family(client):
    page = client.page(f"/-/bug/{TRACKER}:1")
    outcome = page.get_element_by_id("outcome")
    assert facts(outcome)["Caused by"] == "acme/store@0123abcd45"
    assert {FIX, CAUSE, "https://access.redhat.com/errata/RHBA-2024:900001", f"/-/bug/{TRACKER}:1#c1"} <= set(
        outcome.xpath(".//a/@href")
    )
    assert texts(page.get_element_by_id("c0"), ".//mark") == [
        f"{THEIR_LINE} {THEIR_LINE.replace('10:00:01', '10:00:31')}"
    ]
    assert texts(page, "//svg[@class='family']//text[1]") == [
        "#1",
        "#2duplicate",
        "#3cloneFixed",
        "#99clone",
    ]


def test_a_duplicate_shows_the_fix_of_its_original(client):
    found = facts(client.page("/-/bug/2").get_element_by_id("outcome"))
    assert found["Duplicate of"].startswith("#1 Volumes")
    assert found["Fix"] == "acme/store#12 from #1"


def test_similar_bugs_leave_out_the_family(client):
    assert texts(client.page("/-/bug/7").get_element_by_id("similar"), ".//a")[0] == f"#8 {TWIN} again"
    assert not {"#1", "#2", "#3"} & set(
        texts(client.page("/-/bug/3").get_element_by_id("similar"), ".//a/span")
    )


def test_a_huge_thread_loses_no_text(serve, copy):
    lines = [f"2024-01-01 10:00:00 INFO step {n} went well enough" for n in range(12_000)]
    with KnowledgeBase(copy) as base:
        base.add(
            bug(
                20,
                TWIN,
                "\n".join([*lines[:500], THEIR_LINE, *lines[500:]]),
                comments=[Comment("The last word.")],
            )
        )
    page = serve(copy).page("/-/bug/20")
    shown = "\n".join(page.xpath("//article//div[contains(@class, 'as-written')]//text()")).split("\n")
    assert shown == [*lines[:500], THEIR_LINE, *lines[500:], "The last word."]
    assert texts(page, "//mark[not(ancestor::details)]") == [THEIR_LINE]
    assert "#7" in texts(page.get_element_by_id("similar"), ".//a/span")


def test_a_large_family_with_a_cycle_is_cut_but_shows_this_bug(serve, tmp_path):
    def duplicate(number, of):
        return bug(
            number, f"Copy {number}", links=[Link("duplicate_of", f"{TRACKER}:{of}")], **closed("DUPLICATE")
        )

    members = [duplicate(1, 2), *(duplicate(number, 1) for number in range(2, 30)), duplicate(30, 29)]
    page = serve(fill(tmp_path / "large.db", members)).page("/-/bug/30")
    assert len(page.xpath("//svg[@class='family']/a")) == 25
    assert texts(page, "//a[@aria-current='page']//tspan")[0] == "#30"
    assert "5 more in this family" in page.text_content()


def test_a_bug_that_is_missing_or_ambiguous_offers_a_way_on(client):
    assert texts(client.page(f"/-/bug/{TRACKER}:99", 404), "//ul[@class='bugs']//a") == [
        "#3 [1.1] Backport of the ledger repair"
    ]
    choices = client.page("/-/bug/11", 400).xpath("//ul//a/@href")
    assert [texts(client.page(address), "//h1") for address in choices] == [
        ["#11 The same number on the tracker"],
        ["#11 A report from a repository"],
    ]


def test_signature_page_shows_bugs_and_releases_in_pages(client, monkeypatch):
    monkeypatch.setattr(overview, "PAGE_SIZE", 2)
    page = client.page(client.page("/-/bug/4").xpath("//a[mark]/@href")[0])
    assert texts(page, "//p[@class='lead']")[0].startswith(
        "3 bugs in 3 families show it, filed from 2024-05-03 to 2024-07-03."
    )
    assert texts(page.get_element_by_id("releases"), ".//li") == ["1.0 2024-05 to 2024-06 2", "1.1 2024-07 1"]
    assert texts(page, "//span[@class='number']") == ["#6", "#5"]
    assert texts(client.page(page.xpath("//a[@rel='next']/@href")[0]), "//span[@class='number']") == ["#4"]


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/-/signature/5", 404),
        ("/-/signature/x", 400),
        ("/-/signature/" + "9" * 30, 400),
        ("/-/triage?page=-1", 400),
        ("/-/lookup?db=nope", 404),
    ],
)
def test_a_bad_address_gets_a_page_that_says_why(client, path, status):
    assert texts(client.page(path, status), "//*[@role='alert']")[0]


@pytest.mark.parametrize("kind", ["duplicate", "not-duplicate"])
def test_triage_drops_a_pair_once_it_is_settled(serve, copy, kind):
    site = serve(copy)
    assert texts(site.page("/-/triage"), "//article[1]//span[@class='number']") == ["#8", "#7"]
    with KnowledgeBase(copy) as base:
        base.mark(kind, 7, 8)
    assert "#8" not in texts(site.page("/-/triage"), "//span[@class='number']")


def test_triage_is_best_first_and_filters_by_product(serve, copy, monkeypatch):
    monkeypatch.setattr(triage, "PAGE_SIZE", 1)
    with closing(sqlite3.connect(copy)) as connection, connection:
        connection.execute("DELETE FROM triage")
        connection.execute("INSERT INTO triage VALUES (6, 5, 0.6, 'alike'), (8, 7, 0.9, 'alike')")
    site = serve(copy)
    pages = [site.page("/-/triage", **query) for query in ({"page": 1}, {"page": 2}, {"product": "Other"})]
    assert [texts(page, "//article//b") for page in pages] == [["90%"], ["60%"], ["60%"]]


def test_a_match_says_which_bug_then_why_then_what_to_do_then_the_evidence(serve, copy):
    with KnowledgeBase(copy) as base:
        base.mark("cause", 1, "The ledger is written before the superblock.")
    site = serve(copy)
    match = site.page("/-/lookup", text=OUR_LINE, version="1.2.1").xpath("//article")[0]
    assert texts(match, ".//dt | .//figcaption")[:10] == [
        *("Seen in", "Family"),
        *("Cause", "Caused by"),
        *("Your version", "Fix", "Fixed in", "Advisory", "Workaround"),
        "Your line line 1",
    ]
    assert "1.2.1 does not have the fix" in texts(site.page(match.xpath("h2/a/@href")[0]), "//dd")
