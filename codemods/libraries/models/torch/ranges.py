"""Evenly spaced values."""

import math
import operator

from codemods.libraries.calling import shared
from codemods.libraries.library import Model
from codemods.libraries.models.torch import NEW, OLD, model
from codemods.libraries.models.torch.conventions import reader
from codemods.libraries.models.torch.creation import requires_grad_
from codemods.libraries.parameters import Dtype, Ignored, Int, Number
from codemods.shapes import dimensions, handles
from codemods.shapes.context import (
    ShapeError,
    Undetermined,
    current,
    derive,
    narrow,
    require,
)
from codemods.shapes.dimensions import DimensionHandle
from codemods.shapes.dtypes import INEXACT
from codemods.shapes.ops import creation, elementwise
from codemods.shapes.terms import term
from codemods.shapes.values import (
    Scalar,
    Tensor,
    Unknown,
    Value,
    term_of,
)


def _ordered(start: Scalar, end: Scalar, step: Scalar) -> None:
    if isinstance(start, int | float) and isinstance(end, int | float) and isinstance(step, int | float):
        require(step != 0 and (end - start) * step >= 0, "the bounds do not fit the sign of the step")


def _limit(value: Value) -> Scalar:
    """An unknown bound may be an integer or a float, and the dtype follows it."""
    if isinstance(value, Unknown) and "integer" not in current().roles.get(value.term, ()):
        raise Undetermined
    if isinstance(value, Tensor):
        raise Undetermined
    return reader().number(value)


@model("torch.arange")
def arange(
    start: Value = 0,
    end: Value = None,
    step: Value = 1,
    *,
    dtype: Dtype | None = None,
    device: Ignored = None,
    requires_grad: Value = False,
) -> Tensor:
    made = _counted(start, end, step, dtype)
    # This much is known even where the bounds are not.
    handles.with_rank(made.shape, 1)
    if dtype is None:
        narrow(made.dtype, {"int64", "float32"})
    return requires_grad_(made, requires_grad)


@shared()
def _counted(start: Value, end: Value, step: Value, dtype: Dtype | None) -> Tensor:
    read = _limit if dtype is None else reader().number
    first, last, stride = map(read, (0, start, step) if end is None else (start, end, step))
    _ordered(first, last, stride)
    is_whole = all(isinstance(value, int | DimensionHandle) for value in (first, last, stride))
    if dtype is not None and not is_whole and derive(operator.contains, INEXACT, dtype) is False:
        raise Undetermined
    default = "int64" if is_whole else "float32"
    return creation.arange(first, last, stride, default if dtype is None else dtype)


@model("torch.range")
def range_(
    start: Number,
    end: Number,
    step: Number = 1,
    *,
    dtype: Dtype | None = None,
    device: Ignored = None,
    requires_grad: Value = False,
) -> Tensor:
    """The end is included, and the result is float32 also for integers."""
    _ordered(start, end, step)
    dtype = "float32" if dtype is None else dtype
    if isinstance(start, int | float) and isinstance(end, int | float) and isinstance(step, int | float):
        result = creation.progression(start, step, math.floor((end - start) / step) + 1, dtype)
    elif isinstance(start, int | DimensionHandle) and isinstance(end, int | DimensionHandle) and step == 1:
        result = creation.arange(start, end + 1, 1, dtype)
    else:
        count = dimensions.size(term("inclusive steps", term_of((start, end, step))))
        result = creation.progression(start, step, count, dtype)
    return requires_grad_(result, requires_grad)


def _spaced(logarithmic: bool, default_steps: int | None) -> Model:
    def function(
        start: Number,
        end: Number,
        steps: Int | None = default_steps,
        *,
        dtype: Dtype | None = None,
        device: Ignored = None,
        requires_grad: Value = False,
    ) -> Tensor:
        if steps is None:
            raise ShapeError("`steps` is required")
        result = creation.linspace(start, end, steps, "float32" if dtype is None else dtype)
        return requires_grad_(elementwise.unary("Exp10", result) if logarithmic else result, requires_grad)

    return function


for _name in ("linspace", "logspace"):
    model(f"torch.{_name}", until=OLD)(_spaced(_name == "logspace", 100))
    model(f"torch.{_name}", since=NEW)(_spaced(_name == "logspace", None))
