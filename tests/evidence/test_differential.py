import sys
from dataclasses import replace

from codemods.authoring.trials import Result, run_trials
from evidence.differential import compare, report
from evidence.templates import load_templates, parse_templates


def run(trials):
    return run_trials(sys.executable, "numpy", trials, values=False)


def test_the_numpy_models_agree_with_numpy():
    comparison = compare(load_templates("numpy", "2.4"), "numpy", "2.4", run, calls=25)
    assert comparison.compared > 100
    assert not comparison.disagreements, "\n".join(report(comparison, "numpy", "2.4", "", 10))


def test_each_kind_of_disagreement_is_caught():
    templates = list(parse_templates('np.ravel(t(n, 2)); d = "float32"', "calls.txt"))
    right = run([templates[0].draw("numpy", "2.4", seed) for seed in range(5)])
    leaves = [result.leaves[0] for result in right]
    wrong = [
        Result(leaves=(replace(leaves[0], shape=(9, 2)),)),
        Result(leaves=(replace(leaves[1], dtype="float64"),)),
        Result(leaves=(leaves[2], leaves[2])),
        Result("ValueError: no"),
        Result("RuntimeError: \"neg\" not implemented for 'Half'"),
    ]
    assert not compare(templates, "numpy", "2.4", lambda _: right, calls=5).disagreements
    comparison = compare(templates, "numpy", "2.4", lambda _: wrong, calls=5)
    assert (len(comparison.disagreements), comparison.no_kernel) == (4, 1)
