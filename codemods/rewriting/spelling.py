"""How to write a full name at a site: through an import that the file has, or one in the file's own style."""

import ast
import builtins
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.util import find_spec
from itertools import groupby

from codemods.libraries.snapshots import Snapshot, load_snapshot
from codemods.matching.references import Import, Program
from codemods.matching.sites import Site
from codemods.syntax.nodes import bound_name, dotted, is_standard, is_under, joined, prefixes
from codemods.syntax.scopes import Scope

_Way = tuple[str, str, list[ast.AST]]  # Code, the name that it stands for, and the imports that it needs.


@dataclass(frozen=True, slots=True)
class Clause:
    """One imported name: `import name as local`, or `from module import name as local`."""

    module: str | None
    name: str
    local: str | None = None

    @staticmethod
    def parse(statement: str) -> "Clause":
        head, _, local = statement.partition(" as ")
        words = head.split()
        return Clause(words[1] if words[0] == "from" else None, words[-1], local or None)

    @property
    def variable(self) -> str:
        return self.local or self.name.partition(".")[0]

    @property
    def meaning(self) -> str:
        """The full name of what the variable holds."""
        return f"{self.module}.{self.name}" if self.module else self.name if self.local else self.variable

    @property
    def alias(self) -> str:
        return f"{self.name} as {self.local}" if self.local and self.local != self.name else self.name

    def __str__(self) -> str:
        return f"from {self.module} import {self.alias}" if self.module else f"import {self.alias}"


@dataclass(frozen=True, slots=True)
class Addition:
    """A new import, to go next to `anchor`."""

    clause: Clause
    anchor: ast.stmt


@dataclass(slots=True)
class Needs:
    """The imports that one rewrite relies on."""

    aliases: set[ast.AST] = field(default_factory=set)
    additions: set[Addition] = field(default_factory=set)


