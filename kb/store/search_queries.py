"""What the search, its training and its evaluation ask of the tables."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from sqlite3 import Connection

from ingest.versions import same_release
from kb.store.sql import IN_LIST, as_list, column

_UNLINKED = (
    "SELECT id FROM bugs own WHERE family = key AND resolution IS NOT 'DUPLICATE' AND created IS NOT NULL"
    " AND NOT EXISTS (SELECT 1 FROM bugs WHERE family = own.family AND id != own.id)"
)


def keys(connection: Connection, bug_ids: Iterable[int]) -> dict[int, str]:
    return dict(connection.execute(f"SELECT id, key FROM bugs WHERE id {IN_LIST}", (as_list(bug_ids),)))


def signatures_before(
    connection: Connection, bug_ids: Collection[int], cutoff: float
) -> Iterator[tuple[str, int, str, int | None]]:
    """Text, bug, sample and comment of each signature, but for those in comments from the cutoff on."""
    return connection.execute(
        "SELECT signatures.text, own.bug_id, sample, comment FROM bug_signatures own"
        " JOIN signatures ON signatures.id = signature_id"
        " LEFT JOIN comments ON comments.bug_id = own.bug_id AND comments.position = comment"
        f" WHERE own.bug_id {IN_LIST} AND coalesce(unixepoch(comments.created) < ?, 1)"
        " ORDER BY own.bug_id, own.position",
        (as_list(bug_ids), cutoff),
    )


def reported_in(connection: Connection, version: str) -> list[int]:
    """The bugs that name this version as affected or, if none does, a version of the same release."""
    query = f"SELECT bug_id FROM versions WHERE kind = 'affected' AND version {IN_LIST}"
    if exact := column(connection, query, as_list([version])):
        return exact
    names = column(connection, "SELECT DISTINCT version FROM versions WHERE kind = 'affected'")
    return column(connection, query, as_list(name for name in names if same_release(version, name)))


def duplicates(connection: Connection, most: int) -> list[int]:
    """The latest bugs whose family was known when they were filed, oldest first. Clones are too easy."""
    return column(
        connection,
        "SELECT id FROM bugs later"
        " WHERE created > (SELECT min(created) FROM bugs WHERE family = later.family)"
        " AND NOT EXISTS (SELECT 1 FROM links WHERE bug_id = later.id AND kind = 'clone_of')"
        " AND NOT EXISTS (SELECT 1 FROM links WHERE target_id = later.id AND kind = 'has_clone')"
        " ORDER BY created DESC, key LIMIT ?",
        most,
    )[::-1]


def unlinked_between(connection: Connection, among: Sequence[int]) -> list[int]:
    """The bugs of no family that were filed in the time of those in `among`, oldest first."""
    query = f"SELECT min(created), max(created) FROM bugs WHERE id {IN_LIST}"
    span = connection.execute(query, (as_list(among),)).fetchone()
    return column(connection, f"{_UNLINKED} AND created BETWEEN ? AND ? ORDER BY created, key", *span)


def unlinked_of(connection: Connection, among: Iterable[str]) -> list[int]:
    return column(connection, f"{_UNLINKED} AND key {IN_LIST}", as_list(among))


def reports(connection: Connection) -> Iterator[tuple[int, str]]:
    """Each bug's row id, and its title and description as one text."""
    return connection.execute(
        "SELECT id, coalesce(title, '') || char(10) || coalesce(description, '') FROM bugs ORDER BY id"
    )


def linking_times(connection: Connection) -> Iterator[tuple[int, int]]:
    """When each duplicate joined its family: at its closing or, if that is not known, at its filing."""
    return connection.execute(
        "SELECT id, unixepoch(coalesce(closed, created)) FROM bugs"
        " WHERE master != key AND created IS NOT NULL"
    )


def with_signatures(connection: Connection, among: Sequence[int]) -> list[int]:
    """Those of these bugs whose description holds an error."""
    query = f"SELECT bug_id FROM bug_signatures WHERE bug_id {IN_LIST} AND comment = 0"
    found = set(column(connection, query, as_list(among)))
    return [bug_id for bug_id in among if bug_id in found]


def titles(connection: Connection, bug_ids: Iterable[int]) -> dict[int, str]:
    query = f"SELECT id, title FROM bugs WHERE id {IN_LIST} AND title NOT NULL"
    return dict(connection.execute(query, (as_list(bug_ids),)))
