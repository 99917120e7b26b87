"""Each rule, and each side of each threshold. The models' opinions are pinned, so a refit changes nothing."""

import io
from datetime import UTC, datetime
from itertools import product
from uuid import uuid4

import numpy as np
import pytest

from ingest.logs import informativeness
from kb import Bug, KnowledgeBase
from kb.search import judge
from kb.search.judge.case import Candidate
from kb.search.judge.odds import Odds
from kb.search.rank import features
from kb.search.retrieve.passages import Passage
from kb.search.retrieve.seen_errors import SeenError

LEASE = "ERROR cannot renew lease for volume ledger: quorum token was revoked by the arbiter"
TIMEOUT = "error: timed out waiting for the condition"
STORY = (
    "The editor freezes when a folded region is dragged across the minimap.\nIt takes a minute to recover."
)
HEALTHY = "\n".join(f"2024-06-01 10:00:0{n} INFO ledger warmed shard{n}" for n in range(3))
TITLE = "Editor freezes on minimap drag in 3.4"
REPORT = {"title": "Dragging the minimap hangs the ledger editor", "text": "It hangs on a folded region."}

FIXED = {"status": "CLOSED", "resolution": "FIXED", "fixed_in": ["2.1.0"]}
BUGS = [
    Bug(id=1, title="Lease is lost", description=LEASE, last_good=["2.0.2"], **FIXED),
    Bug(id=2, title=TITLE, description=STORY, versions=["3.4.0"], status="CLOSED", resolution="WONTFIX"),
    Bug(id=3, title="Install stalls", description=f"{HEALTHY}\n{TIMEOUT}"),
]


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    with KnowledgeBase(tmp_path_factory.mktemp("rules") / "bugs.db") as base:
        for bug in BUGS:
            base.add(Bug(**vars(bug) | {"created": datetime(2024, 6, 1, tzinfo=UTC)}))
        yield base


@pytest.fixture
def ask(base, monkeypatch):
    """The first match, when its standing gives the best family one chance, and a shared error another."""

    def lookup(by_standing, text="", *, by_failure=0.0, base=base, telling=0.7, features=(), **more):
        def chances(_, signals):
            if "log_share" not in signals:
                return by_failure(signals) if callable(by_failure) else by_failure
            return by_standing * (np.arange(len(signals["log_share"])) == 0)

        with monkeypatch.context() as patch:
            patch.setattr(Odds, "chances", chances)
            real, pinned = Candidate.feature, dict(features)
            patch.setattr(Candidate, "feature", lambda c, name: pinned.get(name, real(c, name)))
            patch.setattr(
                SeenError, "telling", property(lambda e: min(informativeness(e.signature), telling))
            )
            match = base.lookup(text, **more).matches[0]
        return match.bug.id, match.verdict, round(match.confidence, 3)

    return lookup


def marked(ask, base):
    mark = base.mark("means", "2", TIMEOUT)
    try:
        return ask(0.1, TIMEOUT)
    finally:
        base.undo(mark.id)


def lesser_passage(ask, _):
    names = ["".join(letters) for letters in product("bcdfghjk", repeat=3)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Passage, "weight", 0.5)
        return ask(0.4, "".join(f"INFO served {name}\n" for name in names) + LEASE)


def name_alone(ask, _):
    return ask(0.9, files=failed("minimap drag"), features={"title_title": 0})


def beside(base, description):
    other = KnowledgeBase(base.path.with_name(f"{uuid4()}.db"))
    other.add(Bug(id=1, title="Lease is lost", description=description))
    return other


def identified(ask, base):
    with beside(base, f"Quorum is lost.\n\n{base.draft(LEASE).id_line}") as other:
        return ask(0.01, LEASE, base=other)


def other_failure(ask, base):
    trace = "java.lang.AssertionError\n at com.example.Is.same(Is.java:1)\n at com.example.Is.all(Is.java:2)"
    with beside(base, f"{trace}\n\nbugkb-id: abcdefghijkl") as other:
        return ask(0.9, trace, base=other, by_failure=0.9)


def failed(name):
    test = f'<testsuite><testcase name="{name}"><failure>AssertionError</failure></testcase></testsuite>'
    return io.BytesIO(test.encode())


