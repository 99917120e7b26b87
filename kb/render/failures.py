"""A run's failures as a short table, for the terminal, a comment and the site."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from ingest.runs import without_middle
from kb.render.facts import bug_name, counted
from kb.render.markup import MARKDOWN, Markup, cut
from kb.render.terminal import VERDICT_COLOURS, one_line, place, styled, width
from kb.results import Answer, Failure, History

_FIRST_ROWS = 8
_MOST_ROWS = 15
_NAME_CHARS = 100
_ERROR_CHARS = 160


def shown_failures(answer: Answer) -> list[Failure]:
    """The first few and the known ones. None where the verdict has said it all, as for a pasted error."""
    found = answer.failures
    is_lone_error = len(found) == 1 and found[0].kind == "error"
    if is_lone_error and not (found[0].history and found[0].history.last):
        return []
    if len(found) <= _MOST_ROWS:
        return found
    return [f for at, f in enumerate(found) if at < _FIRST_ROWS or f.known_bug][:_MOST_ROWS]


def failures_heading(answer: Answer) -> str:
    flakes = sum(failure.flaky for failure in answer.failures)
    real = len(answer.failures) - flakes
    known = sum(failure.verdict == "known" and not failure.flaky for failure in answer.failures)
    parts = [counted(real, "failure") + (f" ({known} known)" if real > 1 else "")] if real else []
    heading = " and ".join(parts + ([counted(flakes, "flake")] if flakes else []))
    found = answer.environment
    release = " ".join(filter(None, (found.product, found.version)))
    where = " on ".join(filter(None, (release, found.platform)))
    return f"{heading} in {where}" if where else heading


def failures_rest(answer: Answer, shown: Sequence[Failure]) -> str:
    """What the table leaves out; empty if nothing."""
    unlisted = len(answer.failures) - len(shown)
    unasked = answer.failures_left_out
    sentences = [f"{unlisted:,} more {'is' if unlisted == 1 else 'are'} in the JSON."] if unlisted else []
    if unasked:
        sentences.append(f"Up to {unasked:,} more got no verdict: there were too many.")
    return " ".join(sentences)


def seen(history: History | None) -> str:
    """As in "seen in 14 of the last 200 runs, first on 3 December, last in 4.15.2"."""
    if not history:
        return ""
    if not (history.first and history.last):
        return "not seen in any recorded run"
    return f"seen in {history.runs} of the last {counted(history.of, 'run')}, {first_and_last(history)}"


def first_and_last(history: History) -> str:
    assert history.first
    assert history.last
    last = f"in {history.last_version}" if history.last_version else f"on {_day(history.last)}"
    return f"first on {_day(history.first)}, last {last}"


def _day(moment: datetime) -> str:
    year = "" if moment.year == datetime.now(UTC).year else f" {moment.year}"
    return f"{moment.day} {moment:%B}{year}"


def failure_notes(failure: Failure) -> list[str]:
    notes = (
        "a flake: it passed on retry" if failure.flaky else "",
        f"{failure.count:,} times" if failure.count > 1 else "",
        f"with {len(failure.also)} more folded in" if failure.also else "",
        seen(failure.history),
    )
    return [note for note in notes if note]


def failure_title(failure: Failure) -> str:
    return failure.name if failure.kind in ("test", "error") else f"{failure.kind} {failure.name}"


def failure_lines(answer: Answer) -> Iterator[str]:
    if shown := shown_failures(answer):
        yield from ("", styled(one_line(failures_heading(answer)) + ":", bold=True))
        yield from rows_of(shown)
        if rest := failures_rest(answer, shown):
            yield f"   {rest}"


def rows_of(failures: Sequence[Failure], remarks: Sequence[str] = ()) -> Iterator[str]:
    """Each of `remarks` ends the row of its failure."""
    bugs = [one_line(bug_name(failure.bug), 30) if failure.bug else "-" for failure in failures]
    verdict_width = max(len(failure.verdict) for failure in failures)
    bug_width = max(map(len, bugs))
    indent = " " * (verdict_width + bug_width + 7)
    room = max((width() or 400) - len(indent), 30)
    for failure, bug, remark in zip(failures, bugs, remarks or [""] * len(bugs), strict=True):
        verdict = styled(failure.verdict.ljust(verdict_width), fg=VERDICT_COLOURS[failure.verdict])
        yield f"   {verdict}  {bug:<{bug_width}}  {styled(one_line(failure_title(failure), room), bold=True)}"
        yield indent + without_middle(one_line(failure.error, 1000), room)
        where = place(failure.file, failure.line)
        for note in filter(None, ("; ".join(failure_notes(failure)), where)):
            yield indent + styled(one_line(note, 400), dim=True)
        if remark:
            yield indent + one_line(remark, 400)


def failure_blocks(answer: Answer, markup: Markup = MARKDOWN) -> Iterator[str]:
    """A table in Markdown, and a list in the trackers' other markups."""
    if not (shown := shown_failures(answer)):
        return
    yield markup.prose(failures_heading(answer)) + ":"
    rows = [
        [
            failure.verdict,
            markup.link(markup.code(bug_name(failure.bug)), failure.url) if failure.bug else "",
            markup.code(cut(failure_title(failure), _NAME_CHARS)),
            markup.code(without_middle(failure.error, _ERROR_CHARS)) if failure.error else "",
            markup.prose("; ".join(failure_notes(failure))),
        ]
        for failure in shown
    ]
    if markup is MARKDOWN:
        table = [["Verdict", "Bug", "Failure", "Error", "Notes"], ["---"] * 5, *rows]
        # A bar ends a cell even inside a code span, and renderers differ on its escape. A broken bar is safe.
        yield "\n".join(f"| {' | '.join(cell.replace('|', '¦') for cell in row)} |" for row in table)
    else:
        yield markup.bullets(", ".join(filter(None, row)) for row in rows)
    if rest := failures_rest(answer, shown):
        yield rest
