"""What follows from a bug's arrival: it may be a held issue under a new key, or a stub with known fixes."""

from collections.abc import Sequence
from dataclasses import replace

from ingest.model import Bug
from kb.intake import commit
from kb.intake.merge import is_newer, merge
from kb.intake.prepare import Job, Prepared
from kb.store import changes, corrections, identity, reading, withheld
from kb.store.database import Connection


def settle(connection: Connection, done: Sequence[tuple[Job, Prepared]]) -> None:
    """Runs in the transaction that wrote these bugs."""
    written = {job.key: (job, prepared) for job, prepared in done if prepared.content}
    movable = [key for key, (job, _) in written.items() if any(copy.internal_id for copy in job.copies)]
    for pair in identity.moved_issues(connection, movable):
        if len(copies := reading.load_stated(connection, pair)) < 2:
            continue  # It moved twice, and one of these has been joined already.
        arrived, held = (copies[bug_id] for bug_id in pair)
        stays = _join(connection, dict(zip(pair, (arrived, held), strict=True)))
        job, prepared = written[arrived.key]
        if job.stored is None:  # For the report: no bug was added.
            job.stored, prepared.changed = held, stays != held
    jobs = [Job(key, [stub], "supplement") for key, stub in changes.take_from_stubs(connection)]
    commit.run_here(connection, jobs)


def _join(connection: Connection, copies: dict[int, Bug]) -> Bug:
    """One bug under the newer key, with the older as an alias."""
    (old_id, old), (_, new) = copies.items()
    if old.id not in new.aliases and (new.id in old.aliases or is_newer(old, new)):
        (_, new), (old_id, old) = copies.items()
    aliases = dict.fromkeys(name for name in (*new.aliases, *old.aliases, old.id) if name and name != new.id)
    joined = replace(merge(new, old, newer=False), aliases=list(aliases))
    commit.remove(connection, [old_id])
    corrections.rekey(connection, old.key, new.key)
    withheld.rekey(connection, old.key, new.key)
    commit.run_here(connection, [Job(new.key, [joined], "supplement"), Job(new.key, [])])
    return joined
