import pytest

from codemods.matching.catalog import Catalog
from codemods.matching.options import Options
from codemods.matching.references import Program
from codemods.matching.tensors import TensorSources
from tests.engine import rules


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("y = lib.ones(3); z = y[0].t() + n; z", True),
        ("for row in [lib.ones(3)]: pass\n row", True),
        ("self.w = lib.ones(3); self.w", True),
        ("typed", True),
        ("y = lib.read_lines(); y[0]", False),
        ("n = n + 1; n", False),
        ("count", False),
        ("y = lib.ones(3); len(y) + y.shape[0]", False),
        ("self.config.size", False),
    ],
)
def test_may_give(code, expected):
    text = f"import lib\ndef f(self, n, count: int, typed: lib.Tensor):\n {code}\n"
    program = Program(text, Catalog([rules("[moves]\n'lib.a' = 'lib.b'")], Options()), Options())
    sources = TensorSources(program, has_model="lib.ones".__eq__)
    assert sources.may_give(program.tree.body[-1].body[-1].value) is expected
