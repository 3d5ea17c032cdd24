"""Transforms, least squares, percentiles, histograms and other statistics."""

import operator
from collections.abc import Sequence
from functools import wraps

from codemods.libraries.library import Model
from codemods.libraries.models.numpy.dialects import BOTH, FIRST, SECOND
from codemods.libraries.models.numpy.shared import linear
from codemods.libraries.models.numpy.shared.dialect import Dialect, cast_by, inexact_or_double
from codemods.libraries.models.numpy.shared.structure import on_axis
from codemods.libraries.parameters import Flag, Ignored, Int, Ints, Number, Operand, Text
from codemods.shapes import dimensions, handles
from codemods.shapes.context import Choice, Undetermined, current, derive, narrow, options, require, truth
from codemods.shapes.dimensions import Dim, DimensionHandle
from codemods.shapes.dtypes import (
    ALL,
    COMPLEX,
    INTEGERS,
    NUMBERS,
    REALS,
    UNSIGNED,
    DType,
    real_part,
    smallest_common,
    with_imaginary_part,
)
from codemods.shapes.graph import build, canonical_axes, plain
from codemods.shapes.handles import SCALAR, ShapeHandle, make_shape
from codemods.shapes.ops import indexing, linalg, reductions, reshaping, spectral
from codemods.shapes.ops.elementwise import absolute, cast, sqrt, unary
from codemods.shapes.terms import gathered, term
from codemods.shapes.values import Tensor, Value, term_of, unknown_dtype

_PICKING = ("lower", "higher", "nearest")
_SHORT = frozenset({"int8", "uint8", "int16", "uint16", "int32", "uint32", "float16"})


def _double(dtype: str) -> str:
    return smallest_common(dtype, "float64")


def _transformed(
    dialect: Dialect, op: str, a: Tensor, axes: Sequence[Dim], lengths: Sequence[Dim] | None, norm: str | None
) -> Tensor:
    """NumPy 1 computes in double precision."""
    dtype = derive(_double if dialect is FIRST else inexact_or_double, a.dtype)
    if op != "RFFT" or dialect is FIRST:
        x = cast(a, derive(real_part if op == "RFFT" else with_imaginary_part, dtype))
    else:
        x = cast(a, dtype)
    result = spectral.fft(
        op,
        x,
        axes,
        lengths,
        "backward" if norm is None else norm,
    )
    if op != "IRFFT":
        return plain(result)
    require(dimensions.at_least(handles.dim_at(result.shape, axes[-1]), 1), "the signal would be empty")
    return plain(cast(result, derive(real_part, dtype)))


def _transform(dialect: Dialect, op: str) -> Model:
    def model(a: Tensor, n: Int | None = None, axis: Int = -1, norm: Text | None = None) -> Tensor:
        return _transformed(dialect, op, a, [axis], None if n is None else [n], norm)

    return model


def _transform_2d(dialect: Dialect, op: str) -> Model:
    def model(a: Tensor, *, norm: Text | None = None) -> Tensor:
        return _transformed(dialect, op, a, [-2, -1], None, norm)

    return model


for _dialect in (FIRST, SECOND):
    for _op in ("FFT", "IFFT", "RFFT", "IRFFT"):
        _dialect.model(f"fft.{_op.lower()}")(_transform(_dialect, _op))
    for _op in ("FFT", "IFFT"):
        _dialect.model(f"fft.{_op.lower()}2")(_transform_2d(_dialect, _op))


def _least_squares(a: Tensor, b: Tensor, rcond: Value) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    rows, columns = handles.dims_of(handles.with_rank(a.shape, 2))
    handles.with_rank(b.shape, 1, 2)
    dimensions.merge_dims(rows, handles.dim_at(b.shape, 0))
    x, y = linear.matrices(BOTH, a, b)
    real = derive(real_part, x.dtype)
    residuals = dimensions.natural(term("residuals", x.term, y.term, term_of(rcond)))
    return (
        build("LeastSquares", [x, y], x.dtype, make_shape([columns, *y.dims[1:]]), rcond),
        build("Residuals", [x, y], real, make_shape([residuals]), rcond),
        build("MatrixRank", [x], "int32", SCALAR, rcond),
        build("SvdValues", [x], real, make_shape([dimensions.minimum(rows, columns)])),
    )


@FIRST.model("linalg.lstsq")
def lstsq_1(a: Tensor, b: Tensor, rcond: Number | None = -1) -> Value:
    """A negative `rcond` is the machine's precision, and None that times the larger dimension."""
    return _least_squares(a, b, rcond)


