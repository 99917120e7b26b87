import re
from datetime import UTC, datetime

import pytest

from kb import Bug, KnowledgeBase


@pytest.fixture(scope="module")
def base(shared, tmp_path_factory):
    with KnowledgeBase(tmp_path_factory.mktemp("reports") / "bugs.db") as base:
        assert base.ingest(sorted(shared.glob("reports/0*.txt"))).added == 5
        base.add(Bug(id=1, title="Tooltip of the theme picker is cut off", created=datetime.now(UTC)))
        yield base


def test_the_netnamespace_error_from_another_host_is_known(base):
    sample = next(s.sample for s in base.get("1487959").signatures if "netnamespaces" in s.text)
    message = re.search(r"error: Removing.*not found", sample)[0]
    answer = base.lookup(f"Feb 11 03:04:05 master-7.example.com oc[4411]: {message}")
    match = answer.matches[0]
    assert (answer.verdict, match.bug.id, match.advisories) == ("known", "1487959", ["RHSA-2017:3188"])
    assert [fix.url.rsplit("/", 1)[1] for fix in match.fixes] == ["5530"]


@pytest.mark.parametrize(
    "opening", ["failed to wait for bootstrapping to complete: ", "Bootstrap failed to complete: ", ""]
)
def test_the_bootstrap_timeout_alone_is_generic(base, opening):
    assert base.lookup(f"{opening}timed out waiting for the condition").verdict == "generic"


def test_a_healthy_log_is_new(base):
    assert (
        base.lookup(
            'level=info msg="Waiting up to 30m0s for bootstrapping to complete..."\nlevel=info msg="Install complete!"'
        ).verdict
        == "new"
    )


def test_a_later_releases_kubelet_log_finds_the_cni_bug(base, shared):
    match = base.lookup(files=[shared / "samples/logs/journald-kubelet-4.18.log"]).matches[0]
    assert match.bug.id == "1920483"
    assert "CNI configuration" in match.evidence[0].query


def test_no_unrelated_real_log_is_known(base, shared):
    for log in shared.glob("samples/logs/*.log"):
        if log.name.startswith(("java", "python", "go-", "ansible")):
            assert base.lookup(files=[log]).verdict == "new", log.name


@pytest.mark.parametrize(("words", "number"), [("netnamespace not found", "1487959"), ("rtl8139", None)])
def test_a_few_typed_words_are_not_nothing_known(base, words, number):
    answer = base.lookup(words)
    assert (answer.verdict, answer.matches[0].bug.id) == ("related", number)
