"""The cosine of 1.15's Keras, which was a loss without a minus sign."""

from codemods.libraries.models.common import distinct_axes
from codemods.libraries.models.tensorflow import V15, model
from codemods.libraries.models.tensorflow.reductions import l2_normalize_1
from codemods.libraries.parameters import Ints
from codemods.shapes.ops import elementwise as e
from codemods.shapes.ops import reductions
from codemods.shapes.values import Tensor


@model("keras.losses.cosine keras.losses.cosine_proximity", since=V15, until=V15)
@model("keras.metrics.cosine keras.metrics.cosine_proximity", since=V15, until=V15)
def cosine(y_true: Tensor, y_pred: Tensor, axis: Ints = (-1,)) -> Tensor:
    e.same_dtype(y_true, y_pred)
    products = e.multiply(l2_normalize_1(y_true, axis), l2_normalize_1(y_pred, axis))
    return reductions.reduce("Sum", products, distinct_axes(products, axis), False)
