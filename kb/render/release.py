"""The release view in words, for the terminal and the site."""

from collections.abc import Iterator
from typing import NamedTuple

from kb.render.facts import counted, private_tag
from kb.render.terminal import one_line, styled, width, wrapped
from kb.results.releases import ReleaseBug, ReleaseView

_INDENT = 3
_MOST_PRODUCTS = 5


class Section(NamedTuple):
    name: str
    heading: str
    total: int
    bugs: list[ReleaseBug]


def release_sections(view: ReleaseView) -> list[Section]:
    """Whoever names a target asks about the upgrade, so that comes first."""
    headings = {
        "fixes": f"Fixed by going from {view.version} to {view.to}",
        "brings": f"Known in {view.to}, and not in {view.version}",
        "affects": f"Known in {view.version}",
    }
    names = headings if view.to else ["affects"]
    return [Section(name, headings[name], view.totals[name], getattr(view, name)) for name in names]


def release_summary(view: ReleaseView) -> str:
    summary = f"{view.version} has {counted(view.totals['affects'], 'known bug')}."
    if view.to:
        fixes = counted(view.totals["fixes"], "bug")
        summary += f" Going to {view.to} fixes {fixes}, and is known to bring {view.totals['brings']:,}."
    return summary


def release_basis(view: ReleaseView) -> str:
    """What the lists rest on, and what they leave out."""
    reasons = {
        "no_version": "with no affected version",
        "undecided": f"whose fix may or may not be in {view.version}",
        "not_a_bug": "closed as not a bug",
    }
    left_out = [f"{view.left_out[name]:,} {why}" for name, why in reasons.items() if view.left_out[name]]
    basis = f"This rests on the versions named in {counted(view.families, 'family', 'families')} of bugs."
    if left_out:
        basis += f" Left out: {', '.join(left_out)}."
    if view.products[1:] and not view.product:
        more = ", ..." if view.products[_MOST_PRODUCTS:] else ""
        products = ", ".join(view.products[:_MOST_PRODUCTS]) + more
        basis += f" It mixes the versions of several products ({products}); name one to keep them apart."
    return basis


def release_weight(bug: ReleaseBug) -> list[str]:
    """Why it stands where it does."""
    counts = {"duplicate": bug.duplicates, "failed run": bug.runs}
    return [*filter(None, [bug.severity]), *(counted(n, noun) for noun, n in counts.items() if n)]


def release_lines(view: ReleaseView) -> Iterator[str]:
    columns = width()
    room = columns and columns - 2 * _INDENT
    yield from (styled(line, bold=True) for line in wrapped(one_line(release_summary(view), 600), columns))
    yield from (styled(line, dim=True) for line in wrapped(one_line(release_basis(view), 1000), columns))
    for section in release_sections(view):
        if section.total:
            yield from ("", styled(one_line(f"{section.heading} ({section.total:,}):", 500), bold=True))
        for bug in section.bugs:
            name = styled(one_line(bug.key), bold=True) + private_tag(bug.private)
            weight = one_line(", ".join(release_weight(bug)))
            yield " " * _INDENT + name + (f"  {styled(weight, dim=True)}" if weight else "")
            advice = bug.advice.text + private_tag(bug.advice.private)
            lines = *wrapped(one_line(bug.title or "(no title)"), room), *wrapped(advice, room)
            yield from (" " * 2 * _INDENT + line for line in lines if line.strip())
        if more := section.total - len(section.bugs):
            yield f"{' ' * _INDENT}and {more:,} more; --limit or --all lists them"
