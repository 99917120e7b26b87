"""The sentences that explain why a bug happens. A classifier weighs them, and comments may refute them."""

import re
from collections.abc import Iterator

from ingest.facts.cause_model import chances, rough_sentences
from ingest.facts.thread import Sentence, ThreadText, denied, doubted, hedged, is_prose, quote, steps_after
from ingest.logs.vocabulary import any_of
from ingest.model import Cause

LIKELY = 0.65
"""The probability from which the best sentence is a cause. Each further one needs `_AS_WELL`."""
_AS_WELL = 0.85
_POSSIBLE = 0.25
"""The probability from which a sentence joins a likelier one beside it."""
_CREDIT = 0.45
"""What an outright diagnosis in a comment gets beforehand."""
_MOST = 3
_MOST_CANDIDATES = 8

_DIAGNOSIS = re.compile(
    r"\b"
    + any_of(
        r"(?:root[- ]cause|culprit|reason)\b[^,]{0,60}?(?: is| was|:) ",  # the reason for the hang is
        r"turn(?:s|ed) out (?:to be|that)",
        r"(?:^\W*|the |real |actual |underlying )(?:problem|issue|bug|cause)(?: here)? (?:is|was),? that",
        r"^\W*cause: ",
        r"(?:this|it|issue|problem|bug|crash|failure|error|regression|which)(?: is| was|'s)(?: \w+)? "
        r"(?:caused by|an issue with|a (?:bug|race) in|introduced (?:by|in)|due to|because)",  # it is due to
        r"(?:looks? like|appears to be|seems to be|is (?:most )?(?:likely|probably))"  # looks like a dns bug
        r" an? (?:[\w.-]+ ){0,4}(?:bug|issue|problem|race)\b",
        r"root[- ]cause (?:lies|:)",
        r"(?:happens|happening|occurs) because",
    )
)
_LOG = re.compile(
    r"(?:Exception|Error|ERROR|WARN|FATAL|warning|error)\]?(?: \w+)?:|^(?:Caused by|Reason): |\d\d:\d\d:\d\d"
)
_PROMPT = re.compile(r"(?:^| )\$ [a-z]")
_POINTER = re.compile(r"(?:by|in|to|with|is|was):? (?:\w+ ){0,2}\W?https?://\S+$")  # caused by commit URL
_LEANS_ON_PREVIOUS = re.compile(
    r"(?i)(?:but|however|so|hence|thus|therefore|as a result|because of (?:this|that))\b"
    r"|(?:this|that|which) (?:\w+ )?(?:cause|lead|result|prevent|mean|make|is why)"  # This then leads to
)
_SUMS_UP = ("in short", "in other words", "basically", "essentially", "specifically", "that is,", "namely")
_BREAKS_OFF = re.compile(r"(?::|\b(?:have|is|are|the|an?|to|like|of))$")
_REFUTATION = re.compile(
    any_of(
        r"(?:not|n['’]t) (?:actually |really )?"  # not caused by, or isn't the reason
        r"(?:(?:caused by|due to|because of|related to)\b"
        r"|the (?:root )?(?:cause|problem|issue|reason|case|culprit)\b)",
        r"(?:(?<=it is )|(?<=it's )|(?<=it was ))not (?=the |an? )",  # it is not the cache
        r"(?<=it is)n't (?=the |an? )",
        r"ruled? out|rules out|nothing to do with|red herring",
        r"(?:i was|guess was) wrong|scratch that",
    )
)
_REFUTING = ("not ", "n't ", "rule", "nothing to", "red herring", "i was wrong", "guess was", "scratch that")
_TELLING_WORD = re.compile(r"[a-z]{3,}")
_SAYS_NOTHING = frozenset(
    _TELLING_WORD.findall(
        "the this that not was are but and for with has have had does did isn wasn actually really out all "
        "root cause caused causes because due related problem issue bug reason case culprit rule ruled rules "
        "nothing red herring wrong guess scratch think turns turned sorry here after seems looks like"
    )
)


def _weighed(thread: ThreadText) -> list[tuple[float, Sentence]]:
    """The statements that may explain the failure, in the thread's order."""
    title, *rough = rough_sentences(thread)
    likeliest = sorted(zip(chances([title, *rough])[1:], rough, strict=True), reverse=True) if rough else []
    found: list[tuple[float, Sentence]] = []
    for chance, candidate in likeliest[:_MOST_CANDIDATES]:
        if chance >= _POSSIBLE and not any(other.start <= candidate.middle < other.end for _, other in found):
            sentence = thread.sentence(candidate.middle, candidate.middle + 1)
            if _is_statement(sentence, thread):
                found.append((_credited(chance, sentence), sentence))
    return sorted(found, key=lambda pair: pair[1].start)


