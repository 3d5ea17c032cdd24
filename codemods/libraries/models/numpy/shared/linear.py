"""Products of arrays, and `linalg`."""

from collections.abc import Sequence

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.calling import shared
from codemods.libraries.models.numpy.shared.dialect import Dialect, cast_by
from codemods.libraries.parameters import Flag, Ints, Text
from codemods.shapes import handles
from codemods.shapes.context import derive, narrow, options, require
from codemods.shapes.dimensions import Dim, merge_dims
from codemods.shapes.dtypes import INEXACT, real_part
from codemods.shapes.graph import build, plain
from codemods.shapes.handles import ShapeHandle
from codemods.shapes.ops import elementwise, indexing, linalg, products, reductions, reshaping
from codemods.shapes.values import Tensor, Value


def _contracted(a: ShapeHandle, b: ShapeHandle, first: Sequence[int], second: Sequence[int]) -> ShapeHandle:
    left, right = handles.dims_of(a), handles.dims_of(b)
    for i, j in zip(first, second, strict=True):
        merge_dims(left[i], right[j])
    kept = [
        dim for dims, axes in ((left, first), (right, second)) for i, dim in enumerate(dims) if i not in axes
    ]
    return handles.make_shape(kept)


def tensordot(a: Tensor, b: Tensor, first: Sequence[Dim], second: Sequence[Dim]) -> Tensor:
    left, right = (
        tuple(handles.axis_index(i, len(x.dims)) for i in axes) for x, axes in ((a, first), (b, second))
    )
    require(len(set(left)) == len(left) == len(right) == len(set(right)), "the axes do not pair up")
    if left == (len(a.dims) - 1,) and right == (0,) and len(b.dims) <= 2:
        return products.matmul(a, b)
    return build("TensorDot", [a, b], a.dtype, _contracted, left, right)


@shared(keeps="dtype")
def dot(a: Tensor, b: Tensor) -> Tensor:
    if a.rank == 0 or b.rank == 0:
        return elementwise.multiply(a, b)
    return products.matmul(a, b) if b.rank <= 2 else tensordot(a, b, [-1], [-2])


def matrices(dialect: Dialect, *arrays: Tensor) -> list[Tensor]:
    """Operands of `linalg`: integers count as floats."""
    floats = [cast_by(dialect.quotient, x) for x in arrays]
    for x in floats:
        narrow(x.dtype, INEXACT - {"float16", "bfloat16"}, "linalg takes no half-precision floats")
    return dialect.together(*floats)


def solve(a: Tensor, b: Tensor, as_vectors: bool) -> Tensor:
    if not as_vectors:
        return linalg.solve(a, b)
    return indexing.index(linalg.solve(a, indexing.index(b, [..., None])), [..., 0])


def _norm(x: Tensor, order: Value, axes: Sequence[Dim] | None, keepdims: bool) -> Tensor:
    if order is not None and not isinstance(order, int | float | str):
        raise Unmodelled
    if axes is not None or order is not None:
        count = len(handles.dims_of(x.shape) if axes is None else axes)
        require(count in (1, 2), "a norm is over one axis or two")
        known = (None, "fro", "nuc", 1, -1, 2, -2, float("inf"), float("-inf"))
        require(order in known if count == 2 else not isinstance(order, str), "there is no such norm")
        order = None if order == ("fro" if count == 2 else 2) else order
    dtype = derive(real_part, x.dtype)
    if order is None:
        return reductions.reduce("Norm", x, axes, keepdims, 2, dtype=dtype)
    if count == 1:
        return reductions.reduce("Norm", x, axes, keepdims, order, dtype=dtype)
    pair = (0, 1) if axes is None else tuple(handles.axis_index(axis, len(x.dims)) for axis in axes)
    return reductions.reduce("MatrixNorm", x, pair, keepdims, order, pair, dtype=dtype)


def register(dialect: Dialect) -> None:
    model = dialect.model

    @model("matmul Tensor.__matmul__")
    def matmul(x1: Tensor, x2: Tensor, /) -> Tensor:
        return products.matmul(*dialect.together(x1, x2))

    @model("dot Tensor.dot")
    def dot_(a: Tensor, b: Tensor) -> Tensor:
        return dot(*dialect.together(a, b))

    @model("vdot")
    def vdot(a: Tensor, b: Tensor, /) -> Tensor:
        x, y = map(reshaping.ravel, dialect.together(a, b))
        return products.matmul(elementwise.conjugate(x), y)

    @model("inner")
    def inner(a: Tensor, b: Tensor, /) -> Tensor:
        x, y = dialect.together(a, b)
        return elementwise.multiply(x, y) if x.rank == 0 or y.rank == 0 else tensordot(x, y, [-1], [-1])

    @model("outer")
    def outer(a: Tensor, b: Tensor) -> Tensor:
        return plain(products.outer(*dialect.together(a, b)))

    @model("tensordot")
    def tensordot_(a: Tensor, b: Tensor, axes: Value = 2) -> Tensor:
        if isinstance(axes, int):
            axes = (range(-axes, 0), range(axes))
        first, second = ([part] if isinstance(part, int) else part for part in axes)
        x, y = dialect.together(a, b)
        return tensordot(x, y, first, second)

    @model("einsum")
    def einsum(subscripts: Text, /, *operands: Tensor) -> Tensor:
        if any(options(x.rank) == {0} for x in operands):
            raise Unmodelled  # 0-d operands are promoted as scalars are
        return products.einsum(subscripts, dialect.together(*operands))

    @model("trace Tensor.trace")
    def trace(a: Tensor) -> Tensor:
        handles.with_rank_at_least(a.shape, 2)
        diagonals = linalg.diagonal(reshaping.transpose(a, [*range(2, len(a.dims)), 0, 1]))
        return reductions.reduce("Sum", cast_by(dialect.summed, diagonals), [-1], False)

    @model("linalg.norm")
    def norm(x: Tensor, ord: Value = None, axis: Ints | None = None, keepdims: Flag = False) -> Tensor:
        return _norm(cast_by(dialect.quotient, x), ord, axis, keepdims)

    @model("linalg.inv")
    def inv(a: Tensor) -> Tensor:
        return linalg.inverse(*matrices(dialect, a))

    @model("linalg.det")
    def det(a: Tensor) -> Tensor:
        return linalg.determinant(*matrices(dialect, a))

    @model("linalg.cholesky")
    def cholesky(a: Tensor) -> Tensor:
        return linalg.cholesky(*matrices(dialect, a))

    @model("linalg.solve")
    def solve_(a: Tensor, b: Tensor) -> Tensor:
        x, y = matrices(dialect, a, b)
        return solve(x, y, b.rank == 1)

    @model("linalg.eigh")
    def eigh(a: Tensor, UPLO: Text = "L") -> tuple[Tensor, Tensor]:
        require(UPLO in ("L", "U", "l", "u"), "UPLO must be 'L' or 'U'")
        return linalg.eigh(matrices(dialect, a)[0], UPLO in ("U", "u"))

    @model("linalg.eigvalsh")
    def eigvalsh(a: Tensor, UPLO: Text = "L") -> Tensor:
        return eigh(a, UPLO)[0]

    @model("linalg.svd")
    def svd(a: Tensor, full_matrices: Flag = True, compute_uv: Flag = True) -> Value:
        factors = linalg.svd(matrices(dialect, a)[0], full_matrices)
        return factors if compute_uv else factors[1]
