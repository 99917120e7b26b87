"""Logging libraries, and the times, levels, tags and markup that any line may carry."""

import json
from contextlib import suppress
from string import ascii_lowercase, digits

from ingest.logs.model import ALWAYS, Level, Payload, Prefix, Tool, level_named
from ingest.logs.vocabulary import MONTH, Lazy, any_of, names_failure

LEVELS = r"(?:VERBOSE|TRACE|DEBUG|FINE|INFO|NOTICE|WARN(?:ING)?|ERROR|SEVERE|FATAL|CRIT(?:ICAL)?)"
CLOCK = r"\d\d?:\d\d:\d\d(?:[.,:]\d{1,9})?(?:Z| ?[+-]\d\d:?\d\d)?(?: (?:UTC|GMT|[AP]M)\b)?"  # 9:00:01.5 UTC
DATE = r"(?:\d{1,4}[-/.](?:\d\d?|[A-Z][a-z]{2})(?:[-/.]\d{1,4})?[T _]{1,2})"  # 2024-04-02T, 02-Apr-2024
WEEKDAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) )?"
_THREAD = r"\[(?:[^\[\]]|\[[^\[\]]{0,80}+\]){0,200}+\]"  # [pool-1-thread-2]
_LOGGER = r"(?![\w.$]{0,200}(?:Exception|Error)\b)[A-Za-z_][\w$]*+(?:\.[\w$]++)++"  # com.example.Store

STRING = r'"(?:[^"\\]++|\\.)*+"?'
"""A string in quotes. The closing one may be missing, since pasted records are often cut short."""
KEY_VALUE = Lazy(rf"(?<!\S)([\w.-]++)=({STRING}|\S*+)")  # err="disk is full"
JSON_FIELD = Lazy(rf'"([\w.@]{{1,30}})" ?: ?({STRING}|-?\d++)')  # "code": 7
_LOGFMT_LEVEL = Lazy(
    rf"(?:(?:time|ts|t)=(?:{STRING}|\S++) (?:\w++=\S++ ){{0,3}}?)?"  # ts=1712048401 caller=main.go:9
    r"(?:level|lvl)=(\w++)"
)
_ERROR_FIELD = Lazy(r' (?:error|err)="')

_MESSAGE_KEYS = ("msg", "message", "log", "@message", "@m", "textpayload", "event")
_ERROR_KEYS = ("err", "error", "error.message", "exception")
_TRACE_KEYS = ("stack", "stacktrace", "stack_trace", "exc_info", "traceback")
_LEVEL_KEYS = ("level", "severity", "lvl", "levelname", "log.level", "loglevel", "@level", "@l")
_TELLING_KEYS = (
    *("status", "statuscode", "status_code", "code", "exitcode", "exit_code", "errno", "signal"),
    *("unit", "operator", "controller", "task", "reason"),
)
_SEVERITY_NUMBERS = {"40": "warning", "50": "error", "60": "fatal"}


def unquote(value: str) -> str:
    if not value.startswith('"'):
        return value
    if "\\" in value:
        with suppress(ValueError):
            return str(json.loads(value, strict=False))
    return value[1:].removesuffix('"').replace('\\"', '"')


def fields_in(pattern: Lazy, text: str) -> dict[str, str]:
    """Read by pattern, since pasted records are often cut short. The first of a repeated key counts."""
    fields: dict[str, str] = {}
    for key, value in pattern.re.findall(text):
        fields.setdefault(key.lower(), unquote(value))
    return fields


def first_of(fields: dict[str, str], keys: tuple[str, ...]) -> str:
    return next((fields[key] for key in keys if fields.get(key)), "")


