"""Recognises a file's format by its content and runs that format's reader."""

import re
from collections.abc import Iterable, Iterator
from contextvars import copy_context
from typing import Any

from ingest import limits
from ingest.dates import DATE_ORDERS, stated_order
from ingest.errors import InputError, LimitError
from ingest.files import InputFile, Progress, Source, walk
from ingest.files.encoding import TextReader, checked_encoding
from ingest.model import Bug, Problem, Record
from ingest.readers import values
from ingest.readers.bugzilla_html import read_page
from ingest.readers.bugzilla_xml import read_bugzilla_xml
from ingest.readers.csv_file import CsvFile, find_layout
from ingest.readers.jira_xml import read_jira_xml
from ingest.readers.json_file import JiraKeys, JsonFile
from ingest.readers.located import Located, Note, Reading, RivalRows
from ingest.readers.mistakes import NO_SIGN, likely_cause
from ingest.readers.table import NO_COLUMNS
from ingest.readers.text import looks_like_report, read_pages
from ingest.readers.text_window import TextWindow
from ingest.readers.workbook import read_workbook

FORMATS = ("json", "csv", "bugzilla-xml", "jira-xml", "html", "text")
"""What `format` accepts. "json" covers JSON Lines and every tracker's replies."""

_HEAD_CHARS = 256 * 1024
_JSON_START = re.compile(r'(?:\[\s*+)*+(?:\{\s*+["}]|\]\s*+\Z)|\[\s*+\[\s*+\[|\[[^\n{]{0,40},\s*+\{"')
_JSON_LINE = re.compile(r'(?:[^\n]*+\n){1,3}\{"[^\n]*\}[ \t]*+(?:\n\{"|\s*+\Z)')
_XML_ROOT = re.compile(
    r"(?:\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?\]\s*+)?>)*+<([\w:-]++)[\s>/]",
    re.DOTALL | re.IGNORECASE,
)
_JSON_NAMES = (".json", ".jsonl", ".ndjson")
_OFFICE_NAME = re.compile(r"\.(?:(?P<workbook>xlsx|xlsm|ods)|docx|odt)\Z", re.IGNORECASE)
_DOCUMENT = "is an office document; save it as CSV or plain text"
_BROKEN_WORKBOOK = "is a damaged workbook; save or download it again"


def read_located(
    paths: Iterable[Source],
    *,
    format: str | None = None,
    encoding: str | None = None,
    date_order: str | None = None,
    progress: Progress | None = None,
) -> Iterator[Reading]:
    """The records in files, folders and archives. Whatever cannot be read comes as a Problem."""
    if format is not None and format not in FORMATS:
        raise InputError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    if date_order is not None and date_order not in DATE_ORDERS:
        raise InputError(f"unknown date order {date_order!r}; choose from {', '.join(DATE_ORDERS)}")
    records = _Run(format, None if encoding is None else checked_encoding(encoding)).read(
        walk(paths, progress)
    )
    context = copy_context()
    context.run(stated_order.set, date_order)
    return iter(lambda: context.run(records.__next__), None)


def read_paths(paths: Iterable[Source], **options: Any) -> Iterator[Record]:
    """As `read_located`, without places and notes."""
    records = read_located(paths, **options)
    return (one.bug if isinstance(one, Located) else one for one in records if not isinstance(one, Note))


class _Run:
    def __init__(self, format: str | None, encoding: str | None) -> None:
        self._format, self._encoding = format, encoding
        self._jira_keys = JiraKeys()

    def read(self, files: Iterator[InputFile | Problem]) -> Iterator[Reading]:
        last_document = None
        for file in files:
            if isinstance(file, Problem):
                yield file
            elif office := _OFFICE_NAME.search(file.zip_name):
                if last_document != (last_document := file.zip_name):
                    cause = _BROKEN_WORKBOOK if office["workbook"] else _DOCUMENT
                    yield Problem(last_document, None, cause)
            else:
                try:
                    yield from self._read_file(file)
                except InputError as error:
                    yield Problem(file.name, None, str(error))
        yield from self._jira_keys.finish()

    def _read_file(self, file: InputFile) -> Iterator[Reading]:
        held, found = self._jira_keys.held, False
        rivals, problems = RivalRows(), 0
        for record in read_workbook(file.stream, file.name) if file.is_workbook else self._read_text(file):
            found = found or not isinstance(record, Note)
            yield rivals.checked(record) if isinstance(record, Located) else record
            problems = problems + 1 if isinstance(record, Problem) else 0
            if problems >= limits.PROBLEMS_ON_END:
                raise LimitError(f"{problems:,} records on end were refused, so the rest was not read")
        if not found and held == self._jira_keys.held:
            raise InputError("holds no bugs")

    def _read_text(self, file: InputFile) -> Iterator[Reading]:
        window = TextWindow(text := TextReader(file.stream, self._encoding))
        head = window.ahead(_HEAD_CHARS)
        if not head.strip():
            raise window.failure or InputError("is empty")
        for record in self._reader(window, head, file.name):
            yield Located(record, file.name, "line 1") if isinstance(record, Bug) else record
        if text.guessed:
            yield Note(f"{file.name}: was read as {text.guessed}; if that is wrong, name it with --encoding")
        if window.failure:
            raise window.failure

    def _reader(self, window: TextWindow, head: str, name: str) -> Iterator[Reading]:
        format = self._format or _marked_format(head.lstrip("\ufeff \t\n"), name)
        if format == "json":
            return JsonFile(name, self._jira_keys).read(window)
        if format == "bugzilla-xml":
            return read_bugzilla_xml(window, name)
        if format == "jira-xml":
            return read_jira_xml(window, name)
        if format == "html":
            return read_page(_whole(window), name)
        if format != "text" and (layout := find_layout(head)):
            return CsvFile(window, layout, name).read()
        if format == "text" or (format is None and looks_like_report(head)):
            text = _whole(window)
            values.check_size(text, "\n")
            return read_pages(text, name)
        if format is None and name.lower().endswith(_JSON_NAMES) and not likely_cause(head):
            return JsonFile(name, self._jira_keys).read(window)
        is_table = format == "csv" or name.lower().endswith((".csv", ".tsv"))
        raise window.failure or InputError(likely_cause(head) or (NO_COLUMNS if is_table else NO_SIGN))


def _marked_format(head: str, name: str) -> str | None:
    # Under another name, remarks followed by JSON may be a Markdown report.
    if name.lower().endswith(_JSON_NAMES) and head.startswith(("```", "//", "#")):
        return "json"
    if _JSON_START.match(head) or (head.startswith("{") and _JSON_LINE.match(head)):
        return "json"
    if not (root := _XML_ROOT.match(head)):
        return None
    tag = root[1].lower()
    if tag == "bugzilla":
        return "bugzilla-xml"
    if tag == "rss" and ("<key" in head or "JIRA" in head.upper()):
        return "jira-xml"
    if tag in ("html", "head", "body", "meta", "title") or "<!doctype html" in root[0].lower():
        return "html"
    if tag == "rss" or head.startswith(("<?xml", "<!DOCTYPE")):
        raise InputError(f"is XML with the root <{root[1][:40]}>, which is no Bugzilla or Jira export")
    return None


def _whole(window: TextWindow) -> str:
    text = window.ahead(limits.RECORD_BYTES + 1)
    if len(text) > limits.RECORD_BYTES:
        raise values.too_large()
    if window.failure:  # Half a page would pass for a bug with fewer comments.
        raise window.failure
    return text
