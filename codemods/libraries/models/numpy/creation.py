"""Making and converting arrays."""

from codemods.libraries.models.numpy import NEW, OLD, model
from codemods.libraries.parameters import Dtype, Flag, Shape
from codemods.shapes.context import derive, require, truth
from codemods.shapes.dtypes import INEXACT
from codemods.shapes.graph import copy, plain
from codemods.shapes.ops import creation, elementwise
from codemods.shapes.terms import term
from codemods.shapes.values import Tensor


@model("numpy.asarray")
def asarray(a: Tensor, dtype: Dtype | None = None) -> Tensor:
    return plain(a if dtype is None else elementwise.cast(a, dtype))


@model("numpy.array", until=OLD)
def array_1(object: Tensor, dtype: Dtype | None = None, *, copy: Flag = True) -> Tensor:
    return _copied(asarray(object, dtype), copy)


@model("numpy.array", since=NEW)
def array_2(object: Tensor, dtype: Dtype | None = None, *, copy: Flag | None = True) -> Tensor:
    if copy is False:
        require(not object.assumed or truth(term("is an array", object.term)), "a copy cannot be avoided")
        require(object.op != "Const" and (dtype is None or object.dtype == dtype), "a copy cannot be avoided")
    return _copied(asarray(object, dtype), bool(copy))


def _copied(x: Tensor, wanted: bool) -> Tensor:
    return copy(x) if wanted else x


def _inexact_or_double(dtype: str) -> str:
    return dtype if dtype in INEXACT else "float64"


@model("numpy.asfarray")
def asfarray(a: Tensor, dtype: Dtype = "float64") -> Tensor:
    return asarray(a, derive(_inexact_or_double, dtype))


@model("numpy.zeros")
def zeros(shape: Shape, dtype: Dtype = "float64") -> Tensor:
    return creation.full(shape, 0, dtype)


@model("numpy.ones")
def ones(shape: Shape, dtype: Dtype = "float64") -> Tensor:
    return creation.full(shape, 1, dtype)
