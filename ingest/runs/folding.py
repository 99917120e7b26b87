"""From all that a run reported and logged to its distinct failures, the likeliest root first."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from ingest.logs import causes, find_signatures
from ingest.logs.model import Level
from ingest.logs.vocabulary import Lazy
from ingest.model import Signature
from ingest.runs.failed_step import FailedStep
from ingest.runs.incidents import Incident, Reported, headline, is_crash, level_of, logged_incidents
from ingest.runs.jobs.aftermath import is_aftermath_error
from ingest.runs.logged_tests import LoggedTests, logged_tests

MOST_REPORTED = 200
"""So many of the failures that reports name are given, since each costs a lookup."""
MOST_LOGGED = 50
"""So many are given of the failures that only logs show."""

_MOST_FOLDED = 600
_MOST_NAMED = 20
_SHORTEST_NAME = 8
_BEFORE_A_CRASH = 20
"""Lines above a crash in which an error is likely to have led to it."""
_UNIT = Lazy(r".{6,40} \S++ ([\w.@-]{1,60}+)\[\d++\]: ")  # Mar 04 10:11:12 node1 kubelet[812]:


def failures_in(
    reported: Reported,
    signatures: Sequence[Signature],
    texts: Mapping[str | None, str],
    apart: Collection[str] = (),
    excerpts: Mapping[str | None, str] | None = None,
) -> tuple[list[Incident], int]:
    """The failures, and how many more there are. `texts` and `apart` are as for `logged_incidents`.

    `excerpts` are texts with gaps: they give a trace its lines, but no whole account of a test run.
    """
    tests = logged_tests(reported, texts)
    reported = replace(reported, incidents=[*reported.incidents, *tests.failures])
    named = _folded(reported.incidents)
    # A cluster's failures come in their order already.
    named.sort(key=lambda one: (one.flaky, one.kind == "test", one.kind == "test" and not one.is_telling))
    real = [failure for failure in named if not failure.flaky]
    loose = _unreported(reported, [s for s in signatures if (s.file, s.line) not in tests.places], apart)
    in_run = {signature.text for signature in signatures}
    steps = [FailedStep(step, loose, in_run, texts.get(step.file, "")) for step in reported.failed_steps]
    found, unread = _in_steps(steps, tests, real, apart)

    loose = [error for error in loose if not any(step.keeps(error.file, error.line) for step in steps)]
    chosen = _most_promising(loose, apart)
    others = _without_echoes(logged_incidents(chosen, {**(excerpts or {}), **texts}, apart), real, apart)
    found += sorted(others, key=_ranks(others).__getitem__)

    needed = sorted(found, key=lambda incident: not incident.has_any(apart))
    kept = set(needed[:MOST_LOGGED])
    logged = [_named(incident) for incident in found if incident in kept]
    left_out = sum(not failure.flaky for failure in named[MOST_REPORTED:]) + reported.left_out
    left_out += len(found) - len(kept) + len(loose) - len(chosen) + unread
    listed = sorted([*named[:MOST_REPORTED], *logged], key=lambda failure: failure.flaky)
    return [replace(failure, also=failure.also[:_MOST_NAMED]) for failure in listed], left_out


def _in_steps(
    steps: Sequence[FailedStep], tests: LoggedTests, reported: Sequence[Incident], apart: Collection[str]
) -> tuple[list[Incident], int]:
    """The failures of the failed steps that no report has, and how many of their errors were not read."""
    found: dict[str, Incident] = {}
    unread = 0
    for step in steps:
        leading = {*apart, *step.best_errors}
        chosen = _most_promising(step.errors, leading)
        unread += len(step.errors) - len(chosen)
        own = _without_echoes(step.incidents(chosen, leading), reported, apart)
        has_tests = any(step.keeps(*place) for place in tests.starts)
        # A report does not name its step. That is the only one that failed, or one that logged errors.
        has_report = bool(reported) and (len(steps) == 1 or step.has_errors)
        own = step.completed(own, apart, is_explained=has_tests or has_report)
        own = [found.setdefault(incident.root.text, incident) for incident in own]
        in_step = [failure for failure in reported if step.keeps(failure.file, failure.line)]
        for first in [*in_step, *own, *reported][:1]:
            first.also += [line for line in step.aftermath if line not in (*first.also, first.error)]
    return list(found.values()), unread


def _folded(incidents: Iterable[Incident]) -> list[Incident]:
    """Tests, containers or units that fail for one telling reason are one failure."""
    kept: dict[object, Incident] = {}
    for incident in incidents:
        is_shared = incident.is_distinctive and incident.kind != "operator"
        errors = frozenset(signature.text for signature in incident.signatures)
        key = incident.kind, incident.flaky, errors, None if is_shared else incident.name
        if first := kept.get(key):
            first.count += incident.count
            if incident.name != first.name and incident.name not in first.also[:_MOST_NAMED]:
                first.also.append(incident.name)
                first.other_names = [*first.other_names, incident.name]
        else:
            kept[key] = replace(incident, also=list(incident.also))
    return list(kept.values())


def _unreported(
    reported: Reported, signatures: Sequence[Signature], apart: Collection[str]
) -> list[Signature]:
    """The logs' errors that no report accounts for."""
    told = {signature.text for incident in reported.incidents for signature in incident.signatures}
    loose = [signature for signature in signatures if signature.text not in told]
    if any(incident.kind != "test" for incident in reported.incidents):
        # A healthy cluster logs thousands of errors too.
        bundles = tuple(reported.bundles)
        loose = [s for s in loose if not (s.file or "").startswith(bundles) or _stands_out(s, apart)]
    if loose and reported.test_output:
        printed = {signature.text for signature in find_signatures(reported.test_output)}
        loose = [signature for signature in loose if signature.text not in printed]
    return loose


