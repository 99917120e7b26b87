"""Decides whether a message is an error, and finds errors that are quoted in prose."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

from ingest.logs.prefixes import Level
from ingest.logs.vocabulary import Lazy, entries, words

MAX_CLAUSE_WORDS = 14
"""Without a log prefix, a longer stretch of words with no colon is taken for a sentence."""

EXCEPTION_TYPE = (
    r"(?:(?:[A-Za-z_][\w$]*+\.){0,15}(?=[A-Z])(?!Test[A-Z]\w*Failure)[\w$+]{1,100}(?:Exception|Error"
    r"|Throwable|Failure|Fault)"
    r"|(?:[A-Za-z_][\w$]*+\.){1,15}(?:Exception|Error|Throwable))(?:\$\w++)?"
)
EXCEPTION = Lazy(rf"(?<![\w.$/]){EXCEPTION_TYPE}(?=\s?:|$| \(0x| \[\w++\]:| --->| was thrown)")
_TRANSLATED_UNHANDLED = (
    "unbehandelte ausnahme|ausnahmefehler|exception non gérée|excepción no controlada|eccezione non gestita"
    "|exceção sem tratamento|onverwerkte uitzondering|Необработанное исключение"
    "|未经处理的异常|ハンドルされていない例外"
)
_LEAD_IN = Lazy(
    r"(?i)(?:(?:php )?(?:fatal |unhandled |uncaught |parse )?(?:error|err|exception)|fatal|caused by"
    r"|\* what went wrong|cmake error(?: (?:at|in) .{1,400}?(?=: ))?|received unexpected error(?=: )"
    r"|\w{0,60}(?:failing|degraded)|(?:\{[^{}]{0,80}\}|\S{1,80}) failed with ?)\s?:(?:\s++|$)"
    r'|exception in thread "[^"]{0,200}" |uncaught (?=[\w\\]{0,80}(?:error|\wexception))'
    rf"|(?:{_TRANSLATED_UNHANDLED}) ?: |unhandled exception\. "
    r"|(?-i:error (?=\S{1,200}@\d[\w.-]*+: |[A-Z][a-z']++ [a-z]|https?://))"
    r"|e: \S{1,300}\.kts?:(?:\d++:\d++| \(\d++, \d++\):) "
    r"|\w{1,100}_test\.go:\d++: (?=.{0,300}\b(?:want|expected)\b)"
    r"|(?:\S{1,300}: ){1,3}(?=undefined reference to |multiple definition of )"
    r"|(?P<neutral>(?:stderr|warning|suppressed|[\w./@-]{1,200}\.go:\d++):(?:\s++|$)|---> |\*\*\* (?=\w))"
)
_DIAGNOSTIC = Lazy(
    r"(?:[^:]{1,300}+: ){0,2}(?:(?:fatal |local )?[Ee]rror(?: ?[A-Z]{1,7}\d{3,5}|\[\w{1,8}\]| -?\d{1,5})? ?: "
    r"|panic: |E: |Assertion\b)|(?:thread|task) '[^']{0,200}' (?:panicked|failed)|\* Assertion|Error Domain="
    r"|Exception Type: |(?:Program|Thread \d++ \S++) (?:received|terminated with) signal|Got a SIG"
    r"|Caught signal \(|(?:Fatal s|s)ignal \d++ \(SIG|Terminating app due"
    r"|make(?:\[\d++\])?: \*\*\*|(?:kernel )?BUG[: ]"
    r"|\w{1,20}Sanitizer: |--- FAIL: |terminate called |The connection to the server \S++ was refused"
    r"|Error (?:from server|response from daemon)|curl: \(\d|.{1,300} <<< (?:ERROR|FAILURE)!"
    r"|(?:free|malloc|realloc|munmap_chunk|malloc_consolidate)\(\): [a-z]|double free or corruption"
    r"|\S{1,200}: line \d++: [^\s:]++: (?:unbound variable|bad substitution)|CONFLICT \(|ERR_PNPM_"
    r'|SELinux is preventing |"\S[^"]{0,300}", referenced from'
)
_SOURCE_PLACE = Lazy(
    r"(?:[A-Za-z]:)?[^:]{1,300}?\.\w{1,8}(?:\([\d,]{1,20}\)|:\d++(?::\d++)?|:\[\d++,\d++\])?"
    r"(?: ?: ?| - (?=error TS))(?=(?:fatal )?[Ee]rror\b)|[A-Z]{0,12} ?: (?=[Ee]rror [A-Z:])"
)
_OPENING = Lazy(
    r"(?i)(?:failed (?:to|with)|unable to|cannot|can't|could not|couldn't|error [a-z]{2,20}ing|error while"
    r"|timed out|timeout (?:waiting|while|expired)|invalid|unexpected|no such"
    r"|an? (?:\w++ )?(?:error|exception) (?:has )?occurred) "
)
_ALL_CLEAR = Lazy(
    r"\b(?:(?:0|no|zero|without) (?:\w++ )?(?:errors?|failures?|failed|failing)\b(?:\(s\))?"
    r"|(?:errors?|err|fail(?:ed|ing|ures?)?|degraded|unreachable|unavailable|missing|rejected)"
    r"(?: count)?\"?(?: ?[:=] ?| is )\"?(?:0|false|<?nil>?|null|none|\[\]|\"|success)(?![\w/]|\.\w)"
    r"|exit(?:ed with)?(?: code| status):? 0\b|timeout(?::| of| is| in| to| set to)? \d++)"
)
_TALLY = Lazy(
    r"(?:.{0,200}: )?(?:ok=\d++ ++changed=\d|Tests run: \d|\d++ error(?:s|\(s\))?(?:, \d|\.?$))"
    r"|[A-Za-z ]++: 0$|Process: \S++ PID: \d++$"
)
_NOTHING = Lazy(r"(?i)[\"'<(]?(?:false|true|nil|null|none|no|n/a|ok|success|undefined)\W*+$|function\b")
_SETTING = Lazy(r"\w++: ++(?!\w*(?:Exception|[a-z]{3}(?<!On)Error)$)\w++$|\"?description\"?: ")
_POD_STATE = Lazy(
    r"(?:[Rr]eason: ++)?(?:OOMKilled|[A-Z]\w{1,30}BackOff|ErrImage\w++|(?:Create|Run)Container\w{0,9}Error)$"
)
_QUOTATION = Lazy(
    r'"((?:[^"\\]|\\.){0,600}+)"|“([^“”]{0,600}+)”|`([^`]{0,600}+)`|\{\{([^{}]{0,600}+)\}\}'
    r"|(?<!\w)'([^']{0,600}+)'(?!\w)"
)
_ENDS_WITH = Lazy(r"\b(?:fail(?:s|ed|ing)?|stops|crash(?:es|ed)|dies|aborts|exits) with(?: error)?:? $")
_BAD_EXIT = Lazy(r"code=(?:killed|dumped)|status=(?!0\b)\d++/|EXC_[A-Z]|\bE(?:NOENT|ACCES|CONNRE)")
_ERROR_START = rf"(?:Error|ERROR|FATAL|fatal(?: error)?|panic|E|{EXCEPTION_TYPE}): |npm (?:ERR!|error) "
_OPENING_WORDS = Lazy(
    r"(?i:(?:(?:hi|hello|hey|help)(?: all| team| folks)?[,!.:]? )?(?:(?:why (?:do|am) |now |then |but )?"
    r"(?:I|we)(?:'m|'re|'ve| am| are)? )?"
    r"(?:keep |still |just |always |now )?(?:get(?:ting)?(?<!^get)|got|see(?:ing)?(?<!^see)|hit(?:ting)?"
    r"|ran into"
    r"|(?:has )?any(?:one|body) (?:seen|know))(?:(?P<called>(?: this| the following| an| the)? error"
    r"(?: message)?(?=:| -))| this| the following)?:?(?: -)? )"
    rf"|(?:(?!failed)[A-Za-z']{{1,20}}+,? ){{1,14}}?(?:(?:with|says|shows|prints|gives|throws|get|got"
    rf"|getting|see|seeing)(?: me| this)?:? "
    rf"|(?:does|is|causes|about|fix) )(?={_ERROR_START})"
)
_QUESTION = Lazy(
    r"(?i)[ ,.;(–—-]{1,4}(?:any (?:ideas?|clues?|help|hints?|thoughts|suggestions?|pointers|advice"
    r"|workarounds?)"
    r"|(?:has |does |can |could )?(?:any|some)(?:one|body) (?:else |please )?(?:seen|know|help|hit|tell"
    r"|explain|have)"
    r"|what (?:does (?:this|that|it) mean|(?:am|do|should|can) (?:I|we)|is (?:wrong|going on)|gives|now)"
    r"|how (?:do|can|should) (?:I|we)|how to (?:fix|solve)|is (?:this|that|it) (?:a )?(?:known|bug"
    r"|expected|normal)"
    r"|please help|help(?: please)?[!?]|thanks\b|thank you|(?:why|ideas|thoughts|mean)\?++$"
    r"|(?:when(?:ever)?|after|since|every time|and|but) (?:I|we)[ ']|(?:on|in) (?:my|our) )"
)
_MAY_PASTE = Lazy(r" (?:get|got|see|hit|ran into|know|npm |at [\w$]++\.\S++ ?\()")
_MAY_ASK = Lazy(r"\?$| (?:I|[Ww]e|my|our|[Aa]ny|help|[Tt]hanks?)\b")
_ONLY_WORDS = Lazy(r"""(?![Uu]n(?:caught|handled) )(?:[^:"'`“{=\[\\\t>*]++|(?<=\w)'|:(?=[^\s]))++""")
_PUNCTUATION = bytes.maketrans(b':;,()[]{}!?*"', b" " * 13)  # bytes translate several times faster
_TWO_WORDS = Lazy(r"[^A-Za-z]*+[A-Za-z]++[^A-Za-z]++[A-Za-z]|.*?[^\x00-\x7f]{4}")


def plain_words(text: str) -> list[str]:
    """Lower-case words. Paths, flags and key=value pairs stay whole, so "error" inside them is no word."""
    spaced = text.lower().encode(errors="replace").translate(_PUNCTUATION).decode()
    return spaced.replace(". ", " ").rstrip(".").split()


@cache
def _phrases() -> dict[str, list[str]]:
    """Failure phrases under their longest word."""
    by_word: dict[str, list[str]] = {}
    for phrase in entries("failure-phrases"):
        by_word.setdefault(max(phrase.split(), key=len), []).append(f" {phrase} ")
    return by_word


def _has_phrase(found: list[str]) -> bool:
    keys = _phrases().keys() & found
    text = f" {' '.join(found)} " if keys else ""
    return any(phrase in text for key in keys for phrase in _phrases()[key])


@lru_cache(maxsize=8)  # Several rules ask this of each line.
def exception_in(message: str) -> re.Match[str] | None:
    named = "Exception" in message or "Error" in message or "Throwable" in message or "Failure" in message
    return EXCEPTION.re.search(message) if named else None


def _has_failure_words(message: str) -> bool:
    found = plain_words(message)
    return not words("failure-words").isdisjoint(found) or _has_phrase(found)


def names_failure(message: str) -> bool:
    if _has_failure_words(message) and _has_failure_words(_ALL_CLEAR.re.sub(" ", message.lower())):
        return True
    return bool(exception_in(message) or _BAD_EXIT.re.search(message))


def without_lead_in(message: str) -> tuple[str, bool]:
    """The message after "error:", "Caused by:" or a source position, and whether that called it an error."""
    announced = False
    if message.startswith("FATAL EXCEPTION: "):
        return "", True  # Android names only the thread here
    if "rror" in message and (place := _SOURCE_PLACE.re.match(message)) and ": " not in place[0].rstrip():
        message = message[place.end() :]
    at = 0
    while lead_in := _LEAD_IN.re.match(message, at):
        announced = announced or not lead_in["neutral"]
        at = lead_in.end()
    return message[at:], announced


def without_opening_words(message: str) -> str:
    """What follows "I get" or "the build stops with". Empty if the message does not begin so."""
    if not (opening := _OPENING_WORDS.re.match(message)):
        return ""
    rest = without_question(message[opening.end() :]).rstrip("?")
    if rest.startswith(('"', "`", "'", "“", "{{", "error ", "errors ", "exception ")):
        return ""
    return f"error: {rest}" if opening["called"] and not reads_as_prose(rest.removeprefix("the ")) else rest


def may_paste_error(sentence: str) -> bool:
    """Whether words such as "I get" stand anywhere in it."""
    return bool(_MAY_PASTE.re.search(sentence))


def without_question(message: str) -> str:
    """Without "any idea?", "when I deploy" and the like at its end."""
    asked = _MAY_ASK.re.search(message) and _QUESTION.re.search(message, 10)
    return message[: asked.start()] if asked and message.count('"', 0, asked.start()) % 2 == 0 else message


def is_exception_group(message: str) -> bool:
    """Its members are the failures."""
    return message.endswith((" sub-exception)", " sub-exceptions)"))


def reads_as_prose(message: str) -> bool:
    """Judged by the first clause only: further on, programs too say "you" and "should"."""
    if message.partition(" ")[0].lower() in words("sentence-openers"):
        return True
    found = plain_words(message.partition(": ")[0].partition('"')[0])
    return bool(found) and (found[0] in words("sentence-openers") or not words("prose").isdisjoint(found))


def _is_bare_error(message: str) -> bool:
    if EXCEPTION.re.match(message):
        return True
    clause = message.partition(": ")[0]
    if _OPENING.re.match(message):
        return words("prose").isdisjoint(plain_words(clause)) and not clause.endswith("?")
    if reads_as_prose(message):
        return False
    if _DIAGNOSTIC.re.match(message):
        return True
    if message.endswith((";", "{", ":", ",")) or message.startswith(
        ("//", "#", "+", "-", "*", "$", "<", "|", "@")
    ):
        return False  # code, a command, a diff, a list or a heading
    if clause != message and not reads_as_prose(message[len(clause) + 2 :]):
        return clause.count(" ") < MAX_CLAUSE_WORDS and names_failure(message)
    found = plain_words(message)
    terse = len(found) <= MAX_CLAUSE_WORDS and words("prose").isdisjoint(found) and not message.endswith("?")
    return terse and _has_phrase(found) and names_failure(message)


def is_plain_sentence(message: str) -> bool:
    """Settles most of a person's lines at once: nothing in them can be an error, or quote one."""
    return bool(
        _ONLY_WORDS.re.fullmatch(message)
        and not (exception_in(message) or _OPENING.re.match(message) or _OPENING_WORDS.re.match(message))
        and (
            reads_as_prose(message)
            or (message.count(" ") > 2 * MAX_CLAUSE_WORDS and not _DIAGNOSTIC.re.match(message))
        )
    )


def is_error(message: str, level: Level, announced: bool) -> bool:
    """`message` is free of its prefixes and lead-in."""
    if message.startswith(entries("boilerplate")) or (announced and _NOTHING.re.match(message)):
        return False
    if is_exception_group(message):
        return False
    if level != Level.INFO and _POD_STATE.re.match(message):
        return True
    if not _TWO_WORDS.re.match(message):
        return bool(EXCEPTION.re.match(message)) or (announced and message[:2].isalpha())
    if _TALLY.re.match(message) or (not level and not announced and _SETTING.re.match(message)):
        return False  # a count of errors that stand elsewhere, or a field of a manifest
    if level == Level.INFO:
        # Runtimes print uncaught exceptions at any level.
        return bool(exception_in(message) and EXCEPTION.re.match(message))
    if level == Level.ERROR or announced:
        if names_failure(message):
            return True
        is_data = message.endswith((":", "{", ";")) or (
            message.isascii() and sum(map(str.isalpha, plain_words(message))) < 2
        )
        return not is_data and not _ALL_CLEAR.re.search(message.lower())
    if level:
        return not message.startswith("+ ") and (
            names_failure(message) or bool(_DIAGNOSTIC.re.match(message))
        )
    return _is_bare_error(message)


def _after_announcement(prose: str) -> str:
    """What follows "it says: " or the like."""
    if ": " not in prose:
        return ""
    clauses = prose.split(": ")
    for number, clause in enumerate(clauses[:-1], 1):
        if clause.rstrip().lower().endswith(entries("announcers")):
            return ": ".join(clauses[number:]).lstrip()
    return ""


def quoted_errors(prose: str) -> Iterator[tuple[str, str]]:
    """The error messages inside a sentence, each as written and without its quotation marks."""
    if _SETTING.re.match(prose):
        return
    exception = exception_in(prose)
    for quotation in _QUOTATION.re.finditer(prose):
        text = quotation[quotation.lastindex or 0]
        message, announced = without_lead_in(text)
        announced = announced or bool(
            _ENDS_WITH.re.search(prose, max(quotation.start() - 30, 0), quotation.start())
        )
        if message.count(" ") > 1 and (
            announced or _is_bare_error(message) or _has_phrase(plain_words(message))
        ):
            yield quotation[0], message
            if exception and quotation.start() <= exception.start() < quotation.end():
                exception = None
    if exception and prose[exception.end() :].startswith(": ") and prose[exception.end() + 2 :].strip():
        yield prose[exception.start() :], prose[exception.start() :]
    elif text := _after_announcement(prose):
        message, announced = without_lead_in(text)
        if message.count(" ") > 1 and message[0].isalnum() and (announced or _is_bare_error(message)):
            yield text, message
