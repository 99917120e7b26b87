"""The addresses of one knowledge base's pages under Datasette's base_url, and the files that they load."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from datasette.utils.asgi import NotFound, Request, Response

from kb.store.site import signature_id

_ERROR_CHARS = 400
_ASSET_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


@dataclass(frozen=True)
class Urls:
    datasette_urls: Any
    database: str
    is_default: bool
    """The other knowledge bases of a server are named by `?db=`."""
    home_is_index: bool

    def page(self, path: str, **arguments: object) -> str:
        named = {"db": None if self.is_default else self.database, **arguments}
        return _with_query(self.datasette_urls.path(f"-/{path}"), named)

    def home(self) -> str:
        return str(self.datasette_urls.instance()) if self.home_is_index else self.page("home")

    def bug(self, key: str, comment: int | None = None, suffix: str = "", **arguments: object) -> str:
        place = "" if comment is None else f"#c{comment}"
        return self.page(f"bug/{quote(key, safe=':')}{suffix}", **arguments) + place

    def release(self, version: str, suffix: str = "", **arguments: object) -> str:
        return self.page(f"release/{path_part(version)}{suffix}", **arguments)

    def signature(self, text: str) -> str:
        return self.page(f"signature/{signature_id(text)}")

    def error(self, text: str) -> str:
        """The page of a lookup's error. The address holds its start, since perhaps no bug shows it."""
        return self.page(f"signature/{signature_id(text)}", text=text[:_ERROR_CHARS])

    def bugs(self, **filters: object) -> str:
        return self.page("bugs", **filters)

    def asset(self, name: str) -> str:
        return f"{self.datasette_urls.path(f'-/bugkb/{name}')}?{fingerprint()}"

    def sign_out(self) -> str:
        return str(self.datasette_urls.logout())

    def tables(self) -> str:
        return str(self.datasette_urls.database(self.database))

    def table(self, name: str, **filters: object) -> str:
        """A raw table or a canned query."""
        return _with_query(self.datasette_urls.table(self.database, name), filters)


def path_part(text: str) -> str:
    return quote(text, safe="", errors="replace")


def _with_query(path: str, arguments: dict[str, object]) -> str:
    query = urlencode(
        {name: value for name, value in arguments.items() if value not in (None, "")}, errors="replace"
    )
    return f"{path}?{query}" if query else str(path)


@cache
def _assets() -> dict[str, bytes]:
    paths = sorted((Path(__file__).parent / "assets").iterdir())
    return {path.name: path.read_bytes() for path in paths if path.suffix in _ASSET_TYPES}


@cache
def fingerprint() -> str:
    """Part of each address, so that browsers can keep the files until a release changes them."""
    return hashlib.sha256(b"".join(_assets().values())).hexdigest()[:8]


async def asset(request: Request) -> Response:
    name = request.url_vars["name"]
    if name not in _assets():
        raise NotFound("No such file")
    content_type = f"{_ASSET_TYPES[Path(name).suffix]}; charset=utf-8"
    return Response(_assets()[name], headers={"cache-control": "max-age=31536000"}, content_type=content_type)
