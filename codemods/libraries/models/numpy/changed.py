"""Functions that behave differently in the two versions, and those that NumPy 2 lacks."""

import operator
from collections.abc import Callable
from functools import partial

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.library import Model
from codemods.libraries.models.common import in_dtype
from codemods.libraries.models.numpy import LIBRARY, NEW, reader
from codemods.libraries.models.numpy.dialects import BOTH, FIRST, SECOND
from codemods.libraries.models.numpy.shared import arithmetic, linear, pointwise, statistics, structure
from codemods.libraries.models.numpy.shared.creation import spaced
from codemods.libraries.models.numpy.shared.dialect import Dialect, inexact_or_double, smallest_inexact
from codemods.libraries.parameters import Dtype, Flag, Int, Ints, Operand, Rows, Text
from codemods.shapes import handles
from codemods.shapes.context import Choice, Undetermined, among, current, derive, narrow, options, truth
from codemods.shapes.dimensions import Dim, DimensionHandle, at_least, merge_dims, natural
from codemods.shapes.dtypes import ALL, COMPLEX, FLOATS, INEXACT, INTEGERS, NUMBERS, value_range
from codemods.shapes.graph import build, canonical_axis, copy, plain
from codemods.shapes.handles import ShapeHandle
from codemods.shapes.ops import elementwise, indexing, linalg, reductions, reshaping
from codemods.shapes.ops.elementwise import unary
from codemods.shapes.terms import term
from codemods.shapes.values import Many, Real, Tensor, Unknown, Value, term_of

for _name, _op in pointwise.ROUNDINGS.items():
    FIRST.model(_name)(pointwise.function(partial(pointwise.keeping_integers, _op), smallest_inexact, FLOATS))
    SECOND.model(_name)(pointwise.function(partial(pointwise.keeping_integers, _op), dtypes=ALL - COMPLEX))
FIRST.model("Tensor.__pos__")(pointwise.function(copy))
SECOND.model("Tensor.__pos__")(pointwise.function(copy, dtypes=NUMBERS))
FIRST.model("unique")(statistics.unique_model(FIRST, flat=True))
SECOND.model("unique")(statistics.unique_model(SECOND, flat=False))


@FIRST.model("sign")
def sign_1(x: Tensor, /) -> Tensor:
    """Of a complex number, the sign of its real part, or else of its imaginary part."""
    narrow(x.dtype, NUMBERS)
    is_complex = derive(COMPLEX.__contains__, x.dtype)
    result = unary("Sign" if is_complex is False else "SignOfParts", x)
    current().doubt(result.term, is_complex)
    return result


SECOND.model("sign")(pointwise.function(partial(unary, "Sign"), dtypes=NUMBERS))


@FIRST.model("linalg.solve")
def solve_1(a: Tensor, b: Tensor) -> Tensor:
    handles.with_rank_at_least(a.shape, 2)
    return _solved(a, b, derive(operator.sub, a.rank, b.rank) == 1)


def _solved(a: Tensor, b: Tensor, as_vectors: bool) -> Tensor:
    if not as_vectors:
        return linalg.solve(*linear.matrices(BOTH, a, b))
    return indexing.index(linalg.solve(*linear.matrices(BOTH, a, indexing.index(b, [..., None]))), [..., 0])


@SECOND.model("linalg.solve")
def solve_2(a: Tensor, b: Tensor) -> Tensor:
    handles.with_rank_at_least(a.shape, 2)
    return _solved(a, b, b.rank == 1)


_concatenate = LIBRARY.models[NEW]["numpy.concatenate"]


@FIRST.model("concatenate")
def concatenate_1(arrays: Rows, axis: Int | None = 0) -> Value:
    """Without an axis there may be 0-d parts, which count by their values."""
    is_by_value = axis is None and not isinstance(arrays, Many) and arrays
    return _concatenate(FIRST.together(*arrays) if is_by_value else arrays, axis)


_count_nonzero = LIBRARY.models[NEW]["numpy.count_nonzero"]


@FIRST.model("count_nonzero")
def count_nonzero_1(a: Tensor, axis: Ints | None = None, *, keepdims: Flag = False) -> Value:
    """The count of a whole array was a Python int."""
    count = _count_nonzero(a, axis, keepdims=keepdims)
    return count if axis is not None or keepdims else natural(term("count", count.term))


def _is_array(x: Tensor) -> bool | Choice[bool]:
    """Whether it is an ndarray: at rank 0, computed results are scalars."""
    if x.term.op == "parameter" and x.storage is x.term:
        return True
    has_axes = derive(operator.gt, x.rank, 0)
    if x.op in ("Input", "Cast", "Reshape", "Const", "Broadcast", "Where", "Index", "Squeeze"):
        return derive(operator.or_, has_axes, truth(term("is an ndarray", x.term)))
    return has_axes


def _power_dtype(dtype: str, general: str, is_array: bool, squares: bool, whole: bool) -> str:
    if is_array and (dtype in INEXACT or (squares and (whole or dtype == "bool"))):
        return arithmetic.number(dtype)
    return arithmetic.number(general)


def _power_operator(dialect: Dialect, shortcuts: Callable[[Operand], bool]) -> Model:
    """For some exponents `**` on an array calls square, sqrt and the like, which keep its dtype."""

    def power(base: Operand, exponent: Operand, /) -> Tensor:
        dtype = derive(arithmetic.number, dialect.promote((base, exponent)))
        if isinstance(base, Tensor) and shortcuts(exponent):
            value = exponent.value if isinstance(exponent, Tensor) else exponent
            whole = options(dialect.tensor(exponent).dtype).isdisjoint(INEXACT)
            dtype = derive(_power_dtype, base.dtype, dtype, _is_array(base), value == 2, whole)
        return arithmetic.power(dialect.convert(base, dtype), dialect.convert(exponent, dtype))

    return power


