"""Reads one line into records: split where run together, unwrapped, judged and masked."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ingest.logs import tools
from ingest.logs.error_lines import is_error, without_lead_in
from ingest.logs.masks import mask_message
from ingest.logs.model import SCRIPT, SECTION_KINDS, Level, LogRecord, RecordKind
from ingest.logs.prose import (
    after_introduction,
    is_only_talk,
    is_plain_sentence,
    quoted_errors,
    without_question,
)
from ingest.logs.tools.python import PYTHON_EXCEPTION
from ingest.logs.tools.systemd import announces_stop
from ingest.logs.vocabulary import Lazy, any_of, exception_in

REACH = 1000
"""Characters in which a traceback's exception, or a repeat of a message, is looked for."""
_CACHED_LINE_BYTES = 400

_NEXT_RECORD = Lazy(
    # Few records begin in lower case, and ruling most words out at once saves much time.
    r'[ \t](?=[^b-km-su-z"(/ \t]|[cl]|[a-z]++:)' + f"(?={any_of(*tools.declared('record_starts'))})"
)
"""The space that stands where a line break was lost."""
_LOGFMT_TIME = Lazy(r'(?:time|ts)=(?:"[^"]{1,60}"|\S++) (?:level=)?')
_TRACEBACK_END = Lazy(r" (?=(?:\w{1,60}+\.){0,8}[A-Z]\w{0,60}(?:Error|Exception): )")
_PROGRAMS_ERROR = Lazy(r"[A-Za-z]{2,20}: (?:[a-z]{1,9} )?error: ")  # ping: local error:
# at a.Store.write(Store.java:77)
_LONE_FRAME = Lazy(r"\s*+at [^\s(]++ ?\([^()]*+\)(?: \[0x\w++\] in (?:<[\w ]++>|\S+):\d++)?\s*+$")
# vfs_open+0x4c/0x1b0 fs/open.c:100
_LONE_KERNEL_FRAME = Lazy(r" ++[\w.]++(?:\+0x\S++)?(?: \S++)?(?: \[\w++\])?$")
_ESCAPED_TRACE = Lazy(
    r"(?:\\n|%0A)(?:\\t| {2,8})"  # An escaped line break and an indent stand before a frame.
    r'(?:at [\w$<](?!.*;$)|File \\?"|/\S+\.go:\d)'
)
_ESCAPE = Lazy(r'(?:\\++r)?\\++n|(?:%0D)?%0A|\\++t|\\++["\']')
_ECHO = Lazy(any_of(*tools.declared("echoes")))
_CRASH = Lazy(any_of(*tools.declared("crashes")))
_REWORDINGS = [tool.reword for tool in tools.TOOLS if tool.reword]


def read_line(raw: bytes) -> tuple[LogRecord, ...]:
    """The records of a line that matter: errors, frames, and what gives them their meaning."""
    return _read_short_line(raw) if len(raw) <= _CACHED_LINE_BYTES else _read_line(raw)


def read_varied_line(raw: bytes) -> tuple[LogRecord, ...]:
    """As `read_line`, for a log whose messages do not recur, so that remembering them would only cost."""
    return _read_line(raw, longest_kept=0)


def core_message(message: str) -> tuple[str, bool]:
    """The message without the words that only announce it, and whether they called it an error."""
    for reword in _REWORDINGS:
        if reworded := reword(message):
            return reworded, True
    return without_lead_in(without_question(message))


def _read_line(raw: bytes, longest_kept: int = 1000) -> tuple[LogRecord, ...]:
    line = tools.plain_line(raw.decode(errors="replace"))
    if "\n" in line:
        return tuple(_read_inner_lines(line, Level.BARE, 0))
    # Sentences and frames are the most common lines of all, and need no splitting or unwrapping.
    if is_only_talk(line):
        return ()
    if _LONE_FRAME.re.match(line) and line.count("at ") == 1 and (frame := tools.read_frame(line.strip())):
        return (LogRecord(RecordKind.FRAME, frame=frame),)
    if _LONE_KERNEL_FRAME.re.match(line) and (own := tools.read_records(line.strip())):
        return own
    records = []
    for start, end, message, level in _split_records(line):
        read = _read_short_message if len(message) < longest_kept else _read_message
        for record in read(message, level, 0) if message else ():
            first = line.find(record.quotation, start) if record.quotation else start
            last = first + len(record.quotation) if record.quotation else end
            records.append(LogRecord(*record[:-2], first, last))  # `_replace` is several times slower.
    return tuple(records)


_read_short_line = lru_cache(maxsize=30_000)(_read_line)
"""The same frames and messages stand in many bugs."""


def _split_records(line: str) -> Iterator[tuple[int, int, str, Level]]:
    """Start, end, message and level of each record in a line."""
    # The frames of an escaped trace would pass for records of their own.
    is_one_record = "\\n " in line and _ESCAPED_TRACE.re.search(line)
    start = 0
    while start < len(line):
        at, level = tools.skip_prefixes(line, start)
        end = len(line) if is_one_record else _record_end(line, at)
        yield start, end, tools.without_closing_markup(line[at:end]), level
        start = end


