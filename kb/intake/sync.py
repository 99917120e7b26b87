"""Live sync: each batch is stored before its cursor, so that an interruption loses nothing."""

from datetime import datetime

from ingest.errors import InputError, SyncError
from ingest.model import Problem
from ingest.trackers import Source, fetch
from kb.intake.run import Run
from kb.results import IngestReport, Progress
from kb.store import sources
from kb.store.database import Database


def sync(
    database: Database,
    source: Source | None,
    *,
    since: datetime | None,
    include_private: bool,
    progress: Progress | None,
) -> IngestReport:
    """Fetch one source, or every known one. A failure is raised only if nothing else was achieved."""
    with database.reading() as connection:
        wanted = [source] if source else [Source.from_json(text) for text in sources.known(connection)]
    if not wanted:
        raise InputError("no tracker has been synced yet; give its address, as in `bugkb sync URL`")
    failures = []
    with Run(database, tracker=None, include_private=include_private) as run:
        for each in wanted:
            name = each.to_json()
            with database.reading() as connection:
                cursor = sources.cursor(connection, name)
            try:
                for batch in fetch(each, cursor, since=since, include_private=include_private):
                    run.take(batch.records)
                    with database.writing() as connection:
                        sources.advance(connection, name, each.label, batch.cursor)
                    if progress:
                        progress(run.read, None)
                with database.writing() as connection:
                    sources.finish(connection, name)
            except SyncError as error:
                failures.append(Problem(each.label, None, str(error)))
        run.take(failures)
    if len(failures) == len(wanted) and not run.read:
        raise SyncError("; ".join(failure.cause for failure in failures))
    return run.report()
