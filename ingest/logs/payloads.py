"""Takes the message out of structured records: logfmt, klog fields, JSON, Ansible, events, unit status."""

import json
from collections.abc import Callable
from contextlib import suppress

from ingest.logs.error_lines import names_failure
from ingest.logs.masks import ARCHITECTURE
from ingest.logs.prefixes import Level, level_named
from ingest.logs.vocabulary import Lazy

Payload = tuple[str, Level]

_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_FIELD = Lazy(rf"(?<!\S)([\w.-]++)=({_STRING}|\S*+)")
_JSON_FIELD = Lazy(rf'"([\w.@]{{1,30}})" ?: ?({_STRING}|-?\d++)')
_QUOTED_MESSAGE = Lazy(rf"({_STRING})(?= [\w.-]++=|$)")
_LOGFMT = Lazy(rf"(?:(?:time|ts|t)=(?:{_STRING}|\S++) (?:\w++=\S++ ){{0,3}}?)?(?:level|lvl)=(\w++)")
_TRAILING_FIELDS = Lazy(r' (?:error|err)="')
_ANSIBLE = Lazy(
    r"(?:fatal|failed): \[[^\]]{1,200}\](?:: (?:FAILED|UNREACHABLE)!| \(item=.{0,400}?\)|:?)(?: =>|$)"
)
_EVENT_OBJECT = Lazy(r"""type(?:: '|=")(Normal|Warning)['"] reason(?:: '|=")\w++['"] (?:message=)?""")
_EVENT_ROW = Lazy(
    r"(?:\S++\s++){0,2}?(Normal|Warning)\s++[A-Z][A-Za-z]++\s++(?:[a-z.]++/\S++\s++"
    r"|(?:\d\w*+|<\w++>)(?: \(x\d++ over [^\s)]++\))?\s++(?:[\w./-]++,\s)?\S++\s++)"
)
_CONDITION = Lazy(r'"\w{0,60}(?:Failing|Degraded): ((?:[^"\\]++|\\.){12,}+)"')
_YAML_MESSAGE = Lazy(r"(?:- )?(?:[Mm]essage|msg): ++")
_UNIT_PROGRESS = Lazy(
    r"(?:Start(?:ed|ing)|Finished|Reached target|Listening on|Condition check resulted in) "
    r"(?:[A-Z]|\S++ - )(?!.*(?:: |[Ff]ailed))"
)
_UNIT_STATE = Lazy(r"Active: (?:failed|activating \(auto-restart\)) \(Result: ([\w-]++)\)")
_UNIT_PROCESS = Lazy(r"(?:Process|Main PID): \d++ (.{0,400}?)\((code=\w++, \w++=[\w/]++)\)")

_DENIAL = Lazy(
    r"avc: ++denied ++\{ ?([\w ]++)\}.{0,1000}? scontext=\w++:\w++:(\w++)\S*+ ++tcontext=\w++:\w++:(\w++)\S*+"
    r" ++tclass=(\w++)"
)
_DEPENDENCY = Lazy(
    r"(?:(?:Error: ++)?Problem(?: \d++)?: (?:[^:]{1,300}? - )?|- )?"
    r"(nothing provides \S.{0,300}? needed by (?:the to be installed )?\S++"
    r"|(?:installed )?package \S++ (?:from \S++ )?(?:requires|conflicts with|obsoletes) \S.*"
    r"|cannot install both \S++ .*|No match for argument: \S++"
    r"|file /\S++ from install of \S++ conflicts with .*"
    r"|(?:\S++ : )?(?:Pre)?Depends: .{1,200} but .{1,80} install(?:ed|able))"
)
_JVM_CRASH = Lazy(r"# ++(SIG[A-Z]++|EXCEPTION_[A-Z_]++) \(0x\w++\) at pc=")
_REPOSITORY = Lazy(rf"(\.{ARCHITECTURE}) from [\w@:.-]++")

