import pytest

from codemods.errors import UsageError
from evidence.environments import VERSIONS
from evidence.templates import load_templates, parse_templates


def draws(line, library="numpy", version="2.4"):
    (template,) = parse_templates(line, "calls.txt")
    return [template.draw(library, version, seed) for seed in range(40)]


def test_lines_spread_into_templates():
    text = "# note\n\n@1.19 np.{sum|max}(x,  # why\n    axis={0|a}); a = 1\n"
    templates = list(parse_templates(text, "calls.txt"))
    assert [each.call for each in templates] == [f"np.{f}(x, axis={a})" for f in ("sum", "max") for a in "0a"]
    assert {(each.place, each.versions, each.definitions) for each in templates} == {
        ("calls.txt:3", ("1.19",), (("a", "1"),))
    }


def test_sizes_and_dtypes_are_shared_within_a_call():
    trials = draws('np.matmul(t(B, n, k), t(k, m)); d = "wide"')
    assert trials == draws('np.matmul(t(B, n, k), t(k, m)); d = "wide"')
    for left, right in (trial.inputs.values() for trial in trials):
        assert left.shape[-1] == right.shape[0] and left.dtype == right.dtype
    assert {trial.inputs["t0"].dtype for trial in trials} == {"float32", "float64"}
    assert {trial.inputs["t0"].rank for trial in trials} == {2, 3, 4}


def test_choices_and_optional_arguments():
    codes = {
        trial.code
        for trial in draws("F.f(x, opt(1), to=opt(one(torch.int8, val([i for i in x.shape])))); x = t(7)")
    }
    endings = ("", ", 1"), ("", ", to=torch.int8", ", to=[7]")
    assert codes == {
        f"torch.nn.functional.f(x{first}{second})" for first in endings[0] for second in endings[1]
    }


def test_inputs_fit_the_library():
    assert not [trial for trial in draws("x + y", "jax", "0.10") if "t64" in repr(trial.inputs)]
    assert all(tensor.rank for trial in draws("x + y", "paddle", "1.8") for tensor in trial.inputs.values())


@pytest.mark.parametrize("line", ["np.sum(xx)", "np.sum(x", "np.sum(x); axis = 1", "np.sum(t(n, odd=1))"])
def test_a_bad_template_is_named(line):
    with pytest.raises(UsageError, match=r"calls\.txt:1"):
        draws(line)


@pytest.mark.parametrize("library", VERSIONS)
def test_every_template_gives_a_call(library):
    for version in VERSIONS[library]:
        for template in load_templates(library, version):
            compile(template.draw(library, version, 0).code, template.place, "eval")
