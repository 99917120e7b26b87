"""A file of an earlier release on the site."""

import sqlite3
from contextlib import closing

import pytest
from datasette.app import Datasette

from kb.web.server import make_datasette
from tests.store.older import RELEASED, SECRET, older_file, plant_secret
from tests.web.serving import Client, Person, texts

ERROR = "error: cannot attach volume: the ledger of mount leases is sealed"


@pytest.fixture(params=RELEASED)
def old(tmp_path, request):
    return older_file(tmp_path, request.param)


@pytest.mark.parametrize("edit", [False, True])
def test_every_page_is_served_and_no_byte_changes(old, edit):
    before = old.read_bytes()
    with closing(Client(make_datasette(old, edit=edit))) as site:
        starts = [
            "/",
            "/old",
            "/-/bugs",
            "/-/triage",
            "/-/failures",
            "/-/bug/1",
            f"/-/lookup?draft=1&text={ERROR}",
        ]
        linked = {link for path in starts for link in site.page(path).xpath("//main//a/@href | //h2/a/@href")}
        others = ["/-/triage/pair?a=4&b=3", "/-/bugkb/candidates?title=keyr", "/-/bug/1.json?brief=1"]
        statuses = {path: site.get(path).status_code for path in (*others, *linked) if path.startswith("/")}
        assert statuses.pop("/-/bug/bugs.example.com:900") == 404  # Linked, but not held.
        assert len(statuses) > 30 and set(statuses.values()) == {200}
        assert texts(site.page("/-/lookup", text=ERROR), "//article//h2")[0].startswith("#1 Volumes")
        found = site.follow(site.get("/-/lookup", text="example/widget#12"))
        assert "Volumes stay detached" in found.text
    assert old.read_bytes() == before


def test_the_first_mark_migrates_it_under_the_running_server(old):
    with closing(Client(make_datasette(old, edit=True))) as site:
        ana = Person(site)
        assert site.get("/old/pull_request").status_code == 200
        page = ana.press(ana.open("/-/bug/3"), "Add the cause", value="Two witnesses share one name.")
        assert "Cause: Two witnesses share one name. by ana" in texts(page, "//*[@role='status']")[0]
        assert "Two witnesses" in site.get("/old/causes").text
        assert "Volumes stay detached" in site.get("/old/pull_request").text
    with closing(sqlite3.connect(old)) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (3,)


@pytest.mark.parametrize("is_our_server", [True, False])
def test_no_page_table_query_or_download_shows_its_secrets(old, is_our_server):
    plant_secret(old)
    ours = make_datasette(old)
    with closing(Client(ours if is_our_server else Datasette(immutables=[str(old)]))) as site:
        for path in (
            "/-/bug/1",
            "/old/comments",
            "/old/comments.csv",
            "/old.json?sql=select+*+from+comments",
        ):
            assert "Log in with" in site.get(path).text
            assert SECRET not in site.get(path).text
        download = site.get("/old.db")
        assert (download.status_code == 200) != is_our_server
        assert SECRET.encode() not in download.content
