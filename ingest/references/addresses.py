"""Which bug, pull request or commit a web address shows."""

import re
from functools import lru_cache
from urllib.parse import parse_qs, urlsplit

from ingest.keys import host_of, make_key

_JIRA_PATH = re.compile(r"/(?:browse|issues)/([A-Za-z][A-Za-z0-9_]*-\d+)/?$")
_GITHUB_PATH = re.compile(r"(?:/api/v3)?(?:/repos)?/([\w.-]+/[\w.-]+)/issues/(\d+)/?$")
_GITLAB_PATH = re.compile(r"((?:/[\w.-]+){2,})/-/(?:issues|work_items)/(\d+)/?$")
_SHORT_PATH = re.compile(r"/(\d+)/?$")

_SHA = r"[0-9a-fA-F]{7,64}(?![0-9A-Za-z])"
_PATHS = re.compile(
    rf"(?:/[\w.~-]+)+?(?:/pulls?/\d+|/merge_requests/\d+|/pull-request(?:s)?/\d+|/commits?/{_SHA}"
    rf"|/rev/{_SHA}|/(?:changeset|c|\+)/(?=\d*[a-f]){_SHA}|/changeset/\d+)"
)
_CI_RESULTS = re.compile(r"/pr-logs/")  # Prow files them under the pull request's number.
_GERRIT_HOST = re.compile(r"gerrit|review|^git\.eclipse\.org$")
_GERRIT_PATH = re.compile(r"(?P<base>/r|/gerrit)?(?:/#)?(?:/c(?:/[\w./-]+/\+)?)?/(?P<number>\d+)(?:/|$)")
_PHABRICATOR_PATH = re.compile(r"/(?:D\d+|r[A-Z]+[0-9a-f]+)$")
_KDE_COMMIT = re.compile(rf"(?:/[\w.-]+)+/{_SHA}$")
_PULL_REQUEST = re.compile(r"/([^/]++/[^/]++)(?:/-)?/(?:pulls?|merge_requests|pull-requests?)/(\d++)$")
_COMMIT = re.compile(r"/([^/]++/[^/]++)(?:/-)?/commits?/([0-9a-f]{7,10})[0-9a-f]*+$")
_HASH_AT_END = re.compile(r"(?:commit:|/commits?/|/rev/|/changeset/(?=\d*[a-f])|;h=|\?id=)([0-9a-f]{7,64})$")
_REVISION_AT_END = re.compile(r"(?:revision[:=]|/changeset/|/r)(\d+)$")
_LONGEST_URL = 600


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
    if (found := _PATHS.match(parts.path)) and not _CI_RESULTS.search(found[0]):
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
