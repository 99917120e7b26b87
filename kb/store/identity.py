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


def _reach_from_local(connection: Connection, number: str, product: str | None) -> tuple[int, str] | None:
    """A copied page often names no tracker, while the bug that it cites was exported with one."""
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
        reached: tuple[int | None, str] | None = reach(connection, tracker, number)
        if reached is None and tracker == LOCAL:
            reached = _reach_from_local(connection, number, product)
        reached = reached or (None, make_key(tracker, number))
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


def change_urls(connection: Connection, key: str) -> list[str]:
    return column(connection, "SELECT changes.url FROM changes JOIN bugs ON id = bug_id WHERE key = ?", key)
