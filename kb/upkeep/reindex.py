"""Applies today's rules to the stored text."""

from collections.abc import Iterator
from contextlib import closing, suppress

from ingest.errors import InputError
from kb.index.writer import IndexWriter
from kb.intake import commit, rules
from kb.intake.marking import line_signature
from kb.intake.prepare import Job, Prepared
from kb.intake.workers import Workers
from kb.results import Progress
from kb.store import reading, repair
from kb.store.corrections import Corrections
from kb.store.database import Connection

_CHUNK_BUGS, _BATCH_BUGS = 128, 2048


def reindex(connection: Connection, progress: Progress | None) -> int:
    """In the caller's one transaction, so that readers never see half an index."""
    repair.reset(connection)
    for correction in Corrections(connection).of_kind("noise", "means"):
        with suppress(InputError):  # Newer rules may see several errors in the line; it keeps its old one.
            repair.set_signature(connection, correction.id, line_signature(correction.value))
    IndexWriter(connection).clear()
    keys = reading.keys(connection)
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


def _reworked(connection: Connection, workers: Workers, keys: list[str]) -> Iterator[tuple[Job, Prepared]]:
    corrections = Corrections(connection)
    for start in range(0, len(keys), _CHUNK_BUGS):
        jobs = [Job(key, []) for key in keys[start : start + _CHUNK_BUGS]]
        commit.brief(connection, jobs, corrections)
        yield from workers.submit(jobs)
    yield from workers.drain()
