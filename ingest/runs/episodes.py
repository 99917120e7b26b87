"""Folds the errors of a log into episodes: a root cause with its trace, its repeats and what followed."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ingest.limits import LINE_CHARS
from ingest.logs import causes, compare, find_signatures
from ingest.logs.error_lines import exception_in
from ingest.logs.model import Kind
from ingest.logs.prefixes import Level
from ingest.logs.records import read_line, unwrap
from ingest.model import Signature
from ingest.runs.model import is_headless, is_telling, says_something

_CHAINED = ("Caused by", "Suppressed:", "--->", "During handling of the above", "The above exception was")
_TASK = "TASK ["
"""Ansible names the task that failed, and its error below."""
_STACK_MARKS = (Kind.FRAME, Kind.TRACEBACK, Kind.GOROUTINE, Kind.RUNNING_GOROUTINE, Kind.INNER_END)

_GAP, _HEADER_GAP = 4, 30
"""Lines from one frame of a trace to the next, and from its error to the first."""
_LONGEST_TRACE = 200
_NEAR = 3
_AFTERMATH = 20
_SYSTEM_ERRORS = (
    *(
        "no space left",
        "quota exceeded",
        "out of memory",
        "cannot allocate",
        "too many open files",
        "oomkilled",
    ),
    *("permission denied", "not permitted", "read-only file", "no such file", "not found", "already in use"),
    *("input/output error", "certificate"),
)
_CAUSE_WORDS = 4
"""The shortest inner cause that makes two errors one failure."""
_COMPARED = 30


@dataclass(eq=False)
class Episode:
    errors: list[Signature]
    """The root cause first, then the rest of its trace."""
    lines: list[str]
    last_line: int
    follow_ons: list[Signature] = field(default_factory=list)

    @property
    def root(self) -> Signature:
        return self.errors[0]

    @property
    def first_line(self) -> int:
        return min(error.line or 0 for error in self.errors)

    @property
    def is_telling(self) -> bool:
        return any(map(is_telling, self.errors))

    @property
    def is_crash(self) -> bool:
        return any(map(is_crash, self.errors))

    def absorb(self, other: "Episode") -> None:
        self.follow_ons += [*other.errors, *other.follow_ons]


def is_crash(signature: Signature) -> bool:
    first = signature.sample.partition("\n")[0]
    return any(record.crash for record in read_line(first.encode(errors="replace")))


def level_of(signature: Signature) -> Level:
    return unwrap(signature.sample.partition("\n")[0])[1]


def episodes_in(text: str) -> list[Episode]:
    return episodes(find_signatures(text), {None: text}, ())


def episodes(
    signatures: Sequence[Signature], texts: Mapping[str | None, str], apart: Collection[str]
) -> list[Episode]:
    """In order of appearance. `texts` are the files at hand, by name.

    The errors in `apart` each mean a bug, so a likeness alone folds nothing into them, nor them into another.
    """
    by_file: dict[str | None, list[Signature]] = {}
    for signature in signatures:
        by_file.setdefault(signature.file, []).append(signature)
    found: list[Episode] = []
    for file, errors in by_file.items():
        lines = texts[file].split("\n") if file in texts else []
        found += _joined(sorted(errors, key=lambda error: error.line or 0), lines, apart)
    return _without_follow_ons(_without_repeats(found, apart), apart)


def _joined(errors: Iterable[Signature], lines: Sequence[str], apart: Collection[str]) -> list[Episode]:
    """Joins the exceptions of a chain, and a trace to the message that introduces it."""
    found: list[Episode] = []
    for error in errors:
        start = error.line or 0
        own = _lines_of(error, lines)
        end = start + len(own) - 1
        last = found[-1] if found else None
        if last and _continues(last, error, lines, apart):
            is_root = _is_cause(error) or (last.root.kind != "trace" and not is_headless(error))
            last.errors.insert(0 if is_root else len(last.errors), error)
            last.lines += own[max(last.last_line + 1 - start, 0) :]
            last.last_line = max(last.last_line, end)
        else:
            found.append(Episode([error], own, end))
    return found


def _is_cause(error: Signature) -> bool:
    return "Caused by" in error.sample.partition("\n")[0]


def _continues(episode: Episode, error: Signature, lines: Sequence[str], apart: Collection[str]) -> bool:
    start = error.line or 0
    distance = start - episode.last_line
    if distance <= 0 and (lines or start == episode.first_line):
        return True
    above = lines[max(start - 1 - _NEAR, 0) : start - 1]
    message = unwrap(error.sample.partition("\n")[0])[0].lstrip()
    if message.startswith(_CHAINED) or any(mark in line for line in above for mark in _CHAINED[-2:]):
        # Below a repeat of the outer exception, it is the cause of another failure.
        between = lines[episode.last_line : start - 1]
        return distance <= _LONGEST_TRACE and not any(Kind.FRAME in _kinds(line) for line in between)
    if episode.root.text.startswith(_TASK) and not error.text.startswith(_TASK):
        return distance <= _NEAR
    if is_headless(error):
        return distance <= _HEADER_GAP
    # Loggers print a message, and the exception on the next line with no level of its own.
    is_introduced = (
        distance == 1
        and error.kind == "trace"
        and episode.root.kind == "error"
        and level_of(episode.root) >= Level.WARNING > level_of(error)
    )
    return is_introduced and not is_crash(error) and episode.root.text not in apart


def _kinds(line: str) -> set[Kind]:
    return {record.kind for record in read_line(line[:LINE_CHARS].encode(errors="replace"))}


def _lines_of(error: Signature, lines: Sequence[str]) -> list[str]:
    """The error's line, or all of its trace."""
    sample = error.sample.split("\n")
    if error.kind != "trace" or not error.line or error.line > len(lines):
        return sample
    following = lines[error.line - 1 : error.line + _LONGEST_TRACE]
    last, has_frames = 0, False
    for at, line in enumerate(following):
        kinds = _kinds(line)
        if not kinds.isdisjoint(_STACK_MARKS):
            if has_frames and Kind.TRACEBACK in kinds:
                break
            last, has_frames = at, has_frames or Kind.FRAME in kinds
        elif has_frames and sample[-1] in line:  # Python names the exception below its frames.
            return list(following[: at + 1])
        elif at - last > (_GAP if has_frames else _HEADER_GAP) or (has_frames and Kind.ERROR in kinds):
            break
    return list(following[: last + 1]) if has_frames else sample


