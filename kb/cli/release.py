"""The command `release`."""

import click

from kb.cli.options import opened, shared_options
from kb.cli.terminal import say_either
from kb.render.release import release_lines

_LISTED_ON_TERMINAL = 20


@click.command()
@click.argument("version")
@click.option("--to", metavar="VERSION", help="Also list what going to this release fixes and brings.")
@click.option("--product", metavar="NAME", help="Compare only with this product's versions.")
@click.option(
    "--limit", type=click.IntRange(1), metavar="N", help="Most bugs in each list: 20, or 100 as JSON."
)
@click.option("--all", "is_whole", is_flag=True, help="List every bug.")
@shared_options
def release(
    version: str,
    to: str | None,
    product: str | None,
    limit: int | None,
    is_whole: bool,
    as_json: bool,
    db: str,
) -> None:
    """List the known bugs of a release, and what an upgrade fixes."""
    if is_whole and limit:
        raise click.UsageError("Choose one of --limit and --all.")
    with opened(db) as base:
        if as_json and not (limit or is_whole):
            view = base.release(version, to=to, product=product)
        else:
            most = None if is_whole else limit or _LISTED_ON_TERMINAL
            view = base.release(version, to=to, product=product, limit=most)
    say_either(as_json, view, release_lines(view))
