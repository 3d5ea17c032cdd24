"""Some of `jax.lax` and `jax.random`."""

from functools import partial

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.models.jax import LIBRARY, model
from codemods.libraries.models.jax.arrays import BOTH, astype
from codemods.libraries.models.numpy.shared.pointwise import function
from codemods.libraries.parameters import Dtype, Flag, Int, Shape
from codemods.shapes import handles
from codemods.shapes.context import narrow
from codemods.shapes.dtypes import FLOATS, INEXACT, INTEGERS
from codemods.shapes.graph import build, canonical_axis
from codemods.shapes.ops import creation
from codemods.shapes.ops import elementwise as e
from codemods.shapes.values import Tensor, Value

_KEY = handles.make_shape([2])

for _name in ("exp", "log", "tanh", "sin", "cos", "sqrt"):
    model(f"jax.lax.{_name}")(function(partial(e.unary, _name.capitalize()), dtypes=INEXACT))
model("jax.lax.rsqrt")(function(lambda x: e.reciprocal(e.sqrt(x)), dtypes=INEXACT))


@model("jax.lax.stop_gradient")
def stop_gradient(x: Tensor) -> Tensor:
    return e.stop_gradient(x)


@model("jax.lax.tie_in")
def tie_in(x: Value, y: Value) -> Value:
    return y


@model("jax.lax.convert_element_type")
def convert_element_type(operand: Tensor, new_dtype: Dtype) -> Tensor:
    return astype(operand, new_dtype)


@model("jax.lax.zeros_like_array")
def zeros_like_array(x: Tensor) -> Tensor:
    return creation.full(x.shape, 0, x.dtype)


@model("jax.random.PRNGKey")
def new_key(seed: Tensor) -> Tensor:
    narrow(seed.dtype, INTEGERS)
    handles.with_rank(seed.shape, 0)
    return build("Key", [seed], "uint32", _KEY)


def _register(version: str) -> None:
    """The versions draw different numbers from one key, so each op names its version."""

    def drawn(op: str, key: Tensor, shape: Shape, dtype: Dtype) -> Tensor:
        narrow(key.dtype, {"uint32"})
        handles.merge(key.shape, _KEY)
        return build(op, [key], dtype, shape, shape, version)

    @model("jax.random.split", version, version)
    def split(key: Tensor, num: Int = 2) -> Tensor:
        return drawn("SplitKey", key, handles.make_shape([num, 2]), "uint32")

    @model("jax.random.normal", version, version)
    def normal(key: Tensor, shape: Shape = handles.SCALAR, dtype: Dtype = "float32") -> Tensor:
        wanted = BOTH.dtype(dtype, BOTH.real)
        narrow(wanted, INEXACT)
        return drawn("KeyedNormal", key, shape, wanted)

    @model("jax.random.uniform", version, version)
    def uniform(key: Tensor, shape: Shape = handles.SCALAR, dtype: Dtype = "float32") -> Tensor:
        wanted = BOTH.dtype(dtype, BOTH.real)
        narrow(wanted, FLOATS)
        return drawn("KeyedUniform", key, shape, wanted)

    @model("jax.random.bernoulli", version, version)
    def bernoulli(key: Tensor, p: Tensor | None = None, shape: Shape | None = None) -> Tensor:
        chance = BOTH.tensor(0.5) if p is None else p
        size = chance.shape if shape is None else handles.merge(shape, handles.broadcast(shape, chance.shape))
        return e.compare("<", uniform(key, size, chance.dtype), chance)

    @model("jax.random.permutation", version, version)
    def permutation(key: Tensor, x: Tensor, axis: Int = 0, independent: Flag = False) -> Tensor:
        if x.rank == 0:
            raise Unmodelled
        order = drawn("KeyedOrder", key, handles.SCALAR, "uint32")
        return build(
            "Permuted", [x, order], x.dtype, x.shape, canonical_axis(x, axis), independent and x.rank > 1
        )

    @model("jax.random.shuffle", version, version)
    def shuffle(key: Tensor, x: Tensor, axis: Int = 0) -> Tensor:
        return permutation(key, x, axis, True)


for _version in LIBRARY.versions:
    _register(_version)
