"""The tools whose output is known, and the reading of a message by all that they declare.

Each tool is a `Tool` in one module here, and one row of `TOOLS`.
"""

import re
from functools import cache
from html import unescape
from typing import Any

from ingest.logs.model import Frame, Level, LogRecord, Marker, Payload, Prefix, RecordKind, level_named
from ingest.logs.tools import (
    ansible,
    builds,
    ci,
    ginkgo,
    go,
    gradle,
    javascript_tests,
    kernel,
    kubernetes,
    loggers,
    native,
    other_tests,
    python,
    runtimes,
    systemd,
)
from ingest.logs.vocabulary import Lazy, any_of

TOOLS = (
    # A structured record may hold another, so the outer forms come first.
    kernel.SELINUX,
    loggers.LOGFMT,
    ansible.ANSIBLE,
    kubernetes.KUBERNETES,
    kubernetes.KLOG,
    kubernetes.CONTAINER_RUNTIMES,
    systemd.SYSTEMD,
    systemd.SYSLOG,
    loggers.JSON_LINES,
    loggers.ZAP,
    loggers.LOG4J,
    loggers.OTHER_LOGGERS,
    runtimes.MANAGED_FRAMES,
    runtimes.JVM,
    runtimes.ANDROID,
    runtimes.DOTNET,
    runtimes.JAVASCRIPT,
    runtimes.RUBY,
    runtimes.PHP,
    ci.OTHER_RUNNERS,
    ci.GITHUB_ACTIONS,
    ci.AZURE_PIPELINES,
    ci.SHELL,
    gradle.GRADLE,
    builds.MAVEN,
    builds.CMAKE,
    builds.COMPILERS,
    builds.NPM,
    builds.SYSTEM_PACKAGES,
    python.PYTHON,
    python.PYTEST,
    python.UNITTEST,
    go.GO,
    go.GO_TEST,
    ginkgo.GINKGO,
    javascript_tests.JEST,
    javascript_tests.VITEST,
    javascript_tests.MOCHA,
    other_tests.RSPEC,
    other_tests.PHPUNIT,
    other_tests.CARGO_TEST,
    other_tests.TAP,
    native.RUST,
    native.NATIVE_CRASHES,
    native.GOOGLETEST,
    native.XCTEST,
    # A time or a tag would take a part of many other prefixes, so these come after them.
    loggers.COMMON_FORMS,
    kernel.KERNEL,
)
"""Where the rules of two tools fit one message, the earlier tool reads it."""

MAX_LAYERS = 10
"""Prefixes, or closing tags, that one message may have."""
MAX_NESTING = 3
"""Structured records inside each other, as a klog line in a container's JSON log."""

Trail = list[tuple[str, str]]
"""The rules that changed a record, each with the text after it."""


def declared(field: str) -> tuple[Any, ...]:
    """The items of one of `Tool`'s tuples, over all tools and in their order."""
    return tuple(item for tool in TOOLS for item in getattr(tool, field))


# The events of `go test -json` are taken out before the partial lines of a container are joined.
_ENVELOPES = [tool.envelope for tool in reversed(TOOLS) if tool.envelope]
_PAYLOADS = [named for tool in TOOLS for named in tool.payloads.items()]
_FRAME_READERS = [tool.read_frame for tool in TOOLS if tool.read_frame]
_RECORD_READERS = [tool.read_records for tool in TOOLS if tool.read_records]
_MARKERS: list[tuple[Lazy, Marker]] = [(Lazy(marker.pattern), marker) for marker in declared("markers")]
_ANY_MARKER = Lazy(any_of(*(marker.pattern.replace("?P<name>", "?:") for _, marker in _MARKERS)))

_BLANKS = re.compile(r"\s++")
_UNSEEN = Lazy("[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u200e\u200f\ufeff\ufffc]")
_COLOUR = Lazy(
    any_of(
        r"(?:\x1b|\\x1b|\\u001b|\\033|#033|\^\[)\[[\d;?]{0,20}[A-Za-z]",  # \033[31m
        r"\[[\d;]{1,10}m(?![a-z\]])",  # [31m, of which the escape character was lost
    )
)
_ENTITY = Lazy(r"&(?:quot|apos|lt|gt|amp|#\d{1,3}|#x[\dA-Fa-f]{1,2});")
_CLOSING_MARKUP = (
    "<br>",
    "</p>",
    "</pre>",
    "</code>",
    "{code}",
    "{noformat}",
    "{quote}",
    "{color}",
    "```",
    "~~~",
)


