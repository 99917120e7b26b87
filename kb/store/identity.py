"""Which bug a reference or a link means."""

from collections.abc import Collection
from sqlite3 import Connection

from ingest.keys import LOCAL, UNNUMBERED, make_key, split_key
from ingest.references import bare_id, spelled_key
from kb.errors import AmbiguousBugError
from kb.store.corrections import Corrections
from kb.store.sql import IN_LIST, as_list, column


def named(connection: Connection, number: str) -> list[tuple[int, str, str]]:
    """Row id, key and tracker of every bug with this id, then of those with it as an alias."""
    return connection.execute(
        "SELECT id, key, tracker FROM (SELECT id, key, tracker, 0 AS aliased FROM bugs WHERE number = ?1"
        " UNION ALL SELECT id, key, tracker, 1 FROM aliases JOIN bugs ON bugs.id = bug_id WHERE alias = ?1)"
        " GROUP BY id ORDER BY min(aliased), key",
        (number.encode(errors="replace").decode(),),
    ).fetchall()


def reach(connection: Connection, tracker: str, number: str) -> tuple[int, str] | None:
    """The tracker's own bug of that number or, if it is not held, a local one."""
    if number.startswith(UNNUMBERED):
        query = "SELECT id, key FROM bugs WHERE key = ?"
        unnumbered: tuple[int, str] | None = connection.execute(
            query, (make_key(tracker, number),)
        ).fetchone()
        return unnumbered
    found = named(connection, number)
    # Every GitHub repository counts from 1, so its numbers say nothing about a local bug.
    for wanted in (tracker,) if "/" in tracker else (tracker, LOCAL):
        for bug_id, key, owner in found:
            if owner == wanted:
                return bug_id, key
    return None


def linked_bug(
    connection: Connection, tracker: str, number: str, product: str | None = None
) -> tuple[int, str] | None:
    """A copied page often names no tracker, while the bug that it cites was exported with one."""
    if (own := reach(connection, tracker, number)) or tracker != LOCAL:
        return own
    found = [(bug_id, key) for bug_id, key, owner in named(connection, number) if "/" not in owner]
    if len(found) != 1:
        return None
    (theirs,) = column(connection, "SELECT product FROM bugs WHERE id = ?", found[0][0])
    return None if product and theirs and product.casefold() != theirs.casefold() else found[0]


def as_key(ref: str, corrections: Corrections) -> str | None:
    """The key that a reference spells out, if it names its tracker."""
    key = spelled_key(ref)
    return key and corrections.key(key)


def find(connection: Connection, ref: str | int, corrections: Corrections) -> tuple[int, str] | None:
    """Row id and key for a key, an address, an alias or a bare id."""
    text = str(ref).strip().encode(errors="replace").decode()
    if key := as_key(text, corrections):
        return reach(connection, *split_key(key))
    if text.startswith(UNNUMBERED):
        return reach(connection, corrections.tracker(LOCAL), text)
    if "://" in text:
        query = "SELECT id, key, tracker FROM bugs WHERE url = ?"
        found = connection.execute(query, (text,)).fetchall()
    else:
        found = named(connection, text) or named(connection, bare_id(text))
    if len(found) > 1:
        raise AmbiguousBugError(text, [key for _, key, _ in found])
    return found[0][:2] if found else None


def resolve_links(connection: Connection, bug_ids: Collection[int], corrections: Corrections) -> set[str]:
    """Point the links from these bugs, and those that may mean them, at what is held now.

    Gives the keys at the ends of every link that moved.
    """
    ids = as_list(bug_ids)
    columns = "SELECT links.rowid, key, product, read_tracker, read_number, target, target_id"
    links = f"{columns} FROM links JOIN bugs ON bugs.id = bug_id"
    moved: set[str] = set()
    for rowid, source, product, tracker, number, target, target_id in connection.execute(
        f"{links} WHERE bug_id {IN_LIST} UNION {links} WHERE target_id {IN_LIST}"
        f" UNION {links} WHERE read_number IN (SELECT number FROM bugs WHERE id {IN_LIST}"
        f" UNION SELECT alias FROM aliases WHERE bug_id {IN_LIST})"
        f" UNION {links} WHERE target IN (SELECT key FROM bugs WHERE id {IN_LIST})",
        (ids,) * 5,
    ).fetchall():
        tracker = corrections.tracker(tracker)
        reached = linked_bug(connection, tracker, number, product) or (None, make_key(tracker, number))
        if reached != (target_id, target):
            connection.execute(
                "UPDATE links SET target_id = ?, target = ? WHERE rowid = ?", (*reached, rowid)
            )
            moved |= {source, target, reached[1]}
    return moved


def is_linked(connection: Connection, key: str) -> bool:
    return bool(column(connection, "SELECT 1 FROM links WHERE target = ? LIMIT 1", key))


def linking(connection: Connection) -> list[int]:
    return column(connection, "SELECT DISTINCT bug_id FROM links")


def on_tracker(connection: Connection, tracker: str) -> list[int]:
    return column(connection, "SELECT id FROM bugs WHERE tracker = ? ORDER BY id", tracker)


def moved_issues(connection: Connection, keys: Collection[str]) -> list[tuple[int, int]]:
    """Row ids: each of these Jira issues, with a held one that is the same issue in another project.

    An issue that was stored without Jira's own number is known by its filing time, reporter and title.
    """
    pairs = (
        f"SELECT new.id, old.id FROM bugs new, bugs old WHERE new.key {IN_LIST} AND +old.tracker ="
        f" new.tracker"
        " AND +old.product != new.product AND"
    )
    reporter = "(SELECT name FROM people WHERE role = 'reporter' AND bug_id = {}.id)".format
    return connection.execute(
        f"{pairs} old.internal_id = new.internal_id"
        " AND coalesce(abs(julianday(old.created) - julianday(new.created)), 0) < 1"
        f" UNION {pairs} old.number IN (SELECT alias FROM aliases WHERE bug_id = new.id)"
        f" UNION {pairs} old.id IN (SELECT bug_id FROM aliases WHERE alias = new.number)"
        " AND +old.internal_id IS NOT NULL"
        f" UNION {pairs} old.created = new.created AND +old.internal_id IS NULL AND old.title = new.title"
        f" AND old.number GLOB '*-*' AND {reporter('old')} = {reporter('new')}",
        (as_list(keys),) * 4,
    ).fetchall()
