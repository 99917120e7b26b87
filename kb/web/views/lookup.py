"""The lookup page, and the candidates shown while a title is typed."""

from datasette.utils.asgi import Request, Response

from kb import AmbiguousBugError, Answer, Bug, InputError, KnowledgeBase
from kb.web import bodies
from kb.web.replies import Refusal, refusal_of, render, route
from kb.web.site import Site, in_thread

_FIELDS = ("title", "text", "product", "component", "version")
_CANDIDATES = 6
_LONGEST_REF = 300

SLOW_CHARS = 100_000
"""A longer text waits with the uploads."""


@route(methods=("GET", "HEAD", "POST"))
async def page(site: Site, request: Request) -> Response:
    asked = dict.fromkeys(_FIELDS, "")
    files: list[str] = []
    answer: Answer | None = None
    named: list[Bug] = []
    error: Refusal | None = None
    try:
        async with bodies.read_form(request) as form:
            asked = {name: form.fields.get(name, "") for name in _FIELDS}
            files = [file.name for file in form.files]
            title, text, product, component, version = asked.values()
            if text.strip() or title.strip() or files:
                answer, named = await in_thread(
                    lambda: (
                        site.base.lookup(text, title, form.files, product, component, version),
                        _named(site.base, title or text),
                    ),
                    slow=bool(files) or len(text) > SLOW_CHARS,
                )
            elif request.method == "POST":
                raise Refusal(400, "give a title, some text or a file to look up")
    except (Refusal, InputError) as refused:
        error = refusal_of(refused)
    context = {"asked": asked, "files": files, "answer": answer, "named": named, "error": error}
    return await render(
        site, "lookup", error.status if error else 200, most_bytes=bodies.UPLOAD_BYTES, **context
    )


@route()
async def candidates(site: Site, request: Request) -> Response:
    text, title = request.args.get("text", ""), request.args.get("title", "")
    answer, named = await in_thread(
        lambda: (site.base.lookup(text, title, limit=_CANDIDATES), _named(site.base, title or text))
    )
    return await render(site, "candidates", answer=answer, named=named)


def _named(base: KnowledgeBase, query: str) -> list[Bug]:
    """The bugs that a query names outright, by number, key or address."""
    if len(query) > _LONGEST_REF or not 1 <= len(query.split()) <= 2:
        return []
    try:
        return list(filter(None, [base.get(query)]))
    except AmbiguousBugError as error:
        return list(filter(None, map(base.get, error.keys)))
