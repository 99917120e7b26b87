"""The recorded failures for people: the terminal's list, the digest to post, and a bug's runs."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta

from ingest.runs import without_middle
from kb.render.facts import bug_name, counted
from kb.render.failures import failure_title, rows_of, seen
from kb.render.markup import MARKDOWN, cut
from kb.render.terminal import labelled, one_line, styled
from kb.results import FailureDetail, FailureReport, RecurringFailure

STATE_NAMES = {"came_back": "Came back", "untracked": "Untracked", "tracked": "Tracked", "quiet": "Quiet"}

_NEW_FOR = timedelta(days=7)
_MOST_IN_A_SECTION = 10
_MOST_HURTING = 5
_SHOWN_RUNS = 5
_CROWD = 4
_NO_RUNS = "No run is recorded yet; `bugkb lookup --record NAME` records one."
_NO_FITTING_RUNS = "No recorded run has that job, version and platform."


def report_lines(report: FailureReport, is_filtered: bool) -> Iterator[str]:
    if not report.runs:
        yield _NO_FITTING_RUNS if is_filtered else _NO_RUNS
        return
    yield styled(_total(report), bold=True)
    for state, heading in STATE_NAMES.items():
        if listed := [found for found in report.failures if found.state == state]:
            notes = [f"{found.id}: {_note(found)}" for found in listed]
            yield from ("", styled(f"{heading}:", bold=True), *rows_of([f.failure for f in listed], notes))
    if report.left_out:
        yield from ("", f"The {report.left_out:,} rarest are left out; raise --limit to see them.")


def _total(report: FailureReport) -> str:
    total = counted(len(report.failures) + report.left_out, "failure")
    return f"{total} in the last {counted(len(report.runs), 'run')}."


def _note(found: RecurringFailure) -> str:
    if found.state != "untracked":
        return found.note
    if found.related:
        return f"Read {', '.join(map(bug_name, found.related))} before you file a bug."
    return f"It has no bug; `bugkb draft --failure {found.id}` drafts one."


def by_shared_runs(listed: Sequence[RecurringFailure]) -> list[list[RecurringFailure]]:
    """One broken step can have dozens of errors. Those without a bug that hit the same runs form a group."""
    keys = [_step_and_runs(found) for found in listed]
    sizes = Counter(keys)
    groups: dict[object, list[RecurringFailure]] = defaultdict(list)
    for key, found in zip(keys, listed, strict=True):
        is_in_a_crowd = key is not None and sizes[key] >= _CROWD
        groups[key if is_in_a_crowd else found.id].append(found)
    return list(groups.values())


def _step_and_runs(found: RecurringFailure) -> tuple[str, ...] | None:
    return None if found.failure.bug else (found.failure.name, *(run.name for run in found.runs))


def run_lines(found: FailureDetail) -> Iterator[str]:
    """What the recorded runs say of a bug."""
    yield from labelled("in CI", one_line(f"{found.state}: {found.note}"))
    yield from labelled("", one_line(seen(found.failure.history)))
    for run in found.runs[:_SHOWN_RUNS]:
        facts = f"{run.recorded:%Y-%m-%d %H:%M}", run.name, run.version, run.url
        yield from labelled("run", "  ".join(one_line(fact, 2000) for fact in facts if fact))
    if more := len(found.runs[_SHOWN_RUNS:]):
        yield from labelled("", f"and {more:,} more")


def digest(report: FailureReport) -> str:
    """It names no restricted bug, and quotes no bug's text."""
    if not report.runs:
        return "No run is recorded.\n"
    latest = report.runs[0].recorded
    active = [found for found in report.failures if found.state != "quiet"]
    new = [found for found in active if _is_new(found, report)]
    came_back = [found for found in active if found.state == "came_back"]
    hurting = sorted(active, key=lambda found: -len(found.runs))[:_MOST_HURTING]
    quiet = [found for found in report.failures if found.state == "quiet" and found.failure.known_bug]
    blocks = [
        MARKDOWN.heading(f"CI failures up to {latest:%Y-%m-%d}", 1),
        _total(report),
        *_section(f"New in the last {_NEW_FOR.days} days", new),
        *_section("Came back", came_back),
        *_section("Hurts most", hurting),
        *(_section("Gone quiet", quiet) if quiet else ()),
    ]
    return "\n\n".join(blocks) + "\n"


def _is_new(found: RecurringFailure, report: FailureReport) -> bool:
    history = found.failure.history
    return bool(history and history.first and report.runs[0].recorded - history.first < _NEW_FOR)


def _section(heading: str, listed: Sequence[RecurringFailure]) -> list[str]:
    items = list(map(_item, listed[:_MOST_IN_A_SECTION]))
    if more := len(listed[_MOST_IN_A_SECTION:]):
        items.append(f"And {more:,} more.")
    return [MARKDOWN.heading(heading, 2), MARKDOWN.bullets(items) or "Nothing."]


def _item(found: RecurringFailure) -> str:
    failure = found.failure
    assert failure.history
    what = cut(failure_title(failure), 100), without_middle(failure.error, 160)
    bug = "no bug"
    if failure.known_bug:
        link = MARKDOWN.link(MARKDOWN.code(bug_name(failure.known_bug)), failure.url)
        bug = "a restricted bug" if found.is_private else f"{link} ({'closed' if found.closed else 'open'})"
    last = found.runs[0]
    return (
        f"{': '.join(MARKDOWN.code(part) for part in what if part)}"
        f" in {failure.history.runs:,} of {counted(failure.history.of, 'run')},"
        f" last in {MARKDOWN.link(MARKDOWN.code(last.name), last.url)}; {bug}; id {MARKDOWN.code(found.id)}"
    )
