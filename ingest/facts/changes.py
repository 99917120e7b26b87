"""The role of each pull request or commit that a thread names. When unsure, it is a mention."""

import re
from dataclasses import replace

from ingest.facts.citations import Citation
from ingest.facts.delivery import is_handed_in
from ingest.facts.thread import Sentence, Thread
from ingest.facts.wording import ANOTHER_BUG, denied, doubted, last_clause
from ingest.model import Change, Role
from ingest.references import change_url
from ingest.state import State, is_reopened

_ANY_URL = re.compile(r"https?://\S+")

_FOOTNOTE = re.compile(r"\[(\d\d?)\]:?(?: -)? ?$")
_CITATION = re.compile(r"\[(\d\d?(?:, ?\d\d?){0,9})\](?!:?(?: -)?\s{0,3}https?:)")
_FOOTNOTE_REACH = 6000

_CAUSE_BEFORE = re.compile(
    r"\b(?:(?:introduced|caused|broken|broke|regressed|triggered|started) (?:by|in|with|after|since)"
    r"|(?:started|began) (?:failing|happening|to fail|breaking) (?:with|after|since|when)"
    r"|regression came (?:in )?(?:with|from)|root cause(?: is| was)?(?=:? (?:the |this )?(?:pr |commit )?$)"
    r"|(?:this|it|issue|bug) (?:is|was) (?:due to|a result of)(?= $)"
    r"|(?:regression|side[- ]effect|fallout) (?:is |was )?(?:from|of|in|since|due to)"
    r"|(?:due to|because of) (?:the |this )?"
    r"(?:change|commit|pr)"
    r"|bisect\w* (?:\w+ ){0,3}(?:to|at)|culprit|first bad commit|(?:offending|guilty|breaking) "
    r"(?:commit|change|pr)"
    r"|(?:commit|change|pr) (?:that|which) (?:broke|caused|introduced))\b"
)
_CAUSE_AFTER = re.compile(
    r"[\])>,]* (?:which |that |has |this )?(?:(?:seems|appears) to have |is what )?(?:broke|broken|regressed"
    r"|(?:introduced|caused|causes|is causing) (?:(?:this|it)\b(?! (?!to )\w)"
    r"|(?:this|the|an?) (?:\w+ )?(?:bug|issue|regression|problem|failure|crash|error))"
    r"|is the (?:culprit|cause|first bad))"
)
_SHORT_NAME = re.compile(r"(?:(?<=#)|(?<=[a-z]-)|(?<=bug ))\d+(?![\d.]\d)|\b(?=[a-f]*\d)[0-9a-f]{7}")
_FAULT = re.compile(
    r"\b(?:this|it|bug|issue|problem|regression|failure|crash|error|behaviou?r)\b|^\W*(?:\w+ )?$"
)
_FIX_BEFORE = re.compile(
    r"\b(?:(?:fixed|resolved|addressed|solved|corrected)(?: (?:this|it|now|upstream|here|already))*"
    r"(?: (?:by|in|with|via|on|at|for|as of|through)\b|\W*$)"
    r"|fix(?:es)?(?: for (?:this|it|the \w+)(?: \w+)?)?(?: (?:is|was|has been|has|are))?"
    r"(?: (?:in|at|here|landed|merged|committed|pushed)\b|\W*$)"
    r"|(?:pr|commit|patch|change) (?:that |which )?(?:fixes|fixed|resolves) (?:this|it)|fixing (?:commit|pr))"
)
_FIX_AFTER = re.compile(
    r"[\])>,]* (?:which |that |has |should |will )?"
    r"(?:(?:fix(?:es|ed)?|resolve[sd]?|address(?:es|ed)?|solve[sd]?)"
    r" (?:this|it|the (?:issue|bug|problem|crash))\b|(?:is|has|contains) the fix)"
)
_PARTIAL = re.compile(
    r"\b(?:partial\w*|partly|part of|half|workaround|worked around|temporar\w+|attempt\w*|tried"
    r"|my (?:\w+ ){0,2}fork)\b"
)
_TENTATIVE = re.compile(r"\b(?:should|will|proposed?|candidate|pending|wip|think|believe|try|please)\b")
_REVERTS = re.compile(
    r"\b(?:revert(?:s|ed|ing)?|back(?:ed|ing) out)(?: of)?(?: (?:the|this|commit|pr|change|fix))*\W*$"
)
_CURED = re.compile(r"[\])>,]* (?:locally )?(?:fixe[sd]|(?:re)?solve[sd]|makes? (?:\w+ ){1,3}go away)\b")
_WAS_REVERTED = re.compile(
    r"[\])>,]* (?:which |that )?(?:was|has been|got|is being|had to be) (?:\w+ )?(?:reverted|backed out)"
)
_NO_CURE = re.compile(
    r"[\])>,]* (?:\w+ )?(?:did|does)(?: not|n['’]t) (?:\w+ )?(?:fix|help|solve|resolve|work)"
)
_ENDS_IN_FIX = re.compile(r"\b(?:fix|patch|pr|commit|change|this|it) (?:was|has been|got|is) (?:\w+ )?$")
_BUG_AS_SUBJECT = re.compile(
    r"(?:\b(?:bug|bz|issue) ?#?|#|\b(?=[a-z]{2,20}-\d))((?:[a-z]{2,20}-)?\d{1,10})\)?,?"
    r" (?:which |that )?(?:was|is|has been|got|were) (?:\w+ )?(?:fixed|resolved|addressed|caused|introduced)"
)
_OTHER_BUG_AFTER = re.compile(
    r"\bfor (?:bug|bz|issue) ?#?\d|\b(?:different|another|other|similar) (?:bug|issue)"
)


