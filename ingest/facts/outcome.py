"""How a bug ended: its resolution, and the advisories that ship its fix."""

import re
from collections.abc import Iterator

from ingest.facts.thread import ANOTHER_BUG, Sentence, ThreadText, denied, doubted, last_clause
from ingest.logs.vocabulary import any_of
from ingest.model import Comment, Inference, Link
from ingest.state import State, state_of

_RESOLUTIONS = {
    "WONTFIX": r"won['’]?t[ _-]?(?:fix|do)|will not fix",
    "NOTABUG": r"not[ _-]?a[ _-]?bug",
    "WORKSFORME": r"works[ _-]?for[ _-]?me",
    "INSUFFICIENT_DATA": r"insufficient[ _]data",
    "CURRENTRELEASE": r"current[ _]?release",
    "NEXTRELEASE": r"next[ _]?release",
    "CANTFIX": r"can['’]?t[ _]?fix",
    **{name: name.lower() for name in ("ERRATA", "DEFERRED", "INVALID", "FIXED", "EOL", "UPSTREAM")},
}
_CLOSING = re.compile(  # closing this bug as won't fix
    r"\b(?:clos(?:e|ed|ing)|resolv(?:ed|ing)|mark(?:ed|ing))"
    r"(?:\s+(?:this|it|the|bug|bz|issue|ticket|one|out|now|for now)){0,4}"
    r"(?P<joint>,?\s+as|\s+with(?:\s+a)?(?:\s+(?:resolution|status)(?:\s+of)?)?|:)?\s+[\"'*]?(?:closed[ /:])?"
    rf"(?:{'|'.join(f'(?P<{name}>{spelling})' for name, spelling in _RESOLUTIONS.items())})\b"
)
_NOT_YET = re.compile(
    r"\b(?:will|shall|should|can|going to|plan|suggest|propose|please|before|when|was|were)\b"
)
_REOPENING = re.compile(r"\bre-?open(?:ing|ed)\b")

_STALE = re.compile(
    any_of(
        r"clos(?:ed|ing)\b[^.\n]{0,80}\b"  # closed, since it has not had any recent activity
        r"(?:inactiv|stale|stalled|(?:no|lack of|any|had) (?:recent |further )?activity)",
        r"marked as stale|rotten issues close|issue is stale",
    )
)
_BOT_NAME = re.compile(r"(?i)bot\b|^stale|^github-actions|automation")

OVERRULED = "stated_resolution"
"""The `field` of the inference that keeps a resolution which the thread proved wrong."""

_ADVISORY = re.compile(
    r"\b"
    + any_of(
        r"rh[sbe]a-\d{4}[:-]\d{3,6}",  # RHBA-2021:2438
        r"fedora-(?:epel-)?\d{4}-[0-9a-f]{4,10}",  # FEDORA-2021-1a2b3c4d5e
        r"(?:open)?suse-[srf]u-\d{4}:\d+-\d",  # SUSE-SU-2021:1234-1
        r"glsa[ -]\d{6}-\d\d",  # GLSA 202104-08
        r"(?:dsa|usn)-\d{3,5}-\d",  # USN-4891-1
    )
    + r"\b"
)
_NOTICE = re.compile(
    any_of(
        r"problem\s+described\s+in\s+this\s+bug\s+report",
        r"this\s+issue\s+(?:has\s+been|was)\s+(?:resolved and )?addressed",
        r"has\s+been\s+pushed\s+to\s+the\s+[\w ]{1,30}\s+stable",
        r"an\s+update\s+that\s+(?:solves|fixes|has|contains)",
    )
)
"""The words with which a distribution's bot announces an advisory."""
_SHIPS = re.compile(
    r"\b(?:fixed|resolved|addressed|shipped|released|delivered|fix is) (?:\w+ )?(?:in|by|via|with)\b"
)


def find_reopenings(thread: ThreadText) -> Iterator[int]:
    """The positions at which a comment says that the bug is reopened."""
    for found in thread.matches(_REOPENING, "reopen", "re-open"):
        sentence = thread.sentence(*found.span())
        if sentence.place and _is_done(sentence):
            yield found.start()


