"""No row is lost or merged without a word."""

import json

import pytest

from ingest.model import Problem
from tests.readers.exports import BUGZILLA_BUG, links, outline, read, read_bug, table

NO_REFERENCES = [
    "N/A", "#N/A", "none", "-", "0", "0.0", "-1", "TBD", "?", "NaN", "FALSE", "yes", "not a duplicate",
    "see comment 3", "maybe 12", "2024-03-01", "Q3", "v2.1", "k. A.",
]  # fmt: skip


@pytest.mark.parametrize("cell", NO_REFERENCES)
@pytest.mark.parametrize("column", ["Duplicate Of", "Blocks", "Outward issue link (Duplicate)"])
@pytest.mark.parametrize("own", [("Bug ID", "7"), ("Issue key", "GEAR-7")])
def test_only_a_bug_reference_is_a_link(own, column, cell):
    assert links(read_bug(table([[own[0], "Summary", column], [own[1], "a", cell]]))) == []


@pytest.mark.parametrize(
    ("own", "cell", "targets"),
    [
        ("7", "12", ["local:12"]), ("7", "#12", ["local:12"]), ("7", "Bug 12 (closed)", ["local:12"]),
        ("7", "12.0", ["local:12"]), ("7", "12, 13 and 14", ["local:12", "local:13", "local:14"]),
        ("7", "dup of 12", ["local:12"]), ("7", "https://bugs.example.com/show_bug.cgi?id=12", ["bugs.example.com:12"]),
        ("W-7", "W-12", ["local:W-12"]), ("W-7", "GEAR-12", ["local:GEAR-12"]), ("a1f3", "9c2e", ["local:9c2e"]),
        ("login-loop", "blank-page", ["local:blank-page"]), ("login-loop", "TBD", []),
    ],
)  # fmt: skip
def test_references_as_people_write_them(own, cell, targets):
    bug = read_bug(table([["Key", "Summary", "Duplicate Of"], [own, "a", cell]]))
    assert [link.target for link in bug.links] == targets


@pytest.mark.parametrize("value", ["N/A", "0", 0, "TBD", -1, "not yet"])
def test_placeholders_in_a_trackers_own_fields(value):
    assert links(read_bug(BUGZILLA_BUG | {"dupe_of": value})) == []


def test_placeholders_in_a_copied_page():
    assert links(read_bug("Title: Gear crashes\nStatus: NEW\nDuplicate Of: 0\n\nIt fails.")) == []


def test_rows_without_an_id_are_not_one_bug():
    assert len({bug.key for bug in read("id,title\nN/A,a\nN/A,b\nTBD,c\n")}) == 3


@pytest.mark.parametrize(
    "rows",
    [
        '2,"b,NEW,x\n3,c,NEW,x\n4,d,NEW,x\n',
        '2,"b,NEW,x\n3,c,NEW,x\n4,"d",NEW,x\n',
        '2,"b,NEW,x\n3,c,NEW,x\n4,d 24",NEW,x\n',
        '2,b,NEW,"x\n3,c,NEW,"x\ny"\n4,d,NEW,x\n',
        '2,b,NEW,"x\nmore\n3,c,NEW,x\n4,d,NEW,x',
    ],
)
def test_a_stray_quote_spoils_only_its_row(rows):
    first, problem, *rest = read(f"id,title,status,body\n1,a,NEW,x\n{rows}")
    assert (first.id, problem.position, outline(rest)) == ("1", "line 3", ["3", "4"])
    assert "stray quote" in problem.cause


def test_lines_are_still_counted_after_a_stray_quote():
    *_, problem = read('id,title,created\n1,"a,\n2,b,\n3,c,soon\n')
    assert problem.position == "line 4 (bug 3)"


def test_two_stray_quotes_that_make_a_sound_description_are_named():
    assert "stray quote" in outline(read('id,title,body\n1,a,"x\n2,b,y\n3,c,24"\n'))[-1]


def test_a_description_may_quote_rows():
    assert outline(read('id,title,body\n1,a,"It drops these:\n2,b,y\nand others"\n')) == ["1"]


@pytest.mark.parametrize(
    "second",
    [
        "Status,Bug ID,Summary\nCLOSED,2,b\n",
        '\ufeff"Status","Bug ID","Summary"\nCLOSED,2,b\n',
        "\nState;Title;Owner;ID\nCLOSED;b;;2\n",
        "Title,Status,Priority,Product,ID\nb,CLOSED,,,2\n",
    ],
)
def test_two_exports_in_one_file(second):
    bugs = read(f"Bug ID,Summary,Status\n1,a,NEW\n{second}")
    assert [(bug.id, bug.title, bug.status) for bug in bugs] == [("1", "a", "NEW"), ("2", "b", "CLOSED")]


def test_a_header_joined_to_a_row_garbles_no_later_row():
    problem, bug = read("Bug ID,Summary,Status\n1,a,NEWStatus,Bug ID,Summary\nCLOSED,2,b\n")
    assert ("header" in problem.cause, bug.id, bug.status) == (True, "2", "CLOSED")


def test_a_row_that_sounds_like_a_header_is_a_bug():
    assert outline(read("id,title,body\n1,Title,Description\n2,b,c\n")) == ["1", "2"]


@pytest.mark.parametrize(
    ("second", "times", "refused"),
    [
        ("b", ("", ""), True), ("b", ("2024-01-01", ""), True), ("b", ("2024-01-01", "2024-01-01"), True),
        ("b", ("2024-01-02", "2024-01-01"), False), (" A", ("", ""), False),
    ],
)  # fmt: skip
def test_one_id_with_two_titles_needs_a_date(second, times, refused):
    rows = [["id", "title", "updated"], ["1", "a", times[0]], ["1", second, times[1]]]
    for file in (table(rows), json.dumps([dict(zip(rows[0], row, strict=True)) for row in rows[1:]])):
        first, last = read(file)
        assert (first.title, isinstance(last, Problem)) == ("a", refused)
        assert not refused or "the same id as" in last.cause