def find_changes(thread: Thread, citations: list[Citation], state: State) -> list[Change]:
    if not citations:
        return []
    stated = {(change_url(change.url) or change.url).lower() for change in thread.bug.changes}
    changes: dict[str, Change] = {}
    withdrawn: set[str] = set()
    for start, end, url in citations:
        name = url.lower()
        if name in stated:
            continue
        sentence = _cited_sentence(thread, thread.sentence(start, end))
        role, evidence = _role(thread, sentence, url, state)
        change = Change(url, role, evidence, True, sentence.place)
        held = changes.setdefault(name, change)
        if not sentence.quoted and _is_reverted(sentence):
            changes[name] = replace(held if held.role == "cause" else change, state="reverted")
            withdrawn.add(name)
        elif sentence.own and _NO_CURE.match(sentence.after):
            withdrawn.add(name)
        elif role != "mention" and held.role != "cause" and role != held.role:
            changes[name] = replace(change, state=held.state)
    undone = _last_undoing(thread)
    for name, change in changes.items():
        if change.role == "fix" and (name in withdrawn or (change.comment or 0) < undone):
            changes[name] = replace(change, role="mention")
    return list(changes.values())


def _is_reverted(sentence: Sentence) -> bool:
    if _WAS_REVERTED.match(sentence.after):
        return True
    found = _REVERTS.search(sentence.before)
    if found is None or sentence.unsure or denied(sentence.before):
        return False
    # "Revert: URL" names the change that reverts, and a local experiment undoes nothing.
    return not found[0].startswith(("revert:", "revert ")) and not re.search(
        r"local|fixe[sd]", sentence.after
    )


def _last_undoing(thread: Thread) -> int:
    """The place of the last comment that says, without an address, that the fix was taken back."""
    place = -1
    for position in thread.find("reverted", "backed out"):
        sentence = thread.sentence(position, position + 8)
        said = _ENDS_IN_FIX.search(sentence.before) or re.match(
            r"(?:ut)? (?:the|this|my) (?:fix|patch)| ?(?:ut )?changeset", sentence.after
        )
        if said and not (sentence.copied or sentence.unsure or denied(sentence.before)):
            place = sentence.place
    return place


