"""Arithmetic, comparisons and logic on two tensors, with each version's broadcasting and promotion."""

import operator
from collections.abc import Callable
from contextlib import suppress
from functools import partial, reduce
from itertools import dropwhile

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.library import Model
from codemods.libraries.models.common import in_dtype, scalar_category
from codemods.libraries.models.paddle.activations import activated, affine, as_float, old_pow
from codemods.libraries.models.paddle.checks import fits_into, unchecked
from codemods.libraries.models.paddle.support import (
    INDICES,
    boxed,
    layers,
    member,
    method,
    numeric,
    old_keywords,
    old_member,
    ranked,
    top,
)
from codemods.libraries.parameters import Dtype, Ignored, Int, Number, OneOrMore, Operand, Text
from codemods.shapes import dimensions, handles
from codemods.shapes.context import ShapeError, Undetermined, among, derive, narrow, options, require
from codemods.shapes.dimensions import Dim
from codemods.shapes.dtypes import BOOL, FLOATS, by_category, category
from codemods.shapes.graph import build
from codemods.shapes.ops import elementwise as e
from codemods.shapes.ops import reshaping
from codemods.shapes.values import Many, Scalar, Tensor, Value

Binary = Callable[[Tensor, Tensor], Tensor]
_COMPARISONS = {
    "==": ("equal", "__eq__"),
    "!=": ("not_equal", "__ne__"),
    "<": ("less_than", "__lt__"),
    "<=": ("less_equal", "__le__"),
    ">": ("greater_than", "__gt__"),
    ">=": ("greater_equal", "__ge__"),
}


def _without_leading_ones(x: Tensor, other: Tensor) -> Tensor:
    dims = handles.known_dims(x.shape)
    if not (dims and dimensions.same(dims[0], 1) and derive(operator.ge, other.rank, len(dims)) is True):
        return x
    return reshaping.reshape(x, list(dropwhile(lambda dim: dimensions.same(dim, 1), dims)))


def broadcast(function: Binary, x: Tensor, y: Tensor) -> Tensor:
    """Axes that broadcasting would add anyway are dropped, so that `[3,1]` and `[1,3,1]` give one graph."""
    y = _without_leading_ones(y, x)
    return function(_without_leading_ones(x, y), y)


_add, _subtract, _multiply, _divide = (
    partial(broadcast, function) for function in (e.add, e.subtract, e.multiply, e.divide)
)


def _old_divide(x: Tensor, y: Tensor) -> Tensor:
    return _divide(x, y) if among(x.dtype, FLOATS) else e.truncate_divide(x, y)


def _old_floor_divide(x: Tensor, y: Tensor) -> Tensor:
    narrow(x.dtype, INDICES)
    return e.truncate_divide(x, y)


def _old_mod(x: Tensor, y: Tensor) -> Tensor:
    if among(x.dtype, FLOATS):
        return e.binary("FloorMod", x, y)
    return e.subtract(x, e.multiply(e.truncate_divide(x, y), y))


def _higher_rank_first(function: Binary) -> Binary:
    """These kernels of 1.8 exchange their operands if the second has more axes."""

    def apply(x: Tensor, y: Tensor) -> Tensor:
        return function(y, x) if y.rank > x.rank else function(x, y)

    return apply


_OLD: dict[str, Binary] = {
    "add": _add,
    "sub": _subtract,
    "mul": _multiply,
    "div": _old_divide,
    "max": e.maximum,
    "min": e.minimum,
    "pow": _higher_rank_first(e.power),
    "mod": _higher_rank_first(_old_mod),
    "floordiv": _higher_rank_first(_old_floor_divide),
}


def _at_axis(function: Binary, x: Tensor, y: Tensor, axis: Dim) -> Tensor:
    """The operand with fewer axes lies over those of the other from `axis` on.

    Only axes of size 1 may overhang.
    """
    if dimensions.same(axis, -1) or handles.shape_key(x.shape) is handles.shape_key(y.shape):
        return function(x, y)
    low, high = sorted((len(x.dims), len(y.dims)))
    if low == high:
        unchecked(axis == 0 or x.dims == y.dims)
        return function(x, y)
    require(0 <= axis < high, "the axis is out of range")
    room = high - operator.index(axis)

    def placed(operand: Tensor) -> Tensor:
        for dim in operand.dims[room:]:
            unchecked(dim == 1)
        return reshaping.reshape(operand, (*operand.dims, *[1] * room)[:room])

    return function(placed(x), y) if x.rank == low else function(x, placed(y))


def _both_or_neither(first: int, second: int) -> bool:
    return (first == 0) == (second == 0)


