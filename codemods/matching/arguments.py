"""Bind the arguments of a call to a rule's signature, as Python does."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from inspect import Parameter, Signature

_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
_NAMED = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)


@dataclass(slots=True)
class Bound:
    """`hidden` are the parameters that the call's own `*args` or `**kwargs` may fill."""

    parameters: Mapping[str, Parameter]
    passed: dict[str, ast.expr] = field(default_factory=dict)
    by_keyword: set[str] = field(default_factory=set)
    rest: list[ast.expr] = field(default_factory=list)
    options: list[ast.keyword] = field(default_factory=list)
    hidden: set[str] = field(default_factory=set)

    def default(self, name: str) -> ast.expr | None:
        """The default as the rule writes it; None if there is none, or if it is `...`."""
        match self.parameters[name].default:
            case ast.Constant(value) if value is ...:
                return None
            case ast.expr() as default:
                return default
        return None

    def is_variadic(self, name: str) -> bool:
        return self.parameters[name].kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def bind(signature: Signature, args: Sequence[ast.expr], keywords: Sequence[ast.keyword]) -> Bound | None:
    """None if Python would refuse the call."""
    bound = Bound(signature.parameters)
    kinds = {name: parameter.kind for name, parameter in signature.parameters.items()}
    slots = [name for name, kind in kinds.items() if kind in _POSITIONAL]
    for index, arg in enumerate(args):
        if isinstance(arg, ast.Starred) and (
            index < len(slots) or Parameter.VAR_POSITIONAL not in kinds.values()
        ):
            bound.hidden.update(slots[index:] or ["*"])
            break
        if index < len(slots):
            bound.passed[slots[index]] = arg
        elif Parameter.VAR_POSITIONAL in kinds.values():
            bound.rest.append(arg)
        else:
            return None
    for keyword in keywords:
        if keyword.arg is not None and kinds.get(keyword.arg) in _NAMED:
            if keyword.arg in bound.passed:
                return None
            bound.passed[keyword.arg] = keyword.value
            bound.by_keyword.add(keyword.arg)
        elif Parameter.VAR_KEYWORD in kinds.values():
            bound.options.append(keyword)
        elif keyword.arg is None:
            bound.hidden.add("**")
        else:
            return None
    if any(keyword.arg is None for keyword in keywords):
        bound.hidden.update(name for name, kind in kinds.items() if kind in _NAMED)
    bound.hidden -= bound.passed.keys()
    for name, parameter in signature.parameters.items():
        is_required = parameter.default is Parameter.empty and not bound.is_variadic(name)
        if is_required and name not in bound.passed and name not in bound.hidden:
            return None
    return bound
