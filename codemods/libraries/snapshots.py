"""API snapshots: the names that one version of a library has, their signatures, and which are one object.

docs/snapshots.md describes the file format.
"""

import ast
import builtins
import json
import math
import re
import zlib
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from inspect import Parameter, Signature
from pathlib import Path
from typing import Any, Literal, SupportsBytes

from stringzilla import Str

from codemods.errors import UsageError
from codemods.syntax.nodes import prefixes

FORMAT = 1
SUFFIX = ".jsonl.gz"
BUILT_IN = Path(__file__).with_name("snapshot_files")

Kind = Literal["module", "class", "function", "constant"]
# Where a name leads: an object's number, the name of something outside the package, or nowhere. The two
# booleans stand for something that exists but is not described, and for something that does not exist.
_Target = int | str | bool | None


class Snapshot:
    """One version of one package. Names are full and dotted. An object's line is parsed when first used."""

    def __init__(self, library: str, version: str, lines: Sequence[SupportsBytes], path: Path) -> None:
        self._path = path
        self.library = library
        self.version = version
        self._lines = lines
        self._records: dict[int, dict[str, Any]] = {}
        self._targets: dict[str, _Target] = {}

    def has(self, name: str) -> bool | None:
        """Whether `getattr` or `import` finds the name; None if unknown. A raising stub is absent."""
        target = self._target(name)
        if isinstance(target, str):
            return (target.startswith("math.") and hasattr(math, target.removeprefix("math."))) or None
        return target if target is None or isinstance(target, bool) else "raises" not in self._record(target)

    def missing_prefix(self, name: str) -> str | None:
        """The shortest prefix that is absent: `tensorflow.contrib` for `tensorflow.contrib.rnn.LSTMCell`."""
        if self.has(name):  # a raising stub may hide a module of the same name
            return None
        return next((prefix for prefix in prefixes(name)[1:] if self.has(prefix) is False), None)

    def kind(self, name: str) -> Kind | None:
        kind: Kind | None = self._described(name).get("kind")
        return kind

    def is_deprecated(self, name: str) -> bool:
        """Whether merely looking the name up warns that it is deprecated."""
        return any(
            prefix.rpartition(".")[2] in self._described(prefix.rpartition(".")[0]).get("deprecated", ())
            for prefix in prefixes(name)[1:]
        )

    @cache  # noqa: B019 (snapshots are few, and are kept for the whole run anyway)
    def module_to_import(self, name: str) -> str:
        """The module whose import makes the name reachable: the package, or a submodule it does not load."""
        needed = self.library
        for prefix in prefixes(name)[1:]:
            parent, _, last = prefix.rpartition(".")
            record = self._described(parent)
            if last in record.get("modules", ()) and last not in record.get("members", ()):
                needed = prefix
        return needed

    def importable(self, module: str) -> bool:
        """Whether `from module import name` is known to work. Some modules are attributes only."""
        root, *parts = module.removeprefix(self.library).split(".")
        tree = self._record(self._record(0)["importable"])["tree"]
        for part in parts:
            if part not in tree:
                return False
            tree = tree[part]
        return not root and module.startswith(self.library)

    def signatures(self, name: str) -> tuple[Signature, ...]:
        """Every known overload. Methods start with `self`; a default that is not a literal is `...`."""
        record = self._described(name)
        spellings = [record["signature"]] if "signature" in record else record.get("documented", ())
        overloads = [_signature(tuple(spelling)) for spelling in spellings]
        return () if None in overloads else tuple(filter(None, overloads))

    def signature(self, name: str) -> Signature | None:
        """The signature, if there is just one. It may come from a docstring: to judge a call, use `binds`."""
        overloads = self.signatures(name)
        return overloads[0] if len(overloads) == 1 else None

    def binds(
        self, name: str, positional: int, keywords: Collection[str], partial: bool = False
    ) -> bool | None:
        """Whether a call with these arguments binds. With `partial`, the call may have further arguments.

        False is certain. Stub files and docstrings leave out spellings that C functions take, and decorators
        add keywords, so a call that only they might accept gives None.
        """
        for overload in self.signatures(name):
            try:
                (overload.bind_partial if partial else overload.bind)(
                    *range(positional), **dict.fromkeys(keywords)
                )
            except TypeError:
                continue
            return True
        record = self._described(name)
        is_certain = "signature" in record and self.signatures(name)
        return False if is_certain and set(keywords).isdisjoint(record.get("aliases", ())) else None

    def same_object(self, first: str, second: str) -> bool:
        """Whether both names are known to be one object. Plain values count as one when they are equal."""
        identity = self.identity(first)
        return identity is not None and identity == self.identity(second)

    def identity(self, name: str) -> int | str | None:
        """A key that the names of one object share, within this snapshot."""
        target = self._target(name)
        if target is None or isinstance(target, bool):
            return None
        if isinstance(target, str):
            return _standard_constant(target) or target
        record = self._record(target)
        key: int | str = record.get("is") or record.get("value") or target
        return key

    def members(self, name: str, private: bool = False) -> list[str]:
        """The public names directly inside a module or class, without their prefix."""
        record = self._described(name)
        owners = [record, *map(self._record, record.get("bases", ()))]
        names = {key for owner in owners for table in ("members", "modules") for key in owner.get(table, ())}
        return sorted(key for key in names if private or not key.startswith("_"))

    def names(self) -> Iterator[str]:
        """The public names in modules, shortest first.

        A module that is only an attribute is entered near the top (`tensorflow.nn` in 1.0). Further down,
        it is something that its parent imported for its own use.
        """
        queue = deque([self.library])
        while queue:
            module = queue.popleft()
            for name in (f"{module}.{member}" for member in self.members(module)):
                yield name
                if self.kind(name) == "module" and (self.importable(name) or self._is_facade(name)):
                    queue.append(name)

    def _is_facade(self, module: str) -> bool:
        parent = module.rpartition(".")[0]
        is_near = parent == self.library or (module.count(".") == 2 and not self.importable(parent))
        return is_near and self.identity(module) != 0

    @cache  # noqa: B019
    def attribute_names(self) -> frozenset[str]:
        """The last part of every name, methods included. This parses the whole snapshot."""
        records = (json.loads(line) for line in map(bytes, self._lines) if b'"members"' in line)
        return frozenset(name for record in records for name in record.get("members", ()))

    @cache  # noqa: B019
    def parameter_names(self) -> frozenset[str]:
        """The name of every parameter of every function. This parses the whole snapshot."""
        records = map(json.loads, map(bytes, self._lines))
        overloads = (record.get("documented") or [record.get("signature", ())] for record in records)
        items = (item for spellings in overloads for spelling in spellings for item in spelling)
        return frozenset(item.partition("=")[0] for item in items if item[0] not in "*/")

    def _record(self, number: int) -> dict[str, Any]:
        if number not in self._records:
            try:
                self._records[number] = dict(json.loads(bytes(self._lines[number])))
            except (IndexError, TypeError, ValueError) as error:
                raise UsageError(f"{self._path}: line {number + 2} is missing or damaged") from error
        return self._records[number]

    def _described(self, name: str) -> dict[str, Any]:
        target = self._target(name)
        return self._record(target) if type(target) is int else {}

    def _target(self, name: str) -> _Target:
        if name not in self._targets:
            self._targets[name] = self._resolve(name)
        return self._targets[name]

    def _resolve(self, name: str) -> _Target:
        if name == self.library:
            return 0
        if not name.startswith(self.library + "."):
            return name
        parent, _, last = name.rpartition(".")
        target = self._member(self._target(parent), last)
        if target is None or target is False:
            # A function may hide the submodule that it comes from, which `from a.b import c` still finds.
            grandparent, _, middle = parent.rpartition(".")
            hidden = self._described(grandparent).get("modules", {})
            if middle in hidden:
                return self._member(hidden[middle], last)
        return target

    def _member(self, owner: _Target, name: str) -> _Target:
        if owner is None or isinstance(owner, bool):
            return False if owner is False else None
        if isinstance(owner, str):
            return f"{owner}.{name}"
        record = self._record(owner)
        if "is" in record:
            return f"{record['is']}.{name}"
        inherited = (self._record(base).get("members", {}) for base in record.get("bases", ()))
        for table in (record.get("members", {}), record.get("modules", {}), *inherited):
            if name in table:
                return True if table[name] is None else int(table[name])
        if record["kind"] == "module":
            is_complete = not name.startswith("__")
        else:
            is_complete = record["kind"] == "class" and not name.startswith("_")
        return False if is_complete and "open" not in record else None


