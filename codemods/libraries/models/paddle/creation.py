"""Constants, ranges, random numbers, one-hot vectors and a program's inputs."""

from collections.abc import Sequence

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.models.common import converted, new_weights
from codemods.libraries.models.paddle.checks import Sizes, unchecked
from codemods.libraries.models.paddle.support import (
    INDICES,
    dtype_or_other,
    fluid,
    functional,
    layers,
    ranked,
    top,
)
from codemods.libraries.parameters import Dtype, Flag, Ignored, Int, Number, Shape
from codemods.shapes import dimensions, handles
from codemods.shapes.context import among, current, narrow
from codemods.shapes.dimensions import Dim, DimensionHandle
from codemods.shapes.dtypes import FLOATS, DType
from codemods.shapes.graph import build
from codemods.shapes.handles import ShapeHandle, make_shape
from codemods.shapes.ops import creation, neural, reshaping
from codemods.shapes.ops import elementwise as e
from codemods.shapes.terms import term
from codemods.shapes.values import Many, Tensor, Value, term_of


def _or_float(dtype: DType | None) -> DType:
    return "float32" if dtype is None else dtype


@layers("fill_constant")
def fill_constant(shape: Shape, dtype: Dtype, value: Number, force_cpu: Ignored = False) -> Tensor:
    return creation.full(handles.with_rank_at_least(shape, 1), value, dtype)


@layers("full")
def old_full(shape: Shape, fill_value: Number, *, dtype: Dtype | None = None, name: Ignored = None) -> Tensor:
    return fill_constant(shape, _or_float(dtype), fill_value)


@top("full")
def full(shape: Sizes, fill_value: Number, dtype: Dtype | None = None, name: Ignored = None) -> Tensor:
    if dtype is None and isinstance(fill_value, bool):
        dtype = "bool"
    return creation.full(shape, fill_value, _or_float(dtype))


@top("full_like")
def full_like(x: Tensor, fill_value: Number, dtype: Dtype | None = None, name: Ignored = None) -> Tensor:
    return creation.full(x.shape, fill_value, x.dtype if dtype is None else dtype)


@layers("full_like")
def old_full_like(
    input: Tensor, fill_value: Number, *, dtype: Dtype | None = None, name: Ignored = None
) -> Tensor:
    return full_like(input, fill_value, dtype)


def _filled(word: str, value: int) -> None:
    @layers(word)
    def old(shape: Shape, dtype: Dtype, force_cpu: Ignored = False) -> Tensor:
        return fill_constant(shape, dtype, value)

    @top(word)
    def new(shape: Sizes, dtype: Value = None, name: Ignored = None) -> Tensor:
        return full(shape, value, dtype_or_other(dtype))

    @layers(f"{word}_like")
    def old_like(x: Tensor) -> Tensor:
        return full_like(x, value)

    @top(f"{word}_like")
    def like(x: Tensor, dtype: Dtype | None = None, name: Ignored = None) -> Tensor:
        return full_like(x, value, dtype)


_filled("zeros", 0)
_filled("ones", 1)


def _with_batch(x: Tensor, shape: ShapeHandle, source: Dim, target: Dim) -> ShapeHandle:
    return handles.replace_dim(shape, target, handles.dim_at(x.shape, source))


@layers("fill_constant_batch_size_like")
def fill_like_batch(
    input: Tensor,
    shape: Shape,
    dtype: Dtype,
    value: Number,
    input_dim_idx: Int = 0,
    output_dim_idx: Int = 0,
    force_cpu: Ignored = False,
) -> Tensor:
    return creation.full(_with_batch(input, shape, input_dim_idx, output_dim_idx), value, dtype)


@top("assign clone")
def assign(x: Tensor) -> Tensor:
    return x


@layers("assign")
def old_assign(input: Tensor) -> Tensor:
    return input


@top("to_tensor")
def to_tensor(data: Value, dtype: Dtype | None = None) -> Tensor:
    if not isinstance(data, Tensor | int | float):
        raise Unmodelled
    x = data if isinstance(data, Tensor) else converted(data, ("bool", "int64", "float32"))
    return x if dtype is None else e.cast(x, dtype)


@top("is_floating_point")
def is_floating_point(x: Tensor) -> bool:
    return among(x.dtype, FLOATS)


