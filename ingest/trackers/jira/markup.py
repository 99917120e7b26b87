"""Jira's three kinds of rich text as the same plain text: wiki markup, ADF and HTML.

Code goes between ``` fences untouched, and a link keeps its address.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from ingest import limits
from ingest.formats import values
from ingest.formats.values import Json

_WEB = ("http://", "https://")
_WIKI_CODE = re.compile(r"(?<![{\\$])\{(code|noformat)(?::[^{}\n]{0,200})?\}")
_WIKI_RULES = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in (
        (r"^ ?(?:h[1-6]|bq)\. ++", ""),
        (r"\{(?:color|panel|quote|anchor)(?::[^{}\n]{0,200})?\}", ""),
        (r"\{\{(?:\{\})?([^\s{}][^{}\n]{0,500}+)(?:\{\})?\}\}", r"\1"),
        (r"(?<!\S)\*(\w[^*\n]{0,200}+)(?<=\S)\*(?![^\s.,:;!?])", r"\1"),
        (r"\[~(?:accountid:)?([^\[\]\s]{1,100})\]", r"@\1"),
        (r"\[(https?://[^\[\]|\s]{1,2000}+)(?:\|\1(?:\|smart-\w+)?)?\]", r"\1"),
        (r"\[([^\[\]|\n]{1,500}+)\|(https?://[^\[\]|\s]{1,2000}+)(?:\|[^\[\]\n]{0,100})?\]", r"\1 (\2)"),
    )
]
_ADF_LISTS = ("bulletList", "orderedList", "taskList", "decisionList")
_ADF_INLINE_PARENTS = ("paragraph", "heading", "taskItem", "decisionItem", "caption")
_HTML_PARAGRAPHS = frozenset(("p", "pre", "blockquote", "table", "ul", "ol", *(f"h{n}" for n in range(1, 7))))
_HTML_LINES = frozenset(("div", "li", "tr", "dt", "dd", "hr"))


def rich_text(value: object, field: str) -> str:
    """A REST text field: wiki markup in version 2, Atlassian Document Format in version 3."""
    if isinstance(value, dict):
        return values.prose(_adf(value, depth=0), field)
    return values.prose(_wiki(values.prose(value, field)), field)


def _fenced(code: str) -> str:
    return "```\n" + values.prose(code, "code") + "\n```"


def _blocks(blocks: Iterable[str], separator: str = "\n\n") -> str:
    return separator.join(filter(None, (block.lstrip("\n").rstrip() for block in blocks)))


def _linked(text: str, url: str | None) -> str:
    if not url or not url.startswith(_WEB) or url in text:
        return text
    return f"{text} ({url})" if text.strip() else url


def _wiki(text: str) -> str:
    blocks = []
    position = 0
    while opening := _WIKI_CODE.search(text, position):
        closing = f"{{{opening[1]}}}"
        end = text.find(closing, opening.end())
        end = len(text) if end < 0 else end
        blocks += [_wiki_prose(text[position : opening.start()]), _fenced(text[opening.end() : end])]
        position = end + len(closing)
    return _blocks([*blocks, _wiki_prose(text[position:])])


def _wiki_prose(text: str) -> str:
    for pattern, replacement in _WIKI_RULES:
        text = pattern.sub(replacement, text)
    return text


def _adf(node: Json, depth: int) -> str:
    # Each node is two levels of JSON: itself and its parent's list.
    if depth > limits.NESTING_DEPTH:
        raise values.too_deep()
    kind = node.get("type")
    children = [_adf(child, depth + 2) for child in values.objects(node.get("content"), "rich text")]
    if not children:
        return _adf_leaf(node)
    if kind == "codeBlock":
        return _fenced("".join(children))
    if kind in _ADF_INLINE_PARENTS:
        return "".join(_spaced_addresses(children))
    if kind == "orderedList":
        return "\n".join(f"{number}. {item}" for number, item in enumerate(children, 1))
    if kind in _ADF_LISTS:
        return "\n".join(f"* {item}" for item in children)
    if kind == "tableRow":
        return " | ".join(children)
    return _blocks(children, "\n" if kind in ("table", "listItem") else "\n\n")


def _spaced_addresses(pieces: list[str]) -> Iterator[str]:
    """A link card stands apart on the screen without any space round it."""
    for before, piece in pairwise(["", *pieces]):
        touch = before[-1:].isalnum() and piece[:1].isalnum()
        yield f" {piece}" if touch and (piece.startswith(_WEB) or before.startswith(_WEB)) else piece


def _adf_leaf(node: Json) -> str:
    if node.get("type") == "hardBreak":
        return "\n"
    if isinstance(text := node.get("text"), str):
        marks = values.objects(node.get("marks"), "marks")
        addresses = (values.as_object(mark.get("attrs"), "attrs").get("href") for mark in marks)
        return _linked(text, values.line(next(filter(None, addresses), None), "href"))
    attributes = values.as_object(node.get("attrs"), "attrs")
    if node.get("type") == "date":
        moment = values.time(attributes.get("timestamp"), "a date in the text")
        return moment.date().isoformat() if moment else ""
    shown = (attributes.get(name) for name in ("text", "url", "shortName", "alt"))
    return values.line(next(filter(None, shown), None), "rich text") or ""


def html_text(html: str) -> str:
    """What Jira's XML export holds: the text as the browser got it."""
    from lxml import etree

    values.check_html(html)
    parser = etree.HTMLParser(target=_HtmlText(), huge_tree=True)
    parser.feed(f"<body>{html}")
    return values.prose(parser.close(), "text")


