"""Which reader a file gets."""

from datetime import UTC, datetime
from pathlib import Path

import pytest

from ingest.model import Bug
from tests.readers.exports import (
    BUGZILLA_HTML,
    BUGZILLA_XML,
    EXPORTS,
    TITLE,
    outline,
    read,
    read_bug,
    read_paths,
)  # fmt: skip


@pytest.mark.parametrize("name", EXPORTS)
def test_each_format_is_recognised_by_content(name):
    bug = read_bug(EXPORTS[name])
    assert (bug.title, bug.created) == (TITLE, datetime(2024, 3, 25, 10, 30, tzinfo=UTC))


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
