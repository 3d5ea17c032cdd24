from pathlib import Path

import pytest

from codemods.errors import UsageError
from codemods.reviewing.git import Change, changes, exported, merge_base, read_files
from tests.reporting.samples import git

TEXT = "".join(f"line_{number} = {number}\n" for number in range(1, 21))


def test_changes_are_those_of_the_branch(commit):
    commit({"a.py": TEXT, "old.py": TEXT + "# old\n", "gone.py": "x\n", "notes.txt": "x\n"})
    git("switch", "main")
    commit({"a.py": TEXT.replace("= 1\n", "= 0\n")})
    git("switch", "work")
    git("rm", "gone.py", "old.py")
    odd = 'sub/é "x"\n.py'
    commit(
        {
            odd: TEXT + "# new\n",
            "notes.txt": "y\n",
            "added.py": "diff --git a b\n@@ -1 +9 @@\n",
            "empty.py": "",
        }
    )
    Path("a.py").write_text(TEXT.replace("= 5\n", "= 0\n").replace("line_9 = 9\n", ""))
    Path("untracked.py").write_text("x\n")
    for setting in (
        "diff.renames=false",
        "color.diff=always",
        "diff.interHunkContext=9",
        "diff.noprefix=true",
    ):
        git("config", *setting.split("="))
    *tracked, untracked = changes(merge_base("main"))
    assert tracked == [
        Change("a.py", "a.py", (range(5, 6), range(9, 9))),
        Change("added.py", None, (range(1, 3),)),
        Change("empty.py", None, ()),
        Change(odd, "old.py", (range(21, 22),)),
    ]
    assert untracked.touches(range(1, 2))


def test_a_deletion_touches_only_what_surrounds_it():
    change = Change("a.py", "a.py", (range(5, 6), range(9, 9)))
    spans = [(4, 4), (4, 5), (5, 5), (6, 8), (8, 8), (9, 9), (8, 9)]
    assert [span for span in spans if change.touches(range(span[0], span[1] + 1))] == [(4, 5), (5, 5), (8, 9)]


def test_files_at_a_revision(commit, monkeypatch):
    commit({"top.py": "top\n", "sub/a.py": b"\xe9\r\n", "sub/deep/b.py": "b", "sub/data.bin": "x"})
    commit({"sub/a.py": "new\n", "sub/later.py": "later\n"})
    monkeypatch.chdir("sub")
    assert read_files("main", ["a.py", "../top.py", "later.py"]) == {
        "a.py": b"\xe9\r\n",
        "../top.py": b"top\n",
    }
    with exported("main") as folder:
        assert {path.name: path.read_bytes() for path in folder.rglob("*.*")} == {
            "a.py": b"\xe9\r\n",
            "b.py": b"b",
        }
    assert [change.path for change in changes(merge_base("main"))] == ["a.py", "later.py"]


def test_a_shallow_clone_is_named_as_the_cause(commit, tmp_path, monkeypatch):
    commit({"a.py": "1\n"})
    commit({"a.py": "2\n"})
    base = git("rev-parse", "main").decode().strip()
    for name, flags, revision in ("one", [], base), ("both", ["--no-single-branch"], "origin/main"):
        git("clone", "--depth=1", *flags, (tmp_path / "repository").as_uri(), tmp_path / name)
        monkeypatch.chdir(tmp_path / name)
        with pytest.raises(UsageError, match=r"shallow.*fetch-depth: 0"):
            merge_base(revision)


@pytest.mark.parametrize("revision", ["mian", "--output=x", ""])
def test_an_unknown_revision(commit, revision):
    commit({})
    with pytest.raises(UsageError, match="git has no revision"):
        merge_base(revision)
