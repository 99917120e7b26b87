"""The free-text fields that say something about a failure. Each site numbers its own, so names find them."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

from ingest.model import Field

FieldKind = Literal["note", "cause", "workaround", "environment", "pull request", "crash signature"]

_KINDS: dict[str, FieldKind] = {
    "doctext|releasenotes?(?:text)?": "note",
    "rootcause(?:analysis|description)?": "cause",
    "(?:known)?workarounds?(?:description|details|text)?": "workaround",
    "environment": "environment",
    "(?:git(?:hub)?)?pullrequests?(?:urls?|links?)?": "pull request",
    "crashsignatures?": "crash signature",
}
_BUGZILLA_LABELS = {"cf_release_notes": "Doc Text"}


@lru_cache(maxsize=4096)
def kind_of(name: str) -> FieldKind | None:
    letters = re.sub("[^a-z]", "", name.lower().removeprefix("cf_"))
    return next((kind for spelling, kind in _KINDS.items() if re.fullmatch(spelling, letters)), None)


def named_fields(texts: Iterable[tuple[str, str]]) -> list[Field]:
    """The filled ones, under the labels that the tracker shows."""
    return [Field(_label(name), text.strip()) for name, text in texts if text.strip(" \t\r\n-")]


def kinds_of(texts: Iterable[tuple[str, str]]) -> set[str]:
    """For `Bug.complete`: a field that a newer copy shows empty has been emptied."""
    return {kind for name, _ in texts if (kind := kind_of(name))}


def _label(name: str) -> str:
    if name.startswith("cf_"):
        return _BUGZILLA_LABELS.get(name) or name.removeprefix("cf_").replace("_", " ").title()
    return name
