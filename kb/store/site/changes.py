"""Changes as people type them: `owner/repo#418`, an address, a hash or a revision."""

import re
from sqlite3 import Connection

from ingest.references import typed_change


def change_needle(typed: object) -> str | None:
    """Stands in the address of every change that may be meant, so that SQL can pass over the others."""
    wanted = typed_change(str(typed))
    return wanted.needle if wanted else None


def names_change(typed: object, url: object, revision: object) -> bool:
    wanted, names = typed_change(str(typed)), (str(url).lower(), f"revision:{revision}")
    return wanted is not None and any(re.search(wanted.pattern, name) for name in names)


def is_held_change(sql: Connection, typed: str) -> bool:
    query = (
        "SELECT 1 FROM every_change WHERE (instr(lower(url), ?2) OR revision = ?2)"
        " AND names_change(?1, url, revision)"
    )
    typed = typed.encode(errors="replace").decode()
    return bool((needle := change_needle(typed)) and sql.execute(query, (typed, needle)).fetchone())
