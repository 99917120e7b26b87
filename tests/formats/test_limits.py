"""Past a limit, one record is refused with the cause, and those round it are read."""

import gzip
import json

import pytest

from ingest import limits
from tests.readers.exports import BUGZILLA_HTML, BUGZILLA_XML, EXPORTS, JIRA_XML, outline, read, read_bug


def records(middle):
    return [{"id": 1, "title": "a"}, {"id": 2, "title": "b", "more": middle}, {"id": 3, "title": "c"}]


def lines(middle):
    return "".join(json.dumps(record) + "\n" for record in records(middle))


def indented(middle):
    return json.dumps({"issues": records(middle)}, indent=1)


def xml(middle):
    bugs = (
        f"<bug><bug_id>{n}</bug_id><short_desc>a</short_desc>{middle * (n == 2)}</bug>" for n in (1, 2, 3)
    )
    return f"<bugzilla>{''.join(bugs)}</bugzilla>"


def csv(middle):
    return f"id,title,more\n1,a,\n2,b,{middle}\n3,c,\n"


def assert_middle_refused(file, cause):
    first, middle, last = outline(read(file))
    assert (first, last) == ("1", "3")
    assert cause in middle


@pytest.mark.parametrize("export", [records, lines, indented, xml, csv])
def test_record_size(monkeypatch, export):
    monkeypatch.setattr(limits, "RECORD_BYTES", 200_000)
    assert outline(read(export("x" * 150_000))) == ["1", "2", "3"]
    assert_middle_refused(export("x" * 700_000), "larger than the limit")


@pytest.mark.parametrize(
    ("export", "part"), [(records, [1]), (lines, [1]), (indented, [{}]), (xml, "<a/>"), (csv, ",")]
)
def test_record_parts(monkeypatch, export, part):
    monkeypatch.setattr(limits, "RECORD_PARTS", 50_000)
    assert outline(read(export(part * 10_000))) == ["1", "2", "3"]
    assert_middle_refused(export(part * 60_000), "more than the limit of 50,000")


def test_the_parts_of_later_records_do_not_count(monkeypatch):
    monkeypatch.setattr(limits, "RECORD_PARTS", 50_000)
    assert outline(read([{"id": n, "title": "a", "more": [1] * 25_000} for n in (1, 2, 3)])) == [
        "1",
        "2",
        "3",
    ]


@pytest.mark.parametrize("depth", [limits.NESTING_DEPTH + 1, 20_000])
def test_nesting(depth):
    for export in (json.dumps(records("@")), lines("@")):
        assert_middle_refused(export.replace('"@"', "[" * depth + "]" * depth), "nested more than")
    assert_middle_refused(xml("<a>" * depth + "</a>" * depth), "nested more than")


@pytest.mark.parametrize(
    ("limit", "file", "cause"),
    [
        ("FIELD_CHARS", "id,title\n1," + "a" * 101, "summary is longer"),
        ("RECORD_PARTS", EXPORTS["markdown"] + "a\n" * 101, "values or lines"),
        ("RECORD_BYTES", EXPORTS["markdown"] + "a" * 101, "larger than"),
        ("TAG_ATTRIBUTES", BUGZILLA_HTML.replace("<body", "<body" + ' a=">"' * 102), "attributes"),
        ("BLANK_LINES", "id,title\n" + ",\n" * 102 + "1,a\n", "are blank"),
        ("PROBLEMS_ON_END", lines("") + "{}\n" * 101 + lines(""), "the rest was not read"),
    ],
    ids=lambda value: value[:16],
)
def test_other_limits(monkeypatch, limit, file, cause):
    assert cause not in str(outline(read(file)))
    monkeypatch.setattr(limits, limit, 100)
    assert cause in outline(read(file))[-1]


@pytest.mark.parametrize(
    "export", [BUGZILLA_XML[BUGZILLA_XML.index("<bugzilla ") :], JIRA_XML], ids=["bugzilla", "jira"]
)
@pytest.mark.parametrize(
    "doctype", ['[<!ENTITY e "expanded">]', '[<!ENTITY e SYSTEM "{folder}/text">]', 'SYSTEM "{folder}/dtd"']
)
def test_entities_and_dtds_are_never_resolved(tmp_path, export, doctype):
    (tmp_path / "text").write_text("expanded")
    (tmp_path / "dtd").write_text('<!ENTITY e "expanded">')
    export = f"<!DOCTYPE root {doctype.format(folder=tmp_path.as_uri())}>{export}"
    assert read_bug(export).description == "It slips."
    (cause,) = outline(read(export.replace("It slips.", "&e;")))
    assert "entities are never resolved" in cause


def test_a_cut_off_gzip_gives_its_whole_records():
    data = gzip.compress("".join(f'{{"id": {n}, "title": "gear {n}"}}\n' for n in range(3000)).encode())
    *ids, cause = outline(read(data[: len(data) // 2]))
    assert len(ids) > 1000
    assert ids == [str(n) for n in range(len(ids))]
    assert "cut off" in cause


def test_a_string_that_is_too_long_to_pass_over_ends_a_document(monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 200_000)
    first, cause = outline(read(records("x" * 3_000_000)))
    assert (first, "larger than the limit" in cause, "the rest" in cause) == ("1", True, True)
