import os
import re
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import pytest
import yaml

from ingest.bot_mark import BOT_MARK
from kb import Bug, Comment, Link
from kb.agent.policy import Policy, offers
from tests.agent.trackers import TOKEN, Bugzilla, GitHub, Jira
from tests.cli.running import BUGKB, environment
from tests.store.making import DATA, ERROR, OTHER_ERROR, export, invented_tracker

TITLE = "Volumes stay detached after the lease keeper is upgraded"
WORKAROUND = Comment("Workaround: restart the lease keeper on each node.")
EVERY_KIND = pytest.mark.parametrize("tracker", [GitHub, Jira, Bugzilla], indirect=True)


@pytest.fixture
def tracker(request, monkeypatch):
    monkeypatch.setenv("BUGKB_TOKEN", TOKEN)
    with closing(getattr(request, "param", GitHub)()) as served:
        served.file(5, TITLE, ERROR)
        yield served


@pytest.fixture
def known(base, tracker):
    base.add(tracker.file(1, "The gossip keyring is never rotated", OTHER_ERROR))
    base.add(bug := tracker.file(2, TITLE, ERROR, comments=[WORKAROUND]))
    return bug


@pytest.fixture
def bot(bugkb, tracker, base):
    def run(*flags, threshold=0.3):
        result = bugkb("bot", tracker.url(5), "--threshold", threshold, "--json", *flags)
        assert result.status == 0, result.err
        return result.json[0]

    return run


@EVERY_KIND
def test_a_dry_run_is_the_default(bugkb, tracker, known):
    result = bugkb("bot", tracker.url(5), "--threshold", 0.3)
    assert "dry run" in result.out
    assert known.url in result.out
    assert "restart the lease keeper" in result.out
    assert tracker.writes == []


@EVERY_KIND
def test_one_comment_is_kept_then_edited_then_withdrawn(bot, base, tracker, known):
    for number in range(5):
        tracker.say(5, f"Me too, on node {number}.", "ada")
    assert [bot("--post")["action"] for _ in range(2)] == ["add", "keep"]
    base.add(replace(known, status="CLOSED", resolution="FIXED", fixed_in=["4.6.2"]))
    assert (bot()["action"], len(tracker.writes)) == ("edit", 1)
    assert bot("--post")["posted"]
    assert "4.6.2" in tracker.comments[-1]["text"]
    tracker.file(5, "The export drops the last row", "Nine rows of ten arrive.")
    assert [bot("--post")["action"] for _ in range(2)] == ["edit", "keep"]
    assert "withdrawn" in tracker.comments[-1]["text"]
    assert len(tracker.comments) == 6
    assert all("comment" in path and len(body) == 1 for _, path, body in tracker.writes)


@pytest.mark.parametrize("tracker", [Bugzilla], indirect=True)
@pytest.mark.parametrize("lacking", ["can_edit", "may_edit"])
def test_a_bugzilla_that_cannot_edit_gets_no_second_comment(bot, base, tracker, known, lacking):
    setattr(tracker, lacking, False)
    bot("--post")
    base.add(replace(known, status="CLOSED", resolution="FIXED"))
    report = bot("--post")
    assert (report["action"], report["posted"], len(tracker.comments)) == ("cannot-edit", False, 1)


@pytest.mark.parametrize("tracker", [Bugzilla], indirect=True)
@pytest.mark.parametrize("has_whoami", [False, True])
def test_a_bug_whose_description_is_private_gets_one_comment(bot, tracker, known, has_whoami):
    tracker.shows_description = False
    tracker.has_whoami = has_whoami
    assert [bot("--post", threshold=0.01)["action"] for _ in range(2)] == ["add", "keep"]


@EVERY_KIND
def test_a_write_whose_reply_is_lost_is_not_repeated(bugkb, bot, tracker, known):
    tracker.fail_after_writing = True
    assert bugkb("bot", tracker.url(5), "--threshold", 0.3, "--post").status == 2
    assert (bot("--post")["action"], len(tracker.comments)) == ("keep", 1)


