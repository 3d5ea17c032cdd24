"""Read the call templates in evidence/calls/, and draw seeded calls from them."""

import ast
import builtins
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path
from random import Random
from types import CodeType
from typing import Any

from codemods.authoring.trials import USUAL_IMPORTS, Tensor, Trial
from codemods.errors import UsageError
from codemods.syntax.nodes import bound_name, imported_name
from evidence.environments import VERSIONS
from evidence.generators import WORDS, Words

CALLS = Path(__file__).with_name("calls")
_CHOICES = re.compile(r"\{([^{}|]*(?:\|[^{}|]*)+)\}")
# What a name means unless the template defines it. Any other single letter is a size.
_DEFAULTS = {
    "d": "'any'",
    "x": "t()",
    "y": "partner(x)",
    "z": "partner(x)",
    "xs": "several(x)",
    "B": "shape(0, 2)",
    "S": "shape()",
}
_PREFIXES = {
    bound_name(alias): imported_name(statement, alias)
    for statement in ast.parse("\n".join(USUAL_IMPORTS.values())).body
    if isinstance(statement, ast.Import | ast.ImportFrom)
    for alias in statement.names
}


@dataclass(frozen=True, slots=True)
class Template:
    """One call, after its `{a|b}` choices are spread out. With no `versions` it is for all."""

    place: str
    versions: tuple[str, ...]
    call: str
    definitions: tuple[tuple[str, str], ...]

    @property
    def head(self) -> str:
        """The call up to its arguments, with the library's name in full."""
        root, dot, rest = self.call.partition("(")[0].partition(".")
        return _PREFIXES.get(root, root) + dot + rest or self.call

    def draw(self, library: str, version: str, seed: int) -> Trial:
        """The same seed gives the same call, whatever else the file holds."""
        scope = _Scope(
            Random(f"{self.call}{self.definitions}{seed}"), library, version, dict(self.definitions)
        )
        filler = _Filler(scope)
        try:
            code = ast.unparse(filler.visit(ast.parse(self.call, mode="eval")))
        except Exception as error:  # a template is a program, and may fail in any way
            raise UsageError(f"{self.place}: {type(error).__name__}: {error}") from error
        return Trial(code, filler.inputs)


@cache
def _compiled(source: str) -> CodeType:
    return compile(source, "<template>", "eval")


class _Scope(dict[str, Any]):
    """The variables of one call. Each is drawn when it is first used."""

    def __init__(self, random: Random, library: str, version: str, definitions: dict[str, str]) -> None:
        self.words = Words(random, library, version, self)
        self._definitions = _DEFAULTS | definitions

    def defines(self, name: str) -> bool:
        return name in self._definitions or len(name) == 1

    def __missing__(self, name: str) -> Any:
        if name in WORDS:
            return getattr(self.words, name)
        if not self.defines(name):
            raise KeyError(name)
        value = self[name] = eval(_compiled(self._definitions.get(name, "size()")), self)
        return value


class _Filler(ast.NodeTransformer):
    """Replaces words and variables with what they draw: literals in place, and tensors as named inputs."""

    def __init__(self, scope: _Scope) -> None:
        self._scope = scope
        self.inputs: dict[str, object] = {}

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id in _PREFIXES:
            return ast.Name(_PREFIXES[node.id])
        if node.id in ("flag", "scalar"):
            return self._place(self._scope[node.id]())
        if self._scope.defines(node.id):
            return self._place(self._scope[node.id], node.id)
        if node.id not in VERSIONS and not hasattr(builtins, node.id) and node.id != "math":
            raise NameError(f"{node.id!r} is not defined")
        return node

    def visit_keyword(self, node: ast.keyword) -> ast.AST | None:
        # An `opt` that is left out takes its keyword with it.
        value = self.visit(node.value)
        return value and ast.keyword(node.arg, value)

    def visit_Call(self, node: ast.Call) -> ast.AST | None:
        match node:
            case ast.Call(ast.Name("opt"), [argument]):
                return self.visit(argument) if self._scope.words.flag() else None
            case ast.Call(ast.Name("one"), choices):
                chosen: ast.AST | None = self.visit(self._scope.words.one(*choices))
                return chosen
            case ast.Call(ast.Name(word)) if word in WORDS:
                return self._place(eval(_compiled(ast.unparse(node)), self._scope))
        return self.generic_visit(node)

    def _place(self, value: object, name: str | None = None) -> ast.expr:
        if isinstance(value, Tensor):
            name = name or f"t{len(self.inputs)}"
            self.inputs[name] = value
            return ast.Name(name)
        if isinstance(value, list | tuple):
            items = [self._place(item, name and f"{name}{index}") for index, item in enumerate(value)]
            return ast.List(items) if isinstance(value, list) else ast.Tuple(items)
        return ast.parse(repr(value), mode="eval").body


def parse_templates(text: str, source: str) -> Iterator[Template]:
    """An indented line continues the one before it."""
    for entry in re.finditer(r"^[^\s#].*(\n[ \t]+\S.*)*", text, re.MULTILINE):
        place = f"{source}:{text.count(chr(10), 0, entry.start()) + 1}"
        line = " ".join(part.partition(" #")[0].strip() for part in entry[0].splitlines())
        tag, _, rest = line.partition(" ") if line.startswith("@") else ("", "", line)
        pieces = _CHOICES.split(rest)
        for chosen in product(
            *(piece.split("|") if index % 2 else [piece] for index, piece in enumerate(pieces))
        ):
            call, *clauses = "".join(
                piece.strip() if index % 2 else piece for index, piece in enumerate(chosen)
            ).split(";")
            definitions = tuple(
                (name.strip(), value.strip()) for name, _, value in (each.partition("=") for each in clauses)
            )
            for name, _ in definitions:
                if not name.isidentifier() or name in WORDS or name in _PREFIXES:
                    raise UsageError(f"{place}: {name!r} cannot be defined")
            yield Template(place, tuple(filter(None, tag[1:].split(","))), call.strip(), definitions)


def load_templates(library: str, version: str) -> list[Template]:
    path = CALLS / f"{library}.txt"
    templates = (
        list(parse_templates(path.read_text(), f"evidence/calls/{path.name}")) if path.exists() else []
    )
    for template in templates:
        if unknown := set(template.versions).difference(VERSIONS[library]):
            raise UsageError(f"{template.place}: {library} has no version {unknown.pop()} to run on")
    return [template for template in templates if version in (template.versions or [version])]
