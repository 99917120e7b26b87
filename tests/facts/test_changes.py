"""Which changes fixed a bug, as people, hooks and bots report them."""

import pytest

from ingest.references import change_id, change_name, key_from_url
from tests.facts.test_rules import FIXED, OTHER_PR, PR, facts

SHA = "1a2b3c4d5e6f708192a3b4c5d6e7f8091a2b3c4d"
SVN = "https://svn.example.com/viewvc?view=revision&revision=1301079"
GEAR = {"id": "GEAR-7", **FIXED}


def told(bug):
    return [(c.url, "proposed" if c.proposed else c.role) for c in bug.changes]


@pytest.mark.parametrize(
    ("text", "url"),
    [
        *((text, "revision:1301079") for text in (
            "+1. Committed revision 1301079. Thanks!", "Committed r1301079 to trunk.", "Fixed in r1301079",
            "I committed this to trunk in revision 1301079.", "Checked in as rev. 1301079", "trunk: Committed revision 1301079.",
            "Sending src/gear.c\nTransmitting file data .\nCommitted revision 1301079.",
            "Integrated in Gear-trunk #12\n  GEAR-7. Tighten the gear. (Revision 1301079)",
        )),
        (f"Integrated in Gear-trunk #12\n  GEAR-7. Tighten it. (Revision 1301079)\n\n Result = SUCCESS\ndev : {SVN}", SVN),
        (f"Fixed in master {SHA}.", f"commit:{SHA}"), (f"Fixed.\n\ngear/master: {SHA}", f"commit:{SHA}"),
        ("Should be fixed by 1a2b3c4.", "commit:1a2b3c4"), ("Backported as 1a2b3c4d", "commit:1a2b3c4d"),
        (f"Fixed in 1a2b3c4: https://example.com/gear/commit/{SHA}", f"https://example.com/gear/commit/{SHA}"),
        (f"Issue resolved by pull request 12\n[{PR}]", PR), (f"Pull pending against master {PR}", PR),
        (f"I just committed this. Thanks, Dev!\n\n{SVN}", SVN),
    ],
)  # fmt: skip
def test_a_commit_or_revision_that_resolves_the_bug_is_its_fix(text, url):
    assert told(facts(text, **GEAR)) == [(url, "fix")]


@pytest.mark.parametrize(
    "text",
    [
        "The fix was tested against trunk revision 1301079.", "Verified the fix with build 1a2b3c4d.",
        "Still not fixed in r1301079.", "Is this fixed by r1301079?", "GEAR-9 was fixed in r1301079.",
        "Here is the fix:\n```\n--- gear.c (revision 1301079)\n```",
        "Integrated in Gear-trunk #12\n  GEAR-9. Mend what GEAR-7 left. (Revision 1301079)",
        f"Bug 2000 was fixed by:\n{PR}", f"Verified as fixed with:\nmaster: {SHA}",
    ],
)  # fmt: skip
def test_other_commits_are_no_fix(text):
    assert "fix" not in dict(told(facts(text, **GEAR))).values()


def test_a_revision_is_no_fix_of_a_bug_that_is_still_open_or_once_it_is_reverted():
    assert facts("Committed revision 1301079.", status="NEW").changes == ()
    bug = facts("Committed revision 1301079.", "Reverted r1301079.", "Committed revision 1301200.", **FIXED)
    assert [(c.url, c.role, c.state) for c in bug.changes] == [
        ("revision:1301079", "mention", "reverted"),
        ("revision:1301200", "fix", None),
    ]


@pytest.mark.parametrize(
    "text",
    [
        f"This came in with {PR} and is resolved by {OTHER_PR}.",
        f"{OTHER_PR} reverts {PR} and has been merged.",
        f"The crash was introduced by {PR}; {OTHER_PR} fixes it.",
        f"Fixed by {OTHER_PR}, which reverts {PR}.",
    ],
)
def test_each_change_of_a_sentence_has_its_own_role(text):
    assert dict(told(facts(text, **FIXED))) == {PR: "cause", OTHER_PR: "fix"}


@pytest.mark.parametrize(
    "ending",
    [
        f"I closed {PR} without merging.", f"{PR} was abandoned.", f"Closing {PR} in favour of a simpler one.",
        f"Github user dev closed the pull request at:\n\n    {PR}", f"dev closed pull request #12: Tighten\nURL: {PR}",
    ],
)  # fmt: skip
def test_a_pull_request_closed_without_merging_is_no_fix(ending):
    first, second = facts(f"PR: {PR}", ending, f"PR: {OTHER_PR}", **FIXED).changes
    assert (first.role, first.state, first.proposed, second.role) == ("mention", "unmerged", False, "fix")


