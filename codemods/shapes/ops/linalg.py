"""Linear algebra on batches of matrices."""

from codemods.shapes import dimensions, handles
from codemods.shapes.context import derive, narrow, options
from codemods.shapes.dimensions import Dim, merge_dims, same
from codemods.shapes.dtypes import BOOL, INEXACT, REALS, real_part
from codemods.shapes.graph import build
from codemods.shapes.handles import ShapeHandle, concatenate, dims_of, subshape, with_rank_at_least
from codemods.shapes.ops.elementwise import conjugate, same_dtype
from codemods.shapes.ops.reshaping import matrix_transpose
from codemods.shapes.values import Tensor, Value


def _matrices(shape: ShapeHandle) -> tuple[ShapeHandle, Dim, Dim]:
    rows, columns = dims_of(with_rank_at_least(shape, 2))[-2:]
    return subshape(shape, 0, -2), rows, columns


def _square(shape: ShapeHandle, kept: int, *_: Value) -> ShapeHandle:
    batch, rows, columns = _matrices(shape)
    return concatenate(batch, [merge_dims(rows, columns)] * kept)


def of_square(op: str, a: Tensor, kept: int, *attrs: Value, real: bool = False) -> Tensor:
    """A function of square matrices whose results have `kept` axes: matrices, vectors or scalars."""
    narrow(a.dtype, INEXACT)
    return build(op, [a], derive(real_part, a.dtype) if real else a.dtype, _square, kept, *attrs)


def adjoint(a: Tensor) -> Tensor:
    return conjugate(matrix_transpose(a))


def _keeps_matrices(a: Tensor) -> bool:
    after, before = (handles.known_dims(x.shape) or () for x in (a, a.inputs[0]))
    return min(len(after), len(before)) >= 2 and all(map(same, after[-2:], before[-2:]))


def is_hermitian(a: Tensor) -> bool:
    """Whether the matrices equal their adjoints by construction, so that either triangle gives them."""
    if a.made_by("Eye"):
        return same(a.attrs[0], a.attrs[1]) and same(a.attrs[2], 0)
    if a.made_by("Cast") and is_hermitian(a.inputs[0]):
        return True
    if (a.made_by("Reshape") or a.made_by("Broadcast")) and _keeps_matrices(a):
        return is_hermitian(a.inputs[0])
    if not options(a.dtype) <= REALS | BOOL:
        return False
    if a.made_by("MatMul") or (a.made_by("Add") and len(a.inputs) == 2):
        left, right = a.inputs
        if all(min(options(x.rank)) >= 2 for x in a.inputs) and matrix_transpose(left).term is right.term:
            return True
    scalars_aside = [x for x in a.inputs if options(x.rank) != {0}]
    return (a.made_by("Add") or a.made_by("Mul")) and all(map(is_hermitian, scalars_aside))


def eigh(a: Tensor, upper: bool) -> tuple[Tensor, Tensor]:
    """Eigenvalues and eigenvectors of Hermitian matrices, read from one triangle."""
    upper = upper and not is_hermitian(a)
    return of_square("EighValues", a, 1, upper, real=True), of_square("EighVectors", a, 2, upper)


def cholesky(a: Tensor) -> Tensor:
    """The lower factor, read from the lower triangle."""
    return of_square("Cholesky", a, 2)


def inverse(a: Tensor) -> Tensor:
    return of_square("Inverse", a, 2)


def _pseudo_inverted(shape: ShapeHandle, *_: Value) -> ShapeHandle:
    batch, rows, columns = _matrices(shape)
    return concatenate(batch, [columns, rows])


def pseudo_inverse(a: Tensor, tolerance: Value) -> Tensor:
    narrow(a.dtype, INEXACT)
    return build("PseudoInverse", [a], a.dtype, _pseudo_inverted, tolerance)


def determinant(a: Tensor) -> Tensor:
    return of_square("Det", a, 0)


def _solved(a: ShapeHandle, b: ShapeHandle, *_: Value) -> ShapeHandle:
    left, rows, columns = _matrices(a)
    right, equations, sides = _matrices(b)
    return concatenate(
        handles.broadcast(left, right), [merge_dims(merge_dims(rows, columns), equations), sides]
    )


def solve(a: Tensor, b: Tensor, *attrs: Value, op: str = "Solve") -> Tensor:
    """Solve `a @ x = b`, where b holds matrices. Triangular and other square systems name their op."""
    narrow(a.dtype, INEXACT)
    return build(op, [a, b], same_dtype(a, b), _solved, *attrs)


def _factor(shape: ShapeHandle, side: str, full: bool) -> ShapeHandle:
    batch, rows, columns = _matrices(shape)
    least = dimensions.minimum(rows, columns)
    dims = {
        "left": [rows, rows if full else least],
        "values": [least],
        "right": [columns if full else least, columns],
        "triangle": [rows if full else least, columns],
    }
    return concatenate(batch, dims[side])


def svd(a: Tensor, full: bool) -> tuple[Tensor, Tensor, Tensor]:
    """U, the singular values, and the adjoint of V."""
    narrow(a.dtype, INEXACT)
    return (
        build("SvdU", [a], a.dtype, _factor, "left", full),
        build("SvdValues", [a], derive(real_part, a.dtype), _factor, "values", False),
        build("SvdVh", [a], a.dtype, _factor, "right", full),
    )


def qr(a: Tensor, full: bool) -> tuple[Tensor, Tensor]:
    narrow(a.dtype, INEXACT)
    return build("QrQ", [a], a.dtype, _factor, "left", full), build(
        "QrR", [a], a.dtype, _factor, "triangle", full
    )


def _diagonal(shape: ShapeHandle) -> ShapeHandle:
    return _factor(shape, "values", False)


def diagonal(a: Tensor) -> Tensor:
    return build("Diagonal", [a], a.dtype, _diagonal)


def _embedded(shape: ShapeHandle) -> ShapeHandle:
    return concatenate(shape, dims_of(with_rank_at_least(shape, 1))[-1:])


def diagonal_matrix(x: Tensor) -> Tensor:
    return build("DiagonalMatrix", [x], x.dtype, _embedded)


def triangle(a: Tensor, upper: bool, offset: Dim = 0) -> Tensor:
    return build("Triangle", [a], a.dtype, with_rank_at_least(a.shape, 2), upper, offset)
