"""The ordered rules that mask what varies between runs of one failure.

Rules depend on where digits stand, never on their value, except for HTTP statuses. `shapes.ShapeCache`
relies on that.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial

from ahocorasick_rs import BytesAhoCorasick

from ingest.logs.frames import GENERATED_CLASS
from ingest.logs.prefixes import MONTH
from ingest.logs.vocabulary import Lazy, entries, words

HEAD_CHARS, TAIL_CHARS = 900, 500
"""What is kept of a very long message. The tail holds the innermost cause."""

# Digits that must survive are set aside as private-use characters until the last rule has run.
_DIGITS, _ASIDE = "0123456789", "".join(map(chr, range(0xE030, 0xE03A)))
_DOT_ASIDE = "\ue02e"
_SET_ASIDE, _RESTORE = str.maketrans(_DIGITS, _ASIDE), str.maketrans(_ASIDE + _DOT_ASIDE, _DIGITS + ".")


class Rule:
    def __init__(self, name: str, needs: str, source: str, replacement: str | Callable[[re.Match[str]], str]):
        self.name, self.pattern, self.replacement = name, Lazy(source), replacement
        self.needs = needs.split("|")
        """The rule is skipped unless the text holds one of these, in lower case and with digits as 0."""


def _keep(match: re.Match[str]) -> str:
    return match[0].translate(_SET_ASIDE)


def _keep_status(match: re.Match[str]) -> str:
    """Only "exit value" and "return value" are codes; "rc" must be a word of its own."""
    before = match.string[max(match.start() - 7, 0) : match.start()].lower()
    if match[0].startswith("value") and not before.endswith(("exit ", "return ", "exit_")):
        return match[0]
    return match[0] if match[0].startswith("rc") and before[-1:].isalpha() else _keep(match)


def _keep_dots(match: re.Match[str]) -> str:
    return match[0].replace(".", _DOT_ASIDE)


def _unescape(match: re.Match[str]) -> str:
    return match[1] or match[2] or " "


def _digest(match: re.Match[str]) -> str:
    """A short run of only letters is a word, and of only digits a number."""
    return match[0] if len(match[0]) < 32 and (match[0].isalpha() or match[0].isdigit()) else "<hex>"


_NUMBERED_HOST = Lazy(r"(?!v\d)[a-z][\w-]*+(?<=\d)(?:\.[a-z][\w-]*+){1,9}\.(?:io|dev|co|us|ca|in|info)")


def _host(match: re.Match[str]) -> str:
    name, port = match[1], match[2]
    ending = name.rpartition(".")[2]
    # Two labels and a number are as likely a source file and its line.
    is_host = ending in words("host-endings") or (port and name.count(".") > 1 and ending.isalpha())
    is_host = is_host or _NUMBERED_HOST.re.fullmatch(name)
    is_package = name.startswith(("java.", "javax.", "jakarta.", "org.", "com.", "android.", "sun."))
    is_package = is_package or (
        name.startswith(entries("settings")) and not port and ending not in ("com", "org")
    )
    return "<host>" if is_host and not is_package and ending not in ("go", "py", "js") else match[0]


_ROLES = "master|worker|node|infra|compute|control-plane|host"
_NUMBERED_ROLE = Lazy(rf"(?:^|-)(?:{_ROLES})s?-?(?:\d|<id>$)|-worker-.{{0,40}}(?:\d|<id>)$")


def _node(match: re.Match[str]) -> str:
    is_unit = match[0].endswith((".service", ".scope", ".socket", ".yaml", ".yml", ".json"))
    return "<host>" if _NUMBERED_ROLE.re.search(match[1]) and not is_unit else match[0]


_HUMP = Lazy(r"[A-Z]?[a-z]++|[A-Z]++(?![a-z])|[A-Z]|\d++")


def _private_path(match: re.Match[str]) -> str:
    """A user's or temporary path, of which only a telling file name is kept."""
    name = match[0].replace("\\", "/").rstrip(".").rpartition("/")[2]
    telling = "." in name and not name.lower().startswith(("tmp", "temp")) and not name.endswith(".tmp")
    telling = telling or match[0].rstrip(".").endswith(f"bin/{name}")
    return (f"<path>/{name}" if telling else "<path>") + ("." if match[0].endswith(".") else "")


