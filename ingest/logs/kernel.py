"""Reads a Linux kernel crash report, whole or in part, into one signature with the guilty functions."""

import re
from dataclasses import dataclass, field
from functools import cache, lru_cache

from ingest.logs.frames import Frame
from ingest.logs.masks import mask_message
from ingest.logs.model import Kind, Occurrence, Record
from ingest.logs.tally import KEPT_FRAMES, SAMPLE_LINES, TEXT_FRAMES, Tally
from ingest.logs.vocabulary import FRAME_SEPARATOR, NO_HEADER, Lazy, entries

GAP = 60
"""Lines from one part of a report to the next. Registers, held locks and memory dumps come between."""
HEADER_GAP = 15
"""Lines within which a second headline, such as "Oops", describes the same fault."""

_FUNCTION = r"(?P<function>[A-Za-z_]\w*+)(?:\.[\w.]++)?"
_PLACE = r"(?: ?\+ ?0x[\da-f]++/0x[\da-f]++| [\w./-]++:\d++ \[inline\])"
_FRAME = Lazy(
    r"(?P<register>(?:[RE]?IP|NIP|pc|epc|PC is at) ?:? ++(?:[\da-f]{4}:)?)?"
    rf"(?:\[<?[\da-f]{{8,16}}>?\] ++|\[<[\w (]{{1,16}}\)?>\] ++){{0,2}}(?P<unsure>\? )?{_FUNCTION}{_PLACE}"
)
_HEADLINES = (
    (
        r"(?:BUG: )?(K[ACM]SAN|KFENCE): ([a-z][a-z -]{2,40}?)(?: Read| Write| read| write)? "
        rf"in (?!range){_FUNCTION}(?: / (\w++))?",
        r"BUG: \1: \2",
    ),
    (r"BUG: (K[AM]SAN): ([a-z-]++) (?:on|at|in) ", r"BUG: \1: \2"),
    (r"UBSAN: ([\w -]{3,40}?) in (?:\./)?([\w./-]++):\d", r"UBSAN: \1 in \2"),
    (rf"CPU: \d++ PID: \d++ at \S++(?: {_FUNCTION})?", "WARNING"),
    (rf"(?:at )?[\w./-]++:\d++ (?:at )?{_FUNCTION}\+0x", "WARNING"),
    (r"kernel BUG at (?:\./)?([\w./-]++):\d", r"kernel BUG at \1"),
    (
        r"(?:Oops: )?(general protection fault|divide error|invalid opcode|stack segment)(?:, \w"
        r"|.*: \d{4} \[#)",
        r"\1",
    ),
    (r"(?:BUG: )?(?:[Uu]nable to handle )?kernel NULL pointer deref", "BUG: kernel NULL pointer dereference"),
    (r"(?:BUG: u|U)nable to handle (?:kernel paging request|page fault)", "BUG: unable to handle page fault"),
    (r"(?:Internal error: )?Oops(?: - \w++)?: [\da-f]++ \[#", "Oops"),
    (r"task .{1,40}:\d++ blocked for more than", "task hung"),
    (r"task .{1,40}:\d++ can't die for", "task can't die"),
    (r"(?:rcu: INFO: )?rcu_\w++ (?:self-)?detected (?:expedited )?stall", "RCU stall"),
    (r"(?:(?:NMI )?watchdog: )?BUG: (soft lockup|workqueue lockup)", r"BUG: \1"),
    (r"(?:(?:NMI )?watchdog: )?Watchdog detected hard LOCKUP", "BUG: hard lockup"),
    (
        r"(possible [a-z ]{5,40} detected|inconsistent lock state|suspicious RCU usage"
        r"|bad unlock balance detected"
        r"|held lock freed|lock held when returning to user space|trying to register non-static key)"
        r"(?:[.!]|$| \d)",
        r"\1",
    ),
    (r"\w++-safe -> \w++-unsafe lock order detected", "possible irq lock inversion dependency detected"),
    (
        r"BUG: (sleeping function called from invalid context|scheduling while atomic|memory leak$)",
        r"BUG: \1",
    ),
    (r"BUG: (spinlock [a-z ]+?|rwlock [a-z ]+?) on CPU", r"BUG: \1"),
    (r"BUG: (using \w++\(\) in preemptible|Bad page \w++|(?:\w++ )?stack guard page was hit)", r"BUG: \1"),
    (r"Kernel panic - not syncing: ((?:(?! in: ).)++)", r"Kernel panic - not syncing: \1"),
)
"""How the first line of each kind of report begins, once its log level is gone, and what to call it."""
_ANY_HEADLINE = Lazy("|".join(source.replace("?P<function>", "") for source, _ in _HEADLINES))
_AFTERMATH = ("Kernel panic", "Oops", "invalid opcode")


