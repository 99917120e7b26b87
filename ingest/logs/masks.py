"""The ordered rules that mask what varies between runs of one failure, in messages and in frames.

A rule may depend on where digits stand. If it looks at their value, as for HTTP statuses, then
`shapes._READ_BY_VALUE` must find them.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial

from ahocorasick_rs import BytesAhoCorasick

from ingest.logs.vocabulary import ARCHITECTURE, MONTH, Lazy, any_of, entries, words

HEAD_CHARS = 900
TAIL_CHARS = 500
"""Of a very long message only a head and a tail are kept. The tail holds the innermost error."""
NAME_CHARS = 200

# Digits and dots that must survive are set aside as private-use characters until the last rule has run.
_DIGITS = "0123456789"
_DIGITS_ASIDE = "".join(map(chr, range(0xE030, 0xE03A)))
_DOT_ASIDE = "\ue02e"
_SET_ASIDE = str.maketrans(_DIGITS, _DIGITS_ASIDE)
_RESTORE = str.maketrans(_DIGITS_ASIDE + _DOT_ASIDE, _DIGITS + ".")


class Mask:
    """Replaces what a pattern finds. `--explain` shows its name.

    To save time, it is tried only on a text that holds one of its `cues`. Those are parted by |, in lower
    case, and with every digit as 0. tests/logs/test_cues.py proves that they cover the pattern.
    """

    def __init__(self, name: str, cues: str, pattern: str, replacement: str | Callable[[re.Match[str]], str]):
        self.name = name
        self.cues = cues.split("|")
        self.pattern = Lazy(pattern)
        self.replacement = replacement


def _keep(match: re.Match[str]) -> str:
    return match[0].translate(_SET_ASIDE)


def _keep_status(match: re.Match[str]) -> str:
    """Only "exit value" and "return value" are codes; "rc" must be a word of its own."""
    before = match.string[max(match.start() - 7, 0) : match.start()].lower()
    is_other_value = match[0].startswith("value") and not before.endswith(("exit ", "return ", "exit_"))
    is_end_of_word = match[0].startswith("rc") and before[-1:].isalpha()
    return match[0] if is_other_value or is_end_of_word else _keep(match)


def _keep_dots(match: re.Match[str]) -> str:
    return match[0].replace(".", _DOT_ASIDE)


_NETWORK_WORD = Lazy(
    r"(?i)(?<!<)host|connect|dial|lookup|look up|resol(?!ve placeholder)|reach|dns|serv(?:er|ice)|ur[il]"
    r"|cert|node|rout[ei]|ssh|ping|time[d ]*out|refused|domain|address|peer|proxy|socket|machine|cluster"
    r"|http|fetch|download"
)


def _keep_plain_name(match: re.Match[str]) -> str:
    """Settings and modules end in "net" or "local" too, so this is a host only in talk of the network."""
    is_host = ".example." in f".{match[0]}." or _NETWORK_WORD.re.search(match.string.replace(match[0], ""))
    return match[0] if is_host else _keep_dots(match)


def _digest(match: re.Match[str]) -> str:
    """A short stretch of only letters is a word, and of only digits a number."""
    return match[0] if len(match[0]) < 32 and (match[0].isalpha() or match[0].isdigit()) else "<hex>"


# db01.corp.example.io
_NUMBERED_HOST = Lazy(r"(?!v\d)[a-z][\w-]*+(?<=\d)(?:\.[a-z][\w-]*+){1,9}\.(?:io|dev|co|us|ca|in|info)")
_PACKAGES = ("java.", "javax.", "jakarta.", "org.", "com.", "android.", "sun.")


def _host(match: re.Match[str]) -> str:
    name, port = match.groups()
    ending = name.rpartition(".")[2]
    is_setting = name.startswith(entries("settings")) and not port and ending not in ("com", "org")
    if is_setting or name.startswith(_PACKAGES) or ending in ("go", "py", "js"):
        return match[0]
    # Two labels and a number are as likely a source file and its line.
    has_port = port and name.count(".") > 1 and ending.isalpha()
    return (
        "<host>"
        if has_port or ending in words("host-endings") or _NUMBERED_HOST.re.fullmatch(name)
        else match[0]
    )


_ROLES = "master|worker|node|infra|compute|control-plane|host"
# shop-master-0, or shop-worker-east-<id>
_NUMBERED_ROLE = Lazy(rf"(?:^|-)(?:{_ROLES})s?-?(?:\d|<id>$)|-worker-.{{0,40}}(?:\d|<id>)$")


def _node(match: re.Match[str]) -> str:
    is_unit = match[0].endswith((".service", ".scope", ".socket", ".yaml", ".yml", ".json"))
    return "<host>" if _NUMBERED_ROLE.re.search(match[1]) and not is_unit else match[0]


def _private_path(match: re.Match[str]) -> str:
    """A user's or temporary path, of which only a telling file name is kept."""
    path = match[0].rstrip(".")
    name = path.replace("\\", "/").rpartition("/")[2]
    is_temporary = name.lower().startswith(("tmp", "temp")) or name.endswith(".tmp")
    is_telling = ("." in name and not is_temporary) or path.endswith(f"bin/{name}")
    full_stop = "." if match[0].endswith(".") else ""
    return f"<path>/{name}{full_stop}" if is_telling else f"<path>{full_stop}"


