"""An upload's errors and failures as one word of an address, and the files that stand in for it again."""

import io
import json
import math
from collections.abc import Sequence
from dataclasses import astuple, replace
from html import escape
from itertools import groupby
from typing import Any, BinaryIO, TypeVar

from ingest.errors import InputError
from kb.render.excerpt import DAMAGED, Record, in_order, redacted, squeezed, unsqueezed
from kb.results import Answer, Environment

R = TypeVar("R", bound=Answer)

_REPORT = "failures.xml"
_MOST_BLANK_LINES = 5_000_000
_LINES_APART = 100
"""Once those are used up, records stand at most this far apart."""


def pack(names: Sequence[str], records: Sequence[Record], answer: Answer) -> str:
    ranks: dict[tuple[str, str], int] = {
        (failure.kind, failure.name): rank for rank, failure in enumerate(answer.failures)
    }
    rows = [
        record._replace(file=redacted(record.file or ""), name=redacted(record.name))
        for record in sorted(in_order(records), key=lambda record: ranks.get((record.kind, record.name), -1))
    ]
    return squeezed(
        json.dumps([list(map(redacted, names)), rows, astuple(answer.environment)], separators=(",", ":"))
    )


class Unpacked:
    def __init__(self, packed: str) -> None:
        try:
            names, rows, environment = json.loads(unsqueezed(packed))
            self.names = [str(name) for name in names]
            self.environment = Environment(*(value and redacted(str(value)) for value in environment))
            self._records = [
                Record(str(file), int(line or 0), int(times), str(text), str(kind), str(name), bool(flaky))
                for file, line, times, text, kind, name, flaky in rows
            ]
        except (ValueError, TypeError, OverflowError, RecursionError):
            raise InputError(DAMAGED) from None
        self._placed: dict[tuple[str | None, int | None], tuple[Record, int]] = {}

    def files(self) -> list[BinaryIO]:
        """Each log, blank but for its errors; and a JUnit report of the failures that had names."""
        texts, room = {}, _MOST_BLANK_LINES
        logged = (record for record in self._records if record.kind == "error")
        for name, records in groupby(logged, key=lambda record: record.file or "log"):
            parts, line = [], 1
            for record in records:
                blank = max(min((record.line or 0) - line, max(room, _LINES_APART)), 0)
                parts.append("\n" * blank + record.text + "\n")
                line, room = self._place(record, name, line + blank), room - blank
            texts[name] = "".join(parts)
        if named := [record for record in self._records if record.kind != "error"]:
            line = 1
            for record in named:
                line = self._place(record, _REPORT, line)
            texts[_REPORT] = f"<testsuite>{''.join(map(_test_case, named))}</testsuite>"
        return [_file(name, text) for name, text in texts.items()]

    def in_place(self, answer: R) -> R:
        """The answer for `files`, with each error and failure as the upload had it."""
        failures = sorted(
            answer.failures, key=lambda f: (f.flaky, (f.line or 0) if f.file == _REPORT else math.inf)
        )
        return replace(
            answer,
            errors=[self._moved(error) for error in answer.errors],
            matches=[replace(m, evidence=[self._moved(e) for e in m.evidence]) for m in answer.matches],
            failures=[
                self._moved(replace(f, incident=f.incident and self._moved(f.incident))) for f in failures
            ],
            environment=self.environment,
        )

    def _place(self, record: Record, file: str, line: int) -> int:
        """Notes where the record now stands, and gives the line after it."""
        height = record.text.count("\n") + 1
        self._placed.update({(file, line + offset): (record, offset) for offset in range(height)})
        return line + height

    def _moved(self, found: Any) -> Any:
        if not (placed := self._placed.get((found.file, found.line))):
            return found
        record, offset = placed
        changed: dict[str, Any] = {"file": record.file, "line": record.line + offset if record.line else None}
        if hasattr(found, "count"):
            changed["count"] = max(record.times, found.count)
        if hasattr(found, "flaky"):
            changed["kind"] = record.kind
        return replace(found, **changed)


def _test_case(record: Record) -> str:
    tag, name = "flakyFailure" if record.flaky else "failure", escape(record.name.replace("\n", " "))
    return f'<testcase name="{name}"><{tag}>{escape(record.text)}</{tag}></testcase>\n'


def _file(name: str, text: str) -> BinaryIO:
    file = io.BytesIO(text.encode(errors="replace"))
    file.name = name
    return file
