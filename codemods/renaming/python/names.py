"""Links the Python names that must keep one spelling, and holds those that cannot be attributed."""

import ast
import posixpath
import re
from collections.abc import Hashable
from dataclasses import dataclass

from codemods.renaming.families import Respelling
from codemods.renaming.native import Native
from codemods.renaming.python.calls import FORWARDERS
from codemods.renaming.python.flows import Flows, Purpose
from codemods.renaming.python.keys import is_called_with_mapping, key_reason, lookup_keys
from codemods.renaming.python.meanings import (
    FUNCTIONS,
    Class,
    Either,
    Foreign,
    Function,
    Instance,
    Known,
    Meanings,
    Target,
    Value,
    Variable,
    is_void,
    last_name,
)
from codemods.renaming.python.modules import Module, Package
from codemods.renaming.python.outline import Outline
from codemods.renaming.python.references import Reference, resolve
from codemods.renaming.survey import Data, Survey
from codemods.renaming.vocabulary import Vocabulary, has_attribute, is_described

# The keywords of these calls become keys or attributes of a plain record.
_RECORDS = re.compile(
    r"(?i).*(?:dict|namespace|hparams|bunch|munch|mock)|format|set_defaults|update|add_hparam"
)
_FILLS_ITSELF = re.compile(r"globals\(\)|def __getattr__|sys\.modules|__dict__|\b(?:exec|attach)\(")
_MANGLED = re.compile(r"_([^\W_]\w*?)(__\w+)(?<!__)")
_MODULE = re.compile(r"(?i)\w*(?:backend|lib|mod|module|namespace|np|numpy|ops|xp)|[bk]")
_OPTIONS = re.compile(r"(?i)_?(?:args|arguments|flags|opts?|options)")
_SETTINGS = re.compile(r"(?i)\w*(?:args|cfg|conf|config|flags|hp|hps|opts?|options|params|settings|df)")


@dataclass(frozen=True, slots=True)
class Global:
    package: Package
    name: str


@dataclass(frozen=True, slots=True)
class Member:
    """Python dispatches by name, so members of one name change together, but for those that a file keeps."""

    name: str
    kept_by: str | None = None


@dataclass(frozen=True, slots=True)
class Keyword:
    """The parameters of one name, where a call may reach any of them."""

    name: str


@dataclass(frozen=True, slots=True)
class Use:
    """A place that spells a name in a family."""

    module: Module
    start: int
    respelling: Respelling

    @property
    def name(self) -> str:
        return self.respelling.old

    @property
    def place(self) -> str:
        return self.module.unit.place(self.start)


