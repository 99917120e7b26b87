"""Cuts a text into one page for each bug, and reads each page's heading."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ingest.keys import LOCAL, host_of
from ingest.trackers.bugzilla.text.comments import first_comment_line
from ingest.trackers.bugzilla.text.form import count_labels
from ingest.trackers.bugzilla.text.signs import CLONE_HEADER, has_report_signs

_SITES = {
    "Red Hat Bugzilla": "https://bugzilla.redhat.com",
    "Bugzilla@Mozilla": "https://bugzilla.mozilla.org",
    "KDE Bugtracking System": "https://bugs.kde.org",
    "Kernel.org Bugzilla": "https://bugzilla.kernel.org",
    "GCC Bugzilla": "https://gcc.gnu.org/bugzilla",
    "GNOME Bugzilla": "https://bugzilla.gnome.org",
    "Gentoo's Bugzilla": "https://bugs.gentoo.org",
    "FreeBSD Bugzilla": "https://bugs.freebsd.org/bugzilla",
    "WebKit Bugzilla": "https://bugs.webkit.org",
}
# As in `Red Hat Bugzilla – Bug 12` and `Bug 12 (alias) - Gears slip`.
_HEADING = re.compile(
    r"""(?:\#{1,3}\ )?
        (?: (?P<site> (?:[\w.'@-]+\ ){0,3} (?:Bugzilla[\w@]* | Bugtracking\ System) ) (?:\ [-–—:|])? [ ]
          | Open[ ] | Closed[ ] | Full\ Text\ Bug\ Listing[ ] )?
        Bug\ \#? (?P<id>[0-9]{1,10}) (?:\ \([^()]{1,200}\))?
        (?: $ | \ Opened\ .* | (?: \ ?[-–—:][ ] | (?=\ [A-Z\[]) ) (?P<title>.*) )
    """,
    re.VERBOSE,
)
_MODIFIED = re.compile(r"Last modified: *(.*)")
_ADDRESS = re.compile(r"(https?://[^\s?]+)/show_bug\.cgi\?(?:\S*&)?id=([0-9]+)\S*")
_BANNER = re.compile(r"(?:Note: )?This bug is displayed in read-only format|Full Text Bug Listing")
# What follows the last comment of a page.
_FOOTER = re.compile(
    r"""(?:Note\s+)? You\ need\ to\ log\ in\ before\ you\ can\ comment
      | Format\ For\ Printing \s+ -? \s* XML
    """,
    re.VERBOSE | re.IGNORECASE,
)
_LONGEST_HEADING = 600
_FORM_LINES = 30
_PREAMBLE_LINES = 80


@dataclass
class CopiedPage:
    line: int
    lines: list[str] = field(default_factory=list)
    """What follows the heading."""
    id: str | None = None
    title: str | None = None
    address: str | None = None
    """Where the Bugzilla that the page names is served."""
    modified: str = ""
    confirmed: bool = False
    """Whether a form, a comment header or a time of change shows that this is a tracker's page."""
    old_style: bool = False

    @property
    def tracker(self) -> str:
        return (host_of(self.address) if self.address else None) or LOCAL


def split_pages(lines: list[str]) -> Iterator[CopiedPage]:
    first = next((index for index, line in enumerate(lines) if line.strip()), None)
    if first is None:
        return
    page = CopiedPage(first + 1)
    start = first
    for index in range(first, len(lines)):
        heading = _heading(lines[index]) if index >= start else None
        if heading is None:
            continue
        if heading["id"] == page.id:
            # The old header is followed by the form's own heading.
            if (
                count_labels(lines[index + 1 : index + 8])
                and index - start < _PREAMBLE_LINES
                and count_labels(lines[start:index]) < 3
            ):
                page.title = page.title or _title(heading)
                start = index + 1
            continue
        confirmed = _is_page(lines[index + 1 : index + _FORM_LINES], heading)
        on_top = page.id is None and index - first < 8 and all(map(_is_banner, lines[first:index]))
        if not confirmed and not on_top:
            continue
        above = lines[start:index]
        if page.id or len(above) > _PREAMBLE_LINES or has_report_signs(above):
            end = len(above)
            while end and _is_banner(above[end - 1]):
                end -= 1
            yield _finish(page, above[:end])
            above = above[end:]
        address = _site([*above, heading["site"] or ""], heading["id"])
        inherited = None if heading["site"] else page.address
        page = CopiedPage(
            index + 1, [], heading["id"], _title(heading), address or inherited, confirmed=confirmed
        )
        start = index + 1 + _read_old_header(page, lines[index + 1 : index + 6])
        if confirmed and not page.old_style and _has_title_below(heading):
            start += _read_title(page, lines[start : start + 3])
    body = lines[start:]
    if page.id is None:
        banner = next((index for index, line in enumerate(body) if not _is_banner(line)), 0)
        page.address = _site(body[:banner], None)
        body = body[banner:]
        page.confirmed = count_labels(body[:_FORM_LINES]) >= 4 and first_comment_line(body) is not None
    yield _finish(page, body)


def _heading(line: str) -> re.Match[str] | None:
    if "Bug" not in line or len(line) > _LONGEST_HEADING:
        return None
    return _HEADING.match(" ".join(line.split()))


def _title(heading: re.Match[str]) -> str | None:
    return _MODIFIED.sub("", heading["title"] or "").strip() or None


def _has_title_below(heading: re.Match[str]) -> bool:
    """Version 2's heading and Mozilla's leave the title to the next line."""
    return not heading["title"] and bool(heading["site"] or " Opened " in heading[0])


def _is_page(below: list[str], heading: re.Match[str]) -> bool:
    """Comments cite "Bug N - title" too; a page's heading has a form, a time or a description below."""
    filled = [line.strip() for line in below if line.strip()]
    if "Last modified:" in heading[0] or any(_MODIFIED.match(line) for line in filled[:3]):
        return True
    if not filled or ((other := _heading(filled[0])) and other["id"] != heading["id"]):
        return False
    if count_labels(filled[:2]) and count_labels(filled) >= 3 and first_comment_line(filled[:2]) is None:
        return True
    if _has_title_below(heading) and (" Opened " in heading[0] or count_labels(filled[:6]) >= 4):
        return True
    if filled[0].startswith("Description") and first_comment_line(filled[:4]) == 0:
        return True
    opens = CLONE_HEADER.search(filled[0][:80]) or filled[0].lstrip("> ").startswith("Description of problem")
    return bool(opens) and not heading["title"]


def _is_banner(line: str) -> bool:
    line = line.strip()
    if len(line) > _LONGEST_HEADING:
        return False
    return (
        not line.strip("-=_*\f ") or line in _SITES or bool(_BANNER.match(line) or _ADDRESS.fullmatch(line))
    )


def _site(above: list[str], bug_id: str | None) -> str | None:
    for line in above:
        found = _ADDRESS.fullmatch(line.strip()[:_LONGEST_HEADING])
        if found and found[2] == bug_id:
            return found[1]
    text = "\n".join(above)
    return next((address for name, address in _SITES.items() if name in text), None)


def _read_old_header(page: CopiedPage, below: list[str]) -> int:
    """Takes the title and "Last modified" from under the heading, and says how many lines that used."""
    filled = [(index, line.strip()) for index, line in enumerate(below) if line.strip()]
    for count, (index, line) in enumerate(filled[:2]):
        if modified := _MODIFIED.match(line):
            page.title = filled[0][1] if count else page.title
            page.modified = modified[1][:60]
            page.old_style = True
            return index + 1
    return 0


def _read_title(page: CopiedPage, below: list[str]) -> int:
    index, line = next(((index, line.strip()) for index, line in enumerate(below) if line.strip()), (0, ""))
    opens_thread = line.lstrip("> +").startswith(("Description", "This bug was"))
    if not line or len(line) > _LONGEST_HEADING or opens_thread or count_labels([line]) or _heading(line):
        return 0
    page.title = line
    return index + 1


def _finish(page: CopiedPage, lines: list[str]) -> CopiedPage:
    tail = max(0, len(lines) - 25)
    end = next((i for i in range(tail, len(lines)) if _FOOTER.match(lines[i].strip())), len(lines))
    if 0 < end < len(lines) and lines[end - 1].strip() == "Note":
        end -= 1
    page.lines = lines[:end] or [""]
    return page
