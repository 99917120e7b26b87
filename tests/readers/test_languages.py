"""Dates and encodings of other countries."""

import io

import pytest

from ingest.errors import InputError
from ingest.model import Note
from ingest.readers import read_located
from tests.readers.exports import BUGZILLA_BUG, outline, read, read_bug, table


def days(*rows, **options):
    bugs = read(
        table([["id", "title", "created", "updated"], *([str(n), "a", *row] for n, row in enumerate(rows))]),
        **options,
    )
    return [(f"{bug.created:%m-%d}", f"{bug.updated:%m-%d}") for bug in bugs]


@pytest.mark.parametrize(
    "date",
    ["04/mars/25 2:03 PM", "04/Mrz/25 14:03", "Dienstag, 4. März 2025 um 15:03 MEZ", "4 de marzo de 2025 2:03 p. m.",
     "4 марта 2025 г., 14:03", "2025年3月4日 14:03", "04/三月/25 2:03 下午", "2025. 3. 4. 오후 2:03", "4 maart 2025 16:03 +0200",
     "4.3.2025 14.03", "4. maaliskuuta 2025 klo 14.03.00", "4. marts 2025 kl. 14.03"],
)  # fmt: skip
def test_dates_in_other_languages(date):
    assert days([date, date]) == [("03-04", "03-04")]
    assert f"{read_bug(BUGZILLA_BUG | {'creation_time': date}).created:%Y %H:%M}" == "2025 14:03"


@pytest.mark.parametrize(
    "date", ["März 2025 10:00", "3. März 10:30", "vor 3 Tagen 10:00", "31. Februar 2025"]
)
def test_a_partial_relative_or_impossible_date_is_refused(date):
    assert "is not a date" in outline(read(f"id,title,created\n1,a,{date}\n"))[0]


def test_each_column_has_its_own_order():
    assert days(["01/02/2024", "01/02/2024"], ["25/03/2024", "03/25/2024"])[0] == ("02-01", "01-02")


def test_a_column_that_shows_nothing_follows_the_others():
    assert days(["25/01/2024", "01/02/2024"]) == [("01-25", "02-01")]


def test_a_column_that_contradicts_itself_settles_nothing():
    cause, *ids = outline(read("id,title,created\n1,a,01/02/2024\n2,b,25/03/2024\n3,c,03/25/2024\n"))
    assert ("--date-order" in cause, ids) == (True, ["2", "3"])


@pytest.mark.parametrize(("order", "day"), [("dmy", "02-01"), ("mdy", "01-02"), ("ymd", "02-03")])
def test_a_stated_order_holds_in_every_format_and_for_that_ingest_only(order, day):
    assert days(["01/02/03", "2024-05-06"], date_order=order) == [(day, "05-06")]
    (bug,) = read(record := BUGZILLA_BUG | {"creation_time": "01.02.03"}, date_order=order)
    assert f"{bug.created:%m-%d}" == day
    assert f"{read_bug(record).created:%m-%d}" == "02-01"


@pytest.mark.parametrize("english_rows", [0, 8000])
@pytest.mark.parametrize(
    ("encoding", "title"),
    [
        ("cp1251", "Не удаётся войти в систему"), ("cp1251", "НЕ РАБОТАЕТ ВХОД"), ("cp932", "ログインできません"),
        ("cp932", "設定画面表示不具合"), ("cp1252", "Søren's export is très lent"), ("cp1252", "São João não"),
        ("cp1252", "It’s “broken” ———— see •••• now"), ("cp1252", "äöüÄÖÜß are lost"), ("cp1252", "päätös äääni þýðing"),
    ],
)  # fmt: skip
def test_likely_encodings_are_detected_wherever_they_first_show(encoding, title, english_rows):
    remark = ("x" * 20 + "\n") * english_rows
    assert read(table([["id", "body", "title"], ["1", remark, title]]).encode(encoding))[0].title == title


def test_a_stray_byte_leaves_utf_8_alone():
    assert read_bug("id,title\n1,Сбой при запуске ".encode() + b"caf\xe9\n").title == "Сбой при запуске café"


@pytest.mark.parametrize("saved_as", ["gbk", "utf-8-sig", "utf-16"])
def test_a_named_encoding_yields_only_to_a_byte_order_mark(saved_as):
    assert read("id,title\n1,无法登录\n".encode(saved_as), encoding="gbk")[0].title == "无法登录"


@pytest.mark.parametrize("option", [{"encoding": "klingon"}, {"encoding": "hex"}, {"date_order": "dym"}])
def test_an_unknown_option_is_refused(option):
    with pytest.raises(InputError, match="unknown"):
        read("id,title\n1,a\n", **option)


@pytest.mark.parametrize("encoding", ["gbk", "euc-kr", "euc-jp", "koi8-r"])
def test_an_encoding_that_is_not_detected_gets_a_note(encoding):
    title = {
        "gbk": "无法登录系统，页面空白",
        "euc-kr": "로그인 할 수 없습니다",
        "euc-jp": "ログインできません",
    }
    file = f"id,title\n1,{title.get(encoding, 'Не удаётся войти')}\n".encode(encoding)
    notes = [record.text for record in read_located([io.BytesIO(file)]) if isinstance(record, Note)]
    assert len(notes) == 1 and "--encoding" in notes[0]
