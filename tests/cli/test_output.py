"""What reaches the terminal, and how a process ends."""

import json
import os
import pty
import re
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.cli.running import BUGKB, environment
from tests.store.making import ERROR, export, record, thread

HOSTILE = "\x1b]0;owned\x07\x1b[2J\x9b1m\x08\r\u202e"
SECRET = "ghp_" + "a1B2" * 9


def on_terminal(command, folder):
    ours, theirs = pty.openpty()
    options = {"cwd": folder, "env": environment(TERM="xterm", NO_COLOR="")}
    shown = b""
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=theirs, stderr=theirs, **options):
        os.close(theirs)
        with suppress(OSError):
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    return shown.decode()


@pytest.fixture
def hostile(bugkb, tmp_path):
    comments = thread(f"{ERROR} {HOSTILE}", f"Workaround: restart it {HOSTILE} now.")
    names = ("summary", "product", "component", "version", "status", "creator", "severity", "cf_fixed_in")
    bug = record(1, comments=comments, description=None, **dict.fromkeys(names, f"é漢 {HOSTILE} x"))
    bugkb("ingest", export(tmp_path / "bugs.json", bug))


@pytest.mark.usefixtures("hostile")
@pytest.mark.parametrize(
    "arguments",
    [
        ["show", "1"],
        ["show", "1", "--json"],
        ["show", HOSTILE],
        ["lookup", f"{ERROR} {HOSTILE}"],
        ["lookup", ERROR, "--markdown"],
        ["signatures", "--explain", f"{ERROR} {HOSTILE}"],
        ["mark", "noise", f"{ERROR} {HOSTILE}"],
        ["ingest", HOSTILE],
        [HOSTILE],
    ],
)
def test_control_codes_stay_out(bugkb, arguments):
    _, out, err = bugkb(*arguments)
    assert out or err
    assert not re.search("[\0-\x08\x0b-\x1f\x7f-\x9f\u202e]", out + err)


@pytest.mark.usefixtures("hostile")
def test_a_terminal_gets_only_our_own_colours(tmp_path):
    shown = on_terminal([*BUGKB, "lookup", ERROR], tmp_path)
    assert "\x1b[1m" in shown
    assert "\x1b" not in re.sub(r"\x1b\[\d+m", "", shown)


@pytest.mark.usefixtures("hostile")
def test_a_terminal_that_is_not_utf_8(tmp_path):
    done = subprocess.run(
        [*BUGKB, "show", "1"], capture_output=True, env=environment(PYTHONIOENCODING="latin-1")
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert "é?".encode("latin-1") in done.stdout


@pytest.mark.usefixtures("filled")
@pytest.mark.parametrize(
    "arguments",
    [
        ["lookup"],
        ["lookup", "--json"],
        ["lookup", "--markdown"],
        ["signatures", "--explain"],
        ["signatures", "--json"],
        ["mark", "noise"],
        ["show"],
        ["check"],
        ["ingest"],
        ["ingest", "--json"],
    ],
)
def test_secrets_are_never_echoed(bugkb, tmp_path, arguments):
    line = f"error: clone of https://joe:hunter2x9@git.example.com failed with token {SECRET}"
    (tmp_path / "run.log").write_text(line)
    results = [bugkb(*arguments, line.partition(" of ")[2] if arguments[0] == "ingest" else line)]
    if arguments[0] in ("lookup", "signatures"):
        results += [bugkb(*arguments, "--file", "run.log"), bugkb(*arguments, stdin=line)]
    for _, out, err in results:
        assert "git.example.com" in out + err or "clone of" in out + err
        assert not re.search("hunter2x9|a1B2a1B2", out + err)


def test_progress_shows_on_a_terminal(tmp_path):
    export(tmp_path / "bugs.json", record(1))
    script = "from kb.cli import main, terminal; terminal._QUIET_SECONDS = 0; main(['ingest', 'bugs.json'])"
    assert re.search(r"(?s)Ingesting.*1 added", on_terminal([sys.executable, "-c", script], tmp_path))


def test_a_closed_pipe_ends_the_command_quietly(filled):
    read_end, write_end = os.pipe()
    os.close(read_end)
    done = subprocess.run([*BUGKB, "show", "1", "--db", filled], stdout=write_end, stderr=subprocess.PIPE)
    os.close(write_end)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_lookup_loads_no_slow_library(filled):
    script = (
        "import json, os, sys; from kb.cli import main; early = 'numpy' in sys.modules; main(sys.argv[1:]);"
    )
    script += "print(json.dumps([early, os.environ['OPENBLAS_NUM_THREADS'], list(sys.modules)]))"
    variables = {name: value for name, value in environment().items() if name != "OPENBLAS_NUM_THREADS"}
    command = [sys.executable, "-c", script, "lookup", "--db", filled]
    out = subprocess.run(command, input=ERROR, capture_output=True, text=True, env=variables).stdout
    early, threads, modules = json.loads(out.splitlines()[-1])
    slow = {
        "rich",
        "sqlite_utils",
        "sklearn",
        "scipy",
        "httpx",
        "datasette",
        "loky",
        "lxml",
        "dateutil",
        "yaml",
    }
    assert (out[:5], early, threads) == ("KNOWN", False, "1")
    assert [
        name for name in modules if name in {*slow, "ingest.readers", "ingest.facts", "kb.intake.loading"}
    ] == []
