"""The bot's reports as they read on a terminal."""

from collections.abc import Iterator

from kb.render.terminal import counted, one_line, plain, styled
from kb.results.bot import BotReport, ReplayReport

_OUTCOMES = {
    ("none", False): "no comment; no bug that it may offer reaches the threshold",
    ("add", False): "dry run; --post would add this comment",
    ("edit", False): "dry run; --post would change its comment to this",
    ("add", True): "added this comment",
    ("edit", True): "changed its comment to this",
    ("keep", False): "its comment is up to date",
    ("cannot-edit", False): "its comment is out of date, and stays: this tracker cannot edit comments",
}


def bot_lines(report: BotReport) -> Iterator[str]:
    yield f"{styled(one_line(report.issue), bold=True)}: {_OUTCOMES[report.action, report.posted]}"
    if report.action in ("add", "edit"):
        yield from ("", plain(report.comment), "")


def replay_lines(report: ReplayReport) -> Iterator[str]:
    yield f"{counted(report.bugs, 'bug')}, each looked up among those filed before it"
    yield f"{report.duplicates:,} of them had an earlier bug in their family\n"
    yield styled(f"{'threshold':>9}{'comments':>10}{'right':>7}{'share right':>13}{'caught':>8}", bold=True)
    for row in report.thresholds:
        right = f"{row.right / row.comments:.0%}" if row.comments else "-"
        caught = f"{row.right / report.duplicates:.1%}" if report.duplicates else "-"
        mark = "  <- in use" if row.threshold == report.threshold else ""
        yield f"{row.threshold:>9g}{row.comments:>10,}{row.right:>7,}{right:>13}{caught:>8}{mark}"
    yield "\nA comment counts as right only if the tracker links the two bugs. More may be right."
