import os
import shutil
import subprocess
from pathlib import Path

import pytest

from codemods.errors import UsageError
from codemods.sources.discovery import discover


@pytest.fixture
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def make(*names, **ignores):
        for name in names:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).touch()
        for folder, patterns in ignores.items():
            Path("." if folder == "top" else folder, ".gitignore").write_text(patterns)

    return make


def test_finds_code_in_a_stable_order(tree):
    tree("b.py", "a.pyi", "n.ipynb", "README.md", "pkg/é.PY", "pkg/__pycache__/c.py", "build/d.py")
    assert discover(["."]) == (["a.pyi", "b.py", "n.ipynb", "build/d.py", "pkg/é.PY"], [])


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize("top", [".", "src"])
def test_ignores_what_git_ignores(tree, top):
    tree(
        *("a.py", "gen_a.py", "out/a.py", "out/keep.py", "local.py", "src/local.py", "src/top.py", "top.py"),
        *("src/gen_b.py", "src/gen_keep.py", "src/out/a.py", "src/deep/x/a.py", "src/deep/a.py"),
        top="# comment\ngen_*.py\nout/\n!out/keep.py\n/top.py\n!\n",
        src="!gen_keep.py\r\ndeep/*/\r\n",
    )
    subprocess.run(["git", "init", "-q"], check=True)
    Path(".git/info").mkdir(exist_ok=True)
    Path(".git/info/exclude").write_text("local.py\n")
    listed = subprocess.check_output(["git", "ls-files", "-o", "--exclude-standard", top], text=True).split()
    assert sorted(discover([top])[0]) == [name for name in listed if name.endswith(".py")]


def test_what_is_named_is_taken_though_ignored(tree):
    tree(".git/HEAD", "out/a.py", "script", top="out/\nscript\n")
    assert discover(["out", "script"])[0] == ["out/a.py", "script"]


def test_excludes_apply_to_named_files(tree):
    tree("vendor/a.py", "src/a_pb2.py", "src/a.py")
    paths = [".", "vendor", "vendor/a.py", "src/a_pb2.py"]
    assert discover(paths, exclude=["vendor", "*_pb2.py"]) == (["src/a.py"], [])
    with pytest.raises(UsageError, match="not a valid pattern"):
        discover(paths, exclude=["!"])


def test_environments_are_known_by_their_marks(tree):
    tree("any/pyvenv.cfg", "any/a.py", "conda/conda-meta/history", "conda/a.py", "env/cartpole.py")
    assert discover(["."])[0] == ["env/cartpole.py"]


def test_links_are_followed_only_when_named(tree):
    tree("outside/a.py", "project/real.py")
    os.symlink("../outside", "project/folder")
    os.symlink("../outside/a.py", "project/file.py")
    os.symlink("real.py", "project/alias.py")
    os.symlink(".", "project/loop")
    assert discover(["project", "project/alias.py"]) == (["project/real.py"], [])
    assert discover(["project/file.py"])[0] == ["project/file.py"]


def test_a_missing_path_is_an_error_and_an_empty_folder_is_not(tree):
    os.mkdir("empty")
    os.mkfifo("empty/pipe.py")
    files, errors = discover(["empty", "gone.py", "empty/pipe.py"])
    assert files == []
    assert [(e.path, e.message) for e in errors] == [
        ("gone.py", "no such file or folder"),
        ("empty/pipe.py", "not a regular file"),
    ]
