"""A program that prints the workbook on its standard input as JSON Lines: [sheet, row number, cells].

calamine holds a sheet as one rectangle and aborts where memory runs out, so a tiny file with one far cell
could end the process that reads it. Hence a process of its own, with limits.
"""

import json
import sys
from contextlib import suppress
from datetime import date


def cell_text(cell: object) -> str:
    """As the cell would be saved in CSV, but for dates, which stay unambiguous."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return cell.isoformat() if isinstance(cell, date) else str(cell)


def main(memory: int, seconds: int) -> None:
    from python_calamine import CalamineError, CalamineWorkbook

    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    try:
        workbook = CalamineWorkbook.from_filelike(sys.stdin.buffer)
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name)
            if sheet.start is None:
                continue
            for number, row in enumerate(sheet.iter_rows(), 1):
                if row.count("") < len(row):
                    print(json.dumps([name, number, [*map(cell_text, row)]]))
    except CalamineError as error:
        print(json.dumps(str(error)))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