@EVERY_KIND
@pytest.mark.parametrize("is_workflow", [False, True])
def test_a_person_who_copies_the_mark_is_not_edited(bot, tracker, known, is_workflow):
    tracker.is_workflow = is_workflow
    copied = tracker.say(5, f"Mine.\n\n{BOT_MARK}", "ada")
    assert [bot("--post")["action"] for _ in range(2)] == ["add", "keep"]
    assert copied["text"].startswith("Mine.")


def test_nothing_is_said_below_the_threshold(bot, tracker, known):
    assert (bot("--post", threshold=1)["action"], tracker.writes) == ("none", [])


@pytest.mark.parametrize(
    ("change", "share"),
    [({}, 1), ({"title": f"{TITLE} on ARM"}, 0.85), ({"created": "2024-06-05T00:00:00Z"}, 0.85)],
)
def test_a_reporters_own_bug_counts_for_less_unless_it_was_sent_twice(base, change, share):
    filed = {
        "title": TITLE,
        "description": ERROR.ljust(200),
        "reporter": "ada",
        "created": "2024-06-01T10:00:00Z",
    }
    base.add(Bug(id=1, **filed))
    later = filed | {"created": "2024-06-01T10:05:00Z"} | change
    own, other = (
        offers(base, Bug(id=2, **later | {"reporter": who}), Policy(0.1))[0] for who in ("ada", "bo")
    )
    assert own.confidence == pytest.approx(share * other.confidence, abs=1e-4)


@pytest.mark.parametrize(
    ("day", "chars", "share"), [("07-01", 200, 1), ("07-02", 200, 0.85), ("07-01", 199, 0.85)]
)
def test_an_old_bug_or_a_short_issue_counts_for_less(base, day, chars, share):
    base.add(Bug(id=1, title=TITLE, description=ERROR, created="2024-06-01"))
    issue = Bug(id=2, title=TITLE, description=ERROR.ljust(chars), created=f"2024-{day}")
    looked_up = base.lookup(issue.description, title=TITLE, before=issue.created).matches[0]
    offered = offers(base, issue, Policy(0.1))[0]
    assert offered.confidence == pytest.approx(share * looked_up.confidence, abs=1e-4)


def test_the_issue_itself_and_later_bugs_are_never_offered(bot, base, tracker):
    base.add(tracker.file(5, TITLE, ERROR))
    base.add(tracker.file(7, TITLE, ERROR))
    base.add(tracker.file(8, TITLE, ERROR, created=None))
    assert bot(threshold=0)["bugs"] == []


@EVERY_KIND
@pytest.mark.parametrize("how", ["address", "name", "comment", "relative"])
def test_a_bug_that_is_linked_already_is_not_offered(bot, base, tracker, known, how):
    name = {GitHub: "#2", Jira: "STORE-2", Bugzilla: "bug 2"}[type(tracker)]
    twin = tracker.file(3, "Stuck", "Stuck.", resolution="DUPLICATE", links=[Link("duplicate_of", known.key)])
    base.add(twin)
    assert bot()["bugs"] == [known.key]
    if how == "comment":
        tracker.say(5, f"Looks like {name}.", "ada")
    else:
        said = {"address": known.url, "name": name, "relative": twin.url}[how]
        tracker.file(5, TITLE, f"{ERROR}\n\nSee also {said}")
    assert bot()["bugs"] == []


def test_a_link_added_after_the_comment_does_not_withdraw_it(bot, tracker, known):
    bot("--post")
    tracker.say(5, "Yes, duplicate of #2", "ada")
    assert bot("--post")["action"] == "keep"


@pytest.mark.parametrize(
    ("fields", "flag"),
    [
        ({"private": True}, "--include-private"),
        ({"tracker": "bugs.example.com", "url": None}, "--other-trackers"),
    ],
)
def test_restricted_and_foreign_bugs_need_a_flag(bot, base, tracker, fields, flag):
    base.add(bug := tracker.file(2, TITLE, ERROR, **fields), include_private=True)
    assert (bot(threshold=0)["bugs"], bot(flag, threshold=0)["bugs"]) == ([], [bug.key])


