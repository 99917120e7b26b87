"""Strangers' text in each tracker's markup, where it mentions nobody, runs no command and formats nothing."""

import re
from collections.abc import Iterable
from urllib.parse import quote, urlsplit

from ingest.redact import redact

_LINE_CHARS = 300
_BLOCK_CHARS = 800
_BLOCK_LINES = 12
_ADDRESS_CHARS = 600

# Control codes, the marks that reverse the direction of text, and halves of surrogate pairs.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# A word that no tracker takes for markup, such as `(doesn't,` or `4.6.2`.
_PLAIN_WORD = re.compile(
    r"""
    [("']*+                                 # Opening brackets and quotes.
    (?: [^\W_]++ (?:[-'’][^\W\d_]++)*+      # A word, perhaps with hyphens or apostrophes,
      | [\d.]++ )                           # or a number.
    [)"'.,;:…]*+                            # Closing punctuation.
    """,
    re.VERBOSE,
)
_CODE_SPAN_OR_WORD = re.compile(
    r"""
    ( \(? `[^`]++` [).,;:!?]*+ (?!\S) )     # A code span with its punctuation: (`make test`),
    | (\S++)
    """,
    re.VERBOSE,
)
_ACTS_IN_MARKDOWN = re.compile(
    r"""
    [@*~`\\]            # A mention, emphasis, code or an escape: @ana
    | <[\w/!?]          # A tag: <img
    | (?<![^\W_])_      # An underscore that starts a word: _init
    | \]\(              # A link: [text](address)
    | &\#?\w++;         # An entity: &amp;
    | \#\d              # A reference to an issue: #12
    """,
    re.VERBOSE,
)
# An address with a host, and without spaces or control codes: https://bugs.example.com/7
_WEB_ADDRESS = re.compile(r"https?://[^\s\x00-\x1f\x7f/\\?#][^\s\x00-\x1f\x7f]*+", re.IGNORECASE)


def web_address(url: str | None) -> str | None:
    """The address if it is safe to link to: http or https, and nothing else."""
    try:
        return url if url and _WEB_ADDRESS.fullmatch(url) and urlsplit(url).hostname else None
    except ValueError:
        return None


def redacted(text: str) -> str:
    """What a visitor typed, fit to repeat in a page or an address."""
    encodable = text.encode(errors="replace").decode().replace("\0", "")
    return redact(encodable)[0].replace("\r\n", "\n")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text.replace("\r\n", "\n"))


def cut(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


class Markup:
    """Plain text, for Bugzilla.

    `code`, `prose` and `block` make any text safe. The other methods take only text that is safe already.
    """

    def heading(self, text: str, level: int) -> str:
        return text

    def bullets(self, items: Iterable[str]) -> str:
        return "\n".join(f"* {item}" for item in items)

    def code(self, text: str) -> str:
        return self._literal(cut(" ".join(printable(text).split()), _LINE_CHARS))

    def prose(self, text: str, most: int = 2 * _LINE_CHARS) -> str:
        """Only words that can be no mention, reference, link or markup are left bare."""
        words = cut(printable(text), most).split()
        return " ".join(word if _PLAIN_WORD.fullmatch(word) else self.code(word) for word in words)

    def own_words(self, line: str) -> str:
        """A line that the asker wrote, for a report in their own name."""
        return self.prose(line, len(line))

    def block(self, text: str, chars: int = _BLOCK_CHARS, most_lines: int = _BLOCK_LINES) -> str:
        lines = cut(printable(text).strip("\n"), chars).split("\n")
        return self._quoted([*lines[:most_lines], *(["…"] if lines[most_lines:] else [])])

    def link(self, label: str, url: str | None) -> str:
        escaped = quote(web_address(url) or "", safe=":/?#&=%+;,", errors="replace")
        return self._linked(label, escaped) if 0 < len(escaped) <= _ADDRESS_CHARS else label

    def _literal(self, line: str) -> str:
        """Plain text has no escapes, so the sign of a mention is spelled out."""
        return re.sub(r"(?<![^\W_])@(?=\w)", "(at)", line)

    def _quoted(self, lines: list[str]) -> str:
        return "\n".join(f"> {self._literal(line)}" for line in lines)

    def _linked(self, label: str, address: str) -> str:
        return f"{label} <{address}>"


class Markdown(Markup):
    def heading(self, text: str, level: int) -> str:
        return f"{'#' * level} {text}"

    def bullets(self, items: Iterable[str]) -> str:
        return "\n".join(f"- {item}" for item in items)

    def own_words(self, line: str) -> str:
        """People edit this text, so only the words that would mention, hide or format something change."""
        found = _CODE_SPAN_OR_WORD.findall(printable(line))
        return " ".join(
            span or (self.code(word) if _ACTS_IN_MARKDOWN.search(word) else word) for span, word in found
        )

    def _literal(self, line: str) -> str:
        line, ticks = self._with_ticks(line or " ", 1)
        return f"{ticks} {line} {ticks}" if "`" in line else f"{ticks}{line}{ticks}"

    def _quoted(self, lines: list[str]) -> str:
        """Indented, which changes nothing when rendered, so that no line starts with a bot's `/command`."""
        text, ticks = self._with_ticks("\n".join(lines), 3)
        return "\n".join(f"  {line}" for line in (f"{ticks}text", *text.split("\n"), ticks))

    def _linked(self, label: str, address: str) -> str:
        return f"[{label}]({address})"

    @staticmethod
    def _with_ticks(text: str, fewest: int) -> tuple[str, str]:
        """The text without runs of backticks longer than renderers take, and the run that encloses it."""
        text = re.sub("`{20}(?=`)", r"\g<0> ", text)
        return text, "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])


class JiraWiki(Markup):
    def heading(self, text: str, level: int) -> str:
        return f"h{level}. {text}"

    def _literal(self, line: str) -> str:
        """Jira interprets markup even inside `{{...}}`. A backslash cannot escape itself."""
        escaped = self._without_mentions(line).replace("&", "&amp;").replace("\\", "&#92;")
        return re.sub(r"[][{}|!*_+^~?#@-]", r"\\\g<0>", escaped)

    def _quoted(self, lines: list[str]) -> str:
        text = self._without_mentions("\n".join(f" {line}" for line in lines))
        return "{noformat}\n" + re.sub(r"(?i)\{(?=noformat)", "{ ", text) + "\n{noformat}"

    def _linked(self, label: str, address: str) -> str:
        return f"[{label}|{address}]"

    @staticmethod
    def _without_mentions(text: str) -> str:
        return re.sub(r"\[(?=[~@])", "[ ", text)


MARKDOWN = Markdown()
MARKUPS = {"markdown": MARKDOWN, "wiki": JiraWiki(), "plain": Markup()}
"""By the name that a tracker gives its markup."""