def _elementwise(function: Binary) -> Model:
    def model(x: Tensor, y: Tensor, axis: Int = -1, act: Value = None, name: Ignored = None) -> Tensor:
        e.same_dtype(numeric(x), y)
        if dimensions.same(axis, -1):
            require(derive(_both_or_neither, x.rank, y.rank), "only one operand has rank 0")
        return activated(_at_axis(function, x, y, axis), act)

    return model


def _old_operator(of_tensors: Binary, with_number: Binary, scales: bool = False) -> Model:
    """The right operand takes the left one's dtype. Except in a scaling, a number has the shape [1]."""

    def model(x: Operand, y: Operand) -> Tensor:
        if isinstance(x, Tensor) and isinstance(y, Tensor):
            return of_tensors(numeric(ranked(x)), e.cast(ranked(y), x.dtype))
        tensor, number = (x, y) if isinstance(x, Tensor) else (y, x)
        if not isinstance(tensor, Tensor):
            raise Unmodelled
        if not scales or (with_number is _old_divide and not (tensor is x and among(tensor.dtype, FLOATS))):
            ranked(tensor)
        elif isinstance(number, float) and not number.is_integer():
            narrow(tensor.dtype, FLOATS, f"{number} is not an integer")
        return with_number(in_dtype(x, numeric(tensor).dtype), in_dtype(y, tensor.dtype))

    return model


for _name, _function in _OLD.items():
    layers(f"elementwise_{_name}")(_elementwise(_function))
for _name, _special in {"add": "add", "sub": "sub", "mul": "mul", "div": "truediv"}.items():
    old_member(f"__{_special}__")(_old_operator(_OLD[_name], _OLD[_name], scales=True))
for _name, _function in {"pow": e.power, "mod": _old_mod, "floordiv": _old_floor_divide}.items():
    old_member(f"__{_name}__")(_old_operator(_OLD[_name], _function))


def _old_compare(symbol: str, x: Tensor, y: Tensor) -> Tensor:
    """The result has the shape of `x`. For a larger `y` it is the start of the broadcast result."""
    require(derive(operator.ge, x.rank, y.rank), "the second operand has more axes")
    result = e.compare(symbol, x, y)
    with suppress(Undetermined):
        if fits_into(y, x):
            return result
    start = build("FirstEntries", [result], "bool", x.shape, x.shape)
    for shape in (x.shape, y.shape):
        handles.doubt_rank(start.term, shape)
    return start


def _old_comparison(symbol: str) -> Model:
    def model(x: Tensor, y: Tensor, *, force_cpu: Ignored = None, name: Ignored = None) -> Tensor:
        return _old_compare(symbol, x, y)

    return model


def _promoted(first: str, second: str) -> str:
    if first != second and max(category(first), category(second)) < 3 and not {first, second} <= FLOATS:
        raise ShapeError(f"{first} and {second} are not promoted")
    return by_category(first, second)


def _promoted_with_rank_zero(first: str, second: str) -> str:
    """The second is the dtype of a tensor of rank 0, which widens only the category."""
    return first if category(first) >= category(second) else by_category(first, second)


def _with_scalar(dtype: str, scalar: int) -> str:
    return dtype if category(dtype) >= scalar else ("bool", "int64", "float32", "complex64")[scalar]


def promote(x: Tensor | Scalar, y: Tensor | Scalar) -> tuple[Tensor, Tensor]:
    if isinstance(x, Tensor) and isinstance(y, Tensor):
        if x.dtype == y.dtype:
            return x, y
        if (x.rank == 0) == (y.rank == 0):
            dtype = derive(by_category if x.rank == 0 else _promoted, x.dtype, y.dtype)
        else:
            dtype = derive(
                _promoted_with_rank_zero, *((y.dtype, x.dtype) if x.rank == 0 else (x.dtype, y.dtype))
            )
    elif isinstance(x, Tensor) and not isinstance(y, Tensor):
        dtype = derive(_with_scalar, x.dtype, scalar_category(y))
    elif isinstance(y, Tensor) and not isinstance(x, Tensor):
        dtype = derive(_with_scalar, y.dtype, scalar_category(x))
    else:
        raise Unmodelled
    return in_dtype(x, dtype), in_dtype(y, dtype)


def _function_of_two(function: Binary) -> Model:
    def model(x: Tensor, y: Tensor, name: Ignored = None) -> Tensor:
        return function(*promote(x, y))

    return model


def _operator(function: Binary) -> Model:
    def model(x: Operand, y: Operand, name: Ignored = None) -> Tensor:
        return function(*promote(x, y))

    return model


def _true_divide(x: Tensor, y: Tensor) -> Tensor:
    return _divide(as_float(x), as_float(y))


