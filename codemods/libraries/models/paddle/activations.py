"""Elementwise functions of one tensor, activations and `act=`, softmax and dropout."""

from collections.abc import Callable
from functools import partial

from codemods.libraries.arguments import Unmodelled, is_none
from codemods.libraries.calling import shared
from codemods.libraries.library import Model
from codemods.libraries.models.flags import Bool
from codemods.libraries.models.paddle.checks import Setting, is_known_below
from codemods.libraries.models.paddle.support import (
    floating,
    functional,
    is_scalar_axis,
    layers,
    method,
    numeric,
    ranked,
    top,
)
from codemods.libraries.parameters import Dtype, Flag, Ignored, Int, Number, Text
from codemods.shapes.context import ShapeError, among, derive, require
from codemods.shapes.dtypes import FLOATS, INEXACT
from codemods.shapes.ops import elementwise as e
from codemods.shapes.ops import neural
from codemods.shapes.values import Scalar, Tensor, Value

Unary = Callable[[Tensor], Tensor]
_SELU = (1.0507009873554805, 1.6732632423543772)


def _inexact(dtype: str) -> str:
    return dtype if dtype in INEXACT else "float32"


def as_float(x: Tensor) -> Tensor:
    return e.cast(x, derive(_inexact, x.dtype))


def _unary(function: Unary, prepare: Unary) -> Model:
    def model(x: Tensor, name: Ignored = None) -> Tensor:
        return function(prepare(x))

    return model


def _clipped(x: Tensor, low: Scalar | None, high: Scalar | None) -> Tensor:
    return e.clip(x, None if low is None else e.like(low, x), None if high is None else e.like(high, x))


def affine(x: Tensor, factor: Scalar, offset: Scalar = 0) -> Tensor:
    return e.add(e.multiply(x, e.like(factor, x)), e.like(offset, x))


def _sigmoid(x: Tensor) -> Tensor:
    return e.unary("Sigmoid", x)


def _exp(x: Tensor) -> Tensor:
    return e.cast(e.unary("Exp", as_float(x)), x.dtype)


_REAL: dict[str, Unary] = {
    name: partial(e.unary, name.title())
    for name in ("sin", "cos", "asin", "acos", "atan", "tanh", "erf", "log", "log1p", "sqrt", "sigmoid")
} | {"rsqrt": lambda x: e.reciprocal(e.sqrt(x)), "reciprocal": e.reciprocal}
for _name, _function in _REAL.items():
    layers(_name)(_unary(_function, floating))
    method(_name)(_unary(_function, as_float))
for _name in ("tanh", "sigmoid"):
    functional(_name)(_unary(_REAL[_name], as_float))
for _name in ("floor", "ceil", "sign"):
    layers(_name)(_unary(partial(e.unary, _name.title()), floating))
    method(_name)(_unary(partial(e.unary, _name.title()), lambda x: x))
for _name, _function in {"abs": e.absolute, "square": e.square}.items():
    layers(_name)(_unary(_function, numeric))
    method(_name)(_unary(_function, lambda x: x))
for _name in ("isnan", "isinf", "isfinite"):
    method(_name)(_unary(partial(e.unary, f"Is{_name[2:].title()}", dtype="bool"), lambda x: x))
layers("exp")(_unary(_exp, numeric))
method("exp")(_unary(partial(e.unary, "Exp"), as_float))
method("round")(_unary(partial(e.unary, "Round"), lambda x: x))


@layers("round")
def old_round(x: Tensor, name: Ignored = None) -> Tensor:
    """A half goes to the even neighbour in a full vector register, and away from zero in the rest."""
    return e.unary("RoundEitherWay", floating(x))


