"""The commands for programs: `bot`, `mcp` and `schema`."""

from pathlib import Path
from typing import Any

import click

from kb import BugkbError, InputError, KnowledgeBase, UnknownBugError
from kb.agent import DEFAULT_THRESHOLD
from kb.cli.options import db_option, opened, shared_options
from kb.cli.terminal import Status, progress_bar, say_either, say_json, warn
from kb.render.terminal_reports import bot_lines, replay_lines


@click.command()
@click.argument("issues", nargs=-1, metavar="[ISSUE]...")
@click.option(
    "--since", metavar="TIME", help="Also take the database's open bugs filed since then (ISO 8601)."
)
@click.option("--post", is_flag=True, help="Write the comment. Without this, it is only printed.")
@click.option(
    "--threshold",
    default=DEFAULT_THRESHOLD,
    show_default=True,
    type=click.FloatRange(0, 1),
    metavar="P",
    help="Comment only from this confidence on.",
)
@click.option("--other-trackers", is_flag=True, help="Also offer bugs of other trackers.")
@click.option(
    "--include-private", is_flag=True, help="Also offer restricted bugs, and quote private comments."
)
@click.option("--replay", is_flag=True, help="Count what each threshold would have done in the past.")
@click.option(
    "--limit",
    default=5000,
    show_default=True,
    type=click.IntRange(1),
    metavar="N",
    help="The most bugs to replay.",
)
@shared_options
def bot(
    issues: tuple[str, ...],
    since: str | None,
    post: bool,
    replay: bool,
    limit: int,
    as_json: bool,
    db: str,
    **settings: Any,
) -> Status:
    """Comment on a new issue that is very likely a known bug.

    ISSUE is an address on GitHub, Jira or Bugzilla, or a bug in the database. Nothing is written without
    --post, and an issue gets one comment at most. Try --replay first, to choose a threshold.
    """
    from kb.agent import bot, policy

    has_issues = bool(issues or since)
    is_usable = not (has_issues or post) if replay else has_issues
    if not is_usable:
        raise click.UsageError("Give an ISSUE or --since; or else --replay, which never posts.")
    rules = policy.Policy(**settings)
    with opened(db) as base:
        if replay:
            with progress_bar("Replaying") as progress:
                past = bot.replay(base, rules, limit, progress)
            say_either(as_json, past, replay_lines(past))
            return Status.DONE
        recent = base.search(state="open", since=since, limit=None).bugs if since else []
        reports = []
        failed = False
        for issue in dict.fromkeys([*issues, *(bug.url for bug in reversed(recent) if bug.url)]):
            try:
                reports.append(bot.answer_issue(base, _address(base, issue), rules, post=post))
            except BugkbError as error:
                warn(error)
                failed = True
    if reports or not failed:
        say_either(
            as_json, reports, [line for report in reports for line in bot_lines(report)] or "No new bugs"
        )
    if not failed:
        return Status.DONE
    return Status.PARTLY if reports else Status.FAILED


@click.command()
@click.argument(
    "folders", nargs=-1, metavar="[FOLDER]...", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@db_option
def mcp(folders: tuple[Path, ...], db: str) -> None:
    """Serve read-only tools to an MCP client.

    It speaks over standard input and output, and reads logs only under the folders named.
    """
    try:
        from kb.agent.mcp_server import server
    except ImportError as error:
        raise click.ClickException(f"{error}; install the extra: pip install 'bugkb[mcp]'") from None
    with opened(db) as base:
        server(base, folders).run("stdio")


@click.command()
@click.argument("name", required=False)
def schema(name: str | None) -> None:
    """Print the JSON Schema of what --json and --brief print.

    NAME picks one result, such as answer, brief-answer, bug or draft. Without it, any result fits.
    """
    from kb.agent.schema import json_schema

    say_json(json_schema(name))


def _address(base: KnowledgeBase, issue: str) -> str:
    if "://" in issue:
        return issue
    if (bug := base.get(issue)) is None:
        raise UnknownBugError(issue)
    if not bug.url:
        raise InputError(f"{bug.key} has no address to comment at")
    return bug.url
