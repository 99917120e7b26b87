"""The lines of a console log as a person sees them: without the runner's margin and what was overwritten."""

from functools import lru_cache

from ingest.limits import LINE_CHARS
from ingest.logs.vocabulary import Lazy, any_of, names_failure

_MARGIN = Lazy(
    any_of(
        # gh run view --log puts the job and the step before the time, and GitLab the stream after it.
        r"(?:[^\t]{1,100}+\t[^\t]{1,200}+\t)?\ufeff?\d{4}-\d\d-\d\dT[\d:.]{8,20}+Z(?: \d\d[OE][ +]| |$)",
        r"\[\d{4}-\d\d-\d\dT[\d:.]{8,20}+Z\] ?",  # Jenkins: [2024-04-02T09:00:01.120Z]
        r"\d\d:\d\d:\d\d(?: |$)",  # Jenkins: 09:00:01
    )
)
_HIDDEN_NOTE = Lazy(r"\x1b\[8mha:[^\x1b]*+\x1b\[0m")  # Jenkins hides its links so in a log on disk.
_ESCAPE = Lazy(r"\x1b(?:\[[\d;?]{0,30}+[A-Za-z]|\(B)")  # This sets a colour, or moves the cursor.
_FOLD = Lazy(r"travis_(?:fold|time):|section_(?:start|end):\d")


def without_colours(text: str) -> str:
    return _ESCAPE.re.sub("", text) if "\x1b" in text else text


def writings(line: str) -> list[str]:
    """All that was written on one line, each time over the last. Colours are kept."""
    if "\x1b[8m" in line:
        line = _HIDDEN_NOTE.re.sub("", line)
    margin = _MARGIN.re.match(line)
    return line[margin.end() if margin else 0 :].rstrip("\r").split("\r")


def as_shown(line: str) -> str:
    """What stays on a line, in its colours. A progress bar that overwrites an error does not hide it."""
    written = writings(line)
    if len(written) == 1 and ":" not in written[0]:
        return written[0][:LINE_CHARS]
    shown = [text for text in written[-20:] if _is_visible(without_colours(text))]
    errors = [text for text in shown[:-1] if names_failure(without_colours(text))]
    if errors and not names_failure(without_colours(shown[-1])):
        return errors[-1][:LINE_CHARS]
    return shown[-1][:LINE_CHARS] if shown else ""


def _is_visible(text: str) -> bool:
    return bool(text.strip()) and not _FOLD.re.match(text)


@lru_cache(maxsize=1)  # The reader of each test runner asks for the same text.
def console_lines(text: str) -> tuple[str, ...]:
    """The lines as they are shown, without colours. Only a line feed ends one."""
    return tuple(without_colours(as_shown(line)).rstrip() for line in text.split("\n"))
