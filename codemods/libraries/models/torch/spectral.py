"""Fourier transforms: on pairs of reals in 1.7, and on complex tensors in `torch.fft`."""

import operator
from collections.abc import Sequence

from codemods.libraries.library import Model
from codemods.libraries.models.torch import NEW, OLD, model
from codemods.libraries.models.torch.conventions import as_float, both, refuse
from codemods.libraries.parameters import Flag, Int, Ints, Text
from codemods.shapes import handles
from codemods.shapes.context import ShapeError, among, derive, narrow, require
from codemods.shapes.dimensions import Dim, at_least, merge_dims
from codemods.shapes.dtypes import FLOATS, INEXACT, with_imaginary_part
from codemods.shapes.graph import build, copy, view
from codemods.shapes.handles import dim_at
from codemods.shapes.ops import elementwise, indexing, spectral
from codemods.shapes.values import Tensor, Value, term_of

_WIDE = frozenset({"float32", "float64"})
_NORMS = {name: name for name in ("backward", "forward", "ortho")}


@model("torch.complex")
def from_parts(real: Tensor, imag: Tensor) -> Tensor:
    narrow(real.dtype, _WIDE)
    pairs = real
    while pairs.op in ("Reshape", "Slice", "Index"):
        pairs = pairs.inputs[0]
    if pairs.made_by("AsPairs") and [x.term for x in (real, imag)] == [x.term for x in _parts(pairs)]:
        return copy(pairs.inputs[0])
    return elementwise.binary("Complex", real, imag, dtype=derive(with_imaginary_part, real.dtype))


def _parts(pairs: Tensor) -> list[Tensor]:
    merge_dims(dim_at(pairs.shape, -1), 2)
    return [indexing.take(pairs, -1, position) for position in (0, 1)]


@model("torch.view_as_complex")
def view_as_complex(input: Tensor) -> Tensor:
    return view(from_parts(*_parts(input)), input)


@model("torch.view_as_real")
def view_as_real(input: Tensor) -> Tensor:
    return spectral.as_pairs(input)


def _transform(
    op: str, x: Tensor, axes: Sequence[Dim], lengths: Sequence[Dim] | None, norm: str | None
) -> Tensor:
    x = as_float(x)
    if op != "RFFT":
        x = elementwise.cast(x, derive(with_imaginary_part, x.dtype))
    require(
        len({handles.axis_index(a, 2 * handles.MAX_RANK) for a in axes}) == len(axes), "an axis is repeated"
    )
    if lengths is not None:
        require(len(lengths) == len(axes), "there must be one length per axis")
    elif op == "IRFFT":
        require(at_least(dim_at(x.shape, axes[-1]), 2), "the signal would be empty")
    result = spectral.fft(op, x, axes, lengths, _NORMS[norm or "backward"])
    handles.doubt_rank(result.term, x.shape)
    return result


def _last(count: Dim) -> tuple[int, ...]:
    return tuple(range(-operator.index(count), 0))


def _transforms(op: str) -> dict[str, Model]:
    def one(
        input: Tensor, n: Int | None = None, dim: Int = -1, norm: Text | None = None, **others: Value
    ) -> Tensor:
        refuse(others)
        return _transform(op, input, [dim], None if n is None else [n], norm)

    def two(
        input: Tensor, s: Ints | None = None, dim: Ints = (-2, -1), norm: Text | None = None, **others: Value
    ) -> Tensor:
        refuse(others)
        return _transform(op, input, dim, s, norm)

    def any_number(
        input: Tensor,
        s: Ints | None = None,
        dim: Ints | None = None,
        norm: Text | None = None,
        **others: Value,
    ) -> Tensor:
        refuse(others)
        return _transform(
            op, input, _last(len(input.dims if s is None else s)) if dim is None else dim, s, norm
        )

    return {"": one, "2": two, "n": any_number}


for _op in ("FFT", "IFFT", "RFFT", "IRFFT"):
    for _suffix, _function in _transforms(_op).items():
        model(f"torch.fft.{_op.lower()}{_suffix}")(_function)


