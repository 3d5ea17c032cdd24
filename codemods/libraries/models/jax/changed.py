"""Functions of `jax.numpy` that differ between the versions, and those that only one of them has."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial, wraps

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.library import Model
from codemods.libraries.models.jax import NEW, OLD, model, promotion
from codemods.libraries.models.jax.arrays import BOTH, FIRST, SECOND, as_in_numpy
from codemods.libraries.models.numpy.shared import arithmetic, pointwise, statistics, structure
from codemods.libraries.models.numpy.shared.dialect import Dialect
from codemods.libraries.parameters import Flag, Ignored, Int, Ints, Operand, Rows, Text
from codemods.shapes import handles
from codemods.shapes.context import among, derive, narrow, require
from codemods.shapes.dimensions import Dim
from codemods.shapes.dtypes import ALL, COMPLEX, FLOATS, NUMBERS
from codemods.shapes.graph import build, canonical_axes
from codemods.shapes.handles import ShapeHandle
from codemods.shapes.ops import elementwise as e
from codemods.shapes.ops import indexing, linalg, reductions, reshaping
from codemods.shapes.values import Many, Tensor

for _name, _op in pointwise.ROUNDINGS.items():
    _round = partial(pointwise.keeping_integers, _op)
    FIRST.model(_name)(pointwise.function(_round, promotion.inexact, FLOATS))
    SECOND.model(_name)(pointwise.function(_round, dtypes=ALL - COMPLEX))
for _dialect in (FIRST, SECOND):
    _dialect.model("unique")(statistics.unique_model(_dialect, flat=_dialect is FIRST))
    statistics.register(replace(_dialect, only=frozenset({"nonzero", "Tensor.nonzero"})))
SECOND.model("sign")(pointwise.function(partial(e.unary, "Sign"), dtypes=NUMBERS))


@FIRST.model("sign")
def sign_of_parts(x: Tensor, /) -> Tensor:
    """Of a complex number, the sign of its real part, or else of its imaginary part."""
    narrow(x.dtype, NUMBERS)
    return e.unary("SignOfParts" if among(x.dtype, COMPLEX) else "Sign", x)


_concatenate = SECOND.model("concatenate")(as_in_numpy("concatenate"))


@FIRST.model("concatenate")
@wraps(_concatenate)
def concatenate_1(arrays: Rows, axis: Int | None = 0) -> Tensor:
    if axis is None and not isinstance(arrays, Many) and arrays:
        handles.with_rank_at_least(arrays[0].shape, 1)
    return _concatenate(arrays, axis)


@FIRST.model("clip")
def clip_1(a: Operand, a_min: Operand | None = None, a_max: Operand | None = None) -> Tensor:
    require(a_min is not None or a_max is not None, "both bounds are None")
    return clip_2(a, a_min, a_max)


@BOTH.model("Tensor.clip")
@SECOND.model("clip")
def clip_2(arr: Operand, /, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    """The new version refuses complex numbers, which counts as a missing kernel."""
    return arithmetic.clipped(BOTH, arr, min, max)


@FIRST.model("sort Tensor.sort")
def sort_1(a: Tensor, axis: Int | None = -1, kind: Ignored = None) -> Tensor:
    return sort_2(a, axis)


@SECOND.model("sort Tensor.sort")
def sort_2(
    a: Tensor,
    axis: Int | None = -1,
    *,
    kind: Text | None = None,
    stable: Flag = True,
    descending: Flag = False,
) -> Tensor:
    require(kind is None, "sort takes no kind")
    return reductions.sort(*structure.on_axis(BOTH, a, axis), descending)


@FIRST.model("argsort Tensor.argsort")
def argsort_1(a: Tensor, axis: Int | None = -1, kind: Ignored = None) -> Tensor:
    return argsort_2(a, axis)


@SECOND.model("argsort Tensor.argsort")
def argsort_2(
    a: Tensor,
    axis: Int | None = -1,
    *,
    kind: Text | None = None,
    stable: Flag = True,
    descending: Flag = False,
) -> Tensor:
    require(kind is None, "argsort takes no kind")
    if not stable:
        raise Unmodelled
    return reductions.argsort(*structure.on_axis(BOTH, a, axis), descending, BOTH.index)


def _solved(a: Tensor, b: Tensor, as_vectors: bool) -> Tensor:
    sides = indexing.index(b, [..., None]) if as_vectors else b
    result = linalg.solve(*BOTH.together(a, sides, then=promotion.inexact))
    return indexing.index(result, [..., 0]) if as_vectors else result


@FIRST.model("linalg.solve")
def solve_1(a: Tensor, b: Tensor) -> Tensor:
    """`b` holds vectors if it has one axis fewer than `a`."""
    handles.with_rank_at_least(a.shape, 2)
    require(len(a.dims) - len(b.dims) in (0, 1), "the ranks do not fit")
    return _solved(a, b, len(a.dims) > len(b.dims))


@SECOND.model("linalg.solve")
def solve_2(a: Tensor, b: Tensor) -> Tensor:
    handles.with_rank_at_least(a.shape, 2)
    return _solved(a, b, b.rank == 1)


def _solve_positive(a: Tensor, b: Tensor, lower: bool) -> Tensor:
    """Both versions read one triangle, and take the ranks as the old `linalg.solve` does."""
    return e.unary("FromTriangle", solve_1(a, b), lower)


@model("jax.scipy.linalg.solve", until=OLD)
def scipy_solve_1(
    a: Tensor, b: Tensor, sym_pos: Flag = False, lower: Flag = False, *, assume_a: Text = "gen"
) -> Tensor:
    return _solve_positive(a, b, lower) if sym_pos or assume_a == "pos" else solve_1(a, b)


@model("jax.scipy.linalg.solve", since=NEW)
def scipy_solve_2(a: Tensor, b: Tensor, lower: Flag = False, *, assume_a: Text = "gen") -> Tensor:
    return _solve_positive(a, b, lower) if assume_a == "pos" else solve_2(a, b)


@BOTH.model("trapz trapezoid")
@model("jax.scipy.integrate.trapezoid")
def trapezoid(y: Tensor, x: Tensor | None = None, dx: Operand = 1.0, axis: Int = -1) -> Tensor:
    """The versions align a `dx` that has axes in different ways."""
    if isinstance(dx, Tensor) and dx.rank != 0:
        raise Unmodelled
    heights, *points = BOTH.together(y, *([] if x is None else [x]), then=promotion.inexact)

    handles.axis_index(axis, len(y.dims))

    def ends(z: Tensor) -> list[Tensor]:
        own = handles.axis_index(axis if z.rank != 1 else 0, len(z.dims))
        z = reshaping.transpose(z, [*(i for i in range(len(z.dims)) if i != own), own])
        return [indexing.index(z, [..., part]) for part in (slice(1, None), slice(None, -1))]

    widths = e.subtract(*ends(points[0])) if points else dx
    areas = e.multiply(*BOTH.together(widths, e.add(*ends(heights))))
    total = reductions.reduce("Sum", areas, [-1], False)
    return e.multiply(total, e.like(0.5, total))


def _ranked(dialect: Dialect, a: Tensor, axis: object, keepdims: bool) -> Tensor:
    """Without an axis, the old version flattens first, so that `keepdims` keeps only one."""
    if axis is None and keepdims:
        return reshaping.ravel(a) if dialect is FIRST else reshaping.at_least_rank(a, 1)
    return a


def _median(dialect: Dialect) -> Model:
    def median(a: Tensor, axis: Ints | None = None, *, keepdims: Flag = False) -> Tensor:
        narrow(a.dtype, ALL - COMPLEX)
        if axis == () and keepdims:
            a = reshaping.at_least_rank(a, 1)
        return as_in_numpy("median")(_ranked(dialect, a, axis, keepdims), axis, keepdims=keepdims)

    return median


def _quantiles(
    a: ShapeHandle, q: ShapeHandle, axes: Sequence[Dim] | None, keep: bool, *_: object
) -> ShapeHandle:
    return handles.concatenate(q, reductions.reduced_shape(a, axes, keep))


def _quantile(dialect: Dialect, name: str) -> Model:
    def quantile(
        a: Tensor,
        q: Tensor,
        axis: Int | None = None,
        *,
        method: Text = "linear",
        keepdims: Flag = False,
        interpolation: Text | None = None,
    ) -> Tensor:
        """The snapshots say that only the old version takes `interpolation`."""
        x = e.cast(_ranked(dialect, a, axis, keepdims), derive(promotion.inexact, a.dtype))
        narrow(x.dtype, FLOATS)
        handles.with_rank_at_most(q.shape, 1)
        axes = None if axis is None else canonical_axes(x, [axis])
        rule = method if interpolation is None else interpolation
        return build("Quantile", [x, q], x.dtype, _quantiles, axes, keepdims, rule, name)

    return quantile


for _dialect in (FIRST, SECOND):
    _dialect.model("median")(_median(_dialect))
    for _name in ("quantile", "percentile", "nanquantile", "nanpercentile"):
        _dialect.model(_name)(_quantile(_dialect, _name))
SECOND.model("trace Tensor.trace")(as_in_numpy("trace"))


@FIRST.model("trace Tensor.trace")
def trace_1(a: Tensor) -> Tensor:
    total = as_in_numpy("trace")(a)
    return e.cast(total, derive(_old_trace, a.dtype))


def _old_trace(dtype: str) -> str:
    return dtype if dtype == "bool" else "int32" if dtype in ("uint8", "uint16") else promotion.summed(dtype)
