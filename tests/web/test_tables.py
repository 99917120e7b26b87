import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import yaml

from kb import Change, KnowledgeBase
from tests.web.serving import CAUSE, FIX, TRACKER, bug

METADATA = Path(__file__).parents[2] / "metadata.yml"


def test_every_table_is_described_or_hidden(serve, database):
    client = serve(database)
    described = yaml.safe_load(METADATA.read_text(encoding="utf-8"))["databases"]["bugs"]["tables"]
    listing = client.get("/acme.json").json()
    visible = [table["name"] for table in listing["tables"] + listing["views"] if not table.get("hidden")]
    assert set(visible) == {name for name, table in described.items() if "description" in table}
    with closing(sqlite3.connect(database)) as connection:
        for name in visible:
            columns = {row[1] for row in connection.execute(f"PRAGMA table_info({name})")}
            assert {*described[name].get("columns", ()), *described[name].get("facets", ())} <= columns
            assert described[name]["description"][:12] in client.page(f"/acme/{name}").text_content()


def test_facets_and_full_text_search(client):
    found = client.get("/acme/bugs.json", _search="scheduler forgetting").json()
    assert [(facet["value"], facet["count"]) for facet in found["facet_results"]["status"]["results"]] == [
        ("NEW", 2)
    ]
    assert len(client.get("/acme/comments.json", _search="storectl").json()["rows"]) == 1


@pytest.mark.parametrize(
    ("table", "page"),
    [
        ("bugs", "/-/bug/"),
        ("most_duplicated", "/-/bug/"),
        ("signatures", "/-/signature/"),
        ("bug_signatures", "/-/signature/"),
    ],
)
def test_raw_rows_lead_to_their_pages(client, table, page):
    address = client.page(f"/acme/{table}").xpath(f"//td/a[starts-with(@href, '{page}')]/@href")[0]
    assert client.get(address).status_code == 200


def run(client, query, columns, **parameters):
    found = client.get(f"/acme/{query}.json", _shape="array", **parameters).json()
    return [" ".join(str(row[name]).removeprefix(f"{TRACKER}:") for name in columns.split()) for row in found]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (FIX, ["fix 1"]),
        (f"{FIX}/files", ["fix 1"]),
        ("#12", ["fix 1"]),
        ("acme/store#12", ["fix 1"]),
        ("acme/other#12", []),
        ("0123abcd", ["cause 1"]),
        (CAUSE, ["cause 1"]),
        ("2", []),
        (f"{FIX}3", []),
        ("%", []),
    ],
)
def test_what_a_change_fixed_or_broke(client, change, expected):
    assert run(client, "pull_request", "role bug", change=change) == expected


def test_an_svn_revision_is_found_alone_and_behind_its_git_commit(serve, copy):
    mirrored = Change("https://git.example.com/acme/store/commit/feedc0de12", "fix", revision="1301080")
    with KnowledgeBase(copy) as base:
        base.add(bug(20, "Old", changes=[Change("revision:1301079", "fix")]))
        base.add(bug(21, "Mirrored", changes=[mirrored]))
    site = serve(copy)
    found = [run(site, "pull_request", "bug", change=typed) for typed in ("r1301079", "1301080", "r130107")]
    assert found == [["20"], ["21"], []]


@pytest.mark.parametrize(
    ("release", "expected"),
    [
        ("1.2.4", ["1"]),
        ("v1.2", ["1"]),
        ("1.1", ["3"]),
        ("", ["3", "1"]),
        ("2.4", []),
        ("1.2.0", []),
        ("*", []),
    ],
)
def test_fixed_in_a_release(client, release, expected):
    assert run(client, "fixed_in_release", "bug", release=release) == expected


def test_the_queries_without_parameters(client):
    assert run(client, "most_duplicated", "bug duplicates") == ["1 1"]
    assert "Storage 1" in run(client, "regressions_by_component", "component regressions")
    assert run(client, "closed_without_fix", "bug resolution") == ["4 WONTFIX"]


def test_a_change_that_fixed_a_bug_which_is_not_held(serve, copy):
    with closing(sqlite3.connect(copy)) as connection, connection:
        connection.execute(
            "INSERT INTO stub_changes (key, url, role) VALUES (?, ?, 'fix')", (f"{TRACKER}:99", f"{FIX}7")
        )
    site = serve(copy)
    assert run(site, "pull_request", "role bug title", change="acme/store#127") == ["fix 99 (not held)"]
    assert "#99 not held" in site.follow(site.get("/-/lookup", text="acme/store#127")).text.replace(
        '</a> <span class="meta">', " "
    )
