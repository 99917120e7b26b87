"""Compares signature texts: exactly by their inner errors, and fuzzily by the words that differ."""

import errno
from dataclasses import dataclass
from functools import lru_cache
from itertools import repeat
from typing import Literal, NamedTuple

from ingest.logs.vocabulary import FRAME_SEPARATOR, NO_HEADER, Lazy, any_of, entries, words

MAX_KEYS = 10
ALIKE = 0.7
"""The score from which two texts could be mistaken for each other."""
SAME = 0.75
SLOT_WORDS = 3
"""The longest name that can stand where the other text has a variable."""

_STACK = NO_HEADER.lower()
_TOKEN = Lazy(r"(?:[^\s\"'`“”‘’,;:()\[\]{}<>=|!?*\\]++|<[a-z]{1,8}>|(?<=[a-z])'(?=t\b))++")
_LINK = Lazy(r": | ---> |; nested exception is | (?:err|error|desc) ?= ?| (?:message|reason):| caused by:? ")
"""Stands between an error and the inner error that it wraps."""
_PLACEHOLDER = Lazy(r"<[a-z]{1,8}>")
_CODE = Lazy(
    any_of(
        r"-?\d++(?:/\w++)?",  # 409, or 1/failure
        r"0x[\da-f]++",
        r"[a-z]{1,10}-?\d{3,6}[a-z]?",  # cs0584, ora-00942
        r"\d[\da-z]{2}\d\d",  # SQLSTATE: 42p01
        r"\d[\da-f]{7}",  # OpenSSL: 0a000086
    )
)
_DOTTED_NAME = Lazy(r"[a-z_][\w$-]*+(?:\.[a-z_][\w$-]*+){2,}+")
_EXCEPTION_TYPE = Lazy(r"[\w.$+]+(?:Exception|Error)(?=: )")
_NOT_ENGLISH = Lazy(
    r"[^\x00-\x7f\u2000-\u206f]"  # Any character counts that is neither ASCII nor punctuation.
    r"|(?i:\b(?:der|das|nicht|wurde|ein|eine|ist|le|les|une|pas|est|el|una|del|se|di|da|niet|een|nie)\b)"
)
_NAMED_VERSION = Lazy(  # ipv6, sha256, or the v1 of Shop.V1.Cart
    r"(?<![^.])(?:ipv|tcp|udp|tlsv?|http|sha|utf|armv?|u?int|float|python|(?<=\.)v)\d++(?![^.])"
)
_QUOTED = Lazy(r"""["'`“‘]([\w .-]{1,60}+)["'`”’]""")
_FIELD = Lazy(r"""(?<![\w.-])([\w.-]++)=["']?([^\s"',;]++)""")
_DIGITS = str.maketrans("", "", "0123456789")


@dataclass(frozen=True)
class Likeness:
    score: float
    """How alike their words are, from 0 to 1."""
    same: bool = False
    """Whether they are safely the same failure."""
    conflict: bool = False
    """Whether they are alike, but differ in a meaningful word, a status, an exit code or an errno."""
    shared: str = ""
    """The longest inner error that both have, when they are not the same as a whole."""


def _canonical(text: str) -> str:
    tokens = _TOKEN.re.findall(text)
    return " ".join(filter(None, map(str.strip, tokens, repeat("."))) if "." in text else tokens)


def _says_something(error: str) -> bool:
    """A lone word such as "EOF" or "Forbidden" does; a lone number or placeholder does not."""
    bare = _PLACEHOLDER.re.sub("", error) if "<" in error else error
    return sum(map(str.isalpha, bare[:40])) > 2 and error not in ("null", "true", "false", "nil")


