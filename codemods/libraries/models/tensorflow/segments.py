"""Segment reductions, and ops that rearrange sequences and blocks."""

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.library import Model
from codemods.libraries.models.tensorflow import V2, V15, in_math, model
from codemods.libraries.models.tensorflow.operands import either, needed
from codemods.libraries.parameters import Dtype, Ignored, Int
from codemods.shapes import dimensions, handles
from codemods.shapes.context import narrow, require
from codemods.shapes.dimensions import Dim
from codemods.shapes.dtypes import INTEGERS, REALS
from codemods.shapes.graph import ShapeFunction, build
from codemods.shapes.handles import ShapeHandle, dim_at, dims_of
from codemods.shapes.terms import term
from codemods.shapes.values import Tensor


def _segmented(data: ShapeHandle, ids: ShapeHandle, count: Dim) -> ShapeHandle:
    return handles.concatenate([count], handles.subshape(handles.merge_prefix(data, ids), len(dims_of(ids))))


def _unsorted(op: str) -> Model:
    def call(data: Tensor, segment_ids: Tensor, num_segments: Int, name: Ignored = None) -> Tensor:
        narrow(data.dtype, REALS)
        narrow(segment_ids.dtype, INTEGERS)
        return build(op, [data, segment_ids], data.dtype, _segmented, num_segments)

    return call


def _sorted(op: str) -> Model:
    def call(data: Tensor, segment_ids: Tensor, name: Ignored = None) -> Tensor:
        handles.with_rank(segment_ids.shape, 1)
        result: Tensor = _unsorted(op)(
            data, segment_ids, dimensions.natural(term("segments", segment_ids.term))
        )
        return result

    return call


for _word in ("sum", "prod", "max", "min"):
    model(in_math(f"segment_{_word}"))(_sorted(f"Segment{_word.title()}"))
    model(in_math(f"unsorted_segment_{_word}"))(_unsorted(f"UnsortedSegment{_word.title()}"))


def _sequences(shape: ShapeHandle, lengths: ShapeHandle, seq_axis: Dim, batch_axis: Dim) -> ShapeHandle:
    require(
        seq_axis != batch_axis and min(seq_axis, batch_axis) >= 0, "the axes must differ and not be negative"
    )
    dim_at(shape, seq_axis)
    handles.merge(lengths, handles.make_shape([dim_at(shape, batch_axis)]))
    return shape


@model("reverse_sequence", since=V2)
def reverse_sequence(
    input: Tensor,
    seq_lengths: Tensor,
    seq_axis: Int | None = None,
    batch_axis: Int | None = None,
    name: Ignored = None,
) -> Tensor:
    narrow(seq_lengths.dtype, INTEGERS)
    axes = needed(seq_axis), 0 if batch_axis is None else batch_axis
    return build("ReverseSequence", [input, seq_lengths], input.dtype, _sequences, *axes)


@model("reverse_sequence", until=V15)
def reverse_sequence_1(
    input: Tensor,
    seq_lengths: Tensor,
    seq_axis: Int | None = None,
    batch_axis: Int | None = None,
    name: Ignored = None,
    seq_dim: Int | None = None,
    batch_dim: Int | None = None,
) -> Tensor:
    return reverse_sequence(input, seq_lengths, either(seq_axis, seq_dim), either(batch_axis, batch_dim))


def _to_depth(shape: ShapeHandle, block: Dim) -> ShapeHandle:
    batch, *sizes, depth = dims_of(handles.with_rank(shape, 4))
    shrunk = [dimensions.divide(size, block, evenly=True) for size in sizes]
    return handles.make_shape([batch, *shrunk, depth * block * block])


def _to_space(shape: ShapeHandle, block: Dim) -> ShapeHandle:
    batch, height, width, depth = dims_of(handles.with_rank(shape, 4))
    rest = dimensions.divide(depth, block * block, evenly=True)
    return handles.make_shape([batch, height * block, width * block, rest])


def _blocks(op: str, function: ShapeFunction) -> Model:
    def call(input: Tensor, block_size: Int, *, name: Ignored = None) -> Tensor:
        return build(op, [input], input.dtype, function, block_size)

    return call


model("space_to_depth nn.space_to_depth")(_blocks("SpaceToDepth", _to_depth))
model("depth_to_space nn.depth_to_space")(_blocks("DepthToSpace", _to_space))


@model(in_math("confusion_matrix"))
def confusion_matrix(
    labels: Tensor,
    predictions: Tensor,
    num_classes: Int | None = None,
    *,
    dtype: Dtype = "int32",
    name: Ignored = None,
) -> Tensor:
    if labels.rank != 1 or predictions.rank != 1:  # a last axis of size 1 is dropped from either
        raise Unmodelled
    handles.merge(labels.shape, predictions.shape)
    found = dimensions.size(term("classes", labels.term, predictions.term))
    shape = handles.make_shape([found if num_classes is None else num_classes] * 2)
    return build("ConfusionMatrix", [labels, predictions], dtype, shape, num_classes)