def _random_name(match: re.Match[str]) -> str:
    word = match[0]
    runs = len(re.findall(r"\d+", word))
    if runs > 2 or (runs == 2 and len(word) > 9 and word.islower()):
        return "<id>"
    # The humps of a name are words; those of a random token are a letter or two.
    humps = _HUMP.re.findall(word)
    is_random = len(word) > 11 and len(humps) > 0.45 * len(word) and not any(len(hump) > 4 for hump in humps)
    return "<id>" if is_random else word


def _random_token(match: re.Match[str]) -> str:
    """Unlike a name or a path, it changes case or turns to digits at every other letter."""
    token = match[0]
    is_mixed = sum(map(str.isupper, token)) > len(token) / 5 < sum(map(str.islower, token))
    is_random = token.endswith("==") or len(_HUMP.re.findall(token)) > 0.45 * len(token)
    return "<id>" if is_mixed and is_random else token


_NETWORK = Lazy(
    r"(?i)(?<!<)host|connect|dial|lookup|look up|resol(?!ve placeholder)|reach|dns|serv(?:er|ice)|ur[il]"
    r"|cert|node|rout[ei]|ssh|ping|time[d ]*out|refused|domain|address|peer|proxy|socket|machine|cluster"
    r"|http|fetch|download"
)


def _keep_plain_name(match: re.Match[str]) -> str:
    """Settings and modules end in "net" or "local" too, so this is a host only in talk of the network."""
    is_host = ".example." in f".{match[0]}." or _NETWORK.re.search(match.string.replace(match[0], ""))
    return match[0] if is_host else _keep_dots(match)


_MONTH = MONTH + "[a-z]{0,6}"
_DAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )?"
_CLOCK = r"\d\d?:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z| ?[+-]\d\d:?\d\d)?(?: (?:[A-Z]{1,3}T|UTC|[AP]M)\b)?"
_UNIT = r"(?:[nuµm]?s|[mh])"
_POD_LETTER = "[bcdfghj-np-tv-z0-9]"  # Kubernetes leaves vowels out of generated names
_QUOTE = r"""["'\[]?"""
_END = r"(?![A-Za-z0-9])"
_START = r"(?<![A-Za-z0-9])"

_HTTP_FAILURE = r"(?:40[013-9]|41[0235]|42[29]|50[0-4])"
_NO_QUANTITY = "".join(
    f"(?<!(?i:{word}))" for word in ("id", "line", "port", "size", "count", "length", "offset")
)

_HEX_GROUP = r"[\da-f]{1,4}"
_HEX_GROUPS = rf"(?:{_HEX_GROUP}(?::{_HEX_GROUP}){{0,6}})?"
_LABEL = r"(?![_-])(?:[a-z\d_-]++|<uuid>|<time>|<hex>)++"
_PATH_REST = r"""[^\s"',;:()\[\]]*+"""

_ID_HOLDERS = (
    *("request", "req", "trace", "span", "correlation", "session", "transaction", "operation", "activity"),
    *("run", "build", "job", "event", "incident", "tracking", "invocation", "execution", "ray"),
)
_HELD_IDS = "|".join(f"{word}{joint}id" for word in _ID_HOLDERS for joint in ("", " ", "_", "-"))
# Looking back from "id" is several times faster than looking for these words.
_AFTER_ID_HOLDER = "|".join(rf"(?<=\b{word}{joint}..)" for word in _ID_HOLDERS for joint in ("", "[ _-]"))
_TOKEN_VALUE = (
    r"[\"']?(?: ?[:=] ?| )[\"'\[(]?)"
    r"(?=[\w+/=.:-]{0,99}?(?:\d|[a-z][A-Z]\w*?[a-z][A-Z]))\w[\w+/=.:-]{5,}(?<![.:])"
)
"""Ends the group that holds the token's name."""

