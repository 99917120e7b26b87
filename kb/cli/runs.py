"""`bugkb failures`."""

import click

from kb.cli.options import db_option, json_option, opened
from kb.cli.terminal import say_either
from kb.render.failures import report_lines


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
@json_option
@db_option
def failures(runs: int, limit: int, as_json: bool, db: str) -> None:
    """Rank the failures of the recorded runs.

    Those with no open bug come first. `bugkb lookup --record NAME` records a run.
    """
    with opened(db) as base:
        report = base.failures(runs=runs, limit=limit)
    say_either(as_json, report, report_lines(report))
