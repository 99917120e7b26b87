"""The cues only save time. Each pattern is spelled out here, to prove that its cues find what it reads."""

import ast
import inspect
import re
from dataclasses import replace
from functools import cache

import pytest

from ingest.logs import cues, masks, tools
from ingest.logs.model import RecordKind, Tool
from ingest.logs.records import _NEXT_RECORD, read_line
from ingest.logs.shapes import line_shapes
from ingest.logs.vocabulary import Lazy
from tests.logs.spelling import spellings
from tests.logs.tools.test_tables import MODULES

WORDS = "the shelf holds nothing"
"""Could follow a level or a lead-in, and holds no cue."""
ONLY_WITHIN_A_TRACE = (RecordKind.FRAME, RecordKind.INNER_END, RecordKind.RACE_SECOND_ACCESS)
"""Once a trace has begun, every line is read. The tables of cases show that each kind of trace does begin."""
WITHOUT_CUE = re.compile(
    r"• \[[A-Z]+\] "  # Ginkgo puts "seconds" on the same line.
    r"|=== k+ ==="  # The headings that pytest really prints have cues.
    r"|K::Kk* \("  # An exception of Rails is missed unless its type or message has a failure word.
    r"|\bA[/ ]"  # As a cue, logcat's level A would slow every scan. Its messages name a signal.
    r"|INFO Run "  # GitHub Actions gives the heading of a script no level.
    r"|исключение|例外|异常"  # .NET names an exception's type next.
)
"""These forms are known to have no cue, mostly since a cue must be a word in ASCII."""
MASKED_IN_CONTEXT = [
    *(f"{word}{joint}id: a7k2pq9" for word in masks._ID_HOLDERS for joint in ("", " ", "_", "-")),
    *("a.php on line 3", "on endpoint brave_ada (", "SELinux is preventing /usr/sbin/shopd"),
    *("/opt/shop/a.so", "V1StGXR8_Z5jdHi6B-myT", "db.example.com", "deadbeef12", "shop-a1b2c"),
    *("shop-master-0", "a1b2c3xyz"),
]
"""Some masks change a text only if its neighbours or its letters fit, which no spelling makes sure of."""
each_module = pytest.mark.parametrize("module", MODULES, ids=lambda module: module.__name__)


def lines_of(module):
    """Lines for each pattern that a module holds or declares, and for each plain text in its source."""
    patterns = []
    for value in vars(module).values():
        for item in value if isinstance(value, tuple) else [value]:
            if isinstance(item, Lazy):
                patterns.append(item.source)
            elif isinstance(item, Tool):
                patterns += [rule.pattern for rule in (*item.prefixes, *item.markers)]
                patterns += [*item.lead_ins, *item.diagnostics, *item.states, *item.crashes]
    constants = (
        node.value
        for node in ast.walk(ast.parse(inspect.getsource(module)))
        if isinstance(node, ast.Constant)
    )
    texts = [text for text in constants if isinstance(text, str)]
    texts += [text for pattern in patterns for text in spellings(pattern)]
    lines = {text for text in texts if "\n" not in text}
    return lines | {f"{line}{WORDS}" if line.endswith(" ") else f"{line} {WORDS}" for line in lines}


def needs_cue(line):
    records = read_line(line.encode())
    return any(record.kind not in ONLY_WITHIN_A_TRACE for record in records) and not WITHOUT_CUE.search(line)


def unpicked(lines):
    return sorted(line for line in lines if needs_cue(line) and not cues.pick(line_shapes(line.encode())))


@each_module
@pytest.mark.parametrize("prefix", ["", "2024-04-02 09:00:01 INFO "], ids=["bare", "quiet"])
def test_every_line_that_a_tool_can_read_holds_a_cue(module, prefix):
    assert unpicked(prefix + line for line in lines_of(module)) == []


def test_a_forgotten_cue_is_noticed(monkeypatch):
    forgetful = [replace(tool, cues={}) if tool is tools.ansible.ANSIBLE else tool for tool in tools.TOOLS]
    monkeypatch.setattr(cues, "TOOLS", forgetful)
    monkeypatch.setattr(cues, "_prefilter", cache(cues._Prefilter))
    assert {"TASK [kkk]", "RUNNING HANDLER [kkk] *", "...ignoring"} <= {*unpicked(lines_of(tools.ansible))}


@pytest.mark.parametrize("join", tools.declared("joins"), ids=lambda join: join.opening)
def test_a_join_names_every_character_with_which_its_line_can_end(join):
    endings = {text[-1] for text in spellings(join.opening) if re.search(join.opening, text)}
    assert endings and (not join.last or endings <= set(join.last))


@pytest.mark.parametrize("start", tools.declared("record_starts"))
def test_every_start_of_a_record_is_looked_for(start):
    lines = [f"{before} {text}" for text in spellings(start) for before in ("refused", "refused.")]
    starts = {line: found.end() for line in lines if (found := re.search(f" (?={start})", line))}
    assert starts and all(_NEXT_RECORD.re.match(line, at - 1) for line, at in starts.items())


@pytest.mark.parametrize("rule", [*masks.PHRASE_MASKS, *masks.WORD_MASKS], ids=lambda rule: rule.name)
def test_every_text_that_a_mask_changes_holds_its_cue(rule):
    condition = "SELinux is preventing it " if rule.name == "selinux-alert" else ""
    texts = [condition + text for text in (*spellings(rule.pattern.source), *MASKED_IN_CONTEXT)]
    masked = {text: rule.pattern.re.sub(rule.replacement, text) for text in texts}
    assert any(text != result for text, result in masked.items())
    assert {text: masks._apply((rule,), text) for text in texts} == masked
