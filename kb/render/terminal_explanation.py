"""`lookup --explain`: how the query was read, what weighed most, and which rules fired."""

from collections.abc import Iterator

from kb.render.terminal import labelled, one_line, place, styled
from kb.results.explanation import Explanation


def explanation_lines(explanation: Explanation) -> Iterator[str]:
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
