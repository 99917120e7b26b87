"""Is the file sound, and does the index agree with the bugs?"""

from kb.index.audit import index_faults
from kb.intake import rules
from kb.results import CheckReport, Progress
from kb.search.rank import model
from kb.store import reading, repair, sources
from kb.store.database import Connection


def check(connection: Connection, progress: Progress | None) -> CheckReport:
    outdated = rules.are_outdated(connection)
    faults = repair.damage(connection)
    if not faults:
        found = [
            *repair.table_faults(connection),
            *index_faults(connection, progress, recompute=not outdated),
        ]
        faults = [f"{fault}; `bugkb reindex` mends this" for fault in found]
    bugs = len(reading.row_ids(connection))
    synced, ranker = sources.statuses(connection), model.is_outdated(connection)
    return CheckReport(repair.format_of(connection), bugs, faults, outdated, synced, ranker)
