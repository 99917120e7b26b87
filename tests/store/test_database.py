"""Files that are shared, read-only, foreign or damaged."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from kb import Bug, BusyError, DatabaseError, KnowledgeBase
from tests.cli.running import BUGKB, environment
from tests.store.making import ERROR, contents, export, invented_tracker, record


@pytest.fixture
def path(tmp_path):
    (tmp_path / "home").mkdir()
    with KnowledgeBase(tmp_path / "home" / "bugs.db") as base:
        base.ingest(export(tmp_path / "bugs.jsonl", *invented_tracker(30), record(99, description=ERROR)))
    return base.path


def connect(path):
    return closing(sqlite3.connect(path, isolation_level=None))


def execute(path, script):
    with connect(path) as connection:
        connection.executescript(script)


def test_readers_work_during_a_write_and_a_second_writer_waits(path, tmp_path):
    command = [*BUGKB, "ingest", export(tmp_path / "more.json", record(100)), "--db", path]
    with connect(path) as writer, KnowledgeBase(path) as reader:
        writer.executescript("BEGIN IMMEDIATE; DELETE FROM comments")
        assert reader.lookup(ERROR).matches[0].bug.id == "99"
        assert reader.get(1).comments
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as second:
            said = second.stderr.readline()
            writer.execute("ROLLBACK")
        assert said == f"bugkb: waiting for another writer of {path}\n"
        assert (second.returncode, reader.get(100).id) == (0, "100")


def test_a_writer_that_waits_too_long_is_told_why(path, monkeypatch):
    monkeypatch.setattr("kb.store.database.WAIT_SECONDS", 0.0)
    monkeypatch.setattr("kb.store.database._POLL_SECONDS", 0.01)
    with connect(path) as writer, KnowledgeBase(path) as base:
        writer.execute("BEGIN IMMEDIATE")
        with pytest.raises(BusyError, match="another process"):
            base.add(Bug(id=100, title="Late"))


def test_two_ingests_can_create_and_fill_one_file_at_once(tmp_path):
    records = invented_tracker(90)
    halves = [export(tmp_path / "a.jsonl", *records[:60]), export(tmp_path / "b.jsonl", *records[30:])]
    processes = [
        subprocess.Popen([*BUGKB, "ingest", half], cwd=tmp_path, env=environment()) for half in halves
    ]
    assert [process.wait() for process in processes] == [0, 0]
    with KnowledgeBase(tmp_path / "calm.db") as base:
        base.ingest(halves)
    assert contents(tmp_path / "bugs.db") == contents(base.path)


def test_a_copy_of_the_one_file_is_complete_while_a_reader_is_open(path, tmp_path):
    with KnowledgeBase(path, read_only=True) as reader, KnowledgeBase(path) as base:
        reader.lookup(ERROR)
        writes = [
            lambda: base.add(Bug(id=100, title="New")),
            lambda: base.mark("duplicate", 100, 1),
            lambda: base.forget(2),
        ]
        for number, write in enumerate(writes):
            write()
            # By another process: closing a file here would drop this one's locks on it.
            subprocess.run(["cp", path, tmp_path / f"{number}.db"], check=True)
            assert contents(tmp_path / f"{number}.db") == contents(path)


def test_a_read_only_file_in_a_read_only_folder_can_be_searched(path):
    # Root ignores permissions unless it gives up the right to.
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if unprivileged and not (
        shutil.which("setpriv") and subprocess.run([*unprivileged, "true"]).returncode == 0
    ):
        pytest.skip("as root, needs setpriv to make permissions count")
    path.chmod(0o444)
    path.parent.chmod(0o555)
    try:
        found, checked, marked = (
            subprocess.run([*unprivileged, *BUGKB, *arguments, "--db", path], capture_output=True, text=True)
            for arguments in (["lookup", ERROR], ["check"], ["mark", "duplicate", "2", "1"])
        )
    finally:
        path.parent.chmod(0o755)
    assert (found.stdout[:5], checked.returncode, marked.returncode) == ("KNOWN", 0, 2)
    assert "read-only" in marked.stderr
    assert list(path.parent.iterdir()) == [path]


def foreign(path):
    path.unlink()
    execute(path, "CREATE TABLE bugs (id)")


def overwrite_a_table(path):
    with connect(path) as connection:
        query = (
            "SELECT (rootpage - 1) * page_size FROM sqlite_master, pragma_page_size WHERE name = 'comments'"
        )
        (offset,) = connection.execute(query).fetchone()
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(b"\xff" * 4096)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: execute(path, "PRAGMA user_version = 99"), "format 99, from a newer bugkb"),
        (foreign, "another program's"),
        (lambda path: path.write_text("id,title\n" * 500), "not an SQLite database"),
        (lambda path: os.truncate(path, path.stat().st_size // 2), "damaged"),
        (overwrite_a_table, "damaged"),
    ],
    ids=["newer", "foreign", "text", "cut off", "overwritten"],
)
def test_a_file_that_cannot_be_used_is_refused_untouched(path, spoil, cause):
    spoil(path)
    before = path.read_bytes()
    for use in (
        lambda base: base.add(Bug(id=100, title="New")),
        KnowledgeBase.reindex,
        lambda base: base.get(1),
    ):
        with pytest.raises(DatabaseError, match=cause), KnowledgeBase(path) as base:
            use(base)
    assert path.read_bytes() == before


def test_an_empty_file_is_filled_only_by_a_command_that_creates(tmp_path):
    (path := tmp_path / "made-by-mktemp").touch()
    with pytest.raises(DatabaseError, match="is empty"):
        KnowledgeBase(path, create=False)
    with KnowledgeBase(path) as base:
        assert base.add(Bug(id=1, title="One")).added == 1


@pytest.mark.parametrize(
    "script",
    [
        "DELETE FROM bugs WHERE number = '1'",
        "UPDATE bugs SET title = 'Edited by hand' WHERE number = '1'",
        "DELETE FROM kb_holders WHERE segment_term % 7 = 0",
        "DELETE FROM kb_packed WHERE bug_id = 5",
        "DELETE FROM kb_arrays",
        "DELETE FROM signatures",
        "UPDATE bugs SET family = 'local:99' WHERE number = '1'",
        "UPDATE bugs SET family = 'local:1' WHERE number = '99'",
        "INSERT INTO bugs_fts (bugs_fts) VALUES ('delete-all')",
    ],
)
def test_check_finds_and_reindex_mends_what_disagrees(path, script):
    execute(path, script)
    with KnowledgeBase(path) as base:
        assert not base.check().ok
        base.reindex()
        assert base.check().faults == []
        assert base.lookup(ERROR).verdict == "known"


def test_check_exits_with_1_on_a_fault(path):
    execute(path, "DELETE FROM kb_holders")
    done = subprocess.run([*BUGKB, "check", "--db", path], capture_output=True, text=True)
    assert (done.returncode, done.stdout[:6]) == (1, "FAULTY")
