"""The one parser of references to bugs, pull requests, commits and revisions.

It reads web addresses, and the names that people type: "Bug 12", "GEAR-12", "owner/repo#12", "r1301079".
"""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

from ingest.keys import LOCAL, host_of, make_key, split_key

_JIRA_PATH = re.compile(r"/(?:browse|issues)/([A-Za-z][A-Za-z0-9_]*-\d+)/?$")
_GITHUB_PATH = re.compile(r"(?:/api/v3)?(?:/repos)?/([\w.-]+/[\w.-]+)/issues/(\d+)/?$")
_GITLAB_PATH = re.compile(r"((?:/[\w.-]+){2,})/-/(?:issues|work_items)/(\d+)/?$")
_SHORT_PATH = re.compile(r"/(\d+)/?$")

_SHA = r"[0-9a-fA-F]{7,64}(?![0-9A-Za-z])"
# As in `/acme/widget/pull/12`, `/acme/widget/commit/1a2b3c4` and `/project/changeset/1234`.
_CHANGE_PATH = re.compile(
    rf"""(?:/[\w.~-]+)+?
        (?: /pulls?/\d+ | /merge_requests/\d+ | /pull-request(?:s)?/\d+
          | /commits?/{_SHA} | /rev/{_SHA}
          | /(?:changeset|c|\+)/ (?=\d*[a-f]) {_SHA}
          | /changeset/\d+ )""",
    re.VERBOSE,
)
_CI_RESULTS = re.compile(r"/pr-logs/")  # Prow files them under the pull request's number.
_GERRIT_HOST = re.compile(r"gerrit|review|^git\.eclipse\.org$")
# As in `/c/tools/widget/+/1234` and `/r/#/c/1234/`.
_GERRIT_PATH = re.compile(r"(?P<base>/r|/gerrit)?(?:/#)?(?:/c(?:/[\w./-]+/\+)?)?/(?P<number>\d+)(?:/|$)")
_PHABRICATOR_PATH = re.compile(r"/(?:D\d+|r[A-Z]+[0-9a-f]+)$")
_KDE_COMMIT = re.compile(rf"(?:/[\w.-]+)+/{_SHA}$")
_PULL_REQUEST = re.compile(r"/([^/]++/[^/]++)(?:/-)?/(?:pulls?|merge_requests|pull-requests?)/(\d++)$")
_COMMIT = re.compile(r"/([^/]++/[^/]++)(?:/-)?/commits?/([0-9a-f]{7,10})[0-9a-f]*+$")
# As in `commit:1a2b3c4`, `/rev/1a2b3c4` and `;h=1a2b3c4`.
_HASH_AT_END = re.compile(r"(?:commit:|/commits?/|/rev/|/changeset/(?=\d*[a-f])|;h=|\?id=)([0-9a-f]{7,64})$")
_REVISION_AT_END = re.compile(r"(?:revision[:=]|/changeset/|/r)(\d+)$")
_LONGEST_URL = 600


RED_HAT = "bugzilla.redhat.com"
TRACKER_PREFIXES = {
    "rhbz": RED_HAT,
    **dict.fromkeys(("bsc", "bnc", "boo"), "bugzilla.suse.com"),
    "bmo": "bugzilla.mozilla.org",
    "bgo": "bugzilla.gnome.org",
}
JIRA_KEY = re.compile(r"[A-Z][A-Z0-9_]{1,30}+-\d{1,12}+")
NEVER_PROJECT = r"CVE|CWE|GHSA|UTF|UCS|SHA\d*|ISO|RFC|PEP|AES|TLS|HTTP|X86|RH[SBE]A"

# As in `https://…`, `rhbz#12`, `owner/repo#12`, `GEAR-12` and `12`, perhaps as a link in Markdown.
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


def key_from_url(url: str) -> str | None:
    """The key of the bug that a Bugzilla, Jira, GitHub or GitLab address shows."""
    host = host_of(url)
    if host is None:
        return None
    parts = urlsplit(url.strip())
    if parts.path.endswith("/show_bug.cgi"):
        bug_id = parse_qs(parts.query).get("id", [""])[0]
        return make_key(host, bug_id) if re.fullmatch(r"[\w.-]+", bug_id) else None
    if found := _JIRA_PATH.search(parts.path) or _JIRA_PATH.search(f"/{parts.fragment}"):
        return make_key(host, found[1].upper())
    if found := _GITHUB_PATH.match(parts.path):
        return make_key(f"{host}/{found[1].lower()}", found[2])
    if found := _GITLAB_PATH.match(parts.path):
        return make_key(host + found[1].lower(), found[2])
    if host.startswith(("bugzilla.", "bugs.")) and (found := _SHORT_PATH.match(parts.path)):
        return make_key(host, found[1])
    return None