def about_the_test(ask, base):
    with KnowledgeBase(base.path.with_name("tests.db")) as own:
        own.add(Bug(id=4, title="CartTest.testSumsItems is flaky", status="NEW"))
        return ask(0.1, files=failed("com.example.CartTest.testSumsItems"), base=own)


def marked_test(ask, base):
    mark = base.mark("test", "3", "minimap drag")
    try:
        return ask(0.1, files=failed("minimap drag"))
    finally:
        base.undo(mark.id)


def symptom(_, base):
    return [
        match.bug.id for match in base.lookup(f"2024-06-01 10:00:00 INFO minimap drag\n{TIMEOUT}").matches
    ]


EXAMPLES = {
    "same-failure": (lambda ask, _: ask(0.1, LEASE, by_failure=0.8), ("1", "known", 0.8)),
    "main-error": (lambda ask, _: ask(0.1, f"{HEALTHY}\n{LEASE}", telling=0.8), ("1", "known", 0.75)),
    "word-for-word": (lambda ask, _: ask(0.01, STORY, title=TITLE), ("2", "known", 0.8)),
    "lesser-passage": (lesser_passage, ("1", "related", 0.2)),
    "name-alone": (name_alone, ("2", "related", 0.45)),
    "about-the-test": (about_the_test, ("4", "known", 0.75)),
    "marked-test": (marked_test, ("3", "known", 0.99)),
    "symptom": (symptom, ["3"]),
    "named": (lambda ask, _: ask(0.9, "#2"), ("2", "related", 0.5)),
    "marked": (marked, ("2", "known", 0.99)),
    "identified": (identified, ("1", "known", 0.99)),
    "other-failure": (other_failure, ("1", "related", 0.5)),
    "no-failure": (lambda ask, _: ask(0.8, HEALTHY), ("3", "new", 0.096)),
    "only-stock": (lambda ask, _: ask(0.9, TIMEOUT), ("3", "generic", 0.25)),
    "unproven": (lambda ask, _: ask(0.9, "ERROR ledger is lost: the tenant has no palette"), ("1", "related", 0.5)),
    "contradiction": (lambda ask, _: ask(0.9, "The ledger too.", title=TITLE[:-1] + "5"), ("2", "related", 0.5)),
    "known": (lambda ask, _: ask(0.9, LEASE), ("1", "known", 0.9)),
    "related": (lambda ask, _: ask(0.01, LEASE), ("1", "related", 0.01)),
    "older-release": (lambda ask, _: ask(0.9, LEASE, version="2.0.1"), ("1", "related", 0.9)),
    "distant-release": (lambda ask, _: ask(0.9, **REPORT, version="3.8.0"), ("2", "related", 0.9)),
    "regression": (lambda ask, _: ask(0.9, LEASE, version="2.1.3"), ("1", "regression", 0.9)),
}  # fmt: skip


def without(monkeypatch, name):
    monkeypatch.setattr(judge, "RULES", [rule for rule in judge.RULES if rule.name != name])


@pytest.mark.parametrize("name", [rule.name for rule in judge.RULES])
def test_a_rule_gives_its_example_which_fails_without_it(name, ask, base, monkeypatch):
    example, expected = EXAMPLES[name]
    assert example(ask, base) == expected
    without(monkeypatch, name)
    try:
        assert example(ask, base) != expected
    except IndexError:
        assert name == "named", "only that rule brings a match where there is none"


def by_titles(_, features):
    return 20 * features["title_title"] + 2 * (features["same_error"] > 0)


@pytest.mark.parametrize(("by_failure", "first"), [(0.5, "1"), (0.49, "2")])
def test_a_likely_failure_goes_before_the_rankers_choice(ask, monkeypatch, by_failure, first):
    monkeypatch.setattr("kb.search.rank.model.Ranker.scores", by_titles)
    assert ask(0.4, f"It says\n{LEASE}", by_failure=by_failure, title="Minimap drag")[0] == first


@pytest.mark.parametrize(("gap", "first"), [(0.09, "2"), (0.11, "1")])
def test_the_ranker_chooses_among_bugs_that_the_errors_cannot_tell_apart(
    ask, base_of, monkeypatch, gap, first
):
    base = base_of(
        Bug(id=1, title="Lease is lost", description=LEASE, created="2012-01-01"),
        Bug(id=2, title="Lease is lost", description=f"{TIMEOUT}\n{LEASE}", created="2024-06-01"),
    )
    monkeypatch.setattr("kb.search.rank.model.Ranker.scores", lambda _, f: f["same_error"] * (9 - f["age"]))
    assert ask(0.1, LEASE, base=base, by_failure=lambda s: 0.7 - gap * (s["late_in_the_bug"] > 0))[0] == first


