"""A verdict for each failure of a run. The search judges, and this module chooses among its answers."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from ingest.runs import Incident, failures_in
from kb.index.view import View
from kb.results import Answer, Failure, Match
from kb.runs.asides import AskedAside, ask_asides
from kb.runs.gate import gate_of, objections_to, shown_errors
from kb.search.answer import answer
from kb.search.answer.reasons import reason_for_known
from kb.search.judge import SURENESS
from kb.search.read.logs import Logs
from kb.search.read.noise import without_noise
from kb.search.read.query import Hints, whole_query
from kb.search.read.request import Request, read_request
from kb.store import runs
from kb.store.corrections import Corrections

_LONGEST_REPORT_LINES = 400
_MATCHES_OF_A_FAILURE = 3
_KEPT_NAMES = 20
_WHOLE_WEIGHT = 3
"""Among unsure matches, a whole dump or paste says this much more than a piece of it or a routine error."""

_Judged = tuple[Incident, Answer]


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
    is_plain_log = not is_report and all(incident.kind == "error" for incident in incidents)
    asides = ask_asides(view, quiet, corrections, limit, explain) if is_plain_log else []
    is_stepless = is_plain_log and not request.files.reported.failed_steps
    is_one_error = is_stepless and len(incidents) == 1 and not incidents[0].also and not asides
    if is_report or is_one_error:
        judged = [(incident, whole) for incident in incidents[:1]]
        left_out = 0
    else:
        healthy = Logs(signatures=request.baseline.signatures)
        ask = partial(
            ask_alone, view, hints=hints, corrections=corrections, explain=explain, baseline=healthy
        )
        judged = [pair for incident in incidents for pair in _asked(incident, ask)]
        judged = _in_context(judged, whole, asides)
        is_paste = is_stepless and not (asides or request.files.signatures or _is_long(request))
        if is_paste and judged:
            judged = _as_one_paste(judged, whole)
        elif is_stepless and asides:
            judged = _with_dump_first(judged, asides)
        elif is_stepless and len(judged) == 1:
            judged = [(incident, max(whole, found, key=_strength)) for incident, found in judged]
        weighted = [(whole, _WHOLE_WEIGHT if is_paste else 1)]
        weighted += [(aside.found, _WHOLE_WEIGHT) for aside in asides]
        weighted += [(part, 1) for part in _that_count(judged)]
        leader = _leader(judged, whole)
        whole = _merged(whole, leader, weighted, hints, limit)
    logs = [quiet.text, *(text for _, text in quiet.files.texts)]
    objections = objections_to(view, corrections, judged, logs, hints.version)
    failures = _one_for_each_bug(
        replace(failure_of(*pair), objection=objection)
        for pair, objection in zip(judged, objections, strict=True)
    )
    return replace(
        whole,
        reason=whole.reason + _of_the_others(failures),
        failures=runs.with_history(view.connection, failures) if failures else [],
        failures_left_out=left_out,
        gate=gate_of(failures, left_out, request.files.problems),
        environment=environment,
    )


def _incidents(request: Request, whole: Answer) -> tuple[list[Incident], int]:
    """The failures that are no noise, and how many more were left out."""
    reported = request.files.reported
    if not (request.signatures or reported.incidents or reported.failed_steps):
        return [], 0
    kept = {signature.text for signature in request.signatures}
    real = [
        incident
        for incident in reported.incidents
        # A test has failed even if its error is noise.
        if incident.kind == "test" or not incident.signatures or incident.has_any(kept)
    ]
    texts = dict([(None, request.text), *request.files.texts])
    apart = {error.text for error in whole.errors if error.families == 1}
    excerpts = dict(request.files.excerpts)
    return failures_in(replace(reported, incidents=real), request.signatures, texts, apart, excerpts)


def _is_long(request: Request) -> bool:
    return request.text.count("\n") > _LONGEST_REPORT_LINES


def _is_report(request: Request) -> bool:
    """What a person wrote describes one problem, however many errors it quotes."""
    reported = request.files.reported
    if request.files.signatures or reported.incidents or reported.failed_steps or _is_long(request):
        return False
    if len(request.signatures) < 2:
        return True
    return whole_query(request.title, request.text, request.signatures, request.hints).kind != "log"


def _asked(incident: Incident, ask: Callable[[Incident], Answer]) -> Iterator[_Judged]:
    """A bug that is known by one test's name does not account for the others that failed alike."""
    found = ask(incident)
    while (
        incident.kind == "test"
        and incident.other_names
        and _is_sure(found)
        and not shown_errors(incident, found)
    ):
        name, *others = incident.other_names
        yield replace(incident, count=1, also=[], other_names=[]), found
        also = [other for other in incident.also if other != name]
        incident = replace(
            incident, name=name, count=max(incident.count - 1, 1), also=also, other_names=others
        )
        found = ask(incident)
    yield incident, found


