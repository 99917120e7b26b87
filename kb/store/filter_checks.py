"""A filter that cannot be understood is an error, since an empty list would say that no such bug exists."""

import re
from dataclasses import replace
from difflib import get_close_matches
from sqlite3 import Connection

from ingest.errors import InputError
from ingest.references import typed_change
from ingest.versions import parse_version
from kb.errors import UnknownBugError
from kb.store import identity, names
from kb.store.corrections import Corrections
from kb.store.listing import Filters, storable
from kb.store.releases import is_within_release
from kb.store.sql import column

_NAMED_IN = {"product": "bugs", "tracker": "bugs", "component": "components"}
_RELEASES = {
    "version": "SELECT DISTINCT version FROM versions WHERE kind = 'affected'",
    "fixed_in": "SELECT DISTINCT release FROM kb_fixed_in",
}
_MOST_OFFERED = 8
# What makes a range or a list of releases: ">=2.4", "2.4, 2.5", "2.4..2.6" or "2.4 to 2.6".
_SEVERAL_RELEASES = re.compile(r"[<>=^*,|]|^~|\+$|\.\.|\d (?:-|to|or|and) v?\d|\.\d+-\d+\.\d+$")
# The wildcard that ends "2.4.x", "2.4.z" and "2.4.*".
_ANY_PATCH = re.compile(r"(?<=\d)\.[xz*]$", re.IGNORECASE)


def understood(connection: Connection, filters: Filters) -> Filters:
    """The filters with each reference as a key. Raises InputError for one that means nothing here."""
    given = {name: text for name, value in vars(filters).items() if (text := storable(value))}
    for field, text in given.items():
        if field in _NAMED_IN:
            _check_name(connection, field, text)
        elif field in _RELEASES:
            given[field] = _release(connection, field, text)
        elif field in ("family", "duplicate_of"):
            given[field] = _key(connection, field, text)
        elif field == "fixed_by" and not typed_change(text):
            raise InputError(f"fixed_by takes an address, owner/repo#12, a hash or r1234, not {text!r}")
        elif field == "advisory" and not names.is_advisory(connection, text):
            raise InputError(f"advisory takes a name such as RHSA-2024:1234, not {text!r}")
        elif field == "signature" and not _is_signature(connection, text):
            raise InputError(f"no error has the signature id {text!r}")
    if filters.since and filters.before and filters.since > filters.before:
        raise InputError("since is later than before, so no bug can pass both")
    return replace(filters, **given)


def _check_name(connection: Connection, field: str, text: str) -> None:
    table = _NAMED_IN[field]
    held = column(connection, f"SELECT DISTINCT {field} FROM {table} WHERE {field} IS NOT NULL")
    spellings = {name.lower(): name for name in held}
    if text.lower() in spellings:
        return
    holding = [name for name in spellings if text.lower() in name]
    close = [*holding, *get_close_matches(text.lower(), spellings)]
    offered = spellings if len(spellings) <= _MOST_OFFERED else close
    choices = ", ".join(spellings[name] for name in list(dict.fromkeys(offered))[:_MOST_OFFERED])
    raise InputError(f"no bug has the {field} {text!r}" + (f"; try {choices}" if choices else ""))


def _release(connection: Connection, field: str, text: str) -> str:
    if any(is_within_release(name, text) for name in column(connection, _RELEASES[field])):
        return text
    release = _ANY_PATCH.sub("", text)
    if _SEVERAL_RELEASES.search(release) or parse_version(release) is None:
        raise InputError(f"{field} takes one release, such as 2.4 or 2.4.1, not {text!r}")
    return release


def _key(connection: Connection, field: str, ref: str) -> str:
    """An original that is not held still has duplicates that are."""
    if found := identity.find(connection, ref, Corrections(connection)):
        name = "family" if field == "family" else "key"
        return str(column(connection, f"SELECT {name} FROM bugs WHERE id = ?", found[0])[0])
    if identity.is_linked(connection, ref):
        return ref
    raise UnknownBugError(ref)


def _is_signature(connection: Connection, text: str) -> bool:
    return bool(column(connection, "SELECT 1 FROM signatures WHERE id = ?", text))
