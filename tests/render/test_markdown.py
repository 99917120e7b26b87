"""Each comment is read back by a CommonMark parser, as a tracker would read it."""

import re
from dataclasses import replace

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from kb import Advice, Answer, Bug, Evidence, FamilyChange, FamilyWorkaround, Match, Problem, QueryError

FIX = "https://git.example.com/acme/store/pull/12"
PIECES = ["@dev", "#12", "GH-3", "`", "```", "~~~", "\n", "\r", "\n\n", "\t", " ", "<img src=x>", "[a](b)", "](", ")", "\\", "*", "_x_", "&#64;", "/close", "www.example.com", "https://example.com/", "javascript:x", "\x1b[2J", "\u202e", "\u2028", "1.", "# ", "|", "$"]  # fmt: skip
HOSTILE = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join)


def match(text="Volumes cannot be attached", url="https://bugs.example.com/1", **changes):
    bug = Bug(id=changes.pop("number", "1"), title=text, url=url)
    found = Match(
        bug=bug,
        verdict="known",
        confidence=0.93,
        master=bug.key,
        family=[bug.key],
        outcome="CLOSED FIXED",
        evidence=[Evidence("signature", text, text, text, 4)],
        fixes=[FamilyChange(FIX, "fix", bug=bug.key)],
        workarounds=[FamilyWorkaround(text)],
        advisories=[text],
        fixed_in=[text],
        release=None,
        has_fix=None,
        affected=None,
        advice=Advice("upgrade", text, "", step=f"Upgrade to {text}.").quoting(
            "Until then", text, private=False
        ),
    )
    return replace(found, **changes)


def hostile_answer(text, url):
    found = match(text, url, number=text, outcome=text, master=text, fixes=[FamilyChange(url, "fix")] * 9)
    return Answer(
        "known", f"It is {text}", [found] * 9, [QueryError(text, text)] * 9, [Problem(text, None, text)] * 9
    )


def parse(markdown):
    blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown)
    return blocks, [token for block in blocks for token in block.children or ()]


def test_a_known_bug_is_given_with_its_fix_and_workaround():
    workaround = "npm install @acme/ledger\n  --force"
    markdown = Answer(
        "known", "This is very likely bug 1.", [match(workarounds=[FamilyWorkaround(workaround)])], []
    ).to_markdown()
    blocks, inline = parse(markdown)
    assert markdown.startswith("### This is a known bug\n\nUpgrade to ")
    assert "\n\nThis is very likely bug 1.\n" in markdown
    assert [token.attrs["href"] for token in inline if token.type == "link_open"] == [
        "https://bugs.example.com/1",
        FIX,
    ]
    assert workaround + "\n" in [block.content for block in blocks if block.type == "fence"]
    assert "93% confidence" in markdown


def test_a_shared_symptom_adds_nothing_to_a_known_bug():
    assert "Proxy" not in Answer("known", "", [match(), match("Proxy", verdict="generic")], []).to_markdown()


@given(HOSTILE, HOSTILE.map("https://example.com/".__add__) | HOSTILE)
@example("`" * 300, "javascript:alert(1)")
@example("x\n```\n@dev\n```", "https://example.com/a) @dev (")
def test_quoted_text_mentions_nobody_and_stays_in_its_fence(text, url):
    markdown = hostile_answer(text, url).to_markdown()
    blocks, inline = parse(markdown)
    assert [block.type for block in blocks] == [
        block.type for block in parse(hostile_answer("x", FIX).to_markdown())[0]
    ]
    assert {token.type for token in inline} <= {"text", "code_inline", "link_open", "link_close"}
    assert not re.search(
        r"@|#\d|GH-\d|www\.|://|\$", "".join(token.content for token in inline if token.type == "text")
    )
    assert all(token.attrs["href"].startswith("https://") for token in inline if token.type == "link_open")
    assert not re.search(r"(?m)^/|[\x00-\x08\x0b-\x1f\u202e\u2028]", markdown)


@pytest.mark.parametrize("piece", ["@ ", "x", "`", "` ", "a\n"])
def test_a_comment_fits_githubs_limit(piece):
    assert len(hostile_answer(piece * 100_000, "https://example.com/" + "a" * 570).to_markdown()) < 65_536