_HUMP = Lazy(r"[A-Z]?[a-z]++|[A-Z]++(?![a-z])|[A-Z]|\d++")
"""A part of a name in camel case. Those of a name are words, and those of a random token a letter or two."""


def _random_name(match: re.Match[str]) -> str:
    word = match[0]
    numbers = len(re.findall(r"\d+", word))
    if numbers > 2 or (numbers == 2 and len(word) > 9 and word.islower()):
        return "<id>"
    humps = _HUMP.re.findall(word)
    is_random = len(word) > 11 and len(humps) > 0.45 * len(word) and not any(len(hump) > 4 for hump in humps)
    return "<id>" if is_random else word


def _random_token(match: re.Match[str]) -> str:
    """Unlike a name or a path, it changes case or turns to digits at every other letter."""
    token = match[0]
    is_mixed = min(sum(map(str.isupper, token)), sum(map(str.islower, token))) > len(token) / 5
    is_random = token.endswith("==") or len(_HUMP.re.findall(token)) > 0.45 * len(token)
    return "<id>" if is_mixed and is_random else token


_START = r"(?<![A-Za-z0-9])"
_END = r"(?![A-Za-z0-9])"
_QUOTE = r"""["'\[]?"""
_DOTTED = r"[a-z][\w-]*+(?:\.[a-z][\w-]*+)++"  # net.ipv4.ip_forward
_NO_QUANTITY = "".join(
    f"(?<!(?i:{word}))" for word in ("id", "line", "port", "size", "count", "length", "offset")
)
_HEX_GROUP = r"[\da-f]{1,4}"
_HEX_GROUPS = rf"(?:{_HEX_GROUP}(?::{_HEX_GROUP}){{0,6}})?"
_HOST_LABEL = r"(?![_-])(?:[a-z\d_-]++|<uuid>|<time>|<hex>)++"
_PATH_REST = r"""[^\s"',;:()\[\]]*+"""
_POD_LETTER = "[bcdfghj-np-tv-z0-9]"  # Kubernetes leaves vowels out of generated names.
_CODE_FILE = r"(?:so|dylib|dll|jar|class|py|rb|php|[cm]?js|tsx?|go|rs|java|kt|scala|cs|swift|[cho]|cc|[ch]pp)"

_ID_HOLDERS = (
    *("request", "req", "trace", "span", "correlation", "session", "transaction", "operation", "activity"),
    *("run", "build", "job", "event", "incident", "tracking", "invocation", "execution", "ray"),
)
_HELD_IDS = "|".join(f"{word}{joint}id" for word in _ID_HOLDERS for joint in ("", " ", "_", "-"))
# Looking back from "id" is several times faster than looking for these words.
_AFTER_ID_HOLDER = "|".join(rf"(?<=\b{word}{joint}..)" for word in _ID_HOLDERS for joint in ("", "[ _-]"))
_ASSIGNS = r"[\"']?(?: ?[:=] ?| )[\"'\[(]?"
_TOKEN = r"(?=[\w+/=.:-]{0,99}?(?:\d|[a-z][A-Z]\w*?[a-z][A-Z]))\w[\w+/=.:-]{5,}(?<![.:])"  # req_aZk29Qp

