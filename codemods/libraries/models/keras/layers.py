"""The common layers. Each casts its floating inputs to float32, unless `autocast` is off."""

from collections.abc import Callable, Mapping

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.library import Model
from codemods.libraries.models import common
from codemods.libraries.models.keras import (
    FLOATX,
    NEW,
    OLD,
    activations,
    images,
    model,
    products,
    reductions,
    structure,
    tf,
)
from codemods.libraries.parameters import Flag, Ignored, Int, Ints, Number, Text
from codemods.libraries.registry import load_api
from codemods.shapes import handles
from codemods.shapes.context import current, derive, narrow, require
from codemods.shapes.dtypes import ALL, COMPLEX, FLOATS
from codemods.shapes.graph import along
from codemods.shapes.ops import elementwise as e
from codemods.shapes.ops import indexing, reshaping
from codemods.shapes.values import Layer, Named, Tensor, Value

_OF_WEIGHTS = ("_initializer", "_regularizer", "_constraint")
_WITHOUT_EFFECT = ("name", "trainable", "input_shape", "input_dim")


def _computed_in(dtype: str) -> str:
    return FLOATX if dtype in FLOATS else dtype


def autocast(x: Tensor) -> Tensor:
    return e.cast(x, derive(_computed_in, x.dtype))


def _as_floats(x: Tensor) -> Tensor:
    narrow(x.dtype, ALL - COMPLEX)
    return e.cast(x, FLOATX)


def _settings(options: Mapping[str, Value]) -> Value:
    """The further keywords that decide a layer's weights."""
    if not all(key in _WITHOUT_EFFECT or key.endswith(_OF_WEIGHTS) for key in options):
        raise Unmodelled
    return [(key, options[key]) for key in sorted(options) if key not in _WITHOUT_EFFECT]


def _layer(
    name: str, function: Callable[[Tensor], Tensor], options: Mapping[str, Value], *settings: Value
) -> Layer:
    casts = options.get("autocast", True)

    def forward(inputs: Tensor) -> Tensor:
        return function(autocast(inputs) if casts else inputs)

    further = {key: value for key, value in options.items() if key != "autocast" or name != "Flatten"}
    return common.layer(name, forward, _settings(further), casts, *settings)


def _activation(activation: Value, version: str) -> Model:
    if activation is None or isinstance(activation, str):
        name = f"keras.activations.{activation or 'linear'}"
    elif isinstance(activation, Named):
        name = activation.name
    else:
        raise Unmodelled
    found = load_api("keras", version).model(name)
    if found is None:
        raise Unmodelled
    return found


def _register_with_activation(version: str) -> None:
    """An activation's name may mean another function in each version, so the layers' terms differ too."""

    @model("layers", "Activation", version)
    def activation_layer(activation: Value, **options: Value) -> Layer:
        function = _activation(activation, version)
        return _layer("Activation", function, options, function)

    @model("layers", "Dense", version)
    def dense(units: Int, activation: Value = None, use_bias: Flag = True, **options: Value) -> Layer:
        function, weights = (
            _activation(activation, version),
            common.new_weights("Dense", units, _settings(options)),
        )

        def forward(x: Tensor) -> Tensor:
            handles.with_rank_at_least(x.shape, 2)
            kernel = common.weight(weights, "kernel", [handles.dim_at(x.shape, -1), units], FLOATX)
            y = products.matmul(_as_floats(x), kernel)
            result: Tensor = function(
                e.add(y, common.weight(weights, "bias", [units], FLOATX)) if use_bias else y
            )
            return result

        return _layer("Dense", forward, options, weights, function, use_bias)

    def convolution(count: int) -> Model:
        def make(
            filters: Int,
            kernel_size: Ints,
            strides: Ints = (1,),
            padding: Text = "valid",
            data_format: Text | None = None,
            dilation_rate: Ints = (1,),
            *,
            activation: Value = None,
            use_bias: Flag = True,
            **options: Value,
        ) -> Layer:
            function, window = _activation(activation, version), images.per_axis(kernel_size, count)
            weights = common.new_weights("Conv", filters, window, _settings(options))
            if padding not in ("valid", "same"):
                raise Unmodelled

            def last(x: Tensor) -> Tensor:
                kernel = common.weight(weights, "kernel", [*window, x.dims[-1], filters], FLOATX)
                y = images.convolve(x, kernel, strides, padding, None, dilation_rate)
                return e.add(y, common.weight(weights, "bias", [filters], FLOATX)) if use_bias else y

            def forward(x: Tensor) -> Tensor:
                handles.with_rank(x.shape, count + 2)
                result: Tensor = function(images.in_format(data_format, x, last))
                return result

            geometry = (strides, padding, data_format, dilation_rate)
            return _layer("Conv", forward, options, weights, function, use_bias, geometry)

        return make

    for count in (1, 2, 3):
        model("layers", f"Conv{count}D", version)(convolution(count))


