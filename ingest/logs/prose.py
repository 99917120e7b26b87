"""Tells what a person wrote from the logs, traces and code that they pasted."""

from functools import lru_cache

from ingest.logs.error_lines import EXCEPTION
from ingest.logs.frames import read_frame
from ingest.logs.kernel import read_kernel_line
from ingest.logs.prefixes import plain_line, skip_prefixes, without_closing_markup
from ingest.logs.vocabulary import Lazy

HEAD_CHARS = 400
"""A line is judged by its beginning."""

_MACHINE_LINE = Lazy(
    r"(?:time|level)=|\$ |[{}<]|//|/\w++/|#\d|Caused by|\.\.\. \d|(?:fatal )?error(?:\[\w++\])?: "
    r"|File \"|Traceback |goroutine \d|0x[\da-f]|(?:thread|task) '|[^\s:]++:\d++[:\s]|\[\w++@"
    r"|(?:TASK|PLAY) [\[R]|(?:ok|fatal|changed): \[|[A-Z][A-Z\d]{1,2}: ++[\da-f]{4}|Code: [\da-f]{2} "
    r"|[\da-f]{16}: "
)
_FENCE = Lazy(r"```|~~~|\{code[:}]|\{noformat\}")
_COMMON_LINE = Lazy(
    r"(?P<sentence>(?!at |Caused |fatal |warn |error |info |debug )"
    r"[A-Za-z][a-z']*+,? [a-z']++ [^{`~]*+(?<![;}>\s])\s*+$)"
    r"|\s*+at (?:\(wrapper |\w++\.[^\s(]++ ?\()[^{~]*+(?<!```)$"
    r"| *+[A-Za-z_][\w.]*+(?:\+0x\w++/0x[^{`~]*+| \S++ \[inline\])$|[A-Z][A-Z\d]{1,2}: ++[\da-f]{4}[^{`~]*+$"
)
"""Settles most lines at once: a plain sentence, a frame or a row of registers."""


@lru_cache(maxsize=20_000)
def _is_machine_line(head: str, fence: bool) -> bool | None:
    """None for a line without a message."""
    at, level = skip_prefixes(head := plain_line(head))
    if not (message := without_closing_markup(head[at:])):
        return None
    opens_fence = fence and at > 0 and not _FENCE.re.search(message)
    return bool(
        level
        or opens_fence
        or message.endswith((";", "{", "}"))
        or _MACHINE_LINE.re.match(message)
        or read_frame(message)
        or read_kernel_line(message)
        or EXCEPTION.re.match(message)
    )


def split_prose(text: str) -> tuple[str, str]:
    """What a person wrote, and the lines of logs, traces and code."""
    prose: list[str] = []
    machine: list[str] = []
    fenced = False
    for line in filter(None, text.splitlines()):
        if common := _COMMON_LINE.re.match(line):
            (prose if common.lastgroup and not fenced else machine).append(line)
            continue
        fences = len(_FENCE.re.findall(line)) if "{" in line or "```" in line or "~~~" in line else 0
        if (is_machine := _is_machine_line(line[:HEAD_CHARS], fences > 0)) is not None:
            (machine if is_machine or fenced else prose).append(line)
        fenced ^= fences % 2 == 1
    return "\n".join(prose), "\n".join(machine)
