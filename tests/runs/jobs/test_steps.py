import pytest

from ingest.runs import job_in
from ingest.runs.jobs import reader
from tests.runs.jobs.logs import (
    SERVICES,
    actions,
    gitlab,
    jenkins,
    jenkins_pipeline,
    line_of,
    travis,
)
from tests.runs.making import CHUNK, LEASE, LEDGER, archive, failures, junit, named

ERROR = f"Error: {CHUNK}"
FINDING = "docs/guide.md:12:81: MD013 Line length is 97, limit is 80"
each_service = pytest.mark.parametrize("service", SERVICES)


def listed(log):
    return [(failure.error, failure.line) for failure in failures(named("job.log", log))]


@each_service
def test_only_the_failed_step_has_failures(service):
    log = service(f"checking\n{ERROR}", 2)
    (found,) = failures(named("job.log", log))
    assert (found.error, found.line) == (ERROR, line_of(CHUNK, log))
    assert found.name.replace("-", " ") == "make check"
    assert len(found.also) == 1


@each_service
def test_a_job_that_passed_has_no_failures(service):
    assert listed(service(ERROR, 0)) == []


@each_service
def test_a_finding_needs_no_error_word(service):
    log = service(f"Checking 14 files\n{FINDING}", 1)
    assert listed(log) == [(FINDING, line_of(FINDING, log))]


@each_service
def test_a_log_is_read_alike_in_pieces_of_any_size(service):
    log = service(f"checking\n{ERROR}", 1)
    data = log.encode()
    in_pieces = reader.JobReader(reader.service_of(data))
    for at in range(0, len(data), 7):
        in_pieces.feed(data[at : at + 7])
    assert vars(in_pieces.job(None).failed_steps[0]) == vars(job_in(log).failed_steps[0])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_log_may_be_in_any_encoding(encoding):
    log = actions(ERROR, 1)
    assert listed(log.encode(encoding)) == [(ERROR, line_of(CHUNK, log))]


def test_a_long_step_keeps_its_early_errors_and_its_last_lines():
    log = actions(f"{ERROR}\n" + "compiled one more module of the shop\n" * 60_000 + FINDING, 1)
    found = failures(named("job.log", log))
    assert [(one.error, one.line) for one in found] == [
        (FINDING, line_of(FINDING, log)),
        (ERROR, line_of(CHUNK, log)),
    ]
    assert len(job_in(log).failed_steps[0].text) <= reader.STEP_BYTES


def test_an_error_counts_in_a_failed_step_though_a_passed_one_printed_it_first():
    log = actions(f"Error: {LEASE}", 1)
    assert listed(log) == [(f"Error: {LEASE}", log[: log.rindex(LEASE)].count("\n") + 1)]


def test_a_passed_job_does_not_hide_the_same_error_in_another_file():
    found = failures(archive({"a.log": actions(ERROR, 0), "b.log": ERROR}))
    assert [(one.name, one.error) for one in found] == [("b.log", ERROR)]


def test_githubs_archive_has_a_file_for_each_step():
    passed = f"##[group]Run make install\n##[endgroup]\nError: {LEASE}\n"
    failed = f"##[group]Run make\n##[endgroup]\n{ERROR}\n##[error]Process completed with exit code 1.\n"
    files = {"0_build.txt": passed + failed, "build/1_Install.txt": passed, "build/2_Check.txt": failed}
    assert [one.error for one in failures(archive(files))] == [ERROR]


def test_an_action_fails_with_a_message_and_no_exit_code():
    log = (
        f"##[group]Run shop/restore@v1\nwith:\n##[endgroup]\n##[error]{CHUNK}\nCleaning up orphan processes\n"
    )
    assert listed(log) == [(CHUNK, 4)]


def test_a_full_line_is_not_taken_for_a_wrapped_one():
    assert [error for error, _ in listed(actions(f"{ERROR}\ncontinuing with the next volume", 1))] == [ERROR]


def test_a_step_that_printed_nothing_is_its_exit_line():
    assert [error for error, _ in listed(actions("", 3))] == ["Process completed with exit code 3."]


@pytest.mark.parametrize(("command", "error"), [("test -s NEWS", "Job failed"), ("exit $FAILED", LEASE)])
def test_a_silent_command_is_blamed_unless_it_only_exits(command, error):
    ((found, _),) = listed(gitlab("", 1).replace("make check", command))
    assert error in found


def test_a_log_of_too_many_failed_steps_is_read_whole():
    assert job_in(actions(ERROR, 1) * reader.MOST_FAILED_STEPS)
    assert job_in(actions(ERROR, 1) * (reader.MOST_FAILED_STEPS + 1)) is None


def test_a_kill_is_not_folded_into_an_earlier_error():
    assert [error for error, _ in listed(actions(ERROR, 137))] == [
        ERROR,
        "Process completed with exit code 137.",
    ]


