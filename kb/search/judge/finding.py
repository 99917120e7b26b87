"""From a request to its candidate families: the queries that it holds, each ranked, then merged."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from kb.index.view import View
from kb.search.judge.pinning import Finding, apply_marks, pin_holders
from kb.search.judge.seen_errors import SeenError, sight
from kb.search.rank.model import Models
from kb.search.rank.ranking import compare_with_shortlist, rank
from kb.search.read.lines import Line, distinct_lines
from kb.search.read.noise import without_noise
from kb.search.read.query import Query, whole_query, written_chars
from kb.search.read.request import Request
from kb.search.retrieve.passages import passages
from kb.store.corrections import Corrections

_LONG_LOG, _LONG_REPORT = 60, 400
"""Lines from which a text is also looked up by passages."""
_RULED = 10
"""The rules look at this many families, so that `limit` does not change the first."""
_WITHOUT_ERRORS = 0.2
_SHORT_REPORT_CHARS, _SENTENCE_CHARS = 20_000, 120


@dataclass(frozen=True)
class Findings:
    ranked: list[Finding]
    errors_seen: list[SeenError]
    is_log: bool
    """Whether the request holds nothing but logs."""
    about_errors: bool
    """Whether it holds little else."""


def find(view: View, request: Request, corrections: Corrections, models: Models, limit: int) -> Findings:
    request = without_noise(request, corrections)
    queries = _queries(view, request)
    best: dict[int, Finding] = {}
    comparisons = []
    for query, lines, weight in queries:
        if comparison := compare_with_shortlist(query, view):
            comparisons.append(comparison)
            for candidate in rank(comparison, models[query.kind], max(limit, _RULED)):
                candidate = replace(candidate, confidence=candidate.confidence * weight)
                if (
                    candidate.family not in best
                    or candidate.confidence > best[candidate.family].candidate.confidence
                ):
                    best[candidate.family] = Finding(candidate, query.kind, lines)
    is_log = all(query.kind == "log" for query, _, _ in queries)
    leaders = sorted(best.values(), key=lambda finding: -finding.candidate.confidence)[:_RULED]
    errors_seen = sight(view, request.signatures, comparisons, [found.candidate.bug_id for found in leaders])
    if is_log and not errors_seen:
        for finding in best.values():
            finding.candidate = replace(
                finding.candidate, confidence=finding.candidate.confidence * _WITHOUT_ERRORS
            )
    apply_marks(view, errors_seen, corrections)
    about_errors = is_log or _is_about_its_error(request)
    pin_holders(best, errors_seen, about_errors)
    ranked = sorted(best.values(), key=lambda finding: (not finding.pinned, -finding.candidate.confidence))
    return Findings(ranked[:limit], errors_seen, is_log, about_errors)


def _is_about_its_error(request: Request) -> bool:
    """A title and a sentence around a pasted error add little to it."""
    if len(request.text) > _SHORT_REPORT_CHARS or not request.signatures:
        return False
    return len(request.title) + written_chars(request.text, request.signatures) < _SENTENCE_CHARS


def _queries(view: View, request: Request) -> list[tuple[Query, Sequence[Line], float]]:
    """Each with the lines of the log behind it, and the weight of its answers."""
    texts = [(None, request.text), *request.files.texts]
    text = "\n".join(text for _, text in texts if text)
    streamed = {s.file for s in request.signatures} - {name for name, _ in texts}
    is_long = bool(streamed) or text.count("\n") > (_LONG_REPORT if request.title else _LONG_LOG)
    signatures = request.signatures
    if is_long:
        text, signatures = request.text, [s for s in signatures if s.file is None]
    whole = whole_query(request.title, text, signatures, request.hints)
    lines = distinct_lines(texts) if is_long or whole.kind != "report" else []
    queries: list[tuple[Query, Sequence[Line], float]] = []
    if (whole.title or whole.text.strip()) and not (whole.kind == "log" and len(lines) > _LONG_REPORT):
        queries.append((whole, lines, 1.0))
    for passage in passages(view, lines, request.signatures) if is_long else ():
        places = {(line.file, line.number) for line in passage.lines}
        within = [s for s in request.signatures if (s.file, s.line) in places]
        text = "\n".join(line.text for line in passage.lines)
        queries.append((Query("log", "", text, within, request.hints), passage.lines, passage.weight))
    return queries
