import logging

import pytest

from ingest.errors import SyncError
from ingest.trackers import tracker_of
from ingest.trackers.addresses import parse_source
from ingest.trackers.credentials import credentials_for, token_variable
from ingest.trackers.tracker import SyncSource
from tests.trackers.servers import FakeBugzilla, FakeGitHub, FakeJira
from tests.trackers.syncing import TOKEN, Mirror, every_flavour


def credentials_of(source):
    return credentials_for(source, tracker_of(source.kind))


@every_flavour
def test_each_flavour_gets_the_token_its_own_way_and_nothing_keeps_it(make_server, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    with make_server(token=TOKEN) as server:
        monkeypatch.setenv(token_variable(server.url), TOKEN)
        if getattr(server, "cloud", False):
            monkeypatch.setenv(token_variable(server.url).replace("TOKEN", "USER"), "dev@example.com")
        server.add(1, comments=[f"I used {TOKEN}"])
        mirror = Mirror(server)
        mirror.source = SyncSource.from_json(mirror.source.to_json())
        assert mirror.sync() == [1]
    assert "HTTP Request" in caplog.text
    assert TOKEN not in repr(vars(mirror)) + caplog.text


def test_an_error_that_repeats_the_token_does_not_show_it(monkeypatch):
    monkeypatch.setenv("BUGKB_TOKEN", TOKEN)
    with FakeBugzilla(token="another") as server, pytest.raises(SyncError, match="key REDACTED is invalid"):
        Mirror(server).sync()


def test_jira_s_silent_fall_back_to_anonymous_is_an_error(monkeypatch):
    monkeypatch.setenv("BUGKB_TOKEN", TOKEN)
    with FakeJira() as server, pytest.raises(SyncError, match="rejected the credentials"):
        server.intercept = lambda _: (200, {"issues": []}, {"X-Seraph-LoginReason": "AUTHENTICATED_FAILED"})
        Mirror(server).sync()


@every_flavour
def test_a_redirect_to_another_host_goes_without_credentials(make_server, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("BUGKB_TOKEN", TOKEN)
    with make_server() as old, make_server() as new:
        new.add(1)
        new.intercept = lambda request: request.json and new.graphql(**request.json)
        old.intercept = lambda request: (301, "", {"Location": new.url + request.target, "Set-Cookie": "s=1"})
        assert Mirror(old).sync() == [1]
    assert TOKEN in repr(old.requests)
    assert TOKEN not in repr(new.requests) + caplog.text
    assert not any("cookie" in request.headers for request in new.requests)


def test_a_next_page_on_another_host_is_asked_without_credentials(monkeypatch):
    monkeypatch.setenv("BUGKB_TOKEN", TOKEN)
    with FakeGitHub() as server, FakeGitHub() as other:
        other.add(1)
        server.intercept = lambda request: (
            (404, {}) if request.json else (200, [], {"Link": f'<{other.url}{request.target}>; rel="next"'})
        )
        assert Mirror(server).sync() == [1]
    assert TOKEN not in repr(other.requests)


def test_a_link_that_carries_the_token_elsewhere_is_refused(monkeypatch):
    monkeypatch.setenv("BUGKB_TOKEN", TOKEN)
    with FakeJira() as server, FakeJira() as other:
        server.intercept = lambda _: (302, "", {"Location": f"{other.url}/login?back={TOKEN}"})
        with pytest.raises(SyncError, match="will not follow"):
            Mirror(server).sync()
    assert other.requests == []


def test_the_hostless_token_is_only_for_the_address_given(monkeypatch, caplog):
    monkeypatch.setenv("BUGKB_TOKEN", TOKEN)
    source = parse_source("https://my-jira.example.com/browse/WID")
    assert credentials_of(source).token == TOKEN
    assert credentials_of(SyncSource.from_json(source.to_json())) is None
    assert "BUGKB_TOKEN_MY__JIRA_EXAMPLE_COM" in caplog.text


def test_github_s_token_is_only_for_its_own_host(monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    public, own = (parse_source(f"https://{host}/a/b/issues") for host in ("github.com", "git.example.com"))
    assert credentials_of(public).token == TOKEN
    assert credentials_of(own) is None
    monkeypatch.setenv("GITHUB_API_URL", "https://git.example.com/api/v3")
    assert credentials_of(public) is None
    assert credentials_of(own).token == TOKEN
    monkeypatch.setenv("GH_HOST", "git.example.com")
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", "other")
    assert credentials_of(own).token == "other"


def test_a_token_that_no_header_could_hold_is_refused_unseen(monkeypatch):
    monkeypatch.setenv("BUGKB_TOKEN", f"{TOKEN}\nmore")
    with pytest.raises(SyncError, match="BUGKB_TOKEN holds") as refusal:
        credentials_of(parse_source("https://github.com/a/b"))
    assert TOKEN not in str(refusal.value)


@pytest.mark.parametrize(
    ("url", "environment", "other"),
    [
        ("octo.ghe.com/a/b", {"BUGKB_TOKEN_OCTO_GHE_COM": TOKEN}, "other.ghe.com/a/b"),
        ("octo.ghe.com/a/b", {"GH_TOKEN": TOKEN, "GH_HOST": "octo.ghe.com"}, "other.ghe.com/a/b"),
        ("gitlab.com/a/b", {"GITLAB_TOKEN": TOKEN}, "gitlab.example.com/a/b"),
        (
            "gitlab.example.com/a/b",
            {"GITLAB_TOKEN": TOKEN, "GITLAB_HOST": "gitlab.example.com"},
            "gitlab.com/a/b",
        ),
    ],
)
def test_a_token_is_for_one_host(monkeypatch, url, environment, other):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert credentials_of(parse_source(url)).token == TOKEN
    assert credentials_of(parse_source(other)) is None
