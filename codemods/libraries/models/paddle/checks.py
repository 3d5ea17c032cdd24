"""The arguments that 3.3 has begun to refuse, and those that 1.8 fails to check."""

import operator
from collections.abc import Sequence
from typing import Annotated, TypeAlias

from codemods.libraries.arguments import Unmodelled, presume
from codemods.shapes import dimensions, handles
from codemods.shapes.context import Choice, derive, options, require
from codemods.shapes.dimensions import Dim
from codemods.shapes.handles import ShapeHandle
from codemods.shapes.values import Scalar, Symbolic, Tensor, Unknown, Value, leaves


def unchecked(condition: bool | Choice[bool]) -> None:
    """What 1.8 relies on without raising.

    Where it does not hold, the kernel misreads its input or leaves its buffers, and may still return. To
    `require` it would drop those inputs from a proof, so the call has no model there.
    """
    if not condition:
        raise Unmodelled


def unchecked_rank(x: Tensor, *ranks: int) -> Tensor:
    unchecked(derive(operator.contains, ranks, x.rank))
    return x


def unchecked_axes(x: Tensor, axes: Sequence[Dim], least: int | None = None) -> None:
    """No axis may lie before the first, or before `least`. One of unknown value is taken to be in range."""
    for axis in () if isinstance(axes, Symbolic) else axes:
        if isinstance(axis, int) and axis < 0:
            unchecked(derive(operator.ge, x.rank, -axis) if least is None else axis >= least)


def unchecked_division(dividend: Dim, divisor: Dim) -> None:
    unchecked(dimensions.equal(dividend % divisor, 0))


def is_known_below(value: Value, bound: float) -> bool:
    return any(isinstance(leaf, int | float) and leaf < bound for leaf in leaves(value))


def fits_into(small: Tensor, large: Tensor) -> bool:
    """Whether broadcasting the two gives the shape of `large`. Asking teaches nothing about them."""
    if handles.shape_key(small.shape) is handles.shape_key(large.shape):
        return True
    if all(dimensions.same(dim, 1) for dim in small.dims):
        return small.rank <= large.rank
    pairs = zip(small.dims[::-1], large.dims[::-1], strict=False)
    return small.rank <= large.rank and all(dimensions.same(a, b) or a == 1 or a == b for a, b in pairs)


def _is_no_single_size(value: Value) -> None:
    """In dynamic mode, 3.3 takes a vector of one integer for a scalar, and fails to convert it."""
    if isinstance(value, Unknown):
        presume(value)
    elif isinstance(value, Tensor) and options(value.rank) != {0}:
        held = value.value
        is_single = (
            derive(operator.eq, handles.rank_of(held), 1)
            if isinstance(held, ShapeHandle)
            else dimensions.equal(handles.num_elements(value.shape), 1)
        )
        require(derive(operator.not_, is_single), "sizes cannot be given as a tensor of one element")


Sizes: TypeAlias = Annotated[ShapeHandle, "shape", _is_no_single_size]
Bounds: TypeAlias = Annotated[Sequence[Dim], "integers", _is_no_single_size]
# Arguments for which an unusual value is treated apart, if it is known.
Setting: TypeAlias = Annotated[Scalar, "number", presume]
Axis: TypeAlias = Annotated[Dim, "integer", presume]
Axes: TypeAlias = Annotated[Sequence[Dim], "integers", presume]
