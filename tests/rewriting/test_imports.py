import pytest

from codemods.matching.options import Project
from codemods.syntax.source import splice
from tests.engine import rewritten, run

RULES = """
imports = ["from other import ops"]
rule = [
    { id = "flat", old = "lib.flat(a)", new = "lib.deep(a).ravel()" },
    { id = "conv", old = "lib.old.Conv(n)", new = "lib.nn.Conv(size=n)" },
    { id = "strings", old = "lib.six.strings", new = "(str, bytes)" },
    { id = "stuck", old = "lib.legacy.stuck" },
]
[moves]
'lib.product' = 'lib.prod'
'lib.alltrue' = 'lib.all'
'lib.log' = 'lib.math.log'
'lib.float' = 'builtins.float'
'lib.sqrt' = 'math.sqrt'
'lib.six.abcs' = 'collections.abc'
'lib.backend.mean' = 'other.ops.mean'
'lib.legacy' = 'lib.modern'
'oldlib' = 'newlib'
"""


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("import lib as L\nL.product(x)", "import lib as L\nL.prod(x)"),
        ("from lib import a, product\nproduct(x)", "from lib import a, prod\nprod(x)"),
        ("from lib import product as P\nP(x)", "from lib import prod as P\nP(x)"),
        ("from lib import prod, product\nproduct(prod)", "from lib import prod\nprod(prod)"),
        ("from lib import product\nprod = product(x)", "from lib import prod as product\nprod = product(x)"),
        ("from lib import product", "from lib import prod as product"),
        (
            "from lib import product\n__all__ = ['product']\nproduct()",
            "from lib import prod as product\n__all__ = ['product']\nproduct()",
        ),
        ("from lib import alltrue\nalltrue(x)", "from lib import all as alltrue\nalltrue(x)"),
        ("from lib import log\nlog(x)", "from lib.math import log\nlog(x)"),
        ("from lib import log, a  # c\nlog(x)", "from lib import a\nfrom lib.math import log  # c\nlog(x)"),
        ("from lib import a, float\nfloat(x)", "from lib import a\nfloat(x)"),
        ("from lib import float\ndel float", "from builtins import float\ndel float"),
        ("from lib import float\n__all__ = ['float']", "from builtins import float\n__all__ = ['float']"),
        ("from lib import flat\nflat(x)", "from lib import deep\ndeep(x).ravel()"),
        (
            "from lib import (\n    a,  # one\n    float,  # two\n    product,  # three\n)\nfloat(product)",
            "# two\nfrom lib import (\n    a,  # one\n    prod,  # three\n)\nfloat(prod)",
        ),
        ("from lib import *\nproduct(x)", "from lib import *\nprod(x)"),
        ("import lib\nlib.float", "float"),
        ("import lib  # why\nlib.float", "# why\nfloat"),
        ("import lib\nlib.float  # type: lib.T", "import lib\nfloat  # type: lib.T"),
        ("def f():\n    import lib\n    return lib.float", "def f():\n    return float"),
        ("if a:\n    import lib\nlib.float", "if a:\n    pass\nfloat"),
        (
            "import lib\ndef f(float): lib.float, lib.a",
            "import builtins\nimport lib\ndef f(float): builtins.float, lib.a",
        ),
        (
            "import os\n\nimport lib\nlib.sqrt(lib.a)",
            "import os\nimport math\n\nimport lib\nmath.sqrt(lib.a)",
        ),
        ("import lib\nmath = lib.sqrt(lib.a)", "import math as math_\nimport lib\nmath = math_.sqrt(lib.a)"),
        ("import lib; lib.sqrt(lib.a)", "import lib; import math; math.sqrt(lib.a)"),
        ("import lib\nlib.sqrt(2)", "import math\nmath.sqrt(2)"),
        (
            "from lib.six import abcs, strings\nabcs.Sized, strings",
            "from collections import abc as abcs\nabcs.Sized, (str, bytes)",
        ),
        ("from lib import backend as K\nK.mean(x)", "from other import ops\nops.mean(x)"),
        (
            "from lib import backend as K\nops = K.mean(K.x)",
            "from lib import backend as K\nimport other.ops\nops = other.ops.mean(K.x)",
        ),
        ("from lib import legacy\nlegacy.f()", "from lib import modern as legacy\nlegacy.f()"),
        ("import lib.legacy as old\nold.f()", "import lib.modern as old\nold.f()"),
        ("from lib.legacy import f, g\nf(g)", "from lib.modern import f, g\nf(g)"),
        ("from lib.legacy import *", "from lib.modern import *"),
        ("import lib.legacy\nlib.legacy.f()", "import lib.modern\nlib.modern.f()"),
        ("from lib.old import Conv\nConv(1)", "from lib.nn import Conv\nConv(size=1)"),
        (
            "import oldlib\nimport oldlib.a\noldlib.f(oldlib.a.g)",
            "import newlib\nimport newlib.a\nnewlib.f(newlib.a.g)",
        ),
        (
            "from lib import backend as A\nfrom lib import backend as B\nA.mean(B.mean(x))",
            "from other import ops\nops.mean(ops.mean(x))",
        ),
        (
            "import lib\nimport lib.math as M\nlib.log(lib.e)",
            "import lib\nimport lib.math as M\nM.log(lib.e)",
        ),
        ("import oldlib\noldlib.f()", "import newlib\nnewlib.f()"),
        ("import oldlib as o, os\no.f()", "import newlib as o, os\no.f()"),
        ("import lib\np = lib.product\np(x)", "import lib\np = lib.prod\np(x)"),
        (
            "import lib\nif T:\n    import math\nlib.sqrt(lib.a)",
            "import math\nimport lib\nif T:\n    import math\nmath.sqrt(lib.a)",
        ),
    ],
)
def test_imports(before, after):
    assert rewritten(RULES, before + "\n") == after + "\n"


