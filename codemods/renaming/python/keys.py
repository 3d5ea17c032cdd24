"""Names that outlive the code: keys of checkpoints, of registries and of dictionaries."""

import ast
import re
from collections.abc import Iterator

from codemods.renaming.python.meanings import (
    FUNCTIONS,
    REGISTRARS,
    Class,
    Foreign,
    Function,
    Meanings,
    Variable,
    assigned_value,
    last_name,
)
from codemods.renaming.python.modules import Module
from codemods.renaming.python.outline import Outline

_FRAMEWORKS = frozenset(
    {"equinox", "flax", "haiku", "keras", "lightning", "mxnet", "paddle", "pytorch_lightning", "sonnet"}
    | {"tensorflow", "tf_keras", "torch", "transformers"}
)
_LAYER = re.compile(
    r"Module|Layer|Model|Sequential|Block|Cell|Trackable|Checkpoint|\.nn\.|\.layers\.|\.linen\."
)
_NAMED_AFTER_CLASS = re.compile(
    r"flax\.(?!nnx)|haiku\.|sonnet\.|tensorflow\.(?:compat\.v1\.|python\.)?layers\."
)
_QUANTITY = re.compile(
    r"(?:^|_)(?:n|num|is|has|use)_|(?:^|_)(?:axis|axes|count|depth|dims?|index|length|mode|name|shape|size)$"
)
_OWN_LOOKUP = re.compile(r"""getattr\((?:self|cls), *[^\s'"]""")
_PLAIN_TYPES = ("bool", "float", "int", "len", "str")
_PLAIN_KEYWORDS = ("axis", "axes", "dim", "dims")


def key_reason(meanings: Meanings, outline: Outline, variable: Variable) -> str | None:
    """Why data elsewhere may spell the variable's name, if it may."""
    module, owner = variable.module, variable.scope.node
    for binding in variable.bindings:
        for registrar in filter(_registers_by_name, getattr(binding.node, "decorator_list", ())):
            return f"is registered under its own name by @{ast.unparse(registrar)}"
        if isinstance(binding.node, ast.ClassDef):
            bases = _library_bases(meanings, Class(module, binding.node))
            if base := next((base for base in bases if _NAMED_AFTER_CLASS.match(base.dotted)), None):
                return f"names the variables of its layers in checkpoints, as a subclass of {base.dotted}"
    if not isinstance(owner, ast.ClassDef):
        return None
    cls = Class(module, owner)
    if any(base.dotted.endswith(".TypedDict") for base in _library_bases(meanings, cls)):
        return "is a key of a TypedDict, and so stands in data"
    if kinds := _enum_bases(meanings, cls, variable):
        if owner.name in outline.indexed:
            return f"may be looked up by its name, as in `{owner.name}[...]`"
        values = (assigned_value(module, binding.target) for binding in variable.bindings)
        if "enum.StrEnum" in kinds and any(isinstance(value, ast.Call) for value in values):
            return "gives its name to its value, which may stand in data"
    if _is_layer(meanings, cls) and _may_hold_weights(meanings, cls, variable):
        return f"may hold a layer or parameter of {owner.name}, so it is a key in checkpoints"
    return None


def lookup_keys(meanings: Meanings, outline: Outline, variable: Variable) -> Iterator[str]:
    """The strings by which the code may find a definition at run time."""
    name, owner = variable.name, variable.scope.node
    cls = Class(variable.module, owner) if isinstance(owner, ast.ClassDef) else None
    if cls and _enum_bases(meanings, cls, variable):
        yield name
    is_callable = any(isinstance(each.node, (*FUNCTIONS, ast.ClassDef)) for each in variable.bindings)
    if not (is_callable and (cls or isinstance(owner, ast.Module))):
        return
    bases = (base for base in meanings.ancestors(cls) if isinstance(base, Class)) if cls else ()
    if any(_OWN_LOOKUP.search(base.module.unit.text) for base in bases) if cls else outline.looks_up_by_name:
        yield name
    for head, tail in sorted(outline.affixes):
        if name.startswith(head) and name.endswith(tail):
            yield name.removeprefix(head).removesuffix(tail)


def _enum_bases(meanings: Meanings, cls: Class, variable: Variable) -> list[str]:
    """Empty unless the variable is a member of an enumeration."""
    is_assigned = any(isinstance(binding.node, ast.Assign) for binding in variable.bindings)
    return [base.dotted for base in _library_bases(meanings, cls) if is_assigned and base.library == "enum"]


def is_called_with_mapping(parameter: Variable, splatted: set[str]) -> bool:
    """Whether a parameter or field belongs to something that is built from a config, or called with `**`."""
    scope = parameter.scope
    if getattr(scope.node, "name", "") == "__init__" and scope.parent:
        scope = scope.parent
    is_class = isinstance(scope.node, ast.ClassDef)
    if is_class and ("cls" in splatted or {"get_config", "from_config"} & scope.names.keys()):
        return True
    return getattr(scope.node, "name", "") in splatted


