"""The Python syntax inside rules: signatures, replacements and conditions. It is parsed, never run."""

import ast
import builtins
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from inspect import Parameter, Signature

from codemods.errors import UsageError
from codemods.rulebook.rules import Replacement, Rule, api_of, is_method
from codemods.syntax.nodes import dotted

RESULT_PREDICATES = frozenset({"only_read", "is_stored", "is_discarded", "is_tested", "is_taken_apart"})
ORIGIN_PREDICATES = frozenset({"made_by", "stems_from", "ends_with"})
PREDICATES = (
    RESULT_PREDICATES
    | ORIGIN_PREDICATES
    | frozenset(
        {
            "passed",
            "by_keyword",
            "literal",
            "is_int",
            "is_number",
            "is_bool",
            "is_string",
            "is_list",
            "is_tensor",
            "is_concrete",
            "is_placeholder",
            "is_symbolic",
            "lists_variables",
            "may_be_list",
            "has_suffix",
            "is_iterator",
            "is_generator",
            "file_uses",
            "surely",
        }
    )
)
HELPERS = frozenset({"always", "flagged", "subscript"})
_NICKNAMES = frozenset({"np", "tf", "jnp", "K", "F", "nn", "fluid"})
_CONDITION_NODES = (
    *(
        ast.BoolOp,
        ast.UnaryOp,
        ast.Compare,
        ast.Call,
        ast.Name,
        ast.Attribute,
        ast.Constant,
        ast.Tuple,
        ast.List,
    ),
    *(ast.Subscript, ast.boolop, ast.cmpop, ast.Not, ast.USub, ast.Load),
)
_BANNED = (ast.NamedExpr, ast.Await, ast.Yield, ast.YieldFrom, ast.JoinedStr)


@dataclass(frozen=True, slots=True)
class Pattern:
    """A parsed `old`. The defaults in `signature` are `ast` nodes; operands count as parameters."""

    name: str
    signature: Signature | None = None
    operator: type[ast.AST] | None = None
    is_method: bool = False


@cache
def parse_pattern(old: str) -> Pattern:
    name = api_of(old)
    if name is None:
        match parse_expression(old):
            case ast.BinOp(ast.Name(left), op, ast.Name(right)) | ast.Compare(
                ast.Name(left), [op], [ast.Name(right)]
            ) if left != right:
                operands = [Parameter(operand, Parameter.POSITIONAL_ONLY) for operand in (left, right)]
                return Pattern(old, Signature(operands), type(op))
        raise UsageError(f"{old!r} is not a dotted name, a signature or an operator between two names")
    if "(" not in old:
        return Pattern(name)
    try:
        match ast.parse(f"def f{old[old.index('(') :]}: pass").body:
            case [ast.FunctionDef(args=args, body=[ast.Pass()], returns=None)]:
                return Pattern(name, Signature(list(_parameters(args))), is_method=is_method(old))
    except (SyntaxError, ValueError) as error:
        raise UsageError(f"{old!r} is not a valid signature: {error.args[0]}") from None
    raise UsageError(f"{old!r} is not a valid signature")


def _parameters(args: ast.arguments) -> Iterator[Parameter]:
    positional = [*args.posonlyargs, *args.args]
    defaults = [Parameter.empty] * (len(positional) - len(args.defaults)) + args.defaults
    for arg, default in zip(positional, defaults, strict=True):
        kind = Parameter.POSITIONAL_ONLY if arg in args.posonlyargs else Parameter.POSITIONAL_OR_KEYWORD
        yield Parameter(arg.arg, kind, default=default)
    if args.vararg:
        yield Parameter(args.vararg.arg, Parameter.VAR_POSITIONAL)
    for arg, value in zip(args.kwonlyargs, args.kw_defaults, strict=True):
        yield Parameter(arg.arg, Parameter.KEYWORD_ONLY, default=value or Parameter.empty)
    if args.kwarg:
        yield Parameter(args.kwarg.arg, Parameter.VAR_KEYWORD)


@cache
def parse_expression(text: str) -> ast.expr:
    """The shared tree of a replacement or condition. Callers copy it and never change it."""
    try:
        return ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError) as error:
        raise UsageError(f"{text!r} is not a Python expression: {error.args[0]}") from None


def parse_template(text: str, pattern: Pattern) -> ast.expr:
    return parse_expression(text.replace("$name", pattern.name.rpartition(".")[2]))


def local_names(template: ast.AST) -> set[str]:
    """The names that lambdas and comprehensions of a template bind."""
    nodes = list(ast.walk(template))
    stored = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return stored | {node.arg for node in nodes if isinstance(node, ast.arg)}


