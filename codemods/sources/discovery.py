"""Which files a run looks at."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from codemods.errors import UsageError
from codemods.findings import FileError

PYTHON_SUFFIXES = (".py", ".pyi", ".pyw")
NOTEBOOK_SUFFIXES = (".ipynb",)
MARKDOWN_SUFFIXES = (".md", ".markdown")
REST_SUFFIXES = (".rst", ".rest")
CODE_SUFFIXES = PYTHON_SUFFIXES + NOTEBOOK_SUFFIXES
DOC_SUFFIXES = MARKDOWN_SUFFIXES + REST_SUFFIXES

TOOL_FOLDERS = frozenset(
    {".git", ".hg", ".svn", ".eggs", ".tox", ".nox", ".ipynb_checkpoints", "__pycache__"}
    | {".mypy_cache", ".pytest_cache", ".ruff_cache", "__pypackages__", "node_modules", "site-packages"}
)
ENVIRONMENT_MARKS = frozenset({"pyvenv.cfg", "conda-meta"})


class _Patterns:
    """Patterns in the syntax of .gitignore, relative to one folder."""

    def __init__(self, folder: str, lines: Iterable[str], *, strict: bool = False) -> None:
        from pathspec import GitIgnoreSpec
        from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

        self.prefix = os.path.join(folder, "")
        patterns = []
        for line in lines:
            try:
                patterns.append(GitIgnoreSpecPattern(self._anchored(line) if strict else line))
            except ValueError as error:
                if strict:  # Git itself passes over a pattern that it cannot read.
                    raise UsageError(f"exclude: {line!r} is not a valid pattern") from error
        self.spec = GitIgnoreSpec(patterns, backend="simple")

    def _anchored(self, pattern: str) -> str:
        """People also exclude by `./build` and by absolute path, which Git would never match."""
        for start in (self.prefix, "./"):
            if pattern.startswith(start):
                return "/" + pattern.removeprefix(start)
        return pattern

    def decide(self, absolute: str) -> bool | None:
        """True if the path is ignored, False if it is taken back. A folder's path ends with a separator."""
        if not absolute.startswith(self.prefix):
            return None
        return self.spec.check_file(absolute[len(self.prefix) :]).include


def discover(
    paths: Sequence[str],
    wanted: Callable[[str], bool] = lambda name: name.lower().endswith(CODE_SUFFIXES),
    *,
    exclude: Sequence[str] = (),
    root: str = ".",
    visit: Callable[[str, Collection[str]], None] = lambda folder, names: None,
) -> tuple[list[str], list[FileError]]:
    """Return the files under `paths`, each once and in a stable order, and the paths that cannot be read.

    In a folder, `wanted` chooses by file name. A named file is taken whatever its name, even if Git
    ignores it, unless it matches `exclude`: patterns in the syntax of .gitignore, relative to `root`.
    `visit` is shown the absolute path of each folder, and the names in it.
    """
    walk = _Walk(wanted, visit, _Patterns(os.path.abspath(root), exclude, strict=True) if exclude else None)
    for path in paths:
        walk.add(path)
    return list(walk.files.values()), walk.errors


def without(files: Iterable[str], exclude: Sequence[str], root: str) -> list[str]:
    """The files that `exclude` does not match, whether they exist or not."""
    if not exclude:
        return list(files)
    patterns = _Patterns(os.path.abspath(root), exclude, strict=True)
    return [path for path in files if not patterns.decide(os.path.abspath(path))]


def ancestors(folder: str) -> Iterator[str]:
    """Yield the absolute path of a folder and then of each folder above it."""
    folder, below = os.path.abspath(folder), ""
    while folder != below:
        yield folder
        folder, below = os.path.dirname(folder), folder


def is_project_root(folder: str) -> bool:
    marks = (".git", "pyproject.toml", "setup.py", "setup.cfg")
    return any(os.path.exists(os.path.join(folder, mark)) for mark in marks)


def common_folder(paths: Sequence[str]) -> str:
    """The absolute path of the innermost folder that holds all of `paths`."""
    common = os.path.commonpath([os.path.abspath(path) for path in paths or "."])
    return next(folder for folder in ancestors(common) if os.path.isdir(folder))


