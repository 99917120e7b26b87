"""Gradle, and the Kotlin compiler that it runs."""

from collections.abc import Iterator

from ingest.logs.model import Join, LogLine, Marker, RecordKind, Tool
from ingest.logs.tools.builds import paragraph


def _join_failure(first: LogLine, below: Iterator[LogLine]) -> tuple[str, int]:
    """Gradle gives the failure under a heading, and each error inside it on a line that begins with >."""
    is_heading = first.written.rstrip().endswith(":")
    errors: list[str] = []
    for line in paragraph(below) if is_heading else paragraph(below, first):
        is_inner_error = f"> {line.content[:10]}" in line.written and not line.content.startswith("Task :")
        if errors and not is_inner_error:
            break
        errors.append(line.content.rstrip(".:"))
    if not errors:
        return first.written, 0
    return f"* What went wrong: {': '.join(errors)}", len(errors) if is_heading else len(errors) - 1


GRADLE = Tool(
    cues={
        "went wrong": r"(?i:what went wrong) ?:",
        "kt, kts": r"e: \S+\.kts?:",
        "standard": r"STANDARD_OUT",
        "passed": r"PASSED",
    },
    joins=(
        Join(":", r"\* What went wrong:$", _join_failure),
        Join(".", r"Execution failed for task '[^']++'\.$", _join_failure),
    ),
    headings=("* What went",),
    markers=(
        # CheckTest > rejects() STANDARD_ERROR
        Marker(r"(?P<name>\S++ > .{1,200}) STANDARD_(?:OUT|ERROR)$", RecordKind.SECTION),
        Marker(r"(?P<name>\S++ > .{1,200}) PASSED$", RecordKind.HARMLESS),
    ),
    aftermath=(
        r"FAILURE: Build (?:failed|completed) with",
        r"Task :\S++ FAILED$",
        r"\d++ tests? completed, \d",
        r"(?:\* What went wrong: )?Execution failed for task .*"
        r"(?:There were failing tests|Compilation (?:failed|error))",
    ),
    lead_ins=(
        r"\* what went wrong\s?:(?:\s++|$)",
        r"e: \S{1,300}\.kts?:(?:\d++:\d++| \(\d++, \d++\):) ",  # e: file:///src/App.kt:12:5
    ),
)
