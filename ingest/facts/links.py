"""What a sentence says about the other bug that it names."""

import re
from dataclasses import replace

from ingest.facts.citations import Citation, is_on_github
from ingest.facts.outcome import find_reopenings
from ingest.facts.thread import (
    Sentence,
    ThreadText,
    denied,
    doubted,
    hedged,
    is_prose,
    last_clause,
    subject_of,
)
from ingest.keys import LOCAL, make_key, split_key
from ingest.logs.vocabulary import any_of
from ingest.model import BY_RESOLUTION, Bug, Link, LinkKind
from ingest.state import State, is_reopened, state_of

_STRENGTH: dict[LinkKind, int] = {
    "mentions": 0,
    "related": 1,
    "has_clone": 2,
    "clone_of": 2,
    "has_duplicate": 3,
    "duplicate_of": 3,
}
# What may stand between a phrase and the citation: the bug #, or the text of a link
_NOUN = r"(?:(?:the |this )?(?:bug|issue|ticket|jira|bz) ?)?[\s:#*_\[(<]*(?:[^\[\]|]{1,60}(?:\]\(|\|))?$"
_DUPLICATE_OF = re.compile(
    any_of(
        r"\b(?:dup|dupe|duplicate|duplication) (?:of|to|with)",
        r"\bduplicates",
        r"\b(?:duped|duping)(?: \w+)? (?:to|against)",  # duping this to
        r"\bas (?:a )?(?:dup|dupe|duplicate)[,:]? (?:see)?",  # closing as a duplicate, see
        r"^/?duplicate|^/dupe?",
    )
    + rf"[: ]*{_NOUN}"
)
_OWN_SUBJECT = re.compile(
    any_of(
        r"^\W*",
        r"\b(?:this|it|that|it['’]s|its|clos\w+|mark\w*|resolv\w+|looks|seems|sounds|appears|yes|yep)\b.*",
        r"^\W*(?:(?:an?|exact|another|actually|indeed|definitely|just|also|issue|bug|is|the) )+",
    )
    + "$"
)
"""What may stand before "duplicate of" when it is this bug that is meant."""
_DUPLICATED_BY = re.compile(rf"\bduplicated by[: ]*{_NOUN}")
_HAS_DUPLICATE = re.compile(  # bug 12 has been marked as a duplicate of this bug
    r"[\])]* (?:has been marked as|is|was (?:closed|marked) as|as) (?:an? )?(?:exact )?"
    r"dup(?:e|licate)? of this\b"
)
_CLONE_HEADER = re.compile(r"this bug was initially created as a (?:clone|copy) of $")
_CLONE_OF = re.compile(
    rf"(?:^\W*|\bthis (?:\w+ )?is an? )(?:clone of|cloned from|backport of)[: ]*{_NOUN}",
)
_HAS_CLONE = re.compile(
    rf"\b(?:cloned (?:this |it |this bug )?(?:to|as|into)|clone (?:is|filed as))[: ]*{_NOUN}"
)
_RELATED = re.compile(
    r"\b(?:similar|related|relates|see also|same (?:as|issue|problem|bug|error|root cause|cause|symptom)"
    r"|follow[- ]?up|regression (?:of|from)|(?:caused|introduced|fixed|broken|resolved) (?:by|in|with))\b"
)
_RELATED_AFTER = re.compile(
    r"[\])]* (?:is|looks|seems|may be|might be) (?:\w+ )?(?:related|similar|the same)"
)
_RETRACTION = re.compile(
    r"(?:not|isn['’]t|wasn['’]t) (?:really |actually |quite )?(?:an? )?(?:exact )?dup(?:e|licate)?\b"
    r"|un-?dup(?:ing|ed|licat)"
)
_OTHER_BUG = re.compile(r"[0-9]{3}|#[0-9]|-[0-9]")
_SAYS_DUPLICATE = re.compile(r"\bdup(?:e|ed|ing|licat\w*)?\b")
_SAYS_SAME = re.compile(
    r"\b(?:same|identical|original|part of|mov(?:ed|ing) to|favou?r of|clos\w+|track\w+|supersed\w+|subsum\w+"
    r"|fix(?:e[sd])?|(?:re)?solve[sd]?|address(?:e[sd])?|cover(?:s|ed)?|handl\w+|includ\w+|incorporat\w+)\b"
)
_SAYS_OTHER = re.compile(
    r"\b(?:introduced|unrelated|unlike|separate|different|prerequisite|blocked|test failures?)\b"
)


def find_links(thread: ThreadText, citations: list[Citation]) -> list[Link]:
    bug = thread.bug
    own = [make_key(bug.tracker, name) for name in (bug.id, *bug.aliases) if name]
    itself = {_identity(bug, key) for key in own}
    taken = itself | {_identity(bug, link.target) for link in bug.links}
    has_parent = False
    links: dict[str, Link] = {}
    master: tuple[int, Link] | None = None
    for start, end, target in citations:
        identity = _identity(bug, target)
        cloning = thread.lower.endswith(("a clone of ", "a copy of "), 0, start)
        # In a duplicate, a bug that is linked in another way may still be the master.
        if identity in (itself if bug.resolution == "DUPLICATE" else taken) and not cloning:
            continue
        sentence = thread.sentence(start, end)
        kind = _kind(sentence, bug, has_parent)
        if cloning and _CLONE_HEADER.search(sentence.before):
            has_parent = True
        if kind is None or identity in (itself if kind == "duplicate_of" else taken):
            continue
        link = Link(kind, target, sentence.text, True, sentence.place)
        if kind == "duplicate_of":
            # Bugzilla's own note outranks what people say afterwards.
            if master is None or _is_note(link) or not _is_note(master[1]):
                master = start, link
            link = replace(link, kind="mentions")
        elif kind == "has_duplicate" and master and _identity(bug, master[1].target) == identity:
            master = None
        if identity in taken:
            continue
        if identity not in links or _STRENGTH[link.kind] > _STRENGTH[links[identity].kind]:
            links[identity] = link
    if master and _still_a_duplicate(thread, *master):
        links[_identity(bug, master[1].target)] = master[1]
    elif bug.resolution == "DUPLICATE" and not any(link.kind == "duplicate_of" for link in bug.links):
        others = [cited for cited in citations if _identity(bug, cited.target) not in itself]
        if implied := _implied_master(thread, others):
            links[_identity(bug, implied.target)] = implied
    return list(links.values())


