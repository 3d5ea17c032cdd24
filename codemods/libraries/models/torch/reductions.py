"""Reductions, scans, sorting and norms."""

import math
import operator
from collections.abc import Callable, Mapping, Sequence

from codemods.libraries.library import Model
from codemods.libraries.models.torch import NEW, OLD, arithmetic, comparisons, model
from codemods.libraries.models.torch.conventions import (
    along,
    as_float,
    both,
    changed_where,
    is_tensor,
    of_dtypes,
    reader,
    real_since,
    refuse,
    stricter_before,
    unless_known,
    with_axis,
)
from codemods.libraries.parameters import Dtype, Flag, Int, Ints, Number
from codemods.shapes import handles
from codemods.shapes.context import Undetermined, current, derive, narrow, options, require
from codemods.shapes.dimensions import Dim
from codemods.shapes.dtypes import BOOL, COMPLEX, FLOATS, INEXACT, REALS, real_part
from codemods.shapes.graph import canonical_axes, canonical_axis
from codemods.shapes.ops import elementwise as e
from codemods.shapes.ops import reductions, reshaping
from codemods.shapes.values import Fields, Symbolic, Tensor, Value

Axes = Sequence[Dim] | None
_ORDERED = REALS | BOOL


def reduce(
    op: str, x: Tensor, axes: Axes, keepdim: bool, *attrs: Value, dtype: Dtype | None = None
) -> Tensor:
    """An empty list of axes means all of them."""
    if axes is None or (not isinstance(axes, Symbolic) and not axes):
        return reductions.reduce(op, x, None, keepdim, *attrs, dtype=dtype)
    if isinstance(axes, Symbolic):
        return reductions.reduce(op, x, axes, keepdim, *attrs, dtype=dtype)
    if (
        op == "Sum"
        and not keepdim
        and _squares_pairs(x)
        and canonical_axes(x, axes) == canonical_axes(x, [-1])
    ):
        return arithmetic.squared_modulus(x.inputs[0])
    if keepdim and len(axes) == 1:
        return along(x, axes[0], lambda wide: reductions.reduce(op, wide, axes, True, *attrs, dtype=dtype))
    return reductions.reduce(op, with_axis(x, *axes), axes, keepdim, *attrs, dtype=dtype)


def _squares_pairs(x: Tensor) -> bool:
    is_square = x.made_by("Mul") and len(x.inputs) == 2 and x.inputs[0].term is x.inputs[1].term
    return is_square and x.inputs[0].made_by("AsPairs")


def _widened(dtype: str) -> str:
    return dtype if dtype in INEXACT else "int64"


def accumulated(x: Tensor, dtype: Dtype | None) -> Tensor:
    return e.cast(x, derive(_widened, x.dtype) if dtype is None else dtype)


def _total(op: str) -> Model:
    def function(
        input: Tensor,
        dim: Ints | None = None,
        keepdim: Flag = False,
        *,
        dtype: Dtype | None = None,
        axis: Ints | None = None,
        keepdims: Flag = False,
    ) -> Tensor:
        x = accumulated(input, dtype)
        if op == "Mean":
            narrow(x.dtype, INEXACT, "the mean needs a floating-point dtype")
        return reduce(op, x, axis if dim is None else dim, keepdim or keepdims)

    return function


for _name in ("sum", "mean", "prod"):
    model(both(_name))(_total(_name.title()))


def _over_axes(op: str, prepare: Callable[[Tensor], Tensor]) -> Model:
    def function(input: Tensor, dim: Ints | None = None, keepdim: Flag = False) -> Tensor:
        return reduce(op, prepare(input), dim, keepdim)

    return function


def _ordered(x: Tensor) -> Tensor:
    unless_known(x.dtype, COMPLEX)
    narrow(x.dtype, _ORDERED)
    return x


model(both("amax"))(_over_axes("Max", _ordered))
model(both("amin"))(_over_axes("Min", _ordered))
stricter_before(both("logsumexp"), of_dtypes(INEXACT))(_over_axes("LogSumExp", as_float))


def _byte_or_bool(dtype: str) -> str:
    return dtype if dtype == "uint8" else "bool"


def _quantifier(op: str) -> Model:
    def function(input: Tensor, dim: Int | None = None, keepdim: Flag = False) -> Tensor:
        result = reduce(op, e.cast(input, "bool"), None if dim is None else [dim], keepdim)
        return e.cast(result, derive(_byte_or_bool, input.dtype))

    return function


