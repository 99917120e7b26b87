"""Output that only looks like failure."""

import re

import pytest

from ingest.logs import find_signatures

FAKE, REAL = "ERROR: the changelog is missing", "ERROR: the ledger is locked"
HARMLESS = {
    "GitHub's echo": f"##[group]Run ./check\ncat <<END\n{FAKE}\nEND\nshell: /usr/bin/bash -e {{0}}\n##[endgroup]",
    "a command": f'test -s NEWS || {{ echo "{FAKE}"; exit 1; }}',
    "xtrace": f"+ grep -q '{FAKE}' out.log\n++ echo 'fatal: no such file'",
    "GitLab's echo": f'$ echo "{FAKE}"',
    "a Dockerfile": f'#7 [2/5] RUN check || fail "{FAKE}"',
    "Go": f"=== RUN   TestCheck\n{FAKE}\n--- PASS: TestCheck (0.00s)",
    "GoogleTest": f"[ RUN      ] Check.Rejects\n{FAKE}\n[       OK ] Check.Rejects (0 ms)",
    "Surefire": "[INFO] Running com.example.CheckTest\njava.io.IOException: no\n\tat a.B.c(B.java:1)\n"
    "[INFO] Tests run: 2, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 0.1 s -- in com.example.CheckTest",
    "Gradle": f"CheckTest > rejects() STANDARD_ERROR\n    {FAKE}\nCheckTest > rejects() PASSED",
    "pytest": f"==== PASSES ====\n{FAKE}\n==== 3 passed in 0.1s ====",
    "pytest's live log": f"tests/test_check.py::test_rejects\n{FAKE}\nPASSED [ 50%]",
    "Jest": f"PASS src/check.test.js\n  {FAKE}\nTest Suites: 1 passed, 1 total",
    "a script's own functions": f'die "{FAKE}"\n>&2 echo "{FAKE}"\n$ grep -q "{FAKE}" out.log',
    "Ginkgo": f"Check rejects it\n/src/check_test.go:30\n  {FAKE}\n• [0.012 seconds]",
    "cargo": f"successes:\n{FAKE}\nsuccesses:\n    rejects\ntest result: ok. 1 passed",
    "a retry of Ansible's": "FAILED - RETRYING: [n1]: Wait for the ledger (5 retries left).",
    "test names": "  ✓ reports error: file not found\nok 3 - connection refused\ntest permission denied ... ok",
    "Ansible": 'TASK [Probe] ***\nfatal: [n1]: FAILED! => {"msg": "the keyring is unreadable"}\n...ignoring',
}


def texts(text):
    return [signature.text for signature in find_signatures(text)]


@pytest.mark.parametrize("log", HARMLESS.values(), ids=HARMLESS)
@pytest.mark.parametrize("prefix", ["", "2024-04-02T09:00:01.1000000Z "])
def test_only_the_real_error_counts(log, prefix):
    assert texts(re.sub("(?m)^", prefix, f"{log}\n{REAL}")) == ["the ledger is locked"]


@pytest.mark.parametrize(
    "log",
    [
        f"##[group]Run tests\n{REAL}\n##[endgroup]",
        f"=== RUN   TestA\n=== RUN   TestB\n=== CONT  TestA\n{REAL}\n=== CONT  TestB\n--- PASS: TestB (0.00s)",
        f"=== RUN   TestA\n{REAL}\n=== RUN   TestA\n{REAL}\n--- PASS: TestA (0.00s)",
        f"{REAL}\n=== RUN   TestA\n{REAL}\n--- PASS: TestA (0.00s)",
        f"Running com.example.ATest\n{REAL}\nTests run: 2, Failures: 1, Errors: 0, Time elapsed: 1 sec",
        f"• [FAILED] [1.0 seconds]\nSeal\n/src/a_test.go:3\n{REAL}\n• [6.0 seconds]\nSlow\n/src/a_test.go:9",
        f"/src/a_test.go:3\n{REAL}\n• [FAILED] [1.0 seconds]\n/src/a_test.go:3\n/src/a_test.go:9\n• [0.1 seconds]",
        f"PASS src/a.test.js\nFAIL src/b.test.js\n{REAL}\nTest Suites: 1 passed",
        f"TASK [Start] ***\n{REAL}\nTASK [Probe] ***\nfatal: [n1]: FAILED! => {{}}\n...ignoring",
    ],
)
def test_an_error_outside_what_passed_stays(log):
    assert [found.count for found in find_signatures(log) if found.text == "the ledger is locked"] == [1]


def test_an_exception_group_is_its_members():
    group = """  + Exception Group Traceback (most recent call last):
  |   File "/app/main.py", line 9, in run
  |     async with TaskGroup() as group:
  | ExceptionGroup: unhandled errors in a TaskGroup (2 sub-exceptions)
  +-+---------------- 1 ----------------
    | Traceback (most recent call last):
    |   File "/app/poll.py", line 30, in read_cursor
    |     return page["next"]
    | KeyError: 'next'
    +---------------- 2 ----------------
    | ValueError: the page is empty
    +------------------------------------"""
    assert texts(group) == ["KeyError: 'next' | at poll.read_cursor", "ValueError: the page is empty"]
