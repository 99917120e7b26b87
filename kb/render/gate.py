"""What the gate has decided, and which failures are not accounted for."""

from collections.abc import Iterator

from ingest.runs import without_middle
from kb.render.failures import failure_title
from kb.render.markup import MARKDOWN, cut
from kb.render.terminal import one_line, place, styled
from kb.results import Answer, Failure

_MOST_LISTED = 20
_NAME_CHARS = 100
_ERROR_CHARS = 160


def _decision(answer: Answer) -> str:
    if answer.gate.passes:
        return "The gate passes this run: every failure is accounted for."
    return " ".join(["The gate stops this run.", *answer.gate.objections])


def _stopping(answer: Answer) -> tuple[list[Failure], list[str]]:
    """The failures to list, and a sentence on the rest, if there are more."""
    failures = [failure for failure in answer.failures if failure.objection]
    more = len(failures) - _MOST_LISTED
    return failures[:_MOST_LISTED], [f"{more:,} more are in the JSON."] if more > 0 else []


def gate_lines(answer: Answer) -> Iterator[str]:
    yield from ("", styled(_decision(answer), bold=True))
    failures, rest = _stopping(answer)
    for failure in failures:
        where = one_line(place(failure.file, failure.line), 400)
        yield f"   {one_line(failure_title(failure), _NAME_CHARS)}  {styled(where, dim=True)}".rstrip()
        yield f"      {without_middle(one_line(failure.error, 1000), _ERROR_CHARS)}".rstrip()
        yield f"      {one_line(failure.objection or '', 400)}"
    yield from (f"   {sentence}" for sentence in rest)


def gate_blocks(answer: Answer) -> Iterator[str]:
    yield f"**{_decision(answer)}**"
    failures, rest = _stopping(answer)
    if failures:
        yield MARKDOWN.bullets(map(_bullet, failures))
    yield from rest


def _bullet(failure: Failure) -> str:
    name = MARKDOWN.code(cut(failure_title(failure), _NAME_CHARS))
    error = f", {MARKDOWN.code(without_middle(failure.error, _ERROR_CHARS))}" if failure.error else ""
    return f"{name}{error}: {MARKDOWN.prose(failure.objection or '')}"