def without_envelopes(block: bytes) -> bytes:
    for undo in _ENVELOPES:
        block = undo(block)
    return block


def plain_line(line: str) -> str:
    """Without colour codes, control characters and hard spaces, and with what syslog or XML escaped."""
    if "#01" in line:
        line = systemd.without_syslog_escapes(line)
    if "&" in line:
        line = _ENTITY.re.sub(lambda entity: unescape(entity[0]), line)
    may_have_colour = "b[" in line or "3[" in line or "^[" in line or "[0m" in line
    if may_have_colour or not line.lstrip("\t").isprintable():
        return _UNSEEN.re.sub("", _COLOUR.re.sub("", line)).replace("\xa0", " ")
    return line


def without_closing_markup(message: str) -> str:
    message = message.rstrip()
    for _ in range(MAX_LAYERS):
        if not message.endswith(_CLOSING_MARKUP):
            break
        message = message.removesuffix(next(filter(message.endswith, _CLOSING_MARKUP))).rstrip()
    return message


@cache
def _prefixes_from(character: str) -> list[tuple[Lazy, Prefix]]:
    return [(Lazy(prefix.pattern), prefix) for prefix in declared("prefixes") if character in prefix.first]


_FIRST_CHARACTERS = {character for prefix in declared("prefixes") for character in prefix.first}


def skip_prefixes(line: str, at: int = 0, trail: Trail | None = None) -> tuple[int, Level]:
    """Where the message begins, and the level that the innermost prefix gives it."""
    level = Level.BARE
    for _ in range(MAX_LAYERS):
        first = line[at : at + 1]
        if first.isspace() and (blanks := _BLANKS.match(line, at)):
            at = blanks.end()
            first = line[at : at + 1]
        for pattern, prefix in _prefixes_from(first) if first in _FIRST_CHARACTERS else ():
            if found := pattern.re.match(line, at):
                at = found.end()
                if found.lastgroup:
                    level = level_named(found["level"])
                elif prefix.logged and not level:
                    level = Level.LOGGED
                if trail is not None:
                    trail.append((prefix.name, line[at:].strip()))
                break
        else:
            break
    return at, level


def open_payload(message: str, level: Level, trail: Trail | None = None) -> Payload | None:
    for name, read in _PAYLOADS:
        if payload := read(message, level):
            if trail is not None:
                trail.append((name, payload[0]))
            return payload
    return None


def unwrap(line: str, trail: Trail | None = None) -> Payload:
    """The message of one record, out of all its prefixes and structure."""
    level = Level.BARE
    for _ in range(MAX_NESTING + 1):
        line = plain_line(line)
        at, inner_level = skip_prefixes(line, 0, trail)
        line = without_closing_markup(line[at:])
        if inner_level > Level.LOGGED or not level:
            level = inner_level
        payload = open_payload(line, level, trail)
        if not payload or not payload[0]:
            break
        line, level = payload
    return line, level


def read_frame(message: str) -> Frame | None:
    """The frame of a stack that a message is, under a name that is the same in every build."""
    for read in _FRAME_READERS:
        if frame := read(message):
            return frame
    return None


def read_records(message: str) -> tuple[LogRecord, ...]:
    """The records of a message that a tool reads in a way of its own."""
    for read in _RECORD_READERS:
        if records := read(message):
            return records
    return ()


def is_stack_line(message: str) -> bool:
    """Whether it is a frame, or a part of a kernel's report."""
    records = read_records(message)
    return bool(records[-1].frame if records else read_frame(message))


def read_markers(message: str) -> tuple[LogRecord, ...]:
    """The records of a message that heads a stack, or that begins or ends a section."""
    for pattern, marker in _MARKERS if _ANY_MARKER.re.match(message) else ():
        if found := pattern.re.match(message):
            record = LogRecord(marker.kind, found.groupdict().get("name") or marker.section)
            return (LogRecord(RecordKind.HARMLESS, marker.clears), record) if marker.clears else (record,)
    return ()
