"""The lookup page."""

from dataclasses import replace
from typing import Any

from datasette.utils.asgi import Request, Response

from kb import Answer, InputError, KnowledgeBase
from kb.render.packed_upload import Unpacked
from kb.web import bodies
from kb.web.replies import Refusal, refusal_of, render, route
from kb.web.sharing import Asked, Link, link_for
from kb.web.site import Site, in_thread
from kb.web.views.search import destination, named

SLOW_CHARS = 100_000
"""A longer text waits with the uploads."""

_ECHOED_CHARS = 1_000_000


@route(methods=("GET", "HEAD", "POST"))
async def page(site: Site, request: Request) -> Response:
    """A form that says `share` is sent on to the result's own address, where that loses nothing.

    The draft is made only for one that says `draft`, since its first guess of a component takes seconds.
    """
    context: dict[str, Any] = {"asked": Asked(), "answer": None, "link": None, "kept": [], "error": None}
    try:
        async with bodies.read_form(request) as form:
            asked = Asked.of(form.fields)
            if form.files:
                asked = replace(asked, errors="")
            drafting = "draft" in form.fields
            is_slow = drafting or bool(form.files) or len(asked.text) > SLOW_CHARS
            context["asked"] = safe = await in_thread(
                replace(asked, text=asked.text[:_ECHOED_CHARS]).redacted, slow=is_slow
            )
            if not form.files and not asked.errors and not (asked.title.strip() and asked.text.strip()):
                typed = asked.title.strip() or asked.text.strip()
                if address := await destination(site, typed, safe.version):
                    return Response.redirect(address, 303)
            if form.files or not asked.is_empty:
                if "share" in form.fields and safe.is_short and not form.files:
                    return Response.redirect(
                        site.urls.page("lookup", **safe.fields, draft=1 if drafting else None), 303
                    )
                context |= await in_thread(lambda: _look_up(site.base, asked, safe, form), slow=is_slow)
                link = context["link"]
                if "share" in form.fields and not drafting and _loses_nothing(link, context["answer"]):
                    return Response.redirect(site.urls.page("lookup", **link.asked.fields), 303)
            elif request.method == "POST":
                raise Refusal(400, "give a title, some text or a file to look up")
    except (Refusal, InputError) as refused:
        context["error"] = refusal_of(refused)
    status = context["error"].status if context["error"] else 200
    return await render(site, "lookup", status, most_bytes=bodies.UPLOAD_BYTES, **context)


def _look_up(base: KnowledgeBase, asked: Asked, safe: Asked, form: bodies.Submission) -> dict[str, Any]:
    answer = asked.answer(base, form.files, form.check_wanted)
    link = link_for(base, safe, form, answer)
    return {
        "answer": answer,
        "link": link,
        "kept": Unpacked(link.asked.errors).names if link.asked.errors else [],
        "uploaded": bool(form.files),
        "named": named(base, asked.title or asked.text),
        **_draft(base, asked, form),
    }


def _draft(base: KnowledgeBase, asked: Asked, form: bodies.Submission) -> dict[str, Any]:
    try:
        draft = asked.draft(base, form.again(), form.check_wanted) if "draft" in form.fields else None
    except InputError as error:
        return {"draft": None, "no_draft": str(error)}
    return {"draft": draft, "no_draft": None}


def _loses_nothing(link: Link, answer: Answer) -> bool:
    """With nothing known, the draft needs all that the person wrote."""
    if answer.problems or (answer.verdict == "new" and not link.asked.errors):
        return False
    return link.is_faithful and link.has_all_failures
