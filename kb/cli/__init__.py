"""The command line: parse, call the API, render. docs/cli.md describes it."""

import atexit
import gc
import logging
import os
import sys
from collections.abc import Sequence

import click

from kb import BugkbError
from kb.cli import agents, load, lookup, release, search, terminal, upkeep
from kb.cli.terminal import Status


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="bugkb", message="bugkb %(version)s")
def bugkb() -> None:
    """Is this failure already known, and what do I do about it?

    Start with `bugkb demo`; then `bugkb ingest` your exports and `bugkb lookup` an error.
    """


_COMMANDS = (
    load.ingest,
    load.sync,
    load.demo,
    lookup.lookup,
    search.search,
    lookup.draft,
    lookup.signatures,
    lookup.failures,
    release.release,
    lookup.show,
    lookup.serve,
    upkeep.mark,
    upkeep.forget,
    upkeep.reindex,
    upkeep.check,
    upkeep.evaluate,
    upkeep.train,
    upkeep.triage,
    agents.bot,
    agents.mcp,
    agents.schema,
)
for _command in _COMMANDS:
    bugkb.add_command(_command)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and give its exit status."""
    _trim_overhead()
    terminal.prepare_streams()
    logging.lastResort = terminal.WarningHandler(logging.WARNING)
    try:
        return int(bugkb.main(arguments, "bugkb", standalone_mode=False) or Status.DONE)
    except (click.Abort, KeyboardInterrupt):
        terminal.warn("interrupted")
        return Status.INTERRUPTED
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "bugkb"
        terminal.warn(f"{error.format_message()}\nTry `{command} --help`.")
    except (BugkbError, click.ClickException) as error:
        terminal.warn(str(error))
    except OSError as error:
        terminal.warn(": ".join(str(part) for part in (error.filename, error.strerror or error) if part))
    except MemoryError:
        terminal.warn("out of memory")
    finally:
        terminal.drop_unwritable(sys.stdout)
    return Status.FAILED


def _trim_overhead() -> None:
    # Before numpy loads: its thread pool takes longer to start than a lookup takes to run.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Searching freshly imported modules for garbage, and again at exit, is a seventh of a lookup.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
