"""The command `search`."""

from typing import Any

import click

from kb.cli.options import TextCommand, opened, shared_options
from kb.cli.terminal import say_either
from kb.render.terminal_search import page_lines


@click.command(cls=TextCommand)
@click.argument("words", nargs=-1)
@click.option("--all-words", is_flag=True, help="Keep only the bugs that have every word.")
@click.option(
    "--sort", metavar="ORDER", help="relevance (with words), newest (without), oldest or duplicates."
)
@click.option("--state", help="open, closed, fixed, duplicate, declined or unknown.")
@click.option("--product", help="Keep this product's bugs.")
@click.option("--component", help="Keep this component's bugs.")
@click.option("--tracker", help="Keep this tracker's bugs.")
@click.option("--version", help="An affected release; 2.4 includes 2.4.1.")
@click.option("--fixed-in", metavar="RELEASE", help="A release that has the fix; 2.4 includes 2.4.1.")
@click.option("--fixed-by", metavar="CHANGE", help="The pull request or commit that fixed them.")
@click.option("--advisory", metavar="NAME", help="The advisory that ships their fix.")
@click.option("--signature", metavar="ID", help="Keep the bugs that show this error.")
@click.option("--family", metavar="REF", help="Keep this bug, its duplicates and its clones.")
@click.option("--duplicate-of", metavar="REF", help="Keep this bug's duplicates.")
@click.option("--since", metavar="TIME", help="Filed at or after this time (ISO 8601).")
@click.option("--before", metavar="TIME", help="Filed before this time.")
@click.option(
    "--limit", default=20, show_default=True, type=click.IntRange(1), metavar="N", help="Most bugs."
)
@click.option("--offset", default=0, type=click.IntRange(0), metavar="N", help="Skip the first N bugs.")
@shared_options
def search(words: tuple[str, ...], as_json: bool, db: str, **asked: Any) -> None:
    """Find bugs by the words of their reports and comments.

    The best come first, and need not have every word. Quotes ask for a phrase: '"power cut" volume'.
    A bug's id, an advisory or a change gives its bugs.
    """
    with opened(db) as base:
        page = base.search(" ".join(words), **asked)
    say_either(as_json, page, page_lines(page, asked["offset"]))
