"""A Jira issue's state. Sites rename and translate statuses, but their category stays "done"."""

import re

from ingest.readers.values import Json, label
from ingest.state import is_closed, is_fixed, is_known_resolution, usual_resolution

_ENGLISH_CATEGORIES = {None, "Done", "Complete", "To Do", "New", "In Progress", "No Category"}
# The ids that Jira Server and Jira Cloud come with.
_RESOLUTIONS = {
    **{"1": "FIXED", "2": "WONTFIX", "3": "DUPLICATE", "4": "INCOMPLETE", "5": "WORKSFORME"},
    **{"10000": "FIXED", "10001": "WONTFIX", "10002": "DUPLICATE", "10003": "WORKSFORME"},
}
_GIVES_UP = re.compile(
    r"(?i)cancel|reject|declin|abandon|obsolete|invalid|discard|dropped|won.?t|\bnot\b|archiv"
)


def read_state(status: object, resolution: object, has_fix_version: bool) -> tuple[str | None, str | None]:
    """The status and the resolution, such that `ingest.state` understands them."""
    shown, ending = _fields(status), _fields(resolution)
    name, ended = (
        label(shown.get("name"), "status"),
        usual_resolution(label(ending.get("name"), "resolution")),
    )
    category = _fields(shown.get("statusCategory"))
    translated = (
        label(category.get("name"), "status") not in _ENGLISH_CATEGORIES or not (ended or "").isascii()
    )
    if ended and translated and not is_known_resolution(ended):
        by_category = "FIXED" if category.get("key") == "done" and has_fix_version else ended
        return name, _RESOLUTIONS.get(str(ending.get("id")), by_category)
    if ended or category.get("key") != "done":
        return name, ended
    # Many workflows set no resolution, and the last status stands for it.
    if _GIVES_UP.search(name or ""):
        return name, "WONTFIX"
    if is_known_resolution(name) and (has_fix_version or not is_closed(name, None)):
        return name, usual_resolution(name)
    if has_fix_version:
        return name, "FIXED"
    says_enough = is_closed(name, None) or is_fixed(name, None)  # "Release Pending" comes after the fix.
    return name if says_enough else "Done", None


def _fields(value: object) -> Json:
    """Tables give only the name."""
    return value if isinstance(value, dict) else {"name": value}
