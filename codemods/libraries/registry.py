"""One version of a library: which names it has, and which model stands for each."""

import ast
import math
from functools import cache, cached_property
from importlib import import_module
from inspect import unwrap
from pathlib import Path
from pkgutil import iter_modules

from codemods.libraries.library import Library, Model
from codemods.libraries.snapshots import Snapshot, load_snapshot, version_has
from codemods.shapes.dtypes import ALL
from codemods.shapes.values import Named, Value

_MODELS = Path(__file__).with_name("models")


@cache
def has_models(library: str | None) -> bool:
    return library is not None and library.isidentifier() and (_MODELS / library / "__init__.py").is_file()


@cache
def load_library(name: str) -> Library:
    """The library with all its models: each module in its folder registers some."""
    package = import_module(f"codemods.libraries.models.{name}")
    for module in iter_modules([str(_MODELS / name)]):
        import_module(f"{package.__name__}.{module.name}")
    library: Library = package.LIBRARY
    return library


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split(".") if part.isdecimal())


class Api:
    """A library at one version. The models are those of the closest tested version of that major release."""

    def __init__(self, library: Library, version: str) -> None:
        self.library = library
        self.version = version
        wanted = _numbers(version)
        series = [known for known in library.versions if _numbers(known)[:1] == wanted[:1]]
        choices = series or list(library.versions)
        self.tested = next((known for known in reversed(choices) if _numbers(known) <= wanted), choices[0])
        self.snapshot: Snapshot | None = load_snapshot(library.name, self.tested)
        self._models = library.models.get(self.tested, {})
        self._found: dict[str, Model | None] = {}

    def __str__(self) -> str:
        return f"{self.library.name} {self.version}"

    @cached_property
    def companion(self) -> "Api | None":
        return load_api(self.library.companion, None) if self.library.companion else None

    @cached_property
    def legacy(self) -> "tuple[str, Api] | None":
        """The namespace that keeps an old version's API in this one, and that version."""
        if self.library.legacy is None or self.tested != self.library.versions[-1]:
            return None
        return self.library.legacy[0], load_api(self.library.name, self.library.legacy[1])

    def spelled(self, name: str) -> str:
        """The name with the library's own prefix, unless only the other spelling has it."""
        for other, own in self.library.spellings.items():
            if f"{name}.".startswith(f"{other}."):
                spelled = own + name.removeprefix(other)
                is_kept = self.has(spelled) is False and self.companion and self.companion.has(name)
                return name if is_kept else spelled
        return name

    def owns(self, name: str) -> bool:
        return name.partition(".")[0] == self.library.name

    def has(self, name: str) -> bool | None:
        if name in self.library.earlier and self.tested == self.library.versions[0]:
            return None
        return version_has(self.library.name, self.version, name)

    def identity(self, name: str) -> int | str | None:
        return self.snapshot.identity(name) if self.snapshot else None

    def model(self, name: str) -> Model | None:
        if name not in self._found:
            self._found[name] = self._find(name)
        return self._found[name]

    def _find(self, name: str) -> Model | None:
        if not self.owns(name):
            return self.companion.model(name) if self.companion else None
        if name in self._models:
            return self._models[name]
        if self.legacy and name.startswith(self.legacy[0] + "."):
            return self.legacy[1].model(self.library.name + name.removeprefix(self.legacy[0]))
        inner = name.partition(".")[2]
        if self.tested == self.library.versions[-1] and (guest := self.guest(name)) and guest.has(inner):
            return guest.model(inner)
        identity = self.identity(name)
        return None if identity is None else self._by_identity.get(identity)

    def guest(self, name: str) -> "Api | None":
        """The library with versions of its own that the name leads into, as `tensorflow.keras` does."""
        inner = name.split(".")[1:2]
        hosted = load_api(inner[0], None) if inner and has_models(inner[0]) else None
        return hosted if hosted and hosted.library.companion == self.library.name else None

    @cached_property
    def _by_identity(self) -> dict[int | str | None, Model]:
        names = dict(self._models)
        if self.legacy:
            prefix, kept = self.legacy
            names = {prefix + n.removeprefix(self.library.name): m for n, m in kept._models.items()} | names
        return {self.identity(name): model for name, model in names.items()}

    def member(self, name: str) -> Model | None:
        """The model of a tensor's method, attribute or operator."""
        own = self._models.get(f"{self.library.tensor}.{name}")
        return own or (self.companion.member(name) if self.companion else None)

    def core(self, model: Model) -> Model:
        """What a model computes here. That of an older version may wrap one of these in stricter checks."""
        unwrapped: Model = unwrap(model, stop=self._own.__contains__)
        return unwrapped

    def unseen(self, model: Model) -> Model:
        """What a call computes if its arguments cannot be looked into.

        A model that only refuses some known arguments of another `stands_for` that one.
        """
        return self.core(getattr(model, "stands_for", model))

    @cached_property
    def _own(self) -> frozenset[Model]:
        return frozenset(self._models.values())

    def is_attribute(self, model: Model) -> bool:
        return model in self.library.attributes or bool(self.companion and self.companion.is_attribute(model))

    def literal(self, name: str) -> tuple[Value] | None:
        """The value of a constant such as `numpy.pi` or `numpy.newaxis`."""
        identity = self.identity(name)
        if identity is not None and name.lower().endswith(".nan"):
            return (math.nan,)
        try:
            return (ast.literal_eval(identity),) if isinstance(identity, str) else None
        except (ValueError, SyntaxError):
            return None

    def dtype(self, value: Value) -> str | None:
        """The dtype that a string or a name stands for."""
        if isinstance(value, Named):
            module, _, last = value.name.rpartition(".")
            if module == "numpy" and last in ALL:
                return last
            found = self._dtypes_by_identity.get(self.identity(value.name))
            found = found or self.library.dtype_spellings.get(value.name)
            return found or (self.companion.dtype(value) if self.companion else None)
        if isinstance(value, str):
            return value if value in ALL else self.library.dtype_spellings.get(value)
        return None

    @cached_property
    def _dtypes_by_identity(self) -> dict[int | str | None, str]:
        module = self.library.dtype_module or self.library.name
        names = {f"{module}.{dtype}": dtype for dtype in ALL} | dict(self.library.dtype_spellings)
        found = {self.identity(name): dtype for name, dtype in names.items() if self.owns(name)}
        return {identity: dtype for identity, dtype in found.items() if identity is not None}


@cache
def load_api(library: str, version: str | None) -> Api:
    declared = load_library(library)
    return Api(declared, version or declared.versions[-1])


def modelled_names(library: str, version: str) -> list[str]:
    """The names that have a model and exist in that version."""
    api = load_api(library, version)
    return sorted(
        name
        for name in api.library.models.get(api.tested, ())
        if version_has(library, version, name) is not False
    )
