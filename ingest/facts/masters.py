"""The master of a bug that is resolved as a duplicate, where neither a field nor a note names one."""

import re
from collections.abc import Sequence

from ingest.facts.citations import Citation
from ingest.facts.thread import Sentence, Thread
from ingest.facts.wording import denied, last_clause
from ingest.model import BY_RESOLUTION, Link

_SAYS_DUPLICATE = re.compile(r"\bdup(?:e|ed|ing|licat\w*)?\b")
_SAYS_SAME = re.compile(
    r"\b(?:same|identical|original|part of|mov(?:ed|ing) to|favou?r of|clos\w+|track\w+|supersed\w+|subsum\w+"
    r"|fix(?:e[sd])?|(?:re)?solve[sd]?|address(?:e[sd])?|cover(?:s|ed)?|handl\w+|includ\w+|incorporat\w+)\b"
)
_ASIDE = re.compile(
    r"\b(?:introduced|unrelated|unlike|separate|different|prerequisite|blocked|test failures?)\b"
)


def find_master(thread: Thread, citations: Sequence[Citation]) -> Link | None:
    """The bug that the comments name most plainly and latest, or else the only one that is linked."""
    bug = thread.bug
    linked = {link.target: link for link in bug.links}
    ranked = []
    for start, end, target in citations[-50:]:
        sentence = thread.sentence(start, end)
        if sentence.own and (plainness := _plainness(thread, sentence, target in linked)):
            link = Link("duplicate_of", target, f"{BY_RESOLUTION}{sentence.text}", True, sentence.place)
            ranked.append((plainness, sentence.place, -start, link))
    if ranked:
        return max(ranked, key=lambda entry: entry[:3])[3]
    if len(linked) == 1:
        return Link("duplicate_of", bug.links[0].target, f"{BY_RESOLUTION}{bug.links[0].evidence}", True)
    return None


def _plainness(thread: Thread, sentence: Sentence, is_linked: bool) -> int:
    """0 for a bug that is only mentioned."""
    text, clause = sentence.text.lower(), last_clause(sentence.before)
    copy_of_this = re.match(r"\W* (?:has been|is|was|as) .{0,30}dup\w* of this\b", sentence.after)
    if copy_of_this or _ASIDE.search(clause[-40:]) or (denied(clause[-30:]) and not sentence.asks):
        return 0
    if _SAYS_DUPLICATE.search(text):
        return 2 if sentence.asks else 3
    if not sentence.place:
        return 0
    if _SAYS_SAME.search(text):
        return 2
    return int(is_linked or sentence.place >= len(thread.bug.comments) - 1)
