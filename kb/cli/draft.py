"""`bugkb draft`."""

from typing import Any

import click

from kb.cli.lookup import read_query
from kb.cli.options import TextCommand, file_option, opened, shared_options
from kb.cli.progress import progress_bar
from kb.cli.status import Status
from kb.cli.terminal import say_either, warn
from kb.render.terminal import plain


@click.command(cls=TextCommand)
@click.argument("words", nargs=-1, metavar="[TEXT]")
@click.option("--title", default="", help="The report's title. Default: its most telling error.")
@file_option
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
@shared_options
def draft(words: tuple[str, ...], as_json: bool, db: str, **asked: Any) -> Status:
    """Turn an error or a log into a report that is ready to file.

    It takes the same input as `lookup`, and prints Markdown and a link to the tracker's form.
    """
    with opened(db) as base, progress_bar("Reading logs", in_bytes=True) as progress:
        text, asked["files"] = read_query(words, asked["title"], asked["files"])
        made = base.draft(text, **asked, progress=progress)
    link = ["---", "", "To file it, open:", made.url] if made.url else []
    say_either(as_json, made, [plain(made.markdown), *link])
    is_known = made.verdict in ("known", "regression")
    for message in filter(None, (*made.problems, made.note, is_known and f"before you file: {made.reason}")):
        warn(message)
    return Status.PARTLY if made.problems else Status.DONE
