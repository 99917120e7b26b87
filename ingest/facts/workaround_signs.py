"""Turns of phrase that speak for or against a workaround. The model weighs each.

The patterns read lower-case text. The cue, such as "workaround" or "fixes it", stands as … in the examples.
"""

import re
from collections.abc import Iterator

from ingest.facts.offers import Offer
from ingest.facts.thread import denied, doubted, subject_of
from ingest.logs.vocabulary import any_of

_ACT = (
    r"(?:use|add|set|run|remove|delete|disable|enable|restart|reboot|change|call|put|create|pass|edit|copy"
    r"|move|install|downgrade|switch|rename|replace|turn|make|specify|open|close|clean|wrap|avoid|try"
    r"|manually|increase|decrease|clear|rebuild|reinstall|upgrade|update|apply|export|include|comment"
    r"|uncheck|select|write|type|stop|pin|drop)\b"
)
_DOING = (
    r"(?:reboot|restart|delet|remov|disabl|clear|clean|reinstall|downgrad|re-?creat|kill|uninstall|reload"
    r"|rebuild|drain|approv|resett|revert|enabl|switch|mov|chang|sett|us|add|turn|increas|decreas|renam"
    r"|re-?runn|runn|retry|roll|replac|clos|unplugg|scal|comment|edit|uncheck|install|upgrad|updat|putt"
    r"|specify|call|pass|copy|creat|wrapp|export|includ|untick|bump|rais|lower|pinn|skipp|open|sav)"
)

OF_THE_CODE = re.compile(
    r"\b(?:methods?|class(?:es)?|function|constructor|tear ?down|synchroniz\w+|(?:return|to) null"
    r"|call sites?|assertion|condition|the order of)\b"
)

_BEFORE = {
    "is a heading": r"^\W*(?:\w+ ){0,2}$",
    "as one": r"\bas (?:an? (?:[\w-]+ ){0,2})?$",  # as a quick …
    "is one": r"\b\w+ing .{2,}(?<!there) (?:is|was|seems to be) (?:an?|the|one|some) (?:[\w-]+ ){0,2}$",
    "has one": r"\b(?:t?here is|t?here's|found|have|needs?) (?:an?|the|my|one) (?:[\w-]+ ){0,2}$",
    "opens with a purpose": r"^\W*(?:\w+,? ){0,2}to $",  # to …
    "act is the subject": (  # simply restarting the pod …
        r"(?:^\W*|(?:\b(?:that|but|however|and|so|though|fyi|fwiw)|[,:]) )(?:(?:manually|simply|just) )?"
        rf"(?:{_DOING}ing |(?:an? )?(?:\w+ )?(?:reboot|restart|reinstall)\b)"
    ),
    "opens with an act": rf"^\W*(?:just |simply )?{_ACT}",
    "trouble is the subject": r"\b(?:issue|problem|error|crash|warning|failure)e?s? $",  # the errors …
    "can be done": r"\bcan (?:be )?$",
    "someone did it": r"\b(?:i|we|you|customer|users?|and)(?:'ve| have| was able to| can| managed to)* $",
    "lacks one": r"\b(?:any|no|looking for|find|know of|remov\w+|thanks?|tried|if there)\b.{0,25}$",
    "is built in": r"\b(?:added|implement(?:ed)?|landed|merged|we (?:could|should|will)) (?:\w+ ){0,3}$",
}
_AFTER = {
    "announces": r"^(?:\(s\))?(?: [\w']+){0,4}?(?: ?\([^()]*\))?[*_ \"]*(?::|- |---|=)",  # … for now:
    "is to act": (  # … that I found is simply to
        r"^(?:[^.:]|\.\w){0,70}? (?:is|was|are|involves|be),? (?:\w+ly |just )?"
        rf"(?:to |by |not to |(?!being|working|going)\w+ing |{_ACT})"
    ),
    "commands": rf"^[^.:]{{0,40}}?[,:]? (?:just |simply |please |can )?{_ACT}(?: \S|:)",  # …, just restart
    "tells the means": r"^(?: [\w'-]+){0,6}? ?\b(?:by \w+ing|using|via) \S+ \S|^ \w+ing \S+ \S",
    "all but": r"^(?: for \w+)?,? (?:other than|except|besides|apart from) ",
    "says you can": r"^,? (?:you|users) can ",
    "for me": r"^(?: \w+){0,2} for (?:me|us)\b",
    "has a catch": r"\b(?:but|until|however)\b",
}
_ANYWHERE = {
    "tells a deed": any_of(
        rf"\b(?:i|we|you)(?:'ve| have)? (?:\w+ )?(?:{_ACT}|{_DOING}ed\b)",  # I then deleted
        rf"\b(?:after|by) (?:{_DOING}ing|(?:\w+ing )?an? (?:reboot|restart))",
    ),
    "addresses users": r"\b(?:you|your|please|users?|people|customers?|anyone|one can)\b",
    "resets something": (
        r"\b(?:re-?(?:boot|start|install|build|load|creat|open|run|launch|set)|un(?:install|check|plug|set)"
        r"|downgrad|disabl|delet|clear|clean|kill|drain|approv|pinn|drop|roll\w* back|turn\w* (?:\w+ )?off)"
    ),
    "names a handle": any_of(
        r"\b(?:settings?|options?|config\w*|propert(?:y|ies)|attribute|flags?|preferences?|env\w*|variable"
        r"|mode|cache|director(?:y|ies)|folders?|files?|symlink|proxy|limit|size|timeout|version|plugin"
        r"|command|packages?|driver|firmware|kernel|device|browser)\b",
        r"\w ?= ?\S|(?<!\S)--?[a-z]{2}|\d\.\d|[~\w]/\w|\bto (?:\d|true|false)",
    ),
    "is of the code": OF_THE_CODE.pattern,
    "is of the fix": r"\b(?:patch|commit\w*|pr|this change|unit tests?|master|trunk|branch|next release)\b",
}
_INSTRUCTION = re.compile(
    rf"[\W\d]*(?:(?:just|simply|first|(?:you|users|one) can|you need to),? ){{0,2}}{_ACT}"
)

