"""The heads of YOLO."""

from collections.abc import Sequence

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.models.flags import Bool
from codemods.libraries.models.paddle.support import floating, layers, top
from codemods.libraries.parameters import Flag, Ignored, Int, Ints, Number
from codemods.shapes import dimensions, handles
from codemods.shapes.context import narrow, require
from codemods.shapes.dimensions import Dim
from codemods.shapes.graph import build
from codemods.shapes.handles import make_shape
from codemods.shapes.ops import elementwise as e
from codemods.shapes.values import Symbolic, Tensor, Value


def _decoded(
    x: Tensor, sizes: Tensor, anchors: Sequence[Dim], classes: Dim, across: int, *options: Value
) -> tuple[Tensor, Tensor]:
    """Horizontal coordinates are scaled by the size of the axis `across`."""
    if isinstance(anchors, Symbolic):
        raise Unmodelled
    require(len(anchors) % 2 == 0, "an anchor lacks its height")
    pairs = len(anchors) // 2
    images, channels, rows, columns = handles.dims_of(handles.with_rank(floating(x).shape, 4))
    dimensions.merge_dims(channels, pairs * (classes + 5))
    narrow(sizes.dtype, {"int32"})
    handles.merge(sizes.shape, make_shape([images, 2]))
    count, attrs = pairs * rows * columns, (anchors, classes, x.dims[across], *options)
    inputs = [e.stop_gradient(x), sizes]
    return (
        build("YoloBoxes", inputs, x.dtype, make_shape([images, count, 4]), *attrs),
        build("YoloScores", inputs, x.dtype, make_shape([images, count, classes]), *attrs),
    )


@layers("yolo_box")
def old_yolo_box(
    x: Tensor,
    img_size: Tensor,
    anchors: Ints,
    class_num: Int,
    conf_thresh: Number,
    downsample_ratio: Int,
    clip_bbox: Flag = True,
    name: Ignored = None,
    scale_x_y: Number = 1.0,
) -> tuple[Tensor, Tensor]:
    return _decoded(x, img_size, anchors, class_num, 2, conf_thresh, downsample_ratio, clip_bbox, scale_x_y)


@top("vision.ops.yolo_box")
def yolo_box(
    x: Tensor,
    img_size: Tensor,
    anchors: Ints,
    class_num: Int,
    conf_thresh: Number,
    downsample_ratio: Int,
    clip_bbox: Bool = True,
    name: Ignored = None,
    scale_x_y: Number = 1.0,
) -> tuple[Tensor, Tensor]:
    return _decoded(x, img_size, anchors, class_num, 3, conf_thresh, downsample_ratio, clip_bbox, scale_x_y)


@layers("yolov3_loss")
@top("vision.ops.yolo_loss")
def yolo_loss(
    x: Tensor,
    gt_box: Tensor,
    gt_label: Tensor,
    anchors: Value,
    anchor_mask: Value,
    class_num: Int,
    ignore_thresh: Number,
    downsample_ratio: Int,
    gt_score: Tensor | None = None,
    use_label_smooth: Bool = True,
    name: Ignored = None,
    scale_x_y: Number = 1.0,
) -> Tensor:
    images, channels, rows, columns = handles.dims_of(handles.with_rank(floating(x).shape, 4))
    if isinstance(anchor_mask, list | tuple):
        dimensions.merge_dims(channels, len(anchor_mask) * (class_num + 5))
    dimensions.merge_dims(rows, columns)
    narrow(gt_label.dtype, {"int32"})
    scores = [] if gt_score is None else [gt_score]
    boxes = handles.merge(*(handles.with_rank(part.shape, 2) for part in (gt_label, *scores)))
    handles.merge(gt_box.shape, handles.concatenate(boxes, [4]))
    options = (anchors, anchor_mask, class_num, ignore_thresh, downsample_ratio, use_label_smooth, scale_x_y)
    dtype = e.same_dtype(x, gt_box, *scores)
    return build("YoloLoss", [x, gt_box, gt_label, *scores], dtype, make_shape([images]), *options)
