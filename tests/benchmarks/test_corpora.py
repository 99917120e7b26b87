"""The builder and the scorer, on a small Jira archive."""

import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
# Each issue has its number, its title and its master's number. The number is also its day in March.
ISSUES = [
    (1, "Ledger checksum is wrong after a restart", None),
    (2, "Camera preview stays black", None),
    (3, "Wrong ledger checksum", 1),
    (4, "Black preview of the camera", 2),
    (5, "Keyboard covers the search field", None),
    (6, "After a restart the ledger checksum is wrong", 1),
]


def run(script, *arguments):
    command = [sys.executable, ROOT / "benchmarks" / script, *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PYTHONPATH": str(ROOT)})


def issue(number, title, master):
    fields = {
        "summary": title,
        "description": f"{title}. Write to ann@example.org.",
        "created": f"2024-03-{number:02}T10:00:00.000+0100",
        "reporter": {"name": "ann"},
        "comment": {"comments": [{"created": "2024-03-20T10:00:00.000+0000", "body": "Seen this before."}]},
    }
    if master:
        fields["description"] += f" Like TIMOB-{master}."
        fields["resolution"] = {"name": "Duplicate"}
        fields["resolutiondate"] = f"2024-03-{number:02}T12:00:00.000+0100"
        fields["issuelinks"] = [{"type": {"name": "Duplicate"}, "outwardIssue": {"key": f"TIMOB-{master}"}}]
    return {"key": f"TIMOB-{number}", "fields": fields}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    corpora = tmp_path_factory.mktemp("corpora")
    clone = corpora / "clones" / "titanium"
    folder = clone / "data" / "TIMOB"
    folder.mkdir(parents=True)
    for row in ISSUES:
        (folder / f"TIMOB-{row[0]}.json").write_text(json.dumps(issue(*row)))
    git = ["git", "-C", clone, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Add the issues"]):
        subprocess.run([*git, *step], check=True, capture_output=True)
    built = run("build_corpora.py", "titanium", "--corpora", corpora)
    assert "6 bugs" in built.stdout, built.stderr
    return corpora / "titanium"


def test_the_truth_holds_what_came_from_the_cut_on(corpus):
    truth = json.loads((corpus / "truth.json").read_text())
    assert truth["cut"] == "2024-03-04T09:00:00Z"
    assert truth["duplicates"] == {"100004": [100002], "100006": [100001, 100003]}
    assert truth["fresh"] == [100005]


def test_no_bug_gives_an_answer_or_a_person_away(corpus):
    text = gzip.decompress((corpus / "bugs.jsonl.gz").read_bytes()).decode()
    bugs = [json.loads(line) for line in text.splitlines()]
    assert [bug["dupe_of"] for bug in bugs] == [None, None, 100001, None, None, None]
    assert bugs[2]["comments"][0]["text"].endswith("Like TIMOB-1.")
    assert bugs[5]["comments"][0]["text"].endswith("Like NNN.")
    assert "Seen this before" not in text
    assert "ann" not in text


def test_another_corpus_than_the_published_one_fails_the_check(corpus):
    checked = run("build_corpora.py", "--check", "titanium", "hadoop", "--corpora", corpus.parent)
    assert checked.returncode == 1
    assert checked.stdout.count("differs from the published corpus") == 2
    assert checked.stdout.count("missing") == 2


def test_the_scorer_scores_bugkb_beside_a_peer(corpus):
    scored = run("score.py", corpus, "--engines", "kb,tfidf", "--modes", "title,log")
    rows = [json.loads(line) for line in scored.stdout.splitlines()]
    assert [(row["engine"], row["queries"], row.get("recall@1")) for row in rows] == [
        ("kb", 2, 1.0),
        ("kb", 0, None),
        ("tfidf", 2, 1.0),
        ("tfidf", 0, None),
    ], scored.stderr


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["build_corpora.py", "openshift"], "openshift has no builder"),
        (["score.py", "nowhere"], "says how to build a corpus"),
        (["score.py", "nowhere", "--modes", "buried"], "needs --noise"),
        (["score.py", "nowhere", "--modes", "logs"], "choose from report"),
    ],
)
def test_a_refusal_names_its_cause(command, message):
    assert message in run(*command).stderr
