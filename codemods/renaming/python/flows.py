"""What a string is for, told from where its value goes."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from codemods.renaming.python.calls import loads, parameter_for, parameters, splatted_into
from codemods.renaming.python.meanings import (
    FUNCTIONS,
    REGISTRARS,
    Foreign,
    Function,
    Meanings,
    Variable,
    last_name,
)
from codemods.renaming.python.modules import Module

_DEPTH = 3
_MESSAGES = re.compile(
    r"\w*(?:Error|Exception|Warning)|assert(?:Raises|Warns)Regexp?|print|warn|warning|info|debug"
    r"|error|exception|critical|fatal|log|vlog|fail|skip|skipIf|skipUnless|skipTest|exit|deprecated|echo"
    r"|log_\w+|print_\w+"
)
_TEXTS = re.compile(r"(?i)(?:\w*_)?(?:doc|docs|docstring|help|usage)_*")
_MESSAGE_KEYWORDS = ("description", "doc", "epilog", "err_msg", "help", "match", "message", "msg", "reason")
_KEY_KEYWORDS = ("default", "key", "name", "name_or_scope", "prefix", "scope", "tag")
_DISPLAYS = ("__repr__", "__str__", "_repr_pretty_", "_repr_html_", "extra_repr")
_FIELD_LISTS = ("__slots__", "_fields", "__match_args__", "__constants__")
_NAMESPACES = ("locals", "globals", "vars", "dir", "__dict__", "namespace", "f_locals", "f_globals")
_PARAMETER_KEYWORDS = ("argnames", "donate_argnames", "static_argnames", "indirect")


class Purpose(Enum):
    MESSAGE = auto()
    ATTRIBUTE = auto()  # Names an attribute of `Role.node`, or of any object.
    VARIABLE = auto()  # Names a variable that is in scope.
    TYPE = auto()  # A quoted annotation.
    FIELDS = auto()  # Creates members.
    KEYWORD = auto()  # Names a parameter of the call `Role.node`, or of any function.
    READS_KEYWORD = auto()  # Takes a keyword out of `**kwargs`.
    MODULE = auto()
    CODE = auto()  # Run as code, or looked up among names.
    OPTION = auto()  # Creates an attribute of parsed options.
    KEY = auto()
    SPLATTED_KEY = auto()  # A key of data that is also passed with `**`.
    OTHER = auto()


@dataclass(frozen=True, slots=True)
class Role:
    purpose: Purpose
    module: Module | None = None
    node: ast.AST | None = None


class Flows:
    def __init__(self, meanings: Meanings) -> None:
        self.meanings = meanings

    def roles(self, module: Module, node: ast.AST, depth: int = 0) -> Iterator[Role]:
        """The uses that a value reaches through containers, variables and the project's own calls."""
        parent = module.scopes.parent(node)
        if not depth and is_annotation(self.meanings, module, node):
            yield Role(Purpose.TYPE)
            return
        match parent:
            case ast.Expr() | ast.Raise():
                yield Role(Purpose.MESSAGE)
            case ast.Assert(msg=message) if message is node:
                yield Role(Purpose.MESSAGE)
            case (
                ast.Tuple()
                | ast.List()
                | ast.Set()
                | ast.IfExp()
                | ast.BoolOp()
                | ast.BinOp()
                | ast.Starred()
            ):
                yield from self.roles(module, parent, depth)
            case ast.FormattedValue() | ast.JoinedStr():
                yield from self.roles(module, parent, depth)
            case ast.Attribute(attr="format" | "split" | "strip" | "join" as method):
                yield from self.roles(module, module.scopes.parent(parent) or parent, depth)
                if method == "split":  # A list of words is not a sentence.
                    yield Role(Purpose.KEY)
            case ast.Dict(keys) if node in keys:
                yield from self._key_roles(module, parent)
            case ast.Subscript(container, index) if index is node:
                yield self._lookup(module, container, node)
            case ast.Compare():
                yield self._comparison(module, parent, node)
            case ast.For(target, iter=values) | ast.comprehension(target, iter=values) if values is node:
                yield from self._through(module, target, depth)
            case ast.Assign([target]) | ast.AnnAssign(target) | ast.AugAssign(target):
                yield from self._through(module, target, depth)
            case ast.keyword(name):
                yield from self._argument(module, module.scopes.parent(parent), name or "**", depth)
            case ast.Call(args=arguments) if node in arguments:
                yield from self._argument(module, parent, arguments.index(node), depth)
            case _:
                yield _other(module, node)

    def _through(self, module: Module, target: ast.expr, depth: int) -> Iterator[Role]:
        name = last_name(target)
        if name == "__all__":
            yield Role(Purpose.VARIABLE)
        elif name in _FIELD_LISTS:
            yield Role(Purpose.FIELDS)
        elif _TEXTS.fullmatch(name):
            yield Role(Purpose.MESSAGE)
        elif name in ("__name__", "__qualname__", "__module__"):
            yield Role(Purpose.CODE)
        elif isinstance(target, ast.Name) and isinstance(
            found := self.meanings.target(module, target), Variable
        ):
            yield from self._reads(found, depth)
        else:
            yield _other(module, target)

    def _reads(self, variable: Variable, depth: int) -> Iterator[Role]:
        reads = list(loads(variable)) if depth < _DEPTH else []
        for node in reads:
            yield from self.roles(variable.module, node, depth + 1)
        if not reads:
            yield Role(Purpose.OTHER)

    def _argument(self, module: Module, call: ast.AST | None, place: int | str, depth: int) -> Iterator[Role]:
        if not isinstance(call, ast.Call):
            yield Role(Purpose.OTHER)
        elif role := self._known_call(module, call, place):
            yield role
        elif last_name(call.func) in ("format", "tuple", "list", "set", "frozenset", "sorted", "dedent", "_"):
            yield from self.roles(module, call, depth)
        elif parameter := self._parameter(module, call, place):
            yield from self._reads(parameter, depth)
            if _is_display(module, call):
                yield Role(Purpose.MESSAGE)
        else:
            yield _other(module, call)

    def _parameter(self, module: Module, call: ast.Call, place: int | str) -> Variable | None:
        if isinstance(place, str):
            found = parameter_for(self.meanings, module, call, place)
            return found if isinstance(found, Variable) and not found.is_member else None
        callee = self.meanings.value(module, call.func)
        if not isinstance(callee, Function) or any(isinstance(arg, ast.Starred) for arg in call.args[:place]):
            return None
        scope, names = callee.module.scopes.inside(callee.node), [p.arg for p in parameters(callee)]
        names = names[names[:1] in (["self"], ["cls"]) :]
        return Variable(callee.module, scope, names[place]) if place < len(names) else None

    def _known_call(self, module: Module, call: ast.Call, place: int | str) -> Role | None:
        name, receiver = last_name(call.func), getattr(call.func, "value", None)
        match name, place:
            case _, "**":
                return Role(Purpose.KEYWORD, module, call)
            case (("getattr" | "hasattr" | "setattr" | "delattr" | "object" | "__setattr__" | "spy"), 1) if (
                name != "__setattr__" or len(call.args) == 3
            ):
                return Role(Purpose.ATTRIBUTE, module, call.args[0])
            case ("attrgetter", int()) | (
                "methodcaller" | "__getattr__" | "__getattribute__" | "__setattr__",
                0,
            ):
                return Role(Purpose.ATTRIBUTE)
            case _, 0 if name in REGISTRARS:
                return Role(Purpose.ATTRIBUTE, module, receiver)
            case (("namedtuple" | "NamedTuple" | "make_dataclass" | "Enum" | "IntEnum"), 1 | "field_names"):
                return Role(Purpose.FIELDS)
            case (
                ("namedtuple" | "NamedTuple" | "make_dataclass" | "Enum" | "IntEnum" | "TypedDict" | "type"),
                0,
            ) | (("TypeVar" | "NewType" | "ParamSpec"), 0):
                return Role(Purpose.VARIABLE)
            case ("cast", 0) | ("TypeVar", _) | ("ForwardRef", 0) if self._is_typing(module, call.func):
                return Role(Purpose.TYPE)
            case ("append" | "extend" | "remove", 0) if receiver and last_name(receiver) == "__all__":
                return Role(Purpose.VARIABLE)
            case (("import_module" | "__import__" | "importorskip" | "find_spec"), 0):
                return Role(Purpose.MODULE)
            case ("eval" | "exec" | "exec_", int()) | ("compile", 0) if name == "exec_" or receiver is None:
                return Role(Purpose.CODE)
            case ("parametrize" | "getfixturevalue", 0) | ("usefixtures", _):
                return Role(Purpose.KEYWORD)
            case ("get" | "pop" | "setdefault", 0) if receiver:
                return self._lookup(module, receiver, call.args[0], name == "pop")
            case ("add_argument" | "add_option", int() | "dest") | ("add_hparam", 0):
                return Role(Purpose.OPTION)
            case ("option" | "argument", int()) if isinstance(
                self.meanings.value(module, call.func), Foreign
            ):
                return Role(Purpose.OPTION)
            case _, 0 if name.startswith("DEFINE_"):
                return Role(Purpose.OPTION)
            case _, str() if place in _PARAMETER_KEYWORDS:
                return Role(Purpose.KEYWORD)
            case _, str() if place in _KEY_KEYWORDS:
                return Role(Purpose.KEY)
        is_message = _MESSAGES.fullmatch(name) or place in _MESSAGE_KEYWORDS
        return Role(Purpose.MESSAGE) if is_message or (name.startswith("DEFINE_") and place != 1) else None

    def _key_roles(self, module: Module, display: ast.Dict) -> Iterator[Role]:
        """A key is data, unless its dictionary becomes keywords or a namespace."""
        roles = list(self.roles(module, display, 1))
        if any(role.purpose is Purpose.CODE for role in roles):
            yield Role(Purpose.CODE)
        elif all(role.purpose is Purpose.KEYWORD for role in roles):
            yield from roles
        else:
            is_splatted = any(role.purpose is Purpose.KEYWORD for role in roles)
            yield Role(Purpose.SPLATTED_KEY if is_splatted else Purpose.KEY)

    def _lookup(self, module: Module, container: ast.expr, node: ast.AST, removes: bool = False) -> Role:
        """The role of a key that is looked up in a container."""
        key = str(getattr(node, "value", "")) if isinstance(node, ast.Constant) else ""
        name = last_name(container.func if isinstance(container, ast.Call) else container)
        if name in _NAMESPACES and not isinstance(container, ast.Name):
            return Role(Purpose.CODE)
        variable = self.meanings.target(module, container) if isinstance(container, ast.Name) else None
        if not isinstance(variable, Variable):
            return Role(Purpose.KEY)
        home, first = variable.module, variable.bindings[0].node
        is_kwargs = first is getattr(home.scopes.parent(first), "kwarg", None)
        calls = [call for node in loads(variable) if (call := splatted_into(home, node))]
        passed = (parameter_for(self.meanings, home, call, key) for call in calls)
        if is_kwargs and (removes or all(isinstance(target, Variable) for target in passed)):
            return Role(Purpose.READS_KEYWORD)
        return Role(Purpose.SPLATTED_KEY if calls else Purpose.KEY)

    def _comparison(self, module: Module, comparison: ast.Compare, node: ast.AST) -> Role:
        other = comparison.comparators[0] if comparison.left is node else comparison.left
        if last_name(other) in ("__name__", "__qualname__", "__module__"):
            return Role(Purpose.CODE)
        if re.match(r"(?:str|repr)\(|\w+\.(?:message|output|err|out)\b", ast.unparse(other)):
            return Role(Purpose.MESSAGE)
        if comparison.left is node and isinstance(comparison.ops[0], ast.In | ast.NotIn):
            role = self._lookup(module, other, node)
            return role if role.purpose is not Purpose.KEY else Role(Purpose.OTHER)
        functions = (n for n in module.scopes.ancestors(node) if isinstance(n, FUNCTIONS))
        if (function := next(functions, None)) and re.fullmatch(r"__[gs]etattr(ibute)?__", function.name):
            return Role(Purpose.CODE)
        return Role(Purpose.OTHER)

    def _is_typing(self, module: Module, node: ast.AST) -> bool:
        value = self.meanings.value(module, node)
        return isinstance(value, Foreign) and value.library.startswith("typing")