class Speller:
    """`doomed` are imports that should go. Those in `leaving` will; those in `rebound` get a new source."""

    def __init__(self, program: Program, doomed: set[ast.AST]) -> None:
        self.rebound: dict[ast.AST, Clause] = {}
        self.leaving: set[ast.AST] = set()
        self._at_top: dict[Clause, Addition] = {}
        self._program = program
        self._scopes = program.scopes
        self._doomed = doomed
        self._claimed: dict[str, str] = {}
        self._free: dict[tuple[str, str], bool] = {}
        self._imports = [each for each in program.imports if not each.is_star]
        self._spelled: dict[object, tuple[str, Needs]] = {}

    def spell(self, name: str, site: Site, needs: Needs) -> str:
        scope, reference = self._scopes.scope_of(site.node), site.reference
        if name.startswith("builtins.") and self._is_builtin_visible(name.split(".")[1], site, scope):
            return name.removeprefix("builtins.")
        # A spelling that serves one site serves the later ones that are written in the same way.
        way = reference and (
            reference.root.id,
            reference.name,
            site.head is reference.root,
            *reference.bindings[:1],
        )
        key = (name, scope, way)
        if key not in self._spelled:
            own = Needs()
            self._spelled[key] = self._spell(name, site, scope, own), own
        text, own = self._spelled[key]
        needs.aliases |= own.aliases
        needs.additions |= own.additions
        return text

    def is_free(self, variable: str, meaning: str) -> bool:
        """Whether a new import may bind a variable: nothing else in the file is called that."""
        if hasattr(builtins, variable) or self._claimed.get(variable, meaning) != meaning:
            return False
        if (variable, meaning) not in self._free:
            scopes = list(self._scopes.walk(self._program.source.lines_with([variable])))
            bindings = [binding for scope in scopes for binding in scope.names.get(variable, ())]
            is_starred = any(variable in s.loads and not self._scopes.lookup(variable, s) for s in scopes)
            self._free[variable, meaning] = not is_starred and all(b.imported == meaning for b in bindings)
        return self._free[variable, meaning]

    def claim(self, clause: Clause) -> bool:
        if is_free := self.is_free(clause.variable, clause.meaning):
            self._claimed[clause.variable] = clause.meaning
        return is_free

    def routes(self, name: str, site: Site) -> list[str]:
        """The name by way of the alias that the site came through, if it is there too, and then as it is."""
        route = site.offer.route
        if route is None or not is_under(name, route[1]):
            return [name]
        routed = route[0] + name.removeprefix(route[1])
        snapshot = self._snapshot(routed)
        return [name] if snapshot and snapshot.has(routed) is False else [routed, name]

    def is_importable(self, module: str) -> bool:
        if snapshot := self._snapshot(module):
            return snapshot.importable(module)
        return _standard_module(module) == module if is_standard(module) else not _has_class(module)

    def _snapshot(self, name: str) -> Snapshot | None:
        stage = self._program.catalog.home(name)
        return (stage.target or stage.new) if stage else load_snapshot(name.partition(".")[0], None)

    def _is_builtin_visible(self, name: str, site: Site, scope: Scope) -> bool:
        bindings = self._scopes.lookup(name, scope)
        if not bindings:
            return self._scopes.meaning(name, ()) == f"builtins.{name}" and not self._will_be_starred(
                name, site
            )
        return all(self.rebound.get(binding.target) == Clause("builtins", name) for binding in bindings)

    def _will_be_starred(self, name: str, site: Site) -> bool:
        """Whether a star import may bind a name in the new version only, as NumPy 2 does with `bool`."""
        program, own = self._program, site.offer.name.partition(".")[0]
        stars = [each.name for each in program.imports if each.is_star and not is_standard(each.name)]
        # Any other module may pass on a star import of the site's library.
        names = (joined(star if program.leads_to_library(star) else own, name) for star in stars)
        return any(
            (snapshot := self._snapshot(full)) and snapshot.has(full)
            for full in map(program.catalog.unaliased, names)
        )

    def _spell(self, name: str, site: Site, scope: Scope, needs: Needs) -> str:
        routes = self.routes(name, site)
        for route in routes:
            own = next((way for way in self._own(site, route) if is_under(route, way[1])), None)
            if way := next(self._visible(site, scope, route, beyond=own[1] if own else ""), own):
                text, meaning, aliases = way
                needs.aliases.update(aliases)
                self._load(route, meaning, site, scope, needs)
                return text + route.removeprefix(meaning)
        clauses = self._new_clauses(routes, site)
        clause, route = next(each for each in clauses if self._inherits(each[0], site) or self.claim(each[0]))
        self._add(clause, site, scope, needs)
        self._load(route, clause.name if clause.module is None else clause.meaning, site, scope, needs)
        return clause.variable + route.removeprefix(clause.meaning)

    def _own(self, site: Site, name: str) -> Iterator[_Way]:
        """The ways into a library that the site itself takes."""
        if (reference := site.reference) is None:
            return
        targets = [binding.target for binding in reference.bindings]
        if not targets and site.head is reference.root:
            module, _, last = name.rpartition(".")
            for star in (each for each in self._program.imports if each.is_star):
                source = self.rebound[star.alias].module if star.alias in self.rebound else star.name
                is_usable = star.alias in self.rebound or star.alias not in self._doomed
                is_unbound = not (
                    hasattr(builtins, last) or self._scopes.lookup(last, self._scopes.scope_of(site.node))
                )
                if source == module and is_usable and is_unbound and not site.doubt:
                    yield last, name, [star.alias]
        elif targets and (clause := self.rebound.get(targets[0])):
            yield clause.variable, clause.meaning, targets
        elif not any(map(self._is_lost, self._program.imports_behind(reference))):
            meaning = self._scopes.meaning(reference.root.id, reference.bindings) or ""
            for node in (
                reference.chain[: reference.chain.index(site.head) + 1]
                if site.head in reference.chain
                else ()
            ):
                parts = dotted(node) or []
                yield ".".join(parts), self._program.origin(".".join([meaning, *parts[1:]])), targets

    def _is_lost(self, imported: Import) -> bool:
        """`import a.b` leaves `import a` behind when it goes. Other doomed imports leave nothing."""
        return imported.alias in self._doomed and not imported.binds_parent

    def _visible(self, site: Site, scope: Scope, name: str, beyond: str) -> Iterator[_Way]:
        """The imports that lead nearer to a name than `beyond` and have surely run before the site."""
        for meaning in reversed(prefixes(name)):
            if len(meaning) <= len(beyond) or meaning not in self._offered:
                continue
            around = [scope]
            while around[-1].parent:
                around.append(around[-1].parent)
            offers = (each for outer in reversed(around) for each in self._offered[meaning].get(outer, ()))
            for variable, imported in offers:
                if self._reaches(imported, site, scope):
                    yield variable, meaning, [imported.alias]

    @cached_property
    def _offered(self) -> dict[str, dict[Scope, list[tuple[str, Import]]]]:
        """The variables that the imports will bind, by what they hold and where."""
        offered: dict[str, dict[Scope, list[tuple[str, Import]]]] = {}
        for each in self._imports:
            variable = bound_name(each.alias)
            if clause := self.rebound.get(each.alias):
                variable, meaning = clause.variable, clause.meaning
            elif self._is_lost(each):
                continue
            else:
                meaning = variable if each.binds_package else self._program.origin(each.name)
            scope = self._scopes.scope_of(each.statement)
            offered.setdefault(meaning, {}).setdefault(scope, []).append((variable, each))
        return offered

    def _reaches(self, imported: Import, site: Site, scope: Scope) -> bool:
        variable, statement = bound_name(imported.alias), imported.statement
        bindings = self._scopes.lookup(variable, scope)
        if not bindings or bindings[0].scope is not self._scopes.scope_of(statement):
            return False
        if statement.lineno > getattr(site.node, "lineno", 0) or not self._scopes.meaning(variable, bindings):
            return False
        return self._scopes.parent(statement) is bindings[0].scope.node or self._is_beside(statement, site)

    def _is_beside(self, statement: ast.stmt, site: Site) -> bool:
        """Whether a statement is in the very block that binds the site's own variable."""
        if site.reference is None or len(site.reference.bindings) != 1:
            return False
        own, parent = site.reference.bindings[0].node, self._scopes.parent(statement)
        blocks = (getattr(parent, name, ()) for name in ("body", "orelse", "finalbody"))
        return any(statement in block and own in block for block in blocks)

    def _new_clauses(self, routes: list[str], site: Site) -> Iterator[tuple[Clause, str]]:
        """The imports that could bring a name in, best first and without end."""
        reference = site.reference
        is_bare = bool(reference and site.head is reference.root and not site.offer.rest)
        is_from = reference and all(isinstance(each.node, ast.ImportFrom) for each in reference.bindings)
        for route in routes if is_bare and is_from and not routes[0].startswith("builtins.") else ():
            module, _, last = route.rpartition(".")
            if module and self.is_importable(module):
                yield Clause(module, last), route
        name = routes[-1]
        preferred = [Clause.parse(text) for file in self._program.catalog.files for text in file.imports]
        for clause in sorted(preferred, key=lambda clause: -len(clause.meaning)):
            for route in routes if is_under(name, clause.meaning) else ():
                module, _, last = route.removesuffix(name.removeprefix(clause.meaning)).rpartition(".")
                if route == name:
                    yield clause, name
                elif self.is_importable(module):
                    yield Clause(module, last, clause.local), route
        root = name.partition(".")[0]
        yield Clause(None, self._module_of(name, site)), name
        for count in range(1, sys.maxsize):
            yield Clause(None, root, root + "_" * count), name

    def _module_of(self, name: str, site: Site) -> str:
        """The module whose import makes a name reachable."""
        if snapshot := self._snapshot(name):
            return snapshot.module_to_import(name)
        if is_standard(name):
            return _standard_module(name)
        old = site.offer.name
        module = name if old in self._modules else name.rpartition(".")[0]
        for part in site.offer.rest:
            if (old := f"{old}.{part}") in self._modules:
                module += f".{part}"
        while _has_class(module):
            module = module.rpartition(".")[0]
        return module or name

    @cached_property
    def _modules(self) -> set[str]:
        """The names that the program's imports show to be modules."""
        modules: set[str] = set()
        for each in self._imports:
            parts = each.name.split(".")
            modules.update(".".join(parts[:count]) for count in range(1, len(parts) + each.binds_package))
        return modules

    def _load(self, name: str, through: str, site: Site, scope: Scope, needs: Needs) -> None:
        """Import the submodule that holds a name, if its package does not load it."""
        module = self._module_of(name, site)
        if is_under(through, module) or (not self._snapshot(name) and is_under(site.offer.name, module)):
            return
        for each in self._imports:
            if (
                is_under(each.name, module)
                and each.alias not in self._doomed
                and self._reaches(each, site, scope)
            ):
                needs.aliases.add(each.alias)
                return
        clause, spare = Clause(None, module), "_" + module.replace(".", "_")
        clause = clause if self.claim(clause) else Clause(None, module, spare)
        self._add(clause, site, scope, needs)

    def _add(self, clause: Clause, site: Site, scope: Scope, needs: Needs) -> None:
        """Import a name, unless another site has had it imported at the top level before this one."""
        addition = self._at_top.get(clause)
        if addition is None or addition.anchor.lineno > getattr(site.node, "lineno", 0):
            addition = Addition(clause, self._anchor(site, scope, clause))
            if self._scopes.parent(addition.anchor) is self._program.tree:
                self._at_top[clause] = addition
        needs.additions.add(addition)

    def _inherits(self, clause: Clause, site: Site) -> bool:
        """Whether a new import can take over the variable of the site's own import, which it replaces."""
        bindings = self._scopes.lookup(clause.variable, self._scopes.scope_of(site.node))
        if not (site.reference and len(bindings) == 1 and list(site.reference.bindings) == list(bindings)):
            return False
        if bindings[0].target not in self.leaving or hasattr(builtins, clause.variable):
            return False
        return self._claimed.setdefault(clause.variable, clause.meaning) == clause.meaning

    def _anchor(self, site: Site, scope: Scope, clause: Clause) -> ast.stmt:
        """The statement beside which a new import runs whenever the site's own import does."""
        bindings = [b for b in site.reference.bindings if b.imported] if site.reference else []
        roots = site.offer.stage.file.roots
        others = (
            each
            for each in self._imports
            if each.name.partition(".")[0] in roots and self._reaches(each, site, scope)
        )
        node: ast.AST = bindings[0].node if bindings else next((each.statement for each in others), site.node)
        is_single = len({self._scopes.parent(binding.node) for binding in bindings}) <= 1
        is_own = not bindings or self._scopes.scope_of(node) is bindings[0].scope
        if not (isinstance(node, ast.Import | ast.ImportFrom) and is_single and is_own):
            node = [node, *self._scopes.ancestors(node)][-2]
        assert isinstance(node, ast.stmt)
        is_import = isinstance(node, ast.Import | ast.ImportFrom)
        goes_first = is_standard(clause.meaning)
        if self._scopes.parent(node) is not self._program.tree or (is_import and not goes_first):
            return node
        earlier = [each for each in self._head if each.statement.lineno <= node.lineno]
        if goes_first and earlier:
            return next((each for each in reversed(earlier) if is_standard(each.name)), earlier[0]).statement
        return earlier[-1].statement if earlier else node

    @cached_property
    def _head(self) -> list[Import]:
        """The first run of import statements at the top level."""
        runs = groupby(self._program.tree.body, lambda node: isinstance(node, ast.Import | ast.ImportFrom))
        head = next((set(run) for is_import, run in runs if is_import), set())
        return [
            each for each in self._imports if each.statement in head and not is_under(each.name, "__future__")
        ]


def _has_class(name: str) -> bool:
    return any(part[:1].isupper() for part in name.split(".")[1:])


@cache
def _standard_module(name: str) -> str:
    module, *rest = name.split(".")
    while (
        rest
        and (spec := find_spec(module))
        and spec.submodule_search_locations
        and find_spec(f"{module}.{rest[0]}")
    ):
        module += "." + rest.pop(0)
    return module
