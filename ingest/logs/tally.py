"""Counts the distinct signatures of a text or a bundle, in bounded memory."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ingest.logs.likeness import causes
from ingest.logs.model import Occurrence
from ingest.model import Signature

MAX_SIGNATURES = 20_000
SAMPLE_CHARS, SAMPLE_LINES = 1000, 5
TEXT_FRAMES, KEPT_FRAMES = 3, 12


@dataclass(slots=True)
class Entry:
    sample: str
    line: int
    file: str | None
    frames: tuple[str, ...] | None = None
    """None for an error that is no trace."""
    count: int = 0

    def signature(self, text: str) -> Signature:
        kind: Literal["error", "trace"] = "error" if self.frames is None else "trace"
        return Signature(text, self.sample, kind, self.frames or (), None, self.file, self.line, self.count)


class Tally:
    def __init__(self) -> None:
        self._entries: dict[str, Entry] = {}
        self.section: dict[str, int] | None = None
        """Notes what is counted, so that it can be taken back."""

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
        file: str | None,
        frames: tuple[str, ...] | None = None,
        line: int = 0,
    ) -> None:
        if text not in self._entries:
            pieces = dict.fromkeys((seen.number, seen.sample()) for seen in sample)
            written = "\n".join(piece for _, piece in pieces).strip()[:SAMPLE_CHARS]
            self._put(text, Entry(written, line or sample[0].number, file, frames))
        self.count_again(text)

    def absorb(self, later: "Tally") -> list[Entry]:
        """Gives the entries that are new."""
        new = []
        for text, entry in later._entries.items():
            if known := self._entries.get(text):
                known.count += entry.count
            else:
                self._put(text, entry)
                new.append(entry)
        return new

    def _put(self, text: str, entry: Entry) -> None:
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
        """In order of first appearance."""
        found = [entry.signature(text) for text, entry in self._entries.items()]
        return _fold_quotations(found) if len(found) > 1 else found


def _is_quotation(signature: Signature) -> bool:
    return signature.sample.startswith(tuple("\"'“`")) and signature.sample.endswith(tuple("\"'”`"))


def _fold_quotations(signatures: list[Signature]) -> list[Signature]:
    """People quote the end of an error that they also paste: that is one error, not two."""
    quoted = {causes(one.text)[0]: one for one in signatures if _is_quotation(one)}
    if not quoted:
        return signatures
    folded, kept = set(), []
    for signature in signatures:
        if not _is_quotation(signature):
            for cause in causes(signature.text):
                if quotation := quoted.pop(cause, None):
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
