"""Making tensors, converting them, and asking about them."""

import operator
from dataclasses import replace

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.library import Model
from codemods.libraries.models import common
from codemods.libraries.models.torch import DEFAULTS, model
from codemods.libraries.models.torch.conventions import both, converted, is_tensor, reader, result_type, sizes
from codemods.libraries.parameters import Dtype, Ignored, Int, Number, Operand, Shape
from codemods.shapes import dimensions, handles
from codemods.shapes.context import (
    Choice,
    Undetermined,
    current,
    derive,
    narrow,
    require,
    truth,
)
from codemods.shapes.dimensions import Dim, DimensionHandle
from codemods.shapes.dtypes import ALL, COMPLEX, FLOATS, INEXACT
from codemods.shapes.graph import copy, view
from codemods.shapes.handles import ShapeHandle, make_shape
from codemods.shapes.ops import creation, elementwise
from codemods.shapes.terms import term
from codemods.shapes.values import (
    SCALARS,
    DTypeName,
    Layer,
    Named,
    Real,
    Tensor,
    Unknown,
    Value,
    term_of,
    unknown_tensor,
)

_CASTS = {
    "float": "float32",
    "double": "float64",
    "half": "float16",
    "bfloat16": "bfloat16",
    "long": "int64",
    "int": "int32",
    "short": "int16",
    "char": "int8",
    "byte": "uint8",
    "bool": "bool",
}
_TYPES = {f"torch.{name.title()}Tensor": dtype for name, dtype in _CASTS.items() if name != "bfloat16"}
_DEVICE = "torch device"


def _cast(dtype: str) -> Model:
    def method(input: Tensor) -> Tensor:
        return converted(input, dtype)

    return method


for _name, _dtype in _CASTS.items():
    model(f"Tensor.{_name}")(_cast(_dtype))


def _is_device(value: Value) -> bool:
    return isinstance(value, str) or (isinstance(value, Unknown) and value.term.op == _DEVICE)


@model("Tensor.device", attribute=True)
def device_of(input: Tensor) -> Value:
    """Where a tensor lives does not change its values."""
    return Unknown(term(_DEVICE, input.term))


@model("torch.device")
def device(*place: Value) -> Value:
    return Unknown(term(_DEVICE, term_of(place)))


def _grad_mode(mode: bool) -> Value:
    return Unknown(term("grad mode", mode))


model("torch.no_grad")(lambda: _grad_mode(False))
model("torch.enable_grad")(lambda: _grad_mode(True))


@model("Tensor.to")
def to(
    input: Tensor,
    *targets: Value,
    dtype: Dtype | None = None,
    device: Ignored = None,
    non_blocking: Ignored = None,
) -> Tensor:
    for target in targets[:2]:
        if isinstance(target, Named | Choice) or (isinstance(target, str) and target in ALL):
            dtype = reader().dtype(target)
        elif not _is_device(target) and ((dtype is None and len(targets) == 1) or target is not targets[0]):
            dtype = reader().tensor(target).dtype if is_tensor(target) else reader().dtype(target)
    if len(targets) > 2:
        raise Unmodelled
    return input if dtype is None else converted(input, dtype)


@model("Tensor.type")
def type_(input: Tensor, dtype: Value) -> Tensor:
    if isinstance(dtype, Unknown):
        raise Undetermined
    name = dtype.name if isinstance(dtype, Named) else dtype if isinstance(dtype, str) else ""
    return converted(input, _TYPES.get(name.replace(".cuda", "")) or reader().dtype(dtype))


@model("Tensor.type_as")
def type_as(input: Tensor, other: Tensor) -> Tensor:
    return converted(input, other.dtype)


@model(both("detach"))
def detach(input: Tensor) -> Tensor:
    return elementwise.stop_gradient(input)


@model("Tensor.data", attribute=True)
def data(input: Tensor) -> Tensor:
    return detach(input)


@model("Tensor.cuda Tensor.cpu")
def cuda(input: Tensor, device: Ignored = None, non_blocking: Ignored = False) -> Tensor:
    return input


