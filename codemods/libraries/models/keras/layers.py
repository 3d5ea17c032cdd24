"""The common layers. Each casts its floating inputs to float32, unless `autocast` is off."""

from collections.abc import Callable, Mapping, Sequence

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
from codemods.libraries.models.keras.promotion import promoted
from codemods.libraries.parameters import Flag, Ignored, Int, Ints, Number, Tensors, Text
from codemods.libraries.registry import load_api
from codemods.shapes import handles
from codemods.shapes.context import derive, narrow, require
from codemods.shapes.dtypes import ALL, COMPLEX, FLOATS
from codemods.shapes.ops import elementwise as e
from codemods.shapes.ops import indexing, reshaping
from codemods.shapes.values import Layer, Many, Named, Tensor, Value

_OF_WEIGHTS = ("_initializer", "_regularizer", "_constraint")
_WITHOUT_EFFECT = ("name", "trainable", "input_shape", "input_dim")


def _computed_in(dtype: str) -> str:
    return FLOATX if dtype in FLOATS else dtype


def _autocast(x: Tensor) -> Tensor:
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
    def forward(inputs: Tensor) -> Tensor:
        return function(_autocast(inputs))

    return common.layer(name, forward, _settings(options), *settings)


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
    return _layer("LeakyReLU", lambda x: activations.relu(x, alpha), options, alpha)


@model("layers", "LeakyReLU", NEW)
def leaky_relu(negative_slope: Number = 0.3, *, alpha: Number | None = None, **options: Value) -> Layer:
    return leaky_relu_2(negative_slope if alpha is None else alpha, **options)


@model("layers", "ReLU")
def relu(
    max_value: Number | None = None, negative_slope: Number = 0.0, threshold: Number = 0.0, **options: Value
) -> Layer:
    settings = (negative_slope, max_value, threshold)
    return _layer("ReLU", lambda x: activations.relu(x, *settings), options, settings)


@model("layers", "Softmax")
def softmax(axis: Int = -1, **options: Value) -> Layer:
    return _layer("Softmax", lambda x: activations.softmax_2(x, axis), options, axis)


@model("layers", "Dropout")
def dropout(rate: Number, **options: Value) -> Layer:
    def forward(inputs: Tensor, training: Flag | None = None) -> Tensor:
        x = _autocast(inputs)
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


def _merging(
    name: str, function: Callable[[Sequence[Tensor]], Tensor], autocast: bool, *settings: Value
) -> Layer:
    def forward(inputs: Tensors) -> Tensor:
        if isinstance(inputs, Many):
            raise Unmodelled
        return function([_autocast(x) if autocast else x for x in inputs])

    return common.layer(name, forward, autocast, *settings)


@model("layers", "Concatenate", OLD)
def concatenate_2(axis: Int = -1, *, name: Ignored = None) -> Layer:
    return _merging("Concatenate", lambda xs: tf("concat", xs, axis), True, axis)


@model("layers", "Concatenate", NEW)
def concatenate(axis: Int = -1, *, name: Ignored = None) -> Layer:
    return _merging("PromotingConcatenate", lambda xs: structure.concatenate(xs, axis), True, axis)


def _dot(version: str) -> Model:
    def make(axes: Ints, *, autocast: Flag = True, name: Ignored = None) -> Layer:
        def forward(inputs: Sequence[Tensor]) -> Tensor:
            require(len(inputs) == 2, "a `Dot` layer takes two tensors")
            if version == OLD:
                return products.batch_dot_2(inputs[0], inputs[1], axes)
            x, y = promoted(*inputs)
            if x.dtype == "int8":  # the result is int32
                raise Unmodelled
            return products.batch_dot(x, y, axes)

        return _merging("Dot", forward, autocast, version, axes)

    return make


for _version in (OLD, NEW):
    model("layers", "Dot", _version)(_dot(_version))
