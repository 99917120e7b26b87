"""Causes, workarounds, masters and stale closings, from fields and from prose."""

import pytest

from ingest.facts import add_facts, strip_facts
from ingest.model import Bug, Comment, Field, Link
from tests.facts.test_rules import FIXED, GITHUB, JIRA, PR, facts, links

ROOT = "The root cause is that the retry loop never rewinds the body, so the second attempt sends nothing."


def texts(passages):
    return [passage.text for passage in passages]


@pytest.mark.parametrize(
    "text",
    [
        ROOT, "This happens because Uploader.retry() reuses a closed stream.",
        "It turned out to be a race between the cache refresh and the first request.",
        "The upload fails because the token is read before the session is initialized.",
        "The problem is that close() never releases the lock, so the next caller hangs.",
    ],
)  # fmt: skip
def test_a_cause_is_quoted_with_its_comment(text):
    (cause,) = facts("Seen here too.", f"Hello.\n\n{text}\n\nThanks.", **FIXED).causes
    assert (cause.text, cause.comment, cause.inferred) == (text, 2, True)


@pytest.mark.parametrize(
    "text",
    [
        "Is this caused by the proxy?", f"> {ROOT}", "Closing this because there was no reply.",
        "Caused by: java.io.IOException: the stream is closed because the peer went away",
        f"```\n// {ROOT}\n```", "I renamed the flag because I think it reads better.", "This is not caused by the proxy.",
        "$ gear status reports that the upload fails because the token is never refreshed",
        "The test failures are unrelated, and are caused by another change.",
    ],
)  # fmt: skip
def test_no_cause(text):
    assert facts(text, **FIXED).causes == ()


@pytest.mark.parametrize(
    "answer",
    ["It is not the proxy; it happens without one.", "We ruled out the proxy.", "That is not the cause."],
)
def test_a_guess_that_is_refuted_is_no_cause(answer):
    guess = "I think this is caused by the proxy closing idle connections."
    assert texts(facts(guess, "Thanks.").causes) == [guess]
    assert texts(facts(guess, answer, ROOT).causes) == [ROOT]


def test_a_change_that_is_blamed_comes_with_what_is_wrong():
    bug = facts(
        f"This issue is introduced by {PR}\n\n$ ls conf.d\n\nThe limits file is not copied to the new host."
    )
    assert bug.causes[0].text == "The limits file is not copied to the new host."


@pytest.mark.parametrize(
    "steps",
    [
        "As a workaround, do the following:\n\n1. Stop it:\n\n   gear stop --all\n\n2. Clear the lock:\n\n   rm /run/gear.lock",
        "The workaround is to lower the limit.\n```\nlimit = 5\n\nburst = 1\n```",
        "Workaround:\n* stop the gear\n* oil it",
        "I fixed it by adding this line to gear.conf:\n\n    limit = 5",
        "When I changed the limit to 5, the errors went away.",
        "Setting limit=5 in gear.ini makes the problem go away.",
    ],
)
def test_a_workaround_is_whole_and_ends_with_its_steps(steps):
    assert texts(facts(f"{steps}\n\nThe dashboard is slow for us as well.").workarounds) == [steps]


@pytest.mark.parametrize(
    "thread",
    [
        ["### Workaround\n\n_No response_\n\n### Version\n\n2.4"], ["### Workaround\n\n### Version\n\n2.4"],
        ["As a workaround, run the following:"], ["I added a workaround by retrying in the loader."],
        ["Workaround: clear the cookies.", "That did not help."],
        ["As a workaround, you can clear the cookies.", "Same here.", "I tried clearing the cookies but it didn't work."],
        ["Workaround: clear the cookies.", "Same here.", "The workaround does not work for me."],
    ],
)  # fmt: skip
def test_what_is_no_use_is_no_workaround(thread):
    assert facts(*thread).workarounds == ()


def test_a_complaint_about_something_else_leaves_the_workaround():
    assert facts(
        "Workaround: clear the cookies.", "Printing the monthly report does not work either."
    ).workarounds


