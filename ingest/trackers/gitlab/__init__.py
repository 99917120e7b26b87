"""GitLab: gitlab.com and self-hosted."""

import os
import re
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote, urlsplit

from ingest.errors import InputError
from ingest.keys import host_of
from ingest.trackers.tracker import Address, FilingForm, Probe, SyncSource, Tracker

if TYPE_CHECKING:
    from ingest.trackers.feed import Feed

_PAGE = re.compile(r"/-/.*|/(?:issues|merge_requests)(?:/\d+|/new)?$")
_API = re.compile(r"(?P<root>.*?)/api/v4/(?P<part>projects|groups)/(?P<name>[^/]+)")
_FILTERS = {"label_name[]": "labels", "label_name": "labels", "milestone_title": "milestone"}
_NOT_A_FILTER = re.compile(r"sort|scope|show|page(?:_after|_before)?|(?:first|last)_page_size")


class GitLabForm(FilingForm):
    path = "/-/issues/new"
    title_field = "issue[title]"
    text_field = "issue[description]"

    def base_url(self, source: SyncSource, address: Address) -> str:
        if "/api/v4/groups/" in source.url:
            raise InputError("a group has no form for issues")
        return f"{urlsplit(address.site).scheme}://{source.tracker}"


class GitLab(Tracker):
    kind = "gitlab"
    form = GitLabForm

    def owns(self, address: Address) -> bool:
        return address.host.startswith("gitlab.") or "/-/" in address.path or bool(_API.match(address.path))

    def probes(self, address: Address) -> list[Probe]:
        name = quote(address.path[1:].removeprefix("groups/").removesuffix(".git"), safe="")
        parts = ("projects", "groups") if name else ()
        return [Probe(f"/api/v4/{part}/{name}", ("namespace", "full_path")) for part in parts]

    def source(self, address: Address, product: str | None, jql: str | None) -> SyncSource:
        """A path with several parts may also be a subgroup's, which only the server can tell."""
        if api := _API.match(address.path):
            root, part, name = map(unquote, api.groups())
        else:
            root, in_groups, name = address.before(_PAGE).removesuffix(".git").rpartition("/groups/")
            name = name.strip("/")
            part = "groups" if in_groups or "/" not in name else "projects"
        if not re.fullmatch(r"[\w.+-]+(?:/[\w.+-]+)*", name) or name.split("/")[0] in (
            "dashboard",
            "explore",
        ):
            raise InputError(f"give a project's or a group's address, such as {address.site}/GROUP/PROJECT")
        unapplied = [
            f"{key}={value}"
            for key, value in address.query
            if not (key in _FILTERS or _NOT_A_FILTER.fullmatch(key) or value == "all")
        ]
        return SyncSource(
            self.kind,
            f"{address.host}{root}/{name}".lower(),
            f"{address.site}{root}/api/v4/{part}/{quote(name.lower(), safe='')}",
            tuple((_FILTERS[key], value) for key, value in address.query if key in _FILTERS),
            unapplied=" ".join(unapplied),
        )

    def feed(self) -> type["Feed"]:
        from ingest.trackers.gitlab.api import GitLabFeed

        return GitLabFeed

    def token_variables(self, host: str) -> list[str]:
        """The variable that the glab command reads, if the host is its own or that of GitLab CI."""
        named = os.environ.get("GITLAB_HOST") or os.environ.get("CI_SERVER_URL") or "gitlab.com"
        home = host_of(named if "://" in named else f"https://{named}")
        return ["GITLAB_TOKEN"] if host == home else []
