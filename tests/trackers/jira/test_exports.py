"""Jira's files, with the quirks that real exports have."""

import pytest

from tests.readers.exports import (
    EXPORTS,
    JIRA_ISSUE,
    JIRA_XML,
    links,
    read,
    read_bug,
)  # fmt: skip

PULL = "https://github.com/example/widget/pull/12"


def jira(**fields):
    return JIRA_ISSUE | {"fields": JIRA_ISSUE["fields"] | fields}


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
