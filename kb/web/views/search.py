"""What every search box does: suggest bugs while a person types, and go to the one that they name."""

import re

from datasette.utils.asgi import Request, Response

from kb import Named
from kb.render.facts import worth_showing
from kb.render.markup import redacted
from kb.store import site as queries
from kb.web import bodies
from kb.web.replies import render, route
from kb.web.site import Site, in_thread

_CANDIDATES = 6
_LONGEST_SEARCHED = 200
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
    named = await in_thread(lambda: site.base.named(redacted(typed)))
    words = await _completed(site, typed)
    text, title = ("", words) if name == "title" else (words, "")
    answer = await in_thread(lambda: site.base.lookup(text, title, limit=_CANDIDATES))
    keys = named.keys[:_CANDIDATES] if named else []
    matches = [match for match in worth_showing(answer.matches) if match.bug.key not in keys]
    if not (keys or matches) and len(words) <= _LONGEST_SEARCHED:
        # No bug is likely to be the same failure, but some may have all the words.
        found = await in_thread(
            lambda: site.base.search(words, all_words=True, passages=False, limit=_CANDIDATES)
        )
        keys = [bug.key for bug in found.bugs]
    rows = await site.read(queries.listed, keys)
    return await render(site, "candidates", named=named, rows=rows, matches=matches)


def destination(site: Site, named: Named, version: str = "") -> str | None:
    """The page of the one bug, the advisory or the change. None if the name fits several bugs."""
    name = redacted(named.name)
    if not named.keys:  # The list says that it is not held, and shows the bugs that mention it.
        return site.urls.bugs(q=name)
    if named.kind == "change":
        return site.urls.page("change", name=name)
    if named.kind == "advisory":
        return site.urls.bugs(advisory=name)
    return site.urls.bug(named.keys[0], version=version) if len(named.keys) == 1 else None


async def _completed(site: Site, typed: str) -> str:
    """The text, with the word that is still being typed spelled out as the bugs spell it."""
    if not (last := _LAST_WORD.search(typed)):
        return typed
    before = _WORD.findall(typed[: last.start()])[-_WORDS_OF_CONTEXT:]
    words = await site.read(queries.completions, before, last[0])
    if not words or last[0].lower() in words[:_GUESSES_ALONE]:
        return typed
    return typed[: last.start()] + " ".join(words[: 1 if before else _GUESSES_ALONE])
