"""What callers do with a text that is held in memory."""

from collections.abc import Iterator
from dataclasses import dataclass

from ingest.limits import LINE_CHARS
from ingest.logs.envelopes import without_envelopes
from ingest.logs.extractor import Caches, Extractor
from ingest.logs.frames import read_frame
from ingest.logs.masks import mask_message, mask_steps
from ingest.logs.prefixes import Steps
from ingest.logs.records import core_message, unwrap
from ingest.logs.segments import line_break_of, with_plain_breaks
from ingest.logs.tally import Tally
from ingest.model import JsonRecord, Signature

REPETITIVE_CHARS = 20_000
"""From this size on, remembering the shapes of lines saves more than it costs."""
MAX_PASSES = 20


def find_signatures(text: str) -> list[Signature]:
    """The distinct errors and traces in any text, in order of first appearance."""
    tally = Tally()
    extractor = Extractor(tally, None, Caches() if len(text) > REPETITIVE_CHARS else None)
    encoded = text.encode(errors="replace")
    extractor.feed(with_plain_breaks(encoded, line_break_of(encoded)), last=True)
    return tally.signatures()


def mask(line: str) -> str:
    """One record, error or not, without its prefixes and with all that varies masked. Idempotent."""
    text = line[:LINE_CHARS]
    # Masking can uncover another prefix.
    for _ in range(MAX_PASSES):
        message = unwrap(text)[0]
        masked = mask_message(core_message(message)[0] or message)
        if masked == text:
            break
        text = masked
    return text


def messages(text: str) -> Iterator[tuple[int, str]]:
    """The number and the unmasked message of every line that has one."""
    for number, line in enumerate(without_envelopes(text.encode(errors="replace")).decode().split("\n"), 1):
        if line and (message := unwrap(line[:LINE_CHARS])[0]):
            yield number, message


@dataclass(frozen=True)
class Step(JsonRecord):
    rule: str
    text: str
    """The record after the rule."""


@dataclass(frozen=True)
class Explanation(JsonRecord):
    signature: Signature
    steps: tuple[Step, ...]


def explain_signature(signature: Signature) -> Explanation:
    """Replays the rules on a signature's sample."""
    steps: Steps = []
    lines = signature.sample.split("\n")
    header = next((line for line in lines if not read_frame(unwrap(line)[0])), "")
    message = unwrap(header, steps)[0]
    if (core := core_message(message)[0]) != message:
        steps.append(("lead-in", core))
    steps += mask_steps(core)
    if (steps[-1][1] if steps else header) != signature.text:
        steps.append(("frames" if signature.kind == "trace" else "extract", signature.text))
    return Explanation(signature, tuple(Step(*step) for step in steps))


def explain(text: str) -> list[Explanation]:
    """The signatures of a text, each with the rules that made it."""
    return [explain_signature(signature) for signature in find_signatures(text)]
