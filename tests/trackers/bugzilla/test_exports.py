"""Bugzilla's files, with the quirks that real exports have."""

import pytest

from tests.readers.exports import (
    BUGZILLA_BUG,
    BUGZILLA_HTML,
    BUGZILLA_XML,
    TITLE,
    links,
    read,
    read_bug,
)  # fmt: skip

PULL = "https://github.com/example/widget/pull/12"


def test_bugzilla_json_with_red_hats_lists():
    bug = read_bug(BUGZILLA_BUG)
    assert (bug.components, bug.versions, bug.target_releases) == (("Gears",), ("2.1",), ())
    assert (bug.thread(), bug.comments[0].author) == (["It slips.", "Same here."], "dev2")
    assert links(bug) == [("duplicate_of", "7002")]
    assert read_bug(BUGZILLA_BUG | {"component": "Gears", "version": "2.1"}) == bug
    assert read_bug(BUGZILLA_BUG | {"component": None, "sub_components": {"Gears": ["cogs"]}}) == bug


def test_a_reopened_bug_is_no_duplicate():
    assert links(read_bug(BUGZILLA_BUG | {"status": "NEW", "resolution": ""})) == []


def test_a_bug_whose_text_was_blanked_is_still_a_bug():
    assert read_bug(BUGZILLA_BUG | {"summary": "", "comments": []}).id == "7001"


@pytest.mark.parametrize(
    ("status", "title", "role"),
    [("Merged", "Tighten", "fix"), ("open", "Tighten", "mention"), ("None", "None", "mention"), ("Merged", 'Revert "Tighten"', "mention")],
)  # fmt: skip
def test_external_bugs(status, title, role):
    external = {"ext_bz_bug_id": "example/widget/pull/12", "ext_status": status, "ext_description": title}
    external["type"] = {"full_url": "https://github.com/%id%"}
    bug = read_bug(BUGZILLA_BUG | {"external_bugs": [external]})
    assert [(change.url, change.role) for change in bug.changes] == [(PULL, role)]


def test_bugzilla_comments_in_a_reply_of_their_own():
    (addition,) = read({"bugs": {"7001": {"comments": BUGZILLA_BUG["comments"]}}, "comments": {}})
    assert (addition.bug.id, addition.bug.thread()) == ("7001", ["It slips.", "Same here."])


def test_bugzilla_xml():
    bug = read_bug(BUGZILLA_XML)
    assert (bug.key, bug.description, bug.comments[0].private) == ("bugs.example.com:7001", "It slips.", True)
    assert links(bug) == [("duplicate_of", "7002"), ("depends_on", "1"), ("depends_on", "2")]
    assert [(a.name, a.text) for a in bug.attachments] == [("gear.log", "gear failed")]


def test_bugzilla_xml_with_ill_formed_bytes():
    bug = read_bug(BUGZILLA_XML.encode().replace(b"It slips.", b"It\xe9 \x1b[1mslips\0"))
    assert (bug.title, bug.description) == (TITLE, "Ité \x1b[1mslips\0")


def test_bad_xml_records_beside_a_good_one():
    bad = '<bug error="NotPermitted"><bug_id>6</bug_id></bug>\n<bug><bug_id>8</bug_id><a></bug>\n<bug>'
    stub, broken, bug = read(BUGZILLA_XML.replace("<bug>", bad))
    assert (stub.position, broken.position, bug.id) == ("line 4 (bug 6)", "line 5 (bug 8)", "7001")
    assert "NotPermitted" in stub.cause
    assert "ill-formed" in broken.cause


def test_saved_page():
    bug = read_bug(BUGZILLA_HTML)
    assert (bug.key, bug.product, bug.resolution) == ("bugs.example.com:7001", "Widget", "DUPLICATE")
    assert (bug.thread(), links(bug)) == (["It slips.", "Same here."], [("duplicate_of", "7002")])


def test_saved_page_of_version_2():
    bug = read_bug(
        "<!-- saved from url=(0046)https://bugs.example.com/show_bug.cgi?id=12 -->\n<HTML><TITLE>Bug 12 - Gear slips</TITLE><BODY>"
        "<TABLE><TR><TD><B>Product:</B></TD><TD><INPUT name=product value=Widget></TD></TR></TABLE>"
        "<TABLE><TR><TD>Opened: 2004-10-15 15:30</TD></TR></TABLE><PRE>It slips.</PRE>"
        "<I>------- Additional Comment #1 From Dev Two 2004-10-16 08:00 -------</I><PRE>Same here.</PRE></BODY></HTML>"
    )
    assert (bug.key, bug.product, bug.thread()) == (
        "bugs.example.com:12",
        "Widget",
        ["It slips.", "Same here."],
    )
