"""Deliberate compatibility code: `hasattr` and version tests, try/except fallbacks and assigned shims."""

import ast
import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property

from codemods.libraries.snapshots import snapshot_versions
from codemods.matching.catalog import release
from codemods.matching.conditions import COMPARISONS, UNKNOWN, every, literal_value, negated
from codemods.matching.references import Program
from codemods.syntax.nodes import dotted, is_under, walk

_NICKNAMES = {"numpy": "np", "tensorflow": "tf", "torch": "pytorch|pt"}
_FLAG_WORDS = (
    r"ver|version|[lg][te]|old|new|legacy|before|after|least|greater|less|above|below|under|major|v?\d+"
)
_VERSION = re.compile(r"\w*version(_info|_*)", re.IGNORECASE)
_IMPORT_ERRORS = frozenset({"ImportError", "ModuleNotFoundError"})
_SKIPS = {"skipif": False, "skipIf": False, "skipUnless": True}  # The answer with which a test is run.
_CATCHER = re.compile(r"suppress|raises|assert_?[rR]aises\w*")
_NEVER_GUARDS = frozenset(
    {ast.Assign, ast.Attribute, ast.BinOp, ast.Expr, ast.Return, ast.keyword, ast.withitem}
)
_BROAD_ERRORS = frozenset({"Exception", "BaseException"})


class Guard(Enum):
    """How a site stands to tests of the library's version."""

    NONE = auto()
    OLD_ONLY = auto()
    UNKNOWN = auto()


class _Test(Enum):
    """What a test gives under the target version."""

    UNRELATED = auto()
    TRUE = auto()
    FALSE = auto()
    UNKNOWN = auto()


_ANSWERS = {True: _Test.TRUE, False: _Test.FALSE, None: _Test.UNKNOWN}
_TRUTHS = {_Test.TRUE: True, _Test.FALSE: False}


