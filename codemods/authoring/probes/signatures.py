"""The parameters of a callable, from `inspect`, stub files or its docstring.

A signature is a list of parameters as Python spells them: `a`, `axis=None`, `/`, `*`, `*args`, `**options`.
A default that is not a literal is written `...`.
"""

import ast
import inspect
import math
import os
import re
import sys
import time
from typing import Any

_DOCUMENTED = re.compile(r"(\*{0,2})(?:[\w.]+ )?([A-Za-z_]\w*)\s*(?::[^=]*)?(?:=(.*))?", re.DOTALL)


def literal(value: Any) -> "str | None":
    """Source text for a plain value, unless it is long or may be a path, an address or the time."""
    kind = type(value)
    if kind in (int, float) and time.time() - 3600 < value <= time.time():
        return None
    if kind is float:
        return None if math.isnan(value) else repr(value).replace("inf", "1e999")
    if value is None or kind in (bool, int):
        return repr(value)
    if kind is str:
        return ascii(value) if len(value) <= 60 and not re.search(r"[/\\]\w|0x[0-9a-f]{6}", value) else None
    if kind in (tuple, list) and len(value) <= 8:
        items = [literal(item) for item in value]
        if None not in items:
            text = ", ".join(map(str, items))
            return f"[{text}]" if kind is list else f"({text}{',' * (len(value) == 1)})"
    return None


def inspected(function: Any) -> "list[str] | None":
    try:
        parameters = inspect.signature(function).parameters.values()
    except Exception:
        return None
    spelled: list[str] = []
    starred = False
    for parameter in parameters:
        kind = parameter.kind
        if kind == parameter.KEYWORD_ONLY and not starred:
            spelled.append("*")
        starred = starred or kind in (parameter.KEYWORD_ONLY, parameter.VAR_POSITIONAL)
        stars = "*" * (kind == parameter.VAR_POSITIONAL) + "**" * (kind == parameter.VAR_KEYWORD)
        default = "" if parameter.default is parameter.empty else "=" + (literal(parameter.default) or "...")
        spelled.append(stars + parameter.name + default)
    positional_only = sum(parameter.kind == parameter.POSITIONAL_ONLY for parameter in parameters)
    if positional_only:
        spelled.insert(positional_only, "/")
    return spelled


def is_native(function: Any) -> bool:
    """Whether C code parses the arguments, so that the advertised signature may be incomplete."""
    inner = inspect.unwrap(function)
    if inspect.isfunction(inner) and "__signature__" in vars(inner):  # a shim that passes everything on
        return bool(inner.__code__.co_flags & inspect.CO_VARKEYWORDS)
    return type(inner) in (type(len), type(str.join))


def wrapper_keywords(function: Any) -> "list[str]":
    """Words that a function's decorators hold. A decorator may take them as keywords the signature lacks."""
    words: set[str] = set()

    def collect(value: Any, depth: int) -> None:
        if isinstance(value, str):
            if re.fullmatch(r"[a-z]\w*", value):
                words.add(value)
        elif depth and type(value) in (list, tuple, set, frozenset, dict) and len(value) < 30:
            for item in [*value, *(value.values() if isinstance(value, dict) else ())]:
                collect(item, depth - 1)
        elif depth and callable(value) and not (inspect.isroutine(value) or inspect.isclass(value)):
            collect(getattr(value, "__dict__", None), depth)

    if inspect.isclass(function):
        function = function.__init__
    while inspect.isfunction(function) and hasattr(function, "__wrapped__"):
        if function.__code__.co_flags & inspect.CO_VARKEYWORDS:
            collect(function.__code__.co_consts, 2)
            for cell in function.__closure__ or ():
                try:
                    collect(cell.cell_contents, 3)
                except ValueError:  # the cell is empty
                    continue
        function = function.__wrapped__
    return sorted(words)


def _default(source: "str | ast.expr") -> str:
    try:
        return "=" + (literal(ast.literal_eval(source)) or "...")
    except (ValueError, SyntaxError, TypeError):
        return "=..."


