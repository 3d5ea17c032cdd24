"""Reductions, scans, sorting and searching."""

from collections.abc import Callable, Sequence

from codemods.libraries.library import Model
from codemods.libraries.models.numpy.shared.dialect import Dialect, cast_by, nonzero
from codemods.libraries.models.numpy.shared.structure import is_one_axis, on_axis, ravel
from codemods.libraries.parameters import Dtype, Flag, Int, Ints, Number, Text
from codemods.shapes import dimensions, handles
from codemods.shapes.context import derive, narrow, options
from codemods.shapes.dimensions import Dim, DimensionHandle, same
from codemods.shapes.dtypes import BOOL, INTEGERS, real_part
from codemods.shapes.graph import along, build, copy, plain
from codemods.shapes.handles import ShapeHandle
from codemods.shapes.ops import creation, elementwise, indexing, reductions, reshaping
from codemods.shapes.ops.elementwise import cast
from codemods.shapes.terms import term
from codemods.shapes.values import Tensor, Value

_FOLDS: dict[str, Callable[[Sequence[Dim]], Dim]] = {"Sum": sum, "Prod": dimensions.product}


def _reduced_or_scalar(shape: ShapeHandle, axes: Sequence[Dim], keepdims: bool) -> ShapeHandle:
    return reductions.reduced_shape(shape, axes, keepdims) if handles.dims_of(shape) else shape


def reduced(dialect: Dialect, op: str, x: Tensor, axes: Sequence[Dim] | None, keepdims: bool) -> Tensor:
    """The reduction of a ufunc, which learns nothing about the rank from axis 0 or -1."""
    if axes is None or not dialect.scalars_have_axis or 0 not in options(x.rank):
        return reductions.reduce(op, x, axes, keepdims)
    if not is_one_axis(axes) or not (same(axes[0], 0) or same(axes[0], -1)):
        return reductions.reduce(op, x, axes, keepdims)
    if options(x.rank) == {0}:
        return reductions.reduce(op, x, None, keepdims)
    result = build(op, [x], x.dtype, _reduced_or_scalar, axes, keepdims)
    handles.doubt_rank(result.term, x.shape)
    return result


def _accumulated(dialect: Dialect, a: Tensor, dtype: Dtype | None) -> Tensor:
    return cast(a, dialect.dtype(dtype, derive(dialect.summed, a.dtype)))


def _sizes(a: Tensor) -> Sequence[Dim]:
    """The entries of a constant vector of integers, such as a shape."""
    is_vector = isinstance(a.value, tuple) and all(isinstance(v, int | DimensionHandle) for v in a.value)
    return a.value if is_vector and options(a.dtype) <= INTEGERS else ()


def _total(dialect: Dialect, op: str) -> Model:
    def model(
        a: Tensor, axis: Ints | None = None, dtype: Dtype | None = None, *, keepdims: Flag = False
    ) -> Tensor:
        x = _accumulated(
            dialect, a.inputs[0] if axis is None and not keepdims and a.made_by("Reshape") else a, dtype
        )
        if op in _FOLDS and axis is None and not keepdims and (sizes := _sizes(a)) and dtype is None:
            return creation.constant(_FOLDS[op](sizes), x.dtype)
        return reduced(dialect, op, x, axis, keepdims)

    return model


def _scan(dialect: Dialect, op: str) -> Model:
    def model(a: Tensor, axis: Int | None = None, dtype: Dtype | None = None) -> Tensor:
        return reductions.scan(op, *on_axis(dialect, _accumulated(dialect, a, dtype), axis))

    return model


def _extreme(dialect: Dialect, op: str, dtype: str | None = None) -> Model:
    def model(a: Tensor, axis: Ints | None = None, *, keepdims: Flag = False) -> Tensor:
        return reduced(dialect, op, cast(a, dtype) if dtype else a, axis, keepdims)

    return model


def _position(dialect: Dialect, op: str) -> Model:
    def model(a: Tensor, axis: Int | None = None) -> Tensor:
        return reductions.arg_extreme(op, *on_axis(dialect, a, axis), False, dialect.index)

    return model


def _average(dialect: Dialect, op: str) -> Model:
    def model(
        a: Tensor, axis: Ints | None = None, dtype: Dtype | None = None, *, keepdims: Flag = False
    ) -> Tensor:
        x = cast(a, dialect.dtype(dtype, derive(dialect.quotient, a.dtype)))
        return reductions.reduce(op, x, axis, keepdims)

    return model


def _spread(dialect: Dialect, finish: Callable[[Tensor], Tensor]) -> Model:
    def model(a: Tensor, axis: Ints | None = None, *, ddof: Number = 0, keepdims: Flag = False) -> Tensor:
        x = cast_by(dialect.quotient, a)
        return finish(reductions.reduce("Var", x, axis, keepdims, ddof, dtype=derive(real_part, x.dtype)))

    return model


def isin(element: Tensor, test_elements: Tensor, assume_unique: Flag = False, invert: Flag = False) -> Tensor:
    return reshaping.reshape(in1d(element, test_elements, assume_unique, invert), element.shape)


