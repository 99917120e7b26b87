"""A sliding view of a text stream, for readers that cut it into records."""

from collections.abc import Iterator

from ingest import limits
from ingest.errors import InputError, LimitError
from ingest.files.encoding import TextReader
from ingest.formats import values

_CHUNK_CHARS = 64 * 1024


class TextWindow:
    """`text[position:]` is read but not yet used.

    A damaged stream looks as if it ended, so that its readable part is used; `failure` has the cause.
    """

    def __init__(self, stream: TextReader) -> None:
        self._stream = stream
        self.text = ""
        self.position = 0
        self.failure: InputError | None = None
        self._counted_lines = 0
        self._counted_to = 0

    @property
    def unused(self) -> int:
        return len(self.text) - self.position

    def extend(self) -> bool:
        """Read more, which drops what was used. Doubling keeps a long record linear."""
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
        self.line()
        self.text = "".join((self.text[self.position :], *parts))
        self.position = 0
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

    def line(self) -> int:
        """The number of the line at `position`."""
        self._counted_lines += self.text.count("\n", self._counted_to, self.position)
        self._counted_to = self.position
        return self._counted_lines + 1

    def skip_line(self) -> None:
        """Move past the next line break, or to the end."""
        while (at := self.text.find("\n", self.position)) < 0:
            self.position = len(self.text)
            if not self.extend():
                return
        self.position = at + 1

    def lines(self) -> Iterator[str | None]:
        """Each line with its end, or None for one past the record limit."""
        blank = 0
        while blank <= limits.BLANK_LINES:
            if (end := self.text.find("\n", self.position) + 1) == 0:
                if self.unused > limits.RECORD_BYTES:
                    self.skip_line()
                    yield None
                    continue
                if self.extend():
                    continue
                if not self.unused or self.failure:
                    return
                end = len(self.text)
            start = self.position
            self.position = end
            line = self.text[start:end]
            blank = 0 if line.strip(' \t\n,;"') else blank + 1
            yield line
        self.failure = LimitError(f"more than {limits.BLANK_LINES:,} lines on end are blank")
