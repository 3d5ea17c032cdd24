"""Reductions, scans, sorting and selection."""

from collections.abc import Callable, Sequence

from codemods.libraries.calling import shared
from codemods.libraries.library import Model
from codemods.libraries.models.common import distinct_axes
from codemods.libraries.models.flags import Bool
from codemods.libraries.models.paddle.arithmetic import broadcast
from codemods.libraries.models.paddle.checks import (
    Axes,
    Axis,
    fits_into,
    is_known_below,
    unchecked,
    unchecked_axes,
)
from codemods.libraries.models.paddle.support import (
    boxed,
    dtype_or_other,
    floating,
    functional,
    is_scalar_axis,
    layers,
    method,
    numeric,
    old_keywords,
    ranked,
    top,
)
from codemods.libraries.parameters import Dtype, Flag, Ignored, Int, Ints, Number
from codemods.shapes import handles
from codemods.shapes.context import ShapeError, derive, narrow, require
from codemods.shapes.dimensions import Dim
from codemods.shapes.dtypes import BOOL, INEXACT
from codemods.shapes.graph import build
from codemods.shapes.ops import creation, indexing, reductions, reshaping
from codemods.shapes.ops import elementwise as e
from codemods.shapes.values import Fields, Scalar, Symbolic, Tensor, Value


def _widened(dtype: str) -> str:
    return dtype if dtype in INEXACT else "int64"


def reduce(op: str, x: Tensor, axes: Sequence[Dim] | None, keepdims: bool) -> Tensor:
    """An empty list means every axis. So does the axis 0 or -1 of a tensor of rank 0."""
    if not isinstance(axes, Symbolic | None) and any(isinstance(axis, bool) for axis in axes):
        raise ShapeError("a flag is given where an axis is needed")
    if not isinstance(axes, Symbolic) and (not axes or is_scalar_axis(x, axes[0])):
        axes = None
    if op != "Sum":
        return reductions.reduce(op, x, axes, keepdims)
    # A sum of integers wraps around, so it is the widened sum, cast back.
    return e.cast(reductions.reduce(op, e.cast(x, derive(_widened, x.dtype)), axes, keepdims), x.dtype)


def _boolean(x: Tensor) -> Tensor:
    narrow(x.dtype, BOOL)
    return x


def _old_reduce(op: str, x: Tensor, axes: Sequence[Dim] | None, keepdims: bool) -> Tensor:
    """It is not checked that a negative axis is in range, or that no axis is repeated."""
    unchecked_axes(ranked(x), () if axes is None else axes)
    if isinstance(axes, tuple):
        unchecked(len(distinct_axes(x, axes) or ()) == len(axes))
    return reduce(op, x, axes, keepdims)


def _old_reduction(op: str, checked: Callable[[Tensor], Tensor]) -> Model:
    def model(input: Tensor, dim: Axes | None = None, keep_dim: Flag = False, name: Ignored = None) -> Tensor:
        result = _old_reduce(op, checked(input), dim, keep_dim)
        return result if keep_dim else boxed(result)

    return model


def _reduction(op: str, dtype: str | None = None) -> Model:
    def model(x: Tensor, axis: Ints | None = None, keepdim: Bool = False, name: Ignored = None) -> Tensor:
        return reduce(op, e.cast(x, dtype) if dtype else x, axis, keepdim)

    return model


for _op in ("Sum", "Mean", "Max", "Min", "Prod"):
    layers(f"reduce_{_op.lower()}")(_old_reduction(_op, numeric))
_takes_dim = old_keywords(takes_dim=True, refuses="keep_dim")
method("mean")(_takes_dim(_reduction("Mean")))
for _op in ("Max", "Min"):
    method(_op.lower())(old_keywords(refuses="dim keep_dim")(_reduction(_op)))
for _op in ("All", "Any"):
    layers(f"reduce_{_op.lower()}")(_old_reduction(_op, _boolean))
    method(_op.lower())(_reduction(_op, "bool"))


@method("logsumexp")
def new_logsumexp(x: Tensor, axis: Ints | None = None, keepdim: Bool = False, name: Ignored = None) -> Tensor:
    handles.with_rank_at_most(x.shape, 4)
    return e.unary("Log", reduce("Sum", e.unary("Exp", x), axis, keepdim))


@method("sum")
@_takes_dim
def total(
    x: Tensor, axis: Ints | None = None, dtype: Value = None, keepdim: Bool = False, name: Ignored = None
) -> Tensor:
    dtype = dtype_or_other(dtype)
    return reduce("Sum", e.cast(x, derive(_widened, x.dtype) if dtype is None else dtype), axis, keepdim)


