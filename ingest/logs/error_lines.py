"""Decides whether a message is an error."""

from ingest.logs.model import ALWAYS, Level
from ingest.logs.tools import declared
from ingest.logs.tools.python import is_exception_group
from ingest.logs.vocabulary import (
    ALL_CLEAR,
    EXCEPTION,
    Lazy,
    any_of,
    entries,
    exception_in,
    has_failure_phrase,
    names_failure,
    plain_words,
    words,
)

MAX_CLAUSE_WORDS = 14
"""Without a log prefix, a longer stretch of words with no colon is taken for a sentence."""

_SPELLED_AS_LEVEL = r"""(?:(?<=[\[<=\"':].....)|\t|: \[)"""  # [error], level=fatal, fatal: [
_SPELLED_AS_TYPE = r"""(?:\$\w++)?(?: ?:|\W*+$|[\\"#&<{`]| \(0x| \[| --->| was thrown|\s++at )"""  # KeyError:
CUES = {
    "enoent, eacces, econnrefused, econnreset": ALWAYS,
    "stops with, crashes with, dies with, aborts with, exits with": r"s with(?: error)?:? [\"'`{\xe2]",
    # At a quiet level, these words count only as an inner record's level, or in an exception's type.
    "*error*": rf"ERROR|rror(?:{_SPELLED_AS_LEVEL}|(?<=[\w.]Error){_SPELLED_AS_TYPE})",
    "fatal": rf"FATAL|atal{_SPELLED_AS_LEVEL}",
    "*fail*": rf"FAIL|Failure{_SPELLED_AS_TYPE}",
    "*exception*": rf"Exception{_SPELLED_AS_TYPE}",
}
"""The cues of the errors that belong to no tool, besides the failure words."""

_LEAD_IN = Lazy(
    "(?i)"
    + any_of(
        *declared("lead_ins"),
        any_of(
            r"(?:fatal |unhandled |uncaught |parse )?(?:error|err|exception)",
            r"fatal",
            r"caused by",
            r"(?:\{[^{}]{0,80}\}|\S{1,80}) failed with ?",  # deploy failed with:
        )
        + r"\s?:(?:\s++|$)",
        # These are dropped too, but do not call what follows an error: stderr:, cart.go:41:, --->
        r"(?P<neutral>(?:stderr|warning|suppressed|[\w./@-]{1,200}\.go:\d++):(?:\s++|$)|---> |\*\*\* (?=\w))",
    )
)
_PLACE_BEFORE_ERROR = Lazy(
    any_of(
        r"(?:[A-Za-z]:)?[^:]{1,300}?\.\w{1,8}"  # src/cart.ts
        r"(?:\([\d,]{1,20}\)|:\d++(?::\d++)?|:\[\d++,\d++\])?"  # (12,5), :12:5 or :[12,5]
        r"(?: ?: ?| - (?=error TS))(?=(?:fatal )?[Ee]rror\b)",
        r"[A-Z]{0,12} ?: (?=[Ee]rror [A-Z:])",  # CSC : error CS0584
    )
)
DIAGNOSTIC = Lazy(
    any_of(
        r"(?:[^:]{1,300}+: ){0,2}"  # A program may name itself and a file first.
        + any_of(
            # error CS0584:, error[E0308]: or Error -7:
            r"(?:fatal |local )?[Ee]rror(?: ?[A-Z]{1,7}\d{3,5}|\[\w{1,8}\]| -?\d{1,5})? ?: ",
            r"panic: ",
            r"E: ",
            r"Assertion\b",
        ),
        *declared("diagnostics"),
    )
)
"""Begins a message whose form shows that a program reports an error."""
COMPLAINT = Lazy(
    "(?i)"
    + any_of(
        r"failed (?:to|with)|unable to|cannot|can't|could not|couldn't",
        r"error [a-z]{2,20}ing|error while",  # error reading
        r"timed out|timeout (?:waiting|while|expired)",
        r"invalid|unexpected|no such",
        r"an? (?:\w++ )?(?:error|exception) (?:has )?occurred",
    )
    + " "
)
"""The words with which programs begin an error that has no other mark."""
_STATE = Lazy(any_of(*declared("states")))
_SUMMARY = Lazy(
    r"(?:.{0,200}: )?"
    + any_of(*declared("summaries"), r"\d++ error(?:s|\(s\))?(?:, \d|\.?$)")  # 3 errors, 1 warning
    + r"|[A-Za-z ]++: 0$"  # Failures: 0
)
_NO_ERROR = Lazy(r"(?i)[\"'<(]?(?:false|true|nil|null|none|no|n/a|ok|success|undefined)\W*+$|function\b")
"""What follows "error:" in data or in code, as in "error: null"."""
SETTING = Lazy(
    any_of(
        r"\w++: ++(?!\w*(?:Exception|[a-z]{3}(?<!On)Error)$)\w++$",  # failurePolicy: Fail
        r"\"?description\"?: ",
    )
)
_TWO_WORDS = Lazy(
    any_of(
        r"[^A-Za-z]*+[A-Za-z]++[^A-Za-z]++[A-Za-z]",
        r".*?[^\x00-\x7f]{4}",  # Some scripts have no spaces between words.
    )
)
_OPENS_CODE_OR_LIST = ("//", "#", "+", "-", "*", "$", "<", "|", "@")


