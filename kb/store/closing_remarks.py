"""What people wrote as they closed a bug without a fix."""

import re
from collections.abc import Mapping
from datetime import timedelta
from sqlite3 import Connection

from ingest.model import Bug, Remark, iso_time
from ingest.state import State, state_of

_AT_THE_CLOSE = timedelta(minutes=10)
_LAST_COMMENTS = 6
_READ_CHARS = 2000
_FEWEST_WORDS = 4

_BOT_NAME = re.compile(r"(?i)bot\b|^stale|^github-actions|automation|jenkins|hudson|\bqa$")
_QUOTED_LINE = re.compile(r"(?m)^ *(?:>|bq\.|\(In reply to ).*\n?")  # > Is this still needed?
_GIVES_NO_REASON = re.compile(
    r"""
      has\ been\ marked\ as\ a\ duplicate | needinfo\ request      # A tracker's own notices.
    | ^ (?: created\ attachment | bulk | closing\ (?:all|old) )    # Bulk close of resolved issues.
    | ^ (?: thanks | thank\ you | \+1 ) .{0,40} $                  # Thanks, that was it!
    | ^ (?: clos | resolv | mark ) (?:e|ed|ing)? \b                # Closing this ticket as won't fix.
        (?: \W+ (?: this | the | it | as | bug | ticket | issue | jira | now | out | invalid
                  | won.?t | fix | not | a | problem | cannot | reproduce ) \b )* \W* $
    | \? $                                                         # Can you attach the log?
    """,
    re.VERBOSE | re.IGNORECASE,
)
_GIVES_A_REASON = re.compile(
    r"(?i)\b(?:because|by design|intended|expected|not a bug|not supported|unsupported|won.?t|will not"
    r"|no plans?|instead|you (?:need|should|must|have to))\b"
)


def closing_remarks(connection: Connection, bugs: Mapping[int, Bug]) -> dict[str, list[Remark]]:
    """By key, the last comments of each declined bug that may say why, the likeliest first."""
    return {
        bug.key: _of_bug(connection, bug_id, bug)
        for bug_id, bug in bugs.items()
        if state_of(bug.status, bug.resolution) is State.DECLINED
    }


def _of_bug(connection: Connection, bug_id: int, bug: Bug) -> list[Remark]:
    # What is written after the close is mostly protest, or others' reports.
    until = iso_time(bug.closed + _AT_THE_CLOSE) if bug.closed and bug.closed.year < 9999 else None
    rows = connection.execute(
        "SELECT position, author, substr(text, 1, ?) FROM comments"
        " WHERE bug_id = ? AND coalesce(created <= ?, true) ORDER BY position DESC LIMIT ?",
        (_READ_CHARS, bug_id, until, _LAST_COMMENTS),
    )
    remarks = []
    for place, author, text in rows:
        own_words = _QUOTED_LINE.sub("", text).strip()
        is_empty = len(own_words.split()) < _FEWEST_WORDS or _GIVES_NO_REASON.search(own_words)
        if not is_empty and not _BOT_NAME.search(author or ""):
            remarks.append(Remark(own_words, place, inferred=True))
    return sorted(remarks[:3], key=lambda remark: not _GIVES_A_REASON.search(remark.text))
