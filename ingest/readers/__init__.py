"""Files in, records out: recognises each file's format by its content, and runs that format's reader."""

import re
import struct
from collections.abc import Iterable, Iterator
from contextvars import copy_context

from ingest import limits
from ingest.dates import DATE_ORDERS, stated_order
from ingest.errors import InputError, LimitError
from ingest.files import ByteProgress, FileSource, InputFile, walk
from ingest.files.encoding import TextReader, checked_encoding
from ingest.formats import NO_COLUMNS, values
from ingest.formats.csv_rows import CsvFile, find_layout
from ingest.formats.window import TextWindow
from ingest.formats.workbook import read_workbook
from ingest.ledger import Ledger
from ingest.model import Bug, Located, Note, Problem, Reading
from ingest.readers.json_file import JsonFile
from ingest.readers.table import BugTable
from ingest.trackers import TRACKERS
from ingest.trackers.bugzilla.text import looks_like_report, read_pages

_EXPORTS = {export.name: export for tracker in TRACKERS for export in tracker.exports}
FORMATS = ("json", "csv", *_EXPORTS, "text")
"""What `format` accepts. "json" covers JSON Lines and every tracker's replies."""

_HEAD_CHARS = 256 * 1024
# How a JSON document starts, and a log line such as `[INFO] …` does not.
_JSON_START = re.compile(
    r"""(?:\[\s*+)*+ (?: \{\s*+["}] | \]\s*+\Z )    # an object, or an empty list
      | \[\s*+\[\s*+\[
      | \[ [^\n{]{0,40} ,\s*+ \{"                   # a list whose first item is no object
    """,
    re.VERBOSE,
)
# This finds JSON Lines whose first lines are damaged.
_JSON_LINE = re.compile(r'(?:[^\n]*+\n){1,3}\{"[^\n]*\}[ \t]*+(?:\n\{"|\s*+\Z)')
# The name of the first element, as `bugzilla` in `<?xml version="1.0"?><bugzilla>`.
_XML_ROOT = re.compile(
    r"""(?: \s++ | <\?.*?\?> | <!--.*?--> | <!DOCTYPE [^\[>]*+ (?:\[.*?\]\s*+)? > )*+
        < ([\w:-]++) [\s>/]
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_JSON_NAMES = (".json", ".jsonl", ".ndjson")
_OFFICE_NAME = re.compile(r"\.(?:(?P<workbook>xlsx|xlsm|ods)|docx|odt)\Z", re.IGNORECASE)
_DOCUMENT = "is an office document; save it as CSV or plain text"
_BROKEN_WORKBOOK = "is a damaged workbook; save or download it again"


# Files that were meant as an export, by how they start.
_CAUSES = {
    r"HTTP/\d": "starts with HTTP headers; save the reply without them, as curl does without -i",
    r"This XML file does not appear": "is a browser's view of XML; save the page's source instead",
    r'"[\[{](?:\\[n"]|[\s{])': "is JSON inside a JSON string; decode it once, as `jq -r .` does",
    r"\[?\s*\{\s*u?'": "is printed Python and no JSON; write it with json.dump",
    r"\{\\rtf": "is a rich text (RTF) document; save it as plain text",
    r"From: <Saved by|MIME-Version:": 'is a web archive (MHTML); save the page as "HTML only"',
    r"version https://git-lfs": "is a Git LFS pointer; fetch the file with `git lfs pull`",
    r'"[^"\n]{1,40}[,;][^\n]*"\n"': "has each whole row in quotes; split it into columns and save it again",
    r"\|[^\n]*\n\|[ :]*-": "is a Markdown table; save it as CSV",
}
NO_SIGN = (
    "shows no sign of being a bug report or export; if it is a report, use --format text, "
    "and if it is a log, use `bugkb lookup --file`"
)

_TITLE_AND_TIME = struct.Struct("qd")
_UNDATED = float("-inf")


def read_located(
    paths: Iterable[FileSource],
    *,
    format: str | None = None,
    encoding: str | None = None,
    date_order: str | None = None,
    progress: ByteProgress | None = None,
) -> Iterator[Reading]:
    """The records in files, folders and archives. Whatever cannot be read comes as a Problem."""
    if format is not None and format not in FORMATS:
        raise InputError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    if date_order is not None and date_order not in DATE_ORDERS:
        raise InputError(f"unknown date order {date_order!r}; choose from {', '.join(DATE_ORDERS)}")
    codec = None if encoding is None else checked_encoding(encoding)
    records = _FileReader(format, codec).read(walk(paths, progress))
    # The date order holds for these records alone, whatever the caller does between two of them.
    context = copy_context()
    context.run(stated_order.set, date_order)
    return iter(lambda: context.run(records.__next__), None)


class _FileReader:
    def __init__(self, format: str | None, encoding: str | None) -> None:
        self._format = format
        self._encoding = encoding
        self._json_readers = [tracker.json_reader() for tracker in TRACKERS]

    def read(self, files: Iterator[InputFile | Problem]) -> Iterator[Reading]:
        last_document = None
        for file in files:
            if isinstance(file, Problem):
                yield file
            elif office := _OFFICE_NAME.search(file.zip_name):
                if file.zip_name != last_document:  # Each of a document's parts comes here.
                    last_document = file.zip_name
                    cause = _BROKEN_WORKBOOK if office["workbook"] else _DOCUMENT
                    yield Problem(last_document, None, cause)
            else:
                try:
                    yield from self._read_file(file)
                except InputError as error:
                    yield Problem(file.name, None, str(error))
        for reader in self._json_readers:
            yield from reader.finish()

    @property
    def _held(self) -> int:
        return sum(reader.held for reader in self._json_readers)

    def _read_file(self, file: InputFile) -> Iterator[Reading]:
        held = self._held
        found = False
        rivals = RivalRows()
        problems = 0
        records = (
            read_workbook(file.stream, file.name, BugTable) if file.is_workbook else self._read_text(file)
        )
        for record in records:
            found = found or not isinstance(record, Note)
            yield rivals.checked(record) if isinstance(record, Located) else record
            problems = problems + 1 if isinstance(record, Problem) else 0
            if problems >= limits.PROBLEMS_ON_END:
                raise LimitError(f"{problems:,} records on end were refused, so the rest was not read")
        if not found and held == self._held:
            raise InputError("holds no bugs")

    def _read_text(self, file: InputFile) -> Iterator[Reading]:
        text = TextReader(file.stream, self._encoding)
        window = TextWindow(text)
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
            return JsonFile(name, self._json_readers).read(window)
        if format in _EXPORTS:
            return _EXPORTS[format].read(window, name)
        if format != "text" and (layout := find_layout(head, BugTable)):
            return CsvFile(window, layout, name, BugTable).read()
        if format == "text" or (format is None and looks_like_report(head)):
            text = window.whole()
            values.check_size(text, "\n")
            return read_pages(text, name)
        if format is None and name.lower().endswith(_JSON_NAMES) and not likely_cause(head):
            return JsonFile(name, self._json_readers).read(window)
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
    for export in _EXPORTS.values():
        if export.fits(tag, head):
            return export.name
    if tag == "rss" or head.startswith(("<?xml", "<!DOCTYPE")):
        raise InputError(f"is XML with the root <{root[1][:40]}>, which is no Bugzilla or Jira export")
    return None


def likely_cause(head: str) -> str | None:
    head = head.lstrip()[:4096]
    return next((cause for start, cause in _CAUSES.items() if re.match(start, head)), None)


class RivalRows:
    """Refuses a row that would replace another bug of the same file, with no date to say which is newer."""

    def __init__(self) -> None:
        self._seen = Ledger()

    def checked(self, row: Located) -> Located | Problem:
        bug = row.bug
        if not (bug.id and bug.title):
            return row
        title = hash("".join(bug.title.split()).casefold())
        times = filter(None, (bug.updated, bug.closed, *(comment.created for comment in bug.comments)))
        time = max((moment.timestamp() for moment in times), default=_UNDATED)
        if seen := self._seen.get(bug.key):
            other_title, other_time = _TITLE_AND_TIME.unpack_from(seen)
            are_in_order = _UNDATED not in (time, other_time) and time != other_time
            if title != other_title and not are_in_order:
                position = seen[_TITLE_AND_TIME.size :].decode(errors="ignore")
                return row.refused(
                    f"has the same id as {position} but another title, and no date tells which is newer; "
                    "correct the id, or delete the outdated row"
                )
            if time <= other_time:
                return row
        self._seen.put(
            bug.key, _TITLE_AND_TIME.pack(title, time) + row.position.encode(errors="replace")[:200]
        )
        return row
