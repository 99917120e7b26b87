import gzip
import io
import json
import tarfile

import pytest

from kb import Bug, Comment, KnowledgeBase
from tests.store.making import ERROR, OTHER_ERROR, PULL

pytestmark = pytest.mark.usefixtures("filled")
CHATTER = 'level=info msg="all is well"\n'


def tar_of(name, text):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        member = tarfile.TarInfo(name)
        member.size = len(text)
        archive.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


def test_the_verdict_comes_first_then_the_family_then_what_matches_nothing(bugkb):
    status, out, err = bugkb("lookup", f"{ERROR}\n{OTHER_ERROR}")
    parts = ["Volumes stay detached", "ERRATA", PULL, "restart the lease keeper", "your line", "bug's line"]
    rest = out.partition("\n1. local:1")[2]
    places = [rest.index(part) for part in (*parts, "match no bug", "gossip keyring")]
    assert (status, err, places) == (0, "", sorted(places))
    assert out.startswith("KNOWN  ")


@pytest.mark.parametrize(
    ("flags", "release", "evidence"),
    [
        ([], "lacks the fix", "your line"),
        (["--markdown"], "lacks the fix", "Your line"),
        (["--json"], '"has_fix"', '"query"'),
        (["--brief"], '"fixes"', '"omitted"'),
    ],
)
def test_every_form_tells_which_bug_why_what_to_do_and_the_evidence(bugkb, flags, release, evidence):
    said = [
        "The root cause is that the pool shrinks too early.",
        "Workaround: add a witness.",
        f"Fixed by {PULL}",
    ]
    fixed = {
        "status": "CLOSED",
        "resolution": "FIXED",
        "fixed_in": ["4.6.2"],
        "comments": [*map(Comment, said)],
    }
    with KnowledgeBase("bugs.db") as base:
        base.add(Bug(id="2", title="Keys never rotate", description=OTHER_ERROR, **fixed))
    out = bugkb("lookup", OTHER_ERROR, "--version", "4.6.1", *flags).out.partition("Keys never rotate")[2]
    # In JSON the bug itself comes first, with its own copy of the facts.
    out = out.partition('"outcome"')[2] or out
    places = [out.index(part) for part in ("shrinks too early", release, PULL, "add a witness", evidence)]
    assert places == sorted(places)


def test_a_wide_terminal_shows_the_lines_side_by_side(bugkb, monkeypatch):
    monkeypatch.setattr("kb.render.terminal_answer.width", lambda: 160)
    assert any(
        line.count(ERROR) == 2 and len(line) <= 160 for line in bugkb("lookup", ERROR).out.splitlines()
    )


def test_json_and_markdown_are_the_apis(bugkb):
    flags = {
        "title": "Volumes",
        "product": "P",
        "component": "C",
        "version": "4.6.9",
        "before": "2030-01-01",
        "exclude": "7210",
        "limit": 2,
    }
    arguments = [f"--{name}={value}" for name, value in flags.items()]
    with KnowledgeBase("bugs.db") as base:
        answer = base.lookup(ERROR, **flags)
    assert answer.verdict == "regression"
    assert bugkb("lookup", ERROR, *arguments, "--json").json == json.loads(json.dumps(answer.to_dict()))
    assert bugkb("lookup", ERROR, *arguments, "--markdown").out.strip() == answer.to_markdown().strip()


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ([ERROR], 3),
        ([ERROR, "--version", "4.7"], 3),
        ([OTHER_ERROR], 0),
        ([ERROR, "--exclude", "1"], 0),
        ([ERROR, "--before", "2020-01-01"], 0),
    ],
)
def test_exit_code(bugkb, arguments, status):
    assert bugkb("lookup", *arguments, "--exit-code").status == status
    assert bugkb("lookup", *arguments).status == 0


@pytest.mark.parametrize(
    ("data", "file"),
    [
        (ERROR.encode(), None),
        (f"{ERROR}\r\n".encode("utf-16"), None),
        (f"caf\xe9\n{ERROR}".encode("cp1252"), None),
        (gzip.compress(ERROR.encode()), "standard input"),
        (tar_of("node/kubelet.log", ERROR), "standard input/node/kubelet.log"),
        ((CHATTER * 50_000 + ERROR).encode(), "standard input"),
    ],
    ids=["text", "utf-16", "cp1252", "gzip", "tar", "long"],
)
def test_standard_input_takes_text_and_bundles(bugkb, data, file):
    answer = bugkb("lookup", "--json", stdin=data).json
    assert (answer["verdict"], answer["errors"][0]["file"]) == ("known", file)


def test_a_title_goes_with_standard_input_or_alone(bugkb):
    assert "1. local:1" in bugkb("lookup", "--title", "Help", stdin=ERROR).out
    assert (
        bugkb("lookup", "--title", "Volumes stay detached", "--json").json["matches"][0]["bug"]["id"] == "1"
    )


@pytest.mark.parametrize(
    "words", [ERROR.split(), [f"-- Logs begin at noon --\n{ERROR}"], [f"\udcff\0 {ERROR}"]]
)
def test_any_text_is_a_query(bugkb, words):
    assert bugkb("lookup", *words, "--json").json["matches"][0]["bug"]["id"] == "1"


def test_files_are_cited_and_a_baseline_discounts(bugkb, tmp_path):
    (tmp_path / "run.log").write_text(CHATTER + ERROR)
    assert "[run.log:2]" in bugkb("lookup", "--file", "run.log").out
    assert not bugkb("lookup", "--file", "run.log", "--baseline", "run.log").out.startswith("KNOWN")
    status, out, err = bugkb("lookup", "--file", "run.log", "--file", "gone.log")
    assert (status, out[:5], err) == (1, "KNOWN", "bugkb: gone.log: no such file or folder\n")


def test_text_that_names_a_file_is_not_read(bugkb, tmp_path):
    (tmp_path / "run.log").write_text(ERROR)
    _, out, err = bugkb("lookup", "run.log")
    assert "use --file" in err
    assert "ledger" not in out


def test_a_stored_bug_leaves_itself_out(bugkb):
    ids = [match["bug"]["id"] for match in bugkb("lookup", "--bug", "7210", "--json").json["matches"]]
    assert ids
    assert "7210" not in ids


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Nothing to look up"),
        (["x", "--json", "--markdown"], "Choose one"),
        (["x", "--bug", "1"], "--bug is the whole query"),
        (["--bug", "99"], "no bug 99"),
        (["x", "--limit", "0"], "--limit"),
        (["x", "--before", "yesterday"], "is not a time"),
        (["x", "--titel", "y"], "No such option"),
        (["--file", "gone.log"], "no such file"),
    ],
)
def test_bad_usage_names_the_cause(bugkb, arguments, cause):
    status, out, err = bugkb("lookup", *arguments)
    assert (status, out) == (2, "")
    assert cause in err


@pytest.mark.parametrize("query", [[ERROR], ["--bug", "7210"]])
def test_explain_prints_what_its_json_holds(bugkb, filled, query):
    explanation = bugkb("lookup", *query, "--explain", "--json").json["explanation"]
    out = bugkb("lookup", *query, "--explain").out
    assert out.startswith(bugkb("lookup", *query).out)
    assert f"Read as {explanation['queries'][0]['kind']}" in out
    assert explanation["matches"][0]["ranking"][0]["feature"] in out
    assert all(rule["name"] in out for rule in explanation["rules"][:1])
