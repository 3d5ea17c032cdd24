"""Layers that take a list of tensors."""

from collections.abc import Callable, Sequence
from functools import reduce

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.library import Model
from codemods.libraries.models import common
from codemods.libraries.models.keras import (
    NEW,
    OLD,
    layers,
    model,
    products,
    structure,
    tf,
)
from codemods.libraries.models.keras.promotion import promoted
from codemods.libraries.parameters import Flag, Ignored, Int, Ints, Tensors
from codemods.shapes import dimensions, handles
from codemods.shapes.context import narrow, require
from codemods.shapes.dtypes import NUMBERS
from codemods.shapes.ops import elementwise as e
from codemods.shapes.values import Layer, Many, Tensor, Value


def _merging(
    name: str, function: Callable[[Sequence[Tensor]], Tensor], casts: bool, *settings: Value
) -> Layer:
    def forward(inputs: Tensors) -> Tensor:
        if isinstance(inputs, Many):
            raise Unmodelled
        return function([layers.autocast(x) if casts else x for x in inputs])

    return common.layer(name, forward, casts, *settings)


@model("layers", "Concatenate", OLD)
def concatenate_2(axis: Int = -1, *, name: Ignored = None) -> Layer:
    return _merging("Concatenate", lambda xs: tf("concat", xs, axis), True, axis)


@model("layers", "Concatenate", NEW)
def concatenate(axis: Int = -1, *, name: Ignored = None) -> Layer:
    return _merging("PromotingConcatenate", lambda xs: structure.concatenate(xs, axis), True, axis)


def _dot(version: str) -> Model:
    def make(axes: Ints, *, autocast: Flag = True, name: Ignored = None) -> Layer:
        def forward(inputs: Sequence[Tensor]) -> Tensor:
            require(len(inputs) == 2, "a `Dot` layer takes two tensors")
            if version == OLD:
                return products.batch_dot_2(inputs[0], inputs[1], axes)
            x, y = promoted(*inputs)
            if x.dtype == "int8":
                x, y = e.cast(x, "int32"), e.cast(y, "int32")
            return products.batch_dot(x, y, axes)

        made = _merging("Dot", forward, autocast, version, axes)
        made.attributes["call"] = _merging("Dot", forward, False, version, axes)
        return made

    return make


for _version in (OLD, NEW):
    model("layers", "Dot", _version)(_dot(_version))


def _elementwise(version: str, name: str, combine: Callable[[Tensor, Tensor], Tensor]) -> Model:
    def forward(inputs: Sequence[Tensor]) -> Tensor:
        require(name != "Subtract" or len(inputs) == 2, "a `Subtract` layer takes two tensors")
        if len(inputs) < 2 or any(x.rank != inputs[0].rank for x in inputs):  # lower ranks gain an axis 1
            raise Unmodelled
        for x in inputs:
            dimensions.merge_dims(handles.dim_at(x.shape, 0), handles.dim_at(inputs[0].shape, 0))
        result = reduce(combine, promoted(*inputs) if version == NEW else inputs)
        narrow(result.dtype, NUMBERS)
        return result

    def make(*, name: Ignored = None) -> Layer:
        return _merging("Elementwise", forward, True, version, combine)

    return make


for _version in (OLD, NEW):
    for _name, _combine in {"Add": e.add, "Subtract": e.subtract, "Multiply": e.multiply}.items():
        model("layers", _name, _version)(_elementwise(_version, _name, _combine))
