"""What the site says of the whole base: the home page's figures."""

from datetime import UTC, date, datetime, timedelta
from sqlite3 import Connection, Row
from typing import Any

from ingest.logs import informativeness
from ingest.runs import SAYS_SOMETHING
from kb.store.listing import DUPLICATES, state_key, state_keys
from kb.store.site.bugs import NOISE
from kb.store.sql import IN_LIST, column

_CHART_ROWS = 10
_RECENT_DAYS = (30, 90, 365)
"""A quiet tracker needs a longer time for any error to be seen twice."""

_TOTALS = """
SELECT (SELECT count(*) FROM bugs) AS bugs,
       (SELECT count(DISTINCT family) FROM bugs) AS families,
       (SELECT count(*) FROM signatures) AS signatures,
       (SELECT count(DISTINCT bug_id) FROM changes WHERE role = 'fix') AS fixes,
       (SELECT count(DISTINCT bug_id) FROM workarounds) AS workarounds,
       (SELECT max(created) FROM bugs) AS newest
"""
# Counting families needs the bugs' rows, so it is done only for the signatures that most bugs show.
_WIDESPREAD = f"""
WITH common AS (
    SELECT signature_id AS id FROM bug_signatures GROUP BY signature_id ORDER BY count(*) DESC LIMIT 100
)
SELECT text, (SELECT count(DISTINCT family) FROM bug_signatures JOIN bugs ON bugs.id = bug_id
              WHERE signature_id = common.id) AS families
FROM common JOIN signatures USING (id) WHERE text NOT IN {NOISE}
ORDER BY families DESC, text LIMIT {_CHART_ROWS}
"""
_MOST_DUPLICATED = f"""
SELECT key, title, duplicates, family FROM ({DUPLICATES}) AS counted CROSS JOIN bugs ON key = counted.master
WHERE {state_key("bugs")} {IN_LIST} ORDER BY duplicates DESC, created DESC LIMIT {_CHART_ROWS}
"""
_RISING = f"""
WITH counted AS (
    SELECT signature_id AS id, count(DISTINCT iif(created >= :since, bug_id, NULL)) AS recent,
           count(DISTINCT iif(created < :since, bug_id, NULL)) AS earlier, sum(DISTINCT bug_id) AS which
    FROM bugs CROSS JOIN bug_signatures ON bug_id = bugs.id
    WHERE created >= :earliest AND created < :before GROUP BY 1 HAVING recent > max(earlier, 1)
)
SELECT text, recent, earlier, which FROM counted JOIN signatures USING (id) WHERE text NOT IN {NOISE}
ORDER BY recent - earlier DESC, recent DESC, text LIMIT {20 * _CHART_ROWS}
"""


def overview(sql: Connection) -> dict[str, Any]:
    def commonest(name: str, table: str) -> list[Row]:
        counts = f"SELECT {name}, count(*) FROM {table} GROUP BY {name} COLLATE NOCASE"
        return sql.execute(f"{counts} ORDER BY 2 DESC, 1 LIMIT {_CHART_ROWS}").fetchall()

    months = "SELECT substr(created, 1, 7), count(*) FROM bugs WHERE created IS NOT NULL GROUP BY 1"
    return {
        "totals": sql.execute(_TOTALS).fetchone(),
        "trackers": commonest("tracker", "bugs"),
        "components": commonest("component", "components"),
        "months": dict(sql.execute(months).fetchall()),
        "signatures": sql.execute(_WIDESPREAD).fetchall(),
        "duplicated": sql.execute(_MOST_DUPLICATED, [state_keys(sql, "open")]).fetchall(),
        "rising": _rising(sql),
    }


def sources(sql: Connection) -> list[Row]:
    return sql.execute("SELECT label, synced FROM sources ORDER BY label").fetchall()


def _rising(sql: Connection) -> dict[str, Any] | None:
    """The errors that more bugs show in the last days than in as many before, up to the newest bug."""
    now = datetime.now(UTC).isoformat()
    (newest,) = column(sql, "SELECT max(created) FROM bugs WHERE created BETWEEN '1900' AND ?", now)
    for days in _RECENT_DAYS if newest else ():
        end = date.fromisoformat(newest[:10]) + timedelta(1)
        span = {
            name: str(end - timedelta(n * days)) for n, name in enumerate(("before", "since", "earliest"))
        }
        if errors := _telling(sql.execute(_RISING, span).fetchall()):
            return {"errors": errors, "days": days, "last": newest[:10], **span}
    return None


def _telling(rising: list[Row]) -> list[Row]:
    """Leaves out stock lines. Of several errors that the same bugs show, it keeps the one that says most."""
    best: dict[tuple[int, ...], Row] = {}
    for row in rising:
        if (says := informativeness(row["text"])) >= SAYS_SOMETHING:
            rival = best.setdefault(bugs := tuple(row[1:]), row)
            if says > informativeness(rival["text"]):
                best[bugs] = row
    return list(best.values())[:_CHART_ROWS]
