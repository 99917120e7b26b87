"""Log signatures: errors and traces with all that varies between runs masked.

Bugs and queries pass through the same steps. `cues` picks the lines that may matter, `joining` makes whole
records of them, `records` reads those, `traces` assembles their frames, and `tally` counts the signatures.
What the steps know of each tool is declared in `tools`. docs/signatures.md describes the results.
"""

from collections.abc import Iterator

from ingest.limits import LINE_CHARS
from ingest.logs.extractor import find_signatures
from ingest.logs.likeness import Likeness, causes, compare
from ingest.logs.masks import mask_message, mask_steps
from ingest.logs.prose import split_prose
from ingest.logs.records import core_message
from ingest.logs.scanner import Scanner
from ingest.logs.stock import informativeness
from ingest.logs.tally import merge_signatures
from ingest.logs.tools import Trail, read_frame, unwrap, without_envelopes
from ingest.model import Signature

__all__ = [
    "RULES_VERSION",
    "Likeness",
    "Scanner",
    "causes",
    "compare",
    "explain_signature",
    "find_signatures",
    "informativeness",
    "mask",
    "merge_signatures",
    "messages",
    "split_prose",
]

RULES_VERSION = 3
"""Raised whenever a change of rules or word lists changes a signature's text."""
_MAX_PASSES = 20


def mask(line: str) -> str:
    """One record, error or not, without its prefixes and with all that varies masked. Idempotent."""
    text = line[:LINE_CHARS]
    # Masking can uncover another prefix.
    for _ in range(_MAX_PASSES):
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


def explain_signature(signature: Signature) -> Trail:
    """Replays the rules on a signature's sample. Gives each rule that acted, with the text after it."""
    trail: Trail = []
    header = next((line for line in signature.sample.split("\n") if not read_frame(unwrap(line)[0])), "")
    message = unwrap(header, trail)[0]
    if (core := core_message(message)[0]) != message:
        trail.append(("lead-in", core))
    trail += mask_steps(core)
    if (trail[-1][1] if trail else header) != signature.text:
        trail.append(("frames" if signature.kind == "trace" else "extract", signature.text))
    return trail