def _kept_its_byte(given: Mapping[str, Value]) -> bool:
    """Along an axis, 1.7 gave a 0-D tensor back as it was, and not as 0 or 1."""
    x = given["input"]
    return given["dim"] is not None and "uint8" in options(x.dtype) and x.rank == 0 and x.dtype == "uint8"


for _name in ("all", "any"):
    changed_where(both(_name), _kept_its_byte, of_dtypes(BOOL | {"uint8"}))(_quantifier(_name.title()))


def _position(op: str, keeps_flattened: bool) -> Model:
    def function(
        input: Tensor, dim: Int | None = None, keepdim: Flag = False, *, axis: Int | None = None
    ) -> Tensor:
        """Without an axis, 1.7 ignores `keepdim`."""
        unless_known(input.dtype, COMPLEX | BOOL)
        narrow(input.dtype, REALS)
        dim = axis if dim is None else dim
        if dim is not None:
            return reduce(op, input, [dim], keepdim, dtype="int64")
        flat = reduce(op, reshaping.ravel(input), [0], False, dtype="int64")
        return reshaping.reshape(flat, [1] * len(input.dims)) if keepdim and keeps_flattened else flat

    return function


def _extreme(op: str, pairwise: Callable[[Tensor, Tensor], Tensor]) -> Model:
    def function(
        input: Tensor,
        second: Value = None,
        keepdim: Flag = False,
        *,
        dim: Int | None = None,
        axis: Int | None = None,
    ) -> Value:
        narrow(input.dtype, _ORDERED)
        if second is not None and not keepdim and is_tensor(second):
            return pairwise(input, reader().tensor(second))
        dim = reader().integer(second) if second is not None else axis if dim is None else dim
        if dim is None:
            return reduce(op, input, None, False)
        indices = reduce(f"Arg{op}", input, [dim], keepdim, dtype="int64")
        return Fields(values=reduce(op, input, [dim], keepdim), indices=indices)

    return function


for _name, _pairwise in (("max", comparisons.maximum), ("min", comparisons.minimum)):
    model(both(_name))(_extreme(_name.title(), _pairwise))
    model(both(f"arg{_name}"), until=OLD)(_position(f"Arg{_name.title()}", False))
    model(both(f"arg{_name}"), since=NEW)(_position(f"Arg{_name.title()}", True))


def _spread(root: bool) -> Model:
    def function(
        input: Tensor,
        dim: Value = None,
        unbiased: Value = True,
        keepdim: Flag = False,
        *,
        correction: Number | None = None,
    ) -> Tensor:
        """A lone boolean is `unbiased`."""
        if isinstance(dim, bool):
            require(correction is None, "`unbiased` and `correction` exclude each other")
            dim, unbiased = None, dim
        narrow(input.dtype, INEXACT)
        axes = None if dim is None else reader().integers(dim)
        offset = int(reader().flag(unbiased)) if correction is None else correction
        variance = reduce("Var", input, axes, keepdim, offset, dtype=derive(real_part, input.dtype))
        return e.sqrt(variance) if root else variance

    return function


def _former_spread(input: Tensor, dim: Value = None, *_: Value, **given: Value) -> None:
    require("correction" not in given, "there is no `correction`")
    narrow(input.dtype, FLOATS if dim is None or isinstance(dim, bool) else INEXACT)


for _name in ("var", "std"):
    real_since(both(_name), _former_spread)(_spread(_name == "std"))


@model(both("count_nonzero"))
def count_nonzero(input: Tensor, dim: Ints | None = None) -> Tensor:
    return reduce("Sum", e.cast(e.cast(input, "bool"), "int64"), dim, False)


def _scan(op: str) -> Model:
    def function(input: Tensor, dim: Int, *, dtype: Dtype | None = None) -> Tensor:
        return along(accumulated(input, dtype), dim, lambda x: reductions.scan(op, x, dim))

    return function


model(both("cumsum"))(_scan("Cumsum"))
model(both("cumprod"))(_scan("Cumprod"))


@model(both("argsort"))
def argsort(input: Tensor, dim: Int = -1, descending: Flag = False) -> Tensor:
    return along(_ordered(input), dim, lambda x: reductions.argsort(x, dim, descending, "int64"))


@model(both("sort"))
def sort(input: Tensor, dim: Int = -1, descending: Flag = False) -> Fields:
    values = along(_ordered(input), dim, lambda x: reductions.sort(x, dim, descending))
    return Fields(values=values, indices=argsort(input, dim, descending))


