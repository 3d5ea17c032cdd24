"""Shows that the renamed project is the old one under a consistent renaming.

The new text is parsed and laid over the old tree. Only the planned names and strings may differ, and each use
of an old or a new name must resolve to the counterpart of what it resolved to before. Every function then
computes what it did, with the same library calls, so its op graph is the same.
"""

import ast
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import zip_longest

from codemods.errors import SourceError
from codemods.findings import FileError
from codemods.renaming.python.meanings import Class, Either, Foreign, Meanings, Target, Variable
from codemods.renaming.python.modules import Module, Modules, Package
from codemods.renaming.python.reading import Reading
from codemods.renaming.python.references import Reference, references, resolve, spelled_by
from codemods.renaming.survey import Unit
from codemods.renaming.tree import File
from codemods.renaming.vocabulary import has_attribute
from codemods.syntax.nodes import statements
from codemods.syntax.parsing import parse


class Proof:
    """`texts` has the new text of each module that changes, and `moved` the new names of files."""

    def __init__(self, old: Meanings, texts: Mapping[Unit, str], moved: Mapping[str, str]) -> None:
        self.old = old
        self.texts = texts
        self.moved = moved
        files = {moved.get(name, name): file for name, file in old.modules.files.items()}
        self.new = Meanings(Modules(files, self._parse))
        self._twins: dict[ast.AST, ast.AST] = {}
        self._originals: dict[ast.AST, ast.AST] = {}
        self._paths: dict[str, str] = {}  # From a new module or folder to the old.
        for before, after in moved.items():
            pairs = zip(before.split("/"), after.split("/"), strict=True)
            old_path = new_path = ""
            for old_part, new_part in pairs:
                old_path, new_path = f"{old_path}{old_part}/", f"{new_path}{new_part}/"
                self._paths[_stem(new_path)] = _stem(old_path)

    def faults(
        self, module: Module, reading: Reading, new_names: Mapping[int, str], names: Collection[str]
    ) -> Iterator[FileError]:
        """`new_names` are the module's own, by offset. `names` are all that the rename takes or gives."""
        try:
            twin = self.new.modules.load(self.moved.get(module.name, module.name))
            assert twin
            if module.unit in self.texts:
                planned = {ref: new_names[at] for ref, at in reading.names.items() if at in new_names}
                self._compare_trees(module, planned, reading)
            for reference in references(module, names.__contains__):
                yield from self._compare_meanings(module, twin, reference)
            for node in statements(twin.tree):
                if isinstance(node, ast.ClassDef):
                    yield from self._compare_members(Class(twin, node), names)
        except SourceError as error:
            yield FileError(module.unit.file.path, f"after the rename, {error}", error.line)

    def _parse(self, file: File) -> tuple[Unit, ast.Module] | None:
        module = self.old.modules.load(file.name)
        if module is None or module.unit not in self.texts:
            return (module.unit, module.tree) if module else None
        tree = parse(self.texts[module.unit])
        for before, after in zip_longest(module.nodes, Module(file.name, module.unit, tree).nodes):
            if type(before) is not type(after):
                raise SourceError("the code would be read in another way", getattr(before, "lineno", None))
            self._twins[before], self._originals[after] = after, before
        return module.unit, tree

    def _compare_trees(self, module: Module, planned: Mapping[Reference, str], reading: Reading) -> None:
        changed = {reference.node for reference in planned}
        for node in module.nodes:
            twin, line, expected = self._twins[node], getattr(node, "lineno", None), spelled_by(node)
            if node in changed:
                expected = [planned.get(Reference(node, *pair), pair[1]) for pair in enumerate(expected)]
            if spelled_by(twin) != expected:
                raise SourceError("a name that was not meant to change would change", line)
            if isinstance(node, ast.Constant) and node.value != getattr(twin, "value", None):
                is_label = isinstance(module.scopes.parent(node), ast.JoinedStr)  # As in f"{name=}".
                if node not in reading.strings and not is_label:
                    raise SourceError("a string that was not meant to change would change", line)

    def _compare_meanings(self, module: Module, twin: Module, reference: Reference) -> Iterator[FileError]:
        node = self._twins.get(reference.node, reference.node)
        name = spelled_by(node)[reference.index]
        before = resolve(self.old, module, reference)
        after = resolve(self.new, twin, Reference(node, reference.index, name))
        here = f"`{reference.name}` at {_place(module, reference.node)}"
        if _anchor(self.old, before) != self._original(_anchor(self.new, after)):
            was, now = self._describe(self.old, before), self._describe(self.new, after)
            yield _error(module, reference.node, f"{here} means {was}, but as `{name}` it would mean {now}")
        elif name != reference.name and isinstance(node, ast.keyword) and _is_repeated(twin, node):
            yield _error(module, reference.node, f"{here} would repeat the keyword `{name}` of the same call")

    def _compare_members(self, cls: Class, names: Collection[str]) -> Iterator[FileError]:
        """No member may come to override another, since a call through `self` would then reach it."""
        ancestors = self.new.ancestors(cls)
        classes = [ancestor for ancestor in ancestors if isinstance(ancestor, Class)]
        own = (
            name
            for c in classes
            for name in (*c.module.scopes.inside(c.node).names, *self.new.instance_stores(c))
        )
        for name in sorted({name for name in own if name in names}):
            members = [member for c in classes if (member := self.new.own_member(c, name))]
            spelled = {self._old_name(member): self._describe(self.new, member) for member in members}
            for base in ancestors:
                if isinstance(base, Foreign) and has_attribute(base.dotted, name):
                    spelled.setdefault(name, f"{base.dotted}.{name}")
            if len(spelled) > 1:
                first, second, *_ = spelled.values()
                node = self._originals.get(cls.node, cls.node)
                yield _error(cls.module, node, f"{first} and {second} would both be `{name}` in one class")

    def _original(self, anchor: object) -> object:
        if isinstance(anchor, tuple):
            return tuple(map(self._original, anchor))
        if isinstance(anchor, Package):
            path = anchor.entry.stem
            return Package(self._paths.get(path, path) + anchor.path[len(path) :])
        return self._originals.get(anchor, anchor) if isinstance(anchor, ast.AST) else anchor

    def _old_name(self, variable: Variable) -> str:
        """What a variable of either project was called."""
        match self._original(_definitions(self.new, variable)[0]):
            case ast.Constant(str(name)):
                return name
            case ast.alias(path, None):
                return path.partition(".")[0]
            case ast.AST() as node if spelled_by(node):
                return spelled_by(node)[-1]
        return variable.name

    def _describe(self, meanings: Meanings, target: Target) -> str:
        match target:
            case Variable():
                node = self._original(_definitions(meanings, target)[0])
                assert isinstance(node, ast.AST)
                name = self._old_name(target) if meanings is self.new else target.name
                return f"the `{name}` of {_place(target.module, node)}"
            case Package():
                paths = self._paths if meanings is self.new else {}
                return f"the module {paths.get(target.path, target.path)}"
            case Foreign():
                return target.dotted
            case Either(options):
                return " or ".join(self._describe(meanings, option) for option in options)
        return "nothing that the project defines"