def is_annotation(meanings: Meanings, module: Module, node: ast.AST) -> bool:
    """Whether a node stands where a type is expected."""
    for parent in module.scopes.ancestors(node):
        match parent:
            case ast.arg() | ast.AnnAssign() | ast.FunctionDef() | ast.AsyncFunctionDef():
                is_alias = last_name(getattr(parent, "annotation", None) or parent) == "TypeAlias"
                return is_alias or node in (
                    getattr(parent, "annotation", None),
                    getattr(parent, "returns", None),
                )
            case ast.Subscript(generic, index) if index is node:
                value = meanings.value(module, generic)
                library = value.library if isinstance(value, Foreign) else ""
                if last_name(generic) == "Literal" or library == "jaxtyping":
                    return False
                if library.startswith("typing"):
                    return True
            case ast.Tuple(items) if items[0] is not node:
                if last_name(getattr(module.scopes.parent(parent), "value", parent)) == "Annotated":
                    return False
            case ast.Tuple() | ast.List() | ast.BinOp() | ast.Subscript():
                pass
            case _:
                return False
        node = parent
    return False


def _is_display(module: Module, node: ast.AST) -> bool:
    return any(
        isinstance(outer, FUNCTIONS) and outer.name in _DISPLAYS for outer in module.scopes.ancestors(node)
    )


def _other(module: Module, node: ast.AST) -> Role:
    return Role(Purpose.MESSAGE if _is_display(module, node) else Purpose.OTHER)
