"""Cuts XML into records and parses each alone.

An ill-formed record then spoils only itself, and the parser never sees a DTD or an entity's definition.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

from lxml import etree

from ingest import limits
from ingest.errors import InputError
from ingest.formats import values
from ingest.formats.window import TextWindow
from ingest.model import Bug, Located, Problem, Reading, position_of

Element = Any

# XML forbids control characters, yet logs are full of colour codes. They pass the parser in disguise.
_DISGUISE = 0x10FF00
# A character that XML forbids, as itself or as in `&#27;` and `&#x1b;`.
_FORBIDDEN = re.compile(
    r"""[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]
      | &\# (?: 0*+ ([12]?\d | 3[01] | ) | x0*+ (1?[0-9a-fA-F] | ) ) ;
    """,
    re.VERBOSE,
)
_DISGUISED = re.compile("[\U0010ff00-\U0010ff1f]")
_TOO_DEEP = etree.XPath("boolean(" + "/".join("*" * limits.NESTING_DEPTH) + ")")
_LONGEST_MARK = 20


def text_of(element: Element | None) -> str:
    text = "" if element is None else "".join(element.itertext())
    return text if text.isascii() else _DISGUISED.sub(lambda found: chr(ord(found[0]) - _DISGUISE), text)


def read_records(
    window: TextWindow, file: str, tags: tuple[str, str], read: Callable[[Element], Bug], id_tag: str
) -> Iterator[Reading]:
    """`tags` names the root and the records in it."""
    line = None
    for line, source in _fragments(window, *tags):
        try:
            if isinstance(source, InputError):
                raise source
            yield Located(read(_parse(source, line)), file, f"line {line}")
        except InputError as error:
            found = isinstance(source, str) and re.search(rf"<{id_tag}\b[^<>]*+>([^<]*+)", source)
            yield Problem(file, position_of(f"line {line}", found[1] if found else None), str(error))
    if line is None and not window.failure:
        yield Problem(file, None, f"holds no bugs: the XML has no <{tags[1]}> element")


def _fragments(window: TextWindow, root: str, tag: str) -> Iterator[tuple[int, str | InputError]]:
    marks = re.compile(rf"<!--|<!\[CDATA\[|<{tag}(?=[\s>])|</{tag}>|</{root}>")
    start: int | None = None  # The line of the open record, which begins at the window's position.
    scanned = 0
    closer = ""
    finished = False
    while True:
        text = window.text
        at = window.position + scanned
        if closer and (end := text.find(closer, at)) >= 0:
            scanned = end + len(closer) - window.position
            closer = ""
        elif not closer and (mark := marks.search(text, at)):
            if mark[0].startswith("<!"):
                closer = "-->" if mark[0] == "<!--" else "]]>"
            elif mark[0] == f"</{root}>":
                finished = True
            else:
                opens = mark[0] == f"<{tag}"
                boundary = mark.start() if opens else mark.end()
                if start is not None:
                    yield start, text[window.position : boundary]
                window.position = boundary
                start = window.line() if opens else None
                finished = False
            scanned = mark.end() - window.position
        else:
            if start is not None and window.unused > limits.RECORD_BYTES:
                yield start, values.too_large()
                start = None
            scanned = max(scanned, window.unused - _LONGEST_MARK)
            if start is None:
                window.position = window.position + scanned
                scanned = 0
            if not window.extend():
                break
    if start is not None or not (finished or window.failure):
        yield start or window.line(), InputError("the XML is cut off before its end")


def _disguise(found: re.Match[str]) -> str:
    if found[0].startswith("&"):
        code = int(found[1] or "0") if found[2] is None else int(found[2] or "0", 16)
    else:
        code = ord(found[0])
    return chr(_DISGUISE + code) if code < 32 else "\ufffd"


def _parse(source: str, first_line: int) -> Element:
    values.check_size(source, "<")
    parser = etree.XMLParser(resolve_entities=False, load_dtd=False, no_network=True, huge_tree=True)
    try:
        element = etree.fromstring(_FORBIDDEN.sub(_disguise, source).encode(errors="replace"), parser)
    except etree.XMLSyntaxError as error:
        reason = error.msg.partition(", line ")[0].strip()[:200]
        if "Excessive depth" in reason:
            raise values.too_deep() from None
        note = "; entities are never resolved" if reason.startswith("Entity") else ""
        raise InputError(f"ill-formed XML on line {first_line + error.lineno - 1}: {reason}{note}") from None
    if _TOO_DEEP(element):
        raise values.too_deep()
    return element