@SECOND.model("linalg.lstsq")
def lstsq_2(a: Tensor, b: Tensor, rcond: Number | None = None) -> Value:
    return _least_squares(a, b, rcond)


def _quantile_shape(
    a: ShapeHandle, q: ShapeHandle, axes: Sequence[Dim] | None, keep: bool, *_: Value
) -> ShapeHandle:
    return handles.concatenate(q, reductions.reduced_shape(a, axes, keep))


def _quantile(
    scale: int, a: Tensor, q: Operand, axis: Sequence[Dim] | None, method: str, keepdims: bool, mixed: DType
) -> Tensor:
    """`mixed` is the dtype of a value between two entries."""
    narrow(a.dtype, REALS)
    fractions = cast(BOTH.tensor(q), "float64")
    handles.with_rank_at_most(fractions.shape, 1)
    is_entry: bool | Choice[bool] = (
        method in _PICKING if isinstance(method, str) else truth(term("picks", method.term))
    )
    if scale == 1 and isinstance(method, str) and method == "linear":
        is_entry = derive(operator.contains, INTEGERS, BOTH.tensor(q).dtype)
    dtype = derive(_either, is_entry, a.dtype, mixed)
    axes = None if axis is None else canonical_axes(a, axis)
    return build("Quantile", [a, fractions], dtype, _quantile_shape, axes, keepdims, method, scale)


def _either(condition: bool, first: str, second: str) -> str:
    return first if condition else second


def _quantile_1(scale: int) -> Model:
    def model(
        a: Tensor,
        q: Operand,
        axis: Ints | None = None,
        *,
        interpolation: Text = "linear",
        keepdims: Flag = False,
    ) -> Tensor:
        return _quantile(scale, a, q, axis, interpolation, keepdims, "float64")

    return model


def _quantile_2(scale: int) -> Model:
    def model(
        a: Tensor, q: Operand, axis: Ints | None = None, *, method: Text = "linear", keepdims: Flag = False
    ) -> Tensor:
        mixed = derive(_mixed_2, a.dtype, q.dtype if isinstance(q, Tensor) else None)
        result = _quantile(scale, a, q, axis, method, keepdims, mixed)
        # The step between two entries is now taken in the array's own dtype, where it may not fit.
        is_narrow = options(a.dtype) <= _SHORT - UNSIGNED and method not in _PICKING
        return unary("WithNarrowStep", result) if is_narrow else result

    return model


def _mixed_2(dtype: str, q: str | None) -> str:
    return inexact_or_double(dtype if q is None else smallest_common(dtype, q))


for _name, _scale in {"percentile": 100, "quantile": 1}.items():
    FIRST.model(_name)(_quantile_1(_scale))
    SECOND.model(_name)(_quantile_2(_scale))


def _histogram(a: Tensor, bins: Value, limits: Value, weights: Tensor | None, scaling: str) -> Value:
    narrow(a.dtype, ALL - COMPLEX)
    if weights is not None:
        handles.merge(a.shape, weights.shape)
    key = term("bins", a.term, term_of(bins), term_of(limits), current().epoch)
    count = bins if isinstance(bins, int | DimensionHandle) else dimensions.natural(key)
    edges = build("BinEdges", [a], unknown_dtype(key), make_shape([count + 1]), key)
    counts = "int64" if weights is None else weights.dtype
    dtype = counts if scaling == "counts" else derive(_double, counts)
    inputs = [a] if weights is None else [a, weights]
    return plain(build("Histogram", inputs, dtype, make_shape([count]), key, scaling)), plain(edges)


@FIRST.model("histogram")
def histogram_1(
    a: Tensor,
    bins: Value = 10,
    range: Value = None,
    normed: Flag = False,
    weights: Tensor | None = None,
    density: Flag | None = None,
) -> Value:
    """`normed` is a density only where the bins are equally wide."""
    if density is None and normed:
        is_even = isinstance(bins, int | DimensionHandle | str)
        return _histogram(a, bins, range, weights, "density" if is_even else "normed")
    return _histogram(a, bins, range, weights, "density" if density else "counts")


@SECOND.model("histogram")
def histogram_2(
    a: Tensor, bins: Value = 10, range: Value = None, density: Flag = False, weights: Tensor | None = None
) -> Value:
    return _histogram(a, bins, range, weights, "density" if density else "counts")


