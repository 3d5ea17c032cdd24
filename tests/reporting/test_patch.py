import os
import random
from pathlib import Path

import pytest

from codemods.findings import FileReport
from codemods.reporting.output import emit
from codemods.reporting.patch import file_patch
from tests.reporting.samples import file_report, git, report


def save(file):
    Path(file.path).parent.mkdir(parents=True, exist_ok=True)
    Path(file.path).write_bytes(file.before.encode(file.encoding))
    return file


def assert_applies(*files):
    git("apply", given=b"".join(map(file_patch, files)))
    for file in files:
        assert Path(file.moved_to or file.path).read_bytes() == (file.after or file.before).encode(
            file.encoding
        )


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("a = 1\r\nb = alltrue(x)\r\nc = fact(2)\r\n", "utf-8"),
        ("a = 1\rb = alltrue(x)\r", "utf-8"),
        ("# coding: latin-1\ns = 'é', alltrue(x)\n", "latin-1"),
        ("fact(1)\n", "utf-8-sig"),
        ("a = 1\nalltrue(x)", "utf-8"),
        ("alltrue(x)\na = 1", "utf-8"),
        ("a = '\u2028\x85'\n\x0c\n-- a\n++ b\nalltrue(x)  \n", "utf-8"),
    ],
)
def test_patch_gives_the_bytes_of_the_fix(text, encoding):
    assert_applies(save(file_report(text, encoding=encoding)))


def test_random_changes_apply():
    chance = random.Random(7)

    def text():
        return "".join(
            chance.choices(["a", "é", "\n", "\n", "\r\n", "\r", "-- ", "\\", "@@"], k=chance.randrange(1, 60))
        )

    assert_applies(*(save(FileReport(f"{index}.py", (), text(), text())) for index in range(100)))


@pytest.mark.parametrize(
    "path",
    ["a b/c d.py", 'q"uote\\.py', "é😀.py", "tab\tline\n.py", "./x/../-dash.py", os.fsdecode(b"\xff.py")],
)
def test_odd_paths(path):
    assert_applies(save(file_report("alltrue(x)\n", path)))


def test_moves_keep_the_mode():
    edited = save(file_report("alltrue(x)\n", "old name.py")._replace(moved_to="new/é.py"))
    os.chmod(edited.path, 0o755)
    assert_applies(edited, save(FileReport("same.py", (), "a = 1\n", moved_to="other.py")))
    assert sorted(os.listdir()) == ["new", "other.py"]
    assert os.access("new/é.py", os.X_OK)


def test_patch_applies_from_a_subfolder_and_through_a_link(monkeypatch):
    git("init")
    Path("sub/real").mkdir(parents=True)
    monkeypatch.chdir("sub")
    Path("link").symlink_to("real")
    assert_applies(
        save(file_report("alltrue(x)\n", "link/a.py")), save(file_report("Inf\n", os.path.abspath("b.py")))
    )


def test_only_the_patch_is_on_standard_output(capsysbinary):
    file = file_report("'é', alltrue(x)\nwho()\n", encoding="latin-1")
    emit(report(file), "text", diff=True)
    out, err = capsysbinary.readouterr()
    assert out == file_patch(file)
    assert b"-'\xe9', alltrue(x)\n" in out
    assert b"who was removed" in err
    assert b"alltrue was removed" not in err


@pytest.mark.parametrize("seed", range(4))
def test_a_long_file_gets_a_patch_of_about_the_lines_that_changed(seed):
    chance = random.Random(seed)
    old = [f"line {number}\n" if number % 3 else "\n" for number in range(4000)]
    new = list(old)
    for _ in range(count := chance.choice([1, 40, 300])):
        at = chance.randrange(len(new))
        new[at : at + chance.randrange(3)] = [f"new {chance.random()}\n"] * chance.randrange(3)
    file = save(FileReport("a.py", (), "".join(old), "".join([*new, "end\n"])))
    assert_applies(file)
    assert sum(line.startswith(b"-") for line in file_patch(file).splitlines()) <= 4 * count + 1
