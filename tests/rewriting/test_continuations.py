"""Lines stay under their bracket. `~` marks a space that goes, and `+` one that comes."""

import pytest

from tests.engine import rewritten

RULES = """
rule = [
    { id = "short", old = "lib.older", new = "lib.new" },
    { id = "long", old = "lib.f", new = "lib.fff" },
    { id = "ravel", old = "lib.flatter(a, b)", new = "lib.isles(a, b).ravel()" },
]
"""


@pytest.mark.parametrize(
    "code",
    [
        "x = lib.older(a,\n~~            b)",
        "x = g(lib.f(a), h(b,\n++                  c),\n      lib.older(d,\n~~              e))",
        "x = lib.older(lib.f(a,\n                    b),\n~~            c)",
        "x = lib.older(a, '''s\n              t''',\n~~            # note\n~~            b)",
        "if lib.f(a,\n++         b): pass",
        "@lib.f(a,\n++       b)\ndef g(): pass",
        "x = lib.older(\n    a,\n    b,\n)",
        "x = lib.older(a,\n    b)",
        "x = g(lib.older,\n      b)",
    ],
)
def test_continuation_lines_follow_their_bracket(code):
    before = code.replace("~", " ").replace("+", "")
    after = code.replace("~", "").replace("+", " ").replace("older", "new").replace("lib.f(", "lib.fff(")
    assert rewritten(RULES, f"import lib\n{before}\n") == f"import lib\n{after}\n"


def test_lines_inside_a_rebuilt_call_follow_too():
    before = "import lib\nx = lib.flatter([a,\n                 b],\n                c)\n"
    after = "import lib\nx = lib.isles([a,\n               b],\n              c).ravel()\n"
    assert rewritten(RULES, before) == after