def _is_simple_1(exponent: Operand) -> bool:
    value = exponent.value if isinstance(exponent, Tensor) else exponent
    return type(value) in (int, float) and value in (-1, 0, 0.5, 1, 2)


FIRST.model("Tensor.__pow__")(_power_operator(FIRST.of("power"), _is_simple_1))
SECOND.model("Tensor.__pow__")(
    _power_operator(SECOND, lambda exponent: type(exponent) is int and exponent == 2)
)


def _idle(dtype: str, bound: int, is_upper: bool) -> bool:
    if dtype not in INTEGERS:
        return False
    return bound >= value_range(dtype).stop if is_upper else bound < value_range(dtype).start


def _clipped_2(a: Operand, low: Operand | None, high: Operand | None) -> Tensor:
    """A Python integer beyond the dtype's range cannot clip anything, and is ignored."""
    x = BOTH.tensor(a)
    bounds = [
        None if isinstance(bound, int) and derive(_idle, x.dtype, bound, is_upper) else bound
        for bound, is_upper in ((low, False), (high, True))
    ]
    return arithmetic.clipped(SECOND, x, *bounds)


@SECOND.model("clip")
def clip_2(a: Operand, a_min: Operand | None, a_max: Operand | None) -> Tensor:
    return _clipped_2(a, a_min, a_max)


@SECOND.model("Tensor.clip")
def clip_method_2(a: Tensor, /, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    return _clipped_2(a, min, max)


def _is_not_negative(number: Value) -> bool:
    if isinstance(number, DimensionHandle):
        return at_least(number, 0) is True
    return isinstance(number, int | float) and number >= 0


def _linspace(dialect: Dialect) -> Model:
    def linspace(
        start: Operand, stop: Operand, num: Int = 50, endpoint: Flag = True, *, dtype: Dtype | None = None
    ) -> Tensor:
        if any(isinstance(end, Tensor) and end.rank != 0 for end in (start, stop)):
            raise Unmodelled
        first, last = (Real(end.term) if isinstance(end, Tensor) else end for end in (start, stop))
        exact = derive(inexact_or_double, dialect.promote((start, stop, 1.0)))
        points, wanted = spaced(first, last, num, endpoint, exact), dialect.dtype(dtype, exact)
        if dialect is SECOND and not all(map(_is_not_negative, (first, last))) and among(wanted, INTEGERS):
            points = unary("Floor", points)  # NumPy 1.19 truncates
        return elementwise.cast(points, wanted)

    return linspace


def _trapezoid(dialect: Dialect) -> Model:
    def trapezoid(y: Tensor, x: Tensor | None = None, dx: Value = 1.0, axis: Int = -1) -> Tensor:
        handles.with_rank_at_least(y.shape, 1)
        axis = canonical_axis(y, axis)
        widths = _spacing(dx) if x is None else x
        if x is not None:
            handles.with_rank_at_least(x.shape, 1)
        dtype = derive(inexact_or_double, dialect.promote((y, widths)))
        step = in_dtype(widths, dtype) if x is None else x
        return build("Trapezoid", [y, step], dtype, _integrated, axis, x is None)

    return trapezoid


def _spacing(dx: Value) -> Operand:
    """`dx` is documented as a number, so an unknown one is read as that."""
    is_number = isinstance(dx, Unknown) and "tensor" not in current().roles.get(dx.term, ())
    return reader().number(dx) if is_number else reader().operand(dx)


def _integrated(y: ShapeHandle, spacing: ShapeHandle, axis: Dim, are_widths: bool) -> ShapeHandle:
    place = handles.axis_index(axis, len(handles.dims_of(y)))
    pairs = handles.replace_dim(y, place, handles.dim_at(y, place) - 1)
    dims = handles.dims_of(spacing)
    if not are_widths and len(dims) == 1:
        spacing = handles.make_shape([dims[0] - 1, *[1] * (len(handles.dims_of(y)) - place - 1)])
    elif not are_widths:
        if len(dims) != len(handles.dims_of(y)):
            raise Undetermined
        spacing = handles.replace_dim(spacing, place, dims[place] - 1)
    if len(dims) > len(handles.dims_of(y)):
        raise Undetermined
    return reductions.reduced_shape(handles.broadcast(pairs, spacing), [place], False)


for _dialect in (FIRST, SECOND):
    _dialect.model("linspace")(_linspace(_dialect))
FIRST.model("trapz")(_trapezoid(FIRST))
SECOND.model("trapezoid")(_trapezoid(SECOND))


@FIRST.model("Tensor.__float__ Tensor.__int__")
def number_1(a: Tensor, /) -> None:
    merge_dims(handles.num_elements(a.shape), 1)


@SECOND.model("Tensor.__float__ Tensor.__int__")
def number_2(a: Tensor, /) -> None:
    handles.with_rank(a.shape, 0)


@FIRST.model("alen")
def alen(a: Value) -> Dim:
    """It tried `len` first, so it is no function of an array where the operand may be a dict or a set."""
    if isinstance(a, list | tuple):
        return len(a)
    if not isinstance(a, Tensor):
        raise Unmodelled
    return handles.dim_at(reshaping.at_least_rank(a, 1).shape, 0)


FIRST.model("asscalar")(structure.item)


@FIRST.model("fastCopyAndTranspose")
def fast_copy_and_transpose(a: Tensor, /) -> Tensor:
    return plain(copy(reshaping.transpose(a)))


@BOTH.model("Tensor.tobytes Tensor.tostring")
def tobytes(a: Tensor, /, order: Text | None = "C") -> Value:
    return Unknown(term("bytes of", a.term, term_of(order), current().epoch))
