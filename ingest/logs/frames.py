"""Recognises one line of a stack trace, and reduces it to a name that is the same in every build."""

import re
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from ingest.logs.vocabulary import Lazy, entries

NAME_CHARS = 200

Style = Literal["managed", "native", "python", "go", "kernel"]


class Frame(NamedTuple):
    name: str
    """Empty if the line names nothing, as with a bare address."""
    style: Style
    first: bool = False
    """Whether it is numbered 0, and so begins a stack."""
    handles_crash: bool = False
    """Whether it, and all that it called, only reports a fault in the frames below."""


_TRANSLATED_AT = (
    "bei ",
    "à ",
    "en ",
    "em ",
    "in ",
    "w ",
    "v ",
    "в ",
    "在 ",
    "於 ",
    "場所 ",
    "위치: ",
    "konum: ",
    "bij ",
    "vid ",
    "ved ",
    "kohteessa ",
    "a következő helyen: ",
    "σε ",
    "عند ",
)
""".NET writes "at" in the language of the machine."""
_DOTNET_CALL = Lazy(
    r"(?:\S++ ){1,3}?((?:[A-Z][\w`+<>]*+\.++)++[\w`<>|\[\],]++\([^()]*+\))(?: \S++ .{1,400}\d\.?)?$"
)
_AT = Lazy(
    r"at\s++(?:\(wrapper [\w-]++\)\s*+|async |new |[\w.@-]{1,60}+/{1,2}(?=[a-z]\w*+\.[\w.]++[$(]))?"
    r"(?P<name>[\w$<][^\s(]*+)(?P<rest> ?\(| \[as | <0x| \[0x|$)"
)
_AT_PLACE = Lazy(r"at (?:[/\\]|[A-Za-z]:\\|\w++:/|node:|[\w.-]++[/:]).{0,400}?:\d++(?::\d++)?\)?$")
_BARE_JAVA = Lazy(
    r"((?:[\w$]++\.){2,}+[\w$<>]++)\((?:\w++\.(?:java|scala|kt):\d++|Native Method|Unknown Source)\)"
)
_PYTHON = Lazy(r'File "([^"]{1,400})", line \d++(?:(,?) in (\S{1,200}+))?')
RUBY_PLACE = r"(?:from )?(?:[^\s:]{0,400}/|[A-Z]:/\S{0,400}/)?([\w.-]{1,100})\.rb:\d++:in [`']([^']{1,200}+)'"
_RUBY = Lazy(RUBY_PLACE + "$")
_PHP = Lazy(r"#\d++ (?:\S{1,400}\(\d++\)|\[internal function\]): ([\w\\{}]++(?:(?:->|::)[\w\\{}]++)?)\(")
_HOTSPOT = Lazy(
    r"(?:# )?(?:[CV] ++\[([\w.+-]{1,100}?)\+0x\w++\](?: ++([A-Za-z_][^\s(+]*+))?"
    r"|[jJ] ++(?:\d++%? ++(?:[Cc][12] )?)?((?:[\w$]++\.)++[\w$<>]++)\()"
)
_OBJC = r"[-+]\[[^\]]{1,300}\]"
_TEMPLATE = r"<(?:[^<>]++|<(?:[^<>]++|<[^<>]*+>)*+>)*+>"
_ANONYMOUS = r"\(anonymous namespace\)::"
_SYMBOL = rf"({_OBJC}|(?:{_ANONYMOUS})?[A-Za-z_~](?:[^\s(+<]++|{_TEMPLATE}|{_ANONYMOUS})*+)"
_NUMBERED = (
    Lazy(rf"frame #(\d++): 0x[\da-f]++(?: [^`]{{1,100}}+`{_SYMBOL}?)?"),  # lldb
    Lazy(rf"#(\d++)\s++pc [\da-f]++\s++\S++(?: \(offset \w++\))?(?: \((?!BuildId){_SYMBOL})?"),  # Android
    Lazy(
        rf"#(\d++):?\s++(?:0x[\da-fA-F]++(?: in| -)?\s*+|(?=\S++ \(\S*+(?:\)|.{{0,400}} at ))){_SYMBOL}?"
    ),  # gdb
    Lazy(rf"(\d++):?\s++(?:\S++\s++){{0,3}}?0x[\da-fA-F]{{6,}}+(?:\s++(?:- )?{_SYMBOL}?|$)"),  # Apple, Rust
    Lazy(r"(\d++):\s++(<.{1,300}>::[\w:{}]++|\w++::[^\s(]++|rust_begin_unwind|main|__\w++)$"),  # Rust
    Lazy(rf"(\d++): (?:\({_SYMBOL}.{{0,1000}}\) |/\S++ )\[0x[\da-f]++\]$"),  # Ceph
)
_GLOG = Lazy(rf"@ ++0x[\da-f]{{6,}}+ ++(?:\d++ ++|\(unknown\) ++)?(?:{_SYMBOL}|\(unknown\))")
_BACKTRACE = Lazy(r"[\w/.+-]++ ?(?:\(([\w.]*+)(?:\+0x[\da-f]++)?\) ?)?\[0x[\da-f]++\]$")
_BROWSER = Lazy(r"([\w$./<]*+)@(?:[a-z-]++://|/)\S+:\d++:\d++$")
_SIGNAL_FRAME = Lazy(r"#\d++\s++<signal handler called>")
_CRASH_HANDLER = Lazy(
    r"(?i)(?:crash|signal|sig[a-z]{0,4}|segv|fault(?<!default)|fatal|abort|terminate)_?handler"
    r"|handle_?(?:native_|fatal_?|posix_?)?(?:crash|sig(?:nal|segv|abrt)|segv|segfault)"
    r"|(?:print|dump|log)_?(?:stack|back)_?trace|^_sigtramp|^__restore_rt|rt_sigreturn"
    r"|^KiUserExceptionDispatch"
    r"|^(?:panic|runtime\.gopanic|(?:__GI_)?abort)$"
)
_GO = Lazy(
    r"((?:[\w.~%-]++/)*+[\w%-]++(?:\.\(\*?[\w.\[\]]++\))?(?:\.[\w-]*+(?:\[\.\.\.\])?)*+)\((?:0x|\{|\.\.\."
    r"|\)|_)"
)

