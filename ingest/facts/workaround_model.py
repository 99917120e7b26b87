"""How likely a passage is to be a workaround that a user can follow: the mean log odds of two models.

A logistic model weighs its words, turns of phrase and surroundings. A small network reads its words alone,
and knows which mean alike. benchmarks/fit_workarounds.py fits both.
"""

import gzip
import json
import math
import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path

from ingest.facts.offers import Offer
from ingest.facts.word_network import WordNetwork, plain
from ingest.facts.workaround_signs import signs
from ingest.logs.vocabulary import any_of

WEIGHTS = Path(__file__).with_name("workaround_weights.json.gz")
NETWORK = Path(__file__).with_name("workaround_network.npz")

_SHAPES = {
    "URL": r"https?://\S+",
    "OPTION": r"(?<![\w-])--?[A-Za-z][\w.-]*",
    "SOURCE": r"[\w/]+\.(?:java|scala|cc?|cpp|h|mm?|go|rs|py)\b(?!\.\w)",
    "FILE": r"[\w.-]*\.(?:xml|ya?ml|json|conf|config|cfg|ini|toml|properties|plist|sh|csproj|lock|dll|jar)\b",
    "PATH": r"[~\w.:$%-]*[/\\][\w.-]+[/\\][\w./\\-]*",
    "BUG": r"[A-Z]{2,}-\d+|#\d+",
    "VERSION": r"v?\d+(?:\.[\dx]+)+[\w.-]*",
    "TEST": r"[Tt]est[A-Z]\w+|\w+Tests?\b",
    "MEMBER": r"[A-Z]\w+[.#:]+\w[\w.#]*",  # Uploader.retry
    "SETTING": r"[a-z]\w+(?:[._-][a-z]\w+){2,}|[a-z]+[._][a-z_]+\b",  # upload.retries
    "CONSTANT": r"[A-Z]+_[A-Z_\d]+",
    "CLASS": r"[A-Z]+[a-z]+[A-Z]\w*|[A-Z]{2,}[a-z]{2}\w*",
    "METHOD": r"[a-z]+[A-Z]\w*",
    "NUMBER": r"\d\w*",
}
"""Names differ between trackers, but a setting or a flag is within a user's reach, and a class is not."""
_NAMES_IN_CODE = {"SOURCE", "TEST", "MEMBER", "CLASS", "METHOD"}
_TOKEN = re.compile(
    any_of(*(f"(?P<{name}>{shape})" for name, shape in _SHAPES.items()), r"[A-Za-z']+", r"[,:;=(`\"{]")
)
_TAG = re.compile(r"</?\w+>|\{(?:html|quote)\}")
_CODE_BLOCK = re.compile(r"```|\{code|\{noformat|<pre")
_DEVELOPERS_WORDS = ("patch", "test", "we should", "commit", "pull request", "fix")
_STEPS_CHARS = 400
_CONTEXT_CHARS = 150
_COMMENT_CHARS = 3000


def chance(offer: Offer) -> float:
    weights, network = _fitted()
    by_features = sum(weights.get(feature, 0) for feature in features(offer))
    summary = network.layer("sentence", network.summaries([as_read(offer)]))
    log_odds = (by_features + float(network.log_odds(summary)[0])) / 2
    return 0.5 + 0.5 * math.tanh(log_odds / 2)


def as_read(offer: Offer) -> bytes:
    """What the network reads of it."""
    return plain(offer.text[:_STEPS_CHARS])


def features(offer: Offer) -> list[str]:
    """Each once. The first word of a feature says where it was seen."""
    phrasing = (f"sign {_kind(offer)} {name}" for name in signs(offer))
    return list(dict.fromkeys(["bias", *_wording(offer), *phrasing, *_setting(offer)]))


@cache
def _fitted() -> tuple[dict[str, float], WordNetwork]:
    return json.loads(gzip.decompress(WEIGHTS.read_bytes())), WordNetwork(NETWORK)


def _words(text: str) -> list[str]:
    tokens = _TOKEN.finditer(_TAG.sub("", text).replace("’", "'"))
    return [token.lastgroup or token[0].lower() for token in tokens]


def _kind(offer: Offer) -> str:
    if offer.reads_on:
        return "read-on"
    return "named" if offer.is_named else "remedy"


def _wording(offer: Offer) -> Iterator[str]:
    sentence = offer.sentence
    cue_start = len(sentence.before)
    cue_end = len(sentence.text) - len(sentence.after)
    before = ["^", *_words(sentence.text[:cue_start])]
    cue = _words(sentence.text[cue_start:cue_end])
    after = [*_words(sentence.text[cue_end:]), "$"]
    steps = offer.thread.text[sentence.end : offer.end]
    prose, *code = _CODE_BLOCK.split(steps[:_STEPS_CHARS])
    rest = _words(prose)
    words = [*before, *cue, *after, *rest]
    kind = _kind(offer)

    yield from (f"word {word}" for word in words)
    yield from (f"word {kind} {word}" for word in words)
    yield from (f"pair {first} {second}" for first, second in pairwise(words))
    yield from (f"before {word}" for word in before[-6:])
    yield from (f"after {word}" for word in after[:6])
    yield from (f"steps {word}" for word in rest[:25])
    yield f"edge cue {' '.join(cue)}"
    yield f"edge opens {words[1]}"
    yield f"edge steps {' '.join(rest[:1])}"
    for count in (1, 2, 3):
        yield f"edge before {' '.join(before[-count:])}"
        yield f"edge after {' '.join(after[:count])}"
    yield f"form {kind} words {len(words).bit_length()}"
    yield f"form {kind} round the cue {len(before).bit_length()} {len(after).bit_length()}"
    yield f"form {kind} steps {len(steps).bit_length() // 2}"
    yield f"form {kind} code {bool(code)}"


def _setting(offer: Offer) -> Iterator[str]:
    """Developers talk of patches, and of the classes that the bug's title names."""
    thread = offer.thread
    sentence = offer.sentence
    first, last = thread.span(sentence.place)
    leading = thread.text[max(first, sentence.start - _CONTEXT_CHARS) : sentence.start]
    trailing = thread.text[offer.end : min(last, offer.end + _CONTEXT_CHARS)]
    yield from (f"context {word}" for word in _words(f"{leading} {trailing}"))

    comment = thread.lower[
        max(first, sentence.start - _COMMENT_CHARS) : min(last, offer.end + _COMMENT_CHARS)
    ]
    yield from (f"thread comment has {word}" for word in _DEVELOPERS_WORDS if word in comment)
    if "patch" in thread.lower:
        yield "thread has a patch"
    if not sentence.place:
        yield "thread description"
    title = thread.bug.title or ""
    yield from (f"thread title {word}" for word in _words(title[:_STEPS_CHARS]) if word.isupper())
    if _names_in_code(sentence.text) & _names_in_code(title[:_STEPS_CHARS]):
        yield "thread title has the name"


def _names_in_code(text: str) -> set[str]:
    names = (token[0] for token in _TOKEN.finditer(text) if token.lastgroup in _NAMES_IN_CODE)
    return set(re.findall(r"\w{5,}", " ".join(names)))
