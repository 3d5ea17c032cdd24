"""Activations, as backend functions, ops and members of `keras.activations`."""

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.library import Model
from codemods.libraries.models.keras import NEW, OLD, backend, model, ops, tf
from codemods.libraries.models.keras.arithmetic import unary
from codemods.libraries.models.keras.promotion import floating
from codemods.libraries.models.tensorflow.operands import tensor
from codemods.libraries.parameters import Flag, Int, Number
from codemods.shapes import handles
from codemods.shapes.context import among, narrow
from codemods.shapes.dtypes import FLOATS, INEXACT, REALS
from codemods.shapes.ops import elementwise as e
from codemods.shapes.ops import reshaping
from codemods.shapes.values import Real, Scalar, Tensor


def _register(names: str, function: Model, version: str) -> None:
    model("activations", names, version)(function)
    model("ops" if version == NEW else "backend", names, version)(function)


def _inexact(x: Tensor) -> Tensor:
    narrow(x.dtype, INEXACT)
    return x


for _name in ("sigmoid", "softsign"):
    _register(_name, unary(f"math.{_name}", _inexact), OLD)
    _register(_name, unary(f"math.{_name}", floating), NEW)
for _version in (OLD, NEW):
    _register("softplus", unary("math.softplus"), _version)
model("activations", "tanh", OLD)(unary("tanh"))
model("activations", "tanh", NEW)(unary("tanh", floating))
model("activations", "exponential", OLD)(unary("exp"))
model("activations", "exponential", NEW)(unary("exp", floating))
model("activations", "selu", OLD)(unary("nn.selu"))
_register("selu", unary("nn.selu", floating), NEW)
_register("relu6", unary("nn.relu6"), NEW)
ops("relu")(unary("nn.relu"))


@model("activations", "linear")
def linear(x: Tensor) -> Tensor:
    return x


@model("activations", "swish silu")
@ops("swish silu")
def silu(x: Tensor) -> Tensor:
    return e.multiply(x, tf("sigmoid", x))


@model("activations", "mish")
def mish(x: Tensor) -> Tensor:
    narrow(x.dtype, FLOATS)
    return e.multiply(x, tf("tanh", tf("math.softplus", x)))


@model("activations", "relu", NEW)
def relu(
    x: Tensor, negative_slope: Number = 0.0, max_value: Number | None = None, threshold: Number = 0.0
) -> Tensor:
    is_leaky = (
        isinstance(negative_slope, float) and negative_slope and max_value is None and _is_zero(threshold)
    )
    return relu_2(floating(x) if is_leaky else x, negative_slope, max_value, threshold)


@model("activations", "relu", OLD)
@backend("relu")
def relu_2(
    x: Tensor, alpha: Number = 0.0, max_value: Number | None = None, threshold: Number = 0.0
) -> Tensor:
    narrow(x.dtype, REALS)
    is_simple = max_value is None and _is_zero(threshold)
    if is_simple and isinstance(alpha, float):
        return tf("nn.leaky_relu", x, alpha) if alpha else e.relu(x)
    is_clip = _is_zero(alpha) and _is_zero(threshold)
    if not (is_clip and isinstance(max_value, int | None)) and not among(x.dtype, FLOATS):
        raise Unmodelled
    if is_clip:
        return e.clip(x, e.like(0, x), None if max_value is None else tensor(max_value, x.dtype))
    return (
        tf("nn.leaky_relu", x, alpha)
        if is_simple
        else e.unary("ThresholdedRelu", x, alpha, max_value, threshold)
    )


def _is_zero(number: Scalar) -> bool:
    return not isinstance(number, Real) and number == 0


@ops("leaky_relu")
@model("activations", "leaky_relu", NEW)
def leaky_relu(x: Tensor, negative_slope: Number = 0.2) -> Tensor:
    return tf("nn.leaky_relu", floating(x), negative_slope)


@backend("elu")
@ops("elu")
@model("activations", "elu")
def elu(x: Tensor, alpha: Number = 1.0) -> Tensor:
    narrow(x.dtype, FLOATS)
    return e.unary("Elu", x, float(alpha) if isinstance(alpha, int) else alpha)


def _hard_sigmoid(x: Tensor, slope: float) -> Tensor:
    narrow(x.dtype, FLOATS)
    return tf("clip_by_value", e.add(e.multiply(x, e.like(slope, x)), e.like(0.5, x)), 0, 1)


@backend("hard_sigmoid")
@model("activations", "hard_sigmoid", OLD)
def hard_sigmoid_2(x: Tensor) -> Tensor:
    return _hard_sigmoid(x, 0.2)


@ops("hard_sigmoid")
@model("activations", "hard_sigmoid", NEW)
def hard_sigmoid(x: Tensor) -> Tensor:
    return _hard_sigmoid(floating(x), 1 / 6)


@model("activations", "gelu")
def gelu(x: Tensor, approximate: Flag = False) -> Tensor:
    narrow(x.dtype, FLOATS)
    return e.unary("Gelu", x, approximate)


@ops("gelu")
def approximate_gelu(x: Tensor, approximate: Flag = True) -> Tensor:
    return gelu(x, approximate)


@backend("softmax")
def softmax_2(x: Tensor, axis: Int | None = -1) -> Tensor:
    return tf("nn.softmax", x, axis)


@model("activations", "softmax", OLD)
def softmax_of_batch(x: Tensor, axis: Int = -1) -> Tensor:
    handles.with_rank_at_least(x.shape, 2)
    return softmax_2(x, axis)


def _over_axis(name: str) -> Model:
    def call(x: Tensor, axis: Int | None = -1) -> Tensor:
        if axis is None:
            return reshaping.reshape(tf(name, reshaping.ravel(floating(x))), x.shape)
        return tf(name, floating(x), axis)

    return call


softmax = _over_axis("nn.softmax")
_register("softmax", softmax, NEW)
_register("log_softmax", _over_axis("nn.log_softmax"), NEW)
