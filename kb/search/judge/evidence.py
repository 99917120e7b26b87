"""Why a bug matches: what the query says, beside what the bug says."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rapidfuzz import fuzz, process

from ingest.logs import compare, informativeness, mask
from ingest.model import Bug
from ingest.runs import SAYS_SOMETHING
from kb.results import Evidence
from kb.search.judge.case import Candidate, Case
from kb.search.read.lines import Line, distinct_lines
from kb.search.read.query import Hints
from kb.search.retrieve.seen_errors import Lookalike, SeenError

ALIKE_TITLE = 0.3

_MOST_ERRORS, _MOST_TERMS = 3, 8
_ALIKE_ERROR, _ALIKE_LINE = 0.7, 70
_LINE_CHARS, _COMPARED_LINES, _COMPARED_CHARS = 300, 60, 20_000
_SHORTEST_LINE = 25
_CONFLICT = 0.3
_TITLE_WORD = re.compile(r"\w+(?:\.\d+)*")


def of(case: Case, candidate: Candidate) -> list[Evidence]:
    bug, members = case.bug(candidate), case.families[candidate.bug_id].members
    keys = {bug_id: member.key for bug_id, member in members.items()}
    lines = candidate.query.lines if candidate.query else ()
    found = list(of_errors(candidate.family, case.errors.all, keys)) or of_lines(lines, bug)
    if candidate.verdict == "generic":
        found += of_distinction(case, candidate)
    number_of = case.families[candidate.bug_id].comment_number
    found = [replace(item, comment_number=number_of(item.key or bug.key, item.comment)) for item in found]
    return [*found, *of_words(candidate, bug), *of_fields(case.request.hints, bug)]


def of_errors(family: int, errors: Sequence[SeenError], keys: dict[int, str]) -> Iterator[Evidence]:
    """The family's closest line for each error of the query, the most telling first."""
    found: list[tuple[SeenError, Lookalike]] = []
    for error in errors:
        if close := [other for other in error.lookalikes if other.family == family and _is_close(other)]:
            found.append((error, max(close, key=lambda other: (other.likeness.same, other.likeness.score))))
    found.sort(key=lambda pair: (not pair[1].likeness.same, -pair[0].telling, -pair[1].likeness.score))
    for error, other in found[:_MOST_ERRORS]:
        own, key, alike = error.signature, keys[other.bug_id], round(other.likeness.score, 3)
        yield Evidence("signature", own.sample, other.sample, own.file, own.line, key, other.comment, alike)


def of_distinction(case: Case, candidate: Candidate) -> list[Evidence]:
    """The bug's most telling error that neither the request nor another listed bug shows."""
    bug = case.bug(candidate)
    others = (case.bug(other) for other in case.candidates if other is not candidate)
    shared = {signature.text for other in others for signature in other.signatures}
    shared.update(other.text for _, other in case.lookalikes(candidate) if other.likeness.same)
    own = [s for s in bug.signatures if s.text not in shared and informativeness(s) >= SAYS_SOMETHING]
    if not own:
        return []
    # The symptom in other wrapping tells little, so it stands only where the bug has nothing else.
    symptoms = [cause for error in case.errors.all for cause in error.cause_families]
    own = [s for s in own if not any(symptom in s.text.lower() for symptom in symptoms)] or own
    # An error of the report itself is surer to belong to the failure than one from the discussion.
    best = max(own, key=lambda signature: (signature.comment == 0, informativeness(signature)))
    return [Evidence("distinct", "", best.sample, key=bug.key, comment=best.comment)]


def _is_close(other: Lookalike) -> bool:
    return other.likeness.same or bool(other.likeness.shared) or other.likeness.score >= _ALIKE_ERROR


def of_lines(lines: Sequence[Line], bug: Bug) -> list[Evidence]:
    """The line of the query that has the longest likeness in the bug's description."""
    ours = [line for line in lines if len(line.message) >= _SHORTEST_LINE][:_COMPARED_LINES]
    theirs = distinct_lines([(None, (bug.description or "")[:_COMPARED_CHARS])]) if ours else []
    if not theirs:
        return []
    messages = [[line.message[:_LINE_CHARS] for line in side] for side in (ours, theirs)]
    ratios = process.cdist(*messages, scorer=fuzz.ratio, score_cutoff=_ALIKE_LINE)
    best = max(range(len(ours)), key=lambda n: (ratios[n].max() - _ALIKE_LINE) * len(messages[0][n]) ** 0.5)
    if not ratios[best].any():
        return []
    line, similarity = ours[best], round(float(ratios[best].max()) / 100, 3)
    other = theirs[ratios[best].argmax()]
    return [Evidence("line", line.text, other.text, line.file, line.number, bug.key, 0, similarity)]


def of_words(candidate: Candidate, bug: Bug) -> Iterator[Evidence]:
    if not candidate.standing:
        return
    comparison = candidate.standing.comparison
    title, alike = comparison.terms.query.title, candidate.feature("title_title")
    if title and bug.title and alike >= ALIKE_TITLE:
        yield Evidence("title", title, bug.title, key=bug.key, similarity=round(alike, 3))
    shared = comparison.telling_words(candidate.standing.place, 2 * _MOST_TERMS)
    spelled = comparison.terms.spelled
    written = list(dict.fromkeys(spelled[word] for word in shared if word in spelled))
    # Two digits are mostly a piece of a time or an address.
    telling = [word for word in written if len(word) > 2 or not word.isdigit()] or written
    if words := ", ".join(telling[:_MOST_TERMS]):
        yield Evidence("terms", words, words, key=bug.key, similarity=round(candidate.feature("tfidf"), 3))


def of_fields(hints: Hints, bug: Bug) -> Iterator[Evidence]:
    for name, asked, values in (
        ("product", hints.product, [bug.product or ""]),
        ("component", hints.component, bug.components),
        ("version", hints.version, bug.versions),
    ):
        for value in values:
            if asked and value.casefold() == asked.strip().casefold():
                yield Evidence("field", f"{name}: {asked}", f"{name}: {value}", key=bug.key)


def contradicts(case: Case, candidate: Candidate) -> bool:
    """Whether the bug lacks the root cause, or has a line or title that differs only where it matters."""
    query, bug = candidate.query, case.bug(candidate)
    if candidate.proof and candidate.proof.shared.lacks_root:
        return True
    if candidate.feature("conflicting_error") > _CONFLICT or _is_sequel(case.request.title, bug.title or ""):
        return True
    if not query or candidate.feature("same_error"):
        return False
    lines = query.lines or distinct_lines([(None, query.text[:_COMPARED_CHARS])])
    return any(compare(mask(pair.query), mask(pair.bug)).conflict for pair in of_lines(lines, bug))


def _is_sequel(title: str, other: str) -> bool:
    """The same title with another number: "Update to 3.5" after 3.4, or "Crash in sync (2)"."""
    ours, theirs = (set(_TITLE_WORD.findall(text.casefold())) for text in (title, other))
    differing = ours ^ theirs
    return bool(differing and ours & theirs) and all(word[0].isdigit() for word in differing)
