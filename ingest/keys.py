"""A bug's identity: `tracker:id`."""

import hashlib
import re
import unicodedata
from functools import lru_cache
from urllib.parse import urlsplit

LOCAL = "local"
"""The tracker of a bug whose source names none."""

UNNUMBERED = "~"
"""Starts the digest that stands in for a missing id."""

_JIRA_KEY = re.compile(r"(?P<project>[A-Za-z]\w*)-\d+")
ID_FORM = re.compile(r"[^\s:]{1,200}")
"""What may stand after the colon of a key."""


def make_key(tracker: str, bug_id: str | int) -> str:
    return f"{tracker}:{bug_id}"


def split_key(key: str) -> tuple[str, str]:
    """The tracker and the id. A tracker's name may hold a port; an id holds no colon."""
    tracker, _, bug_id = key.rpartition(":")
    return tracker, bug_id


def content_id(title: str | None, description: str | None) -> str:
    """What identifies a report without an id, however it was wrapped or spaced."""
    text = "\n".join("".join((part or "").split()).casefold() for part in (title, description))
    text = unicodedata.normalize("NFC", text)
    return UNNUMBERED + hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


@lru_cache(maxsize=256)
def host_of(url: str) -> str | None:
    """The host of a web address as a tracker's name: lower case, with any unusual port."""
    try:
        parts = urlsplit(url.strip())
        host = parts.hostname
        port = parts.port
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not host:
        return None
    host = "github.com" if host in ("api.github.com", "www.github.com") else host
    return host if port in (None, 80, 443) else f"{host}:{port}"


def audience_of(key: str) -> str:
    """Stands for those who can read a bug: its tracker or, on Jira, its project, since each has its own."""
    tracker, bug_id = split_key(key)
    issue = _JIRA_KEY.fullmatch(bug_id)
    return make_key(tracker, issue["project"].upper()) if issue else tracker