@method("prod")
@_takes_dim
def prod(
    x: Tensor,
    axis: Ints | None = None,
    keepdim: Bool = False,
    dtype: Dtype | None = None,
    *,
    name: Ignored = None,
) -> Tensor:
    return reduce("Prod", x if dtype is None else e.cast(x, dtype), axis, keepdim)


@layers("mean")
def mean(x: Tensor, name: Ignored = None) -> Tensor:
    return boxed(reduce("Mean", floating(x), None, False))


@layers("logsumexp")
def logsumexp(x: Tensor, dim: Axes | None = None, keepdim: Flag = False, *, name: Ignored = None) -> Tensor:
    return boxed(e.unary("Log", _old_reduce("Sum", e.unary("Exp", floating(x)), dim, keepdim)))


def _test_of_all(test: str, op: str) -> Model:
    def model(x: Tensor) -> Tensor:
        return boxed(reduce(op, e.unary(test, x, dtype="bool"), None, False))

    return model


layers("isfinite")(_test_of_all("IsFinite", "All"))
layers("has_nan")(_test_of_all("IsNan", "Any"))
layers("has_inf")(_test_of_all("IsInf", "Any"))


def _old_arg_extreme(op: str) -> Model:
    def model(x: Tensor, axis: Int = 0) -> Tensor:
        return reductions.arg_extreme(op, x, axis, False, "int64")

    return model


def _arg_extreme(op: str) -> Model:
    def model(
        x: Tensor,
        axis: Int | None = None,
        keepdim: Bool = False,
        dtype: Dtype = "int64",
        name: Ignored = None,
    ) -> Tensor:
        if axis is not None:
            return reductions.arg_extreme(op, x, axis, keepdim, dtype)
        result = reductions.arg_extreme(op, reshaping.ravel(x), 0, False, dtype)
        return reshaping.reshape(result, [1] * len(x.dims)) if keepdim else result

    return model


for _op in ("ArgMax", "ArgMin"):
    layers(_op.lower())(_old_arg_extreme(_op))
    method(_op.lower())(_takes_dim(_arg_extreme(_op)))


@layers("cumsum")
def old_cumsum(x: Tensor, axis: Int | None = None, exclusive: Flag = False, reverse: Flag = False) -> Tensor:
    axis = -1 if axis is None else axis
    require(not is_known_below(axis, -1), "only the last axis can be counted from the end")
    sums = reductions.scan("Cumsum", flip(numeric(x), [axis]) if reverse else numeric(x), axis)
    sums = flip(sums, [axis]) if reverse else sums
    return e.subtract(sums, x) if exclusive else sums


@method("cumsum")
def cumsum(x: Tensor, axis: Int | None = None, dtype: Dtype | None = None, name: Ignored = None) -> Tensor:
    x = e.cast(x, derive(_widened, x.dtype) if dtype is None else dtype)
    return reductions.scan("Cumsum", reshaping.ravel(x) if axis is None else x, 0 if axis is None else axis)


@shared("shape")
def _reversed(x: Tensor, axes: Sequence[Dim]) -> Tensor:
    return indexing.reverse(x, axes)


@layers("reverse")
@method("flip")
def flip(x: Tensor, axis: Ints, *, name: Ignored = None) -> Tensor:
    return _reversed(x, axis if isinstance(axis, Symbolic) else tuple(axis))


@layers("flip")
def old_flip(input: Tensor, dims: Ints, name: Ignored = None) -> Tensor:
    return flip(input, dims)


@method("sort")
def sort(x: Tensor, axis: Int = -1, descending: Bool = False, *, name: Ignored = None) -> Tensor:
    return reductions.sort(x, axis, descending)


@method("argsort")
def argsort(x: Tensor, axis: Int = -1, descending: Bool = False, *, name: Ignored = None) -> Tensor:
    return reductions.argsort(x, axis, descending, "int64")


@layers("argsort")
def old_argsort(
    input: Tensor, axis: Int = -1, descending: Flag = False, name: Ignored = None
) -> tuple[Tensor, Tensor]:
    return sort(input, axis, descending), argsort(input, axis, descending)


@top("compat.sort")
def sort_with_indices(input: Tensor, dim: Int = -1, descending: Bool = False) -> Fields:
    return Fields(values=sort(input, dim, descending), indices=argsort(input, dim, descending))


@method("topk")
def topk(
    x: Tensor,
    k: Int,
    axis: Int | None = None,
    largest: Bool = True,
    sorted: Bool = True,
    name: Ignored = None,
) -> tuple[Tensor, Tensor]:
    return reductions.top_k(x, k, -1 if axis is None else axis, largest, sorted, "int64")


