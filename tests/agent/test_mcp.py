import asyncio
import json
import os
import sys

import pytest
from mcp import Client, StdioServerParameters

from kb import Bug, Change, Comment
from kb.agent.mcp_server import NOTICE, server
from tests.store.making import DATA, ERROR, PULL

COMMIT = "https://github.com/example/widget/commit/1a2b3c4d5e6f708192a3b4c5d6e7f8091a2b3c4d"


@pytest.fixture
def logs(tmp_path):
    (tmp_path / "logs").mkdir()
    for folder in (tmp_path, tmp_path / "logs"):
        (folder / "job.log").write_text(ERROR)
    return tmp_path / "logs"


@pytest.fixture
def call(base, logs):
    fixed = {
        "status": "CLOSED",
        "resolution": "FIXED",
        "changes": [Change(PULL, "fix"), Change(COMMIT, "fix")],
    }
    base.add(Bug(id="1", title="Volumes stay detached", description=ERROR, fixed_in=["4.6.2"], created="2024-01-01", components=["Storage"], **fixed))  # fmt: skip
    base.add(Bug(id="2", title="Volumes are slow", status="NEW", versions=["4.6.0"], target_releases=["4.6.3"], product="Store", created="2024-02-01"))  # fmt: skip
    base.add(Bug(id="3", title="The export drops a row", status="CLOSED", resolution="FIXED", target_releases=["4.60"], created="2024-03-01"))  # fmt: skip

    async def ask(tool, folders, arguments):
        async with Client(server(base, folders)) as client:
            result = await client.call_tool(tool, arguments)
        return result.content[0].text if result.is_error else result.structured_content

    return lambda tool, folders=(logs,), **arguments: asyncio.run(ask(tool, folders, arguments))


def test_a_client_starts_the_command_and_looks_a_file_up(filled, logs):
    before = filled.read_bytes()

    async def talk():
        arguments = ["-m", "kb.cli", "mcp", "--db", str(filled), str(logs)]
        command = StdioServerParameters(
            command=sys.executable, args=arguments, env={"PYTHONPATH": str(DATA.parent)}
        )
        async with Client(command) as client:
            return (await client.list_tools()).tools, await client.call_tool(
                "lookup_failure", {"files": ["job.log"]}
            )

    tools, result = asyncio.run(talk())
    assert {tool.name for tool in tools} == {
        "lookup_failure",
        "show_bug",
        "search_bugs",
        "list_fixed",
        "show_release",
    }
    assert all(tool.annotations.read_only_hint and tool.output_schema and tool.description for tool in tools)
    found = json.loads(result.content[0].text)
    assert found == result.structured_content
    assert next(iter(found.items())) == ("notice", NOTICE)
    assert (found["verdict"], found["matches"][0]["fixes"][0]["url"]) == ("known", PULL)
    assert filled.read_bytes() == before


def test_pages_give_the_whole_thread_once(call, base):
    texts = ["It fails.", *(f"Seen on node {number}. " * 40 for number in range(20)), "very long " * 2000]
    base.add(Bug(id="9", title="Long", description=texts[0], comments=[Comment(text) for text in texts[1:]]))
    first = call("show_bug", ref=9)
    pages = [call("show_bug", ref="9", page=page) for page in range(1, first["pages"] + 1)]
    assert first["bug"]["title"] == "Long"
    assert all(len(json.dumps(page)) < 8000 for page in pages)
    assert "".join(part["text"] for page in pages for part in page["comments"]) == "".join(
        base.get("9").thread()
    )
    assert "last page" in call("show_bug", ref="9", page=99)


@pytest.mark.parametrize(
    ("tool", "arguments", "ids"),
    [
        ("search_bugs", {}, "321"),
        ("search_bugs", {"words": "volumes", "sort": "newest"}, "21"),
        ("search_bugs", {"words": 'volumes OR "export -( \0', "all_words": True}, ""),
        ("search_bugs", {"words": "volumes", "state": "open"}, "2"),
        ("search_bugs", {"component": "storage"}, "1"),
        ("search_bugs", {"product": "store", "version": "4.6", "tracker": "local"}, "2"),
        ("search_bugs", {"since": "2024-02-01", "before": "2024-03-01"}, "2"),
        ("search_bugs", {"limit": 2, "page": 2}, "1"),
        ("list_fixed", {"release": "v4.6"}, "1"),
        ("list_fixed", {"release": "4.60"}, "3"),
        ("list_fixed", {"change": f"{PULL}/files"}, "1"),
        ("list_fixed", {"change": "example/widget#12"}, "1"),
        ("list_fixed", {"change": "example/other#12"}, ""),
        ("list_fixed", {"change": "1a2b3c4"}, "1"),
    ],
)
def test_lists(call, tool, arguments, ids):
    assert [bug["key"] for bug in call(tool, **arguments)["bugs"]] == [f"local:{number}" for number in ids]


def test_files_are_read_only_under_the_named_folders(call, logs):
    assert call("lookup_failure", files=[str(logs)])["matches"][0]["bug"]["id"] == "1"
    assert "reads no files" in call("lookup_failure", folders=(), files=[str(logs / "job.log")])
    (logs / "deep").mkdir()
    (logs / "deep" / "link.log").symlink_to(logs.parent / "job.log")
    for name in ("../job.log", str(logs.parent / "job.log"), "deep/link.log", "deep", "../missing"):
        assert "leads outside" in call("lookup_failure", files=[name])
    os.mkfifo(logs / "pipe")
    assert all("no such file" in call("lookup_failure", files=[name]) for name in ("-", "pipe"))


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("lookup_failure", {}, "nothing to look up"),
        ("show_bug", {"ref": "77"}, "no bug 77"),
        ("search_bugs", {"since": "yesterday"}, "not a time"),
        ("list_fixed", {}, "give a release"),
    ],
)
def test_an_error_names_its_cause(call, tool, arguments, cause):
    assert cause in call(tool, **arguments)


def test_without_the_extra_the_command_says_how_to_get_it(bugkb, monkeypatch):
    monkeypatch.setitem(sys.modules, "kb.agent.mcp_server", None)
    assert "bugkb[mcp]" in bugkb("mcp").err
