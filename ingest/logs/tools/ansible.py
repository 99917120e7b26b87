"""Ansible. A failed task gives two signatures: its name, and the error in its result."""

import json
from collections.abc import Iterator
from itertools import islice, takewhile

from ingest.logs.masks import mask_message
from ingest.logs.model import TASK, Join, Level, LogLine, LogRecord, Marker, Payload, RecordKind, Tool
from ingest.logs.tools.loggers import JSON_FIELD, fields_in, first_of
from ingest.logs.vocabulary import Lazy

_TASK = Lazy(r"(?:TASK|RUNNING HANDLER) \[(.{1,300}?)\](?: \*|$)")  # TASK [db : Migrate] ****
_FAILED_RESULT = Lazy(
    r"(?:fatal|failed): \[[^\]]{1,200}\]"  # fatal: [node1]
    r"(?:: (?:FAILED|UNREACHABLE)!| \(item=.{0,400}?\)|:?)(?: =>|$)"  # : FAILED! =>
)
_YAML_MESSAGE = Lazy(r"(msg|stderr|module_stderr|module_stdout): (?:[|>]-?$|'?(.*?)'?$)")  # msg: |-
_YAML_KEY = Lazy(r"[a-z_]++:(?: |$)")
_MOST_RESULT_LINES = 59
_AFTER_RESULT = (
    *("fatal: [", "failed: [", "ok: [", "changed: [", "skipping: ["),
    *("...ignoring", "TASK [", "PLAY "),
)


def _read_task(message: str) -> tuple[LogRecord, ...]:
    if not message.startswith(("TASK [", "RUNNING H", "fatal: [", "failed: [")):
        return ()
    if task := _TASK.re.match(message):
        return (LogRecord(RecordKind.TASK, f"TASK [{mask_message(task[1])}] failed"),)
    return (LogRecord(RecordKind.TASK_FAILED),) if _FAILED_RESULT.re.match(message) else ()


def _error_of_result(message: str, level: Level) -> Payload | None:
    if not _FAILED_RESULT.re.match(message):
        return None
    fields = fields_in(JSON_FIELD, message)
    # Over ssh a module's two streams are one, so its crash arrives as its output.
    if "Traceback (" in fields.get("module_stdout", ""):
        return fields["module_stdout"].replace("\r", ""), Level.LOGGED
    if output := first_of(fields, ("stderr", "module_stderr")).strip():
        return output, Level.LOGGED if "\n" in output else Level.ERROR
    return fields.get("msg", ""), Level.ERROR


def _join_result(first: LogLine, below: Iterator[LogLine]) -> tuple[str, int]:
    """With -vvv or the YAML callback, a task's result fills the lines below. Gives it as one line of JSON."""
    messages = (line.message for line in islice(below, _MOST_RESULT_LINES))
    body = list(takewhile(lambda message: message and not message.startswith(_AFTER_RESULT), messages))
    if not body:
        return first.written, 0
    head, _, rest = first.written.rstrip().rpartition("=>")
    result = " ".join(["{", *body]) if rest == " {" else json.dumps(dict(_yaml_messages(body)))
    return f"{head}=> {result}", len(body)


def _yaml_messages(body: list[str]) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(body, 1):
        if found := _YAML_MESSAGE.re.match(line):
            block = takewhile(lambda later: not _YAML_KEY.re.match(later), body[number:])
            yield found[1], found[2] or "\n".join(block)


ANSIBLE = Tool(
    cues={
        "task": r"TASK \[",
        "handler": r"RUNNING HANDLER",
        "ignoring": r"\.\.\.ignoring",
        "*fail*": r"failed: \[",
    },
    joins=(
        # fatal: [node1]: FAILED! => {
        Join(
            ">{e",
            r"(?:FAILED!|UNREACHABLE!|\(item=.{0,400}\)) =>(?: \{| changed=(?:true|false))?$",
            _join_result,
        ),
    ),
    openings=("fatal: [",),
    headings=("TASK [",),
    record_starts=(r"TASK \[", r"PLAY (?:RECAP|\[)", r"fatal: \[", r"STD(?:ERR|OUT): ", r"to retry, use: "),
    fresh_starts=(r"TASK \[",),
    payloads={"ansible-result": _error_of_result},
    read_records=_read_task,
    markers=(Marker(r"\.\.\.ignoring$", RecordKind.HARMLESS, TASK),),
    summaries=(r"ok=\d++ ++changed=\d",),  # node1 : ok=12 changed=3 failed=1
)
