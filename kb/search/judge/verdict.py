"""How sure to be of each family, and the sentence that says so."""

from collections.abc import Sequence

from ingest.logs import Likeness
from ingest.model import Bug
from kb.results import Evidence, Match, Verdict
from kb.search.judge.evidence import differs_in_meaning, of_lines
from kb.search.judge.finding import Findings
from kb.search.judge.pinning import Finding
from kb.search.judge.seen_errors import SeenError
from kb.search.rank.confidence import EVEN
from kb.search.rank.model import Models
from kb.search.read.lines import distinct_lines

RELATED = 0.25
"""The confidence from which a bug is worth reading first."""

_REWORDED = 0.75
_SAME_TITLE, _SAME_TEXT, _ENOUGH_RIVALS = 0.8, 0.6, 100
_QUOTED_CHARS = 90
_COMPARED_CHARS = 20_000


def judge(
    finding: Finding, findings: Findings, bug: Bug, evidence: Sequence[Evidence], models: Models
) -> Verdict:
    if finding.sure:
        return "known"
    if findings.is_log and not findings.errors_seen:
        return "new"
    candidate = finding.candidate
    lookalikes = [
        (s, e.likeness) for s in findings.errors_seen for e in s.lookalikes if e.family == candidate.family
    ]
    close = [seen for seen, likeness in lookalikes if _is_close(seen, likeness)]
    if findings.about_errors and all(seen.is_generic for seen in findings.errors_seen):
        return "generic" if close or candidate.confidence >= RELATED else "new"
    leads = finding is findings.ranked[0] and finding.kind != "log"
    if leads and candidate.confidence >= models[finding.kind].known and _says_the_same(finding):
        alike = [likeness for _, likeness in lookalikes]
        conflict = any(each.conflict for each in alike) and not any(each.same for each in alike)
        if not conflict and not _contradicts(finding, bug, evidence):
            return "known"
    if any(seen.is_telling and not seen.is_generic for seen in close):
        return "related"
    shows_symptom = any(seen.is_generic for seen in close)
    if shows_symptom and findings.about_errors:
        return "generic"
    return "related" if candidate.confidence >= RELATED else "generic" if shows_symptom else "new"


def most_confidence(verdict: Verdict, finding: Finding, findings: Findings) -> float:
    """Where the errors are all there is, a family that shows none of them is no better than an even bet."""
    if verdict == "generic":
        return RELATED
    shows_one = any(finding.candidate.family in seen.families for seen in findings.errors_seen)
    unproven = verdict != "known" and findings.about_errors and not shows_one
    return EVEN if unproven else 1.0


def _says_the_same(finding: Finding) -> bool:
    """A title, or a report among few bugs, can stand out by naming the same subject alone."""
    candidate = finding.candidate
    if finding.kind == "title":
        return candidate.feature("title_title") >= _SAME_TITLE
    has_rivals = candidate.comparison is not None and len(candidate.comparison.ids) >= _ENOUGH_RIVALS
    return has_rivals or max(map(candidate.feature, ("gist", "body_body"))) >= _SAME_TEXT


def _contradicts(finding: Finding, bug: Bug, evidence: Sequence[Evidence]) -> bool:
    query = finding.candidate.comparison and finding.candidate.comparison.terms.query
    lines = of_lines(distinct_lines([(None, query.text[:_COMPARED_CHARS])]), bug) if query else []
    return any(map(differs_in_meaning, (*evidence, *lines)))


def _is_close(seen: SeenError, likeness: Likeness) -> bool:
    """The same error, the same in other words, or one with the same cause."""
    families = len(seen.cause_families.get(likeness.shared, ()))
    telling_cause = families == 1 and len(likeness.shared.split()) > 2
    return likeness.same or likeness.score >= _REWORDED or telling_cause or (families > 1 and seen.is_generic)


def conclude(
    matches: Sequence[Match], findings: Findings, version: str | None, held: int
) -> tuple[Verdict, str]:
    sure = [match for match in matches if match.verdict in ("known", "regression")]
    if sure:
        return sure[0].verdict, _of_known(sure, version)
    if related := next((match for match in matches if match.verdict == "related"), None):
        return (
            "related",
            f"No sure match, but {_name(related)} is close ({related.outcome}); read it before filing.",
        )
    generic = [seen for seen in findings.errors_seen if seen.is_generic]
    if generic and (findings.about_errors or any(match.verdict == "generic" for match in matches)):
        return "generic", _of_generic(generic[0], findings)
    if not held:
        return "new", "There are no bugs to compare with."
    if findings.is_log and not findings.errors_seen:
        return "new", "No error stands in this input, so there is no failure to match."
    return "new", "Nothing known is close to this."


def _of_known(sure: Sequence[Match], version: str | None) -> str:
    first = sure[0]
    reason = f"This is very likely {_name(first)} ({first.outcome})"
    if first.verdict == "regression":
        reason += f", but {version} should already have its fix: it may have come back"
    elif first.has_fix is False:
        reason += f"; {version} does not have the fix"
    if sure[1:]:
        reason += f"; other errors match {', '.join(map(_name, sure[1:]))}"
    return f"{reason}."


def _of_generic(seen: SeenError, findings: Findings) -> str:
    symptom = max(seen.widespread_causes, key=lambda c: len(seen.cause_families[c]), default=None)
    count = len(seen.cause_families[symptom]) if symptom else len(seen.families)
    reason = f'{count} unrelated bugs show "{_short(symptom or seen.signature.text)}"'
    if any(not other.is_generic for other in findings.errors_seen):
        return f"{reason}, and none shows the other errors here, which would tell them apart."
    return (
        f"{reason}; to tell them apart, add the errors that come before it in the log of the component"
        " that failed, or give the whole log bundle."
    )


def _name(match: Match) -> str:
    return f"bug {match.bug.id}" if match.bug.id else f"the report {match.bug.key}"


def _short(text: str) -> str:
    return text if len(text) <= _QUOTED_CHARS else f"{text[: _QUOTED_CHARS - 1]}…"