def test_nothing_is_quoted_from_private_comments_or_relatives(bot, base, tracker):
    hidden = {"private": True, "resolution": "FIXED", "fixed_in": ["9.9.9"], "comments": [WORKAROUND]}
    base.add(master := tracker.file(1, "Embargoed", "Embargoed.", **hidden), include_private=True)
    aside = Comment("Workaround: ask for the unreleased hotfix build.", private=True)
    fields = {"resolution": "DUPLICATE", "links": [Link("duplicate_of", master.key)], "comments": [aside]}
    base.add(tracker.file(2, TITLE, ERROR, **fields), include_private=True)
    secrets = ["9.9.9", "on each node", "hotfix", master.key]
    assert [secret for secret in secrets if secret in bot()["comment"]] == []
    assert [secret for secret in secrets if secret in bot("--include-private")["comment"]] == secrets


def test_a_restricted_relative_does_not_hide_how_the_master_ended(bot, base, tracker):
    base.add(master := tracker.file(1, "Stuck", "Stuck.", resolution="FIXED", fixed_in=["4.6.2"]))
    twin = {"resolution": "DUPLICATE", "links": [Link("duplicate_of", master.key)]}
    base.add(tracker.file(2, TITLE, ERROR, **twin))
    base.add(tracker.file(3, "Embargoed", "Embargoed.", private=True, **twin), include_private=True)
    assert "4.6.2" in bot()["comment"]


@pytest.mark.parametrize("tracker", [Jira], indirect=True)
def test_a_comment_that_comes_back_in_other_markup_is_not_edited(bot, tracker, known):
    bot("--post")
    tracker.comments[-1]["text"] = tracker.comments[-1]["text"].replace("* ", "- ").replace("\\", "")
    assert bot("--post")["action"] == "keep"


@EVERY_KIND
def test_quoted_text_neither_mentions_nor_commands(bot, base, tracker):
    steps = "Workaround: restart the keeper as follows.\n```\nask @ada or [~ada]\n/close\n{noformat}\n```"
    base.add(tracker.file(2, f"{TITLE} @ada [~ada]", ERROR, comments=[Comment(steps)]))
    text = bot()["comment"]
    assert "/close" in text
    assert not re.search(r"(?m)^/", text)
    if isinstance(tracker, Jira):
        assert "[~" not in text
        assert text.count("{noformat}") % 2 == 0
        text = re.sub(r"(?s)\{noformat\}.*?\{noformat\}|\\@", "", text)
    elif isinstance(tracker, GitHub):
        text = re.sub(r"(?s)(`+).*?\1", "", text)
    assert "@ada" not in text


def test_the_bots_comment_never_becomes_knowledge(bot, base, tracker, known):
    base.add(tracker.file(6, "Stuck", "Stuck.", comments=[Comment(bot()["comment"])]))
    stored = base.get(f"{tracker.name}:6")
    assert (stored.signatures, stored.workarounds, stored.links) == ((), (), ())


def test_since_takes_the_open_bugs_and_goes_on_after_a_failure(bugkb, base, tracker, known):
    base.add(tracker.file(5, TITLE, ERROR))
    base.add(tracker.file(6, TITLE, ERROR, status="CLOSED", resolution="WONTFIX"))
    base.add(tracker.file(4, "Deleted since", "Gone."))
    del tracker.issues[4]
    result = bugkb("bot", "--since", "2025-03-03", "--threshold", 0.3, "--post")
    assert (result.status, [comment["on"] for comment in tracker.comments]) == (1, [5])
    assert "404" in result.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Give an ISSUE"),
        (["--replay", "--post"], "never posts"),
        (["--replay"], "nothing to replay"),
        (["77"], "no bug 77"),
        (["1"], "no address"),
        (["1", "--threshold", "95"], "0<=x<=1"),
        (["http://127.0.0.1/about"], "not the address of an issue"),
    ],
)
def test_bad_usage_names_its_cause(bugkb, base, arguments, cause):
    base.add(Bug(id="1", title=TITLE))
    result = bugkb("bot", *arguments)
    assert (result.status, cause in result.err) == (2, True), result.err


