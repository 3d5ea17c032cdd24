import sys

from codemods.authoring.trials import run_trials
from codemods.rulebook.loading import read_rules
from evidence import mutations

RULES = """
library = "numpy"
from = "1.19"
to = "2.4"

[[rule]]
id = "in1d"
old = "numpy.in1d(ar1, ar2)"
new = "numpy.isin(ar1, ar2).ravel()"
examples = [{ before = "np.in1d(a, b)", after = "np.isin(a, b).ravel()" }]
"""


def test_mutants():
    assert set(mutations.mutants("m.sum(a, axis=axis, keep=True).ravel()")) == {
        "m.sum(a, axis=axis, keep=True)",
        *(f"m.{name}(a, axis=axis, keep=True).ravel()" for name in ("prod", "mean")),
        *(
            f"m.sum({arguments}).ravel()"
            for arguments in (
                "axis, axis=a, keep=True",
                "a, axis=True, keep=axis",
                "a, keep=True",
                "a, axis=axis",
                "a, axis=axis - 1, keep=True",
                "a, axis=axis, keep=False",
            )
        ),
    }


def check(tmp_path, old_function):
    """NumPy 2.4 stands in for 1.19, with `in1d` given as another function."""

    def run(library, version, trials):
        spelled = [
            mutations.replace(each, code=each.code.replace("np.in1d", old_function)) for each in trials
        ]
        return run_trials(sys.executable, library, spelled)

    (tmp_path / "mine.toml").write_text(RULES)
    file = read_rules(tmp_path / "mine.toml")
    return mutations.check_mutations(file, file.libraries[0], file.rules, run)


def test_no_proved_mutant_is_wrong(tmp_path):
    outcome = check(tmp_path, "(lambda a, b: np.isin(a, b).ravel())")
    assert outcome.counts["mutants"] >= 2 and outcome.counts["runs compared"] >= 6
    assert outcome.contradictions == []


def test_a_library_that_contradicts_a_proof_is_caught(tmp_path):
    assert len(check(tmp_path, "np.isin").contradictions) == 1
