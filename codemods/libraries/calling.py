"""Calling a model: binding and reading its arguments, and what stands for a call that stays undetermined."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from types import NoneType
from typing import get_args

from codemods.libraries.arguments import Reader, Unmodelled, is_none
from codemods.libraries.library import Model
from codemods.libraries.registry import Api
from codemods.shapes.context import Undetermined, current, require, truth
from codemods.shapes.graph import plain
from codemods.shapes.terms import Term, term
from codemods.shapes.values import Tensor, Unknown, Value, term_of, unknown_tensor

# What Python raises when a model meets a kind of argument that it was not written for.
_UNFORESEEN = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError)


@dataclass(frozen=True, slots=True)
class _Plan:
    signature: inspect.Signature
    readers: dict[str, tuple[str, bool]]  # the reader's method, and whether None is allowed
    gives_tensor: bool


def _reader(annotation: object) -> tuple[str, bool]:
    if hasattr(annotation, "__metadata__"):
        return annotation.__metadata__[0], False
    if NoneType in get_args(annotation):
        return _reader(get_args(annotation)[0])[0], True
    return "tensor" if annotation is Tensor else "value", False


@lru_cache(maxsize=4096)
def _plan(model: Model) -> _Plan:
    signature = inspect.signature(model, eval_str=True)
    readers = {name: _reader(parameter.annotation) for name, parameter in signature.parameters.items()}
    return _Plan(signature, readers, signature.return_annotation is Tensor)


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
            bound = plan.signature.bind(*arguments, **keywords)
            open_points = []
            for name in bound.arguments:
                try:
                    bound.arguments[name] = self._read(plan, name, bound.arguments[name])
                except Undetermined as open_point:
                    open_points.append(open_point)
            try:
                if not open_points:
                    return model(*bound.args, **bound.kwargs)
            except Undetermined as open_point:
                open_points.append(open_point)
        except _UNFORESEEN as error:
            raise Unmodelled from error
        bound.apply_defaults()
        result = self.stand_in(
            identity or self._target.core(model), list(bound.arguments.values()), open_points[0]
        )
        return unknown_tensor(result.term, assumed=True) if plan.gives_tensor else result

    def stand_in(self, identity: Model | Term, arguments: Value, open_point: Undetermined) -> Unknown:
        """One model gives one result for the same arguments, whatever that result is."""
        context = current()
        call = term("call", identity, term_of(arguments), context.epoch)
        require(truth(call), "the call fails")
        key = context.draw(call)
        context.doubt(key, open_point.question)
        self.undetermined = True
        return Unknown(key)

    def _read(self, plan: _Plan, name: str, value: Value) -> Value:
        method, optional = plan.readers[name]
        read = getattr(self.reader, method)
        match plan.signature.parameters[name].kind:
            case inspect.Parameter.VAR_POSITIONAL:
                return tuple(map(read, value))
            case inspect.Parameter.VAR_KEYWORD:
                return {key: read(item) for key, item in value.items()}
        return None if optional and is_none(value) else read(value)
