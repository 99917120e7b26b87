"""What follows from a write, beyond the bugs that were written.

A bug that arrives may be a held issue under a new key, or a stub whose fixes are known. When text leaves
as private or deleted, all that was derived from it goes too.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from ingest.keys import make_key
from ingest.model import Bug
from kb.index.writer import IndexWriter
from kb.intake import commit, marking
from kb.intake.merge import is_newer, last_activity, merge
from kb.intake.prepare import Job, Prepared
from kb.store import changes, corrections, identity, privacy, reading, repair, sources
from kb.store.corrections import Corrections
from kb.store.database import Connection, note_deleted_text


def settle_arrivals(connection: Connection, done: Sequence[tuple[Job, Prepared]]) -> None:
    """Runs in the transaction that wrote these bugs."""
    written = {job.key: (job, prepared) for job, prepared in done if prepared.content}
    movable = [key for key, (job, _) in written.items() if any(copy.internal_id for copy in job.copies)]
    for pair in identity.moved_issues(connection, movable):
        if len(copies := reading.load_stated(connection, pair)) < 2:
            continue  # It moved twice, and one of these has been joined already.
        arrived, held = (copies[bug_id] for bug_id in pair)
        stays = _join(connection, dict(zip(pair, (arrived, held), strict=True)))
        job, prepared = written[arrived.key]
        if job.stored is None:  # The report must not count it as added.
            job.stored = held
            prepared.changed = stays != held
    jobs = [Job(key, [stub], "supplement") for key, stub in changes.take_from_stubs(connection)]
    commit.work_here(connection, jobs)


def _join(connection: Connection, copies: dict[int, Bug]) -> Bug:
    """One bug under the newer key, with the older as an alias."""
    (old_id, old), (_, new) = copies.items()
    if old.id not in new.aliases and (new.id in old.aliases or is_newer(old, new)):
        (_, new), (old_id, old) = copies.items()
    aliases = dict.fromkeys(name for name in (*new.aliases, *old.aliases, old.id) if name and name != new.id)
    joined = replace(merge(new, old, newer=False), aliases=list(aliases))
    commit.remove(connection, [old_id])
    corrections.rekey(connection, old.key, new.key)
    privacy.rekey_withheld(connection, old.key, new.key)
    commit.work_here(connection, [Job(new.key, [joined], "supplement"), Job(new.key, [])])
    return joined


def settle_departures(connection: Connection, done: Sequence[tuple[Job, Prepared]]) -> list[str]:
    """Runs in the transaction that wrote these bugs. Gives the former keys under which it removed some."""
    if keys := {job.key for job, prepared in done if prepared.has_erased}:
        _remove_traces(connection, keys)
    # A Jira issue that is moved into a restricted project is held under the key that it had.
    restricted = [job.copies[0] for job, prepared in done if prepared.is_kept_out and job.copies[0].private]
    former = sources.held(connection, (make_key(b.tracker, alias) for b in restricted for alias in b.aliases))
    moved = [key for key, (_, is_private) in former.items() if not is_private]
    if moved:
        withhold_bugs(connection, moved)
    marking.follow_bugs(connection, may_hide=bool(keys))
    return moved


def withhold_bugs(connection: Connection, keys: Collection[str]) -> None:
    """Take out whole bugs, until their tracker shows them again."""
    bug_ids = [bug_id for bug_id, _ in sources.held(connection, keys).values()]
    for bug in reading.load(connection, bug_ids).values():
        parts = privacy.load_withheld(connection, [bug.key])[bug.key]
        parts[privacy.WHOLE_BUG] = last_activity(bug) or datetime.now(UTC)
        privacy.save_withheld(connection, bug.key, parts)
    commit.remove(connection, bug_ids)
    _remove_traces(connection, keys)
    marking.follow_bugs(connection, may_hide=True)


def _remove_traces(connection: Connection, keys: Collection[str]) -> None:
    """A bug's own rows and index entries were written anew. This clears what stands elsewhere."""
    held = reading.load(connection, [bug_id for bug_id, _ in sources.held(connection, keys).values()])
    texts = {
        bug.key: "\n".join([*bug.thread(), *(field.text for field in bug.fields)]) for bug in held.values()
    }
    repair.drop_pairs(connection, list(held))
    for bug_id, bug in held.items():
        sources.keep_downloads(connection, bug_id, [file.id for file in bug.attachments], texts[bug.key])
    current = Corrections(connection)
    for mark_id, subject, quotation in corrections.quotations(connection):
        key = current.key(subject)
        if key in keys and not corrections.holds(texts.get(key, ""), quotation):
            corrections.seal(connection, mark_id, quotation)
    IndexWriter(connection).drop_unused_terms()
    note_deleted_text(connection)