@pytest.mark.parametrize(
    ("note", "cause", "workaround"),
    [
        ("Cause: It starts early.\nConsequence: It fails.\nWorkaround (if any): Restart it.\nResult: Fine.", "It starts early.", "Restart it."),
        ("*Cause*: It starts early. *Consequence*: It fails. *Fix*: It waits.", "It starts early.", None),
        ("Cause: \n\nConsequence: \n\nWorkaround (if any): None\n\nResult: ", None, None),
        ("Previously, it started early. Now it waits.", "Previously, it started early.", None),
        ("It fails. To work around this, restart it.", None, "To work around this, restart it."),
    ],
)  # fmt: skip
def test_a_release_note_comes_before_prose(note, cause, workaround):
    bug = facts(ROOT, fields=[Field("Doc Text", note)])
    assert texts(bug.causes) == [text for text in (cause, ROOT) if text]
    assert [(w.text, w.source, w.inferred) for w in bug.workarounds] == [
        (workaround, "Doc Text", False)
    ] * bool(workaround)


DUPLICATE = {**JIRA, "status": "Resolved", "resolution": "Duplicate"}


@pytest.mark.parametrize(
    ("comments", "linked", "master"),
    [
        (["dup of GEAR-2"], [], "GEAR-2"), (["Dupe of #2"], [], "GEAR-2"), (["GEAR-2"], [], "GEAR-2"),
        (["Fixed as part of GEAR-2.", "Thanks. I filed GEAR-9 for the docs."], [], "GEAR-2"),
        (["Is this a duplicate of GEAR-2?", "Yes.", "Closing.", "Thanks."], [], "GEAR-2"),
        (["Closing."], ["GEAR-2"], "GEAR-2"), (["Dup of GEAR-3."], ["GEAR-2", "GEAR-3"], "GEAR-3"),
        (["Closing."], ["GEAR-2", "GEAR-3"], None), (["This is not the same as GEAR-2."], [], None),
        (["GEAR-2 has been closed as a duplicate of this one."], [], None),
    ],
)  # fmt: skip
def test_a_bug_resolved_as_a_duplicate_finds_its_master(comments, linked, master):
    related = [Link("related", f"jira:{key}") for key in linked]
    found = facts(*comments, links=related, **DUPLICATE).links
    assert [link.target for link in found if link.kind == "duplicate_of"] == [f"jira:{master}"] * bool(master)


def test_only_the_resolution_makes_a_mention_the_master():
    assert links(facts("Fixed as part of GEAR-2.", **JIRA, **FIXED)) == "mentions jira:GEAR-2"


@pytest.mark.parametrize("command", ["/dup #40", "/duplicate #40", "Thanks!\n/dup #40"])
def test_a_command_names_the_master(command):
    assert links(facts(command, **GITHUB)) == "duplicate_of github.com/example/widget:40"


CLOSING = Comment("This issue was closed because it has been inactive for 30 days.", "github-actions[bot]")
WARNING = Comment("This issue has been automatically marked as stale. It will be closed in 7 days.", "stale")


@pytest.mark.parametrize(
    ("comments", "resolution"),
    [
        ([CLOSING], "STALE"), ([WARNING], "STALE"), ([Comment(f"PR: {PR}", "dev"), CLOSING], "STALE"),
        ([WARNING, Comment("Done, in the next release.", "dev")], "COMPLETED"),
        ([Comment(f"Fixed by {PR}", "dev"), CLOSING], "COMPLETED"),
        ([Comment("Closing: the stale cache entry is dropped now.", "dev")], "COMPLETED"),
    ],
)  # fmt: skip
def test_a_bug_closed_by_a_stale_bot_is_not_fixed(comments, resolution):
    stated = Bug(description="It breaks.", comments=comments, **GITHUB)
    bug = add_facts(stated)
    assert (bug.resolution, strip_facts(bug)) == (resolution, stated)
    assert resolution != "STALE" or all(change.role != "fix" for change in bug.changes)


