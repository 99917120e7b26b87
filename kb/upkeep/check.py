"""Is the file sound, and does the index agree with the bugs?"""

from kb.index.audit import index_faults
from kb.intake import rules
from kb.results import CheckReport, Progress
from kb.search.rank import model
from kb.store import reading, repair, sources
from kb.store.database import Database


def check(database: Database, progress: Progress | None) -> CheckReport:
    """Of an older file, it is the migrated copy that is checked."""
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