def without_lead_in(message: str) -> tuple[str, bool]:
    """The message after "error:", "Caused by:" or a source position, and whether that called it an error."""
    place = "rror" in message and _PLACE_BEFORE_ERROR.re.match(message)
    if place and ": " not in place[0].rstrip():
        message = message[place.end() :]
    announced = False
    at = 0
    while lead_in := _LEAD_IN.re.match(message, at):
        announced = announced or not lead_in["neutral"]
        at = lead_in.end()
    return message[at:], announced


def reads_as_prose(message: str) -> bool:
    """Only the first clause is judged: further on, programs too say "you" and "should"."""
    if message.partition(" ")[0].lower() in words("sentence-openers"):
        return True
    found = plain_words(message.partition(": ")[0].partition('"')[0])
    return bool(found) and (found[0] in words("sentence-openers") or not words("prose").isdisjoint(found))


def is_bare_error(message: str) -> bool:
    """Whether a line without a log prefix reads like a program's error, and not like a sentence."""
    if EXCEPTION.re.match(message):
        return True
    clause, has_more, rest = message.partition(": ")
    if COMPLAINT.re.match(message):
        return _is_impersonal(clause)
    if reads_as_prose(message):
        return False
    if DIAGNOSTIC.re.match(message):
        return True
    if message.endswith((";", "{", ":", ",")) or message.startswith(_OPENS_CODE_OR_LIST):
        return False
    if has_more and not reads_as_prose(rest):
        return clause.count(" ") < MAX_CLAUSE_WORDS and names_failure(message)
    found = plain_words(message)
    is_terse = len(found) <= MAX_CLAUSE_WORDS
    return is_terse and has_failure_phrase(found) and _is_impersonal(message) and names_failure(message)


def _is_impersonal(text: str) -> bool:
    return words("prose").isdisjoint(plain_words(text)) and not text.endswith("?")


def is_error(message: str, level: Level, announced: bool) -> bool:
    """`message` is free of its prefixes and lead-in. It is `announced` if the lead-in called it an error."""
    if message.startswith(entries("boilerplate")) or is_exception_group(message):
        return False
    if announced and _NO_ERROR.re.match(message):
        return False
    if level != Level.INFO and _STATE.re.match(message):
        return True
    if not _TWO_WORDS.re.match(message):
        return bool(EXCEPTION.re.match(message)) or (announced and message[:2].isalpha())
    is_setting = not level and not announced and SETTING.re.match(message)
    if is_setting or _SUMMARY.re.match(message):
        return False
    if level == Level.INFO:
        # Runtimes print uncaught exceptions at any level.
        return bool(exception_in(message) and EXCEPTION.re.match(message))
    if level == Level.ERROR or announced:
        return names_failure(message) or not (_is_data(message) or ALL_CLEAR.re.search(message.lower()))
    if level:
        is_command = message.startswith("+ ")
        return not is_command and (names_failure(message) or bool(DIAGNOSTIC.re.match(message)))
    return is_bare_error(message)


def _is_data(message: str) -> bool:
    has_few_words = message.isascii() and sum(map(str.isalpha, plain_words(message))) < 2
    return has_few_words or message.endswith((":", "{", ";"))
