"""Runs the table of cases that each module in ingest/logs/tools has here."""

import pkgutil
import re

import pytest

from ingest.logs import extractor, find_signatures, informativeness, tools
from ingest.logs.model import Tool
from tests.logs.reading import CASES, TABLES, scan, texts

MODULES = [getattr(tools, module.name) for module in pkgutil.iter_modules(tools.__path__)]
NESTABLE = {name: case for name, case in CASES.items() if not name.endswith("(only without a prefix)")}
each_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


def counted(signatures):
    return [one.text if one.count == 1 else f"{one.text} ({one.count} times)" for one in signatures]


def test_each_module_has_a_table():
    assert [table.stem for table in TABLES] == [module.__name__.rpartition(".")[2] for module in MODULES]


def test_each_tool_is_listed_once():
    declared = [value for module in MODULES for value in vars(module).values() if isinstance(value, Tool)]
    assert sorted(map(id, declared)) == sorted(map(id, tools.TOOLS))


@each_case
def test_a_text_and_a_file_give_the_signatures(case):
    assert counted(find_signatures(case.log)) == case.signatures
    assert counted(scan(f"{case.log}\n".replace("\n", "\r\n").encode())) == case.signatures


@each_case
def test_reading_every_line_finds_no_more(case, monkeypatch):
    monkeypatch.setattr(extractor, "pick", lambda shapes: list(range(len(shapes))))
    assert counted(find_signatures(case.log)) == case.signatures


@pytest.mark.parametrize("case", NESTABLE.values(), ids=NESTABLE)
def test_a_runner_a_journal_or_a_quotation_changes_nothing(case):
    for prefix in ("2024-04-02T09:00:01.1000000Z ", "Mar 04 10:11:12 node1 shop[812]: ", "> "):
        assert counted(find_signatures(re.sub("(?m)^", prefix, case.log))) == case.signatures


@each_case
def test_the_failed_tests(case):
    outputs = [out for tool in tools.TOOLS if tool.failed_tests for out in tool.failed_tests(f"{case.log}\n")]
    assert [f"{test.name}, line {test.line}" for out in outputs for test in out.tests] == case.failed_tests


@pytest.mark.parametrize(
    "name", ["gradle: A failed task with its inner errors", "builds: CMake", "runtimes: Ruby before 3.4"]
)
def test_the_sample_of_a_joined_record_gives_its_signature_again(name):
    [found] = find_signatures(CASES[name].log)
    assert texts(found.sample) == [found.text]


def test_advice_that_runs_over_several_lines_says_nothing():
    advice = """npm ERR! Fix the upstream dependency conflict, or retry
npm ERR! this command with --force or --legacy-peer-deps
npm ERR! to accept an incorrect (and potentially broken) dependency resolution.
npm ERR! See /root/.npm/eresolve-report.txt for a full report."""
    assert set(map(informativeness, find_signatures(advice))) == {0}
