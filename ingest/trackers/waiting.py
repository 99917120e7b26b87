"""How long a server asks its client to wait."""

import time
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx

from ingest.model import as_utc


def asked_wait(headers: httpx.Headers, limit_is_spent: bool) -> float | None:
    """Seconds until the server wants the next request, if it says."""
    now = _moment(headers.get("date", "")) or time.time()
    retry_after = headers.get("retry-after", "").strip()
    if retry_after.replace(".", "", 1).isdecimal():
        # Jira Data Center sends 0 with any reply, even one that refuses. That asks for nothing.
        if seconds := float(retry_after):
            return seconds
        retry_after = ""
    reset = headers.get("x-ratelimit-reset") or headers.get("ratelimit-reset", "")
    until = _moment(retry_after) or (limit_is_spent and _moment(reset))
    return max(until - now, 0) + 1 if until else None


def _moment(text: str) -> float | None:
    """Epoch seconds, from any of the three ways that headers write a time."""
    if text.isdecimal():
        return float(text)
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError):
            return (as_utc(parse(text)) or datetime.now(UTC)).timestamp()
    return None
