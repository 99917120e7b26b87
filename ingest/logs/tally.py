"""Counts the distinct signatures of a text or a bundle, in bounded memory."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ingest.logs.likeness import causes
from ingest.logs.model import FAILED_SPEC, SCRIPT, SPEC, TASK, LogRecord, Occurrence, RecordKind
from ingest.logs.tools import plain_line
from ingest.model import Signature

MAX_SIGNATURES = 20_000
SAMPLE_CHARS = 1000
MAX_OPEN_SECTIONS = 200
"""Tests that run in parallel each have a section open."""


@dataclass(slots=True)
class Tallied:
    """A signature while it is being counted."""

    sample: str
    line: int
    file: str | None
    frames: tuple[str, ...] | None = None
    """None for an error that is no trace."""
    count: int = 0

    def signature(self, text: str) -> Signature:
        kind: Literal["error", "trace"] = "error" if self.frames is None else "trace"
        return Signature(text, self.sample, kind, self.frames or (), None, self.file, self.line, self.count)


class SignatureTally:
    def __init__(self) -> None:
        self._entries: dict[str, Tallied] = {}
        self.file: str | None = None
        """The file that is being read."""
        self.section: dict[str, int] | None = None
        """Notes what is counted in the current section, so that it can be taken back."""

    def count_again(self, text: str) -> bool:
        """Counts one more occurrence, if there was an earlier one."""
        if known := self._entries.get(text):
            known.count += 1
            if self.section is not None and len(self.section) < MAX_SIGNATURES:
                self.section[text] = self.section.get(text, 0) + 1
        return known is not None

    def add(
        self,
        text: str,
        sample: Sequence[Occurrence],
        frames: tuple[str, ...] | None = None,
        line: int = 0,
    ) -> None:
        if text not in self._entries:
            pieces = dict.fromkeys((seen.number, _as_written(seen)) for seen in sample)
            written = "\n".join(piece for _, piece in pieces).strip()[:SAMPLE_CHARS]
            self._put(text, Tallied(written, line or sample[0].number, self.file, frames))
        self.count_again(text)

    def absorb(self, later: "SignatureTally") -> list[Tallied]:
        """Adds the tally of a later part of the input, and gives the entries that are new."""
        new = []
        for text, entry in later._entries.items():
            if known := self._entries.get(text):
                known.count += entry.count
            else:
                self._put(text, entry)
                new.append(entry)
        return new

    def _put(self, text: str, entry: Tallied) -> None:
        if len(self._entries) >= MAX_SIGNATURES:
            self._make_room()
        self._entries[text] = entry

    def retract(self, text: str, times: int = 1) -> None:
        """Takes back what later lines showed to be the head of a trace, or harmless."""
        if entry := self._entries.get(text):
            entry.count -= times
            if self.section and text in self.section:
                self.section[text] -= times
            if entry.count <= 0:
                del self._entries[text]

    def _make_room(self) -> None:
        """Drops a quarter, from the middle of the files that have most: first and last errors matter most."""
        by_file: dict[str | None, list[str]] = {}
        for text, entry in self._entries.items():
            by_file.setdefault(entry.file, []).append(text)
        depth = {text: min(n, len(own) - 1 - n) for own in by_file.values() for n, text in enumerate(own)}
        for text in sorted(depth, key=depth.__getitem__)[MAX_SIGNATURES * 3 // 4 :]:
            del self._entries[text]

    def signatures(self) -> list[Signature]:
        """The signatures, in order of first appearance."""
        found = [entry.signature(text) for text, entry in self._entries.items()]
        return _fold_quotations(found) if len(found) > 1 else found


class Sections:
    """Takes back the errors of a section that proves harmless. One whose end is missing keeps them."""

    def __init__(self, tally: SignatureTally) -> None:
        self._tally = tally
        self._open: dict[str, dict[str, int]] = {}
        self._current = ""

    def take(self, record: LogRecord) -> None:
        if record.text == SPEC and self._current == FAILED_SPEC:
            # This is the failed test's place once more, so its errors stay and no section begins.
            self._open.pop(SPEC, None)
            self.enter("")
        elif record.kind is RecordKind.HARMLESS:
            # An end without a name is that of the current test.
            name = record.text or ("" if self._current in (SCRIPT, TASK) else self._current)
            self.enter("")
            for text, times in self._open.pop(name, {}).items():
                self._tally.retract(text, times)
        else:
            self.enter(record.text, resume=record.kind is RecordKind.SECTION_RESUMED)

    def enter(self, name: str, resume: bool = False) -> None:
        """Makes a section the current one. Without a name, it only leaves the current one."""
        if name and not (resume and name in self._open):
            self._open[name] = {}
            if len(self._open) > MAX_OPEN_SECTIONS:
                del self._open[next(iter(self._open))]
        self._current = name
        self._tally.section = self._open.get(name)


def _as_written(seen: Occurrence) -> str:
    record = seen.record
    text = plain_line(seen.line.decode(errors="replace"))[record.start : record.end].strip()
    return text.rstrip("* ") if record.kind is RecordKind.TASK else text


def _is_quotation(signature: Signature) -> bool:
    return signature.sample.startswith(tuple("\"'“`")) and signature.sample.endswith(tuple("\"'”`"))


def _fold_quotations(signatures: list[Signature]) -> list[Signature]:
    """People quote the end of an error that they also paste: that is one error, not two."""
    quoted = {causes(one.text)[0]: one for one in signatures if _is_quotation(one)}
    if not quoted:
        return signatures
    folded = set()
    kept = []
    for signature in signatures:
        if not _is_quotation(signature):
            for key in causes(signature.text):
                if quotation := quoted.pop(key, None):
                    folded.add(quotation.text)
                    signature = replace(signature, count=signature.count + quotation.count)
        kept.append(signature)
    return [signature for signature in kept if signature.text not in folded]


def merge_signatures(signatures: Iterable[Signature]) -> list[Signature]:
    """One signature for each error, at its first place and with the counts summed."""
    merged: dict[str, Signature] = {}
    for signature in signatures:
        known = merged.get(signature.text)
        merged[signature.text] = replace(known, count=known.count + signature.count) if known else signature
    return _fold_quotations(list(merged.values()))
