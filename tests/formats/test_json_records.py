"""JSON as documents and as lines."""

import json

import pytest

from tests.readers.exports import (
    BUGZILLA_BUG,
    EXPORTS,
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


def test_a_typed_record_may_have_a_comma_too_many_or_too_few():
    assert read_bug('{"id": 1\n "title": "Gear slips",\n}').title == "Gear slips"


def test_a_number_of_thousands_of_digits_before_the_bugs_is_refused():
    assert "thousands of digits" in outline(read('{"total": ' + "9" * 6000 + ', "bugs": []}'))[0]
