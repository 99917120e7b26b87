"""An answer as it reads on a terminal: the verdict, each family, the unmatched errors, the explanation."""

from collections.abc import Iterator
from itertools import zip_longest

from ingest.references import change_name
from kb.render import facts
from kb.render.failures import failure_lines
from kb.render.markdown import percent
from kb.render.terminal import VERDICT_COLOURS, labelled, one_line, place, styled, width, wrapped
from kb.results import Answer, Evidence, FamilyChange, Match
from kb.results.answer import Explanation

_INDENT = 3
_SIDE_BY_SIDE_COLUMNS = 100
_MOST_FACTS = 3
_MOST_ERRORS = 8
_MOST_RELATIVES = 6
_WORKAROUND_LINES = 40


def answer_lines(answer: Answer) -> Iterator[str]:
    verdict = "HEALTHY" if answer.is_healthy else answer.verdict.upper()
    columns = width()
    room = columns and columns - len(verdict) - 2
    advice = answer.advice.text + facts.private_tag(answer.advice.private) if answer.advice else ""
    advised = [styled(line, bold=True) for line in wrapped(advice, room) if line.strip()]
    first, *rest = *advised, *wrapped(one_line(answer.reason, 2000), room)
    yield f"{styled(verdict, bold=True, fg=VERDICT_COLOURS[answer.verdict])}  {first}"
    yield from (" " * (len(verdict) + 2) + line for line in rest)
    yield from failure_lines(answer)
    brief = ("new",) if answer.verdict == "generic" else ("new", "generic")
    distant = [match for match in answer.matches if match.verdict in brief]
    close = [match for match in answer.matches if match.verdict not in brief]
    for rank, match in enumerate(close, 1):
        yield ""
        yield from _match_lines(rank, match, is_advised=match.advice is answer.advice)
    if distant:
        yield ""
        yield styled("Less alike:" if close else "Nearest, though not close:", bold=True)
        for match in distant:
            title = one_line(match.bug.title or "(no title)", 120)
            outcome = one_line(match.outcome)
            chance = percent(match.confidence)
            name = styled(match.bug.key) + facts.private_tag(match.bug.private)
            yield f"{chance:>6}  {name}  {title}  {styled(outcome, dim=True)}"
    yield from _unmatched_lines(answer)
    if answer.explanation:
        yield from _explanation_lines(answer.explanation)


def _match_lines(rank: int, match: Match, *, is_advised: bool) -> Iterator[str]:
    bug = match.bug
    grade = styled(f"{match.verdict}, {percent(match.confidence)}", fg=VERDICT_COLOURS[match.verdict])
    yield f"{rank}. {styled(one_line(bug.key), bold=True)}{facts.private_tag(match.bug.private)}  {grade}"
    columns = width()
    for line in wrapped(one_line(bug.title or "(no title)"), columns and columns - _INDENT):
        yield " " * _INDENT + styled(line, bold=True)
    if not is_advised:
        yield from labelled("advice", one_line(facts.advice_beside_facts(match), 800), _INDENT)
    for label, text in _facts(match):
        yield from labelled(label, text, _INDENT)
    for evidence in [e for e in match.evidence if e.kind in ("signature", "line")][:_MOST_FACTS]:
        yield from _pair_lines(evidence, bug.key)


def _facts(match: Match) -> Iterator[tuple[str, str]]:
    """Which bug it is, why it happens, and what to do."""
    bug = match.bug
    yield "outcome", one_line(match.outcome)
    if relatives := [key for key in match.family if key != bug.key]:
        more = len(relatives) - _MOST_RELATIVES
        yield "family", ", ".join(relatives[:_MOST_RELATIVES]) + (f" and {more} more" if more > 0 else "")
    if bug.url:
        yield "address", one_line(bug.url)
    for cause in match.causes[: facts.MOST_CAUSES]:
        yield "cause", "  ".join([f'"{one_line(cause.text, 800)}"', *_notes(facts.origin(cause, bug.key))])
    yield from _changes("caused by", match.caused_by)
    if release := "; ".join(facts.release_notes(match)):
        yield "release", one_line(release)
    yield from _changes("fix", match.fixes)
    yield from _changes("proposed", match.proposed)
    if match.advisories:
        yield "advisory", one_line(", ".join(match.advisories))
    for workaround in match.workarounds[: facts.MOST_WORKAROUNDS]:
        lines = [line.rstrip()[:2000] for line in workaround.text.splitlines() if line.strip()]
        rest = [f"... the rest is in {workaround.bug}"] if lines[_WORKAROUND_LINES:] else []
        origin = _notes(facts.origin(workaround, bug.key))
        yield "workaround", "\n".join(lines[:_WORKAROUND_LINES] + rest + origin)
    for evidence in (found for found in match.evidence if found.kind == "distinct"):
        yield "only here", one_line(evidence.bug, 400) + facts.private_tag(evidence.private)
    if shared := [one_line(e.query, 120) for e in match.evidence if e.kind in ("terms", "field")]:
        yield "shares", "; ".join(shared)


