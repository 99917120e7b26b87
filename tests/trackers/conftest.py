import os
from functools import cache

import httpx
import pytest

from kb import KnowledgeBase

_tls = cache(httpx.create_ssl_context)  # Loading the certificates takes longer than a small sync.


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The pauses that the client asked for, none of which happens. No real credentials are in reach."""
    for name in list(os.environ):
        if name.startswith(("BUGKB_", "GH_", "GITHUB_", "GITLAB_", "CI_SERVER_")) or name.lower().endswith(
            "_proxy"
        ):
            monkeypatch.delenv(name)
    asked = []
    monkeypatch.setattr("ingest.trackers.client.sleep", asked.append)
    monkeypatch.setattr("httpx._transports.default.create_ssl_context", _tls)
    monkeypatch.setattr("ingest.trackers.jira.api.GATEWAY", "http://127.0.0.1:0")
    return asked


@pytest.fixture
def base(tmp_path):
    with KnowledgeBase(tmp_path / "bugs.db") as opened:
        yield opened
        assert opened.check().faults == []
