"""The commands that keep a database right, and those that work through all its duplicates."""

from collections.abc import Iterator

import click

from kb import Correction, DuplicatePair, KnowledgeBase
from kb.cli.options import TextCommand, opened, shared_options
from kb.cli.terminal import Status, progress_bar, say_either
from kb.render.facts import counted, private_tag
from kb.render.markdown import percent
from kb.render.terminal import one_line
from kb.render.terminal_reports import check_lines, evaluation_lines, training_lines


@click.command(cls=TextCommand)
@click.argument("kind")
@click.argument("arguments", nargs=-1)
@shared_options
def mark(kind: str, arguments: tuple[str, ...], as_json: bool, db: str) -> None:
    """Correct what was extracted. Corrections survive ingest, sync and reindex.

    \b
    mark duplicate REF MASTER     REF is a duplicate of MASTER
    mark not-duplicate REF REF    these are different bugs
    mark fix REF URL              this pull request or commit is the fix
    mark not-fix REF URL          this one is not
    mark cause REF TEXT|URL       this explains it, or this change brought it in
    mark not-cause REF TEXT|URL   withdraw that change, or a cause with these words
    mark workaround REF TEXT      this gets past it
    mark not-workaround REF TEXT  withdraw the workaround with these words
    mark skip REF REF             leave this pair out of triage, undecided
    mark noise LINE               this log line is no evidence
    mark means REF LINE           this error means that bug
    mark test REF NAME            this test's failures are that bug
    mark same-tracker OLD NEW     two names for one tracker
    mark list                     print the corrections, with their numbers
    mark history                  also those that were superseded or undone
    mark undo NUMBER              take one back, and restore what it superseded
    """
    if kind in ("list", "history"):
        if arguments:
            raise click.UsageError(f"{kind} takes no arguments.")
        with opened(db) as base:
            corrections = base.corrections(history=kind == "history")
        say_either(as_json, corrections, [*_listed(corrections)] or "No corrections")
        return
    if kind == "undo" and not (len(arguments) == 1 and arguments[0].isdecimal() and len(arguments[0]) < 20):
        raise click.UsageError("undo takes one number, as `bugkb mark list` shows them.")
    with opened(db, write=True) as base:
        correction = base.undo(int(arguments[0])) if kind == "undo" else base.mark(kind, *arguments)
    _print(correction, "Undid" if kind == "undo" else "Made", as_json)


@click.command()
@click.argument("ref")
@shared_options
def forget(ref: str, as_json: bool, db: str) -> None:
    """Remove a bug from the file for good, and keep it out."""
    with opened(db, write=True) as base:
        _print(base.forget(ref), "Made", as_json)


@click.command()
@shared_options
def reindex(as_json: bool, db: str) -> None:
    """Apply today's extraction rules to the stored text."""
    with KnowledgeBase(db, create=False) as base, progress_bar("Reindexing") as progress:
        count = base.reindex(progress=progress)
    say_either(as_json, {"bugs": count}, f"Reindexed {counted(count, 'bug')}")


@click.command()
@shared_options
def check(as_json: bool, db: str) -> Status:
    """Verify the file and its index, and show each source's age."""
    with KnowledgeBase(db, read_only=True) as base, progress_bar("Checking") as progress:
        report = base.check(progress=progress)
    say_either(as_json, report, check_lines(report, db))
    return Status.DONE if report.ok else Status.PARTLY


def _listed(corrections: list[Correction]) -> Iterator[str]:
    for mark in corrections:
        state = f"superseded by {mark.superseded_by}" if mark.superseded_by else mark.state
        remarks = [f"by {mark.by}"] if mark.by else []
        if mark.state != "in force":
            remarks.append(state)
        said = f"{mark.sentence} ({', '.join(remarks)})" if remarks else mark.sentence
        yield f"{mark.id:>4}  {mark.created:%Y-%m-%d}  {mark.kind:<13}  {one_line(said, 400)}"
        yield from (f"      {one_line(note, 400)}" for note in mark.notes)


def _print(correction: Correction, verb: str, as_json: bool) -> None:
    lines = [f"{verb} correction {correction.id}: {correction.sentence}", *correction.notes]
    say_either(as_json, correction, [one_line(line, 400) for line in lines])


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
@click.option(
    "--limit",
    default=10,
    show_default=True,
    type=click.IntRange(1),
    metavar="N",
    help="The most pairs to print.",
)
@click.option("--full", is_flag=True, help="Compare every open bug, not only those that changed.")
@shared_options
def triage(limit: int, full: bool, as_json: bool, db: str) -> None:
    """Find open bugs that are probably duplicates of each other."""
    with opened(db, write=True) as base, progress_bar("Comparing") as progress:
        waiting = base.triage(full=full, progress=progress)
        best = base.pairs(limit=limit)
    say_either(as_json, {"pairs": waiting, "best": best}, _pair_lines(waiting, best))


def _pair_lines(waiting: int, best: list[DuplicatePair]) -> Iterator[str]:
    yield f"{counted(waiting, 'pair')} of open bugs that are probably duplicates"
    for pair in best:
        yield ""
        for label, bug in ((percent(pair.confidence), pair.later), ("of", pair.earlier)):
            title = one_line(bug.title or "(no title)") + private_tag(bug.private)
            yield f"{label:>5}  {one_line(bug.id or bug.key)}  {title}"
    if waiting > len(best):
        yield ""
        yield f"and {waiting - len(best):,} more; raise --limit, or open the site's Triage page"
