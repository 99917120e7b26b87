"""The address at which someone else asks the same question. The server stores nothing for it.

An input that is too long for an address goes in as an extract. Such a link also records what the whole
input gave, so that the page can say when the extract, or a later state of the base, gives something else.
"""

import base64
import json
import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from itertools import groupby, takewhile
from typing import Any, BinaryIO, Self
from urllib.parse import urlencode

from kb import Answer, ClusterHealth, Environment, Extract, Failure, InputError, Snippet
from kb.render.markup import redacted
from kb.render.thread import blocks_of

LONGEST_QUERY = 4000
"""The most bytes in an address's query. Proxies and chat programs pass this much whole."""

_ONE_LINE_FIELDS = ("title", "product", "component", "version")
_LONGEST_LINE = 250
_LONGEST_REPORT = 20_000
_DESCRIPTION_BYTES = 2600
"""Of the query, once compressed. That is about 700 words, and leaves room for the errors."""
_STEP_LINES = 12
"""Terse steps and commands read like a log, so this many lines at the top of one count as the reporter's."""
_LOGGED = re.compile(r".{0,40}\d\d:\d\d:\d\d")  # Mar 09 22:15:40 edge-4
_PASTED_LOG = "the pasted log"
_MOST_NAMES = 3
_TELLING_MATCHES = 3
_FAILURE_CHARS = 3000
_REACHES = (400, 200, 120, 80, 50, 30, 20, 10, 5, 2, 0)
"""How many lines on either side of an error go with it. The first that fits is taken."""

_MOST_UNPACKED_BYTES = 2_000_000
_DAMAGED = "the link is cut short or damaged; copy the whole of it"


@dataclass(frozen=True)
class Asked:
    """What the lookup page was given, by a form or in its address."""

    title: str = ""
    text: str = ""
    product: str = ""
    component: str = ""
    version: str = ""
    errors: str = ""
    """The extract of an earlier upload, packed."""
    gave: str = ""
    """The `gist` of the answer to the whole input, where this is only an extract."""
    is_squeezed: bool = False
    """Whether the address holds the text compressed, as `extract`."""

    @classmethod
    def of(cls, fields: Mapping[str, str]) -> Self:
        given = {name: fields.get(name, "") for name in (*_ONE_LINE_FIELDS, "text", "errors", "gave")}
        if extract := fields.get("extract"):
            given["text"] = _unsqueezed(extract)
        return cls(**given, is_squeezed=bool(extract))

    @property
    def fields(self) -> dict[str, str]:
        """The arguments of its address."""
        text = {"extract": _squeezed(self.text)} if self.is_squeezed else {"text": self.text}
        return {name: getattr(self, name) for name in (*_ONE_LINE_FIELDS, "errors", "gave")} | text

    @property
    def is_empty(self) -> bool:
        return not (self.title.strip() or self.text.strip() or self.errors)

    @property
    def is_short(self) -> bool:
        may_fit = self.is_squeezed or len(self.text) <= LONGEST_QUERY
        return may_fit and len(urlencode(self.fields, errors="replace")) <= LONGEST_QUERY

    @property
    def file_names(self) -> list[str]:
        return _unpacked(self.errors)[0] if self.errors else []

    def redacted(self) -> Self:
        texts: Any = {name: redacted(getattr(self, name)) for name in (*_ONE_LINE_FIELDS, "text", "gave")}
        return replace(self, **texts)

    def arguments(self, files: Sequence[BinaryIO]) -> dict[str, Any]:
        """For `lookup` and `draft`."""
        arguments = {name: getattr(self, name) for name in (*_ONE_LINE_FIELDS, "text")}
        kept = [_unpacked(self.errors)[1]] if self.errors else []
        return arguments | {"files": [*kept, *files]}


@dataclass(frozen=True)
class SharedLink:
    asked: Asked
    is_whole: bool
    """Whether it holds all that was asked, rather than an extract."""
    has_all_errors: bool = True


def gist(answer: Answer) -> str:
    """The verdict with its bug, as in "known: bugs.example.com:7"."""
    names_a_bug = answer.matches and answer.verdict not in ("new", "generic")
    return f"{answer.verdict}: {answer.matches[0].master}" if names_a_bug else answer.verdict


