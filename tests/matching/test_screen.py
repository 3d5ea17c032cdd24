"""The screen may suspect too much, but never clears a file in which the engine finds a site."""

import random
import textwrap

import pytest

from codemods.authoring.examples import example_program
from codemods.libraries.snapshots import load_snapshot, snapshot_versions
from codemods.matching import screen_index, screen_rules
from codemods.matching.options import Options
from codemods.matching.screen import Screening
from codemods.matching.screen_blocks import has_no_site
from codemods.matching.screen_index import INERT, SUSPECT
from codemods.matching.screen_lexing import call_shape
from codemods.pipeline.program import migrate_program
from codemods.rulebook import packs
from codemods.rulebook.loading import load_rules, read_rules

RULES = """
library = "numpy"
from = "1.19"
to = "2.4"

[[rule]]
id = "product"
old = "numpy.product"
new = "numpy.prod"

[[rule]]
id = "copy"
old = "numpy.array(object, dtype=None, *, copy=True)"
when = "copy is False"
message = "Passed."

[[rule]]
id = "sort"
old = "numpy.sort(a, axis=-1)"
when = "not passed(axis)"
message = "Not passed."

[[rule]]
id = "roll"
old = "numpy.roll(a, shift, axis=None, extra=None)"
changed = true
message = "Changed, so a site only if it no longer binds."

[[rule]]
id = "stack"
old = "numpy.stack(arrays, axis=0)"
when = "is_iterator(arrays) or by_keyword(axis)"
message = "How an argument is written."

[[rule]]
id = "ptp"
old = "numpy.ndarray.ptp(self, axis=None)"
message = "A method."
"""

SITES = [
    "np.product(x)",
    "np.\N{FULLWIDTH LATIN SMALL LETTER P}roduct(x)",
    "y = np \\\n  .product",
    "(np  # why\n  .product)",
    "(np).product",
    "np.linalg.linalg",
    "from numpy import _add_newdoc_ufunc",
    "f'{np.product(x)} and words'",
    "f'''\n{np.product(x)} and words'''",
    "def f(a: 'np.float_'): pass",
    "def f(a: \"Literal['a b'] | np.float_\"): pass",
    "mock.patch('numpy.product')",
    "mock.patch(  # why\n    'numpy.product')",
    "patch.object(np, 'product')",
    "getattr(np.linalg, 'linalg')",
    "xp = np\nxp.product",
    "a = b = np.linalg\na.linalg",
    "la = (\n  np.linalg\n)\nla.linalg",
    "make = np.array; make(x, copy=False)",
    "import pytest\nq = pytest.importorskip('numpy')\nq.product",
    "import os, numpy as ñ\nñ.product",
    "import numpy.linalg\nnumpy.product",
    "from numpy import (sum,  # ) why\n  product as p)",
    "from numpy import sum, \\\n  linalg as la\nla.linalg",
    "if x: from numpy import *\nproduct(x)",
    "from os import path; import numpy as q; q.product",
    "np.array(f(')', [g(h(1))]), copy=False)",
    "np.array (x,  # )\n  copy = False)",
    "np.sort(f(x, axis=1))",
    "np.sort(lambda a, axis=1: 0)",
    "np.roll(x, 1, 0, 0)",
    "np.reshape(x, order='C', copy=None, newshape=1)",
    "np.reshape('''a'b''', newshape=1, order='''a'b''')",
    "np.reshape(x, newshape=(1,))",
    "from functools import partial\npartial(np.reshape, newshape=1)",
    "np.stack([a, b] for a in x)",
    "np.stack(arrays=map(f, x))",
    "np.stack(x, axis=1)",
    "np.stack(f(x)for x in y)",
    "np.stack(1for(a, b)in y)",
    "np.stack((map)\n  (f, x))",
    "np.stack((d.values)())",
    "pairs = zip\nnp.stack(pairs(a, b))",
    "from builtins import zip as pairs\nnp.stack(pairs(a, b))",
    "g\t\\\n  = map\t(f, x)\nnp.stack(g)",
    "g: T[\n  int] = map(f, x)\nnp.stack(g)",
    "g: T[int, f(a=1)] = map(f, x)\nnp.stack(g)",
    "g: T = (\n  a for a in x)\nh = g\nnp.stack((h))",
    "rows = zip(a, b); np.stack(rows)",
    "np.stack(d[0].values())",
    "rows = dict(\n  a=1, b=2\n).items()\nnp.stack(rows)",
    "la = np.linalg\n(a, b) = la.linalg",
    "(np.array\n  (x, copy=False))",
    "x.ptp()",
    "from numpy import array\ndef f(array): array.ptp()",
    "import numpy\nimport os\nnumpy.product",
    "(np.zeros(3).\n  ptp())",
    "s = '#'; np.product",
    "s = f'''\n# {np.product}\n>>> '''",
    "s = '''\n>>> ''', np.product",
    "f = x.values()\ng = f\nh = g\ni = h\nj = i\nk = j\nnp.stack(k)",
    "rows = (f(a) for a in x)  # why\nnp.stack(rows)",
    "np.float64.ptp, np.ndarray.itemset",
    "s = '\\'' '''\"''' \"\"; np.product",
]
CLEAN = [
    "np.prod(x, axis=f(newshape=1)), np.float32, np.pi, np.__version__",
    "# np.product\n'''\nnp.product\n>>> from numpy import *\n'''",
    "raise ValueError('use np.product instead')",
    "jnp.product, self.np.product, input.product",
    "from jax import numpy as jnp\njnp.product",
    "np.array(x, dtype=np.float32), np.sort(x, 0), np.sort(x, axis=0), np.roll(x, 1)",
    "np.ptp(x)",
    "from numpy._typing import ArrayLike",
    "parts = (a, b)\nnp.stack(parts, 1), np.stack([a for a in x]), np.stack(f(x))",
    "names = ['numpy.product']",
    "a = f(a); b = a; a = b\nc = list(i for i in b)\nnp.stack(a), np.stack(c)",
]


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    path = tmp_path_factory.mktemp("packs") / "trial.toml"
    path.write_text(RULES)
    return read_rules(path)


