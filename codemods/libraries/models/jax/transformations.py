"""Functions of trees and of functions. Only that each is the same in both versions is modelled."""

from codemods.libraries.models.common import register_alike
from codemods.libraries.models.jax import LIBRARY

for _name in ("map", "leaves", "flatten", "unflatten", "structure", "transpose"):
    register_alike(LIBRARY, f"jax.tree_{_name} jax.tree_util.tree_{_name} jax.tree.{_name}")
for _name in ("jit", "vmap", "grad", "value_and_grad", "jacfwd", "jacrev", "hessian"):
    register_alike(LIBRARY, f"jax.{_name}")
for _name in ("scan", "fori_loop", "while_loop", "cond", "switch"):
    register_alike(LIBRARY, f"jax.lax.{_name}")
