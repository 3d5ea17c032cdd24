"""The files of the project around the paths that were given, and the text that names one of them."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from codemods.sources.discovery import DOC_SUFFIXES, NOTEBOOK_SUFFIXES, PYTHON_SUFFIXES, ancestors, discover

_PROJECT_MARKS = (".git", "pyproject.toml", "setup.py", "setup.cfg", "MODULE.bazel", "WORKSPACE")
_PATH_HEAD = re.compile(r"[\w./+-]*\Z")
_PATH_TAIL = re.compile(r"[\w./+-]*")
# What a build makes from a source file, under the same stem.
_DERIVED = frozenset({"", "d", "grpc.pb.cc", "grpc.pb.h", "html", "o", "obj", "pb.cc", "pb.h", "ptx", "so"})
HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".cuh", ".inc", ".inl", ".tpp", ".proto")


class Language(Enum):
    PYTHON = auto()
    NOTEBOOK = auto()
    C = auto()
    PROTOBUF = auto()
    BUILD = auto()
    PROSE = auto()
    SETTINGS = auto()  # Any name in it may be data.
    LISTING = auto()  # Only its paths are followed.
    DATA = auto()  # Never read.

    @property
    def moves(self) -> bool:
        """Whether a file's name is part of the code. Data files are found by names that are data."""
        return self not in (Language.SETTINGS, Language.LISTING, Language.DATA)


_SUFFIXES = {
    Language.SETTINGS: (
        *(".yaml", ".yml", ".json", ".toml", ".cfg", ".ini", ".gin", ".pbtxt", ".prototxt", ".textproto"),
        *(".sh", ".bash", ".pyx", ".pxd", ".i", "dockerfile", "_pb2.py", "_pb2.pyi", "_pb2_grpc.py"),
    ),
    Language.PYTHON: PYTHON_SUFFIXES,
    Language.NOTEBOOK: NOTEBOOK_SUFFIXES,
    Language.PROTOBUF: (".proto",),
    Language.C: (".c", ".cc", ".cpp", ".cxx", ".c++", ".cu", *HEADER_SUFFIXES),
    Language.BUILD: (
        *("/build", "/workspace", ".bazel", ".bzl", "/cmakelists.txt", ".cmake"),
        *("/makefile", "/gnumakefile", "/makefile.am", ".mk"),
    ),
    Language.PROSE: (*DOC_SUFFIXES, "/readme", "/readme.txt", "/pkg-info"),
    Language.LISTING: (".txt", ".in", "/.gitignore", "/.gitattributes", "/codeowners"),
}


@dataclass(frozen=True, slots=True)
class Entry:
    """A path up to the first dot of its last part, so that `op.h`, `op.py` and `op.pyi` move together."""

    stem: str


@dataclass(frozen=True, slots=True)
class File:
    """`name` is relative to the project, with forward slashes. Only a `given` file may be changed."""

    name: str
    path: str
    language: Language
    given: bool


def entry_of(name: str) -> Entry:
    folder, base = posixpath.split(name)
    return Entry(posixpath.join(folder, base.partition(".")[0]))


def folders_of(name: str) -> Iterator[str]:
    """The folders that hold a name, innermost first, down to the project's own, which is ""."""
    while name:
        name = posixpath.dirname(name)
        yield name


def _language_of(name: str) -> Language:
    name = "/" + name.lower()
    return next((language for language, ends in _SUFFIXES.items() if name.endswith(ends)), Language.DATA)


def _project_folder(common: str) -> str:
    """The nearest folder that is marked as a project, else the nearest that is not a package."""
    for folder in ancestors(common):
        if any(os.path.exists(os.path.join(folder, mark)) for mark in _PROJECT_MARKS):
            return folder
    return next(f for f in ancestors(common) if not os.path.exists(os.path.join(f, "__init__.py")))


class Tree:
    """Files beyond the given paths are listed too, since they may define or use the same names."""

    def __init__(self, paths: Sequence[str], exclude: Sequence[str], root: str) -> None:
        given, self.errors = discover(paths, lambda name: True, exclude=exclude, root=root)
        common = os.path.commonpath([os.path.realpath(path) for path in paths])
        self.common = common if os.path.isdir(common) else os.path.dirname(common)
        self.root = _project_folder(self.common)
        whole = not exclude and self.root in map(os.path.realpath, paths)
        others = [] if whole else discover([self.root], lambda name: True)[0]
        self.files: dict[str, File] = {}
        for is_given, found in ((True, given), (False, others)):
            for path in found:
                name = os.path.relpath(os.path.realpath(path), self.root).replace(os.sep, "/")
                shown = path if is_given else os.path.relpath(path)
                self.files.setdefault(name, File(name, shown, _language_of(name), is_given))
        self.folders = {folder for name in self.files for folder in folders_of(name)}
        self._by_stem: dict[str, list[str]] = {}
        for name in sorted({*self.files, *self.folders}):
            self._by_stem.setdefault(posixpath.basename(entry_of(name).stem), []).append(name)

    def named_at(self, text: str, offset: int, origin: File) -> str | None:
        """The file or folder that `text` names at `offset`, if a path into the project stands there."""
        head, tail = _PATH_HEAD.search(text, max(offset - 200, 0), offset), _PATH_TAIL.match(text, offset)
        assert head and tail
        token = head[0] + tail[0].rstrip(".")
        if "/" not in token and "." not in token:
            return None
        parts = token.split("/")
        index = head[0].count("/")
        skipped = next(number for number, part in enumerate(parts) if part.strip("."))
        for first in range(skipped, index + 1):
            wanted = [part for part in parts[first:] if part]
            # A file name alone does not make `other/lib/op.h` the project's `op.h`.
            if (first == skipped or len(wanted) > 1) and (name := self.find("/".join(wanted), origin)):
                return "/".join(name.split("/")[: name.count("/") + 2 + index - first - len(wanted)])
        below = "/".join(parts[skipped : index + 1])
        is_folder = index + 1 < len(parts) and (name := self.find(below, origin)) in self.folders
        return name if is_folder and (name == below or "/" in below) else None

    def find(self, path: str, origin: File) -> str | None:
        """The nearest file or folder whose name ends with `path`, or the source that it is built from."""
        stem = entry_of(path).stem
        names = self._by_stem.get(posixpath.basename(stem), ())
        found = [name for name in names if f"/{name}".endswith(f"/{path}")]
        if not found and path[len(stem) + 1 :] in _DERIVED:
            sources = (name for name in names if name in self.files and self.files[name].language.moves)
            found = [name for name in sources if f"/{entry_of(name).stem}".endswith(f"/{stem}")]
        return max(found, key=lambda name: len(posixpath.commonpath([name, origin.name])), default=None)
