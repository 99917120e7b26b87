"""The one definition of open, closed, fixed and duplicate, in every tracker's words."""

import re
from collections.abc import Callable
from enum import StrEnum, auto
from functools import lru_cache


class State(StrEnum):
    UNKNOWN = auto()
    """The source gives no status, or says "closed" and no more."""
    OPEN = auto()
    FIXED = auto()
    """Also where the fix has landed and the bug only waits for its test or release."""
    DUPLICATE = auto()
    DECLINED = auto()
    """Closed without a change."""


_RESOLUTIONS = {
    spelling: resolution
    for resolution, spellings in {
        None: "UNRESOLVED REOPENED",
        "FIXED": "FIXED DONE COMPLETED COMPLETE IMPLEMENTED DELIVERED RESOLVED BEHOBEN ERLEDIGT FERTIG "
        "CORRIGÉ TERMINÉ SOLUCIONADA RESUELTA HECHO CORRIGIDO RESOLVIDO CONCLUÍDO RISOLTO OPGELOST"
        " ИСПРАВЛЕНО "
        "ГОТОВО 修正済み 完了 已修复 完成",
        "ERRATA": "DONEERRATA",
        "DUPLICATE": "DUPLICATE DUPLICATED DUP DUPE DUPLIKAT DOUBLON DUPLICADA DUPLICADO DUPLICATO "
        "ДУБЛИКАТ 重複 重复",
        "WONTFIX": "WONTFIX WONTDO WILLNOTFIX NOTPLANNED WIRDNICHTBEHOBEN NESERAPASCORRIGÉ",
        "WORKSFORME": "WORKSFORME CANNOTREPRODUCE CANTREPRODUCE NOTREPRODUCIBLE",
        "NOTABUG": "NOTABUG NOTAPROBLEM",
        "CANTFIX": "CANTFIX CANTDO",
        "CURRENTRELEASE": "CURRENTRELEASE",
        "NEXTRELEASE": "NEXTRELEASE",
        "INSUFFICIENT_DATA": "INSUFFICIENTDATA",
    }.items()
    for spelling in spellings.split()
}
_FIXED = {"FIXED", "ERRATA", "CURRENTRELEASE", "NEXTRELEASE", "RAWHIDE", "CODEFIX", "PATCHALREADYAVAILABLE"}
_NO_BUG = {"NOTABUG", "INVALID", "BYDESIGN", "WORKSASDESIGNED", "WORKSASINTENDED", "ANSWERED"}
_PAST_THE_FIX = {"MODIFIED", "ONQA", "VERIFIED", "RELEASEPENDING"}
_CLOSED = {"CLOSED", "RESOLVED", "DONE", "VERIFIED"}
_PLAINLY_OPEN = re.compile(
    "NEW|(?:RE)?OPEN(?:ED)?|ASSIGNED|(?:UN)?CONFIRMED|ACCEPTED|TRIAGED?|BACKLOG|TODO|NEEDINFO|POST|ONDEV"
    "|INPROGRESS|PATCHAVAILABLE|(?:IN|CODE)REVIEW"
)


@lru_cache(maxsize=1024)
def _letters(name: str | None) -> str:
    return "".join(filter(str.isalpha, (name or "").upper()))


def usual_resolution(name: str | None) -> str | None:
    """Bugzilla's name for a resolution, where it has one. "Unresolved" is none at all."""
    return _RESOLUTIONS.get(_letters(name), name.upper()) if name else None


def is_known_resolution(name: str | None) -> bool:
    return _letters(name) in _RESOLUTIONS or _letters(name) in _FIXED


@lru_cache(maxsize=1024)
def state_of(status: str | None, resolution: str | None) -> State:
    ending = _letters(usual_resolution(resolution))
    if ending == "DUPLICATE":
        return State.DUPLICATE
    if ending:
        return State.FIXED if ending in _FIXED else State.DECLINED if ending.isascii() else State.UNKNOWN
    if _letters(status) in _PAST_THE_FIX:
        return State.FIXED
    return State.OPEN if _letters(status) and not is_closed(status, None) else State.UNKNOWN


@lru_cache(maxsize=1024)
def is_closed(status: str | None, resolution: str | None) -> bool:
    """Whether the tracker is done with the bug. One that is ON_QA is fixed, but not closed."""
    return usual_resolution(resolution) is not None or _letters(status) in _CLOSED


def is_fixed(status: str | None, resolution: str | None) -> bool:
    return state_of(status, resolution) is State.FIXED


def is_no_bug(resolution: str | None) -> bool:
    """Whether it was declined because the product works as it should."""
    return _letters(usual_resolution(resolution)) in _NO_BUG


def is_reopened(status: str | None) -> bool:
    return _letters(status) == "REOPENED"


def is_plainly_open(status: str | None) -> bool:
    """Surer than `State.OPEN`, which is also what a status of an unknown workflow gets."""
    return _PLAINLY_OPEN.fullmatch(_letters(status)) is not None


SQL_FUNCTIONS: dict[str, Callable[..., str | bool]] = {"bug_state": state_of, "bug_closed": is_closed}
"""What queries call these, as in `bug_state(status, resolution) = 'fixed'`."""
