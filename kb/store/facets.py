"""The bugs that each choice of a filter keeps."""

import json
from collections import defaultdict
from sqlite3 import Connection

from kb.store.listing import states_of
from kb.store.releases import by_release

_IDS_BY_STATE = "SELECT status, resolution, json_group_array(id) FROM bugs GROUP BY 1, 2"
_IDS_BY_NAME = {
    "product": "SELECT product, json_group_array(id) FROM bugs WHERE product != '' GROUP BY 1",
    "component": "SELECT component, json_group_array(bug_id) FROM components GROUP BY 1",
}
_IDS_BY_VERSION = "SELECT version, json_group_array(bug_id) FROM versions WHERE kind = 'affected' GROUP BY 1"


def members(connection: Connection) -> dict[str, dict[str, set[int]]]:
    """By filter, the row ids that each of its values keeps."""
    states: dict[str, set[int]] = defaultdict(set)
    for status, resolution, ids in connection.execute(_IDS_BY_STATE):
        for state in states_of(status, resolution):
            states[state].update(json.loads(ids))
    names = {field: _in_any_case(connection, query) for field, query in _IDS_BY_NAME.items()}
    versions = {name: set(json.loads(ids)) for name, ids in connection.execute(_IDS_BY_VERSION)}
    return {"state": states, **names, "version": by_release(versions)}


def _in_any_case(connection: Connection, query: str) -> dict[str, set[int]]:
    found: dict[str, set[int]] = defaultdict(set)
    spellings: dict[str, str] = {}
    for name, ids in connection.execute(query):
        found[spellings.setdefault(name.lower(), name)].update(json.loads(ids))
    return found
