"""Matrix products and linear algebra."""

from collections.abc import Callable
from string import ascii_letters

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.library import Model
from codemods.libraries.models.tensorflow import V1, V15, model
from codemods.libraries.models.tensorflow.operands import led_by_tensor
from codemods.libraries.parameters import Flag, Ignored, Int, Text
from codemods.shapes import handles
from codemods.shapes.context import narrow, require
from codemods.shapes.dtypes import COMPLEX, NUMBERS
from codemods.shapes.graph import build
from codemods.shapes.handles import ShapeHandle
from codemods.shapes.ops import elementwise as e
from codemods.shapes.ops import linalg, products, reductions, reshaping, spectral
from codemods.shapes.values import Fields, Tensor, Value


def _oriented(x: Tensor, transpose: bool, adjoint: bool) -> Tensor:
    require(not (transpose and adjoint), "only one of transpose and adjoint may be set")
    handles.with_rank_at_least(x.shape, 2)
    return linalg.adjoint(x) if adjoint else reshaping.matrix_transpose(x) if transpose else x


@model("matmul linalg.matmul", since=V15)
def matmul(
    a: Tensor,
    b: Tensor,
    transpose_a: Flag = False,
    transpose_b: Flag = False,
    adjoint_a: Flag = False,
    adjoint_b: Flag = False,
    a_is_sparse: Ignored = False,
    b_is_sparse: Ignored = False,
    *,
    name: Ignored = None,
) -> Tensor:
    a, b = led_by_tensor(a, b)
    narrow(a.dtype, NUMBERS)
    return products.matmul(_oriented(a, transpose_a, adjoint_a), _oriented(b, transpose_b, adjoint_b))


def _one_batch(a: ShapeHandle, b: ShapeHandle) -> ShapeHandle:
    return handles.merge(handles.subshape(a, 0, -2), handles.subshape(b, 0, -2))


def _require_one_batch(a: Tensor, b: Tensor) -> None:
    handles.with_same_rank(a.shape, b.shape)
    build("Batch", [a, b], a.dtype, _one_batch)


@model("matmul", until=V1)
def matmul_0(
    a: Tensor,
    b: Tensor,
    transpose_a: Flag = False,
    transpose_b: Flag = False,
    adjoint_a: Flag = False,
    adjoint_b: Flag = False,
    a_is_sparse: Ignored = False,
    b_is_sparse: Ignored = False,
    name: Ignored = None,
) -> Tensor:
    _require_one_batch(a, b)
    return matmul(a, b, transpose_a, transpose_b, adjoint_a, adjoint_b)


@model("batch_matmul")
def batch_matmul(
    x: Tensor, y: Tensor, adj_x: Flag = False, adj_y: Flag = False, name: Ignored = None
) -> Tensor:
    return matmul_0(x, y, adjoint_a=adj_x, adjoint_b=adj_y)


@model("Tensor.__matmul__", since=V15)
def matmul_operator(a: Tensor, b: Tensor) -> Tensor:
    return matmul(a, b)


@model("einsum linalg.einsum")
def einsum(equation: Text, *inputs: Tensor, name: Ignored = None) -> Tensor:
    if not isinstance(equation, str):
        raise Unmodelled
    return products.einsum(equation, inputs)


@model("tensordot linalg.tensordot")
def tensordot(a: Tensor, b: Tensor, axes: Value, name: Ignored = None) -> Tensor:
    left, right = list(ascii_letters[: len(a.dims)]), list(ascii_letters[26:][: len(b.dims)])
    match axes:
        case int() if 0 < axes <= min(len(left), len(right)):
            pairs = [(place - axes, place) for place in range(axes)]
        case [int(first), int(second)]:
            pairs = [(first, second)]
        case [[*firsts], [*seconds]] if len(firsts) == len(seconds):
            pairs = list(zip(firsts, seconds, strict=True))
        case _:
            raise Unmodelled
    for first, second in pairs:
        right[handles.axis_index(second, len(right))] = left[handles.axis_index(first, len(left))]
    kept = [label for label in left + right if (label in left) != (label in right)]
    return products.einsum(f"{''.join(left)},{''.join(right)}->{''.join(kept)}", [a, b])