_DOTTED = r"[a-z][\w-]*+(?:\.[a-z][\w-]*+)++"
_CODE_FILE = r"(?:so|dylib|dll|jar|class|py|rb|php|[cm]?js|tsx?|go|rs|java|kt|scala|cs|swift|[cho]|cc|[ch]pp)"
ARCHITECTURE = r"(?:x86_64|noarch|aarch64|i[36]86|ppc64le|s390x|armv7hl|src)"

PHRASE_RULES = (
    Rule("escapes", "\\", r"""\\++(["'])|(?<![\w:\\])\\++[nt]|\\n(?![a-z])|(\\++)""", _unescape),
    Rule("quoted-url", '"http', r'"(https?://[^\s"]*+)"', r"\1"),
    Rule(
        "time",
        "0:00:00",
        rf"\b(?=[\dA-W])(?:{_DAY}(?:\d{{4}}[-/]\d\d[-/]\d\d[T _]|\d\d?/\d\d?/\d{{2,4}} "
        rf"|{_MONTH} \d\d?,? (?:\d{{4}} )?|\d\d?[ -]{_MONTH}[ -]\d{{4}} ))?"
        rf"(?<![\w:]{{2}}:){_CLOCK}(?: \d{{4}}\b| m=\+[\d.]++)?(?!:?\w)",
        "<time>",
    ),
    Rule(
        "keep-status",
        "code|status|errno|signal|exit|return|rc|error|http|respon|result",
        r"(?:[Cc]ode|[Ss]tatus|[Ee]rrno|[Ss]ignal|[Ee]xit|returned|rc|[Ee]rror|ERROR|HTTP(?:/[\d.]{1,3})?"
        r"|[Rr]esponse|[Rr]esult|HRESULT|exited with|responded with|value)"
        r"(?: of| is| was)?[\"']?[ :=(\[#]{1,3}"
        r"(?:-?\d{1,5}|0x[\da-fA-F]{1,8})(?!\w|[.:/-]\d| (?:ms|bytes|seconds|times)\b)",
        _keep_status,
    ),
    Rule(
        "keep-status",
        "000 |000)|000:|(0",
        r"\d(?<![\w.:]\d)\d\d\)?:? \(?(?i:bad |unauth|forbid|not |conflict|internal s|service un|gateway"
        r"|too many|client e|server e|request |method n|unproc|gone|precond|error|response|status)"
        r"|curl: \(\d\d?\)|\(\d{1,3}: [A-Z]",
        _keep,
    ),
    Rule(
        "keep-status",
        " 000|(000| -0|(-0|0x",
        rf"(?:\b(?:got|received|with|answered|replied) |(?:{_NO_QUANTITY}: |(?<!\w)\())"
        rf"{_HTTP_FAILURE}(?=$|[);,]|[.:](?: |$)| (?:instead|from|for|when|while)\b)"
        r"|failed(?: with |: | \()-\d{1,4}\b|(?:with |Exception \()0x[\da-fA-F]{8}\b",
        _keep,
    ),
    Rule(
        "keep-status",
        "sql|code|errno|hresult|0 (|: (0",
        r"(?i:SQL ?(?:STATE|CODE))[\"']?[ :=(\[]{1,3}[\"']?-?[\dA-Z]{3,5}\b|^\d{4} \([\dA-Z]{5}\):"
        r"|Error: \(\d{4},"
        r"|(?:[Cc]ode|[Ee]rrno|HRESULT)[\"']?[ :=(\[]{1,3}(?:-?\d{6,10}"
        r"|[\"']-?\d{1,6}(?=[\"']))\b(?![.:/-]\d)",
        _keep,
    ),
    Rule(
        "keep-status",
        "err|ret|hr|status|number|reason|xid|msg 0|smtp",
        r"(?:\b(?:err|ret|retval|hr|NTSTATUS|Xid|[Rr]eason|(?:[Ee]rror|alert) ?[Nn]umber)|LastError(?:\(\))?)"
        r"(?: ?[:=] ?| )(?:-?\d{1,5}|0x[\da-fA-F]{8})(?!\w|[.:/-]\d)"
        r"|\bMsg \d++(?=, Level )|\berror:[\dA-F]{8}:|\bSMTP \d{3}\b",
        _keep,
    ),
    Rule("keep-status", "0x", r"\b0x(?:800[\dA-Fa-f]|8013|[Cc]000)[\dA-Fa-f]{4}\b", _keep),
    Rule(
        "keep-name",
        ".net|.local|.internal|.cloud|.home|.test|.invalid",
        r"(?<![\w./@:-])[a-z]++(?:\.[a-z]++)++(?:(?<=\.net)|(?<=\.local)|(?<=\.internal)|(?<=\.cloud)|(?<=\.home)"
        r"|(?<=\.test)|(?<=\.invalid))(?![\w/-]|:\d)",
        _keep_plain_name,
    ),
    Rule(
        "keep-name",
        ".",
        r"(?i:\b(?:setting|property|option|key|param(?:eter)?|config(?:uration)?|class|module|package"
        r"|attribute|field"
        rf"|variable|flag|metric|sysctl|bean|named|symbol|plugin|placeholder)s?):? {_QUOTE}{_DOTTED}"
        rf"|(?<![\w./@-]){_DOTTED}(?==|[\"']? (?:is not (?:set|defined)|must be|has no value|is deprecated))",
        _keep_dots,
    ),
    Rule("run-token", _HELD_IDS, rf"([Ii][Dd](?i:{_AFTER_ID_HOLDER}){_TOKEN_VALUE}", r"\1<id>"),
    Rule("run-token", "token|nonce", rf"((?i:\bnonce|\btoken){_TOKEN_VALUE}", r"\1<id>"),
    Rule("source-line", ".php on line", r"(?<=\.php) on line (?=\d)", ":"),
    Rule("container-name", "on endpoint", r"(?<=on endpoint )[a-z]++_[a-z]++(?= \()", "<id>"),
    Rule("advice", "for complete selinux", r"\.? For complete SELinux messages.*", ""),
    Rule("selinux-alert", "selinux is preventing", r"(?:(?<=preventing )|(?<=on the file ))/\S*/", ""),
    Rule("recursion", "recursion", r"(?<=recursion depth exceeded) (?:while|in) .*", ""),
    Rule(
        "duration",
        "0 m|0 s|0 h|0 d",
        r"(?<![\w.])\d++(?:\.\d++)? "
        r"(?:ms|msecs?|millis|(?:milli)?seconds?|secs?|s|min(?:ute)?s?|hours?|days?)\b",
        "<duration>",
    ),
    Rule("size", "0 b|0 k|0 m|0 g|0 t", r"(?<![\w.])\d++(?:\.\d++)? (?:[kKMGT]i?B|bytes?)\b", "<size>"),
    Rule(
        "named-host",
        "node|host|lookup |machine",
        r"""((?:[Nn]odes?|[Hh]ost(?:[Nn]ame)?|[Mm]achine)(?:=|:? (?=["']))["']?|/nodes/|tcp: lookup )"""
        r"[A-Za-z0-9][\w.-]*+(?<![.])(?![/<])",
        r"\1<host>",
    ),
    Rule(
        "peer",
        "connect|host|node|server",
        rf"((?:[Cc]onnect(?:ion|ing|ed)? (?:to|from)|[Hh]ost:?|[Nn]ode|[Ss]erver:?) {_QUOTE})"
        r"(?=[a-z-]{1,63}+(?:\d|\.[a-z][\w-]{0,62}+\.))[a-z][a-z\d.-]*+(?<![.])(?![\w</])(?::\d{1,5}\b)?",
        r"\1<host>",
    ),
    Rule("build-project", "proj]|0) (", r" \[\S{1,300}proj\]$| \([A-Z]{2,7}\d{4}\) \([\w. ]{1,80}\)$", ""),
    Rule(
        "spaced-folder",
        "/|\\",
        r"[/\\][\w-]++(?: (?:[A-Z][a-z]++|and \w++|\d++|\(x86\))){1,3}(?=[/\\][A-Za-z\[])",
        lambda folder: folder[0].replace(" (x86)", "").replace(" ", ""),
    ),
)
"""Rules that look at several words."""

