"""Each format, with the quirks that real exports have."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from ingest.model import Bug, Skipped
from ingest.readers import read_paths
from tests.readers.exports import (
    BUGZILLA_BUG,
    BUGZILLA_HTML,
    BUGZILLA_XML,
    EXPORTS,
    GITHUB_ISSUE,
    JIRA_ISSUE,
    JIRA_XML,
    TITLE,
    links,
    outline,
    read,
    read_bug,
)  # fmt: skip

PULL = "https://github.com/example/widget/pull/12"


def jira(**fields):
    return JIRA_ISSUE | {"fields": JIRA_ISSUE["fields"] | fields}


@pytest.mark.parametrize("name", EXPORTS)
def test_each_format_is_recognised_by_content(name):
    bug = read_bug(EXPORTS[name])
    assert (bug.title, bug.created) == (TITLE, datetime(2024, 3, 25, 10, 30, tzinfo=UTC))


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


def test_jira_wiki_markup_and_adf_give_the_same_text():
    def node(kind, *content, **more):
        return {"type": kind, "content": list(content), **more}

    link = node("text", text="the PR", marks=[{"type": "link", "attrs": {"href": PULL}}])
    document = node(
        "doc",
        node("heading", node("text", text="Steps")),
        node("paragraph", node("mention", attrs={"text": "@dev2"}), node("hardBreak"), link),
        node("panel", node("codeBlock", node("text", text="a *b* [c]"))),
    )
    wiki = f"h2. Steps\n\n[~dev2]\n[the PR|{PULL}]\n{{code:go}}a *b* [c]{{code}}"
    expected = f"Steps\n\n@dev2\nthe PR ({PULL})\n\n```\na *b* [c]\n```"
    assert [read_bug(jira(description=text)).description for text in (wiki, document)] == [expected] * 2


@pytest.mark.parametrize(
    ("name", "side", "resolution", "kind"),
    [
        ("Duplicate", "outward", "Duplicate", "duplicate_of"), ("Duplicate", "inward", "Duplicate", "duplicate_of"),
        ("Duplicate", "inward", "Fixed", "has_duplicate"), ("Cloners", "outward", None, "clone_of"),
        ("Cloners", "inward", None, "has_clone"), ("Blocks", "inward", None, "depends_on"), ("Other", "inward", None, "related"),
    ],
)  # fmt: skip
def test_jira_links(name, side, resolution, kind):
    link = {"type": {"name": name}, f"{side}Issue": {"key": "GEAR-8"}}
    assert links(read_bug(jira(issuelinks=[link], resolution={"name": resolution}))) == [(kind, "GEAR-8")]


@pytest.mark.parametrize(
    ("resolution", "fixed_in", "targets"), [("Done", ("2.2",), ()), (None, (), ("2.2",))]
)
def test_a_fix_version_is_only_a_target_until_the_issue_is_fixed(resolution, fixed_in, targets):
    bug = read_bug(jira(fixVersions=[{"name": "2.2"}], resolution={"name": resolution}))
    assert (bug.fixed_in, bug.target_releases) == (fixed_in, targets)


def test_jira_comments_and_remote_links_find_their_issue_in_a_later_file():
    comments = {"comments": [{"self": JIRA_ISSUE["self"] + "/comment/1", "body": "Same here."}]}
    cited = {"url": "https://bugs.example.com/show_bug.cgi?id=7001"}
    _, commented, linked = read(
        comments, [{"self": JIRA_ISSUE["self"] + "/remotelink/1", "object": cited}], JIRA_ISSUE
    )
    assert (commented.bug.key, commented.bug.comments[0].text) == ("jira.example.com:GEAR-7", "Same here.")
    assert [link.target for link in linked.bug.links] == ["bugs.example.com:7001"]


def test_jira_xml_in_another_language():
    bug = read_bug(JIRA_XML)
    assert (bug.key, bug.resolution, bug.thread()) == (
        "jira.example.com:GEAR-7",
        "DUPLICATE",
        ["It slips.", "Same here."],
    )
    assert (links(bug), bug.comments[0].private) == ([("duplicate_of", "GEAR-8")], True)


def test_jira_csv_keeps_repeated_columns():
    bug = read_bug(EXPORTS["jira csv"])
    assert (bug.id, bug.keywords) == ("GEAR-7", ("a", "b"))
    assert [(c.author, c.text, c.created.hour) for c in bug.comments] == [("dev2", "Same; here.\nAgain.", 20)]
    assert links(bug) == [("clone_of", "GEAR-1"), ("clone_of", "GEAR-2")]


def test_github_issue_with_comments_in_another_file():
    comment = {"issue_url": "https://api.github.com/repos/example/widget/issues/7", "body": "Same\r\nhere."}
    bug, addition = read([GITHUB_ISSUE], [comment])
    assert bug.key == addition.bug.key == "github.com/example/widget:7"
    assert addition.bug.comments[0].text == "Same\nhere."


def test_gh_output():
    bug = read_bug([{"number": 7, "title": TITLE, "state": "CLOSED", "stateReason": "NOT_PLANNED", "comments": [{"author": {"login": "dev2"}, "body": "No."}]}])  # fmt: skip
    assert (bug.key, bug.resolution, bug.comments[0].author) == ("local:7", "WONTFIX", "dev2")


@pytest.mark.parametrize(("merged", "role"), [("2024-04-01T00:00:00Z", "fix"), (None, "mention")])
def test_a_pull_request_is_a_change_and_no_bug(merged, role):
    pull = {"number": 12, "title": "Tighten", "html_url": PULL, "pull_request": {"merged_at": merged}}
    addition, other = read([pull | {"body": "Fixes #7"}, pull])
    assert addition.bug.key == "github.com/example/widget:7"
    assert [(change.url, change.role) for change in addition.bug.changes] == [(PULL, role)]
    assert isinstance(other, Skipped)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [('{"id": 2, "summary": ', "not valid JSON"), ("[2]", "should be an object"), (json.dumps(BUGZILLA_BUG | {"creation_time": "soon"}), "not a date")],
)  # fmt: skip
def test_a_bad_line_is_named_and_the_rest_goes_on(bad, cause):
    first, problem, last = read(EXPORTS["bugzilla lines"] + bad + "\n" + EXPORTS["bugzilla lines"])
    assert (first.id, last.id) == ("7001", "7001")
    assert problem.position.startswith("line 2")
    assert cause in problem.cause


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("", "is empty"), (b"\x89PNG\r\n\x1a\n\0\0", "binary"), ("id,title\n", "holds no bugs"), ("[]", "holds no bugs"),
        ({"error": True, "code": 306, "message": "Bad key"}, "Bad key"), ([{"id": "x", "clauseNames": []}], "Jira's fields"),
        ({"name": "widget", "version": "1.0"}, "not a bug"), ('<?xml version="1.0"?><project/>', "root <project>"),
        ("<html><title>Access Denied</title></html>", "error or login page"), ("<html><title>Bug List</title></html>", "list of bugs"),
        (BUGZILLA_HTML[:-60], "cut off"), (BUGZILLA_XML[:-40], "cut off"), (EXPORTS["github"][:-40], "cut off"),
        (EXPORTS["plain csv"][:-30], "cut off"), ("id,title\n1,a,b\n", "3 cells under 2 headings"),
        ("2024-03-25 10:30:00 ERROR gear failed\n", "--format text"),
    ],
    ids=lambda value: str(value)[:20],
)  # fmt: skip
def test_what_is_no_bug_is_refused_with_its_cause(file, cause):
    (found,) = outline(read(file))
    assert cause in found


def test_any_text_is_a_report_on_request():
    assert [bug.description for bug in read("gear failed", format="text")] == ["gear failed"]


def test_the_sample_folder_is_read_whole():
    records = list(read_paths([Path(__file__).parents[2] / "data"]))
    assert [type(record) for record in records] == [Bug] * 39


def test_a_typed_record_may_have_a_comma_too_many_or_too_few():
    assert read_bug('{"id": 1\n "title": "Gear slips",\n}').title == "Gear slips"


def test_a_number_of_thousands_of_digits_before_the_bugs_is_refused():
    assert "thousands of digits" in outline(read('{"total": ' + "9" * 6000 + ', "bugs": []}'))[0]
