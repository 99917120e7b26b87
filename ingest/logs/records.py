"""Reads one line into records: split where run together, unwrapped, judged and masked."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ingest.logs.error_lines import (
    exception_in,
    is_error,
    is_plain_sentence,
    may_paste_error,
    quoted_errors,
    without_lead_in,
    without_opening_words,
    without_question,
)
from ingest.logs.frames import RUBY_PLACE, read_frame, ruby_frame
from ingest.logs.kernel import read_kernel_line
from ingest.logs.masks import mask_message
from ingest.logs.model import Kind, Record
from ingest.logs.payloads import PAYLOADS, is_failed_task
from ingest.logs.prefixes import (
    LEVELS,
    MONTH,
    Level,
    Steps,
    plain_line,
    skip_prefixes,
    without_closing_markup,
)
from ingest.logs.sections import SCRIPT, is_no_output, read_section
from ingest.logs.vocabulary import Lazy, words

MAX_NESTING = 3
"""Structured records inside each other, as a klog line in a container's JSON log."""
REACH = 1000
"""Characters in which a traceback's exception, or a repeat of a message, is looked for."""
_CACHED_LINE_BYTES = 400


_RECORD_STARTS = (
    rf"{MONTH} [ \d]?\d \d\d:\d\d:\d\d(?:\.\d++)? \S++ [^\s:]++: ",
    r"[IWEF]\d{4} \d\d:\d\d:\d\d\.\d|[VDIWEF]/[\w.-]{1,60}+ ?\( *+\d++\): ",
    rf"\d\d[\d/-]{{6,8}}[T ]\d\d:\d\d:[\d.,Z]++ ++\[?{LEVELS}|\[(?:ERROR|WARN|INFO|DEBUG)\] ",
    r'time="\d{4}-|level=[a-z]++ msg=|> ?(?:[IWEF]\d{4} \d|time=")',
    r"at [\w$]++\.[\w$.<>`+/]{1,300}+(?:\(| \([^()]{0,300}+\) [\[<])",
    r"at [\w$.<>]{1,300}+ \([^\s()]{1,300}:\d++:\d++\)",
    r"Caused by: |--- \w",
    r"I (?<=[.!] I )[a-z]|(?<=[\w'\"] )(?<!when |fter |ince | and | but )(?:This|We|I|It's) (?:is|was"
    r"|[a-z]{2,12}+ (?:th|a |to|cl))",
    r'Traceback \(most|File "[^"]{1,300}+", line \d',
    r"TASK \[|PLAY (?:RECAP|\[)|fatal: \[|STD(?:ERR|OUT): |to retry, use: ",
    r"Active: failed|Process: \d|Main PID: \d|CPU: \d",
    r"curl: \(\d|\[\w{1,32}@[^\]]{1,80}+\][#$] |\$ [a-z./]|(?<=\. )[a-z]{2,20}+: (?:[a-z]{1,9} )?error: ",
    r"~~~|```|\{code|\{noformat|> [A-Z][a-z]++ [a-z]|Expected results:|Actual results:|Additional info:",
)
"""What shows, within a line, that a line break was lost before it."""
_NEXT_RECORD = Lazy(f'[ \t](?=[^b-km-su-z"(/ \t]|[cl]|[a-z]++:)(?={"|".join(_RECORD_STARTS)})')
_LONE_FRAME = Lazy(r"\s*+at [^\s(]++ ?\([^()]*+\)(?: \[0x\w++\] in (?:<[\w ]++>|\S+):\d++)?\s*+$")
"""The most common line of all, which needs no splitting or unwrapping."""
_SENTENCE = Lazy(r"([A-Za-z][a-z']*+),? (?:[^:\"'`“{=\\\t>$~\[]++|(?<=\w)['>]|:(?=//)|:\s*+$)++$")
"""Words with nothing in them that could begin a record or a quotation."""
_LONE_KERNEL_FRAME = Lazy(r" ++[\w.]++(?:\+0x\S++)?(?: \S++)?(?: \[\w++\])?$")
_LOGFMT_TIME = Lazy(r'(?:time|ts)=(?:"[^"]{1,60}"|\S++) (?:level=)?')
_TRACEBACK_END = Lazy(r" (?=(?:\w{1,60}+\.){0,8}[A-Z]\w{0,60}(?:Error|Exception): )")
_OPENING_WORDS = Lazy(r"[A-Za-z]{2,20}: (?:[a-z]{1,9} )?error: ")
PYTHON_EXCEPTION = Lazy(r"(?:\w++\.)*+(?:[A-Z]\w++|error|timeout|gaierror)(?:: |:?$)")
_ESCAPED_TRACE = Lazy(r'(?:\\n|%0A)(?:\\t| {2,8})(?:at [\w$<](?!.*;$)|File \\?"|/\S+\.go:\d)')
_ESCAPE = Lazy(r'(?:\\++r)?\\++n|(?:%0D)?%0A|\\++t|\\++["\']')
_TASK = Lazy(r"(?:TASK|RUNNING HANDLER) \[(.{1,300}?)\](?: \*|$)")
_STOPPING = Lazy(r"(?:rebooting|initiating reboot|shutting down|powering (?:down|off))\b")
_RUST_PANIC = Lazy(r"thread '[^']{0,200}'(?: \(\d++\))? panicked at (?:'(.*)', )?([^\s:]++):\d++(?::\d++)?:?")
_RUBY_TYPE = r"[A-Z]\w*+(?:::[A-Z]\w*+)*+"
_RUBY_ERROR = Lazy(rf"{RUBY_PLACE}: (.*) \(({_RUBY_TYPE})\)$")
_BRACKETED_EXCEPTION = Lazy(
    rf"(?=\w++::|\w+Error )({_RUBY_TYPE}) \((.++)(?<=\):)|\*\* \(([A-Z][\w.]*Error)\) (.+)"  # Rails, Elixir
)
_CRASH = Lazy(
    r"SIG(?:SEGV|ABRT|BUS|ILL|FPE|TRAP)|EXC_[A-Z]|^panic|^fatal error: |^\W*+Assertion|uncaught exception"
    r"|[Ss]egmentation fault|^BUG: |Observed a panic|^\w{1,20}Sanitizer: |^Fatal (?:Python error|signal)"
    r"|^Stack overflow\.$|Test Panicked$|^\*\*\* Caught signal"
)
_MARKERS = {
    "Traceback (most recent call last)": Kind.TRACEBACK,
    "--- End of inner exception": Kind.INNER_END,
    "goroutine ": Kind.GOROUTINE,
    "Current thread 0x": Kind.RUNNING_GOROUTINE,
    "Full Stack Trace": Kind.RUNNING_GOROUTINE,  # Ginkgo
    "DATA RACE": Kind.RACE,
    "Previous read at 0x": Kind.RACE_SECOND_ACCESS,
    "Previous write at 0x": Kind.RACE_SECOND_ACCESS,
    "Goroutine ": Kind.GOROUTINE,
    "--- Ende der internen Ausnahme": Kind.INNER_END,
    "--- Fin de la trace de la pile d'exception interne": Kind.INNER_END,
    "--- Fin del seguimiento de la pila de la excepción interna": Kind.INNER_END,
    "--- Fine della traccia dello stack dell'eccezione interna": Kind.INNER_END,
    "--- Fim do rastreamento de pilha de exceções internas": Kind.INNER_END,
    "--- Конец трассировки внутреннего стека": Kind.INNER_END,
    "--- 内部异常堆栈跟踪的结尾": Kind.INNER_END,
    "--- 内部例外スタック トレースの終わり": Kind.INNER_END,
}
_MARKER_STARTS = tuple(_MARKERS)