@pytest.mark.parametrize(
    ("query", "known"),
    [
        (REPORT, 0.8),
        ({"text": "The ledger editor hangs when I drag.\nIt is the minimap, over a folded region."}, 0.8),
        ({"title": REPORT["title"]}, 0.8),
        ({"text": f"2024-06-01 10:00:00 INFO ledger starts\n2024-06-01 10:00:01 {LEASE}"}, 0.75),
        ({"text": LEASE}, 0.75),
    ],
    ids=["report", "text", "title", "log", "error"],
)
def test_related_and_known_start_at_their_thresholds(ask, query, known):
    weak = {"same_error": 0.4, "same_cause": 0.4, "holds_all_words": 0}
    verdicts = [ask(chance, **query, features=weak)[1] for chance in (0.118, 0.12, known - 0.002, known)]
    assert verdicts == ["new", "related", "related", "known"]


def test_the_first_bug_is_related_if_it_has_every_word(ask):
    assert [ask(0.01, words)[1] for words in ("folded minimap", "folded laundry")] == ["related", "new"]


@pytest.mark.parametrize(("telling", "verdict"), [(0.29, "generic"), (0.3, "known")])
def test_a_stock_line_ends_at_its_threshold(ask, telling, verdict):
    assert ask(0.9, LEASE, telling=telling)[1] == verdict


@pytest.mark.parametrize(("telling", "verdict"), [(0.49, "related"), (0.5, "known")])
def test_only_a_telling_error_is_proof_by_itself(ask, telling, verdict):
    assert ask(0.2, LEASE, by_failure=0.9, telling=telling)[1] == verdict


def test_a_log_without_errors_is_related_to_a_bug_that_has_none_either(ask, base_of):
    base = base_of(Bug(id=1, title="Shards warm twice", description=HEALTHY))
    assert ask(0.8, HEALTHY, base=base)[:2] == ("1", "related")


def test_a_log_that_names_an_exception_is_not_taken_for_healthy(ask, base_of):
    line = "2024-06-01 10:00:00 INFO shard is rebuilt after java.io.IOException: ledger stream ended early"
    base = base_of(Bug(id=1, title="Shards are rebuilt", description=f"{line}\n{LEASE}"))
    assert ask(0.4, line, base=base)[:2] == ("1", "related")


@pytest.mark.parametrize(("conflict", "verdict"), [(0.3, "known"), (0.31, "related")])
def test_a_conflict_counts_from_its_threshold(ask, conflict, verdict):
    assert ask(0.9, LEASE, features={"conflicting_error": conflict})[1] == verdict


@pytest.mark.parametrize(("cosine", "verdict"), [(0.97, "known"), (0.96, "related")])
def test_a_copy_has_hardly_a_word_of_its_own(ask, monkeypatch, cosine, verdict):
    real = features.word_features
    monkeypatch.setattr(features, "word_features", lambda c: real(c) | {"whole": np.full(len(c.ids), cosine)})
    assert ask(0.01, STORY, title=TITLE)[1] == verdict


def test_an_explanation_follows_the_query_from_its_reading_to_the_verdict(base):
    plain, answer = (base.lookup(LEASE, version="2.1.3", explain=explain) for explain in (False, True))
    explanation = answer.to_dict()["explanation"]
    (query,), reasons = explanation["queries"], explanation["matches"][0]
    assert answer.to_dict() == plain.to_dict() | {"explanation": explanation}
    assert (query["kind"], len(query["errors"]), "arbiter" in query["terms"]) == ("error", 1, True)
    assert {source["name"]: source["bugs"] for source in query["sources"]}["the same error"] == ["local:1"]
    assert reasons["bug"] == "local:1" and sum(part["contribution"] for part in reasons["ranking"]) > 0
    assert "errors_explained" in [part["feature"] for part in reasons["confidence"]]
    steps = [(r["name"], r["verdict_after"]) for r in explanation["rules"] if r["bug"] == "local:1"]
    assert steps[-2:] == [("known", "known"), ("regression", "regression")]
    assert explanation["rules"][-1]["after"] == answer.matches[0].confidence
