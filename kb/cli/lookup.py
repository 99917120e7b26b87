"""`bugkb lookup`."""

import os
from collections.abc import Sequence
from typing import Any

import click

from kb import File
from kb.cli import stdin
from kb.cli.options import TextCommand, db_option, file_option, json_option, opened
from kb.cli.progress import progress_bar
from kb.cli.status import Status
from kb.cli.terminal import say_either, warn
from kb.render.terminal import plain
from kb.render.terminal_answer import answer_lines

_LISTED_ON_TERMINAL, _LISTED_AS_DATA = 5, 10


@click.command(cls=TextCommand)
@click.argument("words", nargs=-1, metavar="[TEXT]")
@click.option("--title", default="", help="The title of the report, or of the one to be filed.")
@file_option
@click.option("--baseline", multiple=True, metavar="PATH", help="Logs of a healthy run, to discount.")
@click.option("--bug", metavar="REF", help="Look up a stored bug's own report, leaving that bug out.")
@click.option("--product", help="A hint; it hides no bug.")
@click.option("--component", help="A hint; it hides no bug.")
@click.option("--version", help="The version that failed, which tells `known` from `regression`.")
@click.option("--before", metavar="TIME", help="Hide the bugs filed at or after this time (ISO 8601).")
@click.option("--exclude", metavar="REF", help="Leave this bug out.")
@click.option(
    "--limit", type=click.IntRange(1), metavar="N", help="Most matches: 5, or 10 as JSON or Markdown."
)
@json_option
@click.option("--markdown", is_flag=True, help="Print a comment that is ready to post.")
@click.option("--brief", is_flag=True, help="Print JSON of at most 4 KB, for programs.")
@click.option("--explain", is_flag=True, help="Also show how the answer came about.")
@click.option("--exit-code", is_flag=True, help="Exit with 3 for `known` or `regression`.")
@click.option("--fail-on-new", is_flag=True, help="Exit with 4 unless every failure is a known bug.")
@click.option("--record", metavar="NAME", help="Store the failures in the history, as the run of this name.")
@click.option("--url", metavar="URL", help="The page of the run that is recorded.")
@db_option
def lookup(
    words: tuple[str, ...],
    bug: str | None,
    as_json: bool,
    markdown: bool,
    brief: bool,
    exit_code: bool,
    fail_on_new: bool,
    db: str,
    **asked: Any,
) -> Status:
    """Find the known bugs behind an error, a report or a log bundle.

    Without TEXT or --file, or with "-" as TEXT, it reads standard input.
    """
    if markdown and (as_json or asked["explain"]):
        raise click.UsageError(f"Choose one of {'--json' if as_json else '--explain'} and --markdown.")
    if brief and (markdown or asked["explain"]):
        raise click.UsageError(f"Choose one of {'--markdown' if markdown else '--explain'} and --brief.")
    as_json = as_json or brief
    asked["limit"] = asked["limit"] or (_LISTED_AS_DATA if as_json or markdown else _LISTED_ON_TERMINAL)
    refining = {name: asked.pop(name) for name in ("version", "before", "limit", "explain")}
    if bug is not None and (words or fail_on_new or any(asked.values())):
        raise click.UsageError("--bug is the whole query; only --version, --before and --limit refine it.")
    with (
        opened(db, write=bool(asked["record"])) as base,
        progress_bar("Reading logs", in_bytes=True) as progress,
    ):
        if bug is not None:
            answer = base.similar(bug, **refining)
        else:
            text, asked["files"] = read_query(words, asked["title"], asked["files"])
            answer = base.lookup(text, **asked, **refining, progress=progress)
    for problem in answer.problems:
        warn(problem)
    say_either(
        as_json,
        answer.brief() if brief else answer,
        plain(answer.to_markdown()).rstrip("\n") if markdown else answer_lines(answer),
    )
    if fail_on_new and not answer.all_known:
        return Status.NOT_ALL_KNOWN
    if exit_code and not (fail_on_new and answer.problems) and answer.verdict in ("known", "regression"):
        return Status.KNOWN
    return Status.PARTLY if answer.problems else Status.DONE


def read_query(words: Sequence[str], title: str, files: Sequence[str]) -> tuple[str, list[File]]:
    if list(words) == ["-"] or not (words or files or (title and not stdin.is_piped())):
        text, streams = stdin.read()
    else:
        text, streams = " ".join(words), []
        # Never read unasked: a bot passes strangers' text here.
        if os.path.exists(text):  # noqa: PTH110 (Path.exists raises for a long text)
            warn(f"looking up the words {text!r}; to read that file, use --file")
    if not (text.strip() or title.strip() or files or streams):
        raise click.UsageError("Nothing to look up: give TEXT, --title, --file or standard input.")
    return text, [*streams, *files]
