import ast

import pytest

from codemods.matching.receivers import recogniser
from codemods.syntax.scopes import Scopes

MODEL, LAYER = "keras.Model", "keras.layers.Layer"
DIMENSION, DATASET = "tensorflow.compat.v1.Dimension", "tensorflow.data.Dataset"


@pytest.mark.parametrize(
    ("owner", "code", "expected"),
    [
        (MODEL, "def make():\n    net = keras.Sequential()\n    return net\nmake().ask", True),
        (MODEL, "class A:\n    def f(self): self.net = keras.Model()\n    def g(self): self.net.ask", True),
        (MODEL, "net = keras.Model()\nif c: net = other()\nnet.ask", False),
        (MODEL, "def f(base_model): base_model.ask", None),
        (MODEL, "import gensim\nmodel = gensim.Word2Vec()\nmodel.ask", False),
        (MODEL, "def make():\n    def inner(): return keras.Model()\n    return inner\nmake().ask", False),
        (LAYER, "net.get_layer('a').ask", True),
        (LAYER, "for each in net.layers[1].layers: each.ask", None),
        (LAYER, "keras.layers.Dense(2)(x).ask", False),
        (DIMENSION, "rows, columns = x.get_shape()[1:]\nrows.ask", True),
        (DIMENSION, "first, *others = x.shape\nothers.ask", False),
        (DIMENSION, "for size in x.shape: pass\nsize = flag\nsize.ask", False),
        (DIMENSION, "for kind in Kinds: kind.ask", False),
        (DATASET, "d = tensorflow.data.Dataset.range(3)\nd = d.map(f)\nd.ask", True),
        (DATASET, "tensorflow.data.Dataset.range(3).make_one_shot_iterator().ask", False),
    ],
)
def test_receivers_are_shown_suggested_or_neither(owner, code, expected):
    tree = ast.parse(f"import keras, tensorflow\n{code}")
    scopes = Scopes(tree)
    asked = next(node for node in ast.walk(tree) if getattr(node, "attr", None) == "ask")
    scopes.parent(asked)
    assert recogniser(owner)(asked.value, scopes) is expected
