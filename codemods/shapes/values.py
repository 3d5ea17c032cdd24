"""The values that ops and models pass around, besides Python's own constants, tuples and lists."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NoReturn, TypeAlias

from codemods.shapes import dimensions, handles
from codemods.shapes.context import START, Choice, Undetermined, current, options, resolved
from codemods.shapes.dimensions import Dim, DimensionHandle
from codemods.shapes.dtypes import DType
from codemods.shapes.handles import Dims, Rank, ShapeHandle
from codemods.shapes.terms import Term, term

Value: TypeAlias = Any


@dataclass(slots=True, eq=False)
class Tensor:
    """A node of the op graph. Two tensors with one `term` hold the same values.

    `value` is the content of a small constant or shape tensor. `storage` stands for the memory that it may
    share. `assumed` says that it is a plain tensor only by assumption.
    """

    term: Term
    shape: ShapeHandle
    declared_dtype: DType
    op: str = "Input"
    inputs: "tuple[Tensor, ...]" = ()
    attrs: tuple[Value, ...] = ()
    value: Value = None
    storage: Term | None = None
    assumed: bool = False
    epoch: Term = START
    line: int | None = None

    @property
    def dtype(self) -> DType:
        return resolved(self.declared_dtype)

    @property
    def rank(self) -> Rank:
        return handles.rank_of(self.shape)

    @property
    def dims(self) -> Dims:
        return handles.dims_of(self.shape)

    def held_in(self, storage: Term | None, assumed: bool) -> "Tensor":
        """A copy. It names every field, since most calls make one and `dataclasses.replace` is slow."""
        node = self.term, self.shape, self.declared_dtype, self.op, self.inputs, self.attrs, self.value
        return Tensor(*node, storage, assumed, self.epoch, self.line)

    def made_by(self, op: str) -> bool:
        """Whether a simplification may look through this op: its inputs cannot have been written to since."""
        return self.op == op and self.epoch is current().epoch


class Symbolic:
    """A Python value known only by its term. Inspecting it raises `Undetermined`, so nothing is guessed."""

    __slots__ = ("term",)

    def __init__(self, key: Term) -> None:
        self.term = key

    def _undetermined(self, *_: object) -> NoReturn:
        raise Undetermined

    __bool__ = __len__ = __index__ = __float__ = __getitem__ = __contains__ = __hash__ = _undetermined
    __eq__ = __lt__ = __le__ = __gt__ = __ge__ = __neg__ = __abs__ = _undetermined
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _undetermined
    __truediv__ = __rtruediv__ = __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = _undetermined

    def __iter__(self) -> Iterator[Value]:
        raise Undetermined


class Unknown(Symbolic):
    """Any object. `operation` is a Python operator that made it from other unknowns.

    It stays unapplied until a use shows whether those are tensors, or numbers or lists.
    """

    __slots__ = ("epoch", "operation", "storage")

    def __init__(self, key: Term, operation: tuple[str, tuple[Value, ...]] | None = None) -> None:
        super().__init__(key)
        self.operation = operation
        self.epoch = current().epoch
        is_view = operation is not None and operation[0] == "__getitem__"
        self.storage: Term = (
            operation[1][0].storage if operation and is_view else new_memory() if operation else key
        )


class Foreign(Unknown):
    """An object that is known to be no tensor of this library, such as a dict or a DataFrame."""

    __slots__ = ()


class Real(Symbolic):
    """A Python float."""

    __slots__ = ()


class Many(Symbolic):
    """A list of unknown length. `element` stands for any one item; `pick` gives a particular one."""

    __slots__ = ("element", "length", "pick")

    def __init__(
        self,
        key: Term,
        element: Value = None,
        length: Dim | None = None,
        pick: Callable[[Dim], Value] | None = None,
    ) -> None:
        super().__init__(key)
        self.element: Value = Unknown(term("element", key)) if element is None else element
        self.length = dimensions.natural(term("length", key)) if length is None else length
        self.pick = pick


class DTypeName(str):
    """A tensor's dtype as a Python value: unlike a string, it equals every spelling of that dtype."""

    __slots__ = ()