def _between_variables(*arguments: Value) -> ShapeHandle:
    """`layout` says where the variables are: in rows, in columns, or in columns unless there is one row."""
    *shapes, layout, _ = arguments
    tables: list[tuple[Dim, ...]] = []
    for shape in shapes:
        turns_one_row = layout == "columns" and not tables  # never in `y`
        dims = handles.dims_of(handles.with_rank_at_most(shape, 2))
        table = (1, 1, *dims)[-2:]
        is_turned = layout != "rows" and len(dims) == 2 and (turns_one_row or dims[0] != 1)
        tables.append(table[::-1] if is_turned else table)
    dimensions.merge_dims(tables[0][1], tables[-1][1])
    count = sum(table[0] for table in tables)
    return SCALAR if count == 1 else make_shape([count, count])


def _pairwise(op: str, x: Tensor, y: Tensor | None, layout: str, ddof: Dim | None = None) -> Tensor:
    inputs = [x] if y is None else [x, y]
    return build(op, inputs, derive(_double, BOTH.promote(inputs)), _between_variables, layout, ddof)


@FIRST.model("corrcoef")
def corrcoef_1(
    x: Tensor, y: Tensor | None = None, rowvar: Flag = True, bias: Ignored = None, ddof: Ignored = None
) -> Tensor:
    if rowvar:
        return corrcoef_2(x, y)
    has_one_row = x.rank == 2 and x.dims[0] == 1
    return _pairwise("Correlation", x, y, "columns of several rows" if has_one_row else "columns")


@SECOND.model("corrcoef")
def corrcoef_2(x: Tensor, y: Tensor | None = None, rowvar: Flag = True) -> Tensor:
    return _pairwise("Correlation", x, y, "rows" if rowvar else "columns")


@BOTH.model("cov")
def cov(m: Tensor, y: Tensor | None = None, *, bias: Flag = False, ddof: Int | None = None) -> Tensor:
    return _pairwise("Covariance", m, y, "rows", int(not bias) if ddof is None else ddof)


@BOTH.model("average")
def average(a: Tensor, axis: Ints | None = None, weights: Tensor | None = None) -> Tensor:
    x = cast_by(inexact_or_double, a)
    if weights is None:
        return reductions.reduce("Mean", x, axis, False)
    axes = None if axis is None else canonical_axes(x, axis)
    return build("Average", [x, weights], BOTH.promote((x, weights)), _averaged, axes)


def _averaged(a: ShapeHandle, weights: ShapeHandle, axes: Sequence[Dim] | None) -> ShapeHandle:
    if len(handles.dims_of(weights)) == len(handles.dims_of(a)):
        handles.merge(a, weights)
    elif axes is not None and len(axes) > 1:
        raise Undetermined
    else:
        require(axes is not None and len(axes) == 1, "weights of another shape need an axis")
        handles.merge(weights, make_shape(handles.dim_at(a, axis) for axis in axes or ()))
    return reductions.reduced_shape(a, axes, False)


@BOTH.model("nanmean")
def nanmean(a: Tensor, axis: Ints | None = None, *, keepdims: Flag = False) -> Tensor:
    return reductions.reduce("NanMean", cast_by(inexact_or_double, a), axis, keepdims)


@BOTH.model("nanmedian")
def nanmedian(a: Tensor, axis: Ints | None = None, *, keepdims: Flag = False) -> Tensor:
    return reductions.reduce("NanMedian", cast_by(inexact_or_double, a), axis, keepdims)


@BOTH.model("nanvar")
def nanvar(a: Tensor, axis: Ints | None = None, *, ddof: Number = 0, keepdims: Flag = False) -> Tensor:
    x = cast_by(inexact_or_double, a)
    return reductions.reduce("NanVar", x, axis, keepdims, ddof, dtype=derive(real_part, x.dtype))


@BOTH.model("nanstd")
def nanstd(a: Tensor, axis: Ints | None = None, *, ddof: Number = 0, keepdims: Flag = False) -> Tensor:
    return sqrt(nanvar(a, axis, ddof=ddof, keepdims=keepdims))


def _position(op: str) -> Model:
    def model(a: Tensor, axis: Int | None = None) -> Tensor:
        return reductions.arg_extreme(op, *on_axis(BOTH, a, axis), False, "int64")

    return model


BOTH.model("nanargmax")(_position("NanArgMax"))
BOTH.model("nanargmin")(_position("NanArgMin"))


@BOTH.model("linalg.pinv")
def pinv(a: Tensor, rcond: Number = 1e-15) -> Tensor:
    return linalg.pseudo_inverse(linear.matrices(BOTH, a)[0], rcond)