_MESSAGE_KEYS = ("msg", "message", "log", "@message", "@m", "textpayload", "event")
_ERROR_KEYS = ("err", "error", "error.message", "exception")
_TRACE_KEYS = ("stack", "stacktrace", "stack_trace", "exc_info", "traceback")
_LEVEL_KEYS = ("level", "severity", "lvl", "levelname", "log.level", "loglevel", "@level", "@l")
_TELLING_KEYS = ("status", "statuscode", "status_code", "code", "exitcode", "exit_code", "errno", "signal")
_NAMING_KEYS = ("unit", "operator", "controller", "task", "reason")
_SEVERITY_NUMBERS = {"40": "warning", "50": "error", "60": "fatal"}


def _unquote(value: str) -> str:
    if not value.startswith('"'):
        return value
    if "\\" in value:
        with suppress(ValueError):
            return str(json.loads(value, strict=False))
    return value[1:].removesuffix('"').replace('\\"', '"')


def _fields(pattern: Lazy, text: str) -> dict[str, str]:
    """Read by pattern, since pasted records are often cut short. The first of a repeated key counts."""
    fields: dict[str, str] = {}
    for key, value in pattern.re.findall(text):
        fields.setdefault(key.lower(), _unquote(value))
    return fields


def _first(fields: dict[str, str], keys: tuple[str, ...]) -> str:
    return next((fields[key] for key in keys if fields.get(key)), "")


def _compose(message: str, fields: dict[str, str]) -> str:
    """ "message: error", with the fields that tell failures apart. Other fields are changing data."""
    others = (value for key, value in fields.items() if key not in _MESSAGE_KEYS + _TRACE_KEYS)
    error = _first(fields, _ERROR_KEYS) or next((v for v in others if " " in v and names_failure(v)), "")
    telling = [
        f"{key}={fields[key]}" for key in _TELLING_KEYS + _NAMING_KEYS if fields.get(key, error) != error
    ]
    error = "" if error == message else error
    text = ": ".join(filter(None, (" ".join([message.rstrip(" .:\n"), *telling]).strip(), error)))
    return "\n".join(filter(None, (text, _first(fields, _TRACE_KEYS))))


def _logfmt(message: str, level: Level) -> Payload | None:
    if not (head := _LOGFMT.re.match(message)):
        return None
    level = level_named(head[1])
    _, found, text = message.partition(" msg=")
    if found and not text.startswith('"'):
        # Some programs leave a message of many words unquoted.
        cut = tail.start() if (tail := _TRAILING_FIELDS.re.search(text)) else len(text)
        return _compose(text[:cut], _fields(_FIELD, text[cut:])), level
    fields = _fields(_FIELD, message)
    return _compose(_first(fields, _MESSAGE_KEYS), fields), level


def _klog_fields(message: str, level: Level) -> Payload | None:
    if not message.startswith('"') or not (quoted := _QUOTED_MESSAGE.re.match(message)):
        return None
    rest = message[quoted.end() :]
    if not rest and not level:
        return None
    return _compose(_unquote(quoted[1]), _fields(_FIELD, rest)), level or Level.LOGGED


def _json_line(message: str, level: Level) -> Payload | None:
    if not message.startswith(('{"', '{ "', '"msg":', '"message":', '"stderr":', '"error":')):
        return None
    fields = _fields(_JSON_FIELD, message)
    if fields.get("reason") == "compiler-message" and "rendered" in fields:  # cargo
        return fields["rendered"], Level.BARE
    text = _compose(_first(fields, (*_MESSAGE_KEYS, "stderr")), fields)
    named = _first(fields, _LEVEL_KEYS)
    return text, level_named(_SEVERITY_NUMBERS.get(named, named)) if named else level or Level.LOGGED


def _zap_fields(message: str, level: Level) -> Payload | None:
    text, found, fields = message.partition('\t{"')
    return (_compose(text, _fields(_JSON_FIELD, f'"{fields}')), level) if found and level else None


