"""Datasette's hooks. They act on the databases that are knowledge bases, and on no other."""

from collections.abc import Callable
from typing import Any

from datasette import hookimpl
from datasette.utils.asgi import Request
from markupsafe import Markup

from kb.store.site import Connection, add_functions
from kb.web import guards, metadata, routes
from kb.web.site import Datasette, serves_one_base, sites_of

_KEY_COLUMNS = {"key", "family", "master", "target", "bug"}


@hookimpl  # type: ignore[untyped-decorator]
def register_routes(datasette: Datasette) -> list[tuple[str, Any]]:
    return routes.table(home_is_index=serves_one_base(datasette)) if sites_of(datasette) else []


@hookimpl  # type: ignore[untyped-decorator]
def get_metadata(datasette: Datasette, key: str | None) -> dict[str, Any]:
    # Every permission check asks for these, and copies whatever it is given. Ours has no rules.
    if key in ("allow", "allow_sql", "tables"):
        return {}
    return metadata.for_databases(sites_of(datasette), whole_site=serves_one_base(datasette))


@hookimpl  # type: ignore[untyped-decorator]
def prepare_connection(conn: Connection) -> None:
    add_functions(conn)


# First is innermost, so that no other plugin has compressed a download before it is escaped.
@hookimpl(tryfirst=True)  # type: ignore[untyped-decorator]
def asgi_wrapper(datasette: Datasette) -> Callable[[guards.App], guards.App]:
    return lambda app: guards.guarded(app, datasette) if sites_of(datasette) else app


@hookimpl  # type: ignore[untyped-decorator]
def skip_csrf(datasette: Datasette, scope: guards.Scope) -> bool:
    """A lookup changes nothing, so there is nothing to forge."""
    return bool(sites_of(datasette)) and guards.route_of(datasette, scope) in routes.LOOKUPS


@hookimpl  # type: ignore[untyped-decorator]
async def menu_links(datasette: Datasette, request: Request | None) -> list[dict[str, str]]:
    for site in sites_of(datasette).values():
        if request and await site.admits(request.actor):
            return [
                {"href": site.urls.page("lookup"), "label": "Look up a failure"},
                {"href": site.urls.page("triage"), "label": "Triage"},
                {"href": site.urls.home(), "label": "Bug overview"},
            ]
    return []


@hookimpl  # type: ignore[untyped-decorator]
def extra_css_urls(datasette: Datasette, database: str | None) -> list[str]:
    site = sites_of(datasette).get(database or "")
    return [site.urls.asset("theme.css"), site.urls.asset("tables.css")] if site else []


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
