"""Runs Datasette on one knowledge base."""

import os
import secrets
import socket
from contextlib import suppress
from getpass import getuser
from importlib import import_module
from pathlib import Path
from typing import Any

import uvicorn
from datasette.app import Datasette
from datasette.database import Database
from datasette.plugins import pm

from kb import InputError, KnowledgeBase
from kb.store.site import Connection, connect
from kb.web import guards, plugin

_SETTINGS = {
    "suggest_facets": False,
    "truncate_cells_html": 200,
    "default_page_size": 50,
    "max_csv_mb": 0,
    # These are wall time, so Datasette's defaults would fail quick queries while an ingest has the cores.
    "sql_time_limit_ms": 10_000,
    "facet_time_limit_ms": 2_000,
}
_INDEX_TABLES = ("kb_", "bugs_fts", "comments_fts")
_REQUEST_HEAD_BYTES = 1024 * 1024
"""Room for a report in the address of the lookup page."""


class _ReadOnlyFile(Database):  # type: ignore[misc]
    """Datasette's own class misreads `?`, `#` and `%` in a path, and fails in a read-only folder."""

    def connect(self, write: bool = False) -> Connection:
        return connect(Path(self.path).absolute())

    async def execute(self, sql: str, params: Any = None, truncate: bool = False, **options: Any) -> Any:
        """Datasette would end the CSV of a canned query at 1,000 rows."""
        is_whole = guards.wants_all_rows.get() and sql in plugin.canned_sql()
        return await super().execute(sql, params, truncate and not is_whole, **options)

    async def attached_databases(self) -> list[Any]:
        """Datasette would list `temp`, which holds only the plugin's views."""
        return []

    async def table_names(self) -> list[str]:
        """The index is left out, since Datasette would count its rows for each listing, and then hide it."""
        return [name for name in await super().table_names() if not name.startswith(_INDEX_TABLES)]


class _Server(Datasette):  # type: ignore[misc]
    address = "/"
    _root_token: str | None

    def print_sign_in_link(self) -> None:
        print(
            f"Sign in to edit (works once): {self.address}-/auth-token?token={self._root_token}", flush=True
        )

    def renew_sign_in_link(self) -> None:
        """Without this, whoever signs out would have to restart the server."""
        if self._root_token is None:
            self._root_token = secrets.token_hex(32)
            self.print_sign_in_link()


def make_datasette(path: str | os.PathLike[str], *, edit: bool = False) -> Datasette:
    KnowledgeBase(path, read_only=True).close()  # Says why, if the file cannot be served.
    if edit and not (os.access(path, os.W_OK) and os.access(Path(path).resolve().parent, os.W_OK)):
        raise InputError(f"cannot edit {path}: the file or its folder is read-only")
    if not pm.is_registered(plugin):
        pm.register(plugin)
    # Where rich is installed, Datasette spends seconds on printing every 404 with all its variables.
    # Imported before `datasette.app`, that module would be registered without its hook.
    vars(import_module("datasette.handle_exception"))["rich"] = None
    editing = {"plugins": {"bugkb": {"edit": True, "root_name": _user_name()}}} if edit else None
    datasette = _Server(settings=_SETTINGS, metadata=editing)
    datasette.remove_database("_memory")
    datasette.add_database(_ReadOnlyFile(datasette, os.fspath(path)))
    return datasette


def serve_until_interrupted(path: str | os.PathLike[str], host: str, port: int, edit: bool) -> None:
    datasette = make_datasette(path, edit=edit)
    config = uvicorn.Config(
        datasette.app(),
        log_level="warning",  # An access log would keep the queries, secrets and all.
        h11_max_incomplete_event_size=_REQUEST_HEAD_BYTES,
        timeout_graceful_shutdown=5,
    )
    with _listen(host, port) as listener, suppress(KeyboardInterrupt):
        name = f"[{host}]" if ":" in host else host
        datasette.address = f"http://{name}:{listener.getsockname()[1]}/"
        print(f"Serving {path} at {datasette.address} (Ctrl+C stops it)", flush=True)
        if edit:
            datasette.print_sign_in_link()
        uvicorn.Server(config).run([listener])


def _user_name() -> str:
    try:
        return getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "root"


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError, TypeError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise InputError(f"cannot listen on {host} port {port}: {cause}") from None
    # Connections inherit this. Without it, each small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
