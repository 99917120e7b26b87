"""All the work on one bug that needs no database, so that it can run on every core."""

import hashlib
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Literal

from ingest import facts, logs
from ingest.bot_mark import without_bot_text
from ingest.model import Bug, Signature
from ingest.redact import redact_bug
from kb.index.document import Document, documents_of
from kb.intake.admission import in_whole_seconds
from kb.intake.merge import is_another_bug, is_dated_before, is_newer, merge
from kb.intake.screening import RESTRICTED, Screening, ScreeningTerms
from kb.store.corrections import Correction, correct
from kb.store.privacy import Withheld
from kb.store.writing import BugRows, to_rows

Origin = Literal["source", "caller", "supplement"]
"""A copy from a source must show that it is newer; a caller's is, unless dated earlier; a supplement adds."""

_MOST_SIGNATURES = 2000


@dataclass
class Job:
    key: str
    copies: list[Bug]
    """None at all asks for the stored bug to be worked out again."""
    origin: Origin = "source"
    read_tracker: str = ""
    """The tracker's name before any alias, which lets a merge of trackers be undone."""
    may_refuse: bool = False
    terms: ScreeningTerms | None = None
    """None for copies that come from the base itself, and so need no screening."""
    bug_id: int | None = None
    revision: int | None = None
    stored: Bug | None = None
    seen: set[int] = field(default_factory=set)
    corrections: list[Correction] = field(default_factory=list)
    withheld: Withheld = field(default_factory=dict)


@dataclass
class Prepared:
    digests: list[int]
    secrets: int
    content: tuple[BugRows, Document] | None
    """None where the stored bug stays as it is."""
    changed: bool = True
    refused: bool = False
    """The key is held by another bug."""
    withheld: Withheld | None = None
    """None where it stays as it is."""
    left_out: Counter[str] = field(default_factory=Counter)
    removed: Counter[str] = field(default_factory=Counter)

    has_erased: bool = False

    @property
    def is_kept_out(self) -> bool:
        return RESTRICTED in self.left_out


def prepare_all(jobs: list[Job]) -> list[Prepared]:
    """Each step is taken for all bugs before the next, which keeps its code in the processor's caches."""
    merged = [_merged(job) for job in jobs]
    due = [(job, result, stated) for job, (result, stated) in zip(jobs, merged, strict=True) if stated]
    # Corrected before extraction too, which takes fixed-in versions from the changes that are fixes.
    bugs = [facts.each_change_once(facts.add_facts(_with_roles(bug, job))) for job, _, bug in due]
    bugs = [correct(bug, job.corrections) for bug, (job, _, _) in zip(bugs, due, strict=True)]
    bugs = [_with_signatures(bug, job.corrections) for bug, (job, _, _) in zip(bugs, due, strict=True)]
    documents = documents_of(bugs)
    for (_, result, stated), bug, indexed in zip(due, bugs, documents, strict=True):
        result.content = to_rows(bug, stated), indexed
    return [result for result, _ in merged]


def _with_roles(bug: Bug, job: Job) -> Bug:
    """A withdrawn passage is looked for only once all passages have been found."""
    return correct(bug, [correction for correction in job.corrections if not correction.is_of_passage])


def _merged(job: Job) -> tuple[Prepared, Bug | None]:
    """The result as yet without content, and the bug as its sources state it if it must be written."""
    result = Prepared([], 0, None, changed=False)
    screening = job.terms and Screening(job.terms, dict(job.withheld), result.left_out, result.removed)
    stated = job.stored
    for raw in job.copies:
        redacted, secrets = redact_bug(without_bot_text(in_whole_seconds(raw)))
        is_doubtful = (
            job.may_refuse and job.origin == "source" and stated and is_another_bug(redacted, stated)
        )
        if is_doubtful and _digest(redacted) not in job.seen:
            return Prepared([], 0, None, changed=False, refused=True), None
        screened, copy = screening.screen(stated, redacted) if screening else (stated, redacted)
        if screening and screening.withheld != job.withheld:
            result.withheld = screening.withheld
        result.has_erased = bool(screening and screening.has_erased)
        if copy is None:
            return result, None
        result.secrets += secrets
        digest = _digest(copy)
        if job.origin != "supplement":
            result.digests.append(digest)
        # A copy that was merged before may now give back what was taken from the bug meanwhile.
        has_news = digest not in job.seen or result.withheld is not None or screened != stated
        if screened is None:
            stated = copy
        elif job.origin != "source":
            stated = merge(screened, copy, newer=not is_dated_before(copy, screened))
        elif has_news:
            stated = merge(screened, copy, newer=is_newer(copy, screened))
    assert stated is not None
    if not job.copies:
        stated, result.secrets = redact_bug(stated)
    result.changed = stated != job.stored
    if job.copies and job.stored and not result.changed and stated.complete == job.stored.complete:
        return result, None
    return result, stated


def _digest(bug: Bug) -> int:
    """The thread is hashed as it is, since `repr` is slow on long texts."""
    stamps = [(c.author, c.created and c.created.timestamp(), c.number, c.private) for c in bug.comments]
    rest = vars(bug) | {
        "description": bug.description is None,
        "comments": stamps,
        "complete": sorted(bug.complete),
    }
    text = "\0".join((repr([*rest.values()]), *bug.thread()))
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=7).digest(), "big")


def _with_signatures(bug: Bug, corrections: list[Correction]) -> Bug:
    found = [Signature(c.signature, c.value) for c in corrections if c.kind == "means" and c.signature]
    for place, text in enumerate(bug.thread()):
        found += [replace(signature, comment=place) for signature in logs.find_signatures(text)]
    found += facts.signatures_in_fields(bug)
    for attachment in bug.attachments:
        found += [replace(s, file=attachment.name) for s in logs.find_signatures(attachment.text or "")]
        found += attachment.signatures
    signatures = logs.merge_signatures(found)[:_MOST_SIGNATURES]
    return replace(bug, signatures=signatures) if signatures or bug.signatures else bug
