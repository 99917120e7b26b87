"""What closed an issue, and which pull request is its fix."""

import pytest

from ingest.facts import add_facts
from ingest.model import REOPENED, Comment
from ingest.trackers.github.rest import read_item
from tests.facts.test_rules import FIXED, GITHUB, JIRA, OTHER_PR, PR, facts, links

ELSEWHERE = "https://github.com/other/gearbox/pull/131"


def fixes(bug):
    return [change.url for change in bug.changes if change.role == "fix"]


@pytest.mark.parametrize(
    ("note", "resolution"),
    [
        ("Duplicate of #31", "DUPLICATE"),
        ("This is tracked in #31. Closing as a duplicate.", "DUPLICATE"),
        ("Closing, since this is out of scope for us.", "WONTFIX"),
        ("We are not going to support that, so I'll close this.", "WONTFIX"),
        ("That is the expected behaviour. Closing.", "NOTABUG"),
        ("Closing, as we haven't heard back. Reopen it if you have the log.", "INSUFFICIENT_DATA"),
        ("No response for a month, closing.", "INSUFFICIENT_DATA"),
        ("I cannot reproduce this. Closing.", "WORKSFORME"),
        ("Closing: I can't reproduce this any more.", "COMPLETED"),
        ("This is not a duplicate of #31. Fixed now, closing.", "COMPLETED"),
        ("No response from the reporter, but it is fixed in 2.5. Closing.", "COMPLETED"),
        ("Closing. #40 is a duplicate of this one.", "COMPLETED"),
        ("The server sends no response once the socket is closed, and 2.5 retries.", "COMPLETED"),
    ],
)
def test_the_closing_comment_outranks_completed(note, resolution):
    bug = facts("Same here.", note, **GITHUB)
    assert bug.resolution == resolution
    assert ("duplicate_of" in links(bug)) == (resolution == "DUPLICATE")


def test_what_is_said_long_after_the_close_changes_nothing():
    stated = facts(closed="2024-03-01", **GITHUB)
    late = Comment("Why was it closed? I got no reply.", created="2024-05-01")
    assert add_facts(type(stated)(**vars(stated) | {"comments": [late]})).resolution == "COMPLETED"


def test_closed_by_names_the_fix():
    assert fixes(facts("Closed by #12", **GITHUB)) == [PR]


@pytest.mark.parametrize(
    ("later", "state"),
    [("It is merged.", "merged"), ("The PR has now been merged.", "merged"), (f"{PR} was merged.", "merged"),
     ("Ping me when it is merged.", None), ("It is not merged yet.", None), ("Is it merged?", None)],
)  # fmt: skip
def test_a_later_comment_updates_a_pull_request(later, state):
    (change,) = facts(f"PR: {PR}", later, status="NEW").changes
    assert (change.state, change.proposed, change.role) == (state, not state, "fix" if state else "mention")


@pytest.mark.parametrize(
    ("thread", "expected"),
    [
        ([f"Fixed by {PR}", f"Github user asfgit closed the pull request at: {ELSEWHERE}"], [PR]),
        ([f"Fixed by {PR}", f"PR: {ELSEWHERE}"], [PR]),
        ([f"Fixed by {PR}", f"Github user asfgit closed the pull request at: {OTHER_PR}"], [PR, OTHER_PR]),
        ([f"GitHub user ada opened a pull request:\n\n{ELSEWHERE}\n\n[BOX-9] Take the new gear"], []),
        ([f"GitHub user ada opened a pull request:\n\n{ELSEWHERE}\n\nGEAR-7: oil it"], [ELSEWHERE]),
        ([f"Fixed upstream by {ELSEWHERE}"], [ELSEWHERE]),
    ],
)
def test_another_projects_pull_request_is_no_fix(thread, expected):
    assert fixes(facts(*thread, **JIRA, **FIXED)) == expected


def test_a_key_may_hold_an_underscore():
    bug = facts(
        "MAX_SIZE-1 is used. Duplicate of HW_2-7.", tracker="jira", id="HW_2-19", resolution="Duplicate"
    )
    assert links(bug) == "duplicate_of jira:HW_2-7"


@pytest.mark.parametrize(("reason", "is_reopened"), [("reopened", True), (None, False)])
def test_github_tells_of_a_reopened_issue(reason, is_reopened):
    (bug,) = read_item({"number": 7, "title": "It breaks", "state": "open", "state_reason": reason})
    assert any(fact.field == REOPENED for fact in add_facts(bug).inferred) == is_reopened
