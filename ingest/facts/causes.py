"""The sentences that explain why a bug happens. A classifier weighs them, and comments may refute them."""

import re
from collections.abc import Iterator

from ingest.facts.cause_input import rough_sentences
from ingest.facts.cause_model import chances
from ingest.facts.passages import quote, steps_after
from ingest.facts.thread import Sentence, Thread
from ingest.facts.wording import denied, doubted, hedged, is_prose
from ingest.model import Cause

LIKELY = 0.65
"""The probability from which the best sentence is a cause. Each further one needs `_AS_WELL`."""
_AS_WELL = 0.85
_POSSIBLE = 0.25
"""From which a sentence joins a likelier one beside it."""
_CREDIT = 0.45
"""What an outright diagnosis in a comment gets beforehand."""
_MOST, _MOST_CANDIDATES = 3, 8

_DIAGNOSIS = re.compile(
    r"\b(?:(?:root[- ]cause|culprit|reason)\b[^,]{0,60}?(?: is| was|:) |turn(?:s|ed) out (?:to be|that)"
    r"|(?:^\W*|the |real |actual |underlying )(?:problem|issue|bug|cause)(?: here)? (?:is|was),? that"
    r"|^\W*cause: |(?:this|it|issue|problem|bug|crash|failure|error|regression|which)(?: is| was|'s)"
    r"(?: \w+)? (?:caused by|an issue with|a (?:bug|race) in|introduced (?:by|in)|due to|because)"
    r"|(?:looks? like|appears to be|seems to be|is (?:most )?(?:likely"
    r"|probably)) an? (?:[\w.-]+ ){0,4}(?:bug|issue|problem|race)\b"
    r"|root[- ]cause (?:lies|:)|(?:happens|happening|occurs) because)"
)
_LOG = re.compile(
    r"(?:Exception|Error|ERROR|WARN|FATAL|warning|error)\]?(?: \w+)?:|^(?:Caused by|Reason): |\d\d:\d\d:\d\d"
)
_PROMPT = re.compile(r"(?:^| )\$ [a-z]")
_POINTER = re.compile(r"(?:by|in|to|with|is|was):? (?:\w+ ){0,2}\W?https?://\S+$")
_LEANS_ON_PREVIOUS = re.compile(
    r"(?i)(?:but|however|so|hence|thus|therefore|as a result|because of (?:this|that))\b"
    r"|(?:this|that|which) (?:\w+ )?(?:cause|lead|result|prevent|mean|make|is why)"
)
_SUMS_UP = ("in short", "in other words", "basically", "essentially", "specifically", "that is,", "namely")
_BREAKS_OFF = re.compile(r"(?::|\b(?:have|is|are|the|an?|to|like|of))$")
_REFUTATION = re.compile(
    r"(?:not|n['’]t) (?:actually |really )?(?:(?:caused by|due to|because of|related to)\b|the (?:root )?"
    r"(?:cause|problem|issue|reason|case|culprit)\b)|(?:(?<=it is )|(?<=it's )|(?<=it was ))not (?=the |an? )"
    r"|(?<=it is)n't (?=the |an? )|ruled? out|rules out|nothing to do with|red herring|(?:i was"
    r"|guess was) wrong"
    r"|scratch that"
)
_TELLING_WORD = re.compile(r"[a-z]{3,}")
_SAYS_NOTHING = frozenset(
    _TELLING_WORD.findall(
        "the this that not was are but and for with has have had does did isn wasn actually really out all"
        " root "
        "cause caused causes because due related problem issue bug reason case culprit rule ruled rules"
        " nothing "
        "red herring wrong guess scratch think turns turned sorry here after seems looks like"
    )
)


def _weighed(thread: Thread) -> list[tuple[float, Sentence]]:
    """The statements that may explain the failure, in the thread's order."""
    rough = rough_sentences(thread)
    likeliest = sorted(zip(chances(rough)[1:], rough[1:], strict=True), reverse=True) if rough[1:] else []
    found: list[tuple[float, Sentence]] = []
    for chance, (middle, *_) in likeliest[:_MOST_CANDIDATES]:
        if chance >= _POSSIBLE and not any(other.start <= middle < other.end for _, other in found):
            sentence = thread.sentence(middle, middle + 1)
            found += [(_credited(chance, sentence), sentence)] if _is_statement(sentence, thread) else []
    return sorted(found, key=lambda pair: pair[1].start)


def _credited(chance: float, sentence: Sentence) -> float:
    """An outright diagnosis needs less from the classifier, which has seen few trackers."""
    # Reporters also open the account of a symptom with "the problem is that".
    if not sentence.place or not (found := _DIAGNOSIS.search(text := sentence.text.lower())):
        return chance
    declared = text[: found.end()]
    return chance if denied(declared) or doubted(declared) else _CREDIT + (1 - _CREDIT) * chance


