"""The real exports beside the checkout: each is read whole or refused with its cause."""

import csv
import io
import re

import pytest

from ingest.model import Bug, Problem
from tests.readers.exports import read_paths

REFUSED = {
    "kde-buglist-not-a-bug-page.html": "list of bugs",
    "mylyn-bug-not-found-eclipse.html": "error or login page",
    "mozilla-perceval-bugs_history.json": "history",
    "mozilla-perceval-error.json": "error reply",
    "cyrus-100-notfound.xml": "NotFound",
    "perceval-bugs_details_not_valid.xml": "no <bug> element",
    "some-bugs-with-errors.xml": "NotPermitted",
    "graphql-cli-comments.json": "which issue",
    "issuelinktypes.json": "link types",
    "perceval-comments_issue_page_1.json": "only by the number",
    "perceval-fields.json": "fields",
    "adf-document.json": "without its issue",
    "comments.json": "only by the number",
}
BUGS = {"bugzilla-html": 7, "bugzilla-rest": 64, "github": 85, "jira-v2": 17, "jira-v3": 19, "logs": 0}
FOLDERS = [*BUGS, "bugzilla-csv", "bugzilla-xml", "jira-csv", "jira-xml"]


def records_in(path):
    """Counted without the readers."""
    text = path.read_text(encoding="utf-8", errors="replace")
    if path.suffix == ".csv":
        return (
            sum(sum(map(bool, row)) > 1 for row in csv.reader(io.StringIO(text))) - 1
        )  # A footer has one cell.
    return len(re.findall(r"<bug>|<item>", text))


@pytest.mark.parametrize("folder", FOLDERS)
def test_folder(shared, folder):
    paths = sorted((shared / "samples" / folder).iterdir())
    bugs = []
    for path in paths:
        records = list(read_paths([path]))
        causes = [record.cause for record in records if isinstance(record, Problem)]
        expected = "no sign of being a bug report" if folder == "logs" else REFUSED.get(path.name)
        assert records, path
        assert [bool(expected) and expected in cause for cause in causes] == [True] * bool(expected), path
        bugs += [record for record in records if isinstance(record, Bug)]
    assert len(bugs) == (BUGS[folder] if folder in BUGS else sum(map(records_in, paths)))
    assert [bug.key for bug in bugs if not (bug.id and (bug.title or bug.created))] == []


@pytest.mark.parametrize(
    ("pattern", "masters"),
    [
        ("bugzilla-xml/cyrus-[23]*", {"3076": "3082", "3112": "2754", "3166": "3279", "3173": "3590"}),
        ("bugzilla-html/xamarin-*", {"40010": "24197", "40033": "52741"}),
        ("jira-v2/tidev-*", {"ALOY-1163": "ALOY-1165", "ALOY-202": "ALOY-383", "ALOY-576": "ALOY-1074", "ALOY-986": "ALOY-931"}),
    ],
)  # fmt: skip
def test_duplicates_point_the_right_way(shared, pattern, masters):
    bugs = read_paths((shared / "samples").glob(pattern))
    found = {
        bug.id: link.target.rpartition(":")[2]
        for bug in bugs
        for link in bug.links
        if link.kind == "duplicate_of"
    }
    assert found == masters
