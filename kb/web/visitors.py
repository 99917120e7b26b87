"""Who is asking. Every page says so, whichever view renders it."""

from contextvars import ContextVar
from typing import NamedTuple

from datasette.utils.asgi import Request

from kb.web.site import Site


class Visitor(NamedTuple):
    name: str | None = None
    """None unless they are signed in."""
    can_sign_in: bool = False
    can_sign_out: bool = False


_NOBODY = Visitor()
current = ContextVar("visitor", default=_NOBODY)


def recognise(site: Site, request: Request) -> None:
    name = site.name_of(request.actor) if request.actor else None
    # Whoever a proxy or a token signs in has no cookie that Datasette could drop.
    has_session = bool(name) and "ds_actor" in request.cookies
    current.set(Visitor(name, can_sign_in=site.is_editable and not name, can_sign_out=has_session))
