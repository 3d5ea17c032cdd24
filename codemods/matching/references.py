"""Where a program imports the libraries of a run, and where it refers to them."""

import ast
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

from codemods.errors import SourceError
from codemods.matching.catalog import Catalog
from codemods.matching.options import Options
from codemods.matching.origins import chosen_library
from codemods.rulebook.rules import RuleFile
from codemods.syntax.nodes import (
    bound_name,
    dotted,
    imported_name,
    is_standard,
    is_under,
    joined,
    prefixes,
    source_module,
)
from codemods.syntax.parsing import locate_fields, parse, parse_in_place
from codemods.syntax.scopes import Binding, Scopes
from codemods.syntax.source import Source

_MOST_BINDINGS = 8
_NO_NAME = "__no_such_name__"
_GENERIC = re.compile(
    r"(?:typing|typing_extensions|collections\.abc|numpy\.typing)\.(?!Literal)\w+"
    r"|builtins\.(?:dict|frozenset|list|set|tuple|type)"
)
_TYPE_ARGUMENTS = {
    **dict.fromkeys(("cast", "ForwardRef"), slice(1)),
    **dict.fromkeys(("TypeVar", "NewType", "TypeAliasType", "assert_type"), slice(1, None)),
}
_WORD = re.compile(r"\w+")
_PLAIN_STRING = re.compile(r"""("{3}|'{3}|["'])([^\\]*)\1""")


@dataclass(slots=True, eq=False)
class Import:
    """One name in an import statement. For a star import, `name` is the module."""

    statement: ast.Import | ast.ImportFrom
    alias: ast.alias
    name: str

    @property
    def is_star(self) -> bool:
        return self.alias.name == "*"

    @property
    def binds_package(self) -> bool:
        """`import a.b` binds `a`, not the module that it names."""
        return isinstance(self.statement, ast.Import) and not self.alias.asname

    @property
    def binds_parent(self) -> bool:
        return self.binds_package and "." in self.name


@dataclass(slots=True, eq=False)
class Reference:
    """A library name as it is written: `chain` is the variable, then each attribute that is read from it."""

    chain: list[ast.expr]
    root: ast.Name
    bindings: Sequence[Binding]
    name: str
    is_ambiguous: bool = False


