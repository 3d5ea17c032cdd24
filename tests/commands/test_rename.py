import json
import subprocess

import pytest
from click.testing import CliRunner

from codemods.commands import main

FILES = {
    "lib/__init__.py": "",
    "lib/stack_ops/__init__.py": "class StackOp: ...\n",
    "lib/stack_ops/table.bin": "\0",
    "main.py": "from lib.stack_ops import StackOp\ncall_stack = StackOp()\n",
}
RENAMED = {
    "lib/__init__.py": "",
    "lib/pack_ops/__init__.py": "class PackOp: ...\n",
    "lib/pack_ops/table.bin": "\0",
    "main.py": "from lib.pack_ops import PackOp\ncall_stack = PackOp()\n",
}
RENAME = ["rename", "Stack", "Pack", "--keep", "call stack"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "project" / name).write_text(text)
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


def contents(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def run(*words):
    return CliRunner().invoke(main, words, catch_exceptions=False)


def test_rename_writes_and_moves(folder):
    assert run(*RENAME).exit_code == 0
    assert contents(folder) == RENAMED


def test_the_patch_gives_the_same_files(folder):
    patch = run(*RENAME, "--diff").stdout_bytes
    assert contents(folder) == FILES
    subprocess.run(["git", "apply"], input=patch, check=True)
    assert contents(folder) == RENAMED


def test_a_collision_writes_nothing(folder):
    (folder / "other.py").write_text("stack = 1\npack = 2\n")
    before, result = contents(folder), run(*RENAME)
    assert (result.exit_code, contents(folder)) == (2, before)
    assert "other.py:1" in result.output
    assert "other.py:2" in result.output


def test_check_with_the_rule_file_finds_an_old_name_that_came_back(folder):
    (folder / "rules.toml").write_text(
        '[[rename]]\nid = "a"\nold = "Stack"\nnew = "Pack"\nkeep = ["call stack"]\n'
    )
    assert run("migrate", "rules.toml").exit_code == run("check", "--rules", "rules.toml").exit_code == 0
    (folder / "late.py").write_text("from lib.pack_ops import StackOp\n")
    result = run("check", "--rules", "rules.toml", "--format", "json")
    assert [(found["path"], found["line"]) for found in json.loads(result.stdout)["findings"]] == [
        ("late.py", 1)
    ]
    assert result.exit_code == 1


def test_a_bad_name_is_a_usage_error(folder):
    result = run("rename", "Stack", "a.b")
    assert result.exit_code == 2
    assert "a word or phrase" in result.output
