"""A workbook gives the same bugs as the CSV."""

import gzip
import io
from datetime import datetime

import openpyxl
import pytest

from ingest import limits
from tests.files.test_walk import zipped
from tests.formats.workbooks import ods, xlsx
from tests.readers.exports import TABLES, outline, read, read_bug, read_paths, table

both_kinds = pytest.mark.parametrize("save", [xlsx, ods])


@both_kinds
@pytest.mark.parametrize("name", TABLES)
def test_a_title_empty_rows_and_a_margin(save, name):
    header, row = ([None, *cells] for cells in TABLES[name])
    assert read_bug(save([[], ["Open bugs"], [], header, [], row, []])) == read_bug(table(TABLES[name]))


@both_kinds
def test_numbers_and_dates_in_typed_cells(save):
    header = ["id", "title", "version", "created", "duplicate of"]
    expected = read_bug(table([header, ["1020257", "404", "4.7", "2024-02-01 10:30", "1015894"]]))
    assert read_bug(save([header, [1020257, 404, 4.7, datetime(2024, 2, 1, 10, 30), 1015894]])) == expected


@both_kinds
def test_every_sheet_of_bugs_is_read_and_a_refusal_names_its_row(save):
    second = [[], [], ["title", "id", "created"], ["b", 2, "soon"], ["c", 3]]
    first, problem, last = read(save([["Totals", 3]], [["id", "title"], [1, "a"]], second))
    assert (first.id, problem.position, last.id) == ("1", "sheet 'Sheet3', row 4 (bug 2)", "3")


def test_only_a_zip_is_taken_for_an_office_document(tmp_path):
    (folder := tmp_path / "bugs.xlsx").mkdir()
    (folder / "a.xlsx").write_bytes(xlsx([["id", "title"], [1, "a"]]))
    (folder / "b.docx").write_bytes(zipped({"a.xml": b"<a/>", "b.xml": b"<b/>"}))
    (folder / "c.zip").write_bytes(zipped({"old.ods/a.csv": b"id,title\n2,b\n"}))
    first, cause, last = outline(read_paths([folder]))
    assert (first, "is an office document" in cause, last) == ("1", True, "2")


def test_a_workbook_inside_archives():
    assert outline(read(gzip.compress(zipped({"a": xlsx([["id", "title"], [1, "a"]])})))) == ["1"]


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (xlsx([["a", "b"]]), "no row names the columns"),
        (ods([["id", "title"]]), "holds no bugs"),
        (zipped({"xl/workbook.xml": b"<"}), "damaged"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "damaged"),
    ],
    ids=["no columns", "no rows", "xlsx", "xls"],
)
def test_what_holds_no_bugs_is_refused_with_its_cause(file, cause):
    (found,) = outline(read(file))
    assert cause in found


@pytest.mark.parametrize("far_cell", ["XFD1048576", "CQ1000000"])
def test_one_far_cell_is_refused_and_the_next_file_is_read(far_cell):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active[far_cell] = "id"
    book.save(file := io.BytesIO())
    cause, last = outline(read(file.getvalue(), "id,title\n1,a\n"))
    assert ("more than the limit" in cause, last) == (True, "1")


def test_the_limits_of_records_and_archives_hold(monkeypatch):
    rows = [["id", "title", "body"], [1, "a", "x" * 2000], [2, "b", "x"]]
    monkeypatch.setattr(limits, "RECORD_BYTES", 1000)
    cause, last = outline(read(ods(rows)))
    assert ("larger than the limit" in cause, last) == (True, "2")
    monkeypatch.setattr(limits, "EXPANSION_FREE_BYTES", 1000)
    monkeypatch.setattr(limits, "EXPANSION_RATIO", 1)
    assert "expands to more than" in outline(read(ods(rows)))[0]