class Program:
    """One parsed program, seen through the catalog of a run."""

    def __init__(self, text: str, catalog: Catalog, options: Options) -> None:
        self.source = Source(text)
        self.tree = parse(text)
        self.catalog = catalog
        self.options = options
        self.origin = options.project.origin
        self.scopes = Scopes(self.tree, self._provides, lambda name: catalog.unaliased(self.origin(name)))
        found = self.scopes.statements_of(ast.Import, ast.ImportFrom)
        self.imports = [
            Import(statement, alias, self.absolute(_name_of(statement, alias)))
            for statement in sorted(found, key=lambda node: (node.lineno, node.col_offset))
            for alias in statement.names
        ]
        self.evidence: set[str] = set()  # The names for which `mentions` has answered yes.
        self._by_alias: dict[ast.AST, Import] = {each.alias: each for each in self.imports}
        self._repeats: dict[Binding, bool] = {}
        self._placed: set[ast.JoinedStr] = set()

    def release(self) -> None:
        """Free the syntax tree. Nothing may use the program afterwards."""
        self.tree.body.clear()
        self.scopes.release()
        vars(self).clear()

    @cached_property
    def references(self) -> list[Reference]:
        """Every read of a variable that may lead to a library, in source order."""
        words = self._variables()
        has_star = any(each.is_star and self._may_lead(each.name) for each in self.imports)
        lines = None if has_star else self.source.lines_with(words)
        self._read_quoted_annotations(words, lines)
        references: list[Reference] = []
        for scope in list(self.scopes.walk(lines)):
            for word in list(scope.loads) if has_star else words & scope.loads.keys():
                if isinstance(scope.node, ast.ClassDef):  # There, the meaning depends on the place.
                    for root in scope.loads[word]:
                        references += self._references_at([root], self.scopes.bindings(root))
                else:
                    references += self._references_at(scope.loads[word], self.scopes.lookup(word, scope))
        return sorted(references, key=attrgetter("root.lineno", "root.col_offset"))

    @cached_property
    def libraries(self) -> frozenset[str]:
        """The top-level packages that the program imports or reaches through the project."""
        return frozenset(name.partition(".")[0] for name in self._names)

    @cached_property
    def listed_in_all(self) -> list[ast.Constant]:
        """The strings in the statements that make or extend `__all__`."""
        module = self.scopes.module
        owners = [binding.node for binding in module.names.get("__all__", ())]
        for load in module.loads.get("__all__", ()):
            owners.append(next(node for node in self.scopes.ancestors(load) if isinstance(node, ast.stmt)))
        nodes = (node for owner in dict.fromkeys(owners) for node in ast.walk(owner))
        return [node for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]

    def mentions(self, name: str) -> bool:
        """Whether the program imports or refers to a library name, or to one under it."""
        if is_mentioned := name in self._names_and_owners:
            self.evidence.add(name)
        return is_mentioned

    def may_use(self, name: str) -> bool:
        """False for a name in one of the run's libraries that the program refers to nowhere."""
        return name in self._names_and_owners or not self.leads_to_library(name)

    @cached_property
    def _names_and_owners(self) -> set[str]:
        return set().union(*map(prefixes, self._names))

    @cached_property
    def _names(self) -> set[str]:
        names = {*(each.name for each in self.imports), *(each.name for each in self.references)}
        return names | set(map(self.catalog.unaliased, names))

    def uses(self, file: RuleFile) -> bool:
        """Whether the program has the library of a rule file. A project's own classes need no import.

        Only `migrate` takes an import of TensorFlow, which is a route to Keras, for a use of Keras.
        """
        hosts = () if self.options.migrate else (alias.partition(".")[0] for alias in file.aliases)
        roots = file.roots.difference(hosts).union(library.name for library in file.libraries)
        return not roots.isdisjoint(self.libraries) or not (file.libraries or file.builtin)

    def imports_behind(self, reference: Reference) -> list[Import]:
        """The imports that give a reference its variable."""
        targets = [binding.target for binding in reference.bindings]
        if targets:
            return [self._by_alias[target] for target in targets if target in self._by_alias]
        return [each for each in self.imports if each.is_star and is_under(reference.name, each.name)]

    def place(self, string: ast.JoinedStr) -> None:
        """Make the positions in an f-string reliable."""
        if string not in self._placed:
            self._placed.add(string)
            locate_fields(self.source, string)

    def absolute(self, name: str) -> str:
        """A relative name in full, where the rules are about the project's own package."""
        rest = name.lstrip(".")
        if rest == name:
            return name
        package = self.origin(name.removesuffix(rest) + _NO_NAME).removesuffix(_NO_NAME)
        return (package + rest).rstrip(".") if self.leads_to_library(package) else name

    def _provides(self, module: str, name: str) -> bool | None:
        module = self.absolute(module)
        if not self.leads_to_library(module) and self.leads_to_library(self.origin(joined(module, name))):
            return True
        return self.catalog.provides(module, name)

    def leads_to_library(self, name: str) -> bool:
        return name.partition(".")[0] in self.catalog.roots

    def _may_lead(self, name: str) -> bool:
        """In `migrate`, a module of the project can pass a library on, as in `backend.K.mean`."""
        if self.options.migrate and not is_standard(name):
            return True
        return self.leads_to_library(self.origin(name))

    def _variables(self) -> set[str]:
        """The variables that hold a library or something in it, directly or through the project."""
        words = {
            bound_name(each.alias) for each in self.imports if not each.is_star and self._may_lead(each.name)
        }
        for node in sorted(self.scopes.statements_of(ast.Assign), key=attrgetter("lineno")):
            value = node.value
            if type(value) is ast.Call:
                module = value.args[0].value if value.args and type(value.args[0]) is ast.Constant else None
                is_alias = type(module) is str and self.leads_to_library(module)
            elif type(value) is ast.IfExp:
                arms = value.body, value.orelse
                is_alias = any(type(arm) is ast.Name and arm.id in words for arm in arms)
            else:
                is_alias = (parts := dotted(value)) is not None and parts[0] in words
            if is_alias:
                words.update(target.id for target in node.targets if isinstance(target, ast.Name))
        return words

    def _nearest(self, root: ast.Name, bindings: Sequence[Binding]) -> Sequence[Binding]:
        """Where an import is merely repeated, as in the examples of a page, a use belongs to the last one."""
        if bindings[0] not in self._repeats:
            names = {each.target in self._by_alias and self._by_alias[each.target].name for each in bindings}
            are_plain = all(self.scopes.parents[each.node] is each.scope.node for each in bindings)
            self._repeats[bindings[0]] = len(names) == 1 and False not in names and are_plain
        if not self._repeats[bindings[0]]:
            return bindings
        index = bisect_right(bindings, root.lineno, key=lambda each: self._by_alias[each.target].alias.lineno)
        return [bindings[max(index - 1, 0)]]

    def _possible(self, bindings: Sequence[Binding]) -> str | None:
        """In `migrate`, the one library name among the several things that a variable may hold."""
        if not self.options.migrate or len(bindings) > _MOST_BINDINGS:
            return None
        if library := chosen_library(bindings, self.scopes, self.catalog.roots):
            return library
        values = (each.node.value for each in bindings if isinstance(each.node, ast.Assign))
        names = {each.imported for each in bindings if each.imported and self.leads_to_library(each.imported)}
        return names.pop() if len(names) == 1 and not any(map(dotted, values)) else None

    def _references_at(self, roots: Sequence[ast.Name], bindings: Sequence[Binding]) -> Iterator[Reference]:
        """Those of the reads of one variable that lead to a library."""
        meaning = self.scopes.meaning(roots[0].id, bindings)
        is_ambiguous = not meaning or meaning.startswith("builtins.")
        if not (meaning := self._possible(bindings) if is_ambiguous else meaning):
            return
        parents, has_several = self.scopes.parents, len(bindings) > 1 and not is_ambiguous
        for root in roots:
            chain: list[ast.expr] = [root]
            name = meaning
            while type(parent := parents[chain[-1]]) is ast.Attribute and type(parent.ctx) is ast.Load:
                chain.append(parent)
                name = f"{name}.{parent.attr}"
            own = self._nearest(root, bindings) if has_several else bindings
            if self.leads_to_library(name := self.origin(name)):
                yield Reference(chain, root, own, name, is_ambiguous)
            # Another module of the project may choose between a library and a stand-in for it.
            elif self.leads_to_library(name := self.options.project.possible(name)):
                yield Reference(chain, root, own, name, is_ambiguous=True)

    def _read_quoted_annotations(self, words: set[str], lines: list[int] | None) -> None:
        """Without `lines`, any word may lead to a library."""

        def may_refer(string: ast.Constant) -> bool:
            return lines is None or not words.isdisjoint(_WORD.findall(str(string.value)))

        parents = self.scopes.read(lines).parents
        strings = [each for each in self.scopes.strings if type(parents[each]) is not ast.Expr]
        if not (strings := list(filter(may_refer, strings))):
            return
        annotated = self.scopes.statements_of(ast.AnnAssign, ast.FunctionDef, ast.AsyncFunctionDef)
        types = [each for statement in annotated for each in _annotations(statement) if each]
        for holder in dict.fromkeys(map(self._holder, strings)):
            types += self._types_given_to(holder)
        for string in filter(may_refer, dict.fromkeys(each for node in types for each in _strings(node))):
            plain = _PLAIN_STRING.fullmatch(self.source.text, *self.source.span(string))
            if plain and plain[2] == string.value:
                try:
                    self.scopes.graft(parse_in_place(self.source, *plain.span(2)), string)
                except SourceError:
                    continue  # an annotation may be any text

    def _holder(self, node: ast.AST) -> ast.AST:
        """The call that a string is a type argument of, or else the outermost subscript around it."""
        for parent in self.scopes.ancestors(node):
            if isinstance(parent, ast.Call) and self._types_given_to(parent):
                return parent
            if isinstance(parent, ast.Subscript):
                node = parent
            elif not isinstance(parent, ast.Tuple | ast.List | ast.BinOp | ast.keyword):
                break
        return node

    def _types_given_to(self, node: ast.AST) -> list[ast.expr]:
        """The types in an expression that is no annotation, such as `cast("T", x)` or `Optional["T"]`."""
        match node:
            case ast.Subscript(value) if _GENERIC.fullmatch(self.scopes.qualified(value) or ""):
                return [node]
            case ast.Call(function, args, keywords):
                module, _, name = (self.scopes.qualified(function) or "").rpartition(".")
                if module in ("typing", "typing_extensions") and name in _TYPE_ARGUMENTS:
                    named = [each.value for each in keywords if each.arg in ("typ", "tp", "bound", "default")]
                    return [*args[_TYPE_ARGUMENTS[name]], *named]
        return []