def _stands_out(signature: Signature, apart: Collection[str]) -> bool:
    return signature.text in apart or is_crash(signature)


def _most_promising(signatures: Sequence[Signature], apart: Collection[str]) -> Sequence[Signature]:
    """Of too many: known errors and crashes, then traces, then the first and the last errors."""
    if len(signatures) <= _MOST_FOLDED:
        return signatures

    def rank(at: int) -> tuple[bool, bool, int]:
        signature = signatures[at]
        return not _stands_out(signature, apart), signature.kind != "trace", min(at, len(signatures) - at)

    best = sorted(range(len(signatures)), key=rank)[:_MOST_FOLDED]
    return [signatures[at] for at in sorted(best)]


def _without_echoes(
    found: Sequence[Incident], reported: Sequence[Incident], apart: Collection[str]
) -> list[Incident]:
    """What only follows from the reported failures is folded into the first of them."""
    kept = []
    for incident in found:
        if reported and _only_follows(incident, reported, apart):
            reported[0].also += _headlines([*incident.signatures, *incident.follow_ons])
        else:
            kept.append(incident)
    return kept


def _only_follows(incident: Incident, reported: Sequence[Incident], apart: Collection[str]) -> bool:
    """Whether a log only tells again that a test or an operator failed."""
    if incident.is_symptom(apart) or all(map(is_aftermath_error, incident.signatures)):
        return True
    if incident.is_crash or incident.root.text in apart:
        return False
    own = set(causes(incident.root.text))
    for failure in reported[:MOST_REPORTED]:
        short_name = ".".join(failure.name.split(".")[-2:])
        if failure.kind == "test" and short_name in incident.root.sample and len(short_name) > _SHORTEST_NAME:
            return True
        if failure.is_telling and failure.fingerprint in own:
            return True
    return False


def _ranks(found: Sequence[Incident]) -> dict[Incident, int]:
    """Crashes with the errors just before them, then errors, then warnings, then what says little."""
    crashes = [(incident.root.file, incident.first_line) for incident in found if incident.is_crash]
    before_crashes = {(file, line - above) for file, line in crashes for above in range(_BEFORE_A_CRASH + 1)}

    def rank(incident: Incident) -> int:
        if (incident.root.file, incident.first_line) in before_crashes:
            return 0
        if not incident.is_telling:
            return 3
        return 2 if any(level_of(error) is Level.WARNING for error in incident.signatures) else 1

    return {incident: rank(incident) for incident in found}


def _named(incident: Incident) -> Incident:
    """A failure in a log is named by its step, its unit or its file, and stands where its root error does."""
    root = incident.root
    unit = _UNIT.re.match(root.sample)
    name = unit[1] if unit else (root.file or "").replace("\\", "/").rpartition("/")[2]
    name = incident.name or name or "log"
    also = [*_headlines(incident.follow_ons), *incident.also]
    return replace(incident, name=name, file=root.file, line=root.line, count=root.count, also=also)


def _headlines(signatures: Sequence[Signature]) -> list[str]:
    return list(dict.fromkeys(headline(signature.sample) for signature in signatures[:_MOST_NAMED]))
