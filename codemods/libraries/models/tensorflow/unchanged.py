"""Less common ops that every version computes alike."""

from functools import reduce

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.library import Model
from codemods.libraries.models.tensorflow import V15, model
from codemods.libraries.models.tensorflow.images import conv2d_1
from codemods.libraries.parameters import Dtype, Ignored, Int, Ints, Tensors
from codemods.shapes import dimensions, handles
from codemods.shapes.context import narrow
from codemods.shapes.dtypes import FLOATS, INTEGERS
from codemods.shapes.graph import build, canonical_axis
from codemods.shapes.ops import elementwise as e
from codemods.shapes.ops import indexing, reductions
from codemods.shapes.terms import term
from codemods.shapes.values import Fields, Many, Tensor, Value


@model("nn.atrous_conv2d")
def atrous_conv2d(value: Tensor, filters: Tensor, rate: Int, padding: Value, name: Ignored = None) -> Tensor:
    return conv2d_1(value, filters, (1,), padding, dilations=(rate,))


@model("strided_slice")
def strided_slice(input_: Tensor, begin: Ints, end: Ints, strides: Ints, *, name: Ignored = None) -> Tensor:
    return indexing.index(input_, [slice(*bounds) for bounds in zip(begin, end, strides, strict=True)])


@model("roll manip.roll")
def roll(input: Tensor, shift: Int, axis: Int, name: Ignored = None) -> Tensor:
    return build("Roll", [input], input.dtype, input.shape, shift, canonical_axis(input, axis))


@model("unique")
def unique(x: Tensor, out_idx: Dtype = "int32", name: Ignored = None) -> Value:
    """The distinct values come in the order of their first appearance."""
    narrow(out_idx, INTEGERS)
    count = handles.make_shape([dimensions.size(term("distinct", x.term))])
    places = build("PlaceAmongDistinct", [x], out_idx, handles.with_rank(x.shape, 1))
    return Fields(y=build("Distinct", [x], x.dtype, count), idx=places)


@model("global_norm linalg.global_norm")
def global_norm(t_list: Tensors, name: Ignored = None) -> Tensor:
    parts = [t_list.element] if isinstance(t_list, Many) else t_list
    narrow(e.same_dtype(*parts), FLOATS)
    if isinstance(t_list, Many):
        return build("GlobalNorm", parts, parts[0].dtype, handles.SCALAR, t_list.term)
    return e.sqrt(reduce(e.add, (reductions.reduce("Sum", e.square(x), None, False) for x in parts)))


def _flip(axis: int) -> Model:
    def call(image: Tensor) -> Tensor:
        if image.rank != 3:  # only the later versions take a batch
            raise Unmodelled
        return indexing.reverse(image, (axis,))

    return call


model("image.flip_up_down")(_flip(0))
model("image.flip_left_right")(_flip(1))


def _with_callback() -> Model:
    """Nothing is known of the result, except that 1.15 and 2.22 give the same for the same arguments."""

    def call(fn: Value, elems: Value, *rest: Value, **options: Value) -> Value:
        raise Unmodelled

    return call


for _name in ("map_fn", "scan", "foldl", "foldr"):
    model(_name, since=V15)(_with_callback())
