"""The API, MCP, the site's list, its facets, the canned query and a bug's facts all name the same bugs."""

import csv
import io

import pytest

from kb import Change, KnowledgeBase
from kb.agent.mcp_server import Tools
from tests.web.serving import FIX, bug, closed, fill, texts

BUGS = [
    bug(1, "Waits", components=["Installer"], versions=["2.4"], fixed_in=["2.5"]),
    bug(2, "Being tested", status="ON_QA", components=["installer"], versions=["2.4.1"], fixed_in=["2.5.1"]),
    bug(3, "Shipped", versions=["2.40"], target_releases=["2.5"], **closed("FIXED")),
    bug(4, "Refused", target_releases=["2.5"], fixed_in=["2.5"], **closed("WONTFIX")),
    bug(5, "Came back", status="REOPENED", changes=[Change(FIX, "fix", release="v2.5.0")]),
    bug(6, "Tagged", status=None, changes=[Change(FIX, "fix", release="v2.5.0")]),
    bug(7, "Just closed", status="CLOSED", fixed_in=["widget-2.5-1"]),
]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return fill(tmp_path_factory.mktemp("agreement") / "acme.db", BUGS)


def ids(keys):
    return "".join(sorted(key.rpartition(":")[2] for key in keys))


def column(response, name):
    return [row[name] for row in csv.DictReader(io.StringIO(response.text, newline=""))]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"state": "open"}, "15"),
        ({"state": "closed"}, "347"),
        ({"state": "fixed"}, "23"),
        ({"state": "declined"}, "4"),
        ({"state": "unknown"}, "67"),
        ({"component": "INSTALLER"}, "12"),
        ({"version": "2.4"}, "12"),
        ({"version": "v2.4.1"}, "2"),
    ],
)
def test_every_front_end_lists_the_same_bugs(serve, path, filters, expected):
    with KnowledgeBase(path) as base:
        keys = [found.key for found in base.search(**filters).bugs]
        assert [found.key for found in Tools(base, []).search_bugs(**filters).bugs] == keys
    assert column(serve(path).get("/-/bugs.csv", **filters), "key") == keys
    assert ids(keys) == expected


def test_every_front_end_knows_the_same_bugs_as_fixed_in_a_release(serve, path):
    site = serve(path)
    with KnowledgeBase(path) as base:
        found = [
            [listed.key for listed in base.search(fixed_in="2.5").bugs],
            [listed.key for listed in Tools(base, []).list_fixed("2.5").bugs],
            [held.key for held in BUGS if base.family_facts(held.key).fixed_in],
            column(site.get("/-/bugs.csv", fixed_in="2.5"), "key"),
            column(site.get("/acme/fixed_in_release.csv", release="2.5"), "bug"),
        ]
    assert [ids(keys) for keys in found] == ["2367"] * len(found)


def test_each_facet_leads_to_as_many_bugs_as_it_counts(serve, path):
    site = serve(path)
    chosen = {"state": "open", "component": "installer"}
    choices = site.page("/-/bugs", **chosen).xpath("//*[starts-with(@id, 'by-')]//option[@value != '']")
    assert len(choices) >= 6
    for choice in choices:
        switched = chosen | {choice.getparent().name: choice.get("value")}
        heading = texts(site.page("/-/bugs", **switched), "//h1")[0]
        assert choice.text.endswith(f"({heading.split()[0]})"), choice.text
