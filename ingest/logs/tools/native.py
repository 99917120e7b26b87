"""Compiled programs: their crashes as debuggers, sanitizers and phones show them, Rust, and their tests."""

from collections.abc import Iterator
from functools import lru_cache

from ingest.logs.masks import NAME_CHARS, mask_frame
from ingest.logs.model import (
    ALWAYS,
    PASSES,
    Frame,
    Join,
    LogLine,
    Marker,
    Prefix,
    RecordKind,
    StackStyle,
    Tool,
)
from ingest.logs.vocabulary import Lazy, any_of

_TEMPLATE = r"<(?:[^<>]++|<(?:[^<>]++|<[^<>]*+>)*+>)*+>"  # <int, List<char>>
_ANONYMOUS = r"\(anonymous namespace\)::"
_SYMBOL = (
    r"(?P<symbol>[-+]\[[^\]]{1,300}\]"  # -[Cart add:]
    rf"|(?:{_ANONYMOUS})?[A-Za-z_~](?:[^\s(+<]++|{_TEMPLATE}|{_ANONYMOUS})*+)"  # Table<int>::find
)
_NUMBERED_FRAMES = (
    # lldb: frame #0: 0x00000001057d98fc shop`Cart::add(int) + 28
    Lazy(rf"frame #(\d++): 0x[\da-f]++(?: [^`]{{1,100}}+`{_SYMBOL}?)?"),
    # Android: #01 pc 0001a2b4  /data/app/libshop.so (Cart::add(int)+12)
    Lazy(rf"#(\d++)\s++pc [\da-f]++\s++\S++(?: \(offset \w++\))?(?: \((?!BuildId){_SYMBOL})?"),
    # gdb and the sanitizers: #0  0x00007ffff7a4e123 in read_packet (fd=3) at io.c:10
    Lazy(rf"#(\d++):?\s++(?:0x[\da-fA-F]++(?: in| -)?\s*+|(?=\S++ \(\S*+(?:\)|.{{0,400}} at ))){_SYMBOL}?"),
    # Apple, and Rust with addresses: 3   Shop   0x00000001057d98fc -[Cart add:] + 28
    Lazy(rf"(\d++):?\s++(?:\S++\s++){{0,3}}?0x[\da-fA-F]{{6,}}+(?:\s++(?:- )?{_SYMBOL}?|$)"),
    # Rust: 2: shop::store::get
    Lazy(r"(\d++):\s++(?P<symbol><.{1,300}>::[\w:{}]++|\w++::[^\s(]++|rust_begin_unwind|main|__\w++)$"),
    # Ceph: 2: (Cart::add(int)+0x1a9) [0x55d1a2b3c4d5]
    Lazy(rf"(\d++): (?:\({_SYMBOL}.{{0,1000}}\) |/\S++ )\[0x[\da-f]++\]$"),
)
_SIGNAL_FRAME = Lazy(r"#\d++\s++<signal handler called>")
# @     0x7f1122334455 Cart::add()
_GLOG_FRAME = Lazy(rf"@ ++0x[\da-f]{{6,}}+ ++(?:\d++ ++|\(unknown\) ++)?(?:{_SYMBOL}|\(unknown\))")
# /usr/lib/libshop.so(cart_add+0x1a) [0x7f1122334455]
_GLIBC_FRAME = Lazy(r"[\w/.+-]++ ?(?:\((?P<symbol>[\w.]*+)(?:\+0x[\da-f]++)?\) ?)?\[0x[\da-f]++\]$")
_CRASH_HANDLER = Lazy(
    "(?i)"
    + any_of(
        r"(?:crash|signal|sig[a-z]{0,4}|segv|fault(?<!default)|fatal|abort|terminate)_?handler",
        r"handle_?(?:native_|fatal_?|posix_?)?(?:crash|sig(?:nal|segv|abrt)|segv|segfault)",
        r"(?:print|dump|log)_?(?:stack|back)_?trace",
        r"^_sigtramp|^__restore_rt|rt_sigreturn|^KiUserExceptionDispatch",
        r"^(?:panic|runtime\.gopanic|(?:__GI_)?abort)$",
    )
)


def compiled_frame(symbol: str, style: StackStyle, first: bool = False) -> Frame:
    handles_crash = _handles_crash(symbol[:NAME_CHARS], style)
    return Frame("" if handles_crash else mask_frame(symbol), style, first, handles_crash)


@lru_cache(maxsize=20_000)
def _handles_crash(symbol: str, style: StackStyle) -> bool:
    return bool(_CRASH_HANDLER.re.search(symbol)) and (style != "go" or symbol.endswith("panic"))


