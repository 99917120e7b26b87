"""The command that fills a database from files, and its report."""

from typing import Any

import click

from kb import IngestReport
from kb.cli import stdin
from kb.cli.options import db_option, json_option, opened
from kb.cli.progress import progress_bar
from kb.cli.status import Status
from kb.cli.terminal import say_either, warn
from kb.render.terminal import counted, plain

_MOST_PROBLEMS = 50

_private_option = click.option(
    "--include-private", is_flag=True, help="Also store private comments and restricted bugs."
)


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--tracker", metavar="NAME", help="The tracker of these bugs, if not the one that they name.")
@click.option("--format", metavar="NAME", help="json, csv, bugzilla-xml, jira-xml, html or text.")
@click.option("--encoding", metavar="NAME", help="The files' encoding, such as cp1251. Default: detected.")
@click.option("--date-order", metavar="ORDER", help="How 01/02/03 is meant: dmy, mdy or ymd.")
@click.option("--git", multiple=True, metavar="REPO", help="A clone whose history names fixes.")
@_private_option
@json_option
@db_option
def ingest(paths: tuple[str, ...], git: tuple[str, ...], as_json: bool, db: str, **options: Any) -> Status:
    """Store the bugs in files, folders and archives.

    Formats are recognised by content. "-", or no PATH, reads standard input.
    """
    if not (paths or git or stdin.is_piped()):
        raise click.UsageError("Nothing to ingest: give a PATH, --git or standard input.")
    sources = paths or (() if git else ("-",))
    with opened(db, create=True) as base, progress_bar("Ingesting", in_bytes=True) as progress:
        report = base.ingest(sources, git=git, progress=progress, **options)
    return _report(report, as_json, _sum_of_rows(report))


def _report(report: IngestReport, as_json: bool, *last_lines: str) -> Status:
    for note in report.notes[:_MOST_PROBLEMS]:
        warn(note)
    for problem in report.problems[:_MOST_PROBLEMS]:
        warn(problem)
    if len(report.problems) > _MOST_PROBLEMS:
        warn(f"and {len(report.problems) - _MOST_PROBLEMS:,} more problems; --json lists them all")
    say_either(as_json, report, [*_summary(report), *last_lines])
    if not report.problems:
        return Status.DONE
    return Status.PARTLY if report.added or report.updated or report.unchanged else Status.FAILED


def _sum_of_rows(report: IngestReport) -> str:
    return (
        f"{counted(report.rows_read, 'row')} read = {report.added:,} added + {report.updated:,} updated + "
        f"{report.unchanged:,} unchanged + {report.rows_skipped:,} skipped + {report.rows_refused:,} refused"
    )


def _summary(report: IngestReport) -> list[str]:
    counts = f"{report.added:,} added, {report.updated:,} updated, {report.unchanged:,} unchanged"
    lines = [f"{counts}, {counted(len(report.problems), 'problem')}" if report.problems else counts]
    if report.redacted:
        lines.append(f"{counted(report.redacted, 'secret')} redacted")
    for reason, count in report.skipped.items():
        hint = " (--include-private stores them)" if reason.startswith(("private", "restricted")) else ""
        lines.append(plain(f"left out {reason}: {count:,}{hint}"))
    lines += [f"removed {reason}: {count:,}" for reason, count in report.removed.items()]
    return lines
