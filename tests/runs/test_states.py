"""A recorded failure's state, its rate among its own jobs, and the marks that link it."""

import json
import random
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from kb import Bug, InputError, KnowledgeBase, RecordedRun
from kb.cli import main
from kb.runs import judging, verdicts
from kb.runs.timeline import Timeline
from tests.runs.making import CHUNK, LEASE, LEDGER, junit
from tests.store.older import older_file

FIXED, OPEN, PANIC = f"Error: {CHUNK}", f"Error: {LEASE}", f"panic: {LEDGER}"
TRACE = f"{PANIC}\n\ngoroutine 7 [running]:\nexample.com/quota.compact()\n\t/src/compact.go:9 +0x1d"
BARE = "java.lang.NullPointerException"
START = datetime(2025, 3, 1, tzinfo=UTC)


@pytest.fixture
def record(base):
    """Records one run a day. In the pattern, x is a run in which the tests fail, and a dot one that passes."""
    days = count()

    def runs(pattern, failed=None, **run):
        for sign, day in zip(pattern, days, strict=False):
            report = junit(**(failed or {"compacts": PANIC}) if sign == "x" else {})
            url = f"https://ci.example.com/{day}"
            base.lookup(files=report, record=f"run {day}", url=url, date=START + timedelta(day), **run)

    return runs


def only(base, **filters):
    (found,) = base.failures(**filters).failures
    return found


def file_bug(base, **fields):
    base.add(Bug(tracker="bugs.example.com", id="3", title="Compaction panics", description=PANIC, **fields))


def timeline(*jobs):
    """Each job's pattern is its runs of one day after another, the oldest first."""
    signs = [
        (day, job, sign) for job, days in enumerate(jobs) for day, sign in enumerate(days) if sign != " "
    ]
    signs.sort(reverse=True)
    runs = [RecordedRun("", None, START + timedelta(day), None, None, str(job)) for day, job, _ in signs]
    return Timeline(dict(enumerate(runs))), [age for age, (*_, sign) in enumerate(signs) if sign == "x"]


@pytest.mark.parametrize(
    ("jobs", "has_stopped"),
    [
        (["xxxxx..."], True),
        (["xxxxx.."], False),
        (["xx" + "." * 9], True),
        (["x" + "." * 20], False),
        (["x" + "." * 19 + "x" + "." * 40], False),
        (["xxxxx", "." * 12], False),
        (["xxxxx", "xxxxx......."], False),
        (["xxxxx", "xxxxx" + "." * 16], True),
    ],
)
def test_a_failure_has_stopped_when_chance_is_unlikely_in_its_own_jobs(jobs, has_stopped):
    runs, hits = timeline(*jobs)
    assert runs.has_stopped(hits) is has_stopped


@pytest.mark.parametrize("rate", [0.03, 0.2, 0.7])
def test_a_failure_that_goes_on_is_seldom_called_quiet(rate):
    chance = random.Random(0)
    drawn = [timeline(["x" if chance.random() < rate else "." for _ in range(150)]) for _ in range(300)]
    assert sum(runs.has_stopped(hits) for runs, hits in drawn if hits) <= 0.04 * len(drawn)


def test_a_rate_counts_the_failures_own_jobs(base, record):
    record("xx", job="unit", platform="aws", version="2.4.1")
    record("....", job="lint", version="2.40")
    for history in (only(base).failure.history, base.lookup(PANIC).failures[0].history):
        assert (history.runs, history.of, history.first) == (2, 2, START)
    rates = [(rate.by, rate.name, rate.runs, rate.of) for rate in base.failure(only(base).id).rates]
    assert rates == [("job", "unit", 2, 2), ("version", "2.4.1", 2, 2), ("platform", "aws", 2, 2)]
    for kept in ({"job": "UNIT"}, {"version": "2.4"}, {"platform": "aws"}):
        assert len(base.failures(**kept).runs) == len(only(base, **kept).runs) == 2
    assert only(base, state="untracked").jobs == ["unit"]
    assert base.failures(job="lint").failures == base.failures(state="tracked").failures == []
    with pytest.raises(InputError, match="state must be one of"):
        base.failures(state="open")


def test_history_can_be_loaded_in_any_order(base):
    for day in ("2025-03-05", "2025-03-01T23:00:00-02:00", "2025-03-03"):
        base.lookup(PANIC, record=day, date=day)
    assert [run.recorded.day for run in only(base).runs] == [5, 3, 2]


def test_the_version_decides_before_the_date(base, record):
    file_bug(base, status="CLOSED", resolution="FIXED", fixed_in=["2.1.0"], closed="2025-01-01")
    record("xxxxx", version="2.0.4")
    assert (only(base).state, only(base).note) == ("tracked", "Its bug is fixed, but 2.0.4 lacks the fix.")
    record("....", version="2.0.4")
    assert (only(base).state, "held" in only(base).note) == ("quiet", False)
    record(".", version="2.1.0")
    assert only(base).note.endswith("The fix held.")
    record("x....", version="2.1.1")
    record("x", version="2.0.4")
    assert (only(base).state, "2.1.1" in only(base).note) == ("came_back", True)


