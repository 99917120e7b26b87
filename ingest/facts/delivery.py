"""Whether a comment hands a change in, as in "Master PR: URL". In a bug that ended fixed, that is the fix."""

import re
from typing import Literal

from ingest.facts.thread import (
    ANOTHER_BUG,
    Sentence,
    ThreadText,
    denied,
    doubted,
    last_match,
    subject_of,
)
from ingest.logs.vocabulary import any_of

ANY_CHANGE = re.compile(r"https?://\S+|\b(?:(?=[a-f]*\d)[0-9a-f]{7,40}|r\d{3,9})\b")

_DELIVERY = re.compile(
    r"prs?|pulls?|applied|patch|fix(?:e[sd])?|merged|landed|committed|pushed|commits?|backport(?:ed)?|picked"
    r"|implemented|master|done|checked|revision|rev"
)
# People also cite the change that they tested, that hit the bug or that caused it, so only these words count.
_FILLER = re.compile(
    r"requests?|cherry|back|port|git|github|upstream|origin|main|trunk|stable|release|branch|changeset"
    r"|pending|open|opened|created|submitted|sent|posted|filed|made|raised|updated|new|ready|review"
    r"|available|link|url|here|now|up|just|can|be|found|is|are|was|has|have|been|s|ve|i|we|a|an|the|and"
    r"|for|to|into|as|at|it|against|req|newer|also|already|.*[\d_].*"
)
_PADDING = re.compile(
    r"\b(?:for (?:this|that|the)(?: issue| bug| ticket)?|in the link below|on github|sent in|the following"
    r"|our|my|added an?(?: second| new)?|another|second)\b"
)
_LABEL = re.compile(r"\b(?:prs?|pull[ -]requests?): $")
_PREPOSITION = re.compile(r"in|on|with|via|by|from|this|that")
_ACT = re.compile(
    r"merged|landed|committed|pushed|backported|picked|implemented|done|checked|fix|fixe[sd]|patch"
)
_TO_FIX = re.compile(r"\b(?:to (?:fix|address|resolve|solve)|fixing|with (?:a |the )?fix)\b(?: this| it)?")
_MERGED = re.compile(r"\W*(?:(?:has|was|is|been|now) ){0,3}(?:merged|landed|pending)\b")
_TELLS_OF_THE_PAST = re.compile(r"\W*(?:which |that )?(?:added|removed|changed|made|moved|dropped|bumped)\b")
_ASIDE = re.compile(
    r"\b"
    + any_of(
        r"see|like|similar|related|tests?|example|sample|script|workaround|work around",
        r"docs?|documentation|debug\w*|logging|logs?",
        r"since|after|before|using|tried|try|against(?! (?:master|main|trunk|\S*\d))|repro\w*",
        r"(?<!as )(?<!as a )part|partial\w*|half",
        r"caus\w+|broke\w*|introduc\w+|regress\w+",
        r"depends?|blocked|waiting|needs?|instead|closed|abandoned|superseded",
        r"build|built|mentioned|problem\w*|original|bad|good|suspect\w*|fail\w*|block\w*|old|last|previous",
    )
    + r"\b"
)
"""A word that gives another reason for citing a change than handing it in."""
_SUBMITTED = re.compile(
    any_of(
        r"\b(?:submitted|opened|sent|posted|created) (?:it as )?(?:an? )?(?:pr|pull request)"  # I sent a PR:
        r"(?: for this| here| at)?\W*$",
        r"\bhere(?:'s| is) (?:the|a|my) (?:pr|pull request)\b",
        r"^\W*(?:an? )?(?:pr|pull request) (?:was |has been )?(?:just )?"  # A PR has been opened
        r"(?:opened|sent|submitted|created|ready)\b",
        r"^\W*(?:see (?:the )?(?:pr|pull request)|(?:now )?in review)\W*$",
    )
)
_NAMES_ITS_PURPOSE = re.compile(  # I have opened a PR for the 4.6 branch
    r"\W*(?:(?:\S*\d\S*|an?|the|new|i(?:'ve| have)? (?:created|opened|sent|submitted)) )*"
    r"(?:prs?|pull requests?|backports?) (?:for|to|with|that|which) "
)
_BRANCH = re.compile(r"master|main\b|trunk|branch|series|stable|\d_x\b")
_BUILD_LABEL = re.compile(
    r"\b(?:version|hash|build|wrench|bad|good|sdk|runtime|tests?|revision)\b|\d\.\d+\.\d+[. ]"
)
_LINK_TEXT = re.compile(r"\[[^\[\]|]{0,40}(?:\||\]\()$")
_TAG = re.compile(r"</?\w+[^>]*>?|\{html\}")
_OF_A_FIX = re.compile(
    r"\b(?:fixe[sd]|committed|merged|backport\w*|pull requests?|prs?|pulls? pending"
    r"|resolved|implemented|done)\b"
)
_OF_A_CHECK = re.compile(r"\b(?:verif|tested|checked (?!in)|environment|bisect|own branch|fork)")
_NOT_OF_A_FIX = re.compile(
    r"\b(?:builds?:|repro|regress|introduc|broke|revert|back(?:ed)? out|similar|related|partial|suspect"
    r"|might|maybe|not fix|see also|workaround)|\?|starts here|cause"
)
_HOOK = re.compile(r"(?:\{html\}|<[^>]*>|\s)*\((?:from|in) (?:\[|<a )")  # (from [1a2b3c4]) Fix the hang
_OTHER_COMMIT = re.compile(r"https?://\S+|\(revision \d+\)")
_REVERT = re.compile(r"(?m)^\W*revert|revert\w* (?:\W|r?\d|th|my |commit|change|[a-z]+-\d|$)")
_OPENING_NAME = re.compile(r"(?m)^\W{0,4}(?:bug |bz ?)?#?([\w-]+)[.:\], ]")  # GEAR-12. Fix the hang
_MERGE_FOR = re.compile(  # Merge r1301079 for GEAR-12, GEAR-13
    r"(?=(?:\bfixes:?|\bamend |\bmerg(?:e|ing) (?:.{0,80}?\b(?:for|to fix) )?)\s?((?:[\w-]+, ?)*[\w-]+))"
)
_BOT = re.compile(  # GitHub user ada opened a pull request #12:
    r"(?:github user |user ')?(?P<who>[\w\[\]-]+)'? (?:has )?"
    r"(?P<act>opened|created|reopened|closed|merged|commented)"
    r" (?:on )?(?:the |an? )?(?:new |change in |diff in |code in )?(?:the )?(?:pull request|pr|issue)"
    r"(?:,? #\d+:| at:|:\s+https|(?<=pull request) for this issue:)"
)


