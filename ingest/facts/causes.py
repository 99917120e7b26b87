"""The sentences that explain why a bug happens. Cue words find candidates, and a classifier weighs them."""

import re
from collections.abc import Iterator
from itertools import islice

from ingest.facts.cause_model import diagnosis, probability
from ingest.facts.passages import quote, steps_after
from ingest.facts.thread import Sentence, Thread
from ingest.facts.wording import denied, doubted, hedged, is_prose
from ingest.model import Cause

LIKELY = 0.4
"""The probability from which the best sentence is a cause. Each further one needs `_AS_WELL`."""
_AS_WELL = 0.6
_POSSIBLE, _HOPELESS = 0.2, 0.03
_CREDIT = 0.3
"""What an outright diagnosis in a comment gets beforehand."""
_MOST, _MOST_CANDIDATES = 3, 30

_CUES = (
    "because|cause|causing|due to|reason|culprit|turns out|turned out|race |therefore|thus|is why|'s why"
    "|leads to|leading to|results in|resulting in|as a result|prevents|assum|expects|ignores|never |forgot"
    "|forget|incorrectly|wrongly|introduced by|introduced in|boils down|stems from|comes from|happens when"
    "|to do with|since the|an issue with|a bug in|a bug with|ends up|which means|problem is |problem was "
    "|problem here|problem seems|issue is |issue was |issue here|issue seems|bug is |bug was |root of|mistake"
    "|typo|deadlock|not supported|not implemented|what happens|what's happening|what is happening"
    "|only happens|occurs when|side effect|side-effect|regression from|limitation|b/c|looks like|look like"
    "|seems to be|appears to be|appears that|suggests that|i suspect|my guess|is likely|most likely|complain"
    "|not yet |improperly|by design|neglect|you are |was not |wasn't "
)
"""Each costs time at ingest, so a word belongs here only if some 4% of its sentences are causes."""
_FAINT_CUES = (
    "does not |doesn't |isn't |is not |didn't |did not |are not |missing|however|wrong|since |currently"
)
"""These are everywhere, so they count only next to a name from the code."""
_CUE_LISTS = _CUES.split("|"), _FAINT_CUES.split("|")
_NAME_FROM_CODE = re.compile(r"[a-z]{2}[A-Z][a-z]|\w\(\)|`|\{\{|[A-Za-z]{2}_[A-Za-z]{2}")
_OF_A_ROBOT = re.compile(r"\W*(?:\w+: )?integrated in |.{0,20}[+-]1 overall")
_OF_THE_PROCESS = re.compile(
    r"\b(?:clos(?:ing|ed)|marking|re-?opening|resolving|copying) (?:this|it|as|due|because)|unrelated"
    r"|not related|the same as|test failures?\b|this patch|the patch|expected (?:result|behavio)"
)
_LOG = re.compile(
    r"(?:Exception|Error|ERROR|WARN|FATAL|warning|error)\]?(?: \w+)?:|^(?:Caused by|Reason): |\d\d:\d\d:\d\d"
)
_POINTER = re.compile(r"(?:by|in|to|with|is|was):? (?:\w+ ){0,2}\W?https?://\S+$")
_LEANS_ON_PREVIOUS = re.compile(
    r"(?i)(?:but|however|so|hence|thus|therefore|as a result|because of (?:this|that))\b"
    r"|(?:this|that|which) (?:\w+ )?(?:cause|lead|result|prevent|mean|make|is why)"
)
_SUMS_UP = re.compile(r"(?i)(?:in short|in other words|basically|essentially|specifically|that is,|namely)")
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


def candidates(thread: Thread) -> Iterator[Sentence]:
    """The statements, in people's own prose, that hold a cue."""
    read_to = 0
    plain, faint = (thread.find(*cues) for cues in _CUE_LISTS)
    faint = [
        at for at in faint[:_MOST_CANDIDATES] if _NAME_FROM_CODE.search(thread.text, max(at - 60, 0), at + 60)
    ]
    for position in sorted(plain + faint):
        inside_word = position and thread.lower[position - 1 : position + 1].isalpha()
        of_a_patch = "patch" in thread.lower[max(position - 20, 0) : position]
        if position < read_to or inside_word or of_a_patch or thread.is_code(position):
            continue
        first, last = thread.span(thread.place(position))
        if _OF_A_ROBOT.match(thread.lower, first, last):
            read_to = last
            continue
        sentence = thread.sentence(position, position + 1)
        read_to = sentence.end
        if not (sentence.quoted or sentence.asks or _is_log(sentence.text)) and is_prose(sentence.text):
            yield sentence


def find_causes(thread: Thread) -> list[Cause]:
    """The best first."""
    weighed = [
        (_weight(sentence, thread), sentence) for sentence in islice(candidates(thread), _MOST_CANDIDATES)
    ]
    refutations = list(_refutations(thread)) if any(weight >= _POSSIBLE for weight, _ in weighed) else []
    possible = [p for p in weighed if p[0] >= _POSSIBLE and not any(_refutes(no, p[1]) for no in refutations)]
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
        if run and run[-1].place == sentence.place and sentence.start - run[-1].end < 150 and len(run) < 3:
            runs[-1] = max(held, weight) + min(held, weight) / 3, [*run, sentence]
        else:
            runs.append((weight, [sentence]))
    return runs


def _is_log(text: str) -> bool:
    return ":" in text and _LOG.search(text) is not None


def _weight(sentence: Sentence, thread: Thread) -> float:
    """An outright diagnosis needs less from the classifier, which has seen few trackers."""
    weight = probability(sentence, thread)
    declared = diagnosis(sentence) if weight > _HOPELESS else None
    if (declared or weight >= _POSSIBLE) and _OF_THE_PROCESS.search(sentence.text.lower()):
        return 0
    # Reporters also open the account of a symptom with "the problem is that".
    if declared and sentence.place and not (denied(declared) or doubted(declared)):
        return _CREDIT + (1 - _CREDIT) * weight
    return weight


def _explanation(thread: Thread, run: list[Sentence]) -> Iterator[tuple[int, int]]:
    """The sentences with what they lean on, and what the same comment adds to make them understood."""
    sentence = run[-1]
    if len(run) == 1 and _POINTER.search(sentence.text):
        # "Caused by URL" says which change, and a statement nearby says what is wrong with it.
        defects = (other for other in _neighbours(thread, sentence) if denied(other.text.lower()))
        if defect := min(defects, key=lambda other: abs(other.start - sentence.start), default=None):
            yield _with_antecedent(thread, defect)
    start, end = _with_antecedent(thread, run[0])[0], sentence.end
    if not sentence.text.endswith(":"):
        yield start, end
    elif (steps_end := steps_after(thread, end, promised=True)) > end:
        yield start, steps_end if steps_end - end < 600 else end
    following: Sentence | None = sentence
    for _ in range(2):
        following = following and thread.following(following)
        if following and _SUMS_UP.match(following.text) and not _BREAKS_OFF.search(following.text):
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