def _is_repeated(module: Module, keyword: ast.keyword) -> bool:
    return (
        sum(other.arg == keyword.arg for other in getattr(module.scopes.parent(keyword), "keywords", ())) > 1
    )


def _stem(path: str) -> str:
    folder, slash, name = path.rstrip("/").rpartition("/")
    return folder + slash + name.partition(".")[0]


def _definitions(meanings: Meanings, variable: Variable) -> Sequence[ast.AST]:
    return [*(binding.target for binding in variable.bindings), *meanings.stores(variable)]


def _anchor(meanings: Meanings, target: Target) -> object:
    """What stands for a target in both projects. Two variables that become one have one first definition."""
    if isinstance(target, Either):
        return tuple(_anchor(meanings, option) for option in target.options)
    if isinstance(target, Variable):
        return _definitions(meanings, target)[0]
    return target.library if isinstance(target, Foreign) else target


def _start(module: Module, node: ast.AST) -> int:
    return module.source.starts[getattr(node, "lineno", 1) - 1]


def _place(module: Module, node: ast.AST) -> str:
    return module.unit.place(_start(module, node))


def _error(module: Module, node: ast.AST, message: str) -> FileError:
    position = module.unit.program.position(_start(module, node))
    return FileError(module.unit.file.path, message, position.line)
