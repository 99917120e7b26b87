"""A verdict for each failure of a run: the one that it gets when it is asked alone."""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ingest.runs import Incident, failures_in
from kb.index.view import View
from kb.results import Answer, Failure, Match, Verdict
from kb.search.answer import answer
from kb.search.answer.failures_asides import AskedAside, ask_asides
from kb.search.read.noise import without_noise
from kb.search.read.query import Hints, whole_query
from kb.search.read.request import Request, read_request
from kb.store import runs
from kb.store.corrections import Corrections

_SURENESS: dict[Verdict, int] = {"known": 3, "regression": 3, "related": 2, "generic": 1, "new": 0}
_SURE, _RELATED = _SURENESS["known"], _SURENESS["related"]
_LONGEST_REPORT_LINES = 400
_MATCHES_OF_A_FAILURE = 3
_ASIDE_WEIGHT = 3
"""In the order of unsure matches: a whole dump or paste says more than a piece of it, or a routine error."""
_LIKELY_BY_NAME = 0.25


def answer_run(
    view: View, request: Request, corrections: Corrections, limit: int, explain: bool = False
) -> Answer:
    """The answer to the whole request, with its failures."""
    environment = request.files.reported.environment
    hints = replace(request.hints, version=request.hints.version or environment.version)
    request = replace(request, hints=hints)
    whole = answer(view, request, corrections, limit, explain)
    quiet = without_noise(request, corrections)
    incidents, left_out = _incidents(quiet, whole)
    is_report = _is_report(request)
    names_failures = is_report or any(incident.kind != "error" for incident in incidents)
    asides = [] if names_failures else ask_asides(view, quiet, corrections, limit)
    if is_report:
        failures, left_out = [failure_of(incident, whole) for incident in incidents[:1]], 0
    elif len(incidents) == 1 and incidents[0].kind == "error" and not (incidents[0].also or asides):
        failures = [failure_of(incidents[0], whole)]
    else:
        alone = [_with_whole(i, ask_alone(view, i, hints, corrections), whole) for i in incidents]
        for aside in asides:
            alone = _with_aside(incidents, alone, aside)
        failures = _one_for_each_bug(map(failure_of, incidents, alone))
        is_paste = not (names_failures or request.files.signatures or _is_long(request))
        weight = _ASIDE_WEIGHT if is_paste and not asides else 1
        whole = _merged(whole, weight, incidents, alone, [aside.found for aside in asides], limit)
    return replace(
        whole,
        reason=whole.reason + _of_the_rest(whole, failures),
        failures=runs.with_history(view.connection, failures) if failures else [],
        failures_left_out=left_out,
        environment=environment,
    )


def _incidents(request: Request, whole: Answer) -> tuple[list[Incident], int]:
    if not (request.signatures or request.files.reported.incidents):
        return [], 0
    reported = request.files.reported
    kept = {signature.text for signature in request.signatures}
    real = [
        incident
        for incident in reported.incidents
        if incident.flaky or not incident.signatures or any(s.text in kept for s in incident.signatures)
    ]
    texts = dict([(None, request.text), *request.files.texts])
    apart = {error.text for error in whole.errors if error.families == 1}
    excerpts = dict(request.files.excerpts)
    return failures_in(replace(reported, incidents=real), request.signatures, texts, apart, excerpts)


def _is_long(request: Request) -> bool:
    return request.text.count("\n") > _LONGEST_REPORT_LINES


def _is_report(request: Request) -> bool:
    """What a person wrote describes one problem, however many errors it quotes."""
    files = request.files
    if files.signatures or files.reported.incidents or _is_long(request):
        return False
    is_plain = len(request.signatures) < 2
    return (
        is_plain or whole_query(request.title, request.text, request.signatures, request.hints).kind != "log"
    )


def ask_alone(view: View, incident: Incident, hints: Hints, corrections: Corrections) -> Answer:
    """By its error and, where that names no bug, by its name too: a flaky test's bug has it in its title."""
    signatures = [replace(signature, file=None) for signature in incident.signatures]
    request = read_request(incident.text, "", hints)
    if not {signature.text for signature in signatures} <= {found.text for found in request.signatures}:
        request = replace(request, signatures=signatures)  # Of a streamed log, only a sample is at hand.
    has_parts = incident.kind != "error" and len(signatures) > 1
    found = (answer_run if has_parts else answer)(view, request, corrections, _MATCHES_OF_A_FAILURE)
    if incident.kind == "error" or _SURENESS[found.verdict] == _SURE:
        return found
    named = replace(request, title=incident.name)
    found = max(found, answer(view, named, corrections, _MATCHES_OF_A_FAILURE), key=_strength)
    if incident.is_telling or _SURENESS[found.verdict] >= _RELATED:
        return found
    # A stock error makes any answer generic. The name alone points to a bug, but proves nothing.
    by_name = answer(view, read_request("", incident.name, hints), corrections, _MATCHES_OF_A_FAILURE)
    if not (lead := lead_of(by_name)) or lead.confidence < _LIKELY_BY_NAME:
        return found
    reason = f"Only its name leads to bug {lead.bug.id}; read it before filing."
    return replace(by_name, verdict="related", reason=reason, matches=[replace(lead, verdict="related")])


def _strength(found: Answer) -> tuple[int, float]:
    match = lead_of(found)
    return _SURENESS[found.verdict], match.confidence if match else 0


