"""Constant folding in replacements. Each function gives None where there is nothing to fold."""

import ast
import operator
from collections.abc import Callable
from keyword import iskeyword

from codemods.matching.conditions import items_of, literal_value
from codemods.syntax.nodes import full_name

# Floats are not folded: `1 - 0.8` reads better than 0.19999999999999996.
_ARITHMETIC: dict[type[ast.operator], Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
}


def integer(value: int) -> ast.expr:
    return ast.Constant(value) if value >= 0 else ast.UnaryOp(ast.USub(), ast.Constant(-value))


def fold(node: ast.expr) -> ast.expr | None:
    """Fold one node, whose children are folded already."""
    match node:
        case ast.BinOp(ast.List(first), ast.Add(), ast.List(second)):
            return ast.List([*first, *second], ast.Load())
        case ast.BinOp(ast.Tuple(first), ast.Add(), ast.Tuple(second)):
            return ast.Tuple([*first, *second], ast.Load())
        case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
            a, b = literal_value(left), literal_value(right)
            if type(a) is int and type(b) is int and (b or not isinstance(op, ast.FloorDiv)):
                return integer(_ARITHMETIC[type(op)](a, b))
        case ast.UnaryOp(ast.USub(), ast.UnaryOp() as operand) if (
            type(value := literal_value(operand)) is int
        ):
            return integer(-value)
        case ast.Subscript(display, index) if (items := items_of(display)) is not None:
            if type(position := literal_value(index)) is int and -len(items) <= position < len(items):
                return items[position]
        case ast.Call(ast.Name("builtins.getattr"), [ast.Name(owner), ast.Constant(str(name))], []):
            if "." in owner and name.isidentifier() and not iskeyword(name):
                return full_name(f"{owner}.{name}")
        case ast.Call(ast.Name("builtins.len"), [display], []) if (items := items_of(display)) is not None:
            return integer(len(items))
    return None


def flagged(flags: ast.expr) -> ast.expr | None:
    values = literal_value(flags)
    if not isinstance(values, list | tuple) or not all(isinstance(value, bool) for value in values):
        return None
    return ast.List([ast.Constant(index) for index, value in enumerate(values) if value], ast.Load())