def _role(thread: Thread, sentence: Sentence, url: str, state: State) -> tuple[Role, str]:
    evidence, before, after = sentence.text, sentence.before, sentence.after
    if sentence.quoted or sentence.asks:
        return "mention", evidence
    if _is_bare(before) and _is_bare(after) and (lead := _lead_in(thread, sentence)):
        if lead.quoted or lead.text.endswith("?"):
            return "mention", evidence
        before, evidence = lead.text.lower().rstrip(".") + " ", f"{lead.text[-300:]} {evidence}"
    # Words before an earlier address speak of that one, unless both are in one list.
    *earlier, own_words = _ANY_URL.split(before)
    before = _ANY_URL.sub("", before) if _is_bare(own_words) else own_words
    unsure = doubted(before) or (not earlier and _speaks_of_another_bug(thread, before))
    if _is_cause(before, after, url):
        return "mention" if unsure or doubted(after[:30]) else "cause", evidence
    if unsure or sentence.copied or state is State.DECLINED or denied(last_clause(before)):
        return "mention", evidence
    if _PARTIAL.search(before) or _PARTIAL.search(after[:60]) or _OTHER_BUG_AFTER.search(after[:60]):
        return "mention", evidence
    claim = _last(_FIX_BEFORE, before)
    if (claim and _is_near(before[claim.end() :])) or _FIX_AFTER.match(after):
        settled = state is State.FIXED or not (_TENTATIVE.search(before + after[:12]) or sentence.place == 0)
        return "fix" if settled and not is_reopened(thread.bug.status) else "mention", evidence
    delivered = state is State.FIXED and is_handed_in(thread, sentence, before, _ANY_URL.sub("", after))
    return "fix" if delivered else "mention", evidence


def _cited_sentence(thread: Thread, sentence: Sentence) -> Sentence:
    """For an address in a footnote, "[1]: URL", the sentence that cites it."""
    if note := _FOOTNOTE.search(sentence.before):
        first = max(thread.span(sentence.place)[0], sentence.start - _FOOTNOTE_REACH)
        for found in _CITATION.finditer(thread.lower, first, sentence.end):
            if note[1] in found[1].replace(" ", "").split(","):
                return thread.sentence(*found.span())
    return sentence


def _speaks_of_another_bug(thread: Thread, before: str) -> bool:
    named = _BUG_AS_SUBJECT.search(before)
    own = (name.lower() for name in (thread.bug.id, *thread.bug.aliases) if name)
    return ANOTHER_BUG.search(before) is not None or (named is not None and named[1] not in own)


def _is_cause(before: str, after: str, url: str) -> bool:
    if _CAUSE_AFTER.match(after):
        return not denied(last_clause(before))
    if _REVERTS.search(before) and _CURED.match(after):
        return not denied(last_clause(before))
    found = _last(_CAUSE_BEFORE, before)
    if found is None or not _is_near(before[found.end() :]) or _FIX_BEFORE.search(before, found.end()):
        return False
    # "Caused by #12: URL" may go on to the change that mends it.
    if any(name not in url.lower() for name in _SHORT_NAME.findall(before[found.end() :])):
        return False
    subject = last_clause(before[: found.start()] + "|")[:-1]
    if re.search(r"\b(?:fix(?:e[sd]|ing)?|(?:re)?solves?) ", subject) and before[found.end() :].strip():
        return False  # "Fixes the crash caused by the cache: URL"
    # An option or a feature is "introduced in" a change too.
    needs_fault = found[0].startswith(("introduced", "started", "triggered"))
    return not denied(subject) and (not needs_fault or _FAULT.search(subject) is not None)


def _last(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    return max(pattern.finditer(text), key=re.Match.start, default=None)


def _is_near(gap: str) -> bool:
    """Whether only a few words, such as "commit abc123 in master:", part a verb from the address."""
    return len(gap.split()) <= 8 and not re.search(r"\b(?:but|see|which|because|when|after|like)\b|;", gap)


def _is_bare(text: str) -> bool:
    return not re.search(r"[^\W\d]", re.sub(r"https?://\S+|\band\b|^\W*[\w./-]{1,25}: ", "", text))


def _lead_in(thread: Thread, sentence: Sentence) -> Sentence | None:
    """The sentence that introduces an address, or a list of them, standing on lines of its own."""
    lead = thread.previous(sentence)
    for _ in range(5):
        if lead is None or not _is_bare(lead.text):
            break
        lead = thread.previous(lead)
    return lead
