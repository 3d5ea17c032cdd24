"""Fourier transforms, and complex numbers as pairs of reals."""

from collections.abc import Sequence

from codemods.shapes import handles
from codemods.shapes.context import derive, narrow
from codemods.shapes.dimensions import Dim
from codemods.shapes.dtypes import COMPLEX, FLOATS, real_part, with_imaginary_part
from codemods.shapes.graph import build, canonical_axis, view
from codemods.shapes.handles import ShapeHandle, dim_at, replace_dim
from codemods.shapes.values import Tensor


def _transformed(
    shape: ShapeHandle, axes: Sequence[Dim], lengths: Sequence[Dim], halved: bool, _: str
) -> ShapeHandle:
    for axis, length in zip(axes, lengths, strict=True):
        shape = replace_dim(shape, axis, length)
    return replace_dim(shape, axes[-1], lengths[-1] // 2 + 1) if halved else shape


def fft(
    op: str, x: Tensor, axes: Sequence[Dim], lengths: Sequence[Dim] | None, norm: str = "backward"
) -> Tensor:
    """FFT, IFFT, RFFT or IRFFT over the axes. `lengths` are the signal's; norms have NumPy's names."""
    narrow(x.dtype, FLOATS if op == "RFFT" else COMPLEX)
    places = tuple(canonical_axis(x, axis) for axis in axes)
    if lengths is None:
        lengths = [dim_at(x.shape, axis) for axis in places]
        if op == "IRFFT":
            lengths[-1] = 2 * (lengths[-1] - 1)
    dtype = derive(real_part if op == "IRFFT" else with_imaginary_part, x.dtype)
    return build(op, [x], dtype, _transformed, places, tuple(lengths), op == "RFFT", norm)


def _with_pairs(shape: ShapeHandle) -> ShapeHandle:
    return handles.concatenate(shape, [2])


def as_pairs(x: Tensor) -> Tensor:
    """Real and imaginary parts along a new last axis."""
    narrow(x.dtype, COMPLEX)
    return view(build("AsPairs", [x], derive(real_part, x.dtype), _with_pairs), x)
