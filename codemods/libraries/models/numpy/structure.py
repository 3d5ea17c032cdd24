"""Reshaping, indexing and joining."""

from codemods.libraries.models import common
from codemods.libraries.models.numpy import model
from codemods.libraries.parameters import Flag, Int, Rows, Shape
from codemods.shapes.dtypes import smallest_common
from codemods.shapes.graph import build
from codemods.shapes.ops import joining, reshaping
from codemods.shapes.values import Tensor

model("Tensor.__getitem__")(common.subscript)


@model("numpy.ravel Tensor.ravel")
def ravel(a: Tensor) -> Tensor:
    return reshaping.ravel(a)


@model("numpy.reshape")
def reshape(a: Tensor, shape: Shape, /) -> Tensor:
    return reshaping.reshape(a, shape)


@model("numpy.stack")
def stack(arrays: Rows, axis: Int = 0) -> Tensor:
    return joining.pack(common.promoted(arrays, smallest_common), axis)


@model("numpy.vstack")
def vstack(tup: Rows) -> Tensor:
    rows = common.each(tup, lambda row: reshaping.at_least_rank(row, 2))
    return joining.concat(common.promoted(rows, smallest_common), 0)


@model("numpy.isin")
def isin(element: Tensor, test_elements: Tensor, assume_unique: Flag = False, invert: Flag = False) -> Tensor:
    return build("IsIn", [element, test_elements], "bool", element.shape, assume_unique, invert)


@model("numpy.in1d")
def in1d(ar1: Tensor, ar2: Tensor, assume_unique: Flag = False, invert: Flag = False) -> Tensor:
    return ravel(isin(ar1, ar2, assume_unique, invert))
