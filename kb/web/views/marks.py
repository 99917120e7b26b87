"""Making and undoing the marks of `bugkb mark`."""

from typing import Any
from urllib.parse import urlsplit

from datasette.utils.asgi import Request, Response

from kb import InputError
from kb.web import bodies
from kb.web.replies import Refusal, error_page, refusal_of, route, whole_number
from kb.web.site import Site, in_thread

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


@route(methods=("POST",))
async def submit(site: Site, request: Request) -> Response:
    if not site.is_editable:
        raise Refusal(403, "this site is read-only; `bugkb serve --edit` lets people mark bugs")
    if not (editor := await site.editor_of(request)):
        raise Refusal(403, "sign in as an editor to mark bugs")
    async with bodies.read_form(request) as form:
        fields = form.fields
    if "undo" in fields:
        number = whole_number(fields["undo"], "undo")
        marks = await in_thread(lambda: site.base.corrections())
        if any(mark.id == number and mark.kind not in _KINDS for mark in marks):
            raise Refusal(403, "that mark can be undone only with `bugkb mark undo`")
        try:
            await site.write(lambda base: base.undo(number))
        except InputError as error:
            return await error_page(site, refusal_of(error), back=_next(site, fields))
        return _back(site, fields, "undone=1")
    kind, bug, value = (fields.get(name, "").replace("\r\n", "\n") for name in ("kind", "bug", "value"))
    if kind not in _KINDS:
        raise Refusal(400, f"kind must be one of {', '.join(_KINDS)}")
    seen = whole_number(fields["seen"], "seen") if "seen" in fields else None
    try:
        made = await site.write(lambda base: base.mark(kind, bug, value, by=editor.name, seen=seen))
    except InputError as error:
        return await error_page(site, refusal_of(error), back=_next(site, fields))
    return _back(site, fields, f"done={made.id}")


async def context(site: Site, request: Request) -> dict[str, Any]:
    """What html/marks.html needs: who is editing, the marks in force, and the one that was just made.

    Call it before reading what the page shows: its forms then never claim to have seen a later mark.
    """
    editor = await site.editor_of(request)
    may_see = editor or await site.admits(request.actor, ["corrections"])
    marks = await in_thread(lambda: site.base.corrections()) if may_see else []
    seen = max((mark.id for mark in marks), default=0)
    marks = [mark for mark in marks if mark.kind in _KINDS]
    return {
        "editable": site.is_editable,
        "editor": editor,
        "marks": marks,
        "seen": seen,
        "done": next((mark for mark in marks if str(mark.id) == request.args.get("done")), None),
        "undone": "undone" in request.args,
    }


def _back(site: Site, fields: dict[str, str], outcome: str) -> Response:
    parts = urlsplit(_next(site, fields))
    return Response.redirect(parts._replace(query=f"{parts.query}&{outcome}".lstrip("&")).geturl(), 303)


def _next(site: Site, fields: dict[str, str]) -> str:
    """The page that the form names, if that is one of this site's."""
    address = fields.get("next", "")
    is_own = (
        address.startswith(site.datasette.urls.path("-/")) and address.isascii() and address.isprintable()
    )
    return address if is_own else site.urls.page("triage")
