"""What a sync reports."""

from dataclasses import dataclass, field

from kb.results.reports import IngestReport


@dataclass(frozen=True)
class SyncReport(IngestReport):
    attachments: int = 0
    """How many were read."""
    gone: list[str] = field(default_factory=list)
    """The keys of the held bugs that a full sync found deleted or hidden, and of all that it pruned."""
    pruned: int = 0