def listed_as(thread: ThreadText, start: int, end: int) -> Literal["fix", "link"] | None:
    """What a change is that has a line of its own in a comment, with at most the name of a branch.

    It is a "fix" below words on the fix, and a "link" below words that do not speak against that.
    """
    place = thread.place(start)
    first, last = thread.span(place)
    *above, own = _TAG.sub("", thread.lower[max(first, start - 900) : start]).split("\n")
    label = own + _TAG.sub("", thread.lower[end : min(last, end + 200)].partition("\n")[0])
    if not place or not _is_label(label) or thread.is_code(start):
        return None
    while above and (not above[-1].strip() or _lists_a_change(above[-1])):
        above.pop()
    text = " ".join(above)[-500:]
    lead = re.split(r"[.!] (?=.{25})", text)[-1]
    if _OF_A_CHECK.search(text) or _NOT_OF_A_FIX.search(lead) or ANOTHER_BUG.search(lead):
        return None
    if _BRANCH.search(own) and own.rstrip().endswith((":", " -")):
        return "fix"
    said = last_match(_OF_A_FIX, text)
    if said is None:
        return None if doubted(lead) else "link"
    clause = subject_of(text[: said.start()].rpartition(". ")[2])
    return None if denied(clause) or doubted(clause) else "fix"