def with_fields(message: str, fields: dict[str, str]) -> str:
    """Gives "message code=7: error", and a stack below it. The other fields are changing data."""
    others = (value for key, value in fields.items() if key not in _MESSAGE_KEYS + _TRACE_KEYS)
    complaints = (value for value in others if " " in value and names_failure(value))
    error = first_of(fields, _ERROR_KEYS) or next(complaints, "")
    telling = [f"{key}={fields[key]}" for key in _TELLING_KEYS if fields.get(key, error) != error]
    head = " ".join([message.rstrip(" .:\n"), *telling]).strip()
    text = head if error == message else ": ".join(filter(None, (head, error)))
    return "\n".join(filter(None, (text, first_of(fields, _TRACE_KEYS))))


def _logfmt(message: str, level: Level) -> Payload | None:
    if not (head := _LOGFMT_LEVEL.re.match(message)):
        return None
    level = level_named(head[1])
    _, has_message, text = message.partition(" msg=")
    if has_message and not text.startswith('"'):
        # Some programs leave a message of many words unquoted.
        error = _ERROR_FIELD.re.search(text)
        end = error.start() if error else len(text)
        return with_fields(text[:end], fields_in(KEY_VALUE, text[end:])), level
    fields = fields_in(KEY_VALUE, message)
    return with_fields(first_of(fields, _MESSAGE_KEYS), fields), level


LOGFMT = Tool(
    cues={"erro, fata": ALWAYS},
    prefixes=(Prefix("logrus", "EFWID", r"(?P<level>ERRO|FATA|DEBU)\[[^\]]{1,40}\]"),),  # ERRO[0012]
    openings=("level=", "time="),
    record_starts=(r'time="\d{4}-', r"level=[a-z]++ msg=", r'> ?time="'),
    payloads={"logfmt": _logfmt},
)


def _json_line(message: str, level: Level) -> Payload | None:
    if not message.startswith(('{"', '{ "', '"msg":', '"message":', '"stderr":', '"error":')):
        return None
    fields = fields_in(JSON_FIELD, message)
    if fields.get("reason") == "compiler-message" and "rendered" in fields:
        return fields["rendered"], Level.BARE  # This is what cargo would have printed without JSON.
    if named := first_of(fields, _LEVEL_KEYS):
        level = level_named(_SEVERITY_NUMBERS.get(named, named))
    return with_fields(first_of(fields, (*_MESSAGE_KEYS, "stderr")), fields), level or Level.LOGGED


JSON_LINES = Tool(payloads={"json-line": _json_line})


def _zap_fields(message: str, level: Level) -> Payload | None:
    text, has_fields, fields = message.partition('\t{"')
    if not (has_fields and level):
        return None
    return with_fields(text, fields_in(JSON_FIELD, f'"{fields}')), level


ZAP = Tool(
    cues={"dpanic": ALWAYS, "panic": r"(?i:panic)\t"},
    prefixes=(
        Prefix("time", "1", r"1\.\d++e\+09\t"),  # 1.7120484e+09
        # ERROR<tab>store<tab>store.go:41<tab>
        Prefix("zap", "ediwfpEDIWFP", rf"(?i)(?P<level>{LEVELS}|panic)\t(?:[\w./:-]++\t){{0,2}}"),
    ),
    payloads={"zap-fields": _zap_fields},
)

