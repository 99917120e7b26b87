"""A sentence together with the steps, commands and code that belong to it."""

import re
from collections.abc import Iterator

from ingest.facts.thread import Thread
from ingest.facts.wording import is_prose

LONGEST = 4000

_FENCED = (
    r"(?P<fence>```|~~~).*?(?:(?P=fence)|\Z)|\{(?P<tag>code|noformat)[^}]*\}.*?(?:\{(?P=tag)\}|\Z)"
    r"|<pre\b.*?(?:</pre>|\Z)"
)
_BLOCK = re.compile(rf"(?s)[ \t]*(?:{_FENCED}|\S(?:(?!\n[ \t\r]*\n|```|~~~|\{{code|\{{noformat|<pre\b).)*)")
_FENCE = re.compile(r"\s*(?:```|~~~|\{code|\{noformat|<pre\b)")
_LIST_ITEM = re.compile(r"\s*(?:\(?(?:\d{1,2}|[a-f])[.)]\s|[-*•$]\s|#\s[a-z]|step \d)", re.I)
_GOES_ON = re.compile(r"(?i)\s*(?:and |or |then|after that|afterwards|next|finally|alternatively|where )")
_NEXT_SECTION = re.compile(
    r"(?im)^[ \t]*(?:#{2,} |h\d\. |={3}|\*\*\* |--+[ \t]*$|--- (?![ab]/)|\*\*[\w ]{3,40}:?\*\*:?[ \t]*$"
    r"|(?:thanks|thank you|cheers|(?:best )?regards)\b)|<h\d>"
    r"|(?:^|(?<= ))(?:additional info|(?:actual|expected) results?|result|consequence|steps to reproduce):"
)
_MARKUP = re.compile(r"\{html\}|</?(?:p|div|h\d|br|ul|ol|li|pre|code|blockquote)\b[^>]*>")
_WIKI_FENCE = re.compile(r"\{(?:code|noformat)[^}]*\}")


def steps_after(thread: Thread, position: int, *, promised: bool) -> int:
    """Where the steps that follow a position end. Unless `promised`, only code or a list counts as steps."""
    end, in_steps = position, False
    for block in _blocks(thread, position):
        text = block[0].rstrip()
        fenced = _FENCE.match(text) is not None
        section = None if fenced else _NEXT_SECTION.search(text)
        text = text[: section.start()].rstrip() if section else text
        if _MARKUP.sub("", text).strip(" \t\r\n-=*_:"):
            own_line = "\n" in thread.text[end : block.start() + 1]
            is_step = fenced or (own_line and (_LIST_ITEM.match(text) or _is_code(text)))
            continues = in_steps and (_GOES_ON.match(text) or text.lstrip()[0].islower())
            if not (promised or is_step or continues):
                break
            end, in_steps = block.start() + len(text), True
            promised = text.endswith(":")
        if section:
            break
    return end


def quote(thread: Thread, start: int, end: int) -> str:
    """With its line breaks, which commands and lists need. One that is too long says so."""
    text = _WIKI_FENCE.sub("```", _MARKUP.sub("", thread.text[start:end])).replace("\r", "").strip()
    text = re.sub(r"\n\s*\n", "\n\n", re.sub(r"^(?:#{2,}|h\d\.) ", "", text))
    if len(text) > LONGEST:
        return f"{text[: LONGEST - 50].rpartition(' ')[0]}\n[… the rest is in the bug]"
    return text


def _blocks(thread: Thread, position: int) -> Iterator[re.Match[str]]:
    last = min(thread.span(thread.place(position))[1], position + 2 * LONGEST)
    return _BLOCK.finditer(thread.text, position, last)


def _is_code(text: str) -> bool:
    indented = text.startswith(("  ", "\t"))
    return not text.lstrip().startswith((">", "http", "(", "[")) and (indented or not is_prose(text))