def _identity(bug: Bug, key: str) -> str:
    """Where a bug's tracker is unknown, a number and an address that ends in it name one bug."""
    tracker, bug_id = split_key(key)
    return bug_id if tracker == bug.tracker or (bug.tracker == LOCAL and "/" not in tracker) else key


def _is_note(link: Link) -> bool:
    return "This bug has been marked as a duplicate" in (link.evidence or "")


def _kind(sentence: Sentence, bug: Bug, has_parent: bool) -> LinkKind | None:
    before = sentence.before
    after = sentence.after
    # Each header after the first came with the parent's text, and names an ancestor.
    is_ancestor = has_parent or any(link.kind == "clone_of" for link in bug.links)
    if _CLONE_HEADER.search(before) and sentence.place == 0 and not sentence.quoted:
        return "related" if is_ancestor else "clone_of"
    if not sentence.own:
        return "mentions"
    clause = last_clause(before)
    sure = not (denied(clause) or doubted(before) or sentence.asks)
    if "dup" in before and (found := _DUPLICATE_OF.search(before)):
        subject = subject_of(before[: found.start()])
        if denied(subject) or _OTHER_BUG.search(subject):
            return "mentions"
        settled = bug.resolution == "DUPLICATE" or not hedged(subject)
        about_this = _OWN_SUBJECT.search(subject) or found[0].startswith("as ")
        second_thoughts = re.match(r"\W*(?:but|or|maybe|perhaps|probably|i think|not)\b", after)
        return "duplicate_of" if sure and settled and about_this and not second_thoughts else "related"
    if sure and (_HAS_DUPLICATE.match(after) or _DUPLICATED_BY.search(before)):
        return "related" if hedged(clause) else "has_duplicate"
    if sure and "clon" in before and _HAS_CLONE.search(before):
        return "has_clone"
    if sure and _CLONE_OF.search(before):
        return "related" if is_ancestor else "clone_of"
    if (_RELATED.search(before[-100:]) and not denied(clause)) or _RELATED_AFTER.match(after):
        return "mentions" if re.match(r"\W*is not", after) else "related"
    return "mentions" if len(sentence.text) < 200 or is_prose(sentence.text) else None


def _still_a_duplicate(thread: ThreadText, noted_at: int, note: Link) -> bool:
    bug = thread.bug
    for link in bug.links:
        turned = (link.evidence or "").startswith(BY_RESOLUTION) and link.target != note.target
        if link.kind == "duplicate_of" and not turned:
            return False
    if bug.resolution == "DUPLICATE":
        return True
    if is_on_github(bug):
        # Any closed state may hide a duplicate, and marking one does not close it.
        if is_reopened(bug.status) or is_reopened(bug.resolution):
            return False
    elif bug.resolution or state_of(bug.status, None) in (State.OPEN, State.FIXED):
        return False
    retractions = [
        found.start() for found in thread.matches(_RETRACTION, "not ", "isn", "wasn", "undup", "un-dup")
    ]
    later = [at for at in (*retractions, *find_reopenings(thread)) if at > noted_at]
    sentences = (thread.sentence(at, at + 1) for at in later)
    return not any(sentence.own and not doubted(sentence.before) for sentence in sentences)


def _implied_master(thread: ThreadText, citations: list[Citation]) -> Link | None:
    """The master of a bug that is resolved as a duplicate, where neither a field nor a note names one.

    It is the bug that the comments name most plainly and latest, or else the only one that is linked.
    """
    bug = thread.bug
    linked = {link.target: link for link in bug.links}
    ranked = []
    for start, end, target in citations[-50:]:
        sentence = thread.sentence(start, end)
        if sentence.own and (plainness := _plainness(thread, sentence, target in linked)):
            link = Link("duplicate_of", target, f"{BY_RESOLUTION}{sentence.text}", True, sentence.place)
            ranked.append((plainness, sentence.place, -start, link))
    if ranked:
        return max(ranked, key=lambda entry: entry[:3])[3]
    if len(linked) == 1:
        return Link("duplicate_of", bug.links[0].target, f"{BY_RESOLUTION}{bug.links[0].evidence}", True)
    return None


def _plainness(thread: ThreadText, sentence: Sentence, is_linked: bool) -> int:
    """How plainly a sentence names the master, from 0 for a mere mention to 3."""
    text = sentence.text.lower()
    clause = last_clause(sentence.before)
    copy_of_this = re.match(r"\W* (?:has been|is|was|as) .{0,30}dup\w* of this\b", sentence.after)
    if copy_of_this or _SAYS_OTHER.search(clause[-40:]) or (denied(clause[-30:]) and not sentence.asks):
        return 0
    if _SAYS_DUPLICATE.search(text):
        return 2 if sentence.asks else 3
    if not sentence.place:
        return 0
    if _SAYS_SAME.search(text):
        return 2
    return int(is_linked or sentence.place >= len(thread.bug.comments) - 1)
