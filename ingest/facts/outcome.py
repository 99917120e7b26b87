"""How a bug ended: its resolution, and the advisories that ship its fix."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from ingest.facts.citations import is_on_github
from ingest.facts.thread import ANOTHER_BUG, Sentence, ThreadText, denied, doubted, last_clause
from ingest.logs.vocabulary import any_of
from ingest.model import OVERRULED, REOPENED, Bug, Comment, Inference, Link
from ingest.state import State, is_reopened, state_of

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
# The reasons that a closing comment may give for changing nothing
_UNFIXED = {
    "STALE": r"\b(?:inactivity|as stale|(?:no|lack of) (?:recent |further )?activity)\b",
    "INSUFFICIENT_DATA": any_of(
        r"\b(?:no|without(?: an?| any)?|lack of(?: an?)?) (?:further |more )?"
        r"(?:repl(?:y|ies)|responses?|answer|feedback)\b",
        r"(?:n['’]t|not|never) (?:heard|hear) (?:back|from)",
        r"(?:n['’]t|not|never) (?:received?|got|gotten|had) (?:an? |any |the )?"
        r"(?:repl|response|answer|feedback|requested)",
        r"(?:not enough|insufficient|missing|lack of) info",
    ),
    "DUPLICATE": r"\b(?:(?:as (?:an? )?|(?:is|it['’]s) an? )dup(?:e|licate)?|dup(?:e|licate)? of)\b",
    "WONTFIX": any_of(
        _RESOLUTIONS["WONTFIX"],
        r"not planned|out of scope|\bdeclin(?:ed|ing)\b|no plans to",
        r"(?:not going to|won['’]t|will not|(?:not|n['’]t) (?:plan|intend|planning) to|decided not to)"
        r" (?:be )?(?:fix|support|implement|chang|add|address)",
    ),
    "NOTABUG": any_of(
        _RESOLUTIONS["NOTABUG"],
        r"(?:is|['’]s) (?:the )?(?:expected|intended) behaviou?r|by design|\bas (?:intended|designed)",
        r"isn['’]t a bug",
    ),
    "WORKSFORME": r"(?:can['’]?t|cannot|could(?: not|n['’]t)|unable to|not) repro(?:duce|ducible)?\b",
}
_UNFIXED_REASON = re.compile("|".join(f"(?P<{name}>{words})" for name, words in _UNFIXED.items()))
_CLOSES = re.compile(  # I'll close, or this issue has been closed
    r"(?m)\bclosing\b(?! the (?!issue|bug|ticket))|\bclose (?:this|it|the (?:issue|bug|ticket)|for now|as)\b"
    r"|(?:ll|will|to) close\W*$"
    r"|(?:^|[.!] |\b(?:issue|this|it|ticket|bug) (?:\w+ ){0,3}|auto\w*[ -])closed\b"
)
_OF_THIS = re.compile(r".{0,20}\bdup\w* of this\b")
_TELLS_OF_A_FIX = re.compile(
    r"\b(?:fixed|resolved (?:in|by|with)|addressed|merged|released|shipped|landed|implemented)\b"
)
_ANY_MORE = re.compile(r"any ?more|any longer|\b(?:in|on|with|since|after) (?:the )?(?:latest|v?\d)")
_LONGEST_CLOSING_NOTE = 1500
_AT_THE_CLOSE = timedelta(minutes=10)
_BOT_NAME = re.compile(r"(?i)bot\b|^stale|^github-actions|automation")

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


def find_reopened(thread: ThreadText) -> Iterator[Inference]:
    """Few trackers have a status for it. Others have a keyword or a field, or only the thread tells."""
    bug = thread.bug
    if state_of(bug.status, bug.resolution) is not State.OPEN:
        return
    if any(map(is_reopened, (*bug.keywords, *(field.text for field in bug.fields)))):
        yield Inference(REOPENED, "yes", "the tracker marks it as reopened")
    elif (position := max(find_reopenings(thread), default=None)) is not None:
        yield thread.sentence(position, position + 1).infer(REOPENED, "yes")


def find_unfixed_closing(thread: ThreadText, links: list[Link]) -> list[Inference]:
    """GitHub calls an issue "completed" by default, even when it is closed as a duplicate or unanswered."""
    bug = thread.bug
    if not bug.resolution or any(change.role == "fix" for change in bug.changes):
        return []
    found = _closed_as_stale(thread) or (is_on_github(bug) and _closing_reason(thread, links))
    return [found, replace(found, field=OVERRULED, value=bug.resolution)] if found else []


def _closed_as_stale(thread: ThreadText) -> Inference | None:
    bug = thread.bug
    words = "clos", "marked as stale", "rotten issues", "issue is stale"
    for sentence in thread.sentences_with(_STALE, *words):
        if not sentence.place or not sentence.own:
            continue
        note, *later = bug.comments[sentence.place - 1 :]
        # What people write once it is closed changes nothing, but a reply in time stops the bot.
        in_time = [reply for reply in later if not _is_after_the_close(reply, bug)]
        is_automatic = _is_bot(note) or "automatically" in sentence.text.lower()
        if is_automatic and all(map(_is_bot, in_time)):
            return sentence.infer("resolution", "STALE")
    return None


def _closing_reason(thread: ThreadText, links: list[Link]) -> Inference | None:
    """Why the closing comment says that nothing was changed."""
    bug = thread.bug
    in_time = [
        n for n, post in enumerate(bug.comments, 1) if not _is_after_the_close(post, bug, _AT_THE_CLOSE)
    ]
    # A thank-you or a bot's notice may follow the comment that gives the reason.
    for place in reversed(in_time[-2:]):
        first, last = thread.span(place)
        last = min(last, first + _LONGEST_CLOSING_NOTE)
        if any(_is_told(thread, found) for found in _TELLS_OF_A_FIX.finditer(thread.lower, first, last)):
            return None
        if place != in_time[-1] and _is_bot(bug.comments[place - 1]):
            return None  # A reply in time stops the bot.
        for link in links:
            if link.kind == "duplicate_of" and link.comment == place:
                return Inference("resolution", "DUPLICATE", link.evidence or "", place)
        written = bug.comments[place - 1].created
        is_at_the_close = written and bug.closed and abs(bug.closed - written) <= _AT_THE_CLOSE
        if not (_CLOSES.search(thread.lower, first, last) or (is_at_the_close and place == in_time[-1])):
            continue
        for found in _UNFIXED_REASON.finditer(thread.lower, first, last):
            sentence = thread.sentence(*found.span())
            is_gone_now = found.lastgroup == "WORKSFORME" and _ANY_MORE.search(sentence.after)
            is_of_another = ANOTHER_BUG.search(sentence.before) or _OF_THIS.match(found[0] + sentence.after)
            if _is_told(thread, found) and not (is_gone_now or is_of_another):
                return sentence.infer("resolution", found.lastgroup or "")
    return None


def _is_told(thread: ThreadText, found: re.Match[str]) -> bool:
    sentence = thread.sentence(*found.span())
    return not (sentence.unsure or denied(last_clause(sentence.before)[-30:]))


def _is_after_the_close(comment: Comment, bug: Bug, grace: timedelta = timedelta()) -> bool:
    return bool(bug.closed and comment.created and comment.created - bug.closed > grace)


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
