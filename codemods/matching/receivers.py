"""Recognise the receivers of methods, for the classes that the verifier does not follow.

A recogniser answers True if the code shows an instance, None if it only suggests one, and otherwise False.
"""

import ast
import re
from collections.abc import Callable, Iterator

from codemods.matching.origins import sources_of, value_of
from codemods.syntax.nodes import dotted, is_under
from codemods.syntax.scopes import Scopes

Recogniser = Callable[[ast.expr, Scopes], bool | None]

_VARIABLE_USES = frozenset({"assign", "convert_to_numpy", "eval", "get_value", "numpy", "set_value"})
_MODELS = re.compile(
    r"keras\.(models\.)?(Model|Sequential|(clone|load)_model|model_from_\w+)|keras\.applications\.(\w+\.)?[A-Z]\w+"
)
_METRICS = re.compile(r"keras\.metrics\.[A-Z]\w*[a-z]\w*|keras\.metrics\.AUC")
_LAYERS = re.compile(r"keras\.layers\.(?!Input$)[A-Z]\w+")
_DATASETS = re.compile(r"tensorflow\.data\.\w*Dataset(\.\w+)?")


def is_optimizer(node: ast.expr, scopes: Scopes) -> bool | None:
    """Unknown if it is only called so, as `config.optimizer` is, or its attribute is used as a variable."""
    made = value_of(node, scopes)
    path = ".".join(dotted(made) or dotted(node) or ())
    if is_under(_maker(made, scopes), "keras.optimizers") or path.endswith("model.optimizer"):
        return True
    if isinstance(made, ast.Attribute) and made.attr == "optimizer" and _is_model(made.value, scopes):
        return True
    match scopes.parent(scopes.parents[node]):
        case ast.Attribute(attr=use) | ast.Call(ast.Attribute(attr=use)) if use in _VARIABLE_USES:
            return False if path == "self" else None
    return None if path.endswith("optimizer") else False


def _is_model(node: ast.expr, scopes: Scopes) -> bool | None:
    return _is_made_by(_MODELS, node, scopes) or _is_called("model", node, scopes)


def _is_metric(node: ast.expr, scopes: Scopes) -> bool | None:
    return _is_made_by(_METRICS, node, scopes) or _is_called("metric|loss|acc|accuracy", node, scopes)


def _is_layer(node: ast.expr, scopes: Scopes) -> bool | None:
    match value_of(node, scopes):
        case ast.Call(ast.Attribute(attr="get_layer")):
            return True
    is_listed = any(
        isinstance(each, ast.Attribute) and each.attr == "layers" for each in _wholes(node, scopes)
    )
    return _is_made_by(_LAYERS, node, scopes) or (None if is_listed else False)


def _is_dataset(node: ast.expr, scopes: Scopes) -> bool | None:
    def is_transformed(call: ast.Call) -> bool:
        return isinstance(call.func, ast.Attribute) and not (
            scopes.qualified(call.func) or call.func.attr.endswith("iterator")
        )

    makers = [_maker(each, scopes) for each in sources_of(node, scopes, is_transformed)]
    return bool(makers and all(map(_DATASETS.fullmatch, makers))) or _is_called("dataset", node, scopes)


def _is_dimension(node: ast.expr, scopes: Scopes) -> bool:
    """An item of `x.shape`, `x.get_shape()` or `x.shape.dims`."""
    wholes = list(_wholes(node, scopes))
    return bool(wholes) and all(map(_is_shape, wholes))


def _is_tensor_shape(node: ast.expr, scopes: Scopes) -> bool:
    """Of the things that are called a shape, only a TensorShape has its methods."""
    while isinstance(node, ast.Subscript):
        node = node.value
    return _is_shape(value_of(node, scopes)) or _is_called("shapes?", node, scopes) is None


_RECOGNISERS: dict[str, Recogniser] = {
    "keras.Model": _is_model,
    "keras.layers.Layer": _is_layer,
    "keras.metrics.Metric": _is_metric,
    "tensorflow.TensorShape": _is_tensor_shape,
    "tensorflow.data.Dataset": _is_dataset,
    "Dimension": _is_dimension,
    "Optimizer": is_optimizer,
}


def recogniser(owner: str) -> Recogniser | None:
    return _RECOGNISERS.get(owner) or _RECOGNISERS.get(owner.rpartition(".")[2])


def _is_shape(node: ast.expr | None) -> bool:
    match node:
        case ast.Attribute(attr="shape" | "dims") | ast.Call(ast.Attribute(attr="get_shape")):
            return True
        case ast.Subscript(whole, ast.Slice()):
            return _is_shape(whole)
        case ast.Call(ast.Attribute(whole, method)) if method.startswith("with_rank"):
            return _is_shape(whole)
    return False


def _wholes(node: ast.expr, scopes: Scopes) -> Iterator[ast.expr | None]:
    """What an expression is an item of, by a subscript, a loop or unpacking. None where it is no item."""
    match value_of(node, scopes):
        case ast.Subscript(whole, index) if not isinstance(index, ast.Slice):
            yield value_of(whole, scopes)
        case ast.Name() as name:
            for binding in scopes.bindings(name):
                match binding.node:
                    case ast.For(ast.Name(), whole) | ast.comprehension(ast.Name(), whole):
                        yield value_of(whole, scopes)
                    case ast.Assign([ast.Tuple(targets) | ast.List(targets)], whole) if (
                        binding.target in targets
                    ):
                        yield value_of(whole, scopes)
                    case _:
                        yield None


def _maker(node: ast.expr, scopes: Scopes) -> str:
    return (scopes.qualified(node.func) if isinstance(node, ast.Call) else None) or ""


def _is_made_by(makers: re.Pattern[str], node: ast.expr, scopes: Scopes) -> bool:
    sources = list(sources_of(node, scopes))
    return bool(sources) and all(makers.fullmatch(_maker(each, scopes)) for each in sources)


def _is_called(words: str, node: ast.expr, scopes: Scopes) -> bool | None:
    """A name suggests its class, unless the object is shown to come from another library."""
    if not re.search(rf"(^|_)({words})$", (dotted(node) or [""])[-1]):
        return False
    root = _maker(value_of(node, scopes), scopes).partition(".")[0]
    return None if root in ("", "keras", "tensorflow") else False
