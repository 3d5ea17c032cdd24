"""Index grids, windows, and rearrangements that the shared families lack."""

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.library import Model
from codemods.libraries.models.numpy.dialects import BOTH
from codemods.libraries.parameters import Dtype, Int, Ints
from codemods.shapes import dimensions, handles
from codemods.shapes.context import narrow, require
from codemods.shapes.dimensions import Dim
from codemods.shapes.dtypes import BOOL, INTEGERS
from codemods.shapes.graph import build, canonical_axes, plain
from codemods.shapes.handles import make_shape
from codemods.shapes.ops import creation, indexing, linalg, reshaping
from codemods.shapes.values import Tensor, Value


@BOTH.model("tri")
def tri(N: Int, M: Int | None = None, k: Int = 0, dtype: Dtype = "float64") -> Tensor:
    return linalg.triangle(creation.full(make_shape([N, N if M is None else M]), 1, dtype), False, k)


def _triangle_indices(upper: bool) -> Model:
    def model(n: Int, k: Int = 0, m: Int | None = None) -> Value:
        ones = creation.full(make_shape([n, n if m is None else m]), 1, "bool")
        return indexing.nonzero(linalg.triangle(ones, upper, k), "int64")

    return model


BOTH.model("triu_indices")(_triangle_indices(True))
BOTH.model("tril_indices")(_triangle_indices(False))


@BOTH.model("diag_indices")
def diag_indices(n: Int, ndim: Int = 2) -> Value:
    return (creation.arange(0, n, 1, "int64"),) * int(ndim)


@BOTH.model("indices")
def indices(dimensions: Ints, dtype: Dtype = "int64") -> Tensor:
    return build("Indices", [], dtype, make_shape([len(dimensions), *dimensions]), dimensions)


@BOTH.model("unravel_index")
def unravel_index(indices: Tensor, shape: Ints) -> Value:
    narrow(indices.dtype, INTEGERS | BOOL)
    if not shape:
        raise Unmodelled
    return tuple(
        plain(build("UnravelIndex", [indices], "int64", indices.shape, shape, axis))
        for axis in range(len(shape))
    )


def _window(name: str) -> Model:
    def model(M: Int) -> Tensor:
        return build(name.title(), [], "float64", make_shape([dimensions.maximum(M, 0)]), M)

    return model


for _name in ("hanning", "hamming", "blackman", "bartlett"):
    BOTH.model(_name)(_window(_name))


@BOTH.model("rot90")
def rot90(m: Tensor, k: Int = 1, axes: Ints = (0, 1)) -> Tensor:
    first, second = axes
    canonical_axes(m, axes)
    flipped: list[Dim] = [[], [second], [first, second], [first]][k % 4]
    turned = indexing.reverse(m, flipped)
    return reshaping.swap_axes(turned, first, second) if k % 2 else turned


@BOTH.model("rollaxis")
def rollaxis(a: Tensor, axis: Int, start: Int = 0) -> Tensor:
    rank = len(a.dims)
    source, place = handles.axis_index(axis, rank), start + rank if start < 0 else start
    require(0 <= place <= rank, "the start is out of range")
    return reshaping.move_axis(a, source, place - (source < place))


@BOTH.model("diagflat")
def diagflat(v: Tensor) -> Tensor:
    return linalg.diagonal_matrix(reshaping.ravel(v))


def _shift(op: str) -> Model:
    def model(x: Tensor, axes: Ints | None = None) -> Tensor:
        handles.with_rank_at_least(x.shape, 1)
        return plain(build(op, [x], x.dtype, x.shape, None if axes is None else canonical_axes(x, axes)))

    return model


BOTH.model("fft.fftshift")(_shift("FftShift"))
BOTH.model("fft.ifftshift")(_shift("InverseFftShift"))
