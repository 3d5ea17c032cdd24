"""Sites that only a later pass can judge, as the first one rewrites their arguments."""

import pytest

from codemods.matching.options import Options
from codemods.pipeline.program import migrate_program
from codemods.rulebook.loading import load_rules
from tests.engine import rewritten, run

NUMPY = [load_rules("numpy-2")]


def program(code):
    return f"import numpy as np\ndef f(x, d):\n    return {code}\n"


def test_what_the_run_writes_does_not_make_the_file_seem_migrated():
    before = program("np.array(x, dtype=np.float, copy=False), np.trapz(x)")
    assert rewritten(NUMPY, before) == program("np.asarray(x, dtype=float), np.trapezoid(x)")


@pytest.mark.parametrize("edits", [True, False])
@pytest.mark.parametrize(
    "code",
    [
        "np.array(x, dtype=np.float, copy=False)",
        "np.array(x, dtype=np.float, copy=d, **d)",
        "np.in1d(x.astype(np.int), d)",
    ],
)
def test_a_site_is_judged_as_if_its_arguments_were_migrated(code, edits):
    def outer(text):
        return migrate_program(program(text), NUMPY, Options(migrate=True, edits=edits)).findings[0]

    found, wanted = outer(code), outer(code.replace("np.float", "float").replace("np.int", "int"))
    assert found.judgement.verdict is wanted.judgement.verdict
    assert "has no" not in found.judgement.reason
    assert edits or not found.edits


def test_a_view_is_listed_for_stacking_and_only_a_generator_goes_to_the_builtin_sum():
    before = program("np.vstack(d.values()), np.sum(d.values()), np.sum(map(abs, x))")
    assert run(NUMPY, before).text == before.replace("vstack(d.values())", "vstack(list(d.values()))")
