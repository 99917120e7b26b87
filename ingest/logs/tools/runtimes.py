"""The runtimes that print an exception above its frames: Java, Android, .NET, JavaScript, Ruby and PHP."""

from re import Match
from string import ascii_uppercase, digits

from ingest.logs.masks import NAME_CHARS, mask_frame, mask_message
from ingest.logs.model import (
    ALWAYS,
    PASSES,
    Frame,
    Join,
    Level,
    LogRecord,
    Marker,
    Payload,
    Prefix,
    RecordKind,
    Tool,
)
from ingest.logs.tools.loggers import LEVELS
from ingest.logs.tools.native import compiled_frame, with_next_line
from ingest.logs.vocabulary import Lazy, any_of

_AT_CALL = Lazy(
    r"at\s++"
    r"(?:\(wrapper [\w-]++\)\s*+|async |new "
    r"|[\w.@-]{1,60}+/{1,2}(?=[a-z]\w*+\.[\w.]++[$(]))?"  # Java may name a module first: java.base/
    r"(?P<name>[\w$<][^\s(]*+)(?P<rest> ?\(| \[as | <0x| \[0x|$)"  # com.example.Store.write(
)
# at /app/cart.js:10:15
_AT_PLACE = Lazy(r"at (?:[/\\]|[A-Za-z]:\\|\w++:/|node:|[\w.-]++[/:]).{0,400}?:\d++(?::\d++)?\)?$")


def _read_at_frame(message: str) -> Frame | None:
    if not message.startswith(("at ", "at\t")):
        return None
    if _AT_PLACE.re.match(message) and "(" not in message:
        return Frame("", "managed")
    if not (found := _AT_CALL.re.match(message)):
        return None
    name = found["name"]
    is_qualified = "." in name.rstrip(".") or name.startswith("<")
    if not (is_qualified or (found["rest"] and ":" in message)):
        return None  # These are a person's words, such as "at startup (twice)".
    if message.startswith("at (wrapper") or name[0].isdigit():
        return Frame("", "managed")
    if "$" not in name:  # Mono writes nested types with / or +, and the member after : or a dot.
        name = name.replace(":", ".").replace("/", "+")
    return Frame(mask_frame(name), "managed")


MANAGED_FRAMES = Tool(
    cues={
        "at": r"at(?:\s++(?:\(wrapper|(?:new |async )?(?:[^\s./\\<(]*+(?:[./\\<]\S| ?\(| \[as )|<))|\s*+$)",
        "tat": r"\\tat ",
    },
    # At a quiet level no sentence holds a frame, so the line must have a frame's whole form.
    quiet_cues={
        "at": r"at(?:\s++(?:\(wrapper|(?:new |async )?[^\s(]++(?: ?\(| \[as | [<\[]0x|\s*+$)"
        r"|.*:0++\)?\s*+$)|\s*+$)"
    },
    record_starts=(
        r"at [\w$]++\.[\w$.<>`+/]{1,300}+(?:\(| \([^()]{0,300}+\) [\[<])",  # at a.Store.write(
        r"at [\w$.<>]{1,300}+ \([^\s()]{1,300}:\d++:\d++\)",  # at addItem (/app/cart.js:10:15)
    ),
    read_frame=_read_at_frame,
)
"""The frames that begin with "at", which Java, .NET and JavaScript write alike."""

_FRAME_WITHOUT_AT = Lazy(  # com.example.Store.write(Store.java:77)
    r"(?!\d)((?:[\w$]++\.){2,}+[\w$<>]++)\((?:\w++\.(?:java|scala|kt):\d++|Native Method|Unknown Source)\)"
)
_HOTSPOT_FRAME = Lazy(
    r"(?:# )?"
    + any_of(
        # C  [libshop.so+0x1234]  shop::unpack
        r"[CV] ++\[(?P<library>[\w.+-]{1,100}?)\+0x\w++\](?: ++(?P<symbol>[A-Za-z_][^\s(+]*+))?",
        r"[jJ] ++(?:\d++%? ++(?:[Cc][12] )?)?(?P<method>(?:[\w$]++\.)++[\w$<>]++)\(",  # j  a.Store.write(
    )
)
_HOTSPOT_CRASH = Lazy(r"# ++(SIG[A-Z]++|EXCEPTION_[A-Z_]++) \(0x\w++\) at pc=")  # #  SIGSEGV (0xb) at pc=


