"""Linear algebra: the functions of 1.7, and `torch.linalg`."""

from dataclasses import replace

from codemods.libraries.arguments import is_none
from codemods.libraries.library import Model
from codemods.libraries.models.torch import NEW, OLD, model
from codemods.libraries.models.torch.conventions import both, reader, refuse
from codemods.libraries.models.torch.reductions import accumulated, reduce
from codemods.libraries.parameters import Flag, Int, Number, Text
from codemods.shapes import dimensions, handles
from codemods.shapes.context import Undetermined, derive, narrow, require
from codemods.shapes.dimensions import merge_dims
from codemods.shapes.dtypes import FLOATS, INEXACT, with_imaginary_part
from codemods.shapes.graph import build, copy
from codemods.shapes.handles import ShapeHandle, dim_at, dims_of, make_shape, with_rank, with_rank_at_least
from codemods.shapes.ops import creation, elementwise, linalg, reshaping, spectral
from codemods.shapes.terms import term
from codemods.shapes.values import Fields, Tensor, Unknown, Value, term_of


def _nothing(dtype: Value) -> Tensor:
    return creation.full(make_shape([0]), 0, dtype)


@model(both("cholesky"))
def cholesky(input: Tensor, upper: Flag = False) -> Tensor:
    """Each factor is read from its own triangle."""
    if upper and not linalg.is_hermitian(input):
        input = linalg.adjoint(input)
    return linalg.adjoint(linalg.cholesky(input)) if upper else linalg.cholesky(input)


@model("torch.linalg.cholesky")
def linalg_cholesky(input: Tensor, *extra: Value, upper: Flag = False) -> Tensor:
    refuse({}, *extra)
    return cholesky(input, upper)


@model(both("cholesky_solve"))
def cholesky_solve(input: Tensor, input2: Tensor, upper: Flag = False) -> Tensor:
    return linalg.solve(input2, input, upper, op="CholeskySolve")


@model(both("symeig"), until=OLD)
def symeig(input: Tensor, eigenvectors: Flag = False, upper: Flag = True) -> Fields:
    narrow(input.dtype, FLOATS)
    values, vectors = linalg.eigh(input, upper)
    return Fields(eigenvalues=values, eigenvectors=vectors if eigenvectors else _nothing(input.dtype))


@model("torch.linalg.eigh")
def eigh(A: Tensor, UPLO: Text = "L", **others: Value) -> Fields:
    refuse(others)
    values, vectors = linalg.eigh(A, {"U": True, "L": False}[UPLO])
    return Fields(eigenvalues=values, eigenvectors=vectors)


@model("torch.linalg.eigvalsh")
def eigvalsh(A: Tensor, UPLO: Text = "L", **others: Value) -> Tensor:
    refuse(others)
    values: Tensor = eigh(A, UPLO)[0]
    return values


def _complex(op: str, a: Tensor, kept: int) -> Tensor:
    result = linalg.of_square(op, a, kept)
    return replace(result, declared_dtype=derive(with_imaginary_part, a.dtype))


@model("torch.linalg.eigvals")
def eigvals(A: Tensor) -> Tensor:
    return _complex("EigValues", A, 1)


@model("torch.linalg.eig")
def linalg_eig(A: Tensor, **others: Value) -> Fields:
    refuse(others)
    return Fields(eigenvalues=eigvals(A), eigenvectors=_complex("EigVectors", A, 2))


@model(both("eig"), until=OLD)
def eig(input: Tensor, eigenvectors: Flag = False) -> Fields:
    """Eigenvalues are pairs of reals, and a conjugate pair of vectors shares two real columns."""
    with_rank(input.shape, 2)
    narrow(input.dtype, FLOATS)
    vectors = linalg.of_square("EigPackedVectors", input, 2) if eigenvectors else _nothing(input.dtype)
    return Fields(eigenvalues=spectral.as_pairs(eigvals(input)), eigenvectors=vectors)


@model("torch.linalg.svd")
def linalg_svd(A: Tensor, full_matrices: Flag = True, **others: Value) -> Fields:
    refuse(others)
    u, s, vh = linalg.svd(A, full_matrices)
    return Fields(U=u, S=s, Vh=vh)


@model("torch.linalg.svdvals")
def svdvals(A: Tensor) -> Tensor:
    return linalg.svd(A, False)[1]


def _svd(conjugates: bool) -> Model:
    def svd(input: Tensor, some: Flag = True, compute_uv: Flag = True) -> Fields:
        """For complex input, 1.7 returns the conjugate of V."""
        u, s, vh = linalg.svd(input, not (some and compute_uv))
        v = linalg.adjoint(vh) if conjugates else reshaping.matrix_transpose(vh)
        if not compute_uv:
            u, v = (creation.full(x.shape, 0, x.dtype) for x in (u, v))
        return Fields(U=u, S=s, V=v)

    return svd


