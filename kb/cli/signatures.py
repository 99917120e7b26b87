"""`bugkb signatures`."""

import os
from collections.abc import Sequence

import click

from kb import File, read_signatures
from kb.cli import stdin
from kb.cli.options import TextCommand, file_option, json_option, opened
from kb.cli.progress import progress_bar
from kb.cli.status import Status
from kb.cli.terminal import say, say_json, warn
from kb.render.terminal_reports import masking_steps, signature_lines


@click.command(cls=TextCommand)
@click.argument("words", nargs=-1, metavar="[PATH... | TEXT]")
@file_option
@click.option("--explain", is_flag=True, help="Show which rule did what.")
@json_option
@click.option("--db", metavar="PATH", help="Leave out what this database has marked as noise.")
def signatures(
    words: tuple[str, ...], files: tuple[str, ...], explain: bool, as_json: bool, db: str | None
) -> Status:
    """Print the distinct errors in any input.

    What varies between runs is masked. Without an argument or --file, it reads standard input.
    """
    noise = _noise(db) if db else set()
    text, sources = _input(words, files)
    with progress_bar("Reading logs", in_bytes=True) as progress:
        report = read_signatures(text, sources, progress=progress)
    found = [signature for signature in report.signatures if signature.text not in noise]
    for problem in report.problems:
        warn(problem)
    if as_json:
        say_json([s.to_dict() | ({"steps": masking_steps(s)} if explain else {}) for s in found])
    elif found:
        say(signature_lines(found, explain))
    else:
        warn("no errors found")
    return Status.PARTLY if report.problems else Status.DONE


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
