import ast
import random

import pytest

from codemods.matching.placeholders import Placeholders
from codemods.syntax.scopes import Scopes

LAYER = "class Shared(keras.layers.Layer):\n"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("x = K.exp(K.constant(data)) + 1; ask(x[0])", True),
        ("x = K.exp(keras.Input((3,))); ask(x)", False),
        ("ask(K.placeholder((3,)))", False),
        ("ask(keras.applications.VGG16().output)", False),
        ("from models import x; ask(x)", False),
        ("def f(x): ask(x)", False),
        ("def f(x): ask(x)\nf(K.ones((2,)))", True),
        ("def f(x): ask(x)\nf(K.ones((2,))); f(other)", False),
        ("def f(x): ask(x)\nf(K.ones((2,))); register(f)", False),
        ("def shared(x): ask(x)\nshared(K.ones((2,)))", False),
        ("keras.layers.Lambda(lambda x: ask(x))", True),
        ("def f(x): ask(x)\nkeras.layers.Lambda(function=f)", True),
        ("def f(x): ask(x)\nkeras.layers.Lambda(f); f(other)", False),
        ("def f(a, b): ask(a)\nmodel.compile(metrics=[f])", True),
        ("def shared(y_true, y_pred): ask(y_pred)", True),
        ("def shared(y_true, y_pred): ask(y_pred)\nmodel.add_loss(shared(model.input, z))", False),
        ("def shared(y_true, y_pred): ask(y_pred)\ndef total(y_true, y_pred): shared(y_true, y_pred)", True),
        ("z = keras.Input((3,))\ndef loss(y_true, y_pred): ask(z)", False),
        (LAYER + "  def call(self, x): ask(x)", True),
        (LAYER + "  def compute_mask(self, x, mask): ask(x)", False),
        (LAYER + "  def __call__(self, x): ask(x)", False),
        (LAYER + "  def make(self): ask(self.x)", False),
        (LAYER + "  def call(self, x): self._f(x)\n  def _f(self, x): ask(x)", True),
        (LAYER + "  def call(self, x): self.f(x)\n  def f(self, x): ask(x)", False),
        ("class R(keras.regularizers.Regularizer):\n  def __call__(self, x): ask(x)", True),
        ("class Builder:\n  def call(self, x): ask(x)", False),
    ],
)
def test_is_concrete(code, expected):
    tree = ast.parse(f"import keras\nfrom keras import backend as K\n{code}")
    call = next(node for node in ast.walk(tree) if ast.unparse(getattr(node, "func", tree)) == "ask")
    placeholders = Placeholders(Scopes(tree), exports=lambda name: name.lower() == "shared")
    assert placeholders.is_concrete(call.args[0]) is expected


def test_what_is_kept_from_one_question_changes_no_other():
    generator = random.Random(0)
    values = ["keras.Input((3,))", "c", *["K.abs({})", "{} + {}", "[{}, {}]", "g({})"] * 3]
    answers = set()
    for _ in range(60):
        lines = [f"{generator.choice('uvwxy')} = {generator.choice(values)}" for _ in range(8)]
        code = "\n".join(line.format(*generator.choices("uvwxy", k=2)) for line in lines)
        tree = ast.parse(f"import keras\nfrom keras import backend as K\n{code}")
        scopes = Scopes(tree)
        shared = Placeholders(scopes)
        for statement in generator.sample(tree.body[2:], 8):
            for question in ("is_placeholder", "is_concrete"):
                answer = getattr(Placeholders(scopes), question)(statement.value)
                assert getattr(shared, question)(statement.value) is answer
                answers.add((question, answer))
    assert len(answers) >= 3
