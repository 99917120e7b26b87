"""GitHub: github.com, ghe.com and Enterprise Server."""

import os
import re
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from ingest.errors import InputError
from ingest.trackers.credentials import site_host
from ingest.trackers.github.rest import GitHubJson
from ingest.trackers.tracker import Address, FilingForm, Probe, SyncSource, Tracker

if TYPE_CHECKING:
    from ingest.trackers.feed import Feed

# As in `/acme/widget/issues/4` and `/api/v3/repos/acme/widget`.
_REPOSITORY = re.compile(
    r"""(?P<enterprise>/api/v3)? (?P<api>/repos)?
        /(?P<name>[\w.-]+/[\w.-]+?) (?:\.git)?
        (?P<page>/.*)?""",
    re.VERBOSE,
)
_PAGE = re.compile(r"/(?:issues|pulls?)(?:/\d+|/new)?")
_LABEL = re.compile(r"""(?<!\S)label:((?:"[^"]*"|[^\s"])+)""")


class GitHubForm(FilingForm):
    path = "/issues/new"
    title_field = "title"
    text_field = "body"

    def base_url(self, source: SyncSource, address: Address) -> str:
        return f"{urlsplit(address.site).scheme}://{source.tracker}"


class GitHub(Tracker):
    kind = "github"
    form = GitHubForm
    json_reader = GitHubJson

    def owns(self, address: Address) -> bool:
        return address.host == "github.com" or address.host.endswith(".ghe.com")

    def resembles(self, address: Address) -> bool:
        found = _REPOSITORY.fullmatch(address.path)
        return bool(found and (found["enterprise"] or _PAGE.fullmatch(found["page"] or "")))

    def probes(self, address: Address) -> list[Probe]:
        if not (found := _REPOSITORY.fullmatch(address.path)):
            return []
        return [
            Probe(f"/api/v3/repos/{found['name']}", ("full_name",)),
            *(Probe(f"{api}/repos/{found['name']}/issues?per_page=1") for api in ("/api/v3", "")),
        ]

    def source(self, address: Address, product: str | None, jql: str | None) -> SyncSource:
        found = _REPOSITORY.fullmatch(address.path)
        if not found:
            raise InputError(f"give a repository's address, such as {address.site}/OWNER/REPO")
        host = site_host(address.site)
        name = found["name"].lower()
        if self.owns(address):
            api = f"https://api.{host}"
        else:
            api = address.site if found["api"] and not found["enterprise"] else f"{address.site}/api/v3"
        labels, unapplied = _search(dict(address.query).get("q", ""), found["page"] or "")
        filters = tuple(("label", label) for label in labels)
        return SyncSource(self.kind, f"{host}/{name}", f"{api}/repos/{name}", filters, unapplied=unapplied)

    def feed(self) -> type["Feed"]:
        from ingest.trackers.github.graphql import GitHubFeed

        return GitHubFeed

    def token_variables(self, host: str) -> list[str]:
        """The variables that the gh command and GitHub Actions set."""
        if host != "github.com" and host == os.environ.get("GH_HOST", "").lower():
            return ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"]
        home = site_host(os.environ.get("GITHUB_API_URL", "")) or "github.com"
        return ["GH_TOKEN", "GITHUB_TOKEN"] if host == home else []


def _search(search: str, page: str) -> tuple[list[str], str]:
    """The labels that narrow the sync, and the terms that do not."""
    if page.startswith("/labels/"):
        search += f' label:"{unquote(page.removeprefix("/labels/"))}"'
    # Where a search has alternatives or negations, its labels alone could leave out what it shows.
    labels = [] if re.search(r"\b(?:OR|NOT)\b|-\(", search) else _LABEL.findall(search)
    rest = _LABEL.sub("", search) if labels else search
    terms = [term for term in rest.split() if not re.match(r"(?:is|type):issue$|sort:", term)]
    return [label.replace('"', "") for label in labels], " ".join(terms)
