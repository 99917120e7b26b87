"""The JSON Schema of the results, derived from their types."""

import dataclasses
from functools import reduce
from operator import or_
from typing import Any

from pydantic import ConfigDict, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

import kb

RESULTS: dict[str, Any] = {
    "answer": kb.Answer,
    "brief-answer": kb.BriefAnswer,
    "bug": kb.Bug,
    "brief-bug": kb.BriefBug,
    "search": kb.BugPage,
    "draft": kb.Draft,
    "bot": list[kb.BotReport],
    "replay": kb.ReplayReport,
    "ingest": kb.IngestReport,
    "sync": kb.SyncReport,
    "failures": kb.FailureReport,
    "release": kb.ReleaseView,
    "signatures": list[kb.Signature],
    "check": kb.CheckReport,
    "train": kb.TrainReport,
    "eval": kb.Evaluation,
    "correction": kb.Correction,
}

# Where `to_dict` gives more or less than the fields.
_ADDED: dict[type, dict[str, Any]] = {
    kb.Bug: {"key": {"type": "string"}},
    kb.CheckReport: {"ok": {"type": "boolean"}},
}
_OPTIONAL: dict[type, set[str]] = {kb.Answer: {"explanation"}}


class _AsPrinted(GenerateJsonSchema):
    def dataclass_schema(self, schema: Any) -> dict[str, Any]:
        made = super().dataclass_schema(schema)
        kind = schema["cls"]
        printed = {field.name for field in dataclasses.fields(kind) if not field.metadata}
        shapes = {name: shape for name, shape in made["properties"].items() if name in printed}
        made["properties"] = _ADDED.get(kind, {}) | shapes
        made["required"] = [name for name in made["properties"] if name not in _OPTIONAL.get(kind, ())]
        return made

    def default_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def json_schema(name: str | None = None) -> dict[str, Any]:
    """The schema of the named result, or one that every result fits."""
    if name is not None and name not in RESULTS:
        raise kb.InputError(f"no result is named {name!r}; choose from {', '.join(RESULTS)}")
    kinds = {name: RESULTS[name]} if name else RESULTS
    adapter = TypeAdapter[Any](
        list[reduce(or_, kinds.values())],  # type: ignore[misc, arg-type]
        config=ConfigDict(use_attribute_docstrings=True),
    )
    listed = adapter.json_schema(mode="serialization", schema_generator=_AsPrinted)
    title = f"bugkb: {', '.join(kinds)}"
    return {"$schema": _AsPrinted.schema_dialect, "title": title, **listed["items"], "$defs": listed["$defs"]}
