"""The database's side of a job: what is read before it, and the writing of its result."""

from collections.abc import Collection, Sequence
from itertools import zip_longest

from kb.index.document import Document
from kb.index.writer import IndexWriter
from kb.intake import rules
from kb.intake.prepare import Job, Prepared, prepare_all
from kb.intake.screening import RESTRICTED
from kb.store import copies, families, identity, privacy, reading, writing
from kb.store.corrections import Corrections
from kb.store.database import Connection
from kb.store.writing import BugRows


def brief(connection: Connection, jobs: Sequence[Job], corrections: Corrections) -> None:
    """Give each job what is stored of its bug."""
    held = copies.revisions(connection, [job.key for job in jobs])
    ids = [bug_id for bug_id, _ in held.values()]
    stored = reading.load_stated(connection, ids) if ids else {}
    seen: dict[int, set[int]] = {}
    for bug_id, digest, _ in copies.merged(connection, ids):
        seen.setdefault(bug_id, set()).add(digest)
    private = privacy.load_withheld(connection, [job.key for job in jobs])
    for job in jobs:
        job.withheld = private[job.key]
        job.bug_id, job.revision = held.get(job.key, (None, None))
        job.stored = stored.get(job.bug_id or 0)
        job.seen = seen.get(job.bug_id or 0, set())
        job.corrections = corrections.of_bug(job.key)


def commit(connection: Connection, finished: Sequence[tuple[Job, Prepared]]) -> list[tuple[Job, Prepared]]:
    """Write the results. A job whose bug has changed since it was briefed is done again, here."""
    corrections = Corrections(connection)
    rules.record(connection, everything_reworked=False)
    held = copies.revisions(connection, [job.key for job, _ in finished])
    private = privacy.load_withheld(connection, [job.key for job, _ in finished])
    next_id = writing.next_id(connection)
    contents: dict[int, tuple[BugRows, Document]] = {}
    merged: list[tuple[int, int, str]] = []
    written: set[str] = set()
    leaving: list[int] = []
    done = []
    again = []
    for job, prepared in finished:
        if job.key in corrections.forgotten:
            continue
        stale = (
            held.get(job.key, (None, None)) != (job.bug_id, job.revision) or job.withheld != private[job.key]
        )
        if stale or job.key in written or job.corrections != corrections.of_bug(job.key):
            again.append(job)
            written.add(job.key)
            continue
        if prepared.withheld is not None:
            privacy.save_withheld(connection, job.key, prepared.withheld)
            written.add(job.key)
        if job.bug_id and prepared.removed[RESTRICTED]:
            leaving.append(job.bug_id)
            written.add(job.key)
        bug_id = job.bug_id or next_id
        next_id = max(next_id, bug_id + 1)
        if prepared.content:
            contents[bug_id] = prepared.content
            written.add(job.key)
        merged += [(bug_id, digest, job.read_tracker) for digest in prepared.digests]
        done.append((job, prepared))
    if contents:
        former_relatives = families.family_keys(connection, contents)
        writing.write(connection, {bug_id: rows for bug_id, (rows, _) in contents.items()})
        IndexWriter(connection).put({bug_id: doc for bug_id, (_, doc) in contents.items()})
        relate(connection, contents, former_relatives, corrections)
    copies.add(connection, merged)
    if leaving:
        remove(connection, leaving)
    return done + work_here(connection, again)


def work_here(connection: Connection, jobs: Sequence[Job]) -> list[tuple[Job, Prepared]]:
    """Brief, prepare and commit inside the caller's transaction; jobs for one bug go in turn."""
    turns: dict[str, list[Job]] = {}
    for job in jobs:
        turns.setdefault(job.key, []).append(job)
    done = []
    for turn in zip_longest(*turns.values()):
        batch = [job for job in turn if job]
        brief(connection, batch, Corrections(connection))
        possible = [job for job in batch if job.stored or (job.copies and job.origin != "supplement")]
        done += commit(connection, list(zip(possible, prepare_all(possible), strict=True)))
    return done


def remove(connection: Connection, bug_ids: list[int]) -> None:
    """Links from other bugs stay, as stubs."""
    corrections = Corrections(connection)
    around = families.family_keys(connection, bug_ids)
    IndexWriter(connection).remove(bug_ids)
    linking = writing.delete(connection, bug_ids)
    relate(connection, linking, around, corrections)


def relate(
    connection: Connection, bug_ids: Collection[int], also: Collection[str], corrections: Corrections
) -> None:
    """Resolve these bugs' links, and work out their families and those around the keys in `also`.

    `corrections` are as they stood before the bugs changed.
    """
    moved = identity.resolve_links(connection, bug_ids, corrections)
    keys = {*also, *moved, *families.family_keys(connection, bug_ids)}
    IndexWriter(connection).set_families(families.refresh(connection, keys, corrections))
    if corrections.withdrawals:  # Each holds for a whole family, which a bug may have joined or left.
        work_here(
            connection, [Job(key, []) for key in sorted(Corrections(connection).differ_for(corrections))]
        )
