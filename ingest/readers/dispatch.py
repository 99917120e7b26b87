"""Recognises a file's format by its content and runs that format's reader."""

import re
from collections.abc import Iterable, Iterator

from ingest import limits
from ingest.errors import InputError, LimitError
from ingest.files import InputFile, Progress, Source, walk
from ingest.files.encoding import checked_encoding, detect_encoding, open_text
from ingest.model import Problem, Record
from ingest.readers import values
from ingest.readers.bugzilla_html import read_page
from ingest.readers.bugzilla_xml import read_bugzilla_xml
from ingest.readers.csv_file import NO_COLUMNS, find_layout, read_table
from ingest.readers.jira_xml import read_jira_xml
from ingest.readers.json_file import JiraKeys, JsonFile
from ingest.readers.text import looks_like_report, read_text
from ingest.readers.text_window import TextWindow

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
_OFFICE_PART = re.compile(r"\.(?:xlsx|xlsm|ods|docx|odt)(?=/)", re.IGNORECASE)


def read_paths(
    paths: Iterable[Source],
    *,
    format: str | None = None,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> Iterator[Record]:
    """The records in files, folders and archives. Whatever cannot be read comes as a Problem."""
    if format is not None and format not in FORMATS:
        raise InputError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    return _Run(format, None if encoding is None else checked_encoding(encoding)).read(walk(paths, progress))


class _Run:
    def __init__(self, format: str | None, encoding: str | None) -> None:
        self._format, self._encoding = format, encoding
        self._jira_keys = JiraKeys()

    def read(self, files: Iterator[InputFile | Problem]) -> Iterator[Record]:
        last_document = None
        for file in files:
            if isinstance(file, Problem):
                yield file
            elif office := _OFFICE_PART.search(file.name):
                if last_document != (last_document := file.name[: office.end()]):
                    yield Problem(last_document, None, "is an office document; save it as CSV or plain text")
            else:
                try:
                    yield from self._read_file(file)
                except InputError as error:
                    yield Problem(file.name, None, str(error))
        yield from self._jira_keys.finish()

    def _read_file(self, file: InputFile) -> Iterator[Record]:
        encoding = self._encoding or detect_encoding(file.stream.peek())
        if encoding is None:
            raise InputError("is a binary file, not a bug report or export")
        window = TextWindow(open_text(file.stream, encoding))
        head = window.ahead(_HEAD_CHARS)
        if not head.strip():
            raise window.failure or InputError("is empty")
        held, found = self._jira_keys.held, False
        problems = 0
        for record in self._reader(window, head, file.name):
            found = True
            yield record
            problems = problems + 1 if isinstance(record, Problem) else 0
            if problems >= limits.PROBLEMS_ON_END:
                raise LimitError(f"{problems:,} records on end were refused, so the rest was not read")
        if window.failure:
            raise window.failure
        if not found and held == self._jira_keys.held:
            raise InputError("holds no bugs")

    def _reader(self, window: TextWindow, head: str, name: str) -> Iterator[Record]:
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
            return read_table(window, layout, name)
        if format == "text" or (format is None and looks_like_report(head)):
            text = _whole(window)
            values.check_size(text, "\n")
            return read_text(text, name)
        if format is None and name.lower().endswith(_JSON_NAMES):
            return JsonFile(name, self._jira_keys).read(window)
        if format == "csv" or name.lower().endswith((".csv", ".tsv")):
            raise InputError(NO_COLUMNS)
        raise window.failure or InputError(
            "shows no sign of being a bug report or export; if it is a report, use --format text, "
            "and if it is a log, use `bugkb lookup --file`"
        )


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
