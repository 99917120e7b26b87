"""Each rule, and each side of each threshold. The model's own opinion is pinned, so a refit changes nothing."""

from datetime import UTC, datetime

import numpy as np
import pytest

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
LIVE = "2024-06-02"

BUGS = [
    Bug(
        id=1,
        title="Lease is lost",
        description=LEASE,
        status="CLOSED",
        resolution="FIXED",
        fixed_in=["2.1.0"],
    ),
    Bug(id=2, title=TITLE, description=STORY),
    Bug(id=3, title="Install stalls", description=f"{HEALTHY}\n{TIMEOUT}"),
]


def filled(path, bystanders):
    rows = [f"{n},Chore {n}x,ledger word{n}x,2024-05-01" for n in range(1000, 1000 + bystanders)]
    path.write_text("\n".join(["id,title,description,created", *rows]))
    base = KnowledgeBase(path.with_suffix(".db"))
    base.ingest(path)
    for bug in BUGS:
        base.add(Bug(**vars(bug) | {"created": datetime(2024, 6, 1, tzinfo=UTC)}))
    return base


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    """Every bug but one says "ledger", so a query with that word has rivals enough."""
    with filled(tmp_path_factory.mktemp("rules") / "bugs.csv", 160) as base:
        yield base


@pytest.fixture
def ask(base, monkeypatch):
    """The first match, when the model gives the best family this chance and the others none."""

    def lookup(chance, text="", *, base=base, before=LIVE, telling=None, features=(), **more):
        with monkeypatch.context() as patch:
            patch.setattr(Odds, "chances", lambda _, s: chance * (np.arange(len(s["log_share"])) == 0))
            real, pinned = Candidate.feature, dict(features)
            patch.setattr(Candidate, "feature", lambda c, name: pinned.get(name, real(c, name)))
            if telling is not None:
                patch.setattr(SeenError, "telling", telling)
            match = base.lookup(text, before=before, **more).matches[0]
        return match.bug.id, match.verdict, round(match.confidence, 3)

    return lookup


def marked(ask, base):
    mark = base.mark("means", "2", TIMEOUT)
    try:
        return ask(0.1, TIMEOUT)
    finally:
        base.undo(mark.id)


def lesser_passage(ask, _):
    chatter = "".join(f"2024-06-01 10:00:00 INFO served tenant{n}y\n" for n in range(80))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Passage, "weight", 0.5)
        return ask(0.4, chatter * 6 + "".join(f"INFO t{n}z\n" for n in range(400)) + LEASE)


EXAMPLES = {
    "few-bugs": (lambda ask, _: ask(0.9, "minimap colours", features={"gist": 0.425}), ("2", "related", 0.119)),
    "word-for-word": (lambda ask, _: ask(0.01, STORY, title=TITLE), ("2", "known", 0.75)),
    "lesser-passage": (lesser_passage, ("1", "related", 0.2)),
    "only-holder": (lambda ask, _: ask(0.3, LEASE, before=None), ("1", "known", 0.75)),
    "named": (lambda ask, _: ask(0.9, "#2"), ("2", "related", 0.5)),
    "marked": (marked, ("2", "known", 0.99)),
    "no-failure": (lambda ask, _: ask(0.8, HEALTHY), ("3", "new", 0.086)),
    "only-stock": (lambda ask, _: ask(0.9, TIMEOUT, features={"gist": 1}), ("3", "generic", 0.25)),
    "unproven": (lambda ask, _: ask(0.9, "ERROR ledger is lost: the tenant has no palette"), ("1", "related", 0.5)),
    "contradiction": (lambda ask, _: ask(0.9, "The ledger too.", title=TITLE[:-1] + "5"), ("2", "related", 0.5)),
    "known": (lambda ask, _: ask(0.9, LEASE), ("1", "known", 0.9)),
    "related": (lambda ask, _: ask(0.01, LEASE), ("1", "related", 0.01)),
    "regression": (lambda ask, _: ask(0.9, LEASE, version="2.1.3"), ("1", "regression", 0.9)),
}  # fmt: skip