def causes(signature_text: str) -> list[str]:
    """Index keys: the whole text, then ever more inner errors, without case, quotes and punctuation.

    The last key of a trace is its frames alone, as a paste without the first line gives them.
    """
    header, traced, _ = signature_text.partition(FRAME_SEPARATOR)
    links = [link for link in map(_canonical, _LINK.re.split(header.lower())) if link]
    message = " ".join(links)
    starts = range(max(1, len(links) - MAX_KEYS + 2), len(links))
    inner = [" ".join(links[start:]) for start in starts]
    if not traced:
        return list(dict.fromkeys([message or header.lower(), *filter(_says_something, inner)]))
    frames = _canonical(signature_text[len(header) :].lower())
    errors = filter(_says_something, [message, *inner] if header != NO_HEADER else [])
    stack = [f"{_STACK} {frames}"] if signature_text.count(FRAME_SEPARATOR) > 1 else []
    return list(dict.fromkeys([f"{message} {frames}".strip(), *errors, *stack]))


class _Wording(NamedTuple):
    keys: list[str]
    tokens: list[str]
    traced: bool
    message_tokens: int
    """How many of the tokens stand before the frames."""
    names: frozenset[str]
    """The words that are written like a name: in quotes, with a capital, or not only of letters."""
    data: frozenset[str]
    """The values of key=value pairs, unless the key is one that tells failures apart."""


@lru_cache(maxsize=4000)
def _prepare(text: str) -> _Wording:
    found = causes(text)
    names = [word for word in _canonical(text).split() if word.istitle() or not word.isalpha()]
    names += " ".join(_QUOTED.re.findall(text)).split()
    fields = _FIELD.re.findall(text.lower())
    data = [value for key, value in fields if not key.endswith(entries("telling-keys"))]
    return _Wording(
        found,
        found[0].split(),
        FRAME_SEPARATOR in text,
        len(_canonical(text.partition(FRAME_SEPARATOR)[0]).split()),
        frozenset(map(str.lower, names)),
        frozenset(_canonical(" ".join(data)).split()),
    )


def _is_code(token: str) -> bool:
    return bool(_CODE.re.fullmatch(token)) or token.upper() in errno.errorcode.values()


def _is_decisive(token: str) -> bool:
    return (
        token in words("decisive")
        or token in words("failure-words")
        or (token.endswith(("ed", "ing")) and len(token) > 5 and token.isalpha())
    )


def _names_instance(before: list[str], ours: list[str], theirs: list[str], names: frozenset[str]) -> bool:
    """Whether the words that differ only say whose, or which, after a word such as "user" or "device"."""
    if not (ours and theirs):
        # In "user Ann" and "user Ann Lee", the name begins before the difference does.
        if not names.issuperset(ours + theirs):
            return False
        return not (words("slots") | words("people")).isdisjoint(before)
    last = "".join(before[-1:])
    return last in words("people") or (last in words("slots") and names.issuperset(ours + theirs))


def _difference(
    before: list[str], ours: list[str], theirs: list[str], query: _Wording, bug: _Wording
) -> Literal["none", "wording", "word", "name", "code"]:
    """What it means that, after the two words `before`, one text has these words and the other those."""
    both = ours + theirs
    variable = any(side and all(map(_PLACEHOLDER.re.fullmatch, side)) for side in (ours, theirs))
    if any(map(_is_code, both)):
        return "code" if all(any(map(_is_code, side)) for side in (ours, theirs)) else "wording"
    idle = words("interchangeable") | ({"not"} if "could" in (*before[-1:], *both) else set())
    ours, theirs = ([word for word in side if word not in idle] for side in (ours, theirs))
    shorter, longer = sorted((ours, theirs), key=len)
    if not longer or "".join(ours).translate(_DIGITS) == "".join(theirs).translate(_DIGITS):
        versions = [list(map(_NAMED_VERSION.re.findall, side)) for side in (ours, theirs)]
        return "word" if any(versions[0] + versions[1]) and versions[0] != versions[1] else "none"
    if len(longer) > SLOT_WORDS:
        return "wording"
    if any(map(_is_decisive, ours + theirs)):
        return "word" if shorter or not {"not", "no", "never"}.isdisjoint(longer) else "wording"
    if variable or _names_instance(before, ours, theirs, query.names | bug.names):
        return "none"
    if all(any(map(_DOTTED_NAME.re.fullmatch, side)) for side in (ours, theirs)):
        return "name"
    if len(shorter) != len(longer):
        return "wording"
    if all(map(_differ_in_variable, ours, theirs)) or (query.data >= {*ours} and bug.data >= {*theirs}):
        return "none"
    # A pod's name may be a user's choice or a part of the product.
    return "wording" if before[-1:] in (["pod"], ["pods"]) else "word"