class _Walk:
    def __init__(
        self,
        wanted: Callable[[str], bool],
        visit: Callable[[str, Collection[str]], None],
        excluded: _Patterns | None,
    ) -> None:
        self.wanted = wanted
        self.visit = visit
        self.excluded = excluded
        self.files: dict[str, str] = {}  # By real path: a file with two names must be rewritten once.
        self.errors: list[FileError] = []

    def add(self, path: str) -> None:
        absolute = os.path.abspath(path)
        if os.path.isdir(path):
            if not self._is_excluded(absolute + os.sep):
                self._add_tree(path, absolute)
        elif self._is_excluded(absolute):
            return
        elif os.path.isfile(path):
            self.files.setdefault(os.path.realpath(path), path)
        else:
            cause = "not a regular file" if os.path.exists(path) else "no such file or folder"
            self.errors.append(FileError(path, cause))

    def _is_excluded(self, absolute: str) -> bool:
        return self.excluded is not None and bool(self.excluded.decide(absolute))

    def _add_tree(self, top: str, absolute_top: str) -> None:
        """Links are passed over: what they point to is either reached by its own name or outside the tree."""
        shown = "" if os.path.normpath(top) == "." else os.path.join(top, "").removeprefix("." + os.sep)
        absolute_top, real = os.path.join(absolute_top, ""), os.path.join(os.path.realpath(top), "")
        stack = [("", _inherited_ignores(absolute_top))]
        while stack:
            folder, ignores = stack.pop()
            try:
                with os.scandir(real + folder) as listing:
                    entries = {entry.name: entry for entry in listing}
            except OSError as error:
                self.errors.append(FileError(shown + folder or top, f"cannot be listed: {error.strerror}"))
                continue
            if folder and not ENVIRONMENT_MARKS.isdisjoint(entries):
                continue
            self.visit((absolute_top + folder)[:-1], entries)
            if ".gitignore" in entries:
                ignores = _read_ignores(absolute_top + folder, ".gitignore") + ignores
            filtered = bool(ignores or self.excluded)
            below = []
            for name in sorted(entries):
                entry, path = entries[name], folder + name
                if entry.is_dir(follow_symlinks=False):
                    path += os.sep
                    if name not in TOOL_FOLDERS and not (
                        filtered and self._is_hidden(absolute_top + path, ignores)
                    ):
                        below.append((path, ignores))
                elif (
                    self.wanted(name)
                    and entry.is_file(follow_symlinks=False)
                    and not (filtered and self._is_hidden(absolute_top + path, ignores))
                ):
                    self.files.setdefault(real + path, shown + path)
            stack += reversed(below)

    def _is_hidden(self, absolute: str, ignores: list[_Patterns]) -> bool:
        return self._is_excluded(absolute) or _is_ignored(absolute, ignores)


def _is_ignored(absolute: str, ignores: list[_Patterns]) -> bool:
    """The innermost file that has an opinion decides, as in Git."""
    for patterns in ignores:
        if (ignored := patterns.decide(absolute)) is not None:
            return ignored
    return False


def _read_ignores(folder: str, name: str) -> list[_Patterns]:
    try:
        with open(os.path.join(folder, name), encoding="utf-8-sig", errors="surrogateescape") as file:
            lines = [line for line in file.read().splitlines() if line and not line.startswith("#")]
    except OSError:  # Git also goes on without a file that it cannot read.
        return []
    return [_Patterns(folder, lines)] if lines else []


def _inherited_ignores(top: str) -> list[_Patterns]:
    """What the repository around `top` ignores; nothing if it ignores `top`, which was asked for by name."""
    folders = []
    for folder in ancestors(top):
        folders.append(folder)
        if os.path.exists(os.path.join(folder, ".git")):
            ignores = [patterns for above in folders[1:] for patterns in _read_ignores(above, ".gitignore")]
            ignores += _read_ignores(folder, os.path.join(".git", "info", "exclude"))
            return [] if _is_ignored(top, ignores) else ignores
    return []
