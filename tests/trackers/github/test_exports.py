"""GitHub's files, with the quirks that real exports have."""

import pytest

from ingest.model import Skipped
from tests.readers.exports import (
    GITHUB_ISSUE,
    TITLE,
    read,
    read_bug,
)  # fmt: skip

PULL = "https://github.com/example/widget/pull/12"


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
