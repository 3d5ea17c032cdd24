"""Making tensors, and reading their shapes."""

from functools import reduce

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.library import Model
from codemods.libraries.models import common
from codemods.libraries.models.tensorflow import V0, V1, V2, V15, model
from codemods.libraries.models.tensorflow.operands import is_python, led_by_first, tensor
from codemods.libraries.parameters import Dtype, Ignored, Int, Operand, Shape
from codemods.shapes import handles
from codemods.shapes.context import ShapeError, decided, derive, narrow, require
from codemods.shapes.dimensions import natural
from codemods.shapes.dtypes import FLOATS, INTEGERS, REALS, by_category
from codemods.shapes.graph import build, plain
from codemods.shapes.ops import creation, joining, reshaping
from codemods.shapes.ops import elementwise as e
from codemods.shapes.values import SCALARS, Tensor, Value

model("Tensor.shape", since=V1, attribute=True)(common.shape)
model("Tensor.dtype", attribute=True)(common.dtype)
model("Tensor.ndim", since=V2, attribute=True)(common.rank)
model("Tensor.__len__", since=V2)(common.length)


@model("Tensor.get_shape")
def get_shape(x: Tensor) -> Value:
    return common.shape(x)


@model("Tensor.shape.value", until=V15, attribute=True)
def dimension_value(dimension: Value) -> Value:
    return dimension


@model("Tensor.shape.value", since=V2, attribute=True)
def no_dimension_value(dimension: Value) -> Value:
    raise ShapeError("a dimension is an int, and has no `value`")


@model("compat.dimension_value dimension_value")
def compatible_dimension_value(dimension: Int) -> Value:
    return dimension


@model("constant", since=V2)
def constant(
    value: Operand, dtype: Dtype | None = None, shape: Shape | None = None, name: Ignored = None
) -> Tensor:
    if not is_python(value):  # only eager mode takes a tensor
        raise Unmodelled
    made = plain(tensor(value, dtype))
    if shape is None:
        return made
    return creation.fill(shape, made) if made.rank == 0 else reshaping.reshape(made, shape)


@model("constant", until=V15)
def constant_1(
    value: Operand, dtype: Dtype | None = None, shape: Shape | None = None, name: Ignored = None
) -> Tensor:
    """A list that is too short for the shape is filled up with its last entry."""
    made = constant(value, dtype)
    if shape is None or made.rank == 0:
        return constant(value, dtype, shape)
    if handles.num_elements(made.shape) < handles.num_elements(shape):
        return build("FilledUp", [made], made.dtype, shape, shape)
    return reshaping.reshape(made, shape)


@model("compat.v1.constant", since=V2)
def compatible_constant(
    value: Operand, dtype: Dtype | None = None, shape: Shape | None = None, name: Ignored = None
) -> Tensor:
    made = constant_1(value, dtype, shape)
    require(made.op != "FilledUp", "eager mode does not fill up a list that is too short for the shape")
    return made


vars(compatible_constant).update(stands_for=constant_1)


@model("convert_to_tensor", until=V15)
def convert_to_tensor_1(value: Operand, dtype: Dtype | None = None, name: Ignored = None) -> Tensor:
    return tensor(value, dtype)


@model("convert_to_tensor", since=V2)
def convert_to_tensor(value: Operand, dtype: Dtype | None = None, *, name: Ignored = None) -> Tensor:
    return tensor(value, dtype)


def _filled(value: int) -> Model:
    def call(shape: Shape, dtype: Dtype = "float32", name: Ignored = None) -> Tensor:
        return creation.full(shape, value, dtype)

    return call


def _filled_like(value: int) -> tuple[Model, Model]:
    def late(input: Tensor, dtype: Dtype | None = None, name: Ignored = None) -> Tensor:
        return creation.full(input.shape, value, input.dtype if dtype is None else dtype)

    def early(
        tensor: Tensor, dtype: Dtype | None = None, name: Ignored = None, optimize: Ignored = True
    ) -> Tensor:
        return late(tensor, dtype)

    return early, late


for _value, _name in enumerate(("zeros", "ones")):
    model(_name)(_filled(_value))
    _early, _late = _filled_like(_value)
    model(f"{_name}_like", until=V15)(_early)
    model(f"{_name}_like", since=V2)(_late)


@model("fill")
def fill(dims: Shape, value: Tensor, name: Ignored = None) -> Tensor:
    handles.with_rank(value.shape, 0)
    return creation.fill(dims, plain(value))