class NameReader:
    """Names with a known target are linked at once. The others wait for all definitions, in `finish`."""

    def __init__(self, survey: Survey, meanings: Meanings, vocabulary: Vocabulary, outline: Outline) -> None:
        self.survey = survey
        self.ledger = survey.ledger
        self.meanings = meanings
        self.vocabulary = vocabulary
        self.outline = outline
        self.foreign: set[str] = set()  # Names that the code uses as a library's.
        self.options: set[str] = set()  # Attributes that a string or a keyword creates.
        self.probed: set[str] = set()  # Attributes that the code asks for by name, as with `hasattr`.
        self.splatted: set[str] = set()  # Keys of data that is passed with `**`.
        self.callables: set[str] = set()
        self.globals: dict[str, set[Hashable]] = {}
        self.members: dict[str, set[Hashable]] = {}
        self._parameters: dict[str, set[Hashable]] = {}
        self._symbols: dict[Variable, Hashable] = {}
        self._attributes: list[tuple[Use, Value, str]] = []
        self._keywords: list[tuple[Use, ast.Call | None]] = []
        self._unbound: list[Use] = []
        self._exported: list[tuple[Target, str]] = []

    def read(self, use: Use, reference: Reference) -> None:
        module, node = use.module, reference.node
        target, parent = resolve(self.meanings, module, reference), module.scopes.parent(node)
        if (
            isinstance(node, ast.keyword)
            and isinstance(parent, ast.Call)
            and not isinstance(target, Variable)
        ):
            self._read_keyword(use, parent, target)
        elif target is not None:
            self.add(use, target)
        elif isinstance(node, ast.Attribute):
            owner = self.meanings.value(module, node.value)
            if isinstance(node.ctx, ast.Store) and self._is_all_ours(owner):
                self.define(use, Member(use.name))
            else:
                self.add_attribute(use, owner, last_name(node.value))
        elif isinstance(node, ast.MatchClass):
            self.add_attribute(use, None)
        elif isinstance(node, ast.keyword):
            self.add_keyword(use)
        elif isinstance(node, ast.alias) and isinstance(parent, ast.ImportFrom):
            self.record(use, self._missing(self.meanings.from_module(module, parent)[-1], use.name))
        elif isinstance(node, ast.Name):
            self.add_unbound(use)
        else:
            self.record(use, use)

    def add(self, use: Use, target: Known) -> None:
        if isinstance(target, Foreign) and target.library not in self.survey.packages:
            self.foreign.add(use.name)
            self._doubt_sibling(use, target)
        else:
            self.record(use, self.symbol(target, use.module, use.name))

    def add_attribute(self, use: Use, owner: Value, receiver: str = "") -> None:
        """An attribute of an object whose class is not known, or does not show it."""
        if target := self.meanings.attribute(owner, use.name):
            self.add(use, target)
        else:
            self._attributes.append((use, owner, receiver))

    def add_keyword(self, use: Use, call: ast.Call | None = None) -> None:
        """A name for a parameter of a function that is not known."""
        self._keywords.append((use, call))

    def add_unbound(self, use: Use) -> None:
        self._unbound.append(use)

    def define(self, use: Use, symbol: Member | Keyword) -> None:
        """A member or keyword that a string creates."""
        self.survey.define(symbol, use.name, use.module.unit.file)
        self._parameters.setdefault(use.name, set()).add(symbol)
        if isinstance(symbol, Member):
            self.members.setdefault(use.name, set()).add(symbol)
        self.record(use, symbol)

    def hold_everywhere(self, use: Use, reason: str) -> None:
        """For a use about which nothing is known, not even its scope."""
        self.ledger.hold(use, reason)
        self.record(use, self._pool(use, {s for v, s in self._symbols.items() if v.name == use.name}))

    def record(self, use: Use, symbol: Hashable) -> None:
        self.survey.add(use.module.unit, use.start, use.respelling, symbol)

    def symbol(self, target: Known, module: Module, name: str) -> Hashable:
        match target:
            case Package():
                return target.entry
            case Either(options):
                for option in options:
                    self.ledger.link(target, self.symbol(option, module, name))
                return target
            case Foreign() if target.library in self.survey.packages:
                self.survey.define((target.library, name), name, module.unit.file)
                self.members.setdefault(name, set()).add((target.library, name))
                return target.library, name
            case Foreign():
                self.ledger.pin(unique := object(), target.library)
                return unique
        if target not in self._symbols:
            self._register(target)
        return self._symbols[target]

    def finish(self, protobuf_names: set[str]) -> None:
        self.outline.callables |= protobuf_names
        for name in protobuf_names:
            if self.survey.families.rename(name):
                self.members.setdefault(name, set()).add(Native(name))
                self._parameters.setdefault(name, set()).add(Native(name))
        for use, owner, receiver in self._attributes:
            self._settle_attribute(use, owner, receiver)
        for use, call in self._keywords:
            self._settle_keyword(use, call)
        for use in self._unbound:  # Put there by `exec`, `%run` or the like, unless a star import hides it.
            candidates = set() if use.module.scopes.stars else self.globals.get(use.name, set())
            self.record(use, self._pool(use, candidates))
        for export in self._exported:
            for candidate in self.globals.get(export[1], ()):
                self.ledger.link(candidate, export)
        filled = [symbol for name in self.splatted for symbol in self._parameters.get(name, ())]
        for variable, symbol in self._symbols.items():
            is_key = variable.name in self.survey.data_keys and symbol in self._parameters.get(
                variable.name, ()
            )
            filled += [symbol] if is_key and is_called_with_mapping(variable, self.outline.splatted) else []
        for symbol in filled:
            self.ledger.hold_key(symbol, "may be passed by `**` from a key of that name in data")

    def tie_to_strings(self) -> None:
        """A definition stays while a string that is held may be how the code finds it."""
        for variable, symbol in self._symbols.items():
            for key in lookup_keys(self.meanings, self.outline, variable):
                if self.ledger.is_key(Data(key)):
                    # The key of `visit_Stack` may also be the name of a class.
                    for other in (Data(key), *self.globals.get(key, ())):
                        self.ledger.link(other, symbol)

    def _register(self, variable: Variable) -> None:
        module, name, node = variable.module, variable.name, variable.scope.node
        file = module.unit.file
        is_covered = bool(self.survey.families_in(file.name).rename(name)) and (
            file.given or not self.survey.carry_out
        )
        symbol: Hashable = (node, name)
        if isinstance(node, ast.Module):
            symbol = Global(module.package, name)
            self.globals.setdefault(name, set()).add(symbol)
        elif isinstance(node, ast.ClassDef):
            if base := self._library_base(Class(module, node), name):
                self._symbols[variable] = self.symbol(Foreign(f"{base.dotted}.{name}"), module, name)
                return
            symbol = Member(name, None if is_covered else file.name)
            self.members.setdefault(name, set()).add(symbol)
        self._symbols[variable] = symbol
        bindings = [binding for binding in variable.bindings if not is_void(binding)]
        for binding in bindings:
            match binding.node, binding.target:
                case (ast.Import() | ast.ImportFrom()) as statement, ast.alias(path, alias) as clause if (
                    alias in (None, path.rpartition(".")[2])
                ):
                    self.ledger.link(symbol, self._imported(module, statement, clause, name))
                case definition, _:
                    self.survey.define(symbol, name, file)
                    self._register_definition(variable, symbol, definition, is_covered)
        if self.meanings.stores(variable) or not bindings:
            self.survey.define(symbol, name, file)
        if isinstance(node, ast.ClassDef):
            self._link_overrides(Class(module, node), symbol, name)
        if reason := key_reason(self.meanings, self.outline, variable):
            self.ledger.hold_key(symbol, reason)

    def _register_definition(
        self, variable: Variable, symbol: Hashable, node: ast.AST, is_covered: bool
    ) -> None:
        name, scope, module = variable.name, variable.scope, variable.module
        if isinstance(node, ast.arg) or (variable.is_member and isinstance(node, ast.AnnAssign)):
            self._parameters.setdefault(name, set()).add(symbol)
        if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            self.callables.add(name)
        owner = scope.parent.node if scope.parent else None
        if isinstance(node, ast.arg) and isinstance(scope.node, FUNCTIONS) and is_covered:
            # An override, a stub and a pytest fixture meet their counterparts by name.
            is_method = isinstance(owner, ast.ClassDef) and scope.node.name != "__init__"
            has_stub = posixpath.splitext(module.name)[0] + ".pyi" in self.meanings.modules.files
            if is_method or has_stub or scope.node.name.startswith("test"):
                self.ledger.link(symbol, Keyword(name))
            if is_method and isinstance(owner, ast.ClassDef):
                base = self._library_base(Class(module, owner), scope.node.name)
                if base and self.vocabulary.with_keyword(name):
                    self.ledger.hold(symbol, f"may be passed by keyword from {base.dotted}")
        if isinstance(node, FUNCTIONS) and any("fixture" in ast.unparse(d) for d in node.decorator_list):
            self.ledger.link(symbol, Keyword(name))

    def _library_base(self, cls: Class, name: str) -> Foreign | None:
        bases = (base for base in self.meanings.ancestors(cls) if isinstance(base, Foreign))
        return next((base for base in bases if has_attribute(base.dotted, name)), None)

    def _link_overrides(self, cls: Class, symbol: Hashable, name: str) -> None:
        for base in self.meanings.ancestors(cls)[1:]:
            if isinstance(base, Class) and (overridden := self.meanings.own_member(base, name)):
                self.ledger.link(symbol, self.symbol(overridden, base.module, name))
            elif self._is_opaque(base) and self.vocabulary.with_attribute(name):
                self.ledger.hold(symbol, f"may override an attribute of a base class of {cls.node.name}")

    def _is_opaque(self, base: Class | Foreign | None) -> bool:
        if isinstance(base, Foreign):
            return not is_described(base.library) and base.library not in self.survey.packages
        return base is None

    def _is_all_ours(self, owner: Value) -> bool:
        """Whether an object is the project's, with no base that could give it attributes unseen."""
        cls = owner.of if isinstance(owner, Instance) else owner
        if isinstance(cls, Class):
            is_proxy = isinstance(self.meanings.attribute(cls, "__getattr__"), Variable)
            return not is_proxy and not any(map(self._is_opaque, self.meanings.ancestors(cls)))
        return isinstance(owner, Function)

    def _imported(
        self, module: Module, statement: ast.Import | ast.ImportFrom, alias: ast.alias, name: str
    ) -> Hashable:
        if target := self.meanings.alias(module, statement, alias):
            return self.symbol(target, module, name)
        owner = (
            self.meanings.from_module(module, statement)[-1]
            if isinstance(statement, ast.ImportFrom)
            else None
        )
        return self._missing(owner, name)

    def _missing(self, owner: Target, name: str) -> Hashable:
        """The symbol for a name that a module of the project is not seen to have."""
        if isinstance(owner, Package) and owner.is_generated:
            return Native(name)
        source = self.meanings.modules.source(owner) if isinstance(owner, Package) else None
        if source and _FILLS_ITSELF.search(source.unit.text):
            self._exported.append((owner, name))
        else:
            self.ledger.hold((owner, name), "is imported from a module that is not seen to define it")
        return owner, name

    def _doubt_sibling(self, use: Use, target: Foreign) -> None:
        """`import stack_util` finds the file beside it when the importer is run as a script."""
        folder = self.meanings.modules.above(use.module.name, 1)
        sibling = folder and target.dotted == use.name and self.meanings.modules.child(folder, use.name)
        if sibling and sibling != use.module.package:
            self.ledger.hold(sibling.entry, f"may be the module that {use.place} imports")
            self.record(use, sibling.entry)

    def _read_keyword(self, use: Use, call: ast.Call, target: Target) -> None:
        callee = last_name(call.func)
        is_library = isinstance(target, Foreign)
        if callee == "format" and isinstance(getattr(call.func, "value", None), ast.Constant):
            self.record(use, next(keyword for keyword in call.keywords if keyword.arg == use.name))
        elif _RECORDS.fullmatch(callee) and (is_library or callee not in self.outline.callables):
            self.survey.data_keys.add(use.name)
            if any(
                role.purpose is Purpose.KEYWORD for role in Flows(self.meanings).roles(use.module, call, 1)
            ):
                self.splatted.add(use.name)
            self.options.update(
                [use.name] if callee not in ("dict", "OrderedDict", "format", "update") else []
            )
            self.survey.add_data(use.module.unit, use.start, use.name, "a keyword")
        elif isinstance(target, Foreign):
            self.add(use, target)
        else:
            self.add_keyword(use, call)

    def _settle_attribute(self, use: Use, owner: Value, receiver: str) -> None:
        name, members = use.name, self.members.get(use.name, set())
        if isinstance(owner, Package) and owner.is_generated:
            self.record(use, Native(name))
        elif isinstance(owner, Foreign) and owner.library in self.survey.packages:
            self.add(use, Foreign(f"{owner.dotted}.{name}"))
        elif not members and (private := _MANGLED.fullmatch(name)):
            self._settle_private(use, *private.groups())
        elif members and self._is_all_ours(owner):
            self.record(use, self._pool(use, members))
        elif name in self.options or (name in self.survey.data_keys and _SETTINGS.fullmatch(receiver)):
            if not (isinstance(owner, Foreign) or _OPTIONS.fullmatch(receiver)):
                self.ledger.link(Data(name), self._pool(use, members))
            self.survey.add_data(use.module.unit, use.start, name, "an attribute")
        elif isinstance(owner, Foreign):
            self._settle_on_library_object(use, owner, members)
        elif library := self._library_with(name):
            if members or name in self.globals:
                functions = self.globals.get(name, set()) if _MODULE.fullmatch(receiver) else set()
                self._doubt(use, members | functions, f"an attribute of {library}")
        else:
            self.record(use, self._pool(use, members | self.globals.get(name, set())))

    def _settle_private(self, use: Use, cls: str, member: str) -> None:
        """`x._Stack__size` is `__size` in the class `Stack`, so it changes with both."""
        classes = (s for v, s in self._symbols.items() if v.name.lstrip("_") == cls)
        self.record(use, self._pool(use, {*classes, *self.members.get(member, ())}))
        parts = (found.new if (found := self.survey.families.rename(old)) else old for old in (cls, member))
        if use.respelling.new != "_" + "".join(parts):
            self.ledger.hold(
                use, f"is part of a private name at {use.place}, which the rules spell otherwise"
            )

    def _settle_on_library_object(self, use: Use, owner: Foreign, members: set[Hashable]) -> None:
        """A library may hand back the project's object, and the project may add an attribute to theirs."""
        if not members or self._library_with(use.name):
            return
        if is_described(owner.library) or use.name in self.probed:
            self.record(use, self._pool(use, members))
        else:
            is_constructed = owner.dotted.rpartition(".")[2][:1].isupper()
            self._doubt(use, set() if is_constructed else members, f"an attribute of {owner.library}")

    def _library_with(self, name: str) -> str | None:
        return self.vocabulary.with_attribute(name) or ("a library" if name in self.foreign else None)

    def _settle_keyword(self, use: Use, call: ast.Call | None) -> None:
        parameters = self._parameters.get(use.name, set())
        method = call.func.attr if call and isinstance(call.func, ast.Attribute) else None
        is_own = method is None or method in self.outline.callables
        library = self.vocabulary.with_keyword(use.name) if call else None
        if library and not (parameters and (is_own or method in FORWARDERS)):
            self.foreign.add(use.name)
        elif library:
            self._doubt(use, parameters, f"a keyword of {library}")
        elif parameters and not is_own and method not in FORWARDERS:
            self._doubt(use, parameters, f"a keyword of another's method `{method}`")
        else:
            self.record(use, self._pool(use, parameters))

    def _pool(self, use: Use, candidates: set[Hashable]) -> Hashable:
        """A symbol that changes with all the definitions that a use may mean."""
        for candidate in candidates:
            self.ledger.link(candidate, use)
        return use

    def _doubt(self, use: Use, candidates: set[Hashable], other: str) -> None:
        """The use is left, so the definitions that it may mean must stay too."""
        self.ledger.hold(use, f"may be the project's or {other}; annotate its object to tell them apart")
        self.record(use, use)
        for candidate in candidates:
            self.ledger.hold_key(candidate, f"may be meant at {use.place}, where it may also be {other}")