def test_a_time_limit_leads():
    reason = "ERROR: Job failed: execution took longer than 1h0m0s seconds"
    log = gitlab(ERROR, 1).replace("ERROR: Job failed: exit code 1", reason)
    assert [line for _, line in listed(log)] == [line_of(reason, log), line_of(CHUNK, log)]


def test_every_failed_step_has_a_failure():
    first, _, _ = travis(FINDING, 1).partition("Done. Your")
    assert [error for error, _ in listed(first + travis(ERROR, 1))] == [FINDING, ERROR]


def test_jenkins_gives_an_error_of_the_pipeline_itself_at_the_end():
    log = jenkins_pipeline("all is well", 1).replace("script returned exit code 1", CHUNK)
    assert listed(log) == [(CHUNK, line_of(CHUNK, log))]


def test_parallel_branches_are_one_step():
    branches = (
        f"[Pipeline] parallel\n[Pipeline] sh\n{ERROR}\n[Pipeline] sh\nall is well\n[Pipeline] // parallel"
    )
    assert [error for error, _ in listed(jenkins_pipeline(branches, 1))] == [ERROR]


@pytest.mark.parametrize(
    "log",
    [
        jenkins(f"{ERROR}\n", 0).replace("SUCCESS", "UNSTABLE"),
        actions(ERROR, 0).partition("Post job")[0],
        f"Error: {LEASE}\n{ERROR}\n\n##[error]Process completed with exit code 1.\n",
        f"Error: {LEASE}\n{ERROR}\n\nJob succeeded\nFinished: SUCCESS\n",
    ],
)
def test_a_log_without_steps_or_without_an_outcome_is_read_whole(log):
    assert job_in(log) is None
    assert {ERROR, f"Error: {LEASE}"} <= {error for error, _ in listed(log)}


def test_a_report_that_quotes_a_job_stays_a_report():
    assert job_in(f"I think the artifact is empty, although my job passes:\n{actions(ERROR, 0)}") is None


def test_totals_quoted_code_advice_and_warnings_fold():
    output = f"""[WARNING] failed to read the cache of the shop's index
{ERROR}
  > 12 |   throw new Error("the till has another owner")
Tests:       1 failed, 8 passed, 9 total
npm ERR! code ELIFECYCLE
npm ERR! Failed at the shop@1.0.0 check script.
make: *** [Makefile:4: check] Error 1"""
    (found,) = failures(named("job.log", actions(output, 2)))
    assert found.error == ERROR
    assert {"Process completed with exit code 2.", "make: *** [Makefile:4: check] Error 1"} <= set(found.also)


def test_the_lines_of_one_message_are_one_failure_and_two_messages_are_two():
    output = f"[ERROR] {CHUNK}\n[ERROR]   bad volume file: sparse.img\n[ERROR] {LEDGER}"
    assert {error for error, _ in listed(actions(output, 1))} == {CHUNK, LEDGER}


def test_a_report_explains_the_step_that_ran_its_tests():
    found = failures(junit(restores=ERROR), named("job.log", actions("..F..\nsee the report", 1)))
    assert [(one.name, one.also) for one in found] == [("restores", ["Process completed with exit code 1."])]


def test_only_the_tests_of_a_failed_step_are_named():
    tests = "1..1\nnot ok 1 - {}\n"
    log = actions(tests.format("restores"), 1).replace(
        "added 12 packages", tests.format("is allowed to fail")
    )
    assert [(one.name, one.line) for one in failures(named("job.log", log))] == [
        ("restores", line_of("restores", log))
    ]


def test_a_secret_in_a_step_or_in_its_name_is_redacted():
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    log = travis(f"token {secret} may not read the shop", 1).replace("make check", f"check {secret}")
    assert secret not in repr(failures(named("job.log", log)))


def test_a_secret_that_only_its_command_gives_away_is_redacted():
    log = gitlab("Xq7vLm29TrW4pZs8", 1).replace("make check", "echo $DB_PASSWORD")
    assert "Xq7vLm29TrW4pZs8" not in repr(failures(named("job.log", log)))


def test_a_redacted_key_keeps_its_lines():
    key = "\n".join(
        ["-----BEGIN " + "PRIVATE KEY-----", *["QUJD" * 16] * 5, "-----END " + "PRIVATE KEY-----"]
    )
    log = actions(f"{ERROR}\n{key}", 1)
    assert listed(log)[0] == (ERROR, line_of(CHUNK, log))


@pytest.mark.parametrize("wrap", [lambda output: travis(output, 1), str])
@pytest.mark.parametrize("progress", ["10%\r20%\r30%\n", "10%\r" * 5000 + "\n", "a\x0cb\x0bc\u2028d\r\r\n"])
def test_only_a_line_feed_ends_a_line(wrap, progress):
    log = wrap(f"{progress}1..1\nnot ok 1 - restores\n\n\n\n\n{ERROR}\n")
    assert [line for _, line in listed(log)] == [line_of("restores", log), line_of(CHUNK, log)]