def _without_repeats(found: Iterable[Episode], apart: Collection[str]) -> list[Episode]:
    """Folds an error that is an earlier one in other words, or has its inner cause."""
    kept: list[Episode] = []
    wholes: dict[str, Episode] = {}
    inner: dict[str, Episode] = {}
    for episode in found:
        whole, *within = causes(episode.root.text)
        within = [cause for cause in within if cause.count(" ") + 1 >= _CAUSE_WORDS]
        shared = next(_sharing(episode, whole, within, wholes, inner, apart), None)
        if earlier := shared or next(_same(episode, kept[-_COMPARED:]), None):
            earlier.absorb(episode)
        else:
            kept.append(episode)
            wholes.setdefault(whole, episode)
            for cause in within:
                inner.setdefault(cause, episode)
    return kept


def _sharing(
    episode: Episode,
    whole: str,
    within: Sequence[str],
    wholes: Mapping[str, Episode],
    inner: Mapping[str, Episode],
    apart: Collection[str],
) -> Iterator[Episode]:
    if not _stands_apart(episode, apart):
        yield from (wholes[cause] for cause in within if cause in wholes and wholes[cause].is_telling)
        if whole in inner and episode.is_telling:
            yield inner[whole]
        if episode.root.kind == "error" and not episode.is_crash:
            yield from (inner[c] for c in within if c in inner and not _stands_apart(inner[c], apart))
            # A build's summary repeats an exception's message after words of its own.
            yield from (e for c, e in inner.items() if e.root.kind == "trace" and whole.endswith(f" {c}"))


def _same(episode: Episode, earlier: Iterable[Episode]) -> Iterator[Episode]:
    return (other for other in earlier if compare(episode.root.text, other.root.text).same)


def _stands_apart(episode: Episode, apart: Collection[str]) -> bool:
    return any(error.text in apart for error in episode.errors)


def is_symptom(episode: Episode, apart: Collection[str]) -> bool:
    """Whether it says only that something failed, as an exit code or a timeout does."""
    is_thrown = episode.root.kind == "trace" or episode.is_crash
    return not (is_thrown or any(map(says_something, episode.errors)) or _stands_apart(episode, apart))


def _without_follow_ons(found: Sequence[Episode], apart: Collection[str]) -> list[Episode]:
    """A symptom goes to the failure that stands just below it, else to the last one before it."""
    symptoms = {
        episode
        for before, episode in zip([None, *found], found, strict=False)
        if is_symptom(episode, apart)
        and (not _names_a_cause(episode.root) or (before and _is_above(before, episode, _AFTERMATH)))
    }
    kept = [episode for episode in found if episode not in symptoms] or list(found[:1])
    last = None
    for episode, following in zip(found, [*found[1:], None], strict=False):
        if episode not in symptoms or episode is kept[0]:
            last = episode
        elif following and following not in symptoms and _is_above(episode, following, _NEAR):
            following.absorb(episode)
        else:
            (last or kept[0]).absorb(episode)
    return kept


def _names_a_cause(error: Signature) -> bool:
    """A bare KeyError or a full disk tells no bug from another, yet it is no echo of a distant failure."""
    text = error.text.lower()
    return bool(exception_in(error.text)) or any(message in text for message in _SYSTEM_ERRORS)


def _is_above(episode: Episode, following: Episode, lines: int) -> bool:
    return episode.root.file == following.root.file and following.first_line - episode.last_line <= lines
