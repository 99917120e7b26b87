"""Checking that the file is sound, and applying today's rules to the stored text."""

from collections.abc import Iterator
from contextlib import closing, suppress

from ingest.errors import InputError
from ingest.keys import UNNUMBERED
from ingest.redact import redact
from ingest.runs.incidents import reread
from kb.index import vector_upkeep
from kb.index.audit import index_faults
from kb.index.writer import IndexWriter
from kb.intake import commit, rules
from kb.intake.admission import storage_key
from kb.intake.marking import line_signature
from kb.intake.prepare import Job, Prepared
from kb.intake.workers import Workers
from kb.results import CheckReport, Progress
from kb.search.rank import model
from kb.store import copies, reading, repair, runs, sources
from kb.store.corrections import Corrections, rekey
from kb.store.database import Connection, Database

_CHUNK_BUGS = 128
_BATCH_BUGS = 2048


def check(database: Database, progress: Progress | None) -> CheckReport:
    """For a file of an older format, this checks the migrated copy."""
    with database.reading() as connection:
        outdated = rules.are_outdated(connection)
        faults = repair.damage(connection)
        if not faults:
            found = [
                *repair.table_faults(connection),
                *index_faults(connection, progress, recompute=not outdated),
            ]
            faults = [f"{fault}; `bugkb reindex` mends this" for fault in found]
        bugs = len(reading.row_ids(connection))
        synced = sources.statuses(connection)
        ranker = model.is_outdated(connection)
    return CheckReport(
        database.stored_format(), bugs, faults, outdated or database.is_older(), synced, ranker
    )


def reindex(connection: Connection, progress: Progress | None) -> int:
    """Runs in the caller's one transaction, so that readers never see half an index."""
    repair.reset(connection)
    repair.clean_other_text(connection, _redacted)
    runs.clean(connection, _redacted, reread if rules.are_outdated(connection) else None)
    for line in repair.marked_lines(connection):
        with suppress(InputError):  # Newer rules may see several errors in the line; it keeps its old one.
            repair.restate(connection, line, line_signature(line))
    IndexWriter(connection, cleared=True)
    _rename_redacted(connection)
    keys = reading.keys(connection)
    cleaned: list[int] = []
    batch: list[tuple[Job, Prepared]] = []
    with closing(Workers()) as workers:
        for done, (job, prepared) in enumerate(_reworked(connection, workers, keys), 1):
            batch.append((job, prepared))
            if prepared.secrets and job.bug_id:
                cleaned.append(job.bug_id)
            if len(batch) == _BATCH_BUGS or done == len(keys):
                commit.commit(connection, batch)
                batch = []
                if progress:
                    progress(done, len(keys))
    vector_upkeep.refresh(connection)
    repair.drop_pairs(connection, cleaned)
    rules.record(connection, everything_reworked=True)
    return len(keys)


def _redacted(text: str) -> str:
    return redact(text)[0]


def _rename_redacted(connection: Connection) -> None:
    """Text stands in for a missing id, so a report's key changes with its text, and may become another's."""
    doubtful = [key for key in reading.keys(connection) if UNNUMBERED in key or redact(key)[1]]
    for key, (bug_id, _) in copies.revisions(connection, doubtful).items():
        bug = reading.load_stated(connection, [bug_id])[bug_id]
        if (new_key := storage_key(bug)) != key:
            commit.remove(connection, [bug_id])
            rekey(connection, key, new_key)
            commit.work_here(connection, [Job(new_key, [bug], read_tracker=bug.tracker)])


def _reworked(connection: Connection, workers: Workers, keys: list[str]) -> Iterator[tuple[Job, Prepared]]:
    corrections = Corrections(connection)
    for start in range(0, len(keys), _CHUNK_BUGS):
        jobs = [Job(key, []) for key in keys[start : start + _CHUNK_BUGS]]
        commit.brief(connection, jobs, corrections)
        yield from workers.submit(jobs)
    yield from workers.drain()
