"""Resizing images. Version 1 places the samples at the pixels' corners, and version 2 at their centres."""

from collections.abc import Sequence

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.calling import shared
from codemods.libraries.library import Model
from codemods.libraries.models.tensorflow import V0, V1, V2, V15, model
from codemods.libraries.parameters import Flag, Ignored, Ints
from codemods.shapes import handles
from codemods.shapes.context import narrow, require
from codemods.shapes.dimensions import Dim, at_least
from codemods.shapes.dtypes import REALS
from codemods.shapes.ops import elementwise as e
from codemods.shapes.ops import images, reshaping
from codemods.shapes.values import Tensor, Value

_METHODS = ("bilinear", "nearest", "bicubic", "area")  # version 1 numbers them in this order


def _resized(x: Tensor, size: Sequence[Dim], method: str, grid: str) -> Tensor:
    narrow(x.dtype, REALS)
    require(len(size) == 2, "the size must have two entries")
    if x.rank == 3:
        return reshaping.squeeze(_resized(reshaping.expand_dims(x, 0), size, method, grid), [0])
    return images.resize(x if method == "nearest" else e.cast(x, "float32"), size, method, grid)


def _grid(method: str, align_corners: bool, half_pixel_centers: bool) -> str:
    require(not (align_corners and half_pixel_centers), "corners and centres cannot both be aligned")
    return (
        "corners"
        if align_corners
        else "half-pixel"
        if half_pixel_centers and method != "area"
        else "asymmetric"
    )


def _by_method(method: str) -> Model:
    def call(
        images: Tensor,
        size: Ints,
        align_corners: Flag = False,
        name: Ignored = None,
        half_pixel_centers: Flag = False,
    ) -> Tensor:
        handles.with_rank(images.shape, 4)
        return _resized(images, size, method, _grid(method, align_corners, half_pixel_centers))

    return call


for _method in ("bilinear", "nearest", "bicubic"):
    model(f"image.resize_{_method.replace('nearest', 'nearest_neighbor')}")(_by_method(_method))
_resize_area = model("image.resize_area", since=V1)(_by_method("area"))


def _unless_flat(images: Tensor) -> None:
    """Between the aligned corners of one row or column lies no area. 0.12 gave zeros, and 1.0 gives NaN."""
    if any(at_least(handles.dim_at(images.shape, axis), 2) is not True for axis in (-3, -2)):
        raise Unmodelled


@model("image.resize_area", until=V0)
def resize_area_0(images: Tensor, size: Ints, align_corners: Flag = False, name: Ignored = None) -> Tensor:
    result: Tensor = _resize_area(images, size, align_corners)
    if align_corners:
        _unless_flat(images)
    return result


@model("image.resize_images", until=V0)
def resize_0(images: Tensor, size: Ints, method: Value = 0, align_corners: Flag = False) -> Tensor:
    result = resize_1(images, size, method, align_corners)
    if align_corners and method not in (0, 1, 2):
        _unless_flat(images)
    return result


@model("image.resize_images image.resize", since=V1, until=V15)
def resize_1(
    images: Tensor, size: Ints, method: Value = 0, align_corners: Flag = False, *, name: Ignored = None
) -> Tensor:
    return _resized_unless_sized(images, size, method, align_corners)


@shared()
def _resized_unless_sized(images: Tensor, size: Ints, method: Value, align_corners: bool) -> Tensor:
    """Images that have the size already are returned as they are, in their own dtype."""
    if isinstance(method, str) and method in _METHODS:  # compat.v1 also takes version 2's names
        method = _METHODS.index(method)
    if not isinstance(method, int):
        raise Unmodelled
    require(0 <= method < len(_METHODS), "the method is not known")
    handles.with_rank(images.shape, 3, 4)
    resized = _resized(images, size, _METHODS[method], _grid(_METHODS[method], align_corners, False))
    return images if images.dims[-3:-1] == tuple(size) else resized


@model("image.resize", since=V2)
def resize(images: Tensor, size: Ints, method: Value = "bilinear", *, name: Ignored = None) -> Tensor:
    require(not isinstance(method, int), "the method must be named, not numbered")
    if method not in _METHODS:
        raise Unmodelled
    handles.with_rank(images.shape, 3, 4)
    return _resized(images, size, method, _grid(method, False, True))
