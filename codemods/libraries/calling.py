"""Calling a model: binding and reading its arguments, and what stands for a call that stays undetermined."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, wraps
from types import NoneType
from typing import Literal, NamedTuple, ParamSpec, get_args

from codemods.libraries.arguments import Reader, Unmodelled, is_none
from codemods.libraries.library import Model
from codemods.libraries.registry import Api
from codemods.shapes.context import Undetermined, current, require, truth
from codemods.shapes.graph import plain
from codemods.shapes.handles import unknown_shape
from codemods.shapes.terms import Term, term
from codemods.shapes.values import Fields, Tensor, Unknown, Value, term_of, unknown_tensor

P = ParamSpec("P")
_Places = int | tuple[int, ...] | dict[str, int]  # Several for `*args` and `**kwargs`.

# What Python raises when a model meets a kind of argument that it was not written for.
_UNFORESEEN = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError)


class _Reading(NamedTuple):
    method: str  # of the reader
    checks: tuple[Callable[[Value], None], ...] = ()
    is_optional: bool = False


@dataclass(frozen=True, slots=True)
class _Plan:
    signature: inspect.Signature
    readers: dict[str, _Reading]
    gives_tensor: bool


def _reader(annotation: object) -> _Reading:
    if hasattr(annotation, "__metadata__"):
        return _Reading(annotation.__metadata__[0], annotation.__metadata__[1:])
    if NoneType in get_args(annotation):
        return _reader(get_args(annotation)[0])._replace(is_optional=True)
    return _Reading("tensor" if annotation is Tensor else "value")


@lru_cache(maxsize=4096)
def _plan(model: Model) -> _Plan:
    signature = inspect.signature(model, eval_str=True)
    readers = {name: _reader(parameter.annotation) for name, parameter in signature.parameters.items()}
    return _Plan(signature, readers, signature.return_annotation is Tensor)


class _Binding(NamedTuple):
    """How calls of one form fill a model's parameters, by the places of the arguments in the call."""

    readings: list[tuple[_Reading, _Places]]
    args: tuple[int, ...]
    kwargs: dict[str, int]


@lru_cache(maxsize=4096)
def _binding(model: Model, count: int, keywords: tuple[str, ...]) -> _Binding:
    plan = _plan(model)
    bound = plan.signature.bind(*range(count), **{name: place for place, name in enumerate(keywords, count)})
    readings = [(plan.readers[name], places) for name, places in bound.arguments.items()]
    return _Binding(readings, bound.args, bound.kwargs)


def without_defaults(model: Model, keywords: Mapping[str, Value]) -> dict[str, Value]:
    """Less the strings that only spell out a default, where no `*` or `**` can also fill the parameter."""
    parameters = _plan(model).signature.parameters
    defaults = {name: each.default for name, each in parameters.items() if each.kind is each.KEYWORD_ONLY}
    is_open = any(name.startswith("**") for name in keywords)
    return {
        name: value
        for name, value in keywords.items()
        if is_open or type(value) is not str or value != defaults.get(name)
    }


def _undetermined_call(
    identity: Model | Term, arguments: Value, question: object, may_be_random: bool
) -> Term:
    context = current()
    call = term("call", identity, term_of(arguments), context.epoch)
    require(truth(call), "the call fails")
    key = context.draw(call) if may_be_random else call
    context.doubt(key, question)
    return key


def shared(
    keeps: Literal["shape", "rank", "dtype"] | None = None,
) -> Callable[[Callable[P, Tensor]], Callable[P, Tensor]]:
    """Mark a deterministic function that the models of several versions call.

    Where it cannot be worked out, the call stands for itself, so two models that pass it the same arguments
    still get the same graph. Its result then `keeps` the first argument's dtype, and that much of its shape.
    """

    def decorate(function: Callable[P, Tensor]) -> Callable[P, Tensor]:
        op = function.__name__.title().replace("_", "")

        @wraps(function)
        def call(*arguments: P.args, **keywords: P.kwargs) -> Tensor:
            try:
                return function(*arguments, **keywords)
            except Undetermined as open_point:
                question = open_point.question
            key = _undetermined_call(function, (arguments, keywords), question, may_be_random=False)
            if keeps is None:
                return unknown_tensor(key)
            context, x = current(), arguments[0]
            assert isinstance(x, Tensor)
            shape = x.shape if keeps == "shape" else unknown_shape(key, x.rank if keeps == "rank" else None)
            inputs = tuple(argument for argument in arguments if isinstance(argument, Tensor))
            return Tensor(
                key, shape, x.dtype, op, inputs, storage=key, epoch=context.epoch, line=context.line
            )

        return call

    return decorate


class Caller:
    """Calls one version's models, for comparison with `target`.

    `undetermined` says that some call could not be looked into.
    """

    def __init__(self, api: Api, target: Api | None = None) -> None:
        self.api, self._target = api, target or api
        self.reader = Reader(api, self.operate)
        self.undetermined = False
        self.used: set[Model] = set()

    def operate(self, name: str, operands: Sequence[Value]) -> Value:
        """Apply an operator, such as `__add__`, whose model takes the operands in the order of the source."""
        model = self.api.member(name)
        if model is None:
            raise Unmodelled
        return self.call(model, operands, {})

    def vouched(self, result: Value) -> Value:
        """A function's result. Unless the library lets look-alikes through, it is certain to be a tensor."""
        if isinstance(result, Fields):
            return Fields(**dict(zip(result.names, map(self.vouched, result), strict=True)))
        return plain(result) if isinstance(result, Tensor) and not self.api.library.lookalikes else result

    def call(
        self,
        model: Model,
        arguments: Sequence[Value],
        keywords: Mapping[str, Value],
        identity: Term | None = None,
    ) -> Value:
        plan = _plan(model)
        self.used.add(model)
        try:
            binding, questions = _binding(model, len(arguments), tuple(keywords)), []
            values = [*arguments, *keywords.values()]
            for reading, places in binding.readings:
                try:
                    self._read(reading, places, values)
                except Undetermined as open_point:
                    questions.append(open_point.question)
            args = [values[place] for place in binding.args]
            kwargs = {name: values[place] for name, place in binding.kwargs.items()}
            try:
                if not questions:
                    return model(*args, **kwargs)
            except Undetermined as open_point:
                questions.append(open_point.question)
        except _UNFORESEEN as error:
            raise Unmodelled from error
        bound = plan.signature.bind(*args, **kwargs)
        bound.apply_defaults()
        meaning = identity or self._target.unseen(model)
        result = self.stand_in(meaning, list(bound.arguments.values()), questions[0])
        return unknown_tensor(result.term, assumed=True) if plan.gives_tensor else result

    def stand_in(self, identity: Model | Term, arguments: Value, question: object) -> Unknown:
        """One model gives one result for the same arguments, whatever that result is."""
        self.undetermined = True
        return Unknown(_undetermined_call(identity, arguments, question, may_be_random=True))

    def _read(self, reading: _Reading, places: _Places, values: list[Value]) -> None:
        """Replace the values of one parameter: all of them, or none."""
        read = getattr(self.reader, reading.method)
        if isinstance(places, int):
            for check in reading.checks:
                check(values[places])
            values[places] = None if reading.is_optional and is_none(values[places]) else read(values[places])
            return
        several = list(places.values() if isinstance(places, dict) else places)
        given = tuple([values[place] for place in several])
        for check in reading.checks:
            check(dict(zip(places, given, strict=True)) if isinstance(places, dict) else given)
        for place, value in zip(several, list(map(read, given)), strict=True):
            values[place] = value
