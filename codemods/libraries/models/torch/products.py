"""Matrix products."""

from collections.abc import Callable
from functools import reduce

from codemods.libraries.arguments import is_list
from codemods.libraries.library import Model
from codemods.libraries.models.torch import model
from codemods.libraries.models.torch.conventions import (
    both,
    promoted,
    reader,
    refuse,
    scaled,
    stricter_before,
)
from codemods.libraries.models.torch.reductions import reduce as reduce_axes
from codemods.libraries.parameters import Int, Number, Tensors, Text
from codemods.shapes import handles
from codemods.shapes.context import narrow, require
from codemods.shapes.dimensions import merge_dims
from codemods.shapes.dtypes import NUMBERS
from codemods.shapes.graph import build, canonical_axis, copy
from codemods.shapes.handles import dim_at, with_rank
from codemods.shapes.ops import elementwise, products
from codemods.shapes.values import Tensor, Value

Product = Callable[[Tensor, Tensor], Tensor]


@model(both("matmul") + " Tensor.__matmul__ torch.linalg.matmul")
def matmul(input: Tensor, other: Tensor) -> Tensor:
    narrow(input.dtype, NUMBERS)
    return products.matmul(input, other)


def _of_ranks(a: Tensor, b: Tensor, left: int, right: int) -> Tensor:
    with_rank(a.shape, left)
    with_rank(b.shape, right)
    if left == 3:
        merge_dims(dim_at(a.shape, 0), dim_at(b.shape, 0))
    return matmul(a, b)


@model(both("mm"))
def mm(input: Tensor, mat2: Tensor) -> Tensor:
    return _of_ranks(input, mat2, 2, 2)


@model(both("bmm"))
def bmm(input: Tensor, mat2: Tensor) -> Tensor:
    return _of_ranks(input, mat2, 3, 3)


@model(both("mv"))
def mv(input: Tensor, vec: Tensor) -> Tensor:
    return _of_ranks(input, vec, 2, 1)


@model(both("dot"))
def dot(input: Tensor, tensor: Tensor) -> Tensor:
    return _of_ranks(input, tensor, 1, 1)


@model(both("ger outer"))
def outer(input: Tensor, vec2: Tensor) -> Tensor:
    for x in (input, vec2):
        with_rank(x.shape, 1)
    return products.outer(*promoted(input, vec2))


def _added(product: Product, is_method: bool) -> Model:
    def function(*arguments: Value, beta: Number = 1, alpha: Number = 1) -> Tensor:
        """Deprecated overloads put `beta` beside the input, and `alpha` before the factors."""
        read = reader()
        *head, a, b = arguments
        if len(head) == 3:
            alpha = read.number(head.pop())
        if len(head) == 2:
            beta = read.number(head.pop(int(is_method)))
        (x,) = map(read.tensor, head)
        result = product(read.tensor(a), read.tensor(b))
        handles.merge(result.shape, handles.broadcast(result.shape, x.shape))
        return elementwise.add(scaled(x, beta), scaled(result, alpha))

    return function


def _summed_bmm(a: Tensor, b: Tensor) -> Tensor:
    return reduce_axes("Sum", bmm(a, b), [0], False)


for _name, _product in (("addmm", mm), ("baddbmm", bmm), ("addmv", mv), ("addbmm", _summed_bmm)):
    model(f"torch.{_name}")(_added(_product, False))
    model(f"Tensor.{_name}")(_added(_product, True))


@model("torch.chain_matmul")
def chain_matmul(*matrices: Tensor) -> Tensor:
    with_rank(matrices[0].shape, 2)
    return copy(reduce(mm, matrices))


@model("torch.linalg.multi_dot")
def multi_dot(tensors: Tensors, *extra: Value) -> Tensor:
    refuse({}, *extra)
    require(len(tensors) > 1, "there must be two tensors or more")
    for place, x in enumerate(tensors):
        with_rank(x.shape, *((1, 2) if place in (0, len(tensors) - 1) else (2,)))
    return copy(reduce(matmul, tensors))


@model("torch.einsum")
def einsum(equation: Text, *operands: Value) -> Tensor:
    is_listed = len(operands) == 1 and is_list(operands[0])
    return products.einsum(equation, [reader().tensor(x) for x in (operands[0] if is_listed else operands)])


def _cross(a: Tensor, b: Tensor, axis: Int) -> Tensor:
    handles.with_same_rank(a.shape, b.shape)
    narrow(a.dtype, NUMBERS)
    for x in (a, b):
        merge_dims(dim_at(x.shape, axis), 3)
    shape = handles.broadcast(a.shape, b.shape)
    result = build("Cross", [a, b], elementwise.same_dtype(a, b), shape, canonical_axis(a, axis))
    handles.doubt_rank(result.term, a.shape)
    return result


@stricter_before(both("cross"), lambda input, other, *_, **__: handles.merge(input.shape, other.shape))
def cross(input: Tensor, other: Tensor, dim: Int | None = None) -> Tensor:
    """The default axis is the first one of size 3."""
    if dim is None:
        dim = next((axis for axis, size in enumerate(input.dims) if size == 3), -1)
    return _cross(input, other, dim)


@model("torch.linalg.cross")
def linalg_cross(input: Tensor, other: Tensor, *, dim: Int = -1) -> Tensor:
    return _cross(input, other, dim)
