"""Matrix products and einsum."""

from collections.abc import Sequence
from string import ascii_letters

from codemods.shapes import handles
from codemods.shapes.context import options, require
from codemods.shapes.dimensions import Dim, merge_dims
from codemods.shapes.graph import build
from codemods.shapes.handles import SCALAR, ShapeHandle, dims_of, make_shape, subshape
from codemods.shapes.ops.elementwise import multiply, same_dtype
from codemods.shapes.ops.linalg import solve
from codemods.shapes.ops.reshaping import ravel, reshape, transpose
from codemods.shapes.values import Tensor, Value


def _multiplied(a: ShapeHandle, b: ShapeHandle) -> ShapeHandle:
    for shape in (a, b):
        handles.with_rank_at_least(shape, 1)
    left, right = dims_of(a), dims_of(b)
    merge_dims(left[-1], right[-2:][0])
    batch = handles.broadcast(subshape(a, 0, -2), subshape(b, 0, -2))
    return handles.concatenate(batch, left[-2:-1], right[1:][-1:])


def matmul(a: Tensor, b: Tensor) -> Tensor:
    """As NumPy's: batch axes broadcast, and a vector is a row on the left and a column on the right."""
    if a.made_by("Inverse") and min(options(b.rank)) >= 2:
        return solve(a.inputs[0], b)
    return build("MatMul", [a, b], same_dtype(a, b), _multiplied)


def outer(a: Tensor, b: Tensor) -> Tensor:
    return multiply(reshape(ravel(a), [-1, 1]), ravel(b))


def _contracted(*arguments: Value) -> ShapeHandle:
    *shapes, equation = arguments
    inputs, _, output = equation.partition("->")
    sizes: dict[str, Dim] = {}
    batch = SCALAR
    for labels, shape in zip(inputs.split(","), shapes, strict=True):
        head, gap, tail = labels.partition("...")
        (handles.with_rank_at_least if gap else handles.with_rank)(shape, len(head + tail))
        dims = dims_of(shape)
        end = len(dims) - len(tail)
        batch = handles.broadcast(batch, subshape(shape, len(head), end))
        for label, dim in zip(head + tail, dims[: len(head)] + dims[end:], strict=True):
            sizes[label] = merge_dims(sizes.get(label, dim), dim)
    head, gap, tail = output.partition("...")
    require(set(head + tail) <= set(sizes), "the output has a label that no input has")
    return handles.concatenate(
        [sizes[c] for c in head], batch if gap else make_shape(()), [sizes[c] for c in tail]
    )


def einsum(equation: str, operands: Sequence[Tensor]) -> Tensor:
    """Labels are renamed in order of appearance, so that equal contractions have one equation."""
    inputs, arrow, output = equation.replace(" ", "").partition("->")
    require(inputs.count(",") + 1 == len(operands), "the equation does not fit the operands")
    labels = [label for label in inputs if label.isalpha()]
    if not arrow:
        output = "..." * ("..." in inputs) + "".join(sorted(c for c in labels if labels.count(c) == 1))
    names = dict(zip(dict.fromkeys(labels + [c for c in output if c.isalpha()]), ascii_letters, strict=False))
    canonical = f"{inputs}->{output}".translate(str.maketrans(names))
    dtype = same_dtype(*operands)
    shape = build("Einsum", operands, dtype, _contracted, canonical)
    if canonical in ("ab,b->a", "a,a->"):
        return matmul(*operands)
    return _as_matmul(canonical, operands) or shape


def _as_matmul(equation: str, operands: Sequence[Tensor]) -> Tensor | None:
    """A contraction of one axis, between operands that each have one more of their own."""
    inputs, _, output = equation.partition("->")
    if len(operands) != 2 or "." in equation:
        return None
    left, right = inputs.split(",")
    batch = [label for label in output if label in left and label in right]
    rows, columns = ([c for c in output if c not in other] for other in (right, left))
    inner = [label for label in left if label not in output]
    orders = (batch + rows + inner, batch + inner + columns, batch + rows + columns)
    if not len(rows) == len(columns) == len(inner) == 1 or any(
        sorted(order) != sorted(labels) for order, labels in zip(orders, (left, right, output), strict=True)
    ):
        return None
    a, b = (
        transpose(x, [labels.index(label) for label in order])
        for x, labels, order in zip(operands, (left, right), orders, strict=False)
    )
    return transpose(matmul(a, b), [orders[2].index(label) for label in output])
