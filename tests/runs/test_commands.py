import json
import os
from pathlib import Path

import pytest

OLD, NEW = "import acme\nacme.product(x)\n", "import acme\nacme.prod(x)\n"
SETTINGS = '[tool.codemods]\nrules = ["acme.toml"]\n'


def places(report):
    return [(finding["path"], finding["line"], finding["rule"]) for finding in report["findings"]]


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in cells]}, indent=1)


def test_check_reports_fix_writes_and_then_nothing_is_left(project):
    project.write({"a.py": OLD})
    report = project.report("check")
    assert (report["exit"], places(report), project.read("a.py")) == (1, [("a.py", 2, "acme/product")], OLD)
    report = project.report("fix")
    assert (report["exit"], report["findings"][0]["applied"], project.read("a.py")) == (0, True, NEW)
    result = project.run("check")
    assert (result.exit_code, result.output) == (0, "")


def test_a_held_finding_leaves_exit_code_one(project):
    project.write({"a.py": OLD + "acme.gone\n"})
    report = project.report("fix")
    assert (report["exit"], [finding["applied"] for finding in report["findings"]]) == (1, [True, False])


@pytest.mark.parametrize("option", ["--diff", "--dry-run"])
@pytest.mark.parametrize("command", [["fix"], ["migrate", "acme.toml"]])
def test_previews_write_nothing(project, command, option):
    project.write({"a.py": OLD})
    before = project.files()
    result = project.run(*command, option)
    assert (result.exit_code, project.files()) == (1, before)
    assert "acme.prod(x)" in result.stdout if option == "--diff" else "acme/product" in result.stdout


@pytest.mark.parametrize(
    ("text", "line"),
    [("import acme\nx = (\n", 2), ("import acme\n\nraise E, 'x'\n", 3), (b"import acme\n\n'\xff'", 3)],
)
def test_a_broken_file_is_an_error_only_if_it_uses_a_library(project, text, line):
    project.write({"bad.py": text, "other.py": "def acme(:\n", "good.py": OLD})
    report = project.report("fix", ".", "missing.py")
    assert [(error["path"], error["line"]) for error in report["errors"]] == [
        ("bad.py", line),
        ("missing.py", None),
    ]
    assert (report["exit"], project.read("good.py")) == (2, NEW)


def test_standard_input_is_a_filter(project):
    data = "# coding: latin-1\r\nimport acme  # é\r\nacme.product\r\n".encode("latin-1")
    result = project.run("fix", "-", input=data)
    assert (result.exit_code, result.stdout_bytes) == (0, data.replace(b"product", b"prod"))
    assert project.run("fix", "-", input="import acme\n(").stdout == "import acme\n("
    assert project.run("fix", "--stdin-filename", "v/a.py", "--exclude", "v", input=OLD).stdout == OLD
    result = project.run("check", "--stdin-filename", "n.ipynb", input=notebook(OLD))
    assert "n.ipynb:cell 1:2" in result.stdout


@pytest.mark.parametrize(
    ("words", "rules"),
    [([], ["product"]), (["--select", "pi,gone"], ["pi", "gone"]), (["--ignore", "acme/prod*"], [])],
)
def test_options_override_settings(project, words, rules):
    project.write(
        {"a.py": OLD + "acme.PI, acme.gone\n", "pyproject.toml": SETTINGS + 'ignore = ["pi", "gone"]'}
    )
    assert [rule for _, _, rule in places(project.report("check", *words))] == [
        f"acme/{rule}" for rule in rules
    ]


def test_each_file_has_the_nearest_settings_however_it_is_named(project, monkeypatch):
    nested = '[tool.codemods]\nrules = "../acme.toml"\nexclude = ["/b.py"]'
    project.write({"pyproject.toml": SETTINGS + 'exclude = ["vendor"]', "sub/pyproject.toml": nested})
    names = ["a.py", "vendor/a.py", "sub/a.py", "sub/b.py"]
    project.write(dict.fromkeys(names, OLD))
    for paths in (["."], names):
        assert [path for path, _, _ in places(project.report("check", *paths))] == ["a.py", "sub/a.py"]
    assert len(places(project.report("check", "--exclude", "./sub"))) == 1
    monkeypatch.chdir("vendor")
    assert project.report("check", "a.py")["exit"] == 0


