"""The example rule files, on a Python and C++ project for each."""

import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from codemods.renaming.project import plan_renames
from codemods.rulebook.renames import parse_renames
from codemods.sources.writing import write_all

ROOT = Path(__file__).parents[2]
EXAMPLES = ["merger-to-concat", "shape-handle", "stack-to-pack"]


def contents(folder):
    return {path.relative_to(folder): path.read_text() for path in folder.rglob("*") if path.is_file()}


def output(folder):
    return subprocess.check_output([sys.executable, "-B", "main.py"], cwd=folder)


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_project_is_renamed_and_still_does_the_same(project, name):
    fixture, rules = ROOT / "fixtures/renames" / name, ROOT / f"rules/examples/{name}.toml"
    shutil.copytree(fixture / "before", project.folder, dirs_exist_ok=True)
    write_all(plan_renames(parse_renames(tomllib.loads(rules.read_text())["rename"], rules), ["."]).changes)
    assert contents(project.folder) == contents(fixture / "after")
    assert output(project.folder) == output(fixture / "before")
