"""Tells what a person wrote from what they pasted, and finds the errors inside their sentences."""

from collections.abc import Iterator
from functools import lru_cache

from ingest.logs.error_lines import (
    COMPLAINT,
    DIAGNOSTIC,
    MAX_CLAUSE_WORDS,
    SETTING,
    is_bare_error,
    reads_as_prose,
    without_lead_in,
)
from ingest.logs.tools import is_stack_line, plain_line, skip_prefixes, without_closing_markup
from ingest.logs.vocabulary import (
    EXCEPTION,
    EXCEPTION_TYPE,
    Lazy,
    any_of,
    entries,
    exception_in,
    has_failure_phrase,
    plain_words,
    words,
)

HEAD_CHARS = 400
"""A line is judged by its beginning."""

_MACHINE_LINE = Lazy(
    any_of(
        r"(?:time|level)=",
        r"\$ |\[\w++@",  # $ make, or [root@node1
        r"[{}<]|//|/\w++/",
        r"#\d|0x[\da-f]|File \"|Traceback |goroutine \d|(?:thread|task) '|Caused by|\.\.\. \d",
        r"(?:fatal )?error(?:\[\w++\])?: ",
        r"[^\s:]++:\d++[:\s]",  # cart.c:12:
        r"(?:TASK|PLAY) [\[R]|(?:ok|fatal|changed): \[",
        r"[A-Z][A-Z\d]{1,2}: ++[\da-f]{4}|Code: [\da-f]{2} |[\da-f]{16}: ",  # RAX: dffffc00, and memory dumps
    )
)
_FENCE = Lazy(r"```|~~~|\{code[:}]|\{noformat\}")
_COMMON_LINE = Lazy(
    any_of(
        r"(?P<sentence>(?!at |Caused |fatal |warn |error |info |debug )"
        r"[A-Za-z][a-z']*+,? [a-z']++ [^{`~]*+(?<![;}>\s])\s*+$)",  # It stops at night.
        r"\s*+at (?:\(wrapper |\w++\.[^\s(]++ ?\()[^{~]*+(?<!```)$",  # at a.Store.open(Store.java:4)
        r" *+[A-Za-z_][\w.]*+(?:\+0x\w++/0x[^{`~]*+| \S++ \[inline\])$",  # vfs_open+0x4c/0x1b0
        r"[A-Z][A-Z\d]{1,2}: ++[\da-f]{4}[^{`~]*+$",  # RAX: dffffc0000000000
    )
)
"""A plain sentence, a frame or a row of registers. Trying these first settles most lines at once."""

_ERROR_START = rf"(?:Error|ERROR|FATAL|fatal(?: error)?|panic|E|{EXCEPTION_TYPE}): |npm (?:ERR!|error) "
_INTRODUCTION = Lazy(
    any_of(
        r"(?i:(?:(?:hi|hello|hey|help)(?: all| team| folks)?[,!.:]? )?"  # Hi all,
        r"(?:(?:why (?:do|am) |now |then |but )?(?:I|we)(?:'m|'re|'ve| am| are)? )?"  # now I'm
        r"(?:keep |still |just |always |now )?"
        r"(?:get(?:ting)?(?<!^get)|got|see(?:ing)?(?<!^see)|hit(?:ting)?|ran into"  # getting
        r"|(?:has )?any(?:one|body) (?:seen|know))"
        r"(?:(?P<called>(?: this| the following| an| the)? error(?: message)?(?=:| -))"  # this error
        r"| this| the following)?:?(?: -)? )",
        r"(?:(?!failed)[A-Za-z']{1,20}+,? ){1,14}?"  # The nightly restore stops
        r"(?:(?:with|says|shows|prints|gives|throws|get|got|getting|see|seeing)(?: me| this)?:? "  # with
        rf"|(?:does|is|causes|about|fix) )(?={_ERROR_START})",
    )
)
"""The words with which a person leads up to a pasted error."""
_MAY_INTRODUCE = Lazy(r" (?:get|got|see|hit|ran into|know|npm |at [\w$]++\.\S++ ?\()")
_QUESTION = Lazy(
    r"(?i)[ ,.;(–—-]{1,4}"
    + any_of(
        r"any (?:ideas?|clues?|help|hints?|thoughts|suggestions?|pointers|advice|workarounds?)",
        r"(?:has |does |can |could )?(?:any|some)(?:one|body) (?:else |please )?"  # has anyone else
        r"(?:seen|know|help|hit|tell|explain|have)",
        r"what (?:does (?:this|that|it) mean|(?:am|do|should|can) (?:I|we)|is (?:wrong|going on)|gives|now)",
        r"how (?:do|can|should) (?:I|we)|how to (?:fix|solve)",
        r"is (?:this|that|it) (?:a )?(?:known|bug|expected|normal)",
        r"please help|help(?: please)?[!?]|thanks\b|thank you",
        r"(?:why|ideas|thoughts|mean)\?++$",
        r"(?:when(?:ever)?|after|since|every time|and|but) (?:I|we)[ ']",  # when I deploy
        r"(?:on|in) (?:my|our) ",
    )
)
"""The words that a person adds after a pasted error."""
_MAY_ASK = Lazy(r"\?$| (?:I|[Ww]e|my|our|[Aa]ny|help|[Tt]hanks?)\b")
_QUOTATION = Lazy(
    any_of(
        r'"((?:[^"\\]|\\.){0,600}+)"',
        r"“([^“”]{0,600}+)”",
        r"`([^`]{0,600}+)`",
        r"\{\{([^{}]{0,600}+)\}\}",  # Jira writes code as {{code}}.
        r"(?<!\w)'([^']{0,600}+)'(?!\w)",
    )
)
_FAILS_WITH = Lazy(r"\b(?:fail(?:s|ed|ing)?|stops|crash(?:es|ed)|dies|aborts|exits) with(?: error)?:? $")
_ONLY_WORDS = Lazy(r"""(?![Uu]n(?:caught|handled) )(?:[^:"'`“{=\[\\\t>*]++|(?<=\w)'|:(?=[^\s]))++""")
"""A message with no mark that could begin a quotation or a record."""
_LINE_OF_WORDS = Lazy(r"([A-Za-z][a-z']*+),? (?:[^:\"'`“{=\\\t>$~\[]++|(?<=\w)['>]|:(?=//)|:\s*+$)++$")
"""A whole line with no such mark. The group is its first word."""


