"""Tables saved as workbooks, by other libraries than the one that reads them."""

import io
from datetime import datetime

import openpyxl
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import Table, TableCell, TableRow
from odf.teletype import addTextToElement
from odf.text import P


def xlsx(*sheets):
    book = openpyxl.Workbook()
    for number, rows in enumerate(sheets, 1):
        sheet = book.create_sheet(f"Sheet{number}")
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet for cell in row if cell.data_type in "fe"):
            cell.data_type = "s"  # Text that starts like a formula.
    book.save(file := io.BytesIO())
    return file.getvalue()


def ods(*sheets):
    book = OpenDocumentSpreadsheet()
    for number, rows in enumerate(sheets, 1):
        book.spreadsheet.addElement(sheet := Table(name=f"Sheet{number}"))
        for cells in rows:
            sheet.addElement(row := TableRow())
            for value in cells or [None]:
                row.addElement(_ods_cell(value))
    book.write(file := io.BytesIO())
    return file.getvalue()


def _ods_cell(value):
    if isinstance(value, datetime):
        return TableCell(valuetype="date", datevalue=value.isoformat())
    if not isinstance(value, str):
        return TableCell() if value is None else TableCell(valuetype="float", value=value)
    cell = TableCell(valuetype="string")
    for line in value.split("\n"):
        cell.addElement(paragraph := P())
        addTextToElement(paragraph, line)
    return cell
