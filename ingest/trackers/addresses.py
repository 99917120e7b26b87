"""From the address in a person's browser to a Source."""

import re
from dataclasses import replace
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from ingest.errors import InputError
from ingest.keys import host_of
from ingest.redact import redact
from ingest.trackers.client import Client, Overloaded, Query, Refused
from ingest.trackers.credentials import site_host, token_variable
from ingest.trackers.source import KINDS, Source

_BUGZILLA_PAGE = re.compile(r"/(?:\w+\.cgi|rest(?:\.cgi)?(?:/bug\b.*)?)$")
_JIRA_PAGE = re.compile(
    r"/(?:browse|projects|secure|rest/api|jira/(?:software|core|servicedesk|your-work|for-you|dashboards))(?:/|$)"
    r"|/issues(?:/[A-Z]\w*-\d+)?$"
)
_JIRA_GATEWAY = re.compile(r"/ex/jira/[\w-]+")
_JIRA_KEY = re.compile(r"/(?:browse|projects|issues)/([A-Za-z]\w*)(-\d+)?(?:/|$)")
_REPOSITORY = re.compile(r"(/api/v3)?(/repos)?/([\w.-]+/[\w.-]+?)(?:\.git)?(/.*)?")
_GITHUB_PAGE = re.compile(r"/(?:issues|pulls?)(?:/\d+)?")
_GITHUB_LABEL = re.compile(r"""(?<!\S)label:((?:"[^"]*"|[^\s"])+)""")
_GITLAB_PAGE = re.compile(r"/-/.*|/(?:issues|merge_requests)(?:/\d+)?$")
_GITLAB_API = re.compile(r"(.*?)/api/v4/(projects|groups)/([^/]+)")
_GITLAB_FILTERS = {"label_name[]": "labels", "label_name": "labels", "milestone_title": "milestone"}
_NOT_A_GITLAB_FILTER = re.compile(r"sort|scope|show|page(?:_after|_before)?|(?:first|last)_page_size")
_NOT_A_BUGZILLA_FILTER = re.compile(
    r"order|list_id|columnlist|query_format|query_based_on|known_name|ctype|format|human|title|tweak"
    r"|limit|offset|(?:in|ex)clude_fields|last_change_time|.*(?:api_key|token|login|password)",
    re.IGNORECASE,
)
_JQL_ORDER = re.compile(r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?|(\border\s+by\b)""", re.IGNORECASE)


def parse_source(
    url: str, *, product: str | None = None, jql: str | None = None, kind: str | None = None
) -> Source:
    """The source that an address shows. Where it does not tell the kind, the host is asked, anonymously."""
    if kind is not None and kind not in KINDS:
        raise InputError(f"unknown tracker kind {kind!r}; use one of {', '.join(KINDS)}")
    url = url.strip() if "://" in url else f"https://{url.strip()}"
    host = host_of(url)
    if host is None or not re.fullmatch(r"[\w.:-]+", host) or host.startswith("."):
        raise InputError(f"{redact(url)[0]!r} is not a tracker's web address")
    parts = urlsplit(url)
    if parts.username or parts.password:
        raise InputError(f"take the credentials out of the address, and set {token_variable(url)}")
    site, path = f"{parts.scheme}://{parts.netloc.lower()}", parts.path.rstrip("/")
    query = parse_qsl(parts.query)
    kind = kind or _evident_kind(host, path, dict(query)) or ("jira" if jql else _probe(site, path))
    if jql and kind != "jira":
        raise InputError(f"--jql is for Jira, and {host} is a {kind} tracker")
    if kind in ("github", "gitlab"):
        if product:
            raise InputError("--product is for Bugzilla and Jira; here the address names the project")
        source = (_github if kind == "github" else _gitlab)(site, path, query)
        return replace(source, filters=tuple(sorted(set(source.filters))), use_default_token=True)
    if kind == "jira":
        base = "" if host.endswith(".atlassian.net") else _before(_JIRA_PAGE, path)
        filters = _jira_filters(path, dict(query), product, jql)
    else:
        if re.fullmatch(r"/\d+", path):
            path, query = "", [("id", path[1:])]
        base, filters = _before(_BUGZILLA_PAGE, path), _bugzilla_filters(query, product)
    return Source(kind, host, site + base, tuple(sorted(set(filters))), use_default_token=True)


def evident_kind(url: str) -> str | None:
    """The kind of tracker, where the address alone tells."""
    parts = urlsplit(url)
    return _evident_kind(
        host_of(url) or "", parts.path.rstrip("/").removesuffix("/new"), dict(parse_qsl(parts.query))
    )


def jira_project(url: str) -> str | None:
    found = _JIRA_KEY.search(urlsplit(url).path)
    return found[1].upper() if found else None


def _before(page: re.Pattern[str], path: str) -> str:
    found = page.search(path)
    return path[: found.start()] if found else path


def _evident_kind(host: str, path: str, query: dict[str, str]) -> str | None:
    if host == "github.com" or host.endswith(".ghe.com"):
        return "github"
    if host.startswith("gitlab.") or "/-/" in path or _GITLAB_API.match(path):
        return "gitlab"
    if _BUGZILLA_PAGE.search(path):
        return "bugzilla"
    if host.endswith(".atlassian.net") or _JIRA_GATEWAY.match(path) or "jql" in query or "filter" in query:
        return "jira"
    repository = _REPOSITORY.fullmatch(path)
    if path.endswith(".jspa") or _JIRA_KEY.search(path) or (_JIRA_PAGE.search(path) and not repository):
        return "jira"
    if repository and (repository[1] or _GITHUB_PAGE.fullmatch(repository[4] or "")):
        return "github"
    return "bugzilla" if host.startswith("bugzilla.") or path.endswith("/bugzilla") else None


def _probe(site: str, path: str) -> str:
    """Tell the kind by the shape of an answer. An error in a tracker's own style is an answer too."""
    jira = _before(_JIRA_PAGE, path)
    path = "" if re.fullmatch(r"/\d+", path) else path
    probes = [
        ("bugzilla", f"{path}/rest/version", "version"),
        ("jira", f"{jira}/rest/api/2/serverInfo", "version deploymentType baseUrl"),
        ("bugzilla", f"{path}/rest/bug?limit=1&id=1", "bugs"),
        ("jira", f"{jira}/rest/api/2/search?maxResults=1", "issues"),
        ("bugzilla", f"{path}/rest.cgi/version", "version"),
    ]
    if name := quote(path[1:].removeprefix("groups/").removesuffix(".git"), safe=""):
        probes += [
            ("gitlab", f"/api/v4/{part}/{name}", "namespace full_path") for part in ("projects", "groups")
        ]
    if repository := _REPOSITORY.fullmatch(path):
        probes.insert(0, ("github", f"/api/v3/repos/{repository[3]}", "full_name"))
        probes += [
            ("github", f"{api}/repos/{repository[3]}/issues?per_page=1", "") for api in ("/api/v3", "")
        ]
    trouble = ""
    with Client(site, attempts=3, timeout=20) as client:
        for kind, address, signs in probes:
            try:
                data = client.get(address).data
            except Refused as error:
                if (kind == "bugzilla" and error.code in (102, 410)) or (kind, error.status) == ("jira", 410):
                    return kind
                trouble = trouble or (f" ({error})" if error.status in (401, 403) else "")
            except Overloaded as error:
                trouble = f" ({error})"
            else:
                if any(sign in data for sign in signs.split()) if isinstance(data, dict) else not signs:
                    return kind
    raise InputError(
        f"cannot tell which tracker {site}{path} is{trouble}; name it with --kind {'|'.join(KINDS)}"
    )


def _github(site: str, path: str, query: Query) -> Source:
    found = _REPOSITORY.fullmatch(path)
    if not found:
        raise InputError(f"give a repository's address, such as {site}/OWNER/REPO")
    host, name = site_host(site), found[3].lower()
    api = site if found[2] and not found[1] else f"{site}/api/v3"
    if host == "github.com" or host.endswith(".ghe.com"):
        api = f"https://api.{host}"
    search = dict(query).get("q", "")
    if (page := found[4] or "").startswith("/labels/"):
        search += f' label:"{unquote(page.removeprefix("/labels/"))}"'
    # Where a search has alternatives or negations, its labels alone could leave out what it shows.
    labels = [] if re.search(r"\b(?:OR|NOT)\b|-\(", search) else _GITHUB_LABEL.findall(search)
    rest = _GITHUB_LABEL.sub("", search) if labels else search
    return Source(
        "github",
        f"{host}/{name}",
        f"{api}/repos/{name}",
        tuple(("label", label.replace('"', "")) for label in labels),
        unapplied=" ".join(term for term in rest.split() if not re.match(r"(?:is|type):issue$|sort:", term)),
    )


def _gitlab(site: str, path: str, query: Query) -> Source:
    """A path with several parts may also be a subgroup's, which only the server can tell."""
    if api := _GITLAB_API.match(path):
        root, part, name = api[1], api[2], unquote(api[3])
    else:
        root, in_groups, name = _before(_GITLAB_PAGE, path).removesuffix(".git").rpartition("/groups/")
        name = name.strip("/")
        part = "groups" if in_groups or "/" not in name else "projects"
    if not re.fullmatch(r"[\w.+-]+(?:/[\w.+-]+)*", name) or name.split("/")[0] in ("dashboard", "explore"):
        raise InputError(f"give a project's or a group's address, such as {site}/GROUP/PROJECT")
    rest = [
        f"{key}={value}"
        for key, value in query
        if not (key in _GITLAB_FILTERS or _NOT_A_GITLAB_FILTER.fullmatch(key) or value == "all")
    ]
    return Source(
        "gitlab",
        f"{host_of(site)}{root}/{name}".lower(),
        f"{site}{root}/api/v4/{part}/{quote(name.lower(), safe='')}",
        tuple((_GITLAB_FILTERS[key], value) for key, value in query if key in _GITLAB_FILTERS),
        unapplied=" ".join(rest),
    )


def _bugzilla_filters(query: Query, product: str | None) -> Query:
    filters = [(name, value) for name, value in query if not _NOT_A_BUGZILLA_FILTER.fullmatch(name)]
    if "namedcmd" in dict(query) or ("list_id" in dict(query) and not filters and not product):
        raise InputError(
            "this address names a saved search; choose Edit Search, run it, and use that address"
        )
    if product:
        return [*(item for item in filters if item[0] not in ("product", "id")), ("product", product)]
    return filters


def _jira_filters(path: str, query: dict[str, str], product: str | None, jql: str | None) -> Query:
    saved = query.get("filter") or query.get("requestId") or ""
    key = _JIRA_KEY.search(path)
    terms = [f"project = {_jql_string(product)}"] if product else []
    searched = _without_order(jql or query.get("jql") or query.get("jqlQuery") or "")
    if searched:
        terms.append(searched)
    elif saved.isdecimal():
        terms.append(f"filter = {saved}")
    if key and not product and not (terms and key[2]):
        name = _jql_string(key[1].upper() + (key[2] or ""))
        terms.insert(0, f"key = {name}" if key[2] else f"project = {name}")
    if not terms and (saved or "rapidView" in query):
        raise InputError("this address does not say which issues it shows; add --product or --jql")
    if len(terms) > 1:
        terms[-1] = f"({terms[-1]})"
    return [("jql", " AND ".join(terms))] if terms else []


def _jql_string(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _without_order(jql: str) -> str:
    ends = (found.start() for found in _JQL_ORDER.finditer(jql) if found[1])
    return jql[: next(ends, None)].strip()