def check_rule(rule: Rule) -> None:
    """Raise a `UsageError` that gives the cause, if the patterns of a rule do not parse or do not fit."""
    for old in rule.old:
        pattern = parse_pattern(old)
        names = list(pattern.signature.parameters) if pattern.signature else ["self"] * rule.attribute
        conditions = [text for text in (rule.when, rule.unless, rule.surely_old) if text]
        if (conditions or rule.fields) and not pattern.signature:
            raise UsageError(f"conditions and `fields` need a signature, and {old!r} has none")
        if rule.attribute and "(" in old:
            raise UsageError("an attribute has no signature")
        if rule.distinctive and not (rule.attribute or pattern.is_method):
            raise UsageError(
                f"`distinctive` is for methods and attributes; {old!r} does not start with `self`"
            )
        for name in rule.drop:
            if pattern.signature and name not in names and not _takes_any_keyword(pattern.signature):
                raise UsageError(f"`drop` has {name!r}, which is not a parameter of {old!r}")
        for condition in conditions:
            _check_condition(condition, names)
        for replacement in (*rule.new, *(each for _, several in rule.results for each in several)):
            _check_replacement(replacement, pattern, names, rule)


def _takes_any_keyword(signature: Signature) -> bool:
    return any(parameter.kind is Parameter.VAR_KEYWORD for parameter in signature.parameters.values())


def _check_replacement(replacement: Replacement, pattern: Pattern, names: list[str], rule: Rule) -> None:
    template = parse_template(replacement.text, pattern)
    if not (isinstance(template, ast.Name) and not names):
        _check_template(template, replacement.text, names)
    if replacement.when:
        _check_condition(replacement.when, names)
    for field, text in replacement.then:
        if field not in rule.fields:
            raise UsageError(f"`then` has {field!r}, which is not in `fields`")
        _check_template(parse_expression(text), text, [field])
    for parameter in pattern.signature.parameters.values() if pattern.signature else ():
        if parameter.kind is Parameter.VAR_KEYWORD:
            nodes = list(ast.walk(template))
            spread = [node.value for node in nodes if isinstance(node, ast.keyword) and node.arg is None]
            if any(isinstance(n, ast.Name) and n.id == parameter.name and n not in spread for n in nodes):
                raise UsageError(
                    f"{replacement.text!r} must pass {parameter.name!r} on as **{parameter.name}"
                )


def _check_template(template: ast.expr, text: str, parameters: Collection[str]) -> None:
    known = {*parameters, *local_names(template)}
    owners = {node.value for node in ast.walk(template) if isinstance(node, ast.Attribute)}
    for node in ast.walk(template):
        if isinstance(node, _BANNED):
            raise UsageError(f"{text!r} uses {type(node).__name__}, which a replacement may not")
        if (
            isinstance(node, ast.Call)
            and isinstance(node.func, ast.Name)
            and node.func.id in HELPERS | PREDICATES
        ):
            _check_helper_call(node, text, parameters)
            owners.update(node.args[1:])
        elif isinstance(node, ast.Name) and node.id not in known:
            if node in owners and node.id in _NICKNAMES:
                raise UsageError(
                    f"{text!r} uses the alias {node.id!r}; write the full name, as in `numpy.isin`"
                )
            if node not in owners and node.id not in HELPERS | PREDICATES and not hasattr(builtins, node.id):
                raise UsageError(f"{text!r} uses {node.id!r}, which is not a parameter of `old`")


def _check_helper_call(call: ast.Call, text: str, parameters: Collection[str]) -> None:
    match call:
        case ast.Call(ast.Name("always" | "surely"), [_], []):
            return
        case ast.Call(ast.Name(function), [ast.Name(name), origin], []) if (
            function in ORIGIN_PREDICATES and name in parameters and dotted(origin)
        ):
            return
        case ast.Call(ast.Name(function)) if function in ORIGIN_PREDICATES:
            raise UsageError(f"in {text!r}, {function}() takes a parameter of `old` and a module or name")
        case ast.Call(ast.Name("has_suffix"), [ast.Name(name), ast.Constant(str())], []) if (
            name in parameters
        ):
            return
        case ast.Call(ast.Name("has_suffix")):
            raise UsageError(f"in {text!r}, has_suffix() takes a parameter of `old` and a string")
        case ast.Call(ast.Name("file_uses"), args, keywords):
            if len(args) == 1 and len(dotted(args[0]) or ()) > 1 and not keywords:
                return
            raise UsageError(f"in {text!r}, file_uses() takes one dotted name")
        case ast.Call(ast.Name(function), args, keywords) if function in RESULT_PREDICATES:
            if not (args or keywords):
                return
            raise UsageError(f"in {text!r}, {function}() takes no argument")
        case ast.Call(args=[ast.Name(name)], keywords=[]) if name in parameters:
            return
    raise UsageError(f"in {text!r}, {ast.unparse(call.func)}() takes one parameter of `old`")


def _check_condition(text: str, parameters: Collection[str]) -> None:
    condition = parse_expression(text)
    for node in ast.walk(condition):
        if not isinstance(node, _CONDITION_NODES) or (isinstance(node, ast.Attribute) and not dotted(node)):
            raise UsageError(
                f"the condition {text!r} uses {type(node).__name__}, which conditions do not have"
            )
        if isinstance(node, ast.Call):
            if (name := ast.unparse(node.func)) not in PREDICATES | {"len"}:
                raise UsageError(
                    f"{text!r} calls {name!r}; conditions have len, {', '.join(sorted(PREDICATES))}"
                )
            _check_helper_call(node, text, parameters)
    _check_template(condition, text, parameters)