_register_with_activation(OLD)
_register_with_activation(NEW)


@model("layers", "LeakyReLU", OLD)
def leaky_relu_2(alpha: Number = 0.3, **options: Value) -> Layer:
    return _rectifier(activations.relu_2, options, alpha, None, 0.0)


@model("layers", "LeakyReLU", NEW)
def leaky_relu(negative_slope: Number = 0.3, *, alpha: Number | None = None, **options: Value) -> Layer:
    slope = negative_slope if alpha is None else alpha
    return _layer("LeakyReLU", lambda x: activations.leaky_relu(x, slope), options, slope)


@model("layers", "ThresholdedReLU", OLD)
def thresholded_relu(theta: Number = 1.0, **options: Value) -> Layer:
    def forward(x: Tensor) -> Tensor:
        narrow(x.dtype, FLOATS)
        return activations.relu_2(x, 0.0, None, theta)

    return _layer("ThresholdedReLU", forward, options, theta)


def _rectifier(function: Callable[..., Tensor], options: Mapping[str, Value], *settings: Value) -> Layer:
    return _layer("ReLU", lambda x: function(x, *settings), options, function, settings)


def _relu(function: Callable[..., Tensor]) -> Model:
    def make(
        max_value: Number | None = None,
        negative_slope: Number = 0.0,
        threshold: Number = 0.0,
        **options: Value,
    ) -> Layer:
        return _rectifier(function, options, negative_slope, max_value, threshold)

    return make


model("layers", "ReLU", OLD)(_relu(activations.relu_2))
model("layers", "ReLU", NEW)(_relu(activations.relu))


def _softmax(function: Callable[..., Tensor]) -> Model:
    def make(axis: Int = -1, **options: Value) -> Layer:
        return _layer("Softmax", lambda x: function(x, axis), options, function, axis)

    return make


model("layers", "Softmax", OLD)(_softmax(activations.softmax_2))
model("layers", "Softmax", NEW)(_softmax(activations.softmax))


@model("layers", "Dropout")
def dropout(rate: Number, **options: Value) -> Layer:
    def forward(inputs: Tensor, training: Flag | None = None) -> Tensor:
        x = autocast(inputs)
        if training is None:  # the enclosing call decides
            return e.unary("DropoutInTraining", x, rate, common.new_weights("Dropout"))
        return tf("nn.dropout", x, rate) if training else x

    return common.layer("Dropout", forward, _settings(options), rate)


@model("layers", "Flatten")
def flatten(**options: Value) -> Layer:
    return _layer("Flatten", lambda x: reshaping.reshape(x, [handles.dim_at(x.shape, 0), -1]), options)


@model("layers", "Reshape")
def reshape(target_shape: Ints, **options: Value) -> Layer:
    def forward(x: Tensor) -> Tensor:
        return reshaping.reshape(x, [handles.dim_at(x.shape, 0), *target_shape])

    return _layer("Reshape", forward, options, target_shape)


@model("layers", "Permute")
def permute(dims: Ints, **options: Value) -> Layer:
    require(sorted(dims) == list(range(1, len(dims) + 1)), "the axes must be a permutation that starts at 1")
    return _layer("Permute", lambda x: reshaping.transpose(x, (0, *dims)), options, dims)


@model("layers", "RepeatVector")
def repeat_vector(n: Int, **options: Value) -> Layer:
    return _layer("RepeatVector", lambda x: structure.repeat_vector(x, n), options, n)


@model("layers", "Embedding")
def embedding(input_dim: Int, output_dim: Int, *, input_length: Ignored = None, **options: Value) -> Layer:
    weights = common.new_weights("Embedding", input_dim, output_dim, _settings(options))

    def forward(x: Tensor) -> Tensor:
        table = common.weight(weights, "embeddings", [input_dim, output_dim], FLOATX)
        return indexing.gather(table, e.cast(x, derive(_index_dtype, x.dtype)))

    return _layer("Embedding", forward, options, weights)


