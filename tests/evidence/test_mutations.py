import sys
from dataclasses import replace

from codemods.authoring.trials import Tensor, Trial, difference, run_trials
from codemods.rulebook.loading import read_rules
from evidence import inputs, mutations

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
        spelled = [replace(each, code=each.code.replace("np.in1d", old_function)) for each in trials]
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


def test_only_what_a_nudge_of_the_input_explains_counts_as_rounding():
    def is_rounding(old, new):
        trial = Trial(old, {"a": Tensor((2, 3), "float32")})
        was, now, *near = run_trials(
            sys.executable, "numpy", [trial, replace(trial, code=new), *inputs.nudged(trial)]
        )
        assert difference(was, now)
        return inputs.is_rounding(was, now, near)

    cancelling = "(a * 7 / 3 - a / 3 * 7) * 1e5"
    assert is_rounding(cancelling, "a * 0")
    assert not is_rounding(cancelling, "a * 0 + 1")
    assert not is_rounding("a", "a * 1.01")


def test_each_input_also_changes_on_its_own():
    given = {"x": Tensor((2, 3), "float32"), "y": Tensor((2, 3), "float32"), "n": 2}
    shapes = {(each["x"].shape, each["y"].shape) for each in inputs.input_variants(given, "numpy")}
    assert {((1, 3), (2, 3)), ((2, 3), (3,)), ((2, 3), (2, 3, 1))} <= shapes


def test_only_the_literals_of_the_rules_own_call_vary():
    variants = list(inputs.literal_variants("m.f(g(7), [1], keep=True)", {"f"}))
    assert {"m.f(g(7), [-1], keep=True)\n", "m.f(g(7), [1], keep=1)\n"} <= set(variants)
    assert all("g(7)" in each for each in variants)