class _HtmlText:
    """A target for lxml's parser, which calls these methods in document order."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._breaks = 0
        self._in_code = 0
        self._hidden = 0
        self._link: tuple[int, str | None] = (0, None)
        self._code_start = 0
        self._item_numbers: list[int | None] = []
        self._after_marker = False

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._edge(tag)
        if tag == "br":
            self._breaks += 1
        elif tag == "pre":
            if not self._in_code:
                self._write("")
                self._code_start = len(self._parts)
            self._in_code += 1
        elif tag in ("script", "style"):
            self._hidden += 1
        elif tag == "a":
            # Jira links every issue key and user name by itself; the author wrote no address.
            automatic = any(name in attributes.get("class", "") for name in ("issue-link", "user-hover"))
            self._link = (len(self._parts), None if automatic else attributes.get("href"))
        elif tag in ("ul", "ol"):
            self._item_numbers.append(0 if tag == "ol" else None)
        elif tag == "li" and self._item_numbers:
            if (number := self._item_numbers[-1]) is not None:
                self._item_numbers[-1] = number + 1
            self._write("* " if number is None else f"{number + 1}. ")
            self._after_marker = True
        elif tag in ("td", "th") and self._parts and not self._breaks:
            self._parts.append(" | ")

    def end(self, tag: str) -> None:
        if tag == "pre":
            self._in_code -= 1
            if not self._in_code:
                self._parts[self._code_start :] = [_fenced("".join(self._parts[self._code_start :]))]
        elif tag in ("script", "style"):
            self._hidden -= 1
        elif tag == "a":
            start, url = self._link
            if url:
                self._parts[start:] = [_linked("".join(self._parts[start:]), url)]
            self._link = (0, None)
        elif tag in ("ul", "ol") and self._item_numbers:
            self._item_numbers.pop()
        self._edge(tag)

    def data(self, text: str) -> None:
        if self._hidden:
            return
        if not self._in_code:
            text = (text.lstrip("\n\t ") if self._breaks else text).replace("\n", " ")
        if text:
            self._write(text.replace("\xa0", " "))

    def close(self) -> str:
        return "".join(self._parts)

    def _edge(self, tag: str) -> None:
        if not (self._in_code or self._after_marker):
            self._breaks = max(self._breaks, 2 if tag in _HTML_PARAGRAPHS else int(tag in _HTML_LINES))

    def _write(self, text: str) -> None:
        self._parts.append("\n" * self._breaks + text)
        self._breaks = 0
        self._after_marker = False
