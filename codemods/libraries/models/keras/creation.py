"""Making tensors, and reading their shapes."""

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.library import Model
from codemods.libraries.models import common
from codemods.libraries.models.keras import FLOATX, NEW, OLD, backend, model, ops, tf
from codemods.libraries.models.keras.promotion import common_dtype
from codemods.libraries.models.tensorflow.operands import is_python, tensor
from codemods.libraries.parameters import Dtype, Ignored, Int, Operand, Shape
from codemods.shapes.context import among, narrow
from codemods.shapes.dimensions import DimensionHandle
from codemods.shapes.dtypes import FLOATS, INTEGERS, DType
from codemods.shapes.ops import creation, neural, reshaping
from codemods.shapes.ops import elementwise as e
from codemods.shapes.values import Tensor, Value

backend("int_shape")(ops("shape")(common.shape))
backend("ndim")(ops("ndim")(common.rank))
backend("dtype")(ops("dtype")(common.dtype))
backend("count_params")(ops("size")(common.element_count))


@backend("shape")
def shape_2(x: Tensor) -> Tensor:
    return tf("shape", x)


def _or_floatx(dtype: DType | None) -> DType:
    return FLOATX if dtype is None else dtype


@backend("constant")
def constant(
    value: Operand, dtype: Dtype | None = None, shape: Shape | None = None, name: Ignored = None
) -> Tensor:
    """A value that is no Python number or list is as a rule a NumPy array, which is cast."""
    is_array = isinstance(value, Tensor) and not is_python(value)
    made = (common.in_dtype if is_array else tensor)(value, _or_floatx(dtype))
    if shape is None:
        return made
    return creation.fill(shape, made) if made.rank == 0 else reshaping.reshape(made, shape)


@ops("convert_to_tensor array")
def convert_to_tensor(x: Operand, dtype: Dtype | None = None) -> Tensor:
    return tensor(x) if dtype is None else common.in_dtype(x, dtype)


@ops("full")
def full(shape: Shape, fill_value: Operand, dtype: Dtype | None = None) -> Tensor:
    return creation.fill(shape, common.in_dtype(fill_value, _or_floatx(dtype)))


def _register_filled(name: str) -> None:
    @ops(name)
    def filled(shape: Shape, dtype: Dtype | None = None) -> Tensor:
        return tf(name, shape, _or_floatx(dtype))

    @ops(f"{name}_like")
    def filled_like(x: Tensor, dtype: Dtype | None = None) -> Tensor:
        return tf(f"{name}_like", x, dtype)

    @backend(name)
    def variable(shape: Shape, dtype: Dtype | None = None, name: Ignored = None) -> Tensor:
        return filled(shape, dtype)

    @backend(f"{name}_like")
    def filled_like_2(x: Tensor, dtype: Dtype | None = None, name: Ignored = None) -> Tensor:
        return filled_like(x, dtype)


_register_filled("zeros")
_register_filled("ones")


@backend("eye")
def eye_2(size: Int, dtype: Dtype | None = None, name: Ignored = None) -> Tensor:
    return eye(size, None, 0, dtype)


@ops("eye")
def eye(N: Int, M: Int | None = None, k: Int = 0, dtype: Dtype | None = None) -> Tensor:
    return creation.eye(N, N if M is None else M, _or_floatx(dtype), k)


@backend("arange")
def arange_2(
    start: Operand, stop: Operand | None = None, step: Operand = 1, dtype: Dtype = "int32"
) -> Tensor:
    """The default dtype is no cast: float bounds give floats."""
    if stop is None and isinstance(start, int | float):
        start = max(start, 0)
    for bound in (start, stop, step):
        if isinstance(bound, Tensor):
            narrow(bound.dtype, {"int32", "int64", "float32", "float64"})
    steps = tf("range", start, stop, step)
    return steps if among(dtype, {"int32"}) else e.cast(steps, dtype)


@ops("arange")
def arange(
    start: Operand, stop: Operand | None = None, step: Operand | None = None, dtype: Dtype | None = None
) -> Tensor:
    bounds = [bound for bound in (start, stop, step) if bound is not None]
    steps = tf("range", start, stop, 1 if step is None else step)
    if dtype is None:
        return e.cast(steps, common_dtype(*bounds))
    if not all(isinstance(bound, int | DimensionHandle) for bound in bounds) and dtype != steps.dtype:
        raise Unmodelled
    return e.cast(steps, dtype)


@backend("one_hot")
def one_hot_2(indices: Tensor, num_classes: Int) -> Tensor:
    narrow(indices.dtype, {"uint8", "int8", "int32", "int64"})
    return one_hot(indices, num_classes)


@ops("one_hot")
def one_hot(x: Tensor, num_classes: Int, axis: Int = -1, dtype: Dtype | None = None) -> Tensor:
    classes = x if among(x.dtype, INTEGERS) else e.cast(x, "int64")
    flags = neural.one_hot(classes, num_classes, _or_floatx(dtype))
    return flags if axis == -1 else reshaping.move_axis(flags, -1, axis)


def _register_draws(version: str, module: str, names: tuple[str, str, str]) -> None:
    """A seed started a sequence in Keras 2, and gives the same numbers on each call in Keras 3."""

    def stream(seed: Value) -> Value:
        return None if seed is None else (version, seed)

    def bell(name: str) -> Model:
        def call(
            shape: Shape,
            mean: Operand = 0.0,
            stddev: Operand = 1.0,
            dtype: Dtype | None = None,
            seed: Value = None,
        ) -> Tensor:
            return tf(name, shape, mean, stddev, _or_floatx(dtype), stream(seed))

        return call

    def uniform(
        shape: Shape,
        minval: Operand = 0.0,
        maxval: Operand = 1.0,
        dtype: Dtype | None = None,
        seed: Value = None,
    ) -> Tensor:
        if version == NEW:
            narrow(_or_floatx(dtype), FLOATS, "`uniform` draws only floats")
        return tf("random.uniform", shape, minval, maxval, _or_floatx(dtype), stream(seed))

    for name, call in zip(
        names, (bell("random.normal"), bell("random.truncated_normal"), uniform), strict=True
    ):
        model(module, name, version)(call)


_register_draws(OLD, "backend", ("random_normal", "truncated_normal", "random_uniform"))
_register_draws(NEW, "random", ("normal", "truncated_normal", "uniform"))


@backend("dropout")
def dropout_2(x: Tensor, level: Operand, noise_shape: Shape | None = None) -> Tensor:
    return tf("nn.dropout", x, level, noise_shape)


@model("random", "dropout", NEW)
def dropout(inputs: Tensor, rate: Operand, noise_shape: Shape | None = None) -> Tensor:
    return dropout_2(inputs, rate, noise_shape)
