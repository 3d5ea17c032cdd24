"""The annotations of a model's parameters. Each says how an argument is read before the model sees it.

A parameter annotated `Tensor` gets a tensor, and `Value` gets the argument as it is. Any may be `| None`.
An argument that is unknown may arrive as a stand-in: pass it on to an op, and it becomes part of the graph;
inspect it, and the call stays undetermined. Defaults are passed as they are written.
Functions that follow the word in an annotation are first called with the argument as it was given.
"""

from collections.abc import Sequence
from typing import Annotated, TypeAlias

from codemods.shapes.dimensions import Dim
from codemods.shapes.dtypes import DType
from codemods.shapes.handles import ShapeHandle
from codemods.shapes.values import Many, Scalar, Tensor, Value

# A tensor, or a Python scalar left as it is, for the library's promotion rules to convert.
Operand: TypeAlias = Annotated[Tensor | Scalar, "operand"]
Int: TypeAlias = Annotated[Dim, "integer"]
# An integer or a sequence of them, as a tuple.
Ints: TypeAlias = Annotated[Sequence[Dim], "integers"]
# As `Ints`, or the shape of a tensor, or a shape tensor. It may hold -1.
Shape: TypeAlias = Annotated[ShapeHandle, "shape"]
Number: TypeAlias = Annotated[Scalar, "number"]
Flag: TypeAlias = Annotated[bool, "flag"]
Text: TypeAlias = Annotated[str, "text"]
Dtype: TypeAlias = Annotated[DType, "dtype"]
# A list or tuple of tensors. `Rows` also reads one tensor as its rows, `OneOrMore` as a list of one.
Tensors: TypeAlias = Annotated[Sequence[Tensor] | Many, "tensors"]
Rows: TypeAlias = Annotated[Sequence[Tensor] | Many, "rows"]
OneOrMore: TypeAlias = Annotated[Sequence[Tensor] | Many, "one_or_more"]
# What stands between the brackets of a subscript, as a tuple.
Key: TypeAlias = Annotated[Sequence[Value], "key"]
# Has no effect on the result, such as an op's name.
Ignored: TypeAlias = Annotated[object, "ignored"]