_GENERATED_CLASS = any_of(
    r"\$\$[A-Z_]\w++(?:\$\$?\w++|/\w++)*+",  # $$EnhancerBySpringCGLIB$$1a2b3c4d
    r"_\$\$_(?:jvst|javassist)\w++",
    r"\$(?:HibernateProxy|MockitoMock|ByteBuddy|auxiliary|SpringCGLIB)\$\w++",
    r"(?<=\$Proxy)\d++|(?<=jdk\.proxy)\d++|(?<=Accessor)\d++",
    r"(?<=App_Web_)\w{8}\b|(?<=DisplayClass)[\d_]++",
)
"""The part of a class's name that a proxy library or a compiler makes anew."""

PHRASE_MASKS = (
    Mask(
        "escapes",
        "\\",
        any_of(
            r"""\\++(["'])""",  # An escaped quote stays, without its backslashes.
            r"(?<![\w:\\])\\++[nt]|\\n(?![a-z])",  # An escaped line break or tab becomes a space.
            r"(\\++)",  # Other backslashes stay, as in a Windows path.
        ),
        lambda escape: escape[1] or escape[2] or " ",
    ),
    Mask("quoted-url", '"http', r'"(https?://[^\s"]*+)"', r"\1"),
    Mask(
        "time",
        "0:00:00",
        r"\b(?=[\dA-W])(?:(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )?"
        + any_of(
            r"\d{4}[-/]\d\d[-/]\d\d[T _]",  # 2021-03-04T
            r"\d\d?/\d\d?/\d{2,4} ",  # 3/4/2021
            rf"{MONTH}[a-z]{{0,6}} \d\d?,? (?:\d{{4}} )?",  # March 4, 2021
            rf"\d\d?[ -]{MONTH}[a-z]{{0,6}}[ -]\d{{4}} ",  # 04 Mar 2021
        )
        + r")?(?<![\w:]{2}:)\d\d?:\d\d:\d\d(?:[.,]\d{1,9})?"  # 10:11:12.123
        r"(?:Z| ?[+-]\d\d:?\d\d)?(?: (?:[A-Z]{1,3}T|UTC|[AP]M)\b)?"  # +0100 CET
        r"(?: \d{4}\b| m=\+[\d.]++)?(?!:?\w)",  # A year or Go's monotonic clock may follow.
        "<time>",
    ),
    Mask(  # exit status 32, HTTP Error 504, rc=2
        "keep-status",
        "code|status|errno|signal|exit|return|rc|error|http|respon|result",
        r"(?:[Cc]ode|[Ss]tatus|[Ee]rrno|[Ss]ignal|[Ee]xit|returned|rc|[Ee]rror|ERROR|HTTP(?:/[\d.]{1,3})?"
        r"|[Rr]esponse|[Rr]esult|HRESULT|exited with|responded with|value)"
        r"(?: of| is| was)?[\"']?[ :=(\[#]{1,3}"
        r"(?:-?\d{1,5}|0x[\da-fA-F]{1,8})(?!\w|[.:/-]\d| (?:ms|bytes|seconds|times)\b)",
        _keep_status,
    ),
    Mask(
        "keep-status",
        "000 |000)|000:|(0",
        any_of(
            r"\d(?<![\w.:]\d)\d\d\)?:? \(?"  # 404 Not Found
            r"(?i:bad |unauth|forbid|not |conflict|internal s|service un|gateway|too many|client e|server e"
            r"|request |method n|unproc|gone|precond|error|response|status)",
            r"curl: \(\d\d?\)",
            r"\(\d{1,3}: [A-Z]",  # (111: Connection refused)
        ),
        _keep,
    ),
    Mask(
        "keep-status",
        " 000|(000| -0|(-0|0x",
        any_of(
            rf"(?:\b(?:got|received|with|answered|replied) |(?:{_NO_QUANTITY}: |(?<!\w)\())"  # got 409
            r"(?:40[013-9]|41[0235]|42[29]|50[0-4])"
            r"(?=$|[);,]|[.:](?: |$)| (?:instead|from|for|when|while)\b)",
            r"failed(?: with |: | \()-\d{1,4}\b",  # failed (-13)
            r"(?:with |Exception \()0x[\da-fA-F]{8}\b",  # with 0x80070005
        ),
        _keep,
    ),
    Mask(
        "keep-status",
        "sql|code|errno|hresult|0 (|: (0",
        any_of(
            r"(?i:SQL ?(?:STATE|CODE))[\"']?[ :=(\[]{1,3}[\"']?-?[\dA-Z]{3,5}\b",  # SQLSTATE 42P01
            r"^\d{4} \([\dA-Z]{5}\):",  # 1045 (28000):
            r"Error: \(\d{4},",  # OperationalError: (2003,
            # code=-2147024891, or "errno": "111"
            r"(?:[Cc]ode|[Ee]rrno|HRESULT)[\"']?[ :=(\[]{1,3}"
            r"(?:-?\d{6,10}|[\"']-?\d{1,6}(?=[\"']))\b(?![.:/-]\d)",
        ),
        _keep,
    ),
    Mask(
        "keep-status",
        "err|ret|hr|status|number|reason|xid|msg 0|smtp",
        any_of(
            # ret=-110, GetLastError()=32
            r"(?:\b(?:err|ret|retval|hr|NTSTATUS|Xid|[Rr]eason|(?:[Ee]rror|alert) ?[Nn]umber)"
            r"|LastError(?:\(\))?)(?: ?[:=] ?| )(?:-?\d{1,5}|0x[\da-fA-F]{8})(?!\w|[.:/-]\d)",
            r"\bMsg \d++(?=, Level )",  # Msg 2627, Level 16
            r"\berror:[\dA-F]{8}:",  # error:0A000086:SSL routines
            r"\bSMTP \d{3}\b",
        ),
        _keep,
    ),
    Mask("keep-status", "0x", r"\b0x(?:800[\dA-Fa-f]|8013|[Cc]000)[\dA-Fa-f]{4}\b", _keep),  # 0xC0000005
    Mask(  # shop.cache.local
        "keep-name",
        ".net|.local|.internal|.cloud|.home|.test|.invalid",
        r"(?<![\w./@:-])[a-z]++(?:\.[a-z]++)++"
        r"(?:(?<=\.net)|(?<=\.local)|(?<=\.internal)|(?<=\.cloud)|(?<=\.home)|(?<=\.test)|(?<=\.invalid))"
        r"(?![\w/-]|:\d)",
        _keep_plain_name,
    ),
    Mask(
        "keep-name",
        ".",
        any_of(
            # property 'shop.mail.net'
            r"(?i:\b(?:setting|property|option|key|param(?:eter)?|config(?:uration)?|class|module|package"
            r"|attribute|field|variable|flag|metric|sysctl|bean|named|symbol|plugin|placeholder)s?)"
            rf":? {_QUOTE}{_DOTTED}",
            # shop.mail.net is not set
            rf"(?<![\w./@-]){_DOTTED}"
            r"(?==|[\"']? (?:is not (?:set|defined)|must be|has no value|is deprecated))",
        ),
        _keep_dots,
    ),
    Mask("run-token", _HELD_IDS, rf"([Ii][Dd](?i:{_AFTER_ID_HOLDER}){_ASSIGNS}){_TOKEN}", r"\1<id>"),
    Mask("run-token", "token|nonce", rf"((?i:\bnonce|\btoken){_ASSIGNS}){_TOKEN}", r"\1<id>"),
    Mask("source-line", ".php on line", r"(?<=\.php) on line (?=\d)", ":"),
    Mask("container-name", "on endpoint", r"(?<=on endpoint )[a-z]++_[a-z]++(?= \()", "<id>"),
    Mask("advice", "for complete selinux", r"\.? For complete SELinux messages.*", ""),
    # Here the cue is also a condition: other messages keep their folders.
    Mask("selinux-alert", "selinux is preventing", r"(?:(?<=preventing )|(?<=on the file ))/\S*/", ""),
    Mask("recursion", "recursion", r"(?<=recursion depth exceeded) (?:while|in) .*", ""),
    Mask(  # 5 seconds
        "duration",
        "0 m|0 s|0 h|0 d",
        r"(?<![\w.])\d++(?:\.\d++)? "
        r"(?:ms|msecs?|millis|(?:milli)?seconds?|secs?|s|min(?:ute)?s?|hours?|days?)\b",
        "<duration>",
    ),
    Mask("size", "0 b|0 k|0 m|0 g|0 t", r"(?<![\w.])\d++(?:\.\d++)? (?:[kKMGT]i?B|bytes?)\b", "<size>"),
    Mask(  # node "alpha", /nodes/alpha
        "named-host",
        "node|host|lookup |machine",
        r"""((?:[Nn]odes?|[Hh]ost(?:[Nn]ame)?|[Mm]achine)(?:=|:? (?=["']))["']?|/nodes/|tcp: lookup )"""
        r"[A-Za-z0-9][\w.-]*+(?<![.])(?![/<])",
        r"\1<host>",
    ),
    Mask(  # connecting to db01:5432
        "peer",
        "connect|host|node|server",
        rf"((?:[Cc]onnect(?:ion|ing|ed)? (?:to|from)|[Hh]ost:?|[Nn]ode|[Ss]erver:?) {_QUOTE})"
        r"(?=[a-z-]{1,63}+(?:\d|\.[a-z][\w-]{0,62}+\.))"  # The name must have a digit, or three labels.
        r"[a-z][a-z\d.-]*+(?<![.])(?![\w</])(?::\d{1,5}\b)?",
        r"\1<host>",
    ),
    Mask(  # [C:\src\Shop.csproj], or (CS0584) (Shop)
        "build-project", "proj]|0) (", r" \[\S{1,300}proj\]$| \([A-Z]{2,7}\d{4}\) \([\w. ]{1,80}\)$", ""
    ),
    Mask(  # \Program Files (x86)\ loses its spaces, so that the path is one word.
        "spaced-folder",
        "/|\\",
        r"[/\\][\w-]++(?: (?:[A-Z][a-z]++|and \w++|\d++|\(x86\))){1,3}(?=[/\\][A-Za-z\[])",
        lambda folder: folder[0].replace(" (x86)", "").replace(" ", ""),
    ),
)
"""The masks that look at several words."""

