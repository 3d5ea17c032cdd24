"""What torch's APIs have in common: method forms, overloads, promotion, and axes of 0-D tensors."""

import inspect
import operator
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache, wraps
from itertools import product, starmap
from typing import TypeVar

from codemods.libraries.arguments import Reader, Unmodelled
from codemods.libraries.calling import Caller
from codemods.libraries.library import Model
from codemods.libraries.models.common import in_dtype, scalar_category
from codemods.libraries.models.torch import DEFAULTS, NEW, OLD, model
from codemods.libraries.registry import load_api
from codemods.shapes import handles
from codemods.shapes.context import (
    Choice,
    ShapeError,
    Undetermined,
    among,
    current,
    derive,
    narrow,
    options,
    require,
    resolved,
)
from codemods.shapes.dimensions import Dim, DimensionHandle
from codemods.shapes.dtypes import COMPLEX, FLOATS, INEXACT, DType, by_category, category, with_imaginary_part
from codemods.shapes.graph import build
from codemods.shapes.handles import SCALAR, Rank, ShapeHandle
from codemods.shapes.ops import elementwise, reshaping
from codemods.shapes.terms import gathered, term
from codemods.shapes.values import Real, Scalar, Symbolic, Tensor, Unknown, Value, term_of, unknown_tensor

M = TypeVar("M", bound=Model)
_FORMER_KEYWORDS = frozenset(
    [
        "some",
        "compute_uv",
        "eigenvectors",
        "upper",
        "symmetric",
        "transpose",
        "p",
        "signal_ndim",
        "normalized",
        "onesided",
        "signal_sizes",
    ]
)


def both(names: str) -> str:
    """Each name as a function and as a method."""
    return " ".join(f"torch.{name} Tensor.{name}" for name in names.split())


def functional(names: str) -> str:
    return " ".join(f"torch.nn.functional.{name}" for name in names.split())


def stricter_before(names: str, check: Callable[..., object], attribute: bool = False) -> Callable[[M], M]:
    """Register a model for both versions. In 1.7 it also raises for the arguments that `check` refuses."""

    def register(function: M) -> M:
        @wraps(function)
        def checked(*arguments: Value, **keywords: Value) -> Value:
            check(*arguments, **keywords)
            return function(*arguments, **keywords)

        model(names, until=OLD, attribute=attribute)(checked)
        return model(names, since=NEW, attribute=attribute)(function)

    return register


_Given = Mapping[str, Value]  # a call's arguments, by name


def _former(
    function: Model,
    check: Callable[..., object],
    has_changed: Callable[[_Given], bool],
    finish: Callable[[_Given, Value], Value],
) -> Model:
    """The function as 1.7 has it: `finish` gives its result from the new one.

    The versions count as two functions, so that every call is looked into.
    """

    def former(*arguments: Value, **keywords: Value) -> Value:
        bound = signature.bind(*arguments, **keywords)
        bound.apply_defaults()
        try:
            check(*arguments, **keywords)
            result = function(*arguments, **keywords)
        except Undetermined as open_point:
            gives_tensor = signature.return_annotation is Tensor
            if current().witnessing or not gives_tensor or has_changed(bound.arguments):
                raise
            # The versions agree on these arguments, so the call stands for the same thing in both.
            caller = Caller(load_api("torch", NEW))
            unknown = caller.stand_in(function, list(bound.arguments.values()), open_point.question)
            return unknown_tensor(unknown.term, assumed=True)
        return finish(bound.arguments, result)

    signature = former.__signature__ = inspect.signature(function, eval_str=True)  # type: ignore[attr-defined]
    return former


def changed_where(
    names: str,
    has_changed: Callable[[_Given], bool],
    check: Callable[..., object] = lambda *_, **__: None,
) -> Callable[[M], M]:
    """As `stricter_before`, but 1.7 computes something else, which is not modelled, for some arguments."""

    def unless_changed(given: _Given, result: Value) -> Value:
        if has_changed(given):
            # What an unmodelled layer is applied to would count as valid input.
            raise Unmodelled if isinstance(result, Tensor) else Undetermined
        return result

    def register(function: M) -> M:
        model(names, until=OLD)(_former(function, check, has_changed, unless_changed))
        return model(names, since=NEW)(function)

    return register


