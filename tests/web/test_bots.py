import asyncio
import threading

import pytest

from kb import KnowledgeBase
from tests.web.serving import OUR_LINE, SYMPTOM, TRACKER, TWIN

DUPLICATES = "/rest/bug/possible_duplicates"


@pytest.mark.parametrize(
    "arguments",
    [
        {"text": OUR_LINE, "version": "1.2.7", "product": None},
        {"title": TWIN, "exclude": 7, "limit": 2, "component": "Storage"},
        {"text": SYMPTOM, "before": "2024-06-15"},
        {"text": ""},
        {"text": OUR_LINE, "explain": True},
    ],
)
def test_json_is_what_the_api_gives(client, database, arguments):
    with KnowledgeBase(database, read_only=True) as base:
        expected = base.lookup(**arguments).to_dict()
    assert client.post("/-/lookup.json", json=arguments, headers={"cookie": "a=b"}).json() == expected
    assert (
        client.get("/-/lookup.json", **{k: v for k, v in arguments.items() if v is not None}).json()
        == expected
    )


def test_brief_json_is_what_the_api_gives(client, database):
    with KnowledgeBase(database, read_only=True) as base:
        answer, bug = base.lookup(OUR_LINE, brief=True).to_dict(), base.get(1, brief=True).to_dict()
    for response in (
        client.get("/-/lookup.json", text=OUR_LINE, brief=1),
        client.post("/-/lookup.json?brief=1", json={"text": OUR_LINE}),
        client.post("/-/lookup.json", json={"text": OUR_LINE, "brief": True}),
    ):
        assert response.json() == answer
    assert client.get("/-/bug/1.json", brief=1).json() == bug
    assert client.get("/-/bug/1.json", brief=0).json() == client.get("/-/bug/1.json").json() != bug
    assert "brief must be 1 or 0" in client.get("/-/lookup.json", text="x", brief="maybe").json()["error"]


def test_a_bug_as_json(client, database):
    with KnowledgeBase(database, read_only=True) as base:
        assert client.get(f"/-/bug/{TRACKER}:1.json").json() == base.get(1).to_dict()
    assert client.get("/-/bug/404.json").json() == {
        "ok": False,
        "error": "no bug 404 in this knowledge base",
        "status": 404,
    }


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b'{"text": "x", "files": ["data/failed-install.log"]}', "unknown key 'files'"),
        (b'{"text": "x", "baseline": "data"}', "unknown key 'baseline'"),
        (b'{"text": 5}', "text must be a string"),
        (b'{"text": "x", "limit": true}', "limit must be a whole number"),
        (b'{"text": "x", "limit": 0}', "limit must be"),
        (b'{"text": "x", "limit": 101}', "100 or less"),
        (b'{"text": "x", "before": "soon"}', "not a time"),
        (b'{"text": "x", "exclude": "11"}', "more than one bug"),
        (b"{}", "give text"),
        (b"[]", "JSON object"),
        (b"", "not JSON"),
        (b"\xff\xfe{", "not JSON"),
        pytest.param(b"[" * 100_000, "not JSON", id="nested"),
    ],
)
def test_a_bad_request_gets_json_that_names_the_cause(client, body, cause):
    response = client.post("/-/lookup.json", content=body)
    assert (response.status_code, response.json()["status"], response.json()["ok"]) == (400, 400, False)
    assert cause in response.json()["error"]


def test_any_text_is_a_query(client):
    body = rb'{"text": "ERROR: \ud800 \u0000 failed", "title": "\" OR *", "exclude": "\udfff", "version": "\ud800"}'
    assert client.post("/-/lookup.json", content=body).json()["verdict"] == "new"


def test_another_method_gets_405(client):
    response = client.request("DELETE", "/-/lookup.json")
    assert (response.status_code, response.headers["allow"]) == (405, "GET, HEAD, POST")


def test_a_missing_file_gets_503(serve, copy):
    site = serve(copy)
    site.get("/-/triage")
    copy.unlink()
    response = site.post("/-/lookup.json", json={"text": "x"})
    assert response.status_code == 503 and "does not exist" in response.json()["error"]


def test_pages_answer_while_a_lookup_runs(client, monkeypatch):
    started, released, real = threading.Event(), threading.Event(), KnowledgeBase.lookup

    def held_up(self, **arguments):
        started.set()
        assert released.wait(20), "the lookup blocked the event loop"
        return real(self, **arguments)

    async def both():
        lookup = asyncio.create_task(client.http.post("/-/lookup.json", json={"text": OUR_LINE}))
        await asyncio.to_thread(started.wait, 20)
        page = await client.http.get("/-/bug/1")
        released.set()
        return page.status_code, (await lookup).json()["verdict"]

    monkeypatch.setattr(KnowledgeBase, "lookup", held_up)
    assert client.loop.run_until_complete(both()) == (200, "known")


def ids(client, **parameters):
    return [bug["id"] for bug in client.get(DUPLICATES, **parameters).json()["bugs"]]


def test_possible_duplicates_has_bugzillas_shape_and_ends_chains(client):
    first = client.get(DUPLICATES, summary="Disks missing following an unclean shutdown", api_key="k").json()[
        "bugs"
    ][0]
    expected = {
        "id": 1,
        "status": "CLOSED",
        "resolution": "FIXED",
        "is_open": False,
        "dupe_of": None,
        "component": "Storage",
        "creation_time": "2024-02-03T00:00:00Z",
    }
    assert {name: first[name] for name in expected} == expected


def test_possible_duplicates_is_ranked_limited_and_filtered(client):
    summary = "Clock skew makes the certificate invalid on the overlay"
    assert ids(client, summary=summary)[:2] == [6, 5]
    assert ids(client, summary=summary, limit=1) == [6]
    assert ids(client, summary=summary, product="Acme")[0] == 5
    assert ids(client, summary=summary, product=["Acme", "Other"])[:2] == [6, 5]
    assert ids(client, summary="") == []


def test_possible_duplicates_of_a_stored_bug_leaves_it_out(client):
    found = ids(client, id=7, summary="Jumbo frames")
    assert found[0] == 8 and 7 not in found
    assert 1 not in ids(client, id=1)


def test_possible_duplicates_gives_the_fields_asked_for(client):
    found = client.get(
        DUPLICATES,
        summary="Jumbo frames",
        include_fields=["id,resolution", "is_open,status"],
        exclude_fields="status",
    )
    assert found.json()["bugs"][0] == {"id": 5, "resolution": "", "is_open": True}


@pytest.mark.parametrize(
    ("query", "status", "code"),
    [
        ("", 400, 50),
        ("id=404", 404, 101),
        ("summary=x&colour=red", 400, 32000),
        ("summary=x&limit=many", 400, 32000),
    ],
)
def test_possible_duplicates_has_bugzillas_errors(client, query, status, code):
    response = client.get(f"{DUPLICATES}?{query}")
    assert (response.status_code, response.json()["error"], response.json()["code"]) == (status, True, code)