LOG4J = Tool(
    cues={"severe": ALWAYS},
    prefixes=(
        Prefix(
            "log4j",
            "VTDFINWESC",
            rf"(?!FATAL EXCEPTION: )(?P<level>{LEVELS})"
            + any_of(
                r" ?\[\d[^\]]{0,40}\]:?",  # ERROR [10:11:12]
                r":[\w.]++:(?=\S)",  # ERROR:shop.store:
                r" *+[:|-](?=\s|$)",  # ERROR -
                r"(?=\s)",
            )
            + rf"(?:\s++{_THREAD})?(?:\s++"
            + any_of(
                r"[\w.]++:[\w<>]++:\d++ -(?= )",  # shop.ledger:load:12 -
                # com.example.Store (Store.java:open(4)) -
                rf"{_LOGGER}(?: ?\(\S{{1,200}}\)| {_THREAD})?(?::\d++)?(?: ?:| ++-(?= )|(?<=\]))",
                rf"{_LOGGER}(?= [\w.]{{1,200}}(?:Error|Exception): )",  # shop.api ValueError:
                r"[A-Z]\w++(?::\d++)? -(?= )",  # Store:41 -
                r"\w++(?:::\w++)++:(?= )",  # shop::store:
                r"\d++ --- (?:\[[^\]]{1,80}+\] ){1,2}\S++ ++:",  # 812 --- [main] c.e.Store :
            )
            + r")?(?: - )?",
        ),
        # A field of the context may stand before the level, as in ZooKeeper's [myid:1] - ERROR
        Prefix("log4j", "[", rf"\[\w++[:=][^\]]{{0,40}}+\] -(?= {LEVELS} )"),
        Prefix("log4j", "(", r"\([\w-]*?[Tt]hread-\d++\)(?= [^\[])"),  # JBoss: (pool-2-thread-1)
        # Hadoop relays a task's output: attempt_200710112103_0001_m_000015_1:
        Prefix("task", "at", r"(?:attempt|task)_\d++_\d++_[mr]_\d++_\d++:(?= )"),
    ),
    record_starts=(
        rf"\d\d[\d/-]{{6,8}}[T ]\d\d:\d\d:[\d.,Z]++ ++\[?{LEVELS}",  # 2024-04-02 09:00:01,5 INFO
        r"\[(?:ERROR|WARN|INFO|DEBUG)\] ",
    ),
)
"""Also reads the loggers that write like it, such as Spring's, Python's and Loguru."""

OTHER_LOGGERS = Tool(
    cues={"emer, alert": ALWAYS, "err": r"ERR ?\|"},
    prefixes=(
        # Open vSwitch: 2024-04-02T09:00:01Z|00123|store|ERR|
        Prefix("columns", digits, rf"{DATE}{CLOCK}\|(?:\d++\|[^|\s]++\|)?(?P<level>{LEVELS}|ERR|EMER|DBG)\|"),
        # [811:812:0402/090001.123456:ERROR:ledger.cc(12)]
        Prefix(
            "chromium", "[", r"\[(?:\d++:){0,2}\d{4}/\d{6}(?:\.\d++)?:(?P<level>[A-Z]++)\d?:[^\]]{1,200}+\]"
        ),
        Prefix("nginx", digits, r"\d++#\d++:(?: \*\d++)?"),  # 31#31: *123
        Prefix(
            "glib",
            "(*",
            r"(?:\*\* )?\([\w.-]++:\d++\): "  # (shop:812):
            rf"(?:[\w-]{{1,40}}-)?(?P<level>WARNING|CRITICAL|ERROR) \*\*:(?: {CLOCK}:)?",  # Gtk-CRITICAL **:
        ),
        # glog, without its time: store.cc:41]
        Prefix("source", ascii_lowercase, r"[\w/.-]{1,200}+(?:(?<=\.cc)|(?<=\.go)):\d++\]"),
        # Laravel: production.ERROR:
        Prefix(
            "runner",
            ascii_lowercase,
            r"[a-z]++\.(?=[A-Z]++:)(?P<level>ERR(?:OR)?|WARN(?:ING)?|CRITICAL):(?= |$)",
        ),
    ),
)