def _read_jvm_frame(message: str) -> Frame | None:
    if message.startswith(("C  [", "V  [", "j  ", "J ", "# ")) and (
        found := _HOTSPOT_FRAME.re.match(message)
    ):
        return compiled_frame(found["method"] or found["symbol"] or found["library"], "managed")
    if message.endswith(")") and (found := _FRAME_WITHOUT_AT.re.match(message)):
        return Frame(mask_frame(found[1]), "managed")
    return None


def _jvm_crash(message: str, level: Level) -> Payload | None:
    found = message.startswith("# ") and _HOTSPOT_CRASH.re.match(message)
    return (f"Fatal signal {found[1]}", Level.ERROR) if found else None


JVM = Tool(
    cues={
        "throwable": ALWAYS,
        "java": r"\.java:0++\)\s*+$",
        "native": r"\(Native Method\)\s*+$",
        "*0x*": r"x(?<=\+0x)\w++\]",
        "at pc": r"\) at pc=",
        "caused by": r"(?i:caused by) ?:",
    },
    record_starts=(r"Caused by: ",),
    payloads={"jvm-crash": _jvm_crash},
    read_frame=_read_jvm_frame,
    lead_ins=(r'exception in thread "[^"]{0,200}" ',),
)

_LOGCAT_TAG = r"[A-Z][a-z\d]++[A-Z]\w++(?<!Error)(?<!Exception)"

ANDROID = Tool(
    prefixes=(
        # E/Store(  812):
        Prefix(
            "logcat",
            "VDIWEFA",
            rf"(?P<level>[VDIWEFA]|{LEVELS})/(?!O\b)[\w.$/-]{{0,60}}+ *+(?:\( *+\d++\):?|:)",
        ),
        # 812   815 E Store   :
        Prefix(
            "logcat", digits, r"\d++(?: ++\d++|-\d++/\S++) (?:(?P<level>[VDIWEFA]) [^:]{1,60}+:|(?=[A-Z]/))"
        ),
        Prefix("android-tag", "ASMT", r"(?:AndroidRuntime|System\.err|MonoDroid|Ti[A-Z]\w++):(?=\s|$)"),
        # A build tool relays logcat's level and tag: [ERROR] :  MediaPlayer:
        Prefix("logcat", "[", rf"\[(?P<level>ERROR|WARN)\] : {{2,3}}{_LOGCAT_TAG}:(?= )"),
        # Titanium names the thread after its tag: V8Object: (main) [12,340]
        Prefix("android-thread", "(" + ascii_uppercase, r"(?:\w++: )?\([\w$:./# -]{1,80}\) \[\d++,\d++\]"),
    ),
    record_starts=(r"[VDIWEF]/[\w.-]{1,60}+ ?\( *+\d++\): ",),
    lead_ins=(r"(?-i:\AFATAL EXCEPTION: .*)",),  # Only the thread's name follows, so all of it goes.
    summaries=(r"Process: \S++ PID: \d++$",),
)

_TRANSLATED_AT = (
    *("bei ", "à ", "en ", "em ", "in ", "w ", "v ", "в ", "在 ", "於 ", "場所 ", "위치: ", "konum: "),
    *("bij ", "vid ", "ved ", "kohteessa ", "a következő helyen: ", "σε ", "عند "),
)
_TRANSLATED_FRAME = Lazy(
    r"(?:\S++ ){1,3}?"  # bei
    r"((?:[A-Z][\w`+<>]*+\.++)++[\w`<>|\[\],]++\([^()]*+\))"  # Shop.Cart.Add(Item item)
    r"(?: \S++ .{1,400}\d\.?)?$"  # in C:\src\Cart.cs:Zeile 4.
)


