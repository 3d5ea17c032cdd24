"""Reductions and sorting."""

from codemods.libraries.models.numpy import model
from codemods.libraries.parameters import Dtype, Flag, Int, Ints
from codemods.shapes.context import derive
from codemods.shapes.dtypes import BOOL, SIGNED, UNSIGNED
from codemods.shapes.ops import elementwise, reductions, reshaping
from codemods.shapes.values import Tensor


def _widened(dtype: str) -> str:
    return "int64" if dtype in SIGNED | BOOL else "uint64" if dtype in UNSIGNED else dtype


@model("numpy.prod numpy.product")
def prod(
    a: Tensor, axis: Ints | None = None, dtype: Dtype | None = None, *, keepdims: Flag = False
) -> Tensor:
    a = elementwise.cast(a, derive(_widened, a.dtype) if dtype is None else dtype)
    return reductions.reduce("Prod", a, axis, keepdims)


@model("numpy.cumprod numpy.cumproduct")
def cumprod(a: Tensor, axis: Int | None = None, dtype: Dtype | None = None) -> Tensor:
    a = elementwise.cast(a, derive(_widened, a.dtype) if dtype is None else dtype)
    return reductions.scan("Cumprod", *((reshaping.ravel(a), 0) if axis is None else (a, axis)))


@model("numpy.all numpy.alltrue")
def all_(a: Tensor, axis: Ints | None = None, *, keepdims: Flag = False) -> Tensor:
    return reductions.reduce("All", elementwise.cast(a, "bool"), axis, keepdims)


@model("numpy.any numpy.sometrue")
def any_(a: Tensor, axis: Ints | None = None, *, keepdims: Flag = False) -> Tensor:
    return reductions.reduce("Any", elementwise.cast(a, "bool"), axis, keepdims)


@model("numpy.ptp Tensor.ptp")
def ptp(a: Tensor, axis: Ints | None = None, *, keepdims: Flag = False) -> Tensor:
    return elementwise.subtract(*(reductions.reduce(op, a, axis, keepdims) for op in ("Max", "Min")))


@model("numpy.sort")
def sort(a: Tensor, axis: Int = -1) -> Tensor:
    return reductions.sort(a, axis)


@model("numpy.msort")
def msort(a: Tensor) -> Tensor:
    return sort(a, 0)
