"""How likely a sentence is to explain a failure: a logistic regression over its words, as plain weights."""

import json
import math
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import combinations, pairwise
from pathlib import Path

from ingest.facts.thread import Sentence, Thread
from ingest.state import state_of

WEIGHTS = Path(__file__).with_name("cause_weights.json")

_TOKEN = re.compile(r"https?:\S+|\{\{.*?\}\}|`.*?`|[\w'’]+(?:[.#:/_-]+\w+)*(?:\(\))?|,")
_CODE = re.compile(r"[a-z][A-Z]|[A-Z]{2}[a-z]|[A-Za-z][._#:/]+[A-Za-z]|\(\)|^[{`]")
# Few labelled sentences share a word, but many share its kind.
_KINDS = {
    word: kind
    for kind, words in {
        "PERSON": "i i'm i've i'll i'd me my you your you're please thanks sorry",
        "REVIEW": "patch patches commit committed review jira ticket duplicate closing marking verified "
        "unrelated findbugs javadoc jenkins hudson reopen resolved fixed fix release reproduce attached",
        "PLAN": "should would could might let let's need needs want better propose suggest shouldn't",
        "NOT": "not never doesn't isn't wasn't didn't aren't don't no missing without",
        "FLAW": "incorrectly wrongly wrong incorrect assumes assumed expects forgot forgets stale race "
        "instead invalid improperly mismatch twice null leak deadlock typo broken bad",
        "FAILS": "fails fail failing failed crash crashes hang hangs exception error npe throws thrown",
        "FAULT": "problem issue bug cause reason culprit regression failure",
        "SINCE": "because due since caused",
        "HENCE": "so hence therefore thus causing causes leading leads resulting results prevents",
        "THIS": "this it that which",
        "IS": "is was seems appears",
        "WORKINGS": "call calls called calling return returns returned returning check checks checked "
        "checking sets uses passes passed variable method function constructor code logic field lock thread "
        "cache cached initialize initialized parse parses parsing handle handles handled handling reference "
        "pointer buffer path loop flag class internally implementation hardcoded generated tries trying "
        "compares",
        "SYMPTOM": "click clicking clicked tap screen see seen seeing show shows shown displayed display "
        "visible appear work works working worked fine occur user customer app device sample example steps "
        "running run expected actual scroll button",
        "DESIGN": "approach think prefer option idea support feature can will change changes add simple easy "
        "agree good necessary",
        "PAST": "were had did introduced changed removed added broke exposed missed recent recently",
    }.items()
    for word in words.split()
}
_DIAGNOSIS = re.compile(
    r"\b(?:(?:root[- ]cause|culprit|reason)\b[^,]{0,60}?(?: is| was|:) |turn(?:s|ed) out (?:to be|that)"
    r"|(?:^\W*|the |real |actual |underlying )(?:problem|issue|bug|cause)(?: here)? (?:is|was),? that"
    r"|^\W*cause: |(?:this|it|issue|problem|bug|crash|failure|error|regression|which)(?: is| was|'s)"
    r"(?: \w+)? (?:caused by|an issue with|a (?:bug|race) in|introduced (?:by|in)|due to|because)"
    r"|(?:looks? like|appears to be|seems to be|is (?:most )?(?:likely"
    r"|probably)) an? (?:[\w.-]+ ){0,4}(?:bug|issue|problem|race)\b"
    r"|root[- ]cause (?:lies|:)|(?:happens|happening|occurs) because)"
)
_DIAGNOSIS_WORD = re.compile(r"cause|culprit|reason|turn|problem|issue|bug|race|introduced|due to")
"""Each diagnosis holds one, and this is much faster to search for."""
_HINGE = re.compile(r"because|due to|since|caused by|is that|was that")
_OF_A_FAILURE = re.compile(
    r"(?i)fail|crash|error|exception|not |n.t |npe|wrong|incorrect|broken|hang|leak|race|lock"
)
_COUNTED = ("CODE", "WORKINGS", "SYMPTOM", "DESIGN")


