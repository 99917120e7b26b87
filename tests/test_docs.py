"""The examples in the README and docs/ run, and every command, name and table is documented."""

import dataclasses
import inspect
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import click
import pytest

import kb
from kb import KnowledgeBase
from kb.cli import bugkb
from tests.store.making import DATA

ROOT = DATA.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(console|python)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# A command goes on after a backslash, and through a here-document. Other lines are its output.
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*(?:.*<<'?(\w+)'?.*\n(?:.*\n)*?\2$|.*))", re.MULTILINE)
API = re.sub(r"(?s)```.*?```", "", (ROOT / "docs" / "api.md").read_text(encoding="utf-8"))
CODE = [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", API)]


@pytest.fixture(scope="session")
def example_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    shutil.copytree(DATA, folder / "data")
    with KnowledgeBase(folder / "bugs.db") as base:
        base.ingest(folder / "data" / "bugs")
    return folder


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=lambda page: page.name
)
def test_the_examples_run(page, example_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(example_folder, tmp_path / "work"))
    monkeypatch.delenv("BUGKB_DB", raising=False)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setattr(sys, "argv", [page.name])
    names = {"__name__": "__main__"}
    for language, block in EXAMPLE.findall(page.read_text()):
        if language == "python":
            exec(compile(block, page.name, "exec"), names)
            continue
        commands = [command for command, _ in COMMAND.findall(block)]
        assert commands, f"a console block without a command:\n{block}"
        for command in commands:
            options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": 300}
            done = subprocess.run(["bash", "-o", "pipefail", "-c", command], **options)
            assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    prose = re.sub(r"(?ms)^```.*?^```$|`[^`\n]*`", "", page.read_text())
    targets = re.findall(r"\]\((?!\w+:|#)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("name", bugkb.commands)
def test_every_command_and_flag_is_documented(name):
    sections = (ROOT / "docs" / "cli.md").read_text().split("\n## ")
    (section,) = [text for text in sections if text.startswith(f"{name}\n")]
    options = [option for option in bugkb.commands[name].params if isinstance(option, click.Option)]
    flags = [flag for option in options for flag in option.opts]
    assert [flag for flag in flags if not re.search(rf"{flag}(?![\w-])", section)] == []
    assert all(option.help for option in options)


def test_every_table_and_column_is_documented(example_folder):
    rows = dict(re.findall(r"^\| `(\w+)` \|(.*)", (ROOT / "docs" / "schema.md").read_text(), re.MULTILINE))
    with closing(
        sqlite3.connect(f"{(example_folder / 'bugs.db').as_uri()}?immutable=1", uri=True)
    ) as connection:
        query = "SELECT m.name, c.name FROM sqlite_master m, pragma_table_info(m.name) c WHERE m.name NOT REGEXP ?"
        connection.create_function("regexp", 2, lambda pattern, name: bool(re.search(pattern, name)))
        columns = connection.execute(query, ("^sqlite_|_fts_",)).fetchall()
    assert {table for table, _ in columns} - set(rows) == set()
    public = [(table, name) for table, name in columns if not re.search("^kb_|^_|_fts$", table)]
    assert [
        (t, name) for t, name in public if name not in ("bug_id", "position") and f"`{name}`" not in rows[t]
    ] == []


@pytest.mark.parametrize("name", kb.__all__)
def test_each_name_is_documented_with_its_fields(name):
    public = getattr(kb, name)
    fields = dataclasses.fields(public) if dataclasses.is_dataclass(public) else ()
    assert {name, *(field.name for field in fields if not field.metadata)} <= {
        span.partition("(")[0] for span in CODE
    }


@pytest.mark.parametrize("name", [name for name in vars(kb.KnowledgeBase) if not name.startswith("_")])
def test_each_method_is_documented_with_its_arguments(name):
    parameters = list(inspect.signature(getattr(kb.KnowledgeBase, name)).parameters.values())[1:]
    bare = inspect.Signature([parameter.replace(annotation=parameter.empty) for parameter in parameters])
    assert f"{name}{bare}".replace("'", '"') in CODE
