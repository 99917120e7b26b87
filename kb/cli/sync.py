"""The command that fills a database from a live tracker."""

import click

from kb.cli.load import _private_option, _report
from kb.cli.options import db_option, json_option, opened
from kb.cli.progress import progress_bar
from kb.cli.status import Status


@click.command()
@click.argument("url", required=False)
@click.option("--product", help="Only this Bugzilla product or Jira project.")
@click.option("--jql", help="Only the Jira issues that this query finds.")
@click.option("--since", metavar="TIME", help="Only bugs changed since this time (ISO 8601).")
@click.option("--kind", metavar="NAME", help="bugzilla, jira or github, where the address does not tell.")
@_private_option
@json_option
@db_option
def sync(
    url: str | None,
    product: str | None,
    jql: str | None,
    since: str | None,
    kind: str | None,
    include_private: bool,
    as_json: bool,
    db: str,
) -> Status:
    """Fetch what changed on a Bugzilla, Jira or GitHub tracker.

    URL is the address in your browser. Without it, every tracker synced before is refreshed.
    """
    with opened(db, write=True, create=url is not None) as base, progress_bar("Syncing") as progress:
        report = base.sync(
            url,
            product=product,
            jql=jql,
            since=since,
            kind=kind,
            include_private=include_private,
            progress=progress,
        )
    return _report(report, as_json)