def ask_alone(
    view: View,
    incident: Incident,
    hints: Hints,
    corrections: Corrections,
    explain: bool = False,
    baseline: Logs | None = None,
) -> Answer:
    """By its error and, where that names no bug, by its name too: a flaky test's bug has it in its title."""

    def ask(request: Request) -> Answer:
        return answer(view, request, corrections, _MATCHES_OF_A_FAILURE, explain)

    signatures = [replace(signature, file=None) for signature in incident.signatures]
    request = replace(read_request(incident.text, "", hints), failure=incident, baseline=baseline or Logs())
    if not {signature.text for signature in signatures} <= {found.text for found in request.signatures}:
        request = replace(request, signatures=signatures)  # Of a streamed log, only a sample is at hand.
    if incident.kind == "error":
        return ask(request)
    has_parts = len(signatures) > 1
    found = (
        answer_run(view, request, corrections, _MATCHES_OF_A_FAILURE, explain) if has_parts else ask(request)
    )
    if _is_sure(found):
        return found
    found = max(ask(replace(request, title=incident.name)), found, key=_strength)
    if incident.is_telling or lead_of(found):
        return found
    by_name = ask(replace(read_request("", incident.name, hints), is_name=True))
    return by_name if lead_of(by_name) else found


def _is_sure(found: Answer | Match) -> bool:
    return SURENESS[found.verdict] == SURENESS["known"]


def _sureness(found: Answer) -> int:
    return SURENESS[found.verdict]


def _strength(found: Answer) -> tuple[int, float]:
    match = lead_of(found)
    return SURENESS[found.verdict], match.confidence if match else 0


def lead_of(found: Answer) -> Match | None:
    """The match that the verdict speaks of, if it speaks of one."""
    return found.matches[0] if SURENESS[found.verdict] >= SURENESS["related"] else None


def failure_of(incident: Incident, found: Answer) -> Failure:
    match = lead_of(found)
    return Failure.of(
        replace(incident, other_names=incident.other_names[:_KEPT_NAMES]),
        verdict=found.verdict,
        bug=match.bug.key if match else None,
        outcome=match.outcome if match else None,
        url=match.bug.url if match else None,
    )


def _in_context(judged: Sequence[_Judged], whole: Answer, asides: Sequence[AskedAside]) -> list[_Judged]:
    """Each failure's answer, or a surer one that was given to the lines around it."""
    answers = []
    incidents = [incident for incident, _ in judged]
    for incident, found in judged:
        found = _with_bug_of(whole, incident, found)
        for aside in asides:
            if aside.holds(incident):
                found = _with_bug_of(aside.found, incident, found)
                is_its_only_failure = sum(map(aside.holds, incidents)) == 1
                if is_its_only_failure or _bug_of(found) == _bug_of(aside.found):
                    found = max(found, aside.found, key=_sureness)
        answers.append((incident, found))
    return answers


def _bug_of(found: Answer) -> str | None:
    match = lead_of(found)
    return match.bug.key if match else None


def _with_bug_of(wider: Answer, incident: Incident, alone: Answer) -> Answer:
    """Several errors together can be sure of a bug that each of them only points to."""
    if _is_sure(alone):
        return alone
    own = {signature.text for signature in incident.signatures}
    shown_by = {error.bug for error in wider.errors if error.text in own and error.families == 1}
    sure = [match for match in wider.matches if _is_sure(match) and match.bug.key in shown_by]
    return replace(wider, verdict=sure[0].verdict, matches=sure[:1]) if sure else alone


def _as_one_paste(judged: Sequence[_Judged], whole: Answer) -> list[_Judged]:
    """A paste is about its first failure, and the rest is context. So that gets the whole's answer."""
    (first, found), *later = judged
    if not _is_sure(whole):
        return [(first, found if _is_sure(found) else whole), *later]
    bug = _bug_of(whole)
    is_of_the_first = bool(shown_errors(first, whole)) or (_is_sure(found) and _bug_of(found) == bug)
    showing = [pair for pair in later if shown_errors(pair[0], whole)]
    if is_of_the_first or not showing:
        return [(first, whole), *later]
    if first.is_telling:
        return list(judged)
    # What says little is no likelier a root cause than the error that names the bug.
    root = showing[0][0]
    return [(root, whole), *(pair for pair in judged if pair[0] is not root)]


