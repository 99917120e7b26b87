"""A sliding view of a text stream, for readers that cut it into records."""

from collections.abc import Iterator

from ingest import limits
from ingest.errors import InputError, LimitError
from ingest.files.encoding import TextReader
from ingest.formats import values

_CHUNK_CHARS = 64 * 1024
_LOOK_BEHIND = 100


class TextWindow:
    """`text[position:]` is read but not yet used.

    A damaged stream looks as if it ended, so that its readable part is used; `failure` has the cause.
    """

    def __init__(self, stream: TextReader) -> None:
        self._stream = stream
        self.text = ""
        self.position = 0
        self.failure: InputError | None = None
        self._counted_lines = self._counted_to = 0

    @property
    def unused(self) -> int:
        return len(self.text) - self.position

    def extend(self) -> bool:
        """Read more, which may shift `position`. Doubling keeps a long record linear."""
        wanted = max(_CHUNK_CHARS, min(self.unused, limits.RECORD_BYTES + 1 - self.unused))
        parts = []
        try:
            while wanted > 0 and not self.failure and (part := self._stream.read()):
                parts.append(part)
                wanted -= len(part)
        except InputError as error:
            self.failure = error
        if not parts:
            return False
        drop = max(0, self.position - _LOOK_BEHIND)
        self.line(drop)
        self.text = "".join((self.text[drop:], *parts))
        self.position -= drop
        self._counted_to = 0
        return True

    def ahead(self, size: int) -> str:
        while self.unused < size and self.extend():
            pass
        return self.text[self.position : self.position + size]

    def whole(self) -> str:
        """All of a text that is one record."""
        text = self.ahead(limits.RECORD_BYTES + 1)
        if len(text) > limits.RECORD_BYTES:
            raise values.too_large()
        if self.failure:  # Half a page would pass for a bug with fewer comments.
            raise self.failure
        return text

    def line(self, index: int | None = None) -> int:
        """The number of the line that holds `text[index]`."""
        index = self.position if index is None else index
        forward = self.text.count("\n", self._counted_to, index)
        self._counted_lines += forward - self.text.count("\n", index, self._counted_to)
        self._counted_to = index
        return self._counted_lines + 1

    def indent(self) -> str | None:
        """The white space before `position`, if nothing else precedes it on its line."""
        _, newline, before = self.text[max(0, self.position - _LOOK_BEHIND) : self.position].rpartition("\n")
        return before if newline and not before.strip() else None

    def skip_to(self, marker: str) -> bool:
        """Move to the last character of the marker's next occurrence, or to the end."""
        while (at := self.text.find(marker, self.position)) < 0:
            self.position = max(self.position, len(self.text) - len(marker))
            if not self.extend():
                self.position = len(self.text)
                return False
        self.position = at + len(marker) - 1
        return True

    def replace_rest(self, text: str) -> None:
        self.line(len(self.text))
        self.text, self.position, self._counted_to = text, 0, 0

    def lines(self) -> Iterator[str | None]:
        """Each line with its end, or None for one past the record limit."""
        blank = 0
        while blank <= limits.BLANK_LINES:
            if (end := self.text.find("\n", self.position) + 1) == 0:
                if self.unused > limits.RECORD_BYTES:
                    if self.skip_to("\n"):
                        self.position += 1
                    yield None
                    continue
                if self.extend():
                    continue
                if not self.unused or self.failure:
                    return
                end = len(self.text)
            start, self.position = self.position, end
            line = self.text[start:end]
            blank = 0 if line.strip(' \t\n,;"') else blank + 1
            yield line
        self.failure = LimitError(f"more than {limits.BLANK_LINES:,} lines on end are blank")