def without(monkeypatch, name):
    monkeypatch.setattr(judge, "RULES", [rule for rule in judge.RULES if rule.name != name])


@pytest.mark.parametrize("name", [rule.name for rule in judge.RULES if rule.name != "same-error"])
def test_a_rule_gives_its_example_which_fails_without_it(name, ask, base, monkeypatch):
    example, expected = EXAMPLES[name]
    assert example(ask, base) == expected
    without(monkeypatch, name)
    try:
        assert example(ask, base) != expected
    except IndexError:
        assert name == "named", "only that rule brings a match where there is none"


@pytest.mark.parametrize(("telling", "first"), [(0.5, "1"), (0.49, "2")])
def test_same_error_puts_its_bugs_before_the_rankers_choice(ask, monkeypatch, telling, first):
    monkeypatch.setattr("kb.search.rank.model.Ranker.scores", lambda _, f: ranked(f))
    assert ask(0.4, LEASE, telling=telling, title="Ledger editor")[0] == first
    without(monkeypatch, "same-error")
    assert ask(0.4, LEASE, telling=telling, title="Ledger editor")[0] == "2"


def test_the_known_bug_goes_before_one_that_a_rule_put_first(ask, monkeypatch):
    monkeypatch.setattr("kb.search.rank.model.Ranker.scores", lambda _, f: ranked(f))
    report = {"title": "Editor freezes on minimap drag", "text": f"It printed this:\n{LEASE}"}
    assert ask(0.9, **report) == ("2", "known", 0.9)
    assert ask(0.7, **report)[:2] == ("1", "related")


def test_the_only_holder_of_a_logs_error_is_known_too(ask):
    log = f"2024-06-01 10:00:00 INFO ledger starts\n2024-06-01 10:00:01 {LEASE}"
    assert ask(0.3, log, before=None) == ("1", "known", 0.76)


@pytest.mark.parametrize("stale", [True, False])
def test_same_error_leaves_a_short_log_to_the_ranker_unless_the_base_is_stale(base, monkeypatch, stale):
    monkeypatch.setattr("kb.search.rank.model.Ranker.scores", lambda _, f: -5.0 * (f["same_error"] > 0))
    monkeypatch.setattr("kb.search.judge.rules.is_stale", lambda view: stale)
    log = f"2024-06-01 10:00:00 INFO editor minimap starts\n2024-06-01 10:00:01 {LEASE}"
    assert (base.lookup(log).matches[0].bug.id == "1") == stale


def ranked(features):
    """Likeness of titles first, and the error second."""
    return 20 * features["title_title"] + 2 * (features["same_error"] > 0)


@pytest.mark.parametrize(
    ("query", "related", "known"),
    [
        (REPORT, 0.12, 0.75),
        (
            {"text": "The ledger editor hangs when I drag.\nIt is the minimap, over a folded region."},
            0.12,
            0.75,
        ),
        ({"text": f"2024-06-01 10:00:00 INFO ledger starts\n2024-06-01 10:00:01 {LEASE}"}, 0.107, 0.76),
        ({"title": REPORT["title"]}, 0.089, 0.78),
        ({"text": LEASE}, 0.095, 0.75),
    ],
    ids=["report", "text", "log", "title", "error"],
)
def test_related_and_known_start_at_their_thresholds(ask, query, related, known):
    weak = {"same_error": 0.4, "same_cause": 0.4}
    verdicts = [
        ask(chance, **query, features=weak)[1] for chance in (related - 0.002, related, known - 0.002, known)
    ]
    assert verdicts == ["new", "related", "related", "known"]


@pytest.mark.parametrize(("telling", "verdict"), [(0.29, "generic"), (0.3, "known")])
def test_a_stock_line_ends_at_its_threshold(ask, telling, verdict):
    assert ask(0.9, LEASE, telling=telling)[1] == verdict