@model("Tensor.requires_grad_")
def requires_grad_(input: Tensor, requires_grad: Value = True) -> Tensor:
    require(type(requires_grad) not in (int, float, str, type(None)), "`requires_grad` must be a bool")
    if requires_grad is False:
        return detach(input)
    if requires_grad is True:
        narrow(input.dtype, INEXACT, "only floating-point tensors can require gradients")
    return view(elementwise.unary("Tracked", input, requires_grad), input)


@model("torch.autograd.Variable")
def variable(data: Tensor, requires_grad: Value = False, volatile: Ignored = False) -> Tensor:
    is_number = isinstance(requires_grad, int | float)
    return requires_grad_(common.as_data(data), bool(requires_grad) if is_number else requires_grad)


@model("torch.nn.Parameter")
def parameter(data: Tensor, requires_grad: Value = True) -> Tensor:
    """A parameter is trained, so it keeps only the shape and dtype of its first value."""
    weights = common.new_weights("Parameter", requires_grad_(data, requires_grad))
    return replace(common.weight(weights, "value", (), data.dtype), shape=data.shape)


@model(both("clone"))
def clone(input: Tensor) -> Tensor:
    return copy(input)


@model("Tensor.size")
def size(input: Tensor, dim: Int | None = None) -> Value:
    return common.shape(input) if dim is None else handles.dim_at(input.shape, dim)


@model("torch.Size")
def size_tuple(dims: Shape) -> Value:
    return handles.dims_of(dims)


@model("Tensor.dim Tensor.ndimension")
def rank(input: Tensor) -> Value:
    return input.rank


@model(both("numel") + " Tensor.nelement")
def numel(input: Tensor) -> Dim:
    return handles.num_elements(input.shape)


def _is_in(dtypes: frozenset[str]) -> Model:
    def test(input: Tensor) -> Value:
        return derive(operator.contains, dtypes, input.dtype)

    return test


model(both("is_floating_point"))(_is_in(FLOATS))
model(both("is_complex"))(_is_in(COMPLEX))


@model("torch.result_type")
def common_dtype(tensor1: Operand, tensor2: Operand, /) -> Value:
    dtype = result_type(tensor1, tensor2)
    return DTypeName(dtype) if isinstance(dtype, str) else dtype


@model("torch.is_tensor")
def is_a_tensor(obj: Value) -> Value:
    if isinstance(obj, Unknown):
        return truth(term("is a tensor", obj.term))
    return isinstance(obj, Tensor)


@model("torch.finfo")
def finfo(type: Dtype, /) -> Layer:
    narrow(type, INEXACT)
    limits = {name: Real(term("limit", name, term_of(type))) for name in ("eps", "tiny", "min", "max")}
    return common.layer("finfo", common.not_callable, type, **limits)


@model("Tensor.item")
def item(input: Tensor) -> Value:
    dimensions.merge_dims(handles.num_elements(input.shape), 1)
    key = term("item", elementwise.entries(input).term, current().epoch)
    return Real(key) if derive(operator.contains, FLOATS, input.dtype) is True else Unknown(key)


def _nested(data: Value) -> Value:
    if isinstance(data, ShapeHandle):
        data = handles.dims_of(data)
    if isinstance(data, list | tuple):
        return [_nested(part) for part in data]
    if not isinstance(data, SCALARS):
        raise Undetermined
    return data


@model("torch.as_tensor")
def as_tensor(data: Value, dtype: Dtype | None = None, device: Ignored = None) -> Tensor:
    if not is_tensor(data):
        values = _nested(data)
        return common.converted(values, DEFAULTS) if dtype is None else creation.constant(values, dtype)
    x = reader().tensor(data)
    return x if dtype is None else converted(x, dtype)


@model("torch.tensor")
def tensor(
    data: Value, *, dtype: Dtype | None = None, device: Ignored = None, requires_grad: Value = False
) -> Tensor:
    return requires_grad_(copy(detach(as_tensor(data, dtype))), requires_grad)


@model("Tensor.new_tensor")
def new_tensor(input: Tensor, data: Value, dtype: Dtype | None = None, device: Ignored = None) -> Tensor:
    return tensor(data, dtype=input.dtype if dtype is None else dtype)


