"""Other inputs and literals for a rule's example, and telling rounding from a difference."""

import ast
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from random import Random

from codemods.authoring.trials import Leaf, Result, Tensor, Trial, difference

_VARIANTS = 12
_LAST_PLACE = {"float32": 2.0**-23, "complex64": 2.0**-23, "float64": 2.0**-52, "complex128": 2.0**-52}
_NUDGES = (-4, -3, -2, -1, 1, 2, 3, 4)
_MARGIN = 4


def input_variants(inputs: dict[str, object], library: str) -> Iterator[dict[str, object]]:
    """The example's inputs, then others of other sizes, ranks and dtypes, then each changed on its own."""
    yield inputs
    dtypes = ["float32", "int32", "bool", "complex64"] + ["float64", "int64"] * (library != "jax")
    for seed in range(1, _VARIANTS):
        random = Random(seed)
        sizes = {size: random.choice([size, 1, 2, 3, 3]) for size in range(2, 6)} if seed % 2 else {}
        batch, cut = random.choice([(), (), (3,), (2, 3)]), random.choice([0, 0, 0, 1])
        dtype = random.choice(dtypes) if seed % 3 == 0 else None
        yield {name: _varied(value, sizes, batch, cut, dtype) for name, value in inputs.items()}
    for name, value in inputs.items():
        if isinstance(value, Tensor):
            yield from (inputs | {name: replace(value, shape=shape)} for shape in _neighbours(value.shape))


def _neighbours(shape: tuple[int, ...]) -> list[tuple[int, ...]]:
    """With an axis more or less at either end, or with one of size 1."""
    ones = [(*shape[:axis], 1, *shape[axis + 1 :]) for axis in range(len(shape))]
    near = dict.fromkeys([(1, *shape), (*shape, 1), (*shape, 2), shape[1:], shape[:-1], *ones])
    return [other for other in near if other != shape]


def _varied(
    value: object, sizes: dict[int, int], batch: tuple[int, ...], cut: int, dtype: str | None
) -> object:
    """Equal sizes stay equal."""
    if isinstance(value, list | tuple):
        return type(value)(_varied(item, sizes, batch, cut, dtype) for item in value)
    if not isinstance(value, Tensor):
        return value
    shape = (*batch, *(sizes.get(size, size) for size in value.shape[cut:]))
    is_data = value.dtype.startswith("float") and value.fill == "signed"
    return Tensor(shape, dtype if dtype and is_data else value.dtype, value.fill)


def literal_variants(code: str, functions: Collection[str]) -> Iterator[str]:
    """The code with one other number or flag among the arguments of a function of one of these names."""
    tree = ast.parse(code)
    for call in ast.walk(tree):
        if isinstance(call, ast.Call) and ast.unparse(call.func).rpartition(".")[2] in functions:
            for holder in (*call.args, *call.keywords):
                for literal in _literals(holder):
                    given = literal.value
                    for literal.value in _others(given):
                        yield ast.unparse(tree) + "\n"
                    literal.value = given


def _literals(node: ast.AST) -> Iterator[ast.Constant]:
    if isinstance(node, ast.Constant):
        yield node
    elif isinstance(node, ast.keyword | ast.List | ast.Tuple | ast.UnaryOp):
        for child in ast.iter_child_nodes(node):
            yield from _literals(child)


def _others(value: object) -> Sequence[float]:
    match value:
        case bool():
            return not value, int(value)
        case int():
            return value + 1, value + 3, value - 1, -value, -value - 2
        case float():
            return -value, 0.0, 2, value * 4
    return ()


def widened(trial: Trial) -> Trial:
    """The trial in double precision."""
    wide = {
        name: replace(value, dtype="float64")
        for name, value in trial.inputs.items()
        if isinstance(value, Tensor) and value.dtype == "float32"
    }
    return replace(trial, inputs={**trial.inputs, **wide})


def nudged(trial: Trial) -> list[Trial]:
    """The trial with its drawn floats moved by a few units in the last place. Whole numbers stay."""
    units = {
        name: _LAST_PLACE[value.dtype]
        for name, value in trial.inputs.items()
        if isinstance(value, Tensor) and value.dtype in _LAST_PLACE and not value.fill.startswith("below")
    }
    heads = (
        "".join(f"{name} = {name} * {1 + steps * unit!r}\n" for name, unit in units.items())
        for steps in _NUDGES
    )
    return [replace(trial, code=head + trial.code) for head in heads if head]


def is_rounding(old: Result, new: Result, near: Sequence[Result]) -> bool:
    """Whether the new floats are about as close to the old as the old code's own for the `nudged` inputs."""
    if not near or any(str(other) != str(old) or other.is_random for other in (old, new, *near)):
        return False
    columns = zip(old.leaves, new.leaves, *(other.leaves for other in near), strict=True)
    return not difference(old, replace(new, leaves=tuple(_forgiven(*leaves) for leaves in columns)))


def _forgiven(old: Leaf, new: Leaf, *near: Leaf) -> Leaf:
    if old.dtype not in _LAST_PLACE or not (old.values and new.values):
        return new
    rows = zip(old.values, new.values, *(other.values or old.values for other in near), strict=True)
    values = [
        was if abs(now - was) <= _MARGIN * max(abs(other - was) for other in others) else now
        for was, now, *others in rows
    ]
    return replace(new, values=values)
