"""How TensorFlow reads operands: nothing is promoted, and Python values take the dtype of a tensor."""

from collections.abc import Sequence
from typing import Annotated, TypeAlias, TypeVar

from codemods.libraries.models.common import scalar_category
from codemods.libraries.models.tensorflow import convert
from codemods.shapes.context import decided, narrow, require, unify
from codemods.shapes.dimensions import Dim, at_least
from codemods.shapes.dtypes import ALL, COMPLEX, INEXACT, NUMBERS, DType, category
from codemods.shapes.ops.creation import constant
from codemods.shapes.values import Many, Scalar, Tensor

T = TypeVar("T")

# A parameter that defaults to None only because it has a second name, or goes with another.
GivenTensor: TypeAlias = Annotated[Tensor | None, "tensor"]
GivenOperand: TypeAlias = Annotated[Tensor | Scalar | None, "operand"]
GivenInts: TypeAlias = Annotated[Sequence[Dim] | None, "integers"]

_TAKERS = (ALL, NUMBERS, INEXACT, COMPLEX)  # the dtypes that accept a bool, an int, a float and a complex


def is_python(operand: Tensor | Scalar) -> bool:
    return not isinstance(operand, Tensor) or (operand.op == "Const" and operand.assumed)


def tensor(operand: Tensor | Scalar, dtype: DType | None = None) -> Tensor:
    """`convert_to_tensor`: a tensor must have the dtype already, and a Python value must fit it."""
    if dtype is None:
        return operand if isinstance(operand, Tensor) else convert(operand)
    if not isinstance(operand, Tensor):
        value, kind = operand, scalar_category(operand)
    elif is_python(operand):
        value, kind = operand.value, category(decided(operand.dtype))
    else:
        unify(operand.dtype, dtype, "the operands must have one dtype")
        return operand
    narrow(dtype, _TAKERS[kind], "a Python number does not fit the tensor's dtype")
    return constant(value, dtype)


def led_by_first(*operands: Tensor | Scalar) -> list[Tensor]:
    """The operands of an op in a graph: the first sets the dtype, even if it is a Python value."""
    first = tensor(operands[0])
    return [tensor(operand, first.dtype) for operand in operands]


def led_by_tensor(*operands: Tensor | Scalar) -> list[Tensor]:
    """The operands of an operator or an eager op: the first tensor sets the dtype."""
    leader = tensor(next((operand for operand in operands if not is_python(operand)), operands[0]))
    return [tensor(operand, leader.dtype) for operand in operands]


def uniform(parts: Sequence[Tensor] | Many) -> Sequence[Tensor] | Many:
    return parts if isinstance(parts, Many) or not parts else led_by_tensor(*parts)


def either(value: T | None, alias: T | None, default: T | None = None) -> T | None:
    """An argument that has two names, of which a call may use one."""
    require(value is None or alias is None, "an argument is given under both of its names")
    return next((given for given in (value, alias) if given is not None), default)


def needed(value: T | None, alias: T | None = None) -> T:
    given = either(value, alias)
    require(given is not None, "a required argument is missing")
    assert given is not None
    return given


def from_the_front(axis: Dim) -> Dim:
    """Up to 1.0, several ops take no negative axis."""
    require(at_least(axis, 0), "the axis must not be negative in this version")
    return axis