model(both("svd"), until=OLD)(_svd(False))
model(both("svd"), since=NEW)(_svd(True))


@model(both("qr"))
def qr(input: Tensor, some: Flag = True) -> Fields:
    q, r = linalg.qr(input, not some)
    return Fields(Q=q, R=r)


@model("torch.linalg.qr")
def linalg_qr(A: Tensor, mode: Text = "reduced", **others: Value) -> Fields:
    refuse(others)
    factors = qr(A, {"reduced": True, "r": True, "complete": False}[mode])
    return Fields(Q=_nothing(A.dtype), R=factors[1]) if mode == "r" else factors


def _factored(shape: ShapeHandle) -> ShapeHandle:
    *batch, rows, columns = dims_of(with_rank_at_least(shape, 2))
    return make_shape([*batch, dimensions.minimum(rows, columns)])


@model("torch.linalg.lu_factor " + both("lu"))
def lu_factor(A: Tensor) -> Fields:
    narrow(A.dtype, INEXACT)
    factors = build("LU", [A], A.dtype, with_rank_at_least(A.shape, 2))
    return Fields(LU=factors, pivots=build("LUPivots", [A], "int32", _factored))


@model("torch.linalg.lu_solve")
def linalg_lu_solve(LU: Tensor, pivots: Tensor, B: Tensor) -> Tensor:
    if LU.made_by("LU") and pivots.term is lu_factor(LU.inputs[0])[1].term:
        return linalg.solve(LU.inputs[0], B)
    narrow(pivots.dtype, {"int32"})
    return linalg.solve(LU, B, pivots, op="LUSolve")


@model(both("lu_solve"))
def lu_solve(input: Tensor, LU_data: Tensor, LU_pivots: Tensor) -> Tensor:
    return linalg_lu_solve(LU_data, LU_pivots, input)


def _broadcast_matrices(x: Tensor, solution: Tensor) -> Tensor:
    """The second result of a solver has the batch axes of the solution."""
    result = build("BroadcastBatch", [x, solution], x.dtype, _with_batch)
    return copy(x) if handles.shape_key(result.shape) is handles.shape_key(x.shape) else result


def _with_batch(shape: ShapeHandle, solution: ShapeHandle) -> ShapeHandle:
    return handles.concatenate(dims_of(solution)[:-2], dims_of(shape)[-2:])


@model(both("solve"), until=OLD)
def solve(input: Tensor, A: Tensor) -> Fields:
    solution = linalg.solve(A, input)
    return Fields(solution=solution, LU=_broadcast_matrices(lu_factor(A)[0], solution))


def _holds_vectors(a: Tensor, b: Tensor) -> bool:
    """Whether B is a vector, or has the shape of A without its last axis."""
    if b.rank == 1:
        return True
    return bool(derive(_is_one_less, b.rank, a.rank)) and all(
        x == y for x, y in zip(b.dims, a.dims, strict=False)
    )


def _is_one_less(rank: int, other: int) -> bool:
    return rank == other - 1


@model("torch.linalg.solve")
def linalg_solve(A: Tensor, B: Tensor) -> Tensor:
    with_rank_at_least(A.shape, 2)
    with_rank_at_least(B.shape, 1)
    if _holds_vectors(A, B):
        return reshaping.squeeze(linalg.solve(A, reshaping.expand_dims(B, -1)), [-1])
    return linalg.solve(A, B)


@model("torch.linalg.solve_triangular")
def solve_triangular(
    A: Tensor,
    B: Tensor,
    *extra: Value,
    upper: Flag | None = None,
    unitriangular: Flag = False,
    **others: Value,
) -> Tensor:
    refuse(others, *extra)
    require(upper is not None, "`upper` is required")
    return linalg.solve(A, B, upper, unitriangular, op="TriangularSolve")


@model(both("triangular_solve"))
def triangular_solve(
    input: Tensor, A: Tensor, upper: Flag = True, transpose: Flag = False, unitriangular: Flag = False
) -> Fields:
    system = reshaping.matrix_transpose(A) if transpose else A
    solution = solve_triangular(system, input, upper=upper != transpose, unitriangular=unitriangular)
    return Fields(solution=solution, cloned_coefficient=_broadcast_matrices(A, solution))


