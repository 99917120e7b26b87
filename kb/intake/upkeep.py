"""Reindex and check."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from sqlite3 import Connection

from ingest.errors import InputError
from kb.index.audit import index_faults
from kb.index.writer import IndexWriter
from kb.intake import commit, rules
from kb.intake.marking import line_signature
from kb.intake.prepare import Job, Prepared
from kb.intake.workers import Workers
from kb.results import CheckReport, Progress
from kb.store import sources
from kb.store.corrections import Corrections
from kb.store.format import FORMAT_VERSION
from kb.store.sql import column
from kb.store.writing import PART_COLUMNS

_CHUNK_BUGS, _BATCH_BUGS = 128, 2048


def reindex(connection: Connection, progress: Progress | None) -> int:
    """In the caller's one transaction, so that readers never see half an index."""
    _drop_orphans(connection)
    for correction in Corrections(connection).of_kind("noise", "means"):
        with suppress(InputError):  # Newer rules may see several errors in the line; it keeps its old one.
            signature = line_signature(correction.value)
            connection.execute(
                "UPDATE corrections SET signature = ? WHERE id = ?", (signature, correction.id)
            )
    for table in ("bugs_fts", "comments_fts"):
        connection.execute(f"INSERT INTO {table} ({table}) VALUES ('rebuild')")
    IndexWriter(connection).clear()
    connection.execute("UPDATE bugs SET family = key, master = key WHERE family != key OR master != key")
    keys = column(connection, "SELECT key FROM bugs ORDER BY id")
    batch: list[tuple[Job, Prepared]] = []
    with closing(Workers()) as workers:
        for done, result in enumerate(_reworked(connection, workers, keys), 1):
            batch.append(result)
            if len(batch) == _BATCH_BUGS or done == len(keys):
                commit.commit(connection, batch)
                batch = []
                if progress:
                    progress(done, len(keys))
    rules.record(connection, everything_reworked=True)
    return len(keys)


def _drop_orphans(connection: Connection) -> None:
    """What is left of bugs that were deleted with another program, which may not enforce foreign keys."""
    gone = "NOT IN (SELECT id FROM bugs)"
    for table in (*PART_COLUMNS, "triage", "kb_stated", "kb_copies"):
        connection.execute(f"DELETE FROM {table} WHERE bug_id {gone}")
    connection.execute(f"DELETE FROM triage WHERE other_id {gone}")
    connection.execute(f"UPDATE links SET target_id = NULL WHERE target_id {gone}")
    connection.execute("DELETE FROM signatures WHERE id NOT IN (SELECT signature_id FROM bug_signatures)")


def _reworked(connection: Connection, workers: Workers, keys: list[str]) -> Iterator[tuple[Job, Prepared]]:
    corrections = Corrections(connection)
    for start in range(0, len(keys), _CHUNK_BUGS):
        jobs = [Job(key, []) for key in keys[start : start + _CHUNK_BUGS]]
        commit.brief(connection, jobs, corrections)
        yield from workers.submit(jobs)
    yield from workers.drain()


def check(connection: Connection, progress: Progress | None) -> CheckReport:
    outdated = rules.are_outdated(connection)
    faults = [f"SQLite: {line}" for line in column(connection, "PRAGMA integrity_check(10)") if line != "ok"]
    if not faults:
        orphans = Counter(row[0] for row in connection.execute("PRAGMA foreign_key_check"))
        found = [f"{count} rows of {table} refer to rows that are gone" for table, count in orphans.items()]
        found += [*_full_text_faults(connection), *index_faults(connection, progress, recompute=not outdated)]
        faults += [f"{fault}; `bugkb reindex` mends this" for fault in found]
    bugs = column(connection, "SELECT count(*) FROM bugs")[0]
    return CheckReport(FORMAT_VERSION, bugs, faults, outdated, sources.statuses(connection))


def _full_text_faults(connection: Connection) -> Iterator[str]:
    for table in ("bugs", "comments"):
        rows, indexed = (
            column(connection, f"SELECT id FROM {name} ORDER BY id")
            for name in (table, f"{table}_fts_docsize")
        )
        if rows != indexed:
            yield f"the full-text index of {table} does not hold the same rows as the table"