_NEW: dict[tuple[str, str], Binary] = {
    ("add", "__add__"): _add,
    ("subtract", "__sub__"): _subtract,
    ("multiply", "__mul__"): _multiply,
    ("floor_divide", ""): e.floor_divide,
    ("mod remainder floor_mod", "__mod__"): partial(e.binary, "FloorMod"),
    ("", "__truediv__"): _true_divide,
    ("", "__pow__"): e.power,
}
for (_name, _special), _function in _NEW.items():
    method(_name)(old_keywords(refuses="axis act")(_function_of_two(_function)))
    member(_special)(_operator(_function))
for _symbol, (_name, _special) in _COMPARISONS.items():
    layers(_name)(_old_comparison(_symbol))
    _function = partial(_old_compare, _symbol)
    old_member(_special)(_old_operator(_function, _function))
    method(_name)(_function_of_two(partial(e.compare, _symbol)))
    member(_special)(_operator(partial(e.compare, _symbol)))
layers("elementwise_equal")(_old_comparison("=="))


def _promote_any_rank(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """Some functions promote a tensor of rank 0 like any other."""
    dtype = x.dtype if x.dtype == y.dtype else derive(_promoted, x.dtype, y.dtype)
    return e.cast(x, dtype), e.cast(y, dtype)


def _extreme(function: Binary) -> Model:
    def model(x: Tensor, y: Tensor, name: Ignored = None) -> Tensor:
        return function(*_promote_any_rank(x, y))

    return model


method("maximum")(_extreme(e.maximum))
method("minimum")(_extreme(e.minimum))


@member("__floordiv__")
def floor_division(x: Operand, y: Operand) -> Tensor:
    """This operator alone gives a number on its right the shape [1]."""
    result = e.floor_divide(*promote(x, y))
    return result if isinstance(y, Tensor) else boxed(result)


@method("divide")
def divide(x: Tensor, y: Tensor, name: Ignored = None, *, rounding_mode: Text | None = None) -> Tensor:
    rounded = {None: _true_divide, "trunc": e.truncate_divide, "floor": e.floor_divide}
    return rounded[rounding_mode](*promote(x, y))


@method("pow")
def power(x: Tensor, y: Operand, name: Ignored = None) -> Tensor:
    return e.power(*promote(x, y)) if isinstance(y, Tensor) else old_pow(x, y)


@old_member("__neg__")
@member("__neg__")
@method("neg")
def negative(x: Tensor) -> Tensor:
    return e.negative(x)


def _old_logical(op: str) -> Model:
    def model(x: Tensor, y: Tensor, *, name: Ignored = None) -> Tensor:
        """Nothing is broadcast: the operands need only have as many elements."""
        narrow(e.same_dtype(x, y), BOOL)
        return e.binary(op, x, reshaping.reshape(y, x.shape))

    return model


def _logical(op: str, x: Tensor, y: Tensor) -> Tensor:
    return e.binary(op, e.cast(x, "bool"), e.cast(y, "bool"))


for _name in ("and", "or", "xor"):
    layers(f"logical_{_name}")(_old_logical(_name.title()))
    method(f"logical_{_name}")(_function_of_two(partial(_logical, _name.title())))


@layers("logical_not")
def old_logical_not(x: Tensor, *, name: Ignored = None) -> Tensor:
    return e.logical_not(x)


@method("logical_not")
def logical_not(x: Tensor, *, name: Ignored = None) -> Tensor:
    return e.logical_not(e.cast(x, "bool"))


@layers("cast")
@method("cast")
@old_member("astype")
@member("astype")
def cast(x: Tensor, dtype: Dtype) -> Tensor:
    return e.cast(x, dtype)


@top("add_n")
def add_n(inputs: OneOrMore, name: Ignored = None) -> Tensor:
    if isinstance(inputs, Many):
        return build("AddAll", [inputs.element], inputs.element.dtype, inputs.element.shape, inputs.term)
    if {options(part.rank) == {0} for part in inputs} == {True, False}:
        raise Unmodelled  # the library does not check a part of rank 0 against the others
    handles.merge(*(part.shape for part in inputs))
    return reduce(e.add, inputs)


@layers("sum")
def old_sum(x: OneOrMore) -> Tensor:
    return add_n(x)


@layers("sums")
def sums(input: OneOrMore) -> Tensor:
    return add_n(input)


@layers("addcmul")
def addcmul(
    input: Tensor, tensor1: Tensor, tensor2: Tensor, value: Number = 1.0, *, name: Ignored = None
) -> Tensor:
    return _add(numeric(input), affine(_multiply(tensor1, tensor2), value))


@top("where")
def where(condition: Tensor, x: Operand, y: Operand, name: Ignored = None) -> Tensor:
    if not (isinstance(x, Tensor) and isinstance(y, Tensor)):
        raise Unmodelled
    return e.where(condition, *_promote_any_rank(x, y))
