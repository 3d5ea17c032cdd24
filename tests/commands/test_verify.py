import json
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from codemods.commands import main

OLD = "import numpy as np\n\n\ndef hits(a, b):\n    return np.in1d(a, b)\n"
WRONG = OLD.replace("in1d", "isin")
RIGHT = OLD.replace("in1d(a, b)", "isin(a, b).ravel()")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(**files):
    for name, text in files.items():
        path = Path(name.replace("__", "/") + ".py")
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode())


def verify(*words):
    return CliRunner().invoke(main, ["verify", *words, "--rules", "numpy-2"], catch_exceptions=False)


def verdicts(*words):
    result = verify(*words, "--format", "json")
    rows = json.loads(result.stdout)["results"]
    return result.exit_code, [(row["path"], row["name"], row["verdict"]) for row in rows]


def test_two_files():
    write(old=OLD, right=RIGHT.replace("\n", "\r\n"), wrong=WRONG)
    assert verdicts("old.py", "right.py") == (0, [("right.py", "hits", "equivalent")])
    assert verdicts("old.py", "wrong.py") == (1, [("wrong.py", "hits", "different")])


def test_a_difference_shows_the_witness_and_where_the_graphs_part():
    write(old=OLD, new=WRONG)
    output = verify("old.py", "new.py", "--explain").output
    assert all(
        part in output for part in ("a: float32[1,1]", "bool[1]", "bool[1,1]", "IsIn", "Reshape", "line 5")
    )


def test_shapes_are_facts():
    write(old=OLD, new=WRONG)
    assert verdicts("old.py", "new.py", "--shape", "a=n")[0] == 0


@pytest.mark.parametrize("shape", ["a", "a=2x3", "=2"])
def test_a_bad_shape_is_named(shape):
    write(old=OLD, new=WRONG)
    result = verify("old.py", "new.py", "--shape", shape)
    assert (result.exit_code, f"--shape {shape}:" in result.output) == (2, True)


def test_trees_are_paired_by_path_and_a_broken_file_stops_no_other():
    write(old__a=OLD, new__a=RIGHT, old__gone=OLD, old__bad=OLD, new__bad="def (")
    code, rows = verdicts("old", "new")
    assert (code, rows) == (2, [("new/a.py", "hits", "equivalent"), ("new/gone.py", "hits", "undecided")])
    assert "new/bad.py" in verify("old", "new").output


def test_two_revisions():
    subprocess.run(["git", "init", "-q"], check=True)
    for text in (OLD, WRONG):
        write(src__m=text, other__m=text)
        subprocess.run(["git", "add", "."], check=True)
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
        subprocess.run(["git", *identity, "commit", "-qm", "step"], check=True)
    assert verdicts("HEAD~", "HEAD", "src") == (1, [("src/m.py", "hits", "different")])
    assert verdicts("HEAD~", "src") == verdicts("HEAD~", "src/m.py") == verdicts("HEAD~", "HEAD", "src")
    result = verify("HEAD~", "HEAD", "scr")
    assert (result.exit_code, "scr: neither HEAD~ nor HEAD has code there" in result.output) == (2, True)
    result = verify("HEAD", "nowhere")
    assert (result.exit_code, "nowhere: no such file or folder" in result.output) == (2, True)


def test_a_file_cannot_be_compared_with_a_folder():
    write(old=OLD, new__a=RIGHT)
    assert verify("old.py", "new").exit_code == 2