WORD_MASKS = (
    Mask("generated-class", "$|proxy|accessor|app_web|displayclass", _GENERATED_CLASS, ""),
    Mask(  # shop-2.4-1.fc40.x86_64
        "package-version", "-0", rf"-(?:\d++:)?\d[\w.~^+]*+-\d[\w.~^+]*\.{ARCHITECTURE}\b", "-<version>"
    ),
    Mask("uuid", "-|_", rf"(?i){_START}[\da-f]{{8}}(?:[-_][\da-f]{{4}}){{3}}[-_][\da-f]{{12}}", "<uuid>"),
    Mask(  # ://[fd00::1]:443, or ://db.example.com:5432
        "url-host",
        "://",
        r"""://(?:\[[\w:.%]{2,60}\](?::\d++)?|[^/\s"',;)\[\]?]{0,300}[^/\s"',;)\[\]?:.])""",
        "://<host>",
    ),
    Mask("url-query", "?", r"""\?[\w.-]{1,60}=[^\s"']*[^\s"':,.)]""", ""),
    Mask("email", "@", r"(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[a-z][\w-]*+)++(?<!\.service)", "<email>"),
    Mask("date", "0000-00-00", r"(?<!\d)\d{4}-\d\d-\d\d(?:-\d{6})?(?!\d)", "<time>"),
    Mask("mac", ":", r"(?<![\w:])[\da-fA-F]{2}(?::[\da-fA-F]{2}){5,31}(?!\w)", "<mac>"),
    Mask(
        "ip",
        "0.0",
        r"(?:(?<![\w./-])[a-z][\w.-]{0,80}+/|(?<![\w./>])/)?"  # Java writes the host's name first: db/
        r"(?<![\w.])(?<![a-z]-)(?<!ersion=)\d{1,3}(?:\.\d{1,3}){3}(?!\.?\d)"  # 10.0.0.1
        r"(?:[:/]\d{1,5}\b)?",
        "<ip>",
    ),
    Mask(  # [fd00::1]:443
        "ipv6",
        ":",
        r"(?<![\w:])\[?(?=[a-f:]{0,40}\d|::\])"
        rf"(?:(?:{_HEX_GROUP}:){{7}}{_HEX_GROUP}|{_HEX_GROUPS}::{_HEX_GROUPS})"
        r"(?!\w)(?:%\w++)?(?:\](?::\d{1,5})?)?",
        "<ip>",
    ),
    Mask("address", "0x|@", rf"{_START}0x[\da-fA-F]++|(?<=\w@)[\da-f]{{5,8}}\b", "<hex>"),  # Window@1a2b3c
    Mask(  # .venv/lib/site-packages/shop/core.py keeps shop/core.py.
        "install-folder",
        "-packages|node_modules",
        r"""(?<![^"'`\[(=,;‘“])[^"'`\[(=,;‘“]*"""
        r"(?:(?:site|dist)-packages|node_modules)([/\\][\w@][\w@./\\-]*+)",
        lambda path: "<path>" + path[1].replace("\\", "/"),
    ),
    Mask(
        "private-path",
        "/|\\",
        any_of(
            r"(?:(?<![\w>./-])|(?<=file://))(?:/private)?"
            rf"/(?:home|Users|root|tmp|var/tmp|var/folders|Volumes|var/mobile)/{_PATH_REST}",
            rf"\b[A-Za-z]:[\\/](?!/){_PATH_REST}",  # C:\Shop\a.db
        ),
        _private_path,
    ),
    Mask(
        "install-folder",
        "/",
        r"(?:(?<![^\"'`\[(=,;‘“])|(?<=file:))(?="
        + any_of(
            r"/(?:opt|usr|srv|var/www|app|snap|nix|builds?|workspace|Applications|Library|lib(?:64)?)/",
            # /data/shop/bin/
            r"/(?!var/lib/|etc/|apis?/)(?:[\w.@+-]++/){1,12}?(?:lib(?:64|exec)?|s?bin|workspace)/",
            rf"/(?!etc/)(?:[\w.@+-]++/)++[\w.@+-]+?\.{_CODE_FILE}\b",  # /data/shop/cart.py
        )
        + r")(?:/[\w.@+-]++)+(?=/[\w.@+-]++(?!/))",  # The folders are masked, and the file's name stays.
        "<path>",
    ),
    Mask("temporary-name", "tmp", r"(?<![A-Za-z\d])tmp(?:[a-z\d_]{8}|\.[A-Za-z\d]{10})(?!\w)", "<id>"),
    Mask(  # pip-install-ab_x9kqz, ci-op-x7k2pq9a
        "temporary-name",
        "pip-|ci-",
        r"\b(pip-(?:install|build|build-env|req-build|wheel|unpack)-|ci-(?:op|ln)-)[a-z\d_]{6,8}(?!\w)",
        r"\1<id>",
    ),
    Mask(
        "random-name",
        "0|==",
        r"(?<![\w+/-])"
        + any_of(
            r"[\w+/-]{20,}+={0,2}",  # V1StGXR8_Z5jdHi6B-myT
            r"(?<=\w\.)(?=[A-Za-z]++\d[A-Za-z])[A-Za-z\d]{6}",  # ledger.Ab3xQz
        )
        + r"(?![\w.(])",
        _random_token,
    ),
    Mask("host", ".", rf"(?<![\w.<>-])({_HOST_LABEL}(?:\.{_HOST_LABEL})++)(:\d{{2,5}}\b)?(?![\w(<])", _host),
    Mask(  # localhost:8080, ip-10-0-0-7
        "host",
        "localhost|ip-0",
        r"(?<![\w.-])(?:localhost|ip(?:-\d{1,3}){4})(?![\w-])(?::\d{1,5}\b)?",
        "<host>",
    ),
    Mask("digest", "", rf"{_START}(?!ed\d{{5}}\b)(?:[\da-f]{{7,}}+|[\dA-F]{{8,}}+){_END}", _digest),
    Mask("digest", "0", rf"(?<=[-+])(?=[a-f]*+\d++[a-f])[\da-f]{{5,6}}{_END}", "<id>"),  # shop-a1b2c
    Mask(
        "pod-suffix",
        "-",
        r"-(?<=[a-z\d>]-)"
        + any_of(
            rf"(?:{_POD_LETTER}{{8,10}}|<hex>)-{_POD_LETTER}{{5}}",  # web-5d8f7c9b6d-x7k2l
            rf"(?!https|httpd|xhtml|pkcs|\d{{5}}){_POD_LETTER}{{5}}",  # dns-x7k2l
        )
        + _END,
        "-<id>",
    ),
    Mask("node-name", _ROLES, r"(?<![\w<>.-])((?:[a-z\d-]|<id>)++)(?:\.[a-z][a-z\d-]*+)*+(?![\w<])", _node),
    Mask("duration", "0", rf"(?<![\w.])(?:\d++(?:\.\d++)?(?:min|[nuµm]?s|[mh])){{1,4}}{_END}", "<duration>"),
    Mask("size", "0", rf"(?<![\w.])\d++(?:\.\d++)?(?:[kKMGT]i?B|[KMGT]i?){_END}", "<size>"),  # 512MiB
    Mask(  # v4.7.12-rc.1
        "version",
        "0.0",
        r"(?<![A-Za-z\d.])v?\d++(?:\.\d++){2,}+(?:[-.](?:rc|beta|alpha|GA|SNAPSHOT|v)[.\d]*+(?<!\.))?",
        "<version>",
    ),
    Mask(  # pid=4242, userId="a7"
        "changing-value",
        "id=|name=|token=|user=",
        r"""((?:\b(?:[a-z]{0,12}_|[upt])?id|[a-z]I[Dd]|\bU?ID|\buser|[pP]odName|[tT]oken)=["']?)"""
        r"(?=[\w.:/+@-]{0,99}\d)[\w.:/+@-]++(?!<)",
        r"\1<id>",
    ),
    Mask("random-name", "0", rf"{_START}(?![a-z]\d{{1,2}}(?:alpha|beta)\d)[A-Za-z\d]{{8,}}+", _random_name),
    Mask(
        "keep-name",
        "0",
        any_of(
            r"\b[A-Z]{1,10}\d{3,6}[A-Z]?\b",  # CS0584
            r"\b[A-Z]{2,6}-\d{3,6}(?=[:\]])",  # SHOP-404:
            r"\b(?:ORA|TNS|CVE-\d{4}|ITMS|UTF|SHA)-\d{1,6}\b",
            r"\b(?:x\d\d_\d\d|ed\d{5})\b",  # x86_64, ed25519
            r"v\d\.\d\b",  # TLSv1.2
        ),
        _keep,
    ),
    Mask("number", "0", r"(?<![A-Za-z\d])(?:(?<![\w>])-)?\d++(?:[.,]\d++)*+(?![A-Za-z]\d)|\d{4,}+", "<n>"),
)
"""The masks that look at one word, so that their results can be remembered."""

