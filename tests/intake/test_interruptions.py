"""Only processes that these tests started are signalled."""

import itertools
import multiprocessing
import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest

from kb import Bug, KnowledgeBase
from tests.cli.running import BUGKB, environment
from tests.intake import victim
from tests.store.making import ERROR, contents, export, invented_tracker
from tests.trackers.conftest import waits  # noqa: F401 (no real credentials or proxies)
from tests.trackers.servers import FakeBugzilla

RECORDS = invented_tracker(126)


def attempt(path, method, arguments, kill_after=None):
    """How long the work ran, and whether it was killed before its end."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(victim.PRELOAD)
    listen, started = context.Pipe(duplex=False)
    process = context.Process(target=victim.work, args=(path, method, arguments, started))
    process.start()
    started.close()
    listen.recv()
    start = time.monotonic()
    process.join(kill_after)
    if process.exitcode is None:
        process.kill()
        process.join()
    assert process.exitcode in (0, -signal.SIGKILL)
    return time.monotonic() - start, process.exitcode != 0


def state(path):
    """The bugs, and an answer, which shows the index and the trained weights."""
    with KnowledgeBase(path, read_only=True) as base:
        return contents(path), base.lookup(RECORDS[2]["description"], before="2030-01-01").to_dict()


def survives_kills(folder, kills, method, *arguments, start=None):
    """Each database is killed up to four times in a row, then finished."""

    def fresh(name):
        return shutil.copy(start, folder / name) if start else folder / name

    calm = fresh("calm.db")
    seconds, _ = attempt(calm, method, arguments)
    expected, chance = state(calm), random.Random(method)
    for number in range(kills * 5):
        path = fresh(f"{number}.db")
        for _ in range(4):
            ran, killed = attempt(path, method, arguments, chance.uniform(0, seconds * (1 if start else 0.6)))
            if not killed:
                seconds = max(ran, seconds / 2)  # The machine may have been busier when it was timed.
                break
            kills -= 1
            if path.exists():
                with KnowledgeBase(path, read_only=True) as base:
                    assert base.check().faults == []
        attempt(path, method, arguments)
        assert state(path) == expected
        if kills <= 0:
            return
    pytest.fail("the work kept finishing before it could be killed")


def test_ingest_survives_kills(tmp_path):
    updates = [
        one | {"summary": "Retitled", "last_change_time": "2025-01-01T00:00:00Z"} for one in RECORDS[::5]
    ]
    survives_kills(tmp_path, 24, "ingest", export(tmp_path / "bugs.jsonl", *RECORDS, *updates))


def test_sync_survives_kills(tmp_path):
    with FakeBugzilla("redhat", page_size=8) as server:
        for one in RECORDS[:60]:
            links = {name: one[name] for name in ("status", "resolution", "dupe_of") if name in one}
            server.add(
                one["id"], one["id"] // 4 * 100, title=one["summary"], text=one["description"], **links
            )
        survives_kills(tmp_path, 16, "sync", server.url + server.browser_path)


@pytest.mark.parametrize(("method", "kills"), [("reindex", 12), ("train", 4)])
def test_upkeep_survives_kills(tmp_path, method, kills):
    with KnowledgeBase(tmp_path / "start.db") as base:
        base.ingest(export(tmp_path / "bugs.jsonl", *RECORDS))
    survives_kills(tmp_path, kills, method, start=base.path)


def test_a_migration_survives_a_kill_all_along_its_way(tmp_path):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(victim.PRELOAD)
    new, seen = Bug(id=6, title="New"), set()
    for last_statement in itertools.accumulate(itertools.count(12, 16)):
        path = shutil.copy(
            Path(__file__).parents[1] / "fixtures/format-1.db", tmp_path / f"{last_statement}.db"
        )
        process = context.Process(target=victim.add_until, args=(path, new, last_statement))
        process.start()
        process.join()
        with KnowledgeBase(path) as base:
            report = base.check()
            assert (report.faults, base.lookup(ERROR).matches[0].bug.id) == ([], "1")
            seen.add((process.exitcode, report.format, len(base.bugs())))
            base.add(new)
            assert (base.check().faults, base.lookup(title="New").matches[0].bug.id) == ([], "6")
        if not process.exitcode:
            break
    assert seen - {(-signal.SIGKILL, 3, 5), (-signal.SIGKILL, 3, 6)} == {(-signal.SIGKILL, 1, 5), (0, 3, 6)}


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_no_worker_outlives_an_interrupted_ingest(tmp_path, how):
    data = export(tmp_path / "bugs.jsonl", *invented_tracker(2500)).read_bytes()
    options = {"cwd": tmp_path, "env": environment(), "start_new_session": True}
    with subprocess.Popen(
        [*BUGKB, "ingest"], stdin=subprocess.PIPE, stderr=subprocess.PIPE, **options
    ) as process:
        process.stdin.write(data)  # Returns when most has been read, and so when the workers have started.
        (os.killpg if how == signal.SIGINT else os.kill)(process.pid, how)
        err = process.stderr.read()  # Ends when the last process that shares it has.
        with suppress(BrokenPipeError):
            process.stdin.close()
    if how == signal.SIGINT:
        assert (process.returncode, err.strip()) == (130, b"bugkb: interrupted")
    with KnowledgeBase(tmp_path / "bugs.db") as base:
        assert base.check().faults == []


@pytest.mark.parametrize("kilobytes", [40, 500])
def test_a_full_disk_is_named_and_a_rerun_finishes(tmp_path, kilobytes):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (kilobytes * 1024,) * 2)

    bugs = export(tmp_path / "bugs.jsonl", *RECORDS)
    options = {"cwd": tmp_path, "env": environment(PYTHONDONTWRITEBYTECODE="1"), "preexec_fn": little_room}
    done = subprocess.run([*BUGKB, "ingest", bugs], capture_output=True, text=True, **options)
    assert done.returncode == 2
    assert "disk" in done.stderr
    assert "Traceback" not in done.stderr
    for name in ("bugs.db", "calm.db"):
        with KnowledgeBase(tmp_path / name) as base:
            assert base.check().faults == []
            base.ingest(bugs)
    assert state(tmp_path / "bugs.db") == state(tmp_path / "calm.db")
    assert not list(tmp_path.glob(".*"))


def test_the_log_of_a_deleted_database_does_not_reach_a_new_one(tmp_path):
    path, log = tmp_path / "bugs.db", tmp_path / "bugs.db-wal"
    with KnowledgeBase(path) as base:
        base.ingest(export(tmp_path / "bugs.jsonl", *RECORDS))
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute("UPDATE bugs SET title = 'Left behind by a kill'")
        left = log.read_bytes()
    path.unlink()
    log.write_bytes(left)
    KnowledgeBase(path).close()
    assert contents(path) == {}
