"""Why a passage that reads like a workaround is none that a user could follow.

Advice quotes the first workaround, so a doubtful one is withheld.
"""

import re
from collections.abc import Callable

from ingest.facts.offers import Offer
from ingest.facts.workaround_signs import OF_THE_CODE
from ingest.logs.vocabulary import any_of

_FAILS = re.compile(
    any_of(
        r"\b(?:but|yet|however|unfortunately)\b[^.]{0,60}"
        r"\b(?:same|another) (?:error|issue|problem|result|crash)",
        r"\bstill (?:\w+ ){0,2}(?:fail|crash|facing|getting|gets?\b|seeing|happen|occur|persist)",
        r"\b(?:none|neither) of (?:\w+ ){1,2}(?:help|work)",
        r"\bbut none\b|\bnothing (?:help|work)|\bwithout (?:success|luck)",
        r"\bbut [^.]{0,40}(?:\bnot|n['’]t) (?:supported|available|possible)",
        r"\bbut (?:it|that|this) (?:did|does)(?: not|n['’]t) (?:\w+ )?(?:work|help)"
        r"(?:[.!]|$| either| here| for me)",
        r"(?:\bnever|\bnot|n['’]t|\bno longer) (?:fix|solve|resolve)\w* (?:it|this|the (?:issue|problem))",
        r"\bnot (?:correct|true) that|\bnot be working|\bwhat i(?:'ve| have)? tried",
        r"\b(?:stopped|not) (?:working|helping) (?:now|any)",
        r"(?:cannot|can['’]t|not|n['’]t) (?:see|find|know|found)(?: of)? (?:any|a) work-? ?around",
    )
)
_DIFF = re.compile(r"(?m)^(?:\+\+\+ \S|@@ -\d|diff --git |Index: \S+\.\w|\+.*[;{][ \t\r]*\n\+)")
_SOURCE_FILE = r"[\w/]\.(?:java|scala|cc?|cpp|h|mm|go|rs)\b(?!\.\w)"
_EDITS_THE_SOURCE = re.compile(
    any_of(
        # add a call to Gear.java
        rf"\b(?:add|edit|modif|chang|patch|remov|comment)\w* .{{0,120}}{_SOURCE_FILE}",
        r"\b(?:modif|chang|patch|hack)\w* (?:the|our) (?:logic|code|source|implementation)\b",
        r"\bin the source\b|\b(?:internal|private|local) (?:branch|fork)|\bhack(?:ing|ed)\b",
        r"\bsource files?\b|\bpushed to\b|\bour fix\b",
        r"(?<![\w./-])patch(?:es)?\b(?![./-]\w)(?! (?:release|version|level|the [\w-]+ (?:with|to)))",
        r"\bnull[ -]check",
        r"\bin (?:this|the) (?:fix|pr|pull request)\b(?!\.)",
    )
)
_WEIGHS_A_DESIGN = re.compile(
    any_of(
        r"\bwe(?: (?:\w+ )?(?:should|could|need to|might|may want|would)|['’]d)\b",
        r"\bthe idea is\b|\bwe check\b|\b(?:thorough|proper|real) fix will",
        r"\bpropos(?:e|al)\b|\bin theory\b|\bwould be an? (?:\w+ )?way to|\bpackage[ -]private",
        r"\b(?:number of|several|two|few) (?:ways|options|approaches) to get around",
        r"\bwould (?:still )?be available|\bcould (?:\w+ ){0,3}worked[ -]around",
    )
)
_IS_BUILT_IN = re.compile(  # the call is there as a …
    r"\b(?:is|was|are|were|been) (?:\w+ )?(?:there|added|fixed|done|introduced|put in(?: place)?|committed)"
    r" (?:just |only )?(?:as (?:an? )?(?:\w+ )?|to )$"
    r"|\bthey (?:are|were) (?:just |only )?$"  # They are working around it.
    r"|^in [a-z]+-\d+,? we $"  # That is another bug's fix.
)
_SOFTWARE_ACTS = re.compile(  # to get around this, the loader tags each block
    r"\W*(?:so,? |and )?(?:(?:in order )?to (?:get|work)[ -]?around [^,]{1,50}"
    r"|as an? (?:\w+ )?work[ -]?around),"
    r" (?:the |an? )?\S+(?: \w+)?"
    r" (?:should|could|must|will|needs to|\w{2,}[^s\W]s (?:an?|the|each|all|its|for))\b"
)
_IT_WORKS_AROUND = re.compile(r"works around (?:\S+ ){1,4}by |(?:which|that|it|patch|code) works around")
_NO_PERSON_CAN = re.compile(r"\w (?:can|could|will|must|should|would be able to|possible for \S+ to) $")
_PERSON = re.compile(
    r"\b(?:i|we|you|one|they|he|she|people|(?:user|customer|developer|admin)s?|anyone|who)\b"
)