_AS_CUE = bytes.maketrans(b"123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ", b"000000000abcdefghijklmnopqrstuvwxyz")
_REPEATED_PLACEHOLDER = Lazy(r"(<[a-z]{1,8}>)(?:,? \1|,\1)++")  # <ip>, <ip>, <ip>


@cache
def _cue_finder(masks: tuple[Mask, ...]) -> tuple[BytesAhoCorasick, list[list[int]], list[int]]:
    """What finds the masks' cues, the places of the masks for each cue, and the places of those with none."""
    places: dict[str, list[int]] = {}
    for place, rule in enumerate(masks):
        for cue in rule.cues:
            places.setdefault(cue, []).append(place)
    always = places.pop("", [])
    return BytesAhoCorasick([cue.encode() for cue in places]), list(places.values()), always


def _apply(masks: tuple[Mask, ...], text: str) -> str:
    finder, places, always = _cue_finder(masks)
    as_cues = text.encode("ascii", "replace").translate(_AS_CUE)
    due = set(always)
    for cue, _, _ in finder.find_matches_as_indexes(as_cues, overlapping=True):
        due.update(places[cue])
    for place in sorted(due):
        text = masks[place].pattern.re.sub(masks[place].replacement, text)
    return text


_mask_short_word = lru_cache(maxsize=50_000)(partial(_apply, WORD_MASKS))


