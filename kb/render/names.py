"""Bugs and their states, as people say them."""

from ingest.keys import UNNUMBERED, split_key
from ingest.state import state_of


def bug_number(key: str) -> str:
    return split_key(key)[1]


def bug_name(key: str) -> str:
    number = bug_number(key)
    return "Unnumbered" if number.startswith(UNNUMBERED) else f"#{number}" if number.isdigit() else number


def state_name(status: str | None, resolution: str | None) -> str:
    return " ".join(dict.fromkeys(part.upper() for part in (status, resolution) if part))


def state_kind(status: str | None, resolution: str | None) -> str:
    return state_of(status, resolution).value