def _of_input(function: Callable[[Tensor], Tensor]) -> Model:
    def call(input: Tensor, name: Ignored = None) -> Tensor:
        return function(input)

    return call


def _fourier(op: str, rank: int) -> Model:
    def transform(x: Tensor) -> Tensor:
        narrow(x.dtype, COMPLEX)
        return spectral.fft(op, x, range(-rank, 0), None)

    return _of_input(transform)


def _tensor_diagonal(shape: ShapeHandle) -> ShapeHandle:
    half, odd = divmod(len(handles.dims_of(shape)), 2)
    require(half > 0 and not odd, "the rank must be even")
    return handles.merge(handles.subshape(shape, 0, half), handles.subshape(shape, half))


def _tensor_diag_part(x: Tensor) -> Tensor:
    part = build("TensorDiagonal", [x], x.dtype, _tensor_diagonal)
    return linalg.diagonal(x) if x.rank == 2 else part


model("cholesky linalg.cholesky")(_of_input(linalg.cholesky))
model("matrix_determinant linalg.det")(_of_input(linalg.determinant))
model("matrix_diag_part linalg.diag_part")(_of_input(linalg.diagonal))
model("diag_part linalg.tensor_diag_part")(_of_input(_tensor_diag_part))
for _rank, _suffix in enumerate(("", "2d", "3d"), 1):
    for _op in ("fft", "ifft"):
        model(f"{_op}{_suffix} signal.{_op}{_suffix}")(_fourier(_op.upper(), _rank))


@model("matrix_diag linalg.diag")
def matrix_diag(diagonal: Tensor, name: Ignored = None) -> Tensor:
    return linalg.diagonal_matrix(diagonal)


@model("diag linalg.tensor_diag")
def tensor_diag(diagonal: Tensor, name: Ignored = None) -> Tensor:
    shape = handles.with_rank_at_least(diagonal.shape, 1)
    if diagonal.rank == 1:
        return linalg.diagonal_matrix(diagonal)
    return build("TensorDiagonalMatrix", [diagonal], diagonal.dtype, handles.concatenate(shape, shape))


@model("trace linalg.trace")
def trace(x: Tensor, name: Ignored = None) -> Tensor:
    narrow(x.dtype, NUMBERS)
    return reductions.reduce("Sum", linalg.diagonal(x), (-1,), False)


@model("matrix_band_part linalg.band_part")
def band_part(input: Tensor, num_lower: Int, num_upper: Int, name: Ignored = None) -> Tensor:
    return build(
        "Band", [input], input.dtype, handles.with_rank_at_least(input.shape, 2), num_lower, num_upper
    )


@model("matrix_inverse linalg.inv")
def inverse(input: Tensor, adjoint: Flag = False, name: Ignored = None) -> Tensor:
    return linalg.inverse(_oriented(input, False, adjoint))


@model("matrix_solve linalg.solve")
def solve(matrix: Tensor, rhs: Tensor, adjoint: Flag = False, name: Ignored = None) -> Tensor:
    _require_one_batch(matrix, rhs)
    return linalg.solve(_oriented(matrix, False, adjoint), rhs)


@model("svd linalg.svd")
def svd(tensor: Tensor, full_matrices: Flag = False, compute_uv: Flag = True, name: Ignored = None) -> Value:
    u, values, vh = linalg.svd(tensor, full_matrices)
    return (values, u, linalg.adjoint(vh)) if compute_uv else values


@model("qr linalg.qr")
def qr(input: Tensor, full_matrices: Flag = False, name: Ignored = None) -> Value:
    q, r = linalg.qr(input, full_matrices)
    return Fields(q=q, r=r)


@model("self_adjoint_eig linalg.eigh")
def eigh(tensor: Tensor, name: Ignored = None) -> Value:
    values, vectors = linalg.eigh(tensor, upper=False)
    return e.cast(values, tensor.dtype), vectors