def test_an_import_stays_while_a_use_is_held():
    source = "from lib import legacy\nlegacy.stuck()\n"
    assert rewritten(RULES, source) == source


def test_an_exported_name_keeps_its_spelling():
    project = Project(exports=lambda name: True)
    after = rewritten(RULES, "import lib\nfrom lib import product\nproduct(lib.float)\n", project=project)
    assert after == "import lib\nfrom lib import prod as product\nproduct(float)\n"


def test_a_star_imported_name_in_all_is_reported():
    (finding,) = run(RULES, "from lib import *\n__all__ = ['product', 'other']\n").findings
    assert (finding.api, finding.edits) == ("lib.product", ())


def test_reexports_are_followed():
    project = Project(origin=lambda name: name.replace(".compat.L", "lib").replace(".compat.", "lib."))
    after = rewritten(RULES, "from .compat import L, product\nL.product(product(x))\n", project=project)
    assert after == "from .compat import L, product\nL.prod(product(x))\n"


def test_a_star_import_passes_a_library_on():
    project = Project(origin=lambda name: name.replace("compat.L", "lib"))
    assert rewritten(RULES, "from compat import *\nL.product\n", project=project).endswith("\nL.prod\n")


def test_relative_imports_of_the_projects_own_names():
    project = Project(origin=lambda name: name.replace("..", "lib."))
    after = rewritten(RULES, "from .. import log\nfrom .. import a, flat\nlog(flat(a))\n", project=project)
    assert after == "from ..math import log\nfrom .. import a, deep\nlog(deep(a).ravel())\n"


def test_each_findings_edits_suffice_alone():
    source = "from lib import backend as K\nK.mean(a)\nK.mean(b)\n"
    for finding in run(RULES, source).findings:
        text = splice(source, finding.edits)
        assert ("K." in text) <= ("as K" in text)
        assert "import ops" in text