def find_closing(thread: ThreadText, links: list[Link]) -> list[Inference]:
    """The resolution and status by the last closing note, where the source states no resolution."""
    bug = thread.bug
    if bug.resolution or state_of(bug.status, None) is not State.UNKNOWN:
        return []
    notes = [
        Inference("resolution", "DUPLICATE", link.evidence or "", link.comment)
        for link in links
        if link.kind == "duplicate_of"
    ]
    reopened = max(find_reopenings(thread), default=-1)
    for found in thread.matches(_CLOSING, "clos", "resolv", "mark"):
        name = found.lastgroup or ""
        # "Closed upstream" and "marked invalid" say something else; "CLOSED UPSTREAM" does not.
        shouted = thread.text[found.start(name) : found.end(name)].isupper()
        plain = found["joint"] or shouted or name in ("WONTFIX", "NOTABUG")
        sentence = thread.sentence(*found.span())
        if plain and found.start() > reopened and _is_done(sentence) and (sentence.place or name == "ERRATA"):
            notes.append(sentence.infer("resolution", name))
    if not notes:
        return []
    last = max(reversed(notes), key=lambda note: note.comment or 0)
    return [last, Inference("status", "CLOSED", last.evidence, last.comment)]


def find_stale_closing(thread: ThreadText) -> list[Inference]:
    """GitHub calls an issue "completed" by default, even when a bot closed it for lack of activity."""
    bug = thread.bug
    if not bug.resolution or any(change.role == "fix" for change in bug.changes):
        return []
    for sentence in thread.sentences_with(
        _STALE, "clos", "marked as stale", "rotten issues", "issue is stale"
    ):
        if not sentence.place or not sentence.own:
            continue
        note, *later = bug.comments[sentence.place - 1 :]
        # What people write once it is closed changes nothing, but a reply in time stops the bot.
        in_time = [
            reply for reply in later if not (bug.closed and reply.created and reply.created > bug.closed)
        ]
        is_automatic = _is_bot(note) or "automatically" in sentence.text.lower()
        if is_automatic and all(map(_is_bot, in_time)):
            return [sentence.infer("resolution", "STALE"), sentence.infer(OVERRULED, bug.resolution)]
    return []


def _is_bot(comment: Comment) -> bool:
    return _BOT_NAME.search(comment.author or "") is not None


def _is_done(sentence: Sentence) -> bool:
    """Whether the sentence reports an act on this bug, rather than a plan or another bug's fate."""
    clause = last_clause(sentence.before)
    planned = _NOT_YET.search(clause) and not re.search(r"\bi(?: will|'ll| am going to) $", clause)
    elsewhere = ANOTHER_BUG.search(clause) or re.search(r"\d{4}|\bwhich\b", clause)
    return not (sentence.copied or sentence.unsure or planned or elsewhere or denied(clause))


def find_advisories(thread: ThreadText, state: State) -> Iterator[Inference]:
    if state in (State.DECLINED, State.DUPLICATE):
        return
    words = ("rhsa-", "rhba-", "rhea-", "fedora-", "opensuse-", "suse-", "glsa", "dsa-", "usn-")
    for found in thread.matches(_ADVISORY, *words):
        sentence = thread.sentence(*found.span())
        first, last = thread.span(sentence.place)
        notice = _NOTICE.search(thread.lower, max(first, found.start() - 700), min(last, found.end() + 90))
        said = _SHIPS.search(sentence.before) and not (
            denied(sentence.before) or doubted(sentence.before) or ANOTHER_BUG.search(sentence.before)
        )
        # The bug was closed by an advisory, so one that a late comment only links is that one.
        linked = thread.bug.resolution == "ERRATA" and sentence.place and sentence.before.endswith("/")
        linked = linked and not re.search(r"introduc|caus|regress|since|after|broke", sentence.before)
        if sentence.own and not sentence.asks and (notice or linked or (said and state is not State.OPEN)):
            name = thread.text[found.start() : found.end()]
            if name[:2].upper() == "RH":
                name = f"{name[:9].upper()}:{name[10:]}"
            yield sentence.infer("advisories", name)
