"""Flags that a library hands to native code, which takes nothing but a bool."""

from typing import Annotated, TypeAlias

from codemods.libraries.arguments import presume
from codemods.shapes.context import Choice, ShapeError, options, require
from codemods.shapes.values import Unknown, Value


def _is_bool(value: Value) -> None:
    presume(value)
    is_known_bool = isinstance(value, bool | Choice) and all(type(each) is bool for each in options(value))
    if not (is_known_bool or value is None or isinstance(value, Unknown)):
        raise ShapeError("a flag must be a bool")


def _is_not_none(value: Value) -> None:
    require(value is not None, "a flag must be a bool")


Bool: TypeAlias = Annotated[bool, "flag", _is_bool]  # or None
OnlyBool: TypeAlias = Annotated[bool, "flag", _is_bool, _is_not_none]
