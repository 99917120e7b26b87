"""Making, editing, listing and undoing marks."""

from typing import Any
from urllib.parse import urlsplit

from datasette.utils.asgi import Request, Response

from kb import Correction, KnowledgeBase
from kb.web.editing import Fields, editors_form, next_page
from kb.web.replies import Refusal, page_number, render, route, whole_number
from kb.web.site import Editor, Site, in_thread

PAGE_SIZE = 50

_KINDS = (
    "duplicate",
    "not-duplicate",
    "skip",
    "fix",
    "not-fix",
    "cause",
    "not-cause",
    "workaround",
    "not-workaround",
)
_UPKEEP = ("forget", "same-tracker")
"""These belong to whoever keeps the file. The site neither shows nor undoes them."""


@editors_form
async def submit(site: Site, editor: Editor, fields: Fields) -> Response:
    if "undo" in fields:
        numbers = [whole_number(number, "undo") for number in fields["undo"].split(",")]
        await site.write(lambda base: _undo(base, numbers))
        return _back(site, fields, "undone=1")
    made = await site.write(lambda base: _mark(base, editor, fields))
    return _back(site, fields, f"done={','.join(str(mark.id) for mark in made)}")


@route()
async def decisions_page(site: Site, request: Request) -> Response:
    marking = await context(site, request)
    if not (marking["editor"] or await site.admits(request.actor, ["corrections"])):
        raise Refusal(403, "only editors may see the decisions")
    every_mark = await in_thread(lambda: site.base.corrections(history=True))
    decisions = [mark for mark in reversed(every_mark) if mark.kind not in _UPKEEP]
    number = page_number(request)
    shown = decisions[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]
    paging: dict[str, Any] = {"total": len(decisions), "number": number, "size": PAGE_SIZE}
    return await render(site, "decisions", decisions=shown, **paging, **marking)


async def context(site: Site, request: Request) -> dict[str, Any]:
    """What html/marks.html needs: who is editing, the marks in force, and those that were just made.

    Call it before reading what the page shows: its forms then never claim to have seen a later mark.
    """
    editor = await site.editor_of(request)
    may_see = editor or await site.admits(request.actor, ["corrections"])
    marks = await in_thread(lambda: site.base.corrections()) if may_see else []
    seen = max((mark.id for mark in marks), default=0)
    marks = [mark for mark in marks if mark.kind not in _UPKEEP]
    just_made = request.args.get("done", "").split(",")
    made = [mark for mark in marks if str(mark.id) in just_made]
    return {
        "editable": site.is_editable,
        "editor": editor,
        "sees_marks": bool(may_see),
        "marks": marks,
        "seen": seen,
        "made": made,
        "done": made[-1] if made else None,
        "undone": "undone" in request.args,
    }


def _mark(base: KnowledgeBase, editor: Editor, fields: Fields) -> list[Correction]:
    kind, bug, value = (fields.get(name, "") for name in ("kind", "bug", "value"))
    seen = whole_number(fields["seen"], "seen") if "seen" in fields else None
    if "failure" in fields:
        preview = base.preview_mark(fields["failure"], None if kind == "noise" else bug)
        return [base.mark(*mark, by=editor.name, seen=seen) for mark in preview.marks]
    if kind not in _KINDS:
        raise Refusal(400, f"kind must be one of {', '.join(_KINDS)}")
    if "replaces" in fields:
        return base.edit(kind, bug, fields["replaces"], value, by=editor.name, seen=seen)
    return [base.mark(kind, bug, value, by=editor.name, seen=seen)]


def _undo(base: KnowledgeBase, numbers: list[int]) -> None:
    if any(mark.id in numbers and mark.kind in _UPKEEP for mark in base.corrections()):
        raise Refusal(403, "that mark cannot be undone on the site")
    for number in sorted(numbers, reverse=True):
        base.undo(number)


def _back(site: Site, fields: Fields, outcome: str) -> Response:
    parts = urlsplit(next_page(site, fields))
    return Response.redirect(parts._replace(query=f"{parts.query}&{outcome}".lstrip("&")).geturl(), 303)