def _name_of(statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> str:
    is_star = isinstance(statement, ast.ImportFrom) and alias.name == "*"
    return source_module(statement) if is_star else imported_name(statement, alias)


def _annotations(statement: ast.AnnAssign | ast.FunctionDef | ast.AsyncFunctionDef) -> list[ast.expr | None]:
    if isinstance(statement, ast.AnnAssign):
        is_alias = (dotted(statement.annotation) or [""])[-1] == "TypeAlias"
        return [statement.annotation, statement.value if is_alias else None]
    args = statement.args
    every = (*args.posonlyargs, *args.args, args.vararg, *args.kwonlyargs, args.kwarg)
    return [statement.returns, *(arg.annotation for arg in every if arg)]


def _strings(annotation: ast.expr | None) -> Iterator[ast.Constant]:
    """The strings in an annotation that stand for types."""
    match annotation:
        case ast.Constant(str()):
            yield annotation
        case ast.Subscript(value, index):
            items = index.elts if isinstance(index, ast.Tuple) else [index]
            for item in items[: {"Literal": 0, "Annotated": 1}.get((dotted(value) or [""])[-1])]:
                yield from _strings(item)
        case ast.List(items) | ast.Tuple(items):
            for item in items:
                yield from _strings(item)
        case ast.BinOp(left, ast.BitOr(), right):
            yield from (*_strings(left), *_strings(right))
