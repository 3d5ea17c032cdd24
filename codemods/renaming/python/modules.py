"""The project's Python modules, and which of them an import names."""

from __future__ import annotations

import ast
import posixpath
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

from codemods.renaming.survey import Unit
from codemods.renaming.tree import Entry, File, Language, entry_of, folders_of
from codemods.renaming.vocabulary import is_described
from codemods.syntax.scopes import Scopes
from codemods.syntax.source import Source

_GENERATED = ("_pb2", "_pb2_grpc")


@dataclass(frozen=True, slots=True)
class Package:
    """A module or package of the project, by its path without a suffix."""

    path: str

    @property
    def entry(self) -> Entry:
        """A generated protobuf module has the name of its source."""
        return Entry(self.path.removesuffix("_grpc").removesuffix("_pb2") if self.is_generated else self.path)

    @property
    def is_generated(self) -> bool:
        return self.path.endswith(_GENERATED)


@dataclass(eq=False)
class Module:
    """`name` is where the file stands in the project, which differs from `unit.file.name` after a move."""

    name: str
    unit: Unit
    tree: ast.Module

    @cached_property
    def scopes(self) -> Scopes:
        return Scopes(self.tree)

    @cached_property
    def nodes(self) -> list[ast.AST]:
        """Breadth first, and kept, since every stage goes through them."""
        nodes: list[ast.AST] = [self.tree]
        for node in nodes:
            for name in node._fields:
                value = getattr(node, name, None)
                if type(value) is list:
                    nodes += [item for item in value if isinstance(item, ast.AST)]
                elif name != "ctx" and isinstance(value, ast.AST):
                    nodes.append(value)
        return nodes

    @cached_property
    def source(self) -> Source:
        return Source(self.unit.text)

    @cached_property
    def package(self) -> Package:
        is_python = self.unit.file.language is Language.PYTHON
        return Package(_import_path(self.name) if is_python else self.name)


def _import_path(name: str) -> str:
    path = posixpath.splitext(name)[0]
    return posixpath.dirname(path) if posixpath.basename(path) == "__init__" else path


class Modules:
    """`parse` gives a file's unit and tree, or None if it has none. It is asked on first need."""

    def __init__(
        self, files: Mapping[str, File], parse: Callable[[File], tuple[Unit, ast.Module] | None]
    ) -> None:
        self.files = files
        self._parse = parse
        self._loaded: dict[str, Module | None] = {}
        python = sorted(name for name, file in files.items() if file.language is Language.PYTHON)
        self._sources = {_import_path(name): name for name in reversed(python)}  # A .py hides its stub.
        protos = [entry_of(name).stem for name, file in files.items() if file.language is Language.PROTOBUF]
        self._generated = {stem + suffix for stem in protos for suffix in _GENERATED}
        self._folders = {folder for path in (*python, *protos) for folder in folders_of(path)}
        self._tops: dict[str, list[str]] = {}
        for path in sorted({*self._sources, *self._folders, *self._generated} - {""}):
            folder, name = posixpath.split(path)
            if not folder or folder not in self._sources:
                self._tops.setdefault(name, []).append(path)

    def load(self, name: str) -> Module | None:
        if name not in self._loaded:
            parsed = self._parse(self.files[name])
            self._loaded[name] = Module(name, *parsed) if parsed else None
        return self._loaded[name]

    def source(self, package: Package) -> Module | None:
        return self.load(self._sources[package.path]) if package.path in self._sources else None

    def child(self, parent: Package, name: str) -> Package | None:
        path = posixpath.join(parent.path, name)
        return (
            Package(path)
            if path in self._sources or path in self._folders or path in self._generated
            else None
        )

    def above(self, origin: str, level: int) -> Package | None:
        """The package that `level` dots mean in a file."""
        folders = list(folders_of(origin))
        return Package(folders[level - 1]) if level <= len(folders) else None

    def top(self, name: str, origin: str, below: str | None = None) -> Package | None:
        """The project's package for `import name.below` in a file. None for a library."""
        near = {*folders_of(origin), "src"}
        found = []
        for path in self._tops.get(name, ()):
            # An installed package wins over a folder with no __init__.py, such as examples/torch.
            is_plain_folder = path not in self._sources and path not in self._generated
            if is_plain_folder and not (below and self.child(Package(path), below)):
                continue
            is_near = posixpath.dirname(path) in near and f"{path}.py" != origin
            if is_near or not is_described(name):
                found.append((is_near, len(posixpath.commonpath([path, origin])), path))
        return Package(max(found)[2]) if found else None

    def is_own(self, name: str) -> bool:
        """Whether a top-level name may be the project's in some file."""
        return name in self._tops and not (is_described(name) and name not in self._sources)