_GENERIC_ARGUMENTS = Lazy(r"`\d++|\[[^\[\]]*+\]|(?<=\w)<[^<>]*+>")
_COMPILER_MADE = Lazy(r"[+/.]<(\w++)>[a-z]__[\w|]++(?:\.MoveNext|\.<>m__\w++)?|[+/.]<>c(?:__\w++)?")
GENERATED_CLASS = (
    r"\$\$[A-Z_]\w++(?:\$\$?\w++|/\w++)*+|_\$\$_(?:jvst|javassist)\w++"
    r"|\$(?:HibernateProxy|MockitoMock|ByteBuddy|auxiliary|SpringCGLIB)\$\w++"
    r"|(?<=\$Proxy)\d++|(?<=jdk\.proxy)\d++|(?<=Accessor)\d++|(?<=App_Web_)\w{8}\b|(?<=DisplayClass)[\d_]++"
)
"""The part of a class's name that a proxy library or a compiler makes anew."""
_GENERATED = Lazy(
    GENERATED_CLASS
    + r"|\$\$\w++(?:\$\$?\w++|/\w++)*+|\$\d++|(?<=\.)lambda\$|::h[\da-f]{16}$|::\{\{closure\}\}"
    r"|\.(?:func|gowrap)\d++(?:\.\d++)*+"
    r"|\.(?:isra|constprop|part|cold)(?:\.\d++)?|@@?[A-Z_]++[\d.]++|(?<=_block_invoke)[_\d]++"
    r"|\bmd5[\da-f]{32}\."
    r"|\bcrc64[\da-f]{16}\."
)


@cache
def _noise() -> tuple[frozenset[str], tuple[str, ...]]:
    listed = entries("noise-frames")
    return frozenset(listed), tuple(entry[:-1] for entry in listed if entry.endswith("*"))


def _meaningful(name: str) -> str:
    return _stable_name(name[: 5 * NAME_CHARS])