def _changes(label: str, changes: list[FamilyChange]) -> Iterator[tuple[str, str]]:
    for change in changes[: facts.MOST_CHANGES]:
        yield label, one_line(change.url if "://" in change.url else change_name(change.url))
        yield from (("", note) for note in _notes(facts.change_note(change)))
    if more := len(changes[facts.MOST_CHANGES :]):
        yield "", f"and {more} more; --json lists them"


def _notes(text: str) -> list[str]:
    return [f"[{one_line(text)}]"] if text else []


def _pair_lines(evidence: Evidence, key: str) -> Iterator[str]:
    holder = evidence.key if evidence.key != key else None
    theirs = " ".join(filter(None, (holder, facts.post_name(evidence.comment_number))))
    theirs = ", ".join(filter(None, (theirs, facts.private_note(evidence))))
    places = place(evidence.file, evidence.line), one_line(theirs)
    texts = one_line(evidence.query, 400), one_line(evidence.bug, 400)
    columns = width() or 0
    if columns < _SIDE_BY_SIDE_COLUMNS:
        for label, where, text in zip(("your line", "bug's line"), places, texts, strict=True):
            yield from labelled(label, f"{text}  [{where}]" if where else text, _INDENT)
        return
    room = (columns - _INDENT - 3) // 2
    heads = [
        wrapped(f"{label} ({where})" if where else label, room)
        for label, where in zip(("your line", "bug's line"), places, strict=True)
    ]
    for sides, dim in ((heads, True), ([wrapped(text, room) for text in texts], False)):
        for left, right in zip_longest(*sides, fillvalue=""):
            yield " " * _INDENT + styled(f"{left:<{room}} | {right}", dim=dim)


def _unmatched_lines(answer: Answer) -> Iterator[str]:
    errors = answer.unmatched_errors
    if errors:
        yield ""
        yield styled("Errors that match no bug (what to put in a new report):", bold=True)
    for error in errors[:_MOST_ERRORS]:
        notes = ", ".join(
            filter(None, (place(error.file, error.line), f"{error.count} times" if error.count > 1 else ""))
        )
        yield f"   {one_line(error.text)}  {styled(f'[{notes}]' if notes else '', dim=True)}"
    if len(errors) > _MOST_ERRORS:
        yield f"   and {len(errors) - _MOST_ERRORS} more; --json lists them"


def _explanation_lines(explanation: Explanation) -> Iterator[str]:
    for query in explanation.queries:
        rows = [("title", query.title), ("terms", ", ".join(query.terms))]
        rows += [("error", error) for error in query.errors]
        rows += [("source", f"{s.name} found {s.count}: {', '.join(s.bugs) or '-'}") for s in query.sources]
        yield from _section(f"Read as {query.kind} {place(query.file, query.line)}", rows)
    for match in explanation.matches:
        rows = [
            (label, ", ".join(f"{term.feature} {term.contribution:+.2f}" for term in terms))
            for label, terms in (("rank", match.ranking), ("confidence", match.confidence))
        ]
        yield from _section(f"What weighed most for {match.bug}", rows)
    rows = []
    for rule in explanation.rules:
        change = f"{rule.verdict_before} {rule.before:.0%} to {rule.verdict_after} {rule.after:.0%}"
        rows += [("rule", f"{rule.name} took {rule.bug} from {change}"), ("", rule.reason)]
    yield from _section("Rules that fired" if rows else "No rule fired", rows)


def _section(head: str, rows: list[tuple[str, str]]) -> Iterator[str]:
    yield from ("", styled(one_line(head), bold=True))
    for label, text in rows:
        if text:
            yield from labelled(label, one_line(text, 1000), 3)
