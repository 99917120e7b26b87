"""Who may mark bugs from the site. Nobody may, unless the plugin's `edit` setting is on."""

from typing import Any, NamedTuple

from datasette.utils import actor_matches_allow
from datasette.utils.asgi import Request

from kb.web.site import Actor, Site

ACTION = "bugkb-edit"
"""The Datasette permission, whose resource is the database's name."""

_NAME_KEYS = ("username", "gh_login", "email", "name", "id")
"""Where Datasette's authentication plugins keep a name that people can read."""


class Editor(NamedTuple):
    name: str
    csrftoken: str


def is_on(site: Site) -> bool:
    return _settings(site).get("edit") is True and bool(site.database.is_mutable)


def is_editor(site: Site, actor: Actor) -> bool:
    return bool(actor) and actor_matches_allow(actor, _settings(site).get("editors"))


async def editor_of(site: Site, request: Request) -> Editor | None:
    actor = request.actor
    if not (actor and is_on(site) and await site.datasette.permission_allowed(actor, ACTION, site.name)):
        return None
    name = next((str(actor[key]) for key in _NAME_KEYS if actor.get(key)), "unnamed")
    return Editor(
        _settings(site).get("root_name", name) if name == "root" else name, request.scope["csrftoken"]()
    )


def is_cross_site(request: Request) -> bool:
    """Datasette checks its token only where there are cookies, and a proxy can sign people in without."""
    if sender := request.headers.get("sec-fetch-site"):
        return sender not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.host


def _settings(site: Site) -> dict[str, Any]:
    return site.datasette.plugin_config("bugkb", database=site.name) or {}
