"""The way to sign in, whichever plugin or server offers one."""

import re

from datasette.plugins import pm
from datasette.utils import await_me_maybe
from datasette.utils.asgi import Request, Response

from kb.web.replies import render, route
from kb.web.site import Site

# How authentication plugins label their item of Datasette's menu, as in "Sign in with GitHub".
_SIGN_IN_LABEL = re.compile(r"(?:log|sign)[ -]?in\b", re.IGNORECASE)


@route(tables=())
async def page(site: Site, request: Request) -> Response:
    if request.actor:
        return Response.redirect(site.urls.home())
    for links in pm.hook.menu_links(datasette=site.datasette, actor=None, request=request):
        for link in await await_me_maybe(links) or ():
            if _SIGN_IN_LABEL.match(link["label"]):
                return Response.redirect(link["href"])
    renew_link = getattr(site.datasette, "renew_sign_in_link", None) if site.is_editable else None
    if renew_link:
        renew_link()
    return await render(site, "sign_in", has_link=bool(renew_link))