def open_payload(message: str, level: Level, steps: Steps | None = None) -> tuple[str, Level] | None:
    for name, read in PAYLOADS:
        if payload := read(message, level):
            if steps is not None:
                steps.append((name, payload[0]))
            return payload
    return None


def core_message(message: str) -> tuple[str, bool]:
    """The message without the words that only announce it, and whether they called it an error."""
    if message.startswith("thread '") and (panic := _RUST_PANIC.re.match(message)):
        return f"panicked at {panic[2].rpartition('/')[2]}: {panic[1] or message[panic.end() :]}", True
    return without_lead_in(without_question(message))


def _record_end(line: str, at: int) -> int:
    """Looks no further than the end that it finds, or a line of many records would take quadratic time."""
    end = len(line)
    if line.startswith('File "', at):
        exception = _TRACEBACK_END.re.search(line, at, at + REACH)
        end = exception.end() if exception else end
    elif opening := _OPENING_WORDS.re.match(line, at):  # a program's complaint, repeated
        end = line.find(f" {opening[0]}", at, at + REACH) + 1 or end
    time = _LOGFMT_TIME.re.match(line, at) if line.startswith(("time=", "ts="), at) else None
    following = _NEXT_RECORD.re.search(line, time.end() if time else at, end)
    return following.end() if following else end


