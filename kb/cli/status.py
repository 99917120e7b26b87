"""Exit statuses."""

from enum import IntEnum


class Status(IntEnum):
    DONE = 0
    PARTLY = 1
    FAILED = 2
    KNOWN = 3
    NOT_ALL_KNOWN = 4
    INTERRUPTED = 130
    PIPE_CLOSED = 141