def link_for(asked: Asked, uploaded: list[str], answer: Answer) -> SharedLink:
    """`asked` is redacted already, and `uploaded` are the names of its files."""
    if asked.is_short and not uploaded:
        return SharedLink(asked, is_whole=True)
    names = [name[-_LONGEST_LINE:] for name in dict.fromkeys([*asked.file_names, *uploaded])]
    names[_MOST_NAMES:] = ["others"] if names[_MOST_NAMES:] else []
    if not names and any(failure.kind != "error" and failure.file for failure in answer.failures):
        names = ["the pasted report"]
        asked = replace(asked, text="")
    lines: Any = {name: getattr(asked, name)[:_LONGEST_LINE] for name in _ONE_LINE_FIELDS}
    frame = replace(asked, **lines, gave=gist(answer))
    whole = replace(frame, is_squeezed=True)
    if not names and len(asked.text) <= _LONGEST_REPORT and whole.is_short:
        return SharedLink(whole, is_whole=True)  # In a report that a person wrote, every word counts.
    keeps_text = len(asked.text) <= _LONGEST_REPORT and len(_squeezed(asked.text)) <= _DESCRIPTION_BYTES
    description = asked.text if keeps_text else _description(asked.text, answer)
    described = set(description.split("\n")) - {""}
    is_long = len(urlencode({"text": description}, errors="replace")) > LONGEST_QUERY // 4

    # Set among many words, an error would count for less than it did in its log.
    sets_log_apart = bool(description) and not keeps_text and _rests_on_an_error(answer)
    if sets_log_apart:
        names = [*names, _PASTED_LOG]

    def holding(snippets: list[Snippet], is_squeezed: bool = False) -> Asked:
        if sets_log_apart:
            snippets = [replace(snippet, file=snippet.file or _PASTED_LOG) for snippet in snippets]
        pasted = sorted((s for s in snippets if s.file is None), key=lambda s: s.line or 0)
        logged = [
            line for snippet in pasted for line in ("", *snippet.text.split("\n")) if line not in described
        ]
        text = description if keeps_text else "\n".join([description, *logged]).strip("\n")
        errors = _packed(names, [s for s in snippets if s.file is not None], answer) if names else ""
        return replace(
            frame, text=text, errors=errors, is_squeezed=is_long or (is_squeezed and not keeps_text)
        )

    telling = _telling_snippets(answer)
    kept: list[Snippet] = []
    for snippet in telling:
        if holding([*kept, snippet]).is_short:
            kept.append(snippet)
    shorter = holding(kept)
    if not _rests_on_an_error(answer):
        texts = answer.texts if keeps_text else [*answer.texts, (None, asked.text)]
        wider = (holding(_with_surroundings(kept, texts, reach), is_squeezed=True) for reach in _REACHES)
        shorter = next((link for link in wider if link.is_short), shorter)
    if shorter.is_empty:  # The text is one endless line.
        shorter = replace(shorter, text=asked.text[: LONGEST_QUERY // 12])
    return SharedLink(shorter, is_whole=False, has_all_errors=len(kept) == len(telling))


def _description(text: str, answer: Answer) -> str:
    """What the reporter wrote around the logs of a long paste, as far as it fits."""
    ends = [text] if len(text) <= 2 * _LONGEST_REPORT else _whole_lines_of_ends(text)
    errors = {line for error in answer.errors for line in error.sample.split("\n")}
    blocks = [block for end in ends for block in blocks_of(end, [])]
    parts = []
    for block in blocks:
        lines = [line for stretch in block.stretches for line in stretch.text.split("\n")]
        if block.kind == "log":
            lines = list(takewhile(lambda line: not _LOGGED.match(line), lines[:_STEP_LINES]))
        parts.append("\n".join(line for line in lines if line not in errors))
    words = "\n".join(filter(None, parts))
    while len(_squeezed(words)) > _DESCRIPTION_BYTES:
        words = f"{words[: len(words) * 9 // 10]} […]"
    return words


def _whole_lines_of_ends(text: str) -> list[str]:
    return [text[:_LONGEST_REPORT].rpartition("\n")[0], text[-_LONGEST_REPORT:].partition("\n")[2]]


def _rests_on_an_error(answer: Answer) -> bool:
    """Then the lines around the errors add nothing, and need not leave the asker's hands."""
    is_sure = answer.verdict in ("known", "regression")
    return is_sure and any(evidence.kind == "signature" for evidence in answer.matches[0].evidence)


def _telling_snippets(answer: Answer) -> list[Snippet]:
    """What the answer rests on, with what names a bug first."""
    named = [failure for failure in answer.failures if failure.kind != "error"]
    in_reports = _error_texts(named)
    in_logs = _error_texts([failure for failure in answer.failures if failure.kind == "error"])
    # Beside a report, the other errors are those that a healthy run logs too.
    loose = [e for e in answer.errors if e.text in in_logs or not (named or e.text in in_reports)]
    errors = [Snippet(error.file, error.line, error.count, error.sample or error.text) for error in loose]
    failures = [_of_failure(failure) for failure in named]
    lines = [
        Snippet(evidence.file, evidence.line, 1, evidence.query)
        for match in answer.matches[:_TELLING_MATCHES]
        for evidence in match.evidence
        if evidence.kind == "line" and not any(evidence.query in s.text for s in (*failures, *errors))
    ]
    known_failures = [_of_failure(failure) for failure in named if failure.known_bug]
    # An answer lists first the errors that name a bug.
    naming = sum(error.bug is not None and error.families <= 1 for error in loose)
    return list(dict.fromkeys([*known_failures, *errors[:naming], *lines, *failures, *errors[naming:]]))


def _error_texts(failures: list[Failure]) -> set[str]:
    return {error.text for failure in failures if failure.incident for error in failure.incident.signatures}


def _of_failure(failure: Failure) -> Snippet:
    assert failure.incident
    text = failure.incident.text
    if len(text) > _FAILURE_CHARS:
        text = "\n".join(error.sample for error in failure.incident.signatures) or text
    return Snippet(
        failure.file,
        failure.line,
        failure.count,
        text[:_FAILURE_CHARS],
        failure.kind,
        failure.name,
        failure.flaky,
    )


def _with_surroundings(
    snippets: list[Snippet], texts: Sequence[tuple[str | None, str]], reach: int
) -> list[Snippet]:
    """The snippets with up to `reach` lines on either side, and as much of how each text opens."""
    held = {name for name, _ in texts}
    found = [snippet for snippet in snippets if snippet.file not in held or snippet.kind != "error"]
    for name, text in texts:
        lines = text.split("\n")
        near = set(range(reach + 1))
        for snippet in snippets:
            if snippet.file == name and snippet.line:
                first = snippet.line - 1
                near.update(range(first - reach, first + snippet.text.count("\n") + reach + 1))
        for is_near, stretch in groupby(range(len(lines)), key=near.__contains__):
            if is_near:
                numbers = list(stretch)
                found.append(Snippet(name, numbers[0] + 1, 1, "\n".join(lines[n] for n in numbers)))
    return found


def _packed(names: list[str], snippets: list[Snippet], answer: Answer) -> str:
    """The failures keep the order that they have in the answer."""
    ranks = {failure.name: rank for rank, failure in enumerate(answer.failures)}
    ordered = sorted(snippets, key=lambda s: (ranks.get(s.name, -1), s.file or "", s.line or 0))
    rows = [astuple(replace(s, file=redacted(s.file or ""), name=redacted(s.name))) for s in ordered]
    packed = [[redacted(name) for name in names], rows, astuple(answer.environment)]
    if answer.cluster and answer.cluster.summary:
        packed.append(astuple(answer.cluster))
    return _squeezed(json.dumps(packed, separators=(",", ":")))


def _unpacked(packed: str) -> tuple[list[str], Extract]:
    """The names of the uploaded files, and their extract."""
    try:
        names, rows, environment, *health = json.loads(_unsqueezed(packed))
        snippets = [
            Snippet(
                str(file), max(int(line or 0), 0) or None, int(count), str(text), kind, str(name), bool(flaky)
            )
            for file, line, count, text, kind, name, flaky in rows
        ]
        found_in = Environment(*(redacted(str(value)) if value else None for value in environment))
        cluster = _cluster(*health[0]) if health else None
        return [redacted(str(name)) for name in names], Extract(snippets, found_in, cluster)
    except (ValueError, TypeError, OverflowError, RecursionError):
        raise InputError(_DAMAGED) from None


def _cluster(healthy: Any, warnings: Any, checked: Any, all_logs: Any) -> ClusterHealth:
    parts = [redacted(str(part))[:_LONGEST_LINE] for part in checked]
    return ClusterHealth(None if healthy is None else bool(healthy), int(warnings), parts, bool(all_logs))


def _squeezed(text: str) -> str:
    """The text as one short word for an address."""
    return base64.urlsafe_b64encode(zlib.compress(text.encode(errors="replace"))).decode().rstrip("=")


def _unsqueezed(word: str) -> str:
    stream = zlib.decompressobj()
    try:
        text = stream.decompress(base64.urlsafe_b64decode(word + "=="), _MOST_UNPACKED_BYTES).decode()
    except (ValueError, zlib.error):
        raise InputError(_DAMAGED) from None
    if not stream.eof:
        raise InputError(_DAMAGED)
    return text
