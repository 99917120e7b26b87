"""What follows when text has left the base as private or deleted: all that was derived from it goes too."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime

from ingest.keys import make_key
from kb.index.writer import IndexWriter
from kb.intake import commit, marking
from kb.intake.merge import last_activity
from kb.intake.prepare import Job, Prepared
from kb.store import corrections, reading, repair, sources, withheld
from kb.store.corrections import Corrections
from kb.store.database import Connection, note_deleted_text


def settle(connection: Connection, done: Sequence[tuple[Job, Prepared]]) -> list[str]:
    """Runs in the transaction that wrote these bugs. Gives the former keys under which it removed some."""
    if keys := {job.key for job, prepared in done if prepared.has_erased}:
        _remove_traces(connection, keys)
    # A Jira issue that is moved into a restricted project is held under the key that it had.
    restricted = [job.copies[0] for job, prepared in done if prepared.is_kept_out and job.copies[0].private]
    former = sources.held(connection, (make_key(b.tracker, alias) for b in restricted for alias in b.aliases))
    moved = [key for key, (_, is_private) in former.items() if not is_private]
    if moved:
        remove(connection, moved)
    marking.follow_bugs(connection, may_hide=bool(keys))
    return moved


def remove(connection: Connection, keys: Collection[str]) -> None:
    """Take out whole bugs, until their tracker shows them again."""
    bug_ids = [bug_id for bug_id, _ in sources.held(connection, keys).values()]
    for bug in reading.load(connection, bug_ids).values():
        parts = withheld.load(connection, [bug.key])[bug.key]
        parts[withheld.WHOLE_BUG] = last_activity(bug) or datetime.now(UTC)
        withheld.save(connection, bug.key, parts)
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
