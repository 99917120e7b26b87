"""What a sync does about text that its tracker has stopped showing to everyone."""

import pytest

from tests.intake.test_privacy import stored_bytes
from tests.trackers.servers import FakeBugzilla, FakeGitLab, FakeJira
from tests.trackers.syncing import FLAVOURS, numbers, signed_in

ADVICE = "Workaround: ask zebracorp to restart it."
LOG = b"error: cannot open the zebracorp vault\n"
# Without a token, GitHub's comments come apart from their issues, and so never as a whole thread.
WHOLE_THREADS = {name: make for name, make in FLAVOURS.items() if name != "github-rest"}


def texts(base):
    return [comment.text for comment in base.bugs()[0].comments]


def is_in(base):
    return b"ebracorp" in stored_bytes(base.path)


@pytest.mark.parametrize("make_server", WHOLE_THREADS.values(), ids=WHOLE_THREADS)
@pytest.mark.parametrize("left", [["First."], ["First.", "Edited."], []])
def test_a_comment_that_is_missing_from_the_thread_goes_until_it_is_shown_again(base, make_server, left):
    with make_server() as server:
        server.add(1, comments=["First.", ADVICE])
        base.sync(server.address)
        server.add(1, 10, comments=left)
        base.sync(server.address)
        assert (texts(base), is_in(base)) == (left, False)
        server.add(1, 20, comments=["First.", ADVICE])
        base.sync(server.address)
        assert texts(base) == ["First.", ADVICE]


def test_a_description_that_is_hidden_from_the_account_goes(base):
    with FakeBugzilla() as server:
        server.add(1, text=ADVICE)
        base.sync(server.address)
        server.add(1, 10)
        server.thread = lambda item: []
        report = base.sync(server.address)
    assert (report.removed, is_in(base)) == ({"comments that the tracker no longer shows": 1}, False)


def test_a_restricted_bug_goes_without_a_prune(base):
    with FakeBugzilla() as server:
        server.add(1, text=ADVICE)
        base.sync(server.address)
        server.add(1, 10, text=ADVICE, groups=["security"])
        assert (base.sync(server.address).removed, is_in(base)) == ({"restricted bugs": 1}, False)


def test_an_issue_that_is_moved_into_a_restricted_project_goes(base):
    with FakeJira() as server:
        server.add(1, text=ADVICE)
        base.sync(server.url, kind="jira")
        server.add(1, text=ADVICE, security={"name": "Embargoed"})
        server.move(1, "GEAR-7", 10)
        assert (base.sync().removed, is_in(base)) == ({"restricted bugs": 1}, False)


def test_what_was_stored_as_private_stays_until_a_prune(base):
    with signed_in(FakeBugzilla) as server:
        server.add(1, comments=["private: one", "private: zebracorp"])
        server.add(2, groups=["security"])
        base.sync(server.address, include_private=True)
        server.add(1, 10, comments=["private: one"])
        base.sync(server.address, full=True)
        assert (texts(base), numbers(base)) == (["private: one", "private: zebracorp"], [1, 2])
        base.sync(server.address, prune=True, include_private=True)
        assert (texts(base), numbers(base), is_in(base)) == (["private: one"], [1, 2], False)
        base.sync(server.address, prune=True)
        assert (texts(base), numbers(base)) == ([], [1])


@pytest.mark.parametrize("is_listed", [True, False])
def test_an_attachment_goes_with_its_signatures_though_the_sync_reads_no_attachments(base, is_listed):
    with FakeBugzilla() as server:
        server.add(1)
        number = server.attach(1, "zebracorp.log", LOG)
        base.sync(server.address, attachments=True)
        assert base.get(1).signatures
        server.add(1, 10)
        server.files[number]["extra"] = {"is_private": 1}
        if not is_listed:
            server.files.clear()
        base.sync(server.address)
    assert not is_in(base)


def test_an_upload_goes_with_the_comment_that_links_to_it(base):
    with signed_in(FakeGitLab) as server:
        server.add(1)
        number = server.attach(1, "run.log", LOG)
        server.add(1, comments=[f"See [the log](/uploads/{number:032x}/run.log)."])
        base.sync(server.address, attachments=True)
        assert is_in(base)
        server.add(1, 10)
        base.sync(server.address, attachments=True)
    assert not is_in(base)
