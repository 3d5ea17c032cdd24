"""What the rest of a project says about one file: re-exports, method names, and who imports from it."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property, lru_cache, partial

from stringzilla import contains

from codemods.matching.options import Project
from codemods.pipeline.neighbours import (
    Meaning,
    imports_in,
    meanings_in,
    passed_on,
    read_module,
    spelled,
    taken_through,
)
from codemods.sources.discovery import DOC_SUFFIXES, PYTHON_SUFFIXES, ancestors, discover, is_project_root

_MAX_HOPS = 20


class ProjectTree:
    """The Python files around a run's own. `roots` are the packages that the rules are about.

    `own_roots` are those of them that may be the project itself, so that a relative import can reach them.
    `found` are all the files under `paths`, if the run has listed them. `lacking` gives files that are known
    not to spell a word.
    """

    def __init__(
        self,
        paths: Sequence[str],
        roots: Collection[str],
        own_roots: Collection[str],
        found: Sequence[str] | None,
        lacking: Mapping[str, Sequence[str]],
    ) -> None:
        self.paths = paths
        self.roots = roots
        self.own_roots = own_roots
        self._found = found
        self._lacking = lacking
        self._stars_entered: set[tuple[str, str]] = set()
        self._defined: dict[str, bool] = {}
        self._names = lru_cache(maxsize=None)(self._names_in)
        self._hop = lru_cache(maxsize=None)(self._hop_from)
        self._module = lru_cache(maxsize=None)(self._find_module)
        self._search_path = lru_cache(maxsize=None)(self._find_search_path)
        self._ancestors = lru_cache(maxsize=None)(lambda folder: tuple(ancestors(folder)))
        self._taken = lru_cache(maxsize=None)(self._taken_from)
        self._passed_on = lru_cache(maxsize=None)(passed_on)
        self._meanings = lru_cache(maxsize=None)(partial(meanings_in, roots))

    def about(self, path: str, follow: bool) -> Project:
        """`follow` asks for re-exports."""
        path = os.path.abspath(path)
        folder = os.path.dirname(path)
        project = Project(defines=self.defines, exports=partial(self.exports, path), names=self._names)
        if not follow:
            return replace(project, origin=lru_cache(None)(partial(self._absolute, folder)))
        trace = cache(partial(self._trace, folder))

        def origin(name: str) -> str:
            if name.partition(".")[0] in self.roots:
                return name
            return meaning.name if (meaning := trace(name)).is_sure else name

        return replace(project, origin=cache(origin), possible=lambda name: trace(name).name)

    def _trace(self, folder: str, name: str) -> Meaning:
        """The library's own name for what a file in `folder` reaches through the project's modules."""
        current, is_sure = name, True
        for _ in range(_MAX_HOPS):
            current = self._absolute(folder, current)
            if current.partition(".")[0] in self.roots:
                return Meaning(current, is_sure)
            if (hop := self._hop(self._starts(folder, current), current)) is None:
                break
            folder, meaning = hop
            current, is_sure = meaning.name, is_sure and meaning.is_sure
        return Meaning(name)

    def reached_roots(self, path: str, data: bytes) -> set[str]:
        """The packages that a file reaches by way of the project, judged from its text."""
        folder = os.path.dirname(os.path.abspath(path))
        names: set[str] = set()
        for name, variable in imports_in(data):
            if name.partition(".")[0] in self.roots or not self._is_in_project(folder, name):
                continue
            if name.endswith("*"):
                chains = re.findall(rb"(?<![\w.])[A-Za-z_]\w*(?:\.\w+)*", data)
                names.update(name[:-1] + chain.decode() for chain in chains)
            else:
                names.update(spelled(name, variable, data))
        return {self._trace(folder, name).name.partition(".")[0] for name in names}.intersection(self.roots)

    def defines(self, name: str) -> bool:
        if name not in self._defined:
            word = re.escape(name.encode())
            pattern = re.compile(rb"%s(?:(?<=[ \t]def %s)\b|(?<=self\.%s) *=(?!=))" % (word, word, word))
            lacking = self._lacking.get(name, ())  # As the run names them, and as a new walk would.
            known = {*lacking, *map(os.path.join(os.getcwd(), "").__add__, lacking)}
            texts = (read_module(path) for path in self._files if path not in known)
            self._defined[name] = any(contains(data, name) and pattern.search(data) for data in texts)
        return self._defined[name]

    def exports(self, path: str, name: str) -> bool:
        if os.path.basename(path).startswith("__init__."):
            return True
        return bool(self._taken(path)) if name == "*" else name.encode() in self._taken(path)

    def _names_in(self, library: str) -> dict[str, str]:
        names: dict[str, str] = {}
        for path in sorted(map(os.path.abspath, self._files)):
            for name, variable in imports_in(data) if contains(data := read_module(path), library) else ():
                if name.partition(".")[0] == library:
                    names |= dict.fromkeys(spelled(name, variable, data), os.path.relpath(path))
        return names

    def _absolute(self, folder: str, name: str) -> str:
        """A relative name in full, if that leads into a package that the rules are about."""
        level = len(name) - len(name.lstrip("."))
        if not (level and self.own_roots):
            return name
        package = os.path.relpath(folder, _above_package(folder)).split(os.sep)
        is_ours = package[0] in self.own_roots and level <= len(package)
        return ".".join([*package[: len(package) - level + 1], name[level:]]).rstrip(".") if is_ours else name

    def _starts(self, folder: str, name: str) -> tuple[str, ...]:
        """The folders in which Python would look for a name."""
        level = len(name) - len(name.lstrip("."))
        return self._ancestors(folder)[level - 1 : level] if level else self._search_path(folder)

    def _is_in_project(self, folder: str, name: str) -> bool:
        first = name.partition(".")[0]
        return not first or any(self._module(start, first) for start in self._search_path(folder))

    def _hop_from(self, starts: Sequence[str], name: str) -> tuple[str, Meaning] | None:
        """Follow one re-export: give the folder of the module that makes it, and the name as it is there."""
        parts = name.lstrip(".").split(".")
        if name.startswith("."):
            place = starts[0] if starts else None
        else:
            place = next(filter(None, (self._module(start, parts[0]) for start in starts)), None)
            parts = parts[1:]
        for index, part in enumerate(parts):
            if place is None:
                break
            file = place if place.endswith(".py") else os.path.join(place, "__init__.py")
            inner = None if file == place else self._module(place, part)
            if inner is None and (meaning := self._meaning(file, part)):
                return os.path.dirname(file), meaning._replace(
                    name=".".join([meaning.name, *parts[index + 1 :]])
                )
            place = inner
        return None

    def _meaning(self, file: str, name: str) -> Meaning | None:
        """The dotted name that a module's top-level variable stands for."""
        variables, stars, defined = self._passed_on(file)
        if name.encode() in variables and name in (meanings := self._meanings(file, variables, True)):
            return meanings[name] and self._meanings(file, variables, False).get(name)
        # Star imports may go round in a circle.
        if (
            not stars
            or name.encode() in defined
            or name.startswith("_")
            or (file, name) in self._stars_entered
        ):
            return None
        self._stars_entered.add((file, name))
        try:
            names = (star[:-1] + name for star in reversed(stars) if star.partition(".")[0] not in self.roots)
            folder = os.path.dirname(file)
            return next((Meaning(n) for n in names if self._hop_from(self._starts(folder, n), n)), None)
        finally:
            self._stars_entered.remove((file, name))

    def _find_module(self, folder: str, name: str) -> str | None:
        path = os.path.join(folder, name)
        if os.path.isfile(f"{path}.py") and not os.path.isfile(os.path.join(path, "__init__.py")):
            return f"{path}.py"
        return path if os.path.isdir(path) else None

    def _find_search_path(self, folder: str) -> tuple[str, ...]:
        """Above the file's package, which for a script is its own folder, and on up to the project's root."""
        above, root = _above_package(folder), _root_of(folder)
        inside = [each for each in ancestors(above) if root and (each + os.sep).startswith(root + os.sep)]
        given = (os.path.abspath(path) for path in self.paths if os.path.isdir(path))
        return tuple(dict.fromkeys([above, *inside, *([os.path.join(root, "src")] if root else given)]))

    @cached_property
    def _files(self) -> list[str]:
        """Without a root to go by, a named file's project is its package, or else the files beside it."""
        trees, beside = set(), set()
        for path in map(os.path.abspath, self.paths):
            folder = path if os.path.isdir(path) else os.path.dirname(path)
            tops = [each for each in ancestors(folder) if os.path.dirname(each) == _above_package(folder)]
            if top := _root_of(folder) or (tops[0] if tops else None) or (folder == path and path):
                trees.add(top)
            else:
                beside.add(folder)
        if self._found is not None and trees == set(map(os.path.abspath, self.paths)) and not beside:
            return [path for path in self._found if not path.lower().endswith(DOC_SUFFIXES)]
        files = discover(sorted(trees))[0]
        for folder in beside:
            with suppress(OSError):
                files += (
                    os.path.join(folder, name)
                    for name in os.listdir(folder)
                    if name.endswith(PYTHON_SUFFIXES) and os.path.isfile(os.path.join(folder, name))
                )
        return files

    @cached_property
    def _importers(self) -> dict[str, list[str]]:
        """The files with an import in whose last two parts, one of which names the module, a word stands."""
        importers = defaultdict(list)
        for path in self._files:
            parts = {part for each in imports_in(read_module(path)) for part in each.name.rsplit(".", 2)[-2:]}
            for part in parts:
                importers[part].append(path)
        return importers

    def _taken_from(self, path: str) -> frozenset[bytes]:
        """The names that other modules may take from this one."""
        module = os.path.splitext(path)[0]
        stem, taken = os.path.basename(module), set[bytes]()
        for importer in map(os.path.abspath, self._importers.get(stem, ())):
            data = read_module(importer)
            for name, variable in (each for each in imports_in(data) if stem in each.name):
                owner, _, last = name.rpartition(".")
                if self._may_name(importer, name, module):
                    taken |= taken_through(variable, data)
                elif self._may_name(importer, owner, module):
                    taken.update(re.findall(rb"\w+", data) if last == "*" else [last.encode()])
        return frozenset(taken)

    def _may_name(self, importer: str, name: str, module: str) -> bool:
        """An absolute name may start anywhere, since a script can change `sys.path`."""
        if not name.startswith("."):
            return module.endswith(os.sep + name.replace(".", os.sep))
        starts, parts = self._starts(os.path.dirname(importer), name), name.lstrip(".").split(".")
        return any(os.path.join(start, *parts) == module for start in starts)


def _root_of(folder: str) -> str | None:
    return next(filter(is_project_root, ancestors(folder)), None)


def _above_package(folder: str) -> str:
    folders = ancestors(folder)
    return next((each for each in folders if not os.path.isfile(os.path.join(each, "__init__.py"))), folder)
