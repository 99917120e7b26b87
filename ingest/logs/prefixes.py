"""Strips the prefixes that loggers, journals and people put before a message, however they are nested."""

import re
from enum import IntEnum
from functools import cache
from html import unescape
from string import ascii_letters, ascii_lowercase, digits
from typing import NamedTuple

from ingest.logs.vocabulary import Lazy

MAX_LAYERS = 10

Steps = list[tuple[str, str]]
"""The rules that changed a record, each with the text after it."""


class Level(IntEnum):
    BARE = 0
    """No log prefix: the line may be prose."""
    LOGGED = 1
    """A program wrote it, and named no level."""
    INFO = 2
    WARNING = 3
    ERROR = 4


def level_named(name: str) -> Level:
    name = name.lower()
    if name.startswith("w"):
        return Level.WARNING
    severe = name.startswith(("e", "c", "a", "fa", "severe", "panic", "dpanic", "timedout")) or name in (
        "f",
        "ftl",
    )
    severe = severe and name not in ("config", "audit", "all")
    return Level.ERROR if severe else Level.INFO


class Prefix(NamedTuple):
    name: str
    first: str
    """The characters with which it can begin."""
    pattern: Lazy
    logged: bool = True


MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
LEVELS = r"(?:VERBOSE|TRACE|DEBUG|FINE|INFO|NOTICE|WARN(?:ING)?|ERROR|SEVERE|FATAL|CRIT(?:ICAL)?)"
_CLOCK = r"\d\d?:\d\d:\d\d(?:[.,:]\d{1,9})?(?:Z| ?[+-]\d\d:?\d\d)?(?: (?:UTC|GMT|[AP]M)\b)?"
_DATE = r"(?:\d{1,4}[-/.](?:\d\d?|[A-Z][a-z]{2})(?:[-/.]\d{1,4})?[T _]{1,2})"
_WEEKDAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) )?"
_PROCESS = r"[^\s:\[]{1,80}+(?:\[\d++\])?:(?: |$)"
_LOGGER = r"(?![\w.$]{0,200}(?:Exception|Error)\b)[A-Za-z_][\w$]*+(?:\.[\w$]++)++"
_THREAD = r"\[(?:[^\[\]]|\[[^\[\]]{0,80}+\]){0,200}+\]"

