"""Walk an installed package and record its API as the objects of a snapshot (see docs/snapshots.md)."""

import ast
import builtins
import collections
import dis
import importlib.machinery
import importlib.util
import inspect
import math
import os
import pkgutil
import re
import sys
import tokenize
import types
import warnings
from typing import Any

from .signatures import Stubs, documented, inspected, is_native, literal, wrapper_keywords
from .tombstones import SAYS_GONE, is_tombstone

# Importing these runs a program or a test suite.
_NOT_IMPORTED = re.compile(r"_.*|setup|conftest|tests?|test_.*|.*_test|examples?|benchmarks?")
_NO_SUCH_NAME = "no_library_has_this_name"
_ABSENT = object()


def _get(owner: Any, name: str) -> Any:
    try:
        return getattr(owner, name)
    except (Exception, SystemExit):
        return _ABSENT


def _is_module(value: Any) -> bool:
    return issubclass(type(value), types.ModuleType)


def _is_class(value: Any) -> bool:
    return issubclass(type(value), type)


def _text(owner: Any, name: str) -> str:
    value = _get(owner, name)
    return value if isinstance(value, str) else ""


def _words(value: Any) -> "set[str]":
    """The names in a module or container, any of which a `__getattr__` that holds it may serve."""
    if _is_module(value):
        value = vars(value)
    if type(value) not in (dict, list, tuple, set, frozenset):
        return set()
    return {word for word in value if type(word) is str and word.isidentifier()}


def _optional_names(module: Any, seen: "tuple[Any, ...]" = ()) -> "set[str]":
    """What a module tries to import from a compiled one, or passes on with `*`. Other builds may have it."""
    if not _text(module, "__file__").endswith(".py") or module in seen:
        return set()
    try:
        with tokenize.open(module.__file__) as file:
            text = file.read()
        if "except ImportError" not in text and "import *" not in text:
            return set()
        nodes = list(ast.walk(ast.parse(text)))
    except (OSError, SyntaxError, ValueError):
        return set()
    tried = {item for node in nodes if isinstance(node, ast.Try) for item in node.body}
    names = set()
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and (module.__package__ or not node.level):
            base = module.__package__.rsplit(".", node.level - 1)[0] if node.level else None
            source = sys.modules.get(".".join(filter(None, (base, node.module))))
            if node.names[0].name == "*":
                names |= _optional_names(source, (*seen, module))
            elif node in tried and source is not None and _is_compiled(source):
                names |= {
                    alias.asname or alias.name for alias in node.names if not hasattr(source, alias.name)
                }
    return names


def _is_compiled(module: Any) -> bool:
    """The submodules that an extension makes have no file of their own."""
    if _text(module, "__file__"):
        return bool(module.__file__.endswith(tuple(importlib.machinery.EXTENSION_SUFFIXES)))
    parent = sys.modules.get(_text(module, "__name__").rpartition(".")[0])
    return parent is not None and _is_compiled(parent)


def _is_placeholder(cls: Any) -> bool:
    """Whether the class can have no instances, as one that stands in for what a build leaves out."""
    create = _get(cls, "__new__")
    return inspect.isfunction(create) and not any(
        step.opname.startswith("RETURN") for step in dis.get_instructions(create)
    )