_PLAIN: dict[tuple[str, str], Unary] = {
    ("relu", "relu"): e.relu,
    ("softsign", "softsign"): partial(e.unary, "Softsign"),
    ("logsigmoid", "log_sigmoid"): lambda x: e.unary("Log", _sigmoid(x)),
    ("tanh_shrink", "tanhshrink"): lambda x: e.subtract(x, e.unary("Tanh", x)),
}
for (_name, _new_name), _function in _PLAIN.items():
    layers(_name)(functional(_new_name)(_unary(_function, floating)))


@layers("leaky_relu")
def old_leaky_relu(x: Tensor, alpha: Setting = 0.02, name: Ignored = None) -> Tensor:
    """It is the larger of `x` and `alpha * x`."""
    if isinstance(alpha, int | float) and alpha > 1:
        return e.maximum(floating(x), affine(x, alpha))
    return leaky_relu(x, alpha)


@functional("leaky_relu")
def leaky_relu(x: Tensor, negative_slope: Number = 0.01, name: Ignored = None) -> Tensor:
    return e.binary("LeakyRelu", floating(x), e.like(negative_slope, x))


@layers("elu")
def old_elu(x: Tensor, alpha: Setting = 1.0, name: Ignored = None) -> Tensor:
    """The negative part is cut off at zero."""
    return e.relu(floating(x)) if is_known_below(alpha, 0) else elu(x, alpha)


@functional("elu")
def elu(x: Tensor, alpha: Number = 1.0, name: Ignored = None) -> Tensor:
    return e.binary("Elu", floating(x), e.like(alpha, x))


@functional("selu")
def new_selu(x: Tensor, scale: Setting = _SELU[0], alpha: Setting = _SELU[1], name: Ignored = None) -> Tensor:
    require(not isinstance(scale, int | float) or scale > 1, "the scale must be greater than 1")
    require(not is_known_below(alpha, 0), "alpha must not be negative")
    return selu(x, scale, alpha)


@layers("selu")
def selu(x: Tensor, scale: Number | None = None, alpha: Number | None = None, name: Ignored = None) -> Tensor:
    return affine(elu(x, _SELU[1] if alpha is None else alpha), _SELU[0] if scale is None else scale)


@layers("gelu")
def old_gelu(x: Tensor, approximate: Flag = False) -> Tensor:
    return gelu(x, approximate)


@functional("gelu")
def gelu(x: Tensor, approximate: Bool = False, name: Ignored = None) -> Tensor:
    return e.unary("Gelu", floating(x), approximate)


@layers("relu6")
def old_relu6(x: Tensor, threshold: Number = 6.0, name: Ignored = None) -> Tensor:
    return hardtanh(x, 0, threshold)


@layers("brelu")
def brelu(x: Tensor, t_min: Number = 0.0, t_max: Number = 24.0, name: Ignored = None) -> Tensor:
    return hardtanh(x, t_min, t_max)


@functional("hardtanh")
def hardtanh(x: Tensor, min: Number = -1.0, max: Number = 1.0, name: Ignored = None) -> Tensor:
    return _clipped(floating(x), min, max)


def _in_order(low: Scalar | None, high: Scalar | None) -> None:
    require(not (isinstance(low, int | float) and is_known_below(high, low)), "the bounds are not in order")


@layers("clip")
def old_clip(x: Tensor, min: Number, max: Number, name: Ignored = None) -> Tensor:
    _in_order(min, max)
    return hardtanh(x, min, max)


@layers("clamp")
def clamp(
    input: Tensor, min: Number | None = None, max: Number | None = None, *, name: Ignored = None
) -> Tensor:
    if min is None and max is None:
        raise ShapeError("a bound is needed")
    _in_order(min, max)
    return _clipped(floating(input), min, max)


@method("clip")
def clip(x: Tensor, min: Number | None = None, max: Number | None = None, name: Ignored = None) -> Tensor:
    _in_order(min, max)
    are_whole = all(isinstance(bound, int | None) for bound in (min, max))
    return _clipped(x if are_whole else as_float(x), min, max)


