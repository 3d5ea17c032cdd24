"""Matrix and vector products."""

from codemods.libraries.calling import shared
from codemods.libraries.models.flags import Bool
from codemods.libraries.models.paddle.activations import affine
from codemods.libraries.models.paddle.support import (
    boxed,
    floating,
    layers,
    member,
    method,
    old_keywords,
    ranked,
    top,
)
from codemods.libraries.parameters import Flag, Ignored, Int, Number
from codemods.shapes import handles
from codemods.shapes.dimensions import Dim, product
from codemods.shapes.graph import build
from codemods.shapes.handles import ShapeHandle
from codemods.shapes.ops import elementwise as e
from codemods.shapes.ops import products, reductions, reshaping
from codemods.shapes.values import Tensor


@shared("rank")
def _transposed(x: Tensor) -> Tensor:
    return x if x.rank == 1 else reshaping.matrix_transpose(x)


@member("__matmul__")
def matmul(
    x: Tensor, y: Tensor, transpose_x: Bool = False, transpose_y: Bool = False, name: Ignored = None
) -> Tensor:
    return products.matmul(
        _transposed(ranked(x)) if transpose_x else x, _transposed(ranked(y)) if transpose_y else y
    )


method("matmul")(old_keywords(refuses="alpha")(matmul))


@shared("dtype")
def _with_transposed_vector(x: Tensor, y: Tensor, transpose_x: bool, transpose_y: bool) -> Tensor:
    """A vector is first made a row on the left or a column on the right, and then transposed."""
    if not ((transpose_x and x.rank == 1) or (transpose_y and y.rank == 1)):
        return matmul(x, y, transpose_x, transpose_y)
    left = reshaping.expand_dims(x, 0) if x.rank == 1 else x
    right = reshaping.expand_dims(y, 1) if y.rank == 1 else y
    added = [axis for axis, operand in ((-2, x), (-1, y)) if operand.rank == 1]
    return reshaping.squeeze(matmul(left, right, transpose_x, transpose_y), added, strict=False)


@layers("matmul")
def old_matmul(
    x: Tensor,
    y: Tensor,
    transpose_x: Flag = False,
    transpose_y: Flag = False,
    alpha: Number = 1.0,
    name: Ignored = None,
) -> Tensor:
    e.same_dtype(floating(ranked(x)), ranked(y))
    if all(isinstance(operand.rank, int) and operand.rank > 2 for operand in (x, y)):
        handles.merge(*(handles.subshape(operand.shape, 0, -2) for operand in (x, y)))
    return affine(boxed(_with_transposed_vector(x, y, transpose_x, transpose_y)), alpha)


@method("mm")
def mm(input: Tensor, mat2: Tensor, name: Ignored = None) -> Tensor:
    return products.matmul(input, mat2)


@layers("bmm")
@method("bmm")
def bmm(x: Tensor, y: Tensor, name: Ignored = None) -> Tensor:
    handles.merge(*(handles.subshape(handles.with_rank(operand.shape, 3), 0, 1) for operand in (x, y)))
    return products.matmul(x, y)


@shared("dtype")
def folded(x: Tensor, kept: Dim) -> Tensor:
    """The axes from `kept` on, merged into one."""
    return reshaping.flatten(ranked(x, kept.__index__() + 1), kept, -1)


@layers("mul")
def mul(
    x: Tensor, y: Tensor, x_num_col_dims: Int = 1, y_num_col_dims: Int = 1, name: Ignored = None
) -> Tensor:
    cut = y_num_col_dims.__index__()
    rows, columns = ranked(y, cut + 1).dims[:cut], y.dims[cut:]
    matrix = reshaping.reshape(y, [product(rows), product(columns)])
    result = products.matmul(folded(floating(x), x_num_col_dims), matrix)
    return reshaping.reshape(result, [*result.dims[:-1], *columns])


def _dot(x: Tensor, y: Tensor, keepdims: bool) -> Tensor:
    handles.merge(handles.with_rank(x.shape, 1, 2), y.shape)
    return reductions.reduce("Sum", e.multiply(x, y), (-1,), keepdims)


@layers("dot")
def old_dot(x: Tensor, y: Tensor, name: Ignored = None) -> Tensor:
    return _dot(x, y, keepdims=True)


@method("dot")
def dot(x: Tensor, y: Tensor, name: Ignored = None) -> Tensor:
    return _dot(x, y, keepdims=False)


@top("addmm")
def addmm(
    input: Tensor, x: Tensor, y: Tensor, beta: Number = 1.0, alpha: Number = 1.0, name: Ignored = None
) -> Tensor:
    for operand in (x, y):
        handles.with_rank(operand.shape, 2)
    handles.with_rank(input.shape, 1, 2)
    term = affine(products.matmul(x, y), alpha)
    result = e.add(affine(floating(input), beta), term)
    handles.merge(result.shape, term.shape)
    return result


@layers("addmm")
def old_addmm(
    input: Tensor, x: Tensor, y: Tensor, alpha: Number = 1.0, beta: Number = 1.0, name: Ignored = None
) -> Tensor:
    handles.with_rank(input.shape, 2)
    return addmm(input, x, y, beta, alpha)


def _kronecker(first: ShapeHandle, second: ShapeHandle) -> ShapeHandle:
    rank = max(len(handles.dims_of(shape)) for shape in (first, second))
    a, b = (((1,) * rank + handles.dims_of(shape))[-rank:] if rank else () for shape in (first, second))
    return handles.make_shape(i * j for i, j in zip(a, b, strict=True))


@layers("kron")
@top("kron")
def kron(x: Tensor, y: Tensor, *, name: Ignored = None) -> Tensor:
    return build("Kron", [x, y], e.same_dtype(x, y), _kronecker)


@top("cross")
def cross(x: Tensor, y: Tensor, axis: Int = 9, name: Ignored = None) -> Tensor:
    """The axis 9 stands for the first that has size 3."""
    shape = handles.merge(x.shape, y.shape)
    return build("Cross", [x, y], e.same_dtype(x, y), shape, axis)


@layers("cross")
def old_cross(input: Tensor, other: Tensor, dim: Int | None = None) -> Tensor:
    return cross(input, other, 9 if dim is None else dim)
