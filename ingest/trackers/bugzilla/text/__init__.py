"""Bugzilla pages as people copy them, and reports in plain text or Markdown."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ingest.dates import parse_time
from ingest.errors import InputError
from ingest.formats.values import composed, uncoloured
from ingest.keys import LOCAL
from ingest.model import Bug, Located, Problem, position_of
from ingest.trackers.bugzilla.text.comments import first_comment_line, read_comments, split_unheaded
from ingest.trackers.bugzilla.text.form import bug_fields, read_form, without_front_matter_fences
from ingest.trackers.bugzilla.text.pages import CopiedPage, split_pages
from ingest.trackers.bugzilla.text.signs import has_report_signs

_SNIFFED_CHARS = 256 * 1024
_LONGEST_TITLE = 300
_MARKDOWN_TITLE = re.compile(r"#{1,3} +(\S.*)")
# A heading that names a part of a report, and so is not its title.
_SECTION_NAME = re.compile(
    r"""(?:(?:bug|problem|issue)\ )? (?:description | summary | report | details)
      | description\ of\ .* | describe\ the\ .* | what\ happened | steps\ to\ reproduce
      | version | environment | problem | bug | issue | expected\ \w+ | actual\ \w+
    """,
    re.VERBOSE | re.IGNORECASE,
)
# What Bugzilla shows in place of a bug.
_REFUSAL = re.compile(
    r"""You\ are\ not\ authorized\ to\ access\ bug
      | Bug\ \#?\d+\ does\ not\ exist
      | is\ not\ a\ valid\ bug\ number
    """,
    re.VERBOSE | re.IGNORECASE,
)


def looks_like_report(text: str) -> bool:
    """Whether text shows signs of being a bug report, rather than a log, a manual, code or an error page."""
    lines = _lines(text[:_SNIFFED_CHARS])
    page = next(split_pages(lines), None)
    if page is None or _REFUSAL.search("\n".join(page.lines[:12])):
        return False
    return page.confirmed or has_report_signs(page.lines, numbered=page.id is not None)


def read_pages(text: str, file: str) -> Iterator[Located | Problem]:
    empty = True
    for page in split_pages(_lines(text)):
        empty = False
        try:
            yield Located(_read_page(page), file, f"line {page.line}")
        except InputError as error:
            yield Problem(file, position_of(f"line {page.line}", page.id), str(error))
    if empty:
        yield Problem(file, None, "the file holds no text")


def _lines(text: str) -> list[str]:
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    # A report without an id is keyed by its text, however its accents were saved.
    lines = composed(text).replace("\0", "").replace("\xa0", " ").split("\n")
    return without_front_matter_fences([uncoloured(lines[0]), *lines[1:]])


def _read_page(page: CopiedPage) -> Bug:
    title = page.title
    lines = page.lines
    start = first_comment_line(lines)
    if page.id is None:
        title, lines = _take_markdown_title(lines)
        start = first_comment_line(lines)
    form, rest = read_form(lines[:start], whole=start is not None and page.confirmed, is_page=page.confirmed)
    values: dict[str, Any] = bug_fields(form, page.tracker)
    values["title"] = values.get("title") or title
    values["updated"] = values.get("updated") or parse_time(page.modified)

    # Under a form, what is left before the first comment is the page's furniture.
    opening, comments = read_comments(lines[start:]) if start is not None else (None, [])
    if opening is None or not form.entries:
        if values["title"] is None:
            values["title"], rest = _take_title_line(rest)
        if opening is None:
            description, unheaded = split_unheaded(rest, flattened=page.old_style)
            values["description"] = description
            comments = unheaded + comments
    if opening is not None:
        values["description"] = opening.text or None
        values["reporter"] = values.get("reporter") or opening.author
        values["created"] = opening.created or values.get("created")
    bug = Bug(tracker=page.tracker, comments=comments, **{"id": page.id, **values})
    if not (bug.title or bug.description or bug.comments):
        raise InputError("the report has no title, description or comment")
    if bug.id and page.address and page.tracker != LOCAL:
        bug = replace(bug, url=f"{page.address}/show_bug.cgi?id={bug.id}")
    return replace(bug, links=[link for link in bug.links if link.target != bug.key])


def _take_markdown_title(lines: list[str]) -> tuple[str | None, list[str]]:
    first = lines[0].strip()
    if len(first) > _LONGEST_TITLE:
        return None, lines
    if heading := _MARKDOWN_TITLE.fullmatch(first):
        title = heading[1].rstrip("# ")
        used = 1
    elif len(lines) > 1 and re.fullmatch(r"={3,}|-{3,}", lines[1].strip()):
        title = first
        used = 2
    else:
        return None, lines
    if _SECTION_NAME.fullmatch(title.strip("*:? ")):
        return (None, lines[used:]) if title.lower() == "bug report" else (None, lines)
    return re.sub(r"(?i)^(?:title|summary|bug(?: report)?): +", "", title), lines[used:]


def _take_title_line(lines: list[str]) -> tuple[str | None, list[str]]:
    """A short line right above the description's own heading is the title."""
    filled = [index for index, line in enumerate(lines[:6]) if line.strip()]
    if len(filled) >= 2:
        first, second = (lines[index].strip() for index in filled[:2])
        headed = re.match(r"(?i)[>#* ]*description(?: of (?:the )?problem)?\**(?::|$)", second)
        if headed and len(first) <= 160 and not re.match(r"\W|Created attachment|This bug was|.*:$", first):
            return first, lines[filled[1] :]
    return None, lines