_AFTER_TIME = any_of(
    r"p=\d++ u=\S++ (?:n=\S++ )?\|",  # p=812 u=root n=ansible |
    r"[\w .-]{1,40}\[\d++:\w++\]",  # Shop[812:60b]
    rf"(?:\d++ |{_THREAD} ++(?:- )?|[\w.]++ - )(?={LEVELS}\b)",  # [main] before INFO
    rf"\{{[\w.]++:\d++\}} (?={LEVELS})",  # {taskinstance.py:1234} before ERROR
    # E |, or FTL
    r"(?P<level>[DIWEC]|(?:ERR|FTL|WRN|INF|DBG)\b)(?: \||:(?=\s)| (?=[a-z]++/)|(?<=[A-Z]{3})\]?(?= ))",
)
_TIME_IN_BRACKETS = any_of(
    rf"{WEEKDAY}{MONTH} [ \d]?\d {CLOCK} \d{{4}}",  # [Thu Mar 04 10:11:12 2021]
    rf"task {DATE}{CLOCK}",  # [task 2024-04-02T09:00:01Z]
    # [2024-04-02T09:00:01Z ERROR shop::store]
    rf"{DATE}?{CLOCK}:? (?P<level>{LEVELS}|ERR|FTL|WRN|INF|DBG)(?: ++[\w:]++|/[\w-]++)?",
)
_MARKUP = any_of(
    r"\{(?:code|noformat|quote|panel|color)(?::[^}]{0,80})?\}",  # {code:java}
    r"```\w{0,12}$|```|~~~++",
    r"bq\. ",
    r"(?:</?(?:p|pre|code|br)>)++",
)

COMMON_FORMS = Tool(
    cues={
        "ftl, crit, critical": ALWAYS,
        "c": r"C(?:(?<!\w.)[/:]|(?<=0 .) )",  # 09:00:01 C |
        "e": r"E(?:(?<!\w.)[/:]|(?<=0 .) )",  # E/Store, or 09:00:01 E |
        "f": r"F(?:(?<!\w.)[/:]|(?<=0 .) )",
        "warning": r"WARNING|warning(?<=[=\[]warning)|Warning(?:['\"]|\s++[A-Z])",
    },
    quiet_cues={"warn": r"WARN|[=\[]warn"},
    prefixes=(
        Prefix("quote", ">", r">[> ]*+", logged=False),
        Prefix("markup", "{`~<b", _MARKUP, logged=False),
        Prefix("time", "[", rf"\[{_TIME_IN_BRACKETS}\]"),
        Prefix(
            "time",
            digits + "[",
            rf"\[?{DATE}?{CLOCK}\]?(?:[:,]| [-|](?= ))?(?:\s|$|(?=\[)|(?<=\])(?=[A-Z]))(?: *+{_AFTER_TIME})?",
        ),
        Prefix("level", "[", rf"(?i)\[ ?(?:\w++:)?(?P<level>{LEVELS}) *+\](?: ?:(?!:))?"),  # [core:error]
        Prefix(
            "level", "EWF", r"(?P<level>ERROR|WARN|FATAL)\](?: ?:(?!:))?"
        ),  # A paste has lost the bracket.
        Prefix("level", "<", r"<(?P<level>trace|debug|info|warn|error)>"),
        # [Store], or [Shop(  812)]
        Prefix("tag", "[", r"\[(?!Errno|-)[A-Za-z][\w./:-]{0,120}+(?: *+\( *+\d++\)| ++)?\](?::|(?=\s))"),
        Prefix("tag", "[", r"\[(?:pid \d|client \d|req-[\da-f]{8}-|instance: )[^\]]{0,300}+\]"),  # [pid 812]
        Prefix("tag", "c", r"critical:(?=\s|$)"),
    ),
    headings=(">", "{code", "{noformat", "```", "~~~", "---", "+-", "| "),
    record_starts=(
        r"--- \w",
        r"~~~|```|\{code|\{noformat",
        r"> [A-Z][a-z]++ [a-z]",  # > It fails
        r"Expected results:|Actual results:|Additional info:",
        r"I (?<=[.!] I )[a-z]",  # … refused. I tried
        # … refused This is
        r"(?<=[\w'\"] )(?<!when |fter |ince | and | but )(?:This|We|I|It's) "
        r"(?:is|was|[a-z]{2,12}+ (?:th|a |to|cl))",
    ),
)
"""What belongs to no one tool, with the markup and the words that people put round a pasted log."""
