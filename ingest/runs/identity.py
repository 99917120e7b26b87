"""Which errors tell a failure from all others, and the line by which a bug names its failure."""

import base64
import hashlib

from ingest.logs import informativeness
from ingest.logs.vocabulary import FRAME_SEPARATOR, Lazy
from ingest.model import Signature

TELLING = 0.5
"""The informativeness from which an error tells its failure from others."""
SAYS_SOMETHING = 0.3
"""The informativeness from which an error is no mere symptom."""

_TELLING_ASSERTION = 0.7
"""An assertion says this much with five words that are not the test library's."""
_ID_CHARS = 12

# AssertionError: …, Assert.Equal() Failure, Failed asserting that …, expect(received).toBe(expected)
_ASSERTION = Lazy(r"(?i)^(?:\S++ ){0,2}?\S*?(?:assert|expect\(|\bexpected\b|comparisonfailure)")
_QUOTES_CODE = Lazy(r"^(?:\S++ )?assert ")  # AssertionError: assert cart.total == order.total
_LIBRARY_WORDS = Lazy(
    r"""(?ix)
    \S*(?:assert|expect)\S*
    | \b(?:actual|received|values?|strings?|strictly|deeply|equals?|identical|differ|match(?:es)?)\b
    """
)
_LINE = Lazy(
    rf"""(?ix)
    bugkb \W{{1,3}} id      # Markup may escape the hyphen: bugkb\-id
    [\W_]{{1,12}}           # It may also wrap the line, or set the id as code.
    ([a-z2-7]{{{_ID_CHARS}}}) (?![a-z\d])
    """
)


def is_generic_assertion(error: Signature) -> bool:
    """Whether any test could fail with these words. Its frames may all be those of a shared helper."""
    message = error.text.partition(FRAME_SEPARATOR)[0]
    if not _ASSERTION.re.match(message):
        return False
    own_words = _LIBRARY_WORDS.re.sub(" ", message)
    return bool(_QUOTES_CODE.re.match(message)) or informativeness(own_words) < _TELLING_ASSERTION


def is_distinctive(error: Signature) -> bool:
    """Whether the error is one failure, in whichever test it shows."""
    return informativeness(error) >= TELLING and not is_generic_assertion(error)


def has_telling_message(error: Signature) -> bool:
    """Whether it is distinctive even without its frames."""
    return is_distinctive(Signature(error.text.partition(FRAME_SEPARATOR)[0]))


def deserves_line(error: Signature) -> bool:
    """Whether a bug may claim the error without a test's name. No bug may claim a bare exception."""
    is_bare_assertion = is_generic_assertion(error) and not error.frames
    return informativeness(error) >= SAYS_SOMETHING and not is_bare_assertion


def failure_id(fingerprint: str) -> str:
    """The same in every base. It is not hexadecimal, which trackers would take for a commit."""
    digest = hashlib.blake2b(fingerprint.encode(errors="replace"), digest_size=10).digest()
    return base64.b32encode(digest).decode().lower()[:_ID_CHARS]


def line_of(failure: str) -> str:
    """It has no failure word, so that it is never read as an error of the bug."""
    return f"bugkb-id: {failure}"


def ids_in(text: str) -> list[str]:
    """The failures whose lines stand in the text."""
    return [found.lower() for found in _LINE.re.findall(text)]