def real_since(names: str, check: Callable[..., object]) -> Callable[[M], M]:
    """Register a norm or a variance. In 1.7 it has the input's dtype, also if that is complex."""

    def register(function: M) -> M:
        def kept(given: _Given, result: Tensor) -> Tensor:
            return elementwise.cast(result, given["input"].dtype)

        def is_changed(given: _Given) -> bool:
            return among(given["input"].dtype, COMPLEX)

        model(names, until=OLD)(_former(function, check, is_changed, kept))
        return model(names, since=NEW)(function)

    return register


def of_dtypes(dtypes: frozenset[str]) -> Callable[..., None]:
    """A check of the first argument's dtype."""
    return lambda input, *_, **__: narrow(input.dtype, dtypes)


def unless_known(value: DType | Rank, cases: Collection[object]) -> None:
    """Leave a call unmodelled in a corner where 1.7 checks its arguments only for some sizes or values."""
    if options(value) <= set(cases):
        raise Unmodelled


def of_ranks(*ranks: int) -> Callable[..., object]:
    """A check of the first argument's rank."""
    return lambda input, *_, **__: handles.with_rank(input.shape, *ranks)


def refuse(keywords: _Given, *positional: Value) -> None:
    """Arguments beyond a model's own. Those that only the predecessors of 1.7 took make the call raise."""
    require(not positional, "too many arguments are given by position")
    for name in keywords.keys() & _FORMER_KEYWORDS:
        raise ShapeError(f"there is no keyword `{name}`")
    if keywords:
        raise Unmodelled


class _EitherVersion(Caller):
    def operate(self, name: str, operands: Sequence[Value]) -> Value:
        if load_api("torch", OLD).member(name) is not self.api.member(name):
            raise Undetermined
        return super().operate(name, operands)


def reader() -> Reader:
    """Reads an argument of an overloaded function, once the overload is known."""
    return _EitherVersion(load_api("torch", NEW)).reader


def is_tensor(value: Value) -> bool:
    """Which overload an argument selects. An unknown selects none until another use shows what it is."""
    if not isinstance(value, Unknown):
        return isinstance(value, Tensor)
    roles = current().roles.get(value.term, frozenset())
    if "tensor" in roles or roles & {"integer", "integers", "number", "dtype", "text"}:
        return "tensor" in roles
    if value.operation and any(is_known_tensor(operand) for operand in value.operation[1]):
        return True
    raise Undetermined


def is_known_tensor(value: Value) -> bool:
    try:
        return is_tensor(value)
    except Undetermined:
        return False


def sizes(arguments: Sequence[Value]) -> ShapeHandle:
    """A shape that is given as one sequence, or as several integers."""
    return reader().shape(arguments[0] if len(arguments) == 1 else tuple(arguments))


def integers(arguments: Sequence[Value]) -> Sequence[Dim]:
    found: Sequence[Dim] = reader().integers(arguments[0] if len(arguments) == 1 else tuple(arguments))
    return found


def _outranked(first: str, second: str) -> str:
    """The second dtype counts only if its category is higher."""
    if category(second) <= category(first):
        return first
    return with_imaginary_part(first) if first in FLOATS else second


def _of_tensors(first: str, second: str, first_is_scalar: bool, second_is_scalar: bool) -> str:
    if first_is_scalar == second_is_scalar:
        return by_category(first, second)
    return _outranked(second, first) if first_is_scalar else _outranked(first, second)


def result_type(a: Tensor | Scalar, b: Tensor | Scalar) -> DType:
    """Tensors with axes outrank 0-D tensors, and those outrank Python numbers."""
    if not isinstance(a, Tensor):
        if isinstance(b, Tensor):
            return result_type(b, a)
        return DEFAULTS[max(scalar_category(a), scalar_category(b))]
    if not isinstance(b, Tensor):
        return _settled_precision(a, derive(_outranked, a.dtype, DEFAULTS[scalar_category(b)]))
    if term_of(a.dtype) is term_of(b.dtype):
        return a.dtype
    scalars = [derive(operator.eq, x.rank, 0) for x in (a, b)]
    if term_of(scalars[0]) is term_of(scalars[1]):
        return derive(by_category, a.dtype, b.dtype)
    if all(isinstance(x.dtype, Choice) for x in (a, b)) and any(isinstance(s, Choice) for s in scalars):
        return _open_promotion((a.dtype, b.dtype), scalars)
    result = derive(_of_tensors, a.dtype, b.dtype, *scalars)
    for x, other, is_scalar in ((a, b, scalars[1]), (b, a, scalars[0])):
        if is_scalar is True and options(other.dtype) <= COMPLEX:
            _settled_precision(x, result, other.dtype)
    return result


