"""The commands that fill a database: `ingest`, `sync` and `demo`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

import kb
from kb import IngestReport, InputError, KnowledgeBase, SyncReport
from kb.cli import terminal
from kb.cli.demo_runs import record_runs
from kb.cli.options import db_option, json_option, opened
from kb.cli.terminal import Status, progress_bar, say, say_either, say_json, warn
from kb.render.facts import counted
from kb.render.terminal import plain, styled
from kb.render.terminal_answer import answer_lines

_MOST_PROBLEMS = 50

_private_option = click.option(
    "--include-private", is_flag=True, help="Also store private comments and restricted bugs."
)

_MOST_GONE = 50

_DEMO_VERSION = "2.4.6"
_DEMO_DB = "demo.db"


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
    if not (paths or git or terminal.stdin_is_piped()):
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


@click.command()
@click.argument("url", required=False)
@click.option("--product", help="Only this Bugzilla product or Jira project.")
@click.option("--jql", help="Only the Jira issues that this query finds.")
@click.option("--since", metavar="TIME", help="Only bugs changed since this time (ISO 8601).")
@click.option(
    "--kind", metavar="NAME", help="The kind of tracker, such as jira, where the address does not tell."
)
@click.option("--full", is_flag=True, help="Read every bug again, and name those deleted or made private.")
@click.option("--prune", is_flag=True, help="As --full, and remove those bugs until they are visible again.")
@click.option("--attachments", is_flag=True, help="Also keep the signatures of attached logs and archives.")
@click.option(
    "--attachment-limit", default=32.0, show_default=True, metavar="MB", help="Leave out larger ones."
)
@_private_option
@json_option
@db_option
def sync(url: str | None, as_json: bool, db: str, **options: Any) -> Status:
    """Fetch what changed on Bugzilla, Jira, GitHub or GitLab.

    URL is the address in your browser. Without it, every tracker synced before is refreshed.
    """
    with opened(db, write=True, create=url is not None) as base, progress_bar("Syncing") as progress:
        report = base.sync(url, progress=progress, **options)
    return _report(report, as_json, *_findings(report))


def _findings(report: SyncReport) -> list[str]:
    lines = [f"{counted(report.attachments, 'attachment')} read"] if report.attachments else []
    if report.gone:
        fate = "removed" if report.pruned else "still held (--prune removes them)"
        lines.append(f"{counted(len(report.gone), 'bug')} deleted or made private, {fate}:")
        lines += [plain(f"  {key}") for key in _shortened(report.gone)]
    return lines


def _shortened(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_GONE
    return [*lines[:_MOST_GONE], f"and {more:,} more; --json lists them all"] if more > 0 else lines


@click.command()
@json_option
@click.option("--db", default=_DEMO_DB, metavar="PATH", help=f"Default: {_DEMO_DB}, whatever $BUGKB_DB is.")
def demo(as_json: bool, db: str) -> None:
    """Load invented bugs into demo.db and look up a failed install."""
    package = Path(kb.__file__).parent
    bundled = package / "bundled" / "data"
    data = bundled if bundled.is_dir() else package.parent / "data"
    log = data / "failed-install.log"
    with opened(db, create=True) as base:
        if db != _DEMO_DB:
            _refuse_real_bugs(base, data / "bugs")
        for path in sorted((data / "bugs").iterdir()):
            # Bugzilla's JSON does not name its host.
            base.ingest(path, "bugzilla.example.com" if path.name.startswith("bugzilla") else None)
        count = len(base.bugs())
        answer = base.lookup(log.read_text(encoding="utf-8"), version=_DEMO_VERSION, limit=3)
        runs = record_runs(base)
    if as_json:
        say_json(answer.to_dict())
        return
    say(
        f"Loaded {count} invented bugs into {plain(db)}, and looked up a failed install of {_DEMO_VERSION}.\n"
    )
    say([*answer_lines(answer), "", styled("The log that was looked up:", bold=True)])
    say(styled(f"   {line}", dim=True) for line in log.read_text(encoding="utf-8").splitlines())
    say(["", styled("Try next:", bold=True)])
    say(plain(f"   bugkb show {match.bug.key} --db {db}") for match in answer.matches[:1])
    say(plain(f"   bugkb release {_DEMO_VERSION} --to 2.5.0 --db {db}"))
    say(plain(f"   bugkb failures --db {db}   # The failures of {runs} invented CI runs."))
    say(plain(f"   bugkb serve --db {db}"))


def _refuse_real_bugs(base: KnowledgeBase, samples: Path) -> None:
    with TemporaryDirectory() as folder, KnowledgeBase(Path(folder, _DEMO_DB)) as scratch:
        scratch.ingest(samples)
        invented = {bug.title for bug in scratch.bugs()}
    if any(bug.title not in invented for bug in base.bugs()):
        raise InputError(f"{base.path} holds other bugs, and the demo would mix invented ones in")
