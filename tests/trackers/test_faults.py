import threading
import time
from email.utils import formatdate

import pytest

from ingest.errors import SyncError
from ingest.trackers.client import ATTEMPTS, Client
from tests.trackers.servers import HANG_UP, FakeBugzilla, FakeGitHub, FakeJira, Server
from tests.trackers.syncing import Mirror


def sync_after(server, *replies):
    replies = list(replies)
    server.add(1)
    server.intercept = lambda request: replies and replies.pop(0)
    return Mirror(server).sync()


def test_passing_faults_are_retried_with_growing_pauses(waits):
    with FakeGitHub() as server:
        faults = (502, "<html>"), HANG_UP, (200, '[{"number": 1, "ti'), (200, "[", {"Content-Length": 99})
        assert sync_after(server, *faults) == [1]
    assert waits == [0.5, 1, 2, 4]


@pytest.mark.parametrize(
    ("status", "headers", "seconds"),
    [
        (429, lambda later: {"Retry-After": 40}, 40),
        (503, lambda later: {"Retry-After": formatdate(later, usegmt=True)}, 40),
        (403, lambda later: {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(later)}, 40),
        (
            429,
            lambda later: {"X-RateLimit-Reset": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(later))},
            40,
        ),
        (403, lambda later: {}, 60),
    ],
)
def test_rate_limits_are_waited_out(waits, status, headers, seconds):
    with FakeGitHub() as server:
        server.add(1)
        replies = [status]
        server.intercept = lambda _: (
            replies and (replies.pop(), {"message": "rate limit"}, headers(time.time() + 40))
        )
        assert Mirror(server).sync() == [1]
    assert waits == [pytest.approx(seconds, abs=3)]


def test_retries_are_bounded():
    with FakeJira() as server:
        with pytest.raises(SyncError, match=r"HTTP 500.*index is broken"):
            sync_after(server, *[(500, {"errorMessages": ["index is broken"]})] * 99)
        assert len(server.requests) == 2 * ATTEMPTS  # For a full page, and for a small one.


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((400, {"errorMessages": ["No such\x1b field"]}), "No such  field"),
        ((401, {}), "set BUGKB_TOKEN_127_0_0_1_"),
        ((200, "<html>Sign in</html>"), "not JSON"),
        ((200, {"hello": 1}), "does not answer as a jira"),
        ((302, "", {"Location": "ftp://127.0.0.1/"}), "address cannot be used"),
    ],
)
def test_a_refusal_names_its_cause_at_once(waits, reply, cause):
    with FakeJira() as server, pytest.raises(SyncError, match=cause):
        sync_after(server, reply)
    assert waits == []


def test_a_redirect_loop_ends():
    with FakeJira() as server, pytest.raises(SyncError, match="too many redirects"):
        sync_after(server, *[(302, "", {"Location": "/again"})] * 99)


def test_a_silent_server_times_out(monkeypatch):
    monkeypatch.setattr("ingest.trackers.client.TIMEOUT_SECONDS", 0.05)
    done = threading.Event()
    with FakeJira() as server:
        server.intercept = lambda request: done.wait() and HANG_UP
        with pytest.raises(SyncError, match="timed out"):
            Mirror(server).sync()
        done.set()


def test_a_search_that_is_too_heavy_is_asked_in_smaller_pages():
    with FakeBugzilla("redhat") as server:
        for number in range(1, 15):
            server.add(number, minute=number)
        server.intercept = lambda request: int(request.get("limit", 0)) > 10 and (503, "")
        assert Mirror(server).sync() == list(range(1, 15))


@pytest.mark.parametrize("flavour", ["cloud", "datacenter"])
def test_jira_is_asked_for_smaller_pages_after_a_gateway_timeout(flavour):
    with FakeJira(flavour) as server:
        for number in range(1, 15):
            server.add(number, minute=number)
        server.intercept = lambda request: int(request.get("maxResults", 0)) > 10 and (504, "")
        assert Mirror(server).sync() == list(range(1, 15))


def test_a_wait_of_no_seconds_leaves_the_pauses_growing(waits):
    with FakeJira() as server:
        assert sync_after(server, *[(429, "", {"Retry-After": 0, "X-RateLimit-Remaining": 0})] * 3) == [1]
    assert waits == [4, 8, 16]


def test_a_wait_of_no_seconds_makes_no_refusal_a_rate_limit(waits):
    refusal = 403, {"errorMessages": ["Linking is off"]}, {"Retry-After": 0, "X-RateLimit-Remaining": 9}
    with FakeJira() as server:
        server.add(1, resolution={"name": "Fixed"})
        server.intercept = lambda request: request.path.endswith("/remotelink") and refusal
        assert Mirror(server).sync() == [1]
    assert waits == []


def test_mozillas_rate_limit_is_waited_out(waits):
    with FakeBugzilla("mozilla") as server:
        server.add(1)
        replies = [server.error(400, 32000, "You have exceeded the rate limit.")]
        server.intercept = lambda request: request.path == "/rest/bug" and replies and replies.pop()
        assert Mirror(server).sync() == [1]
    assert waits == [60]


def test_a_write_is_repeated_only_after_a_rate_limit():
    with Server() as server, Client(server.url) as client:
        replies = [(429, {}), (201, {"id": 1}), (503, {}), HANG_UP, (307, "", {"Location": "/elsewhere"})]
        server.intercept = lambda request: replies.pop(0)
        assert client.send("PUT", "/note", {"text": "hello"}).data == {"id": 1}
        for cause in ("503", "connection failed", "307"):
            with pytest.raises(SyncError, match=cause):
                client.send("PUT", "/note", {"text": "hello"})
    assert [(request.method, request.json) for request in server.requests] == [("PUT", {"text": "hello"})] * 5


def test_a_write_goes_only_to_the_tracker():
    with Server() as home, Server() as other, Client(home.url) as client:
        with pytest.raises(SyncError, match="will not write"):
            client.send("POST", f"{other.url}/note", {})
        assert other.requests == []
