import json
from dataclasses import replace

import jsonschema
import pytest

from kb import Answer, Bug, Comment, Failure, FamilyCause, FamilyChange, FamilyWorkaround, Problem, Signature
from kb.render.brief import brief_bug
from tests.store.making import DATA, ERROR, PULL, export, invented_tracker

LOG = DATA / "failed-install.log"


def test_a_brief_answer_keeps_the_cause_the_fix_and_the_workaround(bugkb, base):
    cause = "The root cause is that the keeper seals the ledger before it releases the last lease."
    comments = [
        Comment(text) for text in (cause, "Workaround: restart the lease keeper.", f"Fixed by {PULL}")
    ]
    base.add(
        Bug(id="1", title="Stuck", description=ERROR, comments=comments, status="CLOSED", resolution="FIXED")
    )
    brief = bugkb("lookup", ERROR, "--brief").json
    for facts in (brief["matches"][0], bugkb("show", "1", "--brief").json):
        assert facts["causes"][0]["text"] == cause
        assert facts["fixes"][0]["url"] == PULL
        assert "restart the lease keeper" in facts["workarounds"][0]["text"]
    assert brief["failures"][0]["bug"] == brief["matches"][0]["bug"]["key"] == "local:1"
    assert brief == base.lookup(ERROR, brief=True).to_dict() == base.lookup(ERROR).to_dict(brief=True)
    assert base.get("1", brief=True).to_dict() == bugkb("show", "1", "--brief", "--json").json


@pytest.mark.parametrize("piece", ["word ", "卷", "😀", '"\\', "\x1b\0"])
@pytest.mark.parametrize("times", [10, 16, 60, 190, 5000])
def test_the_sizes_hold_for_any_text(base, piece, times):
    base.add(Bug(id="1", title="Stuck", description=ERROR))
    real, text = base.lookup(ERROR), piece * times
    lists = dict.fromkeys(("components", "versions"), [text] * 50)
    names = dict.fromkeys(
        ("tracker", "id", "url", "title", "status", "resolution", "product", "description"), text
    )
    bug = Bug(**names, **lists, signatures=[Signature(text)] * 50, created="2024-01-01")
    facts = {
        "outcome": text,
        "master": text,
        **dict.fromkeys(("family", "fixed_in"), [text] * 50),
        "fixes": [FamilyChange(text, bug=text)] * 50,
        "causes": [FamilyCause(text, bug=text)] * 50,
        "workarounds": [FamilyWorkaround(text, bug=text)] * 50,
    }
    matches = [replace(real.matches[0], bug=bug, verdict="known", **facts)] * 10
    failures = [replace(real.failures[0], name=text, error=text, bug=text)] * 50
    answer = Answer("known", text, matches, [], [Problem(text, text, text)], failures=failures)
    brief = answer.to_dict(brief=True)
    assert len(json.dumps(brief, indent=2)) < 4000
    assert brief["omitted"] == {
        "failures": 50 - len(brief["failures"]),
        "matches": 10 - len(brief["matches"]),
        "problems": 1,
    }
    assert brief["matches"][0]["workarounds"]
    assert (
        len(json.dumps(brief_bug(bug, replace(base.family_facts("1"), **facts)).to_dict(), indent=2)) < 8000
    )


@pytest.mark.parametrize(("many", "last"), [("known", "new"), ("new", "known")])
def test_the_one_failure_that_differs_is_not_left_out(base, many, last):
    failures = [Failure(f"test {n}", ERROR, None, None, 1, verdict, "local:1") for n, verdict in enumerate([many] * 20 + [last])]  # fmt: skip
    brief = Answer("known", "", [], [], failures=failures).brief()
    assert [brief.failures[at].name for at in (0, 1, -1)] == ["test 0", "test 1", "test 20"]


def closed(schema):
    """The schema, refusing keys that it does not name."""
    shapes = {name: shape | {"additionalProperties": False} for name, shape in schema["$defs"].items()}
    return schema | {"$defs": shapes}


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("answer", ["lookup", "--file", LOG, "--file", "missing.log", "--version", "2.4.6"]),
        ("answer", ["lookup", "--file", LOG, "--explain", "--record", "nightly"]),
        ("answer", ["lookup", "zebras"]),
        ("brief-answer", ["lookup", "--file", LOG, "--brief"]),
        ("bug", ["show", "7210"]),
        ("brief-bug", ["show", "7210", "--brief"]),
        ("draft", ["draft", "--file", LOG]),
        ("replay", ["bot", "--replay", "--limit", "3"]),
        ("ingest", ["ingest", "more.jsonl", "missing.json"]),
        ("failures", ["failures"]),
        ("signatures", ["signatures", LOG]),
        ("check", ["check"]),
        ("eval", ["eval"]),
        ("train", ["train"]),
        ("correction", ["mark", "noise", ERROR]),
    ],
)
def test_real_output_fits_the_schema_key_for_key(bugkb, filled, tmp_path, name, arguments):
    export(tmp_path / "more.jsonl", *invented_tracker(3))
    bugkb("lookup", ERROR, "--record", "earlier")
    printed = bugkb(*arguments, "--json").json
    jsonschema.Draft202012Validator(closed(bugkb("schema", name).json)).validate(printed)
    jsonschema.Draft202012Validator(bugkb("schema").json).validate(printed)


def test_the_schema_is_one_and_refuses_what_is_no_answer(bugkb, filled):
    schema, answer = bugkb("schema").json, bugkb("lookup", ERROR, "--json").json
    jsonschema.Draft202012Validator.check_schema(schema)
    wrong = [
        {},
        answer | {"verdict": "maybe"},
        answer | {"matches": [answer["matches"][0] | {"confidence": "high"}]},
    ]
    assert not any(map(jsonschema.Draft202012Validator(schema).is_valid, wrong))
    assert "choose from answer" in bugkb("schema", "verdicts").err
