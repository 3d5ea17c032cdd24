"""A library's declaration: its versions, its conventions and its models."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from codemods.shapes.values import Tensor, Value

Model = Callable[..., Value]
M = TypeVar("M", bound=Model)


class Unmodelled(Exception):
    """The call is outside what its model describes."""


@dataclass(frozen=True, eq=False)
class Library:
    """One library, over all its versions.

    `versions` are those that the models were tested on, oldest first. `tensor` is the class that `Tensor.`
    in a model's name stands for. `convert` makes a tensor of a Python scalar, or of a list that may hold
    tensors; it raises `ShapeError` where the library takes none.
    """

    name: str
    versions: tuple[str, ...]
    tensor: str
    dtypes: frozenset[str]
    convert: Callable[[Value], Tensor]
    dtype_module: str = ""  # where `float32` lives, if not at the top
    dtype_spellings: Mapping[str, str] = field(default_factory=dict)  # other strings and names for dtypes
    mutable: bool = False  # tensors can be written to, so it matters which share memory
    lookalikes: bool = False  # functions pass subclasses and foreign arrays through
    own_methods: frozenset[str] = frozenset()  # no look-alike has them, so they give plain tensors
    legacy: tuple[str, str] | None = None  # a namespace of the newest version, and the version that it keeps
    spellings: Mapping[str, str] = field(default_factory=dict)  # other prefixes for its modules
    companion: str | None = None  # the library whose tensors it uses
    earlier: frozenset[str] = frozenset()  # names from before the first version, modelled from their source
    models: dict[str, dict[str, Model]] = field(default_factory=dict)
    attributes: set[Model] = field(default_factory=set)

    def model(
        self, names: str, since: str | None = None, until: str | None = None, attribute: bool = False
    ) -> Callable[[M], M]:
        """Register a model under names separated by spaces, for the versions from `since` to `until`.

        Other names of the same object are found in the snapshots, as are the versions that lack a name.
        """
        first = self.versions.index(since) if since else 0
        last = self.versions.index(until) if until else len(self.versions)

        def register(function: M) -> M:
            for name in names.split():
                full = self.tensor + name.removeprefix("Tensor") if name.startswith("Tensor.") else name
                for version in self.versions[first : last + 1]:
                    if self.models.setdefault(version, {}).setdefault(full, function) is not function:
                        raise ValueError(f"{full} has two models in {self.name} {version}")
            if attribute:
                self.attributes.add(function)
            return function

        return register