@layers("hard_sigmoid")
def hard_sigmoid(x: Tensor, slope: Number = 0.2, offset: Number = 0.5, name: Ignored = None) -> Tensor:
    return hardtanh(affine(floating(x), slope, offset), 0, 1)


@functional("hardsigmoid")
def hardsigmoid(x: Tensor, slope: Number = 0.1666667, offset: Number = 0.5, name: Ignored = None) -> Tensor:
    return hard_sigmoid(x, slope, offset)


@layers("hard_swish")
def hard_swish(
    x: Tensor, threshold: Setting = 6.0, scale: Number = 6.0, offset: Number = 3.0, name: Ignored = None
) -> Tensor:
    gate = hardtanh(affine(floating(x), 1, offset), 0, threshold)
    return e.divide(e.multiply(x, gate), e.like(scale, x))


@layers("swish")
def swish(x: Tensor, beta: Ignored = 1.0, name: Ignored = None) -> Tensor:
    """`beta` never reaches the kernel."""
    return e.multiply(floating(x), _sigmoid(x))


@layers("softplus")
def old_softplus(x: Tensor, name: Ignored = None) -> Tensor:
    return softplus(x)


@functional("softplus")
def softplus(x: Tensor, beta: Number = 1, threshold: Number = 20, name: Ignored = None) -> Tensor:
    """From 20 on, softplus and the identity differ by less than rounding."""
    result = e.unary("Softplus", affine(floating(x), beta), e.like(threshold, x))
    return e.divide(result, e.like(beta, x))


@layers("soft_relu")
def soft_relu(x: Tensor, threshold: Setting = 40.0, name: Ignored = None) -> Tensor:
    bound = e.like(threshold, floating(x))
    return softplus(e.clip(x, e.negative(bound), bound))


@layers("mish")
def mish(x: Tensor, threshold: Number = 20, name: Ignored = None) -> Tensor:
    return e.multiply(x, e.unary("Tanh", softplus(x, 1, threshold)))


functional("relu6")(_unary(old_relu6, floating))
functional("hardswish")(_unary(hard_swish, floating))
functional("swish silu")(_unary(swish, floating))
functional("mish")(_unary(mish, floating))


@layers("stanh")
@top("stanh")
def stanh(x: Tensor, scale_a: Number = 0.67, scale_b: Number = 1.7159, name: Ignored = None) -> Tensor:
    return affine(e.unary("Tanh", affine(floating(x), scale_a)), scale_b)


def _thresholded(op: str, default: float) -> Model:
    def model(x: Tensor, threshold: Number | None = None, *, name: Ignored = None) -> Tensor:
        return e.binary(op, floating(x), e.like(default if threshold is None else threshold, x))

    return model


layers("hard_shrink")(functional("hardshrink")(_thresholded("HardShrink", 0.5)))
layers("thresholded_relu")(functional("thresholded_relu")(_thresholded("ThresholdedRelu", 1.0)))


@functional("softshrink")
def softshrink(x: Tensor, threshold: Setting = 0.5, name: Ignored = None) -> Tensor:
    require(not is_known_below(threshold, 0), "the threshold must not be negative")
    return old_softshrink(x, threshold)


@layers("softshrink")
def old_softshrink(x: Tensor, alpha: Number | None = None) -> Tensor:
    return e.binary("SoftShrink", floating(x), e.like(0.5 if alpha is None else alpha, x))


@layers("softmax")
def old_softmax(input: Tensor, use_cudnn: Ignored = False, name: Ignored = None, axis: Int = -1) -> Tensor:
    return neural.softmax(ranked(input), axis)


@functional("softmax")
def softmax(x: Tensor, axis: Int = -1, dtype: Dtype | None = None, name: Ignored = None) -> Tensor:
    x = x if dtype is None else e.cast(x, dtype)
    return e.like(1, floating(x)) if is_scalar_axis(x, axis) else neural.softmax(x, axis)


