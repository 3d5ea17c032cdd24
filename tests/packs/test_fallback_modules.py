import json

import pytest
from click.testing import CliRunner

from codemods.commands import main

USE = "total = xp.product(xp.ones(2))\n"
CHOICES = [
    "try:\n    import cupy as xp\nexcept ImportError:\n    import numpy as xp\n",
    "import cupy, numpy as np\nxp = cupy if GPU else np\n",
    "import cupy, numpy\nif GPU:\n    xp = cupy\nelse:\n    xp = numpy\n",
]


@pytest.mark.parametrize("choice", CHOICES)
@pytest.mark.parametrize("is_imported", [False, True])
def test_a_removed_name_is_reported_through_a_variable_that_may_be_numpy(choice, is_imported, tmp_path):
    (tmp_path / "backend.py").write_text(choice)
    (tmp_path / "model.py").write_text(("from backend import xp\n" if is_imported else choice) + USE)
    result = CliRunner().invoke(main, ["migrate", "numpy-2", "--format", "json", str(tmp_path)])
    (finding,) = json.loads(result.stdout)["findings"]
    assert (finding["rule"], finding["applied"]) == ("numpy-2/product", False)