_MARKUP = r"\{(?:code|noformat|quote|panel)(?::[^}]{0,80})?\}|```\w{0,12}$|```|~~~++|bq\. "
_TAGS = r"(?:</?(?:p|pre|code|br)>)++"
_APPLE = r"\S++ [^\[\]]{1,80}+\[\d++\] <(?P<level>\w++)>:"
_JOURNAL = rf"{_WEEKDAY}{MONTH} [ \d]?\d {_CLOCK} (?:\d{{4}}\b|\S++ (?:<\w++> )?{_PROCESS}|{_APPLE})?"
_ISO_JOURNAL = (
    rf"\d{{4}}-\d\d-\d\dT{_CLOCK} "
    rf"(?:std(?:out|err) [FP](?: |$)|(?!{LEVELS})[\w.-]++ (?:[^\s:\[]++\[\d++\]|kernel):(?: |$)"
    r"|(?<=[+-]\d\d:\d\d )(?:[a-z][\w.-]*+ [\w.-]++|\w++\[[\w.-]++\]):(?: |$))"  # rsyslog, Heroku
)
_OTHER_JOURNAL = (
    rf"(?:{_WEEKDAY}{_DATE}{_CLOCK}(?: [A-Z]{{3,4}})?|\d{{10}}\.\d{{6}}) \S++ [^\s:\[]++\[\d++\]:"
)
_SYSLOG_PRIORITY = r'<\d{1,3}>(?:1 \d{4}-\S++ (?:\S++ ){4}(?:-|(?:\[(?:[^\]"]|"[^"]*+")*+\])++))?'
_KLOG = r"(?P<level>[IWEF])\d{4} \d\d:\d\d:\d\d\.\d++(?: ++\d++(?: [^\s\]]++\])?|$)"
_TIME = (
    rf"\[?{_DATE}?{_CLOCK}\]?(?:[:,]| [-|](?= ))?(?:\s|$|(?=\[))"
    r"(?: *+(?:p=\d++ u=\S++ (?:n=\S++ )?\||[\w .-]{1,40}\[\d++:\w++\]"
    rf"|(?:\d++ |{_THREAD} ++(?:- )?|[\w.]++ - )(?={LEVELS}\b)"
    rf"|\{{[\w.]++:\d++\}} (?={LEVELS})"
    r"|(?P<level>[DIWEC]|(?:ERR|FTL|WRN|INF|DBG)\b)(?: \||:(?=\s)| (?=[a-z]++/)"
    r"|(?<=[A-Z]{3})\]?(?= ))))?"
)
_BRACKETED_TIME = (
    rf"\[(?:{_WEEKDAY}{MONTH} [ \d]?\d {_CLOCK} \d{{4}}"
    rf"|task {_DATE}{_CLOCK}|{_DATE}?{_CLOCK}:? (?P<level>{LEVELS}|ERR|FTL|WRN|INF|DBG)"
    r"(?: ++[\w:]++|/[\w-]++)?)\]"
)
_UPTIME = r"\[ *+\d++(?:\.\d{4,6}|s)\](?: [a-z][\w.-]*+\[\d++\]:(?= (?!segfault)))?"
_CHROMIUM = r"\[(?:\d++:){0,2}\d{4}/\d{6}(?:\.\d++)?:(?P<level>[A-Z]++)\d?:[^\]]{1,200}+\]"
_RUBY_LOGGER = rf"[DIWEF], \[[^\]]{{1,60}}+\] ++(?P<level>{LEVELS}) -- [^:]{{0,60}}+:"
_COLUMNS = rf"{_DATE}{_CLOCK}\|(?:\d++\|[^|\s]++\|)?(?P<level>{LEVELS}|ERR|EMER|DBG)\|"
_GLIB = (
    r"(?:\*\* )?\([\w.-]++:\d++\): (?:[\w-]{1,40}-)?(?P<level>WARNING|CRITICAL|ERROR) \*\*:"
    rf"(?: {_CLOCK}:)?"
)
_LOGCAT = rf"(?P<level>[VDIWEFA]|{LEVELS})/(?!O\b)[\w.$/-]{{0,60}}+ *+(?:\( *+\d++\):?|:)"
_LOGCAT_THREADS = r"\d++(?: ++\d++|-\d++/\S++) (?:(?P<level>[VDIWEFA]) [^:]{1,60}+:|(?=[A-Z]/))"
_LOG4J = (
    r"(?!FATAL EXCEPTION: )"
    rf"(?P<level>{LEVELS})(?: ?\[\d[^\]]{{0,40}}\]:?|:[\w.]++:(?=\S)| *+[:|-](?=\s|$)|(?=\s))"
    rf"(?:\s++{_THREAD})?(?:\s++(?:[\w.]++:[\w<>]++:\d++ -(?= )"
    rf"|{_LOGGER}(?: ?\(\S{{1,200}}\)| {_THREAD})?(?::\d++)?"
    r"(?: ?:| ++-(?= )|(?<=\]))|[A-Z]\w++(?::\d++)? -(?= )|\w++(?:::\w++)++:(?= )"
    r"|\d++ --- (?:\[[^\]]{1,80}+\] ){1,2}\S++ ++:))?(?: - )?"
)

_GROUP_MEMBER = (
    r"[|+] (?:Exception Group (?=Traceback)|(?= *+File \"|Traceback|(?:\w++\.)*+[A-Z]\w++(?:: [^|]*+)?$))"
)
_RUNNER = (
    r"[a-z][\w.-]{0,80}+(?:(?:(?<=[-_.]\d)|(?<=[-_]\d\d)) ++\|(?= |$)"  # Compose, Foreman
    r"|\t(?=\d\d-[A-Z][a-z]{2}-\d{4} )"  # Bamboo
    r"|(?:\[[^\]]{1,60}\])? \((?:local|remote)-exec\):)"  # Terraform
    r"|[^\t]{1,100}+\t[^\t]{1,200}+\t(?=\d{4}-\d\d-\d\dT)"  # gh run view --log
    r'|Step #\d++(?: - "[^"]{1,80}")?:|remote:(?= )|E(?= {3})|kernel:(?= )|kern *+:\w++ *+:'
    r"|(?:npm |gyp |lerna |[a-z]++\.(?=[A-Z]++:))(?P<level>ERR(?:OR)?|error|WARN(?:ING)?|warn|CRITICAL)"
    r"\b(?:! stack|[!:])?(?= |$)"
)
_LABEL = (
    r"[a-z][\w.-]{0,80}+(?: ++\|(?= |$)|>(?= ))"  # Compose, Zuul, Nix
    r"|(?:@[\w.-]++/)?[\w.-]++:(?:build|test|lint|dev)[\w:-]*:(?= )"  # Turborepo
    r"|(?:packages|apps)/[\w./-]++ [\w:-]+:(?= )"  # pnpm
    r"|[a-z][a-z\d-]{0,60}-[^\Waeiou]{8,10}-[^\Waeiou]{5} [a-z][a-z\d-]*+(?= [A-Z\d{\[])"  # stern
)
"""Whose output a line is. People write such words too, so they do not show that a program wrote it."""

