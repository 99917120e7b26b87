"""The report that the lookup page drafts."""

import pytest

from kb import Bug, KnowledgeBase
from tests.trackers.servers import FakeJira
from tests.web.serving import OUR_LINE, document, texts

SECRET = "hunter2Zq81xVb"
LOG = f"INFO docking with password={SECRET}\npanic: zeppelin mooring winch overheated\nINFO adrift\n"


def accept(client, page):
    (offer,) = page.xpath("//*[@id='draft']/form")
    response = client.post("/-/lookup", data=dict(offer.form_values()))
    assert SECRET not in response.text + response.headers.get("location", "")
    return document(client.follow(response) if response.is_redirect else response).get_element_by_id("draft")


@pytest.mark.parametrize(
    "words", ["It drifts off.\n", "Our airship drifts off whenever it is windy.\n" * 120]
)
def test_nothing_known_offers_the_draft_of_the_api(client, database, words):
    response = client.post("/-/lookup", data={"text": words + LOG, "version": "2.1", "share": "1"})
    page = document(client.follow(response) if response.is_redirect else response)
    assert texts(page, "//h1") == ["Nothing known matches"]
    shown = accept(client, page)
    with KnowledgeBase(database, read_only=True) as base:
        draft = base.draft(words + LOG, version="2.1")
    assert shown.xpath("input/@value") == [draft.title]
    assert shown.xpath("textarea/text()") == [draft.form.text] and "drifts off" in draft.form.text
    assert shown.xpath(".//a/@href") == [draft.url]


def test_an_upload_is_drafted_from_its_errors(client):
    page = document(client.post("/-/lookup", files={"files": ("dock.log", LOG)}))
    (markdown,) = accept(client, page).xpath("textarea/text()")
    assert "winch overheated" in markdown and "dock.log" in markdown and "line 2" in markdown


def test_an_upload_without_errors_says_what_a_draft_needs(client):
    page = document(client.post("/-/lookup", files={"files": ("dock.log", "all is well\n")}))
    assert "nothing to draft from" in texts(page, "//*[@id='draft']")[0]
    assert not page.xpath("//*[@id='draft']//button")


def test_only_nothing_known_drafts_unasked(client):
    offers = [
        client.page("/-/lookup", text=text).xpath("//*[@id='draft']/form")[0] for text in (LOG, OUR_LINE)
    ]
    assert ["data-at-once" in offer.attrib for offer in offers] == [True, False]


def test_jira_s_button_stands_only_once_a_sync_has_given_its_numbers(serve, tmp_path):
    def draft():
        shown = site.page("/-/lookup", text=LOG, draft=1).get_element_by_id("draft")
        assert "--" not in shown.text_content()
        return shown

    with FakeJira("datacenter") as server, KnowledgeBase(tmp_path / "jira.db") as base:
        base.add(Bug(id="WID-9", title="Slow", url=f"{server.url}/browse/WID-9"))
        site = serve(base.path)
        assert draft().xpath(".//a/@href") == [f"{server.url}/secure/CreateIssue!default.jspa"]
        server.add(1)
        base.sync(server.address)
        (link,) = draft().xpath(".//a/@href")
    assert all(part in link for part in ("&pid=100", "&issuetype=1", "winch"))


def test_without_a_tracker_the_draft_is_only_copied(client):
    shown = client.page("/-/lookup", text=LOG, product="Gearbox", draft=1).get_element_by_id("draft")
    assert "copy the draft" in shown.text_content() and "--" not in shown.text_content()
    assert not shown.xpath(".//a")
