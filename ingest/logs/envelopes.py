"""Undoes the wrappers that spread one stream of output over many records. Every line keeps its number."""

import json
import re
from contextlib import suppress

from ahocorasick_rs import BytesAhoCorasick

_CRI_PART = re.compile(rb"(?m)^\S++ (std(?:out|err)) P .*(?:\n\S++ \1 P .*)*+(?:\n\S++ \1 F .*)?")
_CRI_SEAM = re.compile(rb"\n\S++ std(?:out|err) [PF] ")
_DOCKER_SEAM = re.compile(
    rb'","stream":"std(?<!\\n","stream":"std)(?:out|err)","time":"[^"]++"\}\r?\n\{"log":"'
)
PADDING = b"\x1e"
"""A line that only keeps the numbers of those after it."""
_HEAD_BYTES = 8192
"""A container's runtime wraps every line, so a look at the first few spares searching the rest."""
_MARK = b"\x1f"
_MARKED_LINE = re.compile(rb"\x1f.*")
_GO_ACTION = BytesAhoCorasick([b'"Action":'])  # vectorised, and so ten times as fast as `in`
_GO_EVENT = re.compile(rb'\{(?:"Time":"[^"]++",|"ImportPath":"[^"]++",)?"Action":"')


def _go_test_output(block: bytes) -> bytes:
    """What `go test -json` would have printed, without the tests that passed."""
    lines = block.split(b"\n")
    events = {}
    for index, line in enumerate(lines):
        if start := _GO_EVENT.search(line):
            with suppress(ValueError, RecursionError):
                event = json.loads(line[start.start() :])
                events[index] = (
                    event["Action"],
                    f"{event.get('Package')} {event.get('Test')}",
                    event.get("Output"),
                )
    failed = {test for action, test, _ in events.values() if action == "fail"}
    passed = {test for action, test, _ in events.values() if action in ("pass", "skip")} - failed
    unfinished: dict[str, int] = {}
    for index, (_, test, output) in events.items():
        lines[index] = PADDING
        if isinstance(output, str) and test not in passed:
            first = unfinished.pop(test, index)
            lines[first] = lines[first].removeprefix(PADDING) + output.removesuffix("\n").replace(
                "\n", "#012"
            ).encode(errors="replace")
            if not output.endswith("\n"):
                unfinished[test] = first
    return b"\n".join(lines)


def without_envelopes(block: bytes) -> bytes:
    if _GO_ACTION.find_matches_as_indexes(block):
        block = _go_test_output(block)
    head = block[:_HEAD_BYTES]
    if (b" stdout " in head or b" stderr " in head) and (b"stdout P" in block or b"stderr P" in block):
        block = _CRI_PART.sub(
            lambda parts: _CRI_SEAM.sub(b"", parts[0]) + (b"\n" + PADDING) * parts[0].count(b"\n"), block
        )
    if b'{"log":' in head:
        marked = _DOCKER_SEAM.sub(_MARK, block.replace(_MARK, b""))
        block = _MARKED_LINE.sub(
            lambda rest: rest[0].replace(_MARK, b"") + (b"\n" + PADDING) * rest[0].count(_MARK), marked
        )
    return block