def _read_translated_frame(message: str) -> Frame | None:
    """.NET writes "at" in the language of the machine."""
    call = message.startswith(_TRANSLATED_AT) and _TRANSLATED_FRAME.re.match(message)
    return _read_at_frame(f"at {call[1]}") if call else None


DOTNET = Tool(
    cues={
        "*exception*": r"inner exception",
        "*fail*": r"fail: ",
        "ausnahme, ausnahmefehler, eccezione, controlada, tratamento, uitzondering": ALWAYS,
    },
    prefixes=(
        # fail: Shop.Store[13]
        Prefix("dotnet", "tdiwfc", r"(?P<level>trce|dbug|info|warn|fail|crit): [\w.]++\[\d++\]"),
        # A trace source: Shop.Store Error: 0 :
        Prefix("dotnet", ascii_uppercase, r"\w++\.[\w.]++ (?P<level>Critical|Error|Warning): \d++ :"),
        Prefix("dotnet", "[", r"\[\d[\dA-Fa-fx]*+:\](?: EXCEPTION handling:)?"),  # Mono's thread: [0x3f0b:]
    ),
    aftermath=(r"Failed! ++- Failed: ++\d", r"Test Run Failed\.$", r"Test summary: total: \d"),
    joins=(Join("]", r"(?:fail|crit): [\w.]++\[\d++\]$", with_next_line),),
    read_frame=_read_translated_frame,
    markers=(
        Marker(
            "--- "
            + any_of(
                "End of inner exception",
                "Ende der internen Ausnahme",
                "Fin de la trace de la pile d'exception interne",
                "Fin del seguimiento de la pila de la excepción interna",
                "Fine della traccia dello stack dell'eccezione interna",
                "Fim do rastreamento de pilha de exceções internas",
                "Конец трассировки внутреннего стека",
                "内部异常堆栈跟踪的结尾",
                "内部例外スタック トレースの終わり",
            ),
            RecordKind.INNER_END,
        ),
    ),
    lead_ins=(
        r"unhandled exception\. ",
        r"\(inner exception #\d++\) ",
        any_of(
            "unbehandelte ausnahme|ausnahmefehler",
            "exception non gérée",
            "excepción no controlada",
            "eccezione non gestita",
            "exceção sem tratamento",
            "onverwerkte uitzondering",
            "Необработанное исключение",
            "未经处理的异常",
            "ハンドルされていない例外",
        )
        + " ?: ",
    ),
    crashes=(r"^Stack overflow\.$",),
)

_BROWSER_FRAME = Lazy(r"(?!\d)([\w$./<]*+)@(?:[a-z-]++://|/)\S+:\d++:\d++$")  # render@https://a/app.js:10:15
_JEST_FILE = r" ++(?:\S++ )?\S++(?<=[jt]s|sx)(?: \(.{1,20}\))?$"  # src/cart.test.js (1.2 s)


def _read_browser_frame(message: str) -> Frame | None:
    found = "@" in message and _BROWSER_FRAME.re.match(message)
    return Frame(mask_frame(found[1].rstrip("/<")), "managed") if found else None


JAVASCRIPT = Tool(
    cues={"js": r"\.js(?:\?\S{1,99}?)?:0++:0++\s*+$", "pass": r"PASS", "suites": r"Test Suites: "},
    read_frame=_read_browser_frame,
    markers=(
        Marker(rf"PASS{_JEST_FILE}", RecordKind.SECTION, PASSES, clears=PASSES),
        Marker(rf"FAIL{_JEST_FILE}|Test Suites: ", RecordKind.SECTION, clears=PASSES),
    ),
    lead_ins=(r"uncaught (?=[\w\\]{0,80}(?:error|\wexception))",),  # Uncaught TypeError
    echoes=(r"[✓✔√] ", r"ok \d++ "),
)
"""Also reads the test runners Jest, Mocha and TAP."""

