"""How likely a sentence is to explain a failure: a logistic regression over its words, as plain weights."""

import json
import math
import re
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
        "checking sets uses passes passed variable method function constructor code logic field lock thread"
        " cache"
        " cached "
        "initialize initialized parse parses parsing handle handles handled handling reference pointer"
        " buffer "
        "path loop flag class internally implementation hardcoded generated tries "
        "trying compares",
        "SYMPTOM": "click clicking clicked tap screen see seen seeing show shows shown displayed display "
        "visible appear work works working worked fine occur user customer app device sample example steps "
        "running run expected actual scroll button",
        "DESIGN": "approach think prefer option idea support feature can will change changes add simple easy "
        "agree good necessary",
        "PAST": "were had did introduced changed removed added broke exposed missed recent recently",
    }.items()
    for word in words.split()
}
_COUNTED = ("CODE", "WORKINGS", "SYMPTOM", "DESIGN")


def features(sentence: Sentence, thread: Thread) -> set[str]:
    bug, (first, last) = thread.bug, thread.span(sentence.place)
    by_reporter = not sentence.place or bug.comments[sentence.place - 1].author == (bug.reporter or "")
    words = list(map(_word, _TOKEN.findall(sentence.text)))
    kinds = ["^", *map(_KINDS.get, words, words)]
    stems = {word[:5] for word in words}
    of_title = sum(word[:5] in stems for word in (bug.title or "").lower().split() if len(word) > 3)
    present = sorted(filter(str.isupper, set(kinds)))
    return {
        *stems,
        *kinds,
        *map(" ".join, pairwise(kinds)),
        *map("+".join, combinations(present, 2)),
        *(f"{n} {kind}" for kind in _COUNTED for n in range(2, min(kinds.count(kind), 4) + 1)),
        f"{min((last - first) // 300, 4)} LONG",
        f"{min(len(bug.comments) // 4, 4)} COMMENTS",
        f"{min(len(words) // 8, 5)} WORDS",
        f"{min(of_title, 3)} OF TITLE",
        f"STATE {state_of(bug.status, bug.resolution)}",
        f"PLACE {min(sentence.place, 6) // 2}",
        "DESCRIPTION" if not sentence.place else "REPORTER" if by_reporter else "OTHER",
    }


def probability(sentence: Sentence, thread: Thread) -> float:
    weights = _weights()
    # Every sentence has "^", whose weight is therefore the intercept.
    return 1 / (
        1 + math.exp(-math.fsum(map(weights.__getitem__, weights.keys() & features(sentence, thread))))
    )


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
