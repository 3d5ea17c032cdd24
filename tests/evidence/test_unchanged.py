from codemods.authoring.trials import Leaf, Result
from evidence.templates import parse_templates
from evidence.unchanged import check_unchanged


def checked(call, old_values, new_values):
    """The outcome where the two versions give these values, whatever they are asked."""

    def run(version, trials):
        values = old_values if version == "1.19" else new_values
        return [Result(leaves=(Leaf("ndarray", (1,), "int64", values),)) for _ in trials]

    return check_unchanged(list(parse_templates(call, "calls")), "numpy", "1.19", "2.4", run, 3)


def test_a_proved_call_whose_values_differ_is_contradicted():
    assert not checked("np.ravel(x)", [1, 0], [1, 0]).contradictions
    assert checked("np.ravel(x)", [1, 0], [2, 0]).contradictions


def test_a_call_that_is_not_proved_is_not_run():
    assert checked('np.floor(t(dtype="int32"))', [1, 0], [2, 0]).compared == 0


def test_values_that_are_not_specified_are_not_compared():
    outcome = checked("np.empty_like(x)", [1, 0], [2, 0])
    assert (outcome.compared, outcome.contradictions) == (3, {})


def test_a_call_also_runs_through_the_namespace_that_keeps_the_old_api():
    asked = {"1.15": set(), "2.22": set()}

    def run(version, trials):
        asked[version] |= {trial.code for trial in trials}
        return [Result(leaves=(Leaf("Tensor", (1,), "int64", [1, 0]),)) for _ in trials]

    check_unchanged(list(parse_templates("tf.identity(x)", "calls")), "tensorflow", "1.15", "2.22", run, 1)
    assert asked["1.15"] == {"tensorflow.identity(x)"}
    assert asked["2.22"] == {"tensorflow.identity(x)", "tensorflow.compat.v1.identity(x)"}
