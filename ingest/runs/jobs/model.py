"""A CI job, as its log shows it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from ingest.logs import find_signatures
from ingest.logs.console import without_colours
from ingest.model import Signature


@dataclass(frozen=True, eq=False)
class Step:
    """A step that failed. All its texts are redacted."""

    file: str | None
    name: str
    span: range
    """The numbers of its lines in the log."""
    lines: list[str]
    """Its output as it was shown, in its colours. Of a long step, only the last lines are kept."""
    ending: str = ""
    """The line in which the service says that it failed."""
    ending_line: int = 0
    was_stopped: bool = False
    """Whether `ending` gives the reason, as for a time limit."""

    @property
    def first_line(self) -> int:
        """The number of the first of `lines`."""
        return self.span.stop - len(self.lines)

    @cached_property
    def text(self) -> str:
        return without_colours("\n".join(self.lines))

    @cached_property
    def errors(self) -> list[Signature]:
        """The errors in `lines`, at their places in the log."""
        above = self.first_line - 1
        found = find_signatures(self.text, may_be_wrapped=False)
        return [replace(error, file=self.file, line=above + (error.line or 1)) for error in found]

    def keeps(self, file: str | None, line: int | None) -> bool:
        """Whether a place in the input is one of `lines`."""
        return file == self.file and self.first_line <= (line or 0) < self.span.stop


@dataclass(frozen=True)
class JobLog:
    file: str | None
    failed_steps: list[Step]
    """Empty if the job passed."""

    def errors(self, scanned: Iterable[Signature]) -> list[Signature]:
        """The errors of the failed steps. Those of the whole log stand in for lines that were not kept."""
        dropped = [range(step.span.start, step.first_line) for step in self.failed_steps]
        early = {error.text: error for error in scanned if any(error.line in lines for lines in dropped)}
        kept = [error for step in self.failed_steps for error in step.errors if error.text not in early]
        return [*early.values(), *kept]

    def only_failed_steps(self, log: str) -> str:
        """The log with all other lines left empty, so that each keeps its number."""
        lines = log.split("\n")
        kept = [""] * len(lines)
        for step in self.failed_steps:
            own = slice(step.span.start - 1, step.span.stop - 1)
            kept[own] = lines[own]
        return "\n".join(kept).rstrip("\n")