def _is_statement(sentence: Sentence, thread: Thread) -> bool:
    """Whether it is someone's own prose, and no question."""
    if sentence.quoted or sentence.asks or _is_log(sentence.text):
        return False
    return is_prose(sentence.text) and not thread.is_code((sentence.start + sentence.end) // 2)


def find_causes(thread: Thread) -> list[Cause]:
    """The best first."""
    weighed = _weighed(thread)
    if all(weight < LIKELY for weight, _ in _runs(weighed)):
        return []
    refutations = list(_refutations(thread))
    possible = [pair for pair in weighed if not any(_refutes(no, pair[1]) for no in refutations)]
    causes: list[Cause] = []
    # What is said later is said knowing more.
    for weight, run in sorted(_runs(possible), key=lambda p: -p[0] - 0.01 * min(p[1][0].place, 15)):
        for start, end in _explanation(thread, run) if weight >= (_AS_WELL if causes else LIKELY) else ():
            text = quote(thread, start, end)
            text = text if "```" in text or ":\n" in text else " ".join(text.split())
            if not any(text in other.text or other.text in text for other in causes):
                causes.append(Cause(text, run[0].place, inferred=True))
    return causes[:_MOST]


def _runs(weighed: list[tuple[float, Sentence]]) -> list[tuple[float, list[Sentence]]]:
    """An explanation often takes several sentences, which are then likelier together than each alone."""
    runs: list[tuple[float, list[Sentence]]] = []
    for weight, sentence in weighed:
        held, run = runs[-1] if runs else (0, [])
        near = run and run[-1].place == sentence.place and sentence.start - run[-1].end < 150
        if near and len(run) < 3 and not _points_away(run[-1].text):
            runs[-1] = max(held, weight) + min(held, weight) / 3, [*run, sentence]
        else:
            runs.append((weight, [sentence]))
    return runs


def _points_away(text: str) -> bool:
    return "://" in text and _POINTER.search(text) is not None


def _is_log(text: str) -> bool:
    return (":" in text and _LOG.search(text) is not None) or (
        "$ " in text and _PROMPT.search(text) is not None
    )


def _explanation(thread: Thread, run: list[Sentence]) -> Iterator[tuple[int, int]]:
    """The sentences with what they lean on, and what the same comment adds to make them understood."""
    sentence = run[-1]
    if len(run) == 1 and _points_away(sentence.text):
        # "Caused by URL" says which change, and a statement nearby says what is wrong with it.
        defects = (other for other in _neighbours(thread, sentence) if denied(other.text.lower()))
        if defect := min(defects, key=lambda other: abs(other.start - sentence.start), default=None):
            yield _with_antecedent(thread, defect)
    start, end = _with_antecedent(thread, run[0])[0], sentence.end
    if not sentence.text.endswith(":"):
        yield start, end
    elif (steps_end := steps_after(thread, end, promised=True)) > end:
        yield start, steps_end if steps_end - end < 600 else end
    if not any(end <= position < end + 500 for position in thread.find(*_SUMS_UP)):
        return
    following: Sentence | None = sentence
    for _ in range(2):
        following = following and thread.following(following)
        if (
            following
            and following.text.lower().startswith(_SUMS_UP)
            and not _BREAKS_OFF.search(following.text)
        ):
            yield following.start, following.end


def _with_antecedent(thread: Thread, sentence: Sentence) -> tuple[int, int]:
    before = thread.previous(sentence) if _LEANS_ON_PREVIOUS.match(sentence.text) else None
    usable = (
        before
        and before.own
        and len(before.text) < 220
        and is_prose(before.text)
        and not before.text.endswith("?")
    )
    return before.start if before and usable else sentence.start, sentence.end


def _neighbours(thread: Thread, sentence: Sentence) -> Iterator[Sentence]:
    first, last = thread.span(sentence.place)
    for position in thread.find(" not ", "n't ", " never "):
        if max(first, sentence.start - 1500) <= position < min(last, sentence.end + 1500):
            other = thread.sentence(position + 1, position + 2)
            personal = re.search(r"\b(?:I|[Ww]e|[Yy]ou)\b", other.text)
            if (
                other.text.endswith(".")
                and is_prose(other.text)
                and not (other.quoted or personal or _is_log(other.text))
            ):
                yield other


def _refutations(thread: Thread) -> Iterator[Sentence]:
    words = ("not ", "n't ", "rule", "nothing to", "red herring", "i was wrong", "guess was", "scratch that")
    for found in thread.matches(_REFUTATION, *words):
        sentence = thread.sentence(*found.span())
        if sentence.own and not sentence.unsure:
            yield sentence


def _refutes(refutation: Sentence, claim: Sentence) -> bool:
    """By naming what the claim blames or, naming nothing, by answering it at once."""
    if refutation.start == claim.start:
        return not re.search(r"\b(?:but|rather|instead)\b|[;,]", refutation.after)
    if refutation.place <= claim.place:
        return False
    clause = refutation.before.rpartition(", ")[2] + " " + re.split(r"[;,:(]| but | - ", refutation.after)[0]
    named = set(_TELLING_WORD.findall(clause)) - _SAYS_NOTHING
    if not named:
        return refutation.place - claim.place <= 1
    said = claim.text.lower()
    shared = named.intersection(_TELLING_WORD.findall(said))
    return bool(shared) and (doubted(said) or hedged(said) or 2 * len(shared) >= len(named))