PREFIXES = (
    Prefix("quote", ">", Lazy(r">[> ]*+"), logged=False),
    Prefix("markup", "{`~<b", Lazy(f"{_MARKUP}|{_TAGS}"), logged=False),
    Prefix("journald", "JFMASONDTW", Lazy(_JOURNAL)),
    Prefix("klog", "IWEF", Lazy(_KLOG)),
    Prefix("journald", digits, Lazy(_ISO_JOURNAL)),
    Prefix("journald", "MTWFS1", Lazy(_OTHER_JOURNAL)),
    Prefix("columns", digits, Lazy(_COLUMNS)),
    Prefix("runner", "[", Lazy(r"\[\d\d:\d\d:\d\d\][ iWEF]:")),
    Prefix("time", "[", Lazy(_BRACKETED_TIME)),
    Prefix("chromium", "[", Lazy(_CHROMIUM)),
    Prefix("ruby", "DIWEF", Lazy(_RUBY_LOGGER)),
    Prefix("time", "1", Lazy(r"1\.\d++e\+09\t")),
    Prefix("time", digits + "[", Lazy(_TIME)),
    Prefix("msbuild", digits, Lazy(r"\d\d?>")),
    Prefix("nginx", digits, Lazy(r"\d++#\d++:(?: \*\d++)?")),
    Prefix("uptime", "[", Lazy(_UPTIME)),
    Prefix("logcat", "VDIWEFA", Lazy(_LOGCAT)),
    Prefix("logcat", digits, Lazy(_LOGCAT_THREADS)),
    Prefix("zap", "ediwfpEDIWFP", Lazy(rf"(?i)(?P<level>{LEVELS}|panic)\t(?:[\w./:-]++\t){{0,2}}")),
    Prefix("log4j", "VTDFINWESC", Lazy(_LOG4J)),
    Prefix("logrus", "EFWID", Lazy(r"(?P<level>ERRO|FATA|DEBU)\[[^\]]{1,40}\]")),
    Prefix("level", "[", Lazy(rf"(?i)\[ ?(?:\w++:)?(?P<level>{LEVELS}) *+\](?: ?:(?!:))?")),
    Prefix("ginkgo", "[", Lazy(r"\[(?P<level>FAIL(?:ED)?|Fail|PANICKED|TIMEDOUT)!?\](?= \S)")),
    Prefix("level", "<", Lazy(r"<(?P<level>trace|debug|info|warn|error)>")),
    Prefix("dotnet", "tdiwfc", Lazy(r"(?P<level>trce|dbug|info|warn|fail|crit): [\w.]++\[\d++\]")),
    Prefix("glib", "(*", Lazy(_GLIB)),
    Prefix("sanitizer", "=", Lazy(r"==\d++==")),
    Prefix("audit", "t", Lazy(r"type=\w++ msg=audit\([\d.:]++\):")),
    Prefix("android-tag", "ASMT", Lazy(r"(?:AndroidRuntime|System\.err|MonoDroid|Ti[A-Z]\w++):(?=\s|$)")),
    Prefix("android-thread", "(", Lazy(r"\([\w$:./ -]{1,80}\) \[\d++,\d++\]")),
    Prefix("tag", "[", Lazy(r"\[(?!Errno|-)[A-Za-z][\w./:-]{0,120}+(?: *+\( *+\d++\)| ++)?\](?::|(?=\s))")),
    Prefix("tag", "[", Lazy(r"\[(?:pid \d|client \d|req-[\da-f]{8}-|instance: )[^\]]{0,300}+\]")),
    Prefix("source", ascii_lowercase, Lazy(r"[\w/.-]{1,200}+(?:(?<=\.cc)|(?<=\.go)):\d++\]")),
    Prefix("syslog", "<", Lazy(_SYSLOG_PRIORITY)),
    Prefix("kernel", "[", Lazy(r"\[ *+[TC]\d++\]")),
    Prefix("runner", "#", Lazy(r"##\[(?P<level>error|warning|debug)\]|#\d++ (?:\d++\.\d++ |(?=ERROR|\[))")),
    Prefix("runner", "#", Lazy(r"##vso\[task\.logissue type=(?P<level>\w++)[^\]]{0,300}\]")),
    Prefix("runner", ":", Lazy(r"::(?P<level>error|warning)(?: [^:]{0,300})?::")),
    Prefix("runner", digits, Lazy(r"\d\d[OE][ +]|\d{1,3}\.\d{3} (?=\D)")),
    Prefix("runner", "[", Lazy(r"\[(?:Step \d++/\d++|[a-z][\w-]*+ : [a-z][\w-]*+)\]")),
    Prefix("runner", "(➤", Lazy(r"\(\w++ pid=\d++[^()]{0,40}\)|➤ YN\d{4}:")),
    Prefix("runner", "=_│", Lazy(r"==> [\w.-]++:|_bk;t=\d{13}|│")),
    Prefix("runner", ascii_letters, Lazy(_RUNNER)),
    Prefix("label", ascii_lowercase + "@", Lazy(_LABEL), logged=False),
    Prefix("label", "[", Lazy(r"\[\d\d?\](?= )"), logged=False),
    Prefix("exception-group", "|+", Lazy(_GROUP_MEMBER)),
    Prefix("tag", "c", Lazy(r"critical:(?=\s|$)")),
)