def _with_dump_first(judged: Sequence[_Judged], asides: Sequence[AskedAside]) -> list[_Judged]:
    """The longest dump is a likelier root cause than a log's routine errors, whether it is known or not."""
    crashes = [incident for incident, _ in judged if incident.is_crash]
    for aside in asides:
        dumped = [pair for pair in judged if aside.holds(pair[0])]
        if dumped and (not crashes or aside.holds(crashes[0])):
            return [*_as_one_paste(dumped, aside.found), *(pair for pair in judged if pair not in dumped)]
    return list(judged)


def _one_for_each_bug(failures: Iterable[Failure]) -> list[Failure]:
    """A log's error that is the bug of an earlier failure is a part of that one."""
    kept: list[Failure] = []
    places: dict[str, int] = {}
    for failure in failures:
        if failure.kind == "error" and failure.known_bug in places:
            place = places[failure.known_bug]
            earlier = kept[place]
            also = [*earlier.also, failure.error, *failure.also]
            kept[place] = replace(earlier, also=also, objection=earlier.objection or failure.objection)
            continue
        if failure.known_bug:
            places.setdefault(failure.known_bug, len(kept))
        kept.append(failure)
    return kept


def _that_count(judged: Sequence[_Judged]) -> list[Answer]:
    """The answers of the failures, each cut to its lead. A flake counts only where nothing else failed."""
    only_flakes = all(incident.flaky for incident, _ in judged)
    counted = []
    for incident, found in judged:
        if only_flakes or not incident.flaky:
            lead = lead_of(found)
            counted.append(replace(found, matches=[_placed(lead, incident)] if lead else []))
    return counted


def _placed(match: Match, incident: Incident) -> Match:
    """With its evidence at the failure's place in the run."""
    evidence = [
        replace(item, file=incident.file, line=incident.line) if item.kind in ("signature", "line") else item
        for item in match.evidence
    ]
    return replace(match, evidence=evidence)


def _leader(judged: Sequence[_Judged], whole: Answer) -> Answer:
    """The answer that speaks for the run: that of its first failure, the likeliest root cause."""
    if not judged or judged[0][1] is whole:
        return whole
    first, found = judged[0]
    matches = found.matches
    if not lead_of(found):
        # A bug that is merely the nearest must not hide that another failure is that bug.
        taken = {_bug_of(other) for _, other in judged}
        matches = [match for match in matches if taken.isdisjoint(match.family)] or matches
    return replace(found, matches=[_placed(match, first) for match in matches[:1]])


def _merged(
    whole: Answer, leader: Answer, weighted: Sequence[tuple[Answer, int]], hints: Hints, limit: int
) -> Answer:
    """The whole answer under the leader's verdict, with the bugs that all the weighted answers have found."""
    # Each answer keeps its own order, which is not always that of its confidences.
    scored = [[(weight * match.confidence, match) for match in part.matches] for part, weight in weighted]
    ordered = [match for _, match in heapq.merge(*scored, key=lambda pair: -pair[0])]
    sure = sorted(filter(_is_sure, ordered), key=lambda match: -match.confidence)
    by_family: dict[str, Match] = {}
    for match in (*leader.matches[:1], *sure, *ordered):
        by_family.setdefault(min(match.family, default=match.bug.key), match)
    # Programs take the first match for the one that the verdict speaks of, so no other may stand there.
    matches = list(by_family.values())[:limit] if leader.matches else []
    listed = {match.bug.key for match in matches}
    of_parts = [error for part, _ in weighted for error in part.errors]
    shown_by = {error.text: error.bug for error in of_parts if error.bug in listed}
    errors = [
        replace(error, bug=error.bug if error.bug in listed else shown_by.get(error.text))
        for error in whole.errors
    ]
    reason = leader.reason
    if _is_sure(leader):
        reason = reason_for_known(matches[:1], hints.version)
    return replace(
        whole,
        verdict=leader.verdict,
        reason=reason,
        matches=matches,
        errors=errors,
        explanation=leader.explanation,
    )


def _of_the_others(failures: Sequence[Failure]) -> str:
    others = [failure for failure in failures[1:] if not failure.flaky]
    known = sum(bool(failure.known_bug) for failure in others)
    if not others:
        return ""
    if len(others) == 1:
        return f" That is the first of 2 failures; the other is {'known' if known else 'not known'}."
    count = f"{known or 'none'} of the others {'are' if known > 1 else 'is'} known"
    return f" That is the first of {len(others) + 1} failures; {count}."
