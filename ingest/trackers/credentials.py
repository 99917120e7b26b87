"""Which of the environment's credentials belong to a tracker."""

import logging
import os
import re
from base64 import b64encode
from dataclasses import dataclass, field

from ingest.errors import SyncError
from ingest.keys import host_of
from ingest.trackers.source import Source

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Credentials:
    token: str = field(repr=False)
    user: str | None = None

    @property
    def authorization(self) -> str:
        pair = b64encode(f"{self.user}:{self.token}".encode()).decode()
        return f"Basic {pair}" if self.user else f"Bearer {self.token}"


def token_variable(url: str) -> str:
    """BUGKB_TOKEN_MY__JIRA_EXAMPLE_COM for my-jira.example.com: no two hosts share a name."""
    return "BUGKB_TOKEN_" + re.sub(r"[^A-Z0-9]", "_", (host_of(url) or "").upper().replace("-", "__"))


def credentials_for(source: Source) -> Credentials | None:
    own = token_variable(source.url)
    names = [own, *["BUGKB_TOKEN"] * source.use_default_token]
    if source.kind == "github":
        names += _github_variables(host_of(source.url))
    for name in names:
        if token := os.environ.get(name, "").strip():
            if not re.fullmatch(r"[!-~]+", token):
                raise SyncError(f"{name} holds a space or a character that no token has")
            user = os.environ.get(name.replace("TOKEN", "USER", 1)) if source.kind == "jira" else None
            return Credentials(token, user or None)
    if os.environ.get("BUGKB_TOKEN"):
        _log.warning("%s is read without a token: BUGKB_TOKEN names no host, so set %s", source.tracker, own)
    return None


def _github_variables(host: str | None) -> list[str]:
    """As the gh command and GitHub Actions set them."""
    if host == os.environ.get("GH_HOST", "").lower() != "github.com":
        return ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"]
    home = host_of(os.environ.get("GITHUB_API_URL", "")) or "github.com"
    return ["GH_TOKEN", "GITHUB_TOKEN"] if host == home else []
