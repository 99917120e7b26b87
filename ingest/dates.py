"""Times as trackers, spreadsheets and people write them."""

import re
from contextvars import ContextVar
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from typing import Any

from ingest.errors import InputError

DATE_ORDERS = ("dmy", "mdy", "ymd")
stated_order: ContextVar[str | None] = ContextVar("stated_order", default=None)
"""How the user says that dates in numbers are written. It holds for every reader of one ingest."""

# Croatian is left out: its "listopad" is October, and that of Polish and Czech is November.
_LANGUAGES = [
    *("de", "fr", "es", "pt", "it", "nl", "sv", "da", "nb", "fi", "is", "et", "pl", "cs", "sk", "hu", "ro"),
    *("ca", "tr", "ru", "uk", "bg", "el", "ja", "zh", "zh-Hant", "ko", "id", "vi"),
]
# Where an abbreviation has several meanings (CST, IST, BST), this is the one trackers use most.
_ZONE_HOURS = {
    **dict.fromkeys(("UTC", "GMT", "UT", "Z", "WET"), 0.0),
    **dict.fromkeys(("BST", "CET", "MET", "MEZ", "WEST", "WAT"), 1.0),
    **dict.fromkeys(("CEST", "MEST", "MESZ", "EET", "SAST"), 2.0),
    **dict.fromkeys(("EEST", "MSK", "IDT", "EAT"), 3.0),
    **{"MSD": 4, "PKT": 5, "IST": 5.5, "ICT": 7, "WIB": 7, "HKT": 8, "SGT": 8, "AWST": 8, "JST": 9, "KST": 9},
    **{"ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "BRST": -2, "NDT": -2.5},
    **{"BRT": -3, "ART": -3, "ADT": -3, "NST": -3.5, "AST": -4, "EDT": -4, "EST": -5, "CDT": -5, "CST": -6},
    **{"MDT": -6, "MST": -7, "PDT": -7, "PST": -8, "AKDT": -8, "AKST": -9, "HST": -10},
}
_LONGEST = 80
_YEAR_LAST = re.compile(r"(?<![\d/.:-])(\d\d?)([/.-]) ?(\d\d?)\2 ?(?:\d{4}|\d\d)(?![\d:])")
_SHORT_YEAR_FIRST = re.compile(r"\d\d([/.-])\d\d?\1\d\d?(?!\d)")
_EPOCH = re.compile(r"(\d{9,10})(?:\d{3}|\.\d+)?")
# dateutil reads "GMT+2" the POSIX way, as two hours behind; no tracker means that.
_NOISE = re.compile(r"\([^()]*\)$|(?:GMT|UTC)(?=[+-]\d)")
# Finnish and Danish write the time 14:30 as 14.30.
_DOTTED_TIME = re.compile(r"(?<=\d{4} )(?:klo |kl\. )?(\d\d?)\.(\d\d)(?:\.(\d\d))?$")


def parse_time(text: str, *, day_first: bool | None = None) -> datetime | None:
    """The time in UTC, or None if the text is not a whole date. No zone means UTC.

    Raises InputError for a date such as 01/02/2024, unless `stated_order` or `day_first` settles it.
    """
    text = text.strip()
    if not text or len(text) > _LONGEST:
        return None
    try:
        if text[4:5] != "-" and (epoch := _EPOCH.fullmatch(text)):
            return datetime.fromtimestamp(int(epoch[1]), UTC)
        moment = datetime.fromisoformat(text)
    except ValueError:
        return _parse_spelling(" ".join(text.split()), day_first)
    return _in_utc(moment)


def is_day_first(text: str) -> bool | None:
    """What a date in numbers shows of its order: True for 25/03/2024, False for 03/25/2024, else None."""
    found = _YEAR_LAST.search(text[:_LONGEST])
    if not found:
        return None
    if int(found[3]) > 12:
        return False
    return True if int(found[1]) > 12 or found[2] == "." else None


def is_ambiguous(text: str) -> bool:
    """Whether the date is another one when day and month change places."""
    return _fits_both_orders(text) and is_day_first(text) is None


def _fits_both_orders(text: str) -> bool:
    found = _YEAR_LAST.search(text[:_LONGEST])
    return found is not None and int(found[1]) != int(found[3]) and max(int(found[1]), int(found[3])) <= 12


def _parse_spelling(text: str, day_first: bool | None) -> datetime | None:
    from dateutil import parser

    order = stated_order.get()
    if order == "ymd" and _SHORT_YEAR_FIRST.match(text):
        text = f"20{text}"
    if order in ("dmy", "mdy") and _fits_both_orders(text):
        day_first = order == "dmy"
    elif not is_ambiguous(text):
        day_first = is_day_first(text)
    elif day_first is None:
        raise InputError(
            f"the date {text!r} could have the day or the month first; "
            "say which with --date-order dmy or --date-order mdy"
        )
    text = _DOTTED_TIME.sub(lambda time: ":".join(filter(None, time.groups())), _NOISE.sub("", text))
    try:
        # dateutil fills in what is missing from `default`, so two defaults expose a partial date.
        first, second = (
            parser.parse(text, default=default, dayfirst=bool(day_first), tzinfos=_zone_offset)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
        )
        return _in_utc(first) if first == second else None
    except (ValueError, ArithmeticError):
        return _parse_foreign(text, day_first is not False)


@lru_cache(maxsize=4096)
def _parse_foreign(text: str, day_first: bool) -> datetime | None:
    if len(re.findall(r"\d+", text)) < 2 or not any(map(str.isalpha, text)):
        return None
    try:
        found = _foreign_parser(day_first).get_date_data(re.sub(r"\b([ap])\. m\.", r"\1m", text)).date_obj
    except (ValueError, ArithmeticError, LookupError):
        return None
    return found and _in_utc(found)


@cache
def _foreign_parser(day_first: bool) -> Any:
    from dateparser.date import DateDataParser  # It is slow to import.

    settings: Any = {"PARSERS": ["absolute-time"], "STRICT_PARSING": True, "TIMEZONE": "UTC"}
    return DateDataParser(_LANGUAGES, settings=settings | {"DATE_ORDER": "DMY" if day_first else "MDY"})


def _zone_offset(name: str | None, seconds: int | None) -> int:
    if seconds is not None:
        return seconds
    return int(timedelta(hours=_ZONE_HOURS.get(name or "", 0)).total_seconds())


def _in_utc(moment: datetime) -> datetime | None:
    if moment.microsecond:
        moment = moment.replace(microsecond=0)
    try:
        return moment.replace(tzinfo=UTC) if moment.tzinfo is None else moment.astimezone(UTC)
    except OverflowError:
        return None