def _differ_in_variable(one: str, other: str) -> bool:
    """Whether two words differ as "web-<id>" and "web-canary" do, or "web-h8ayzwie" and "web-u2ebkqxa"."""
    for masked, plain in ((one, other), (other, one)):
        parts = _PLACEHOLDER.re.split(masked)
        if len(parts) == 2 and plain.startswith(parts[0]) and plain.endswith(parts[1]):
            return True
    stem, _, ending = one.rpartition("-")
    other_stem, _, other_ending = other.rpartition("-")
    generated = len(ending) == len(other_ending) > 4 and not (ending.isalpha() or other_ending.isalpha())
    return generated and stem == other_stem != ""


def _is_translation(one: str, other: str) -> bool:
    """Whether two traces have one exception, whose message a runtime put in another language."""
    messages = [text.partition(FRAME_SEPARATOR)[0] for text in (one, other)]
    types = [_EXCEPTION_TYPE.re.match(message) for message in messages]
    if not (
        types[0] and types[1] and types[0][0] == types[1][0] and any(map(_NOT_ENGLISH.re.search, messages))
    ):
        return False
    ours, theirs = (set(_canonical(message.lower()).split()[1:]) for message in messages)
    names = [{word for word in side if _is_code(word) or "." in word} for side in (ours, theirs)]
    return names[0] == names[1] and len(ours & theirs) < len(ours | theirs) / 3


def compare(query_text: str, bug_text: str) -> Likeness:
    """How alike two signature texts are."""
    from rapidfuzz.distance import Indel, Levenshtein  # It is slow to import, and extraction needs none.

    query = _prepare(query_text)
    bug = _prepare(bug_text)
    if query.keys[0] == bug.keys[0]:
        return Likeness(1.0, same=True)
    score = Indel.normalized_similarity(query.keys[0], bug.keys[0])
    shared = next((key for key in query.keys if key in bug.keys), "")
    same_stack = query.keys[-1] == bug.keys[-1] and query.keys[-1].startswith(f"{_STACK} at ")
    if same_stack and _is_translation(query_text, bug_text):
        return Likeness(max(score, SAME), same=True)
    if same_stack and query.keys[-1] in (query.keys[0], bug.keys[0]):
        # One lacks its first line. Two frames may be a common path; three are rarely shared by chance.
        is_same = query_text.count(FRAME_SEPARATOR) > 2
        return Likeness(max(score, SAME), same=is_same, shared="" if is_same else shared)
    if score < ALIKE:
        return Likeness(score, shared=shared)
    differences = []
    at = other_at = 0
    for block in Levenshtein.opcodes(query.tokens, bug.tokens).as_matching_blocks():
        ours = query.tokens[at : block.a]
        theirs = bug.tokens[other_at : block.b]
        if ours or theirs:
            difference = _difference(query.tokens[max(at - 2, 0) : at], ours, theirs, query, bug)
            differences.append("word" if difference == "name" and at >= query.message_tokens else difference)
        at = block.a + block.size
        other_at = block.b + block.size
    if set(differences) <= {"none"} and score >= SAME:
        return Likeness(score, same=True)
    in_message = shared and not shared.startswith(f"{_STACK} at ")
    reworded = in_message and ("wording" in differences or (query.traced and bug.traced))
    conflict = "code" in differences or "name" in differences or ("word" in differences and not reworded)
    return Likeness(score, conflict=conflict, shared=shared)
