"""Arithmetic, comparisons and logic on two tensors, with each version's broadcasting and promotion."""

from collections.abc import Callable
from functools import partial, reduce

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.library import Model
from codemods.libraries.models.common import in_dtype, scalar_category
from codemods.libraries.models.paddle.activations import activated, affine, as_float, old_pow
from codemods.libraries.models.paddle.support import (
    INDICES,
    layers,
    member,
    method,
    numeric,
    old_member,
    ranked,
    top,
)
from codemods.libraries.parameters import Dtype, Ignored, Int, Number, OneOrMore, Operand, Text
from codemods.shapes import dimensions, handles
from codemods.shapes.context import ShapeError, among, derive, narrow, require
from codemods.shapes.dimensions import Dim
from codemods.shapes.dtypes import BOOL, FLOATS, by_category, category
from codemods.shapes.graph import build
from codemods.shapes.ops import elementwise as e
from codemods.shapes.ops import reshaping
from codemods.shapes.values import Many, Scalar, Tensor

Binary = Callable[[Tensor, Tensor], Tensor]
_COMPARISONS = {
    "==": ("equal", "__eq__"),
    "!=": ("not_equal", "__ne__"),
    "<": ("less_than", "__lt__"),
    "<=": ("less_equal", "__le__"),
    ">": ("greater_than", "__gt__"),
    ">=": ("greater_equal", "__ge__"),
}


def _old_divide(x: Tensor, y: Tensor) -> Tensor:
    return e.divide(x, y) if among(x.dtype, FLOATS) else e.truncate_divide(x, y)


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
    "add": e.add,
    "sub": e.subtract,
    "mul": e.multiply,
    "div": _old_divide,
    "max": e.maximum,
    "min": e.minimum,
    "pow": _higher_rank_first(e.power),
    "mod": _higher_rank_first(_old_mod),
    "floordiv": _higher_rank_first(_old_floor_divide),
}


def _at_axis(function: Binary, x: Tensor, y: Tensor, axis: Dim) -> Tensor:
    """The operand with fewer axes lies over those of the other from `axis` on."""
    if dimensions.same(axis, -1) or handles.shape_key(x.shape) is handles.shape_key(y.shape):
        return function(x, y)
    low, high = sorted((len(x.dims), len(y.dims)))
    require(0 <= axis < high, "the axis is out of range")
    spare = high - low - axis
    if spare < 0:  # the library lets an operand overhang, with results that follow no rule
        raise Unmodelled

    def padded(operand: Tensor) -> Tensor:
        return reshaping.reshape(operand, [*operand.dims, *[1] * spare]) if operand.rank == low else operand

    return function(padded(x), padded(y))


def _elementwise(function: Binary) -> Model:
    def model(x: Tensor, y: Tensor, axis: Int = -1, act: Text | None = None, name: Ignored = None) -> Tensor:
        e.same_dtype(numeric(x), y)
        return activated(_at_axis(function, x, y, axis), act)

    return model


def _old_operator(function: Binary, scales: bool) -> Model:
    """The right operand takes the left one's dtype. Unless the op is a scaling, a number gets the shape [1]."""

    def model(x: Operand, y: Operand) -> Tensor:
        tensor = x if isinstance(x, Tensor) else y
        assert isinstance(tensor, Tensor)
        other = y if tensor is x else x
        is_scaling = scales and (function is not _old_divide or (tensor is x and among(x.dtype, FLOATS)))
        if is_scaling and isinstance(other, float) and not other.is_integer():
            narrow(tensor.dtype, FLOATS, f"{other} is not an integer")
        if not isinstance(other, Tensor) and not is_scaling:
            ranked(tensor)
        return function(in_dtype(x, tensor.dtype), in_dtype(y, tensor.dtype))

    return model


def _on_numbers(function: Binary) -> Binary:
    return lambda x, y: function(numeric(x), y)


def _with_number(function: Binary, of_tensors: Binary) -> Model:
    tensors, number = (
        _old_operator(_on_numbers(of_tensors), False),
        _old_operator(_on_numbers(function), False),
    )

    def model(x: Operand, y: Operand) -> Tensor:
        result: Tensor = (tensors if isinstance(x, Tensor) and isinstance(y, Tensor) else number)(x, y)
        return result

    return model


for _name, _function in _OLD.items():
    layers(f"elementwise_{_name}")(_elementwise(_function))
for _name in ("add", "sub", "mul"):
    old_member(f"__{_name}__")(_old_operator(_on_numbers(_OLD[_name]), scales=True))
old_member("__truediv__")(_old_operator(_old_divide, scales=True))
for _name, _function in {"pow": e.power, "mod": _old_mod, "floordiv": _old_floor_divide}.items():
    old_member(f"__{_name}__")(_with_number(_function, _OLD[_name]))


def _old_compare(symbol: str, x: Tensor, y: Tensor) -> Tensor:
    """Only `y` is broadcast. For a larger `y` the kernel overruns its result, which counts as failing."""
    require(derive(max, x.rank, y.rank) == x.rank if _both_ranked(x, y) else True, "y has more axes than x")
    result = e.compare(symbol, x, y)
    if _both_ranked(x, y):
        handles.merge(result.shape, x.shape)
    return result


def _both_ranked(x: Tensor, y: Tensor) -> bool:
    return isinstance(x.rank, int) and isinstance(y.rank, int)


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
        if derive(str.__eq__, x.dtype, y.dtype) is True or x.dtype == y.dtype:
            return x, y
        if (x.rank == 0) == (y.rank == 0):
            dtype = derive(_promoted, x.dtype, y.dtype)
        else:
            dtype = derive(
                _promoted_with_rank_zero, *((y.dtype, x.dtype) if x.rank == 0 else (x.dtype, y.dtype))
            )
    elif isinstance(x, Tensor) and not isinstance(y, Tensor):
        dtype = derive(_with_scalar, x.dtype, scalar_category(y))
    elif isinstance(y, Tensor) and not isinstance(x, Tensor):
        dtype = derive(_with_scalar, y.dtype, scalar_category(x))
    else:
        raise ShapeError("a number is given where a tensor is needed")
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
    return e.divide(as_float(x), as_float(y))


_NEW: dict[tuple[str, str], Binary] = {
    ("add", "__add__"): e.add,
    ("subtract", "__sub__"): e.subtract,
    ("multiply", "__mul__"): e.multiply,
    ("floor_divide", "__floordiv__"): e.floor_divide,
    ("mod remainder floor_mod", "__mod__"): partial(e.binary, "FloorMod"),
    ("maximum", ""): e.maximum,
    ("minimum", ""): e.minimum,
    ("", "__truediv__"): _true_divide,
    ("", "__pow__"): e.power,
}
for (_name, _special), _function in _NEW.items():
    method(_name)(_function_of_two(_function))
    member(_special)(_operator(_function))
for _symbol, (_name, _special) in _COMPARISONS.items():
    layers(_name)(_old_comparison(_symbol))
    old_member(_special)(_old_operator(partial(_old_compare, _symbol), scales=False))
    method(_name)(_function_of_two(partial(e.compare, _symbol)))
    member(_special)(_operator(partial(e.compare, _symbol)))
layers("elementwise_equal")(_old_comparison("=="))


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
    return e.add(numeric(input), affine(e.multiply(tensor1, tensor2), value))


@top("where")
def where(condition: Tensor, x: Operand, y: Operand, name: Ignored = None) -> Tensor:
    if not (isinstance(x, Tensor) and isinstance(y, Tensor)):
        raise Unmodelled
    return e.where(condition, *promote(x, y))