def _yaml_message(message: str, level: Level) -> Payload | None:
    if level or not (key := _YAML_MESSAGE.re.match(message)):
        return None
    text = message[key.end() :]
    text = text[1:].removesuffix("'").replace("''", "'") if text.startswith("'") else _unquote(text)
    return text, Level.LOGGED


def _ansible(message: str, level: Level) -> Payload | None:
    if not is_failed_task(message):
        return None
    fields = _fields(_JSON_FIELD, message)
    if "Traceback (" in (crash := fields.get("module_stdout", "")):  # Over ssh, a module's streams are one.
        return crash.replace("\r", ""), Level.LOGGED
    if output := _first(fields, ("stderr", "module_stderr")).strip():
        return output, Level.LOGGED if "\n" in output else Level.ERROR
    return fields.get("msg", ""), Level.ERROR


def is_failed_task(message: str) -> bool:
    return message.startswith(("fatal: [", "failed: [")) and bool(_ANSIBLE.re.match(message))


def _condition(message: str, level: Level) -> Payload | None:
    """An operator reports its error again in every status change, at any level."""
    found = ("Failing: " in message or "Degraded: " in message) and _CONDITION.re.search(message)
    return (_unquote(f'"{found[1]}"'), Level.LOGGED) if found else None


def _event(message: str, level: Level) -> Payload | None:
    if "Warning" not in message and "Normal" not in message:
        return None
    found = _EVENT_OBJECT.re.search(message) or _EVENT_ROW.re.match(message)
    if not found:
        return None
    return _unquote(message[found.end() :]), Level.ERROR if found[1] == "Warning" else Level.INFO


def _unit_status(message: str, level: Level) -> Payload | None:
    if message.startswith(("Condition: start condition", "Loaded: loaded")) or (
        level == Level.LOGGED and _UNIT_PROGRESS.re.match(message)
    ):
        return message, Level.INFO
    if message.startswith("Active: ") and (state := _UNIT_STATE.re.match(message)):
        return f"Failed with result '{state[1]}'", Level.ERROR
    if message.startswith(("Process: ", "Main PID: ")) and (process := _UNIT_PROCESS.re.match(message)):
        command = process[1].partition("=")[2].strip() or "Main process"
        return f"{command} exited, {process[2]}", Level.LOGGED
    return None


def _selinux_denial(message: str, level: Level) -> Payload | None:
    """The permissions, the types and the class are the failure, whoever logged it."""
    if "avc: " not in message or not (found := _DENIAL.re.search(message)):
        return None
    permissions = " ".join(sorted(found[1].split()))
    return (
        f"avc: denied {{ {permissions} }} scontext={found[2]} tcontext={found[3]} tclass={found[4]}",
        Level.ERROR,
    )


def _dependency(message: str, level: Level) -> Payload | None:
    """What dnf and apt say of a package that they cannot install has no failure word."""
    if not (found := _DEPENDENCY.re.match(message)):
        return None
    text = _REPOSITORY.re.sub(r"\1", found[1]).replace("the to be installed ", "").replace("'", "")
    return None if (text, level) == (message, Level.ERROR) else (text, Level.ERROR)


def _jvm_crash(message: str, level: Level) -> Payload | None:
    found = message.startswith("# ") and _JVM_CRASH.re.match(message)
    return (f"Fatal signal {found[1]}", Level.ERROR) if found else None


PAYLOADS: tuple[tuple[str, Callable[[str, Level], Payload | None]], ...] = (
    ("selinux-denial", _selinux_denial),
    ("logfmt", _logfmt),
    ("ansible-result", _ansible),
    ("operator-condition", _condition),
    ("kubernetes-event", _event),
    ("json-line", _json_line),
    ("zap-fields", _zap_fields),
    ("yaml-message", _yaml_message),
    ("klog-fields", _klog_fields),
    ("unit-status", _unit_status),
    ("dependency", _dependency),
    ("jvm-crash", _jvm_crash),
)