@layers("create_array")
@top("tensor.create_array")
def create_array(dtype: Dtype) -> Many:
    """Functions take a tensor array as they take a list."""
    return Many(current().draw(term("tensor array", term_of(dtype))))


@layers("array_write")
@top("tensor.array_write")
def array_write(x: Tensor, i: Tensor) -> Many:
    """Only into a new array. Writing to an existing one is an effect, which stays opaque."""
    return Many(term("tensor array", x.term, i.term), x)


@layers("shape")
def old_shape(input: Tensor) -> Tensor:
    return creation.shape_tensor(input, "int32")


@top("shape")
def shape_of(input: Tensor) -> Tensor:
    return creation.shape_tensor(input, "int64")


@layers("rank")
@top("rank")
def rank(input: Tensor) -> Tensor:
    return creation.constant(len(input.dims), "int32")


@layers("range")
def old_range(start: Number, end: Number, step: Number, dtype: Dtype) -> Tensor:
    return creation.arange(start, end, step, dtype)


@layers("arange")
def old_arange(
    start: Number, end: Number, step: Number = 1, dtype: Dtype | None = None, name: Ignored = None
) -> Tensor:
    return creation.arange(start, end, step, _or_float(dtype))


@top("arange")
def arange(
    start: Number = 0,
    end: Number | None = None,
    step: Number = 1,
    dtype: Dtype | None = None,
    *,
    name: Ignored = None,
) -> Tensor:
    start, end = (0, start) if end is None else (start, end)
    if dtype is None:
        if not all(isinstance(bound, int | float | DimensionHandle) for bound in (start, end, step)):
            raise Unmodelled
        dtype = "float32" if any(isinstance(bound, float) for bound in (start, end, step)) else "int64"
    return creation.arange(start, end, step, dtype)


@layers("linspace")
@top("linspace")
def linspace(
    start: Number, stop: Number, num: Int, dtype: Dtype | None = None, name: Ignored = None
) -> Tensor:
    return creation.linspace(start, stop, num, _or_float(dtype))


@layers("eye")
def old_eye(num_rows: Int, num_columns: Int | None = None, *, dtype: Dtype = "float32") -> Tensor:
    return eye(num_rows, num_columns, dtype)


@top("eye")
def eye(
    num_rows: Int, num_columns: Int | None = None, dtype: Dtype | None = None, name: Ignored = None
) -> Tensor:
    return creation.eye(num_rows, num_rows if num_columns is None else num_columns, _or_float(dtype))


@layers("diag")
def old_diag(diagonal: Tensor) -> Tensor:
    (length,) = handles.dims_of(handles.with_rank(diagonal.shape, 1))
    return build("Diag", [diagonal], diagonal.dtype, make_shape([length, length]))


@top("diag")
def diag(x: Tensor) -> Tensor:
    if x.rank != 1:
        raise Unmodelled
    return old_diag(x)


@top("uniform")
def uniform(
    shape: Shape, dtype: Dtype | None = None, min: Number = -1.0, max: Number = 1.0, seed: Int = 0
) -> Tensor:
    bounds = (creation.constant(bound, "float64") for bound in (min, max))
    return creation.random("Uniform", shape, _or_float(dtype), *bounds, seed)


@layers("uniform_random")
def uniform_random(
    shape: Shape, dtype: Dtype = "float32", min: Number = -1.0, max: Number = 1.0, seed: Int = 0
) -> Tensor:
    """Whatever dtype is asked for, the kernel gives float32."""
    return uniform(shape, "float32", min, max, seed)


@top("rand")
def rand(shape: Shape, dtype: Value = None, name: Ignored = None) -> Tensor:
    return uniform(shape, dtype_or_other(dtype), 0, 1)


@top("randn")
def randn(shape: Shape, dtype: Value = None, name: Ignored = None) -> Tensor:
    return creation.random("Normal", shape, _or_float(dtype_or_other(dtype)))


@layers("randn")
def old_randn(shape: Shape, *, dtype: Dtype | None = None, name: Ignored = None) -> Tensor:
    return randn(shape, dtype)


@layers("gaussian_random")
def gaussian_random(
    shape: Shape, mean: Number = 0.0, std: Number = 1.0, seed: Int = 0, dtype: Dtype = "float32"
) -> Tensor:
    if seed != 0:
        raise Unmodelled
    x = randn(shape, dtype)
    return e.add(e.multiply(x, e.like(std, x)), e.like(mean, x))


