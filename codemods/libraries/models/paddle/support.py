"""What the Paddle models share: registration, the old kernels' dtypes, and ops that both versions call."""

from collections.abc import Callable
from functools import wraps
from typing import Literal, ParamSpec

from codemods.libraries.library import M
from codemods.libraries.models.paddle import LIBRARY, NEW, OLD
from codemods.shapes import handles
from codemods.shapes.context import Undetermined, current, narrow, options, require, truth
from codemods.shapes.dimensions import Dim
from codemods.shapes.dtypes import FLOATS
from codemods.shapes.ops.reshaping import at_least_rank
from codemods.shapes.terms import term
from codemods.shapes.values import Tensor, term_of

P = ParamSpec("P")

INDICES = frozenset({"int32", "int64"})
ARITHMETIC = FLOATS | INDICES


def _registrar(version: str, *prefixes: str) -> Callable[[str], Callable[[M], M]]:
    def register(names: str) -> Callable[[M], M]:
        full = " ".join(prefix + name for name in names.split() for prefix in prefixes)
        return LIBRARY.model(full, since=version, until=version)

    return register


fluid = _registrar(OLD, "paddle.fluid.")
layers = _registrar(OLD, "paddle.fluid.layers.")
old_member = _registrar(OLD, "Tensor.")
top = _registrar(NEW, "paddle.")
method = _registrar(NEW, "paddle.", "Tensor.")
member = _registrar(NEW, "Tensor.")
functional = _registrar(NEW, "paddle.nn.functional.")


def floating(x: Tensor) -> Tensor:
    narrow(x.dtype, FLOATS)
    return x


def numeric(x: Tensor) -> Tensor:
    narrow(x.dtype, ARITHMETIC)
    return x


def ranked(x: Tensor, least: int = 1) -> Tensor:
    handles.with_rank_at_least(x.shape, least)
    return x


def is_scalar_axis(x: Tensor, axis: Dim) -> bool:
    return options(x.rank) == {0} and axis in (0, -1)


def boxed(x: Tensor) -> Tensor:
    """Where a result would have rank 0, `fluid` gives it the shape [1]."""
    return at_least_rank(x, 1)


def shared(
    keeps: Literal["shape", "rank", "dtype"],
) -> Callable[[Callable[P, Tensor]], Callable[P, Tensor]]:
    """Mark a function that models of both versions call, and say what it keeps of its first argument.

    Where it cannot be worked out, the call stands for itself. So two models that pass it the same unknown
    arguments still get the same graph.
    """

    def decorate(function: Callable[P, Tensor]) -> Callable[P, Tensor]:
        @wraps(function)
        def call(*arguments: P.args, **keywords: P.kwargs) -> Tensor:
            try:
                return function(*arguments, **keywords)
            except Undetermined as open_point:
                question = open_point.question
            context, x = current(), arguments[0]
            assert isinstance(x, Tensor)
            key = term("call", function, term_of(arguments), term_of(keywords), context.epoch)
            require(truth(key), "the call fails")
            context.doubt(key, question)
            rank = x.rank if keeps == "rank" else None
            shape = x.shape if keeps == "shape" else handles.unknown_shape(key, rank)
            inputs = tuple(argument for argument in arguments if isinstance(argument, Tensor))
            op = function.__name__.title().replace("_", "")
            return Tensor(
                key, shape, x.dtype, op, inputs, storage=key, epoch=context.epoch, line=context.line
            )

        return call

    return decorate
