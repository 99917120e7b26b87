"""Finds where a thread names other bugs and changes, in the ways of the bug's own tracker."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ingest.facts.thread import ThreadText
from ingest.keys import LOCAL, host_of, make_key, split_key
from ingest.model import Bug
from ingest.references import JIRA_KEY, NEVER_PROJECT, RED_HAT, TRACKER_PREFIXES, change_url, key_from_url

_URL = re.compile(r"https?://[^\s<>\"'`|\[\](){}\\^]++")
_MAY_NAME_SOMETHING = re.compile(r"[/=-][A-Za-z]{0,12}[0-9]")
_NAMES_A_BUILD = re.compile(r"/job/|/attachment")
_NUMBER = r"([1-9][0-9]{0,9})(?![\w%]|[.,:/-][0-9])"
_BUG_NUMBER = re.compile(  # bug 1234, BZ#1234
    rf"(?<![\w/.=-])(?:bugzilla|bug|bz)(?:s| id| number| report)?:?\s?[#-]? ?{_NUMBER}"
)
_PREFIXED_NUMBER = re.compile(rf"(?<![\w/.=-])({'|'.join(TRACKER_PREFIXES)}):? ?#? ?{_NUMBER}")  # rhbz#1234
_DUPLICATE_NUMBER = re.compile(  # duplicate of 1234, /dup #40
    rf"(?:\bdup(?:e|licate)?\s+(?:of|to|with)|(?<=/)dup(?:e|licate)?)(?:\s+issue)?:?\s+#?{_NUMBER}"
    r"(?! (?:other|more|different|of|bugs|issues|rows?|items?|bytes)\b)"
)
_OTHER_VENDOR = re.compile(r"(?:apple|radar|chromium|debian|android|launchpad|google|jdk)(?:'s)? $")
_NEXT_NUMBER = re.compile(rf"(?:, ?|,? and |,? or )#?{_NUMBER}")
_HASH_NUMBER = re.compile(rf"#{_NUMBER}(?! +0x|  )")
_REPOSITORY = re.compile(r"(?<![\w/.-])[\w.-]{1,60}/[\w.-]{1,80}$")
_COUNTED_THING = re.compile(  # The #3 of "comment #3" is no issue.
    r"(?:\w|&|\b(?:comment|step|line|frame|build|attempt|item|point|case|option|test|thread|number|job|run"
    r"|attachment|bug|bz|rhbz|bugzilla|problem|example|node|worker|try|retry)s?:? )$"
)
_PULL_WORD = re.compile(
    r"\b(?:pr|pull request|(?:fixed|resolved|introduced|caused) (?:by|in|via|with)|closed (?:by|via)):? $"
)
_SAME_PROJECT = re.compile(r"\b(?:dup\w*|same as|see)(?:\s+(?:of|to|with|against|ticket|issue))*\s+$")
_TAG = re.compile(r"<[^<>]*>")
_KEY_NUMBER = re.compile(r"-(?<=[A-Z0-9]-)[1-9][0-9]{0,6}(?![\w]|[-.:][0-9]|-[A-Za-z]|\.[a-z]{2,5}\b)")
_KEY_PROJECT = re.compile(r"(?<![\w/.=-])[A-Z][A-Z0-9_]{1,19}$")
_NO_PROJECT = re.compile(  # IEEE-754 and JDK-11 only look like Jira keys.
    rf"{NEVER_PROJECT}|MD|CRC|RSA|DES|[DG]L?SA|USN|IEC|IEEE|JSR|JEP|ECMA|FIPS|SSL"
    r"|GMT|UTC|[ECMP][SD]T|CP|IBM|WINDOWS|LATIN|[AL]?GPL|BSD|API|SDK|JDK|JRE|JAVA|IOS|ANDROID|PKCS|COVID"
    r"|ORA|ERR|ERROR|BP|DS|RC|PR|GH|BZ|BUG|ISSUE|TEST|STEP|NODE|HOST|THREAD|POOL|PID|ID|CPU|PORT|BASE"
    r"|MPEG|ITMS|HTML|ARM|HOSTNAME|GT|SM|SGH|SCH|SPH|[A-Z]\d+|.*\d{3}"
)
_HASH_OR_REVISION = re.compile(
    r"(?<![\w.=@#-])"
    r"(?:(?:rev(?:ision)?s?\b[.:]? ?#?r?|r(?=\d{3}))(\d{2,9})"  # revision 1301079, r1301079
    r"|((?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{7,40}))"  # 1a2b3c4
    r"(?![\w-]|\.\w|/(?![\w.-]+(?: [\w.-]+)? [0-9a-f]{7}))"  # "HASH/stable HASH" names two branches.
)
_SPEAKS_OF_COMMITS = (
    *("fix", "commit", "merg", "backport", "landed", "pushed", "checked in", "done", "resolved", "revert"),
    *("regress", "introduced", "bisect", "caused by", "broke", "(revision ", "changeset", "applied in"),
    *("implemented", "master: ", "trunk: ", "main: ", "series: "),
)
_WELL_KNOWN_PROJECTS = ("OCPBUGS", "OCPBUGSM")


class Citation(NamedTuple):
    start: int
    end: int
    target: str
    """A bug's key, or a change's address."""


def is_on_github(bug: Bug) -> bool:
    return "/" in bug.tracker or ("/issues/" in (bug.url or "") and (bug.id or "").isdigit())


def find_citations(thread: ThreadText) -> tuple[list[Citation], list[Citation]]:
    """The bugs and the changes that the thread names, each in order."""
    bug = thread.bug
    bugs = []
    changes = []
    for found in _URL.finditer(thread.text):
        url = found[0].rstrip(".,;:!?*_~")
        if _NAMES_A_BUILD.search(url) or not _MAY_NAME_SOMETHING.search(url):
            continue
        may_be_bug = "id=" in url or "#browse" in url or url.rstrip("/").partition("#")[0][-1].isdigit()
        if change := change_url(url):
            changes.append(Citation(found.start(), found.start() + len(url), change))
        elif may_be_bug and (key := key_from_url(url)):
            bugs.append(Citation(found.start(), found.start() + len(url), _on_own_tracker(key, bug)))

    projects = _jira_projects(thread)
    bugs += _keys(thread, projects)
    for found in thread.matches(_PREFIXED_NUMBER, "rhbz", "bsc", "bnc", "boo#", "bmo", "bgo"):
        bugs.append(Citation(*found.span(), make_key(TRACKER_PREFIXES[found[1]], found[2])))
    if is_on_github(bug):
        _add_github_numbers(thread, bugs, changes)
    if is_on_github(bug) or JIRA_KEY.fullmatch(bug.id or ""):
        if re.search("redhat|openshift|okd", bug.tracker) or projects & {*_WELL_KNOWN_PROJECTS}:
            bugs += _bug_numbers(thread, RED_HAT, "bz", "bugzilla")
    elif not projects:
        bugs += _bug_numbers(thread, bug.tracker, "bug", "bz")
    if not projects:
        for found in thread.matches(_DUPLICATE_NUMBER, "dup"):
            start = found.start(1) - (thread.text[found.start(1) - 1] == "#")
            bugs.append(Citation(start, found.end(), make_key(bug.tracker, found[1])))
    elif bug.resolution == "DUPLICATE" and len(projects) == 1:
        # People leave the project out of a key of their own project.
        for found in thread.matches(_HASH_NUMBER, "#"):
            if _SAME_PROJECT.search(_TAG.sub("", thread.lower[max(found.start() - 150, 0) : found.start()])):
                bugs.append(Citation(*found.span(), make_key(bug.tracker, f"{min(projects)}-{found[1]}")))
    return sorted(set(bugs)), sorted([*changes, *_commits(thread)])


def _commits(thread: ThreadText) -> Iterator[Citation]:
    """Hashes and svn revisions without an address. Logs are full of them, so a word must lead up to one."""
    read_to = 0
    for position in thread.find(*_SPEAKS_OF_COMMITS):
        if position + 60 < read_to:
            continue
        last = thread.span(thread.place(position))[1]
        end = min(position + 260, last)
        for found in _HASH_OR_REVISION.finditer(thread.lower, max(position, read_to), end):
            if found.end() == end < last:
                end = found.start()  # The window cuts this one off, so the next window reads it.
                break
            if "://" not in thread.lower[max(found.start() - 200, 0) : found.start() + 1].split()[-1]:
                yield Citation(*found.span(), f"revision:{found[1]}" if found[1] else f"commit:{found[2]}")
        read_to = end


def _jira_projects(thread: ThreadText) -> set[str]:
    """The projects of the bug's own keys. An alias counts only if nothing shows that this is a Bugzilla."""
    bug = thread.bug
    keys = [name for name in (bug.id, *bug.aliases) if name and JIRA_KEY.fullmatch(name)]
    if keys and bug.id not in keys:
        noted = thread.find("has been marked as a duplicate", "initially created as a")
        if noted or "bugzilla" in bug.tracker or "show_bug" in (bug.url or ""):
            return set()
    return {key.rpartition("-")[0] for key in keys}


