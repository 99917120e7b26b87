"""From the address in a person's browser to a Source."""

import re
from urllib.parse import parse_qsl, urlsplit

from ingest.errors import InputError
from ingest.keys import host_of
from ingest.redact import redact
from ingest.trackers.client import Client, Overloaded, Query, Refused
from ingest.trackers.credentials import token_variable
from ingest.trackers.source import KINDS, Source

_BUGZILLA_PAGE = re.compile(r"/(?:\w+\.cgi|rest/bug\b.*)$")
_JIRA_PAGE = re.compile(
    r"/(?:browse|projects|secure|rest/api|jira/(?:software|core|servicedesk|your-work))(?:/|$)"
    r"|/issues(?:/[A-Z]\w*-\d+)?$"
)
_JIRA_KEY = re.compile(r"/(?:browse|projects|issues)/([A-Za-z]\w*)(-\d+)?(?:/|$)")
_REPOSITORY = re.compile(r"(/api/v3)?(/repos)?/([\w.-]+/[\w.-]+?)(?:\.git)?(/.*)?")
_GITHUB_PAGE = re.compile(r"/(?:issues|pulls?)(?:/\d+)?")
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
    if kind == "github":
        if product:
            raise InputError("--product is for Bugzilla and Jira; on GitHub the repository is the product")
        return _github(host, site, path)
    if kind == "jira":
        base, filters = _before(_JIRA_PAGE, path), _jira_filters(path, dict(query), product, jql)
    else:
        if re.fullmatch(r"/\d+", path):
            path, query = "", [("id", path[1:])]
        base, filters = _before(_BUGZILLA_PAGE, path), _bugzilla_filters(query, product)
    return Source(kind, host, site + base, tuple(sorted(set(filters))), use_default_token=True)


def _before(page: re.Pattern[str], path: str) -> str:
    found = page.search(path)
    return path[: found.start()] if found else path


def _evident_kind(host: str, path: str, query: dict[str, str]) -> str | None:
    if host == "github.com":
        return "github"
    if _BUGZILLA_PAGE.search(path):
        return "bugzilla"
    if host.endswith(".atlassian.net") or "jql" in query or "filter" in query:
        return "jira"
    repository = _REPOSITORY.fullmatch(path)
    if _JIRA_KEY.search(path) or (_JIRA_PAGE.search(path) and not repository):
        return "jira"
    if repository and (repository[1] or _GITHUB_PAGE.fullmatch(repository[4] or "")):
        return "github"
    return "bugzilla" if host.startswith("bugzilla.") else None


def _probe(site: str, path: str) -> str:
    """Tell the kind by the shape of an answer. An error in a tracker's own style is an answer too."""
    jira = _before(_JIRA_PAGE, path)
    path = "" if re.fullmatch(r"/\d+", path) else path
    probes = [
        ("bugzilla", f"{path}/rest/version", "version"),
        ("jira", f"{jira}/rest/api/2/serverInfo", "version deploymentType baseUrl"),
        ("bugzilla", f"{path}/rest/bug?limit=1&id=1", "bugs"),
        ("jira", f"{jira}/rest/api/2/search?maxResults=1", "issues"),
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


def _github(host: str, site: str, path: str) -> Source:
    found = _REPOSITORY.fullmatch(path)
    if not found:
        raise InputError(f"give a repository's address, such as {site}/OWNER/REPO")
    name = found[3].lower()
    api = site if found[2] and not found[1] else f"{site}/api/v3"
    api = "https://api.github.com" if host == "github.com" else api
    return Source("github", f"{host}/{name}", f"{api}/repos/{name}", use_default_token=True)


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
