"""`codemods review` and the hooks, from the command line and with the real packs."""

import ast
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from codemods.commands import main
from tests.reporting.appliers import apply_rdjson, apply_sarif
from tests.reporting.samples import git
from tests.reviewing.server import TOKEN, accept

IMPORT = "import numpy as np\n"
FILLER = "".join(f"line_{number} = {number}\n" for number in range(30))
MASKS = """\
import numpy as np


def mask(a, b):
    size = np.math.pi
    return np.in1d(a, b), size


def every(x):
    return np.alltrue(x, axis=0)


def untouched(x):
    return np.who(x)
"""


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def review(*arguments):
    data = json.loads(run("review", "--base", "main", "--format", "json", *arguments).stdout)
    assert data["errors"] == []
    return data


def places(data):
    return [(finding["path"], finding["line"], finding["rule"]) for finding in data["findings"]]


def test_only_changed_lines_count(commit):
    settings = '[tool.codemods]\nexclude = ["vendor"]\n'
    commit(
        {
            "old.py": IMPORT + "a = np.NaN\n" + FILLER,
            "same.py": IMPORT + "np.NaN\n",
            "pyproject.toml": settings,
        }
    )
    assert run("review", "--base", "main").exit_code == 0
    git("mv", "old.py", "new.py")
    commit({"new.py": IMPORT + "a = np.NaN\n" + FILLER + "b = np.Inf\n", "vendor/v.py": IMPORT + "np.NaN\n"})
    assert places(review()) == [("new.py", 33, "numpy-2/Inf")]
    assert places(review("same.py")) == []
    patched = run("review", "--base", "main", "--diff")
    git("apply", given=patched.stdout_bytes)
    assert (patched.exit_code, Path("new.py").read_text()) == (
        1,
        IMPORT + "a = np.NaN\n" + FILLER + "b = np.inf\n",
    )


def test_a_hand_migration_that_changes_a_shape_is_flagged(commit):
    commit({"m.py": MASKS})
    commit({"m.py": MASKS.replace("in1d", "isin").replace("alltrue", "all")})
    assert places(review()) == []
    data = review("--rules", "numpy-2")
    assert places(data) == [("m.py", 6, "changed-behaviour")]
    [finding] = data["findings"]
    assert finding["witness"]["old"] != finding["witness"]["new"]
    assert "Compared 2 edited functions: 1 equivalent, 1 different." in data["notes"]
    commit(
        {"m.py": MASKS.replace("in1d(a, b), size", "isin(a, b), size  # codemods: ignore[changed-behaviour]")}
    )
    assert places(review("--rules", "numpy-2")) == []


def test_an_old_api_on_another_line_is_not_the_edits_fault(commit):
    text = IMPORT + "def f(x):\n    np.who(x)\n    return np.alltrue(x)\n"
    commit({"m.py": text})
    commit({"m.py": text.replace("alltrue", "all")})
    data = review("--rules", "numpy-2")
    assert places(data) == []
    assert "still uses `numpy.who`" in data["notes"][-1]


def test_every_suggestion_is_safe_alone(commit, github):
    old = IMPORT + "from numpy import product\na = product([2])\n" + FILLER
    new = old + "b = np.NaN, np.Inf\nc = product([3])\nd = np.math.factorial(3)\ne = np.alltrue(\n    [1])\n"
    commit({"m.py": old})
    commit({"m.py": new})
    github.push()
    result = run("review", "--base", "main", "--post")
    assert (result.exit_code, TOKEN in result.output) == (1, False)
    accepted = {comment["line"]: accept(comment, new) for comment in github.lists["comments"]}
    assert accepted == {
        34: new.replace("np.NaN, np.Inf", "np.nan, np.inf"),
        35: None,
        36: None,
        37: new.replace("alltrue", "all"),
    }
    assert "+a = prod([2])" in github.lists["comments"][1]["body"]
    assert "already has" in run("review", "--base", "main", "--post").stderr


def test_a_read_only_token_gives_annotations(commit, github):
    commit({})
    commit({"m.py": IMPORT + "np.NaN\n"})
    github.push()
    github.faults = [(403, {}, "Resource not accessible by integration", False)]
    result = run("review", "--base", "main", "--post", "--format", "json")
    assert (result.exit_code, len(json.loads(result.stdout)["findings"])) == (1, 1)
    assert "\n::warning file=m.py,line=2," in result.stderr


@pytest.mark.parametrize(("format", "apply"), [("sarif", apply_sarif), ("rdjson", apply_rdjson)])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_offered_fixes_give_the_bytes_of_fix(commit, format, apply, line_end):
    text = (
        IMPORT
        + "from numpy import product\ns = 'é😀', np.NaN, product(np.in1d(a, b)), np.math.pi\nnp.math.e\n"
    )
    before = text.replace("\n", line_end).encode()
    Path("m.py").write_bytes(before)
    offered = apply(run("check", "--format", format).stdout, before)
    assert run("fix").exit_code == 0
    assert offered == Path("m.py").read_bytes() != before
    ast.parse(offered)


def test_the_hooks_fail_fix_and_pass(commit, pytestconfig):
    hooks = yaml.safe_load((pytestconfig.rootpath / ".pre-commit-hooks.yaml").read_text())
    check, fix = (shlex.split(hook["entry"])[1:] for hook in hooks)
    settings = '[tool.codemods]\nexclude = ["vendor"]\n'
    commit({"m.py": IMPORT + "np.NaN\n", "vendor/v.py": IMPORT + "np.NaN\n", "pyproject.toml": settings})
    results = [run(*entry, "m.py", "vendor/v.py") for entry in (check, fix, check)]
    assert [result.exit_code for result in results] == [1, 0, 0]
    assert results[2].output == ""
    assert git("diff", "--name-only") == b"m.py\n"


@pytest.mark.skipif(os.name != "posix", reason="the action's script is for bash")
@pytest.mark.parametrize(
    ("base", "fail", "status"), [("main", "true", 1), ("main", "false", 0), ("$(x)", "false", 2)]
)
def test_the_actions_script(commit, pytestconfig, tmp_path, base, fail, status):
    commit({})
    commit({"m.py": IMPORT + "np.NaN\n"})
    script = yaml.safe_load((pytestconfig.rootpath / "action.yml").read_text())["runs"]["steps"][-1]["run"]
    (tmp_path / "codemods").symlink_to(sys.prefix)
    inputs = {"RUNNER_TEMP": str(tmp_path), "BASE": base, "RULES": "numpy-2\n", "POST": "false", "FAIL": fail}
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script], env=os.environ | inputs, capture_output=True
    )
    assert done.returncode == status
    assert (
        b"no revision '$(x)'" in done.stderr
        if status == 2
        else done.stdout.startswith(b"::warning file=m.py")
    )