WORD_RULES = (
    Rule("generated-class", "$|proxy|accessor|app_web|displayclass", GENERATED_CLASS, ""),
    Rule("package-version", "-0", rf"-(?:\d++:)?\d[\w.~^+]*+-\d[\w.~^+]*\.{ARCHITECTURE}\b", "-<version>"),
    Rule("uuid", "-|_", rf"(?i){_START}[\da-f]{{8}}(?:[-_][\da-f]{{4}}){{3}}[-_][\da-f]{{12}}", "<uuid>"),
    Rule(
        "url-host",
        "://",
        r"""://(?:\[[\w:.%]{2,60}\](?::\d++)?|[^/\s"',;)\[\]?]{0,300}[^/\s"',;)\[\]?:.])""",
        "://<host>",
    ),
    Rule("url-query", "?", r"""\?[\w.-]{1,60}=[^\s"']*[^\s"':,.)]""", ""),
    Rule("email", "@", r"(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[a-z][\w-]*+)++(?<!\.service)", "<email>"),
    Rule("date", "0000-00-00", r"(?<!\d)\d{4}-\d\d-\d\d(?:-\d{6})?(?!\d)", "<time>"),
    Rule("mac", ":", r"(?<![\w:])[\da-fA-F]{2}(?::[\da-fA-F]{2}){5,31}(?!\w)", "<mac>"),
    Rule(
        "ip",
        "0.0",
        # Java writes name/address.
        r"(?:(?<![\w./-])[a-z][\w.-]{0,80}+/|(?<![\w./>])/)?(?<![\w.])(?<![a-z]-)(?<!ersion=)\d{1,3}"
        r"(?:\.\d{1,3}){3}"
        r"(?!\.?\d)(?:[:/]\d{1,5}\b)?",
        "<ip>",
    ),
    Rule(
        "ipv6",
        ":",
        rf"(?<![\w:])\[?(?=[a-f:]{{0,40}}\d|::\])(?:(?:{_HEX_GROUP}:){{7}}{_HEX_GROUP}"
        rf"|{_HEX_GROUPS}::{_HEX_GROUPS})(?!\w)(?:%\w++)?(?:\](?::\d{{1,5}})?)?",
        "<ip>",
    ),
    Rule("address", "0x|@", rf"{_START}0x[\da-fA-F]++|(?<=\w@)[\da-f]{{5,8}}\b", "<hex>"),
    Rule(
        "install-folder",
        "-packages|node_modules",
        r"""(?<![^"'`\[(=,;‘“])[^"'`\[(=,;‘“]*(?:(?:site|dist)-packages|node_modules)([/\\][\w@][\w@./\\-]*+)""",
        lambda path: "<path>" + path[1].replace("\\", "/"),
    ),
    Rule(
        "private-path",
        "/|\\",
        r"(?:(?<![\w>./-])|(?<=file://))(?:/private)?"
        r"/(?:home|Users|root|tmp|var/tmp|var/folders|Volumes|var/mobile)"
        rf"/{_PATH_REST}|\b[A-Za-z]:[\\/](?!/){_PATH_REST}",
        _private_path,
    ),
    Rule(
        "install-folder",
        "/",
        r"(?:(?<![^\"'`\[(=,;‘“])|(?<=file:))(?=/(?:opt|usr|srv|var/www|app|snap|nix|builds?|workspace"
        r"|Applications|Library|lib(?:64)?)/"
        r"|/(?!var/lib/|etc/|apis?/)(?:[\w.@+-]++/){1,12}?(?:lib(?:64|exec)?|s?bin|workspace)/"
        rf"|/(?!etc/)(?:[\w.@+-]++/)++[\w.@+-]+?\.{_CODE_FILE}\b)"
        r"(?:/[\w.@+-]++)+(?=/[\w.@+-]++(?!/))",
        "<path>",
    ),
    Rule("temporary-name", "tmp", r"(?<![A-Za-z\d])tmp(?:[a-z\d_]{8}|\.[A-Za-z\d]{10})(?!\w)", "<id>"),
    Rule(
        "temporary-name",
        "pip-|ci-",
        r"\b(pip-(?:install|build|build-env|req-build|wheel|unpack)-|ci-(?:op|ln)-)[a-z\d_]{6,8}(?!\w)",
        r"\1<id>",
    ),
    Rule(
        "random-name",
        "0|==",
        r"(?<![\w+/-])(?:[\w+/-]{20,}+={0,2}|(?<=\w\.)(?=[A-Za-z]++\d[A-Za-z])[A-Za-z\d]{6})(?![\w.(])",
        _random_token,
    ),
    Rule(
        "host",
        ".",
        rf"(?<![\w.<>-])({_LABEL}(?:\.{_LABEL})++)(:\d{{2,5}}\b)?(?![\w(<])",
        _host,
    ),
    Rule(
        "host",
        "localhost|ip-0",
        r"(?<![\w.-])(?:localhost|ip(?:-\d{1,3}){4})(?![\w-])(?::\d{1,5}\b)?",
        "<host>",
    ),
    Rule("digest", "", rf"{_START}(?!ed\d{{5}}\b)(?:[\da-f]{{7,}}+|[\dA-F]{{8,}}+){_END}", _digest),
    Rule("digest", "0", r"(?<=[-+])(?=[a-f]*+\d++[a-f])[\da-f]{5,6}(?![A-Za-z0-9])", "<id>"),
    Rule(
        "pod-suffix",
        "-",
        rf"-(?<=[a-z\d>]-)(?:(?:{_POD_LETTER}{{8,10}}|<hex>)-{_POD_LETTER}{{5}}"
        rf"|(?!https|httpd|xhtml|pkcs|\d{{5}}){_POD_LETTER}{{5}}){_END}",
        "-<id>",
    ),
    Rule("node-name", _ROLES, r"(?<![\w<>.-])((?:[a-z\d-]|<id>)++)(?:\.[a-z][a-z\d-]*+)*+(?![\w<])", _node),
    Rule("duration", "0", rf"(?<![\w.])(?:\d++(?:\.\d++)?(?:min|{_UNIT})){{1,4}}{_END}", "<duration>"),
    Rule("size", "0", rf"(?<![\w.])\d++(?:\.\d++)?(?:[kKMGT]i?B|[KMGT]i?){_END}", "<size>"),
    Rule(
        "version",
        "0.0",
        r"(?<![A-Za-z\d.])v?\d++(?:\.\d++){2,}+(?:[-.](?:rc|beta|alpha|GA|SNAPSHOT|v)[.\d]*+(?<!\.))?",
        "<version>",
    ),
    Rule(
        "changing-value",
        "id=|name=|token=|user=",
        r"""((?:\b(?:[a-z]{0,12}_|[upt])?id|[a-z]I[Dd]|\bU?ID|\buser|[pP]odName|[tT]oken)=["']?)"""
        r"(?=[\w.:/+@-]{0,99}\d)[\w.:/+@-]++(?!<)",
        r"\1<id>",
    ),
    Rule("random-name", "0", rf"{_START}(?![a-z]\d{{1,2}}(?:alpha|beta)\d)[A-Za-z\d]{{8,}}+", _random_name),
    Rule(
        "keep-name",
        "0",
        r"\b(?:[A-Z]{1,10}\d{3,6}[A-Z]?|[A-Z]{2,6}-\d{3,6}(?=[:\]])|(?:ORA|TNS|CVE-\d{4}|ITMS|UTF"
        r"|SHA)-\d{1,6}|x\d\d_\d\d|ed\d{5})\b|v\d\.\d\b",
        _keep,
    ),
    Rule("number", "0", r"(?<![A-Za-z\d])(?:(?<![\w>])-)?\d++(?:[.,]\d++)*+(?![A-Za-z]\d)|\d{4,}+", "<n>"),
)
"""Rules that look at one word, so that their results can be remembered."""


