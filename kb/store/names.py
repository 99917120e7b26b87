"""What a typed name stands for: a bug, an advisory or a change."""

import re
from sqlite3 import Connection

from ingest.keys import split_key
from ingest.references import JIRA_KEY, NEVER_PROJECT, bare_id, change_url, key_from_url, typed_change
from kb.errors import AmbiguousBugError
from kb.results.brief import Named
from kb.store import changes, identity
from kb.store.corrections import Corrections
from kb.store.sql import column

_LONGEST_NAME = 300
_MOST_WORDS = 3
# As in RHSA-2024:1234, CVE-2024-1234, USN-6000-1 and GHSA-abcd-efgh-ijkl.
_ADVISORY = re.compile(
    r"RH[SBE]A-\d{4}[:-]\d+(?:-\d+)?|(?:CVE|USN|DSA)-\d[\d-]+|FEDORA-[\w-]*\d{4}-\w+|GHSA(?:-\w{4}){3}",
    re.IGNORECASE,
)
# A key whose tracker is plainly a host, as in bugs.example.com:12. "parser.c:12" is none.
_KEY = re.compile(r"[a-z\d.-]+\.(?:com|org|net|io|dev|edu|gov)(?:/[\w./-]+)?:[\w-]+")
_OF_ADVISORY = (
    "SELECT key FROM bugs WHERE id IN (SELECT bug_id FROM advisories WHERE advisory = ? COLLATE NOCASE)"
)


def resolve(connection: Connection, typed: str, corrections: Corrections) -> Named | None:
    """None for a text that is no name. A name that nothing here has comes without keys."""
    name = typed.strip().replace("\0", " ").encode(errors="replace").decode()
    if len(name) > _LONGEST_NAME or not 1 <= len(name.split()) <= _MOST_WORDS:
        return None
    if keys := _bugs(connection, name, corrections):
        return Named("bug", name, keys)
    if is_advisory(connection, name):
        return Named("advisory", name, column(connection, _OF_ADVISORY, name))
    if bare_id(name).isdecimal():
        return Named("bug", bare_id(name), [])
    if rows := changes.naming(connection, name):
        return Named("change", name, list(dict.fromkeys(row.key for row in rows)))
    if _looks_like_bug(connection, name):
        return Named("bug", name, [])
    # A word such as "defaced" could be a hash too.
    is_change = bool(change_url(name) or typed_change(name)) and any(map(str.isdigit, name))
    return Named("change", name, []) if is_change else None


def is_advisory(connection: Connection, name: str) -> bool:
    return bool(_ADVISORY.fullmatch(name) or column(connection, _OF_ADVISORY, name))


def _bugs(connection: Connection, name: str, corrections: Corrections) -> list[str]:
    try:
        found = identity.find(connection, name, corrections)
    except AmbiguousBugError as error:
        return list(error.keys)
    return [found[1]] if found else []


def _looks_like_bug(connection: Connection, name: str) -> bool:
    if key_from_url(name) or _KEY.fullmatch(name):
        return True
    if JIRA_KEY.fullmatch(name.upper()):
        project = name.upper().partition("-")[0]
        if name.isupper():
            return not re.fullmatch(NEVER_PROJECT, project)
        query = "SELECT 1 FROM bugs WHERE number > ?1 || '-' AND number < ?1 || '.' LIMIT 1"
        return bool(column(connection, query, project))
    if ":" not in name or " " in name:
        return False
    return bool(column(connection, "SELECT 1 FROM bugs WHERE tracker = ? LIMIT 1", split_key(name)[0]))
