"""The distinct failures of a run, from its test reports, its cluster bundles and its logs."""

from ingest.logs.reports.asides import asides
from ingest.logs.reports.collector import Reports
from ingest.logs.reports.folding import failures_in
from ingest.logs.reports.junit import as_files
from ingest.logs.reports.model import Environment, FailureKind, Incident, Reported
from ingest.logs.reports.tails import Readable

__all__ = [
    "Environment",
    "FailureKind",
    "Incident",
    "Readable",
    "Reported",
    "Reports",
    "as_files",
    "asides",
    "failures_in",
]
