"""Context managers."""

from codemods.libraries.models.common import INERT
from codemods.libraries.models.tensorflow import model
from codemods.libraries.parameters import Ignored
from codemods.shapes.terms import term
from codemods.shapes.values import Unknown, Value, term_of


@model("name_scope")
def inert_scope(*names: Ignored, **options: Ignored) -> Value:
    """Op names are outside the claim. The snapshots say which arguments a version takes."""
    return Unknown(INERT)


@model("variable_scope")
def variable_scope(name_or_scope: Value, default_name: Value = None, **options: Value) -> Value:
    """It decides which variables are shared."""
    return Unknown(
        term("variable scope", term_of((name_or_scope, default_name, dict(sorted(options.items())))))
    )


@model("control_dependencies")
def control_dependencies(control_inputs: Value) -> Value:
    return Unknown(term("control dependencies", term_of(control_inputs)))
