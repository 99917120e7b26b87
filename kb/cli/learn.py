"""The commands that work through the whole base's duplicates: `eval`, `train` and `triage`."""

import click

from kb.cli.options import opened, shared_options
from kb.cli.progress import progress_bar
from kb.cli.terminal import say_either
from kb.render.terminal import counted
from kb.render.terminal_reports import evaluation_lines, training_lines


@click.command("eval")
@click.option(
    "--limit",
    default=1000,
    show_default=True,
    type=click.IntRange(1),
    metavar="N",
    help="The most duplicates to replay.",
)
@shared_options
def evaluate(limit: int, as_json: bool, db: str) -> None:
    """Replay your duplicates in time order, beside plain TF-IDF."""
    with opened(db) as base, progress_bar("Replaying") as progress:
        result = base.evaluate(limit=limit, progress=progress)
    say_either(as_json, result, evaluation_lines(result))


@click.command()
@shared_options
def train(as_json: bool, db: str) -> None:
    """Refit the ranker to your duplicates, if that ranks better."""
    with opened(db, write=True) as base, progress_bar("Training") as progress:
        report = base.train(progress=progress)
    say_either(as_json, report, training_lines(report))


@click.command()
@shared_options
def triage(as_json: bool, db: str) -> None:
    """Find open bugs that are probably duplicates of each other."""
    with opened(db, write=True) as base, progress_bar("Comparing") as progress:
        pairs = base.triage(progress=progress)
    where = "; `bugkb serve` lists them on its Triage page" if pairs else ""
    found = f"{counted(pairs, 'pair')} of open bugs that are probably duplicates{where}"
    say_either(as_json, {"pairs": pairs}, found)