@model(both("lstsq"), until=OLD)
def lstsq(input: Tensor, A: Tensor) -> Fields:
    """For a tall system, rows that describe the residuals follow the solution."""
    with_rank(A.shape, 2)
    with_rank(input.shape, 1, 2)
    b = reshaping.reshape(input, [merge_dims(dim_at(input.shape, 0), A.dims[0]), -1])
    narrow(A.dtype, FLOATS)
    solution, rows = linalg_lstsq(A, b)[0], dimensions.maximum(*A.dims)
    if not dimensions.same(rows, A.dims[1]):
        solution = build("WithMoreRows", [solution], A.dtype, make_shape([rows, b.dims[1]]))
    return Fields(solution=solution, QR=build("Geqrf", [A], A.dtype, A.shape))


@model("torch.linalg.lstsq")
def linalg_lstsq(A: Tensor, B: Tensor, *, driver: Text | None = None) -> Fields:
    """The drivers agree on matrices of full rank, which 1.7 requires."""
    if A.rank != 2:
        raise Undetermined
    with_rank(B.shape, 1, 2)
    narrow(elementwise.same_dtype(A, B), INEXACT)
    merge_dims(A.dims[0], B.dims[0])
    solution = build("LeastSquares", [A, B], A.dtype, make_shape([A.dims[1], *B.dims[1:]]))
    rest = {
        name: Unknown(term(name, solution.term, term_of(driver)))
        for name in ("residuals", "rank", "singular_values")
    }
    return Fields(solution=solution, **rest)


def _per_matrix(shape: ShapeHandle, *_: Value) -> ShapeHandle:
    return handles.subshape(with_rank_at_least(shape, 2), 0, -2)


@model("torch.linalg.matrix_rank")
def linalg_matrix_rank(
    input: Tensor,
    tol: Number | None = None,
    hermitian: Flag = False,
    *,
    atol: Number | None = None,
    **others: Value,
) -> Tensor:
    refuse(others)
    narrow(input.dtype, INEXACT)
    if hermitian:
        merge_dims(dim_at(input.shape, -1), dim_at(input.shape, -2))
    triangle = "lower" if hermitian and not linalg.is_hermitian(input) else None
    return build("MatrixRank", [input], "int64", _per_matrix, atol if tol is None else tol, triangle)


@model("torch.matrix_rank", until=OLD)
def matrix_rank(input: Tensor, tol: Value = None, symmetric: Flag = False) -> Tensor:
    """A lone boolean is `symmetric`, which reads the upper triangle."""
    if isinstance(tol, bool):
        tol, symmetric = None, tol
    with_rank(input.shape, 2)
    narrow(input.dtype, FLOATS)
    x = reshaping.matrix_transpose(input) if symmetric and not linalg.is_hermitian(input) else input
    return linalg_matrix_rank(x, None if is_none(tol) else reader().number(tol), symmetric)


@model(both("inverse") + " torch.linalg.inv")
def inverse(input: Tensor) -> Tensor:
    return linalg.inverse(input)


@model(both("pinverse"))
def pinverse(input: Tensor, rcond: Number = 1e-15) -> Tensor:
    return pinv(input, rcond)


@model("torch.linalg.pinv")
def pinv(A: Tensor, rcond: Number | None = None, *, rtol: Number | None = None) -> Tensor:
    """The default tolerance follows the dtype and the size."""
    return linalg.pseudo_inverse(A, rtol if rcond is None else rcond)


@model(both("det") + " torch.linalg.det")
def det(input: Tensor) -> Tensor:
    return linalg.determinant(input)


@model(both("logdet"))
def logdet(input: Tensor) -> Tensor:
    return elementwise.unary("Log", linalg.determinant(input))


@model(both("slogdet") + " torch.linalg.slogdet")
def slogdet(input: Tensor) -> Fields:
    value = linalg.determinant(input)
    return Fields(
        sign=elementwise.unary("Sign", value), logabsdet=elementwise.unary("Log", elementwise.absolute(value))
    )


@model(both("matrix_power") + " torch.linalg.matrix_power", since=NEW)
def matrix_power(input: Tensor, n: Int) -> Tensor:
    merge_dims(dim_at(input.shape, -1), dim_at(input.shape, -2))
    return build("MatrixPower", [input], input.dtype, input.shape, n)


@model(both("matrix_power"), until=OLD)
def _former_matrix_power(input: Tensor, n: Int) -> Tensor:
    """The first power of a matrix that is not square was a copy."""
    if isinstance(n, int) and n == 1 and dim_at(input.shape, -1) != dim_at(input.shape, -2):
        return copy(input)
    return matrix_power(input, n)


@model(both("trace"))
def trace(input: Tensor) -> Tensor:
    with_rank(input.shape, 2)
    return reduce("Sum", accumulated(linalg.diagonal(input), None), None, False)
