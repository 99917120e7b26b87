"""Install bugkb into an empty environment and use it there, away from the checkout.

python .ci/try_install.py dist/bugkb-0.2.0-py3-none-any.whl
python .ci/try_install.py git+file://$PWD
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
import venv
from pathlib import Path
from urllib.parse import urlencode

ERROR = "error: cannot attach volume: the ledger of mount leases is sealed"
BUG = {"id": 7, "title": "Volumes stay detached after a restart", "description": ERROR}
SERVER_SECONDS = 120


def expect(condition: object, what: str) -> None:
    if not condition:
        sys.exit(f"FAILED: {what}")
    print(f"ok: {what}")


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def try_commands(bugkb: Path) -> None:
    expect(json.loads(run(bugkb, "demo", "--json"))["verdict"] == "known", "demo finds its bug")
    Path("bug.jsonl").write_text(json.dumps(BUG))
    expect(json.loads(run(bugkb, "ingest", "bug.jsonl", "--json"))["added"] == 1, "ingest stores a bug")
    expect(BUG["title"] in run(bugkb, "lookup", ERROR), "lookup finds it")


def try_server(bugkb: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    address = f"http://127.0.0.1:{port}/-/lookup?{urlencode({'text': ERROR})}"
    page, deadline = "", time.monotonic() + SERVER_SECONDS
    with subprocess.Popen([bugkb, "serve", "--port", str(port)]) as server:
        try:
            while not page and server.poll() is None and time.monotonic() < deadline:
                try:
                    page = opener.open(address, timeout=SERVER_SECONDS).read().decode()
                except urllib.error.URLError as error:
                    if not isinstance(error.reason, ConnectionRefusedError):
                        raise
                    time.sleep(0.3)
        finally:
            server.terminate()
    expect(BUG["title"] in page, "serve shows it on the lookup page")


def main(requirement: str) -> None:
    if "://" not in requirement:
        requirement = str(Path(requirement).resolve())
    for name in ("PYTHONPATH", "BUGKB_DB"):
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        venv.create("venv", with_pip=True)
        programs = Path(folder, "venv", "bin")
        run(
            programs / "pip", "install", "--quiet", "--no-compile", "--disable-pip-version-check", requirement
        )
        try_commands(programs / "bugkb")
        try_server(programs / "bugkb")


if __name__ == "__main__":
    main(*sys.argv[1:])
