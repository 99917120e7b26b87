"""What a bug's prose implies: links, the roles of changes, versions, how it ended, causes, workarounds."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ingest.facts.causes import find_causes
from ingest.facts.changes import find_changes
from ingest.facts.citations import find_citations
from ingest.facts.fields import (
    causes_in_fields,
    changes_in_fields,
    find_attachments,
    find_product_and_component,
    signatures_in_fields,
    versions_in_fields,
    workarounds_in_fields,
)
from ingest.facts.links import find_links
from ingest.facts.outcome import find_advisories, find_closing, find_reopened, find_unfixed_closing
from ingest.facts.releases import find_reverted_in, find_versions
from ingest.facts.thread import ThreadText
from ingest.facts.workarounds import find_workarounds
from ingest.model import LIST_FIELDS, OVERRULED, REOPENED, REVERTED, Bug, Inference
from ingest.state import State, is_reopened, state_of

__all__ = ["RULES_VERSION", "add_facts", "each_change_once", "signatures_in_fields", "strip_facts"]

RULES_VERSION = 3
"""Raised whenever the same text would give other facts."""

_MARKED_FIELDS = ("links", "changes", "attachments", "workarounds", "causes")
_NO_FIELDS = {OVERRULED, REOPENED, REVERTED}
"""These inferences fill no field of the bug."""


def add_facts(bug: Bug) -> Bug:
    """The bug with what its fields and prose imply. `strip_facts` gives back what it stated."""
    bug = strip_facts(bug)
    thread = ThreadText(bug)
    citations, cited_changes = find_citations(thread)
    links = find_links(thread, citations)
    closing = find_closing(thread, links)
    resolution = next((fact.value for fact in closing if fact.field == "resolution"), bug.resolution)
    state = state_of(bug.status, resolution)
    if resolution not in (None, bug.resolution, "DUPLICATE"):
        # It was closed another way after the duplicate note.
        links = [replace(link, kind="mentions") if link.kind == "duplicate_of" else link for link in links]
    unfixed = find_unfixed_closing(thread, links) if state is State.FIXED else []
    reopened = list(find_reopened(thread))
    listed = list(changes_in_fields(bug))
    changes, reverts = find_changes(thread, cited_changes, State.UNKNOWN if unfixed else state, listed)
    if unfixed and any(change.role == "fix" for change in changes):
        unfixed = []
    state = state_of(bug.status, unfixed[0].value) if unfixed else state
    if unfixed and state is State.DUPLICATE:
        # A duplicate's master need not be called one, as in "we track this in #31".
        links = find_links(ThreadText(replace(bug, resolution="DUPLICATE")), citations)
    inferences = [
        *closing,
        *find_advisories(thread, state),
        *versions_in_fields(bug),
        *find_versions(thread, state, is_reopened=bool(reopened) or is_reopened(bug.status)),
        *find_product_and_component(thread),
    ]
    workarounds = workarounds_in_fields(bug)
    found: dict[str, Sequence[object]] = {
        "links": links,
        "changes": changes,
        "attachments": find_attachments(thread),
        "workarounds": [*workarounds, *find_workarounds(thread, workarounds)],
        "causes": [*causes_in_fields(bug), *find_causes(thread)],
    }
    values: dict[str, Any] = {name: (*getattr(bug, name), *new) for name, new in found.items() if new}
    facts = [*unfixed, *reopened, *find_reverted_in(thread, reverts), *_not_yet_stated(bug, inferences)]
    for name in {fact.field for fact in facts} - _NO_FIELDS:
        new = [fact.value for fact in facts if fact.field == name]
        values[name] = (*getattr(bug, name), *new) if name in LIST_FIELDS else new[0]
    if facts:
        values["inferred"] = facts
    return replace(bug, **values) if values else bug


def strip_facts(bug: Bug) -> Bug:
    """The bug as its source stated it."""
    values: dict[str, Any] = {
        name: [item for item in items if not _is_derived(item)]
        for name in _MARKED_FIELDS
        if (items := getattr(bug, name)) and any(map(_is_derived, items))
    }
    overruled = next((fact.value for fact in bug.inferred if fact.field == OVERRULED), None)
    for name in {fact.field for fact in bug.inferred} - _NO_FIELDS:
        held = getattr(bug, name)
        found = {fact.value for fact in bug.inferred if fact.field == name}
        if name in LIST_FIELDS:
            values[name] = [value for value in held if value not in found]
        elif held in found:
            values[name] = overruled if name == "resolution" else None
    if bug.inferred:
        values["inferred"] = ()
    return replace(bug, **values) if values else bug


def each_change_once(bug: Bug) -> Bug:
    """Where the source only links a change, the role that the thread gives it takes the link's place."""
    changes = {change.url: change for change in bug.changes}
    return bug if len(changes) == len(bug.changes) else replace(bug, changes=list(changes.values()))


def _is_derived(item: Any) -> bool:
    return bool(item.inferred or getattr(item, "source", None))


def _not_yet_stated(bug: Bug, inferences: list[Inference]) -> list[Inference]:
    facts: dict[tuple[str, str], Inference] = {}
    for fact in inferences:
        held = getattr(bug, fact.field)
        is_new = fact.value not in held if fact.field in LIST_FIELDS else held is None
        if is_new:
            facts.setdefault((fact.field, fact.value), fact)
    return list(facts.values())