@cache
def _outcomes(first: frozenset[str], second: frozenset[str]) -> frozenset[str]:
    return frozenset(starmap(_of_tensors, product(first, second, (False, True), (False, True))))


def _open_promotion(dtypes: Sequence[DType], scalars: Sequence[bool | Choice[bool]]) -> DType:
    """A dtype known only by what it depends on. A table over four unknowns costs more than it tells."""
    possible = _outcomes(*map(options, dtypes))
    operands = gathered("operands", *map(term_of, zip(dtypes, scalars, strict=True)))
    result = Choice(term("promoted", operands, possible), possible)
    for question in scalars:
        current().doubt(result.term, question)
    return resolved(result)


def _settled_precision(x: Tensor, result: DType, scalar: DType = "complex64") -> DType:
    """Releases disagree on the precision of a real tensor combined with a complex scalar of another one."""
    is_half = options(x.dtype) <= {"float16", "bfloat16"}
    is_lowered = options(scalar) == {"complex128"} and options(x.dtype) == {"float32"}
    if options(result) <= COMPLEX and (is_half or is_lowered):
        raise Unmodelled
    return result


def _floating(dtype: str) -> str:
    return dtype if dtype in INEXACT else "float32"


def floating(dtype: DType) -> DType:
    return derive(_floating, dtype)


def as_float(x: Tensor) -> Tensor:
    return elementwise.cast(x, floating(x.dtype))


def or_itself(x: Tensor, result: Tensor) -> Tensor:
    """The result of a conversion, which is the tensor itself if there was nothing to convert."""
    if result.storage is x.storage or options(x.dtype).isdisjoint(options(result.dtype)):
        return result
    return replace(result, storage=term("either memory", result.term, x.storage, result.storage))


def converted(x: Tensor, dtype: DType) -> Tensor:
    return or_itself(x, elementwise.cast(x, dtype))


def promoted(a: Tensor | Scalar, b: Tensor | Scalar, inexact: bool = False) -> tuple[Tensor, Tensor]:
    dtype = floating(result_type(a, b)) if inexact else result_type(a, b)
    return in_dtype(a, dtype), in_dtype(b, dtype)


def scaled(x: Tensor, factor: Scalar) -> Tensor:
    """The product with a coefficient such as `alpha`, which takes no part in promotion."""
    if isinstance(factor, int) and factor == 1:
        return x
    if isinstance(factor, float):
        narrow(x.dtype, INEXACT, "the coefficient of an integer tensor must be an integer")
    return elementwise.multiply(x, elementwise.like(factor, x))


def is_number(value: Value) -> bool:
    return isinstance(value, int | float | complex | DimensionHandle | Real | Choice)


def with_axis(x: Tensor, *axes: Dim) -> Tensor:
    """A 0-D tensor has the axes 0 and -1, as if it were a vector."""
    if all(isinstance(axis, int) and axis in (0, -1) for axis in axes):
        return reshaping.at_least_rank(x, 1)
    return x


def _scalar_if(shape: ShapeHandle, original: ShapeHandle) -> ShapeHandle:
    return shape if handles.dims_of(original) else SCALAR


def rank_restored(result: Tensor, x: Tensor, widened: Tensor) -> Tensor:
    """Undo `with_axis` on a result that kept the axis."""
    if widened is x:
        return result
    if options(x.rank) == {0}:
        return reshaping.reshape(result, SCALAR)
    if handles.shape_key(result.shape) is handles.shape_key(widened.shape):
        return build("AsScalar", [result, x], result.dtype, x.shape)
    return build("AsScalar", [result, x], result.dtype, _scalar_if)


def along(x: Tensor, axis: Dim, compute: Callable[[Tensor], Tensor]) -> Tensor:
    """Apply an op that keeps its axis, also to a tensor that may be 0-D."""
    widened = with_axis(x, axis)
    result = rank_restored(compute(widened), x, widened)
    if widened is not x:
        current().doubt(result.term, derive(operator.eq, x.rank, 0))
    return result


def per_axis(values: Sequence[Dim] | int, count: int) -> Sequence[Dim]:
    """A stride or size for each spatial axis, where one number stands for all."""
    if isinstance(values, int):
        return (values,) * count
    if isinstance(values, Symbolic):
        raise Undetermined
    return tuple(values) * count if len(values) == 1 else tuple(values)
