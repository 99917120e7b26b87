"""One knowledge base as Datasette serves it, and the threads that do its slow work."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from datasette.database import Database
from datasette.utils import actor_matches_allow
from datasette.utils.asgi import Forbidden, Request

from kb import KnowledgeBase
from kb.store import site as queries
from kb.store.site import BUG_TABLES as BUG_TABLES
from kb.web.jobs import BackgroundJob
from kb.web.urls import Urls

T = TypeVar("T")
Datasette = Any  # It has no types, and loads its plugins while `datasette.app` is still being imported.
Actor = dict[str, Any] | None

EDIT_ACTION = "bugkb-edit"
"""The Datasette permission to mark bugs. Its resource is the database's name."""

_NAME_KEYS = ("username", "gh_login", "email", "name", "id")
"""Where Datasette's authentication plugins keep a name that people can read."""

_MOST_REMEMBERED = 64

# Two pools, so that long logs never keep the pages waiting.
_QUICK = ThreadPoolExecutor(3, "bugkb-quick")
_SLOW = ThreadPoolExecutor(2, "bugkb-slow")


async def in_thread(work: Callable[[], T], *, slow: bool = False) -> T:
    return await asyncio.get_running_loop().run_in_executor(_SLOW if slow else _QUICK, work)


class Editor(NamedTuple):
    name: str
    csrftoken: str


