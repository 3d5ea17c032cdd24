"""Reading arguments as the annotations in `parameters` say, and noting how each unknown is used."""

import operator
from collections.abc import Callable, Sequence

from codemods.libraries.library import Unmodelled as Unmodelled
from codemods.libraries.models.common import converted
from codemods.libraries.registry import Api
from codemods.shapes import dimensions, handles
from codemods.shapes.context import (
    Choice,
    ShapeError,
    Undetermined,
    current,
    decided,
    derive,
    narrow,
    options,
    resolved,
    truth,
)
from codemods.shapes.dimensions import Dim, DimensionHandle
from codemods.shapes.dtypes import INTEGERS, DType
from codemods.shapes.handles import ShapeHandle
from codemods.shapes.ops import creation, joining
from codemods.shapes.terms import Term, term
from codemods.shapes.values import (
    SCALARS,
    Foreign,
    Many,
    Named,
    Real,
    Scalar,
    Symbolic,
    Tensor,
    Unknown,
    Value,
    describe,
    kind,
    leaves,
    term_of,
    unknown_dtype,
    unknown_tensor,
)

PRESUMED = "presumed"
_INTEGER_OPERATORS = {f"__{name}__" for name in ("add", "sub", "mul", "floordiv", "mod", "neg")}


def note_role(unknown: Unknown, role: str) -> None:
    roles = current().roles
    roles[unknown.term] = roles.get(unknown.term, frozenset()) | {role}


def presume(value: Value) -> None:
    """The model takes an unknown here for an ordinary argument, unless the facts at a site show otherwise."""
    for leaf in leaves(value):
        if isinstance(leaf, Unknown):
            note_role(leaf, PRESUMED)


def is_none(value: Value) -> bool | Choice[bool]:
    if isinstance(value, Unknown) and value.operation is None:
        note_role(value, "optional")
        return resolved(truth(term("is None", value.term)))
    return value is None


def is_list(value: Value) -> bool | Choice[bool]:
    if isinstance(value, Unknown):
        note_role(value, "either")
        return derive(operator.eq, kind(value), "list")
    return isinstance(value, list | tuple | Many)


def is_true(value: Value) -> bool | Choice[bool]:
    match value:
        case Choice():
            return derive(operator.truth, value)
        case DimensionHandle():
            return derive(operator.not_, dimensions.equal(value, 0))
        case Many():
            return is_true(value.length)
        case ShapeHandle():
            return is_true(handles.rank_of(value))
        case Tensor(value=int() | float()):
            return bool(value.value)
        case Tensor() | Symbolic():
            if isinstance(value, Unknown):
                note_role(value, "number" if value.operation else "flag")
                _note_operands(value, "number")
            return resolved(truth(term("is true", value.term, current().epoch)))
    return bool(value)


def _note_operands(unknown: Unknown, role: str) -> None:
    for operand in unknown.operation[1] if unknown.operation else ():
        if isinstance(operand, Unknown):
            note_role(operand, f"{role} operand")
            _note_operands(operand, role)


def plain_term(value: Value) -> Term:
    """The term of a value that is known not to be a tensor, so that no library's operators take part."""
    if isinstance(value, Unknown) and value.operation:
        return term(value.operation[0], *map(plain_term, value.operation[1]))
    return term_of(value)


def listed(unknown: Unknown) -> Many:
    """The unknown as a list, with what it holds at present."""
    note_role(unknown, "list")
    _note_operands(unknown, "list")
    return Many(term("items", unknown.term, current().epoch))


def _used(unknown: Unknown, role: str) -> None:
    if unknown.operation is None:
        narrow(truth(term("is None", unknown.term)), {False}, "the argument is None")
    note_role(unknown, role)


def _wrong(value: Value, wanted: str) -> Exception:
    if isinstance(value, Tensor | list | tuple | Many | None | int | float | DimensionHandle):
        return ShapeError(f"{describe(value)} is given where {wanted} is needed")
    return Unmodelled()


