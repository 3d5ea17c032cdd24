"""The engine with the real verifier and NumPy's snapshots."""

import pytest

from codemods.verdicts import Verdict
from tests.engine import held, rules, run

HEAD = 'library = "numpy"\nfrom = "1.19"\nto = "2.4"\n'
TEXT = """
[[rule]]
id = "in1d"
old = "numpy.in1d(ar1, ar2, **options)"
new = ["numpy.isin(ar1, ar2, **options)", "numpy.isin(ar1, ar2, **options).ravel()"]

[[rule]]
id = "wrong"
old = "numpy.msort(a)"
new = "numpy.sort(a)"

[[rule]]
id = "absent"
old = "numpy.alen"
new = "numpy.lenn"

[[rule]]
id = "trapz"
unmodelled = true
old = "numpy.trapz"
new = "numpy.trapezoid"
since = "2.0"
removed = "2.4"
deprecated = "2.0"

[[rule]]
id = "ptp"
old = "numpy.ndarray.ptp(self, axis=None)"
new = "numpy.ptp(self, axis=axis)"

[[rule]]
id = "source"
old = "numpy.source(thing)"
new = "print(inspect.getsource(thing))"
unmodelled = true

[moves]
'numpy.float' = 'builtins.float'
"""
PACK = [rules(HEAD + TEXT, builtin=True)]


def outcome(code, files=PACK, **options):
    result = run(files, f"import numpy as np\nnp.e\n{code}\n", **options)
    return result.text.split("np.e\n")[1].strip(), [
        finding.judgement and finding.judgement.verdict for finding in result.findings
    ]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("np.in1d(np.arange(3), b)", "np.isin(np.arange(3), b)"),
        ("np.in1d(np.ones((2, 3)), b)", "np.isin(np.ones((2, 3)), b).ravel()"),
        ("np.zeros(2, np.float)", "np.zeros(2, float)"),
        ("x = np.ones(3); x.ptp()", "x = np.ones(3); np.ptp(x)"),
    ],
)
def test_the_first_proved_replacement_is_written(before, after):
    assert outcome(before) == (after, [Verdict.EQUIVALENT])


def test_a_wrong_replacement_is_held_unless_asked_for():
    code = "def f(x): return np.msort(x)"
    text, (verdict,) = outcome(code)
    assert text == code and not verdict.is_written
    assert outcome(code, unsafe=True) == ("def f(x): return np.sort(x)", [verdict])


def test_a_missing_replacement_is_never_written():
    assert outcome("np.alen(x)", unsafe=True) == ("np.alen(x)", [Verdict.DIFFERENT])


def test_only_a_pack_may_call_a_rule_unmodelled():
    assert outcome("np.source(f)") == ("print(inspect.getsource(f))", [Verdict.UNMODELLED])
    assert outcome("np.source(f)", [rules(HEAD + TEXT)])[0] == "np.source(f)"


def test_an_unknown_receiver_is_reported():
    assert "not shown to be a numpy.ndarray" in held(PACK, "import numpy\ndef f(x): return x.ptp()\n")


def test_versions():
    source = "import numpy as np\nnp.trapz(np.ones(3))\n"
    assert "needs version 2.0" in held(PACK, source, migrate=False, floors={"numpy": "1.26"})
    assert run(PACK, source, migrate=False, floors={"numpy": "2.0"}).edits
    assert not run(PACK, source, migrate=False, ceilings={"numpy": "1.999"}).findings


@pytest.mark.parametrize(
    ("code", "rule"),
    [
        ("np.asscalar(x)", "missing-name"),
        ("from numpy import asscalar; asscalar", "missing-name"),
        ("np.histogram(x, normed=True)", "missing-keyword"),
        ("from numpy.lib._iotools import str2bool; str2bool", "private-import"),
    ],
)
def test_findings_without_a_rule(code, rule):
    assert {finding.rule for finding in run(PACK, f"import numpy as np\n{code}\n").findings} == {
        f"mine/{rule}"
    }


def test_select_and_ignore():
    source = "import numpy as np\nnp.float, np.asscalar\n"
    assert [finding.rule for finding in run(PACK, source, select=("float",)).findings] == ["mine/float"]
    assert [finding.rule for finding in run(PACK, source, ignore=("mine/f*",)).findings] == [
        "mine/missing-name"
    ]


def test_check_reports_only_what_was_there_before():
    source = (
        "import numpy as np\nnp.asscalar, np.float96, np.histogram(x, normed=1), np.histogram(x, later=1)\n"
    )
    assert len(run(PACK, source).findings) == 4
    assert [finding.api for finding in run(PACK, source, migrate=False).findings] == [
        "numpy.asscalar",
        "numpy.histogram",
    ]


def test_a_class_moves_with_an_attribute_that_the_project_added():
    head = 'library = "tensorflow"\nfrom = "1.15"\nto = "2.22"\n'
    pack = rules(head + "[moves]\n'tensorflow.GraphKeys' = 'tensorflow.compat.v1.GraphKeys'")
    result = run([pack], "import tensorflow as tf\ntf.GraphKeys.MINE\n")
    assert result.text == "import tensorflow as tf\ntf.compat.v1.GraphKeys.MINE\n"
