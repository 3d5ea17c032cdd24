"""Methods that write their result into the receiver."""

from codemods.libraries.models.torch import (
    LIBRARY,
    activations,
    arithmetic,
    comparisons,
    model,
    products,
    structure,
)
from codemods.libraries.parameters import Ignored, Number
from codemods.shapes.ops import creation, elementwise
from codemods.shapes.values import Tensor

# Importing these modules registers the methods whose models are shared below.
_SOURCES = (activations, arithmetic, comparisons, products, structure)
_NAMES = (
    "add sub mul div floor_divide remainder pow neg abs sqrt exp log tanh sigmoid relu "
    "clamp clamp_min clamp_max masked_fill addcmul addcdiv lerp addmm addmv addbmm baddbmm triu tril"
)

for _version, _models in LIBRARY.models.items():
    for _name in _NAMES.split():
        model(f"Tensor.{_name}_", since=_version, until=_version)(_models[f"torch.Tensor.{_name}"])


@model("Tensor.fill_")
def fill_(input: Tensor, value: Number) -> Tensor:
    return creation.full(input.shape, value, input.dtype)


@model("Tensor.zero_")
def zero_(input: Tensor) -> Tensor:
    return fill_(input, 0)


@model("Tensor.copy_")
def copy_(input: Tensor, src: Tensor, non_blocking: Ignored = False) -> Tensor:
    return creation.fill(input.shape, elementwise.cast(src, input.dtype))
