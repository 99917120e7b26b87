"""The command that fills a database from a live tracker."""

from typing import Any

import click

from kb import SyncReport
from kb.cli.load import _private_option, _report
from kb.cli.options import db_option, json_option, opened
from kb.cli.progress import progress_bar
from kb.cli.status import Status
from kb.render.terminal import counted, plain

_MOST_LINES = 50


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
    more = len(lines) - _MOST_LINES
    return lines[:_MOST_LINES] + [f"and {more:,} more; --json lists them all"] * (more > 0)