def _standard_constant(name: str) -> str | None:
    """The spelling that snapshots use for the value of `math.pi`, `math.inf` or `builtins.None`."""
    module, _, member = name.partition(".")
    value = (
        vars(math if module == "math" else builtins).get(member, name)
        if module in ("math", "builtins")
        else name
    )
    return repr(value).replace("inf", "1e999") if value is None or isinstance(value, float | bool) else None


@cache
def _signature(spelling: tuple[str, ...]) -> Signature | None:
    parameters = []
    kind: Any = Parameter.POSITIONAL_ONLY if "/" in spelling else Parameter.POSITIONAL_OR_KEYWORD
    try:
        for item in spelling:
            name, _, default = item.partition("=")
            if name == "/":
                kind = Parameter.POSITIONAL_OR_KEYWORD
            elif name.startswith("**"):
                parameters.append(Parameter(name[2:], Parameter.VAR_KEYWORD))
            elif name.startswith("*"):
                kind = Parameter.KEYWORD_ONLY
                parameters += [Parameter(name[1:], Parameter.VAR_POSITIONAL)] if name[1:] else []
            else:
                value = ast.literal_eval(default) if default else Parameter.empty
                parameters.append(Parameter(name, kind, default=value))
        return Signature(parameters)
    except (
        ValueError
    ):  # docstrings describe calls that Python cannot declare, such as `arange([start,] stop)`
        return None


