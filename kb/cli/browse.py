"""`bugkb show` and `bugkb serve`."""

import click

from kb import UnknownBugError, web
from kb.cli.options import db_option, opened, shared_options
from kb.cli.terminal import say_either, say_json
from kb.render.terminal_bug import bug_lines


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
            say_either(as_json, bug, bug_lines(bug, base.family(ref)))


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
