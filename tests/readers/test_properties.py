"""Any table comes back the same from every format, and no bytes make a reader raise."""

import csv
import gzip
import io
import json
from datetime import UTC, datetime

from hypothesis import given, settings
from hypothesis import strategies as st

from ingest.files.streams import zstd
from ingest.model import Problem
from tests.files.test_walk import tarred, zipped
from tests.formats.workbooks import ods, xlsx
from tests.readers.exports import EXPORTS, TABLES, read

HEADINGS = ["id", "title", "description", "created"]
LETTERS = "ab é1Жロ,;|\"'=<&\\"
titles = st.text(LETTERS, min_size=1, max_size=20).map(lambda text: " ".join(text.split())).filter(bool)
descriptions = st.text(LETTERS + "\n", max_size=40).map(str.strip)
times = st.datetimes(datetime(1995, 1, 1), datetime(2040, 1, 1)).map(lambda time: time.replace(microsecond=0))
tables = st.lists(
    st.tuples(st.integers(1, 10**9), titles, descriptions, times),
    min_size=1,
    max_size=6,
    unique_by=lambda row: row[0],
)


def assert_same(file, rows):
    found = [
        one if isinstance(one, Problem) else (int(one.id), one.title, one.description or "", one.created)
        for one in read(file)
    ]
    assert found == [(*row[:3], row[3].replace(tzinfo=UTC)) for row in rows]


@given(
    tables,
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_a_table_comes_back_from_csv(rows, separator, quoting, encoding):
    csv.writer(file := io.StringIO(), delimiter=separator, quoting=quoting).writerows([HEADINGS, *rows])
    assert_same(file.getvalue().encode(encoding), rows)


@given(tables, st.sampled_from([None, 1]))
def test_a_table_comes_back_from_json(rows, indent):
    records = [dict(zip(HEADINGS, row, strict=True)) for row in rows]
    assert_same(json.dumps({"issues": records}, default=str, indent=indent), rows)
    assert_same("\n".join(json.dumps(record, default=str, ensure_ascii=False) for record in records), rows)


@settings(max_examples=12)
@given(tables, st.sampled_from([xlsx, ods]))
def test_a_table_comes_back_from_a_workbook(rows, save):
    assert_same(save([["Open bugs"], [], HEADINGS, *rows]), rows)


TEXTS = [text.encode() for text in EXPORTS.values()]
PACKERS = [gzip.compress, zstd.compress, lambda data: zipped({"a": data}), lambda data: tarred({"a": data})]
FILES = [*TEXTS, *(pack(TEXTS[0]) for pack in PACKERS), xlsx(TABLES["plain"])]


@settings(max_examples=200)
@given(st.integers(0, len(FILES) - 1), st.integers(0, 10**6), st.integers(0, 3000), st.binary(max_size=8))
def test_a_spoilt_file_is_read_or_refused(index, place, lost, noise):
    place %= len(file := FILES[index])
    records = read(file[:place] + noise + file[place + lost :])
    assert records
    assert all(record.cause for record in records if isinstance(record, Problem))
