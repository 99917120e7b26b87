"""How people deny, doubt and hedge. Every pattern reads lower-case text."""

import re

_CLAUSE_BREAK = re.compile(r"[,;:] | - |[()]| (?:but|however|although|though|because|so) ")
_DENIAL = re.compile(
    r"\b(?:not|no|never|nor|neither|cannot|unable|without|\w+n['’]t|(?:is|do|does|did|ca|wo)nt)\b"
)
_DOUBT = re.compile(
    r"\b(?:may|maybe|might|could|would|perhaps|possibl[ey]|potential(?:ly)?|probabl[ey]|likely|if|whether"
    r"|unless|wonder(?:ing)?|suspect(?:ed)?|guess(?:ing)?|doubt|hope(?:fully)?|not sure|unsure|unclear"
    r"|presumably|thought|supposed(?:ly)?|assum\w+|once|until|wrongly|incorrectly|mistakenly|accidentally)\b"
)
_HEDGE = re.compile(r"\b(?:think|believe|looks?|seems?|sounds?|appears?|apparently|almost|kind of|sort of)\b")
_PLAIN_WORD = re.compile(r"(?<!\S)[(\"']?[^\W\d_]{1,15}(?:['’-][a-z]+)?[)\"']?[.,:;!?]?(?!\S)")

ANOTHER_BUG = re.compile(
    r"\b(?:similar|another|other|different|related|separate|unrelated|earlier|previous|that|original)"
    r" (?:\w+ )?(?:issue|bug|problem|bz|crash|ticket|error)"
)


def last_clause(before: str) -> str:
    return _CLAUSE_BREAK.split(before.rstrip(" :,(["))[-1]


def denied(text: str) -> bool:
    return _DENIAL.search(text) is not None


def doubted(text: str) -> bool:
    return _DOUBT.search(text) is not None


def hedged(text: str) -> bool:
    """Softer than doubt: the writer holds it to be so."""
    return _HEDGE.search(text) is not None


def is_prose(text: str) -> bool:
    """Whether most of the text is ordinary words, unlike a log record or code."""
    return 2 * len(_PLAIN_WORD.findall(text)) >= len(text.split())
