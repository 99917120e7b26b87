"""Excel and OpenDocument workbooks. Each sheet with a bug's columns is a table."""

import json
import subprocess
import sys
from collections.abc import Iterator
from itertools import groupby
from typing import IO

from ingest import limits
from ingest.errors import InputError, LimitError
from ingest.files.streams import Stream, spooled
from ingest.formats import NO_COLUMNS, Table, values, workbook_cells
from ingest.model import Note, Problem, Reading

_SHRINK_IT = "delete stray cells far from the table, or save it as CSV"
_SheetRow = tuple[str, int, list[str]]


def read_workbook(stream: Stream, file: str, kind: type[Table]) -> Iterator[Reading]:
    others = []
    found = False
    with spooled(stream) as copy:
        for sheet, rows in groupby(_rows(copy), lambda row: row[0]):
            table = None
            for _, number, cells in rows:
                position = f"sheet {sheet[:40]!r}, row {number}"
                if not (table and table.has_id(cells)) and kind.is_header(cells):
                    if table:
                        yield from table.finish()
                    table = kind(file, cells)
                    found = True
                elif table and sum(map(len, cells)) > limits.RECORD_BYTES:
                    yield Problem(file, position, str(values.too_large()))
                elif table:
                    yield from table.add(position, cells)
            if table:
                yield from table.finish()
            else:
                others.append(repr(sheet[:40]))
    if not found:
        raise InputError(NO_COLUMNS)
    if others:
        yield Note(f"{file}: passed over the sheets without a bug's columns: {', '.join(others[:10])}")


def _rows(file: IO[bytes]) -> Iterator[_SheetRow]:
    bounds = str(limits.WORKBOOK_MEMORY_BYTES), str(limits.WORKBOOK_SECONDS)
    command = [sys.executable, "-P", workbook_cells.__file__, *bounds]
    with subprocess.Popen(command, stdin=file, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as reader:
        assert reader.stdout
        for line in reader.stdout:
            if not line.endswith(b"\n"):
                break
            if isinstance(row := json.loads(line), str):
                raise InputError(_explained(row))
            yield row
    if reader.returncode:
        bound = f"{limits.WORKBOOK_MEMORY_BYTES // limits.MB:,} MB or {limits.WORKBOOK_SECONDS} seconds"
        raise LimitError(f"the workbook is damaged, or needs more than the limit of {bound}; {_SHRINK_IT}")


def _explained(fault: str) -> str:
    if "password" in fault.lower():
        return "the workbook is protected by a password; save it without one"
    if "limit" in fault.lower():
        return f"a sheet spans more than the limit of cells; {_SHRINK_IT}"
    return f"is a damaged or protected workbook, or another office document ({fault[:200]})"
