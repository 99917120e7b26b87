"""The Linux kernel's messages, and SELinux's.

A crash report, whole or in part, gives one signature: its headline and the functions that are to blame.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, lru_cache

from ingest.logs.masks import mask_message
from ingest.logs.model import (
    ALWAYS,
    KEPT_FRAMES,
    SAMPLE_LINES,
    TEXT_FRAMES,
    Frame,
    Level,
    LogRecord,
    Occurrence,
    Payload,
    Prefix,
    RecordKind,
    Tool,
)
from ingest.logs.vocabulary import FRAME_SEPARATOR, NO_HEADER, Lazy, any_of, entries

GAP = 60
"""Lines from one part of a report to the next. Registers, held locks and memory dumps come between."""
HEADER_GAP = 15
"""Lines within which a second headline, such as "Oops", describes the same fault."""

_FUNCTION = r"(?P<function>[A-Za-z_]\w*+)(?:\.[\w.]++)?"  # depot_open.isra.0
_FRAME = Lazy(
    r"(?P<register>(?:[RE]?IP|NIP|pc|epc|PC is at) ?:? ++(?:[\da-f]{4}:)?)?"  # RIP: 0010:
    r"(?:\[<?[\da-f]{8,16}>?\] ++|\[<[\w (]{1,16}\)?>\] ++){0,2}"  # [<ffffffff81234567>]
    rf"(?P<unsure>\? )?{_FUNCTION}"
    r"(?: ?\+ ?0x[\da-f]++/0x[\da-f]++| [\w./-]++:\d++ \[inline\])"  # +0x35/0x3c, or dir.c:40 [inline]
)
_HEADLINES = (
    (  # BUG: KASAN: use-after-free in depot_read
        r"(?:BUG: )?(K[ACM]SAN|KFENCE): ([a-z][a-z -]{2,40}?)(?: Read| Write| read| write)? "
        rf"in (?!range){_FUNCTION}(?: / (\w++))?",
        r"BUG: \1: \2",
    ),
    (r"BUG: (K[AM]SAN): ([a-z-]++) (?:on|at|in) ", r"BUG: \1: \2"),
    (r"UBSAN: ([\w -]{3,40}?) in (?:\./)?([\w./-]++):\d", r"UBSAN: \1 in \2"),
    (rf"CPU: \d++ PID: \d++ at \S++(?: {_FUNCTION})?", "WARNING"),
    (rf"(?:at )?[\w./-]++:\d++ (?:at )?{_FUNCTION}\+0x", "WARNING"),
    (r"kernel BUG at (?:\./)?([\w./-]++):\d", r"kernel BUG at \1"),
    (  # invalid opcode: 0000 [#1]
        r"(?:Oops: )?(general protection fault|divide error|invalid opcode|stack segment)"
        r"(?:, \w|.*: \d{4} \[#)",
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
    (  # possible circular locking dependency detected
        r"(possible [a-z ]{5,40} detected|inconsistent lock state|suspicious RCU usage"
        r"|bad unlock balance detected|held lock freed"
        r"|lock held when returning to user space|trying to register non-static key)"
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
_ANY_HEADLINE = Lazy(any_of(*(pattern.replace("?P<function>", "") for pattern, _ in _HEADLINES)))
_AFTERMATH = ("Kernel panic", "Oops", "invalid opcode")


def _read_line_of_report(message: str) -> tuple[LogRecord, ...]:
    if ("+0x" in message or message.endswith("[inline]")) and (found := _FRAME.re.match(message)):
        kind = RecordKind.KERNEL_REGISTER if found["register"] else RecordKind.KERNEL_FRAME
        return (LogRecord(kind, frame=Frame("" if found["unsure"] else found["function"], "kernel")),)
    if message in ("Call Trace:", "Call trace:"):
        return (LogRecord(RecordKind.KERNEL_STACK, frame=Frame("", "kernel")),)
    for pattern, name in _HEADLINES if _ANY_HEADLINE.re.match(message) else ():
        if found := re.match(pattern, message, re.ASCII):
            title = found.expand(name)
            function = found.groupdict().get("function") or ""
            if "data-race" in title and found[4]:
                function += f" / {found[4]}"
            title = mask_message(title) if title.startswith("Kernel panic") else title
            return (LogRecord(RecordKind.KERNEL_HEADLINE, title, frame=Frame(function, "kernel")),)
    return ()


KERNEL = Tool(
    cues={
        "kasan, kmsan, kcsan, kfence, ubsan, oops": ALWAYS,
        "*0x*": r"x(?<=\w\+0x)|x(?<=\+0x)\w++/0x",
        "inline": r"\[inline\]",
        "trace": r"Call [Tt]race:",
        "bug": r"BUG[: ]",
        "pid": r"CPU: 0++ PID: 0++ at ",
        "blocked": r"blocked for more than",
        "die": r"can't die for",
        "panic": r"Kernel panic",
        "lockup": r"hard LOCKUP",
        "paging": r"Unable to handle",
        "divide": r"divide error",
        "opcode": r"invalid opcode",
        "detected": r"rcu_\w++ \S*detected|(?:WARNING: |possible |unlock balance|lock order).*detected",
        "lock": r"lock (?:state|freed|held)",
        "rcu": r"suspicious RCU",
        "static": r"non-static key",
        "protection": r"protection fault",
        "pointer": r"NULL pointer deref",
        "segment": r"stack segment",
    },
    prefixes=(
        # [   12.345678] cloud-init[811]:
        Prefix("uptime", "[", r"\[ *+\d++(?:\.\d{4,6}|s)\](?: [a-z][\w.-]*+\[\d++\]:(?= (?!segfault)))?"),
        Prefix("kernel", "[", r"\[ *+[TC]\d++\]"),  # [ T812]
        Prefix("runner", "k", r"kernel:(?= )|kern *+:\w++ *+:"),  # kern  :err   :
    ),
    read_records=_read_line_of_report,
    diagnostics=(r"(?:kernel )?BUG[: ]",),
    crashes=(r"^BUG: ",),
)

_DENIAL = Lazy(
    r"avc: ++denied ++\{ ?(?P<permissions>[\w ]++)\}.{0,1000}?"  # avc:  denied  { read } for pid=812
    r" scontext=\w++:\w++:(?P<source>\w++)\S*+"  # scontext=system_u:system_r:shop_t:s0
    r" ++tcontext=\w++:\w++:(?P<target>\w++)\S*+"
    r" ++tclass=(?P<kind>\w++)"
)


def _denial(message: str, level: Level) -> Payload | None:
    """The permissions, the types and the class are the failure, whoever logged it."""
    if "avc: " not in message or not (found := _DENIAL.re.search(message)):
        return None
    permissions = " ".join(sorted(found["permissions"].split()))
    types = f"scontext={found['source']} tcontext={found['target']} tclass={found['kind']}"
    return f"avc: denied {{ {permissions} }} {types}", Level.ERROR


SELINUX = Tool(
    cues={"avc": r"avc: ", "selinux": r"SELinux is preventing"},
    prefixes=(Prefix("audit", "t", r"type=\w++ msg=audit\([\d.:]++\):"),),  # type=AVC msg=audit(17.1:411):
    payloads={"selinux-denial": _denial},
    diagnostics=(r"SELinux is preventing ",),
)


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
class _CrashReport:
    title: str
    sample: list[Occurrence]
    last_line: int
    named: list[str] = field(default_factory=list)
    """The functions that the headline names, the innermost inlined one first."""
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
    """Follows the reports of one text, and gives each to `add` when it ends."""

    def __init__(self, add: Callable[[str, list[Occurrence], tuple[str, ...] | None], None]) -> None:
        self._add = add
        self._report: _CrashReport | None = None

    def covers(self, number: int) -> bool:
        return self._report is not None and number - self._report.last_line <= GAP

    def take(self, seen: Occurrence) -> None:
        kind = seen.record.kind
        function = seen.record.frame.name if seen.record.frame else ""
        if not self.covers(seen.number) or (
            kind is RecordKind.KERNEL_HEADLINE and self._begins_another(seen)
        ):
            self.close()
        report = self._report or _CrashReport(seen.record.text, [seen], seen.number)
        self._report = report
        report.last_line = seen.number
        if kind is RecordKind.KERNEL_HEADLINE:
            if function and seen.record.text == report.title:
                report.named.append(function)
        elif kind is RecordKind.KERNEL_STACK:
            if not report.has_call_trace:  # Earlier frames are history, such as the order of locks.
                report.has_call_trace = True
                report.complete = False
                del report.stack[:], report.sample[1:]
        elif function.endswith("apic_timer_interrupt") and report.title.endswith(("stall", "lockup")):
            # A stall is noticed in a timer's interrupt, and the guilty code stands below that.
            report.complete = len(report.stack) >= TEXT_FRAMES
            if not report.complete:
                report.stack = []
        elif function and not report.complete:
            self._add_frame(report, function, seen)
        elif "save_stack" in function:  # Each stack that a sanitizer recorded begins so.
            report.history_room = min(TEXT_FRAMES, 2 * TEXT_FRAMES - len(report.history))
        elif function and report.history_room and is_guilty(function):
            report.history.append(function)
            report.history_room -= 1

    def _begins_another(self, seen: Occurrence) -> bool:
        report = self._report
        title = seen.record.text
        if not report or title.startswith(_AFTERMATH):
            return False
        is_inlined = seen.number - report.last_line <= 1 and title == report.title
        is_bare = not report.named and seen.number - report.last_line <= HEADER_GAP and title != report.title
        return report.has_frames or not (is_inlined or is_bare)

    def _add_frame(self, report: _CrashReport, function: str, seen: Occurrence) -> None:
        is_first = seen.record.kind is RecordKind.KERNEL_REGISTER and not (
            report.has_call_trace or report.stack
        )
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
            top = frames[:TEXT_FRAMES] if report.has_frames else []
            text = FRAME_SEPARATOR.join([title or NO_HEADER, *top])
            kept = tuple(dict.fromkeys(frames[:KEPT_FRAMES] + report.history))
            self._add(text, report.sample, kept or None)
