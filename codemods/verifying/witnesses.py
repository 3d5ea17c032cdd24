"""The search for small concrete inputs on which the old and the new code part.

Ranks, dtypes and Python values are picked; the old code, run on symbolic sizes, then says how the sizes must
relate, so that few of the inputs tried are invalid.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle, product
from random import Random

from codemods.shapes import dimensions, handles
from codemods.shapes.context import Choice, InferenceContext, ShapeError, narrow, options, truth
from codemods.shapes.dimensions import DimensionHandle
from codemods.shapes.dtypes import INEXACT
from codemods.shapes.terms import term
from codemods.shapes.values import (
    TYPED,
    Many,
    Real,
    Tensor,
    Unknown,
    Value,
    describe,
    kind,
    leaves,
    unknown_tensor,
)
from codemods.verdicts import Witness
from codemods.verifying.lifting.machine import OutOfBudget
from codemods.verifying.proof import FAILURES, Attempt, Program, attempt, settle

_DTYPES = ("float32", "int32", "float64", "int64", "uint8", "bool", "complex64", "float16")
_RANKS = (1, 2, 3, 4, 0, 5)
_SIZES = ((2, 3, 4, 5), (2,), (1,), (3,), (4,), (1, 2), (2, 1), (6,), (8,), (12,))
_VALUES: dict[str, tuple[Value, ...]] = {
    "integer": (1, 0, 2, -1, 3, 4),
    "integers": ((1,), (0,), (0, 1), (2, 3), (-1,), (1, 0), (2, 2, 2)),
    "number": (0.25, 2.0),
    "flag": (True, False),
    "number operand": (2, 1, 3),
    "index": (0, 1),
    "dtype": ("float32", "int32"),
}
_ENOUGH_TO_CALL_ALWAYS = 12
_MOST_VALID = 150
_PATIENCE = 40  # rounds without one valid input


@dataclass(frozen=True)
class Found:
    witness: Witness
    attempt: Attempt
    always: bool


def concrete(name: str, dims: Sequence[int], dtype: str) -> Tensor:
    key = term("parameter", name)
    return Tensor(key, handles.make_shape(dims), dtype, storage=key)


def differ(old: Value, new: Value) -> bool:
    """Whether two results certainly differ in number, shape or dtype."""
    before, after = leaves(old), leaves(new)
    if len(before) != len(after):
        return all(isinstance(leaf, TYPED) for leaf in before + after)
    return any(map(_leaves_differ, before, after))


def _leaves_differ(old: Value, new: Value) -> bool:
    if not all(isinstance(leaf, TYPED) for leaf in (old, new)):
        return False
    if (
        isinstance(old, Tensor)
        and isinstance(new, Tensor)
        and options(old.dtype).isdisjoint(options(new.dtype))
    ):
        return True
    shapes = [leaf.shape if isinstance(leaf, Tensor) else handles.SCALAR for leaf in (old, new)]
    if options(handles.rank_of(shapes[0])).isdisjoint(options(handles.rank_of(shapes[1]))):
        return True
    return handles.dims_differ(*shapes)


def _is_unsure(tried: Attempt) -> bool:
    return tried.old.run.may_reject_inputs or tried.old.run.caller.undetermined


class Search:
    """`parameters` are the unknowns to find values for; `known` has seen the old code use them."""

    def __init__(
        self,
        old: Program,
        new: Program,
        known: InferenceContext,
        fresh: Callable[[], InferenceContext],
        parameters: Mapping[str, Value],
    ) -> None:
        self.old, self.new, self.known, self.fresh, self.parameters = old, new, known, fresh, parameters
        self.random = Random(0)
        self.valid = 0
        self._is_spent = False
        self._tried: dict[str, Attempt | None] = {}

    def run(self, rounds: int, thorough: bool = False) -> Found | None:
        """With `thorough`, go on after a witness, to learn whether every input is one."""
        found: Attempt | None = None
        inputs: dict[str, Value] = {}
        agreed = False
        for number in range(rounds if self.parameters else 1):
            for candidate in self._inputs(number):
                tried = self._try(candidate)
                if tried and self._parts(tried):
                    found, inputs = (found, inputs) if found else (tried, candidate)
                elif tried:
                    agreed = True
            goes_on = found is None or thorough or _is_unsure(found)
            if (
                self._is_spent
                or self.valid > _MOST_VALID
                or (number == _PATIENCE and not self.valid)
                or not goes_on
                or (found and (agreed or self.valid >= _ENOUGH_TO_CALL_ALWAYS))
            ):
                break
        # A call without a model may reject these very inputs: then only a difference on all inputs counts.
        if found is None or (_is_unsure(found) and (agreed or (self._is_spent and found.new))):
            return None
        found, inputs = self._smallest(found, inputs)
        with found.context.active():
            shown = tuple((name, describe(value)) for name, value in inputs.items())
            new = describe(found.new.value) if found.new else f"an error: {found.failure}"
            return Found(Witness(shown, describe(found.old.value), new), found, thorough and not agreed)

    def _try(self, inputs: dict[str, Value]) -> Attempt | None:
        context = self.fresh()
        context.witnessing = True
        with context.active():
            text = repr([describe(value) for value in inputs.values()])
        if text not in self._tried:
            self._tried[text] = self._valid_attempt(context, inputs)
        return self._tried[text]

    def _valid_attempt(self, context: InferenceContext, inputs: dict[str, Value]) -> Attempt | None:
        try:
            tried = attempt(self.old, self.new, context, inputs)
        except (*FAILURES, OutOfBudget) as failure:
            self._is_spent |= isinstance(failure, OutOfBudget)
            return None
        with tried.context.active():
            sizes = (
                d
                for x in leaves(tried.old.value)
                if isinstance(x, Tensor)
                for d in handles.known_dims(x.shape) or ()
            )
            if any(dimensions.same(dim, 0) for dim in sizes) or not all(tried.old.run.arms.values()):
                return None
        self.valid += 1
        return tried

    def _parts(self, tried: Attempt) -> bool:
        with tried.context.active():
            return tried.new is None or differ(tried.old.value, tried.new.value)

    def _smallest(self, found: Attempt, inputs: dict[str, Value]) -> tuple[Attempt, dict[str, Value]]:
        """Lower each size as far as the difference remains."""
        with found.context.active():
            sizes = {int(dim) for x in leaves(inputs) if isinstance(x, Tensor) for dim in x.dims}
        for size in sorted(sizes):
            for smaller in range(1, min(size, 4)):
                with found.context.active():
                    candidate = _mapped(inputs, partial(_resized, size=size, smaller=smaller))
                if (tried := self._try(candidate)) and self._parts(tried):
                    found, inputs = tried, candidate
                    break
        return found, inputs

    def _inputs(self, number: int) -> Iterator[dict[str, Value]]:
        """The first rounds give every tensor one rank and dtype, where it may have them; later ones mix."""
        uniform = list(product(_DTYPES[:2], _RANKS)) + list(product(_DTYPES[2:], _RANKS[:2]))
        dtype, rank = uniform[number] if number < len(uniform) else (self.random.choice(_DTYPES[:3]), None)
        context = self.known.rerun()
        context.guessing = number < len(uniform) or self.random.random() < 0.6
        try:
            with context.active():
                values = {
                    name: self._value(name, unknown, number) for name, unknown in self.parameters.items()
                }
                values = {name: value for name, value in values.items() if not isinstance(value, Unknown)}
                for tensor in leaves(values):
                    if isinstance(tensor, Tensor):
                        self._pick(tensor, dtype, rank)
            context, _ = settle(self.old, context, values)
        except (*FAILURES, OutOfBudget) as failure:
            self._is_spent |= isinstance(failure, OutOfBudget)
            return
        mixed = [self.random.choice((1, 2, 3, 4, 6)) for _ in range(8)]
        extra = 0 if self.valid else len(_SIZES)
        for sizes in (*_SIZES[: extra or 3], mixed):
            try:
                with context.rerun().active():
                    made = _mapped(values, partial(_sized, supply=cycle(sizes)))
            except ShapeError:
                continue
            yield made

    def _value(self, name: str, unknown: Value, number: int) -> Value:
        def one_of(values: Sequence[Value]) -> Value:
            return values[number] if number < min(2, len(values)) else self.random.choice(values)

        match unknown:
            case Tensor():
                return unknown
            case DimensionHandle() | Real() | Choice():
                return one_of(
                    _VALUES[{DimensionHandle: "integer", Real: "number"}.get(type(unknown), "flag")]
                )
        roles = self.known.roles.get(unknown.term, frozenset()) | (
            {"list"} if isinstance(unknown, Many) else set()
        )
        if "optional" in roles and True in options(truth(term("is None", unknown.term))) and number % 3 == 2:
            return None
        is_list = roles & {"list", "list operand"} or (roles & {"either", "indexed"} and number % 2)
        if is_list and ("tensor" not in roles or ("list" in options(kind(unknown)) and "either" in roles)):
            return [unknown_tensor(term("parameter", f"{name}[{i}]")) for i in range(one_of((2, 3)))]
        if roles & {"tensor", "either", "indexed"} and "integer" not in roles:
            return unknown_tensor(unknown.term)
        otherwise = unknown_tensor(unknown.term) if "operand" in roles else unknown
        return next((one_of(values) for role, values in _VALUES.items() if role in roles), otherwise)

    def _pick(self, tensor: Tensor, dtype: str, rank: int | None) -> None:
        ranks = [r for r in _RANKS if r in options(tensor.rank)] or sorted(options(tensor.rank))
        chosen = self.random.choice(ranks) if rank is None else min(ranks, key=lambda r: abs(r - rank))
        narrow(tensor.rank, {chosen})
        dtypes = [d for d in _DTYPES if d in options(tensor.dtype)] or sorted(options(tensor.dtype))
        similar = sorted(dtypes, key=lambda d: (d != dtype, (d in INEXACT) != (dtype in INEXACT)))
        narrow(tensor.dtype, similar[:1])


def _mapped(inputs: Mapping[str, Value], function: Callable[[Tensor], Tensor]) -> dict[str, Value]:
    def apply(value: Value) -> Value:
        if isinstance(value, list):
            return [apply(item) for item in value]
        return function(value) if isinstance(value, Tensor) else value

    return {name: apply(value) for name, value in inputs.items()}


def _sized(tensor: Tensor, supply: Iterator[int]) -> Tensor:
    for dim in tensor.dims:
        while unknowns := dimensions.atoms(dim):
            dimensions.merge_dims(unknowns[0], next(supply))
    dims = [int(dim) for dim in tensor.dims]
    if min(dims, default=1) < 1:
        raise ShapeError("a dimension would be empty")
    return concrete(str(tensor.term.args[0]), dims, str(tensor.dtype))


def _resized(tensor: Tensor, size: int, smaller: int) -> Tensor:
    dims = [smaller if dim == size else int(dim) for dim in tensor.dims]
    return concrete(str(tensor.term.args[0]), dims, str(tensor.dtype))