def _typed_constructor(dtype: Dtype) -> Model:
    def construct(*arguments: Value) -> Tensor:
        """Integers are sizes; a list is data."""
        if len(arguments) == 1 and isinstance(arguments[0], list):
            return tensor(arguments[0], dtype=dtype)
        if not arguments or not all(isinstance(size, int | DimensionHandle) for size in arguments):
            raise Undetermined
        return creation.random("Empty", make_shape(arguments), dtype)

    return construct


for _name, _dtype in {**_TYPES, "torch.Tensor": "float32"}.items():
    model(_name)(_typed_constructor(_dtype))


@model("Tensor.new")
def new_of_sizes(input: Tensor, *arguments: Value) -> Tensor:
    result: Tensor = _typed_constructor(input.dtype)(*arguments)
    return result


@model("torch.from_numpy")
def from_numpy(array: Value) -> Tensor:
    if not isinstance(array, Unknown):
        raise Unmodelled
    made = replace(unknown_tensor(term("from_numpy", array.term, current().epoch)), storage=array.storage)
    with current().given():
        narrow(elementwise.is_tracked(made), {False})
    return made


@model("torch.randint")
def randint(*arguments: Value, dtype: Dtype | None = None, device: Ignored = None) -> Tensor:
    *bounds, size = arguments
    limits = reader().integers((0, *bounds)[-2:])
    return creation.random("Integer", reader().shape(size), "int64" if dtype is None else dtype, limits)


_CONTENTS = {"zeros": 0, "ones": 1, "empty": "Empty", "rand": "Uniform", "randn": "Normal"}


def _filled(content: Value, shape: ShapeHandle, dtype: Dtype) -> Tensor:
    if not isinstance(content, str):
        return creation.full(shape, content, dtype)
    if content != "Empty":
        narrow(dtype, INEXACT)
    return creation.random(content, shape, dtype)


def _constructors(content: Value) -> tuple[Model, Model, Model]:
    def function(
        *size: Value, dtype: Dtype | None = None, device: Ignored = None, requires_grad: Value = False
    ) -> Tensor:
        return requires_grad_(
            _filled(content, sizes(size), "float32" if dtype is None else dtype), requires_grad
        )

    def like(
        input: Tensor, *, dtype: Dtype | None = None, device: Ignored = None, requires_grad: Value = False
    ) -> Tensor:
        return new(input, input.shape, dtype=dtype, requires_grad=requires_grad)

    def new(
        input: Tensor,
        *size: Value,
        dtype: Dtype | None = None,
        device: Ignored = None,
        requires_grad: Value = False,
    ) -> Tensor:
        return function(*size, dtype=input.dtype if dtype is None else dtype, requires_grad=requires_grad)

    return function, like, new


for _name, _content in _CONTENTS.items():
    _function, _like, _new = _constructors(_content)
    model(f"torch.{_name}")(_function)
    model(f"torch.{_name}_like")(_like)
    if not _name.startswith("rand"):
        model(f"Tensor.new_{_name}")(_new)


@model("torch.full")
def full(size: Shape, fill_value: Number, *, dtype: Dtype | None = None, device: Ignored = None) -> Tensor:
    return creation.full(
        size, fill_value, DEFAULTS[common.scalar_category(fill_value)] if dtype is None else dtype
    )


@model("Tensor.new_full")
def new_full(
    input: Tensor, size: Shape, fill_value: Number, dtype: Dtype | None = None, device: Ignored = None
) -> Tensor:
    return creation.full(size, fill_value, input.dtype if dtype is None else dtype)


@model("torch.full_like")
def full_like(
    input: Tensor, fill_value: Number, *, dtype: Dtype | None = None, device: Ignored = None
) -> Tensor:
    return new_full(input, input.shape, fill_value, dtype)


@model("torch.eye")
def eye(n: Int, m: Int | None = None, *, dtype: Dtype | None = None, device: Ignored = None) -> Tensor:
    return creation.eye(n, n if m is None else m, "float32" if dtype is None else dtype)


@model("torch.randperm")
def randperm(n: Int, *, device: Ignored = None) -> Tensor:
    return creation.random("Permutation", make_shape([n]), "int64")