_FOLD = bytes.maketrans(b"123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ", b"000000000abcdefghijklmnopqrstuvwxyz")


@cache
def _needs(rules: tuple[Rule, ...]) -> tuple[BytesAhoCorasick, list[int], int]:
    """What finds the texts that the rules need, the rules of each as bits, and the rules that need none."""
    bits: dict[str, int] = {}
    for place, rule in enumerate(rules):
        for needed in rule.needs:
            bits[needed] = bits.get(needed, 0) | 1 << place
    always = bits.pop("", 0)
    return BytesAhoCorasick([needed.encode() for needed in bits]), list(bits.values()), always


def _apply(rules: tuple[Rule, ...], text: str) -> str:
    finder, bits, due = _needs(rules)
    folded = text.encode("ascii", "replace").translate(_FOLD)
    for needed, _, _ in finder.find_matches_as_indexes(folded, overlapping=True):
        due |= bits[needed]
    while due:
        rule = rules[(due & -due).bit_length() - 1]
        text, due = rule.pattern.re.sub(rule.replacement, text), due & (due - 1)
    return text


_mask_short_word = lru_cache(maxsize=50_000)(partial(_apply, WORD_RULES))


def _mask_word(word: str) -> str:
    return _mask_short_word(word) if len(word) < 200 else _apply(WORD_RULES, word)