@model("range")
def range_(
    start: Operand,
    limit: Operand | None = None,
    delta: Operand = 1,
    dtype: Dtype | None = None,
    name: Ignored = None,
) -> Tensor:
    given = (0, start, delta) if limit is None else (start, limit, delta)
    bounds = [tensor(bound, dtype if is_python(bound) else None) for bound in given]
    if dtype is None:
        dtype = reduce(lambda a, b: derive(by_category, a, b), [bound.dtype for bound in bounds])
    narrow(dtype, REALS)
    for bound in bounds:
        handles.with_rank(bound.shape, 0)
    first, last, step = (bound.value for bound in bounds)
    if not all(isinstance(value, SCALARS) for value in (first, last, step)):
        steps = build("Steps", bounds, "int64", handles.SCALAR)
        return build("Range", bounds, dtype, handles.make_shape([natural(steps.term)]))
    if all(isinstance(value, int | float) for value in (first, last, step)):
        require((last - first) * step >= 0, "the step leads away from the limit")
    return creation.arange(first, last, step, dtype)


@model("linspace lin_space")
def linspace(start: Operand, stop: Operand, num: Int, name: Ignored = None) -> Tensor:
    first, last = led_by_first(start, stop)
    if not (isinstance(first.value, SCALARS) and isinstance(last.value, SCALARS)):
        raise Unmodelled
    if first.dtype in INTEGERS:  # refused before version 2, and float64 since
        raise Unmodelled
    return creation.linspace(first.value, last.value, num, first.dtype)


@model("eye linalg.eye")
def eye(
    num_rows: Int,
    num_columns: Int | None = None,
    batch_shape: Shape | None = None,
    dtype: Dtype = "float32",
    name: Ignored = None,
) -> Tensor:
    one = creation.eye(num_rows, num_rows if num_columns is None else num_columns, dtype)
    return one if batch_shape is None else creation.fill(handles.concatenate(batch_shape, one.shape), one)


@model("shape", until=V15)
def shape_1(input: Tensor, name: Ignored = None, out_type: Dtype = "int32") -> Tensor:
    return creation.shape_tensor(input, out_type)


@model("shape", since=V2)
def shape_2(input: Tensor, out_type: Dtype | None = None, name: Ignored = None) -> Tensor:
    return shape_1(input, name, "int32" if out_type is None else out_type)


@model("size", until=V15)
def size_1(input: Tensor, name: Ignored = None, out_type: Dtype = "int32") -> Tensor:
    return creation.constant(handles.num_elements(input.shape), out_type)


@model("size", since=V2)
def size_2(input: Tensor, out_type: Dtype | None = None, name: Ignored = None) -> Tensor:
    return size_1(input, name, "int32" if out_type is None else out_type)


@model("rank")
def rank(input: Tensor, name: Ignored = None) -> Tensor:
    return creation.constant(decided(input.rank), "int32")


def _bell(distribution: str) -> Model:
    def call(
        shape: Shape,
        mean: Operand = 0.0,
        stddev: Operand = 1.0,
        dtype: Dtype = "float32",
        seed: Value = None,
        name: Ignored = None,
    ) -> Tensor:
        narrow(dtype, FLOATS)
        standard = creation.random(distribution, shape, dtype, seed)
        return e.add(e.multiply(standard, tensor(stddev, dtype)), tensor(mean, dtype))

    return call


model("random_normal random.normal")(_bell("Normal"))
model("truncated_normal random.truncated_normal")(_bell("TruncatedNormal"))


@model("random_uniform random.uniform")
def random_uniform(
    shape: Shape,
    minval: Operand = 0,
    maxval: Operand | None = None,
    dtype: Dtype = "float32",
    seed: Value = None,
    name: Ignored = None,
) -> Tensor:
    narrow(dtype, FLOATS if maxval is None else REALS, "integers need a maxval")
    low, high = (tensor(bound, dtype) for bound in (minval, 1 if maxval is None else maxval))
    return creation.random("Uniform", handles.broadcast(shape, low.shape, high.shape), dtype, low, high, seed)


@model("random.categorical")
def categorical(
    logits: Tensor, num_samples: Int, dtype: Dtype | None = None, seed: Value = None, name: Ignored = None
) -> Tensor:
    narrow(logits.dtype, REALS)
    batch = handles.dim_at(handles.with_rank(logits.shape, 2), 0)
    shape = handles.make_shape([batch, num_samples])
    return creation.random("Categorical", shape, "int64" if dtype is None else dtype, logits, seed)


@model("multinomial random.multinomial", until=V15)
def multinomial(
    logits: Tensor,
    num_samples: Int,
    seed: Value = None,
    name: Ignored = None,
    output_dtype: Dtype | None = None,
) -> Tensor:
    return categorical(logits, num_samples, output_dtype, seed)


@model("random_shuffle random.shuffle")
def shuffle(value: Tensor, seed: Value = None, name: Ignored = None) -> Tensor:
    return creation.random("Shuffle", value.shape, value.dtype, value, seed)


@model("raw_ops.Stack python.ops.gen_data_flow_ops._stack python.ops.gen_data_flow_ops.stack")
def runtime_stack(elem_type: Dtype, stack_name: Ignored = "", name: Ignored = None) -> Tensor:
    return joining.runtime_stack(elem_type)


@model("zeros_initializer", until=V0)
def zeros_initializer(shape: Shape, dtype: Dtype = "float32") -> Tensor:
    return creation.full(shape, 0, dtype)
