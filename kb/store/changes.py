"""Pull requests and commits, looked up across bugs; and those of bugs that are only stubs."""

import re
from collections.abc import Iterable
from sqlite3 import Connection
from typing import NamedTuple

from ingest.keys import split_key
from ingest.model import Bug, Change, CitedCause, CitedFix, as_utc
from ingest.references import change_id, typed_change
from kb.store import identity
from kb.store.corrections import BY_CORRECTION
from kb.store.reading import FAMILY_KINDS
from kb.store.sql import IN_LIST, as_list, column


class ChangeRole(NamedTuple):
    """What a change is to the bug of that key."""

    key: str
    url: str
    role: str
    """A change's own role, or `proposed`."""
    state: str | None
    release: str | None


def change_needle(typed: object) -> str | None:
    """Stands in the address of every change that may be meant, so that SQL can pass over the others."""
    wanted = typed_change(str(typed))
    return wanted.needle if wanted else None


def names_change(typed: object, url: object, revision: object) -> bool:
    """Whether `owner/repo#418`, an address, a hash or a revision, as a person typed it, means this change."""
    wanted = typed_change(str(typed))
    names = (str(url).lower(), f"revision:{revision}")
    return wanted is not None and any(re.search(wanted.pattern, name) for name in names)


def bugs_fixed_by(connection: Connection, typed: str) -> list[int]:
    query = "SELECT bug_id, url, revision FROM changes WHERE role = 'fix'"
    query += " AND (instr(lower(url), ?1) OR revision = ?1)"
    rows = connection.execute(query, (change_needle(typed),))
    return [bug_id for bug_id, url, revision in rows if names_change(typed, url, revision)]


def of_owner(connection: Connection, owner: str) -> list[str]:
    """The addresses of the changes in one owner's repositories, the latest stored first."""
    query = "SELECT url FROM changes WHERE instr(lower(url), lower(?)) ORDER BY rowid DESC"
    return column(connection, query, f"/{owner}/")


def naming(connection: Connection, typed: str) -> list[ChangeRole]:
    """Every bug, held or not, that names the change. Those that it fixed come first."""
    query = """
        SELECT key, changes.url, iif(proposed, 'proposed', role), state, release, revision
        FROM changes CROSS JOIN bugs ON id = bug_id WHERE instr(lower(changes.url), ?1) OR revision = ?1
        UNION ALL
        SELECT key, url, role, state, release, revision
        FROM stub_changes WHERE instr(lower(url), ?1) OR revision = ?1
    """
    needle = change_needle(typed)
    rows = connection.execute(query, (needle,)).fetchall() if needle else []
    found = [ChangeRole(*row) for *row, revision in rows if names_change(typed, row[1], revision)]
    return sorted(found, key=lambda one: one.role != "fix")


def cited_fixes(connection: Connection) -> list[CitedFix]:
    """The commits and revisions that bugs give as their fix, for a clone's history to say more of."""
    rows = connection.execute(
        "SELECT key, iif(revision IS NULL, changes.url, 'revision:' || revision), created, updated"
        " FROM changes JOIN bugs ON id = bug_id"
        " WHERE (role = 'fix' OR spans IS NOT NULL) AND role != 'cause' AND evidence IS NOT ?",
        (BY_CORRECTION,),
    )
    return [
        CitedFix(key, url, as_utc(created), as_utc(updated))
        for key, url, created, updated in rows
        if "/" not in change_id(url)
    ]


def cited_causes(connection: Connection) -> list[CitedCause]:
    """What a clone says of one is kept as public, so those that a private comment names are left out."""
    rows = connection.execute(
        "SELECT key, changes.url FROM changes JOIN bugs ON id = bug_id"
        " WHERE role = 'cause' AND evidence IS NOT ? AND NOT EXISTS (SELECT 1 FROM comments"
        " WHERE comments.bug_id = changes.bug_id AND comments.position = comment AND comments.private)",
        (BY_CORRECTION,),
    )
    return [CitedCause(*row) for row in rows]


def stubs_named(connection: Connection, number: str) -> list[tuple[str, str]]:
    """Key and tracker of each duplicate, clone or original of this id that is linked but not held."""
    query = f"SELECT DISTINCT target FROM links WHERE read_number = ? AND kind IN {FAMILY_KINDS}"
    keys = column(connection, f"{query} AND +target_id IS NULL", number)
    return [(key, split_key(key)[0]) for key in keys]


def keep_for_stubs(connection: Connection, found: Iterable[tuple[str, Iterable[Change]]]) -> None:
    connection.executemany(
        "INSERT OR REPLACE INTO stub_changes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [
            (key, c.url, c.role, c.evidence, c.state, c.release, c.revision, c.clone, c.spans)
            for key, made in found
            for c in made
        ],
    )


def of_stubs(connection: Connection, keys: Iterable[str]) -> dict[str, Bug]:
    """Each stub that has changes, as a bug that holds nothing else."""
    found: dict[str, list[Change]] = {}
    query = "SELECT key, url, role, evidence, state, release, revision, clone, spans FROM stub_changes"
    rows = connection.execute(f"{query} WHERE key {IN_LIST}", (as_list(keys),))
    for key, url, role, evidence, state, release, revision, clone, spans in rows:
        change = Change(
            url, role, evidence, state=state, release=release, revision=revision, clone=clone, spans=spans
        )
        found.setdefault(key, []).append(change)
    return {k: Bug(tracker=split_key(k)[0], id=split_key(k)[1], changes=v) for k, v in found.items()}


def take_from_stubs(connection: Connection) -> list[tuple[str, Bug]]:
    """The changes of stubs that have since been ingested, by the key under which each is held."""
    stubs = column(connection, "SELECT DISTINCT key FROM stub_changes")
    held = {key: found[1] for key in stubs if (found := identity.linked_bug(connection, *split_key(key)))}
    arrived = of_stubs(connection, held)
    connection.execute(f"DELETE FROM stub_changes WHERE key {IN_LIST}", (as_list(held),))
    return [(held[key], bug) for key, bug in arrived.items()]
