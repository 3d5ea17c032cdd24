import sys

import pytest
from click.testing import CliRunner

from codemods.commands import main

RULES = """
summary = "Rules for <b>statistics</b>."

[moves]
'statistics.average' = 'statistics.mean'
'os.path.join' = 'posixpath.join'

[[rule]]
id = "power"
old = "math.pow(x, y)"
new = "operator.pow(%s)"
message = "Use `operator.pow` | not *this*."
examples = [
    { before = "math.pow(a, 3)", after = "operator.pow(%s)", inputs = { a = "2.0" } },
    { unchanged = "math.exp(a)" },
]
"""


@pytest.fixture
def rules(tmp_path):
    def rules(*arguments, text=RULES % ("x, y", "a, 3")):
        (tmp_path / "mine.toml").write_text(text)
        arguments = [str(tmp_path / each) if each.startswith("mine.") else each for each in arguments]
        return CliRunner().invoke(main, ["rules", *arguments], catch_exceptions=False)

    return rules


REAL = ("--old-python", sys.executable, "--new-python", sys.executable)


def test_list_and_show(rules):
    assert "math.pow(x, y) -> operator.pow(x, y)" in rules("list", "mine.toml").output
    for subject in ("mine/power", "power", "math.pow"):
        assert (
            "- math.pow(a, 3)\n+ operator.pow(a, 3)" in rules("show", subject, "--rules", "mine.toml").output
        )
    assert rules("show", "nothing", "--rules", "mine.toml").exit_code == 2


def test_examples_and_moves_run_on_the_real_library(rules):
    result = rules("test", "mine.toml", *REAL)
    assert result.exit_code == 0
    for count in (
        "examples passed: 2",
        "equal values: 1",
        "same object: 1",
        "gaps: 1",
    ):
        assert count in result.output


def test_a_gap_fails_only_if_the_examples_must_be_complete(rules, tmp_path):
    assert rules("test", "mine.toml", "--complete", *REAL).exit_code == 1
    (tmp_path / "mine.examples.toml").write_text(
        "example = { names = 'statistics.average', code = '$name([1, 2])', was = '1.5', version = '0.1' }"
    )
    assert rules("test", "mine.toml", "--complete", *REAL).exit_code == 0
    result = rules("test", "mine.toml", *REAL, "--other-python", "0.1", sys.executable)
    assert result.exit_code == 1 and "has no attribute 'average'" in result.output


def test_a_wrong_rule_fails_only_on_the_real_library(rules):
    swapped = RULES % ("y, x", "3, a")
    assert rules("test", "mine.toml", text=swapped).exit_code == 0
    result = rules("test", "mine.toml", *REAL, text=swapped)
    assert result.exit_code == 1 and "was 8 and is 9" in result.output


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('after = "operator.pow(a, 3)"', 'after = "operator.pow(3, a)"', "gives operator.pow(a, 3)"),
        ('unchanged = "math.exp(a)"', 'unchanged = "math.pow(a, 2)"', "gives operator.pow(a, 2)"),
        ('unchanged = "math.exp(a)"', 'held = "math.exp(a)"', "is not matched by this rule"),
        ("statistics.mean", "statistics.nothing", "the new version lacks this name"),
        ('a = "2.0"', "a = \"'text'\"", "the old code raises TypeError"),
    ],
)
def test_failures_give_the_cause(rules, old, new, cause):
    result = rules("test", "mine.toml", *REAL, text=(RULES % ("x, y", "a, 3")).replace(old, new))
    assert result.exit_code == 1 and cause in result.output


def test_a_bad_example_names_the_file_and_the_rule(rules):
    result = rules("test", "mine.toml", text=RULES % ("x, y", "a,, 3"))
    assert result.exit_code == 2 and "mine.toml: rule 'power'" in result.output


def test_docs_keep_text_as_text_and_overwrite_nothing_else(rules, tmp_path):
    assert rules("docs", "mine.toml", "-o", "mine.docs").exit_code == 0
    page = (tmp_path / "mine.docs" / "mine.md").read_text()
    assert r"Use `operator.pow` \| not \*this\*." in page and r"\<b>" in page
    (tmp_path / "mine.docs" / "README.md").write_text("Ours.")
    assert rules("docs", "mine.toml", "-o", "mine.docs").exit_code == 2
    assert (tmp_path / "mine.docs" / "README.md").read_text() == "Ours."


def test_snapshot_then_draft(rules):
    assert rules("snapshot", "json", "-o", "mine.gz").exit_code == 0
    assert 'library = "json"' in rules("draft", "mine.gz", "mine.gz").output
    assert rules("draft", "mine.gz", "numpy==2.4").exit_code == 2
    drafted = rules("draft", "numpy==1.19", "numpy==2.4", "--only", "numpy.float*", "--part").output
    assert drafted.endswith("'numpy.float' = 'builtins.float'\n'numpy.float_' = 'numpy.float64'\n")


def test_an_interpreter_in_the_current_folder_is_not_sought_in_path(rules, tmp_path, monkeypatch):
    (tmp_path / "old-python").symlink_to(sys.executable)
    monkeypatch.chdir(tmp_path)
    assert rules("snapshot", "json", "--python", "./old-python", "-o", "mine.gz").exit_code == 0