def _on_own_tracker(key: str, bug: Bug) -> str:
    """A tracker may be held under another name than its host's."""
    own = key_from_url(bug.url) if bug.url else None
    home = split_key(own)[0] if own else host_of(bug.url or "")
    tracker, bug_id = split_key(key)
    return make_key(bug.tracker, bug_id) if tracker == home else key


def _bug_numbers(thread: ThreadText, tracker: str, *words: str) -> Iterator[Citation]:
    for found in thread.matches(_BUG_NUMBER, *words):
        # "Bug 1" and "bug 2" usually count the problems within one report, unless a tracker's note has them.
        around = thread.lower[max(found.start() - 30, 0) : found.end() + 30]
        is_count = len(found[1]) < 3 and not re.search(r"\*\*\*|\+\+\+|dup", around)
        if is_count or _OTHER_VENDOR.search(_left(thread, found)):
            continue
        yield Citation(*found.span(), make_key(tracker, found[1]))
        # "Bugs 1234, 1240 and 1256" goes on with numbers of the same length.
        digits = len(found[1])
        end = found.end()
        while digits > 3 and (more := _NEXT_NUMBER.match(thread.lower, end)) and len(more[1]) == digits:
            yield Citation(more.start(1), more.end(), make_key(tracker, more[1]))
            end = more.end()


