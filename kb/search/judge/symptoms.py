"""Whether an error says enough to name one bug."""

import re
from collections.abc import Iterable

from ingest.logs import causes
from ingest.model import Signature
from kb.index.terms import STOP_WORDS

_STOCK = re.compile(
    r"timed? ?out|timeout|deadline exceeded|context cancell?ed|connection (?:refused|reset|closed)"
    r"|no route to host|no such (?:host|file)|network is unreachable|broken pipe|\beof\b|permission denied"
    r"|access (?:is )?denied|operation not permitted|failed with result|main process exited"
    r"|exit (?:status|code)|exited with|non-zero return code|segmentation fault"
    r"|core dumped|out of memory|no space left"
    r"|internal (?:server )?error|service unavailable|null ?(?:pointer|reference)|nil pointer"
    r"|object reference not set|crashloopbackoff|back-off restarting"
)
"""Ways of failing that any program has, even where this base has seen one only once."""

_EMPTY_WORDS = STOP_WORDS | frozenset(
    """error errors err failed failure fail fails fatal unable cannot can't couldn't exception occurred
    unexpected unexpectedly unknown unhandled invalid warning wait waiting waited complete completed condition
    status code result exited exit peer directory dial tcp udp read write get post i/o net/http desc rpc
    caused set instance object context up out after before within during""".split()  # noqa: SIM905
)
_WORDS_OF_ITS_OWN = 2
_WORDS_BESIDE_A_SYMPTOM = 3
_TELLING_FRAMES = 2


def is_distinctive(signature: Signature, widespread: Iterable[str]) -> bool:
    """`widespread` are those of its causes that unrelated families show."""
    if len(signature.frames) >= _TELLING_FRAMES:
        return True
    whole = causes(signature.text)[0]
    rest = whole
    for cause in sorted(widespread, key=len, reverse=True):
        rest = rest.replace(cause, " ")
    rest = _STOCK.sub(" ", rest)
    own = {word for word in rest.split() if "<" not in word and word not in _EMPTY_WORDS}
    count = sum(any(map(str.isalpha, word)) for word in own)
    return count >= (_WORDS_OF_ITS_OWN if rest == whole else _WORDS_BESIDE_A_SYMPTOM)