def in1d(ar1: Tensor, ar2: Tensor, assume_unique: Flag = False, invert: Flag = False) -> Tensor:
    x = ravel(ar1)
    found = plain(build("IsIn", [x, ravel(ar2)], "bool", x.shape, assume_unique))
    return elementwise.logical_not(found) if invert else found


def unique(a: Tensor, wanted: tuple[bool, bool, bool], axis: Dim | None, index: str, flat: bool) -> Value:
    """`wanted` has the flags for the index, the inverse and the counts. `flat` is the inverse's form."""
    if axis is None:
        x = ravel(a)
        values, first, counts = (
            reductions.unique(x, part, dtype)
            for part, dtype in (("Values", None), ("Index", index), ("Counts", index))
        )
        inverse = along("UniqueInverse", x, 0, dtype=index)
        inverse = inverse if flat else reshaping.reshape(inverse, a.shape)
    else:
        place = handles.axis_index(axis, len(a.dims))
        count = dimensions.size(term("distinct", a.term, place))
        values = build("UniqueValues", [a], a.dtype, handles.replace_dim(a.shape, place, count), place)
        first, inverse, counts = (
            build(f"Unique{part}", [a], index, handles.make_shape([size]), place)
            for part, size in (("Index", count), ("Inverse", a.dims[place]), ("Counts", count))
        )
    extras = [part for part, flag in zip((first, inverse, counts), wanted, strict=True) if flag]
    return (values, *extras) if extras else values


def unique_model(dialect: Dialect, flat: bool) -> Model:
    def model(
        ar: Tensor,
        return_index: Flag = False,
        return_inverse: Flag = False,
        return_counts: Flag = False,
        axis: Int | None = None,
    ) -> Value:
        return unique(ar, (return_index, return_inverse, return_counts), axis, dialect.index, flat)

    return model


def register(dialect: Dialect) -> None:
    model = dialect.model
    model("sum Tensor.sum")(_total(dialect, "Sum"))
    model("prod product Tensor.prod")(_total(dialect, "Prod"))
    model("nansum")(_total(dialect, "NanSum"))
    model("cumsum Tensor.cumsum")(_scan(dialect, "Cumsum"))
    model("cumprod cumproduct Tensor.cumprod")(_scan(dialect, "Cumprod"))
    model("max amax Tensor.max")(_extreme(dialect, "Max"))
    model("min amin Tensor.min")(_extreme(dialect, "Min"))
    model("nanmax")(_extreme(dialect, "NanMax"))
    model("nanmin")(_extreme(dialect, "NanMin"))
    model("all alltrue Tensor.all")(_extreme(dialect, "All", "bool"))
    model("any sometrue Tensor.any")(_extreme(dialect, "Any", "bool"))
    model("argmax Tensor.argmax")(_position(dialect, "ArgMax"))
    model("argmin Tensor.argmin")(_position(dialect, "ArgMin"))
    model("mean Tensor.mean")(_average(dialect, "Mean"))
    model("var Tensor.var")(_spread(dialect, copy))
    model("std Tensor.std")(_spread(dialect, elementwise.sqrt))
    model("isin")(isin)
    model("in1d")(in1d)
    model("unique")(unique_model(dialect, flat=False))

    @model("ptp Tensor.ptp")
    def peak_to_peak(a: Tensor, axis: Ints | None = None, *, keepdims: Flag = False) -> Tensor:
        return elementwise.subtract(*(reduced(dialect, op, a, axis, keepdims) for op in ("Max", "Min")))

    @model("median")
    def median(a: Tensor, axis: Ints | None = None, *, keepdims: Flag = False) -> Tensor:
        return reductions.reduce("Median", cast_by(dialect.quotient, a), axis, keepdims)

    @model("count_nonzero")
    def count_nonzero(a: Tensor, axis: Ints | None = None, *, keepdims: Flag = False) -> Tensor:
        return reduced(dialect, "Sum", cast(cast(a, "bool"), dialect.index), axis, keepdims)

    @model("sort")
    def sort(a: Tensor, axis: Int | None = -1) -> Tensor:
        return reductions.sort(*((ravel(a), 0) if axis is None else (a, axis)))

    @model("msort")
    def msort(a: Tensor) -> Tensor:
        return sort(a, 0)

    @model("argsort Tensor.argsort")
    def argsort(a: Tensor, axis: Int | None = -1) -> Tensor:
        return reductions.argsort(*on_axis(dialect, a, axis), False, dialect.index)

    @model("searchsorted Tensor.searchsorted")
    def searchsorted(a: Tensor, v: Tensor, side: Text = "left") -> Tensor:
        handles.with_rank(a.shape, 1)
        return build("SearchSorted", dialect.together(a, v), dialect.index, v.shape, side)

    @model("nonzero Tensor.nonzero")
    def nonzero_(a: Tensor) -> Value:
        return nonzero(dialect, a)

    @model("flatnonzero")
    def flatnonzero(a: Tensor) -> Tensor:
        return indexing.nonzero(ravel(a), dialect.index)[0]

    @model("bincount")
    def bincount(x: Tensor, *, minlength: Int = 0) -> Tensor:
        narrow(x.dtype, INTEGERS | BOOL)
        return reductions.count_values(x, minlength, dialect.index)