def encode_snapshot(library: str, version: str, objects: list[dict[str, Any]]) -> bytes:
    header = {"format": FORMAT, "library": library, "version": version}
    lines = (json.dumps(line, separators=(",", ":"), sort_keys=True) + "\n" for line in [header, *objects])
    return zlib.compress("".join(lines).encode(), level=9, wbits=31)


@cache
def read_snapshot(path: Path) -> Snapshot:
    try:
        # Few of the lines are ever read, so they stay views of the whole.
        lines = Str(zlib.decompress(path.read_bytes(), wbits=31).rstrip()).split("\n")
        header = json.loads(bytes(lines[0]))
        if header["format"] != FORMAT:
            raise UsageError(
                f"{path}: snapshot format {header['format']} is not supported; generate it again"
            )
        return Snapshot(header["library"], header["version"], lines[1:], path)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error
    except (zlib.error, ValueError, KeyError, TypeError) as error:
        raise UsageError(f"{path}: not a snapshot written by `codemods rules snapshot`") from error


def _release(version: str) -> tuple[int, ...]:
    numbers = re.match(r"[\d.]*", version)
    return tuple(int(part) for part in (numbers[0] if numbers else "").split(".") if part)


@cache
def built_in_snapshots() -> tuple[tuple[str, str], ...]:
    """The library and version of each built-in snapshot, a library's oldest first."""
    files = (path.name.removesuffix(SUFFIX).partition("-") for path in BUILT_IN.glob("*" + SUFFIX))
    return tuple(
        sorted(((name, version) for name, _, version in files), key=lambda pair: (pair[0], _release(pair[1])))
    )


def snapshot_versions(library: str) -> tuple[str, ...]:
    return tuple(version for name, version in built_in_snapshots() if name == library)


@cache
def load_snapshot(library: str, version: str | None) -> Snapshot | None:
    """The built-in snapshot of that release series. The newest also stands for later versions and for None.

    A version between two snapshots has none, since either would report names as missing that it has.
    """
    for known in snapshot_versions(library):
        series = _release(known)
        wanted = (*_release(version or ""), 0, 0)[: len(series)]
        if wanted == series or (known == snapshot_versions(library)[-1] and (not version or wanted > series)):
            return read_snapshot(BUILT_IN / f"{library}-{known}{SUFFIX}")
    return None


def version_has(library: str, version: str | None, name: str) -> bool | None:
    """As `Snapshot.has`, for any version. Between two snapshots, a name that both have is there."""
    if snapshot := load_snapshot(library, version):
        return snapshot.has(name)
    earlier = [known for known in snapshot_versions(library) if _release(known) < _release(version or "")]
    neighbours = snapshot_versions(library)[len(earlier) - 1 : len(earlier) + 1] if earlier else ()
    return (bool(neighbours) and all(version_has(library, known, name) for known in neighbours)) or None
