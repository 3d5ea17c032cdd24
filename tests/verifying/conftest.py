import ast
from textwrap import dedent

import pytest

from codemods.verifying.functions import verify_modules


@pytest.fixture
def judge():
    """The judgement on one function of two NumPy modules. `|` stands for a line break."""

    def judge(old, new, name="f", versions=("1.19", "2.4"), **options):
        trees = [ast.parse("import numpy as np\n" + dedent(side).replace("|", "\n")) for side in (old, new)]
        results = verify_modules(*trees, "model.py", "numpy", *versions, **options)
        return next(result.judgement for result in results if result.name == name)

    return judge
