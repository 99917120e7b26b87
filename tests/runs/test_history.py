import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from kb import Bug, DatabaseError, History, InputError, KnowledgeBase
from kb.cli import main
from kb.render.failures import seen
from kb.store import runs
from tests.runs.making import CHUNK, LEASE, LEDGER, junit, named

KNOWN, OPEN, PANIC = f"Error: {CHUNK}", f"Error: {LEASE}", f"panic: {LEDGER}"


def rows(base, query):
    with closing(sqlite3.connect(base.path)) as connection:
        return connection.execute(query).fetchall()


def test_an_answer_says_how_often_its_failure_was_seen(base):
    assert base.lookup(PANIC).failures[0].history is None
    base.lookup(files=junit(a=PANIC, b=OPEN), record="run 1", version="4.15.1")
    base.lookup(files=named("job.log", f"2025-01-02T10:00:00Z {PANIC}"), record="run 2", version="4.15.2")
    assert base.lookup(OPEN, record="run 3").failures[0].history.runs == 2
    answer = base.lookup(PANIC)
    history = answer.failures[0].history
    assert (history.runs, history.of, history.last_version) == (2, 3, "4.15.2")
    assert "seen in 2 of the last 3 runs" in answer.to_markdown()
    assert base.lookup(KNOWN).failures[0].history == History(0, 3)
    assert rows(base, "SELECT count(*) FROM runs") == [(3,)]


def test_the_sentence():
    first, last = datetime(2020, 12, 3, tzinfo=UTC), datetime.now(UTC).replace(month=1, day=9)
    assert (
        seen(History(14, 200, first, last, "4.15.2"))
        == "seen in 14 of the last 200 runs, first on 3 December 2020, last in 4.15.2"
    )
    assert (
        seen(History(1, 1, last, last))
        == "seen in 1 of the last 1 run, first on 9 January, last on 9 January"
    )


def test_only_the_recent_runs_are_counted(base, monkeypatch):
    monkeypatch.setattr(runs, "RECENT_RUNS", 2)
    for number, text in enumerate([PANIC, PANIC, OPEN]):
        base.lookup(text, record=f"run {number}")
    history = base.lookup(PANIC).failures[0].history
    assert (history.runs, history.of) == (1, 2)


def test_the_same_name_replaces_its_run(base):
    base.lookup(PANIC, record="nightly/7", url="https://ci.example.com/7")
    base.lookup(OPEN, record="nightly/7", url="https://ci.example.com/7/retry")
    assert rows(base, "SELECT url, error FROM runs, run_failures") == [
        ("https://ci.example.com/7/retry", OPEN)
    ]


def test_a_common_error_is_the_same_failure_only_in_the_same_test(base):
    base.lookup(files=junit(a="timed out"), record="1")
    assert [f.history.runs for f in base.lookup(files=junit(a="timed out", b="timed out")).failures] == [1, 0]


def test_no_secret_is_stored(base):
    secret = "ghp_" + "x7Kq2mVb9Rt4" * 3
    report = junit(**{f"logs in with {secret}": f"Error: token {secret} was refused by the ledger"})
    report.name = f"{secret}.xml"
    log = named(f"job-{secret}.log", f"panic: cannot clone https://ci:{secret}@git.example.com/a.git")
    base.lookup(files=[report, log], record=f"run {secret}", url=f"https://ci:{secret}@ci.example.com/1")
    assert rows(base, "SELECT count(*) FROM run_failures") == [(2,)]
    assert secret[4:].lower().encode() not in base.path.read_bytes().lower()


def test_an_unknown_failure_groups_across_runs_and_finds_its_bug_once_it_is_filed(base):
    for number in range(3):
        failed = {"renews": OPEN, f"test{number}": PANIC if number else KNOWN}
        base.lookup(files=junit(**failed), record=f"run {number}")

    def ranked():
        return [
            (f.failure.error, f.failure.known_bug, len(f.runs), f.state) for f in base.failures().failures
        ]

    closed, tracked = (KNOWN, "bugs.example.com:1", 1, "tracked"), (OPEN, "bugs.example.com:2", 3, "tracked")
    assert ranked() == [(PANIC, None, 2, "untracked"), tracked, closed]
    base.add(
        Bug(tracker="bugs.example.com", id="3", title="Compaction panics", description=PANIC, status="NEW")
    )
    assert ranked() == [tracked, (PANIC, "bugs.example.com:3", 2, "tracked"), closed]
    assert base.lookup(PANIC).failures[0].history.runs == 2
    assert base.failures(limit=1).left_out == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"url": "https://ci.example.com"}, "run's name"),
        ({"record": " "}, "run's name"),
        ({"record": "a", "url": "javascript:x"}, "web address"),
        ({"record": "a" * 501}, "500 characters"),
    ],
)
def test_a_bad_name_or_address_is_refused(base, arguments, cause):
    with pytest.raises(InputError, match=cause):
        base.lookup(PANIC, **arguments)


def test_a_read_only_base_records_nothing(base):
    with KnowledgeBase(base.path, read_only=True) as reader, pytest.raises(DatabaseError, match="read-only"):
        reader.lookup(PANIC, record="run 1")


def test_the_commands_record_and_rank(base, capsys):
    db = ["--db", str(base.path)]
    assert main(["lookup", *db, PANIC, "--record", "run 1", "--url", "https://ci.example.com/1"]) == 0
    assert main(["failures", *db]) == 0
    assert capsys.readouterr().out.count("seen in 1 of the last 1 run") == 2
    main(["failures", "--json", *db])
    assert json.loads(capsys.readouterr().out)["failures"][0]["runs"][0]["url"] == "https://ci.example.com/1"
