"""Cuts a stream into parts that can be read apart, and so on several cores."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from ingest.limits import LINE_CHARS, MB
from ingest.logs.cues import pick
from ingest.logs.shapes import line_shapes

SEGMENT_BYTES = 4 * MB
BLOCK_BYTES = 256 * 1024
"""What is worked on at once: it fits in a processor's cache."""
_PROBE_BYTES = 8192
_LINES_TO_CUT_IN = 400
_SECTION_BEGINS = re.compile(rb"=== RUN +[^\s/]+(?:$|\\n)|TASK \[|\[ RUN |##\[group\]Run |Running \w+\.\w+\.")


class Segment(NamedTuple):
    file: str
    first_line: int
    blocks: list[bytes]
    """Whole lines of UTF-8. Each block lacks the line break after its last."""


def line_break_of(head: bytes) -> bytes:
    """A lone carriage return ends lines only where nothing else does: progress bars use it too."""
    return b"\r" if b"\n" not in head[:_PROBE_BYTES] and b"\r" in head[: _PROBE_BYTES - 1] else b"\n"


def with_plain_breaks(text: bytes, line_break: bytes) -> bytes:
    if b"\r" not in text:
        return text
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n" if line_break == b"\r" else b" ")


def _quietest_line(lines: list[bytes]) -> int:
    """Where a test or a task begins, or else the line that is furthest from any error or frame."""
    start = max(len(lines) - _LINES_TO_CUT_IN, 0)
    picked = [start + index for index in pick(line_shapes(b"\n".join(lines[start:])))]
    if sections := [index for index in picked if _SECTION_BEGINS.search(lines[index])]:
        return sections[-1]
    before, after = max(pairwise([start, *picked, len(lines)]), key=lambda gap: gap[1] - gap[0])
    return (before + after + 1) // 2


def segments(chunks: Iterable[bytes], file: str) -> Iterator[Segment]:
    """If reading fails, what came before is given first."""
    segment, size = Segment(file, 1, []), 0
    unread = line_break = b""
    try:
        for chunk in chunks:
            line_break = line_break or line_break_of(chunk)
            unread += chunk
            if len(unread) <= BLOCK_BYTES:
                continue
            end = unread.rfind(line_break) + 1
            block, unread = (
                with_plain_breaks(unread[:end], line_break)[:-1],
                unread[end : end + LINE_CHARS + 1],
            )
            if not end:
                continue
            size += end
            lines = block.split(b"\n") if size > SEGMENT_BYTES else []
            if lines and (cut := _quietest_line(lines)) > 0:
                segment.blocks.append(b"\n".join(lines[:cut]))
                yield segment
                first_line = segment.first_line + sum(part.count(b"\n") + 1 for part in segment.blocks)
                segment, size = Segment(file, first_line, [b"\n".join(lines[cut:])] if lines[cut:] else []), 0
            else:
                segment.blocks.append(block)
    except Exception:
        yield segment._replace(blocks=[*segment.blocks, with_plain_breaks(unread, line_break)])
        raise
    yield segment._replace(blocks=[*segment.blocks, with_plain_breaks(unread, line_break)])
