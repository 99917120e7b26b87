"""A draft's text, in any tracker's markup. It holds only what the asker gave and what the base knows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kb.render.markup import MARKDOWN, Markup, cut
from kb.render.thread import blocks_of
from kb.results.reports import Draft, QuotedError


class Size(NamedTuple):
    description: int
    errors: int
    excerpt: int
    """This and `description` count characters. A longer excerpt gives way to its error alone."""
    related: int
    listed: int
    """The most tests, and the most runs."""


SIZES = (
    Size(8000, 3, 12_000, 3, 20),
    Size(1000, 2, 1500, 3, 5),
    Size(600, 1, 1500, 3, 3),
    Size(1000, 3, 400, 3, 3),
    Size(300, 1, 400, 1, 2),
    Size(100, 1, 100, 0, 1),
    Size(0, 0, 0, 0, 0),
)


def whole(draft: Draft) -> str:
    return f"{MARKDOWN.heading(MARKDOWN.own_words(draft.title), 1)}\n\n{body(draft, MARKDOWN, SIZES[0])}\n"


def body(draft: Draft, markup: Markup, size: Size) -> str:
    facts: dict[str, Sequence[str | None]] = {
        "Product": [draft.product],
        "Version": [draft.version],
        "Platform": [draft.platform],
    }
    if draft.likely_product and draft.likely_product.lower() != (draft.product or "").lower():
        facts["Likely product"] = [draft.likely_product]
    listed = [
        f"{label}: {', '.join(markup.code(value) for value in values if value)}"
        for label, values in {**facts, "Likely components": draft.components}.items()
        if any(values)
    ]
    related = [
        f"{markup.link(markup.code(bug.id or 'Report'), bug.url)} {markup.code(bug.title or '(no title)')}"
        for bug in draft.related[: size.related]
    ]
    runs = [markup.link(markup.code(run.name), run.url) for run in draft.runs[: size.listed]]
    description = cut(draft.description, size.description) if size.description else ""
    sections = {
        "Description": list(_written(description, markup)),
        "Environment": [markup.bullets(listed)],
        "Tests": [markup.bullets(map(markup.code, draft.tests[: size.listed]))],
        "Errors": [part for error in draft.errors[: size.errors] for part in _error(error, markup, size)],
        "Runs": [markup.prose(draft.rate), *filter(None, [markup.bullets(runs)])] if draft.rate else [],
        "Related bugs": [markup.bullets(related)],
    }
    filled = [
        "\n\n".join((markup.heading(name, 2), *parts)) for name, parts in sections.items() if any(parts)
    ]
    return "\n\n".join(filter(None, (*filled, draft.id_line)))


def _written(description: str, markup: Markup) -> Iterator[str]:
    for block in blocks_of(description, []):
        text = "\n".join(stretch.text for stretch in block.stretches)
        if block.kind == "log":
            yield markup.block(text, len(text), len(text))
        else:
            yield "\n".join(_written_line(line, markup) for line in text.split("\n"))


def _written_line(line: str, markup: Markup) -> str:
    if line.lstrip().startswith(("- ", "* ")):
        return markup.bullets([markup.own_words(line.lstrip()[2:])])
    # A line that starts with a slash could be a bot's command.
    return f" {said}" if (said := markup.own_words(line)).startswith("/") else said


def _error(excerpt: QuotedError, markup: Markup, size: Size) -> Iterator[str]:
    where = [markup.code(part) for part in (excerpt.name, excerpt.file) if part]
    if where:
        yield f"In {', '.join(where)}{f', line {excerpt.line}' if excerpt.line else ''}:"
    yield markup.block(excerpt.text if len(excerpt.text) <= size.excerpt else excerpt.error, size.excerpt, 50)