def test_replay_counts_comments_against_the_links(bugkb, base, tmp_path):
    records = invented_tracker(60)
    unlinked_copy = records[57] | {"id": 61, "creation_time": records[58]["creation_time"]}
    base.ingest(export(tmp_path / "bugs.jsonl", *records, unlinked_copy))
    report = bugkb("bot", "--replay", "--threshold", 0.01, "--json").json
    assert (report["bugs"], report["duplicates"]) == (61, 20)
    lowest, *_, highest = report["thresholds"]
    assert lowest["threshold"] == report["threshold"] == 0.01
    assert 15 <= lowest["right"] <= 20
    assert lowest["comments"] > max(lowest["right"], highest["comments"])
    assert "<- in use" in bugkb("bot", "--replay", "--limit", 5).out


def test_the_walk_through_in_the_docs_ends_in_one_comment(tmp_path):
    page = (DATA.parent / "docs" / "bot.md").read_text()
    commands = re.findall(r"(?m)^bugkb (.*127\.0\.0\.1:8002.*?)(?: +#.*)?$", page)
    with subprocess.Popen(
        [sys.executable, DATA / "toy_tracker.py", "0"], stdout=subprocess.PIPE, text=True
    ) as toy:
        try:
            host = toy.stdout.readline().split("/")[2]
            options = {"capture_output": True, "text": True, "check": True, "cwd": tmp_path}
            variables = environment(PYTHONPATH=os.fspath(DATA.parent))
            outputs = [
                subprocess.run(
                    [*BUGKB, *command.replace("127.0.0.1:8002", host).split()], env=variables, **options
                ).stdout
                for command in commands
            ]
        finally:
            toy.terminate()
    expected = ["3 added", "restart the lease keeper", "added this comment", "up to date"]
    assert all(words in output for words, output in zip(expected, outputs, strict=True)), outputs


def test_the_workflow_in_the_docs_may_read_commits_and_deletes_its_old_caches():
    page = (DATA.parent / "docs" / "bot.md").read_text()
    workflow = yaml.safe_load(re.search(r"(?s)```yaml\n(.*?)```", page)[1])
    assert {"contents": "read", "actions": "write"}.items() <= workflow["permissions"].items()
    steps = [step.get("uses") or step["run"] for step in workflow["jobs"]["bugkb"]["steps"]]
    assert "gh cache delete" in steps[steps.index("actions/cache/save@v4") + 1]


@EVERY_KIND
def test_a_bug_that_the_tracker_no_longer_shows_is_not_posted(bot, tracker, known):
    assert bot("--post")["bugs"] == [known.key]
    del tracker.issues[2]
    assert bot("--post")["bugs"] == []
    assert "withdrawn" in tracker.comments[-1]["text"]


@EVERY_KIND
def test_a_comment_is_quoted_only_while_the_tracker_shows_it(bot, tracker, known):
    held = tracker.say(2, WORKAROUND.text, "ada")
    assert "restart the lease keeper" in bot("--post")["comment"]
    tracker.comments.remove(held)
    report = bot("--post")
    assert report["bugs"] == [known.key] and "restart the lease keeper" not in report["comment"]


@pytest.mark.parametrize("tracker", [Bugzilla], indirect=True)
def test_what_the_bot_s_own_account_sees_as_private_is_not_posted(bot, base, tracker, known):
    def marking_private(request, line, query, body):
        reply = route(request, line, query, body)
        if line == "GET /rest/bug/2/comment":
            reply["bugs"]["2"]["comments"][1]["is_private"] = True
        if line == "GET /rest/bug/1":
            reply["bugs"][0]["groups"] = ["security"]
        return reply

    base.add(tracker.file(1, "Stuck", "Stuck.", status="CLOSED", resolution="FIXED", fixed_in=["9.9.9"]))
    base.mark("duplicate", 2, 1)
    tracker.say(2, WORKAROUND.text, "ada")
    secrets = ["9.9.9", "on each node"]
    assert [secret for secret in secrets if secret in bot("--post")["comment"]] == secrets
    route, tracker.route = tracker.route, marking_private
    assert [secret for secret in secrets if secret in bot("--post")["comment"]] == []


@pytest.mark.parametrize("tracker", [Jira], indirect=True)
def test_another_jira_project_is_another_audience(bot, base, tracker):
    base.add(bug := tracker.file(2, TITLE, ERROR, id="SUPPORT-2", url=None))
    assert (bot()["bugs"], bot("--other-trackers")["bugs"]) == ([], [bug.key])