def documented(function: Any, is_method: bool) -> "list[list[str]]":
    """The signature that opens a C function's docstring, as in `a.ptp(axis=None[, out])`."""
    text, name = getattr(function, "__doc__", None), getattr(function, "__name__", None)
    if not isinstance(text, str) or not isinstance(name, str):
        return []
    opening = re.match(r"\s*(?:\w+\.)*(\w+)\(", text)
    if not opening or not ("_" + name).endswith("_" + opening.group(1)):
        return []
    pieces, depth, optional_from = [""], 0, len(text)
    for character in text[opening.end() :]:
        in_value = bool(re.search(r"=\s*$|:[^=]*$", pieces[-1]))
        if character == ")" and not depth:
            break
        if character == "[" and not depth and not in_value:
            optional_from = min(optional_from, len(pieces) - (not pieces[-1].strip()))
        elif character == "," and not depth:
            pieces.append("")
        elif character != "]" or depth:
            depth += (character in "([{") - (character in ")]}")
            pieces[-1] += character
    spelled = []
    for index, piece in enumerate(piece.strip().replace("\\", "") for piece in pieces):
        parameter = _DOCUMENTED.fullmatch(piece)
        if parameter:
            stars, word, default = parameter.groups()
            optional = "=..." * (index >= optional_from and not stars)
            spelled.append(stars + word + (_default(default.strip()) if default else optional))
        elif piece in ("*", "/"):
            spelled.append(piece)
        elif piece:
            return []
    return [["self", *spelled] if is_method and spelled[:1] != ["self"] else spelled]


def _declared(arguments: ast.arguments) -> "list[str]":
    positional_only = getattr(arguments, "posonlyargs", [])
    spelled = [argument.arg for argument in positional_only + arguments.args]
    for index, default in enumerate(arguments.defaults, len(spelled) - len(arguments.defaults)):
        spelled[index] += _default(default)
    if positional_only:
        spelled.insert(len(positional_only), "/")
    if arguments.vararg or arguments.kwonlyargs:
        spelled.append("*" + (arguments.vararg.arg if arguments.vararg else ""))
    for index, keyword_default in enumerate(arguments.kw_defaults):
        spelled.append(
            arguments.kwonlyargs[index].arg + (_default(keyword_default) if keyword_default else "")
        )
    return spelled + (["**" + arguments.kwarg.arg] if arguments.kwarg else [])


class Stubs:
    """The overloads that a package's `.pyi` files declare for objects that are loaded."""

    def __init__(self, package: Any) -> None:
        self._overloads: dict[int, tuple[Any, str, list[list[str]]]] = {}
        for top in list(getattr(package, "__path__", ()))[:1]:
            for folder, _, files in sorted(os.walk(top)):
                for file in sorted(file for file in files if file.endswith(".pyi")):
                    path = os.path.join(folder, file)
                    parts = os.path.relpath(path, top)[: -len(".pyi")].split(os.sep)
                    self._read(path, package, [part for part in parts if part != "__init__"])

    def overloads(self, function: Any) -> "list[list[str]]":
        return self._overloads[id(function)][2] if id(function) in self._overloads else []

    def _read(self, path: str, owner: Any, parts: "list[str]") -> None:
        for part in parts:
            loaded = sys.modules.get(f"{getattr(owner, '__name__', '')}.{part}")
            owner = loaded or getattr(owner, "__dict__", {}).get(part)
        if owner is not None:
            try:
                with open(path, "rb") as file:
                    body = ast.parse(file.read()).body
            except SyntaxError:  # stubs may use newer syntax than the interpreter that they are installed in
                return
            self._declare(path, owner, body)

    def _declare(self, path: str, owner: Any, body: "list[ast.stmt]") -> None:
        for node in body:
            if not isinstance(node, (ast.ClassDef, ast.FunctionDef)) or node.name not in dir(owner):
                continue
            member = getattr(owner, node.name, None)
            if isinstance(node, ast.ClassDef):
                self._declare(path, member, node.body)
            elif callable(member):
                _, first_path, overloads = self._overloads.setdefault(id(member), (member, path, []))
                if path == first_path and _declared(node.args) not in overloads:
                    overloads.append(_declared(node.args))