def _read_frame(message: str) -> Frame | None:
    if message.startswith(("native: #", "* frame #")):
        message = message.partition(" ")[2]
    if message[:1].isdigit() or message.startswith(("#", "frame #")):
        return _numbered_frame(message)
    found = "0x" in message and (_GLOG_FRAME if message.startswith("@ ") else _GLIBC_FRAME).re.match(message)
    return compiled_frame(found["symbol"] or "", "native") if found else None


def _numbered_frame(message: str) -> Frame | None:
    if _SIGNAL_FRAME.re.match(message):
        return Frame("", "native", handles_crash=True)
    for pattern in _NUMBERED_FRAMES:
        if found := pattern.re.match(message):
            return compiled_frame(found["symbol"] or "", "native", first=not found[1].strip("0"))
    return None


NATIVE_CRASHES = Tool(
    cues={
        "terminating, terminate, exc": ALWAYS,
        "*sanitizer*": ALWAYS,
        "#0, #00, #000": r"#0++:?\s++(?:0x|pc |<signal|[^\s(]++ ?\()",
        "*0x*": r"x(?:(?<=\[0x)|(?<=\s0x)\w{6})",
        "signal": r"ignal (?:0|SIG)|(?:received|terminated with|Caught) signal",
        "got a": r"Got a SIG",
        "free": r"free\(\): |double free or",
        "malloc, realloc, munmap": r"\w\(\): ",
    },
    prefixes=(Prefix("sanitizer", "=", r"==\d++=="),),
    read_frame=_read_frame,
    diagnostics=(
        r"(?:Program|Thread \d++ \S++) (?:received|terminated with) signal",
        r"Got a SIG|Caught signal \(|(?:Fatal s|s)ignal \d++ \(SIG",
        r"\* Assertion",
        r"Error Domain=|Exception Type: |Terminating app due",  # Apple's systems print these.
        r"\w{1,20}Sanitizer: ",
        r"terminate called ",
        r"(?:free|malloc|realloc|munmap_chunk|malloc_consolidate)\(\): [a-z]",  # free(): invalid pointer
        r"double free or corruption",
    ),
    crashes=(
        r"SIG(?:SEGV|ABRT|BUS|ILL|FPE|TRAP)|EXC_[A-Z]|[Ss]egmentation fault",
        r"^Fatal signal|^\*\*\* Caught signal",
        r"^\W*+Assertion",
        r"uncaught exception",
        r"^\w{1,20}Sanitizer: ",
    ),
)

_RUST_PANIC = Lazy(
    r"thread '[^']{0,200}'(?: \(\d++\))? panicked at "  # thread 'main' panicked at
    r"(?:'(?P<message>.*)', )?(?P<path>[^\s:]++):\d++(?::\d++)?:?"  # 'no stock', src/store.rs:4:5
)


def with_next_line(first: LogLine, below: Iterator[LogLine]) -> tuple[str, int]:
    """Rust's panics, testify and .NET's console logger put the message on the line after its origin."""
    line = next(below, None)
    if not line or line.is_frame or line.content.startswith(("stack backtrace", "note: ", "thread '")):
        return first.written, 0
    return f"{first.written.rstrip()} {line.content}", 1


def _reword_panic(message: str) -> str | None:
    """Older releases of Rust put the message before the place, and newer ones after it."""
    if not message.startswith("thread '") or not (panic := _RUST_PANIC.re.match(message)):
        return None
    file = panic["path"].rpartition("/")[2]
    return f"panicked at {file}: {panic['message'] or message[panic.end() :]}"


RUST = Tool(
    cues={
        "unwind": ALWAYS,
        "task": r"task '",
        "successes": r"successes:",
        "*fail*": r"failures:",
        "test result": r"test result: ",
    },
    joins=(Join(":", r" panicked at \S+:$", with_next_line),),
    markers=(
        Marker(r"successes:$", RecordKind.SECTION, PASSES, clears=PASSES),
        Marker(r"failures:|test result: ", RecordKind.SECTION, clears=PASSES),
    ),
    reword=_reword_panic,
    diagnostics=(r"(?:thread|task) '[^']{0,200}' (?:panicked|failed)",),
)
"""Also reads `cargo test`. Its numbered frames are read with those of other compiled programs."""

GOOGLETEST = Tool(
    cues={"run": r"\[ RUN", "ok": r" OK \]"},
    fresh_starts=(r"\[ RUN ",),
    markers=(
        Marker(r"\[ RUN {6}\] (?P<name>\S++)$", RecordKind.SECTION),
        Marker(r"\[ {7}OK \] (?P<name>\S++)", RecordKind.HARMLESS),
        Marker(r"\[  FAILED  \]", RecordKind.SECTION),
    ),
)

XCTEST = Tool(
    cues={"started": r"' started", "passed": r"' passed"},
    markers=(
        Marker(r"Test Case '(?P<name>.{1,200})' started", RecordKind.SECTION),
        Marker(r"Test Case '(?P<name>.{1,200})' passed", RecordKind.HARMLESS),
    ),
)