@lru_cache(maxsize=20_000)
def _stable_name(name: str) -> str:
    if "$$Lambda" in name or "$$ExternalSynthetic" in name:
        return ""
    if not name.startswith(("-[", "+[")):
        name = _COMPILER_MADE.re.sub(lambda made: f".{made[1]}" if made[1] else "", name)
        for _ in range(3):
            name = _GENERIC_ARGUMENTS.re.sub("", name)
        name = _GENERATED.re.sub("", name.rpartition("/vendor/")[2])
    exact, beginnings = _noise()
    unnamed = name.startswith(("<unknown", "<0x", "0x", "n/a")) or name.endswith(".access") or len(name) < 2
    return "" if unnamed or name in exact or name.startswith(beginnings) else name[:NAME_CHARS]


def _compiled(symbol: str, style: Style, first: bool = False) -> Frame:
    handles_crash = _handles_crash(symbol[:NAME_CHARS], style)
    return Frame("" if handles_crash else _meaningful(symbol), style, first, handles_crash)


@lru_cache(maxsize=20_000)
def _handles_crash(symbol: str, style: Style) -> bool:
    return bool(_CRASH_HANDLER.re.search(symbol)) and (style != "go" or symbol.endswith("panic"))


def _managed(message: str) -> Frame | None:
    """Java, .NET and JavaScript."""
    if _AT_PLACE.re.match(message) and "(" not in message:
        return Frame("", "managed")
    if not (found := _AT.re.match(message)):
        return None
    name = found["name"]
    if "." not in name.rstrip(".") and not name.startswith("<") and not (found["rest"] and ":" in message):
        return None  # "at startup (twice)"
    if message.startswith("at (wrapper") or name[0].isdigit():
        return Frame("", "managed")
    # Mono writes nested types with / or +, and the member after : or a dot.
    name = name if "$" in name else name.replace(":", ".").replace("/", "+")
    return Frame(_meaningful(name), "managed")


def ruby_frame(place: re.Match[str]) -> Frame:
    """Ruby names a method's class only since 3.4, so the file stands for it."""
    method = place[2].rpartition(" in ")[2].replace("#", ".").rpartition(".")[2]
    return Frame(f"{place[1]}.{method}", "managed")


def read_frame(message: str) -> Frame | None:
    if message.startswith(("at ", "at\t")):
        return _managed(message)
    if message.startswith(_TRANSLATED_AT) and (call := _DOTNET_CALL.re.match(message)):
        return _managed(f"at {call[1]}")
    if message.startswith(("native: #", "* frame #")):
        message = message.partition(" ")[2]
    if message.startswith(("C  [", "V  [", "j  ", "J ", "# ")) and (found := _HOTSPOT.re.match(message)):
        return _compiled(found[3] or found[2] or found[1], "managed")
    if message[:1].isdigit() or message.startswith(("#", "frame #")):
        if found := _PHP.re.match(message):
            return Frame(found[1].replace("->", "::")[:NAME_CHARS], "managed")
        if _SIGNAL_FRAME.re.match(message):
            return Frame("", "native", handles_crash=True)
        for pattern in _NUMBERED:
            if found := pattern.re.match(message):
                return _compiled(found[2] or "", "native", first=not found[1].strip("0"))
    elif message.startswith("@ ") and (found := _GLOG.re.match(message)):
        return _compiled(found[1] or "", "native")
    elif message.startswith('File "') and (found := _PYTHON.re.match(message)):
        path = found[1].replace("\\", "/").removesuffix("/__init__.py")
        module = path.rpartition("/")[2].removesuffix(".py")
        name = "" if module.startswith("<") else f"{module}.{found[3] or '<module>'}"
        # After a crash, faulthandler lists every thread with its innermost call first, as Go does.
        return Frame(name, "go" if found[2] == "" else "python")
    elif message.endswith("'") and (found := _RUBY.re.match(message)):
        return ruby_frame(found)
    elif message.endswith(")"):
        if found := _BARE_JAVA.re.match(message):
            return Frame(_meaningful(found[1]), "managed")
        if (found := _GO.re.match(message)) and ("." in found[1] or found[1] == "panic"):
            return _compiled(found[1], "go")
    elif "@" in message and (found := _BROWSER.re.match(message)):
        return Frame(_meaningful(found[1].rstrip("/<")), "managed")
    elif "0x" in message and (found := _BACKTRACE.re.match(message)):
        return _compiled(found[1] or "", "native")
    return None


def is_library(name: str) -> bool:
    return name.startswith(entries("library-frames"))


def is_idle(name: str) -> bool:
    return name.startswith(entries("idle-frames"))