@layers("topk")
def old_topk(input: Tensor, k: Int, name: Ignored = None) -> tuple[Tensor, Tensor]:
    return topk(input, k)


@top("numel")
def numel(x: Tensor, name: Ignored = None) -> Tensor:
    return creation.constant(handles.num_elements(x.shape), "int64")


@layers("size")
def size(input: Tensor) -> Tensor:
    return boxed(numel(input))


@top("dist")
def dist(x: Tensor, y: Tensor, p: Number = 2) -> Tensor:
    difference = e.subtract(floating(x), y)
    return reductions.reduce("Norm", difference, None, False, e.like(p, x))


@layers("dist")
def old_dist(x: Tensor, y: Tensor, p: Number = 2) -> Tensor:
    """An axis is repeated up to any multiple of its size."""
    unchecked(fits_into(y, x) or fits_into(x, y))
    return boxed(dist(x, y, p))


@top("allclose")
def allclose(
    x: Tensor,
    y: Tensor,
    rtol: Number = 1e-5,
    atol: Number = 1e-8,
    equal_nan: Bool = False,
    name: Ignored = None,
) -> Tensor:
    handles.merge(x.shape, y.shape)
    return reduce("All", e.binary("IsClose", x, y, rtol, atol, equal_nan, dtype="bool"), None, False)


@layers("allclose")
def old_allclose(
    input: Tensor,
    other: Tensor,
    rtol: Number = 1e-5,
    atol: Number = 1e-8,
    equal_nan: Bool = False,
    name: Ignored = None,
) -> Tensor:
    return boxed(allclose(floating(input), other, rtol, atol, equal_nan))


def _traced(shape: handles.ShapeHandle, _: Dim, first: Dim, second: Dim) -> handles.ShapeHandle:
    dims = handles.dims_of(shape)
    places = {handles.axis_index(axis, len(dims)) for axis in (first, second)}
    narrow(len(places), {2}, "the two axes are one")
    return handles.make_shape(dim for place, dim in enumerate(dims) if place not in places)


@top("trace")
def trace(x: Tensor, offset: Int = 0, axis1: Int = 0, axis2: Int = 1, name: Ignored = None) -> Tensor:
    return build("Trace", [x], x.dtype, _traced, offset, axis1, axis2)


@layers("trace")
def old_trace(
    input: Tensor, offset: Int = 0, dim1: Int = 0, dim2: Int = 1, *, name: Ignored = None
) -> Tensor:
    """The two axes are put in order. The sum of an empty diagonal is left as the memory had it."""
    unchecked_axes(ranked(input, 2), (dim1, dim2))
    if offset != 0:
        rank = len(input.dims) if (dim1 < 0) != (dim2 < 0) else handles.MAX_RANK
        if handles.axis_index(dim1, rank) > handles.axis_index(dim2, rank):
            dim1, dim2 = dim2, dim1
        unchecked(handles.dim_at(input.shape, dim2 if offset > 0 else dim1) > max(offset, -offset))
    return boxed(trace(input, offset, dim1, dim2))


def _squares(x: Tensor, axis: Dim) -> Tensor:
    return reduce("Sum", e.square(floating(x)), (axis,), True)


@shared("shape")
def _l2_normalized(x: Tensor, axis: Dim, epsilon: Scalar) -> Tensor:
    """Below rank 2, `axis` is not read."""
    axis = 0 if x.rank < 2 else axis
    return broadcast(e.divide, x, e.sqrt(e.add(_squares(x, axis), e.like(epsilon, x))))


def _reaches(rank: int, axis: int) -> bool:
    return rank < 2 or -rank <= axis < rank


@layers("l2_normalize")
def l2_normalize(x: Tensor, axis: Axis, epsilon: Number = 1e-12, name: Ignored = None) -> Tensor:
    if isinstance(axis, int):
        unchecked(derive(_reaches, x.rank, axis))
    return _l2_normalized(floating(x), axis, epsilon)


@functional("normalize")
def normalize(
    x: Tensor, p: Number = 2, axis: Int = 1, epsilon: Number = 1e-12, *, name: Ignored = None
) -> Tensor:
    norm = e.sqrt(_squares(ranked(x), axis)) if p == 2 else reductions.reduce("Norm", x, (axis,), True, p)
    return broadcast(e.divide, x, e.maximum(norm, e.like(epsilon, x)))


@layers("clip_by_norm")
@top("nn.clip.clip_by_norm")
def clip_by_norm(x: Tensor, max_norm: Number, name: Ignored = None) -> Tensor:
    return e.unary("ClipByNorm", floating(x), e.like(max_norm, x))
