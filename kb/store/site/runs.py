"""What the Failures page can filter by."""

from sqlite3 import Connection

from kb.store.sql import column

_MOST_CHOICES = 200


def run_choices(sql: Connection) -> dict[str, list[str]]:
    """The jobs, versions and platforms of the recorded runs, the latest first."""
    query = "SELECT {0} FROM runs WHERE {0} NOT NULL GROUP BY +{0} ORDER BY max(recorded) DESC, {0} LIMIT ?"
    return {name: column(sql, query.format(name), _MOST_CHOICES) for name in ("job", "version", "platform")}
