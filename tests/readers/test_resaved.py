"""A file saved another way gives the clean file's result."""

import codecs
import gzip
import json
import unicodedata

import pytest

from ingest.files.streams import zstd
from tests.readers.exports import (
    BUGZILLA_BUG,
    EXPORTS,
    GITHUB_ISSUE,
    TABLES,
    links,
    outline,
    read,
    read_bug,
    table,
)

SAVINGS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16 without bom": lambda text: text.encode("utf-16-le"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: f"\n\n{text}\n\n",
    "no last line end": str.rstrip,
    "zstandard": lambda text: zstd.compress(text.encode()),
    "gzip": lambda text: gzip.compress(text.encode()),
}
TABLE_SAVINGS = {
    "semicolons": lambda rows: table(rows, ";"),
    "semicolons and decimal commas": lambda rows: table(rows, ";").replace("2.1", "2,1"),
    "tabs": lambda rows: table(rows, "\t"),
    "separator hint": lambda rows: "sep=;\n" + table(rows, ";"),
    "upper-case headings": lambda rows: table([[name.upper() for name in rows[0]], rows[1]]),
    "title row": lambda rows: table([["Open bugs", ""], [], *rows]),
    "empty rows": lambda rows: table([rows[0], [""] * len(rows[0]), rows[1], [], [""] * len(rows[0])]),
    "footer": lambda rows: table([*rows, ["Total", "1"]]),
    "columns moved": lambda rows: table([*row[1:], row[0]] for row in rows),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", EXPORTS)
def test_encodings_and_line_ends(name, saving):
    assert read_bug(SAVINGS[saving](EXPORTS[name])) == read_bug(EXPORTS[name])


@pytest.mark.parametrize("saving", TABLE_SAVINGS)
@pytest.mark.parametrize("name", TABLES)
def test_tables(name, saving):
    assert read_bug(TABLE_SAVINGS[saving](TABLES[name])) == read_bug(table(TABLES[name]))


@pytest.mark.parametrize(
    "date",
    ["25/03/2024 10:30", "3/25/24 10:30 AM", "25.03.2024 10:30", "Mar 25, 2024 10:30", "2024/03/25 10:30",
     "2024-03-25T12:30+02:00", "2024-03-25 12:30 GMT+2", "1711362600", "1711362600000", "45376.4375"],
)  # fmt: skip
def test_date_spellings(date):
    assert read_bug(EXPORTS["plain csv"].replace("2024-03-25 10:30", date)) == read_bug(EXPORTS["plain csv"])


@pytest.mark.parametrize(("other", "month"), [("25/03/2024", 2), ("03/25/2024", 1)])
def test_another_row_settles_whether_the_day_comes_first(other, month):
    assert read(f"id,title,created\n1,a,01/02/2024\n2,b,{other}\n")[0].created.month == month


def test_an_ambiguous_date_is_not_guessed():
    (cause,) = outline(read("id,title,created\n1,a,01/02/2024\n"))
    assert "'01/02/2024' could have the day or the month first" in cause


@pytest.mark.parametrize("mark", [",", ".", " ", "\xa0", "'"])
def test_ids_with_thousands_separators(mark):
    bug = read_bug(table([["id", "title", "blocks"], [f"1{mark}020{mark}257", "a", f"1{mark}015{mark}894"]]))
    assert (bug.id, links(bug)) == ("1020257", [("blocks", "1015894")])


def test_a_list_of_short_ids_is_no_number():
    assert links(read_bug('id,title,blocks\n120,a,"123,456"\n')) == [("blocks", "123"), ("blocks", "456")]


@pytest.mark.parametrize("record", [BUGZILLA_BUG, GITHUB_ISSUE], ids=["bugzilla", "github"])
@pytest.mark.parametrize("retype", [float, str])
def test_whole_numbers_with_a_point_or_as_text(record, retype):
    assert read_bug(json.loads(json.dumps(record), parse_int=retype)) == read_bug(record)


def test_colour_codes_leave_a_title():
    assert read_bug("id,title\n1,\x1b[32mGear slips\x1b[0m\n").title == "Gear slips"


def test_decomposed_accents_keep_a_reports_key():
    assert (
        read_bug(unicodedata.normalize("NFD", EXPORTS["markdown"])).key == read_bug(EXPORTS["markdown"]).key
    )


@pytest.mark.parametrize("name", EXPORTS)
def test_decomposed_accents_give_the_same_title(name):
    assert read_bug(unicodedata.normalize("NFD", EXPORTS[name])).title == read_bug(EXPORTS[name]).title


@pytest.mark.parametrize("number", ["1.020257E+06", '="1020257"', "'1020257", "\uff11020257", "1020257\0"])
def test_ids_as_spreadsheets_and_keyboards_write_them(number):
    first, second = read(table([["id", "title", "blocks"], [number, "a", ""], ["1020258", "b", number]]))
    assert (first.id, links(second)) == ("1020257", [("blocks", "1020257")])


def test_an_id_that_a_spreadsheet_rounded_is_refused():
    assert "rounded" in outline(read("id,title\n1.02E+06,a\n"))[0]


def test_full_width_brackets_in_a_heading():
    assert read_bug(EXPORTS["jira csv"].replace("(", "\uff08").replace(")", "\uff09")).links


def test_colour_codes_round_a_pages_heading():
    assert read_bug("\x1b[1m" + EXPORTS["bugzilla text"].replace("\n", "\x1b[0m\n", 1)).id == "7001"


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("HTTP/1.1 200 OK\n\n" + EXPORTS["github"], "HTTP headers"),
        ("This XML file does not appear to have any style information\n<bugzilla/>", "browser's view"),
        (json.dumps(EXPORTS["github"]), "inside a JSON string"),
        (repr([GITHUB_ISSUE]), "printed Python"),
        ("{\\rtf1 Gear slips}", "RTF"),
        ("MIME-Version: 1.0\n", "MHTML"),
        ("version https://git-lfs.github.com/spec/v1\n", "LFS"),
        ('"id,title"\n"1,a"\n', "whole row in quotes"),
        ("| id | title |\n|---|---|\n| 1 | a |\n", "Markdown table"),
        ({"id": [1, 2], "title": ["a", "b"]}, "by columns"),
        ({"id": {"0": 1}, "title": {"0": "a"}}, "by columns"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_wrong_way_of_saving_is_named(file, cause):
    (found,) = outline(read(file))
    assert cause in found


def test_the_end_of_a_dos_file():
    assert outline(read("id,title\n1,a\n\x1a")) == ["1"]
