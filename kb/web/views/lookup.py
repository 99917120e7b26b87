"""The lookup page."""

from dataclasses import replace
from typing import Any

from datasette.utils.asgi import Request, Response

from kb import Answer, Bug, InputError, KnowledgeBase
from kb.store import site as queries
from kb.web import bodies
from kb.web.replies import Refusal, refusal_of, render, route
from kb.web.sharing import Asked, gist, link_for
from kb.web.site import Site, in_thread
from kb.web.views import marks
from kb.web.views.search import destination

SLOW_CHARS = 100_000
"""A longer text waits with the uploads."""

_ECHOED_CHARS = 1_000_000


@route(methods=("GET", "HEAD", "POST"))
async def page(site: Site, request: Request) -> Response:
    """The draft is made only for a form that says `draft`, so that the verdict need not wait for it."""
    context: dict[str, Any] = {
        "asked": Asked(),
        "answer": None,
        "link": None,
        "kept": [],
        "all_logs": False,
        "error": None,
    }
    try:
        async with bodies.read_form(request) as form:
            asked = Asked.of(form.fields)
            is_slow = "draft" in form.fields or bool(form.files) or len(asked.text) > SLOW_CHARS
            safe = await in_thread(replace(asked, text=asked.text[:_ECHOED_CHARS]).redacted, slow=is_slow)
            context["asked"] = safe
            context["all_logs"] = "all_logs" in form.fields
            if form.files or not asked.is_empty:
                if address := await _elsewhere(site, asked, safe, form):
                    return Response.redirect(address, 303)
                context |= await marks.context(site, request)
                context |= await in_thread(lambda: _look_up(site.base, asked, safe, form), slow=is_slow)
                context["held"] = await site.read(queries.summaries, _further_bugs(context["answer"]))
            elif request.method == "POST":
                raise Refusal(400, "give a title, some text or a file to look up")
    except (Refusal, InputError) as refused:
        context["error"] = refusal_of(refused)
    status = context["error"].status if context["error"] else 200
    return await render(site, "lookup", status, most_bytes=bodies.UPLOAD_BYTES, **context)


async def _elsewhere(site: Site, asked: Asked, safe: Asked, form: bodies.Submission) -> str | None:
    """The page of what the text names or, for a form that says `share`, an address that holds all of it."""
    if form.files:
        return None
    typed = [text for text in (asked.title.strip(), asked.text.strip()) if text]
    may_be_a_name = len(typed) == 1 and not asked.errors
    named = await in_thread(lambda: site.base.named(typed[0])) if may_be_a_name else None
    if named and (address := destination(site, named, safe.version)):
        return address
    if "share" in form.fields and safe.is_short:
        return site.urls.page("lookup", **safe.fields, draft=1 if "draft" in form.fields else None)
    return None


def _further_bugs(answer: Answer) -> list[str]:
    """Those whose state the page tells, though they may be no match."""
    return [*(match.master for match in answer.matches), *(f.bug for f in answer.failures if f.bug)]


def _look_up(base: KnowledgeBase, asked: Asked, safe: Asked, form: bodies.Submission) -> dict[str, Any]:
    all_logs = "all_logs" in form.fields
    answer = base.lookup(**asked.arguments(form.files), all_logs=all_logs, progress=form.check_wanted)
    link = link_for(safe, [file.name for file in form.files], answer)
    return {
        "answer": answer,
        "link": link,
        "gave_otherwise": safe.gave if safe.gave != gist(answer) else "",
        "kept": link.asked.file_names if form.files or asked.errors else [],
        "uploaded": bool(form.files),
        "named": _named_bugs(base, asked.title or asked.text),
        **_draft(base, asked, form),
    }


def _named_bugs(base: KnowledgeBase, typed: str) -> list[Bug]:
    named = base.named(typed)
    return list(filter(None, map(base.get, named.keys))) if named and named.kind == "bug" else []


def _draft(base: KnowledgeBase, asked: Asked, form: bodies.Submission) -> dict[str, Any]:
    if "draft" not in form.fields:
        return {"draft": None, "no_draft": None}
    all_logs = "all_logs" in form.fields
    try:
        draft = base.draft(**asked.arguments(form.again()), all_logs=all_logs, progress=form.check_wanted)
    except InputError as error:
        return {"draft": None, "no_draft": str(error)}
    return {"draft": draft, "no_draft": None}
