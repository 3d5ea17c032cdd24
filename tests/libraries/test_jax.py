"""Verdicts on JAX migrations, and rewrites that depend on what is known at the site."""

import ast

import pytest

from codemods.matching.options import Options
from codemods.pipeline.program import migrate_program
from codemods.rulebook.loading import load_rules
from codemods.verdicts import Verdict
from codemods.verifying.functions import verify_modules

HEAD = "import jax\nimport jax.numpy as jnp\n"


def verdict(old, new):
    trees = [ast.parse(f"{HEAD}def f(x, y):\n    return {body}") for body in (old, new)]
    (result,) = verify_modules(*trees, "model.py", "jax", "0.4.13", "0.10")
    return result.judgement.verdict


@pytest.mark.parametrize(
    ("old", "right", "wrong"),
    [
        ("jnp.in1d(x, y)", "jnp.isin(x.ravel(), y)", "jnp.isin(x, y)"),
        ("jnp.fix(x)", "jnp.trunc(x * 1.0)", "jnp.trunc(x)"),
        ("jnp.trapz(x, axis=0)", "jax.scipy.integrate.trapezoid(x, axis=0)", "jnp.trapezoid(x)"),
        ("jnp.sort(x, kind='stable')", "jnp.sort(x, stable=True)", "jnp.sort(x, kind='stable')"),
        ("jnp.product(jnp.array([x, y]))", "jnp.prod(jnp.array([x, y]))", "jnp.prod([x, y])"),
        ("x * jnp.array(2.0)", "jnp.asarray(2.0) * x", "x * jnp.float32(2.0)"),
        (
            "jnp.linalg.solve(x.reshape(-1, 3, 3), y.reshape(-1, 3))",
            "jnp.linalg.solve(x.reshape(-1, 3, 3), y.reshape(-1, 3)[..., None]).squeeze(-1)",
            "jnp.linalg.solve(x.reshape(-1, 3, 3), y.reshape(-1, 3))",
        ),
    ],
)
def test_the_right_migration_is_proved_and_the_wrong_one_refuted(old, right, wrong):
    assert verdict(old, right) is Verdict.EQUIVALENT
    assert verdict(old, wrong) is Verdict.DIFFERENT


@pytest.mark.parametrize(
    ("old", "right", "wrong"),
    [
        ("jax.ops.index_add(x, 0, y)", "x.at[0].add(y)", "x.at[0].set(y)"),
        ("jax.ops.index_update(x, jax.ops.index[1:], y)", "x.at[1:].set(y)", "x.at[:-1].set(y)"),
        ("jax.nn.normalize(x, axis=0)", "jax.nn.standardize(x, axis=0)", "jax.nn.standardize(x)"),
        ("jax.tree_map(lambda v: v * 2, x)", "jax.tree.map(lambda v: 2 * v, x)", "jax.tree.map(jnp.abs, x)"),
    ],
)
def test_other_values_are_not_proved(old, right, wrong):
    assert verdict(old, right) is Verdict.EQUIVALENT
    assert not verdict(old, wrong).is_written


def test_a_key_gives_other_numbers_in_the_new_version():
    draw = "jax.random.normal(jax.random.PRNGKey(0), (2, 3))"
    assert verdict(draw, draw) is Verdict.SAME_SHAPES


@pytest.mark.parametrize(
    ("target", "written"),
    [("jnp.zeros(3)", "jnp.zeros(3).at"), ("numpy.zeros(3)", "jnp.asarray(numpy.zeros(3)).at")],
)
def test_only_an_array_of_jax_is_updated_directly(target, written):
    text = f"import numpy\n{HEAD}y = jax.ops.index_update({target}, 0, 1.0)\n"
    (finding,) = migrate_program(text, [load_rules("jax")], Options(migrate=True)).findings
    assert any(written in edit.text for edit in finding.edits)
