"""The YAML and JSON files of a bundle. Their shape is never trusted."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ingest.errors import InputError
from ingest.limits import NESTING_DEPTH


def load(text: str) -> list[Any]:
    """The documents of a file. Raises InputError."""
    if not text.lstrip().startswith(("{", "[")):
        return _load_yaml(text)
    try:
        return [json.loads(text)]
    except (ValueError, RecursionError) as error:
        raise InputError(f"ill-formed JSON: {error}") from None


def _load_yaml(text: str) -> list[Any]:
    import yaml  # Too slow an import for every lookup.

    # Every value stays a string, so that version 4.10 is not 4.1.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        depth = 0
        for event in yaml.parse(text, loader):  # The loader recurses in C, where too deep means a crash.
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > NESTING_DEPTH:
                raise InputError(f"the YAML is nested more than {NESTING_DEPTH} deep")
        return list(yaml.load_all(text, loader))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise InputError(f"ill-formed YAML{f' on line {mark.line + 1}' if mark else ''}") from None


def _at(value: Any, path: str) -> Any:
    for key in filter(None, path.split(".")):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: Any, path: str) -> str:
    found = _at(value, path)
    return str(found) if isinstance(found, str | int) else ""


def number_at(value: Any, path: str) -> int:
    found = text_at(value, path)
    return int(found) if found.isascii() and found.isdigit() and len(found) < 10 else 0


def items_at(value: Any, path: str) -> Iterator[dict[str, Any]]:
    found = _at(value, path)
    return (item for item in (found if isinstance(found, list) else ()) if isinstance(item, dict))


def line_of(text: str, value: str) -> int | None:
    """Where a value stands, found by its first words, since a long one is wrapped."""
    start = value.partition("\n")[0].partition('"')[0].partition("'")[0][:40]
    at = found.start() if (found := re.search(r"\s+".join(map(re.escape, start.split())), text)) else 0
    return text.count("\n", 0, at) + 1 if at > 0 else None