@BOTH.model("linalg.slogdet")
def slogdet(a: Tensor) -> Value:
    value = linalg.determinant(*linear.matrices(BOTH, a))
    return unary("Sign", value), unary("Log", absolute(value))


@SECOND.model("linalg.qr")
def qr(a: Tensor, mode: Text = "reduced") -> Value:
    factors = linalg.qr(linear.matrices(BOTH, a)[0], {"reduced": False, "r": False, "complete": True}[mode])
    return factors[1] if mode == "r" else factors


@FIRST.model("linalg.qr")
@wraps(qr)
def qr_1(a: Tensor, mode: Text = "reduced") -> Value:
    handles.with_rank(a.shape, 2)
    return qr(a, mode)


def _crossed(a: ShapeHandle, b: ShapeHandle) -> ShapeHandle:
    widths = [handles.dim_at(shape, -1) for shape in (a, b)]
    require(all(width in (2, 3) for width in widths), "a vector must have two or three entries")
    batch = handles.broadcast(*(handles.subshape(shape, 0, -1) for shape in (a, b)))
    return handles.concatenate(batch, [3] if 3 in widths else [])


@SECOND.model("cross")
def cross(a: Tensor, b: Tensor) -> Tensor:
    x, y = BOTH.together(a, b)
    narrow(x.dtype, NUMBERS)
    return plain(build("Cross", [x, y], x.dtype, _crossed))


@FIRST.model("cross")
def cross_1(a: Tensor, b: Tensor) -> Tensor:
    """The entries of a lone vector counted as scalars, so the products had the other operand's dtype."""
    result = cross(a, b)
    for vectors, other in ((a, b), (b, a)):
        is_narrow = options(vectors.dtype) <= _SHORT and vectors.dtype != result.dtype
        if is_narrow and other.rank == 1 and vectors.rank != 1:
            return plain(build("NarrowCross", [a, b], result.dtype, result.shape))
    return result


@BOTH.model("interp")
def interp(x: Tensor, xp: Tensor, fp: Tensor) -> Tensor:
    handles.with_rank(handles.merge(xp.shape, fp.shape), 1)
    for points in (x, xp):
        narrow(points.dtype, ALL - COMPLEX)
    return plain(build("Interpolate", [x, xp, fp], derive(_double, fp.dtype), x.shape))


@BOTH.model("convolve")
def convolve(a: Tensor, v: Tensor, mode: Text = "full") -> Tensor:
    x, y = (reshaping.at_least_rank(part, 1) for part in BOTH.together(a, v))
    (first,), (second,) = (handles.dims_of(handles.with_rank(part.shape, 1)) for part in (x, y))
    longer, shorter = dimensions.maximum(first, second), dimensions.minimum(first, second)
    length = {"full": first + second - 1, "same": longer, "valid": longer - shorter + 1}[mode]
    return plain(build("Convolve", [x, y], x.dtype, make_shape([length]), mode))


@BOTH.model("digitize")
def digitize(x: Tensor, bins: Tensor, right: Flag = False) -> Tensor:
    handles.with_rank(bins.shape, 1)
    for part in (x, bins):
        narrow(part.dtype, ALL - COMPLEX)
    return plain(build("Digitize", [x, bins], "int64", x.shape, right))


def _set_operation(op: str, dialect: Dialect | None) -> Model:
    def model(ar1: Tensor, ar2: Tensor) -> Tensor:
        parts = [reshaping.ravel(part) for part in (dialect.together(ar1, ar2) if dialect else (ar1, ar2))]
        count = dimensions.natural(term(op, *(part.term for part in parts)))
        return build(op, parts, parts[0].dtype, make_shape([count]))

    return model


FIRST.model("union1d")(_set_operation("Union", FIRST))
SECOND.model("union1d")(_set_operation("Union", BOTH))
BOTH.model("intersect1d")(_set_operation("Intersection", BOTH))
BOTH.model("setdiff1d")(_set_operation("Difference", None))


@BOTH.model("argwhere")
def argwhere(a: Tensor) -> Tensor:
    mask = cast(a, "bool")
    count = indexing.true_entries(mask)
    return build("ArgWhere", [mask], "int64", make_shape([count, len(a.dims)]))


@BOTH.model("array_equal")
def array_equal(a1: Tensor, a2: Tensor) -> Value:
    return truth(gathered("equal arrays", a1.term, a2.term, current().epoch))