def lead_of(found: Answer) -> Match | None:
    """The match that the verdict speaks of."""
    named = (match for match in found.matches if _SURENESS[match.verdict] >= _RELATED)
    return next((match for match in named if match.verdict == found.verdict), None)


def failure_of(incident: Incident, found: Answer) -> Failure:
    match = lead_of(found)
    return Failure(
        *(incident.name, incident.error, incident.file, incident.line, incident.count),
        verdict=found.verdict,
        bug=match.bug.key if match else None,
        kind=incident.kind,
        flaky=incident.flaky,
        also=incident.also,
        outcome=match.outcome if match else None,
        url=match.bug.url if match else None,
        incident=incident,
    )


def _with_whole(incident: Incident, alone: Answer, whole: Answer) -> Answer:
    """Several errors together can be sure of a bug that each of them only points to."""
    if _SURENESS[alone.verdict] == _SURE:
        return alone
    own = {signature.text for signature in incident.signatures}
    shown_by = {error.bug for error in whole.errors if error.text in own and error.families == 1}
    for match in whole.matches:
        if _SURENESS[match.verdict] == _SURE and match.bug.key in shown_by:
            return replace(alone, verdict=match.verdict, matches=[match])
    return alone


def _with_aside(incidents: Sequence[Incident], alone: Sequence[Answer], aside: AskedAside) -> list[Answer]:
    """An aside's bug goes to its failures that show it or point to it, or to its only failure."""
    within = [at for at, incident in enumerate(incidents) if aside.holds(incident)]
    found = list(alone)
    bug = lead.bug.key if (lead := lead_of(aside.found)) else None
    for at in within:
        found[at] = _with_whole(incidents[at], alone[at], aside.found)
        is_its = len(within) == 1 or ((own := lead_of(alone[at])) is not None and own.bug.key == bug)
        if is_its and _SURENESS[found[at].verdict] < _SURENESS[aside.found.verdict]:
            found[at] = aside.found
    return found


def _one_for_each_bug(failures: Iterable[Failure]) -> list[Failure]:
    """A log's error that is the bug of an earlier failure is a part of that one."""
    kept: list[Failure] = []
    places: dict[str, int] = {}
    for failure in failures:
        if failure.kind == "error" and failure.known_bug in places:
            first = kept[at := places[failure.known_bug]]
            kept[at] = replace(first, also=[*first.also, failure.error, *failure.also])
            continue
        if failure.known_bug:
            places.setdefault(failure.known_bug, len(kept))
        kept.append(failure)
    return kept


def _merged(
    whole: Answer,
    weight: float,
    incidents: Sequence[Incident],
    alone: Sequence[Answer],
    asides: Sequence[Answer],
    limit: int,
) -> Answer:
    """The whole answer, with the bugs that single failures and asides found."""
    counted = [not incident.flaky or all(other.flaky for other in incidents) for incident in incidents]
    leads = [
        _placed(match, incident)
        for incident, found, counts in zip(incidents, alone, counted, strict=True)
        if counts and (match := lead_of(found))
    ]
    weighted = [[(_ASIDE_WEIGHT * m.confidence, m) for m in found.matches] for found in asides]
    weighted += [[(weight * m.confidence, m) for m in whole.matches], *([(m.confidence, m)] for m in leads)]
    # Each answer keeps its own order, which is not always that of its confidences.
    ordered = [match for _, match in heapq.merge(*weighted, key=lambda pair: -pair[0])]
    sure = sorted((m for m in ordered if _SURENESS[m.verdict] == _SURE), key=lambda m: -m.confidence)
    by_family: dict[str, Match] = {}
    for match in (*sure, *ordered):
        by_family.setdefault(min(match.family, default=match.bug.key), match)
    matches = list(by_family.values())[:limit]
    if not (matches and (leads or asides)):
        return whole
    first = max(matches, key=lambda match: _SURENESS[match.verdict])
    if _SURENESS[first.verdict] < _RELATED:
        return whole if whole.verdict == "related" else replace(whole, matches=matches)
    # Each reason speaks of its answer's lead.
    parts = (*asides, *alone)
    reason = next((found.reason for found in (whole, *parts) if _leads(found, first)), whole.reason)
    shown_by = {error.text: error.bug for found in parts for error in found.errors if error.bug}
    listed = {match.bug.key for match in matches}
    errors = [
        replace(error, bug=shown_by[error.text])
        if not error.bug and shown_by.get(error.text) in listed
        else error
        for error in whole.errors
    ]
    return replace(whole, verdict=first.verdict, reason=reason, matches=matches, errors=errors)


def _leads(found: Answer, match: Match) -> bool:
    lead = lead_of(found)
    return lead is not None and (lead.bug.key, lead.verdict) == (match.bug.key, match.verdict)


def _placed(match: Match, incident: Incident) -> Match:
    """With its evidence at the failure's place in the run."""
    evidence = [
        replace(item, file=incident.file, line=incident.line) if item.kind in ("signature", "line") else item
        for item in match.evidence
    ]
    return replace(match, evidence=evidence)


def _of_the_rest(whole: Answer, failures: Sequence[Failure]) -> str:
    real = [failure for failure in failures if not failure.flaky]
    unknown = sum(not failure.known_bug for failure in real)
    if _SURENESS[whole.verdict] < _SURE or not unknown or len(real) == 1:
        return ""
    return f" {unknown} of the {len(real)} failures {'is' if unknown == 1 else 'are'} not known."
