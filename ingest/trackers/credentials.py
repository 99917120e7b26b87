"""Which of the environment's credentials belong to a tracker."""

import hashlib
import logging
import os
import re
from base64 import b64encode
from dataclasses import dataclass, field

from ingest.errors import SyncError
from ingest.keys import host_of
from ingest.trackers.tracker import SyncSource, Tracker

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Credentials:
    token: str = field(repr=False)
    user: str | None = None

    @property
    def authorization(self) -> str:
        pair = b64encode(f"{self.user}:{self.token}".encode()).decode()
        return f"Basic {pair}" if self.user else f"Bearer {self.token}"

    def fingerprint(self, salt: str) -> str:
        """Tells one token from another, and is far too short to give either away."""
        return hashlib.pbkdf2_hmac("sha256", self.token.encode(), salt.encode(), 10_000, 3).hex()


def token_variable(url: str) -> str:
    """BUGKB_TOKEN_MY__JIRA_EXAMPLE_COM for my-jira.example.com: no two hosts share a name."""
    return "BUGKB_TOKEN_" + re.sub(r"[^A-Z0-9]", "_", site_host(url).upper().replace("-", "__"))


def site_host(url: str) -> str:
    """The host that people know a tracker by, given its API's address."""
    host = host_of(url) or ""
    return host.removeprefix("api.") if host.endswith(".ghe.com") and host.count(".") > 2 else host


def credentials_for(source: SyncSource, tracker: Tracker) -> Credentials | None:
    own = token_variable(source.url)
    names = [own, *["BUGKB_TOKEN"] * source.use_default_token]
    names += tracker.token_variables(site_host(source.url))
    for name in names:
        if token := os.environ.get(name, "").strip():
            if not re.fullmatch(r"[!-~]+", token):
                raise SyncError(f"{name} holds a space or a character that no token has")
            user = os.environ.get(name.replace("TOKEN", "USER", 1)) if tracker.token_has_user else None
            return Credentials(token, user or None)
    if os.environ.get("BUGKB_TOKEN"):
        _log.warning("%s is read without a token: BUGKB_TOKEN names no host, so set %s", source.tracker, own)
    return None