@pytest.mark.parametrize(
    ("settings", "words", "cause"),
    [
        ("exlude = []", [], "tool.codemods.exlude is not a setting"),
        ("jobs = true", [], "whole number"),
        ("select = [1]", [], "list of strings"),
        ("assume = 'int'", [], "takes float"),
        ("target = {numpy = 1.20}", [], "in quotes"),
        ("[", [], "pyproject.toml: cannot be read"),
        ("", ["--select", "prodcut"], "no rule is called 'prodcut'"),
        ("", ["--target", "nunpy==2"], "no rules are for 'nunpy'"),
        ("", ["--rules", "nonesuch"], "neither a rule file nor a pack"),
        ("", ["-"], "together with other paths"),
    ],
)
def test_bad_usage_names_the_cause_and_writes_nothing(project, settings, words, cause):
    project.write({"a.py": OLD, "pyproject.toml": SETTINGS + settings})
    result = project.run("fix", ".", *words)
    assert (result.exit_code, project.read("a.py")) == (2, OLD)
    assert cause in result.stderr


def test_no_name_is_written_that_the_oldest_supported_version_lacks(project):
    rules = 'library = "acme"\nfrom = "1"\nto = "3"\n'
    rules += '[[rule]]\nid = "p"\nold = "acme.product"\nnew = "acme.prod"\nsince = "2"'
    project.write({"acme.toml": rules, "a.py": OLD, "requirements.txt": "acme>=1.5"})
    report = project.report("fix")
    assert (report["exit"], project.read("a.py")) == (1, OLD)
    assert report["notes"] == ["Target: acme 1.5 and later, from requirements.txt."]
    assert (
        "Raise `acme>=1.5` in requirements.txt to >=3."
        in project.report("migrate", "acme.toml", "--diff")["notes"]
    )
    assert (project.report("fix", "--target", "acme==2")["exit"], project.read("a.py")) == (0, NEW)


@pytest.mark.parametrize(
    ("setting", "words", "after", "bound"),
    [
        ("", [], "np.trapezoid", "2.4"),
        ("", ["--target", "numpy==2.0"], "np.trapezoid", "2.0"),
        ("", ["--target", "numpy==1.26"], "np.trapz", "1.26"),
        ('[tool.codemods]\ntarget = ["numpy==1.26"]', [], "np.trapz", "1.26"),
    ],
)
def test_migrate_is_bound_by_a_given_target_and_not_by_a_pin(project, setting, words, after, bound):
    pyproject = f'[project]\ndependencies = ["numpy>=1.20"]\n{setting}'
    project.write({"a.py": "import numpy as np\nnp.trapz(x), np.NaN\n", "pyproject.toml": pyproject})
    notes = project.report("migrate", "numpy-2", *words)["notes"]
    assert project.read("a.py") == f"import numpy as np\n{after}(x), np.nan\n"
    assert f"Raise `numpy>=1.20` in pyproject.toml to >={bound}." in notes


@pytest.mark.parametrize("module", ["numpy", "compat"])
def test_a_builtin_that_a_star_import_will_shadow_is_spelled_in_full(project, module):
    source = f"from {module} import *\nimport numpy as np\nisinstance(x, (np.bool, np.float))\n"
    project.write({"a.py": source, "compat.py": "from numpy import *\n"})
    project.report("migrate", "numpy-2")
    assert "isinstance(x, (builtins.bool, float))" in project.read("a.py")
    assert "import builtins\n" in project.read("a.py")


def test_a_broken_cell_is_named_and_the_others_are_migrated(project):
    cells = ["import acme", "%%time\n\nx = (", "!ls\nacme.product"]
    project.write({"n.ipynb": notebook(*cells)})
    [error] = project.report("fix")["errors"]
    assert error["message"].startswith("cell 2, line 3: not valid Python")
    assert project.read("n.ipynb") == notebook(*cells).replace("product", "prod")


@pytest.mark.parametrize(
    "cell",
    [
        "z = %timeit -o -n 3 acme.product(a)",
        ["%%timeit -n 3 q = acme.product(a)\n", "acme.product(q)"],
        ["\n", "  if a:\n", "      acme.product(\n", "   a)\n", "  acme.product\n"],
    ],
)
def test_code_that_only_ipython_runs_is_migrated(project, cell):
    project.write({"n.ipynb": notebook("import acme", cell)})
    assert project.report("fix")["exit"] == 0
    assert project.read("n.ipynb") == notebook("import acme", cell).replace("product", "prod")


def test_pylab_imports_numpy(project):
    project.write({"n.ipynb": notebook("%pylab inline", "np.NaN", "product([1])")})
    assert [each["api"] for each in project.report("fix", "--rules", "numpy-2")["findings"]] == [
        "numpy.NaN",
        "numpy.product",
    ]
    assert "np.nan" in project.read("n.ipynb")


def test_an_import_with_no_break_spaces_is_not_counted_clean(project):
    project.write({"a.py": "import\xa0 numpy\xa0 as\xa0 np\n"})
    assert "U+00A0" in project.report("check", "--rules", "numpy-2")["errors"][0]["message"]