@pytest.mark.parametrize(("telling", "stale", "live"), [(0.49, "new", "new"), (0.5, "known", "related")])
def test_a_telling_error_starts_at_its_threshold(ask, telling, stale, live):
    pinned = {"telling": telling, "features": {"same_cause": 0, "same_rare_cause": 0}}
    assert [ask(0.01, LEASE, before=before, **pinned)[1] for before in (None, LIVE)] == [stale, live]


@pytest.mark.parametrize(("explained", "verdict"), [(0.49, "related"), (0.5, "known")])
def test_the_only_holder_must_explain_half_of_the_errors(ask, explained, verdict):
    assert (
        ask(0.3, LEASE, before=None, features={"errors_explained": explained, "same_rare_cause": 0})[1]
        == verdict
    )


def test_a_log_without_errors_is_related_to_a_bug_that_has_none_either(ask, base_of):
    base = base_of(Bug(id=1, title="Shards warm twice", description=HEALTHY))
    assert ask(0.8, HEALTHY, base=base, features={"gist": 1})[:2] == ("1", "related")


def test_the_only_holder_is_found_under_a_callers_prefix(ask):
    wrapped = LEASE.replace("ERROR", "ERROR reconcile failed: keeping volumes:")
    assert ask(0.3, wrapped, before=None) == ("1", "known", 0.75)


@pytest.mark.parametrize(("likeness", "verdict"), [(0.14, "related"), (0.15, "known")])
def test_some_likeness_of_errors_is_proof_enough(ask, likeness, verdict):
    features = dict.fromkeys(("same_error", "same_cause", "error_quoted"), 0) | {"reworded_error": likeness}
    assert ask(0.9, LEASE, features=features)[1] == verdict


@pytest.mark.parametrize(("conflict", "verdict"), [(0.3, "known"), (0.31, "related")])
def test_a_conflict_counts_from_its_threshold(ask, conflict, verdict):
    assert ask(0.9, LEASE, features={"conflicting_error": conflict})[1] == verdict


@pytest.mark.parametrize(("cosine", "verdict"), [(0.97, "known"), (0.96, "new")])
def test_a_copy_has_hardly_a_word_of_its_own(ask, monkeypatch, cosine, verdict):
    real = features.word_features
    monkeypatch.setattr(features, "word_features", lambda c: real(c) | {"whole": np.full(len(c.ids), cosine)})
    assert ask(0.01, STORY, title=TITLE)[1] == verdict


@pytest.mark.parametrize(("bystanders", "confidence"), [(73, 0.25), (148, 0.9)])
def test_few_bugs_are_fewer_than_150(ask, tmp_path, bystanders, confidence):
    with filled(tmp_path / "bugs.csv", bystanders) as base:
        assert ask(0.9, "ledger", base=base, features={"gist": 0, "body_body": 0})[2] == confidence


def test_an_explanation_follows_the_query_from_its_reading_to_the_verdict(base):
    plain, answer = (base.lookup(LEASE, version="2.1.3", explain=explain) for explain in (False, True))
    explanation = answer.to_dict()["explanation"]
    (query,), reasons = explanation["queries"], explanation["matches"][0]
    assert answer.to_dict() == plain.to_dict() | {"explanation": explanation}
    assert (query["kind"], len(query["errors"]), "arbiter" in query["terms"]) == ("error", 1, True)
    assert {source["name"]: source["bugs"] for source in query["sources"]}["the same error"] == ["local:1"]
    assert reasons["bug"] == "local:1" and sum(part["contribution"] for part in reasons["ranking"]) > 0
    assert any(part["feature"].startswith("lead_over") for part in reasons["confidence"])
    steps = [(r["name"], r["verdict_after"]) for r in explanation["rules"] if r["bug"] == "local:1"]
    assert steps[-2:] == [("known", "known"), ("regression", "regression")]
    assert explanation["rules"][-1]["after"] == answer.matches[0].confidence
