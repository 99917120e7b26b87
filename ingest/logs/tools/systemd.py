"""systemd, with its journal and the status of its units, and syslog."""

from string import digits

from ingest.logs.model import ALWAYS, Level, Payload, Prefix, Tool
from ingest.logs.tools.loggers import CLOCK, DATE, LEVELS, WEEKDAY
from ingest.logs.vocabulary import MONTH, Lazy, any_of

JOURNAL = "journald"
"""The name of a prefix that a collector puts before every line, whichever program wrote it."""
STOP_REACH = 200
"""Lines after a reboot or stop in which a unit's death by SIGTERM is expected."""

_UNIT_PROGRESS = Lazy(  # Started Crash recovery kernel arming.
    r"(?:Start(?:ed|ing)|Finished|Reached target|Listening on|Condition check resulted in) "
    r"(?:[A-Z]|\S++ - )(?!.*(?:: |[Ff]ailed))"
)
_UNIT_STATE = Lazy(r"Active: (?:failed|activating \(auto-restart\)) \(Result: ([\w-]++)\)")
# Process: 812 ExecStart=/usr/bin/shop (code=exited, status=1/FAILURE)
_UNIT_PROCESS = Lazy(r"(?:Process|Main PID): \d++ (.{0,400}?)\((code=\w++, \w++=[\w/]++)\)")
_GOING_DOWN = Lazy(r"(?:rebooting|initiating reboot|shutting down|powering (?:down|off))\b")
_SYSLOG_BREAK = Lazy(r"(?:#015)?#012(?:(?<=\S#012)(?!\d)|(?=[A-Za-z#]|  ))")
_SYSLOG_TAB = Lazy(r"#011(?:(?<![^\n]#011)|(?=at ))")


def _unit_status(message: str, level: Level) -> Payload | None:
    """Words what `systemctl status` shows as the journal does, so that both give one signature."""
    is_progress = level == Level.LOGGED and _UNIT_PROGRESS.re.match(message)
    if is_progress or message.startswith(("Condition: start condition", "Loaded: loaded")):
        return message, Level.INFO
    if message.startswith("Active: ") and (state := _UNIT_STATE.re.match(message)):
        return f"Failed with result '{state[1]}'", Level.ERROR
    if message.startswith(("Process: ", "Main PID: ")) and (process := _UNIT_PROCESS.re.match(message)):
        command = process[1].partition("=")[2].strip() or "Main process"
        return f"{command} exited, {process[2]}", Level.LOGGED
    return None


def announces_stop(message: str) -> bool:
    return message.startswith(("Stopping ", "Stopped ")) or bool(_GOING_DOWN.re.search(message.lower()))


class Shutdown:
    """Knows the errors that only show a unit being stopped on purpose."""

    def __init__(self) -> None:
        self.announced_at = -STOP_REACH
        self._terminated_unit: str | None = None

    def explains(self, error: str, number: int) -> bool:
        if number - self.announced_at >= STOP_REACH:
            return False
        unit = error.rpartition(": ")[0]
        if "code=killed" in error and error.endswith(("/TERM", "=TERM")):
            self._terminated_unit = unit
            return True
        return unit == self._terminated_unit and error.endswith("result 'signal'")


SYSTEMD = Tool(
    cues={
        "rebooting, reboot, shutting, powering, stopping, stopped, dumped": ALWAYS,
        "status": r"status=",
        "auto restart": r"Active: ",
        "*fail*": r"Active: failed",
    },
    prefixes=(
        Prefix(
            JOURNAL,
            "JFMASONDTW",
            rf"{WEEKDAY}{MONTH} [ \d]?\d {CLOCK} "  # Mar 04 10:11:12
            + any_of(
                r"\d{4}\b",
                r"\S++ (?:<\w++> )?[^\s:\[]{1,80}+(?:\[\d++\])?:(?: |$)",  # node1 shop[812]:
                r"\S*+ [^\[\]]{1,80}+\[\d++\] <(?P<level>\w++)>:",  # phone Shop[812] <Error>:
                # An app's output is always a notice: phone UIKitApplication:shop[0xf5][812] <Notice>:
                r"\S++ UIKitApplication:\S++ <\w++>:",
                "",
            ),
        ),
        Prefix(
            JOURNAL,
            digits,
            rf"\d{{4}}-\d\d-\d\dT{CLOCK} "  # 2024-04-02T09:00:01+00:00
            + any_of(
                rf"(?!{LEVELS})[\w.-]++ (?:[^\s:\[]++\[\d++\]|kernel)",  # node1 shop[812]:
                r"(?<=[+-]\d\d:\d\d )[a-z][\w.-]*+ [\w.-]++",  # rsyslog: node1 shop:
                r"(?<=[+-]\d\d:\d\d )\w++\[[\w.-]++\]",  # Heroku: app[web.1]:
            )
            + r":(?: |$)",
        ),
        Prefix(
            JOURNAL,
            "MTWFS1",
            any_of(
                rf"{WEEKDAY}{DATE}{CLOCK}(?: [A-Z]{{3,4}})?",  # Tue 2024-04-02 09:00:01 UTC
                r"\d{10}\.\d{6}",  # 1712048401.123456
            )
            + r" \S++ [^\s:\[]++\[\d++\]:",
        ),
    ),
    record_starts=(
        rf"{MONTH} [ \d]?\d \d\d:\d\d:\d\d(?:\.\d++)? \S++ [^\s:]++: ",
        r"Active: failed|Process: \d|Main PID: \d|CPU: \d",
    ),
    payloads={"unit-status": _unit_status},
)


def without_syslog_escapes(line: str) -> str:
    """Syslog writes a line break as #012, and a tab as #011."""
    return _SYSLOG_TAB.re.sub("\t", _SYSLOG_BREAK.re.sub("\n", line))


SYSLOG = Tool(
    cues={"#000": r"\S#000|#000[\w#]|#000  "},
    prefixes=(
        Prefix(
            "syslog",
            "<",
            r"<\d{1,3}>"  # <27>
            r'(?:1 \d{4}-\S++ (?:\S++ ){4}(?:-|(?:\[(?:[^\]"]|"[^"]*+")*+\])++))?',  # 1 TIME n1 shop 71 - -
        ),
    ),
)
