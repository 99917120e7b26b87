"""bugkb: is this failure already known, and what do I do about it?

The names here are the public interface. docs/api.md describes them.
"""

from ingest.errors import BugkbError, InputError, LimitError, SyncError
from ingest.limits import QUERY_CHARS
from ingest.model import (
    Attachment,
    Bug,
    Cause,
    Change,
    Comment,
    Field,
    Inference,
    Link,
    Problem,
    Signature,
    Workaround,
)
from kb.base import KnowledgeBase
from kb.errors import AmbiguousBugError, BusyError, ConflictError, DatabaseError, UnknownBugError
from kb.results import (
    Answer,
    CheckReport,
    Environment,
    Evaluation,
    Evidence,
    Failure,
    FailureReport,
    FamilyCause,
    FamilyChange,
    FamilyFacts,
    FamilyWorkaround,
    File,
    History,
    IngestReport,
    Match,
    Progress,
    QueryError,
    RecordedRun,
    RecurringFailure,
    Scores,
    SourceStatus,
    SyncReport,
    TrainReport,
    Verdict,
)
from kb.results.answer import Explanation
from kb.results.brief import BriefAnswer, BriefBug, BugPage, BugSummary
from kb.results.draft import Draft
from kb.results.reports import BotAction, BotReport, ReplayReport, ThresholdScore
from kb.signatures import SignatureReport, as_text, read_signatures
from kb.store.corrections import Correction
from kb.store.privacy import Private

__all__ = [
    "QUERY_CHARS",
    "AmbiguousBugError",
    "Answer",
    "Attachment",
    "BotAction",
    "BotReport",
    "BriefAnswer",
    "BriefBug",
    "Bug",
    "BugPage",
    "BugSummary",
    "BugkbError",
    "BusyError",
    "Cause",
    "Change",
    "CheckReport",
    "Comment",
    "ConflictError",
    "Correction",
    "DatabaseError",
    "Draft",
    "Environment",
    "Evaluation",
    "Evidence",
    "Explanation",
    "Failure",
    "FailureReport",
    "FamilyCause",
    "FamilyChange",
    "FamilyFacts",
    "FamilyWorkaround",
    "Field",
    "File",
    "History",
    "Inference",
    "IngestReport",
    "InputError",
    "KnowledgeBase",
    "LimitError",
    "Link",
    "Match",
    "Private",
    "Problem",
    "Progress",
    "QueryError",
    "RecordedRun",
    "RecurringFailure",
    "ReplayReport",
    "Scores",
    "Signature",
    "SignatureReport",
    "SourceStatus",
    "SyncError",
    "SyncReport",
    "ThresholdScore",
    "TrainReport",
    "UnknownBugError",
    "Verdict",
    "Workaround",
    "as_text",
    "read_signatures",
]
