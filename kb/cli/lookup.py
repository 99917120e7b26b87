"""The commands that ask: `lookup`, `draft`, `signatures`, `failures`, `show` and `serve`."""

import os
from collections.abc import Sequence
from typing import Any

import click

from kb import Answer, DatabaseError, File, KnowledgeBase, UnknownBugError, read_signatures, web
from kb.cli import terminal
from kb.cli.options import (
    TextCommand,
    all_logs_option,
    db_option,
    file_option,
    json_option,
    opened,
    shared_options,
)
from kb.cli.terminal import Status, progress_bar, say, say_either, say_json, warn
from kb.render.gate import gate_lines
from kb.render.recorded import STATE_NAMES, report_lines
from kb.render.terminal import plain
from kb.render.terminal_answer import answer_lines
from kb.render.terminal_reports import bug_lines, masking_steps, signature_lines

_LISTED_ON_TERMINAL = 5
_LISTED_AS_DATA = 10


@click.command(cls=TextCommand)
@click.argument("words", nargs=-1, metavar="[TEXT]")
@click.option("--title", default="", help="The title of the report, or of the one to be filed.")
@file_option
@all_logs_option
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
@click.option("--fail-on-new", is_flag=True, help="Exit with 4 unless every failure is accounted for.")
@click.option("--record", metavar="NAME", help="Store the failures in the history, as the run of this name.")
@click.option("--url", metavar="URL", help="The page of the run that is recorded.")
@click.option("--job", metavar="NAME", help="The job of that run. A rate counts the failure's own jobs.")
@click.option("--date", metavar="TIME", help="When that run took place (ISO 8601). Default: now.")
@click.option("--platform", metavar="NAME", help="What that run ran on, if its files do not say.")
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
            answer, unrecorded = base.similar(bug, **refining), None
        else:
            text, asked["files"] = _read_query(words, asked["title"], asked["files"])
            answer, unrecorded = _looked_up(base, text, **asked, **refining, progress=progress)
    for problem in answer.problems:
        warn(problem)
    if unrecorded:
        warn(f"the run is not recorded: {unrecorded}")
    lines = [*answer_lines(answer), *(gate_lines(answer) if fail_on_new else ())]
    say_either(
        as_json,
        answer.brief() if brief else answer,
        plain(answer.to_markdown(gate=fail_on_new)).rstrip("\n") if markdown else lines,
    )
    if fail_on_new and not answer.all_known:
        are_files_the_only_doubt = answer.problems and len(answer.gate.objections) == 1
        return Status.PARTLY if are_files_the_only_doubt else Status.NOT_ALL_KNOWN
    if exit_code and answer.verdict in ("known", "regression"):
        return Status.KNOWN
    return Status.PARTLY if answer.problems or unrecorded else Status.DONE


def _looked_up(base: KnowledgeBase, text: str, **asked: Any) -> tuple[Answer, DatabaseError | None]:
    """The answer and, if its run could not be recorded, the cause."""
    try:
        return base.lookup(text, **asked), None
    except DatabaseError as error:
        if error.answer is None:
            raise
        return error.answer, error


def _read_query(words: Sequence[str], title: str, files: Sequence[str]) -> tuple[str, list[File]]:
    is_title_alone = bool(title) and not terminal.stdin_is_piped()
    if list(words) == ["-"] or not (words or files or is_title_alone):
        text, streams = terminal.read_stdin()
    else:
        text = " ".join(words)
        streams = []
        # A file is never read unasked, since a bot passes strangers' text here.
        if os.path.exists(text):  # noqa: PTH110 (Path.exists raises for a long text)
            warn(f"looking up the words {text!r}; to read that file, use --file")
    if not (text.strip() or title.strip() or files or streams):
        raise click.UsageError("Nothing to look up: give TEXT, --title, --file or standard input.")
    return text, [*streams, *files]


@click.command(cls=TextCommand)
@click.argument("words", nargs=-1, metavar="[TEXT]")
@click.option("--title", default="", help="The report's title. Default: its most telling error.")
@file_option
@all_logs_option
@click.option("--baseline", multiple=True, metavar="PATH", help="Logs of a healthy run, to discount.")
@click.option("--product", help="The product to file against.")
@click.option("--component", help="The component, if you know it.")
@click.option("--version", help="The version that failed.")
@click.option("--before", metavar="TIME", help="Hide the bugs filed at or after this time (ISO 8601).")
@click.option(
    "--tracker", metavar="URL", help="Where to file: a bug, project or form there. Default: the usual one."
)
@click.option(
    "--other-trackers", is_flag=True, help="Also name related bugs of other trackers and Jira projects."
)
@click.option("--failure", metavar="ID", help="Draft a recorded failure, with its tests, rate and runs.")
@shared_options
def draft(words: tuple[str, ...], failure: str | None, as_json: bool, db: str, **asked: Any) -> Status:
    """Turn an error or a log into a report that is ready to file.

    It takes the same input as `lookup`, and prints Markdown and a link to the tracker's form.
    """
    filing = {name: asked.pop(name) for name in ("tracker", "other_trackers")}
    if failure is not None and (words or any(asked.values())):
        raise click.UsageError(
            "--failure is the whole input; only --tracker and --other-trackers go with it."
        )
    with opened(db) as base, progress_bar("Reading logs", in_bytes=True) as progress:
        if failure is not None:
            made = base.draft_failure(failure, **filing)
        else:
            text, asked["files"] = _read_query(words, asked["title"], asked["files"])
            made = base.draft(text, **asked, **filing, progress=progress)
    link = ["---", "", "To file it, open:", made.url] if made.url else []
    say_either(as_json, made, [plain(made.markdown), *link])
    for message in filter(None, (*made.problems, made.note)):
        warn(message)
    if made.verdict in ("known", "regression"):
        warn(f"before you file: {made.reason}")
    return Status.PARTLY if made.problems else Status.DONE