class Fields(tuple[Value, ...]):
    """A named tuple of results."""

    names: tuple[str, ...]

    def __new__(cls, **fields: Value) -> "Fields":
        made = super().__new__(cls, fields.values())
        made.names = tuple(fields)
        return made


@dataclass(slots=True, eq=False)
class Named:
    """A module, function, class or constant known by its dotted name; `term` says which object that is."""

    name: str
    term: Term
    spelling: str | None = None  # the name as the code has it


@dataclass(frozen=True, slots=True, eq=False)
class Layer:
    """A callable that a model returns. `forward` is written like a model; `term` holds its configuration."""

    term: Term
    forward: Callable[..., Value]
    attributes: dict[str, Value] = field(default_factory=dict)


Scalar: TypeAlias = bool | int | float | complex | DimensionHandle | Real
SCALARS = (bool, int, float, complex, DimensionHandle, Real)
TYPED = (Tensor, Choice, *SCALARS)  # results whose shape can be compared

_AS_FLOAT = "as float"
_KINDS = frozenset({"tensor", "list"})
_WITH_TERM = (Tensor, Symbolic, Named, Layer)
_PLAIN = frozenset({int, bool, str, type(None)})


def kind(unknown: Unknown) -> Choice[str]:
    """Whether an unknown operand is a tensor or a list of them."""
    return Choice(term("kind", unknown.term), _KINDS)


def new_memory() -> Term:
    """Storage that nothing else has. It is not interned: equal tensors may be written to separately."""
    return Term("memory", ())


def unknown_dtype(key: Term) -> DType:
    context = current()
    choice = Choice(term("dtype", key), context.dtypes)
    if key.op == "parameter" and context.input_dtypes is not context.dtypes:
        return Choice(term("assumed dtype", key), context.input_dtypes)
    return choice


def unknown_tensor(key: Term, assumed: bool = False) -> Tensor:
    return Tensor(key, handles.unknown_shape(key), unknown_dtype(key), assumed=assumed, storage=key)


def leaves(value: Value) -> list[Value]:
    if isinstance(value, dict):
        value = list(value.values())
    return [leaf for item in value for leaf in leaves(item)] if isinstance(value, list | tuple) else [value]


def term_of(value: Value) -> Term:
    if isinstance(value, _WITH_TERM):
        return value.term
    if type(value) in _PLAIN:
        return term("literal", repr(value))
    match value:
        case Term():
            return value
        case DimensionHandle():
            return dimensions.key(value)
        case Choice():
            value = resolved(value)
            return value.term if isinstance(value, Choice) else term_of(value)
        case ShapeHandle():
            return handles.shape_key(value)
        case tuple() | list():
            return term("list" if isinstance(value, list) else "tuple", *map(term_of, value))
        case dict():
            return term("dict", *((term_of(key), term_of(item)) for key, item in value.items()))
        case slice():
            return term("slice", term_of(value.start), term_of(value.stop), term_of(value.step))
        case float():  # the claim ignores rounding: 1 - 0.8 is 0.2
            return term("literal", repr(float(f"{value:.12g}") + 0.0))
    return term("literal", repr(value))


def as_float(dim: DimensionHandle) -> Real:
    return Real(term(_AS_FLOAT, dimensions.key(dim)))


def number_term(value: Value) -> Term:
    """The term of a number where it does not matter whether it is an int or a float."""
    key = term_of(value)
    return term_of(key.args[0]) if key.op == _AS_FLOAT else key


def describe(value: Value) -> str:
    """The value's type as users read it, such as `float32[2,?]`."""
    match value:
        case Tensor():
            dtypes = options(value.dtype)
            return (next(iter(dtypes)) if len(dtypes) == 1 else "tensor") + handles.show(value.shape)
        case list():
            return f"[{', '.join(map(describe, value))}]"
        case tuple():
            return f"({', '.join(map(describe, value))})"
        case Many():
            return f"[{describe(value.element)}, ...]"
        case DimensionHandle():
            return dimensions.show(value)
        case Named():
            return value.name
        case Choice():
            return f"a Python {type(next(iter(value.universe))).__name__}"
        case None | bool() | int() | float() | complex() | str():
            return repr(value)
    return "?"
