"""From all that a run reported and logged to its distinct failures, the likeliest root cause first."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from ingest.logs import causes, find_signatures
from ingest.logs.prefixes import Level
from ingest.logs.vocabulary import Lazy
from ingest.model import Signature
from ingest.runs.episodes import Episode, episodes, is_crash, is_symptom, level_of
from ingest.runs.model import Incident, Reported, headline
from ingest.runs.runners import accounts

MOST_REPORTED, MOST_LOGGED = 200, 50
"""Failures that reports name, and failures that only logs show. Each costs a lookup."""

_MOST_FOLDED = 600
_MOST_NAMED = 20
_SHORTEST_NAME = 8
_BEFORE_A_CRASH = 20
"""Lines above a crash in which an error is likely to be its cause."""
_CRASH_WORDS = Lazy(
    r"[Pp]anic|fatal error: |Fatal [Ps]|SIG[A-Z]{3}|EXC_|Caught signal|egmentation|BUG: |Assertion|uncaught"
    r"|Sanitizer|Stack overflow"
)
"""Spares reading most lines again."""
_UNIT = Lazy(r".{6,40} \S++ ([\w.@-]{1,60}+)\[\d++\]: ")


def failures_in(
    reported: Reported,
    signatures: Sequence[Signature],
    texts: Mapping[str | None, str],
    apart: Collection[str] = (),
    excerpts: Mapping[str | None, str] | None = None,
) -> tuple[list[Incident], int]:
    """The failures, and how many more there are. `texts` and `apart` are as for `episodes`.

    `excerpts` are texts with gaps: they give a trace its lines, but no whole account of a test run.
    """
    reported, signatures = _with_logged_tests(reported, signatures, texts)
    named = _folded(reported.incidents)
    loose = _unreported(reported, signatures, apart)
    chosen = _most_promising(loose, apart)
    found = episodes(chosen, {**(excerpts or {}), **texts}, apart)
    if real := [failure for failure in named if not failure.flaky]:
        for episode in [episode for episode in found if _only_follows(episode, real, apart)]:
            found.remove(episode)
            real[0].also += _headlines([*episode.errors, *episode.follow_ons])
    ranks = _ranks(found)
    found.sort(key=ranks.__getitem__)
    needed = sorted(found, key=lambda episode: not any(error.text in apart for error in episode.errors))
    kept = set(needed[:MOST_LOGGED])
    logged = [_incident(episode) for episode in found if episode in kept]
    named.sort(key=lambda failure: (failure.flaky, failure.kind == "test", not failure.is_telling))
    left_out = sum(not failure.flaky for failure in named[MOST_REPORTED:]) + reported.left_out
    left_out += len(found) - len(kept) + len(loose) - len(chosen)
    listed = sorted([*named[:MOST_REPORTED], *logged], key=lambda failure: failure.flaky)
    return [replace(failure, also=failure.also[:_MOST_NAMED]) for failure in listed], left_out


def _with_logged_tests(
    reported: Reported, signatures: Sequence[Signature], texts: Mapping[str | None, str]
) -> tuple[Reported, Sequence[Signature]]:
    """Tests that a log names count as reported, unless a report has them."""
    for file, text in texts.items():
        for account in accounts(text, file):
            names = {told.name.rpartition(".")[2] for told in reported.incidents if told.file != file}
            more = [test for test in account.failures if _test_name(test.name) not in names]
            reported = replace(reported, incidents=[*reported.incidents, *more])
            signatures = [s for s in signatures if s.file != file or s.line not in account.lines]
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
            kept[key] = replace(incident, also=[])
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
    if signature.text in apart:
        return True
    return bool(_CRASH_WORDS.re.search(signature.sample) and is_crash(signature))


def _most_promising(signatures: Sequence[Signature], apart: Collection[str]) -> Sequence[Signature]:
    """Of too many: known errors and crashes, then traces, then the first and the last errors."""
    if len(signatures) <= _MOST_FOLDED:
        return signatures

    def rank(at: int) -> tuple[bool, bool, int]:
        signature = signatures[at]
        return not _stands_out(signature, apart), signature.kind != "trace", min(at, len(signatures) - at)

    return [signatures[at] for at in sorted(sorted(range(len(signatures)), key=rank)[:_MOST_FOLDED])]


def _only_follows(episode: Episode, reported: Sequence[Incident], apart: Collection[str]) -> bool:
    """Whether a log only tells again that a test or an operator failed."""
    if is_symptom(episode, apart):
        return True
    if episode.is_crash or episode.root.text in apart:
        return False
    own = set(causes(episode.root.text))
    for failure in reported[:MOST_REPORTED]:
        short_name = ".".join(failure.name.split(".")[-2:])
        if failure.kind == "test" and short_name in episode.root.sample and len(short_name) > _SHORTEST_NAME:
            return True
        if failure.is_telling and failure.fingerprint in own:
            return True
    return False


def _ranks(found: Sequence[Episode]) -> dict[Episode, int]:
    """Crashes with the errors just before them, then errors, then warnings, then what says little."""
    crashes = [(e.root.file, e.first_line) for e in found if e.is_crash]
    before_crashes = {(file, line - above) for file, line in crashes for above in range(_BEFORE_A_CRASH + 1)}

    def rank(episode: Episode) -> int:
        if (episode.root.file, episode.first_line) in before_crashes:
            return 0
        if not episode.is_telling:
            return 3
        return 2 if any(level_of(error) is Level.WARNING for error in episode.errors) else 1

    return {episode: rank(episode) for episode in found}


def _incident(episode: Episode) -> Incident:
    root = episode.root
    unit = _UNIT.re.match(root.sample)
    name = unit[1] if unit else (root.file or "").replace("\\", "/").rpartition("/")[2]
    text = "\n".join(episode.lines)
    also = _headlines(episode.follow_ons)
    return Incident("error", name or "log", text, episode.errors, root.file, root.line, root.count, also=also)


def _headlines(signatures: Sequence[Signature]) -> list[str]:
    return list(dict.fromkeys(headline(signature.sample) for signature in signatures[:_MOST_NAMED]))