@pytest.mark.parametrize(
    ("later", "role"),
    [
        ([], "fix"),
        ([f"Github user asfgit closed the pull request at:\n\n    {PR}"], "fix"),
        ([f"dev merged PR #12:\nURL: {PR}"], "fix"),
        ([f"Github user dev closed the pull request at:\n\n    {PR}", f"Resolved by pull request 12\n[{PR}]"], "fix"),
        ([f"dev commented on pull request #12:\nURL: {PR}#issuecomment-1", "Committed revision 1301079."], "mention"),
        ([f"dev opened a new pull request, #34:\nURL: {OTHER_PR}", f"dev merged PR #34:\nURL: {OTHER_PR}"], "mention"),
    ],
)  # fmt: skip
def test_a_pull_request_that_a_bot_announces(later, role):
    opened = f"GitHub user dev opened a pull request:\n\n    {PR}\n\n    GEAR-7: tighten the gear"
    assert facts(opened, *later, **GEAR).changes[0].role == role
    assert told(facts(opened, id="GEAR-7", status="Open")) == [(PR, "proposed")]


def test_a_pull_request_that_another_replaced_is_no_fix_but_a_backport_replaces_none():
    assert told(facts(f"PR: {PR}", f"Fixed by {OTHER_PR}", **FIXED)) == [(PR, "mention"), (OTHER_PR, "fix")]
    assert told(facts(f"PR: {PR}", f"Backport: {OTHER_PR}", **FIXED)) == [(PR, "fix"), (OTHER_PR, "fix")]


@pytest.mark.parametrize("text", [f"PR: {PR}", f"Proposed fix: {PR}", f"Opened {PR} to fix this."])
def test_a_fix_that_is_only_handed_in_is_proposed(text):
    assert told(facts(text, status="POST")) == [(PR, "proposed")]
    assert told(facts(text, status="CLOSED", resolution="WONTFIX")) == [(PR, "mention")]


def test_one_change_has_one_id_and_a_short_name():
    assert change_id(f"https://example.com/fork/gear/commit/{SHA}") == change_id("commit:1a2b3c4")
    assert change_id(SVN) == change_id("https://svn.example.com/r1301079") == "revision:1301079"
    assert change_id(f"{PR}/files") == change_id(PR) != change_id(OTHER_PR)
    assert [change_name(url) for url in (SVN, f"commit:{SHA}", PR)] == [
        "r1301079",
        SHA[:10],
        "example/widget#12",
    ]


def test_a_gitlab_issue_has_a_key():
    assert (
        key_from_url("https://git.example.com/Group/sub/gear/-/issues/12")
        == "git.example.com/group/sub/gear:12"
    )


@pytest.mark.parametrize(
    "text",
    [
        "Fixed in gear {0}/shop {1}.", "Fixed in master ({0}) and the 2.10 branch ({1}).",
        "Fixed in master/{0} and gear-2-10/{1}.", "Done - core {0} and shop {1}",
        "It should not have retried, so I changed that.\n\ngear/master: {0}\ngear/2.4-series: {1}",
        "Fixed in gear/master {0}\nand gear-2.4-branch {1}",
    ],
)  # fmt: skip
def test_each_branch_of_a_list_has_its_fix(text):
    bug = facts(text.format(SHA, SHA[::-1]), **FIXED)
    assert told(bug) == [(f"commit:{SHA}", "fix"), (f"commit:{SHA[::-1]}", "fix")]


@pytest.mark.parametrize(
    "text",
    [
        f"Applied in {SHA}.", f"Implemented in the shop:\n\n{SHA}", f"Sent [Pull Request #12|{PR}] for this.",
        f"See pull request: {PR}", f"In review: {PR}", f"The timeout now starts with the request.\n{PR}",
        "Integrated in Gear #3\n svn merge -c 12 FIXES: GEAR-7. Wait for the gear (Revision 1301079)",
    ],
)  # fmt: skip
def test_other_ways_to_hand_in_the_fix(text):
    assert [role for _, role in told(facts(text, **GEAR))] == ["fix"]


@pytest.mark.parametrize(
    "text",
    [
        f"It looks fixed here.\n\nRelease: 504\nGit revision: {SHA}", f"This seems related:\n{PR}",
        f"I suspect this one:\n\n{PR}", f"Could it be this?\n{PR}", f"Not fixed for me.\n\n{SHA}",
        f"Integrated in Gear #3\n GEAR-9. Fixed a test after GEAR-7.\n\ndev : {SVN}",
    ],
)  # fmt: skip
def test_a_change_on_its_own_line_may_be_no_fix(text):
    assert "fix" not in dict(told(facts(text, **GEAR))).values()


def test_a_pull_request_that_is_only_linked_yields_to_any_other_fix():
    bug = facts(f"The timeout now starts with the request.\n{PR}", f"PR: {OTHER_PR}", **FIXED)
    assert told(bug) == [(PR, "mention"), (OTHER_PR, "fix")]


def test_a_fix_on_another_branch_replaces_no_pull_request():
    bug = facts(f"PR {PR}", f"Fixed in 2.1.x by {OTHER_PR}", **FIXED)
    assert told(bug) == [(PR, "fix"), (OTHER_PR, "fix")]
