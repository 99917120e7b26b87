"""One signature, and the bugs and releases that show it."""

from sqlite3 import Connection, Row

from kb.store.site.bugs import SUMMARY

NOISE = "(SELECT signature FROM corrections WHERE kind = 'noise')"
_SHOWING = "(SELECT bug_id FROM bug_signatures WHERE signature_id = ?)"


def signature(sql: Connection, number: int) -> Row | None:
    query = f"SELECT text, sample, text IN {NOISE} AS noise FROM signatures JOIN bug_signatures"
    found: Row | None = sql.execute(f"{query} ON signature_id = id WHERE id = ? LIMIT 1", [number]).fetchone()
    return found


def bugs_showing(sql: Connection, number: int) -> list[Row]:
    return sql.execute(f"{SUMMARY} WHERE id IN {_SHOWING} ORDER BY created DESC, key", [number]).fetchall()


def releases_showing(sql: Connection, number: int) -> list[Row]:
    return sql.execute(
        "SELECT versions.version, count(DISTINCT bug_id) AS bugs, min(created) AS first, max(created) AS last"
        f" FROM versions JOIN bugs ON id = bug_id WHERE bug_id IN {_SHOWING} AND +kind = 'affected'"
        " GROUP BY 1 ORDER BY bugs DESC, last DESC",
        [number],
    ).fetchall()
