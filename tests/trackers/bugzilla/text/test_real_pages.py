"""The real pages beside the checkout, through the reader and the facts."""

import pytest

from ingest.facts import add_facts
from ingest.trackers.bugzilla.text import looks_like_report
from tests.readers.exports import read_text

EXPECTED = {
    "000": {
        "id": "1920483", "versions": ("4.7",), "resolution": "DUPLICATE", "comments": 4,
        "links": {"duplicate_of 1920027"}, "roles": ["cause"], "workaround": None,
        "last_good": ("4.7.0-0.nightly-2021-01-22-134922",), "components": ("Machine Config Operator",),
    },
    "001": {
        "id": None, "title": None, "versions": ("4.5.9",), "resolution": "WONTFIX", "comments": 3,
        "links": {"related 1870343"}, "roles": ["mention"], "workaround": "reboot",
    },
    "002": {
        "id": None, "versions": ("4.1.0-rc.0",), "resolution": None, "comments": 10,
        "links": {"has_duplicate 1711126"}, "roles": ["mention"], "workaround": "virtio",
    },
    "003": {
        "id": "1770223", "resolution": None, "comments": 0, "roles": ["cause"], "workaround": "whitelist",
        "versions": ("4.3.0-0.nightly-2019-10-16-010826", "4.2.0-0.nightly-2019-10-26-055649"),
        "links": {"clone_of 1766066", "related 1762618", "mentions 1758663"},
    },
    "004": {
        "id": "1487959", "versions": ("3.6.1", "3.7"), "resolution": "ERRATA", "comments": 10,
        "links": set(), "roles": ["fix"], "workaround": None, "advisories": ("RHSA-2017:3188",),
    },
}  # fmt: skip


@pytest.mark.parametrize("number", EXPECTED)
def test_report(shared, number):
    (path,) = (shared / "reports").glob(f"{number}_*")
    text = path.read_text(encoding="utf-8")
    assert looks_like_report(text)
    (bug,) = map(add_facts, read_text(text, path.name))
    expected = dict(EXPECTED[number])
    assert len(bug.comments) == expected.pop("comments")
    assert {f"{link.kind} {link.target.rpartition(':')[2]}" for link in bug.links} == expected.pop("links")
    assert [change.role for change in bug.changes] == expected.pop("roles")
    word = expected.pop("workaround")
    assert [word in workaround.text for workaround in bug.workarounds] == ([True] if word else [])
    assert {name: getattr(bug, name) for name in expected} == expected


def test_logs_and_manuals_are_no_reports(shared):
    paths = [*(shared / "samples" / "logs").iterdir(), *shared.rglob("*.md"), *shared.rglob("*.py")]
    assert paths
    assert [p.name for p in paths if looks_like_report(p.read_text(encoding="utf-8", errors="replace"))] == []


@pytest.mark.parametrize("number", EXPECTED)
@pytest.mark.parametrize(
    "head", ["", "Bug 1770223 - A title\nProduct: Widget\nTeam Name: x\nSeverity: low\nOS: All\n\n"]
)
@pytest.mark.parametrize("layout", ["{text}\n", "{text}\n\n", "{header} {text}\n", "{header}\n{text}\n"])
def test_a_page_laid_out_another_way_gives_the_same_facts(shared, number, head, layout):
    def facts(bug):
        links = {(link.kind, link.target.rpartition(":")[2]) for link in bug.links}
        return (
            len(bug.comments),
            links,
            [change.role for change in bug.changes],
            len(bug.workarounds),
            bug.last_good,
        )

    (path,) = (shared / "reports").glob(f"{number}_*")
    (original,) = map(add_facts, read_text(path.read_text(encoding="utf-8"), path.name))
    thread = (
        layout.format(
            header=f"{f'Comment {n}' if n else 'Description'} Dev Two 2020-01-01 10:00:00 UTC",
            text=" ".join(text.split()),
        )
        for n, text in enumerate(original.thread())
    )
    (relaid,) = map(add_facts, read_text(head + "".join(thread), path.name))
    assert facts(relaid) == facts(original)
