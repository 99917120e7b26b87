"""A search's result as it reads on a terminal."""

from collections.abc import Iterator
from dataclasses import replace

from kb.render import facts
from kb.render.excerpt import pieces_of, place_of
from kb.render.terminal import one_line, styled, width
from kb.results.brief import BugPage, BugSummary, Excerpt

_INDENT = "   "


def page_lines(page: BugPage, offset: int) -> Iterator[str]:
    if page.note:
        yield one_line(page.note, 400) + (" These bugs mention it:" if page.bugs else "")
    for bug in page.bugs:
        yield from _bug_lines(bug)
    last = offset + len(page.bugs)
    if page.bugs and last < page.total:
        yield styled(f"{offset + 1} to {last} of {page.total:,} bugs; --offset {last} gives more", dim=True)
    elif page.total:
        yield styled(facts.counted(page.total, "bug"), dim=True)
    elif not page.note:
        yield "No bug fits."


def _bug_lines(bug: BugSummary) -> Iterator[str]:
    name = styled(one_line(bug.key), bold=True) + facts.private_tag(bug.private)
    filed = bug.created.date().isoformat() if bug.created else None
    about = ", ".join(filter(None, (facts.state_name(bug.status, bug.resolution), bug.component, filed)))
    yield f"{name}  {styled(one_line(about), dim=True)}"
    yield _INDENT + one_line(bug.title or "(no title)")
    if bug.passage and bug.passage.source != "title":
        yield _passage_line(bug.passage)


def _passage_line(passage: Excerpt) -> str:
    label = f"{_INDENT}{one_line(place_of(passage), 40)}{facts.private_tag(passage.private)}: "
    if columns := width():
        passage = replace(passage, text=one_line(passage.text, max(2 * columns - len(label), 40)))
    pieces = (styled(piece, bold=True) if matched else styled(piece) for piece, matched in pieces_of(passage))
    return styled(label, dim=True) + "".join(pieces)