def _credited(chance: float, sentence: Sentence) -> float:
    """An outright diagnosis needs less from the classifier, which has seen few trackers."""
    # Reporters also open the account of a symptom with "the problem is that".
    if not sentence.place or not (found := _DIAGNOSIS.search(text := sentence.text.lower())):
        return chance
    declared = text[: found.end()]
    return chance if denied(declared) or doubted(declared) else _CREDIT + (1 - _CREDIT) * chance


def _is_statement(sentence: Sentence, thread: ThreadText) -> bool:
    """Whether it is someone's own prose, and no question."""
    if sentence.quoted or sentence.asks or _is_log(sentence.text):
        return False
    return is_prose(sentence.text) and not thread.is_code((sentence.start + sentence.end) // 2)


def find_causes(thread: ThreadText) -> list[Cause]:
    """The passages that explain the failure, the best first."""
    weighed = _weighed(thread)
    if all(weight < LIKELY for weight, _ in _groups(weighed)):
        return []
    refutations = [
        one for one in thread.sentences_with(_REFUTATION, *_REFUTING) if one.own and not one.unsure
    ]
    possible = [pair for pair in weighed if not any(_refutes(no, pair[1]) for no in refutations)]
    causes: list[Cause] = []
    # A later comment was written knowing more, so it wins by a little.
    for weight, group in sorted(
        _groups(possible), key=lambda pair: -pair[0] - 0.01 * min(pair[1][0].place, 15)
    ):
        for start, end in _explanation(thread, group) if weight >= (_AS_WELL if causes else LIKELY) else ():
            text = quote(thread, start, end)
            if "```" not in text and ":\n" not in text:  # Only code and lists need their line breaks.
                text = " ".join(text.split())
            if not any(text in other.text or other.text in text for other in causes):
                causes.append(Cause(text, group[0].place, inferred=True))
    return causes[:_MOST]


def _groups(weighed: list[tuple[float, Sentence]]) -> list[tuple[float, list[Sentence]]]:
    """An explanation often takes several sentences, which are then likelier together than each alone."""
    groups: list[tuple[float, list[Sentence]]] = []
    for weight, sentence in weighed:
        held, group = groups[-1] if groups else (0, [])
        is_near = group and group[-1].place == sentence.place and sentence.start - group[-1].end < 150
        if is_near and len(group) < 3 and not _points_away(group[-1].text):
            groups[-1] = max(held, weight) + min(held, weight) / 3, [*group, sentence]
        else:
            groups.append((weight, [sentence]))
    return groups


def _points_away(text: str) -> bool:
    return "://" in text and _POINTER.search(text) is not None


def _is_log(text: str) -> bool:
    return bool((":" in text and _LOG.search(text)) or ("$ " in text and _PROMPT.search(text)))


def _explanation(thread: ThreadText, group: list[Sentence]) -> Iterator[tuple[int, int]]:
    """The sentences with what they lean on, and what the same comment adds to make them understood."""
    sentence = group[-1]
    if len(group) == 1 and _points_away(sentence.text):
        # "Caused by URL" says which change, and a statement nearby says what is wrong with it.
        defects = (other for other in _neighbours(thread, sentence) if denied(other.text.lower()))
        if defect := min(defects, key=lambda other: abs(other.start - sentence.start), default=None):
            yield _with_antecedent(thread, defect)
    start, _ = _with_antecedent(thread, group[0])
    end = sentence.end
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


def _with_antecedent(thread: ThreadText, sentence: Sentence) -> tuple[int, int]:
    """The span of a sentence, with the one before if it leans on that."""
    before = thread.previous(sentence) if _LEANS_ON_PREVIOUS.match(sentence.text) else None
    if before and before.own and len(before.text) < 220 and is_prose(before.text) and before.text[-1:] != "?":
        return before.start, sentence.end
    return sentence.start, sentence.end


def _neighbours(thread: ThreadText, sentence: Sentence) -> Iterator[Sentence]:
    """The statements nearby that say what something does not do."""
    first, last = thread.span(sentence.place)
    for position in thread.find(" not ", "n't ", " never "):
        if max(first, sentence.start - 1500) <= position < min(last, sentence.end + 1500):
            other = thread.sentence(position + 1, position + 2)
            is_personal = re.search(r"\b(?:I|[Ww]e|[Yy]ou)\b", other.text)
            is_statement = other.text.endswith(".") and is_prose(other.text) and not _is_log(other.text)
            if is_statement and not (other.quoted or is_personal):
                yield other


def _refutes(refutation: Sentence, claim: Sentence) -> bool:
    """A sentence refutes a claim if it names what the claim blames, or names nothing and answers at once."""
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
