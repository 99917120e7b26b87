"""What the commands share: flags, and opening the database."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from kb import KnowledgeBase
from kb.cli.terminal import warn

db_option = click.option(
    "--db", envvar="BUGKB_DB", default="bugs.db", metavar="PATH", help="Default: $BUGKB_DB, else bugs.db."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
file_option = click.option(
    "--file", "files", multiple=True, metavar="PATH", help="A log, folder or archive; may be repeated."
)
all_logs_option = click.option(
    "--all-logs",
    is_flag=True,
    help="Scan every log of a must-gather and every step of a job, not only what failed.",
)


def shared_options(command: Callable[..., Any]) -> Callable[..., Any]:
    return json_option(db_option(command))


class TextCommand(click.Command):
    """Takes pasted text, which may start with a dash, as in "-- Logs begin at"."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        def is_dashed_text(argument: str) -> bool:
            return argument.startswith("-") and len(argument.partition("=")[0].split(maxsplit=1)) > 1

        return super().parse_args(ctx, [f" {arg}" if is_dashed_text(arg) else arg for arg in args])


@contextmanager
def opened(db: str, *, write: bool = False, create: bool = False) -> Iterator[KnowledgeBase]:
    with KnowledgeBase(db, read_only=not (write or create), create=create) as base:
        if not (write or create):
            _warn_if_outdated(base)
        yield base
        if write or create:  # The write may have brought an older file up to date, so the warning waits.
            _warn_if_outdated(base)


def _warn_if_outdated(base: KnowledgeBase) -> None:
    if base.needs_reindex():
        warn(f"{base.path} was made with other extraction rules than today's; run `bugkb reindex`")