class Surface:
    """The objects that a package's public names reach, numbered in the order in which they are found."""

    def __init__(self, package: str, skipped: "list[str]") -> None:
        self.package = package
        self.skipped = tuple(name + "." for name in skipped)
        self.roots = {package}
        self.objects: list[Any] = []
        self.records: list[dict[str, Any]] = []
        self.numbers: dict[Any, int] = {}
        self.pending: collections.deque[tuple[int, str]] = collections.deque()
        self.packages: collections.deque[tuple[int, str]] = collections.deque()
        self.dynamic: list[tuple[int, str]] = []
        self.files: dict[str, Any] = {}
        self.standard = {
            id(value): f"{module.__name__}.{name}"
            for module in (math, builtins)
            for name, value in sorted(vars(module).items(), reverse=True)
            if callable(value) and name == _text(value, "__name__")
        }

    def walk(self) -> "list[dict[str, Any]]":
        root = importlib.import_module(self.package)
        self._number(root, self.package)
        # Attributes come before imports, since importing a submodule can replace one (torch.fft in 1.7).
        self._drain()
        while self.packages or self.dynamic:
            while self.packages:
                self._import_submodules(*self.packages.popleft())
                self._drain()
            self._probe_dynamic_modules()
            self._drain()
        stubs = Stubs(root)
        for number, record in enumerate(self.records):
            if record["kind"] in ("function", "class") and "is" not in record:
                self._describe_call(self.objects[number], record, stubs)
        self.records[0]["importable"] = len(self.records)
        folders = getattr(root, "__path__", ())
        return [*self.records, {"kind": "index", "tree": self._importable(self.package, folders, [0])}]

    def _importable(self, path: str, folders: Any, chain: "list[int]") -> "dict[str, Any]":
        """The tree of the modules below `path` that `import` finds. Others are attributes only."""
        record, tree = self.records[chain[-1]], {}
        for name, number in dict(record.get("members", {}), **record.get("modules", {})).items():
            if number is None or number in chain or self.records[number]["kind"] != "module":
                continue
            full_name = f"{path}.{name}"
            if full_name in sys.modules:
                below = _get(sys.modules[full_name], "__path__")
            else:
                spec = importlib.machinery.PathFinder.find_spec(name, list(folders))
                if spec is None or spec.loader is None:
                    continue
                below = spec.submodule_search_locations
            below = () if below is None or below is _ABSENT else below
            tree[name] = self._importable(full_name, below, [*chain, number])
        return tree

    def _is_own(self, module_name: str) -> bool:
        root = module_name.partition(".")[0]
        return root in self.roots or root.startswith(self.package + "_")

    def _number(self, value: Any, path: str) -> int:
        key: Any = id(value)
        if type(value) is types.MethodType:
            key = (id(value.__func__), id(value.__self__))
        elif literal(value):
            key = literal(value)
        if key not in self.numbers:
            self.numbers[key] = len(self.objects)
            self.objects.append(value)
            self.records.append({})
            self.pending.append((self.numbers[key], path))
        return self.numbers[key]

    def _drain(self) -> None:
        while self.pending:
            number, path = self.pending.popleft()
            value, record = self.objects[number], self.records[number]
            if _is_module(value):
                self._describe_module(number, path)
                continue
            record["kind"] = "class" if _is_class(value) else "function" if callable(value) else "constant"
            foreign = self._foreign_name(value)
            if foreign:
                record["is"] = foreign
            elif _is_class(value):
                self._describe_class(value, record, path)
            elif literal(value):
                record["value"] = literal(value)
            elif is_tombstone(value):
                record["raises"] = True

    def _foreign_name(self, value: Any) -> "str | None":
        if id(value) in self.standard or not callable(value):
            return self.standard.get(id(value))
        module, name = _text(value, "__module__"), _text(value, "__name__")
        if not self._is_own(module) and getattr(sys.modules.get(module), "__dict__", {}).get(name) is value:
            is_public = not re.search(r"(^|\.)_", module)
            return f"{module}.{name}" if is_public and module != "builtins" else None
        return None

    def _describe_module(self, number: int, path: str) -> None:
        module, record = self.objects[number], self.records[number]
        record["kind"] = "module"
        is_proxy = type(module) is not types.ModuleType and self._is_own(type(module).__module__)
        # A lazy module loads on the first name that it lacks.
        serves_anything = _get(module, _NO_SUCH_NAME) is not _ABSENT
        name = _text(module, "__name__")
        if is_proxy:
            self.roots.add(name.partition(".")[0])
        if not self._is_own(name) and sys.modules.get(path) is not module:
            record["is"] = name
            return
        if (path + ".").startswith(self.skipped) or serves_anything:
            record["open"] = True
            return
        try:
            names = set(dir(module)) | set(vars(module)) | _words(_get(module, "__all__"))
        except Exception:  # a lazy module that cannot load has no names (tf.compat.v1.layers under Keras 3)
            return
        if type(module) is not types.ModuleType or "__getattr__" in vars(module):
            names.update(dir(type(module)), *map(_words, list(vars(module).values())))
            self.dynamic.append((number, path))
        if _text(module, "__file__"):
            self.files.setdefault(module.__file__, module)
        self._add_members(number, path, names)
        for optional in sorted(_optional_names(module) - names):
            record.setdefault("members", {})[optional] = None
        self.packages.append((number, path))

    def _add_members(self, number: int, path: str, names: "set[str]") -> None:
        module, record = self.objects[number], self.records[number]
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            for name in sorted(names):
                if name.startswith("_"):
                    if not name.startswith("__") and _get(module, name) is not _ABSENT:
                        record.setdefault("members", {})[name] = None
                    continue
                del caught[:]
                value = _get(module, name)
                if value is not _ABSENT:
                    record.setdefault("members", {})[name] = self._number(value, f"{path}.{name}")
                    if any(re.search(rf"\b{name}\b.*deprecated", str(item.message)) for item in caught):
                        record.setdefault("deprecated", []).append(name)

    def _probe_dynamic_modules(self) -> None:
        """Ask each module-level `__getattr__` for every name in the package: `dir` does not list them."""
        vocabulary: set[str] = set()
        for name, module in list(sys.modules.items()):
            if self._is_own(name) and _is_module(module):
                vocabulary |= _words(module)
        dynamic, self.dynamic = self.dynamic, []
        for number, path in dynamic:
            hook = vars(self.objects[number]).get("__getattr__")
            if inspect.isfunction(hook):
                constants = hook.__code__.co_consts
                held = [cell.cell_contents for cell in hook.__closure__ or ()]
                names = vocabulary.union(_words(constants), *map(_words, [*constants, *held]))
                record = self.records[number]
                self._add_members(
                    number, path, names.difference(record.get("members", ()), record.get("modules", ()))
                )

    def _import_submodules(self, number: int, path: str) -> None:
        module, record = self.objects[number], self.records[number]
        members = record.get("members", {})
        real_name = _text(module, "__name__")
        # Importing through an alias would run a module a second time.
        parent = path if sys.modules.get(path) is module else real_name
        if sys.modules.get(path, module) is not module:  # the attribute hides a package of the same name
            for name in set(self._submodule_names(sys.modules[path], path)).difference(members):
                record.setdefault("modules", {})[name] = None
        for name in self._submodule_names(module, parent):
            full_name = f"{parent}.{name}"
            if self._is_broken_loader(members.get(name)):  # importing the real module puts it right
                del members[name]
                full_name = f"{path}.{name}"
            if name in members and (members[name] is None or _is_module(self.objects[members[name]])):
                continue
            is_private = "._" in full_name or not full_name.startswith(self.package + ".")
            if _NOT_IMPORTED.fullmatch(name) or is_private or (full_name + ".").startswith(self.skipped):
                record.setdefault("modules", {})[name] = None
                continue
            try:
                found = self._number(self._import(full_name), f"{path}.{name}")
            except BaseException as error:  # scripts exit, and test helpers skip, when they are imported
                if isinstance(error, KeyboardInterrupt):
                    raise
                lacking = getattr(error, "name", None) or ""
                if not (self._is_own(lacking) if lacking else SAYS_GONE.search(str(error))):
                    record.setdefault("modules", {})[name] = None
            else:
                is_loader = name in members and self.records[members[name]].get("kind") == "constant"
                is_replaced = is_loader and _get(module, name) is self.objects[found]
                record.setdefault("members" if is_replaced else "modules", {})[name] = found

    def _is_broken_loader(self, number: "int | None") -> bool:
        if number is None or self.records[number] != {"kind": "module"}:
            return False
        return type(self.objects[number]) is not types.ModuleType

    def _import(self, name: str) -> Any:
        """Import a module, unless its file has run under another name: `__path__` can form a cycle."""
        if name not in sys.modules:
            origin = getattr(importlib.util.find_spec(name), "origin", None)
            if origin in self.files:
                return self.files[origin]
        return importlib.import_module(name)

    @staticmethod
    def _submodule_names(module: Any, name: str) -> "list[str]":
        try:
            folders = [folder for folder in getattr(module, "__path__", ()) if os.path.isdir(folder)]
        except Exception:
            folders = []
        names = {found[1] for found in pkgutil.iter_modules(folders)}
        for folder in folders:  # a folder with no __init__.py is a namespace package
            names.update(entry.name for entry in os.scandir(folder) if entry.is_dir())
        names.update(key[len(name) + 1 :] for key in list(sys.modules) if key.startswith(name + "."))
        return sorted(name for name in names if name.isidentifier() and not name.startswith("__"))

    def _describe_class(self, cls: Any, record: "dict[str, Any]", path: str) -> None:
        bases = [base for base in cls.__mro__[1:] if base is not object and not self._foreign_name(base)]
        if bases:
            record["bases"] = [self._number(base, path) for base in bases]
        # Its instances may have more names: those of a hidden implementation, or any at all.
        is_abstract = any("__instancecheck__" in vars(meta) for meta in type(cls).__mro__[:-2])
        if is_abstract or any("__getattr__" in vars(owner) for owner in cls.__mro__ + type(cls).__mro__):
            record["open"] = True
        if any(map(_is_placeholder, cls.__mro__)):
            record["open"] = True
        if _get(cls, "DESCRIPTOR") is not _ABSENT:  # a protocol buffer message serves its enums on demand
            record["open"] = True
        inherited = {name for base in bases for name in dir(base)}.difference(vars(cls))
        # `dir` does not list the properties of a metaclass, such as `torch.distributed.group.WORLD`.
        served = {name for name, item in vars(type(cls)).items() if isinstance(item, property)}
        for name in sorted(set(dir(cls)).union(vars(cls), served) - inherited):
            if isinstance(name, str) and not name.startswith("_"):
                value = _get(cls, name)
                is_described = (value is not _ABSENT and name not in served) and (
                    callable(value) or not inspect.isdatadescriptor(value)
                )
                record.setdefault("members", {})[name] = (
                    self._number(value, f"{path}.{name}") if is_described else None
                )

    @staticmethod
    def _describe_call(value: Any, record: "dict[str, Any]", stubs: Stubs) -> None:
        parameters = inspected(value)
        if parameters is None or (parameters and all(item.startswith("*") for item in parameters)):
            is_method = type(value) is type(str.join)
            overloads = stubs.overloads(value) or documented(value, is_method)
            if overloads:
                record["documented"] = overloads
                return
        if parameters is not None and is_native(value):
            record["documented"] = [parameters]
        elif parameters is not None:
            record["signature"] = parameters
            named = {item.partition("=")[0] for item in parameters}
            keywords = [word for word in wrapper_keywords(value) if word not in named]
            if keywords and not any(item.startswith("**") for item in parameters):
                record["aliases"] = keywords


def main(request: "dict[str, Any]") -> "list[dict[str, Any]]":
    warnings.simplefilter("ignore")
    package = request["package"]
    objects = Surface(package, request["skipped"]).walk()
    return [{"version": _text(sys.modules[package], "__version__"), "objects": objects}]