@pytest.fixture(scope="module")
def built(rules, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(packs, "FOLDER", str(rules.path.parent))
        patch.setattr(screen_rules, "load_rules", lambda name: rules)
        folder = str(tmp_path_factory.mktemp("indexes"))
        for module in (screen_index, screen_rules):
            patch.setattr(module, "FOLDER", folder)
        assert (screen_rules.build_indexes(), screen_rules.build_indexes()) == (["trial"], [])
        index = screen_index.read_index("trial")
        rules.path.write_text(RULES + "\n")
        assert screen_index.read_index("trial") is None
    return index


@pytest.fixture(params=["live", "built"])
def index(request, rules, built):
    return built if request.param == "built" else screen_rules.live_index(rules)


def has_site(text, file):
    return bool(migrate_program(text, [file], Options(edits=False)).findings)


@pytest.mark.parametrize("code", SITES)
def test_every_way_to_a_site_is_suspected(code, rules, index):
    text = f"import numpy as np\n{code}\n"
    assert has_site(text, rules)
    generator = random.Random(code)
    for line_end in ("\n", "\r\n", "\r"):
        before, after = ("\n".join(generator.sample(CLEAN, 2)) for _ in range(2))
        assert Screening(f"{before}\n{text}{after}".replace("\n", line_end).encode(), index).suspects


@pytest.mark.parametrize("code", CLEAN)
def test_hits_that_are_no_sites_are_cleared(code, rules, index):
    text = f"import numpy as np\n{code}\n"
    assert not has_site(text, rules)
    assert not Screening(text.encode(), index).suspects


def is_cleared_by_blocks(text, rules):
    screening = Screening(text.encode(), screen_rules.live_index(rules))
    kept = sorted([*screening.suspects, *screening.imported])
    return not screening.is_unplaced and has_no_site(screening.data, kept, [rules], Options(edits=False))


@pytest.mark.parametrize("code", SITES)
def test_block_selection_keeps_every_site(code, rules):
    other = "@a(\n1)\ndef other():\n    '''\ndef fake():\n'''\n"
    method = "class C:\n  def a(self): pass\n  def b(self):\n    global np\n    import numpy as np\n"
    body = textwrap.indent(code, "    ")
    for text in f"{other}import numpy as np\n{code}\n{other}", f"{method}{other}def f():\n{body}\n{other}":
        assert not is_cleared_by_blocks(text, rules)


def test_block_selection_keeps_the_uses_of_an_alias_whose_own_line_is_no_site(rules):
    text = "import numpy as np\nla = np.linalg.linalg  # codemods: ignore\ndef f():\n    return la.solve\n"
    assert text.index("la.solve") in Screening(text.encode(), screen_rules.live_index(rules)).suspects


def test_block_selection_clears_what_only_a_parser_can_tell(rules):
    text = "import numpy as np\ndef f(np):\n    np.product\ndef g():\n  $\nnp.array(x, copy=True)\n"
    assert is_cleared_by_blocks(text, rules)


@pytest.mark.parametrize(
    ("arguments", "shape"),
    [
        (b")", (0, [], False)),
        (b"a == 1, [b, c], k=f(x, y=(1, ',')), )", (2, ["k"], False)),
        (b"a, **rest)", (1, [], True)),
        (b"a, 'unclosed)", None),
        (b"a, (", None),
    ],
)
def test_call_shape(arguments, shape):
    assert call_shape(arguments, 0) == shape


@pytest.mark.parametrize("pack", packs.pack_names())
def test_no_example_of_a_pack_is_cleared_if_it_has_a_site(pack):
    file = load_rules(pack)
    index = screen_index.read_index(pack) or screen_rules.live_index(file)
    texts = [example_program(file, rule, each).text for rule in file.rules for each in rule.examples]
    cleared = [text for text in texts if not Screening(text.encode(), index).suspects]
    assert len(cleared) < len(texts)
    assert [text for text in cleared if has_site(text, file)] == []


def test_an_index_has_the_rules_under_each_alias_too():
    file = load_rules("keras-3")
    profiles = screen_rules._Profiler(file).profiles()
    names = [name for name in file.names if name.startswith("keras.")]
    assert "keras.backend.get_session" in names
    assert [name for name in names if f"tensorflow.{name}" not in profiles] == []


def test_a_built_index_suspects_whatever_the_rules_do(rules, built):
    live, generator = screen_rules.live_index(rules), random.Random(0)
    snapshots = [load_snapshot("numpy", version) for version in snapshot_versions("numpy")]
    names = [name for snapshot in snapshots for name in generator.sample(list(snapshot.names()), 400)]
    names += [
        f"{name}.{member}" for name in names for each in snapshots for member in each.members(name, True)
    ]
    names += [f"{name}.unheard_of" for name in names[:100]]
    suspect = [name for name in names if (each := live.profile(name)).always or each.bare or each.triggers]
    assert len(suspect) > 100
    for name in suspect:
        assert built.profile(name)._replace(is_listed=False) in (live.profile(name), SUSPECT), name
    assert built.profile("numpy.unheard_of") == built.profile("numpy.float64.sum") == INERT
