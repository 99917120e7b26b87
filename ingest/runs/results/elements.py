"""The elements of a report, one at a time, in memory that does not grow with what the tests printed.

Expat hands a text over in pieces. libxml2 holds a whole CDATA section, which can be hundreds of megabytes.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from xml.parsers import expat

from ingest.errors import InputError
from ingest.logs.vocabulary import Lazy, any_of

_END_CHARS = 100_000
"""So much is kept of the start of a text, and so much of its end."""
_REFERENCE_CHARS = 10
_FORBIDDEN = Lazy(
    any_of(
        r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]",
        r"&#0*(?:[0-8]|1[124-9]|2\d|3[01]);",  # &#27;
        r"(?i:&#x0*(?:[0-8bcef]|1[0-9a-f]);)",  # &#x1B;
    )
)
"""The control characters that XML does not allow, as they are or as references."""
# XML forbids the escape character, and each writer has its own stand-in.
_COLOUR = Lazy(r"(?:\ufffd|#x1B|&amp#27;|&#27;)\[[\d;]*+m")


@dataclass(eq=False)
class Element:
    tag: str
    """Without its namespace."""
    attributes: dict[str, str]
    line: int
    parent: "Element | None" = None
    children: list["Element"] = field(default_factory=list)
    start: str = ""
    end: str = ""

    def get(self, name: str) -> str:
        return _COLOUR.re.sub("", self.attributes.get(name, "")).strip()

    def number(self, *names: str) -> int:
        """The sum of these attributes."""
        return sum(int(value) for value in map(self.get, names) if value.isdecimal() and len(value) < 10)

    def all(self, *tags: str) -> list["Element"]:
        return [child for child in self.children if child.tag in tags]

    def below(self, *tags: str) -> Iterator["Element"]:
        waiting = self.children[::-1]
        while waiting:
            element = waiting.pop()
            waiting += element.children[::-1]
            if element.tag in tags:
                yield element

    @property
    def text(self) -> str:
        gap = "\n" if len(self.end) >= _END_CHARS else ""
        return _COLOUR.re.sub("", self.start + gap + self.end).strip("\n")

    def text_of(self, *tags: str) -> str:
        return "\n".join(filter(None, (element.text for element in self.below(*tags))))

    def add_text(self, text: str) -> None:
        if len(self.start) < _END_CHARS:
            self.start += text
        else:
            self.end = (self.end + text)[-_END_CHARS:]


def elements(chunks: Iterable[str], tags: Collection[str]) -> Iterator[Element]:
    """Those with these tags, as each ends. They are not among their parents' children."""
    tree = _Tree(tags)
    try:
        for text, is_last in _well_formed(chunks):
            tree.feed(text, is_last)
            yield from tree.take()
    except expat.ExpatError as error:
        yield from tree.take()
        fault = f"line {error.lineno + tree.lines_above} ({expat.ErrorString(error.code)})"
        raise InputError(f"ill-formed XML on {fault}; failed tests may be missing") from None


def _well_formed(chunks: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """Each piece without the characters that XML forbids, and whether it is the last."""
    held = ""
    for chunk in chain(chunks, [""]):
        text = held + chunk
        # No character reference may be cut in two.
        reference = text.find("&", -_REFERENCE_CHARS)
        cut = reference if chunk and reference >= 0 else len(text)
        held = text[cut:]
        yield _FORBIDDEN.re.sub("\ufffd", text[:cut]), not chunk


class _Tree:
    def __init__(self, tags: Collection[str]) -> None:
        self._tags = tags
        self._open = Element("", {}, 0)
        self._ended: list[Element] = []
        self._has_begun = False
        self.lines_above = 0
        self._parser = expat.ParserCreate("utf-8")
        self._parser.buffer_text = True
        self._parser.buffer_size = _END_CHARS
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.CharacterDataHandler = lambda text: self._open.add_text(text)

    def feed(self, text: str, is_last: bool) -> None:
        if not self._has_begun:
            # Nothing may stand above the declaration, but a pasted report often has an empty line there.
            bare = text.lstrip("\ufeff \t\r\n")
            self.lines_above += text.count("\n") - bare.count("\n")
            self._has_begun = bool(bare)
            text = bare
        self._parser.Parse(text.encode(errors="replace"), is_last)

    def take(self) -> list[Element]:
        ended, self._ended = self._ended, []
        return ended

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        line = self._parser.CurrentLineNumber + self.lines_above
        self._open = Element(tag.rpartition(":")[2], attributes, line, self._open)

    def _end(self, _: str) -> None:
        element = self._open
        assert element.parent
        self._open = element.parent
        if element.tag in self._tags:
            self._ended.append(element)
        else:
            self._open.children.append(element)