def _split_records(line: str) -> Iterator[tuple[int, int, str, Level]]:
    """Start, end, message and level of each record in a line."""
    start = 0
    is_one = "\\n " in line and _ESCAPED_TRACE.re.search(line)  # Its frames would pass for records.
    while start < len(line):
        at, level = skip_prefixes(line, start)
        end = len(line) if is_one else _record_end(line, at)
        yield start, end, without_closing_markup(line[at:end]), level
        start = end


def _error(message: str, kind: Kind = Kind.ERROR, announced: bool = False, crash: bool = False) -> Record:
    text = mask_message(message)
    exception = exception_in(text)
    return Record(kind, text, text[exception.start() :] if exception else "", announced, crash)


def _exception(name: str, message: str) -> Record:
    text = mask_message(f"{name}: {message}")
    return Record(Kind.ERROR, text, text)


def _read_lines(text: str, level: Level, depth: int) -> Iterator[Record]:
    """The records of a message that holds line breaks, each placed in `text`."""
    start, in_traceback = 0, False
    for line in text.split("\n"):
        at, own_level = skip_prefixes(line)
        message, end = line[at:].rstrip(), start + len(line)
        level = own_level if start == 0 and not level else level
        records = [
            r for r, _ in _read_message(message, own_level if own_level > Level.LOGGED else level, depth + 1)
        ]
        if records and (frame := records[0].frame):
            in_traceback = frame.style == "python"
        elif in_traceback and line.startswith(" "):
            records = []  # source code
        elif in_traceback and PYTHON_EXCEPTION.re.match(message):
            masked = mask_message(message)
            records, in_traceback = [Record(Kind.EXCEPTION, masked, masked)], False
        yield from (record._replace(start=start, end=end) for record in records)
        start = end + 1


def _unescaped(escape: re.Match[str]) -> str:
    return {"t": "\t", '"': '"', "'": "'"}.get(escape[0][-1], "\n")


def _read_message(message: str, level: Level, depth: int) -> Iterator[tuple[Record, str]]:
    """The records of a message, each with the quotation that holds it if that is not the whole."""
    if kernel := read_kernel_line(message):
        yield kernel, ""
    elif frame := read_frame(message) or (
        ":\t" in message and read_frame(message.partition(":\t")[2].lstrip())
    ):
        yield Record(Kind.FRAME, frame=frame), ""
    elif ".rb:" in message and (raised := _RUBY_ERROR.re.match(message)):
        yield _exception(raised[4], raised[3]), ""
        yield Record(Kind.FRAME, frame=ruby_frame(raised)), ""
    elif (message.endswith("):") or message.startswith("** (")) and (
        raised := _BRACKETED_EXCEPTION.re.match(message)
    ):
        yield _exception(raised[1] or raised[3], raised[4] or raised[2].removesuffix("):")), ""
    elif not level and is_plain_sentence(message):
        return
    elif message.startswith(("TASK [", "RUNNING H")) and (task := _TASK.re.match(message)):
        yield Record(Kind.TASK, f"TASK [{mask_message(task[1])}] failed"), ""
    elif depth < MAX_NESTING and (payload := open_payload(message, level)):
        if is_failed_task(message):
            yield Record(Kind.TASK_FAILED), ""
        yield from ((record, "") for record in _read_lines(plain_line(payload[0]), payload[1], depth))
    elif depth < MAX_NESTING and ("\\n" in message or "%0A" in message) and _ESCAPED_TRACE.re.search(message):
        yield from ((record, "") for record in _read_lines(_ESCAPE.re.sub(_unescaped, message), level, depth))
    elif message.startswith(_MARKER_STARTS):
        kind = _MARKERS[next(filter(message.startswith, _MARKERS))]
        yield Record(Kind.RUNNING_GOROUTINE if "[running" in message else kind), ""
    else:
        sections = read_section(message)
        yield from ((record, "") for record in sections)
        if not (sections and sections[-1].text not in ("", SCRIPT)) and (
            level == Level.ERROR or not is_no_output(message)
        ):
            yield from _read_plain_message(message, level, depth)


