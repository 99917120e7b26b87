"""A result's address, and where the search boxes lead."""

import gzip
import random

import pytest

from kb import KnowledgeBase
from kb.web.sharing import LONGEST_QUERY
from tests.web.serving import FIX, OUR_LINE, TRACKER, TWIN, document, facts, texts

SECRET = "hunter2Zq81xVb"
NOISE = "".join(f"2024-03-09 22:15:{n % 60:02} INFO private step {n} went well\n" for n in range(3000))


def shared(client, files=None, **fields):
    response = client.post("/-/lookup", data={"share": "1", **fields}, files=files)
    page = document(client.follow(response) if response.is_redirect else response)
    address = page.get_element_by_id("result").get("data-address")
    assert len(address) < LONGEST_QUERY + 100
    return address, client.page(address)


def test_short_text_goes_in_the_address_redacted(client):
    address, page = shared(client, text=f"password={SECRET}\r\n{OUR_LINE}", version="1.2.1")
    assert SECRET not in address and "ledger+checksum" in address
    assert facts(page.xpath("//article")[0])["Your version"] == "1.2.1 does not have the fix"
    sent_on = client.post("/-/lookup", data={"share": "1", "text": "disk full"})
    assert sent_on.headers["location"] == "/-/lookup?text=disk+full"


@pytest.mark.parametrize("field", ["text", "title", "product", "component", "version"])
def test_no_page_repeats_a_secret(client, field):
    asked = {"text": "volume ledger checksum", field: f"volume fails, password={SECRET}"}
    for response in (client.get("/-/lookup", **asked), client.post("/-/lookup", data=asked)):
        assert document(response).xpath("//a[contains(@href, '/-/bugs?q=')]") and SECRET not in response.text


@pytest.mark.parametrize("base_url", ["/", "/kb/"])
def test_no_search_repeats_a_secret(serve, database, base_url):
    site, typed = serve(database, settings={"base_url": base_url}), f"volume password={SECRET}"
    raw = site.follow(site.get(f"{base_url}acme/bugs", _search=typed))
    for response in (site.follow(site.get(f"{base_url}-/bugs", q=typed)), raw):
        assert response.status_code == 200 and "volume" in response.text and SECRET not in response.text
        assert SECRET not in str(response.url)


def test_a_long_paste_is_shared_as_its_errors(client):
    address, page = shared(client, text=f"{NOISE}{OUR_LINE} password={SECRET}\n{NOISE}")
    assert "private" not in address and SECRET not in address
    assert texts(page, "//article//h2")[0].startswith("#1 Volumes")


@pytest.mark.parametrize(
    ("log", "files"),
    [
        (f"{NOISE}{OUR_LINE}\n{NOISE}", None),
        (f"{NOISE}panic: zeppelin mooring winch overheated\n{NOISE}", None),
        (f"{NOISE}=== RUN   TestAttach\n    attach_test.go:9: {OUR_LINE}\n--- FAIL: TestAttach (0.01s)\nFAIL\n", None),
        ("", {"files": ("node.log", NOISE + OUR_LINE)}),
    ],
    ids=["known", "new", "failed test", "upload"],
)  # fmt: skip
def test_a_link_keeps_what_the_reporter_wrote(client, log, files):
    story = "\n".join(
        f"On day {n} we moved the rack, and then it would not come up for us." for n in range(40)
    )
    steps = "1. Pull the plug\n2. Wait\n$ storectl attach"
    last = "That is all that we have seen, and we think it is the disk."
    _, page = shared(client, files, text=f"{story}\n\n{steps}\n\n{log}\n{last}")
    kept = page.get_element_by_id("text").text
    assert [part in kept for part in (story, steps, last)] == [True] * 3
    assert "gave another result" not in page.text_content()


def test_a_kept_upload_counts_beside_a_new_one(client):
    _, page = shared(client, files={"files": ("node.log", OUR_LINE)})
    further = {"files": ("dock.log", "panic: zeppelin mooring winch overheated")}
    _, both = shared(client, further, **dict(page.forms[-1].form_values()))
    assert texts(both, "//*[@id='kept']") == ["Keep node.log, dock.log"]
    assert len(texts(both, "//ul[@class='errors']/li")) == 2


def test_a_long_report_without_errors_keeps_its_own_words(client):
    report = "Nightly cron jobs vanish from the scheduler queue when daylight saving time starts.\n" * 200
    assert TWIN in texts(shared(client, text=report)[1], "//article//h2")[0]


def test_a_report_that_fits_compressed_is_shared_whole(client):
    report = "The volumes went missing after the power cut.\n" * 150 + OUR_LINE
    assert shared(client, text=report)[1].get_element_by_id("text").text.strip() == report