def test_only_migrate_updates_examples_and_only_where_names_resolve(project):
    files = {
        "a.py": 'import acme\ndef f():\n    """\n    >>> acme.product(1)\n    >>> broken(\n    """\n',
        "a.md": "```python\nimport acme\n```\nacme.gone\n```py\nf(<pseudo>)\n```\n```py\nacme.product\n```\n",
        "a.rst": ".. code:: python\r\n\r\n   import acme\r\n   acme.product\r\n",
    }
    unresolved = {"b.md": "```python\nacme.product\n```\n"}
    project.write(files | unresolved)
    assert project.report("fix")["findings"] == []
    assert project.report("migrate", "acme.toml")["exit"] == 0
    expected = {name: text.replace("product", "prod") for name, text in files.items()} | unresolved
    assert {name: project.read(name) for name in expected} == expected


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": 'import acme\nacme.PI\ndef f():\n    """\n    >>> acme.other\n    """\n'},
        {"a.py": "import acme\nacme.PI\n", "b.py": "from a import acme"},
        {"a.py": "import acme\nacme.PI\n", "b.py": "import a as m\nm.acme"},
        {"a.ipynb": notebook("import acme\nacme.PI", "!echo {acme.other}")},
        {"a.ipynb": notebook("import acme\nacme.PI", "acme.other(")},
    ],
)
def test_an_import_stays_while_code_elsewhere_needs_it(project, files):
    project.write(files | {"lone.py": "import acme\nacme.PI\n"})
    project.run("fix")
    assert "import acme" not in project.read("lone.py")
    assert all(part in project.read(next(iter(files))) for part in ("import acme", "math.pi"))


@pytest.mark.parametrize(
    "user",
    [
        "from .backend import K\nK.product",
        "from . import backend\nbackend.K.product",
        "import pkg.backend\npkg.backend.ops.product",
        "from pkg import K as other\nother.product",
        "from .backend import *\nK.product",
    ],
)
def test_migrate_follows_re_exports(project, user):
    backend = "import acme as K\nfrom . import *\nops = K\nclass own: pass\n"
    kept = "from .backend import own\nfrom .missing import K\nown.product, K.product"
    project.write({"pkg/__init__.py": "from .backend import *", "pkg/backend.py": backend})
    project.write({"pkg/user.py": user, "pkg/kept.py": kept})
    assert project.report("migrate", "acme.toml")["exit"] == 0
    assert (project.read("pkg/user.py"), project.read("pkg/kept.py")) == (
        user.replace("product", "prod"),
        kept,
    )


def test_rules_for_a_projects_own_names_see_its_relative_imports(project):
    project.write(
        {"acme/__init__.py": "", "acme/sub/__init__.py": "", "acme/sub/a.py": "from .. import gone"}
    )
    assert places(project.report("check")) == [("acme/sub/a.py", 1, "acme/gone")]


def test_rule_files_chain(project):
    project.write({"a.py": OLD, "next.toml": '[[rule]]\nid = "p"\nold = "acme.prod"\nnew = "acme.multiply"'})
    project.run("migrate", "acme.toml,next.toml")
    assert project.read("a.py") == OLD.replace("product", "multiply")


def test_rules_and_renames_are_written_together_or_not_at_all(project):
    rules = project.read("acme.toml") + '[[rename]]\nid = "r"\nold = "Merger"\nnew = "Joiner"\n'
    project.write({"acme.toml": rules, "a.py": OLD, "merger.py": OLD + "class Merger: pass\n"})
    project.write({"user.py": "from merger import Merger\n"})
    assert {rule for _, _, rule in places(project.report("check"))} == {"acme/product", "acme/r"}
    before = project.files()
    os.chmod("user.py", 0o444)
    assert (project.report("migrate", "acme.toml")["exit"], project.files()) == (2, before)
    os.chmod("user.py", 0o644)
    assert project.report("migrate", "acme.toml")["exit"] == 0
    assert [project.read("a.py"), project.read("joiner.py")] == [NEW, NEW + "class Joiner: pass\n"]
    assert not Path("merger.py").exists()


@pytest.mark.parametrize("limit", [0, 2000])
def test_the_screen_changes_no_finding(project, monkeypatch, limit):
    monkeypatch.setattr("codemods.pipeline.run.MAX_FILES_ALL_PARSED", limit)
    bodies = ["np.product(x)", "np.prod(x)", "def f(np): np.product", "x.ptp()", "np.prod(x"]
    bodies += ["from numpy import *\ndef f(): product(x)"]
    project.write({f"{number}.py": f"import numpy as np\n{body}\n" for number, body in enumerate(bodies)})
    on, off = (project.report("check", "--rules", "numpy-2", *words) for words in ([], ["--no-screen"]))
    assert on["findings"] == off["findings"] != []
    assert [error["path"] for error in off["errors"]] == ["4.py"]
    assert on["errors"] == off["errors"] if limit else "not parsed in full" in on["notes"][-1]


def test_the_screen_keeps_a_users_rule_that_is_reached_by_a_packs_alias(project):
    rule = '[[rule]]\nid = "dense"\nold = "keras.layers.Dense"\nmessage = "Use ours."\n'
    project.write({"own.toml": f'library = "keras"\nfrom = "2.13"\nto = "3.16"\n{rule}'})
    project.write({"a.py": "import tensorflow as tf\ntf.keras.layers.Dense(3)\n"})
    command = ["check", "--rules", "own.toml", "--rules", "keras-3"]
    on, off = (project.report(*command, *words) for words in ([], ["--no-screen"]))
    assert on["findings"] == off["findings"] != []


def test_the_screen_keeps_the_versions_of_a_library_that_only_the_replacement_uses(project):
    project.write({"a.py": "from keras import backend as K\nK.random_bernoulli((2, 3), 1.0)\n"})
    command = ["check", "--rules", "keras-3", "--rules", "tensorflow-2", "--target", "tensorflow==2.10"]
    on, off = (project.report(*command, *words) for words in ([], ["--no-screen"]))
    assert on["findings"] == off["findings"]
    assert "the project supports 2.10" in str(on["findings"])


@pytest.mark.parametrize("limit", [0, 2000])
def test_a_method_that_the_project_defines_is_found_in_a_file_that_the_screen_clears(
    project, monkeypatch, limit
):
    monkeypatch.setattr("codemods.pipeline.run.MAX_FILES_ALL_PARSED", limit)
    project.write({"a.py": "import numpy as np\nx.tostring()\ny.ptp()\n", "b.py": "z = 1\n"})
    project.write({"own/c.py": "class Tree:\n    def tostring(self): pass\n"})
    assert [each["line"] for each in project.report("check", "--rules", "numpy-2")["findings"]] == [3]


def test_the_number_of_workers_changes_no_answer(project):
    project.write({f"m{number}.py": OLD * (number % 3) for number in range(30)})
    alone = project.report("check", "--jobs", "1")
    assert len(alone["findings"]) == 30
    assert project.report("check", "--jobs", "3") == alone


@pytest.mark.parametrize("pins", ["requirements.txt", "requirements/base.in", "dev-requirements.txt"])
def test_pins_and_settings_reach_through_folders_that_have_none(project, pins):
    code = "import numpy as np\nnp.trapz(x), np.NaN\n"
    project.write({"pyproject.toml": "", f"a/b/{pins}": "numpy>=1.20", "a/e/.git/HEAD": ""})
    project.write({"a/pyproject.toml": '[tool.codemods]\nignore = ["NaN"]'})
    names = ["a/b/c/d/m.py", "a/c/d/m.py", "a/e/f/m.py"]
    project.write(dict.fromkeys(names, code))
    assert project.report("check", *names)["findings"] == project.report("check")["findings"]
    project.run("fix")
    assert [project.read(name).split("\n")[1] for name in names] == [
        "np.trapz(x), np.NaN",
        "np.trapezoid(x), np.NaN",
        "np.trapezoid(x), np.nan",
    ]


@pytest.mark.parametrize("words", [[], ["--exclude", "own"], ["a.py"]])
def test_files_that_a_run_leaves_out_still_speak_for_the_project(project, words):
    project.write({"a.py": "import numpy as np\nx.tostring()\n"})
    assert project.report("check", "--rules", "numpy-2", *words)["findings"]
    project.write({"own/c.py": "class Tree:\n    def tostring(self): pass\n"})
    assert not project.report("check", "--rules", "numpy-2", *words)["findings"]


@pytest.mark.parametrize(
    ("rest", "is_rewritten"),
    [
        ("def use(m):\n    np = m\n", True),
        ("def npé(): pass\n", True),
        ("def use(m):\n    global\tnp\n    np = m\n", False),
        ("def f(a=(np := 3)): pass\n", False),
        ("T = {\n  1: 2}; np = 3; U = {\n}\n", False),
        ("def broken():\n    1 +\n", False),
    ],
)
def test_a_re_export_is_followed_only_if_its_whole_module_agrees(project, rest, is_rewritten):
    project.write({"c.py": f"import numpy as np\n{rest}", "u.py": "from c import np\nnp.product(x)\n"})
    project.run("migrate", "numpy-2")
    assert ("np.prod(x)" in project.read("u.py")) is is_rewritten


def test_the_end_of_a_word_is_not_taken_for_a_sign_of_migration(project):
    project.write({"a.py": "import tensorflow as tf\ntf.nn.dropout(x, 0.75)\n"})
    project.write({"b.py": "import tensorflow as t\nt.test.optimizers, chart.optimizers\n"})
    project.run("migrate", "tensorflow-2")
    assert "rate=1 - 0.75" in project.read("a.py")
