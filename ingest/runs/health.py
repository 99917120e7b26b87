"""What a must-gather says of its cluster as a whole."""

from dataclasses import dataclass

from ingest.model import JsonRecord


@dataclass(frozen=True)
class ClusterHealth(JsonRecord):
    healthy: bool | None
    """None if nothing was found wrong, but some file could not be read."""
    warnings: int
    """How many alerts fire that only warn. A cluster that has them is still healthy."""
    checked: list[str]
    """What the bundle showed, as in "31 operators"."""
    all_logs: bool
    """Whether every log was scanned."""

    @property
    def summary(self) -> str:
        """Whole sentences for an answer's reason. Where the cluster is not healthy, its failures say it."""
        if self.healthy is False:
            return ""
        first = ", ".join(self.checked[:-1])
        parts = " and ".join(filter(None, (first, *self.checked[-1:])))
        warnings = f"{self.warnings} warning alert{'s' if self.warnings > 1 else ''}"
        exception = f", apart from {warnings}" if self.warnings else ""
        logs = "" if self.all_logs else " Its logs were not scanned; --all-logs scans them."
        if self.healthy:
            return f"The cluster is healthy: nothing is wrong with its {parts}{exception}.{logs}"
        return (
            f"Not all could be read. What was read of the cluster's {parts} shows no fault{exception}.{logs}"
        )