class Guards:
    """The guards of one program. Each node's standing is worked out once, so many sites cost linear time."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._scopes = program.scopes
        self._tests: dict[ast.AST, _Test] = {}
        self._fallbacks: dict[ast.ExceptHandler, bool] = {}
        self._exits: dict[int, dict[ast.AST, Guard]] = {}
        self._standing: dict[ast.AST, Guard] = {program.tree: Guard.NONE}

    def of(self, node: ast.AST, name: str, is_keyword: bool = False) -> Guard:
        """The guard over a use or an import of `name`, or over a keyword that a call of it passes."""
        tried, path = self._tried(node, is_keyword), []
        while node not in self._standing:
            path.append(node)
            node = self._scopes.parents[node]
        guard = self._standing[node]
        for child in reversed(path):
            if isinstance(child, ast.JoinedStr):
                self._program.place(child)
            may_guard = guard is not Guard.OLD_ONLY and type(node) not in _NEVER_GUARDS
            if may_guard and (inner := self._guard(node, child)) is not Guard.NONE:
                guard = inner
            self._standing[child], node = guard, child
        if self._shims and any(is_under(name, shim) for shim in self._shims):
            return Guard.OLD_ONLY
        return tried if guard is Guard.NONE or tried is Guard.OLD_ONLY else guard

    @cached_property
    def _shims(self) -> list[str]:
        """The library names that the program assigns, as in `np.float = float`."""
        shims = []
        for reference in self._program.references:
            match self._scopes.parents[last := reference.chain[-1]]:
                case ast.Attribute(attr=attr, ctx=ast.Store()):
                    pass
                case ast.Call(ast.Name("setattr"), [owner, ast.Constant(str(attr)), _]) if owner is last:
                    pass
                case _:
                    continue
            if not ((stage := self._program.catalog.home(reference.name)) and stage.lacks(reference.name)):
                shims.append(f"{reference.name}.{attr}")
        return list(dict.fromkeys(shims))

    def _guard(self, parent: ast.AST, child: ast.AST) -> Guard:
        if isinstance(child, ast.stmt):
            block = getattr(parent, "body", None)
            if getattr(parent, "orelse", None) or getattr(parent, "finalbody", None):
                blocks = (getattr(parent, field, None) for field in ("body", "orelse", "finalbody"))
                block = next(each for each in blocks if _has(each, child))
            assert isinstance(block, list)
            if guard := self._after_exits(block).get(child):
                return guard
            if isinstance(parent, ast.If):
                return self._arm(parent.test, block is parent.body)
            if isinstance(parent, ast.Try) and block is parent.orelse and self._probe_fails(parent):
                return Guard.OLD_ONLY
            for decorator in getattr(parent, "decorator_list", ()):
                match decorator:
                    case ast.Call(ast.Attribute(attr=word) | ast.Name(word), [test, *_]) if word in _SKIPS:
                        if self._arm(test, _SKIPS[word]) is Guard.OLD_ONLY:
                            return Guard.OLD_ONLY
        elif type(parent) is ast.Call and len(parent.args) != 3:
            return Guard.NONE
        elif isinstance(parent, ast.Match) and isinstance(child, ast.match_case):
            return Guard.UNKNOWN if self._version_in(parent.subject) else Guard.NONE
        elif isinstance(parent, ast.IfExp) and child is not parent.test:
            return self._arm(parent.test, child is parent.body)
        elif isinstance(parent, ast.BoolOp):
            for value in parent.values:
                if value is child:
                    break
                if (guard := self._arm(value, isinstance(parent.op, ast.And))) is not Guard.NONE:
                    return guard
        elif isinstance(parent, ast.Try) and isinstance(child, ast.ExceptHandler):
            return Guard.OLD_ONLY if self._is_fallback(parent, child) else Guard.NONE
        elif (
            isinstance(parent, ast.Call) and parent.args[2:] == [child] and self._probe(parent) is _Test.TRUE
        ):
            return Guard.OLD_ONLY
        return Guard.NONE

    def _arm(self, test: ast.expr, runs_if: bool) -> Guard:
        outcome = self._test(test)
        if outcome is _Test.UNKNOWN:
            return Guard.UNKNOWN
        return Guard.OLD_ONLY if _TRUTHS.get(outcome) is (not runs_if) else Guard.NONE

    def _after_exits(self, block: list[ast.stmt]) -> dict[ast.AST, Guard]:
        """The statements of a block that follow `if <version test>: return`."""
        if id(block) not in self._exits:
            found = self._exits[id(block)] = {}
            guard = Guard.NONE
            for statement in block:
                if guard is not Guard.NONE:
                    found[statement] = guard
                elif isinstance(statement, ast.If) and isinstance(
                    statement.body[-1], ast.Return | ast.Continue
                ):
                    guard = self._arm(statement.test, False)
        return self._exits[id(block)]

    def _test(self, test: ast.expr) -> _Test:
        if test not in self._tests:
            self._tests[test] = _Test.UNRELATED  # a flag may be defined by itself
            self._tests[test] = self._evaluate(test)
        return self._tests[test]

    def _evaluate(self, test: ast.expr) -> _Test:
        match test:
            case ast.UnaryOp(ast.Not(), operand):
                inner = self._test(operand)
                return _ANSWERS[not _TRUTHS[inner]] if inner in _TRUTHS else inner
            case ast.BoolOp(op, values):
                parts = [self._test(value) for value in values]
                truths = [_TRUTHS.get(part) for part in parts]
                answer = every(truths) if isinstance(op, ast.And) else negated(every(map(negated, truths)))
                return _ANSWERS[answer] if answer is not None or _Test.UNKNOWN in parts else _Test.UNRELATED
            case ast.Call() if (probe := self._probe(test)) is not _Test.UNRELATED:
                return probe
            case ast.Compare(
                attr,
                [ast.In() | ast.NotIn() as op],
                [ast.Call(ast.Name("dir" | "vars"), [owner]) | ast.Attribute(owner, "__dict__")],
            ):
                asked = ast.Call(ast.Name("hasattr"), [owner, attr], [])
                return self._evaluate(asked if isinstance(op, ast.In) else ast.UnaryOp(ast.Not(), asked))
            case ast.Compare(left, [ast.Is() | ast.IsNot() as op], [ast.Constant(None)]):
                inner = self._test(left)
                return _ANSWERS[not _TRUTHS[inner]] if inner in _TRUTHS and isinstance(op, ast.Is) else inner
            case ast.Name() if (value := self._scopes.only_value(test)) and self._test(
                value
            ) is not _Test.UNRELATED:
                return self._test(value)
        library = self._version_in(test)
        return _Test.UNRELATED if library is None else _ANSWERS[self._compare_versions(test, library)]

    def _probe(self, call: ast.Call) -> _Test:
        """`hasattr(np, "name")`, or `getattr` with a default."""
        match call:
            case ast.Call(ast.Name("hasattr"), [owner, attr]) | ast.Call(
                ast.Name("getattr"), [owner, attr, _]
            ):
                name = self._scopes.qualified(owner)
                if name and name.partition(".")[0] in self._program.catalog.roots:
                    stage, member = self._program.catalog.home(name), literal_value(attr)
                    is_known = stage and stage.target and isinstance(member, str)
                    return _ANSWERS[
                        stage.target.has(f"{name}.{member}") if is_known and stage and stage.target else None
                    ]
        return _Test.UNRELATED

    def _version_in(self, test: ast.expr, depth: int = 0) -> str | None:
        """The library whose version an expression reads, or that one of its flags is named after."""
        for node in walk(test):
            match node:
                case ast.Call(function, [ast.Constant(str(name))]) if name in self._program.catalog.roots:
                    if (dotted(function) or [""])[-1] in ("version", "get_distribution"):
                        return name
            if not isinstance(node, ast.Name | ast.Attribute):
                continue
            word = node.id if isinstance(node, ast.Name) else node.attr
            if _VERSION.fullmatch(word):
                root = (self._scopes.qualified(node) or "").partition(".")[0]
                if root in self._program.catalog.roots:
                    return root
            for library, pattern in self._flags:
                if pattern.search(word):
                    return library
            is_part = not depth and word.lower().endswith(("version", "major", "minor"))
            value = self._scopes.only_value(node) if is_part and isinstance(node, ast.Name) else None
            if value and (library_read := self._version_in(value, 1)):
                return library_read
        return None

    @cached_property
    def _flags(self) -> list[tuple[str, re.Pattern[str]]]:
        """Names such as `NUMPY_LT_2`, `is_tf2` and `_TORCH_VERSION`."""
        patterns = []
        for root in sorted(self._program.catalog.roots):
            name = "|".join(filter(None, (re.escape(root), _NICKNAMES.get(root))))
            after, before = rf"(?:{name})_?(?:{_FLAG_WORDS})", rf"(?:old|new|legacy)_(?:{name})"
            patterns.append((root, re.compile(rf"(?:^|_)(?:{after}|{before})(?:_|$)", re.IGNORECASE)))
        return patterns

    def _compare_versions(self, test: ast.expr, library: str) -> bool | None:
        stage = self._program.catalog.home(library)
        version = stage and (stage.ceiling or next(reversed(snapshot_versions(library)), None))
        if not version:
            return None
        match test:
            case ast.Call(ast.Attribute(attr="startswith"), [ast.Constant(str(prefix))]):
                return f"{version}.".startswith(prefix)
            case ast.Compare(left, [op], [right]) if not isinstance(op, ast.In | ast.NotIn):
                sides = [_version_literal(left), _version_literal(right)]
                read = right if sides[0] else left
                if sides.count(None) == 1 and not re.search(r"minor|\[[1-9-]", ast.unparse(read)):
                    known = sides[0] or sides[1] or ()
                    ours = release(version)[: len(known)]
                    if ours != known or isinstance(op, ast.GtE | ast.Lt) or len(known) == 1:
                        return COMPARISONS[type(op)](sides[0] or ours, sides[1] or ours)
        return None

    def _tried(self, node: ast.AST, is_keyword: bool) -> Guard:
        """Whether a node is tried in order to learn if the library has it."""
        statement = node
        while not isinstance(statement, ast.stmt):
            statement = self._scopes.parents[statement]
        attempt = self._scopes.parents[statement]
        if isinstance(attempt, ast.With) and _has(attempt.body, statement):
            return _expected_to_fail(attempt, statement)
        if not (isinstance(attempt, ast.Try) and _has(attempt.body, statement)):
            return Guard.NONE
        for handler in attempt.handlers:
            caught = set(_caught(handler))
            if isinstance(handler.body[-1], ast.Raise):
                continue
            if is_keyword and "TypeError" in caught:
                return Guard.OLD_ONLY
            if isinstance(statement, ast.Import | ast.ImportFrom):
                if caught & (_IMPORT_ERRORS | _BROAD_ERRORS):
                    # With no other source for the name, this may only mean that the library is optional.
                    has_source = not all(map(_gives_up, handler.body))
                    return Guard.OLD_ONLY if has_source else Guard.UNKNOWN
            elif caught & {"AttributeError", *_BROAD_ERRORS} and _is_lookup(statement):
                return Guard.OLD_ONLY
            elif caught & {"AttributeError", "TypeError"} and self._is_fallback(attempt, handler):
                return Guard.OLD_ONLY if self._mentions_library(handler.body) else Guard.NONE
        return Guard.NONE

    def _is_fallback(self, attempt: ast.Try, handler: ast.ExceptHandler) -> bool:
        """Whether a handler makes up for a name or keyword that the body of the `try` may not find."""
        if handler not in self._fallbacks:
            caught, body = set(_caught(handler)), attempt.body
            probes = [
                node for node in body if isinstance(node, ast.Import | ast.ImportFrom) or _is_lookup(node)
            ]
            is_probed = caught & {
                "AttributeError",
                *_IMPORT_ERRORS,
                *_BROAD_ERRORS,
            } and self._mentions_library(probes)
            is_tried = caught & {"AttributeError", "TypeError"} and self._mentions_library(body)
            is_telling = is_tried and (all(map(_is_bare_call, body)) or self._differs(body + handler.body))
            self._fallbacks[handler] = bool(is_probed or is_telling)
        return self._fallbacks[handler]

    def _differs(self, block: list[ast.stmt]) -> bool:
        """Whether a block has a library name or keyword that only the new version has."""
        for statement in block:
            for node in walk(statement):
                name = self._scopes.qualified(node.func if isinstance(node, ast.Call) else node)
                if name and name.partition(".")[0] in self._program.catalog.roots:
                    stage = self._program.catalog.home(name)
                    if stage is None or not stage.old or stage.is_new(name, node):
                        return True
        return False

    def _probe_fails(self, attempt: ast.Try) -> bool:
        names = (self._scopes.qualified(node.value) for node in attempt.body if isinstance(node, ast.Expr))
        return any(
            name and (stage := self._program.catalog.home(name)) and stage.lacks(name) for name in names
        )

    def _mentions_library(self, block: list[ast.stmt]) -> bool:
        for node in (node for statement in block for node in walk(statement)):
            match node:
                case ast.ImportFrom(module=name, level=0) | ast.alias(name=name):
                    pass
                case _:
                    name = self._scopes.qualified(node) if isinstance(node, ast.Name) else None
            if name and name.partition(".")[0] in self._program.catalog.roots:
                return True
        return False


def _has(block: object, statement: ast.stmt) -> bool:
    """Whether a statement is in a block, given that it is in one of the blocks of the block's owner."""
    if not (isinstance(block, list) and block):
        return False
    first, last = ((node.lineno, node.col_offset) for node in (block[0], block[-1]))
    return bool(first <= (statement.lineno, statement.col_offset) <= last)