def _mask_word(word: str) -> str:
    return _mask_short_word(word) if len(word) < 200 else _apply(WORD_MASKS, word)


def _shorten(message: str) -> str:
    text = " ".join(message.split())
    if len(text) <= 2 * (HEAD_CHARS + TAIL_CHARS):
        return text
    return f"{text[:HEAD_CHARS].rsplit(' ', 1)[0]} … {text[-TAIL_CHARS:].split(' ', 1)[-1]}"


def mask_message(message: str) -> str:
    """A message, already free of its log prefix, with all that varies masked."""
    text = _apply(PHRASE_MASKS, _shorten(message))
    text = " ".join([word if word.isalpha() else _mask_word(word) for word in text.split()])
    text = text if text.isascii() else text.translate(_RESTORE)
    # One placeholder stands for a list of them, and closing punctuation says nothing.
    text = _REPEATED_PLACEHOLDER.re.sub(r"\1", text) if "<" in text else text
    return text.rstrip(" .,;:{")


def mask_steps(message: str) -> Iterator[tuple[str, str]]:
    """The name of each mask that changes the message, and the text after it."""
    text = _shorten(message)
    for rule in (*PHRASE_MASKS, *WORD_MASKS):
        parts = text.split() if rule in WORD_MASKS else [text]
        if (masked := " ".join(_apply((rule,), part) for part in parts)) != text:
            text = masked
            yield rule.name, text.translate(_RESTORE)
    if (finished := mask_message(message)) != text.translate(_RESTORE):
        yield "tidy", finished