class Site:
    def __init__(self, datasette: Datasette, database: Database) -> None:
        self.datasette = datasette
        self.database = database
        self.name: str = database.name
        self._path = Path(database.path)
        self.stamp = self._file_stamp()
        self._following = asyncio.Lock()
        self._opened: dict[bool, KnowledgeBase] = {}
        self._opening = threading.Lock()
        self._remembered: dict[tuple[Any, ...], tuple[tuple[Any, ...], asyncio.Future[Any]]] = {}
        self.pair_search = BackgroundJob()
        self._choose_file()

    @property
    def base(self) -> KnowledgeBase:
        """For worker threads only: every call on it blocks."""
        return self._open(read_only=True)

    async def write(self, change: Callable[[KnowledgeBase], T]) -> T:
        made = await in_thread(lambda: change(self._open(read_only=False)), slow=True)
        reads_a_copy = Path(self.database.path) != self._path
        if (stamp := self._file_stamp())[0] == self.stamp[0] and not reads_a_copy:
            self.stamp = stamp  # The open connections see this change by themselves.
        return made

    def search_for_pairs(self) -> None:
        self.pair_search.start(lambda progress: self._open(read_only=False).triage(progress=progress))

    async def follow_file(self) -> None:
        """Start afresh if the file was replaced or overwritten, which open connections would not notice."""
        async with self._following:
            old = self.stamp
            stamp = self._file_stamp()
            if old == stamp:
                return
            # Nothing is closed, since other requests may be using it. It goes with its last user.
            self._opened = {}
            self._remembered = {}
            await asyncio.to_thread(self._choose_file)
            self.stamp = stamp
            self.database._all_file_connections.clear()
            self.database._read_connection = None
            threads = self.datasette.executor
            if threads:  # Each of them keeps a connection.
                self.datasette.executor = ThreadPoolExecutor(self.datasette.setting("num_sql_threads"))
        if threads:
            await asyncio.to_thread(threads.shutdown, wait=old[0] != stamp[0])

    def _choose_file(self) -> None:
        """Datasette's own tables and downloads too must show an older file only as it is once migrated."""
        file = self.base.readable_file() if queries.is_older(self._path) else self._path
        self.database.path = str(file)

    def _file_stamp(self) -> tuple[int, ...]:
        try:
            found = self._path.stat()
        except OSError:
            return (0,)
        return found.st_ino, found.st_mtime_ns, found.st_size

    def _open(self, *, read_only: bool) -> KnowledgeBase:
        with self._opening:
            opened = self._opened
            if read_only not in opened:
                opened[read_only] = KnowledgeBase(self._path, read_only=read_only, create=False)
            return opened[read_only]

    @property
    def urls(self) -> Urls:
        is_default = next(iter(sites_of(self.datasette))) == self.name
        return Urls(self.datasette.urls, self.name, is_default, serves_one_base(self.datasette))

    async def admits(self, actor: Actor, tables: Sequence[str] = BUG_TABLES) -> bool:
        return all(await asyncio.gather(*(self.allows(actor, "view-table", table) for table in tables)))

    async def allows(self, actor: Actor, action: str, name: str) -> bool:
        """By Datasette's cascade: the table or query, else the database, else the instance."""
        cascade = [(action, (self.name, name)), ("view-database", self.name), "view-instance"]
        try:
            await self.datasette.ensure_permissions(actor, cascade)
        except Forbidden:
            return False
        return True

    @property
    def settings(self) -> dict[str, Any]:
        return self.datasette.plugin_config("bugkb", database=self.name) or {}

    @property
    def is_editable(self) -> bool:
        """Nobody may mark bugs from the site unless the plugin's `edit` setting is on."""
        return self.settings.get("edit") is True and bool(self.database.is_mutable)

    def lists_as_editor(self, actor: Actor) -> bool:
        return bool(actor) and actor_matches_allow(actor, self.settings.get("editors"))

    async def editor_of(self, request: Request) -> Editor | None:
        actor = request.actor
        if not (
            actor
            and self.is_editable
            and await self.datasette.permission_allowed(actor, EDIT_ACTION, self.name)
        ):
            return None
        return Editor(self.name_of(actor), request.scope["csrftoken"]())

    def name_of(self, actor: dict[str, Any]) -> str:
        name = next((str(actor[key]) for key in _NAME_KEYS if actor.get(key)), "unnamed")
        return self.settings.get("root_name", name) if name == "root" else name

    async def read(self, query: Callable[..., T], *arguments: Any) -> T:
        """Run a read query in one of Datasette's threads."""
        found: T = await self.database.execute_fn(lambda sql: queries.in_one_view(sql, query, *arguments))
        return found

    async def remembered(self, query: Callable[..., T], *arguments: Hashable) -> T:
        """As `read`, but run again only once bugs, corrections or pairs have changed."""
        return await self._remember((query, *arguments), lambda: self.read(query, *arguments))

    async def asked(self, method: Callable[..., T], **arguments: Hashable) -> T:
        """As `remembered`, for a method of the knowledge base."""
        key = (method, *arguments.items())
        return await self._remember(key, lambda: in_thread(lambda: method(self.base, **arguments)))

    async def _remember(self, key: tuple[Any, ...], make: Callable[[], Awaitable[T]]) -> T:
        revision = await self.read(queries.revision)
        held = self._remembered.pop(key, None)
        if held is None or held[0] != revision or (held[1].done() and held[1].exception()):
            held = revision, asyncio.ensure_future(make())
        self._remembered[key] = held
        if len(self._remembered) > _MOST_REMEMBERED:
            del self._remembered[next(iter(self._remembered))]
        found: T = await asyncio.shield(held[1])
        return found


def sites_of(datasette: Datasette) -> dict[str, Site]:
    """The knowledge bases among its databases, by name."""
    # Datasette replaces `databases` whenever one is added or removed.
    databases, sites = getattr(datasette, "_bugkb_sites", (None, {}))
    if databases is not datasette.databases:
        sites = {
            name: sites[name] if name in sites and sites[name].database is found else Site(datasette, found)
            for name, found in datasette.databases.items()
            if _is_knowledge_base(found)
        }
        datasette._bugkb_sites = datasette.databases, sites
    return dict(sites)


def serves_one_base(datasette: Datasette) -> bool:
    """Whether one knowledge base is all that there is, beside Datasette's `_internal`."""
    return len(sites_of(datasette)) == 1 and len(datasette.databases) == 2


def _is_knowledge_base(database: Database) -> bool:
    if database.is_memory:
        return False
    try:
        with closing(database.connect()) as connection:
            return queries.is_knowledge_base(connection)
    except queries.DatabaseError:
        return False
