import pytest

from tests.engine import held, rewritten

RULES = """
[[rule]]
id = "solve"
old = "lib.solve(b, a)"
fields = ["solution", "LU"]
results = { solution = "lib.divide(a, b)", LU = "lib.factor(a)" }

[[rule]]
id = "svd"
old = "lib.svd(a)"
fields = ["U", "S", "V"]
new = { use = "lib.split(a)", then = { V = "lib.flip(V)" } }
results = { S = "lib.values(a)" }
"""


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("x = lib.solve(b, a)[0]", "x = lib.divide(a, b)"),
        ("x = lib.solve(b, a)[-1].T", "x = lib.factor(a).T"),
        ("x = lib.solve(b, a).solution", "x = lib.divide(a, b)"),
        ("self.x, _ = lib.solve(b, a)", "self.x = lib.divide(a, b)"),
        ("x, lu = lib.solve(b, a)", "x, lu = (lib.divide(a, b), lib.factor(a))"),
        ("def f():\n (x, lu) = lib.solve(b, a)\n return x", "def f():\n x = lib.divide(a, b)\n return x"),
        ("_, s, _ = lib.svd(a)", "s = lib.values(a)"),
        ("u, s, _ = lib.svd(a)", "u, s, _ = lib.split(a)"),
        ("lib.svd(a).U, lib.svd(a).V", "lib.split(a).U, lib.flip(lib.split(a)[2])"),
        ("if c:\n\tu, s, v = lib.svd(a)  # all", "if c:\n\tu, s, v = lib.split(a)  # all\n\tv = lib.flip(v)"),
    ],
)
def test_fields(before, after):
    assert rewritten(RULES, f"import lib\n{before}\n") == f"import lib\n{after}\n"


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("r = lib.solve(b, a)", "the whole result is used"),
        ("r = lib.svd(a)", "used whole"),
        ("if c: u, s, v = lib.svd(a)", "no statement to adjust it"),
        ("x, _ = lib.solve(1, f())\nprint(_)", "several fields"),
    ],
)
def test_held(code, reason):
    assert reason in held(RULES, f"import lib\n{code}\n")