def features(sentence: Sentence, thread: Thread) -> set[str]:
    words = _words(sentence.text)
    stems = [word[:5] for word in words]
    kinds = ["^", *map(_KINDS.get, words, words)]
    of_title = sum(word[:5] in stems for word in (thread.bug.title or "").lower().split() if len(word) > 3)
    present = sorted(filter(str.isupper, set(kinds)))
    return {
        *stems,
        *kinds,
        *map("_".join, pairwise(stems)),
        *map(" ".join, pairwise(kinds)),
        *map("+".join, combinations(present, 2)),
        *(f"{n} {kind}" for kind in _COUNTED for n in range(2, min(kinds.count(kind), 4) + 1)),
        f"{min(len(words) // 8, 5)} WORDS",
        f"{min(of_title, 3)} OF TITLE",
        *_sides(sentence.text, words),
        *_setting(sentence, thread),
    }


def _sides(text: str, words: list[str]) -> Iterator[str]:
    """A failure before "because" makes a cause of what follows, and a plan there does not."""
    if hinge := _HINGE.search(text):
        yield f"HINGE AT {min(hinge.start() // 20, 3)}"
        before = len(_TOKEN.findall(text, 0, hinge.start()))
        yield from _kinds_in(words[:before], "BEFORE")
        yield from _kinds_in(words[before + hinge[0].count(" ") + 1 :], "AFTER")


def _setting(sentence: Sentence, thread: Thread) -> Iterator[str]:
    """Where the sentence stands, and in what kind of bug."""
    bug, place, (first, last) = thread.bug, sentence.place, thread.span(sentence.place)
    by_reporter = not place or bug.comments[place - 1].author == (bug.reporter or "")
    part = "DESCRIPTION" if not place else "REPORTER" if by_reporter else "OTHER"
    yield from (part, f"PLACE {min(place, 6) // 2}", f"{min(len(bug.comments) - place, 4)} FOLLOW")
    yield f"{part} AT {min((sentence.start - first) // 150, 4)}"
    yield f"{min((last - first) // 300, 4)} LONG"
    yield f"{min(len(bug.comments) // 4, 4)} COMMENTS"
    yield f"STATE {state_of(bug.status, bug.resolution)}"
    yield from _of_title(bug.title or "")
    if diagnosis(sentence.text):
        yield from ("DIAGNOSIS", f"DIAGNOSIS {part}")


@lru_cache(maxsize=1)
def _of_title(title: str) -> tuple[str, ...]:
    return "FAILURE" if _OF_A_FAILURE.search(title) else "WISH", *_kinds_in(_words(title), "TITLE")


@lru_cache(maxsize=1)
def diagnosis(sentence: str) -> str | None:
    """The sentence, in lower case, up to the words by which it declares a cause."""
    text = sentence.lower()
    found = _DIAGNOSIS.search(text) if _DIAGNOSIS_WORD.search(text) else None
    return text[: found.end()] if found else None


def _words(text: str) -> list[str]:
    return list(map(_word, _TOKEN.findall(text)))


def _kinds_in(words: list[str], where: str) -> list[str]:
    return [f"{where} {_KINDS.get(word, word)}" for word in words if word in _KINDS or word == "CODE"]


def probability(sentence: Sentence, thread: Thread) -> float:
    # Every sentence has "^", whose weight is the intercept. Rounding makes the set's order not matter.
    score = sum(filter(None, map(_weights().get, features(sentence, thread))))
    return 1 / (1 + math.exp(-round(score, 2)))


@lru_cache(maxsize=16384)
def _word(token: str) -> str:
    if token.isalpha() and token[1:].islower():
        return token.lower()
    if token.startswith("http"):
        return "URL"
    return (
        "CODE"
        if _CODE.search(token)
        else "NUMBER"
        if token[-1].isdigit()
        else token.lower().replace("’", "'")
    )


@cache
def _weights() -> dict[str, float]:
    weights: dict[str, float] = json.loads(WEIGHTS.read_text(encoding="utf-8"))
    return weights
