"""What the knowledge base answers. Each `to_dict()` is the JSON that the command line and HTTP give."""

import os
from collections.abc import Callable, Iterable
from typing import BinaryIO

from kb.results.answer import Answer, QueryError
from kb.results.matches import (
    Advice,
    Evidence,
    FamilyCause,
    FamilyChange,
    FamilyFacts,
    FamilyWorkaround,
    Match,
    Verdict,
)
from kb.results.reports import (
    CheckReport,
    Evaluation,
    IngestReport,
    Scores,
    SourceStatus,
    SyncReport,
    TrainReport,
)
from kb.results.runs import (
    Caught,
    ClusterHealth,
    Environment,
    Extract,
    Failure,
    FailureDetail,
    FailureReport,
    FailureState,
    Gate,
    History,
    MarkPreview,
    Rate,
    RecordedRun,
    RecurringFailure,
    Snippet,
)

File = str | os.PathLike[str] | BinaryIO

Progress = Callable[[int, int | None], None]
"""Called with the amount done and, where it is known, the total."""


def several(files: File | Iterable[File] | None) -> list[File]:
    """One path is as good as a list of one."""
    if isinstance(files, str | os.PathLike) or hasattr(files, "read"):
        return [files]  # type: ignore[list-item]
    return list(files or ())
