"""The distinct failures of a run, from its test reports, its cluster bundles and its logs."""

from ingest.runs.asides import asides
from ingest.runs.cluster import Readable
from ingest.runs.collector import Reports
from ingest.runs.folding import failures_in
from ingest.runs.incidents import (
    SAYS_SOMETHING,
    TELLING,
    Environment,
    FailureKind,
    Incident,
    Reported,
    without_middle,
)
from ingest.runs.junit import as_files

__all__ = [
    "SAYS_SOMETHING",
    "TELLING",
    "Environment",
    "FailureKind",
    "Incident",
    "Readable",
    "Reported",
    "Reports",
    "as_files",
    "asides",
    "failures_in",
    "without_middle",
]
