"""Bugs and changes as people name them: "Bug 12", "rhbz#12", "GEAR-12", "owner/repo#12", "r1301079"."""

import re
from typing import NamedTuple

from ingest.keys import LOCAL, make_key, split_key
from ingest.references.addresses import change_id, change_url, commit_hash, key_from_url

RED_HAT = "bugzilla.redhat.com"
TRACKER_PREFIXES = {
    "rhbz": RED_HAT,
    **dict.fromkeys(("bsc", "bnc", "boo"), "bugzilla.suse.com"),
    "bmo": "bugzilla.mozilla.org",
    "bgo": "bugzilla.gnome.org",
}
JIRA_KEY = re.compile(r"[A-Z][A-Z0-9_]{1,30}+-\d{1,12}+")
NEVER_PROJECT = r"CVE|CWE|GHSA|UTF|UCS|SHA\d*|ISO|RFC|PEP|AES|TLS|HTTP|X86|RH[SBE]A"

_REFERENCE = re.compile(
    rf"""(?:\[[^\[\]]{{1,80}}\]\((?=http))?[<\[]?(?:
        (?P<url>https?://[^\s<>()\[\]"',;]{{1,500}}+)
      | (?P<prefix>{"|".join(TRACKER_PREFIXES)}|bz|bugzilla|bugs?)[ :#-]{{0,3}}(?P<bug>\d{{1,12}}+)
      | (?:issues?\ )?(?:(?P<repository>[\w.-]{{1,100}}+/[\w.-]{{1,100}}+)?\#|gh-)(?P<issue>\d{{1,12}}+)
      | (?:(?:issue|bug)\ )?(?-i:(?!(?:{NEVER_PROJECT})-)(?P<jira>{JIRA_KEY.pattern}))
      | (?P<bare>\d{{1,12}}+)
    )(?!\w|[.-]\d|'s)[>\])]?""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_SEPARATOR = re.compile(r" ?(?:, ?and |[,&+/] ?|and )| |(?=\[)", re.IGNORECASE)


def spelled_key(text: str) -> str | None:
    """The key of a typed reference that names its tracker: an address, `owner/repo#12` or the key itself."""
    if "://" in text:
        return key_from_url(text)
    if (found := _REFERENCE.fullmatch(text)) and found["repository"]:
        return _key(found, None)
    return text if ":" in text else None


def bare_id(text: str) -> str:
    """The number in a typed "Bug 12" or "#12"; any other text as it is."""
    return re.sub(r"(?i)^(?:bug|bz|rhbz|issue)?\s*#?\s*(?=\d+$)", "", text)


def spelled_change(text: str) -> str | None:
    """The `url` of a change typed as an address, a hash or an svn revision."""
    if "://" in text:
        return change_url(text)
    if revision := re.fullmatch(r"(?i)(?:r|rev(?:ision)?[ :]?)(\d{1,9})", text):
        return f"revision:{revision[1]}"
    sha = re.fullmatch(r"(?:commit[ :]|[\w.-]+/[\w.-]+@)?([0-9a-f]{7,64})", text.lower())
    return f"commit:{sha[1]}" if sha else None


class TypedChange(NamedTuple):
    needle: str
    """Stands in every address that may be meant."""
    pattern: str
    """Is found in those that are. Both are for lower-case addresses."""


def typed_change(text: str) -> TypedChange | None:
    """A bare number may be a pull request, a revision or the start of a hash."""
    text = text.strip().lower()
    if found := re.fullmatch(r"(?:([\w./-]+)(?=[#!])|(?:pr|mr|pull request) ?)?([#!]?)(\d{1,12})", text):
        repository, mark, number = found.groups()
        pull = rf"(?:/-)?/(?:pulls?|merge_requests|pull-requests?)/{number}$"
        if repository or mark or number != text:
            return TypedChange(number, f"/{re.escape(repository)}{pull}" if repository else pull)
        return TypedChange(number, rf"[/:=r]{number}$" + (rf"|[/:=]{number}[0-9a-f]*$" * (len(number) >= 7)))
    if not (url := spelled_change(text)):
        return None
    if sha := commit_hash(url):
        prefixes = "|".join(sha[:length] for length in range(7, len(sha) + 1))
        return TypedChange(sha[:7], rf"[/:=](?:{prefixes}|{sha}[0-9a-f]+)$")
    kind, _, number = change_id(url).partition(":")
    if kind == "revision":
        return TypedChange(number, rf"(?:revision[:=]|/changeset/|/r){number}$")
    site, _, number = url.partition("://")[2].rpartition("/")
    return TypedChange(number, rf"//{re.escape(site)}/(?:.*[+c]/)?{re.escape(number)}(?:/|$)")


def bugs_at(
    line: str, position: int, repository: str | None, *, numbers_are_bugs: bool = False
) -> tuple[list[str], int]:
    """The list of bugs that starts at a position, and where it ends."""
    keys: list[str] = []
    end = position
    while found := _REFERENCE.match(line, position):
        if number := found["bare"]:
            # Only "Bug 1, 2:" goes on with plain numbers; "Bug 1, 2 nodes hang" does not.
            ends_item = re.match(r" ?(?:$|[,:.&-]|and )", line[found.end() : found.end() + 5])
            if not (numbers_are_bugs and ends_item):
                break
            key: str | None = make_key(split_key(keys[-1])[0] if keys else LOCAL, number)
        else:
            key = _key(found, None if numbers_are_bugs else repository)
        if key is None:
            break
        keys.append(key)
        numbers_are_bugs = numbers_are_bugs or bool(found["bug"])
        end = found.end()
        if not (separator := _SEPARATOR.match(line, end)):
            break
        position = separator.end()
    return keys, end


def _key(found: re.Match[str], repository: str | None) -> str | None:
    if found["url"]:
        return key_from_url(found["url"].rstrip(".:!"))
    if found["bug"]:
        return make_key(TRACKER_PREFIXES.get(found["prefix"].lower(), LOCAL), found["bug"])
    if found["jira"]:
        return make_key(LOCAL, found["jira"])
    if found["repository"]:
        host = repository.partition("/")[0] if repository and "/" in repository else "github.com"
        repository = f"{host}/{found['repository'].lower()}"
    return make_key(repository or LOCAL, found["issue"])