@pytest.mark.parametrize(
    ("ending", "state"),
    [
        ({"status": "NEW"}, "tracked"),
        ({"status": "CLOSED", "resolution": "WONTFIX", "closed": "2025-01-01"}, "tracked"),
        ({"status": "CLOSED", "resolution": "FIXED", "closed": "2025-03-09"}, "tracked"),
        ({"status": "CLOSED", "resolution": "FIXED", "closed": "2025-03-01T12:00"}, "came_back"),
        ({"status": "CLOSED", "resolution": "FIXED"}, "tracked"),
    ],
)
def test_without_a_version_the_date_decides(base, record, ending, state):
    record("xx")
    file_bug(base, **ending)
    assert only(base).state == base.failure(only(base).id).state == base.failure_of(3).state == state


def test_related_open_bugs_are_offered(base, record):
    record("x", {"joins": "Error: lease keeper dropped an orphaned membership ticket"})
    found = only(base)
    assert (found.state, found.related) == ("untracked", ["bugs.example.com:2"])


def test_the_draft_has_the_tests_the_trace_the_rate_and_the_runs(base, record):
    record("x.x", {"compacts": TRACE, "restarts": TRACE}, version="2.4.1")
    found = only(base)
    text = base.draft_failure(found.id).markdown
    wanted = (
        "`compacts`",
        "`restarts`",
        "compact.go:9",
        "2.4.1",
        "2 of the last 3",
        "(https://ci.example.com/2)",
    )
    assert [part for part in wanted if part not in text] == []
    assert text.endswith(f"\nbugkb-id: {found.id}\n")
    assert base.draft(TRACE).id_line == base.failure(f"bugkb-id: {found.id}").id_line
    with pytest.raises(InputError, match="no recorded run"):
        base.draft_failure("abc")


@pytest.mark.parametrize(
    "error", [PANIC, TRACE, BARE, "AssertionError: assert 1 == 2", "the ledger is quite wrong"]
)
def test_a_link_catches_what_its_preview_shows(base, record, error):
    record("xx", {"adds": error})
    record("x", {"drops": BARE, "sums": "AssertionError: assert 3 == 4"})
    found = base.failures().failures[0]
    preview = base.preview_mark(found.id, 2)
    assert [(one.id, one.runs) for one in preview.caught] == [(found.id, 2)]
    (made,) = [base.mark(*mark) for mark in preview.marks]
    assert only(base, state="tracked").id == base.failure_of(2).id == found.id
    assert base.failure(found.id).marks == [made.id]
    base.undo(made.id)
    assert base.failure_of(2) is None


def test_noise_leaves_the_list_with_all_that_its_preview_shows(base, record):
    chain = f"java.lang.IllegalStateException: {LEDGER}\n\tat com.example.A.b(A.java:1)\nCaused by: java.io.IOException: the winch of the mast is stuck\n\tat com.example.C.d(C.java:2)"
    record("x", {"adds": BARE, "drops": BARE, "chains": chain, "renews": OPEN})
    ids = {found.failure.name: found.id for found in base.failures().failures}
    for name, caught in (("adds", ["adds", "drops"]), ("chains", ["chains"])):
        preview = base.preview_mark(ids[name])
        assert sorted(one.name for one in preview.caught) == caught
        for mark in preview.marks:
            base.mark(*mark)
    assert (only(base).id, base.failure(ids["drops"]).noise) == (ids["renews"], True)


def test_a_reader_needs_no_lookup_until_a_bug_changes(base, record, monkeypatch):
    record("x", {"compacts": PANIC, "renews": OPEN})
    asked = []
    real = verdicts.ask_alone
    monkeypatch.setattr(verdicts, "ask_alone", lambda *given: asked.append(given) or real(*given))
    monkeypatch.setattr(judging, "FEW_LOOKUPS", 1)
    with KnowledgeBase(base.path, read_only=True) as reader:
        assert ([found.state for found in reader.failures().failures], asked) == (
            ["untracked", "tracked"],
            [],
        )
        file_bug(base, status="NEW")
        assert (reader.failures(at_once=True).outdated, asked) == (2, [])
        assert [found.state for found in reader.failures().failures] == ["tracked", "tracked"]
        assert (reader.failures(at_once=True).outdated, len(asked)) == (0, 2)
        base.forget(3)
        assert "bugs.example.com:3" not in repr(reader.failures(at_once=True))


def test_a_line_outlives_the_rules_that_made_it(base, record):
    record("x")
    with closing(sqlite3.connect(base.path)) as sql, sql:
        sql.execute(
            "UPDATE run_failures SET fingerprint = 'old', signatures = ?", ['[["old", "", "error", []]]']
        )
        sql.execute("UPDATE kb_settings SET value = '{}' WHERE name = 'rules'")
    former = only(base).id
    base.add(Bug(tracker="bugs.example.com", id="3", title="Ours", description=f"bugkb-id: {former}"))
    base.reindex()
    assert former != only(base).id == base.failure(former).id == base.failure_of(3).id
    assert base.lookup(PANIC).failures[0].known_bug == "bugs.example.com:3"