def _index_dtype(dtype: str) -> str:
    return dtype if dtype == "int64" else "int32"


def _pooling(mode: str, count: int, default: int | None) -> Model:
    def make(
        pool_size: Ints | None = None,
        strides: Ints | None = None,
        padding: Text = "valid",
        data_format: Text | None = None,
        **options: Value,
    ) -> Layer:
        require(pool_size is not None or default is not None, "`pool_size` is required")
        size = images.per_axis((default or 0,) if pool_size is None else pool_size, count)

        def forward(x: Tensor) -> Tensor:
            handles.with_rank(x.shape, count + 2)
            return images.pool(mode, x, size, strides, padding, data_format)

        return _layer("Pool", forward, options, mode, size, strides, padding, data_format)

    return make


def _global_pooling(reduction: Model, count: int) -> Model:
    def make(data_format: Text | None = None, *, keepdims: Flag = False, **options: Value) -> Layer:
        first = 2 if structure.is_channels_first(data_format) else 1

        def forward(x: Tensor) -> Tensor:
            handles.with_rank(x.shape, count + 2)
            result: Tensor = reduction(x, tuple(range(first, first + count)), keepdims)
            return result

        return _layer("GlobalPool", forward, options, reduction, count, first, keepdims)

    return make


for _count in (1, 2, 3):
    model("layers", f"MaxPooling{_count}D")(_pooling("max", _count, 2))
    model("layers", f"AveragePooling{_count}D", OLD)(_pooling("avg", _count, 2))
    model("layers", f"AveragePooling{_count}D", NEW)(_pooling("avg", _count, None))
    model("layers", f"GlobalMaxPooling{_count}D")(_global_pooling(reductions.largest, _count))
    model("layers", f"GlobalAveragePooling{_count}D", OLD)(_global_pooling(reductions.mean_2, _count))
    model("layers", f"GlobalAveragePooling{_count}D", NEW)(_global_pooling(reductions.mean, _count))


@model("layers", "ZeroPadding2D")
def zero_padding(padding: Value = 1, data_format: Text | None = None, **options: Value) -> Layer:
    sides = [padding] * 2 if isinstance(padding, int) else padding
    widths = [(side, side) if isinstance(side, int) else tuple(side) for side in sides]
    if len(widths) != 2 or not all(isinstance(width, int) for pair in widths for width in pair):
        raise Unmodelled
    return _layer(
        "Pad", lambda x: structure.zero_padded(x, widths, data_format), options, widths, data_format
    )


@model("layers", "UpSampling2D")
def up_sampling(size: Ints = (2,), data_format: Text | None = None, **options: Value) -> Layer:
    height, width = images.per_axis(size, 2)

    def forward(x: Tensor) -> Tensor:
        handles.with_rank(x.shape, 4)
        return images.resize_images(x, height, width, data_format or "channels_last")

    return _layer("UpSampling", forward, options, height, width, data_format)


@model("layers", "LayerNormalization")
def layer_normalization(axis: Int = -1, epsilon: Number = 1e-3, **options: Value) -> Layer:
    weights = common.new_weights("LayerNormalization", _settings(options))

    def forward(x: Tensor) -> Tensor:
        narrow(x.dtype, FLOATS)
        return along("LayerNormalization", x, axis, epsilon, weights)

    return _layer("LayerNormalization", forward, options, weights, axis, epsilon)


@model("layers", "BatchNormalization")
def batch_normalization(
    axis: Int = -1, momentum: Number = 0.99, epsilon: Number = 1e-3, **options: Value
) -> Layer:
    if axis not in (1, -1, 3):  # Keras 2 refuses some others at rank 4
        raise Unmodelled
    weights = common.new_weights("BatchNormalization", momentum, _settings(options))

    def forward(inputs: Tensor, training: Flag | None = None) -> Tensor:
        """Each call may move the statistics."""
        call = current().draw(weights)
        narrow(inputs.dtype, FLOATS)
        return along("BatchNormalization", autocast(inputs), axis, epsilon, call, training)

    return common.layer("BatchNormalization", forward, weights, axis, epsilon)