@lru_cache(maxsize=1024)
def change_url(url: str) -> str | None:
    """The usual address of the pull request or commit that `url` shows a part of; None for anything else."""
    host = host_of(url) if len(url) <= _LONGEST_URL else None
    if host is None:
        return None
    parts = urlsplit(url.strip())
    site = f"{'https' if host in ('github.com', 'gitlab.com') else parts.scheme}://{host}"
    if (found := _CHANGE_PATH.match(parts.path)) and not _CI_RESULTS.search(found[0]):
        if host == "github.com":
            path = found[0].replace("/commits/", "/commit/").replace("/pulls/", "/pull/")
            return site + path.removeprefix("/repos")
        return site + found[0]
    if _GERRIT_HOST.search(host) or "/+/" in parts.path:
        path = parts.path + (f"#{parts.fragment}" if parts.path.endswith("/") and parts.fragment else "")
        if found := _GERRIT_PATH.match(path):
            return f"{site}{found['base'] or ''}/{found['number']}"
    if host.startswith(("phabricator.", "reviews.")) and _PHABRICATOR_PATH.match(parts.path):
        return site + parts.path
    if host == "commits.kde.org" and _KDE_COMMIT.match(parts.path):
        return site + parts.path
    if host.startswith("svn.") and re.fullmatch(r"/r\d+", parts.path):
        return site + parts.path
    query = dict(pair.partition("=")[::2] for pair in re.split("[&;]", parts.query))
    if parts.path.rstrip("/").endswith("/commit") and re.fullmatch(_SHA, query.get("id", "")):
        return f"{site}{parts.path}?id={query['id']}"
    if query.get("a") in ("commit", "commitdiff") and re.fullmatch(_SHA, query.get("h", "")):
        project = f"p={query['p']};" if "p" in query else ""
        return f"{site}{parts.path}?{project}a=commit;h={query['h']}"
    revision = query.get("revision") or query.get("rev", "")
    if query.get("view", "rev") in ("rev", "revision") and revision.isdigit() and "view" in parts.path:
        root = f"root={query['root']}&" if "root" in query else ""
        return f"{site}{parts.path}?{root}view=revision&revision={revision}"
    return None


def change_name(url: str) -> str:
    """A pull request or commit as people write it: `owner/repo#12`, `owner/repo@1a2b3c4d5e`."""
    for shape, joint in ((_PULL_REQUEST, "#"), (_COMMIT, "@")):
        if found := shape.search(url[-_LONGEST_URL:]):
            return f"{found[1]}{joint}{found[2]}"
    if revision := _REVISION_AT_END.search(url[-_LONGEST_URL:]):
        return f"r{revision[1]}"
    return url.partition("://")[2] if host_of(url) else re.sub(r"^commit:(\w{7,10})\w*$", r"\1", url)


def commit_hash(url: str) -> str | None:
    found = _HASH_AT_END.search(url[-_LONGEST_URL:].lower())
    return found[1] if found else None


@lru_cache(maxsize=1024)
def change_id(url: str) -> str:
    """What all spellings of one change share. A commit is the same in every fork and mirror."""
    usual = change_url(url) or url
    if sha := commit_hash(usual):
        return f"commit:{sha[:7]}"
    revision = _REVISION_AT_END.search(usual[-_LONGEST_URL:])
    return f"revision:{revision[1]}" if revision else usual.lower()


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


# A pull request as `change_name` spells it, such as acme/store#12 or acme/tools/store!12.
SHORT_PULL_REQUEST = re.compile(r"(?P<repository>(?P<owner>[\w.-]+)(?:/[\w.-]+)+)[#!](?P<number>\d{1,12})")
# What follows a repository's address in those of its changes and issues, such as /-/commit/.
_PAGE_OF_REPOSITORY = r"(?P<gitlab>/-)?/(?P<page>pulls?|merge_requests|pull-requests?|commits?|issues)/"


def pull_request_address(short: re.Match[str], known: list[str]) -> str:
    """On the host where known addresses have that repository, or else its owner. The spelling is GitHub's."""
    for name in (re.escape(short["repository"]), rf"{re.escape(short['owner'])}/[\w./-]+?"):
        shape = re.compile(rf"(?P<site>https?://\S+?)/{name}{_PAGE_OF_REPOSITORY}", re.IGNORECASE)
        if found := next(filter(None, map(shape.match, known)), None):
            page = found["page"] if found["page"].startswith(("pull", "merge")) else "pull"
            path = "-/merge_requests" if found["gitlab"] else page
            return f"{found['site']}/{short['repository']}/{path}/{short['number']}"
    return f"https://github.com/{short['repository']}/pull/{short['number']}"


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
        or_start_of_hash = rf"|[/:=]{number}[0-9a-f]*$" if len(number) >= 7 else ""
        return TypedChange(number, rf"[/:=r]{number}${or_start_of_hash}")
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