@layers("log_softmax")
def old_log_softmax(
    input: Tensor, axis: Int | None = None, dtype: Dtype | None = None, name: Ignored = None
) -> Tensor:
    return log_softmax(input, -1 if axis is None else axis, dtype)


@functional("log_softmax")
def log_softmax(x: Tensor, axis: Int = -1, dtype: Dtype | None = None, name: Ignored = None) -> Tensor:
    return e.unary("Log", softmax(x, axis, dtype))


def dropped(x: Tensor, rate: Scalar, training: bool, mode: str, downscale: str) -> Tensor:
    """`downscale` is the version's word for the mode that multiplies by `1 - rate` at inference."""
    if mode not in (downscale, "upscale_in_train"):
        raise ShapeError(f"there is no dropout mode {mode!r}")
    chance = e.like(rate, floating(x))
    if training:
        return neural.dropout(x, chance, rescale=mode != downscale)
    # Both versions' kernels read the input as a matrix in order to scale it.
    return e.multiply(ranked(x, 2), e.subtract(e.like(1, x), chance)) if mode == downscale else x


@layers("dropout")
def old_dropout(
    x: Tensor,
    dropout_prob: Number,
    is_test: Flag = False,
    seed: Int | None = None,
    name: Ignored = None,
    dropout_implementation: Text = "downgrade_in_infer",
) -> Tensor:
    if seed is not None and not is_test:
        raise Unmodelled
    return dropped(x, dropout_prob, not is_test, dropout_implementation, "downgrade_in_infer")


@functional("dropout")
def dropout(
    x: Tensor,
    p: Number = 0.5,
    *,
    training: Flag = True,
    mode: Text = "upscale_in_train",
    name: Ignored = None,
) -> Tensor:
    return dropped(x, p, training, mode, "downscale_in_infer")


# The ops that `act=` names. The newest version passes them no attributes, and crashes on those that need one.
NEW_ACTS: dict[str, Unary] = {
    "relu": e.relu,
    "sigmoid": _sigmoid,
    "tanh": _REAL["tanh"],
    "softmax": softmax,
    "softsign": _PLAIN["softsign", "softsign"],
    "gelu": gelu,
    "swish": swish,
    "relu6": old_relu6,
}
_OLD_ACTS: dict[str, Unary] = NEW_ACTS | {
    "leaky_relu": old_leaky_relu,
    "elu": elu,
    "selu": selu,
    "softplus": softplus,
    "hard_sigmoid": hard_sigmoid,
    "hard_swish": hard_swish,
}


@shared("shape")
def activated(x: Tensor, act: Value, is_old: bool = True) -> Tensor:
    if is_none(act):
        return x
    function = (_OLD_ACTS if is_old else NEW_ACTS).get(act)
    if function is None:
        raise Unmodelled
    return function(floating(x))


def _scaled(x: Tensor, factor: Scalar, bias: Scalar, bias_after_scale: bool) -> Tensor:
    return affine(x, factor, bias) if bias_after_scale else affine(affine(x, 1, bias), factor)


@layers("scale")
def old_scale(
    x: Tensor,
    scale: Number = 1.0,
    bias: Number = 0.0,
    bias_after_scale: Flag = True,
    act: Value = None,
    name: Ignored = None,
) -> Tensor:
    return activated(_scaled(x, scale, bias, bias_after_scale), act, True)


@method("scale")
def new_scale(
    x: Tensor,
    scale: Number = 1.0,
    bias: Number = 0.0,
    bias_after_scale: Bool = True,
    act: Value = None,
    name: Ignored = None,
) -> Tensor:
    return activated(_scaled(x, scale, bias, bias_after_scale), act, False)


@layers("pow")
def old_pow(x: Tensor, factor: Number = 1.0, name: Ignored = None) -> Tensor:
    is_whole = isinstance(factor, int) or among(numeric(x).dtype, FLOATS)
    return e.power(numeric(x), e.like(factor, x)) if is_whole else e.unary("IntegerPow", x, factor)
