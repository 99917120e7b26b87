"""Log signatures: errors and traces with all that varies between runs masked.

Bugs and queries pass through the same rules. docs/signatures.md lists them.
"""

from ingest.logs.likeness import Likeness, causes, compare
from ingest.logs.prose import split_prose
from ingest.logs.scanner import Scanner, scan_stream
from ingest.logs.stock import informativeness
from ingest.logs.tally import merge_signatures
from ingest.logs.text import Explanation, Step, explain, explain_signature, find_signatures, mask, messages

RULES_VERSION = 2
"""Raised whenever a change of rules or word lists changes a signature's text."""

__all__ = [
    "RULES_VERSION",
    "Explanation",
    "Likeness",
    "Scanner",
    "Step",
    "causes",
    "compare",
    "explain",
    "explain_signature",
    "find_signatures",
    "informativeness",
    "mask",
    "merge_signatures",
    "messages",
    "scan_stream",
    "split_prose",
]