def _record_end(line: str, at: int) -> int:
    """Looks no further than the end that it finds, or a line of many records would take quadratic time."""
    end = len(line)
    if line.startswith('File "', at):
        exception = _TRACEBACK_END.re.search(line, at, at + REACH)
        end = exception.end() if exception else end
    elif opening := _PROGRAMS_ERROR.re.match(line, at):
        repeat = line.find(f" {opening[0]}", at, at + REACH)
        end = repeat + 1 if repeat >= 0 else end
    time = _LOGFMT_TIME.re.match(line, at) if line.startswith(("time=", "ts="), at) else None
    following = _NEXT_RECORD.re.search(line, time.end() if time else at, end)
    return following.end() if following else end


@lru_cache(maxsize=10_000)
def _read_short_message(message: str, level: Level, depth: int) -> tuple[LogRecord, ...]:
    return tuple(_read_message(message, level, depth))


def _read_message(message: str, level: Level, depth: int) -> Iterator[LogRecord]:
    """`depth` counts the structured records that the message stands in."""
    if own := tools.read_records(message):
        yield from own
        if own[0].kind is not RecordKind.TASK_FAILED:  # A failed task's line goes on to say why.
            return
    after_tab = ":\t" in message and message.partition(":\t")[2].lstrip()
    may_nest = depth < tools.MAX_NESTING
    if frame := tools.read_frame(message) or (after_tab and tools.read_frame(after_tab)):
        yield LogRecord(RecordKind.FRAME, frame=frame)
    elif not level and is_plain_sentence(message):
        return
    elif may_nest and (payload := tools.open_payload(message, level)):
        yield from _read_inner_lines(tools.plain_line(payload[0]), payload[1], depth)
    elif may_nest and ("\\n" in message or "%0A" in message) and _ESCAPED_TRACE.re.search(message):
        yield from _read_inner_lines(_ESCAPE.re.sub(_unescaped, message), level, depth)
    else:
        markers = tools.read_markers(message)
        yield from markers
        # The line that ends a section, such as "--- FAIL: TestPay", may be an error too.
        may_be_error = not markers or (markers[-1].kind in SECTION_KINDS and markers[-1].text in ("", SCRIPT))
        if may_be_error and (level == Level.ERROR or not _ECHO.re.match(message)):
            yield from _read_plain_message(message, level, depth)


def _unescaped(escape: re.Match[str]) -> str:
    return {"t": "\t", '"': '"', "'": "'"}.get(escape[0][-1], "\n")


def _read_inner_lines(text: str, level: Level, depth: int) -> Iterator[LogRecord]:
    """The records of a message that may hold line breaks, each placed in `text`."""
    start = 0
    in_traceback = False
    for line in text.split("\n"):
        at, own_level = tools.skip_prefixes(line)
        message = line[at:].rstrip()
        if start == 0 and not level:
            level = own_level
        records = list(_read_message(message, own_level if own_level > Level.LOGGED else level, depth + 1))
        if records and (frame := records[0].frame):
            in_traceback = frame.style == "python"
        elif in_traceback and line.startswith(" "):
            records = []  # Python shows a line of source code below each frame.
        elif in_traceback and PYTHON_EXCEPTION.re.match(message):
            masked = mask_message(message)
            records = [LogRecord(RecordKind.EXCEPTION, masked, exception=masked)]
            in_traceback = False
        yield from [record._replace(quotation="", start=start, end=start + len(line)) for record in records]
        start += len(line) + 1


def _read_plain_message(message: str, level: Level, depth: int) -> Iterator[LogRecord]:
    if not level and depth < tools.MAX_NESTING and (pasted := after_introduction(message)):
        inner = _read_inner_lines(pasted, level, depth)
        if found := [record for record in inner if record.kind is not RecordKind.EXCEPTION]:
            yield from found
            return
    could_be_error = level != Level.INFO or exception_in(message)
    core, announced = core_message(message) if could_be_error else ("", False)
    if could_be_error and is_error(core, level, announced):
        crash = _CRASH.re.search(message, 0, 200) or _CRASH.re.match(core)
        yield _masked(RecordKind.ERROR, core, announced, bool(crash))
    elif level and announces_stop(message):
        yield LogRecord(RecordKind.STOPPING)
    elif not level and (quotations := list(quoted_errors(message))):
        for quotation, text in quotations:
            yield _masked(RecordKind.ERROR, without_question(text))._replace(quotation=quotation)
    elif exception := exception_in(message):
        yield _masked(RecordKind.EXCEPTION, message[exception.start() :])


def _masked(kind: RecordKind, message: str, announced: bool = False, crash: bool = False) -> LogRecord:
    text = mask_message(message)
    exception = exception_in(text)
    return LogRecord(kind, text, text[exception.start() :] if exception else "", announced, crash)
