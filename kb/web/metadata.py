"""metadata.yml, under whatever names the knowledge bases are served."""

import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import yaml

_PACKAGE = Path(__file__).resolve().parents[1]


def for_databases(names: Iterable[str], *, whole_site: bool) -> dict[str, Any]:
    """A fresh copy each time, since Datasette merges the operator's metadata into it."""
    site, database = _parts()
    databases = {name: json.loads(database) for name in names}
    return {**(json.loads(site) if whole_site else {}), "databases": databases} if databases else {}


@cache
def canned_sql() -> frozenset[str]:
    return frozenset(query["sql"] for query in json.loads(_parts()[1])["queries"].values())


@cache
def _parts() -> tuple[str, str]:
    """What is said of the site and of the database, as JSON, which is the quickest to copy."""
    bundled = _PACKAGE / "bundled" / "metadata.yml"
    path = bundled if bundled.exists() else _PACKAGE.parent / "metadata.yml"
    site = yaml.safe_load(path.read_text(encoding="utf-8"))
    database = site.pop("databases")["bugs"]
    return json.dumps(site), json.dumps(database)