def _registers_by_name(decorator: ast.expr) -> bool:
    """`@register_model` and `@MODELS.register()` take the name; `@register("x")` is given one."""
    if isinstance(decorator, ast.Call):
        if decorator.args or any(keyword.arg == "name" for keyword in decorator.keywords):
            return False
        decorator = decorator.func
    name = last_name(decorator)
    # `functools.singledispatch`, `atexit` and abstract classes have a bare `register` that takes no name.
    is_registry = name != "register" or "regist" in ast.unparse(decorator).lower().removesuffix("register")
    return name.startswith("register") and "pytree" not in name and is_registry


def _library_bases(meanings: Meanings, cls: Class) -> list[Foreign]:
    return [base for base in meanings.ancestors(cls) if isinstance(base, Foreign)]


def _is_layer(meanings: Meanings, cls: Class) -> bool:
    return any(
        base.library in _FRAMEWORKS and _LAYER.search(base.dotted) for base in _library_bases(meanings, cls)
    )


def _may_hold_weights(meanings: Meanings, cls: Class, variable: Variable) -> bool:
    module, is_unknown = cls.module, False
    for store in meanings.stores(variable):
        parent = module.scopes.parent(store)
        if isinstance(parent, ast.Call) and last_name(parent.func) in REGISTRARS:
            return True
        value = assigned_value(module, store)
        holds = False if isinstance(parent, ast.AugAssign) else _holds_weights(meanings, module, value)
        if holds:
            return True
        is_unknown |= holds is None
    return is_unknown and not _QUANTITY.search(variable.name) and not _is_used_as_setting(cls, variable.name)


def _holds_weights(meanings: Meanings, module: Module, node: ast.expr | None, depth: int = 0) -> bool | None:
    """None if the expression does not show it."""
    parts: list[ast.expr | None]
    match node:
        case ast.Constant() | ast.Compare() | ast.JoinedStr() | ast.Lambda() | ast.UnaryOp():
            return False
        case ast.List([]) | ast.Dict([]):  # Keras tracks the layers that are appended later.
            return None
        case ast.BinOp(left, _, right):
            return any(_holds_weights(meanings, module, part, depth) for part in (left, right))
        case ast.List(items) | ast.Tuple(items) | ast.BoolOp(values=items) | ast.Dict(values=items):
            parts = list(items)
        case ast.IfExp(_, body, orelse):
            parts = [body, orelse]
        case ast.ListComp(item) | ast.DictComp(value=item):
            parts = [item]
        case ast.Call(function):
            return _makes_weights(meanings, module, function)
        case ast.Name() if depth < 3 and (bindings := module.scopes.bindings(node)):
            parameter = bindings[0].node
            if isinstance(parameter, ast.arg) and len(bindings) == 1:
                return False if _is_plain_parameter(module, parameter) else None
            parts = [assigned_value(module, binding.target) for binding in bindings]
        case _:
            return None
    answers = {_holds_weights(meanings, module, part, depth + 1) for part in parts}
    return True if True in answers else None if None in answers else False


def _makes_weights(meanings: Meanings, module: Module, function: ast.expr) -> bool | None:
    if last_name(function) in ("add_weight", "add_variable", "create_parameter", "param", "variable"):
        return True
    match meanings.value(module, function):
        case Class() as cls:
            return _is_layer(meanings, cls) or (None if None in meanings.ancestors(cls) else False)
        case Foreign(path, made=False) as foreign if foreign.library in _FRAMEWORKS:
            return True if _LAYER.search(path) or re.search("Parameter|[vV]ariable", path) else None
        case Foreign(path, made=False) if path.startswith(("math.", "numpy.")) or path[9:] in _PLAIN_TYPES:
            return False
        case Function():
            return True
    return None


def _is_plain_parameter(module: Module, parameter: ast.arg) -> bool:
    if parameter.annotation and last_name(parameter.annotation) in _PLAIN_TYPES:
        return True
    arguments = module.scopes.parent(parameter)
    assert isinstance(arguments, ast.arguments)
    positional = reversed([*arguments.posonlyargs, *arguments.args])
    defaults: dict[ast.arg, ast.expr | None] = dict(
        zip(positional, reversed(arguments.defaults), strict=False)
    )
    default = (defaults | dict(zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True))).get(parameter)
    return isinstance(default, ast.UnaryOp) or (
        isinstance(default, ast.Constant) and default.value is not None
    )


def _is_used_as_setting(cls: Class, name: str) -> bool:
    """Whether some use of the attribute would make no sense for a layer or a tensor."""
    for node in ast.walk(cls.node):
        if isinstance(node, ast.Attribute) and node.attr == name:
            match cls.module.scopes.parent(node):
                case ast.Call(ast.Name("range")) | ast.Slice():
                    return True
                case ast.keyword(keyword) if keyword in _PLAIN_KEYWORDS:
                    return True
                case ast.Compare(comparators=[ast.Constant(str())]):
                    return True
    return False
