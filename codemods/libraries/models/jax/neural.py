"""`jax.nn`, and the special functions beside it."""

from collections.abc import Callable
from functools import partial

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.models.jax import NEW, OLD, model
from codemods.libraries.models.jax.arrays import BOTH
from codemods.libraries.models.jax.promotion import inexact, numeric
from codemods.libraries.models.numpy.shared.dialect import cast_by
from codemods.libraries.models.numpy.shared.pointwise import function
from codemods.libraries.parameters import Dtype, Flag, Int, Ints, Number, Operand
from codemods.shapes.context import require
from codemods.shapes.dtypes import FLOATS, INEXACT
from codemods.shapes.ops import creation, neural, reductions, reshaping
from codemods.shapes.ops import elementwise as e
from codemods.shapes.values import Tensor

_sigmoid = partial(e.unary, "Sigmoid")

model("jax.nn.relu")(function(e.relu, numeric))
model("jax.nn.relu6")(function(lambda x: e.clip(x, e.like(0, x), e.like(6, x)), inexact))
model("jax.nn.softplus")(function(partial(e.unary, "Softplus"), inexact))
model("jax.nn.sigmoid jax.lax.logistic")(function(_sigmoid, dtypes=INEXACT))
model("jax.nn.silu jax.nn.swish")(function(lambda x: e.multiply(x, _sigmoid(x)), dtypes=INEXACT))
model("jax.scipy.special.expit")(function(_sigmoid, inexact))
model("jax.scipy.special.erf")(function(partial(e.unary, "Erf"), inexact, FLOATS))


@model("jax.nn.gelu")
def gelu(x: Tensor, approximate: Flag = True) -> Tensor:
    return e.unary("Gelu", cast_by(inexact, x), approximate)


@model("jax.nn.elu")
def elu(x: Tensor, alpha: Number = 1.0) -> Tensor:
    return e.unary("Elu", cast_by(inexact, x), alpha)


@model("jax.nn.leaky_relu")
def leaky_relu(x: Tensor, negative_slope: Operand = 0.01) -> Tensor:
    x, slope = BOTH.together(x, negative_slope)
    return e.where(e.compare(">=", x, e.like(0, x)), x, e.multiply(slope, x))


def _softmax(name: str, finish: Callable[[Tensor], Tensor]) -> None:
    @model(name, since=NEW)
    def softmax(x: Tensor, axis: Ints | None = (-1,), where: Tensor | None = None) -> Tensor:
        x = cast_by(inexact, x)
        powers = e.unary("Exp", x)
        if where is not None:
            powers = e.where(e.cast(where, "bool"), powers, e.like(0, x))
        return finish(e.divide(powers, reductions.reduce("Sum", powers, axis, True)))

    @model(name, until=OLD)
    def with_initial(
        x: Tensor, axis: Ints | None = (-1,), where: Tensor | None = None, initial: Operand | None = None
    ) -> Tensor:
        """`initial` takes part in the maximum that is subtracted, so it can change only the rounding."""
        require(where is None or initial is not None, "where needs initial")
        return softmax(x, axis, where)


_softmax("jax.nn.softmax", lambda x: x)
_softmax("jax.nn.log_softmax", partial(e.unary, "Log"))


@model("jax.nn.standardize jax.nn.normalize")
def standardize(
    x: Tensor,
    axis: Ints | None = (-1,),
    mean: Operand | None = None,
    variance: Operand | None = None,
    epsilon: Operand = 1e-5,
    where: Tensor | None = None,
) -> Tensor:
    """The new version clips the variance at zero. Only rounding takes it below, unless the mean is given."""
    if where is not None or (mean is not None and variance is None):
        raise Unmodelled
    if mean is None and variance is None:
        mean, variance = neural.moments(cast_by(inexact, x), axis, True)
    elif mean is None:
        mean = reductions.reduce("Mean", cast_by(inexact, x), axis, True)
    assert variance is not None
    return neural.normalize(*BOTH.together(x, mean, variance, epsilon))


@model("jax.nn.one_hot")
def one_hot(x: Tensor, num_classes: Int, *, dtype: Dtype | None = None) -> Tensor:
    classes = creation.arange(0, num_classes, 1, x.dtype)
    return e.cast(e.compare("==", reshaping.expand_dims(x, -1), classes), BOTH.dtype(dtype, BOTH.real))


@model("jax.nn.logsumexp jax.scipy.special.logsumexp")
def logsumexp(a: Tensor, axis: Ints | None = None, *, keepdims: Flag = False) -> Tensor:
    return e.unary("Log", reductions.reduce("Sum", e.unary("Exp", cast_by(inexact, a)), axis, keepdims))