def read_kernel_line(message: str) -> Record | None:
    if ("+0x" in message or message.endswith("[inline]")) and (found := _FRAME.re.match(message)):
        kind = Kind.KERNEL_REGISTER if found["register"] else Kind.KERNEL_FRAME
        return Record(kind, frame=Frame("" if found["unsure"] else found["function"], "kernel"))
    if message in ("Call Trace:", "Call trace:"):
        return Record(Kind.KERNEL_STACK, frame=Frame("", "kernel"))
    if _ANY_HEADLINE.re.match(message):
        for source, name in _HEADLINES:
            if found := re.match(source, message, re.ASCII):
                title = found.expand(name)
                function = found.groupdict().get("function") or ""
                if "data-race" in title and found[4]:
                    function += f" / {found[4]}"
                title = mask_message(title) if title.startswith("Kernel panic") else title
                return Record(Kind.KERNEL_HEADLINE, title, frame=Frame(function, "kernel"))
    return None


@cache
def _listed(name: str) -> re.Pattern[str]:
    return re.compile("|".join(entries(name)).replace("*", ".*"))


@lru_cache(maxsize=20_000)
def _is_entry(function: str) -> bool:
    return bool(_listed("kernel-entry-frames").fullmatch(function.lstrip("_")))


@lru_cache(maxsize=20_000)
def is_guilty(function: str) -> bool:
    """Whether a fault can be this function's own."""
    return not (_listed("kernel-noise-frames").fullmatch(function.lstrip("_")) or _is_entry(function))


@dataclass(slots=True)
class _Report:
    title: str
    sample: list[Occurrence]
    last_line: int
    named: list[str] = field(default_factory=list)
    """By the headline: the innermost inlined function first."""
    faulting: list[str] = field(default_factory=list)
    """Where the instruction pointer stood."""
    stack: list[str] = field(default_factory=list)
    history: list[str] = field(default_factory=list)
    """Who allocated and who freed the memory, as a sanitizer recorded it."""
    history_room: int = 0
    has_call_trace: bool = False
    has_frames: bool = False
    complete: bool = False


class KernelReports:
    """Follows the reports of one text, and adds each to the tally when it ends."""

    def __init__(self, tally: Tally, file: str | None) -> None:
        self._tally, self._file = tally, file
        self._report: _Report | None = None

    def covers(self, number: int) -> bool:
        return self._report is not None and number - self._report.last_line <= GAP

    def take(self, seen: Occurrence) -> None:
        kind, function = seen.record.kind, seen.record.frame.name if seen.record.frame else ""
        if not self.covers(seen.number) or (kind is Kind.KERNEL_HEADLINE and self._begins_another(seen)):
            self.close()
        report = self._report = self._report or _Report(seen.record.text, [seen], seen.number)
        report.last_line = seen.number
        if kind is Kind.KERNEL_HEADLINE:
            if function and seen.record.text == report.title:
                report.named.append(function)
        elif kind is Kind.KERNEL_STACK:
            if not report.has_call_trace:  # what came before is history, such as the order of locks
                report.has_call_trace, report.complete = True, False
                del report.stack[:], report.sample[1:]
        elif function.endswith("apic_timer_interrupt") and report.title.endswith(("stall", "lockup")):
            # A stall is noticed in a timer's interrupt, and the guilty code stands below that.
            if len(report.stack) < TEXT_FRAMES:
                report.stack, report.complete = [], False
            else:
                report.complete = True
        elif function and not report.complete:
            self._add_frame(report, function, seen)
        elif "save_stack" in function:  # with which each recorded stack begins
            report.history_room = min(TEXT_FRAMES, 2 * TEXT_FRAMES - len(report.history))
        elif function and report.history_room and is_guilty(function):
            report.history.append(function)
            report.history_room -= 1

    def _begins_another(self, seen: Occurrence) -> bool:
        report, title = self._report, seen.record.text
        if not report or title.startswith(_AFTERMATH):
            return False
        is_inlined = seen.number - report.last_line <= 1 and title == report.title
        is_bare = not report.named and seen.number - report.last_line <= HEADER_GAP and title != report.title
        return report.has_frames or not (is_inlined or is_bare)

    def _add_frame(self, report: _Report, function: str, seen: Occurrence) -> None:
        is_first = seen.record.kind is Kind.KERNEL_REGISTER and not (report.has_call_trace or report.stack)
        report.has_frames = True
        if is_guilty(function):
            (report.faulting if is_first else report.stack).append(function)
            if len(report.sample) < SAMPLE_LINES and seen is not report.sample[0]:
                report.sample.append(seen)
        ends = _is_entry(function) and bool(report.stack)
        report.complete = ends or len(report.stack) > 2 * KEPT_FRAMES

    def close(self) -> None:
        if not (report := self._report):
            return
        self._report = None
        named = [name for function in report.named for name in function.split(" / ")]
        frames = list(dict.fromkeys([*filter(is_guilty, named), *report.faulting, *report.stack]))
        title = report.title
        if report.named:
            title += f" in {next(filter(is_guilty, report.named), report.named[-1])}"
        if title or len(frames) > 1:
            text = FRAME_SEPARATOR.join([title or NO_HEADER, *frames[: TEXT_FRAMES * report.has_frames]])
            kept = tuple(dict.fromkeys(frames[:KEPT_FRAMES] + report.history))
            self._tally.add(text, report.sample, self._file, kept or None)