_PLAINLY_NAMED = (
    {"is a heading", "announces"},
    {"is to act"},
    {"is one"},
    {"as one", "act is the subject"},
    {"opens with a purpose", "commands"},
)
_PLAINLY_CURED = (
    {"resets something", "act is the subject"},
    {"names a handle", "act is the subject"},
    {"resets something", "tells a deed"},
    {"resets something", "opens with an act"},
    {"can be done", "tells the means"},
    {"says you can", "commands"},
    {"someone did it", "tells the means", "names a handle"},
    {"tells a deed", "trouble is the subject", "names a handle"},
)
_NOT_PLAIN = {"is denied", "is doubted", "lacks one", "is built in", "is of the code", "is of the fix"}
_NAME_IN_CODE = re.compile(r"[a-z][A-Z][a-z]|\w\(\)|\{\{")


def is_plainly_told(offer: Offer) -> bool:
    """Whether it has a stock form, such as "The workaround is to …" or "Restarting it fixes this"."""
    found = set(signs(offer))
    if found & _NOT_PLAIN or _NAME_IN_CODE.search(offer.sentence.text):
        return False
    if offer.is_named:
        return any(form <= found for form in _PLAINLY_NAMED)
    return any(form <= found for form in _PLAINLY_CURED) and "has a catch" not in found


def signs(offer: Offer) -> Iterator[str]:
    sentence = offer.sentence
    for table, text in ((_BEFORE, sentence.before), (_AFTER, sentence.after), (_ANYWHERE, offer.opening)):
        yield from (name for name, pattern in table.items() if re.search(pattern, text))
    clause = subject_of(sentence.before)
    if denied(clause[-40:]):
        yield "is denied"
    if doubted(clause):
        yield "is doubted"
    if _INSTRUCTION.match(offer.thread.lower, sentence.end, offer.end):
        yield "an instruction follows"
