import ast

import pytest

from codemods.verifying.functions import verify_modules


def test_a_witness_is_small_and_shows_both_results(judge):
    found = judge("def f(a, b): return np.in1d(a, b)", "def f(a, b): return np.isin(a, b)")
    assert found.verdict == "different"
    assert found.witness.inputs[0] == ("a", "float32[1,1]")
    assert (found.witness.old, found.witness.new) == ("bool[1]", "bool[1,1]")
    assert not found.always_wrong


def test_the_graphs_show_where_they_part(judge):
    found = judge(
        "def f(a, b):| y = np.ravel(a)| return np.stack([y, b])",
        "def f(a, b):| y = np.ravel(a)| return np.stack([y, b], 1)",
    )
    parting = next(step for step in found.graphs.new if not step.shared)
    assert (parting.label, parting.line) == ("Pack 1", 4)


def test_equal_shapes_are_not_enough(judge):
    found = judge("def f(a, b): return np.stack([a, b])", "def f(a, b): return np.stack([b, a])")
    assert found.verdict == "same-shapes"


def test_a_dtype_is_a_difference(judge):
    old, new = "def f(a): return np.asfarray(a)", "def f(a): return np.asarray(a)"
    assert (judge(old, new).witness.old, judge(old, new).witness.new) == ("float64[1]", "float32[1]")


def test_supplied_shapes_are_facts(judge):
    old, new = "def f(a, b): return np.in1d(a, b)", "def f(a, b): return np.isin(a, b)"
    assert judge(old, new, shapes={"a": "n"}).verdict == "equivalent"
    assert judge(old, new, shapes={"a": "2,3"}).witness.inputs[0] == ("a", "float32[2,3]")


def test_assuming_floats_narrows_the_parameters(judge):
    old, new = "def f(a): return np.asarray(a)", "def f(a): return np.asfarray(a, a.dtype)"
    assert judge(old, new, versions=("1.19", "1.19")).verdict == "different"
    assert judge(old, new, versions=("1.19", "1.19"), assume_float=True).verdict == "equivalent"


def test_the_reason_names_what_is_unknown(judge):
    found = judge("def f(a): return np.in1d(load(a), a)", "def f(a): return np.isin(load(a), a)")
    assert found.verdict == "undecided"
    found = judge("def f(a): return np.busday_count(a, a)", "def f(a): return np.busday_count(a, a)")
    assert (found.verdict, "`numpy.busday_count`" in found.reason) == ("undecided", True)


def test_old_code_that_cannot_succeed_proves_nothing(judge):
    found = judge("def f(): return np.reshape(np.ones(5), (2, 2))", "def f(): return np.ones(3)")
    assert (found.verdict, "never succeed" in found.reason) == ("undecided", True)


@pytest.mark.parametrize(
    "new",
    [
        "def f(a): return np.product(a)",
        "def f(a): return np.prod(a, keep_dims=True)",
        "def f(a: np.float_): return np.prod(a)",
        "from numpy import NaN|def f(a): return np.prod(a)",
    ],
)
def test_new_code_that_raises_is_different(judge, new):
    found = judge("def f(a): return np.product(a)", new)
    assert (found.verdict, found.reason.startswith("the new code raises")) == ("different", True)


def test_an_unchanged_caller_is_refuted_through_its_helper(judge):
    module = "def g(a): return np.{}(a, a)|def f(a): return g(a)"
    assert judge(module.format("in1d"), module.format("isin")).verdict == "different"


@pytest.mark.parametrize("iterator", ["np.ravel(x) for x in xs", "map(g, xs)", "xs[0].values()"])
def test_an_iterator_is_not_taken_for_a_list(judge, iterator):
    code = f"def f(xs): return np.vstack({iterator})"
    assert judge(code, code).verdict == "undecided"


@pytest.mark.parametrize("head", ["def f(df: pd.DataFrame):|", "def f(p):| df = pd.read_csv(p)|"])
def test_what_is_known_to_be_no_array_is_not_taken_for_one(judge, head):
    old, new = (f"import pandas as pd|{head} return {call}" for call in ("np.std(df)", "df.std()"))
    assert judge(old, new).verdict == "undecided"


def test_functions_are_matched_by_name(judge):
    assert "only the old" in judge("def f(a): return a", "def g(a): return a").reason
    assert "parameters" in judge("def f(a): return a", "def f(b): return b").reason


@pytest.mark.parametrize(
    ("new", "is_proved"),
    [
        ("tf.scatter_nd(i, x, [4], 'n')", False),
        ("tf.compat.v1.scatter_nd(i, x, [4], 'n')", False),
        ("tf.scatter_nd(i, x, [4], name='n')", True),
    ],
)
def test_a_kept_function_may_take_its_arguments_in_other_places(new, is_proved):
    calls = ("tf.scatter_nd(i, x, [4], 'n')", new)
    trees = [ast.parse(f"import tensorflow as tf\ndef f(i, x): return {call}") for call in calls]
    results = verify_modules(*trees, "model.py", "tensorflow", "1.15", "2.22")
    assert all(result.judgement.verdict == "equivalent" for result in results) is is_proved


def test_a_method_is_not_proved_if_its_class_has_another_base(judge):
    code = "class B:| def g(self, x): return x|class C:| def g(self, x): return -x|"
    code += "class A({}):| def f(self, x): return self.g(x)"
    assert judge(code.format("B"), code.format("B"), "A.f").verdict.value == "equivalent"
    assert judge(code.format("B"), code.format("C"), "A.f").verdict.value == "undecided"


@pytest.mark.parametrize(
    ("arguments", "is_proved"),
    [("*a, indexing='xy'", True), ("*a, indexing='ij'", False), ("*a, indexing='xy', **b", False)],
)
def test_a_default_may_be_spelled_out_beside_a_star(judge, arguments, is_proved):
    calls = (arguments.replace(" indexing='xy',", "").partition(", indexing")[0], arguments)
    found = judge(*(f"def f(a, b): return np.meshgrid({call})" for call in calls))
    assert (found.verdict == "equivalent") is is_proved