@model(both("topk"))
def topk(input: Tensor, k: Int, dim: Int = -1, largest: Flag = True, sorted: Flag = True) -> Fields:
    unless_known(input.dtype, COMPLEX | BOOL)
    narrow(input.dtype, REALS)

    def part(index: int) -> Tensor:
        return along(input, dim, lambda x: reductions.top_k(x, k, dim, largest, sorted, "int64")[index])

    return Fields(values=part(0), indices=part(1))


@model("torch.linalg.vector_norm")
def vector_norm(
    x: Tensor, ord: Number = 2, dim: Ints | None = None, keepdim: Flag = False, **others: Value
) -> Tensor:
    refuse(others)
    narrow(x.dtype, INEXACT)
    if not isinstance(ord, int | float) or ord not in (1, 2, math.inf, -math.inf):
        order = e.like(ord, x).attrs[0]
        return reduce("Norm", x, dim, keepdim, order, dtype=derive(real_part, x.dtype))
    if ord == 2:
        is_real = derive(operator.contains, FLOATS, x.dtype)
        squares = arithmetic.square(x if is_real is True else arithmetic.absolute(x))
        current().doubt(squares.term, is_real)
        return e.sqrt(reduce("Sum", squares, dim, keepdim))
    return reduce("Sum" if ord == 1 else "Max" if ord > 0 else "Min", arithmetic.absolute(x), dim, keepdim)


@model("torch.linalg.matrix_norm")
def matrix_norm(A: Tensor, ord: Value = "fro", dim: Ints = (-2, -1), keepdim: Flag = False) -> Tensor:
    handles.with_rank_at_least(A.shape, 2)
    require(len(dim) == 2, "a matrix has two axes")
    require(ord in ("fro", "nuc", 1, -1, 2, -2, math.inf, -math.inf), "no matrix norm has this order")
    if ord == "fro":
        return vector_norm(A, 2, dim, keepdim)
    narrow(A.dtype, INEXACT)
    axes = [canonical_axis(A, axis) for axis in dim]
    order = ord if isinstance(ord, str) else float(ord)
    return reduce("MatrixNorm", A, dim, keepdim, order, axes, dtype=derive(real_part, A.dtype))


def _former_norm(input: Tensor, p: Value = None, *_: Value, **__: Value) -> None:
    """1.7 has no Euclidean norm of complex input."""
    is_euclidean = p is None or (isinstance(p, str | int | float) and p in (2, "fro"))
    narrow(input.dtype, FLOATS if is_euclidean else INEXACT)


def _former_linalg_norm(input: Tensor, ord: Value = None, dim: Axes = None, *_: Value, **__: Value) -> None:
    may_be_spectral = 2 in options(input.rank) if dim is None else isinstance(dim, Symbolic) or len(dim) == 2
    if not (isinstance(ord, int | float) and may_be_spectral):
        _former_norm(input, ord)


@real_since("torch.linalg.norm", _former_linalg_norm)
def linalg_norm(
    input: Tensor, ord: Value = None, dim: Ints | None = None, keepdim: Flag = False, **others: Value
) -> Tensor:
    refuse(others)
    if dim is not None:
        unless_known(len(dim), {0})
        require(len(dim) in (1, 2), "a norm is over one axis or two")
    if ord is None:
        return vector_norm(input, 2, dim, keepdim)
    if dim is None:
        handles.with_rank(input.shape, 1, 2)
    if isinstance(ord, str) or (input.rank == 2 if dim is None else len(dim) == 2):
        return matrix_norm(input, ord, (0, 1) if dim is None else dim, keepdim)
    return vector_norm(input, reader().number(ord), dim, keepdim)


@real_since(both("norm"), _former_norm)
def norm(input: Tensor, p: Value = "fro", dim: Ints | None = None, keepdim: Flag = False) -> Tensor:
    """A number always selects a vector norm, also over two axes."""
    if isinstance(p, Symbolic) and not current().roles.get(p.term, frozenset()) & {"number", "integer"}:
        raise Undetermined
    if not isinstance(p, str):
        return vector_norm(input, 2 if p is None else reader().number(p), dim, keepdim)
    if p == "fro":
        require(dim is None or len(dim) <= 2, "the Frobenius norm is over at most two axes")
        return vector_norm(input, 2, dim, keepdim)
    if dim is None:
        handles.with_rank(input.shape, 2)
    return matrix_norm(input, p, (0, 1) if dim is None else dim, keepdim)