def _signal_axes(signal_ndim: Dim) -> tuple[int, ...]:
    require(signal_ndim in (1, 2, 3), "a signal has one, two or three axes")
    return _last(signal_ndim)


def _norm(normalized: bool) -> str | None:
    return "ortho" if normalized else None


def _of_pairs(op: str) -> Model:
    def function(input: Tensor, signal_ndim: Int, normalized: Flag = False) -> Tensor:
        signal = view_as_complex(input)
        return view_as_real(_transform(op, signal, _signal_axes(signal_ndim), None, _norm(normalized)))

    return function


model(both("fft"), until=OLD)(_of_pairs("FFT"))
model(both("ifft"), until=OLD)(_of_pairs("IFFT"))


@model("torch.fft", since=NEW)
def module(*_: Value, **__: Value) -> Tensor:
    raise ShapeError("`torch.fft` is a module, and cannot be called")


@model(both("rfft"), until=OLD)
def rfft(input: Tensor, signal_ndim: Int, normalized: Flag = False, onesided: Flag = True) -> Tensor:
    narrow(input.dtype, _WIDE)
    op = "RFFT" if onesided else "FFT"
    return view_as_real(_transform(op, input, _signal_axes(signal_ndim), None, _norm(normalized)))


@model(both("irfft"), until=OLD)
def irfft(
    input: Tensor, signal_ndim: Int, normalized: Flag = False, onesided: Flag = True, signal_sizes: Ints = ()
) -> Tensor:
    """The default length is odd. Over several axes, a spectrum that is not Hermitian gives other values."""
    spectrum, axes = view_as_complex(input), _signal_axes(signal_ndim)
    lengths = [dim_at(input.shape, axis - 1) for axis in axes]
    if len(signal_sizes):
        require(len(signal_sizes) == len(axes), "there must be one size per axis")
        for length, size in zip(lengths[:-1], signal_sizes, strict=False):
            merge_dims(length, size)
        merge_dims(lengths[-1], signal_sizes[-1] // 2 + 1 if onesided else signal_sizes[-1])
        lengths = list(signal_sizes)
    elif onesided:
        lengths[-1] = 2 * lengths[-1] - 1
    result = _transform("IRFFT", spectrum, axes, lengths, _norm(normalized))
    is_hermitian = spectrum.made_by("RFFT") and term_of(spectrum.attrs[:2]) is term_of(result.attrs[:2])
    return result if len(axes) == 1 or is_hermitian else elementwise.unary("UncheckedSymmetry", result)


def _frames(
    shape: handles.ShapeHandle, n_fft: Dim, hop: Dim, center: bool, onesided: bool, *_: Value
) -> handles.ShapeHandle:
    *batch, length = handles.dims_of(handles.with_rank(shape, 1, 2))
    require(
        at_least(length - 1, n_fft // 2) if center else at_least(length, n_fft), "the signal is too short"
    )
    padded = length + (n_fft // 2 * 2 if center else 0)
    return handles.make_shape([*batch, n_fft // 2 + 1 if onesided else n_fft, (padded - n_fft) // hop + 1])


def _stft(needs_choice: bool) -> Model:
    def stft(
        input: Tensor,
        n_fft: Int,
        hop_length: Int | None = None,
        win_length: Value = None,
        window: Value = None,
        center: Flag = True,
        pad_mode: Value = "reflect",
        normalized: Value = False,
        onesided: Flag | None = None,
        return_complex: Flag | None = None,
    ) -> Tensor:
        narrow(input.dtype, INEXACT)
        if not among(input.dtype, FLOATS):
            require(not onesided, "the spectrum of a complex signal has two sides")
            onesided, return_complex = False, return_complex is not False
        require(return_complex is not None or not needs_choice, "`return_complex` is required")
        hop = n_fft // 4 if hop_length is None else hop_length
        attrs = (n_fft, hop, center, onesided is not False, win_length, window, pad_mode, normalized)
        result = build("STFT", [input], derive(with_imaginary_part, input.dtype), _frames, *attrs)
        return result if return_complex else view_as_real(result)

    return stft


model(both("stft"), until=OLD)(_stft(False))
model(both("stft"), since=NEW)(_stft(True))
