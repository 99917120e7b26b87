"""JSON as documents and as lines."""

import json

import pytest

from ingest.model import Problem
from tests.readers.exports import (
    BUGZILLA_BUG,
    EXPORTS,
    GITHUB_ISSUE,
    JIRA_ISSUE,
    outline,
    read,
    read_bug,
)  # fmt: skip


@pytest.mark.parametrize(
    ("bad", "cause"),
    [('{"id": 2, "summary": ', "not valid JSON"), ("[2]", "should be an object"), (json.dumps(BUGZILLA_BUG | {"creation_time": "soon"}), "not a date")],
)  # fmt: skip
def test_a_bad_line_is_named_and_the_rest_goes_on(bad, cause):
    first, problem, last = read(EXPORTS["bugzilla lines"] + bad + "\n" + EXPORTS["bugzilla lines"])
    assert (first.id, last.id) == ("7001", "7001")
    assert problem.position.startswith("line 2")
    assert cause in problem.cause


def test_a_typed_record_with_a_comma_too_many_is_refused_with_its_line():
    (cause,) = outline(read('{"id": 1,\n "title": "Gear slips",\n}'))
    assert "not valid JSON on line 3" in cause


def test_a_number_of_thousands_of_digits_before_the_bugs_is_refused():
    assert "thousands of digits" in outline(read('{"total": ' + "9" * 6000 + ', "bugs": []}'))[0]


def test_what_python_writes_and_people_type_is_read():
    bug = read_bug('[{"id": 1, "title": "a", "status": NaN, "version": 4.10, "body": "two\nlines"}]')
    assert (bug.status, bug.versions, bug.description) == (None, ("4.10",), "two\nlines")


@pytest.mark.parametrize("wrap", ["%s", '{"total": 3, "issues": %s}', '{"data": {"search": {"nodes": %s}}}'])
@pytest.mark.parametrize(("damage", "cause"), [('"c" "d"}]', "not valid JSON on line 3"), ('"c', "cut off")])
def test_a_damaged_document_keeps_the_records_before_the_damage(wrap, damage, cause):
    records = '[{"id": 1, "title": "a", "version": 4.10},\n {"id": 2, "title": "b"},\n {"id": 3, "title": '
    first, second, problem = read(wrap.partition("%s")[0] + records + damage)
    assert (first.versions, second.id, problem.position) == (("4.10",), "2", "record 3")
    assert cause in problem.cause


@pytest.mark.parametrize(
    "reply",
    [
        {"bugs": [BUGZILLA_BUG], "faults": [{"id": 5, "faultString": "No such bug"}]},
        {"bugs": {"7001": {"comments": BUGZILLA_BUG["comments"]}}, "comments": {}},
        {"data": {"repository": {"issues": {"nodes": [GITHUB_ISSUE]}}}},
        [[GITHUB_ISSUE], [GITHUB_ISSUE]],
        JIRA_ISSUE,
    ],
)
def test_replies_in_a_row_give_what_each_gives_alone(reply):
    def kept(records):
        return [record.cause if isinstance(record, Problem) else record for record in records]

    text = json.dumps(reply, indent=1)
    assert kept(read(text + text)) == kept(read(text)) * 2 != []
