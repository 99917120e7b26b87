"""From all that a run reported and logged to its distinct failures, the likeliest root first."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from ingest.logs import causes, find_signatures
from ingest.logs.model import Level
from ingest.logs.tools import TOOLS
from ingest.logs.vocabulary import Lazy
from ingest.model import Signature
from ingest.runs.incidents import Incident, Reported, declared, headline, is_crash, level_of, logged_incidents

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
    reported, signatures = _with_logged_tests(reported, signatures, texts)
    named = _folded(reported.incidents)
    loose = _unreported(reported, signatures, apart)
    chosen = _most_promising(loose, apart)
    found = logged_incidents(chosen, {**(excerpts or {}), **texts}, apart)
    if real := [failure for failure in named if not failure.flaky]:
        for incident in [incident for incident in found if _only_follows(incident, real, apart)]:
            found.remove(incident)
            real[0].also += _headlines([*incident.signatures, *incident.follow_ons])
    ranks = _ranks(found)
    found.sort(key=ranks.__getitem__)
    needed = sorted(found, key=lambda incident: not incident.has_any(apart))
    kept = set(needed[:MOST_LOGGED])
    logged = [_named(incident) for incident in found if incident in kept]
    # A cluster's failures come in their order already.
    named.sort(key=lambda one: (one.flaky, one.kind == "test", one.kind == "test" and not one.is_telling))
    left_out = sum(not failure.flaky for failure in named[MOST_REPORTED:]) + reported.left_out
    left_out += len(found) - len(kept) + len(loose) - len(chosen)
    listed = sorted([*named[:MOST_REPORTED], *logged], key=lambda failure: failure.flaky)
    return [replace(failure, also=failure.also[:_MOST_NAMED]) for failure in listed], left_out


def _with_logged_tests(
    reported: Reported, signatures: Sequence[Signature], texts: Mapping[str | None, str]
) -> tuple[Reported, Sequence[Signature]]:
    """Tests that a log names count as reported, unless a report has them."""
    for file, text in texts.items():
        for output in [output for tool in TOOLS if tool.failed_tests for output in tool.failed_tests(text)]:
            names = {told.name.rpartition(".")[2] for told in reported.incidents if told.file != file}
            tests = [declared("test", test.name, test.details, file, test.line) for test in output.tests]
            more = [test for test in tests if _test_name(test.name) not in names]
            reported = replace(reported, incidents=[*reported.incidents, *more])
            signatures = [one for one in signatures if one.file != file or one.line not in output.lines]
    return reported, signatures


def _test_name(heading: str) -> str:
    """A module that cannot be collected is headed by its path."""
    dotted = heading.removesuffix(".py").replace("/", ".") if heading.endswith(".py") else heading
    return dotted.rpartition(".")[2]


def _folded(incidents: Iterable[Incident]) -> list[Incident]:
    """Tests, containers or units that fail for one telling reason are one failure."""
    kept: dict[object, Incident] = {}
    for incident in incidents:
        is_shared = incident.is_telling and incident.kind != "operator"
        errors = frozenset(signature.text for signature in incident.signatures)
        key = incident.kind, incident.flaky, errors, None if is_shared else incident.name
        if first := kept.get(key):
            first.count += incident.count
            if incident.name != first.name and incident.name not in first.also[:_MOST_NAMED]:
                first.also.append(incident.name)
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


def _only_follows(incident: Incident, reported: Sequence[Incident], apart: Collection[str]) -> bool:
    """Whether a log only tells again that a test or an operator failed."""
    if incident.is_symptom(apart):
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
    """A failure in a log is named by its unit or its file, and stands where its root error does."""
    root = incident.root
    unit = _UNIT.re.match(root.sample)
    name = unit[1] if unit else (root.file or "").replace("\\", "/").rpartition("/")[2]
    also = _headlines(incident.follow_ons)
    return replace(incident, name=name or "log", file=root.file, line=root.line, count=root.count, also=also)


def _headlines(signatures: Sequence[Signature]) -> list[str]:
    return list(dict.fromkeys(headline(signature.sample) for signature in signatures[:_MOST_NAMED]))
