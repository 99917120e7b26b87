"""Answers and bugs cut to a size that a program can afford to read."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from ingest.model import Bug, JsonRecord
from kb.render.markup import printable
from kb.render.release import release_basis
from kb.results import Advice, Answer, Failure, FamilyFacts, Match
from kb.results.brief import (
    BriefAdvice,
    BriefAnswer,
    BriefBug,
    BriefChange,
    BriefFailure,
    BriefMatch,
    BriefRelease,
    BriefReleaseBug,
    BugName,
    BugPage,
    BugSummary,
    Quote,
)
from kb.results.releases import ReleaseBug, ReleaseView

ANSWER_BYTES = 4000
BUG_BYTES = 8000
"""The limits hold for JSON in its longest usual form: indented, with all but ASCII escaped."""

Brief = TypeVar("Brief", bound=JsonRecord)


@dataclass(frozen=True)
class _Room:
    matches: int
    items: int
    """The most items in each list of facts."""
    failures: int
    line: int
    """Bytes of a title or an error."""
    passage: int
    """Bytes of the first match's cause or workaround, or of a bug's."""

    @property
    def name(self) -> int:
        return max(self.line, 200)


# The last is small enough for any input.
_ROOMS = (
    _Room(3, 3, 8, 240, 1200),
    _Room(3, 2, 5, 160, 900),
    _Room(3, 1, 5, 120, 700),
    _Room(2, 1, 5, 120, 700),
    _Room(2, 1, 3, 100, 400),
    _Room(1, 1, 3, 100, 400),
    _Room(1, 1, 1, 60, 150),
)


def brief_answer(answer: Answer) -> BriefAnswer:
    def within(room: _Room) -> BriefAnswer:
        failures = [
            BriefFailure(
                name=failure.name and clip(failure.name, room.line),
                error=failure.error and clip(failure.error, room.line),
                count=failure.count,
                verdict=failure.verdict,
                bug=failure.bug and clip(failure.bug, room.name),
                flaky=failure.flaky,
            )
            for failure in _chosen(answer.failures, room.failures)
        ]
        matches = [_match(match, room, not rank) for rank, match in enumerate(answer.matches[: room.matches])]
        omitted = {
            "failures": len(answer.failures) + answer.failures_left_out - len(failures),
            "matches": len(answer.matches) - len(matches),
            "problems": len(answer.problems),
        }
        advice = brief_advice(answer.advice, room.passage, room.line) if answer.advice else None
        reason = clip(answer.reason, 3 * room.line)
        return BriefAnswer(answer.verdict, advice, reason, failures, matches, omitted)

    return _largest(within, ANSWER_BYTES)


def brief_bug(bug: Bug, facts: FamilyFacts) -> BriefBug:
    def within(room: _Room) -> BriefBug:
        errors = _clipped((signature.text for signature in bug.signatures), room.failures, room.line)
        return BriefBug(
            **vars(_name(bug, room)),
            **_facts(facts, room, room.items, room.passage),
            status=bug.status and clip(bug.status, room.line),
            resolution=bug.resolution and clip(bug.resolution, room.line),
            product=bug.product and clip(bug.product, room.line),
            components=_clipped(bug.components, room.failures, room.line),
            versions=_clipped(bug.versions, room.failures, room.line),
            created=bug.created,
            master=clip(facts.master, room.name),
            family=_clipped(facts.family, room.failures, room.name),
            errors=errors,
            description=bug.description and clip(bug.description, 3 * room.passage),
            omitted={"comments": len(bug.comments), "signatures": len(bug.signatures) - len(errors)},
        )

    return _largest(within, BUG_BYTES)


def brief_page(page: BugPage) -> BugPage:
    def clipped(bug: BugSummary) -> BugSummary:
        texts = {name: clip(text, 300) for name, text in vars(bug).items() if isinstance(text, str)}
        passage = bug.passage and replace(bug.passage, text=printable(bug.passage.text))
        return replace(bug, **texts, passage=passage)  # type: ignore[arg-type]

    return replace(page, bugs=[clipped(bug) for bug in page.bugs])


def brief_release(view: ReleaseView) -> BriefRelease:
    def clipped(bug: ReleaseBug) -> BriefReleaseBug:
        title = bug.title and clip(bug.title, 300)
        severity = bug.severity and clip(bug.severity, 60)
        return BriefReleaseBug(
            clip(bug.key, 300), title, severity, brief_advice(bug.advice, 600, 100), bug.private
        )

    lists = ([clipped(bug) for bug in bugs] for bugs in (view.affects, view.fixes, view.brings))
    return BriefRelease(clip(release_basis(view), 1000), view.totals, view.left_out, *lists)


def brief_advice(advice: Advice, most: int, name: int) -> BriefAdvice:
    """A quotation that does not fit is left out, since half a command could do harm."""
    fits = clip(advice.text, most) == printable(advice.text)
    text = clip(advice.text if fits else advice.step, most)
    return BriefAdvice(
        advice.action, advice.release and clip(advice.release, name), text, advice.private and fits
    )


def clip(text: str, most: int) -> str:
    """The start of a text, without control codes, in at most this many bytes of JSON."""
    start = printable(text[: 2 * most])
    if len(text) <= 2 * most and len(json.dumps(start)) <= most:
        return start
    while (size := len(json.dumps(start + "…"))) > most:
        start = start[: len(start) * most // size]
    return start + "…"


def _largest(within: Callable[[_Room], Brief], most: int) -> Brief:
    for room in _ROOMS:
        if len(json.dumps((record := within(room)).to_dict(), indent=2)) < most:
            break
    return record


def _chosen(failures: list[Failure], most: int) -> list[Failure]:
    """The first few, with a known and an unknown one among them if the run has both."""
    is_known = [bool(failure.known_bug) for failure in failures]
    firsts = {is_known.index(kind) for kind in set(is_known)}
    places = sorted(range(len(failures)), key=lambda at: at not in firsts)
    return [failures[at] for at in sorted(places[:most])]


def _match(match: Match, room: _Room, is_first: bool) -> BriefMatch:
    # The facts of such a match are probably another bug's.
    is_distant = match.verdict in ("new", "generic")
    passage = room.passage if is_first else room.line
    facts = _facts(match, room, room.items if is_first else 1, passage)
    if is_distant:
        # The nearest bug's workaround may still be worth a try.
        workarounds = facts["workarounds"][:1] if is_first else []
        facts = _facts(match, room, 0, passage) | {"workarounds": workarounds}
    apart = (
        Quote(
            clip(found.bug, room.line),
            clip(found.key or match.bug.key, room.name),
            found.comment,
            found.private,
        )
        for found in match.evidence
        if found.kind == "distinct"
    )
    return BriefMatch(
        bug=_name(match.bug, room),
        verdict=match.verdict,
        confidence=match.confidence,
        advice=None if is_distant else brief_advice(match.advice, passage, room.line),
        affected=match.affected,
        has_fix=match.has_fix,
        also_shows=next(apart, None),
        **facts,
    )


def _name(bug: Bug, room: _Room) -> BugName:
    return BugName(
        key=clip(bug.key, room.name),
        id=bug.id and clip(bug.id, room.line),
        title=bug.title and clip(bug.title, room.line),
        url=bug.url if bug.url and _fits(bug.url, room) else None,
        private=bug.private,
    )


def _facts(facts: FamilyFacts, room: _Room, items: int, passage: int) -> dict[str, Any]:
    def quotes(found: Sequence[Any]) -> list[Quote]:
        return [
            Quote(
                clip(quote.text, room.line if place else passage),
                clip(quote.bug, room.name),
                quote.comment,
                quote.private,
            )
            for place, quote in enumerate(found[: min(items, 2)])
        ]

    return {
        "outcome": clip(facts.outcome, room.line),
        "causes": quotes(facts.causes),
        "fixes": [
            BriefChange(fix.url, fix.state, fix.private) for fix in facts.fixes if _fits(fix.url, room)
        ][:items],
        "fixed_in": _clipped(facts.fixed_in, 2 * items, room.line),
        "workarounds": quotes(facts.workarounds),
    }


def _fits(url: str, room: _Room) -> bool:
    """An address that is cut leads nowhere, so a long one is left out."""
    return clip(url, room.name) == url


def _clipped(texts: Iterable[str], count: int, most: int) -> list[str]:
    return [clip(text, most) for text in list(texts)[:count]]
