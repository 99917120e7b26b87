"""Which extraction rules a database was filled under."""

from kb.store.database import Connection
from kb.store.sql import get_setting, set_setting

TODAY = {"facts": 3, "signatures": 3, "index": 2, "secrets": 3}
"""Every command compares these, and importing the rules would slow a lookup. A test keeps them in step."""


def are_outdated(connection: Connection) -> bool:
    return bool(get_setting(connection, "rules", TODAY) != TODAY)


def record(connection: Connection, *, everything_reworked: bool) -> None:
    if everything_reworked or get_setting(connection, "rules") is None:
        set_setting(connection, "rules", TODAY)