def _left(thread: ThreadText, found: re.Match[str]) -> str:
    return thread.lower[max(found.start() - 24, 0) : found.start()]


def _keys(thread: ThreadText, projects: set[str]) -> Iterator[Citation]:
    """The Jira keys in a thread. Outside Jira, they count only where they are unmistakable."""
    text = thread.text
    if not projects and "OCPBUGS" not in text and not thread.find("duplicate of", "dupe of", "dup of"):
        return
    for number in _KEY_NUMBER.finditer(text):
        found = _KEY_PROJECT.search(text, max(number.start() - 20, 0), number.start())
        if found is None or (found[0] not in projects and _NO_PROJECT.fullmatch(found[0])):
            continue
        # Constants and environment variables hold underscores too.
        is_cited = found[0] in projects or _SAME_PROJECT.search(_left(thread, found))
        if "_" in found[0] and not is_cited:
            continue
        if projects or found[0] in _WELL_KNOWN_PROJECTS or re.search(r"dup\w* of $", _left(thread, found)):
            tracker = thread.bug.tracker if projects else LOCAL
            yield Citation(found.start(), number.end(), make_key(tracker, found[0] + number[0]))


def _add_github_numbers(thread: ThreadText, bugs: list[Citation], changes: list[Citation]) -> None:
    bug = thread.bug
    home = split_key(key_from_url(bug.url or "") or make_key(bug.tracker, ""))[0]
    for found in thread.matches(_HASH_NUMBER, "#"):
        start = found.start()
        site = home
        if repository := _REPOSITORY.search(thread.lower, max(start - 141, 0), start):
            start = repository.start()
            site = f"{home.partition('/')[0]}/{repository[0]}"
        elif _COUNTED_THING.search(_left(thread, found)):
            continue
        if "/" in site and _PULL_WORD.search(thread.lower[max(start - 24, 0) : start]):
            changes.append(Citation(start, found.end(), f"https://{site}/pull/{found[1]}"))
        else:
            bugs.append(
                Citation(start, found.end(), make_key(bug.tracker if site == home else site, found[1]))
            )