def test_an_upload_is_shared_as_its_errors_in_their_places(client):
    log = gzip.compress(f"{NOISE}{OUR_LINE}\n{OUR_LINE}\n".encode())
    _, page = shared(client, files={"files": ("node.log.gz", log)})
    assert texts(page, "//h1") == ["This is a known bug"]
    assert texts(page, "//figcaption")[0].endswith(":3001") and "2 times" in page.text_content()
    _, again = shared(client, **dict(page.forms[-1].form_values()) | {"version": "1.2.7"})
    assert texts(again, "//h1") == ["A fixed bug may be back"]


def test_more_errors_than_fit_keep_the_one_that_names_the_bug(client):
    letters = random.Random(1)
    words = ["".join(letters.choices("bdklmnprstaeiou", k=14)) for _ in range(180)]
    others = "".join(
        f"ERROR: cannot load {word} because {word[::-1]} refused {word[::2]}\n" for word in words
    )
    page = document(client.post("/-/lookup", data={"text": NOISE[:20_000] + "\n" + others + OUR_LINE}))
    address = page.get_element_by_id("result").get("data-address")
    kept = client.page(address).get_element_by_id("text").text
    assert "ledger checksum" in kept and 0 < kept.count("cannot load") < len(words)


def test_a_link_that_gives_another_result_says_so(client, monkeypatch):
    upload = {"files": ("a.log", OUR_LINE)}
    assert "gave another result" not in shared(client, files=upload)[1].text_content()
    monkeypatch.setattr("kb.web.sharing.LONGEST_QUERY", 170)
    assert f"gave another result (known: {TRACKER}:1)" in shared(client, files=upload)[1].text_content()


def test_making_a_link_costs_no_further_lookup(client, monkeypatch):
    asked = []
    lookup = KnowledgeBase.lookup
    monkeypatch.setattr(
        KnowledgeBase, "lookup", lambda base, **given: asked.append(1) or lookup(base, **given)
    )
    client.post("/-/lookup", files={"files": ("a.log", NOISE + OUR_LINE)})
    assert asked == [1]


@pytest.mark.parametrize("packed", ["abc", "é", "eJyLjgUAARUAuQ"])
def test_a_damaged_link_says_so(client, packed):
    assert "cut short" in texts(client.page("/-/lookup", 400, errors=packed), "//*[@role='alert']")[0]


@pytest.mark.parametrize("ref", ["1", " #1", "bug 1", f"{TRACKER}:1", f"https://{TRACKER}/show_bug.cgi?id=1"])
def test_every_search_box_goes_to_the_bug_that_is_named(client, ref):
    responses = [
        client.post("/-/lookup", data={"text": ref, "share": "1"}),
        client.get("/-/lookup", title=ref),
        client.get("/-/bugs", q=ref),
        client.get("/acme/bugs", _search=ref),
    ]
    assert {response.headers["location"] for response in responses} == {f"/-/bug/{TRACKER}:1"}


def test_a_number_of_two_trackers_offers_both_and_json_only_searches(client):
    assert (
        len(client.page("/-/lookup", text="11").xpath("//section[starts-with(h2, 'Your query names')]//a"))
        == 2
    )
    assert client.get("/acme/bugs.json", _search="1").status_code == 200


@pytest.mark.parametrize("typed", [FIX, "acme/store#12"])
def test_a_change_in_a_search_box_leads_to_its_bugs(client, typed):
    assert "Volumes cannot be attached" in client.follow(client.get("/-/lookup", text=typed)).text


@pytest.mark.parametrize(
    ("typed", "title"),
    [
        ("jum", "Jumbo frames"),
        ("Schedu", "Scheduler forgets"),
        ("savin", "Scheduler forgets"),
        ("the certif", "Clock skew"),
        ("vanis", "Scheduler forgets"),
        ('" OR jum', "Jumbo frames"),
    ],
)
def test_suggestions_match_the_word_being_typed(client, typed, title):
    assert title in texts(client.page("/-/bugkb/candidates", text=typed), "//a")[0]


@pytest.mark.parametrize(
    ("version", "tagged"), [("1.2.4", True), ("1.2.1", False), ("1.0", False), ("", False)]
)
def test_your_release_stands_only_on_a_fix_in_that_release(client, version, tagged):
    for page in (
        client.page("/-/lookup", text=OUR_LINE, version=version),
        client.page("/-/bug/1", version=version),
    ):
        assert texts(page, "//*[span='your release']/a[1]") == (["acme/store#12"] if tagged else [])


def test_a_link_of_the_first_release_opens(client):
    packed = "eJyLjlbKKs3LLNGryM1RitWJRubqGOkY6ii5FhXlF1kplGSkKhQXFOUnZ6eWKJTnJyXlpBYr6SiVpBaXAKnigsw8IDctMac4NRZoTF5pTo4OnIiNBQAcMyPB"
    assert texts(client.page("/-/lookup", errors=packed), "//table//b") == ["spins"]