_POINTS_BACK = re.compile(  # if I remove this setting, …
    any_of(
        r"\b(?:remov|revert|chang|add|sett?|pass|us|do|appl|specif|disabl|enabl)\w* (?:this|that|these|those)"
        r"\b(?! (?:issue|problem|bug|error|work-? ?around))",
        r"\bchanging an? (?:parameter|setting|option)\b|\bwith that,|\bthis is what\b",
        r"\b(?:don['’]t|do not) know what\b|^running it\b|\bi (?:updated|changed|edited) the (?:\w+ )?file\.",
    )
)
_SAYS_WHAT = re.compile(r"[:=\n`{\"]| to (?!have )\w+ \w+| (?:from|in) \w+ \w+")
_LEAVES_IT_OPEN = re.compile(r"\b(?:something else|appropriate \w+\.|somehow|some other way)")
_ONLY_A_LINK = re.compile(
    r"(?s)(?:.{0,60}\bwork-? ?around"
    r"|.{0,200}\b(?:summari[sz]ed|described|listed|discussed) .{0,100})(?:\W*https?://\S+)+"
)
_FOR_SOMETHING = re.compile(  # … for the tracker's upload limit,
    r" (?:for|to) (?:the|an?|that|another) ((?:[\w'’-]+ ){0,5}?[\w'’-]+)(?:[,:]| is | was | (?:i|we|you) )"
)
_FOR_ANOTHER = re.compile(
    r"(?: for| to)? (?:another|an unrelated|a different|a separate|some other) | [a-z]{3,}-\d+ by "
)
_THE_BUG_ITSELF = re.compile(
    r"\b(?:issue|problem|bug|error|crash|failure|exception|hang|leak|regression|behaviou?r|warning|above|same"
    r"|time|moment|meantime|customer|user|code|example|case|release|version)"
)
_STEM = re.compile(r"[a-z]{4}")


def _has_failed(offer: Offer) -> bool:
    return _FAILS.search(offer.opening) is not None


def _is_a_patch(offer: Offer) -> bool:
    return bool(_DIFF.search(offer.text) or _EDITS_THE_SOURCE.search(offer.opening))


def _is_a_design(offer: Offer) -> bool:
    return _WEIGHS_A_DESIGN.search(offer.sentence.text.lower()) is not None


def _is_the_products_own(offer: Offer) -> bool:
    """It is the software that works around something, as in "the loader works around this by retrying"."""
    before = offer.sentence.before
    subject = _NO_PERSON_CAN.search(before) if offer.is_named else None
    is_no_person = subject is not None and not _PERSON.search(before, max(subject.start() - 30, 0))
    acts = _SOFTWARE_ACTS.match(offer.opening)
    is_its_deed = (acts and not _PERSON.search(acts[0])) or _IT_WORKS_AROUND.search(offer.opening)
    return bool(is_no_person or is_its_deed or _IS_BUILT_IN.search(before))


def _is_a_developers_cure(offer: Offer) -> bool:
    """Developers also say that a change "fixes it", of what they changed in the code."""
    return not offer.is_named and OF_THE_CODE.search(offer.sentence.text.lower()) is not None


def _is_vague(offer: Offer) -> bool:
    text = offer.text.lower()
    pointer = _POINTS_BACK.search(text)
    points_back = pointer is not None and not _SAYS_WHAT.search(text, pointer.end())
    is_open = "\n" not in text and _LEAVES_IT_OPEN.search(text)
    is_unfinished = offer.is_named and text.endswith(("?", "href="))
    return bool(points_back or is_open or is_unfinished or _ONLY_A_LINK.fullmatch(text))


def _is_on_another_topic(offer: Offer) -> bool:
    """It says what it is for, in words that the report does not have."""
    if (
        _FOR_ANOTHER.match(offer.sentence.after)
        and f" {offer.thread.bug.id} ".lower() not in offer.sentence.after
    ):
        return True
    purpose = _FOR_SOMETHING.match(offer.sentence.after) if offer.is_named else None
    if purpose is None or _THE_BUG_ITSELF.search(purpose[1]) or not offer.sentence.place:
        return False
    thread = offer.thread
    report = f"{(thread.bug.title or '').lower()} {thread.lower[: thread.span(0)[1]]}"
    stems = [found[0] for word in purpose[1].split() if (found := _STEM.match(word))]
    return bool(stems) and not any(stem in report for stem in stems)


VETOES: tuple[Callable[[Offer], bool], ...] = (
    _has_failed,
    _is_a_patch,
    _is_a_design,
    _is_the_products_own,
    _is_a_developers_cure,
    _is_vague,
    _is_on_another_topic,
)
