"""The bugs whose description or comments hold the line that identifies a failure."""

from collections.abc import Collection
from sqlite3 import Connection

from ingest.runs.identity import ids_in
from kb.store.sql import IN_LIST, as_list, column

_POSTS_WITH = """
SELECT id, description FROM bugs WHERE id IN (SELECT rowid FROM bugs_fts WHERE bugs_fts MATCH ?1)
UNION ALL
SELECT bug_id, text FROM comments WHERE id IN (SELECT rowid FROM comments_fts WHERE comments_fts MATCH ?1)
AND coalesce(unixepoch(created) < ?2, 1)
"""
_POSTS_OF = f"""
SELECT description FROM bugs WHERE id {IN_LIST} AND description LIKE '%bugkb%'
UNION ALL SELECT text FROM comments WHERE bug_id {IN_LIST} AND text LIKE '%bugkb%'
"""


def holders(connection: Connection, failure: str, cutoff: float) -> list[int]:
    """The bugs that hold this failure's line, but for comments from the cutoff on."""
    former = column(connection, "SELECT former FROM kb_former_ids WHERE failure = ?", failure)
    wanted = {failure, *former}
    words = " OR ".join(f'"{word}"' for word in wanted)
    posts = connection.execute(_POSTS_WITH, (words, cutoff))
    return sorted({bug_id for bug_id, text in posts if wanted.intersection(ids_in(text or ""))})


def held_by(connection: Connection, bug_ids: Collection[int]) -> set[str]:
    """The ids in the lines that these bugs hold."""
    posts = column(connection, _POSTS_OF, as_list(bug_ids), as_list(bug_ids))
    return {failure for text in posts for failure in ids_in(text)}


def present_ids(connection: Connection, failures: Collection[str]) -> list[str]:
    """The ids that newer rules have given to these failures."""
    return column(connection, f"SELECT failure FROM kb_former_ids WHERE former {IN_LIST}", as_list(failures))


def rename(connection: Connection, former: str, failure: str) -> None:
    """The former id stands in trackers and in links, so it goes on naming the failure."""
    connection.execute(
        "INSERT OR IGNORE INTO kb_former_ids (failure, former)"
        " SELECT ?1, ?2 UNION SELECT ?1, former FROM kb_former_ids WHERE failure = ?2",
        (failure, former),
    )


def open_first(connection: Connection, bug_ids: Collection[int]) -> list[int]:
    """The open bugs from the oldest, then the others from the last closed. A duplicate is as its master."""
    return column(
        connection,
        f"""
        SELECT id FROM (
            SELECT own.id, own.created, coalesce(master.closed, master.updated, own.created) AS ended,
                bug_state(master.status, master.resolution) AS state,
                bug_closed(master.status, master.resolution) AS is_closed
            FROM bugs own LEFT JOIN bugs master ON master.key = own.master WHERE own.id {IN_LIST}
        )
        ORDER BY state != 'open', is_closed, iif(state = 'open', created, NULL), ended DESC, id
        """,
        as_list(bug_ids),
    )
