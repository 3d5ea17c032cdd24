"""Built expressions as text, with a numbered hole wherever the program's own code goes."""

import ast
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from codemods.syntax.nodes import dotted, is_from_source

HOLE = re.compile(r"_hole(\d+)_")
_ENCLOSING = ("args", "keywords", "elts", "slice")
_OWN_SPACING = re.compile(r"(?<!,)\s|,(?! [^\s)])")

(
    _NAMED,
    _TEST,
    _OR,
    _AND,
    _NOT,
    _COMPARE,
    _BIT_OR,
    _XOR,
    _BIT_AND,
    _SHIFT,
    _SUM,
    _TERM,
    _SIGN,
    _POWER,
    _AWAIT,
    _ATOM,
) = range(16)
_LEVELS: dict[type, int] = {
    **dict.fromkeys((ast.NamedExpr, ast.Yield, ast.YieldFrom), _NAMED),
    **dict.fromkeys((ast.IfExp, ast.Lambda), _TEST),
    ast.Or: _OR,
    ast.And: _AND,
    ast.Not: _NOT,
    ast.Compare: _COMPARE,
    ast.BitOr: _BIT_OR,
    ast.BitXor: _XOR,
    ast.BitAnd: _BIT_AND,
    ast.LShift: _SHIFT,
    ast.RShift: _SHIFT,
    ast.Add: _SUM,
    ast.Sub: _SUM,
    **dict.fromkeys((ast.Mult, ast.MatMult, ast.Div, ast.FloorDiv, ast.Mod), _TERM),
    **dict.fromkeys((ast.UAdd, ast.USub, ast.Invert), _SIGN),
    ast.Pow: _POWER,
    ast.Await: _AWAIT,
}


def _level(node: ast.AST) -> int:
    return _LEVELS.get(
        type(node.op if isinstance(node, ast.BinOp | ast.BoolOp | ast.UnaryOp) else node), _ATOM
    )


def needs_brackets(node: ast.AST, parent: ast.AST | None, place: ast.AST) -> bool:
    """Whether `node` would come apart if it stood without brackets where `place` stands in `parent`."""
    least = _TEST
    match parent:
        case ast.Attribute() if isinstance(node, ast.Constant) and type(node.value) is int:
            return True
        case ast.Attribute(value) | ast.Subscript(value) | ast.Call(value) | ast.Await(value) if (
            value is place
        ):
            least = _ATOM
        case ast.BinOp(left, ast.Pow()):
            least = _AWAIT if left is place else _SIGN
        case ast.BinOp(left):
            least = _level(parent) + (left is not place)
        case ast.UnaryOp():
            least = _level(parent)
        case ast.BoolOp() | ast.Compare():
            least = _level(parent) + 1
        case ast.Starred() | ast.keyword(None) | ast.Dict():
            least = _BIT_OR if not isinstance(parent, ast.Dict) or None in parent.keys else _TEST
        case ast.IfExp(orelse=orelse) if orelse is not place:
            least = _OR
        case ast.comprehension():
            least = _OR
        case ast.FormattedValue():
            return isinstance(node, ast.Dict | ast.Set | ast.DictComp | ast.SetComp) or _level(node) < _OR
    return _level(node) < least


class Draft(NamedTuple):
    """`holes[n]` goes where the text has `_holeN_`. `tree` is what the filled text must parse to."""

    text: str
    holes: tuple[ast.expr, ...]
    tree: ast.expr


class Drafter(NamedTuple):
    """`spell` gives a full name its spelling, and `current` a hole the form that its own rewrite gave it.

    `is_broken` says whether a hole's text spans lines without brackets of its own.
    """

    spell: Callable[[str], str]
    current: Callable[[ast.AST], ast.AST]
    is_broken: Callable[[ast.expr], bool]
    quote: Callable[[], str]

    def draft(self, new: ast.expr) -> Draft:
        holes: list[ast.expr] = []
        shown, meant = self._convert(new, None, False, holes)
        return Draft(ast.unparse(shown), tuple(holes), meant)

    def _convert(
        self, node: Any, parent: ast.AST | None, is_enclosed: bool, holes: list[ast.expr]
    ) -> tuple[Any, Any]:
        """The node for `ast.unparse`, and the node as it must parse."""
        if isinstance(node, list):
            pairs = [self._convert(item, parent, is_enclosed, holes) for item in node]
            return [shown for shown, _ in pairs], [meant for _, meant in pairs]
        if not isinstance(node, ast.AST):
            return node, node
        if isinstance(node, ast.expr) and is_from_source(node):
            if node not in holes:
                holes.append(node)
            text = f"_hole{holes.index(node)}_"
            return ast.Name(f"({text})" if self._is_loose(node, parent, is_enclosed) else text), node
        if isinstance(node, ast.Name):
            name = ast.Name(self.spell(node.id) if "." in node.id else node.id, node.ctx)
            return name, name
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            return ast.Name(_string(node.value, self.quote())), node
        pairs = [
            self._convert(getattr(node, field, None), node, is_enclosed or field in _ENCLOSING, holes)
            for field in node._fields
        ]
        return type(node)(*[shown for shown, _ in pairs]), type(node)(*[meant for _, meant in pairs])

    def _is_loose(self, hole: ast.expr, parent: ast.AST | None, is_enclosed: bool) -> bool:
        if isinstance(hole, ast.GeneratorExp):
            return not (isinstance(parent, ast.Call) and parent.args == [hole] and not parent.keywords)
        return needs_brackets(self.current(hole), parent, hole) or (not is_enclosed and self.is_broken(hole))


def has_layout(old: str) -> bool:
    """Whether code has a comment, or a call that is spaced otherwise than a draft is, for libcst to keep."""
    return "#" in old or ("(" in old and bool(_OWN_SPACING.search(old)))


def _string(value: str, quote: str) -> str:
    text = repr(value)
    return text if quote and quote in value else quote + text[1:-1] + quote


def is_same(expected: Any, found: Any, rewritten: dict[ast.AST, ast.expr]) -> bool:
    """Whether `found` is `expected`, with the nodes in `rewritten` replaced."""
    stack = [(expected, found)]
    while stack:
        expected, found = stack.pop()
        while isinstance(expected, ast.AST) and expected in rewritten:
            expected = rewritten[expected]
        if isinstance(expected, list):
            if len(expected) != len(found):
                return False
            stack += zip(expected, found, strict=True)
        elif isinstance(expected, ast.Name):
            if expected.id != ".".join(dotted(found) or ()):
                return False
        elif type(expected) is not type(found):
            return False
        elif isinstance(expected, ast.JoinedStr):
            # The text between the fields repeats a field's code where the field ends with `=`.
            fields = (
                [v for v in each.values if isinstance(v, ast.FormattedValue)] for each in (expected, found)
            )
            stack.append((next(fields), next(fields)))
        elif isinstance(expected, ast.AST):
            for name in expected._fields:
                if name not in ("ctx", "kind", "type_comment"):
                    stack.append((getattr(expected, name, None), getattr(found, name, None)))
        elif expected != found:
            return False
    return True
