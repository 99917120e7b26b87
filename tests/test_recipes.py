"""Runs the code of docs/recipes.md as it is printed there."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from kb import KnowledgeBase

ROOT = Path(__file__).parents[1]
FAILED_LOG = ROOT / "data" / "failed-install.log"


def recipe(language):
    return re.search(
        rf"(?s)```{language}\n(.*?)```", (ROOT / "docs" / "recipes.md").read_text(encoding="utf-8")
    )[1]


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    with KnowledgeBase(tmp_path_factory.mktemp("recipes") / "bugs.db") as base:
        base.ingest(ROOT / "data" / "bugs")
    return base.path


@pytest.fixture
def run(samples, tmp_path):
    shutil.copy(samples, tmp_path)

    def in_folder(*command, **variables):
        environment = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}", **variables}
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
        )

    return in_folder


@pytest.mark.parametrize("status", [0, 7])
def test_the_ci_step_explains_a_failure_and_keeps_its_status(run, tmp_path, status):
    (tmp_path / "install.sh").write_text(f"#!/bin/sh\ncat '{FAILED_LOG}' >&2\nexit {status}\n")
    (tmp_path / "install.sh").chmod(0o755)
    summary = tmp_path / "summary.md"
    summary.touch()
    assert run("bash", "-e", "-c", recipe("sh"), GITHUB_STEP_SUMMARY=str(summary)).returncode == status
    assert summary.read_text().startswith("### This is a known bug") == bool(status)
    assert ("etcd-operator" in summary.read_text()) == bool(status)
