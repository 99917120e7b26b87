import pytest

from kb import Bug
from tests.runs.jobs.logs import actions, gitlab, line_of
from tests.runs.making import CHUNK, LEASE, named

FINDING = "docs/restore.md:12:1: heading of the sparse volume chapter skips a level"
PADDING = "compiled one more module of the shop\n" * 40_000


def as_text(log):
    return {"text": log}


def as_file(log):
    return {"files": [named("job.log", log)]}


each_way = pytest.mark.parametrize("given", [as_text, as_file])
each_size = pytest.mark.parametrize("padding", ["", PADDING], ids=["small", "large"])


@each_way
@each_size
def test_a_known_error_of_a_passed_step_does_not_make_the_job_known(base, given, padding):
    log = gitlab(f"{padding}Error: the till has another owner since the restart", 1)
    answer = base.lookup(**given(log))
    assert answer.verdict == "new"
    assert [(failure.name, failure.line) for failure in answer.failures] == [
        ("make check", line_of("the till", log))
    ]


@each_way
@each_size
def test_a_job_that_passed_is_told_so(base, given, padding):
    answer = base.lookup(**given(actions(f"{padding}Error: {CHUNK}", 0)))
    assert (answer.failures, answer.matches, answer.errors) == ([], [], [])
    assert "passed" in answer.reason


@each_way
@each_size
def test_a_finding_is_looked_up_by_its_text(base, given, padding):
    report = f"The linter stops the build with this line:\n\n{FINDING.replace('12', '40')}"
    base.add(Bug(tracker="bugs.example.com", id="3", title="Docs are red", description=report, status="NEW"))
    answer = base.lookup(**given(actions(f"{padding}{FINDING}", 1)))
    assert [(failure.error, failure.bug) for failure in answer.failures] == [(FINDING, "bugs.example.com:3")]
    assert answer.matches[0].bug.id == "3"


@each_way
def test_all_logs_reads_the_steps_that_passed_too(base, given):
    answer = base.lookup(**given(actions("all is well", 0)), all_logs=True)
    assert f"Error: {LEASE}" in [failure.error for failure in answer.failures]


def test_a_job_that_passed_serves_as_a_baseline(base):
    usual = "Error: the till has another owner since the restart"
    usual += "\nsrc/till.py:3:1: W605 invalid escape sequence"
    log = actions(f"{usual}\n\n\n\n\n{FINDING}", 1)
    answer = base.lookup(**as_file(log), baseline=[named("good.log", actions(usual, 0))])
    assert [failure.error for failure in answer.failures] == [FINDING]