_RUBY_PLACE = (
    r"(?:from )?(?:[^\s:]{0,400}/|[A-Z]:/\S{0,400}/)?"  # from /app/
    r"(?P<file>[\w.-]{1,100})\.rb:\d++:in [`'](?P<method>[^']{1,200}+)'"  # cart.rb:14:in `total'
)
_RUBY_TYPE = r"(?P<type>[A-Z]\w*+(?:::[A-Z]\w*+)*+)"  # Shop::Sealed
_RUBY_FRAME = Lazy(rf"{_RUBY_PLACE}$")
_RUBY_ERROR = Lazy(rf"{_RUBY_PLACE}: (?P<message>.*) \({_RUBY_TYPE}\)$")  # PLACE: it is sealed (Shop::Sealed)
_RAILS_ERROR = Lazy(rf"(?=\w++::|\w+Error ){_RUBY_TYPE} \((?P<message>.*)\):$")  # Shop::NotFound (No cart):
_ELIXIR_ERROR = Lazy(r"\*\* \((?P<type>[A-Z][\w.]*Error)\) (?P<message>.+)")  # ** (MatchError) no match


def _ruby_frame(place: Match[str]) -> Frame:
    """Ruby names a method's class only since 3.4, so the file stands for it."""
    method = place["method"].rpartition(" in ")[2].replace("#", ".").rpartition(".")[2]
    return Frame(f"{place['file']}.{method}", "managed")


def _read_ruby_frame(message: str) -> Frame | None:
    place = message.endswith("'") and _RUBY_FRAME.re.match(message)
    return _ruby_frame(place) if place else None


def _read_ruby_error(message: str) -> tuple[LogRecord, ...]:
    """Puts the exception's type before its message, as other runtimes do."""
    if ".rb:" in message and (raised := _RUBY_ERROR.re.match(message)):
        return _exception(raised), LogRecord(RecordKind.FRAME, frame=_ruby_frame(raised))
    if message.endswith("):") and (raised := _RAILS_ERROR.re.match(message)):
        return (_exception(raised),)
    if message.startswith("** (") and (raised := _ELIXIR_ERROR.re.match(message)):
        return (_exception(raised),)
    return ()


def _exception(raised: Match[str]) -> LogRecord:
    text = mask_message(f"{raised['type']}: {raised['message']}")
    return LogRecord(RecordKind.ERROR, text, exception=text)


RUBY = Tool(
    cues={"rb": r"\.rb:0++:in ", "*error*": r"\*\* \(", "*notfound*": r"::\w*NotFound \("},
    prefixes=(
        # E, [2024-04-02T09:00:01.123456 #811] ERROR -- shop:
        Prefix("ruby", "DIWEF", rf"[DIWEF], \[[^\]]{{1,60}}+\] ++(?P<level>{LEVELS}) -- [^:]{{0,60}}+:"),
    ),
    read_records=_read_ruby_error,
    read_frame=_read_ruby_frame,
)
"""Also reads the exceptions of Rails and Elixir."""

_PHP_FRAME = Lazy(
    r"#\d++ (?:\S{1,400}\(\d++\)|\[internal function\]): "  # #0 /var/www/Order.php(8):
    r"([\w\\{}]++(?:(?:->|::)[\w\\{}]++)?)\("  # Shop\Cart->total(
)


def _read_php_frame(message: str) -> Frame | None:
    found = message.startswith("#") and _PHP_FRAME.re.match(message)
    return Frame(found[1].replace("->", "::")[:NAME_CHARS], "managed") if found else None


PHP = Tool(
    cues={"#0, #00, #000": r"#0++:?\s++(?:\[internal|[^\s(]++ ?\()"},
    headings=("Stack trace:",),
    read_frame=_read_php_frame,
    # PHP Fatal error:
    lead_ins=(r"php (?:fatal |unhandled |uncaught |parse )?(?:error|err|exception)\s?:(?:\s++|$)",),
)
