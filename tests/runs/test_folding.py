import pytest

from ingest.runs.folding import MOST_LOGGED
from tests.runs.making import CHUNK, LEASE, LEDGER, failures, named

JAVA = """2025-01-02 10:00:00,123 ERROR [main] com.example.Node: Could not start the replica manager
java.lang.RuntimeException: replica manager did not start
\tat com.example.Node.start(Node.java:4)
\tat com.example.Main.main(Main.java:9)
Caused by: java.io.IOException: {}
\tat com.example.Index.read(Index.java:7)
\t... 2 more
"""
PYTHON = """Traceback (most recent call last):
  File "/srv/app/index.py", line 3, in read
    return table[key]
KeyError: 'shard'

During handling of the above exception, another exception occurred:

Traceback (most recent call last):
  File "/srv/app/main.py", line 8, in start
    read()
RuntimeError: the shard table cannot be loaded
"""
REFUSED = "dial tcp 192.0.2.1:6443: connect: connection refused"


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        (f"ERROR {CHUNK}\n" * 200, [(CHUNK, 1, 200)]),
        (f"ERROR {CHUNK}\npanic: {LEDGER}\n", [(CHUNK, 1, 1), (f"panic: {LEDGER}", 2, 1)]),
        (
            f"ERROR {CHUNK}\nERROR timed out waiting for the condition\nmake: *** [all] Error 2\n",
            [(CHUNK, 1, 1)],
        ),
        (f"ERROR {CHUNK}\nERROR restore of the nightly backup failed: {CHUNK}\n", [(CHUNK, 1, 1)]),
        (
            f"ERROR cannot list tenant widgets: {REFUSED}\nERROR cannot renew shard lease: {REFUSED}\n",
            [(f"cannot list tenant widgets: {REFUSED}", 1, 1)],
        ),
        (
            "ERROR timed out waiting for the condition\nError: exit status 1\n",
            [("timed out waiting for the condition", 1, 1)],
        ),
        (JAVA.format(CHUNK), [(f"java.io.IOException: {CHUNK}", 5, 1)]),
        (
            JAVA.format(CHUNK) + JAVA.format(LEDGER),
            [(f"java.io.IOException: {CHUNK}", 5, 1), (f"java.io.IOException: {LEDGER}", 12, 1)],
        ),
        (
            f'TASK [store : Restore the nightly snapshot] ****\nfatal: [db1]: FAILED! => {{"changed": false, "msg": "{CHUNK}"}}\n',
            [(CHUNK, 2, 1)],
        ),
        (PYTHON, [("KeyError: 'shard'", 1, 1)]),
        (
            f"WARN failed to read the optional theme bundle\nERROR {LEASE}\n",
            [(LEASE, 2, 1), ("failed to read the optional theme bundle", 1, 1)],
        ),
        (
            f"ERROR {LEASE}\n" + "INFO working\n" * 50 + f"panic: {LEDGER}\n",
            [(f"panic: {LEDGER}", 52, 1), (LEASE, 1, 1)],
        ),
    ],
    ids=[
        "repeats",
        "neighbours",
        "follow-ons",
        "wrapper",
        "one cause",
        "symptoms",
        "chain",
        "two causes",
        "task",
        "python",
        "warning",
        "crash",
    ],
)
def test_errors_fold_into_failures_with_the_root_cause_first(log, expected):
    assert [(f.error, f.line, f.count) for f in failures(named("job.log", log))] == expected


@pytest.mark.parametrize("cause", ["ERROR No space left on device", "KeyError: 'id'"])
def test_a_common_cause_folds_only_into_a_failure_just_before_it(cause):
    first, far = f"ERROR {CHUNK}\n", "INFO working\n" * 100
    assert len(failures(named("job.log", first + cause))) == 1
    assert len(failures(named("job.log", first + far + cause))) == 2
    assert len(failures(named("job.log", first), named("db.log", cause))) == 2
    assert len(failures(named("job.log", first + far + "Error: exit status 1"))) == 1


def test_a_failure_keeps_its_whole_trace_and_names_what_followed():
    (found,) = failures(named("job.log", JAVA.format(CHUNK) + "INFO stopping\nError: exit status 1\n"))
    assert found.text == JAVA.format(CHUNK).removesuffix("\n\t... 2 more\n")
    assert found.also == ["Error: exit status 1"]


def test_a_journals_error_is_named_by_its_unit():
    (found,) = failures(named("all.log", f"Jan 02 10:00:00 n.example.com restorer[7]: error: {CHUNK}\n"))
    assert found.name == "restorer"


def test_among_thousands_of_errors_the_crash_and_the_known_one_are_listed(base):
    words = ["".join(chr(97 + int(digit)) for digit in f"{n:04}") for n in range(3000)]
    lines = [f"ERROR {word}ium handler dropped the {word}ic batch" for word in words]
    lines[1400:1400] = [f"ERROR {LEASE}", *["INFO working"] * 30, f"panic: {LEDGER}"]
    answer = base.lookup(files=named("job.log", "\n".join(lines)))
    assert len(answer.failures) == MOST_LOGGED and answer.failures_left_out > 2900
    assert {LEASE: "known", f"panic: {LEDGER}": "new"}.items() <= {
        f.error: f.verdict for f in answer.failures
    }.items()
