"""The plugin among Datasette's settings, permissions and other databases, and the server."""

import os
import shutil
import socket
import sqlite3
from contextlib import closing
from pathlib import Path

import httpx
import pytest

from kb import DatabaseError, InputError, KnowledgeBase, web
from kb.web.server import make_datasette
from tests.web.serving import OUR_LINE, Client, Person, bug, document, fill, running, texts

METADATA = Path(__file__).parents[2] / "metadata.yml"
PAGES = [
    "/-/home",
    "/-/lookup?text=ledger checksum volume",
    "/-/bug/1",
    "/-/triage",
    "/-/failures",
    "/-/triage/pair?a=8&b=7",
    "/-/bugs?state=open",
    "/-/bugs.csv",
    "/-/bugkb/candidates?title=volume",
]
JSON = ["/-/lookup.json?text=volume", "/-/bug/1.json", "/rest/bug/possible_duplicates?summary=volume"]
ONLY_ROOT = {"allow": {"id": "root"}}

# Root can write anywhere, so the server gives that up once all that it needs is imported.
UNPRIVILEGED = """
import os, sys
if os.geteuid() == 0:
    import ctypes
    assert ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()) == 0
assert not os.access(".", os.W_OK, effective_ids=True)
"""


@pytest.fixture
def other(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as connection:
        connection.executescript("CREATE TABLE bugs (key, title); INSERT INTO bugs VALUES ('a:1', '=1+1')")
    return tmp_path / "other.db"


def test_every_link_works_under_a_base_url(serve, database):
    site = serve(database, settings={"base_url": "/kb/"})
    pages = [site.page(f"/kb{path}") for path in ("/", *PAGES) if ".csv" not in path]
    addresses = {
        address.partition("#")[0]
        for page in pages
        for address in page.xpath("//@href | //@src | //@action | //@data-candidates")
    }
    own = {
        address
        for address in addresses
        if address and not address.startswith("https://") and "since=" not in address
    }
    assert len(own) > 25 and all(address.startswith("/kb/") for address in own)
    assert {address for address in own if site.get(address).status_code != 200} == {
        "/kb/-/bug/bugs.example.com:99"
    }
    assert (
        site.post("/kb/-/lookup.json", json={"text": OUR_LINE}, headers={"cookie": "a=b"}).json()["verdict"]
        == "known"
    )
    assert "'=HYPERLINK" in site.get("/kb/acme/bugs.csv").text


@pytest.mark.parametrize(
    "metadata",
    [
        ONLY_ROOT,
        {"databases": {"acme": ONLY_ROOT}},
        {"databases": {"acme": {"tables": {"comments": ONLY_ROOT}}}},
    ],
)
def test_permissions_hold_on_every_route(serve, database, metadata):
    site = serve(database, metadata=metadata)
    root = {"cookie": "ds_actor=" + site.datasette.sign({"a": {"id": "root"}}, "actor")}
    for path in PAGES + JSON:
        refused = site.get(path)
        assert refused.status_code == 403 and "Volumes" not in refused.text, path
        assert ("json" in refused.headers["content-type"]) == (path in JSON)
        assert site.request("GET", path, headers=root).status_code == 200, path
    assert "already known" not in site.get("/").text


def test_what_is_allowed_stays_reachable(serve, database):
    closed = {"tables": {"people": ONLY_ROOT}}
    assert "/acme/bugs" in serve(database, metadata={"databases": {"acme": closed}}).page("/").xpath(
        "//a/@href"
    )
    site = serve(
        database,
        metadata={
            "databases": {
                "acme": {"tables": {"triage": ONLY_ROOT}, "queries": {"most_duplicated": ONLY_ROOT}}
            }
        },
    )
    assert site.get("/-/triage").status_code == site.get("/acme/most_duplicated").status_code == 403
    assert "most_duplicated" not in site.get("/").text and "regressions_by_component" in site.get("/").text


def test_without_a_knowledge_base_the_plugin_does_nothing(serve, other):
    site = serve(other)
    assert site.get("/-/lookup").status_code == 404
    assert site.get("/-/metadata.json").json() == {}
    assert "bugkb" not in site.get("/").text + site.get("/other/bugs").text


def test_other_databases_are_left_alone(serve, database, other):
    site = serve(other, database)
    assert {"/other", "/acme", "/-/lookup"} <= set(site.page("/").xpath("//a/@href"))
    assert site.get("/other/bugs.csv").text.splitlines()[1] == "1,a:1,=1+1"
    assert not site.page("/other/bugs").xpath(
        "//td/a[contains(@href, '/-/')] | //link[contains(@href, 'bugkb')]"
    )
    assert site.get("/other.json").json()["queries"] == []
    assert "'=HYPERLINK" in site.get("/acme/bugs.csv").text
    assert texts(site.page("/-/lookup", text=OUR_LINE), "//h1") == ["This is a known bug"]


def test_csv_of_a_query_across_databases_holds_no_formula(serve, database, other):
    site = serve(other, database, crossdb=True)
    assert "'=HYPERLINK" in site.get("/_memory.csv", sql="select title from acme.bugs").text


def test_a_second_knowledge_base_is_named_in_its_addresses(serve, database, tmp_path):
    second = fill(tmp_path / "second.db", [bug(1, "Zeppelin mooring fails")])
    site = serve(database, second, metadata={"databases": {"acme": ONLY_ROOT}})
    address = site.page("/-/lookup", db="second", title="zeppelin mooring").xpath("//article//a/@href")[0]
    assert texts(site.page(address), "//h1") == ["#1 Zeppelin mooring fails"]
    assert site.get("/-/bug/1").status_code == 403


@pytest.mark.parametrize("name", ["my bugs.v2.sqlite", "50%25 #1?.db", "-.db", "_memory.db"])
def test_any_file_name_is_served(database, tmp_path, name):
    with closing(Client(make_datasette(shutil.copy(database, tmp_path / name)))) as site:
        (query,) = site.page("/").xpath("//ul[@class='queries']//a/@href[contains(., 'most_duplicated')]")
        assert "Volumes cannot be attached" in site.get(query).text
        assert "'=HYPERLINK" in site.get(query.replace("most_duplicated", "bugs.csv")).text


@pytest.mark.skipif(not hasattr(os, "geteuid"), reason="needs POSIX permissions")
@pytest.mark.parametrize(
    "start",
    [
        "from kb import web; web.serve('bugs.db', port=0)",
        f"from datasette.cli import cli; cli(['-i', 'bugs.db', '-m', {str(METADATA)!r}, '-p', '0'])",
    ],
    ids=["serve", "datasette"],
)
def test_serving_from_a_read_only_folder(database, tmp_path, start):
    shutil.copy(database, tmp_path / "bugs.db").chmod(0o444)
    tmp_path.chmod(0o555)
    try:
        with (
            running("-c", UNPRIVILEGED + start, cwd=tmp_path) as address,
            httpx.Client(base_url=address, trust_env=False, timeout=30) as http,
        ):
            assert http.post("/-/lookup.json", json={"text": OUR_LINE}).json()["verdict"] == "known"
            assert {http.get(path).status_code for path in ("/", "/bugs/most_duplicated", *PAGES)} == {200}
    finally:
        tmp_path.chmod(0o755)
    assert [path.name for path in tmp_path.iterdir()] == ["bugs.db"]


def test_serving_changes_no_byte(copy):
    before = copy.read_bytes()
    with closing(Client(make_datasette(copy))) as site:
        assert {site.get(path).status_code for path in PAGES + JSON} == {200}
        assert site.get("/acme.json", sql="delete from bugs").status_code == 400
    assert copy.read_bytes() == before


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/nope", 404),
        ("/a/b/c/d/e", 404),
        ("/acme.json?sql=select+nope", 400),
        ("/acme/bugs?_sort=nope", 400),
    ],
)
def test_a_visitors_mistake_prints_no_traceback(client, capsys, path, status):
    assert client.get(path).status_code == status
    assert "Traceback" not in "".join(capsys.readouterr())


