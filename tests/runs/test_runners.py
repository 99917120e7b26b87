import pytest

from ingest.runs.incidents import HEADLINE_CHARS
from tests.runs.making import CHUNK, LEASE, LEDGER, failures, junit, named

PYTEST = f"""collected 3 items
=================================== FAILURES ===================================
________________________________ test_restores _________________________________

    def test_restores():
        expected = "Error: {LEASE}"
>       restore()
E       ValueError: {CHUNK}

test_store.py:9: ValueError
----------------------------- Captured stdout call -----------------------------
ERROR {LEASE}
_____________________________ TestQuota.test_counts ____________________________

>       assert count() == 4
E       assert 3 == 4
==================================== PASSES ====================================
_________________________________ test_rejects _________________________________
----------------------------- Captured stdout call -----------------------------
ERROR {LEASE}
=========================== short test summary info ============================
FAILED test_store.py::test_restores - ValueError: snapshot manifest lists a c...
FAILED test_store.py::TestQuota::test_counts - assert 3 == 4
========================= 2 failed, 1 passed in 0.12s ==========================
panic: {LEDGER}
"""
GO = f"""=== RUN   TestRestore
=== RUN   TestRestore/sparse
    restore_test.go:21: {CHUNK}
--- FAIL: TestRestore (0.00s)
    --- FAIL: TestRestore/sparse (0.00s)
=== RUN   TestRenew
    renew_test.go:4: error: {LEASE}
--- PASS: TestRenew (0.00s)
=== RUN   TestCompact
--- FAIL: TestCompact (0.00s)
panic: {LEDGER} [recovered]

goroutine 7 [running]:
example.com/store.Compact()
\t/src/compact.go:4 +0x1d
FAIL\texample.com/store\t0.012s
FAIL
"""


def stamped(log):
    return "".join(f"2025-01-02T10:00:00.1234567Z {line}\n" for line in log.splitlines())


@pytest.mark.parametrize("written", [str, stamped])
def test_pytests_output_gives_its_tests_and_not_their_source(written):
    assert [(f.name, f.error, f.line) for f in failures(named("job.log", written(PYTEST)))] == [
        ("test_restores", f"ValueError: {CHUNK}", 8),
        ("TestQuota.test_counts", "assert 3 == 4", 16),
        ("job.log", f"panic: {LEDGER}", 25),
    ]


@pytest.mark.parametrize("written", [str, stamped])
def test_gos_output_gives_its_innermost_tests(written):
    found = {f.name: f.error for f in failures(named("job.log", written(GO)))}
    assert list(found) == ["TestRestore/sparse", "TestCompact"]
    assert CHUNK in found["TestRestore/sparse"] and LEDGER in found["TestCompact"]


@pytest.mark.parametrize("written", [str, stamped])
def test_unittests_output_gives_its_tests(written):
    account = (
        '{0}\n{2}\n{1}\nTraceback (most recent call last):\n  File "t.py", line 3, in t\n    go()\n{3}\n\n'
    )
    rules = "=" * 70, "-" * 70
    log = (
        account.format(*rules, "ERROR: test_restores (store.Case.test_restores)", f"ValueError: {CHUNK}")
        + account.format(*rules, "FAIL: test_counts (store.Case)\nIts docstring.", "AssertionError: 3 != 4")
        + f"{rules[1]}\nRan 2 tests in 0.009s\n\nFAILED (failures=1, errors=1)\n"
    )
    assert [(f.name, f.error, f.line) for f in failures(named("job.log", written(log)))] == [
        ("store.Case.test_restores", f"ValueError: {CHUNK}", 2),
        ("store.Case.test_counts", "AssertionError: 3 != 4", 10),
    ]


def test_a_test_that_a_report_and_the_log_both_have_counts_once():
    report = junit(**{"test_store.test_restores": f"ValueError: {CHUNK}"})
    found = failures(report, named("job.log", PYTEST))
    assert [(f.name, f.count) for f in found if f.kind == "test"] == [
        ("test_store.test_restores", 1),
        ("TestQuota.test_counts", 1),
    ]


def test_a_builds_summary_folds_into_the_exception_that_it_repeats():
    log = f"java.io.IOException: {CHUNK}\n\tat com.example.Index.read(Index.java:7)\n[INFO] Results:\n[ERROR]   StoreTest.restores:12 » IO {CHUNK}\n"
    assert [f.error for f in failures(named("job.log", log))] == [f"java.io.IOException: {CHUNK}"]


def test_a_long_error_keeps_its_cause():
    (found,) = failures(junit(t="Error: " + "failed to fetch the asset: " * 20 + CHUNK))
    assert len(found.error) == HEADLINE_CHARS and found.error.endswith(CHUNK)


JEST = f"""PASS src/login.test.js
  console.error
    Error: {LEASE}

FAIL src/store.test.js
  ● store › restores

    TypeError: {CHUNK}

      3 |   if (!ok) throw new Error("{LEDGER}")
    > 4 |   restore()
        |   ^

  ● store › counts

    expect(received).toBe(expected)

    Expected: 4
    Received: 3

Test Suites: 1 failed, 1 passed, 2 total
Tests:       2 failed, 8 passed, 10 total
"""
RSPEC = f"""Failures:

  1) Store restores
     Failure/Error: raise Error, "{LEDGER}" unless restore

     Shop::Corrupt:
       {CHUNK}
     # ./lib/store.rb:23:in `restore'

Finished in 0.02 seconds
3 examples, 1 failure

Failed examples:

rspec ./spec/store_spec.rb:4 # Store restores
"""


@pytest.mark.parametrize("written", [str, stamped, lambda log: log.replace("●", "\x1b[31m●\x1b[0m")])
def test_jests_output_gives_its_tests_and_not_their_source_or_totals(written):
    assert [(f.name, f.error, f.line) for f in failures(named("job.log", written(JEST)))] == [
        ("store › restores", f"TypeError: {CHUNK}", 8),
        ("store › counts", "expect(received).toBe(expected) Expected: 4 Received: 3", 16),
    ]


def test_rspecs_output_gives_the_exception_and_not_the_code():
    found = failures(named("job.log", RSPEC))
    assert [(f.name, f.error) for f in found] == [("Store restores", f"Shop::Corrupt: {CHUNK}")]


def test_a_report_may_join_a_tests_name_with_other_marks():
    report = junit(**{"store restores": f"TypeError: {CHUNK}", "store counts": "Error: 3 is not 4"})
    assert {f.name for f in failures(report, named("job.log", JEST))} == {"store restores", "store counts"}


def test_a_go_test_that_times_out_is_named():
    log = (
        "=== RUN   TestRenew\npanic: test timed out after 10m0s\n\trunning tests:\n\t\tTestRenew (10m0s)\n\n"
        "goroutine 7 [chan receive]:\nexample.com/store.TestRenew(0xc000123000)\n\t/src/a_test.go:4 +0x1d\n"
        "FAIL\texample.com/store\t600.012s\nFAIL\n"
    )
    found = failures(named("job.log", log))
    assert [(f.name, f.error) for f in found] == [("TestRenew", "panic: test timed out after 10m0s")]
