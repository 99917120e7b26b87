"""The passages that say how to get past a bug without its fix, the best first.

A model weighs each passage that has a cue. A veto, or a later report that it did not help, rules one out.
"""

import re
from collections.abc import Iterator, Sequence

from ingest.facts.offers import NAMED, Offer, find_offers
from ingest.facts.thread import Sentence, ThreadText
from ingest.facts.workaround_model import chance
from ingest.facts.workaround_signs import is_plainly_told
from ingest.facts.workaround_vetoes import VETOES
from ingest.logs.vocabulary import any_of
from ingest.model import Workaround

_LIKELY = 0.6
"""The probability from which a passage that its writer calls a workaround is one."""
_LIKELY_UNNAMED = 0.75
"""That something helped is often said only to narrow a bug down, so it takes more."""
_CREDIT = 0.3
"""A stock form needs so much less. Its words may be new to the model, which has seen few trackers."""
_MOST = 10

_FAILED = re.compile(
    r"\b"
    + any_of(
        r"(?:did|does|do|will|is)(?: not|n['’]t) (?:\w+ ){0,2}(?:work|help|fix|solve)",  # didn't really help
        r"no (?:luck|effect|avail)|no longer works|bad idea",
        r"(?:but|and) (?:it |that |this )?(?:also |still )?(?:fail|crash)",
    )
)
_NOTHING = re.compile(
    r"[\W_]*"
    + any_of(
        r"(?:none|n/?a|no|not|unknown|nothing|tbd|there is no|result|consequence|did not"
        r"|(?:i|we) (?:have|do)(?:n't| not))(?![a-z/-])",
        r"<!--[^>]*-->[\W_]*$",  # Only the template's own comment is there.
        r"$",
    )
)
_LABEL = re.compile(r"(?i)[*_#\[ ]*work[ -]?around(?: ?\([^()]*\))?[*_\] ]*:")  # **Workaround (if any):**
_TELLING_WORD = re.compile(r"[a-z]{4,}")
_COMMON_STEMS = {
    *("this", "that", "tried", "worka", "work", "aroun", "sugge", "above", "your", "unfor", "sadly", "have"),
    *("with", "also", "still", "thank", "sorry"),
}


def find_workarounds(thread: ThreadText, stated: Sequence[Workaround] = ()) -> list[Workaround]:
    """Those of the thread, but for any that repeats one that is stated."""
    likely = list(_likely(thread))
    if not likely:
        return []
    reports = thread.sentences_with(_FAILED, "did", "does", "no ", "is not", "isn")
    failures = [report for report in reports if report.own and not report.unsure]
    last_place = likely[-1][1].sentence.place
    workarounds: list[Workaround] = []
    known = [_squeezed(workaround.text) for workaround in (*thread.bug.workarounds, *stated)]
    for _, offer in sorted(likely, key=lambda pair: -pair[0]):
        text = offer.text
        place = offer.sentence.place
        failed = any(_fails(failure, offer.sentence, text, place == last_place) for failure in failures)
        if not failed and not any(_squeezed(text) in other for other in known):
            known.append(_squeezed(text))
            workarounds.append(Workaround(text, place, inferred=True))
    return workarounds[:_MOST]


def says_nothing(text: str) -> bool:
    """Whether a field or a section is filled with "none", or with what a form puts for no answer."""
    return _NOTHING.match(text.lower()) is not None


def _likely(thread: ThreadText) -> Iterator[tuple[float, Offer]]:
    """In the thread's order. A passage that starts within a likely one is part of it."""
    read_to = 0
    for offer in find_offers(thread):
        if offer.sentence.start < read_to:
            continue
        weight = chance(offer)
        if _is_likely(offer, weight) and not any(veto(offer) for veto in VETOES):
            read_to = offer.end
            yield weight, offer


def _is_likely(offer: Offer, weight: float) -> bool:
    """What stands behind the label is taken as a tracker's field would be, whatever its words."""
    if label := _LABEL.match(offer.text):
        return not says_nothing(offer.text[label.end() :])
    needed = _LIKELY if offer.is_named else _LIKELY_UNNAMED
    return weight >= needed or (weight >= needed - _CREDIT and is_plainly_told(offer))


def _squeezed(text: str) -> str:
    return "".join(text.lower().split())


def _fails(failure: Sentence, advice: Sentence, text: str, latest: bool) -> bool:
    """Whether a later comment reports that this advice did not help: by its words, or as "the workaround"."""
    if failure.place <= advice.place:
        return False
    subject = failure.before
    stems = {word[:5] for word in _TELLING_WORD.findall(subject)} - _COMMON_STEMS
    shared = stems & {word[:5] for word in _TELLING_WORD.findall(text.lower())}
    tried = re.search(r"\btried\b|^\W*\w+ing ", subject)
    if NAMED.search(subject):
        return len(shared) >= 2 or (latest and len(stems) <= 2)
    answers = failure.place == advice.place + 1 and not stems
    return answers or (bool(tried) and len(shared) >= 2 and 2 * len(shared) >= len(stems))
