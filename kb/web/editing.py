"""What every form that writes has in common: who may send it, and the page that says why it failed."""

from collections.abc import Awaitable, Callable
from secrets import compare_digest

from datasette.utils.asgi import Request, Response

from kb import BusyError, InputError
from kb.web import bodies
from kb.web.replies import Refusal, Route, refusal_of, render, route
from kb.web.site import Editor, Site

Fields = dict[str, str]


class _ExpiredError(Refusal):
    """The same form will be taken once its sender is signed in and it has a new token."""


def editors_form(view: Callable[[Site, Editor, Fields], Awaitable[Response]]) -> Route:
    """Make a view into a route for editors. Whatever goes wrong, the reply keeps what was typed.

    Datasette's own check of the token answers with one bare line, so `routes.WRITES` are checked here.
    """

    @route(methods=("POST",), tables=())
    async def respond(site: Site, request: Request) -> Response:
        async with bodies.read_form(request) as form:
            fields = {name: value.replace("\r\n", "\n") for name, value in form.fields.items()}
        try:
            return await view(site, await _sender(site, request, fields), fields)
        except (Refusal, InputError, BusyError) as error:
            refusal = refusal_of(error)
            has_expired = isinstance(error, _ExpiredError)
            is_mendable = refusal.status in (400, 413) and "value" in fields
            return await render(
                site,
                "unsent",
                refusal.status,
                error=refusal,
                has_expired=has_expired,
                may_send_again=has_expired or is_mendable or isinstance(error, BusyError),
                fields=fields | {"csrftoken": request.scope["csrftoken"]()},
                back=next_page(site, fields),
            )

    return respond


def next_page(site: Site, fields: Fields) -> str:
    """The page that the form names, if that is one of this site's."""
    address = fields.get("next", "")
    is_own = (
        address.startswith(site.datasette.urls.path("-/")) and address.isascii() and address.isprintable()
    )
    return address if is_own else site.urls.page("triage")


async def _sender(site: Site, request: Request, fields: Fields) -> Editor:
    if not site.is_editable:
        raise Refusal(403, "this site is read-only")
    if not request.actor:
        raise _ExpiredError(403, "you are no longer signed in")
    editor = await site.editor_of(request)
    if not (editor and await site.admits(request.actor)):
        raise Refusal(403, "you are signed in, but not as an editor")
    sent = fields.get("csrftoken") or request.headers.get("x-csrftoken", "")
    is_fresh = compare_digest(sent.encode(errors="replace"), editor.csrftoken.encode())
    # Without cookies there is no session to ride on, and `guards` refuses what another site sends.
    if "cookie" in request.headers and not is_fresh:
        raise _ExpiredError(403, "its page is older than your session")
    return editor
