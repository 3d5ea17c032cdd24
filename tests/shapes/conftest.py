import pytest

from codemods.shapes.context import InferenceContext
from codemods.shapes.dtypes import ALL


@pytest.fixture(autouse=True)
def context():
    with InferenceContext(ALL).active() as active:
        yield active