def test_an_endless_query_is_stopped(client):
    endless = "with recursive n(i) as (select 1 union all select i + 1 from n) select max(i) from n"
    assert client.get("/acme.json", sql=endless, _timelimit=30).json()["title"] == "SQL Interrupted"


def test_serve_says_why_it_cannot_start(database, other):
    with pytest.raises(DatabaseError, match="another program"):
        web.serve(other, port=0)
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(InputError, match=r"cannot listen on 127\.0\.0\.1 port"),
    ):
        web.serve(database, port=taken.getsockname()[1])


def test_the_real_server_answers_a_mistyped_address_with_a_search_box(database):
    with (
        running("-m", "kb.cli", "serve", "--db", database, "--port", 0) as address,
        httpx.Client(base_url=address, trust_env=False, timeout=30) as http,
    ):
        for path in ("/nope", "/acme/nope", "/acme/bugs/999", "/-/nope", "/-/bug/999", "/-/bugkb/nope.css"):
            assert document(http.get(path), 404).xpath("//main//input[@type='search']"), path
        assert http.get("/acme/nope.json").json()["status"] == 404


@pytest.mark.parametrize("replace", [os.replace, shutil.copyfile])
@pytest.mark.parametrize("own_server", [True, False])
def test_a_replaced_file_is_served_at_once(serve, copy, tmp_path, replace, own_server):
    def seen():
        return (
            texts(site.page("/"), "//ul[@class='totals']//b")[0],
            {site.get("/acme.json", sql="select count(*) from bugs").json()["rows"][0][0] for _ in range(6)},
            site.get("/-/lookup.json", title="zeppelin mooring").json()["matches"] != [],
        )

    with closing(Client(make_datasette(copy)) if own_server else serve(copy)) as site:
        assert seen() == ("12", {12}, False)
        replace(fill(tmp_path / "nightly.db", [bug(1, "Zeppelin mooring fails")]), copy)
        assert seen() == ("1", {1}, True)


def test_a_file_that_replaces_an_edited_one_stays_whole(copy, tmp_path):
    with closing(Client(make_datasette(copy, edit=True))) as site:
        ana = Person(site)
        ana.press(ana.open("/-/bug/5"), "Add the workaround", value="Use MTU 1400")
        fill(tmp_path / "nightly.db", [bug(1, "Zeppelin mooring fails")]).replace(copy)
        ana.press(ana.open("/-/bug/1"), "Add the workaround", value="Use a rope")
    with KnowledgeBase(copy, read_only=True) as base:
        assert [mark.value for mark in base.corrections()] == ["Use a rope"]
        assert base.check().ok
