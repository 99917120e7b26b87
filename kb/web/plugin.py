"""Datasette's hooks. They act on the databases that are knowledge bases, and on no other."""

import json
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from datasette import hookimpl
from datasette.utils import path_with_replaced_args
from datasette.utils.asgi import Request, Response
from markupsafe import Markup

from kb.render.markup import redacted
from kb.store.site import Connection, prepare
from kb.web import guards, routes, visitors
from kb.web.replies import Elsewhere, Refusal, error_page
from kb.web.site import EDIT_ACTION, Actor, Datasette, Site, in_thread, serves_one_base, sites_of
from kb.web.views.search import destination

_KEY_COLUMNS = {"key", "family", "master", "target", "bug"}

_PACKAGE = Path(__file__).resolve().parents[1]


@hookimpl  # type: ignore[untyped-decorator]
def register_routes(datasette: Datasette) -> list[tuple[str, Any]]:
    return routes.table(home_is_index=serves_one_base(datasette)) if sites_of(datasette) else []


@hookimpl  # type: ignore[untyped-decorator]
def get_metadata(datasette: Datasette, key: str | None) -> dict[str, Any]:
    # Every permission check asks for these, and copies whatever it is given. Ours has no rules.
    if key in ("allow", "allow_sql", "tables"):
        return {}
    return _metadata_for(sites_of(datasette), whole_site=serves_one_base(datasette))


@hookimpl  # type: ignore[untyped-decorator]
def prepare_connection(conn: Connection) -> None:
    prepare(conn)


# The first wrapper is the innermost, so no other plugin has compressed a download before it is escaped.
@hookimpl(tryfirst=True)  # type: ignore[untyped-decorator]
def asgi_wrapper(datasette: Datasette) -> Callable[[guards.App], guards.App]:
    return lambda app: guards.guarded(app, datasette) if sites_of(datasette) else app


@hookimpl  # type: ignore[untyped-decorator]
def skip_csrf(datasette: Datasette, scope: guards.Scope) -> bool:
    """A lookup changes nothing, so there is nothing to forge. `editing` checks the forms that write."""
    route = guards.route_of(datasette, scope)
    return bool(sites_of(datasette)) and route in (*routes.LOOKUPS, *routes.WRITES)


@hookimpl(tryfirst=True)  # type: ignore[untyped-decorator]
def permission_allowed(datasette: Datasette, actor: Actor, action: str, resource: Any) -> bool | None:
    """The last plugin's answer counts, so this one answers first, and any other can overrule it."""
    site = sites_of(datasette).get(resource) if action == EDIT_ACTION else None
    return site.lists_as_editor(actor) if site else None


@hookimpl  # type: ignore[untyped-decorator]
async def filters_from_request(datasette: Datasette, request: Request, database: str, table: str) -> None:
    """The search box of a raw table acts as every other: it goes to a named bug, and links no secret."""
    site = sites_of(datasette).get(database)
    typed = request.args.get("_search")
    if not (site and typed) or request.url_vars.get("format"):
        return
    if (safe := redacted(typed)) != typed:
        raise Elsewhere(path_with_replaced_args(request, {"_search": safe}, site.urls.table(table)))
    named = await in_thread(lambda: site.base.named(typed)) if await site.admits(request.actor) else None
    if named and named.keys and (address := destination(site, named)):
        raise Elsewhere(address)


@hookimpl  # type: ignore[untyped-decorator]
async def handle_exception(datasette: Datasette, request: Request, exception: Exception) -> Response | None:
    if isinstance(exception, Elsewhere):
        return Response.redirect(exception.address)
    sites = sites_of(datasette)
    route = guards.route_of(datasette, request.scope)
    refusal = _visitors_mistake(exception)
    if refusal and sites and guards.is_ours(datasette, route) and not route.endswith(".json"):
        site = next(
            (s for s in sites.values() if route.startswith(f"/{s.database.route}/")),
            next(iter(sites.values())),
        )
        visitors.recognise(site, request)
        return await error_page(site, refusal)
    return None


def _visitors_mistake(exception: Exception) -> Refusal | None:
    if getattr(exception, "status", None) == 404:
        return Refusal(404, "there is no page at this address")
    message = getattr(exception, "message", None)
    # Datasette would answer these with 500.
    is_sorting = isinstance(message, str) and message.startswith(("Cannot sort table", "Cannot use _sort"))
    return Refusal(400, str(message)) if is_sorting else None


@hookimpl  # type: ignore[untyped-decorator]
async def menu_links(datasette: Datasette, request: Request | None) -> list[dict[str, str]]:
    for site in sites_of(datasette).values():
        if request and await site.admits(request.actor):
            return [
                {"href": site.urls.page("lookup"), "label": "Look up a failure"},
                {"href": site.urls.bugs(), "label": "List of bugs"},
                {"href": site.urls.page("triage"), "label": "Triage"},
                {"href": site.urls.page("failures"), "label": "Failures of CI runs"},
                {"href": site.urls.home(), "label": "Bug overview"},
            ]
    return []


@hookimpl  # type: ignore[untyped-decorator]
def extra_css_urls(datasette: Datasette, database: str | None) -> list[str]:
    site = _styled_site(datasette, database)
    return [site.urls.asset("theme.css"), site.urls.asset("tables.css")] if site else []


@hookimpl  # type: ignore[untyped-decorator]
def extra_js_urls(datasette: Datasette, database: str | None) -> list[dict[str, Any]]:
    site = _styled_site(datasette, database)
    return [{"url": site.urls.asset("tables.js"), "module": True}] if site else []


def _styled_site(datasette: Datasette, database: str | None) -> Site | None:
    """Where one base is all that is served, the pages for signing in and out are its own too."""
    sites = sites_of(datasette)
    return next(iter(sites.values())) if serves_one_base(datasette) else sites.get(database or "")


@hookimpl  # type: ignore[untyped-decorator]
def render_cell(
    datasette: Datasette, database: str, table: str | None, column: str, value: Any
) -> str | None:
    """Keys and signatures in the raw tables lead to their pages."""
    if not (site := sites_of(datasette).get(database)):
        return None
    link = Markup('<a href="{}">{}</a>')
    if column in _KEY_COLUMNS and isinstance(value, str) and ":" in value:
        return link.format(site.urls.bug(value), value)
    if table == "signatures" and column == "text":
        return link.format(site.urls.signature(value), value)
    if column == "signature_id" and isinstance(value, dict) and isinstance(value.get("label"), str):
        return link.format(site.urls.signature(value["label"]), value["label"])
    return None


def _metadata_for(names: Iterable[str], *, whole_site: bool) -> dict[str, Any]:
    """A fresh copy each time, since Datasette merges the operator's metadata into it."""
    site, database = _metadata_parts()
    databases = {name: json.loads(database) for name in names}
    return {**(json.loads(site) if whole_site else {}), "databases": databases} if databases else {}


@cache
def canned_sql() -> frozenset[str]:
    return frozenset(query["sql"] for query in json.loads(_metadata_parts()[1])["queries"].values())


@cache
def _metadata_parts() -> tuple[str, str]:
    """What is said of the site and of the database, as JSON, which is the quickest to copy."""
    bundled = _PACKAGE / "bundled" / "metadata.yml"
    path = bundled if bundled.exists() else _PACKAGE.parent / "metadata.yml"
    site = yaml.safe_load(path.read_text(encoding="utf-8"))
    database = site.pop("databases")["bugs"]
    return json.dumps(site), json.dumps(database)