@cache
def _prefixes_from(character: str) -> tuple[Prefix, ...]:
    return tuple(prefix for prefix in PREFIXES if character in prefix.first)


_BLANKS = re.compile(r"\s++")
_UNSEEN = Lazy("[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u200e\u200f\ufeff\ufffc]")
_COLOUR = Lazy(r"(?:\x1b|\\x1b|\\u001b|\\033|#033|\^\[)\[[\d;?]{0,20}[A-Za-z]|\[[\d;]{1,10}m(?![a-z\]])")
_SYSLOG_BREAK = Lazy(r"(?:#015)?#012(?:(?<=\S#012)(?!\d)|(?=[A-Za-z#]|  ))")
_SYSLOG_TAB = Lazy(r"#011(?:(?<![^\n]#011)|(?=at ))")
_ENTITY = Lazy(r"&(?:quot|apos|lt|gt|amp|#\d{1,3}|#x[\dA-Fa-f]{1,2});")
_CLOSING_MARKUP = ("<br>", "</p>", "</pre>", "</code>", "{code}", "{noformat}", "{quote}", "```", "~~~")


def plain_line(line: str) -> str:
    """Without colour codes, control characters and hard spaces, and with what syslog or XML escaped."""
    if "#01" in line:
        line = _SYSLOG_TAB.re.sub("\t", _SYSLOG_BREAK.re.sub("\n", line))
    if "&" in line:
        line = _ENTITY.re.sub(lambda entity: unescape(entity[0]), line)
    if not line.lstrip("\t").isprintable() or "b[" in line or "3[" in line or "^[" in line or "[0m" in line:
        return _UNSEEN.re.sub("", _COLOUR.re.sub("", line)).replace("\xa0", " ")
    return line


def without_closing_markup(message: str) -> str:
    message = message.rstrip()
    for _ in range(MAX_LAYERS):
        if not message.endswith(_CLOSING_MARKUP):
            break
        message = message.removesuffix(next(filter(message.endswith, _CLOSING_MARKUP))).rstrip()
    return message


def skip_prefixes(line: str, at: int = 0, steps: Steps | None = None) -> tuple[int, Level]:
    """Where the message begins, and the level that the innermost prefix gives it."""
    level = Level.BARE
    for _ in range(MAX_LAYERS):
        if (first := line[at : at + 1]).isspace() and (blanks := _BLANKS.match(line, at)):
            at = blanks.end()
            first = line[at : at + 1]
        for prefix in _prefixes_from(first) if first and (first.isascii() or first in "│➤") else ():
            if match := prefix.pattern.re.match(line, at):
                at = match.end()
                if match.lastgroup:
                    level = level_named(match["level"])
                elif prefix.logged and not level:
                    level = Level.LOGGED
                if steps is not None:
                    steps.append((prefix.name, line[at:].strip()))
                break
        else:
            break
    return at, level