def _caught(handler: ast.ExceptHandler) -> Iterator[str]:
    if handler.type is None:
        yield "BaseException"
    else:
        yield from (node.id for node in walk(handler.type) if isinstance(node, ast.Name))


def _expected_to_fail(block: ast.With, statement: ast.stmt) -> Guard:
    """A lookup or an import under `suppress(...)`, or in a test that the library no longer has the name."""
    for item in block.items:
        match item.context_expr:
            case ast.Call(function, args) if found := _CATCHER.fullmatch((dotted(function) or [""])[-1]):
                caught = {node.id for arg in args for node in walk(arg) if isinstance(node, ast.Name)}
                if isinstance(statement, ast.Import | ast.ImportFrom) and caught & _IMPORT_ERRORS:
                    return Guard.UNKNOWN if found[0] == "suppress" else Guard.OLD_ONLY
                if "AttributeError" in caught and _is_lookup(statement):
                    return Guard.OLD_ONLY
    return Guard.NONE


def _gives_up(statement: ast.stmt) -> bool:
    """`pass`, a warning, or a variable set to None or False."""
    return isinstance(statement, ast.Pass | ast.Expr) or (
        isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Constant)
    )


def _is_lookup(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Assign | ast.Expr | ast.Return) and bool(
        statement.value and dotted(statement.value)
    )


def _is_bare_call(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign(value=ast.Call(function, [], [])) | ast.Expr(ast.Call(function, [], [])):
            return bool(dotted(function))
    return False


def _version_literal(node: ast.expr) -> tuple[int, ...] | None:
    """The numbers of `"1.20"`, `Version("1.20")`, `(1, 20)` or `2`."""
    value = literal_value(node.args[0] if isinstance(node, ast.Call) and len(node.args) == 1 else node)
    if value is UNKNOWN or not isinstance(value, str | int | tuple | list):
        return None
    numbers = re.match(
        r"\d+(\.\d+)*", ".".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
    )
    return tuple(map(int, numbers[0].split("."))) if numbers else None
