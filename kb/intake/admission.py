"""What may be stored, and under which name."""

import re
from dataclasses import replace
from typing import Any

from ingest.errors import InputError
from ingest.keys import host_of
from ingest.model import TIME_FIELDS, Bug
from ingest.redact import redact_bug

_PLAIN_KEY = re.compile(r"[\w./:-]+:(?:[A-Z]{1,20}-)?\d+", re.ASCII)


def tracker_name(given: str) -> str:
    """A tracker as a person names it: a word, a host, or an address."""
    name = given.strip()
    if "://" in name and (host := host_of(name)):
        repository = name.split("/")[3:5] if host == "github.com" else []
        return "/".join((host, *filter(None, repository))).lower()
    if not name or not name.isprintable():
        raise InputError(f"{given!r} cannot name a tracker; use a word or a host, such as bugs.example.com")
    return name.lower() if "." in name else name


def storage_key(bug: Bug) -> str:
    """The key as it will be once the bug is redacted, which matters where text stands in for an id."""
    if bug.id and _PLAIN_KEY.fullmatch(bug.key):
        return bug.key
    return redact_bug(Bug(tracker=bug.tracker, id=bug.id, title=bug.title, description=bug.description))[
        0
    ].key


def in_whole_seconds(bug: Bug) -> Bug:
    """Times are stored so, and a copy must compare equal to what was stored of it."""
    changes: dict[str, Any] = {
        name: time.replace(microsecond=0)
        for name in TIME_FIELDS
        if (time := getattr(bug, name)) and time.microsecond
    }
    if any(comment.created and comment.created.microsecond for comment in bug.comments):
        changes["comments"] = [
            replace(comment, created=comment.created and comment.created.replace(microsecond=0))
            for comment in bug.comments
        ]
    return replace(bug, **changes) if changes else bug


def check_record(bug: Bug) -> None:
    """What no reader rules out."""
    if bug.id is None and not (bug.title or "").strip() and not (bug.description or "").strip():
        raise InputError("a bug needs an id, a title or a description")
    if bug.id and ":" in bug.id:
        raise InputError(f"the id {bug.id!r} holds a colon, which separates the tracker from the id")
    if any(comment.number is not None and abs(comment.number) >= 2**63 for comment in bug.comments):
        raise InputError("a comment's number is too large")
