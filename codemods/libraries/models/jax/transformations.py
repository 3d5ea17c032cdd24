"""Functions of trees and of functions. Only that each is the same in both versions is modelled."""

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.library import Model
from codemods.libraries.models.jax import model
from codemods.shapes.values import Value


def _opaque() -> Model:
    def utility(*arguments: Value, **options: Value) -> Value:
        raise Unmodelled

    return utility


for _name in ("map", "leaves", "flatten", "unflatten", "structure", "transpose"):
    model(f"jax.tree_{_name} jax.tree_util.tree_{_name} jax.tree.{_name}")(_opaque())
for _name in ("jit", "vmap", "lax.scan", "lax.fori_loop", "lax.while_loop"):
    model(f"jax.{_name}")(_opaque())