def split_prose(text: str) -> tuple[str, str]:
    """What a person wrote, and the lines of logs, traces and code."""
    prose: list[str] = []
    machine: list[str] = []
    fenced = False
    for line in filter(None, text.splitlines()):
        if common := _COMMON_LINE.re.match(line):
            (prose if common["sentence"] and not fenced else machine).append(line)
            continue
        fences = len(_FENCE.re.findall(line)) if "{" in line or "```" in line or "~~~" in line else 0
        if (is_machine := _is_machine_line(line[:HEAD_CHARS], fences > 0)) is not None:
            (machine if is_machine or fenced else prose).append(line)
        if fences % 2:
            fenced = not fenced
    return "\n".join(prose), "\n".join(machine)


@lru_cache(maxsize=20_000)
def _is_machine_line(head: str, has_fence: bool) -> bool | None:
    """Whether a program wrote the line. It is None for a line without a message."""
    head = plain_line(head)
    at, level = skip_prefixes(head)
    if not (message := without_closing_markup(head[at:])):
        return None
    opens_fence = has_fence and at > 0 and not _FENCE.re.search(message)
    return bool(
        level
        or opens_fence
        or message.endswith((";", "{", "}"))
        or _MACHINE_LINE.re.match(message)
        or is_stack_line(message)
        or EXCEPTION.re.match(message)
    )


def is_only_talk(line: str) -> bool:
    """Settles most of a person's lines before they are split into records: they hold no error."""
    if not (sentence := _LINE_OF_WORDS.re.match(line)):
        return False
    first = sentence[1].lower()
    is_prose = first in words("sentence-openers") or first in words("prose")
    return is_prose and not (exception_in(line) or _MAY_INTRODUCE.re.search(line))


def is_plain_sentence(message: str) -> bool:
    """Whether nothing in a message without a prefix can be an error, or quote one."""
    if not _ONLY_WORDS.re.fullmatch(message):
        return False
    if exception_in(message) or COMPLAINT.re.match(message) or _INTRODUCTION.re.match(message):
        return False
    is_long = message.count(" ") > 2 * MAX_CLAUSE_WORDS
    return reads_as_prose(message) or (is_long and not DIAGNOSTIC.re.match(message))


def after_introduction(message: str) -> str:
    """What follows "I get" or "the build stops with". Empty if the message does not begin so."""
    if not (introduction := _INTRODUCTION.re.match(message)):
        return ""
    rest = without_question(message[introduction.end() :]).rstrip("?")
    if rest.startswith(('"', "`", "'", "“", "{{", "error ", "errors ", "exception ")):
        return ""
    is_called_error = introduction["called"] and not reads_as_prose(rest.removeprefix("the "))
    return f"error: {rest}" if is_called_error else rest


def without_question(message: str) -> str:
    """Without "any idea?", "when I deploy" and the like at its end, unless that is inside quotes."""
    asked = _MAY_ASK.re.search(message) and _QUESTION.re.search(message, 10)
    return message[: asked.start()] if asked and message.count('"', 0, asked.start()) % 2 == 0 else message


def quoted_errors(prose: str) -> Iterator[tuple[str, str]]:
    """The error messages inside a sentence, each as written and without its quotation marks."""
    if SETTING.re.match(prose):
        return
    exception = exception_in(prose)
    for quotation in _QUOTATION.re.finditer(prose):
        message, announced = without_lead_in(quotation[quotation.lastindex or 0])
        is_called_error = announced or _FAILS_WITH.re.search(
            prose, max(quotation.start() - 30, 0), quotation.start()
        )
        if message.count(" ") > 1 and (
            is_called_error or is_bare_error(message) or has_failure_phrase(plain_words(message))
        ):
            yield quotation[0], message
            if exception and quotation.start() <= exception.start() < quotation.end():
                exception = None
    if exception and prose[exception.end() :].startswith(": ") and prose[exception.end() + 2 :].strip():
        yield prose[exception.start() :], prose[exception.start() :]
    elif text := _after_announcement(prose):
        message, announced = without_lead_in(text)
        if message.count(" ") > 1 and message[0].isalnum() and (announced or is_bare_error(message)):
            yield text, message


def _after_announcement(prose: str) -> str:
    """What follows "it says: " or the like."""
    clauses = prose.split(": ")
    for number, clause in enumerate(clauses[:-1], 1):
        if clause.rstrip().lower().endswith(entries("announcers")):
            return ": ".join(clauses[number:]).lstrip()
    return ""
