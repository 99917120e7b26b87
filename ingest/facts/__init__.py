"""What a bug's prose implies: links, the roles of changes, versions, how it ended, workarounds."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ingest.facts.changes import find_changes
from ingest.facts.citations import find_citations
from ingest.facts.details import find_attachments, find_product_and_component
from ingest.facts.links import find_links
from ingest.facts.outcome import find_advisories, find_closing
from ingest.facts.releases import find_versions
from ingest.facts.thread import Thread
from ingest.facts.workarounds import find_workarounds
from ingest.model import LIST_FIELDS, Bug, Inference
from ingest.state import state_of

__all__ = ["RULES_VERSION", "add_facts", "strip_facts"]

RULES_VERSION = 1
"""Raised whenever the same text would give other facts."""

_MARKED_FIELDS = ("links", "changes", "attachments", "workarounds")


def add_facts(bug: Bug) -> Bug:
    """The bug with what its prose implies, marked as inferred. Nothing that it states is changed."""
    bug = strip_facts(bug)
    thread = Thread(bug)
    citations, cited_changes = find_citations(thread)
    links = find_links(thread, citations)
    closing = find_closing(thread, links)
    resolution = next((fact.value for fact in closing if fact.field == "resolution"), bug.resolution)
    state = state_of(bug.status, resolution)
    if resolution not in (None, bug.resolution, "DUPLICATE"):
        # It was closed another way after the duplicate note.
        links = [replace(link, kind="mentions") if link.kind == "duplicate_of" else link for link in links]
    inferences = [
        *closing,
        *find_advisories(thread, state),
        *find_versions(thread, state),
        *find_product_and_component(thread),
    ]
    found: dict[str, Sequence[object]] = {
        "links": links,
        "changes": find_changes(thread, cited_changes, state),
        "attachments": find_attachments(thread),
        "workarounds": find_workarounds(thread),
    }
    values: dict[str, Any] = {name: (*getattr(bug, name), *new) for name, new in found.items() if new}
    facts = _not_yet_stated(bug, inferences)
    for name in {fact.field for fact in facts}:
        new = [fact.value for fact in facts if fact.field == name]
        values[name] = (*getattr(bug, name), *new) if name in LIST_FIELDS else new[0]
        values["inferred"] = facts
    return replace(bug, **values) if values else bug


def strip_facts(bug: Bug) -> Bug:
    """The bug as its source stated it."""
    values: dict[str, Any] = {
        name: [item for item in items if not item.inferred]
        for name in _MARKED_FIELDS
        if (items := getattr(bug, name)) and any(item.inferred for item in items)
    }
    for name in {fact.field for fact in bug.inferred}:
        held, found = getattr(bug, name), {fact.value for fact in bug.inferred if fact.field == name}
        if name in LIST_FIELDS:
            values[name] = [value for value in held if value not in found]
        elif held in found:
            values[name] = None
        values["inferred"] = ()
    return replace(bug, **values) if values else bug


def _not_yet_stated(bug: Bug, inferences: list[Inference]) -> list[Inference]:
    facts: dict[tuple[str, str], Inference] = {}
    for fact in inferences:
        held = getattr(bug, fact.field)
        if fact.value not in held if fact.field in LIST_FIELDS else held is None:
            facts.setdefault((fact.field, fact.value), fact)
    return list(facts.values())
