import json
import shutil
from pathlib import Path

import pytest

from ingest import facts, logs, redact
from kb import Bug, KnowledgeBase
from kb.index.document import INDEX_VERSION
from kb.intake import rules
from kb.store.migrations import FORMAT_VERSION
from tests.fixtures import make
from tests.store.making import ERROR, family

FIXTURES = Path(__file__).parents[1] / "fixtures"


def holds(found, expected):
    """Later releases may add keys."""
    if isinstance(expected, dict):
        return all(holds(found[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(holds, found, expected))
    return found == expected


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_database_of_every_format_opens_whole(tmp_path, version):
    make.write(tmp_path)
    shutil.copytree(FIXTURES, tmp_path, dirs_exist_ok=True)  # A released format's files take precedence.
    expected = json.loads((tmp_path / f"format-{version}.json").read_text())
    with KnowledgeBase(tmp_path / f"format-{version}.db") as base:
        assert holds([bug.to_dict() for bug in base.bugs()], expected["bugs"])
        assert holds([correction.to_dict() for correction in base.corrections()], expected["corrections"])
        report = base.check()
        assert report.faults == [], "a change of the index or the rules must raise its version"
        assert [source.label for source in report.sources] == ["bugs.example.com"]
        if report.outdated_rules:
            base.reindex()
        assert base.lookup(ERROR).matches[0].bug.id == "1"
        assert base.add(Bug(tracker="bugs.example.com", id=5, title="Again")).skipped == {"forgotten bugs": 1}
        assert base.reindex() == len(expected["bugs"])
        assert (family(base, 1), base.check().faults) == ({"1", "2"}, [])


def test_the_recorded_rule_versions_are_those_of_the_rules():
    today = {"facts": facts.RULES_VERSION, "signatures": logs.RULES_VERSION, "index": INDEX_VERSION}
    assert today | {"secrets": redact.RULES_VERSION} == rules.TODAY