@top("normal")
def normal(mean: Number = 0.0, std: Number = 1.0, *, shape: Shape, name: Ignored = None) -> Tensor:
    return gaussian_random(shape, mean, std)


@top("randint")
def randint(
    low: Int = 0, high: Int | None = None, shape: Shape | None = None, dtype: Dtype | None = None
) -> Tensor:
    bounds = (0, low) if high is None else (low, high)
    return creation.random("Integer", shape or make_shape([1]), "int64" if dtype is None else dtype, *bounds)


@layers("randint")
def old_randint(
    low: Int, high: Int | None = None, shape: Shape | None = None, *, dtype: Dtype | None = None
) -> Tensor:
    return randint(low, high, shape, dtype)


@layers("randperm")
@top("randperm")
def randperm(n: Int, *, dtype: Dtype = "int64") -> Tensor:
    return creation.random("Permutation", make_shape([n]), dtype)


@functional("one_hot")
def one_hot(x: Tensor, num_classes: Int, name: Ignored = None) -> Tensor:
    narrow(x.dtype, INDICES)
    return neural.one_hot(x, num_classes, "float32")


@fluid("one_hot")
def fluid_one_hot(input: Tensor, depth: Int) -> Tensor:
    return one_hot(input, depth)


def without_last_axis(ids: Tensor) -> Tensor:
    """The oldest ops take class numbers with a last axis of size 1."""
    dimensions.merge_dims(handles.dim_at(ids.shape, -1), 1)
    return reshaping.squeeze(ids, (-1,), strict=False)


@layers("one_hot")
def old_one_hot(input: Tensor, depth: Int) -> Tensor:
    unchecked(handles.dim_at(ranked(input, 2).shape, -1) == 1)
    return one_hot(without_last_axis(input), depth)


def _masked(shape: ShapeHandle, length: Dim) -> ShapeHandle:
    return handles.concatenate(shape, [length])


@layers("sequence_mask")
@functional("sequence_mask")
def sequence_mask(
    x: Tensor, maxlen: Int | None = None, dtype: Dtype = "int64", name: Ignored = None
) -> Tensor:
    length = dimensions.natural(term("longest", x.term)) if maxlen is None else maxlen
    return e.cast(build("SequenceMask", [x], "bool", _masked, length), dtype)


def _declared(name: Value, sizes: Sequence[Value] | None, dtype: DType) -> Tensor:
    """An input of a static graph. What is fed decides the sizes that are not given."""
    key = term("fed", term_of(name))
    if sizes is None:
        return Tensor(key, handles.unknown_shape(key), dtype, "Data", storage=key)
    dims = [n if isinstance(n, int) and n > 0 else dimensions.size(key, axis) for axis, n in enumerate(sizes)]
    return Tensor(key, make_shape(dims), dtype, "Data", storage=key)


@fluid("data")
@top("static.data")
def data(name: Value, shape: Value, dtype: Dtype = "float32", lod_level: Ignored = 0) -> Tensor:
    sizes = shape if isinstance(shape, list | tuple) else None
    declared = [None if isinstance(n, int) and n < 0 else n for n in sizes] if sizes else shape
    return _declared((name, declared, dtype), sizes, dtype)


@layers("data")
def old_data(
    name: Value,
    shape: Value,
    append_batch_size: Flag = True,
    dtype: Dtype = "float32",
    lod_level: Ignored = 0,
) -> Tensor:
    """A batch axis is put in front, unless some size is left open."""
    sizes = shape if isinstance(shape, list | tuple) else [shape]
    if not append_batch_size or any(n is None or (isinstance(n, int) and n < 0) for n in sizes):
        return data(name, shape, dtype)
    if all(isinstance(n, int) for n in sizes):
        return data(name, [None, *sizes], dtype)
    return _declared(("perhaps batched", name, shape, dtype), None, dtype)


@layers("create_parameter")
@top("create_parameter")
def create_parameter(
    shape: Shape,
    dtype: Dtype,
    name: Value = None,
    attr: Value = None,
    is_bias: Value = False,
    default_initializer: Value = None,
) -> Tensor:
    key = new_weights("parameter", shape, dtype, name, attr, is_bias, default_initializer)
    return Tensor(key, shape, dtype, "Weight", storage=key)
