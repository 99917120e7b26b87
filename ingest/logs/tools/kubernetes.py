"""Kubernetes: its resources and events, its logger klog, and the runtimes that keep its containers' logs."""

import re
from string import ascii_lowercase, digits

from ingest.logs.model import ALWAYS, PADDING, Level, Payload, Prefix, Tool
from ingest.logs.tools.loggers import CLOCK, KEY_VALUE, STRING, fields_in, unquote, with_fields
from ingest.logs.tools.systemd import JOURNAL
from ingest.logs.vocabulary import Lazy, any_of

# "Failing: cannot reach the registry", in the message of a changed status
_CONDITION = Lazy(r'"\w{0,60}(?:Failing|Degraded): ((?:[^"\\]++|\\.){12,}+)"')
# type: 'Warning' reason: 'Unhealthy'
_EVENT_OBJECT = Lazy(r"""type(?:: '|=")(Normal|Warning)['"] reason(?:: '|=")\w++['"] (?:message=)?""")
_EVENT_ROW = Lazy(
    r"(?:\S++\s++){0,2}?(Normal|Warning)\s++[A-Z][A-Za-z]++\s++"  # 5m  Warning  Failed
    + any_of(
        r"[a-z.]++/\S++\s++",  # pod/web-0
        # 2m (x12 over 20m)  kubelet, worker-0
        r"(?:\d\w*+|<\w++>)(?: \(x\d++ over [^\s)]++\))?\s++(?:[\w./-]++,\s)?\S++\s++",
    )
)
_YAML_MESSAGE = Lazy(r"(?:- )?(?:[Mm]essage|msg): ++")
_KLOG_MESSAGE = Lazy(rf"({STRING})(?= [\w.-]++=|$)")  # "Cannot sync the pod" pod="shop/web-0"


def _condition(message: str, level: Level) -> Payload | None:
    """An operator reports its error again in every status change, at any level."""
    found = ("Failing: " in message or "Degraded: " in message) and _CONDITION.re.search(message)
    return (unquote(f'"{found[1]}"'), Level.LOGGED) if found else None


def _event(message: str, level: Level) -> Payload | None:
    if "Warning" not in message and "Normal" not in message:
        return None
    found = _EVENT_OBJECT.re.search(message) or _EVENT_ROW.re.match(message)
    if not found:
        return None
    return unquote(message[found.end() :]), Level.ERROR if found[1] == "Warning" else Level.INFO


def _yaml_message(message: str, level: Level) -> Payload | None:
    if level or not (key := _YAML_MESSAGE.re.match(message)):
        return None
    value = message[key.end() :]
    if value.startswith("'"):
        return value[1:].removesuffix("'").replace("''", "'"), Level.LOGGED
    return unquote(value), Level.LOGGED


KUBERNETES = Tool(
    cues={
        "*fail*": r"Failing: ",
        "degraded": r"Degraded: ",
        "*backoff*": r"BackOff",
        "*errimage*": r"ErrImage",
    },
    prefixes=(
        # stern: shop-7d9f8b6c5d-x2x4z api
        Prefix(
            "label",
            ascii_lowercase,
            r"[a-z][a-z\d-]{0,60}-[^\Waeiou]{8,10}-[^\Waeiou]{5} [a-z][a-z\d-]*+(?= [A-Z\d{\[])",
            logged=False,
        ),
    ),
    payloads={"operator-condition": _condition, "kubernetes-event": _event, "yaml-message": _yaml_message},
    lead_ins=(r"\w{0,60}(?:failing|degraded)\s?:(?:\s++|$)",),  # IngressDegraded:
    diagnostics=(r"The connection to the server \S++ was refused", r"Error from server"),
    states=(
        r"(?:[Rr]eason: ++)?"
        r"(?:OOMKilled|[A-Z]\w{1,30}BackOff|ErrImage\w++|(?:Create|Run)Container\w{0,9}Error)$",
    ),
    crashes=(r"Observed a panic",),
)


def _klog_fields(message: str, level: Level) -> Payload | None:
    if not message.startswith('"') or not (quoted := _KLOG_MESSAGE.re.match(message)):
        return None
    rest = message[quoted.end() :]
    if not rest and not level:
        return None
    return with_fields(unquote(quoted[1]), fields_in(KEY_VALUE, rest)), level or Level.LOGGED


KLOG = Tool(
    cues={"e0000, f0000": ALWAYS},
    quiet_cues={"w0000": r"W0000 "},
    prefixes=(
        # E0304 10:11:12.123456     812 store.go:41]
        Prefix("klog", "IWEF", r"(?P<level>[IWEF])\d{4} \d\d:\d\d:\d\d\.\d++(?: ++\d++(?: [^\s\]]++\])?|$)"),
    ),
    record_starts=(r"[IWEF]\d{4} \d\d:\d\d:\d\d\.\d", r"> ?[IWEF]\d{4} \d"),
    payloads={"klog-fields": _klog_fields},
)

# CRI marks each part of a long line with P, and the last with F.
_CRI_PARTS = re.compile(rb"(?m)^\S++ (std(?:out|err)) P .*(?:\n\S++ \1 P .*)*+(?:\n\S++ \1 F .*)?")
_CRI_SEAM = re.compile(rb"\n\S++ std(?:out|err) [PF] ")
# Docker ends one JSON record and begins the next, with no \n at the end of the first one's text.
_DOCKER_SEAM = re.compile(
    rb'","stream":"std(?<!\\n","stream":"std)(?:out|err)","time":"[^"]++"\}\r?\n\{"log":"'
)
_MARK = b"\x1f"
_FROM_MARK = re.compile(rb"\x1f.*")
_HEAD_BYTES = 8192
"""A container's runtime wraps every line, so a look at the first few spares searching the rest."""


def _join_partial_lines(block: bytes) -> bytes:
    head = block[:_HEAD_BYTES]
    is_cri = b" stdout " in head or b" stderr " in head
    if is_cri and (b"stdout P" in block or b"stderr P" in block):
        block = _CRI_PARTS.sub(lambda parts: _without_seams(_CRI_SEAM.sub(_MARK, parts[0])), block)
    if b'{"log":' in head:
        marked = _DOCKER_SEAM.sub(_MARK, block.replace(_MARK, b""))
        block = _FROM_MARK.sub(lambda rest: _without_seams(rest[0]), marked)
    return block


def _without_seams(marked: bytes) -> bytes:
    """One line, and a line of padding for each seam that is marked in it."""
    return marked.replace(_MARK, b"") + (b"\n" + PADDING) * marked.count(_MARK)


CONTAINER_RUNTIMES = Tool(
    envelope=_join_partial_lines,
    prefixes=(
        # CRI, like the journal, stamps every line: 2024-04-02T09:00:01.1Z stderr F
        Prefix(JOURNAL, digits, rf"\d{{4}}-\d\d-\d\dT{CLOCK} std(?:out|err) [FP](?: |$)"),
    ),
    diagnostics=(r"Error response from daemon",),
)
