"""What a library that follows NumPy's API decides for itself."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from codemods.libraries.library import Library, M
from codemods.libraries.models.common import in_dtype
from codemods.libraries.parameters import Operand
from codemods.shapes import handles
from codemods.shapes.context import derive
from codemods.shapes.dtypes import BOOL, INEXACT, SIGNED, UNSIGNED, DType, smallest_common
from codemods.shapes.ops import elementwise, indexing, reshaping
from codemods.shapes.values import Tensor

# The dtype in which tensors and Python scalars meet.
Promotion = Callable[[Sequence[Operand]], DType]


def smallest_inexact(dtype: str) -> str:
    return smallest_common(dtype, "float16")


def inexact_or_double(dtype: str) -> str:
    return dtype if dtype in INEXACT else "float64"


def widened(dtype: str) -> str:
    return "int64" if dtype in SIGNED | BOOL else "uint64" if dtype in UNSIGNED else dtype


def as_asked(dtype: str) -> str:
    return dtype


@dataclass(frozen=True, eq=False)
class Dialect:
    """The defaults are NumPy's. Functions of dtypes go to `derive`, so they must be module-level ones."""

    library: Library
    module: str
    promote: Promotion
    since: str | None = None
    until: str | None = None
    omit: frozenset[str] = frozenset()  # names that the library models itself: `floor`, `Tensor.ptp`
    only: frozenset[str] | None = None  # the opposite of `omit`
    special: Mapping[str, Promotion] = field(default_factory=dict)  # ufuncs that promote in another way
    convert: Callable[[Operand, DType], Tensor] = in_dtype  # an operand in its promoted dtype; may raise
    join: Callable[[str, str], str] = smallest_common  # two arrays
    inexact: Callable[[str], str] = smallest_inexact  # sqrt, exp
    quotient: Callable[[str], str] = inexact_or_double  # true division, mean
    summed: Callable[[str], str] = widened
    given: Callable[[str], str] = as_asked  # what a `dtype=` argument gives
    real: str = "float64"
    index: str = "int64"
    nonzero_rank: int = 0  # the least that nonzero takes
    scalars_have_axis: bool = True  # reductions take axis 0 or -1 of a 0-d array

    def model(self, names: str, attribute: bool = False) -> Callable[[M], M]:
        """As `Library.model`, with names inside the module: `sum Tensor.sum linalg.inv`."""
        kept = [name for name in names.split() if name not in self.omit and name in (self.only or {name})]
        full = [name if name.startswith("Tensor.") else f"{self.module}.{name}" for name in kept]
        return self.library.model(" ".join(full), self.since, self.until, attribute)

    def of(self, ufunc: str) -> "Dialect":
        return replace(self, promote=self.special.get(ufunc, self.promote))

    def tensor(self, operand: Operand) -> Tensor:
        return operand if isinstance(operand, Tensor) else self.library.convert(operand)

    def dtype(self, given: DType | None, otherwise: DType) -> DType:
        return otherwise if given is None else derive(self.given, given)

    def together(self, *operands: Operand, then: Callable[[str], str] = as_asked) -> list[Tensor]:
        """The operands in their promoted dtype, or in what `then` makes of it."""
        dtype = derive(then, self.promote(operands))
        return [self.convert(operand, dtype) for operand in operands]


def nonzero(dialect: Dialect, a: Tensor) -> tuple[Tensor, ...]:
    handles.with_rank_at_least(a.shape, dialect.nonzero_rank)
    return indexing.nonzero(reshaping.at_least_rank(a, 1), dialect.index)


def cast_by(function: Callable[[str], str], x: Tensor) -> Tensor:
    return elementwise.cast(x, derive(function, x.dtype))
