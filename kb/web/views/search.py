"""What every search box does: suggest bugs while a person types, and go to the one that they name."""

import re

from datasette.utils.asgi import Request, Response

from kb import AmbiguousBugError, Bug, KnowledgeBase
from kb.render.markup import redacted
from kb.store import site as queries
from kb.web import bodies
from kb.web.replies import render, route
from kb.web.site import Site, in_thread

_CANDIDATES = 6
_LONGEST_REF = 300
_LONGEST_TYPED = 2000
_WORD = re.compile(r"[^\W_]+")
_LAST_WORD = re.compile(r"(?<![^\W_])[^\W_]{2,40}\Z")
_WORDS_OF_CONTEXT = 3
_GUESSES_ALONE = 3


@route(methods=("GET", "HEAD", "POST"))
async def candidates(site: Site, request: Request) -> Response:
    async with bodies.read_form(request) as form:
        name = "title" if form.fields.get("title") else "text"
        typed = form.fields.get(name, "")[:_LONGEST_TYPED]
    bugs = await in_thread(lambda: named(site.base, typed))
    words = await _completed(site, typed)
    text, title = ("", words) if name == "title" else (words, "")
    answer = await in_thread(lambda: site.base.lookup(text, title, limit=_CANDIDATES))
    return await render(site, "candidates", answer=answer, named=bugs)


async def destination(site: Site, typed: str, version: str = "") -> str | None:
    """The page of the one bug, or of the change, that the text names."""
    bugs = await in_thread(lambda: named(site.base, typed))
    if bugs:
        return site.urls.bug(bugs[0].key, version=version) if len(bugs) == 1 else None
    may_be_change = len(typed) <= _LONGEST_REF and not typed.strip("# ").isdecimal()
    if may_be_change and await site.read(queries.is_held_change, typed):
        return site.urls.table("pull_request", change=redacted(typed))
    return None


def named(base: KnowledgeBase, typed: str) -> list[Bug]:
    """The bugs that a text names outright, by number, key or address."""
    if len(typed) > _LONGEST_REF or not 1 <= len(typed.split()) <= 2:
        return []
    try:
        return list(filter(None, [base.get(typed)]))
    except AmbiguousBugError as error:
        return list(filter(None, map(base.get, error.keys)))


async def _completed(site: Site, typed: str) -> str:
    """The text, with the word that is still being typed spelled out as the bugs spell it."""
    if not (last := _LAST_WORD.search(typed)):
        return typed
    before = _WORD.findall(typed[: last.start()])[-_WORDS_OF_CONTEXT:]
    words = await site.read(queries.completions, before, last[0])
    if not words or last[0].lower() in words[:_GUESSES_ALONE]:
        return typed
    return typed[: last.start()] + " ".join(words[: 1 if before else _GUESSES_ALONE])