_GENERIC_ARGUMENTS = Lazy(r"`\d++|\[[^\[\]]*+\]|(?<=\w)<[^<>]*+>")  # List`1[T], or Table<int>
_COMPILER_MADE = Lazy(
    any_of(
        r"[+/.]<(\w++)>[a-z]__[\w|]++(?:\.MoveNext|\.<>m__\w++)?",  # +<Pay>d__4.MoveNext stands for .Pay.
        r"[+/.]<>c(?:__\w++)?",
    )
)
_GENERATED_IN_FRAME = Lazy(
    any_of(
        _GENERATED_CLASS,
        r"\$\$\w++(?:\$\$?\w++|/\w++)*+|\$\d++|(?<=\.)lambda\$",  # Java: Store$1, lambda$save
        r"::h[\da-f]{16}$|::\{\{closure\}\}",  # Rust: ::h0123456789abcdef
        r"\.(?:func|gowrap)\d++(?:\.\d++)*+",  # Go: .func1
        r"\.(?:isra|constprop|part|cold)(?:\.\d++)?|@@?[A-Z_]++[\d.]++",  # C: .isra.0, @@GLIBC_2.2
        r"(?<=_block_invoke)[_\d]++",
        r"\bmd5[\da-f]{32}\.|\bcrc64[\da-f]{16}\.",  # Xamarin names Android's packages by a hash.
    )
)


def mask_frame(name: str) -> str:
    """A function's name as it is in every build. Empty if it only raises, reports or dispatches."""
    return _stable_name(name[: 5 * NAME_CHARS])


@cache
def _noise_beginnings() -> tuple[str, ...]:
    return tuple(entry[:-1] for entry in entries("noise-frames") if entry.endswith("*"))


@lru_cache(maxsize=20_000)
def _stable_name(name: str) -> str:
    if "$$Lambda" in name or "$$ExternalSynthetic" in name:
        return ""
    if not name.startswith(("-[", "+[")):  # The brackets of an Objective-C method hold its name.
        name = _COMPILER_MADE.re.sub(lambda made: f".{made[1]}" if made[1] else "", name)
        for _ in range(3):
            name = _GENERIC_ARGUMENTS.re.sub("", name)
        name = _GENERATED_IN_FRAME.re.sub("", name.rpartition("/vendor/")[2])
    is_unnamed = (
        name.startswith(("<unknown", "<0x", "0x", "n/a")) or name.endswith(".access") or len(name) < 2
    )
    is_noise = name in words("noise-frames") or name.startswith(_noise_beginnings())
    return "" if is_unnamed or is_noise else name[:NAME_CHARS]
