"""The shared families as NumPy has them. What no version changed is registered once, for both."""

from dataclasses import replace
from functools import partial

from codemods.libraries.models.numpy import LIBRARY, NEW, OLD, promotion
from codemods.libraries.models.numpy.shared import (
    arithmetic,
    combining,
    creation,
    linear,
    pointwise,
    statistics,
    structure,
)
from codemods.libraries.models.numpy.shared.dialect import Dialect
from codemods.shapes.dtypes import INTEGERS

_NONZERO = frozenset({"nonzero", "Tensor.nonzero"})
_CHANGED = frozenset(
    {*pointwise.ROUNDINGS, "sign", *_NONZERO, "concatenate", "unique", "linalg.solve", "Tensor.__pos__"}
    | {"count_nonzero"}
)
_INEXACT = ("arctan2", "hypot", "logaddexp")
_SEARCHING = (
    *("floor_divide", "mod", "fmod", "power"),
    *("bitwise_and", "bitwise_or", "bitwise_xor", "left_shift", "right_shift"),
)

BOTH = Dialect(LIBRARY, "numpy", promotion.as_arrays, convert=promotion.converted)
FIRST = Dialect(
    LIBRARY,
    "numpy",
    promotion.by_value,
    until=OLD,
    convert=promotion.converted,
    special=dict.fromkeys(_SEARCHING, partial(promotion.by_value, searches=True))
    | dict.fromkeys(_INEXACT, partial(promotion.by_value, join=promotion.join_inexact)),
)
SECOND = Dialect(
    LIBRARY,
    "numpy",
    promotion.by_dtype,
    since=NEW,
    special=dict.fromkeys(_INEXACT, partial(promotion.by_dtype, join=promotion.join_inexact)),
    convert=promotion.checked,
    nonzero_rank=1,
)

for _family in (pointwise, structure, combining, statistics, linear):
    _family.register(replace(BOTH, omit=_CHANGED))
combining.register(replace(BOTH, since=NEW, only=frozenset({"concatenate"})))
statistics.register(replace(BOTH, since=NEW, only=frozenset({"count_nonzero"})))
arithmetic.register(replace(FIRST, omit=frozenset({"Tensor.__pow__"})))
arithmetic.register(replace(SECOND, omit=frozenset({"Tensor.__pow__", "clip", "Tensor.clip"})))

# NumPy 2 refuses a Python integer that the dtype does not hold.
_FILLED = frozenset({"full", "full_like", *INTEGERS})
creation.register(replace(BOTH, omit=_FILLED | {"float64", "linspace"}))
for _dialect in (FIRST, SECOND):
    creation.register(replace(_dialect, only=_FILLED))
    statistics.register(replace(_dialect, only=_NONZERO))
