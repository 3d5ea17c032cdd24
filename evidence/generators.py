"""The words of the call templates: random tensors, axes and the like. evidence/README.md lists them."""

import math
from dataclasses import dataclass
from random import Random
from typing import Any

from codemods.authoring.trials import Tensor

# A dtype is listed once for each share of the draws.
_KINDS = {
    "bool": ("bool",),
    "int": ("int32", "int32", "int64", "int64", "uint8", "int8", "int16"),
    "index": ("int32", "int64"),
    "float": ("float32", "float32", "float32", "float64", "float64", "float16"),
    "wide": ("float32", "float64"),
    "complex": ("complex64", "complex128"),
}
_KINDS["real"] = _KINDS["float"] * 2 + _KINDS["int"]
_KINDS["inexact"] = _KINDS["float"] + _KINDS["complex"]
_KINDS["number"] = _KINDS["real"] + _KINDS["complex"]
_KINDS["any"] = _KINDS["number"] + ("bool", "bool")
# JAX narrows 64-bit inputs as it takes them, and Paddle 1 cannot be fed the others.
_LACKING = {
    "jax": {"int64", "float64", "complex128"},
    "paddle 1.8": {"complex64", "complex128", "int8", "int16"},
}
_MISTAKES = 0.06

Shape = tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Code:
    """Source text that stands in a call as it is."""

    text: str

    def __repr__(self) -> str:
        return self.text


class Words:
    """The generators for one call. Each public method is a word."""

    def __init__(self, random: Random, library: str, version: str, scope: dict[str, Any]) -> None:
        self._random, self._library, self._scope = random, library, scope
        self._lacking = _LACKING.get(library, set()) | _LACKING.get(f"{library} {version}", set())
        self._least_rank = int((library, version) == ("paddle", "1.8"))
        self._shared: dict[str, str] = {}

    def kind(self, kinds: str) -> str:
        """A fresh draw from dtypes and kinds of dtype, as in `kind("int bool")`."""
        names = [name for word in kinds.split() for name in _KINDS.get(word, (word,))]
        return self._random.choice([name for name in names if name not in self._lacking] or names)

    def dtype(self, kinds: str = "any") -> Code | str:
        name = self.kind(kinds)
        if self._library in ("keras", "paddle"):
            return name
        module = {"jax": "jax.numpy", "torchvision": "torch"}.get(self._library, self._library)
        return Code(f"{module}.{'bool_' if name == 'bool' and module.endswith('numpy') else name}")

    def size(self) -> int:
        return self._random.choice((1, 2, 2, 3, 3, 4, 5))

    def shape(self, least: int = 0, most: int | None = None) -> Shape:
        """Of rank 0 to 4; `shape(2)` has rank 2, and `shape(1, 3)` rank 1 to 3."""
        most = most if most is not None else least or 4
        return tuple(self.size() for _ in range(self._random.randint(least, most)))

    def t(
        self,
        *sizes: int | Shape,
        dtype: str | None = None,
        rank: int | Shape | None = None,
        fill: str = "signed",
    ) -> Tensor:
        if sizes:
            shape = tuple(each for size in sizes for each in ([size] if isinstance(size, int) else size))
        else:
            shape = self.shape(*((rank, rank) if isinstance(rank, int) else rank or (self._least_rank, 4)))
        kinds = dtype or self._scope["d"]
        if kinds not in self._shared:
            self._shared[kinds] = self.kind(kinds)
        return Tensor(shape or (1,) * self._least_rank, self._shared[kinds], fill)

    def like(self, x: Tensor, dtype: str | None = None, fill: str | None = None) -> Tensor:
        return self.t(x.shape, dtype=dtype or x.dtype, fill=fill or x.fill)

    def partner(self, x: Tensor, dtype: str | None = None, fill: str | None = None) -> Tensor:
        """Mostly of a shape that broadcasts with `x` and of its dtype; sometimes neither."""
        shape = list(x.shape)
        if self._chance(0.6):
            shape = [self.size() if size == 1 else self.one(size, size, 1) for size in shape]
            shape = self.one(shape, shape[self.num(0, len(shape)) :], [self.size(), *shape])
        if shape and self._chance(_MISTAKES):
            shape[self.num(0, len(shape) - 1)] += 1
        other = self.kind(self._scope["d"]) if self._chance(0.3) else x.dtype
        return self.t(tuple(shape), dtype=dtype or other, fill=fill or x.fill)

    def several(self, x: Tensor, axis: int | None = None) -> list[Tensor]:
        """One to three tensors like `x`, each with its own size on `axis`; rarely, one does not fit."""
        tensors = [x]
        for _ in range(self.num(0, 2)):
            shape = list(x.shape)
            if axis is not None and -x.rank <= axis < x.rank:
                shape[axis] = self.size()
            tensors.append(self.partner(x) if self._chance(0.15) else self.t(tuple(shape), dtype=x.dtype))
        return tensors

    def index(
        self, bound: int, *sizes: int | Shape, dtype: str = "index", rank: int | Shape = (0, 2)
    ) -> Tensor:
        return self.t(*sizes, dtype=dtype, rank=rank, fill=f"below {bound}")

    def axis(self, x: Tensor, extra: int = 0) -> int:
        """An axis of either sign, of `x` with `extra` more axes; rarely, one that is out of range."""
        rank = x.rank + extra
        if not rank or self._chance(_MISTAKES):
            return int(self.one(rank, -rank - 1))
        return self.num(-rank, rank - 1)

    def axes(self, x: Tensor, count: int | None = None) -> list[int]:
        """Distinct axes of either sign, in any order."""
        count = self.num(min(1, x.rank), x.rank) if count is None else count
        return [self.one(axis, axis, axis - x.rank) for axis in self.perm(x)[:count]]

    def perm(self, x: Tensor) -> list[int]:
        return self._random.sample(range(x.rank), x.rank)

    def reshaped(self, x: Tensor) -> list[int]:
        """Another shape with as many elements, often with a -1; rarely, with a wrong count."""
        sizes = [x.shape[axis] for axis in self.perm(x)]
        cut = self.num(0, len(sizes))
        shape = [math.prod(sizes[:cut]) + self._chance(_MISTAKES), *sizes[cut:]]
        if self.flag():
            shape[self.num(0, len(shape) - 1)] = -1
        return shape

    def flag(self) -> bool:
        return self._chance(0.5)

    def num(self, least: int, most: int) -> int:
        return self._random.randint(least, most)

    def scalar(self) -> int | float:
        return self._random.choice((2, 3, -2, 1, 0.5, 2.0, -1.5))

    def one(self, *choices: Any) -> Any:
        return self._random.choice(choices)

    def val(self, value: Any) -> Any:
        return value

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability


WORDS = frozenset(name for name in vars(Words) if not name.startswith("_"))