@click.command(cls=TextCommand)
@click.argument("words", nargs=-1, metavar="[PATH... | TEXT]")
@file_option
@all_logs_option
@click.option("--explain", is_flag=True, help="Show which rule did what.")
@json_option
@click.option("--db", metavar="PATH", help="Leave out what this database has marked as noise.")
def signatures(
    words: tuple[str, ...],
    files: tuple[str, ...],
    all_logs: bool,
    explain: bool,
    as_json: bool,
    db: str | None,
) -> Status:
    """Print the distinct errors in any input.

    What varies between runs is masked. Without an argument or --file, it reads standard input.
    """
    noise = _noise(db) if db else set()
    text, sources = _paths_or_text(words, files)
    with progress_bar("Reading logs", in_bytes=True) as progress:
        report = read_signatures(text, sources, all_logs=all_logs, progress=progress)
    found = [signature for signature in report.signatures if signature.text not in noise]
    for problem in report.problems:
        warn(problem)
    if as_json:
        say_json([s.to_dict() | ({"steps": masking_steps(s)} if explain else {}) for s in found])
    elif found:
        say(signature_lines(found, explain))
    else:
        warn(report.cluster.summary if report.cluster else "no errors found")
    return Status.PARTLY if report.problems else Status.DONE


def _paths_or_text(words: Sequence[str], files: Sequence[str]) -> tuple[str, list[File]]:
    if list(words) == ["-"] or not (words or files):
        text, streams = terminal.read_stdin()
        return text, [*streams, *files]
    if any(map(os.path.exists, words)):
        return "", [*words, *files]
    return " ".join(words), [*files]


def _noise(db: str) -> set[str | None]:
    with opened(db) as base:
        return {correction.signature for correction in base.corrections() if correction.kind == "noise"}


@click.command()
@click.option(
    "--runs",
    default=200,
    show_default=True,
    type=click.IntRange(1),
    metavar="N",
    help="Count the last N runs.",
)
@click.option(
    "--limit",
    default=100,
    show_default=True,
    type=click.IntRange(1),
    metavar="N",
    help="The most failures to list.",
)
@click.option("--job", metavar="NAME", help="Count only the runs of this job.")
@click.option("--version", help="Count only the runs of this version; 2.4 includes 2.4.1.")
@click.option("--platform", metavar="NAME", help="Count only the runs on this platform.")
@click.option("--state", type=click.Choice(list(STATE_NAMES)), help="List only the failures in this state.")
@click.option("--markdown", is_flag=True, help="Print a digest that is ready to post.")
@json_option
@db_option
def failures(as_json: bool, markdown: bool, db: str, **asked: Any) -> None:
    """List the failures of the recorded runs by state.

    `bugkb lookup --record NAME` records a run.
    """
    if markdown and as_json:
        raise click.UsageError("Choose one of --json and --markdown.")
    with opened(db) as base:
        report = base.failures(**asked)
    is_filtered = any(asked[name] for name in ("job", "version", "platform"))
    lines = plain(report.to_markdown()).rstrip("\n") if markdown else report_lines(report, is_filtered)
    say_either(as_json, report, lines)


@click.command()
@click.argument("ref")
@click.option("--brief", is_flag=True, help="Print JSON of at most 8 KB, without the thread.")
@shared_options
def show(ref: str, brief: bool, as_json: bool, db: str) -> None:
    """Print one bug, by its id, key or address."""
    with opened(db) as base:
        if (bug := base.get(ref)) is None:
            raise UnknownBugError(ref)
        if brief:
            say_json(base.get(bug.key, brief=True))
        else:
            in_ci = None if as_json else base.failure_of(bug.key)
            say_either(as_json, bug, bug_lines(bug, base.family(ref), in_ci))


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    default=8001,
    show_default=True,
    type=click.IntRange(0, 65535),
    metavar="N",
    help="The port; 0 takes a free one.",
)
@click.option("--edit", is_flag=True, help="Print a link that signs you in to triage and correct bugs.")
@db_option
def serve(host: str, port: int, edit: bool, db: str) -> None:
    """Browse and search in a web browser. It writes only with --edit."""
    with opened(db):  # Refuses a missing or foreign file with its cause, before a server starts.
        pass
    web.serve(db, host, port, edit=edit)