@pytest.mark.parametrize(
    "text",
    [
        "The workaround (on any 2.x release) is to pass --no-verify to the uploader.",
        "So the workaround -- ugly, I know -- is to upload each part by itself.",
        "To work around this in a script, you can export UPLOAD_RETRIES=0 first.",
        "There is a work around. Users can simply use the web form.",
        "I found a workaround where you have to clear the part cache by hand.",
        "Disabling compression (gzip, zstd, ...) solves this as a workaround.",
        "---Workaround---\nRestart the uploader after each failed part.",
        "Pinning urllib3 to 1.26 fixed it for me.",
        "For anyone else hitting this: downgrading to 2.3.1 works.",
        "I got it working by setting `retries: 0` in the config.",
        "Temporary solution: run `widget cache clean` before the upload.",
        "Until the fix is released, you can set UPLOAD_RETRIES=0.",
        "I had the same problem and fixed it by deleting ~/.cache/widget.",
        "What worked for me was removing the proxy from the config.",
        "Rolling back to 2.3.1 resolved the issue for us.",
        "Drop the proxy setting and it works fine.",
        "WORKAROUND\n----------\nAdd the certificate to the project by hand.",
        "The only workaround I could discover was uploading each part twice.",
        "There is no workaround other than downgrading to 2.3.1.",
        "Sadly, restarting it is the only workaround for now.",
        "The workaround here was to set\n\nupload.retries=0",
        "For anyone who needs a workaround, an empty index is attached.\n\n1. Stop it.\n2. Copy the index in.",
        "As a workaround for the breakage, set upload.retries=0 in the config.",
        "Had to cordon the node and delete the stuck pod, that did the trick.",
        "Our mitigation is a cron job that restarts the exporter every night.",
        "Adding -Dretries=0 to upload.java.opts fixes the problem.",
    ],
)
def test_ways_to_tell_a_workaround(text):
    assert texts(facts(text).workarounds) == [text]


@pytest.mark.parametrize(
    "text",
    [
        "This works as a workaround for me, but it is another bug.",
        "It came from an old hack to work around a focus issue by hiding the window.",
        "Now I get a new error using this workaround:\n\nerror 12: no such part",
        "Adding this condition fixes the bug.",
        "<p>If the issue has gone away after you restarted it, shall we close this?</p>",
        "Downgrading to 2.3.1 works for small files but still fails for large ones.",
        "Upload a small file and it works fine.",
        "My workaround is to empty the cache, but today that ends in the same error.",
        "I took these steps to work around this - none of them helped:\n* restart\n* reinstall",
        "As a workaround for the mailing list's size limit, I have zipped the log.",
        "A workaround is to add a call to flush() in Uploader.java after the loop.",
        "To work around this on our side, we have modified the logic in the retry loop.",
        "Moving the reset of the counter into the constructor fixes the issue.",
        "The sleep is there as a workaround for old kernels that drop the signal.",
        "The scheduler can work around slow nodes by skipping them.",
        "To work around this issue, we need to override the close method.",
        "If I remove this setting, the bug goes away.",
        "Reverting this fixes it.",
        "Closing as works for me.",
        "This can be fixed by passing the stream to the PartWriter in close().",
        "Possible workaround: none",
        "To get around this, the server tags each part with the time of its upload.",
        "As a workaround, the uploader monitors for this and restarts itself.",
        "We raised the pool's size to 2048 as a workaround for another issue.",
        "In theory the client could work around this by buffering.",
    ],
)
def test_what_gives_nothing_to_do_is_no_workaround(text):
    assert facts(text).workarounds == ()


@pytest.mark.parametrize(
    "text",
    [
        "It looks like the operator never updates the config map after the secret is rotated.",
        "This looks like a race in the volume controller.",
        "The pod is evicted because the kubelet counts the page cache against its limit.",
        "The root cause lies in the parser, which drops the last line of a file.",
    ],
)
def test_a_diagnosis_needs_no_name_from_the_code(text):
    assert texts(facts("Seen here too.", text, **FIXED).causes) == [text]


def test_a_cause_needs_no_word_that_announces_it():
    text = (
        "Uploader.retry() passes the closed stream to send() instead of the new one, so send() returns null."
    )
    assert texts(facts("Seen here too.", text, **FIXED).causes) == [text]


def test_a_cause_is_found_behind_text_that_is_not_ascii_and_a_long_trace():
    trace = "\n".join(f"at org.example.Gear.turn{n}(Gear.java:{n})" for n in range(300))
    assert texts(facts(f"{'Ошибка İ 😀 ' * 40}\n{trace}\n\n{ROOT}", **FIXED).causes) == [ROOT]


def test_a_commit_message_that_a_build_server_repeats_is_no_cause():
    hook = "SUCCESS: Integrated in Gear #3\nGEAR-7. Upload fails because close() never releases the lock."
    assert facts(hook, **FIXED).causes == ()


def test_the_surest_workaround_comes_first():
    vague = "Workaround: oil it."
    sure = "As a workaround, set upload.retries=0 in the config and restart the uploader."
    assert texts(facts(vague, sure).workarounds) == [sure, vague]
