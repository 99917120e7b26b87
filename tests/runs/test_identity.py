"""The line that identifies a failure, and the bug that holds it."""

import pytest

from ingest.logs import find_signatures
from ingest.redact import redact
from ingest.runs.identity import failure_id, ids_in, line_of
from kb import Bug, Comment, Link
from tests.runs.making import LEASE, LEDGER, failures, junit

PANIC = f"panic: {LEDGER}"
HELPERS = "".join(f"\n\tat com.example.Checks.{name}(Checks.java:9)" for name in ("same", "all", "state"))
COMMON = [
    "java.lang.NullPointerException",
    "AssertionError: assert 200 == 500",
    "AssertionError: assert response.status_code == 200",
    "AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:",
    "Assert.Equal() Failure: Values differ",
    "Failed asserting that two strings are identical.",
    f"java.lang.AssertionError: expected:<1> but was:<2>{HELPERS}",
]
TELLING = [
    PANIC,
    f"AssertionError: the {LEDGER} of an orphaned shard",
    f"java.lang.NullPointerException{HELPERS}",
]


def file_bug(base, number, description="It fails.", **fields):
    fields = {"title": "A job fails", "status": "NEW"} | fields
    base.add(Bug(tracker="bugs.example.com", id=number, description=description, **fields))


def known(base, **failed):
    answer = base.lookup(files=junit(**failed))
    return [failure.known_bug and failure.known_bug.rpartition(":")[2] for failure in answer.failures]


@pytest.mark.parametrize("error", COMMON + TELLING)
def test_only_a_telling_error_is_one_failure_in_any_test(error):
    assert len({failure.id for failure in failures(junit(adds=error, drops=error))}) == 1 + (error in COMMON)


@pytest.mark.parametrize("error", COMMON)
def test_a_filed_draft_claims_its_own_test_and_no_other(base, error):
    draft = base.draft(files=junit(adds_an_item=error))
    assert draft.markdown.endswith(f"\n\n{draft.id_line}\n")
    file_bug(base, 3, draft.markdown, title=draft.title)
    base.reindex()
    assert known(base, adds_an_item=error) == ["3"]
    assert known(base, drops_an_item=error) == [None]
    assert known(base, adds_an_item=error, drops_an_item=error) == ["3", None]


@pytest.mark.parametrize("error", COMMON[:5])
def test_a_bare_error_outside_a_test_gets_no_line(base, error):
    assert base.draft(error, title="It fails").id_line is None


@pytest.mark.parametrize(
    "written", ["{}: {}", "> **{}:** `{}`", "_{}_:\r\n{}.", "{}: {{{{{}}}}}", "{}:\N{NO-BREAK SPACE}{}"]
)
def test_a_line_that_is_pasted_into_a_comment_links_the_bug(base, written):
    line = written.format(*base.draft(PANIC).id_line.split(": "))
    file_bug(
        base, 3, comments=[Comment(f"This is ours:\n{line}", created="2024-06-02")], created="2024-06-01"
    )
    assert known(base, compacts=PANIC) == ["3"]
    assert base.lookup(PANIC).verdict == "known"
    assert base.lookup(PANIC, before="2024-06-01T12:00").verdict == "new"


def test_a_line_claims_no_neighbour_in_a_log(base):
    file_bug(base, 3, base.draft(PANIC).id_line)
    log = "Error: zeppelin mooring winch overheated at the mast\n" + "INFO all is well\n" * 30 + PANIC
    assert {failure.error: failure.known_bug for failure in base.lookup(log).failures} == {
        log.partition("\n")[0]: None,
        PANIC: "bugs.example.com:3",
    }


def test_the_open_bug_wins_and_a_mark_outranks_it(base):
    line = base.draft(f"Error: {LEASE}").id_line
    file_bug(base, 3, line, status="CLOSED", resolution="FIXED", created="2024-01-01")
    file_bug(base, 5, line, status="CLOSED", resolution="WONTFIX", created="2024-03-01")
    file_bug(base, 6, created="2024-02-01")
    duplicate = {"resolution": "DUPLICATE", "links": [Link("duplicate_of", "bugs.example.com:6")]}
    file_bug(base, 4, line, status="CLOSED", created="2024-02-02", **duplicate)
    assert base.lookup(f"Error: {LEASE}").matches[0].master == "bugs.example.com:6"
    base.mark("means", 1, f"Error: {LEASE}")
    assert known(base, renews=f"Error: {LEASE}") == ["1"]


def test_no_line_is_taken_for_a_secret_or_an_error():
    ids = [failure_id(str(number)) for number in range(1000)]
    text = "\n".join(map(line_of, ids))
    assert (redact(text)[0], find_signatures(text), ids_in(text.replace("-", "\\-"))) == (text, [], ids)


def test_a_line_outranks_a_tests_name_in_a_title_and_yields_to_a_marked_test(base):
    failed = {"testAddsAnItem": COMMON[0]}
    file_bug(base, 3, title="testAddsAnItem is flaky")
    assert known(base, **failed) == ["3"]
    file_bug(base, 4, base.draft(files=junit(**failed)).id_line)
    assert known(base, **failed) == ["4"]
    base.mark("test", 2, "testAddsAnItem")
    assert known(base, **failed) == ["2"]