def _shorten(message: str) -> str:
    text = " ".join(message.split())
    if len(text) <= 2 * (HEAD_CHARS + TAIL_CHARS):
        return text
    return f"{text[:HEAD_CHARS].rsplit(' ', 1)[0]} … {text[-TAIL_CHARS:].split(' ', 1)[-1]}"


_REPEATED = Lazy(r"(<[a-z]{1,8}>)(?:,? \1|,\1)++")


def _finish(text: str) -> str:
    """One placeholder stands for a list of them; closing punctuation says nothing."""
    text = text if text.isascii() else text.translate(_RESTORE)
    return (_REPEATED.re.sub(r"\1", text) if "<" in text else text).rstrip(" .,;:{")


def mask_message(message: str) -> str:
    """A message, already free of its log prefix, with all that varies masked."""
    text = _apply(PHRASE_RULES, _shorten(message))
    return _finish(" ".join([word if word.isalpha() else _mask_word(word) for word in text.split()]))


def mask_steps(message: str) -> Iterator[tuple[str, str]]:
    """The name of each rule that changes the message, and the text after it."""
    text = _shorten(message)
    for rule in (*PHRASE_RULES, *WORD_RULES):
        parts = text.split() if rule in WORD_RULES else [text]
        if (masked := " ".join(_apply((rule,), part) for part in parts)) != text:
            text = masked
            yield rule.name, text.translate(_RESTORE)
    if (finished := mask_message(message)) != text.translate(_RESTORE):
        yield "tidy", finished
