import pytest

from codemods.shapes import dimensions
from codemods.shapes import handles as h
from codemods.shapes.context import (
    InferenceContext,
    ShapeError,
    Undetermined,
    cases,
    derive,
    narrow,
    options,
    truth,
    unify,
)
from codemods.shapes.ops import creation
from codemods.shapes.terms import term
from codemods.shapes.values import unknown_tensor


def shape(text, name=None):
    return h.shape_from_string(text, term(name or text))


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("[?,3]", "[?,3]"),
        ("2,n", "[2,n]"),
        ("batch 3", "[batch,3]"),
        ("[]", "[]"),
        ("?", "[...]"),
        ("*b c", "[...]"),
    ],
)
def test_shapes_from_strings(text, shown):
    assert h.show(shape(text)) == shown


def test_a_bad_string_is_refused():
    with pytest.raises(ValueError, match="'2x'"):
        shape("2x,3")


def test_merge_fills_in_both_sides():
    first, second, unknown = shape("[?,3]"), shape("[2,?]"), shape("?")
    h.merge(first, second, unknown)
    assert [h.show(s) for s in (first, second, unknown)] == ["[2,3]"] * 3


@pytest.mark.parametrize("other", ["[2,4]", "[2,3,1]"])
def test_merge_refuses_a_conflict(other):
    with pytest.raises(ShapeError):
        h.merge(shape("[2,3]"), shape(other))


def test_rank_constraints_narrow_an_unknown_shape():
    unknown = h.with_rank_at_most(h.with_rank_at_least(shape("?"), 2), 3)
    assert options(h.rank_of(unknown)) == {2, 3}
    with pytest.raises(Undetermined):
        h.dims_of(unknown)
    assert h.show(h.with_rank(unknown, 3)) == "[?,?,?]"
    with pytest.raises(ShapeError):
        h.with_rank(unknown, 2)


def test_cutting_and_joining():
    whole = shape("[n,?,4]")
    assert h.show(h.merge_prefix(whole, shape("[?,3]"))) == "[n,3,4]"
    assert h.show(h.concatenate(h.subshape(whole, -2), [5], h.subshape(whole, 0, 1))) == "[3,4,5,n]"
    assert h.show(h.replace_dim(whole, -1, 7)) == "[n,3,7]"
    assert dimensions.show(h.num_elements(whole)) == "12*n"


def test_broadcasting():
    assert h.show(h.broadcast(shape("[n,1,3]"), shape("[4,m]"))) == "[n,4,3]"
    first, second = shape("?", "a"), shape("?", "b")
    assert h.shape_key(h.broadcast(first, second, first)) is h.shape_key(h.broadcast(second, first))
    with pytest.raises(ShapeError):
        h.broadcast(shape("[2]"), shape("[3]"))


def test_shapes_from_shape_tensors():
    x = unknown_tensor(term("x"))
    assert h.shape_key(creation.shape_from_tensor(creation.shape_tensor(x, "int32"))) is h.shape_key(x.shape)
    assert (
        h.show(creation.shape_from_tensor(creation.constant([2, dimensions.size("n")], "int32"))) == "[2,n]"
    )


def _widened(dtype):
    return "int64" if "int" in dtype else dtype


def test_a_requirement_on_a_derived_choice_reaches_its_source():
    dtype = unknown_tensor(term("x")).dtype
    widened = derive(_widened, dtype)
    assert derive(_widened, widened).term is widened.term
    narrow(widened, {"float32", "float64"})
    assert options(dtype) == {"float32", "float64"}
    assert derive(_widened, dtype).term is dtype.term


def test_a_table_for_one_library_is_not_used_for_another():
    for dtypes in ({"int32", "float32"}, {"int32", "float32", "float16"}):
        with InferenceContext(frozenset(dtypes)).active():
            widened = derive(_widened, unknown_tensor(term("x")).dtype)
            assert options(widened) == set(map(_widened, dtypes))


def test_cases_cover_every_value_once():
    a, b = (unknown_tensor(term(name)).rank for name in "ab")
    choice, parts = cases(derive(max, a, b))
    assert sorted(rank for part in parts for rank in part) == sorted(options(choice))
    unify(a, b, "")
    assert derive(max, a, b).term is a.term


def test_what_a_path_needs_stays_on_that_path(context):
    x, outer = unknown_tensor(term("x")), context.mark()
    context.enter(term("c"), truth(term("c")))
    h.with_rank(x.shape, 2)
    context.restore(outer)
    assert len(options(x.rank)) > 2
    with context.rerun().active() as again:
        again.enter(term("c"), truth(term("c")))
        assert x.rank == 2
        assert not again.learned
