"""A cluster's resources in YAML and JSON. Their shape is never trusted."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from ingest.errors import InputError
from ingest.limits import NESTING_DEPTH
from ingest.logs.vocabulary import Lazy

_ITEM = Lazy(r"(?m)^- .*+\n?(?:  .*+\n?|\n)*+")
"""One item of a list, as `oc` writes it."""


@dataclass(frozen=True)
class Resource:
    kind: str
    fields: Any
    file: str
    text: str
    """The part of the file that holds it."""
    first_line: int = 1

    @property
    def name(self) -> str:
        return text_at(self.fields, "metadata.name")

    @property
    def namespace(self) -> str:
        return text_at(self.fields, "metadata.namespace")

    def line_of(self, value: str) -> int | None:
        line = line_of(self.text, value)
        return line and self.first_line + line - 1


def resources_in(text: str, file: str, matters: Callable[[str], bool] | None = None) -> list[Resource]:
    """Raises InputError. Parsing is slow, so `matters` may rule resources out by their text."""
    if matters and not matters(text):
        return []
    if matters and text.count("\nitems:\n- ") == 1:
        with suppress(InputError):  # An item cannot be parsed alone if it has an alias of another's value.
            return list(_items_that_matter(text, file, matters))
    found = []
    for document in load(text):
        kind = text_at(document, "kind")
        found.append(Resource(kind, document, file, text))
        for item in items_at(document, "items"):
            found.append(Resource(text_at(item, "kind") or kind.removesuffix("List"), item, file, text))
    return found


def _items_that_matter(text: str, file: str, matters: Callable[[str], bool]) -> Iterator[Resource]:
    before, _, after = text.partition("\nitems:\n")
    items = _ITEM.re.findall(after)
    rest = before + "\n" + after[sum(map(len, items)) :]
    list_kind = text_at(next(iter(load(rest)), None), "kind").removesuffix("List")
    line = before.count("\n") + 3
    for item in items:
        for fields in items_at(load(item)[0], "") if matters(item) else ():
            yield Resource(text_at(fields, "kind") or list_kind, fields, file, item, line)
        line += item.count("\n")


def load(text: str) -> list[Any]:
    """The documents of a file. Raises InputError."""
    if not text.lstrip().startswith(("{", "[")):
        return _load_yaml(text)
    try:
        return [json.loads(text)]
    except (ValueError, RecursionError) as error:
        raise InputError(f"ill-formed JSON: {error}") from None


def _load_yaml(text: str) -> list[Any]:
    import yaml  # It is too slow to import for every lookup.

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
    return str(found) if isinstance(found, str | int) and found != "null" else ""


def number_at(value: Any, path: str) -> int:
    found = text_at(value, path)
    return int(found) if found.isascii() and found.isdigit() and len(found) < 10 else 0


def items_at(value: Any, path: str) -> Iterator[dict[str, Any]]:
    found = _at(value, path)
    return (item for item in (found if isinstance(found, list) else ()) if isinstance(item, dict))


def line_of(text: str, value: str) -> int | None:
    """Where a value stands, found by its first words, since a long one is wrapped."""
    start = value.partition("\n")[0].partition('"')[0].partition("'")[0][:40]
    found = re.search(r"\s+".join(map(re.escape, start.split())), text)
    return text.count("\n", 0, found.start()) + 1 if found and found.start() else None


def time_at(value: Any, *paths: str) -> float | None:
    """The first time that stands at one of the paths, in seconds since 1970."""
    for path in paths:
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(text_at(value, path))
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None