class Reader:
    """One method per annotation. `apply` carries out a postponed operator on tensors."""

    def __init__(self, api: Api, apply: Callable[[str, Sequence[Value]], Value]) -> None:
        self._api = api
        self._apply = apply

    def value(self, value: Value) -> Value:
        return value

    def ignored(self, _: Value) -> None:
        return None

    def tensor(self, value: Value) -> Tensor:
        operand = self.operand(value)
        is_given = isinstance(value, Unknown) and value.operation is None
        if is_given and isinstance(operand, Tensor) and "tensor" in options(kind(value)):
            narrow(kind(value), {"tensor"})
        return operand if isinstance(operand, Tensor) else self._api.library.convert(operand)

    def operand(self, value: Value) -> Tensor | Scalar:
        match value:
            case Tensor():
                return value
            case Unknown():
                return self._unknown_operand(value)
            case Choice():
                return self.operand(decided(value))
            case ShapeHandle():
                return self.operand(handles.dims_of(value))
            case list() | tuple():
                return self._api.library.convert(self._nested(value))
            case Many():
                self._api.library.convert([self.tensor(value.element)])  # raises where no list is taken
                return joining.pack(self.tensors(value))
        if isinstance(value, SCALARS):
            return value
        raise _wrong(value, "a tensor")

    def _nested(self, value: Value) -> Value:
        return (
            [self._nested(item) for item in value] if isinstance(value, list | tuple) else self.operand(value)
        )

    def _unknown_operand(self, value: Unknown) -> Tensor | Scalar:
        if isinstance(value, Foreign):
            raise Undetermined
        roles = current().roles.get(value.term, frozenset())
        if "tensor" not in roles and "integer" in roles:
            return self.integer(value)
        if "tensor" not in roles and "number" in roles and value.operation is None:
            return self.number(value)
        if options(kind(value)) == {"list"}:
            return self.operand(listed(value))
        _used(value, "tensor")
        if value.operation is None:
            return unknown_tensor(value.term, assumed=True)
        return self.operand(self.applied(value))

    def applied(self, value: Unknown) -> Value:
        """The result of a postponed operator on tensors, as of when it was met."""
        assert value.operation
        note_role(value, "tensor")
        context = current()
        now, context.epoch = context.epoch, value.epoch
        try:
            result = self._apply(*value.operation)
        finally:
            context.epoch = now
        return result.held_in(value.storage, assumed=True) if isinstance(result, Tensor) else result

    def integer(self, value: Value) -> Dim:
        match value:
            case int() | DimensionHandle():
                return dimensions.simplified(value)
            case Choice():
                return self.integer(decided(value))
            case Unknown(operation=(name, operands)) if name in _INTEGER_OPERATORS:
                note_role(value, "integer")
                result: Dim = getattr(operator, name)(*map(self.integer, operands))
                return result
            case Unknown():
                _used(value, "integer")
                _note_operands(value, "number")
                return dimensions.integer(plain_term(value))
            case Tensor(value=(int() | DimensionHandle() as item,)) if options(value.dtype) <= INTEGERS:
                return item
            case Tensor():
                narrow(value.dtype, INTEGERS, f"{describe(value)} is given where an integer is needed")
                dimensions.merge_dims(handles.num_elements(value.shape), 1)
                known = isinstance(value.value, int | DimensionHandle)
                return value.value if known else dimensions.integer(value.term)
            case float():
                raise Unmodelled
        raise _wrong(value, "an integer")

    def integers(self, value: Value) -> Value:
        match value:
            case list() | tuple():
                return tuple(map(self.integer, value))
            case ShapeHandle():
                return handles.dims_of(value)
            case Tensor(value=tuple() | ShapeHandle()):
                return self.integers(value.value)
            case Tensor():
                narrow(value.dtype, INTEGERS, f"{describe(value)} is given where integers are needed")
                handles.with_rank_at_most(value.shape, 1)
                return (self.integer(value),) if options(value.rank) == {0} else Unknown(value.term)
            case Unknown() if "integer" not in current().roles.get(value.term, ()):
                _used(value, "integers")
                _note_operands(value, "number")
                return Unknown(term("integers", plain_term(value), current().epoch))
            case Many():
                return value
        return (self.integer(value),)

    def shape(self, value: Value) -> ShapeHandle:
        if isinstance(value, ShapeHandle):
            return value
        if isinstance(value, Tensor) and options(value.rank) != {0}:
            narrow(value.dtype, INTEGERS, f"{describe(value)} is given where a shape is needed")
            return creation.shape_from_tensor(value)
        dims = self.integers(value)
        return (
            handles.make_shape(dims)
            if isinstance(dims, tuple)
            else handles.unknown_shape(term("of", dims.term))
        )

    def number(self, value: Value) -> Scalar:
        match value:
            case Choice():
                return self.number(decided(value))
            case Unknown() if "integer" in current().roles.get(value.term, ()):
                return self.integer(value)
            case Unknown():
                _used(value, "number")
                _note_operands(value, "number")
                return Real(plain_term(value))
            case Tensor():
                dimensions.merge_dims(handles.num_elements(value.shape), 1)
                return Real(value.term)
        if isinstance(value, SCALARS):
            return value
        raise _wrong(value, "a number")

    def flag(self, value: Value) -> bool:
        return decided(is_true(value))

    def text(self, value: Value) -> Value:
        if isinstance(value, Unknown):
            _used(value, "text")
        elif not isinstance(value, str):
            raise _wrong(value, "a string") if isinstance(value, bool) else Unmodelled
        return value

    def dtype(self, value: Value) -> DType:
        if isinstance(value, Choice):
            return value
        if isinstance(value, Unknown):
            _used(value, "dtype")
            return unknown_dtype(term("named by", value.term))
        found = self._api.dtype(value)
        if found is None:
            raise Unmodelled if isinstance(value, Named | str | list | tuple) else _wrong(value, "a dtype")
        return found

    def tensors(self, value: Value) -> Sequence[Tensor] | Many:
        if isinstance(value, Unknown):
            narrow(kind(value), {"list"}, "a tensor is given where a list is needed")
            value = listed(value)
        if isinstance(value, Many):
            return Many(value.term, self.tensor(value.element), value.length, value.pick)
        if not isinstance(value, list | tuple):
            raise _wrong(value, "a list of tensors")
        items = [self.operand(item) if isinstance(item, SCALARS) else self.tensor(item) for item in value]
        peer = next((item for item in items if isinstance(item, Tensor)), None)
        return [self._among(item, peer) for item in items]

    def _among(self, item: Tensor | Scalar, peer: Tensor | None) -> Tensor:
        if isinstance(item, Tensor):
            return item
        if peer is None:
            return self.tensor(item)
        return creation.constant(
            item, self._api.library.convert([creation.constant(0, peer.dtype), item]).dtype
        )

    def rows(self, value: Value) -> Sequence[Tensor] | Many:
        return self.tensors(value) if is_list(value) else joining.unpack(self.tensor(value))

    def one_or_more(self, value: Value) -> Sequence[Tensor] | Many:
        return self.tensors(value) if is_list(value) else [self.tensor(value)]

    def key(self, value: Value) -> Sequence[Value]:
        return tuple(map(self._key_part, value if isinstance(value, tuple) else (value,)))

    def _key_part(self, part: Value) -> Value:
        match part:
            case slice():
                return slice(
                    *(None if is_none(b) else self.integer(b) for b in (part.start, part.stop, part.step))
                )
            case Unknown():
                roles = current().roles.get(part.term, frozenset())
                if not roles & {"tensor", "integer"}:
                    note_role(part, "index")
                    raise Undetermined
                return self.operand(part)
            case list():
                return converted(self._nested(part), ("bool", "int64", "float64", "complex128"))
            case Choice() | Many():
                return self.operand(part)
        return part