def _read_plain_message(message: str, level: Level, depth: int) -> Iterator[tuple[Record, str]]:
    if not level and depth < MAX_NESTING and (pasted := without_opening_words(message)):
        found = [record for record in _read_lines(pasted, level, depth) if record.kind is not Kind.EXCEPTION]
        if found:
            yield from ((record, "") for record in found)
            return
    could_be_error = level != Level.INFO or exception_in(message)
    core, announced = core_message(message) if could_be_error else ("", False)
    if could_be_error and is_error(core, level, announced):
        crash = _CRASH.re.search(message, 0, 200) or _CRASH.re.match(core)
        yield _error(core, Kind.ERROR, announced, bool(crash)), ""
    elif level and (message.startswith(("Stopping ", "Stopped ")) or _STOPPING.re.search(message.lower())):
        yield Record(Kind.STOPPING), ""
    else:
        quotations = [] if level else list(quoted_errors(message))
        for quotation, text in quotations:
            yield _error(without_question(text)), quotation
        if not quotations and (exception := exception_in(message)):
            yield _error(message[exception.start() :], Kind.EXCEPTION), ""


@lru_cache(maxsize=10_000)
def _read_short_message(message: str, level: Level, depth: int) -> tuple[tuple[Record, str], ...]:
    return tuple(_read_message(message, level, depth))


def read_line(raw: bytes) -> tuple[Record, ...]:
    """The records of a line that matter: errors, frames, and what gives them their meaning."""
    return _read_short_line(raw) if len(raw) <= _CACHED_LINE_BYTES else _read_line(raw)


def _is_only_talk(line: str, first: str) -> bool:
    is_prose = first in words("sentence-openers") or first in words("prose")
    return is_prose and not (exception_in(line) or may_paste_error(line))


def read_varied_line(raw: bytes) -> tuple[Record, ...]:
    """As `read_line`, for a log whose messages do not recur, so that remembering them would only cost."""
    return _read_line(raw, longest_kept=0)


def _read_line(raw: bytes, longest_kept: int = 1000) -> tuple[Record, ...]:
    line = plain_line(raw.decode(errors="replace"))
    if "\n" in line:
        return tuple(_read_lines(line, Level.BARE, 0))
    if (sentence := _SENTENCE.re.match(line)) and _is_only_talk(line, sentence[1].lower()):
        return ()
    if _LONE_FRAME.re.match(line) and line.count("at ") == 1 and (frame := read_frame(line.strip())):
        return (Record(Kind.FRAME, frame=frame),)
    if _LONE_KERNEL_FRAME.re.match(line) and (kernel := read_kernel_line(line.strip())):
        return (kernel,)
    records = []
    for start, end, message, level in _split_records(line):
        if message:
            read = _read_short_message if len(message) < longest_kept else _read_message
            for record, quotation in read(message, level, 0):
                first = line.find(quotation, start) if quotation else start
                records.append(Record(*record[:6], first, first + len(quotation) if quotation else end))
    return tuple(records)


_read_short_line = lru_cache(maxsize=30_000)(_read_line)
"""The same frames and messages stand in many bugs."""


def unwrap(line: str, steps: Steps | None = None) -> tuple[str, Level]:
    """The message of one record, out of all its prefixes and structure."""
    level = Level.BARE
    for _ in range(MAX_NESTING + 1):
        at, inner_level = skip_prefixes(line := plain_line(line), 0, steps)
        line = without_closing_markup(line[at:])
        level = inner_level if inner_level > Level.LOGGED or not level else level
        if not (payload := open_payload(line, level, steps)) or not payload[0]:
            break
        line, level = payload
    return line, level
