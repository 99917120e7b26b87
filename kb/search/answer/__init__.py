"""A request in, an answer out."""

from collections.abc import Sequence
from datetime import datetime
from sqlite3 import Connection

from ingest.model import Bug
from kb.index.view import Index, View
from kb.results import Answer, Match, QueryError
from kb.search.judge import evidence
from kb.search.judge.finding import Findings, find
from kb.search.judge.verdict import conclude, judge, most_confidence
from kb.search.rank.model import Models, models
from kb.search.read.query import Hints
from kb.search.read.request import Request, read_request
from kb.store import reading
from kb.store.corrections import Corrections
from kb.store.family_facts import load_families, release_label

MOST_ERRORS = 200


def answer(view: View, request: Request, corrections: Corrections, limit: int) -> Answer:
    fitted = models(view.connection)
    findings = find(view, request, corrections, fitted, limit)
    matches = _matches(view, findings, request.hints, fitted)
    verdict, reason = conclude(matches, findings, request.hints.version, view.count)
    problems = [*request.files.problems, *request.baseline.problems]
    return Answer(verdict, reason, matches, _errors(findings, matches), problems)


def answer_for_bug(
    connection: Connection,
    index: Index,
    bug_id: int,
    limit: int,
    before: datetime | None,
    version: str | None,
) -> Answer:
    """Ages count from when the bug was filed, since that is when its twins were."""
    bug = reading.load(connection, [bug_id], comments=False)[bug_id]
    view = index.view(connection, before=before, exclude=bug_id, now=bug.created)
    return answer(view, as_request(bug, version), Corrections(connection), limit)


def as_request(bug: Bug, version: str | None = None) -> Request:
    """What its reporter would have asked."""
    hints = Hints(bug.product, next(iter(bug.components), None), version or next(iter(bug.versions), None))
    return read_request(bug.description or "", bug.title or "", hints)


def _matches(view: View, findings: Findings, hints: Hints, fitted: Models) -> list[Match]:
    families = load_families(
        view.connection, [finding.candidate.bug_id for finding in findings.ranked], view.visible.item
    )
    matches, ceiling = [], 1.0
    for finding in findings.ranked:
        candidate = finding.candidate
        family = families[candidate.bug_id]
        closest = family.members[candidate.bug_id]
        keys = {bug_id: bug.key for bug_id, bug in family.members.items()}
        found = evidence.of_errors(candidate.family, findings.errors_seen, keys) or evidence.of_lines(
            finding.lines, closest
        )
        found += evidence.of_words(candidate, closest)
        found += evidence.of_fields(hints, closest)
        verdict, has_fix = judge(finding, findings, closest, found, fitted), family.has_fix(hints.version)
        # No family is surer than the one before it.
        ceiling = min(ceiling, candidate.confidence, most_confidence(verdict, finding, findings))
        shown = family.for_release(candidate.bug_id, hints.version)
        match = Match(
            bug=family.members[shown],
            verdict="regression" if verdict == "known" and has_fix else verdict,
            confidence=round(float(ceiling), 4),
            master=family.masters[shown],
            family=family.keys,
            outcome=family.outcome(shown),
            evidence=found,
            fixes=sorted(family.fixes, key=lambda fix: fix.bug != keys[shown]),
            workarounds=family.workarounds,
            advisories=family.advisories,
            fixed_in=family.fixed_in,
            release=release_label(family.members[shown], hints.version),
            has_fix=has_fix,
        )
        matches.append(match)
    return matches


def _errors(findings: Findings, matches: Sequence[Match]) -> list[QueryError]:
    """Those that name a bug, then those that match nothing, then the symptoms."""
    keys = {
        found.candidate.family: match.bug.key for found, match in zip(findings.ranked, matches, strict=True)
    }
    errors = []
    for seen in findings.errors_seen:
        shown_by = next((key for family, key in keys.items() if family in seen.families), None)
        counts = [
            len(seen.families),
            *(map(len, seen.cause_families.values()) if seen.is_generic else ()),
        ]
        errors.append(QueryError(**vars(seen.signature), bug=shown_by, families=max(counts)))
    return sorted(errors, key=lambda error: (error.families > 1, error.bug is None))[:MOST_ERRORS]
