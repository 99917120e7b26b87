"""What the import contracts in pyproject.toml cannot see: SQL that is written outside the store."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SQL = re.compile(
    r"\bSELECT\s.*\bFROM\b|^SELECT\s|\b(INSERT|REPLACE) (OR \w+ )?INTO\b|\bUPDATE\s.*\sSET\b|\bDELETE FROM\b"
    r"|\b(CREATE|ALTER|DROP) (\w+ )?(TABLE|INDEX|VIEW|TRIGGER)\b|^PRAGMA\s",
    re.DOTALL,
)


def sql_in(source):
    texts = (node.value for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Constant))
    return [text for text in texts if isinstance(text, str) and SQL.search(text)]


@pytest.mark.parametrize(
    "source", ['f"SELECT {names} FROM bugs"', '"INSERT OR IGNORE INTO t VALUES (1)"', '"PRAGMA quick_check"']
)
def test_sql_is_recognised(source):
    assert sql_in(source)


def test_sql_stands_only_in_the_store_and_the_index():
    modules = (path.relative_to(ROOT) for top in ("kb", "ingest") for path in (ROOT / top).rglob("*.py"))
    others = [path for path in modules if path.parts[:2] not in {("kb", "store"), ("kb", "index")}]
    assert {str(path): found for path in others if (found := sql_in((ROOT / path).read_text("utf-8")))} == {}
