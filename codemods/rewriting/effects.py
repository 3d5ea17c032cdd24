"""Whether a replacement evaluates the caller's arguments as often as before, and in as good an order."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import combinations

from codemods.matching.conditions import UNKNOWN, literal_value
from codemods.matching.references import Program
from codemods.syntax.nodes import built_nodes, children, dotted, is_from_source, walk

_PURE_BUILTINS = frozenset(
    f"builtins.{name}" for name in ("abs", "bool", "float", "int", "len", "range", "slice")
)
_PURE_METHODS = re.compile(
    r"as_list|astype|clone|contiguous|cpu|detach|dim|double|expand(_as)?|flatten|float|get_shape|long|mean|"
    r"ndimension|numel|permute|ravel|reshape|size|(un)?squeeze|sum|t|to|transpose|type_as|view"
)
_IMPURE_WORDS = re.compile(
    r"rand|drop|noise|shuffle|sampl|normal|uniform|bernoulli|multinomial|seed|[Vv]ariable|param|assign|scatter|put|"
    r"load|save|read|[Pp]rint|py_|layers|\.[A-Z]\w*$|_$"
)


class Effect(IntEnum):
    """What evaluating an expression may involve."""

    FIXED = 0  # a literal or a library name
    VARIABLE = 1
    READS = 2
    ACTS = 3
    REBINDS = 4

    @staticmethod
    def clash(first: "Effect", second: "Effect") -> bool:
        """Whether the order of two evaluations can matter."""
        low, high = sorted((first, second))
        return (high >= Effect.ACTS and low >= Effect.READS) or (
            high is Effect.REBINDS and low > Effect.FIXED
        )


def source_position(node: ast.AST) -> tuple[int, int] | None:
    """Where the first of the program's own nodes in a built expression stands."""
    own = (each for each in built_nodes(node) if isinstance(each, ast.expr) and is_from_source(each))
    return min(((each.lineno, each.col_offset) for each in own), default=None)


class Effects:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._known: dict[ast.AST, Effect] = {}
        self._getters: frozenset[str] | None = None

    def of(self, node: ast.AST) -> Effect:
        if node not in self._known:
            self._known[node] = max(map(self._own, walk(node)))
        return self._known[node]

    def objection(self, arguments: Sequence[ast.expr], new: ast.expr) -> str | None:
        """Why `new` may not stand for code that evaluated `arguments` once each, in that order."""
        uses = list(_evaluations(new, False))
        if (
            [node for node, is_conditional in uses if not is_conditional]
            == list(arguments)
            == [u for u, _ in uses]
        ):
            return None
        counts = Counter(node for node, _ in uses)
        for node, is_conditional in uses:
            if counts[node] > 1 and not self._is_repeatable(node):
                return f"it would evaluate `{self._shown(node)}` more than once"
            if is_conditional and self.of(node) >= Effect.ACTS:
                return f"it would not always evaluate `{self._shown(node)}`"
        for argument in arguments:
            if argument not in counts and self._loses_effect(argument, counts):
                return f"it would no longer evaluate `{self._shown(argument)}`"
        for (first, _), (second, _) in combinations(uses, 2):
            is_swapped = (source_position(first) or ()) > (source_position(second) or ())
            if is_swapped and Effect.clash(self.of(first), self.of(second)):
                return f"it would evaluate `{self._shown(first)}` before `{self._shown(second)}`"
        return None

    def _shown(self, node: ast.AST) -> str:
        return ast.unparse(node)

    def _loses_effect(self, node: ast.AST, kept: Counter[ast.expr]) -> bool:
        if node in kept:
            return False
        return self._own(node) >= Effect.ACTS or any(self._loses_effect(c, kept) for c in children(node))

    def _is_repeatable(self, node: ast.expr) -> bool:
        return literal_value(node) is not UNKNOWN or (
            dotted(node) is not None and self.of(node) < Effect.ACTS
        )

    def _own(self, node: ast.AST) -> Effect:
        match node:
            case ast.Name():
                return Effect.VARIABLE if is_from_source(node) else Effect.FIXED
            case ast.Attribute(attr=attr) if self._is_getter(attr):
                return Effect.ACTS
            case ast.Attribute() if self._program.scopes.qualified(node):
                return Effect.FIXED
            case ast.Call():
                return Effect.READS if self._is_pure(node) else Effect.ACTS
            case ast.Attribute() | ast.Subscript() | ast.BinOp() | ast.Compare():
                return Effect.READS
            case ast.NamedExpr():
                return Effect.REBINDS
            case ast.Await() | ast.Yield() | ast.YieldFrom() | ast.Starred() | ast.comprehension():
                return Effect.ACTS
        return Effect.FIXED

    def _is_pure(self, call: ast.Call) -> bool:
        if any(keyword.arg in ("out", "inplace", None) for keyword in call.keywords):
            return False
        if isinstance(call.func, ast.Name) and not is_from_source(call.func):
            return True
        if name := self._program.scopes.qualified(call.func):
            is_library = self._program.catalog.home(name) is not None or name.startswith("math.")
            return name in _PURE_BUILTINS or (is_library and not _IMPURE_WORDS.search(name))
        return isinstance(call.func, ast.Attribute) and bool(_PURE_METHODS.fullmatch(call.func.attr))

    def _is_getter(self, name: str) -> bool:
        """Whether the program defines a property of this name that does more than return what it reads."""
        if self._getters is None:
            self._getters = frozenset(
                node.name
                for node in self._program.scopes.statements_of(ast.FunctionDef)
                if any((dotted(decorator) or [""])[-1] == "property" for decorator in node.decorator_list)
                and any(isinstance(each, ast.Call | ast.Assign | ast.AugAssign) for each in walk(node))
            )
        return name in self._getters


def _evaluations(node: ast.AST, is_conditional: bool) -> Iterator[tuple[ast.expr, bool]]:
    """The program's own nodes in a built expression, in order of evaluation, and if that may be skipped."""
    if isinstance(node, ast.expr) and is_from_source(node):
        yield node, is_conditional
        return
    sure: Sequence[ast.AST]
    unsure: Sequence[ast.AST] = ()
    match node:
        case ast.IfExp(test, body, orelse):
            sure, unsure = [test], [body, orelse]
        case ast.BoolOp(_, values):
            sure, unsure = values[:1], values[1:]
        case ast.Lambda(args, body):
            sure, unsure = [args], [body]
        case ast.Call(ast.Lambda() as function, args, keywords):
            sure = [*args, *keywords, function]
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            first, *others = node.generators
            values = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
            sure, unsure = [first.iter], [*first.ifs, *others, *values]
        case _:
            sure = children(node)
    for child in sure:
        yield from _evaluations(child, is_conditional)
    for child in unsure:
        yield from _evaluations(child, True)
