"""A base that was filled with private text: marked for its owner, and left out of what is posted."""

import pytest

from kb import Attachment, Bug, Comment, Link
from kb.agent.mcp_server import Tools
from tests.runs.making import junit
from tests.store.making import ERROR, OTHER_ERROR, PULL

TITLE = "Volumes stay detached"
FIXED = {"status": "CLOSED", "resolution": "FIXED"}
ADVICE = "Workaround: ask zebracorp to restart the keeper."


def add(base, *bugs):
    for bug in bugs:
        base.add(bug, include_private=True)


@pytest.fixture
def with_comments(base):
    comments = [
        Comment(ADVICE, private=True),
        Comment(f"Fixed by {PULL}. This is fixed in 9.9.9.", private=True),
        Comment("Workaround: drain the node first."),
    ]
    add(base, Bug(id=1, title=TITLE, description=ERROR, comments=comments, **FIXED))


def test_markdown_leaves_out_what_private_comments_say(bugkb, base, with_comments):
    whole, posted = bugkb("lookup", ERROR).out, bugkb("lookup", ERROR, "--markdown").out
    secrets = ["zebracorp", "/pull/12", "9.9.9"]
    assert [secret for secret in secrets if secret in whole] == secrets
    assert [secret for secret in secrets if secret in posted] == []
    assert "drain the node" in posted and "known bug" in posted


def test_the_terminal_json_and_mcp_mark_it(bugkb, base, with_comments):
    lines = bugkb("lookup", ERROR).out
    assert "[comment 1, private]" in lines and "[comment 3]" in lines
    shown = [line for line in bugkb("show", 1).out.splitlines() if line.startswith(("workaround", "fix "))]
    assert sorted("[private]" in line for line in shown) == [False, True, True]
    tools = Tools(base, [])
    for match in (
        base.lookup(ERROR).to_dict()["matches"][0],
        tools.lookup_failure(ERROR).to_dict()["matches"][0],
    ):
        assert {"zebracorp" in w["text"]: w["private"] for w in match["workarounds"]} == {
            True: True,
            False: False,
        }
        assert match["fixes"][0]["private"]
    assert [post.private for post in tools.show_bug(1).comments] == [False, True, True, False]


@pytest.mark.parametrize("record", [None, "nightly"])
def test_markdown_names_no_restricted_bug(base, record):
    add(base, Bug(id=4711, title="Zebracorp overflow", description=ERROR, private=True))
    add(base, Bug(id=2, title="The keyring is not rotated", description=OTHER_ERROR))
    answer = base.lookup(files=[junit(attaches=ERROR, rotates=OTHER_ERROR)], record=record)
    assert {failure.bug for failure in answer.failures} == {"local:4711", "local:2"}
    posted = answer.to_markdown()
    assert "keyring is not rotated" in posted and "4711" not in posted and "Zebracorp" not in posted
    assert "4711" not in base.similar(2).to_markdown() + base.lookup(ERROR).to_markdown()


def test_a_restricted_bug_is_marked_wherever_it_is_named(bugkb, base):
    add(base, Bug(id=1, title=TITLE, description=ERROR, private=True))
    assert "local:1 [private]" in bugkb("lookup", ERROR).out
    assert "local:1 [private]" in bugkb("show", 1).out
    tools = Tools(base, [])
    assert tools.lookup_failure(ERROR).matches[0].bug.private
    assert tools.show_bug(1).bug.private and tools.search_bugs().bugs[0].private


def test_markdown_tells_nothing_of_a_restricted_master(base):
    add(
        base,
        Bug(
            id=4711, title="Embargoed", private=True, comments=[Comment(ADVICE)], fixed_in=["9.9.9"], **FIXED
        ),
    )
    twin = {"status": "CLOSED", "resolution": "DUPLICATE", "links": [Link("duplicate_of", "4711")]}
    add(base, Bug(id=2, title=TITLE, description=ERROR, **twin))
    answer = base.lookup(ERROR, version="9.9.10")
    assert answer.verdict == "regression"
    posted = answer.to_markdown()
    assert TITLE in posted
    assert [secret for secret in ("4711", "9.9.9", "zebracorp", "may be back") if secret in posted] == []


def test_markdown_quotes_no_line_of_a_private_attachment(base):
    log = Attachment("run.log", "7", f"2024-03-01T10:00:00Z {ERROR}", private=True)
    add(base, Bug(id=1, title=TITLE, description="They do.", attachments=[log]))
    answer = base.lookup(ERROR)
    assert [item.private for item in answer.matches[0].evidence if item.kind == "signature"] == [True]
    assert "The bug's line" not in answer.to_markdown()
