"""`bugkb signatures`."""

import os
from collections.abc import Iterator, Sequence

import click

from ingest.model import Signature
from kb.cli import stdin
from kb.cli.answer_view import place
from kb.cli.options import TextCommand, file_option, json_option, opened
from kb.cli.progress import progress_bar
from kb.cli.status import Status
from kb.cli.terminal import one_line, say, say_json, styled, warn
from kb.results import File

_LONGEST_LINE = 1000
_Steps = Sequence[dict[str, str]]


@click.command(cls=TextCommand)
@click.argument("words", nargs=-1, metavar="[PATH... | TEXT]")
@file_option
@click.option("--explain", is_flag=True, help="Show which rule did what.")
@json_option
@click.option("--db", metavar="PATH", help="Leave out what this database has marked as noise.")
def signatures(
    words: tuple[str, ...], files: tuple[str, ...], explain: bool, as_json: bool, db: str | None
) -> Status:
    """Print the errors in any input, with their variable parts masked.

    Without an argument or --file, it reads standard input.
    """
    from kb.search.read.query import Hints
    from kb.search.read.request import read_request

    noise = _noise(db) if db else set()
    text, sources = _input(words, files)
    with progress_bar("Reading logs", in_bytes=True) as progress:
        question = read_request(text, "", Hints(), sources, progress=progress)
    found = [(s, _steps(s) if explain else []) for s in question.signatures if s.text not in noise]
    for problem in question.files.problems:
        warn(problem)
    if as_json:
        say_json([s.to_dict() | ({"steps": steps} if explain else {}) for s, steps in found])
    elif found:
        say(line for signature, steps in found for line in _lines(signature, steps, explain))
    else:
        warn("no errors found")
    return Status.PARTLY if question.files.problems else Status.DONE


def _input(words: Sequence[str], files: Sequence[str]) -> tuple[str, list[File]]:
    if list(words) == ["-"] or not (words or files):
        text, streams = stdin.read()
        return text, [*streams, *files]
    if any(map(os.path.exists, words)):
        return "", [*words, *files]
    return " ".join(words), [*files]


def _noise(db: str) -> set[str | None]:
    with opened(db) as base:
        return {correction.signature for correction in base.corrections() if correction.kind == "noise"}


def _steps(signature: Signature) -> _Steps:
    from ingest.logs import explain_signature

    return [step.to_dict() for step in explain_signature(signature).steps]


def _lines(signature: Signature, steps: _Steps, explain: bool) -> Iterator[str]:
    where = styled(f"[{place(signature.file, signature.line)}]", dim=True)
    yield f"{signature.count:>5}x  {styled(one_line(signature.text, _LONGEST_LINE), bold=explain)}  {where}"
    if explain:
        rows = [("as written", signature.sample), *((step["rule"], step["text"]) for step in steps)]
        room = max(len(rule) for rule, _ in rows)
        for rule, text in rows:
            yield f"        {styled(rule.ljust(room), dim=True)}  {one_line(text, _LONGEST_LINE)}"
        yield ""