def test_the_runs_of_format_2_migrate_whole(tmp_path):
    path = older_file(tmp_path, 2)
    with closing(sqlite3.connect(path)) as sql, sql:
        run = "nightly/7", "https://ci.example.com/7", "2025-03-01T10:00:00Z", "Acme", "2.4.1", "aws"
        sql.execute("INSERT INTO runs VALUES (7, ?, ?, ?, ?, ?, ?)", run)
        errors = json.dumps([[PANIC, PANIC, "error", []]])
        failure = (
            "test",
            "compacts",
            PANIC,
            "junit.xml",
            2,
            3,
            0,
            "new",
            None,
            f"panic {LEDGER}",
            PANIC,
            errors,
        )
        sql.execute(f"INSERT INTO run_failures VALUES (7, 0{', ?' * len(failure)})", failure)
    failures = "run_id, position, kind, name, error, file, line, count, flaky, verdict, bug, text"
    queries = "id, name, url, recorded, product, version, platform FROM runs", f"{failures} FROM run_failures"

    def stored():
        with closing(sqlite3.connect(path)) as sql:
            return [sql.execute(f"SELECT {query}").fetchall() for query in queries]

    before = stored()
    with KnowledgeBase(path) as base:
        base.reindex()
        assert all(before) and stored() == before
        found = base.failure(only(base).id)
        base.lookup(found.trace, record="again")
        assert (only(base).id, len(only(base).runs), found.jobs) == (found.id, len(found.runs) + 1, [None])


def test_the_digest_has_what_is_new_what_came_back_and_what_hurts(base, record):
    secret = {
        "status": "NEW",
        "private": True,
        "description": "Error: zeppelin mooring winch overheated badly",
    }
    base.add(Bug(tracker="bugs.example.com", id="77", title="Winch", **secret), include_private=True)
    record("x" * 8, {"renews": OPEN, "moors": secret["description"]})
    record("x", {"@compacts": PANIC, "restores": FIXED, "renews": OPEN}, version="4.14.31")
    _, new, back, hurting = base.failures().to_markdown().split("\n## ")
    assert ("`@compacts`" in new, "renews" in new, back.count("\n- "), "restores" in back) == (
        True,
        False,
        1,
        True,
    )
    assert hurting.split("\n- ")[1].startswith("`renews`")
    assert "a restricted bug" in hurting and "#77" not in hurting


def test_the_commands(base, capsys, caplog):
    def run(*arguments):
        status = main([*arguments, "--db", str(base.path)])
        return status, *capsys.readouterr()

    recording = "lookup", OPEN, "--record", "unit/1", "--job", "unit", "--date", "2025-03-01"
    assert (run(*recording)[0], caplog.messages) == (0, [])
    assert (run(*recording)[0], caplog.messages) == (0, ["replaced the run that was recorded as unit/1"])
    (found,) = json.loads(run("failures", "--json", "--job", "unit", "--state", "tracked")[1])["failures"]
    assert (found["state"], found["runs"][0]["recorded"]) == ("tracked", "2025-03-01T00:00:00Z")
    assert found["id"] in run("failures")[1] and found["id"] in run("failures", "--markdown")[1]
    assert f"bugkb-id: {found['id']}" in run("draft", "--failure", found["id"])[1]
    assert "tracked: Its bug is open" in run("show", "2")[1] and "unit/1" in run("show", "2")[1]
    assert "unit/1" not in run("show", "1")[1]
    assert "No recorded run has that job" in run("failures", "--job", "lint")[1]
    assert run("lookup", OPEN, "--job", "unit")[0] == run(*recording[:-1], "yesterday")[0] == 2


def test_a_lookup_that_cannot_record_still_prints_its_verdict(base, capsys, monkeypatch):
    monkeypatch.setattr("kb.store.database.WAIT_SECONDS", 0)
    with closing(sqlite3.connect(base.path, isolation_level=None)) as other_writer:
        other_writer.execute("BEGIN IMMEDIATE")
        recording = "--record", "unit/1", "--db", str(base.path)
        assert main(["lookup", PANIC, "--fail-on-new", *recording]) == 4
        status = main(["lookup", OPEN, *recording])
    said = capsys.readouterr()
    assert (status, "KNOWN" in said.out, "the run is not recorded" in said.err) == (1, True, True)


def test_the_demo_shows_every_state(tmp_path):
    assert main(["demo", "--db", str(tmp_path / "demo.db")]) == 0
    with KnowledgeBase(tmp_path / "demo.db") as demo:
        listed = demo.failures().failures
    assert {found.state for found in listed} == {"untracked", "tracked", "came_back", "quiet"}
    assert {found.closed for found in listed if found.state == "quiet"} == {True, False}
