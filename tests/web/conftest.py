import os
import shutil

import pytest
from datasette.app import Datasette
from playwright.sync_api import expect, sync_playwright

from kb.web.server import make_datasette
from tests.web.serving import Client, fill


@pytest.fixture(scope="session")
def database(tmp_path_factory):
    """Not named bugs.db, which is the name in metadata.yml."""
    return fill(tmp_path_factory.mktemp("web") / "acme.db")


@pytest.fixture
def copy(database, tmp_path):
    return shutil.copy(database, tmp_path / "acme.db")


@pytest.fixture(scope="session")
def client(database):
    opened = Client(make_datasette(database))
    yield opened
    opened.close()


@pytest.fixture
def serve():
    """Makes clients of plain Datasettes, which load the plugin by its entry point."""
    clients = []

    def start(*paths, **options):
        clients.append(Client(Datasette([str(path) for path in paths], **options)))
        return clients[-1]

    yield start
    for opened in clients:
        opened.close()


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        stop = pytest.fail if os.environ.get("BUGKB_REQUIRE_BROWSER") == "1" else pytest.skip
        stop("needs chromium on PATH (Debian: apt-get install chromium)")
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        # No name resolves, so that neither the browser nor a page can reach past the loopback interface.
        rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=path, args=[rules, "--no-proxy-server"])
