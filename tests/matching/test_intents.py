import pytest

from codemods.rulebook.loading import load_rules
from tests.engine import run


@pytest.mark.parametrize(
    ("code", "is_reported"),
    [
        ("with pytest.raises(TypeError): np.column_stack(x for x in y)", False),
        ("with pytest.raises(TypeError): check(np.column_stack(x for x in y))", True),
        ("with pytest.raises(TypeError): np.product(x)", True),
        ("with pytest.raises(TypeError): np.row_stack(x)", True),
        ("with pytest.warns(DeprecationWarning): np.row_stack(x)", False),
        ("self.assert_deprecated(lambda: np.chararray)", False),
        ("if f in (np.vstack, np.row_stack): pass", False),
        ("handlers = {np.row_stack: stack}", False),
        ("handlers = {'stack': np.row_stack}", True),
        ("handlers = {np.product: multiply}", True),
    ],
)
def test_check_passes_over_what_is_meant(code, is_reported):
    result = run([load_rules("numpy-2")], f"import numpy as np\n{code}\n", migrate=False)
    assert bool(result.findings) is is_reported


@pytest.mark.parametrize(
    ("start", "is_reported"), [("import tensorflow", False), ("from tensorflow import keras", True)]
)
def test_check_looks_for_keras_members_only_where_keras_is_used(start, is_reported):
    result = run([load_rules("keras-3")], f"{start}\nrate = model.optimizer.lr\n", migrate=False)
    assert bool(result.findings) is is_reported
