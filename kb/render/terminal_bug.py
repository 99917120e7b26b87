"""One bug as it reads on a terminal."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from ingest.model import Bug, Cause, Change, Workaround
from kb.render.facts import origin
from kb.render.terminal import labelled, one_line, styled, width, wrapped
from kb.store.privacy import Private

_MOST_SIGNATURES = 20
_CHANGE_LABELS = ("caused by", "fix", "proposed", "mention")


def bug_lines(bug: Bug, family: Sequence[Bug]) -> Iterator[str]:
    private = Private.of(bug)
    yield styled(
        f"{one_line(bug.key)}{_tag(bug.private)}  {one_line(bug.title or '(no title)', 1000)}", bold=True
    )
    for label, text in _fields(bug):
        if text:
            yield from labelled(label, text)
    yield from _passages("cause", bug.causes, bug.key, private)
    for change in sorted(bug.changes, key=lambda change: _CHANGE_LABELS.index(_label(change))):
        yield from labelled(_label(change), one_line(change.url) + _tag(private.covers(bug.key, change)))
        notes = change.state, change.release, _sentence(change)
        if note := ", ".join(filter(None, notes)):
            yield from labelled("", one_line(note), dim=True)
    yield from _passages("workaround", bug.workarounds, bug.key, private)
    for link in bug.links:
        yield from labelled("link", f"{link.kind.replace('_', ' ')} {link.target}")
    for relative in family:
        if relative.key != bug.key:
            yield from labelled(
                "family",
                one_line(
                    f"{relative.key}{_tag(relative.private)} [{_state(relative)}] {relative.title or ''}"
                ),
            )
    for signature in bug.signatures[:_MOST_SIGNATURES]:
        yield from labelled("signature", one_line(signature.text) + _tag(private.covers(bug.key, signature)))
    if len(bug.signatures) > _MOST_SIGNATURES:
        yield from labelled("", f"and {len(bug.signatures) - _MOST_SIGNATURES} more; --json lists them")
    for field in bug.fields:
        yield from _post(field.name, field.text)
    if bug.description:
        yield from _post("Description", bug.description)
    for place, comment in enumerate(bug.comments, 1):
        head = f"Comment {comment.number or place}", comment.author, _day(comment.created)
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
    yield "attached", ", ".join(attachment.name + _tag(attachment.private) for attachment in bug.attachments)


def _tag(is_private: bool) -> str:
    return " [private]" if is_private else ""


def _passages(
    label: str, passages: Sequence[Cause | Workaround], key: str, private: Private
) -> Iterator[str]:
    for passage in passages:
        yield from labelled(label, passage.text + _tag(private.covers(key, passage)))
        if where := origin(passage, key):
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