def _is_label(text: str) -> bool:
    """Whether the words beside a change say no more than its branch or repository."""
    names = [
        word
        for word in re.findall(r"\w[\w./-]*", text)
        if word not in ("and", "for", "commit", "see", "here")
    ]
    if len(names) > 3 or _BUILD_LABEL.search(text) or _ASIDE.search(" ".join(names)) or "?" in text:
        return False
    return bool(not names or _BRANCH.search(text) or (len(names) < 3 and re.search(r"\w: ", text)))


def _lists_a_change(line: str) -> bool:
    rest, changes = ANY_CHANGE.subn("", line)
    return changes > 0 and _is_label(rest) and not _OF_A_FIX.search(rest)


def is_handed_in(sentence: Sentence, before: str, after: str) -> bool:
    before = _LINK_TEXT.sub(lambda found: re.sub(r"[^a-z ]", "", found[0]), before)
    if _SUBMITTED.search(before):
        return True
    if not sentence.place:
        return False
    if _NAMES_ITS_PURPOSE.match(before) and not (_NOT_OF_A_FIX.search(before) or _OF_A_CHECK.search(before)):
        return True
    if _ASIDE.search(f"{before} {after}") or _TELLS_OF_THE_PAST.match(after):
        return False
    words = re.findall(r"\w+(?:\.\w+)*", _TO_FIX.sub("fix", _PADDING.sub(" ", before)))
    if not words:
        return not any(map(str.isalpha, after)) or bool(_MERGED.match(after))
    if not (any(map(_DELIVERY.fullmatch, words)) or _TO_FIX.match(after.lstrip("])>, "))):
        return False
    others = [word for word in words if not (_DELIVERY.fullmatch(word) or _FILLER.fullmatch(word))]
    if any(map(_ACT.fullmatch, words)):
        return len([word for word in others if not _PREPOSITION.fullmatch(word)]) <= 2
    # Other words can be the name of a repository or branch.
    return len(others) <= (3 if _LABEL.search(before) else 1) and not any(map(_PREPOSITION.fullmatch, others))


def is_announced_commit(thread: ThreadText, start: int) -> bool:
    """Whether a hook posts the commit here as one of this bug's: with a message that names it, or bare."""
    place = thread.place(start)
    first, last = thread.span(place)
    if not place:
        return False
    if _HOOK.match(thread.lower, first, start):
        return "revert" not in thread.lower[start : min(last, start + 300)]
    before = thread.lower[max(first, start - 700) : start]
    names = [name.lower() for name in (thread.bug.id, *thread.bug.aliases) if name and name.lower() in before]
    if not names:
        return False
    message = _OTHER_COMMIT.split(before)[-1]
    if _REVERT.search(message):
        return False
    opens = (found[1] for found in _OPENING_NAME.finditer(message))
    merges = (name for found in _MERGE_FOR.finditer(message) for name in re.findall(r"[\w-]+", found[1]))
    return any(name in names for name in (*opens, *merges))


def bot_event(thread: ThreadText, start: int) -> Literal["opened", "merged", "closed", "talk"] | None:
    """What the bot that mirrors a pull request into the tracker reports of the one that it names here."""
    first = thread.span(thread.place(start))[0]
    found = _BOT.match(thread.lower, first, first + 200)
    if found is None:
        return None
    if thread.lower.find("http", first, start) >= 0:
        return "talk"  # What follows the first address is the pull request's own text.
    if found["act"] == "closed":
        # Apache's bots close what a committer has pushed by hand.
        return "merged" if found["who"] in ("asfgit", "asf-gitbox-commits") else "closed"
    if found["act"] in ("opened", "created", "reopened"):
        return "opened"
    return "merged" if found["act"] == "merged" else "talk"
