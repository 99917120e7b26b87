import gzip
import io
import zipfile

import pytest

from tests.store.making import ERROR, OTHER_ERROR
from tests.trackers.servers import HANG_UP, FakeBugzilla, FakeGitHub, FakeGitLab, FakeJira, Server
from tests.trackers.syncing import TOKEN, asked, every_flavour, every_kind

LOG = f"starting the quokka service\n{ERROR}\n".encode()


def zipped(members):
    with zipfile.ZipFile(archive := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in members.items():
            file.writestr(name, content)
    return archive.getvalue()


def places(base):
    return [(signature.file, signature.line) for bug in base.bugs() for signature in bug.signatures]


def is_download(request):
    return any(part in request.path for part in ("/attachment/", "/files/", "/uploads/"))


@every_flavour
def test_signatures_are_kept_with_the_file_s_name_and_the_file_is_not(base, make_server):
    with make_server() as server:
        server.add(1)
        server.attach(1, "app.log", LOG)
        server.attach(
            1,
            "logs.zip",
            zipped({"node/a.log": OTHER_ERROR, "a.py": "error: bad thing in code"}),
            "application/zip",
        )
        server.attach(1, "screen.png", b"\x89PNG", "image/png")
        server.add(2, 500)
        base.sync(server.address)
        assert not any(map(is_download, server.requests))
        report = base.sync(attachments=True)
        assert (report.attachments, report.updated, report.problems, report.notes) == (2, 1, [], [])
        server.items[1] |= {"title": "Retitled", "changed": server.items[2]["changed"]}
        assert base.sync(attachments=True).updated == 1
        assert sum(map(is_download, server.requests)) == 2
    base.reindex()
    assert places(base) == [("app.log", 2), ("logs.zip/node/a.log", 1)]
    assert base.lookup(ERROR).matches[0].bug.title == "Retitled"
    assert b"quokka" not in base.path.read_bytes()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_secrets_are_redacted(base, monkeypatch, encoding):
    monkeypatch.setenv("BUGKB_TOKEN", TOKEN)
    secret = "Zq7" + "xLm29Kd"
    with FakeJira() as server:
        server.add(1)
        log = f"error: cannot sign in with password={secret} to the vault\nerror: the vault refused {TOKEN} again\n"
        server.attach(1, "app.log.gz", gzip.compress(log.encode(encoding)))
        assert base.sync(server.address, attachments=True).redacted == 1
    assert len(places(base)) == 2
    for hidden in (secret, "xLm", TOKEN):
        assert hidden.lower().encode() not in base.path.read_bytes().lower()


@every_kind
def test_a_file_over_the_limit_is_left_out_until_the_limit_is_raised(base, make_server):
    with make_server() as server:
        server.add(1)
        server.attach(1, "app.log", LOG + b"all is well\n" * 2000)
        report = base.sync(server.address, attachments=True, attachment_limit=0.01)
        assert (report.skipped, places(base)) == ({"attachments over 0.01 MB": 1}, [])
        assert base.sync(attachments=True).attachments == 1


def test_the_limit_holds_where_no_size_is_told_and_for_what_an_archive_unpacks_to(base):
    with FakeGitHub() as server:
        server.add(1)
        server.attach(1, "a.log", b"")
        server.attach(1, "b.log.gz", gzip.compress(LOG + b"all is well\n" * 20_000 + OTHER_ERROR.encode()))
        server.intercept = lambda r: r.path.endswith("a.log") and (200, LOG * 500, {"Content-Length": None})
        report = base.sync(server.address, attachments=True, attachment_limit=0.01)
    assert (report.skipped, places(base)) == ({"attachments over 0.01 MB": 1}, [("b.log.gz", 2)])
    assert "only its first 0.1 MB" in report.notes[0]


@every_kind
@pytest.mark.parametrize("fault", [(404, ""), HANG_UP, (200, "<html>", {"Content-Type": "text/html"})])
def test_an_attachment_that_fails_does_not_fail_the_sync_and_is_tried_again(base, make_server, fault):
    with make_server() as server:
        server.add(1)
        server.attach(1, "app.log", LOG)
        server.add(2, 500)
        server.intercept = lambda request: is_download(request) and fault
        report = base.sync(server.address, attachments=True)
        assert (report.added, report.problems) == (2, [])
        assert "attachment app.log was not read" in report.notes[0]
        server.intercept = lambda request: None
        base.sync(attachments=True)
    assert places(base) == [("app.log", 2)]


def test_a_file_that_stays_refused_is_given_up(base):
    with FakeJira() as server:
        server.add(1)
        server.attach(1, "app.log", LOG)
        server.add(2, 500)
        server.intercept = lambda request: is_download(request) and (404, "")
        notes = [len(base.sync(server.address, attachments=True).notes) for _ in range(4)]
    assert notes == [1, 1, 1, 0]


def test_a_damaged_archive_gives_what_it_can(base):
    with FakeJira() as server:
        server.add(1)
        server.attach(1, "app.log.gz", gzip.compress(LOG + bytes(str(list(range(9000))), "ascii"))[:-500])
        report = base.sync(server.address, attachments=True)
    assert (report.problems, places(base)) == ([], [("app.log.gz", 2)])
    assert "cut off" in report.notes[0]


@every_kind
def test_the_token_does_not_follow_a_redirect_to_the_store_of_files(base, make_server, monkeypatch):
    monkeypatch.setenv("BUGKB_TOKEN", TOKEN)
    with make_server(token=TOKEN) as server, Server() as store:
        server.add(1)
        server.attach(1, "app.log", LOG)
        store.intercept = lambda request: server.answer(next(filter(is_download, server.requests)))
        server.intercept = lambda r: is_download(r) and (302, "", {"Location": store.url + r.target})
        assert base.sync(server.address, attachments=True).attachments == 1
    assert TOKEN not in repr(store.requests)


def test_links_to_other_hosts_get_no_token_and_those_in_text_no_request(base, monkeypatch):
    monkeypatch.setenv("BUGKB_TOKEN", TOKEN)
    with FakeJira() as jira, FakeGitHub() as github, Server() as other:
        jira.add(1)
        jira.attach(1, "app.log", LOG)
        jira.files[1]["extra"] = {"content": f"{other.url}/listed.log"}
        github.add(1, text=f"[a.log]({other.url}/user-attachments/files/1/a.log)")
        for server in (jira, github):
            base.sync(server.address, attachments=True)
    assert [request.path for request in other.requests] == ["/listed.log"]
    assert TOKEN not in repr(other.requests)


def test_private_files_patches_and_files_of_bugs_left_out_are_not_fetched(base):
    with FakeBugzilla() as server:
        server.add(1)
        server.add(2, groups=["security"])
        server.attach(1, "inside.log", LOG, is_private=1)
        server.attach(1, "change.txt", LOG, is_patch=1)
        server.attach(2, "app.log", LOG)
        base.sync(server.address, attachments=True)
    assert asked(server, "/bug/attachment/") == 0


def test_an_older_gitlab_serves_uploads_only_at_their_links(base):
    with FakeGitLab(uploads_api=False) as server:
        server.add(1)
        server.attach(1, "app.log", LOG)
        assert base.sync(server.address, attachments=True).attachments == 1


def test_a_file_in_a_github_comment(base):
    with FakeGitHub() as server:
        server.add(1, comments=[f"See {server.url}/user-attachments/files/1/my%20app.log."])
        server.files[1] = {"content": LOG}
        base.sync(server.address, attachments=True)
    assert places(base) == [("my app.log", 2)]
