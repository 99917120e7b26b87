"""Ways to read a log in a test, and the tables of cases in tools/."""

import io
import re
from pathlib import Path
from typing import NamedTuple

from ingest.logs import Scanner, find_signatures

TABLES = sorted(Path(__file__).with_name("tools").glob("*.txt"))


class Case(NamedTuple):
    log: str
    signatures: list[str]
    failed_tests: list[str]


def texts(text):
    return [signature.text for signature in find_signatures(text)]


def scan_stream(stream, file="a.log"):
    scanner = Scanner()
    scanner.feed(stream, file)
    return scanner.signatures()


def scan(data):
    return scan_stream(io.BytesIO(data))


def cases_in(table):
    """A case is "#### name", a log, "=> signature" for each signature and "=! name, line N" for each test."""
    cases = {}
    for name, body in re.findall(r"(?ms)^#### ([^\n]+)\n(.*?)(?=^#### |\Z)", table.read_text("utf-8")):
        assert name not in cases
        signatures = [text for text in re.findall(r"(?m)^=> (.*)", body) if text != "nothing"]
        cases[name] = Case(body[: body.index("\n=> ")], signatures, re.findall(r"(?m)^=! (.*)", body))
    return cases


CASES = {f"{table.stem}: {name}": case for table in TABLES for name, case in cases_in(table).items()}
