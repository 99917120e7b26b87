"""A bug, signatures and the commands' reports as they read on a terminal."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from ingest.model import Bug, Cause, Change, Signature, Workaround
from kb.render.facts import counted, post_name, private_tag
from kb.render.recorded import run_lines
from kb.render.terminal import labelled, one_line, place, plain, styled, width, wrapped
from kb.results import CheckReport, Evaluation, FailureDetail, TrainReport
from kb.results.reports import BotReport, ReplayReport
from kb.store.privacy import Private

_MOST_SIGNATURES = 20
_CHANGE_LABELS = ("caused by", "fix", "proposed", "mention")

_LONGEST_LINE = 1000
_MEASURES = {
    "recall_at_1": "earlier bug ranked first",
    "recall_at_5": "in the top 5",
    "recall_at_10": "in the top 10",
    "caught_at_5_percent": "caught at 5% false alarms",
    "known_right": "rightly called known",
    "known_false": "fresh bugs called known",
}

_BOT_OUTCOMES = {
    ("none", False): "no comment; no bug that it may offer reaches the threshold",
    ("add", False): "dry run; --post would add this comment",
    ("edit", False): "dry run; --post would change its comment to this",
    ("add", True): "added this comment",
    ("edit", True): "changed its comment to this",
    ("keep", False): "its comment is up to date",
    ("cannot-edit", False): "its comment is out of date, and stays: this tracker cannot edit comments",
}


def bug_lines(bug: Bug, family: Sequence[Bug], in_ci: FailureDetail | None = None) -> Iterator[str]:
    private = Private.of(bug)
    yield styled(
        f"{one_line(bug.key)}{private_tag(bug.private)}  {one_line(bug.title or '(no title)', 1000)}",
        bold=True,
    )
    for label, text in _fields(bug):
        if text:
            yield from labelled(label, text)
    yield from _passages("cause", bug.causes, bug, private)
    for change in sorted(bug.changes, key=lambda change: _CHANGE_LABELS.index(_label(change))):
        yield from labelled(
            _label(change), one_line(change.url) + private_tag(private.covers(bug.key, change))
        )
        notes = change.state, change.release, _sentence(change)
        if note := ", ".join(filter(None, notes)):
            yield from labelled("", one_line(note), dim=True)
    yield from _passages("workaround", bug.workarounds, bug, private)
    for link in bug.links:
        yield from labelled("link", f"{link.kind.replace('_', ' ')} {link.target}")
    for relative in family:
        if relative.key != bug.key:
            name = relative.key + private_tag(relative.private)
            yield from labelled("family", one_line(f"{name} [{_state(relative)}] {relative.title or ''}"))
    if in_ci:
        yield from run_lines(in_ci)
    for signature in bug.signatures[:_MOST_SIGNATURES]:
        yield from labelled(
            "signature", one_line(signature.text) + private_tag(private.covers(bug.key, signature))
        )
    if len(bug.signatures) > _MOST_SIGNATURES:
        yield from labelled("", f"and {len(bug.signatures) - _MOST_SIGNATURES} more; --json lists them")
    for field in bug.fields:
        yield from _post(field.name, field.text)
    if bug.description:
        yield from _post("Description", bug.description)
    for number, comment in enumerate(bug.comments, 1):
        head = f"Comment {comment.number or number}", comment.author, _day(comment.created)
        yield from _post(
            "  ".join(filter(None, (*head, "private" if comment.private else None))), comment.text
        )


def _fields(bug: Bug) -> Iterator[tuple[str, str | None]]:
    inferred = {(fact.field, fact.value) for fact in bug.inferred}

    def listed(name: str) -> str:
        return ", ".join(f"{v} (from prose)" if (name, v) in inferred else v for v in getattr(bug, name))

    yield "address", bug.url
    yield "status", _state(bug)
    yield "product", bug.product
    yield "component", listed("components")
    yield "affects", listed("versions")
    yield "last good", listed("last_good")
    yield "target", listed("target_releases")
    yield "fixed in", listed("fixed_in")
    yield "advisory", listed("advisories")
    yield "severity", bug.severity
    yield "keywords", listed("keywords")
    yield "reported", " by ".join(filter(None, (_day(bug.created), bug.reporter)))
    yield "closed", _day(bug.closed)
    yield "assignee", bug.assignee
    yield (
        "attached",
        ", ".join(attachment.name + private_tag(attachment.private) for attachment in bug.attachments),
    )


def _passages(
    label: str, passages: Sequence[Cause | Workaround], bug: Bug, private: Private
) -> Iterator[str]:
    for passage in passages:
        yield from labelled(label, passage.text + private_tag(private.covers(bug.key, passage)))
        if where := passage.source or post_name(bug.comment_number(passage.comment)):
            yield from labelled("", one_line(where), dim=True)


def _label(change: Change) -> str:
    if change.proposed:
        return "proposed"
    return "caused by" if change.role == "cause" else change.role


def _sentence(change: Change) -> str | None:
    """The words that gave the change its role, where they are more than its address."""
    return f'"{change.evidence}"' if change.inferred and change.evidence not in (None, change.url) else None


def _state(bug: Bug) -> str:
    return " ".join(filter(None, (bug.status, bug.resolution)))


def _day(moment: datetime | None) -> str | None:
    return moment.date().isoformat() if moment else None


def _post(head: str, text: str) -> Iterator[str]:
    columns = width()
    yield ""
    yield styled(one_line(head), bold=True)
    yield from (f"  {line}".rstrip() for line in wrapped(text, columns and columns - 2))


def evaluation_lines(result: Evaluation) -> Iterator[str]:
    asked = f"{counted(result.duplicates, 'duplicate')} and {counted(result.fresh, 'fresh bug')}"
    yield f"{asked}, each looked up among the bugs filed before it\n"
    yield styled(f"{'':26}{'bugkb':>8}{'TF-IDF':>8}", bold=True)
    for name, label in _MEASURES.items():
        shares = (getattr(scores, name) for scores in (result.bugkb, result.tfidf))
        yield f"{label:26}" + "".join(f"{'-':>8}" if share is None else f"{share:8.1%}" for share in shares)


def training_lines(report: TrainReport) -> Iterator[str]:
    yield plain(report.reason)
    if report.default_score is not None and report.trained_score is not None:
        yield (
            f"Mean reciprocal rank on the latest {report.held_out:,} of {report.duplicates:,} duplicates:"
            f" {report.default_score:.3f} with the default weights, {report.trained_score:.3f} refitted."
        )


def check_lines(report: CheckReport, db: str) -> Iterator[str]:
    state = styled("ok", fg="green", bold=True) if report.ok else styled("FAULTY", fg="red", bold=True)
    yield f"{state}  {plain(db)}: format {report.format}, {counted(report.bugs, 'bug')}"
    yield from (f"  {plain(fault)}" for fault in report.faults)
    if report.outdated_rules:
        yield "  made with other extraction rules than today's; run `bugkb reindex`"
    if report.outdated_ranker:
        yield "  its trained ranker no longer fits, so the shipped one is used; run `bugkb train`"
    for source in report.sources:
        yield f"  {one_line(source.label)}: {_age(source.age_hours)}"


def _age(hours: float | None) -> str:
    if hours is None:
        return "no sync has finished yet"
    if hours < 1:
        return "synced less than an hour ago"
    age = counted(round(hours), "hour") if hours < 48 else counted(round(hours / 24), "day")
    return f"synced {age} ago"


def masking_steps(signature: Signature) -> list[dict[str, str]]:
    from ingest.logs import explain_signature

    return [{"rule": rule, "text": text} for rule, text in explain_signature(signature)]


def signature_lines(signatures: Iterable[Signature], explain: bool) -> Iterator[str]:
    for signature in signatures:
        text = styled(one_line(signature.text, _LONGEST_LINE), bold=explain)
        where = styled(f"[{place(signature.file, signature.line)}]", dim=True)
        yield f"{signature.count:>5}x  {text}  {where}"
        if explain:
            rows = [
                ("as written", signature.sample),
                *((s["rule"], s["text"]) for s in masking_steps(signature)),
            ]
            room = max(len(rule) for rule, _ in rows)
            for rule, text in rows:
                yield f"        {styled(rule.ljust(room), dim=True)}  {one_line(text, _LONGEST_LINE)}"
            yield ""


def bot_lines(report: BotReport) -> Iterator[str]:
    yield f"{styled(one_line(report.issue), bold=True)}: {_BOT_OUTCOMES[report.action, report.posted]}"
    if report.action in ("add", "edit"):
        yield from ("", plain(report.comment), "")


def replay_lines(report: ReplayReport) -> Iterator[str]:
    yield f"{counted(report.bugs, 'bug')}, each looked up among those filed before it"
    yield f"{report.duplicates:,} of them had an earlier bug in their family\n"
    yield styled(f"{'threshold':>9}{'comments':>10}{'right':>7}{'share right':>13}{'caught':>8}", bold=True)
    for row in report.thresholds:
        right = f"{row.right / row.comments:.0%}" if row.comments else "-"
        caught = f"{row.right / report.duplicates:.1%}" if report.duplicates else "-"
        mark = "  <- in use" if row.threshold == report.threshold else ""
        yield f"{row.threshold:>9g}{row.comments:>10,}{row.right:>7,}{right:>13}{caught:>8}{mark}"
    yield "\nA comment counts as right only if the tracker links the two bugs. More may be right."
